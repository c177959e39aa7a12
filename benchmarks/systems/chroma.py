"""Chroma: vector search alone, on its default HNSW index."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import chromadb

from benchmarks.systems import Hit, K, Setup, Store
from benchmarks.systems.minilm import MiniLM

if TYPE_CHECKING:
    from benchmarks.corpus import Turn


class Adapter(Store):
    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        self._embed = MiniLM(models, setup.model, setup.threads)
        settings = chromadb.Settings(anonymized_telemetry=False)
        self._client = chromadb.PersistentClient(folder, settings)
        self._collection = self._client.get_or_create_collection("turns", embedding_function=None)

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        if vectors is None:
            vectors = self._embed([turn["text"] for turn in turns])
        size = self._client.get_max_batch_size()
        for start in range(0, len(turns), size):
            self._add(turns[start : start + size], vectors[start : start + size])

    def write(self, turn: Turn) -> None:
        self._add([turn], self._embed([turn["text"]]))

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        found = self._collection.query(
            query_embeddings=self._embed([query]),
            n_results=K,
            where={"scope": scope} if scope else None,
            include=["documents"],
        )
        return list(map(Hit, found["ids"][0], found["documents"][0]))

    def close(self) -> None:
        self._client.close()

    def _add(self, turns: list[Turn], vectors: Any) -> None:
        self._collection.add(
            ids=[turn["source_id"] for turn in turns],
            embeddings=vectors,
            documents=[turn["text"] for turn in turns],
            metadatas=[
                {
                    "scope": turn["scope"],
                    "speaker": turn["speaker"],
                    "session": turn["session"],
                    "at": turn["at"].timestamp(),
                }
                for turn in turns
            ],
        )
