"""memkernel with its default settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import memkernel
from benchmarks.systems import Hit, K, Setup, Store

if TYPE_CHECKING:
    from benchmarks.corpus import Turn


class Adapter(Store):
    def __init__(self, folder: str, setup: Setup, models: str, **options: Any) -> None:
        self._embeds = setup.model != "none"
        if not self._embeds:
            options["embedder"] = None
        self._memory = memkernel.open(f"{folder}/memory.db", create=True, **options)

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        self._memory.capture(turns)
        if self._embeds:
            self._memory.index(progress=False)

    def write(self, turn: Turn) -> None:
        self._memory.remember(turn["text"])

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        hits = self._memory.recall(query, k=K, scope=scope)
        return [Hit(hit.source_id or "", hit.text) for hit in hits]

    def tidy(self) -> None:
        # So that embedding behind our writes does not run into another system's turn.
        self._memory.index(progress=False)

    def close(self) -> None:
        self._memory.close()
