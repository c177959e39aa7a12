"""Comparing one revision with another, and naming the step between them."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from memkernel.memory.writer import CONTENT
from memkernel.model.filters import Labels
from memkernel.model.records import LIVE, Record

UNDO = "undo"
_content = attrgetter(*CONTENT)
# In the order that summaries list them.
CHANGES = (
    *("added", "edited", "re-scoped", "contested", "settled", "superseded", "retired"),
    *("quarantined", "restored", "released", "redacted", "erased"),
)


def value_of(record: Record, name: str) -> Any:
    # Being contested follows from a key's other values, and is nobody's edit.
    return "current" if name == "status" and record.status in LIVE else getattr(record, name)


def differing(first: Record, second: Record) -> list[str]:
    values = zip(CONTENT, _content(first), _content(second), strict=True)
    return [n for n, a, b in values if a != b and value_of(first, n) != value_of(second, n)]


def pairs(history: Sequence[Record]) -> list[tuple[Record | None, Record]]:
    """Each revision, after the one that came before it."""
    return list(zip([None, *history], history, strict=False))


def change_name(before: Labels | Record | None, after: Labels | Record) -> str:
    if before is None:
        return "added"
    if before.status != after.status and not (before.status in LIVE and after.status in LIVE):
        if after.status not in LIVE:
            return after.status
        return "released" if before.status == "quarantined" else "restored"
    if before.scope != after.scope:
        return "re-scoped"
    if before.status != after.status:
        return "contested" if after.status == "contested" else "settled"
    return "edited"


def tally(counts: dict[str, int]) -> str:
    return " · ".join(f"{counts[name]:,} {name}" for name in CHANGES if counts.get(name))
