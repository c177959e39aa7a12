"""The readers, in the order in which they are asked."""

from functools import cache
from importlib import import_module
from importlib.metadata import entry_points

from memkernel.formats.reading import Reader
from memkernel.model.errors import BadInput

ENTRY_POINT = "memkernel.readers"

_MODULES = (
    *("own_jsonl", "own_markdown", "claude_code", "codex", "opencode", "tencentdb", "mnemo"),
    *("instantkv", "mcp_graph", "mem0", "chatgpt", "letta", "langgraph", "locomo", "longmemeval"),
    *("opencode_mem", "omni_memory", "claude_memory", "instructions", "obsidian", "notes"),
    *("basic_memory", "tables"),
)


@cache
def readers() -> dict[str, Reader]:
    found = [import_module(f"memkernel.formats.{name}").READER for name in _MODULES]
    for entry in entry_points(group=ENTRY_POINT):
        try:
            reader = entry.load()
        except Exception as error:
            reader = error
        if not isinstance(reader, Reader):
            raise BadInput(
                f"The reader {entry.value}, which another package adds, cannot be loaded: it gave "
                f"{type(reader).__name__}, not a Reader. Upgrade or uninstall that package."
            )
        found.append(reader)
    return {reader.name: reader for reader in sorted(found, key=lambda reader: reader.generic)}
