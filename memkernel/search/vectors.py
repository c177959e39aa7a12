"""Every row's vector in one byte a dimension, and in one bit a dimension for a first scan."""

import numpy as np
from numpy.typing import NDArray

from memkernel.search.columns import Column, Rows, Scores
from memkernel.search.helper import together

_SHARED_FROM_ROWS = 200_000
_SAMPLE = 4_096
_SIGNED_AT_ONCE = 16_384


class VectorTable:
    def __init__(self, dimensions: int) -> None:
        self.present = Column(np.bool_)
        self._bytes = Column(np.int8, dimensions)
        # Whole 64-bit words, which is what the scan reads.
        self._bits = Column(np.uint8, -(-dimensions // 64) * 8)
        self.count = 0
        self._dimensions = dimensions
        self._unsigned: list[Rows] = []
        self._centre = np.zeros(dimensions, np.int8)
        self._centred_on = 0

    def resize(self, size: int) -> None:
        for column in (self.present, self._bytes, self._bits):
            column.resize(size)

    def put(self, rows: Rows, vectors: NDArray[np.int8]) -> None:
        self._bytes.values[rows] = vectors
        self.count += len(rows) - int(np.count_nonzero(self.present.values[rows]))
        self.present.values[rows] = True
        self._unsigned.append(rows)

    def cosines(self, rows: Rows, query: Scores) -> Scores:
        vectors = self._bytes.values.take(rows, axis=0).astype(np.float32)
        lengths = np.sqrt(np.vecdot(vectors, vectors))
        # vecdot, unlike a matrix product, never starts BLAS threads.
        cosines: Scores = np.vecdot(vectors, query) / np.maximum(lengths, 1)
        return cosines

    def distances(self, query: Scores) -> NDArray[np.int32]:
        """For every row, the number of dimensions in which its sign differs from the query's."""
        import faiss

        self._sign_new_rows()
        bits, wanted = self._bits.values, self._pack(query[None] > 0)
        distances = np.empty(len(bits), np.int32)
        pointer = faiss.swig_ptr
        hammings = faiss.hammings  # type: ignore[attr-defined]

        def scan(part: slice) -> None:
            hammings(
                pointer(wanted), pointer(bits[part]), 1, *bits[part].shape, pointer(distances[part])
            )

        if len(bits) < _SHARED_FROM_ROWS:
            scan(slice(None))
        else:
            cut = len(bits) // 2
            together(lambda: scan(slice(cut)), lambda: scan(slice(cut, None)))
        return distances

    def _sign_new_rows(self) -> None:
        if not self._unsigned:
            return
        rows, self._unsigned = np.concatenate(self._unsigned), []
        # Signs are taken around the mean, which is measured again whenever the store doubles.
        if self.count >= 2 * self._centred_on:
            rows = np.flatnonzero(self.present.values)
            sample = self._bytes.values[rows[:: len(rows) // _SAMPLE + 1]]
            self._centre = np.floor(sample.mean(axis=0)).astype(np.int8)
            self._centred_on = len(rows)
        for start in range(0, len(rows), _SIGNED_AT_ONCE):
            part = rows[start : start + _SIGNED_AT_ONCE]
            self._bits.values[part] = self._pack(self._bytes.values[part] > self._centre)

    def _pack(self, signs: NDArray[np.bool_]) -> NDArray[np.uint8]:
        packed = np.zeros((len(signs), self._bits.values.shape[1]), np.uint8)
        packed[:, : -(-self._dimensions // 8)] = np.packbits(signs, axis=1)
        return packed
