"""A rough score of every row, which picks the few hundred that are scored in full."""

from collections.abc import Mapping

import numpy as np

from memkernel.search.chunking import ASKS
from memkernel.search.columns import Column, Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.meaning import Meaning
from memkernel.search.signals import Signals, priors

_EVERY = slice(None)
# Context is estimated for blocks of 2**_BLOCK_BITS neighbouring rows. A term reaches its own
# block by this share, then the block after, then the one before.
_BLOCK_BITS = 2
_SAME, _AFTER, _BEFORE = 0.7, 0.45, 0.3
_SESSION_BLOCKS = np.arange(-6, 7)
# What one occurrence of a term adds to a row's passage signal, in the row and in a neighbour.
_OWN_DENSITY, _NEARBY_DENSITY = 0.5, 0.3
# The cosine lost as the share of differing signs goes from 0 to 1.
_COSINE_PER_SIGNS = 2.2


class Shortlister:
    def __init__(self, index: Index, weights: Mapping[str, float]) -> None:
        self._index, self.weights = index, weights
        self._prior = Column(np.float32)
        self._block = np.zeros(0, np.intp)
        self._version = self._votes_version = -1

    def shortlist(self, signals: Signals, count: int) -> Rows:
        self._catch_up()
        weights, query, keywords = self.weights, signals.query, signals.keywords
        density = weights["passage"] / keywords.best_coverage
        nearby = weights["nearby words"] + _NEARBY_DENSITY * density
        rough = self._surroundings(signals, nearby).take(self._block)
        rough += self._prior.values
        own = weights["words"] + _OWN_DENSITY * density - _SAME * nearby
        rough[keywords.matched] += keywords.coverage[keywords.matched] * np.float32(own)
        if query.speakers:
            rough[np.flatnonzero(signals.spoken_by_named(_EVERY))] += weights["speaker"]
            rough[signals.mentioning_speaker] += weights["speaker"]
        if query.spans:
            rows = signals.around_named_date()
            rough[rows] += signals.near_named_date(self._index.at.values[rows]) * weights["date"]
            rough[signals.mentioning_date] += weights["date"]
        if query.asks_time:
            rough += signals.tells_time(_EVERY) * np.float32(weights["tells when"])
        if signals.exact:
            rough[list(signals.exact)] += weights["exact"]
        if signals.meaning:
            self._add_meaning(rough, signals.meaning, signals)
        selection = signals.selection
        return highest(
            rough, count, selection.wanted if selection.wanted_count < len(rough) else None
        )

    def _catch_up(self) -> None:
        index = self._index
        if self._version != index.version:
            known = len(self._prior) if self._votes_version == index.votes_version else 0
            table = priors(index, slice(known, None))
            self._prior.resize(len(index))
            self._prior.values[known:] = sum(self.weights[name] * table[name] for name in table)
            self._block = (index.layout.place.values >> _BLOCK_BITS) + 1
            self._version, self._votes_version = index.version, index.votes_version

    def _surroundings(self, signals: Signals, nearby: float) -> Scores:
        """What its neighbours are worth to a row, for each block."""
        keywords = signals.keywords
        worth = np.zeros((len(self._index.layout) >> _BLOCK_BITS) + 3, np.float32)
        for rows, share in zip(keywords.rows, (keywords.shares * nearby).tolist(), strict=True):
            blocks = self._block[rows]
            reach = np.zeros_like(worth)
            reach[blocks - 1] = share * _BEFORE
            reach[blocks + 1] = share * _AFTER
            reach[blocks] = share * _SAME
            worth += reach
        if meaning := signals.meaning:
            around = (self._block[meaning.leaders][:, None] + _SESSION_BLOCKS).clip(
                0, len(worth) - 1
            )
            # Of several leads for one block the last is kept, so the greatest goes last.
            worth[around[::-1]] += meaning.leads[::-1, None] * self.weights["session meaning"]
        return worth

    def _add_meaning(self, rough: Scores, meaning: Meaning, signals: Signals) -> None:
        index, weight = self._index, self.weights["meaning"]
        assert meaning.distances is not None
        slope = _COSINE_PER_SIGNS / len(meaning.vector) / meaning.scale
        # Where the rescored rows end, the estimate from signs is made to agree with them.
        level = float(
            meaning.nearest_likeness.mean() + slope * meaning.distances[meaning.nearest].mean()
        )
        loss = np.multiply(meaning.distances, np.float32(slope * weight), dtype=np.float32)
        loss[meaning.nearest] = (level - meaning.nearest_likeness) * weight
        if not (present := index.vectors.present.values).all():
            waiting = np.flatnonzero(~present)
            loss[waiting] = (level - signals.likeness(waiting)) * weight
        rough -= loss
        asks = index.traits.values[meaning.nearest] & ASKS > 0
        after = index.layout.row.values.take(
            index.layout.place.values[meaning.nearest[asks]] + 1, mode="clip"
        )
        rough[after] += meaning.nearest_likeness[asks] * (self.weights["answers"] * 0.7)
