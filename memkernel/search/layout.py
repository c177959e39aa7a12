"""The order of rows within their sessions, and the distance in words between them."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Column, Rows

HOPS = 16
BLOCK = 8

_OFFSETS = np.r_[-HOPS:0, 1 : HOPS + 1][:, None]
# Sessions lie this many words apart, which is out of every neighbour's reach.
_APART = 100_000


class Layout:
    """Sessions laid end to end. One that changes is laid again at the end, leaving a gap."""

    def __init__(self) -> None:
        # By place.
        self.row = Column(np.intp)
        self.start = Column(np.int64)
        self.end = Column(np.int64)
        # By row.
        self.place = Column(np.intp)
        self.block = Column(np.intp)
        self.words_before = Column(np.int32)

    def lay(self, rows: Rows, sessions: NDArray[np.int32], words: NDArray[np.int32]) -> None:
        """Place whole sessions, given in order."""
        opens = np.r_[True, sessions[1:] != sessions[:-1]]
        last = int(self.end.values[-1]) if len(self.end) else 0
        end = last + np.cumsum(words + opens * _APART, dtype=np.int64)
        start = end - words
        self._put(rows, start, end, start - np.maximum.accumulate(np.where(opens, start, 0)))

    def continue_last(self, rows: Rows, words: NDArray[np.int32]) -> None:
        """Place rows straight after the last one."""
        last = int(self.end.values[-1])
        end = last + np.cumsum(words, dtype=np.int64)
        opened = int(self.start.values[-1]) - int(self.words_before.values[self.row.values[-1]])
        self._put(rows, end - words, end, end - words - opened)

    def _put(
        self,
        rows: Rows,
        start: NDArray[np.int64],
        end: NDArray[np.int64],
        before: NDArray[np.int64],
    ) -> None:
        places = np.arange(len(self.row), len(self.row) + len(rows))
        self.row.extend(rows)
        self.start.extend(start)
        self.end.extend(end)
        size = max(int(rows.max()) + 1, len(self.place))
        for column, values in (
            (self.place, places),
            (self.block, places // BLOCK),
            (self.words_before, before),
        ):
            column.resize(size)
            column.values[rows] = values

    def neighbours(self, rows: Rows) -> tuple[Rows, NDArray[np.float32]]:
        """For each hop and row: the row found there, and the words that lie between the two.

        The first HOPS hops look back and the rest look ahead.
        """
        own = self.place.values[rows]
        wanted = own + _OFFSETS
        places = wanted.clip(0, len(self.row) - 1)
        start, end = self.start.values, self.end.values
        gaps = np.empty(places.shape, np.float32)
        np.subtract(start[own], end.take(places[:HOPS]), out=gaps[:HOPS], casting="unsafe")
        np.subtract(start.take(places[HOPS:]), end[own], out=gaps[HOPS:], casting="unsafe")
        gaps[places != wanted] = _APART
        return self.row.values.take(places), gaps
