"""CSV files: of records, and of the ids to delete in the programs that they came from."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents
from memkernel.formats.export.selection import Selection
from memkernel.model.records import IMPORT, LIVE, Record
from memkernel.model.views import counted
from memkernel.store import revisions
from memkernel.store.store import Transaction
from memkernel.text.formulas import defused

# The table reader knows our own file by this column.
IDENTITY = "memkernel_identity"
COLUMNS = (
    *("id", "type", "kind", "status", "scope", "title", "key", "text", "why", "tags", "speaker"),
    *("session", "at", "valid_until", "expires", "stated_by", "quote", "source", "source_id"),
    *("details", "extra"),
)
_ID_COLUMNS = ("source", "source_id", "scope", "session", "file", "line", "id", "type", "status")


def write_records(tx: Transaction, selection: Selection, path: Path) -> Contents:
    numbers: list[int] = []

    def rows() -> Iterator[list[Any]]:
        for record, identity in selection.records(tx):
            numbers.append(record.number)
            # The letter keeps a spreadsheet from taking it for a number.
            yield [*(getattr(record, name) for name in COLUMNS), f"i{identity.hex()}"]

    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    _write(tx, path, "utf-8-sig", (*COLUMNS, IDENTITY), rows())
    return Contents(len(numbers), numbers)


def write_ids(tx: Transaction, selection: Selection, path: Path) -> Contents:
    named = selection.numbers is not None
    chosen = (r for r, _ in selection.records(tx) if named or not _is_sources_own_doing(r))
    rows, unnamed = [], 0
    for record in chosen:
        if record.source_id:
            rows.append([getattr(record, name) for name in _ID_COLUMNS])
        else:
            unnamed += 1
    _write(tx, path, "utf-8", _ID_COLUMNS, rows)
    notes = [f"Left out, having no id in a source: {counted(unnamed, 'record')}."]
    return Contents(len(rows), None, notes if unnamed else [])


def _is_sources_own_doing(record: Record) -> bool:
    """The source dropped it already, or its import was undone, which is no verdict on it."""
    dropped = record.actor == IMPORT and record.status not in (*LIVE, "quarantined")
    return dropped or revisions.is_withdrawn(record)


def _write(
    tx: Transaction, path: Path, encoding: str, header: Sequence[str], rows: Iterable[list[Any]]
) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, datetime):
            return value.astimezone(tx.zone).isoformat()
        if isinstance(value, tuple) and not any("," in tag or "[" in tag for tag in value):
            value = ", ".join(value)
        return defused(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([cell(value) if value else "" for value in row] for row in rows)
