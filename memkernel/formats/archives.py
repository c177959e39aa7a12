"""Compressed files and archives, within limits."""

import io
from pathlib import Path
from typing import Any

from memkernel.model.errors import BadInput

UNPACKED_BYTES = 8 * 2**30


class Decompressed(io.RawIOBase):
    """A Zstandard file, read as a stream."""

    def __init__(self, path: Path) -> None:
        import zstandard

        self._path, self._error = path, zstandard.ZstdError
        self._stream = zstandard.ZstdDecompressor().stream_reader(
            path.open("rb"), read_across_frames=True
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return int(self._stream.readinto(buffer))
        except self._error:
            raise BadInput(f"{self._path} cannot be decompressed. Get a fresh copy.") from None

    def close(self) -> None:
        self._stream.close()  # type: ignore[no-untyped-call]
        super().close()
