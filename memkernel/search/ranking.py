"""Scoring a query's candidates, and putting the records that they belong to in order."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memkernel.search.candidates import RoughScores
from memkernel.search.columns import Mask, Rows
from memkernel.search.signals import Signals, Table

# Up to this many rows, scoring them all is as quick as choosing among them.
EXACT_UP_TO = 1_000
_CANDIDATES = 176
# Without a model, more rows score almost alike.
_KEYWORD_CANDIDATES = 384
_CANDIDATES_PER_HIT = 8
# A row is a hit only if one of these signals reaches its bar. Priors alone find nothing.
_BARS = {"words": 1e-6, "nearby words": 0.02, "speaker": 1, "date": 0.3, "exact": 1e-6}
# Meaning alone makes a hit if it is near the best cosine. The bar stays within this range.
_SHARE_OF_BEST = 0.6
_COSINES = (0.08, 0.18)


@dataclass
class Ranking:
    """The best row of each matching record, best first."""

    rows: Rows
    table: Table
    weights: Mapping[str, float]

    def parts(self, stop: int, start: int = 0) -> list[dict[str, float]]:
        values = np.array([column[start:stop] for column in self.table.values()], np.float64)
        weighted = values.T * [self.weights[name] for name in self.table]
        return [
            {name: part for name, part in zip(self.table, own, strict=True) if abs(part) > 1e-9}
            for own in weighted.tolist()
        ]


def total(table: Table, weights: Mapping[str, float]) -> NDArray[np.float64]:
    values = np.array(list(table.values()), np.float64)
    scores: NDArray[np.float64] = np.einsum("s,sr->r", [weights[name] for name in table], values)
    return scores


def rank(
    signals: Signals, weights: Mapping[str, float], rough: RoughScores | None, wanted: int
) -> Ranking:
    """At least the best `wanted` records. With no rough scores, every row is scored."""
    available = signals.selection.wanted_count
    usual = _CANDIDATES * signals.meaning.roughness if signals.meaning else _KEYWORD_CANDIDATES
    count = max(usual, _CANDIDATES_PER_HIT * wanted)
    while rough and count < available:
        rows = rough.best(count)
        ranking, matching = _order(signals, weights, rows)
        # The chunks of a few long records can fill the list.
        if len(ranking.rows) >= wanted or matching < len(rows) / 2:
            return ranking
        count *= 8
    return _order(signals, weights, np.flatnonzero(signals.selection.wanted))[0]


def _order(signals: Signals, weights: Mapping[str, float], rows: Rows) -> tuple[Ranking, int]:
    index, table = signals.index, signals.of(rows)
    scores = total(table, weights)
    matching = np.flatnonzero(_matches(signals, table, rows))
    records = index.record.values[rows[matching]]
    # Of equal scores, the later record comes first.
    by_score = np.lexsort((-records, -scores[matching]))
    _, firsts = np.unique(records[by_score], return_index=True)
    best = matching[by_score[np.sort(firsts)]]
    kept = {name: values[best] for name, values in table.items()}
    return Ranking(rows[best], kept, weights), len(matching)


def _matches(signals: Signals, table: Table, rows: Rows) -> Mask:
    matches = np.zeros(len(rows), bool)
    if signals.meaning:
        least = min(max(_SHARE_OF_BEST * signals.meaning.best, _COSINES[0]), _COSINES[1])
        close = table["meaning"] >= least / signals.meaning.scale
        # The likeness of a row with no vector is only a guess from its words.
        matches = close & signals.index.vectors.present.values[rows]
    for name in _BARS.keys() & table.keys():
        matches |= table[name] >= _BARS[name]
    return matches
