"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Rows = NDArray[np.intp]
Scores = NDArray[np.float32]
Mask = NDArray[np.bool_]

_SAMPLED_WINNERS = 16


class Column:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values: NDArray[Any] = self._buffer

    def __len__(self) -> int:
        return len(self.values)

    def resize(self, size: int) -> None:
        """Grow to this size, with zeros."""
        if size > len(self._buffer):
            # Room that is never written takes no memory.
            bigger = np.zeros((size + size // 2 + 64, *self._buffer.shape[1:]), self._buffer.dtype)
            bigger[: len(self)] = self.values
            self._buffer = bigger
        self.values = self._buffer[:size]

    def extend(self, values: ArrayLike) -> None:
        start, new = len(self), np.asarray(values, self._buffer.dtype)
        self.resize(start + len(new))
        self.values[start:] = new


def highest(
    values: NDArray[Any], count: int, among: Mask | None = None, *, lowest: bool = False
) -> Rows:
    """The positions of the `count` highest values, in no order."""
    # A sample gives a bar that few pass, which is quicker than partitioning them all.
    stride = max(count // _SAMPLED_WINNERS, 1) | 1
    sample = values[::stride] if among is None else values[::stride][among[::stride]]
    rows = np.zeros(0, np.intp)
    if len(sample) > (rank := 2 * _SAMPLED_WINNERS):
        place = rank if lowest else -rank
        bar = np.partition(sample, place)[place]
        passing = values <= bar if lowest else values >= bar
        rows = np.flatnonzero(passing if among is None else passing & among)
    if len(rows) < count:
        rows = np.arange(len(values)) if among is None else np.flatnonzero(among)
    if len(rows) <= count:
        return rows
    return rows[np.argpartition(values[rows] if lowest else -values[rows], count)[:count]]
