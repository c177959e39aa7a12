"""How far capture has come, kept outside the store so that it can be noted while that is locked.

These files hold numbers and our own words. A path is known in them only by a hash.
"""

import json
import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

# The mark on a transcript whose turns are not all stored yet.
WAITING = "waiting"
_UNUSED_SECONDS = 90 * 86_400


def digest(name: object) -> str:
    return sha256(os.fsencode(str(name))).hexdigest()[:24]


class State:
    def __init__(self, store: Path) -> None:
        self._folder = user_state_path("memkernel", appauthor=False) / digest(store)

    def _file(self, kind: str, name: object) -> Path:
        return self._folder / f"{digest(name)}.{kind}"

    def read(self, kind: str, name: object) -> dict[str, Any]:
        """Empty if it is missing or damaged. Capture then starts over, and adds nothing twice."""
        with suppress(OSError, ValueError):
            if isinstance(values := json.loads(self._file(kind, name).read_bytes()), dict):
                return values
        return {}

    def number(self, kind: str, name: object, field: str, default: float) -> float:
        value = self.read(kind, name).get(field)
        return value if isinstance(value, int | float) and 0 <= value < 2**53 else default

    def write(self, kind: str, name: object, **values: object) -> None:
        """Without a folder to write to, capture still works, and reads more than it needs to."""
        file = self._file(kind, name)
        draft = file.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_text(json.dumps(values))
            draft.replace(file)

    def drop(self, kind: str, name: object) -> None:
        with suppress(OSError):
            self._file(kind, name).unlink()

    def digests(self, kind: str) -> set[str]:
        return {file.stem for file in self._folder.glob(f"*.{kind}")}

    def keep_only(self, kind: str, digests: set[str]) -> None:
        for stem in self.digests(kind) - digests:
            with suppress(OSError):
                (self._folder / f"{stem}.{kind}").unlink()

    def drop_unused(self, kind: str) -> None:
        for file in self._folder.glob(f"*.{kind}"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                    file.unlink()

    def begin(self, host: str, at: float) -> float:
        """Note from when a host's turns are captured, unless that is known. Returns the time."""
        if not (began := self.number("began", host, "at", 0)):
            self.write("began", host, at=at)
        return began or at

    def end(self, host: str) -> None:
        self.drop("began", host)

    def note_failure(self, host: str, error: BaseException) -> None:
        self.write("failure", host, at=time.time(), error=type(error).__name__)
