"""The IPython kernel that this process may be, which keeps copies of its own."""

import os
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol

from memkernel.curation.notebooks.cells import Sought
from memkernel.model import disk
from memkernel.model.records import Record


class Cleaned(NamedTuple):
    # Whether it had been typed or shown.
    held: bool
    # How many lines of history keep it, because there it is a name in code.
    as_code: int
    # Whether the history database could be rewritten.
    database: bool
    # How many DataFrames there are, which are the user's own and are not searched.
    frames: int
    # Whether something in memory could not be cleaned.
    failed: bool


class Host(Protocol):
    @property
    def notebook(self) -> Path | None: ...
    @property
    def id(self) -> str | None: ...
    @property
    def history_file(self) -> Path | None: ...
    @property
    def log_file(self) -> Path | None: ...
    def texts(self) -> Iterator[str]: ...
    def hide_passwords(self) -> None: ...
    def holds(self, sought: Sought) -> bool: ...
    def clean(self, sought: Sought, erased: Collection[Record], phrases: list[str]) -> Cleaned: ...


def host() -> Host | None:
    """Looked up by name, so that the library needs no Jupyter, and a kernel needs no extension."""
    if "IPython" not in sys.modules:
        return None
    found: Host | None = import_module("memkernel.kernel.cleaning").current_kernel()
    return found


def history_files() -> list[Path]:
    """IPython's history databases, in their usual place."""
    return _in_profiles("history.sqlite")


def left_by_ipython() -> list[Path]:
    """Histories that it could not open and set aside, what %store keeps, and this kernel's log."""
    kernel = host()
    logs = [kernel.log_file] if kernel and kernel.log_file else []
    return [*_in_profiles("history-corrupt*.sqlite"), *_in_profiles("db/autorestore/*"), *logs]


def _in_profiles(pattern: str) -> list[Path]:
    home = Path(os.environ.get("IPYTHONDIR") or "~/.ipython").expanduser()
    return disk.matching(home, f"profile_*/{pattern}")
