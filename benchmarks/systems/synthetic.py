"""memkernel with random record vectors, since a million real ones take over an hour."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from benchmarks.systems import Setup, memkernel
from benchmarks.systems.minilm import DIMENSIONS, MiniLM

if TYPE_CHECKING:
    from benchmarks.corpus import Turn


class Adapter(memkernel.Adapter):
    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        real = MiniLM(models, "int8", threads=1)
        rng = np.random.default_rng(0)
        self._loading = False

        # One callable embeds records and queries, as memkernel never mixes two models' vectors.
        def embed(texts: list[str]) -> Any:
            # A handful of texts is the probe by which memkernel recognises a model.
            if not self._loading or len(texts) < 5:
                return real(texts)
            vectors = rng.standard_normal((len(texts), DIMENSIONS), np.float32)
            return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

        super().__init__(folder, setup, models, embedder=embed, background=False)

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        self._loading = True
        super().load(turns)
        self._loading = False
