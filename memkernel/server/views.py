"""The panel behind each of the workspace's views. Each is imported when it is first shown."""

from pkgutil import resolve_name
from typing import Any

from memkernel.front import Memory
from memkernel.model import limits
from memkernel.panels.panel import Panel

_PANELS = {
    "summary": "console.summary:SummaryPanel",
    "memories": "console.memories:MemoriesPanel",
    "graph": "graph:StoreGraphPanel",
    "wiki": "wiki:WikiPanel",
    "board": "board:BoardPanel",
    "audit": "console.auditing:AuditPanel",
    "proposed": "proposed:ProposedPanel",
    "import": "console.importing:ImportPanel",
    "receipts": "console.receipts:ReceiptsPanel",
    "spaces": "console.spaces:SpacesPanel",
    "forget": "forgetting:ForgetPanel.previewing",
}


def preload(memory: Memory | None) -> None:
    """The console has opened, so its sections are about to be wanted."""
    for name in _PANELS.values():
        resolve_name(f"memkernel.panels.{name}")
    if memory is not None:
        # A first graph compiles patterns and lists the wiki's names, which later ones reuse.
        memory.graph(limit=1).communities()


def panel_for(memory: Memory, kind: object, options: dict[str, Any]) -> Panel:
    name = _PANELS[limits.checked_choice(kind, "The view", _PANELS)]
    panel: Panel = resolve_name(f"memkernel.panels.{name}")(memory, **options)
    return panel
