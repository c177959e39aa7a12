"""LanceDB: hybrid search over a full-text index and an IVF_SQ vector index."""

from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lancedb
import pyarrow as pa
from lancedb.index import FTS, Bitmap, IvfSq

from benchmarks.systems import Hit, K, Setup, Store
from benchmarks.systems.minilm import DIMENSIONS, MiniLM

if TYPE_CHECKING:
    from benchmarks.corpus import Turn

_SCAN_BELOW = 10_000  # rows; a smaller table is scanned as fast as it is searched by index


class Adapter(Store):
    def __init__(self, folder: str, setup: Setup, models: str) -> None:
        self._embed = None if setup.model == "none" else MiniLM(models, setup.model, setup.threads)
        self._database = lancedb.connect(folder)
        if Path(folder, "turns.lance").exists():
            self._table = self._database.open_table("turns")

    def load(self, turns: list[Turn], vectors: Any = None) -> None:
        self._table = self._database.create_table("turns", self._rows(turns, vectors))
        self._table.create_index("text", config=FTS(stem=True, remove_stop_words=True))
        if self._embed and len(turns) >= _SCAN_BELOW:
            self._table.create_index("scope", config=Bitmap())
            # Finer than the default: faster, and a little less exact.
            partitions = round(len(turns) ** 0.5)
            self._table.create_index("vector", config=IvfSq(num_partitions=partitions))

    def write(self, turn: Turn) -> None:
        self._table.add(self._rows([turn]))

    def search(self, query: str, scope: str | None = None) -> list[Hit]:
        if self._embed:
            vector = self._embed([query])[0]
            search = self._table.search(query_type="hybrid", vector_column_name="vector")
            search = search.vector(vector).text(query)
        else:
            search = self._table.search(query, query_type="fts")
        if scope:
            search = search.where(f"scope = '{scope}'", prefilter=True)
        rows = search.select(["source_id", "text"]).limit(K).to_list()
        return [Hit(row["source_id"], row["text"]) for row in rows]

    def tidy(self) -> None:
        self._table.optimize(cleanup_older_than=timedelta(0))

    def _rows(self, turns: list[Turn], vectors: Any = None) -> pa.Table:
        rows = pa.Table.from_pylist(turns)
        if not self._embed:
            return rows
        if vectors is None:
            vectors = self._embed([turn["text"] for turn in turns])
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), DIMENSIONS)
        return rows.append_column("vector", column)
