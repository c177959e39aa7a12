"""Choosing an export's format and records, and writing it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memkernel.curation import copies, findings
from memkernel.curation.publishing import Contents, Exported, checked_path, publish_file
from memkernel.formats.export import graphml, lossless, markdown, spreadsheet
from memkernel.formats.export.selection import Selection
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import FilterOptions, Names
from memkernel.model.records import checked_ids
from memkernel.store import plans
from memkernel.store.past import PastStore
from memkernel.store.store import Transaction

MARKDOWN = "markdown"


class _Format(NamedTuple):
    # What the register and the receipts call it.
    kind: str
    suffixes: tuple[str, ...]
    write: Callable[[Transaction, Selection, Path], Contents]
    # The statuses that it has unless others are asked for. With None, the live ones.
    status: Names = None


def _file_formats(access: Access) -> dict[str, _Format]:
    return {
        "jsonl": _Format("JSON Lines export", (".jsonl", ".ndjson"), lossless.write, "all"),
        "csv": _Format("CSV export", (".csv",), spreadsheet.write_records),
        "ids": _Format(copies.ID_LIST, (), spreadsheet.write_ids, ("retired", "superseded")),
        "graphml": _Format("GraphML export", (".graphml",), partial(graphml.write, access)),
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
    formats = _file_formats(access)
    name = _format_of(path, given, formats) if format is None else format
    name = limits.checked_choice(name, "format", (*formats, MARKDOWN))
    selection = _select(
        access, ids, plan, filters, formats[name].status if name in formats else None
    )
    if isinstance(access.store, PastStore):
        # The file is written now, so it is the present that registers it.
        access = replace(access, store=access.store.live)
    if name == MARKDOWN:
        return markdown.export(access, selection, path, overwrite=overwrite)
    chosen = formats[name]

    def write(file: Path) -> Contents:
        with selection.store.read() as tx:
            return chosen.write(tx, selection, file)

    return publish_file(access, chosen.kind, path, write, overwrite=overwrite)


def _format_of(path: Path, typed: object, formats: dict[str, _Format]) -> str:
    if path.is_dir() or not path.suffix or str(typed).endswith(("/", os.sep)):
        return MARKDOWN
    for name, candidate in formats.items():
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
    store = PastStore(access.store, wanted.known_at) if wanted.known_at else access.store
    # Only the formats that show what is in force leave out what has expired.
    return Selection(
        store, replace(wanted, known_at=None, expired=wanted.expired or bool(status)), numbers
    )


def _planned(tx: Transaction, code: object) -> frozenset[int]:
    plan = plans.load(tx, code)
    if plan.action != "forget" or plan.applied:
        raise BadInput(
            f"Plan {plan.code} is not a forget that waits to be confirmed. "
            "A forget erases the original ids too, so export them before you confirm it."
        )
    return frozenset(item.record.number for item in findings.load(tx, code)[1].acting)
