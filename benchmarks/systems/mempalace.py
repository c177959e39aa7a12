"""MemPalace through its library, which writes faster than its MCP tool; `union` search."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

from benchmarks.systems import Hit, K, Setup, Store
from benchmarks.systems.minilm import MiniLM

if TYPE_CHECKING:
    from benchmarks.corpus import Turn


class Adapter(Store):
    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        # Its own copy of MiniLM pads every text to 256 tokens, and no setting replaces it.
        embed = MiniLM(models, setup.model, setup.threads)
        ONNXMiniLM_L6_V2._download_model_if_not_exists = lambda _: None
        ONNXMiniLM_L6_V2._forward = lambda _, documents, batch_size=0: embed(documents)
        self._folder = folder
        self._drawers = get_collection(folder)

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        self._drawers.add(
            ids=[turn["source_id"] for turn in turns],
            documents=[turn["text"] for turn in turns],
            metadatas=[
                {"wing": turn["scope"], "room": turn["session"], "source_file": turn["source_id"]}
                for turn in turns
            ],
        )

    def write(self, turn: Turn) -> None:
        self.load([turn])

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        found = search_memories(
            query, self._folder, wing=scope, n_results=K, candidate_strategy="union"
        )
        return [Hit(row["source_file"], row["text"]) for row in found["results"]]
