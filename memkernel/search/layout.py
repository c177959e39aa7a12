"""The order of rows within their sessions, and the distance in words between them."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Column, Rows, Scores

HOPS = 16
BLOCK = 4

_OFFSETS = np.r_[-HOPS:0, 1 : HOPS + 1][:, None]
# Sessions lie this many words apart, which is out of every neighbour's reach.
_APART = 5_000


class Layout:
    """Sessions laid end to end. One that changes is laid again at the end, leaving a gap."""

    def __init__(self) -> None:
        # By place.
        self.row = Column(np.intp)
        self._start = Column(np.int64)
        self._end = Column(np.int64)
        # By row.
        self.place = Column(np.intp)
        self.block = Column(np.intp)

    def __len__(self) -> int:
        return len(self.row)

    def lay(self, rows: Rows, opens: NDArray[np.bool_], words: NDArray[np.int32]) -> None:
        """Place rows after the last. `opens` marks those that start a session."""
        last = int(self._end.values[-1]) if len(self) else 0
        end = last + np.cumsum(words + opens * _APART, dtype=np.int64)
        self.place.resize(max(int(rows.max()) + 1, len(self.place)))
        self.place.values[rows] = np.arange(len(self), len(self) + len(rows))
        self.block.resize(len(self.place))
        self.block.values[rows] = self.place.values[rows] // BLOCK
        self.row.extend(rows)
        self._start.extend(end - words)
        self._end.extend(end)

    def neighbours(self, rows: Rows) -> tuple[Rows, Scores]:
        """For each hop and row: the row found there, and the words that lie between the two.

        The first HOPS hops look back, farthest first, and the rest look ahead.
        """
        own = self.place.values[rows]
        wanted = own + _OFFSETS
        start, end = self._start.values, self._end.values
        gaps = np.empty(wanted.shape, np.float32)
        np.subtract(
            start[own], end.take(wanted[:HOPS], mode="clip"), out=gaps[:HOPS], casting="unsafe"
        )
        np.subtract(
            start.take(wanted[HOPS:], mode="clip"), end[own], out=gaps[HOPS:], casting="unsafe"
        )
        gaps[(wanted < 0) | (wanted >= len(self))] = _APART
        # A larger gap would make exp() work in subnormal numbers, which is slow.
        return self.row.values.take(wanted, mode="clip"), np.minimum(gaps, _APART, out=gaps)
