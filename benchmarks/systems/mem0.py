"""mem0 on its default local Qdrant, without LLM extraction or its optional NLP extras."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from mem0 import Memory

from benchmarks.systems import Hit, K, Setup, Store
from benchmarks.systems.minilm import DIMENSIONS, MiniLM

if TYPE_CHECKING:
    from benchmarks.corpus import Turn


class Adapter(Store):
    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        embed = MiniLM(models, setup.model, setup.threads)
        qdrant = {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": DIMENSIONS}
        # mem0 insists on building both API clients. Neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": f"{folder}/history.db",
                "llm": unused,
                "embedder": unused,
            }
        )
        self._memory.embedding_model = SimpleNamespace(
            embed=lambda text, action=None: embed([text])[0].tolist()
        )

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        for turn in turns:
            self.write(turn)

    def write(self, turn: Turn) -> None:
        metadata = {"source_id": turn["source_id"], "scope": turn["scope"]}
        self._memory.add(turn["text"], user_id="user", metadata=metadata, infer=False)

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        filters = {"user_id": "user"} | ({"scope": scope} if scope else {})
        rows = self._memory.search(query, top_k=K, filters=filters, threshold=0)["results"]
        return [Hit(row["metadata"]["source_id"], row["memory"]) for row in rows]

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.close()
