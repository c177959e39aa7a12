"""Finding the rows of a table in a file, as people and spreadsheets save them."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.formats.sources import Source, json_value, line_of
from memkernel.memory.intake import Skip
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.text.folding import fold

DELIMITED = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm")
JSON = (".json", ".jsonl", ".ndjson")

HEADER_WITHIN_ROWS = 30
WIDEST_TABLE = 2_000
WORKBOOK_BYTES = 2**30

_SEPARATORS = ",;\t|"
# No text holds these, so the first splits nothing, and the second can mark the end of the file.
_NO_SEPARATOR, _END = "\x1f", "\x1e"
_FENCE = re.compile(r"(?:```|~~~)\w*")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_NOT_IN_NAMES = re.compile(r"[\W_]")

Grid = Iterator[tuple[int, Sequence[Any]]]
Score = Callable[[Sequence[str]], int]
"""How much some names look like a header. Negative if so, but it lacks a column that is needed."""


class Row(NamedTuple):
    # Its position, where it is no line or JSON object of its own.
    line: int
    cells: Mapping[str, Any]
    # Empty for a workbook's first table, and for any other file.
    sheet: str = ""


def plain_name(name: object) -> str:
    """A column's name or a keyword, without its case, spaces and punctuation."""
    return _NOT_IN_NAMES.sub("", fold(str(name)))


def is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def rows(file: Source, score: Score, lacking: str) -> Iterator[Row | Skip]:
    """A file's rows. `lacking` says what is wrong with a table that has no header to score."""
    suffix = file.path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".parquet"):
        raise BadInput(f"{file.location} is not a kind of table that is read. Save it as xlsx.")
    if suffix in JSON:
        return _json_rows(file)
    reader = _workbook_rows if suffix in WORKBOOKS else _delimited_rows
    return reader(file, score, BadInput(f"{file.location} has no header row {lacking}"))


class _Header(NamedTuple):
    rank: tuple[int, int]
    line: int
    names: list[str]


def _find_header(grid: Grid, score: Score) -> _Header | None:
    """The likeliest of the first rows. A title may be a column's name, but it has fewer of them."""
    best = None
    for line, cells in islice(grid, HEADER_WITHIN_ROWS):
        names = ["" if cell is None else str(cell).strip() for cell in cells[:WIDEST_TABLE]]
        rank = (score(names), sum(map(bool, names)))
        if abs(rank[0]) > (abs(best.rank[0]) if best else 0):
            best = _Header(rank, line, names)
    return best if best and best.rank[0] > 0 else None


def _below(grid: Grid, header: _Header, file: Source, sheet: str = "") -> Iterator[Row | Skip]:
    # A workbook's row stops at its last cell, and cannot have been split in the wrong place.
    in_workbook = file.path.suffix.lower() in WORKBOOKS
    width = WIDEST_TABLE if in_workbook else len(header.names)
    names = distinct([*header.names, *[""] * (width - len(header.names))])
    blanks = dict.fromkeys(names[: len(header.names)] if in_workbook else ())
    after_gap = False
    for line, cells in grid:
        if line <= header.line:
            continue
        opening = next((cell for cell in cells if not is_empty(cell)), None)
        first = opening.strip() if isinstance(opening, str) else ""
        if opening is None or (len(cells) == 1 and _FENCE.fullmatch(first)):
            after_gap = True
            continue
        if len(cells) > WIDEST_TABLE and not all(map(is_empty, cells[WIDEST_TABLE:])):
            raise BadInput(f"{file.location} has over {WIDEST_TABLE:,} columns. Remove some.")
        if not all(map(is_empty, cells[width:])):
            reason = "the row has more cells than the header; quote a cell that holds the separator"
            yield Skip(reason, str(file.path), line, problem=True)
        elif _TOTAL.fullmatch(first) or (after_gap and _is_remark(cells, header)):
            yield Skip("total or footnote", str(file.path), line)
        elif first not in header.names or [str(c or "").strip() for c in cells] != header.names:
            yield Row(line, blanks | dict(zip(names, cells, strict=False)), sheet)
        after_gap = False


def _is_remark(cells: Sequence[Any], header: _Header) -> bool:
    return len(cells) == 1 and header.rank[1] > 2 and "?" not in str(cells[0])


def distinct(names: Iterable[object]) -> list[str]:
    """Column names, none empty. A repeated one gets a space, so that it still means the same."""
    found: dict[str, None] = {}
    for place, given in enumerate(names, 1):
        name = str(given).strip() or f"column {place}"
        while name in found:
            name += " "
        found[name] = None
    return list(found)


def _delimited_rows(file: Source, score: Score, headless: BadInput) -> Iterator[Row | Skip]:
    # The limit is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.TEXT_CHARACTERS))
    headers = {}
    for separator in _SEPARATORS:
        with closing(_delimited(file, separator, whole=False)) as grid:
            if header := _find_header(grid, score):
                headers[separator] = header
    if not headers:
        raise headless
    separator = max(headers, key=lambda separator: headers[separator].rank)
    header = headers[separator]
    # In a single column, a comma is part of the text.
    grid = _delimited(file, separator if len(header.names) > 1 else _NO_SEPARATOR, whole=True)
    yield from _below(grid, header, file)


def _delimited(
    file: Source, separator: str, *, whole: bool
) -> Generator[tuple[int, list[str]], None, None]:
    start, after_blank = 1, False
    try:
        with file.path.open(encoding="utf-8-sig", newline="") as text:
            lines = iter(lambda: text.readline(limits.LINE_BYTES), "")
            reader = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
            for cells in reader:
                # One blank row says all that a run of them does, once the header is known.
                blank = whole and not any(cells)
                if blank and after_blank:
                    start = reader.line_num + 1
                    continue
                after_blank = blank
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise csv.Error("a quote is never closed")
                yield start, cells
                start = reader.line_num + 1
    except UnicodeDecodeError:
        raise BadInput(f"{file.location} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        # A wrong separator can make quotes look wrong too.
        if whole:
            raise BadInput(
                f"{file.location}, line {start} is not a readable row ({error}). Check its quotes."
            ) from None


def _workbook_rows(file: Source, score: Score, headless: BadInput) -> Iterator[Row | Skip]:
    from xml.etree.ElementTree import ParseError

    import openpyxl

    damage = (zipfile.BadZipFile, zlib.error, ParseError, EOFError, RuntimeError)
    try:
        _check_unpacked_size(file.path)
        with file.path.open("rb") as bytes_:
            book = openpyxl.load_workbook(bytes_, read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            headers = [_find_header(_sheet_grid(sheet), score) for sheet in sheets]
            if not any(headers):
                raise headless
            widest = max(header.rank[1] for header in headers if header)
            first = True
            for sheet, header in zip(sheets, headers, strict=True):
                # Beside a real table, one column headed "Notes" is a sheet of remarks about it.
                if header and (header.rank[1] > 1 or widest == 1):
                    yield from _below(
                        _sheet_grid(sheet), header, file, "" if first else sheet.title
                    )
                    first = False
                elif any(any(cells) for _, cells in islice(_sheet_grid(sheet), HEADER_WITHIN_ROWS)):
                    yield Skip("sheet with no table", str(file.path))
    except BadInput:
        raise
    except (*damage, LookupError, ValueError, TypeError):
        raise BadInput(
            f"{file.location} is damaged, locked with a password, or not a workbook. "
            "Save it again as xlsx or CSV."
        ) from None


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
            raise BadInput(f"{path} unpacks to over {WORKBOOK_BYTES >> 30} GB. Save it as CSV.")


def _sheet_grid(sheet: Any) -> Grid:
    # The size that a sheet states is often wrong.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(values_only=True), 1)


def _json_rows(file: Source) -> Iterator[Row | Skip]:
    first, _, more = file.opening.lstrip("\ufeff \t\r\n").partition("\n")
    by_name = file.path.suffix.lower() != ".json" and first.strip() != "{"
    # The opening may end inside a long first line.
    several = bool(more.strip()) or (by_name and file.size > len(file.head))
    if several and not first.startswith("[") and (by_name or json_value(first)):
        return (row if isinstance(row, Skip) else Row(n, row) for n, row in file.rows())
    return (
        Row(line_of(row) or place, row)
        if isinstance(row, dict)
        else Skip("not a JSON object", str(file.path), place, problem=True)
        for place, row in enumerate(objects_in(file.located()), 1)
    )


def objects_in(document: Any) -> list[Any]:
    """The rows of a JSON value: an array, perhaps wrapped, or any layout that pandas writes."""
    if isinstance(document, list):
        return [{"text": item} if isinstance(item, str) else item for item in document]
    if not isinstance(document, dict) or not document:
        return []
    values = list(document.values())
    if isinstance(names := document.get("columns"), list) and isinstance(
        document.get("data"), list
    ):
        names = distinct(names)
        data = document["data"]
        return [dict(zip(names, r, strict=False)) if isinstance(r, list) else r for r in data]
    lists = [value for value in values if isinstance(value, list)]
    wrapped = [value for value in lists if value and isinstance(value[0], dict)]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1 and wrapped != lists:
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if wrapped:
        return list(chain.from_iterable(wrapped))
    if len(lists) == len(values) == 1:
        return objects_in(lists[0])
    if all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in values[0]):
            return [{name: of.get(key) for name, of in document.items()} for key in values[0]]
        return [{"id": key, **value} for key, value in document.items()]
    return [document]
