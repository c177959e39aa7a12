"""Walking a path, and matching what is there with its readers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from memkernel.formats.archives import is_archive
from memkernel.formats.reading import Reader, Skip, Source
from memkernel.formats.sources import is_plain
from memkernel.memory.intake import fault
from memkernel.model import disk
from memkernel.model.errors import BadInput

DEEPEST_FOLDER = 64

_DOT_FOLDERS_READ = frozenset(
    (".claude", ".codex", ".opencode", ".opencode-mem", ".instantkv", ".mnemo", ".mem0")
)
_NEVER_MEMORY = frozenset(("node_modules", "site-packages", "__pycache__", "__MACOSX"))


class Found(NamedTuple):
    source: Source
    reader: Reader


@dataclass
class Survey:
    found: list[Found] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    # Every file and folder that was met, recognised or not.
    present: list[Path] = field(default_factory=list)


def survey(root: Source, readers: Sequence[Reader], *, named: bool) -> Survey:
    """With `named`, the user chose the one reader, so a single file is its without asking."""
    result = Survey()
    if root.path.is_dir():
        _walk(root, readers, result, 0)
        _drop_generic(result)
        return result
    result.present.append(root.location)
    # What recognising caches is not kept for reading.
    file = root.at(root.path)
    if reader := next((r for r in readers if named or r.recognises(file)), None):
        result.found.append(Found(root, reader))
    return result


def _walk(folder: Source, readers: Sequence[Reader], result: Survey, depth: int) -> None:
    result.present.append(folder.location)
    try:
        if depth > DEEPEST_FOLDER:
            raise BadInput(f"A folder is nested over {DEEPEST_FOLDER} deep. Import it on its own.")
        if reader := next((reader for reader in readers if reader.claims(folder)), None):
            result.found.append(Found(folder, reader))
            return
        with os.scandir(folder.path) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
    except (OSError, BadInput) as error:
        result.skipped.append(unreadable(folder, error))
        return
    for entry in entries:
        inner = folder.at(Path(entry.path))
        if entry.is_dir(follow_symlinks=False):
            if _is_entered(entry.name):
                _walk(inner, readers, result, depth + 1)
        elif is_plain(inner.path) and not entry.name.startswith("."):
            _offer(inner, readers, result)
        elif entry.is_symlink() and _is_entered(entry.name):
            # What it stands for may well be there still, so its records are not retired.
            result.present.append(inner.location)
            result.skipped.append(Skip("link, which is read only by itself", entry.path))


def _is_entered(name: str) -> bool:
    return name in _DOT_FOLDERS_READ if name.startswith(".") else name not in _NEVER_MEMORY


def _offer(file: Source, readers: Sequence[Reader], result: Survey) -> None:
    result.present.append(file.location)
    asked = [reader for reader in readers if file.path.name.lower().endswith(reader.suffixes)]
    try:
        if reader := next((reader for reader in asked if reader.recognises(file)), None):
            result.found.append(Found(file.at(file.path), reader))
        elif is_archive(file.path):
            result.skipped.append(Skip("archive, which is read only by itself", str(file.path)))
        elif asked:
            result.skipped.append(Skip("file in no known format", str(file.path)))
    except (OSError, BadInput) as error:
        result.skipped.append(unreadable(file, error))


def _drop_generic(result: Survey) -> None:
    """Beside an agent's memory, a README or a settings file is not memory."""
    # An export of ours is not read from inside a folder, so it crowds nothing out.
    if not all(reader.generic or reader.take_over for _, reader in result.found):
        result.skipped += [
            Skip(f"file that is read only with --format {reader.name}", str(source.path))
            for source, reader in result.found
            if reader.generic
        ]
        result.found = [found for found in result.found if not found.reader.generic]


def explained(source: Source, error: OSError) -> BadInput:
    return BadInput(disk.cannot("read", error.filename or source.path, error))


def unreadable(source: Source, error: OSError | BadInput) -> Skip:
    """One bad file in a folder is skipped. The only thing asked for is an error."""
    if isinstance(error, OSError):
        error = explained(source, error)
    if source.path == source.root:
        raise error from None
    return fault(error, source.path)
