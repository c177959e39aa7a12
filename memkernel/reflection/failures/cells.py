"""What shows that a failing cell was put right."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from keyword import iskeyword
from typing import NamedTuple

_MOST_CHANGED_LINES = 8
_MOST_LINES = 400
_LONGEST_LINE = 200
_CELLS_BETWEEN = 4
_SAME_CELL, _OTHER_CELL = 0.4, 0.7
_NAME = re.compile(r"[^\W\d]\w*")
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
_SILENCING = re.compile(r"(?:try:|except\b|with (?:contextlib\.)?suppress\b|if (?:False|0):)")
_CHANGES_STATE = re.compile(r"^\s*(?:import |from |def |class |[%!])|[^=!<>]=[^=]|\.\w+\(", re.M)


class Cell(NamedTuple):
    source: str
    # The front end's id for it, if it sends one.
    id: str | None = None
    error: str = ""
    # The line of the source at which it failed, if that is known.
    line: str = ""


class Repair(NamedTuple):
    failed: Cell
    by: Cell
    # The lines to change, with - and +, or else those to run first.
    lines: Sequence[str]
    edit: bool


def _code(source: str) -> list[str]:
    lines = (line.strip() for line in source.splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def _likeness(old: str, new: str) -> float:
    return SequenceMatcher(None, old[:_LONGEST_LINE], new[:_LONGEST_LINE], autojunk=False).ratio()


def _names(text: str) -> set[str]:
    return {name.lower() for name in _NAME.findall(text) if not iskeyword(name)} - {"print"}


def _fits(lines: Sequence[str]) -> bool:
    return 0 < len(lines) <= _MOST_CHANGED_LINES and max(map(len, lines)) <= _LONGEST_LINE


def _edit(failed: Cell, worked: Cell) -> list[str] | None:
    """The changed lines, if the failing line is still there in some form, and they bear on it."""
    old, new = _code(failed.source), _code(worked.source)
    if max(len(old), len(new)) > _MOST_LINES:
        return None
    edits = [own for own in SequenceMatcher(None, old, new).get_opcodes() if own[0] != "equal"]
    gone = [line for _, a, b, _, _ in edits for line in old[a:b]]
    added = [line for _, _, _, a, b in edits for line in new[a:b]]
    if not _fits([*gone, *added]) or not added or any(map(_SILENCING.match, added)):
        return None
    # Not every front end sends ids.
    same_cell = (failed.id is not None and failed.id == worked.id) or len(old) > 2 * len(gone)
    line = failed.line.strip() or old[-1]
    if line not in gone:
        bears = not _names(f"{line} {failed.error}").isdisjoint(_names(" ".join(added + gone)))
    elif same_cell:
        shared = _names(line) & _names(" ".join(added))
        bears = len(shared) > 1 or any(_likeness(line, own) >= _SAME_CELL for own in added)
    else:
        bears = any(_likeness(line, own) >= _OTHER_CELL for own in added)
    # In another cell, half of the code must be there still.
    if not bears or (not same_cell and len(gone) > max(len(old) // 2, 1)):
        return None
    return [*(f"- {own}" for own in gone), *(f"+ {own}" for own in added)]


def _preparation(failed: Cell, between: Sequence[Cell]) -> Repair | None:
    """The one cell since that names what the error names."""
    named = _names(" ".join(_QUOTED.findall(failed.error)))
    changing = [cell for cell in between if _CHANGES_STATE.search(cell.source)]
    naming = [cell for cell in changing if not named.isdisjoint(_names(cell.source))]
    # A package is often not called what its module is.
    if not naming and failed.error.startswith(("ModuleNotFoundError", "ImportError")):
        naming = [cell for cell in changing if re.search(r"^[%!].*\binstall\b", cell.source, re.M)]
    if len(naming) == 1 and _fits(lines := _code(naming[0].source)):
        return Repair(failed, naming[0], lines, edit=False)
    return None


class Trail:
    """Follows a notebook's cells, and holds the last failure for a few more."""

    def __init__(self) -> None:
        self._failed: Cell | None = None
        self._since: list[Cell] = []

    def follow(self, cell: Cell) -> Repair | None:
        failed, since = self._failed, self._since
        if cell.error:
            self._failed, self._since = cell, []
            return None
        if failed is None or not _code(failed.source):
            return None
        self._failed = None
        if _code(cell.source) == _code(failed.source):
            return _preparation(failed, since)
        if lines := _edit(failed, cell):
            return Repair(failed, cell, lines, edit=True)
        if len(since) < _CELLS_BETWEEN and (cell.id is None or cell.id != failed.id):
            self._failed, self._since = failed, [*since, cell]
        return None
