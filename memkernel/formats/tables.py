"""Any table: a DataFrame, CSV, TSV, xlsx, JSON or JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from itertools import islice
from typing import Any

from memkernel.formats import grids, own_entries
from memkernel.formats.grids import Row, is_empty, plain_name
from memkernel.formats.reading import (
    Deleted,
    Item,
    Partial,
    Reader,
    Reading,
    Skip,
    Source,
    Unnamed,
    attempt,
    imported,
)
from memkernel.formats.sources import json_value
from memkernel.formats.table_columns import TIME_FIELDS, Columns, TwoTexts, has_plain_text
from memkernel.formats.table_times import Ambiguous, Times
from memkernel.model import limits
from memkernel.model.commitments import commitment_details
from memkernel.model.errors import BadInput
from memkernel.model.paths import PAGE_TYPES, page_path, page_type
from memkernel.model.records import KINDS, STATED_BY, TYPES, Record
from memkernel.model.scopes import GLOBAL
from memkernel.text.formulas import restored

NAME = "table"

_LACKING = "with a column of text. Name one text, or say which it is with --column text=NAME."
_GAPS = frozenset(("nan", "nat", "null", "none", "n/a", "#n/a", "<na>", "-"))
_MAY_SHOW_GAPS = frozenset((*TIME_FIELDS, "deleted", "deleted_at", "tags"))
_STATUSES = {
    **dict.fromkeys(("current", "contested", "active", "live"), "current"),
    **dict.fromkeys(("retired", "archived", "inactive", "rejected"), "retired"),
    **dict.fromkeys(("superseded", "replaced", "outdated"), "superseded"),
    **dict.fromkeys(("deleted", "removed", "forgotten"), "deleted"),
    "quarantined": "quarantined",
}
_STATES = {
    **dict.fromkeys(("open", "todo"), "open"),
    **dict.fromkeys(("done", "closed", "completed"), "done"),
    **dict.fromkeys(("cancelled", "canceled"), "cancelled"),
}
_TYPES = {type_: type_ for type_ in TYPES} | {"task": "commitment", "todo": "commitment"}
_ROLES = ("user", "assistant", "system", "tool")
# A spreadsheet writes truth values in its user's language. 1.0 and 0.0 have lost their point.
_TRUTHS = {
    **dict.fromkeys(("1", "10", "true", "t", "yes", "y", "x", "deleted"), "yes"),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), "yes"),
    **dict.fromkeys(("0", "00", "false", "f", "no", "n", "active"), "no"),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), "no"),
}
_WHOLE_WITH_POINT = re.compile(r"(\d+)\.0+")
_TAG_SEPARATOR = re.compile(r"[,;|\n]")
# An id this long is taken to mean the same record in every file.
_UNIQUE_ID_CHARACTERS = 20

Rows = Callable[[], Iterable[Row | Skip]]


class _Fields:
    """A row's cells by field. Those that no field takes become the record's `extra`."""

    def __init__(
        self, cells: Mapping[str, Any], columns: Mapping[str, str], plain: Callable[[str], str]
    ) -> None:
        self.columns, self.plain = columns, plain
        self.left = {n: cell for n, cell in cells.items() if cell != "" and not is_empty(cell)}

    def take(self, field: str) -> Any:
        value = self.left.pop(self.columns.get(field, ""), None)
        if value is not None and field in _MAY_SHOW_GAPS and str(value).strip().lower() in _GAPS:
            return None
        return value

    def words(self, field: str) -> str | None:
        if (value := self.left.pop(self.columns.get(field, ""), None)) is None:
            return None
        if isinstance(value, (dict, list)):
            self.left[self.columns[field]] = value
            return None
        return str(value).strip()

    def keyword(self, field: str, known: Mapping[str, str] | tuple[str, ...]) -> str | None:
        """The cell is taken only if it is one of the known words."""
        cell = self.left.get(self.columns.get(field, ""))
        if cell is None or (word := self.plain(str(cell))) not in known:
            return None
        self.take(field)
        return known[word] if isinstance(known, Mapping) else word


class _Table:
    def __init__(self, rows: Rows, columns: Columns, reading: Reading, file: Source | None) -> None:
        self._rows, self._columns, self._reading, self._file = rows, columns, reading, file
        self._name = str(file.location) if file else "The DataFrame"
        self._scope = f"{NAME}:{file.path.stem}" if file else NAME
        self._written = file.modified if file else reading.clock.instant("now", "now")
        self._times = Times(reading.clock, self._every_time)
        self._unnamed = Unnamed()
        # Keywords repeat. The cache ends with the import, since a cell may be anything.
        self._plain_name = lru_cache(1_000)(plain_name)

    def items(self) -> Iterator[Item]:
        rows = with_text = 0
        for row in self._rows():
            if isinstance(row, Skip):
                yield row
                continue
            try:
                columns = self._columns.of(tuple(row.cells))
                rows, with_text = rows + 1, with_text + ("text" in columns)
                path = self._file.path if self._file else "DataFrame"
                yield from attempt(lambda: self._read(row, columns), path, row.line)  # noqa: B023
            except TwoTexts as error:
                raise BadInput(
                    f"{self._name} has two columns that could be the text, {error.args[0]!r} and "
                    f"{error.args[1]!r}. Rename one, or choose with --column text=NAME."
                ) from None
            except Ambiguous:
                raise BadInput(
                    f"{self._name}, line {row.line}: its date could have the day or the month "
                    "first, and the other rows do not settle which. Write dates like 2026-03-01."
                ) from None
        if rows:
            self._columns.refuse_unseen()
        if rows and not with_text:
            raise BadInput(f"{self._name} has no rows {_LACKING}")

    def _every_time(self) -> Iterator[object]:
        for row in self._rows():
            if isinstance(row, Row):
                columns = self._columns.of(tuple(row.cells))
                yield from (row.cells[columns[f]] for f in TIME_FIELDS if f in columns)

    def _read(self, row: Row, columns: Mapping[str, str]) -> Iterator[Item]:
        own = "identity" in columns
        fields = _Fields(row.cells, columns, self._plain_name)
        if own:
            fields.left = {n: restored(c) if type(c) is str else c for n, c in fields.left.items()}
        path = self._file.path if self._file else None
        status = self._status(fields)
        deleted = status == "deleted"
        text = _text(fields.take("text")) or ("-" if deleted else None)
        if text is None:
            yield Skip("row with no text", str(path or "DataFrame"), row.line, problem=True)
            return
        values = self._values(fields, text) | {"status": status, "file": path, "line": row.line}
        record = self._identified(fields, row, values)
        if own:
            _take_own(record, fields)
        record.extra = {
            **record.extra,
            **fields.left,
            **({"sheet": row.sheet} if row.sheet else {}),
        }
        yield Deleted(record.identity or b"") if deleted else record

    def _status(self, fields: _Fields) -> str:
        """Any one of the columns can say that a row is gone."""
        status = fields.keyword("status", _STATUSES) or "current"
        if self._says_deleted(fields, "deleted") or self._says_deleted(fields, "deleted_at"):
            return "deleted"
        flags = fields.keyword("archived", _TRUTHS), fields.keyword("active", _TRUTHS)
        shelved = flags[0] == "yes" or flags[1] == "no"
        return "retired" if shelved and status == "current" else status

    def _says_deleted(self, fields: _Fields, name: str) -> bool:
        if fields.columns.get(name) not in fields.left:
            return False
        if truth := fields.keyword(name, _TRUTHS):
            return truth == "yes"
        if (cell := fields.take(name)) is None:
            return False
        # A deletion keeps the row out for good, so it is not guessed. A time will do.
        if not any(map(str.isdigit, str(cell))):
            raise BadInput("its cell for deleted is not true, false or a time")
        # MySQL writes the lack of a time as 0000-00-00.
        return bool(fields.plain(str(cell)).strip("0"))

    def _values(self, fields: _Fields, text: str) -> dict[str, Any]:
        values: dict[str, Any] = {
            name: fields.words(name) for name in ("title", "key", "why", "quote")
        }
        role = None if "identity" in fields.columns else fields.keyword("speaker", _ROLES)
        values["speaker"] = role or fields.words("speaker")
        scope = _label(fields.words("scope")) or self._scope
        at, clock_time = fields.take("at"), fields.take("time")
        if at is not None and clock_time is not None:
            at = f"{self._times.day_or_time(at, 'date')} {clock_time}"
        values |= {
            "text": text,
            "scope": GLOBAL if scope.lower() == GLOBAL else scope,
            "session": _label(fields.words("session")),
            "tags": _tags(fields.take("tags")),
            "stated_by": fields.keyword("stated_by", STATED_BY),
            "at": self._written if at is None else self._times.read(at, "time"),
            "valid_until": self._optional_time(fields, "valid_until"),
            "expires": self._optional_time(fields, "expires"),
        }
        return values | self._typed(fields, values)

    def _optional_time(self, fields: _Fields, name: str) -> datetime | None:
        value = fields.take(name)
        return None if value is None else self._times.read(value, name, day_end=True)

    def _typed(self, fields: _Fields, values: dict[str, Any]) -> dict[str, Any]:
        """The record's type, and the fields that depend on it."""
        type_ = fields.keyword("type", _TYPES)
        if type_ == "page":
            path = page_path(values["key"] or values["title"] or "") or "untitled"
            sort = fields.keyword("kind", PAGE_TYPES) or page_type(path)
            return {"type": type_, "key": path, "kind": sort, "title": values["title"] or path}
        kind: str | None = None
        if type_ in (None, "atom"):
            kind = fields.keyword("kind", KINDS) or fields.keyword("type", KINDS)
        if type_ is None and not (kind or values["key"]):
            is_author = fields.plain(fields.columns.get("speaker", "")) == "author"
            if values["speaker"] and (values["session"] or not is_author):
                type_ = "turn"
            elif fields.columns.get("due") in fields.left or _is_task(fields):
                type_ = "commitment"
        if type_ != "commitment":
            return {"type": type_ or "atom", "kind": kind}
        due = fields.take("due")
        details = commitment_details(
            owner=fields.words("owner"),
            due=None if due is None else self._times.day_or_time(due, "due date"),
            state=fields.keyword("status", _STATES) or "open",
        )
        return {"type": type_, "details": details}

    def _identified(self, fields: _Fields, row: Row, values: dict[str, Any]) -> Record:
        source = fields.words("source")
        namespace = f"{source} {values['scope']} {values['session']}"
        if (source_id := _label(fields.words("source_id"))) is None:
            record = self._unnamed(NAME, namespace, **values)
        else:
            if len(source_id) >= _UNIQUE_ID_CHARACTERS:
                namespace = ""
            elif self._file:
                # Many tables count from 1.
                namespace += f" {self._name} {row.sheet}"
            else:
                namespace += f" {self._reading.scope} {sorted(fields.columns.values())}"
            record = imported(NAME, _short(namespace), source_id, **values)
        record.source = limits.optional_text(source, "A source") or NAME
        return record


def _short(namespace: str) -> str:
    return blake2b(namespace.encode(errors="replace"), digest_size=16).hexdigest()


def _is_task(fields: _Fields) -> bool:
    return fields.plain(fields.columns["text"]) == "task" or "due" in fields.columns


def _text(cell: Any) -> str | None:
    """A cell's text. A message's content may be a list of parts."""
    if isinstance(cell, list):
        return "\n\n".join(filter(None, map(_text, cell))) or None
    if isinstance(cell, dict):
        return _text(cell.get("text") or cell.get("content"))
    return None if is_empty(cell) else str(cell)


def _label(cell: str | None) -> str | None:
    # A gap in a column of numbers makes a spreadsheet write 12 as 12.0.
    return match[1] if cell and (match := _WHOLE_WITH_POINT.fullmatch(cell)) else cell


def _tags(cell: Any) -> list[str]:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        # As JSON writes a list, or as pandas does.
        listed = json_value(cell)
        cell = listed if isinstance(listed, list) else re.sub(r"""[\[\]'"]""", "", cell)
    tags = _TAG_SEPARATOR.split(cell) if isinstance(cell, str) else limits.one_or_many(cell)
    return [str(tag) for tag in tags if tag is not None]


def _take_own(record: Record, fields: _Fields) -> None:
    """The columns that only our own CSV export has."""
    if identity := fields.words("identity"):
        record.identity = own_entries.identity(identity.removeprefix("i"))
    record.id = fields.words("id") or ""
    for name in ("details", "extra"):
        if (cell := fields.words(name)) is not None:
            if not isinstance(value := json_value(cell), dict):
                raise BadInput(f"its {name} is not a JSON object")
            setattr(record, name, value)
    if record.details:
        own_entries.check_details(record.details)


def read(file: Source, reading: Reading) -> Iterator[Item]:
    columns = Columns(reading.columns)
    return _Table(lambda: grids.rows(file, columns.score, _LACKING), columns, reading, file).items()


def read_frame(frame: Any, reading: Reading) -> Iterator[Item]:
    if not hasattr(frame, "set_axis"):
        raise BadInput("That is not a pandas DataFrame. Convert it first, as with to_pandas().")
    yield Partial()
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis(grids.distinct(frame.columns), axis="columns")
    rows = [Row(place, _plain(row)) for place, row in enumerate(limits.frame_rows(frame), 1)]
    yield from _Table(lambda: rows, Columns(reading.columns), reading, None).items()


def _plain(row: dict[str, Any]) -> dict[str, Any]:
    return {name: v.tolist() if hasattr(v, "tolist") else v for name, v in row.items()}


def recognises(file: Source) -> bool:
    suffix, columns, asked_for = file.path.suffix.lower(), Columns({}), file.path == file.root
    if suffix in grids.JSON:
        sample = max(grids.objects_in(file.preview)[:20], file.first_rows[:20], key=len)
        names = {name for row in sample if isinstance(row, dict) for name in row}
        is_list = asked_for and (len(sample) > 1 or isinstance(file.preview, list))
        return has_plain_text(names) or (is_list and columns.score(list(names)) > 0)
    if suffix not in (*grids.DELIMITED, *grids.WORKBOOKS):
        return False
    if asked_for:
        # Reading it will say what is wrong with it.
        return True
    with suppress(BadInput):
        return bool(list(islice(grids.rows(file, columns.score, _LACKING), 1)))
    return False


READER = Reader(
    name=NAME,
    suffixes=(*grids.DELIMITED, *grids.WORKBOOKS, *grids.JSON),
    recognises=recognises,
    read=read,
    read_frame=read_frame,
    generic=True,
)
