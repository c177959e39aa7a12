"""Labelled questions, from a table or from a list."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memkernel.formats import grids
from memkernel.formats.reading import Skip, Source
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.text.formulas import restored

_COLUMNS = {
    "question": ("question", "questions", "query", "q"),
    "expect": ("expect", "expected", "expectedids", "evidence", "relevant", "relevantids", "gold"),
    "forbid": ("forbid", "forbidden"),
    "scope": ("scope",),
    "group": ("group", "category"),
    "known_at": ("knownat", "asof"),
}
_NAMES = {alias: name for name, aliases in _COLUMNS.items() for alias in aliases}
_ID = re.compile(r"""[^\s,;|\[\]"'“”‘’]+""")
_NO_ID = ("-", "n/a", "na", "none", "null", "nan")
SCOPE_SEPARATOR = " | "
_TABLE_BYTES = 64 * 2**20
# A spreadsheet may save every one of its 1,048,576 rows.
_TABLE_LINES = 1_100_000


@dataclass(frozen=True)
class Question:
    """`expect` and `forbid` hold record ids or source ids. With no `expect`, it has no answer."""

    text: str
    expect: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    scope: str | tuple[str, ...] | None = None
    group: str | None = None
    # It is put to the store as that was known at this time.
    known_at: When | None = None

    @property
    def filters(self) -> Any:
        """Its part of recall's options."""
        given = {"scope": self.scope, "known_at": self.known_at}
        return {name: value for name, value in given.items() if value}


def from_rows(rows: Any) -> list[Question]:
    """From a DataFrame, a list of dictionaries, or a dictionary of question to expected ids."""
    rows = limits.frame_rows(rows)
    if isinstance(rows, Mapping):
        lists = [value for value in rows.values() if isinstance(value, list) and value]
        wrapped = [value for value in lists if isinstance(value[0], Mapping)]
        rows = wrapped[0] if wrapped else [{"question": q, "expect": e} for q, e in rows.items()]
    if not isinstance(rows, Iterable):
        raise BadInput("Give the questions as a file, a DataFrame or a list of dictionaries.")
    return _questions(enumerate(rows, 1), "Question")


def from_table(path: Path, *, scored: bool = True) -> list[Question]:
    """From CSV, TSV, xlsx or JSON Lines."""
    if path.stat().st_size > _TABLE_BYTES:
        raise BadInput(f"{path} is over {_TABLE_BYTES >> 20} MB. Split it.")
    content = b"" if path.suffix.lower() in grids.WORKBOOKS else path.read_bytes()
    if content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n") > _TABLE_LINES:
        raise BadInput(f"{path} has over {_TABLE_LINES:,} lines. Remove blank ones, or split it.")
    lacking = "with the columns question and expect. Add one."
    rows = grids.rows(Source(path, path), _score, lacking)
    return _questions(_asking(rows, path), f"{path}, line", scored=scored)


def column_named(name: object) -> str | None:
    return _NAMES.get(grids.plain_name(name))


def _score(names: Sequence[str]) -> int:
    columns = set(filter(None, map(column_named, names)))
    return len(columns) if {"question", "expect"} <= columns else 0


def _asking(rows: Iterable[grids.Row | Skip], path: Path) -> Iterator[tuple[int, object]]:
    for row in rows:
        if isinstance(row, Skip):
            if row.problem:
                raise BadInput(f"{path}, line {row.line}: {row.reason}.")
            continue
        columns = list(filter(None, map(column_named, row.cells)))
        if twice := next((name for name in columns if columns.count(name) > 1), None):
            raise BadInput(f"{path} has two columns that mean {twice}. Remove one.")
        # A line that stops before the answers is a footnote, unless it asks something.
        is_table = path.suffix.lower() not in grids.JSON
        if not is_table or "expect" in columns or any("?" in str(c) for c in row.cells.values()):
            cells = row.cells.items()
            yield row.line, {n: restored(c) if is_table and type(c) is str else c for n, c in cells}


def _questions(
    rows: Iterable[tuple[int, object]], place: str, *, scored: bool = True
) -> list[Question]:
    found: list[Question] = []
    for number, row in rows:
        try:
            found += _question(row)
        except BadInput as error:
            raise BadInput(f"{place} {number}: {error}") from None
    if scored and not found:
        raise BadInput(
            "There are no questions to score. Label some, or add rows with question and expect."
        )
    if scored and not any(question.expect or question.forbid for question in found):
        raise BadInput("No question has expected ids. Put them under the name expect.")
    return found


def _question(row: object) -> Iterator[Question]:
    if isinstance(row, Question):
        yield row
        return
    if not isinstance(row, Mapping):
        raise BadInput('it must be an object such as {"question": "...", "expect": "a17"}.')
    given = {column_named(name): value for name, value in row.items()}
    if not any(str(value or "").strip() for value in row.values()):
        return
    text = limits.checked_text(given.get("question") or "", "the question", limits.QUERY_CHARACTERS)
    scope, group, known_at = (given.get(name) for name in ("scope", "group", "known_at"))
    yield Question(
        text.strip(),
        ids_in(given.get("expect")),
        ids_in(given.get("forbid")),
        _scopes(limits.optional_text(scope and str(scope), "scope")),
        limits.optional_text(None if group is None else str(group), "group"),
        known_at.strip() or None if isinstance(known_at, str) else known_at,
    )


def _scopes(cell: str | None) -> str | tuple[str, ...] | None:
    return tuple(cell.split(SCOPE_SEPARATOR)) if cell and SCOPE_SEPARATOR in cell else cell


def ids_in(value: object) -> tuple[str, ...]:
    items = _ID.findall(value) if isinstance(value, str) else limits.one_or_many(value)
    ids = (item.id if isinstance(item, Record) else str(item).strip() for item in items)
    return tuple(dict.fromkeys(id_ for id_ in ids if id_ and id_.lower() not in _NO_ID))
