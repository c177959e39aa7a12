"""Records that may say what some others do in different words."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from memkernel.search.terms import analyse, term_hash
from memkernel.store import chunks, likeness
from memkernel.store.store import Transaction

_PER_TEXT = 10
# A term that is used more often than this finds nothing by itself.
_RARE_USES = 30
_VERY_RARE_USES = 4
_MOSTLY_SHARED = 0.5
_PARTLY_SHARED = 0.25
_CLOSE_COSINE = 0.6
_TERM_BYTES = 4
_SIEVE = 2**22


class Passages:
    """Every passage of every revision, by its hashed terms."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        rows = likeness.terms(tx)
        self._chunk = np.array([row[0] for row in rows], np.int64)
        self._record = np.array([row[1] for row in rows], np.int64)
        self._terms: list[bytes] = [row[2] for row in rows]

    def sharing_words(self, texts: Sequence[str], names: Sequence[str]) -> Iterator[int]:
        """Records that share much of a text's rarer words, or any rare word of a name."""
        terms_of = cache(lambda word: [term for term, content in analyse(word) if content])
        wanted = [
            {term_hash(term): term for word in text.split() for term in terms_of(word)}
            for text in (*names, *texts)
        ]
        uses, holders = self._survey({term for own in wanted for term in own})
        held = cache(lambda row: set(np.frombuffer(self._terms[row], "<u4").tolist()))
        for place, own in enumerate(wanted):
            weights = {t: float(np.log1p(len(self._terms) / max(uses[t], 1))) for t in own}
            total, scored = sum(weights.values()), []
            suspects = Counter(row for term in own for row in holders.get(term, ()))
            for row, _ in suspects.most_common(_RARE_USES):
                shared = held(row) & own.keys()
                share = sum(weights[term] for term in shared) / total
                rarest = [own[term] for term in shared if uses[term] <= _VERY_RARE_USES]
                if (place < len(names) and len(own) <= 3) or _rewords(share, len(shared), rarest):
                    scored.append((share, row))
            # The text's own passages are among them.
            best = sorted(scored, reverse=True)[
                : _RARE_USES if place < len(names) else _PER_TEXT + 1
            ]
            yield from self._record[[row for _, row in best]].tolist()

    def _survey(self, terms: Collection[int]) -> tuple[Counter[int], dict[int, set[int]]]:
        """How often each term is used, and the passages that hold each rare one."""
        every = np.frombuffer(b"".join(self._terms), "<u4")
        sieve = np.zeros(_SIEVE, bool)
        sieve[np.fromiter(terms, np.int64) % _SIEVE] = True
        slots = (every & (_SIEVE - 1)).astype(np.intp)
        counts = np.bincount(slots, minlength=_SIEVE)
        uses = Counter({term: int(counts[term % _SIEVE]) for term in terms})
        places = np.flatnonzero((sieve & (counts <= _RARE_USES))[slots])
        ends = np.cumsum(np.fromiter(map(len, self._terms), np.int64)) // _TERM_BYTES
        holders = defaultdict(set)
        for term, row in zip(
            every[places].tolist(), ends.searchsorted(places, "right").tolist(), strict=True
        ):
            holders[term].add(row)
        return uses, holders

    def close_in_meaning(
        self, records: Collection[int], baseline: float
    ) -> Callable[[], list[int]]:
        """Reads the vectors, and gives the search for records near these. Any thread can run it."""
        own = self._chunk[np.isin(self._record, list(records))]
        if not (len(own) and (models := chunks.models(self._tx))):
            return list
        listed, packed = likeness.vectors(self._tx, models[-1].id)
        if not len(rows := np.flatnonzero(np.isin(ids := np.array(listed), own))):
            return list
        vectors = np.frombuffer(packed, np.int8).reshape(len(ids), -1)

        def search() -> list[int]:
            nearest = _nearest_by_sign(vectors, rows)
            cosines = np.einsum("td,tnd->tn", _unit(vectors[rows]), _unit(vectors[nearest]))
            close = nearest[cosines >= baseline + _CLOSE_COSINE * (1 - baseline)]
            found: list[int] = self._record[self._chunk.searchsorted(ids[close])].tolist()
            return found

        return search


def _rewords(share: float, shared: int, rarest: list[str]) -> bool:
    if any(len(term) >= 4 and not term.isalpha() and term.isalnum() for term in rarest):
        return True  # A code or a number.
    return (shared >= 2 and share >= _MOSTLY_SHARED) or (
        len(rarest) >= 2 and share >= _PARTLY_SHARED
    )


def _unit(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    wide = vectors.astype(np.float32)
    unit: NDArray[np.float32] = wide / np.maximum(np.linalg.norm(wide, axis=-1, keepdims=True), 1)
    return unit


def _nearest_by_sign(vectors: NDArray[np.int8], rows: NDArray[np.intp]) -> NDArray[np.int64]:
    import faiss

    bits = np.packbits(vectors > 0, axis=1)
    nearest: NDArray[np.int64] = faiss.knn_hamming(bits[rows], bits, min(_PER_TEXT + 1, len(bits)))[
        1
    ]
    return nearest
