"""Writing CSV in which no cell is a formula, and the list of ids to delete in other programs."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

from memkernel.curation.publishing import Contents
from memkernel.model.records import Record
from memkernel.model.views import counted
from memkernel.text.formulas import defused

_ID_COLUMNS = ("source", "source_id", "scope", "session", "file", "line", "id", "type", "status")


def write_csv(
    path: Path, encoding: str, zone: tzinfo, header: Sequence[str], rows: Iterable[list[Any]]
) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat()
        if isinstance(value, tuple) and not any("," in tag or "[" in tag for tag in value):
            value = ", ".join(value)
        return defused(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([cell(value) if value else "" for value in row] for row in rows)


def write_id_list(path: Path, zone: tzinfo, records: Iterable[Record]) -> Contents:
    rows, unnamed = [], 0
    for record in records:
        if record.source_id:
            rows.append([getattr(record, name) for name in _ID_COLUMNS])
        else:
            unnamed += 1
    write_csv(path, "utf-8", zone, _ID_COLUMNS, rows)
    notes = [f"Left out, having no id in a source: {counted(unnamed, 'record')}."]
    return Contents(len(rows), None, notes if unnamed else [])
