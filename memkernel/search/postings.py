"""For each term, the rows that hold it and how often."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Rows

# A posting is one 64-bit number: the term's hash, then the row, then the count.
_COUNT_BITS = 4
_MOST_COUNTED = 2**_COUNT_BITS - 1
_ROW_BITS = 2**32 - 2**_COUNT_BITS
_MERGE_RATIO = 8


class Postings:
    """Sorted runs that are merged as they grow, so that a write never rebuilds the whole."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []
        self._new: list[NDArray[np.uint64]] = []

    def add(self, first_row: int, terms: Sequence[bytes]) -> None:
        hashes = np.frombuffer(b"".join(terms), "<u4").astype(np.uint64)
        rows = np.arange(first_row, first_row + len(terms), dtype=np.uint64) << _COUNT_BITS
        sizes = np.fromiter(map(len, terms), np.intp, len(terms)) // 4
        distinct, counts = np.unique(hashes << 32 | rows.repeat(sizes), return_counts=True)
        self._new.append(distinct | np.minimum(counts, _MOST_COUNTED).astype(np.uint64))

    def settle(self) -> None:
        """Make what was added searchable."""
        if not self._new:
            return
        parts, self._new = self._new, []
        while self._runs and len(self._runs[-1]) < _MERGE_RATIO * sum(map(len, parts)):
            parts.append(self._runs.pop())
        merged = np.concatenate(parts)
        merged.sort()
        self._runs.append(merged)

    def find(self, hashes: Sequence[int]) -> list[tuple[Rows, NDArray[np.uint8]]]:
        """For each hash, its rows in ascending order and its count in each."""
        edges = _edges(hashes)
        bounds = [run.searchsorted(edges).tolist() for run in self._runs]
        found = []
        for n in range(0, len(edges), 2):
            parts = [run[at[n] : at[n + 1]] for run, at in zip(self._runs, bounds, strict=True)]
            low = np.concatenate(parts or [edges[:0]], dtype=np.uint32, casting="unsafe")
            found.append(
                ((low >> _COUNT_BITS).astype(np.intp), low.astype(np.uint8) & _MOST_COUNTED)
            )
        return found

    def holding_all(self, hashes: Sequence[int]) -> Rows:
        """The rows that hold every one of these terms."""
        edges = _edges(hashes)
        found = [np.zeros(0, np.uint64)]
        for run in self._runs:
            at = run.searchsorted(edges).tolist()
            lists = sorted((run[a:b] for a, b in zip(at[::2], at[1::2], strict=True)), key=len)
            rows = lists[0] & _ROW_BITS
            for postings in lists[1:]:
                if not len(rows):
                    break
                keys = postings[0] >> 32 << 32 | rows
                nearest = postings.take(postings.searchsorted(keys), mode="clip")
                rows = rows[nearest & _ROW_BITS == rows]
            found.append(rows)
        return (np.concatenate(found) >> _COUNT_BITS).astype(np.intp)


def _edges(hashes: Sequence[int]) -> NDArray[np.uint64]:
    return np.array([edge for h in hashes for edge in (h << 32, h << 32 | 2**32 - 1)], np.uint64)
