"""Where a query's terms occur among the rows that it may see."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memkernel.search.columns import Rows
from memkernel.search.index import Index
from memkernel.search.selection import Selection
from memkernel.search.terms import term_hash

# A long query is ranked by this many of its rarest terms.
_MOST_TERMS = 24
_RARITY_POWER = 1.5


class Frequencies(NamedTuple):
    """How many rows there are, and how many of them hold each term."""

    total: int
    holding: Counter[str]

    @classmethod
    def pooled(cls, parts: Sequence["Frequencies"]) -> "Frequencies":
        return cls(sum(p.total for p in parts), sum((p.holding for p in parts), Counter[str]()))

    @classmethod
    def of(cls, index: Index, selection: Selection, terms: list[str]) -> "Frequencies":
        found = index.postings.find(list(map(term_hash, terms)))
        counts = (int(np.count_nonzero(selection.visible[rows])) for rows, _ in found)
        return cls(selection.visible_count, Counter(dict(zip(terms, counts, strict=True))))


class Keywords:
    def __init__(
        self, index: Index, selection: Selection, terms: list[str], pooled: Frequencies | None
    ) -> None:
        """With `pooled`, a term is as rare as it is in all the spaces that are searched."""
        found = index.postings.find(list(map(term_hash, terms)))
        if selection.visible_count < len(index):
            kept = [selection.visible[rows] for rows, _ in found]
            found = [(r[keep], c[keep]) for (r, c), keep in zip(found, kept, strict=True)]
        total, counts = selection.visible_count, [len(rows) for rows, _ in found]
        if pooled:
            total = max(total, pooled.total)
            counts = [max(n, pooled.holding[term]) for term, n in zip(terms, counts, strict=True)]
        rarity = [math.log1p((total - n + 0.5) / (n + 0.5)) ** _RARITY_POWER for n in counts]
        # Terms that the store lacks keep their share, so that a partial match scores as one.
        whole = sum(rarity) or 1
        present = [n for n, (rows, _) in enumerate(found) if len(rows)]
        present = sorted(present, key=lambda n: -rarity[n])[:_MOST_TERMS]
        self.term_count = len(terms)
        self.absent = {term for term, (rows, _) in zip(terms, found, strict=True) if not len(rows)}
        self.shares = np.array([rarity[n] / whole for n in present], np.float32)
        self.rows: list[Rows] = [found[n][0] for n in present]
        self.counts = np.zeros((len(present), len(index)), np.uint8)
        for own, n in zip(self.counts, present, strict=True):
            own[found[n][0]] = found[n][1]
        # A row appears here once for each term that it holds.
        self.matched: Rows = np.concatenate([*self.rows, np.zeros(0, np.intp)])
        self.coverage = np.zeros(len(index), np.float32)
        for rows, share in zip(self.rows, self.shares, strict=True):
            np.add.at(self.coverage, rows, share)
        self.best_coverage = float(self.coverage[self.matched].max(initial=1e-9))
