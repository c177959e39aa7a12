"""Bringing memory in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.spec import Option, Verb

if TYPE_CHECKING:
    from memkernel.front import Memory


def _pairs(typed: Sequence[str], flag: str, example: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in typed]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise BadInput(f"{flag} takes a name, = and a value. Write it like {flag} {example}")
    found = {name.strip(): value.strip() for name, _, value in pairs}
    if len(found) < len(pairs):
        raise BadInput(f"{flag} gives one name twice. Keep one.")
    return found


def _import(memory: Memory, path: str, column: Sequence[str] = (), **options: Any) -> Shown:
    return memory.import_(path, columns=_pairs(column, "--column", "text=body"), **options)


VERBS = (
    Verb(
        "import",
        "Import a file or folder.",
        "PATH",
        _import,
        (
            Option("format", "Default: recognised.", "FORMAT"),
            Option("scope", "Put everything in this scope.", "SCOPE"),
            Option("column", "For a table: a field and its column.", "FIELD=COLUMN", many=True),
            Option("subagents", "Include sub-agents' turns."),
            Option("dry-run", "Report what would happen, and store nothing."),
        ),
    ),
)
