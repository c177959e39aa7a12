"""How close rows are to a query's embedding."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.selection import Selection

# A session gains by as much as its best row stands above the row of this rank.
_NEAREST = 20
_RESCORED = 400
_ROWS_AT_ONCE = 2_048
# A row with no vector is given the best likeness found if it is the best keyword match, and
# this share of that if it matches no word.
_UNMATCHED_SHARE = 0.4


class Meaning:
    def __init__(
        self, index: Index, selection: Selection, vector: Scores, baseline: float, *, scan: bool
    ) -> None:
        """With `scan`, the nearest rows are sought among those whose sign bits are nearest."""
        self._vectors, self._vector, self._baseline = index.vectors, vector, baseline
        embedded = selection.visible & index.vectors.present.values
        self.embedded_count = int(np.count_nonzero(embedded))
        self.distances: NDArray[np.int32] | None = None
        if scan:
            self.distances = index.vectors.distances(vector)
            every = self.embedded_count == len(index)
            rows = highest(self.distances, _RESCORED, None if every else embedded, lowest=True)
        else:
            rows = np.flatnonzero(embedded)
        self.nearest, likeness = rows, self._likeness(rows)
        self.likeness = likeness
        self.best = float(likeness.max(initial=0))
        rank = min(_NEAREST, len(rows))
        self._floor = np.partition(likeness, -rank)[-rank] if rank else np.float32(0)
        self.by_session = np.zeros(index.session_count, np.float32)
        np.maximum.at(self.by_session, index.session.values[rows], self.above_nearest(likeness))

    def above_nearest(self, likeness: Scores) -> Scores:
        above: Scores = np.maximum(likeness - self._floor, 0)
        return above

    def of(self, rows: Rows, keyword_match: Scores) -> Scores:
        likeness = self._likeness(rows)
        if (present := self._vectors.present.values[rows]).all():
            return likeness
        guess = self.best * (_UNMATCHED_SHARE + (1 - _UNMATCHED_SHARE) * keyword_match)
        return np.where(present, likeness, guess)

    def _likeness(self, rows: Rows) -> Scores:
        """The cosine, from 0 for the model's typical unrelated text to 1."""
        cosines = np.concatenate(
            [
                self._vectors.cosines(rows[start : start + _ROWS_AT_ONCE], self._vector)
                for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE)
            ]
        )
        return np.maximum((cosines - self._baseline) / (1 - self._baseline), 0)
