"""Importing a path or a DataFrame: find the readers, then store what they yield."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from memkernel.formats import finding
from memkernel.formats.reading import Item, Reader, Reading, Source
from memkernel.formats.registry import readers
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip, take_in
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import IMPORT, Record
from memkernel.model.scopes import project_scope
from memkernel.model.views import counted


def reading_for(access: Access, *, subagents: bool = False) -> Reading:
    @cache
    def project_of(folder: str) -> str:
        folder = limits.checked_text(folder, "cwd")
        found = project_scope(Path(folder)) if Path(folder).is_absolute() else None
        return found or f"project:{folder}"

    return Reading(access.clock, subagents, project_of)


def import_(
    access: Access,
    given: Any,
    *,
    format: str | None,
    scope: str | None,
    columns: Mapping[str, str] | None,
    subagents: bool,
    dry_run: bool,
    progress: bool,
) -> Report:
    access = replace(access, actor=IMPORT)
    reading = replace(
        reading_for(access, subagents=subagents),
        columns=columns or {},
        scope=None if scope is None else access.scope(scope),
        dry_run=dry_run,
        progress=progress,
    )
    asked = _asked(format, for_table=bool(columns) or hasattr(given, "columns"))
    if hasattr(given, "columns") and asked[0].read_frame:
        report = Report("DataFrame")
        _store(access, asked[0].read_frame(given, reading), reading, report)
        return report
    path = existing_path(given)
    survey = finding.survey(Source(path, path), asked, named=bool(format or columns))
    if not survey.found:
        raise BadInput(
            f"Nothing in {path} is in a known format ({', '.join(readers())}). "
            "Check the path, or name the format to see what is wrong with the file."
        )
    source, reader = survey.found[0]
    if reader.take_over and source.path == path:
        return reader.take_over(access, source, reading)
    names = " and ".join(sorted({reader.name for _, reader in survey.found}))
    report = Report(counted(len(survey.found), f"{names} file"))
    _store(access, survey.skipped, reading, report)
    for source, reader in survey.found:
        try:
            items = list(reader.read(source, reading))
        except (OSError, BadInput) as error:
            items = [finding.unreadable(source, error)]
        _store(access, items, reading, report)
    return report


def _asked(format: str | None, *, for_table: bool) -> list[Reader]:
    known = readers()
    asked = [known[limits.checked_choice(format, "format", known)]] if format else known.values()
    if chosen := [reader for reader in asked if reader.read_frame or not for_table]:
        return chosen
    raise BadInput("Columns and DataFrames are for tables. Leave out the format.")


def _store(access: Access, items: Iterable[Item], reading: Reading, report: Report) -> None:
    records = []
    for item in items:
        if isinstance(item, Skip):
            report.skip(item)
        elif isinstance(item, Record):
            item.scope = reading.scope or item.scope
            records.append(item)
    take_in(access, records, report)


def existing_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path).strip():
        raise BadInput("Give the path of a file or folder.")
    try:
        return Path(path).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise NotFound(f"There is nothing to read at {path}. Check the path.") from None
