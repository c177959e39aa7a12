"""One adapter per measured system.

An adapter imports only its own library, because its import is part of the start-up measurement.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from benchmarks.corpus import Turn

K = 10


class Setup(NamedTuple):
    """A system, and how it embeds."""

    system: str
    model: str  # "fp32", "int8", or "none" for keywords only
    threads: int = 0  # of a peer's embedder; memkernel chooses its own


class Hit(NamedTuple):
    source_id: str
    text: str


class Store:
    """A system's store in `folder`, created if absent. `models` holds the peers' MiniLM files."""

    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        raise NotImplementedError

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        """Fill an empty store and index it. Peers may be given vectors, to shorten a build."""
        raise NotImplementedError

    def write(self, turn: Turn) -> None:
        """Embed and commit one record."""
        raise NotImplementedError

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        raise NotImplementedError

    def tidy(self) -> None:
        """Do the upkeep that the system's documentation advises after writes. It is not timed."""

    def close(self) -> None:
        """Flush and release the store."""


def open_store(folder: str, setup: Setup, models: str) -> Store:
    store: Store = import_module(f"{__name__}.{setup.system}").Adapter(folder, setup, models)
    return store
