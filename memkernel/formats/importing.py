"""Importing a path, a DataFrame or a server: find the readers, then store what they yield."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from memkernel.curation.batches import Recording
from memkernel.formats import archives, finding
from memkernel.formats.finding import Found, Survey
from memkernel.formats.live.servers import is_url
from memkernel.formats.reading import WRONG_SHAPE, Item, Partial, Reader, Reading, Source
from memkernel.formats.registry import readers
from memkernel.formats.sources import TEXT_FILE_BYTES
from memkernel.formats.storing import Storing, sound
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip, fault
from memkernel.model import disk, limits
from memkernel.model.addresses import refuse_as_path
from memkernel.model.errors import BadInput, MemkernelError, NotFound, StoreError, after
from memkernel.model.progress import progress_bar
from memkernel.model.records import IMPORT, Record
from memkernel.model.scopes import project_scope
from memkernel.model.views import counted
from memkernel.store.bulk import collecting_rarely

# tqdm shows a count with no bar for this.
_UNKNOWN_TOTAL: Any = float("inf")

log = logging.getLogger("memkernel")


def reading_for(access: Access, *, subagents: bool = False) -> Reading:
    @cache
    def project_of(folder: str) -> str:
        folder = limits.checked_text(folder, "cwd")
        found = project_scope(Path(folder)) if Path(folder).is_absolute() else None
        return found or f"project:{folder}"

    return Reading(access.clock, subagents, project_of)


@collecting_rarely()
def import_(
    access: Access,
    given: Any,
    *,
    format: str | None,
    scope: str | None,
    columns: Mapping[str, str] | None,
    token: str | None,
    subagents: bool,
    dry_run: bool,
    progress: bool,
) -> Report:
    if columns is not None and not isinstance(columns, Mapping):
        raise BadInput('columns maps our fields to a table\'s columns, as in {"text": "body"}.')
    access = replace(access, actor=IMPORT)
    reading = replace(
        reading_for(access, subagents=subagents),
        columns=columns or {},
        scope=None if scope is None else access.scope(scope),
        dry_run=dry_run,
        progress=progress,
    )
    is_frame = hasattr(given, "columns")
    asked = _asked(format, for_table=bool(columns) or is_frame)
    if is_url(given):
        from memkernel.formats.live.services import connected

        with (
            connected(given, format, token) as (service, server),
            progress_bar("Fetching", _UNKNOWN_TOTAL, "row", shown=progress) as advance,
        ):
            items = list(service.read(server, reading, advance))
        return _import_items(access, reading, f"{service.name} server", items, server.address)
    if token is not None:
        raise BadInput("A token is for a server. Give its URL, or leave the token out.")
    if is_frame and (read_frame := asked[0].read_frame):
        items_read = sound(lambda: read_frame(given, reading))
        return _import_items(access, reading, "DataFrame", items_read, None)
    path = existing_path(given)
    if path == access.store.driver.path:
        raise BadInput(f"{path} is this store itself. Give the path of what to import.")
    with opened(path, asked) as root:
        return _import_path(access, reading, root, asked, named=bool(format or columns))


def _asked(format: str | None, *, for_table: bool) -> list[Reader]:
    known = readers()
    asked = [known[limits.checked_choice(format, "format", known)]] if format else known.values()
    if chosen := [reader for reader in asked if reader.read_frame or not for_table]:
        return chosen
    raise BadInput("Columns and DataFrames are for tables. Leave out the format.")


def existing_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path).strip():
        raise BadInput("Give the path of a file or folder.")
    refuse_as_path(path)
    try:
        found = Path(path).expanduser().resolve(strict=True)
    except PermissionError as error:
        raise BadInput(disk.cannot("read", path, error)) from None
    except (OSError, ValueError, RuntimeError):
        raise NotFound(f"There is nothing to read at {path}. Check the path.") from None
    if not (found.is_file() or found.is_dir()):
        raise BadInput(f"{path} is not a file or a folder. Save what it gives to a file first.")
    return found


@contextmanager
def opened(path: Path, asked: Sequence[Reader]) -> Iterator[Source]:
    """The path as a source, unpacked if it is an archive."""
    if not (path.is_file() and archives.is_archive(path)):
        yield Source(path, path)
        return
    with archives.unpacked(path, tuple(s for reader in asked for s in reader.suffixes)) as folder:
        # An archive of one file or folder is read as that file or folder would be.
        inside = [entry for entry in folder.iterdir() if entry.name != "__MACOSX"]
        root = inside[0] if len(inside) == 1 else folder
        try:
            yield Source(root, root, (folder, path))
        except MemkernelError as error:
            raise type(error)(str(error).replace(str(folder), str(path))) from None


@contextmanager
def _storing(access: Access, reading: Reading, report: Report) -> Iterator[Storing]:
    recording = Recording(access, "import")
    try:
        yield Storing(recording.access, report, reading.scope)
    except BaseException as error:
        stopped = "The import stopped, and may have stored some records. Run it again to go on."
        with suppress(StoreError):
            if not (batch := recording.batch()):
                stopped = ""
            else:
                stored = counted(batch.count, "record")
                stopped = (
                    f"The import stopped after storing {stored}. "
                    f"Run it again to go on, or undo batch {batch.code}."
                )
        if stopped and isinstance(error, StoreError):
            raise after(error, stopped) from None
        if stopped:
            log.warning("%s", stopped)
        raise
    batch = recording.batch()
    report.code = batch.code if batch else None
    if reading.scope and report.unchanged:
        report.notes.append("Records that were imported before keep the scope that they had.")


def _import_items(
    access: Access, reading: Reading, label: str, items: Iterable[Item], location: str | None
) -> Report:
    report = Report(label, dry_run=reading.dry_run)
    with _storing(access, reading, report) as storing:
        storing.add(items, location)
        storing.finish()
    return report


def _import_path(
    access: Access, reading: Reading, root: Source, asked: Sequence[Reader], *, named: bool
) -> Report:
    survey = _surveyed(root, asked, named=named)
    source, reader = survey.found[0]
    if reader.take_over and source.path == root.path:
        try:
            return reader.take_over(access, source, reading)
        except OSError as error:
            raise finding.explained(source, error) from None
    report = Report(_label(survey.found), dry_run=reading.dry_run)
    sizes = [source.size for source, _ in survey.found]
    with (
        progress_bar("Importing", sum(sizes), "B", shown=reading.progress) as advance,
        _storing(access, reading, report) as storing,
    ):
        storing.add(_located(survey.skipped, root), None)
        for (source, reader), size in zip(survey.found, sizes, strict=True):
            share = _Share(size, advance)
            items = items_of(Found(replace(source, advance=share), reader), reading)
            storing.add(items, source.location)
            share(size)
        # A file in a folder that could not be read may well be there still.
        complete = not any(
            skip.problem and Path(skip.file or "").is_dir() for skip in survey.skipped
        )
        storing.finish(root.location, survey.present if complete else None)
    return report


def _surveyed(root: Source, asked: Sequence[Reader], *, named: bool) -> Survey:
    try:
        survey = finding.survey(root, asked, named=named)
    except OSError as error:
        raise finding.explained(root, error) from None
    if survey.found:
        return survey
    if problem := next((skip for skip in survey.skipped if skip.problem), None):
        raise BadInput(f"Nothing could be read. {problem.file}: {problem.reason}. Check that file.")
    if root.path.is_file():
        _explain_file(root)
    raise BadInput(
        f"Nothing in {root.path} is in a known format ({', '.join(r.name for r in asked)}). "
        "Name the format to see what is wrong, or for a table its text: --column text=NAME."
    )


def _explain_file(file: Source) -> None:
    """Raise whatever says more about an unknown file than a list of formats does."""
    if not file.size:
        raise BadInput(
            f"{file.path} is empty. Export it again, or name its format to retire what it had."
        )
    if {"revisions", "tombstones"} <= file.tables.keys():
        raise BadInput(
            f"{file.path} is a memkernel store or backup. Restore it, or export it and import that."
        )
    if (suffix := file.path.suffix.lower()) == ".json":
        file.document()
    elif suffix in (".jsonl", ".ndjson") and file.size <= TEXT_FILE_BYTES:
        file.text()


def items_of(found: Found, reading: Reading) -> Iterator[Item]:
    """What one source gives. If it is refused, that is one skip, unless it is all there is."""
    source, reader = found

    def read() -> Iterator[Item]:
        if reader.take_over:
            raise BadInput("It is an export of ours, which is read only by itself. Give its path.")
        try:
            yield from reader.read(source.at(source.path), reading)
        except MemkernelError:
            raise
        except OSError as error:
            raise finding.explained(source, error) from None
        except WRONG_SHAPE as error:
            raise BadInput(
                f"{source.path} is not laid out as {reader.name} has it. Check the format."
            ) from error

    try:
        items = sound(read)
        if isinstance(items, list):
            _refuse_if_all_faults(found, items)
    except BadInput as error:
        items = [finding.unreadable(source, error)]
    try:
        yield from _located(items, source)
    except BadInput as error:
        # The start of a long log is stored by now, and stands without the rest.
        yield from _located([fault(error, source.path)], source)


def _refuse_if_all_faults(found: Found, items: list[Item]) -> None:
    faults = [item for item in items if isinstance(item, Skip) and item.problem]
    if faults and len(faults) == sum(not isinstance(item, Partial) for item in items):
        where = f"line {faults[0].line}: " if faults[0].line else ""
        raise BadInput(
            f"Nothing in {found.source.path} could be read as {found.reader.name} "
            f"({where}{faults[0].reason}). Check the file and the format."
        )


def _located(items: Iterable[Item], source: Source) -> Iterable[Item]:
    """The items, naming the archive and not the folder to which it was unpacked."""
    if not source.unpacked:
        return items
    folder, archive = map(str, source.unpacked)

    def moved(item: Item) -> Item:
        if isinstance(item, Record) and item.file:
            item.file = limits.storable(item.file.replace(limits.storable(folder), archive, 1))
        elif isinstance(item, Skip) and item.file:
            return item._replace(file=item.file.replace(folder, archive, 1))
        return item

    return map(moved, items)


def _label(found: Sequence[Found]) -> str:
    kinds = Counter(f"{r.name} {'folder' if s.path.is_dir() else 'file'}" for s, r in found)
    return ", ".join(counted(count, kind) for kind, count in kinds.most_common())


class _Share:
    """One source's part of the progress bar, which reading it twice does not overrun."""

    def __init__(self, size: int, advance: Callable[[int], object]) -> None:
        self._left, self._advance = size, advance

    def __call__(self, done: int) -> None:
        done = min(done, self._left)
        self._left -= done
        self._advance(done)
