"""How close rows are to a query's embedding."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.selection import Selection

# A session gains by as much as its best row stands above the row of this rank.
_NEAREST = 10
_RESCORED = 300
_ROWS_AT_ONCE = 2_048
# Likeness is relative to the best cosine, or to this if nothing comes so close.
_LEAST_BEST = 0.35
# A row with no vector counts as the closest if it is the best keyword match, and as this close
# if it matches no word.
_UNMATCHED_LIKENESS = 0.35


class Meaning:
    def __init__(
        self, index: Index, selection: Selection, vector: Scores, baseline: float, *, scan: bool
    ) -> None:
        """With `scan`, the nearest rows are sought among those whose sign bits are nearest."""
        self._vectors, self.vector, self._baseline = index.vectors, vector, baseline
        embedded = selection.embedded()
        self.distances: NDArray[np.int32] | None = None
        if scan:
            self.distances = index.vectors.distances(vector)
            self.nearest = highest(self.distances, _RESCORED, embedded, lowest=True)
        else:
            self.nearest = np.arange(len(index)) if embedded is None else np.flatnonzero(embedded)
        cosines = self.cosines(self.nearest)
        self.scale = max(float(cosines.max(initial=0)), _LEAST_BEST)
        self.nearest_likeness = cosines / np.float32(self.scale)
        top = np.argsort(-cosines)[:_NEAREST]
        self._floor = self.nearest_likeness[top].min(initial=1)
        self.leaders = self.nearest[top]
        self.leads = self.nearest_likeness[top] - self._floor
        self._leading_sessions = index.session.values[self.leaders]

    def cosines(self, rows: Rows) -> Scores:
        """From 0, for what the model typically gives unrelated texts, to 1."""
        cosines = np.concatenate(
            [
                self._vectors.cosines(rows[start : start + _ROWS_AT_ONCE], self.vector)
                for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE)
            ]
        )
        above: Scores = np.maximum((cosines - self._baseline) / (1 - self._baseline), 0)
        return above

    def likeness(self, rows: Rows, keyword_match: Scores) -> Scores:
        likeness = self.cosines(rows) / np.float32(self.scale)
        if (present := self._vectors.present.values[rows]).all():
            return likeness
        guess = _UNMATCHED_LIKENESS + (1 - _UNMATCHED_LIKENESS) * keyword_match
        return np.where(present, likeness, guess)

    def session_lead(self, sessions: NDArray[np.int32], likeness: Scores) -> Scores:
        """How far the best row of each session stands above the other nearest rows."""
        of_leaders = (self._leading_sessions[:, None] == sessions) * self.leads[:, None]
        lead: Scores = np.maximum(of_leaders.max(axis=0, initial=0), likeness - self._floor)
        return lead
