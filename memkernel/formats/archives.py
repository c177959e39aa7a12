"""Compressed files and archives, within limits."""

import io
import lzma
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple

from memkernel.model.errors import BadInput

UNPACKED_BYTES = 8 * 2**30
MEMBERS = 200_000
# Text shrinks far less than this. A small archive is let off, since it can do little harm.
RATIO = 200

_ANY_RATIO_BYTES = 64 * 2**20
_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError)


class _Member(NamedTuple):
    name: str
    size: int
    modified: float | None
    # None for a link, a folder or a device.
    open: Callable[[], IO[bytes] | None] | None


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES)


def _allowance(path: Path) -> int:
    return min(UNPACKED_BYTES, max(_ANY_RATIO_BYTES, RATIO * path.stat().st_size))


def _too_large(path: Path) -> BadInput:
    return BadInput(
        f"{path} unpacks to over {UNPACKED_BYTES >> 30} GB, {RATIO} times its size or "
        f"{MEMBERS:,} files. If you trust it, unpack it and import what it holds."
    )


@contextmanager
def unpacked(archive: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    """A private, temporary folder with those of the archive's files that end in these ways."""
    with tempfile.TemporaryDirectory(prefix="memkernel-") as name:
        folder = Path(name).resolve()
        try:
            _unpack(archive, folder, suffixes)
        except BadInput:
            raise
        except _DAMAGED:
            raise BadInput(f"{archive} is damaged or cut short. Get a fresh copy.") from None
        except RuntimeError:
            raise BadInput(
                f"{archive} is encrypted, or packed in an unknown way. Unpack it yourself."
            ) from None
        except OSError as error:
            raise BadInput(
                f"Cannot unpack {archive}: {error.strerror or 'it is damaged'}. "
                "Check the file, and the free space in the temporary folder."
            ) from None
        yield folder


def _unpack(archive: Path, folder: Path, suffixes: tuple[str, ...]) -> None:
    room = _allowance(archive)
    members = _zipped(archive) if archive.suffix.lower() == ".zip" else _tarred(archive)
    for count, member in enumerate(members, 1):
        # Read the Windows way, both kinds of slash part a name, and a drive is an anchor.
        name = PureWindowsPath(member.name)
        if name.anchor or ".." in name.parts:
            raise BadInput(f"{archive} has a path that leads outside it. Get a sound copy.")
        if (room := room - member.size) < 0 or count > MEMBERS:
            raise _too_large(archive)
        wanted = name.name.lower().endswith((*suffixes, "-wal"))
        if wanted and member.open and (packed := member.open()):
            target = folder.joinpath(*name.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            # Neither library reads past the size that a member declares.
            with packed, target.open("wb") as file:
                shutil.copyfileobj(packed, file)
            if member.modified is not None:
                with suppress(OverflowError):
                    os.utime(target, (member.modified, member.modified))


def _zipped(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as file:
        for info in file.infolist():
            plain = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
            modified = None
            with suppress(ValueError):
                modified = datetime(*info.date_time).timestamp()
            opener = partial(file.open, info) if plain else None
            yield _Member(info.filename, info.file_size, modified, opener)


def _tarred(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as file:
        for info in file:
            opener = partial(file.extractfile, info) if info.isfile() else None
            yield _Member(info.name, info.size, info.mtime, opener)


class Decompressed(io.RawIOBase):
    """A Zstandard file, read as a stream."""

    def __init__(self, path: Path) -> None:
        import zstandard

        self._path, self._error = path, zstandard.ZstdError
        self._room = _allowance(path)
        self._stream = zstandard.ZstdDecompressor().stream_reader(
            path.open("rb"), read_across_frames=True
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = int(self._stream.readinto(buffer))
        except self._error:
            raise BadInput(f"{self._path} cannot be decompressed. Get a fresh copy.") from None
        self._room -= size
        if self._room < 0:
            raise _too_large(self._path)
        return size

    def close(self) -> None:
        self._stream.close()  # type: ignore[no-untyped-call]
        super().close()
