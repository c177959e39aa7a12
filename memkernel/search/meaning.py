"""How close rows are to a query's embedding."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.selection import Selection

# A session gains by as much as its best row stands above the row of this rank.
NEAREST = 10
_RESCORED = 160
_USUAL_DIMENSIONS = 384
_ROWS_AT_ONCE = 2_048
# Likeness is relative to the best cosine, or to this if nothing comes so close.
_LEAST_BEST = 0.35


class Meaning:
    def __init__(
        self, index: Index, selection: Selection, vector: Scores, baseline: float, *, scan: bool
    ) -> None:
        """With `scan`, the nearest rows are sought among those whose sign bits are nearest."""
        self._vectors, self.vector, self._baseline = index.vectors, vector, baseline
        # Fewer signs give a rougher first scan, so more rows must be looked at again.
        self.roughness = min(max(_USUAL_DIMENSIONS // len(vector), 1), 6)
        embedded = selection.embedded()
        self.distances: NDArray[np.int32] | None = None
        if scan:
            self.distances = index.vectors.distances(vector)
            self.nearest = highest(
                self.distances, _RESCORED * self.roughness, embedded, lowest=True
            )
        else:
            self.nearest = np.arange(len(index)) if embedded is None else np.flatnonzero(embedded)
        cosines = self.cosines(self.nearest)
        self.best = float(cosines.max(initial=0))
        self.scale = max(self.best, _LEAST_BEST)
        self.nearest_likeness = cosines / np.float32(self.scale)
        top = np.argsort(-cosines)[:NEAREST]
        self._floor = self.nearest_likeness[top].min(initial=1)
        self.leaders = self.nearest[top]
        self.leads = self.nearest_likeness[top] - self._floor
        self._leading_sessions = index.session.values[self.leaders]

    def cosines(self, rows: Rows) -> Scores:
        """From 0, for what the model typically gives unrelated texts, to 1."""
        if len(rows) > _ROWS_AT_ONCE:
            parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
            return np.concatenate([self.cosines(part) for part in parts])
        cosines = self._vectors.cosines(rows, self.vector)
        if self._baseline:
            cosines = (cosines - self._baseline) / (1 - self._baseline)
        return np.maximum(cosines, 0, out=cosines)

    def session_lead(self, sessions: NDArray[np.int32], likeness: Scores) -> Scores:
        """How far the best row of each session stands above the other nearest rows."""
        of_leaders = (self._leading_sessions[:, None] == sessions) * self.leads[:, None]
        lead: Scores = np.maximum(of_leaders.max(axis=0, initial=0), likeness - self._floor)
        return lead
