"""Choosing an export's format and records, and writing it."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memkernel.curation import copies
from memkernel.curation.publishing import Contents, Exported, checked_path, publish_file
from memkernel.formats.export import lossless, spreadsheet
from memkernel.formats.export.selection import Selection
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import FilterOptions, Names
from memkernel.model.records import checked_ids
from memkernel.store import plans
from memkernel.store.store import Transaction

MARKDOWN = "markdown"


class _Format(NamedTuple):
    # What the register and the receipts call it.
    kind: str
    suffixes: tuple[str, ...]
    write: Callable[[Transaction, Selection, Path], Contents]
    # The statuses that it has unless others are asked for. With None, the live ones.
    status: Names = None


_FILES = {
    "jsonl": _Format("JSON Lines export", (".jsonl", ".ndjson"), lossless.write, "all"),
    "csv": _Format("CSV export", (".csv",), spreadsheet.write_records),
    "ids": _Format(copies.ID_LIST, (), spreadsheet.write_ids, ("retired", "superseded")),
}


def export(
    access: Access,
    given: object,
    filters: FilterOptions,
    *,
    format: str | None,
    ids: object,
    plan: object,
    overwrite: bool,
) -> Exported:
    path = checked_path(given)
    name = _format_of(path, given) if format is None else format
    name = limits.checked_choice(name, "format", (*_FILES, MARKDOWN))
    chosen = _FILES[name]
    selection = _select(access, ids, plan, filters, chosen.status)

    def write(file: Path) -> Contents:
        with access.store.read() as tx:
            return chosen.write(tx, selection, file)

    return publish_file(access, chosen.kind, path, write, overwrite=overwrite)


def _format_of(path: Path, typed: object) -> str:
    if path.is_dir() or not path.suffix or str(typed).endswith(("/", os.sep)):
        return MARKDOWN
    for name, candidate in _FILES.items():
        if path.suffix.lower() in candidate.suffixes:
            return name
    raise BadInput(
        f"No export format ends in {path.suffix}. Use .jsonl, .csv, .graphml or a folder for "
        "Markdown, or name the format. A copy of the whole store is made by backup."
    )


def _select(
    access: Access, ids: object, plan: object, filters: FilterOptions, status: Names
) -> Selection:
    numbers = None
    if ids is not None and plan is not None:
        raise BadInput("Give ids or a plan, not both.")
    with access.store.read() as tx:
        if ids is not None:
            numbers = frozenset(record.number for record in access.require(tx, checked_ids(ids)))
        elif plan is not None:
            numbers = _planned(tx, getattr(plan, "code", plan))
    if filters.get("status") is None:
        filters = filters | {"status": status if numbers is None else "all"}
    wanted = access.filter(filters)
    # What is to be deleted upstream is so whether or not it has expired here.
    return Selection(replace(wanted, expired=True) if status else wanted, numbers)


def _planned(tx: Transaction, code: object) -> frozenset[int]:
    plan = plans.load(tx, code)
    if plan.action != "forget" or plan.applied:
        raise BadInput(
            f"Plan {plan.code} is not a forget that waits to be confirmed. "
            "A forget erases the original ids too, so export them before you confirm it."
        )
    return frozenset(number for number, _, _ in plan.body["items"])
