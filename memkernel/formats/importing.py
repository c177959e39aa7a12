"""Importing a file or folder: find the readers, then store whole files in batches."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from memkernel.formats import claude_code, locomo
from memkernel.formats.reading import Reader, Reading
from memkernel.memory.access import Access
from memkernel.memory.intake import Report, Skip, take_in
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.progress import progress_bar
from memkernel.model.records import IMPORT, Record
from memkernel.model.scopes import project_scope
from memkernel.model.views import counted

READERS: dict[str, Reader] = {claude_code.NAME: claude_code, locomo.NAME: locomo}

# Other writers wait for the lock while a batch is stored.
_RECORDS_PER_BATCH = 5_000


def reading_for(access: Access, *, subagents: bool = False) -> Reading:
    @cache
    def project_of(folder: str) -> str:
        folder = limits.checked_text(folder, "cwd")
        found = project_scope(Path(folder)) if Path(folder).is_absolute() else None
        return found or f"project:{folder}"

    return Reading(access.clock, subagents, project_of)


def import_path(
    access: Access,
    path: str | os.PathLike[str],
    *,
    format: str | None,
    scope: str | None,
    subagents: bool,
    progress: bool,
) -> Report:
    access = replace(access, actor=IMPORT)
    fixed_scope = None if scope is None else access.scope(scope)
    root = existing_path(path)
    report = Report("Imported")
    files = _recognise(root, format, report)
    names = " and ".join(sorted({reader.NAME for _, reader in files}))
    report.label = counted(len(files), f"{names} file")
    reading = reading_for(access, subagents=subagents)
    batch: list[Record] = []
    total = sum(file.stat().st_size for file, _ in files)
    with progress_bar("Importing", total, "B", shown=progress) as advance:
        for file, reader in files:
            try:
                items = list(reader.read(file, reading))
                advance(file.stat().st_size)
            except (OSError, BadInput) as error:
                items = [_unreadable(root, file, error)]
            for item in items:
                if isinstance(item, Skip):
                    report.skip(item)
                else:
                    item.scope = fixed_scope or item.scope
                    batch.append(item)
            if len(batch) >= _RECORDS_PER_BATCH:
                take_in(access, batch, report)
                batch = []
        take_in(access, batch, report)
    if fixed_scope and report.unchanged:
        report.notes.append("Records that were imported before keep the scope that they had.")
    return report


def existing_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or not str(path).strip():
        raise BadInput("Give the path of a file or folder.")
    try:
        return Path(path).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise NotFound(f"There is nothing to read at {path}. Check the path.") from None


def _recognise(root: Path, format: str | None, report: Report) -> list[tuple[Path, Reader]]:
    chosen = READERS[limits.checked_choice(format, "format", READERS)] if format else None
    if chosen and root.is_file():
        return [(root, chosen)]
    found: list[tuple[Path, Reader]] = []
    for file in _files(root):
        readers = [chosen] if chosen else READERS.values()
        if file != root:
            readers = [reader for reader in readers if file.suffix.lower() in reader.SUFFIXES]
        try:
            reader = next((reader for reader in readers if reader.recognises(file)), None)
        except (OSError, BadInput) as error:
            report.skip(_unreadable(root, file, error))
            continue
        if reader:
            found.append((file, reader))
        elif readers:
            report.skip(Skip("file in no known format", str(file)))
    if not found:
        raise BadInput(
            f"Nothing in {root} is in a known format ({', '.join(READERS)}). "
            "Check the path, or name the format to see what is wrong with the file."
        )
    return found


def _files(root: Path) -> list[Path]:
    if root.is_file():
        return [root]
    # A link inside a source must not lead the import outside it.
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    return sorted(path for path in paths if not path.is_symlink() and path.is_file())


def _unreadable(root: Path, file: Path, error: OSError | BadInput) -> Skip:
    """One bad file in a folder is skipped. The only file asked for is an error."""
    if isinstance(error, OSError):
        error = BadInput(f"Cannot read {file}: {error.strerror}. Check its permissions.")
    if file == root:
        raise error from None
    reason = str(error).replace(str(file), "the file").split(". ")[0]
    return Skip(reason, str(file), problem=True)
