"""Putting a file in place: whole or not at all, private, registered, and over nothing foreign."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memkernel.curation import copies
from memkernel.memory import register
from memkernel.memory.access import Access
from memkernel.model import disk
from memkernel.model.addresses import refuse_as_path
from memkernel.model.errors import BadInput, Stale, StoreError
from memkernel.model.views import Shown, View, counted
from memkernel.store.sqlite_connection import side_files

_ATTEMPTS = 3
_SQLITE_HEADER = b"SQLite format 3\0"
_UNREGISTERED = "The store could not be written, so a forget's receipt will not know of this file."


@dataclass
class Contents:
    """What went into a file."""

    count: int
    # The records whose text it holds. With None, a forget searches the file.
    numbers: Iterable[int] | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Exported(Shown):
    path: Path
    kind: str
    # How many records it holds.
    count: int
    notes: list[str]

    def __fspath__(self) -> str:
        return str(self.path)

    def data(self) -> dict[str, Any]:
        return {"path": str(self.path), "kind": self.kind, "count": self.count, "notes": self.notes}

    def view(self) -> View:
        headline = f"Wrote {counted(self.count, 'record')} to the {self.kind} {self.path}"
        return View(headline, notes=self.notes)


def checked_path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike) or not str(given).strip() or "\0" in str(given):
        raise BadInput("Give the path of a file.")
    refuse_as_path(given)
    try:
        path = Path(given).expanduser().resolve()
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()
        return path
    except OSError as error:
        raise BadInput(disk.cannot("reach", given, error)) from None
    except (RuntimeError, UnicodeError):
        raise BadInput(f"The path {given} leads nowhere. Check its links and its ~.") from None


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(disk.cannot("write", path, error)) from None


def publish_file(
    access: Access, kind: str, given: object, write: Callable[[Path], Contents], *, overwrite: bool
) -> Exported:
    """Have `write` fill an empty file, which then takes the given path."""
    path = checked_path(given)

    def draft(staging: Path) -> tuple[Contents, Callable[[], object]]:
        file = staging / "draft"
        file.touch(mode=0o600)
        contents = write(file)
        flush(file)
        return contents, lambda: file.replace(path)

    with writing_to(path):
        _refuse_to_clobber(access, kind, path, overwrite=overwrite)
    return publish(access, kind, path, draft)


def publish(
    access: Access,
    kind: str,
    path: Path,
    draft: Callable[[Path], tuple[Contents, Callable[[], object]]],
) -> Exported:
    """`draft` writes into a private folder, and returns the step that puts its work in place."""
    with writing_to(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        beside = path if path.is_dir() else path.parent
        for _ in range(_ATTEMPTS):
            with tempfile.TemporaryDirectory(prefix=".memkernel-partial-", dir=beside) as staging:
                epoch = _epoch(access)
                contents, place = draft(Path(staging))
                if _place(access, kind, path, contents, place, epoch):
                    return Exported(path, kind, contents.count, contents.notes)
    raise Stale(f"Something was forgotten each time that {path} was being written. Try again.")


def _epoch(access: Access) -> int:
    with access.store.read() as tx:
        return tx.state.epoch


def _place(
    access: Access,
    kind: str,
    path: Path,
    contents: Contents,
    place: Callable[[], object],
    epoch: int,
) -> bool:
    """False if a forget overtook the draft. Under the lock, none can miss the file."""
    placed = False
    try:
        with access.write() as tx:
            if placed := tx.state.epoch == epoch:
                place()
                register.note(tx, kind, path, contents.numbers)
    except StoreError:
        # A store that is locked or on a full disk is the one that most needs its backup.
        contents.notes.append(_UNREGISTERED)
        if not placed and (placed := _epoch(access) == epoch):
            place()
    return placed


def replace_text(path: Path, text: str) -> None:
    """Rewrite a user's file in one step. It keeps its mode and its links; a new one is private."""
    path = path.resolve()
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".memkernel-partial-", dir=path.parent) as staging:
            draft = Path(staging, "draft")
            draft.write_bytes(text.encode())
            flush(draft)
            draft.chmod(path.stat().st_mode if path.exists() else 0o600)
            draft.replace(path)


def flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


def is_store(access: Access, path: Path) -> bool:
    own = access.store.driver.path
    return path in side_files(own) or (path.exists() and own.exists() and path.samefile(own))


def _refuse_to_clobber(access: Access, kind: str, path: Path, *, overwrite: bool) -> None:
    if is_store(access, path):
        raise BadInput(f"{path} is the store itself. Choose another path.")
    if not path.exists():
        return
    if not path.is_file():
        raise BadInput(f"{path} is a folder or a device. Give the path of a file.")
    with access.store.read() as tx:
        known = copies.at(tx, path)
    ours = known is not None and known.entry.kind == kind and known.is_untouched
    # Opening a database that this process has in use would drop its locks.
    if any(map(Path.exists, side_files(path))) or (not ours and _is_database(path)):
        raise BadInput(f"{path} is a database, and is never replaced. Choose another path.")
    if not (ours or overwrite or path.stat().st_size == 0):
        raise BadInput(
            f"{path} exists, and is not this store's {kind} as it was written. "
            "Choose another path, or replace it with overwrite=True (--overwrite)."
        )


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
