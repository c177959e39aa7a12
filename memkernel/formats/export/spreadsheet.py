"""CSV files: of records, and of the ids to delete in the programs that they came from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents
from memkernel.curation.spreadsheets import write_csv, write_id_list
from memkernel.formats.export.selection import Selection
from memkernel.model.records import IMPORT, LIVE, Record
from memkernel.store import revisions
from memkernel.store.store import Transaction

# The table reader knows our own file by this column.
IDENTITY = "memkernel_identity"
COLUMNS = (
    *("id", "type", "kind", "status", "scope", "title", "key", "text", "why", "tags", "speaker"),
    *("session", "at", "valid_until", "expires", "stated_by", "quote", "source", "source_id"),
    *("details", "extra"),
)


def write_records(tx: Transaction, selection: Selection, path: Path) -> Contents:
    numbers: list[int] = []

    def rows() -> Iterator[list[Any]]:
        for record, identity in selection.records(tx):
            numbers.append(record.number)
            # The letter keeps a spreadsheet from taking it for a number.
            yield [*(getattr(record, name) for name in COLUMNS), f"i{identity.hex()}"]

    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    write_csv(path, "utf-8-sig", tx.zone, (*COLUMNS, IDENTITY), rows())
    return Contents(len(numbers), numbers)


def write_ids(tx: Transaction, selection: Selection, path: Path) -> Contents:
    named = selection.numbers is not None
    chosen = (r for r, _ in selection.records(tx) if named or not _is_sources_own_doing(r))
    return write_id_list(path, tx.zone, chosen)


def _is_sources_own_doing(record: Record) -> bool:
    """The source dropped it already, or its import was undone, which is no verdict on it."""
    dropped = record.actor == IMPORT and record.status not in (*LIVE, "quarantined")
    return dropped or revisions.is_withdrawn(record)
