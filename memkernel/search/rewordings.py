"""Records that may say what some others do in different words."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from math import log1p

import numpy as np
from numpy.typing import NDArray

from memkernel.search.terms import analyse, term_hash
from memkernel.store import chunks, likeness
from memkernel.store.store import Store

_PER_TEXT = 10
# A term that is used more often than this finds nothing by itself.
_RARE_USES = 30
_VERY_RARE_USES = 4
_MOSTLY_SHARED = 0.5
_PARTLY_SHARED = 0.25
_CLOSE_COSINE = 0.6
_TERM_BYTES = 4
# faiss compares this many bits almost three times as fast as 384. The cosine then decides.
_SIGNS = 256
_CANDIDATES = 20
_SIEVE = 2**22


class Passages:
    """Every passage of every revision, by its hashed terms and its vector."""

    def __init__(self, store: Store) -> None:
        with store.read() as tx:
            ids, records, sizes, terms = likeness.terms(tx)
            models = chunks.models(tx)
            embedded, vectors = likeness.vectors(tx, models[-1].id) if models else ([], b"")
        self._record = np.array(records, np.int64)
        self._bounds = np.cumsum([0, *sizes]) // _TERM_BYTES
        self._terms = np.frombuffer(terms, "<u4")
        self._slots = (self._terms & (_SIEVE - 1)).astype(np.intp)
        self._uses = np.bincount(self._slots, minlength=_SIEVE)
        # Passages are read in the order of their ids.
        self._vector_record = self._record[np.searchsorted(ids, embedded)]
        self._vectors = np.frombuffer(vectors, np.int8).reshape(len(embedded) or 1, -1)
        self._signs = np.packbits(self._vectors[:, :_SIGNS] > 0, axis=1)
        # For each record that has been compared: its neighbours, each with its cosine.
        self._near: dict[int, list[tuple[int, float]]] = {}

    def sharing_words(self, texts: Sequence[str], names: Sequence[str]) -> Iterator[int]:
        """Records that share much of a text's rarer words, or any rare word of a name."""
        terms_of = cache(lambda word: [term for term, content in analyse(word) if content])
        wanted = [
            {term_hash(term): term for word in text.split() for term in terms_of(word)}
            for text in (*names, *texts)
        ]
        uses, holders = self._survey({term for own in wanted for term in own})
        held = cache(self._terms_of)
        for place, own in enumerate(wanted):
            weights = {t: log1p(len(self._record) / max(uses[t], 1)) for t in own}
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
        sieve = np.zeros(_SIEVE, bool)
        sieve[np.fromiter(terms, np.int64) % _SIEVE] = True
        uses = Counter({term: int(self._uses[term % _SIEVE]) for term in terms})
        places = np.flatnonzero((sieve & (self._uses <= _RARE_USES))[self._slots])
        rows = self._bounds.searchsorted(places, "right") - 1
        holders = defaultdict(set)
        for term, row in zip(self._terms[places].tolist(), rows.tolist(), strict=True):
            holders[term].add(row)
        return uses, holders

    def _terms_of(self, row: int) -> set[int]:
        return set(self._terms[self._bounds[row] : self._bounds[row + 1]].tolist())

    def close_in_meaning(self, records: Collection[int], baseline: float) -> list[int]:
        self.compare(records)
        least = baseline + _CLOSE_COSINE * (1 - baseline)
        near = (pair for record in sorted(records) for pair in self._near[record])
        return [other for other, cosine in near if cosine >= least]

    def compare(self, records: Collection[int]) -> None:
        """Find the records' nearest passages. Most of this needs no GIL."""
        new = [record for record in records if record not in self._near]
        self._near |= {record: [] for record in new}
        if not len(rows := np.flatnonzero(np.isin(self._vector_record, new))):
            return
        import faiss

        signs, vectors, owner = self._signs, self._vectors, self._vector_record
        _, nearest = faiss.knn_hamming(signs[rows], signs, min(_CANDIDATES, len(signs)))
        cosines = np.einsum("td,tnd->tn", _unit(vectors[rows]), _unit(vectors[nearest]))
        best = np.argsort(-cosines, kind="stable")[:, : _PER_TEXT + 1]
        found = (np.take_along_axis(own, best, 1).tolist() for own in (owner[nearest], cosines))
        for record, *pairs in zip(owner[rows].tolist(), *found, strict=True):
            self._near[record] += zip(*pairs, strict=True)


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
