"""A rough score of every row, which picks the few hundred that are scored in full."""

from collections.abc import Mapping

import numpy as np

from memkernel.search.chunking import ASKS
from memkernel.search.columns import Column, Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.layout import BLOCK
from memkernel.search.meaning import Meaning
from memkernel.search.signals import Signals, priors

_EVERY = slice(None)
# Meaning is added only to the rows that lead without it, and to those nearest in meaning.
_CONTENDERS = 2_000
_CONTENDERS_PER_CANDIDATE = 5
# Context is estimated for blocks of neighbouring rows. A term reaches its own block by this share,
# then the block after, then the one before.
_SAME, _AFTER, _BEFORE = 0.75, 0.45, 0.3
_SESSION_PLACES = np.arange(-24, 25)
# What one occurrence of a term adds to a row's passage signal, in the row and in a neighbour.
_OWN_DENSITY, _NEARBY_DENSITY = 0.45, 0.5
# The cosine lost as the share of differing signs goes from 0 to 1.
_COSINE_PER_SIGNS = 2.0
_NEXT_ROW_PULL = 0.7


class RoughScores:
    def __init__(self, signals: Signals, weights: Mapping[str, float], scores: Scores) -> None:
        self._signals, self._weights, self._scores = signals, weights, scores
        selection = signals.selection
        self._wanted = selection.wanted if selection.wanted_count < len(scores) else None
        self._contenders = highest(scores, _CONTENDERS, self._wanted)

    def best(self, count: int) -> Rows:
        """By these scores and, once the query has been embedded, by its meaning."""
        rows = self._contenders
        if count > _CONTENDERS // _CONTENDERS_PER_CANDIDATE:
            rows = highest(self._scores, count * _CONTENDERS_PER_CANDIDATE, self._wanted)
        if meaning := self._signals.meaning:
            rows, scores = self._with_meaning(rows, meaning)
        else:
            scores = self._scores[rows]
        return rows if len(rows) <= count else rows[np.argpartition(-scores, count)[:count]]

    def _with_meaning(self, contenders: Rows, meaning: Meaning) -> tuple[Rows, Scores]:
        index, weights = self._signals.index, self._weights
        assert meaning.distances is not None
        nearest, likeness = meaning.nearest, meaning.nearest_likeness
        row, place = index.layout.row.values, index.layout.place.values
        asks = index.traits.values[nearest] & ASKS > 0
        answers = row.take(place[nearest[asks]] + 1, mode="clip")
        around = row.take(place[meaning.leaders[::-1], None] + _SESSION_PLACES, mode="clip")
        rows: Rows = np.sort(np.concatenate([contenders, nearest, answers, around.ravel()]))
        rows = rows[np.diff(rows, prepend=-1) > 0]
        slope = _COSINE_PER_SIGNS / len(meaning.vector) / meaning.scale
        # The estimate from signs is made to agree, on average, with the rows that were rescored.
        level = float((likeness + slope * meaning.distances[nearest]).sum()) / len(nearest)
        estimate = level - slope * meaning.distances[rows]
        estimate[rows.searchsorted(nearest)] = likeness
        if index.vectors.count < len(index):
            waiting = ~index.vectors.present.values[rows]
            estimate[waiting] = self._signals.likeness_without_vector(rows[waiting])
        scores: Scores = self._scores[rows] + estimate.astype(np.float32) * weights["meaning"]
        scores[rows.searchsorted(answers)] += likeness[asks] * (weights["answers"] * _NEXT_ROW_PULL)
        # Of several leads for one row the last is kept, so the greatest goes last.
        scores[rows.searchsorted(around)] += meaning.leads[::-1, None] * weights["among closest"]
        kept = slice(None) if self._wanted is None else self._wanted[rows]
        return rows[kept], scores[kept]


class Shortlister:
    """Keeps the part of the rough score that no query changes."""

    def __init__(self, index: Index, weights: Mapping[str, float]) -> None:
        self._index, self.weights = index, weights
        self._prior = Column(np.float32)
        self._votes_version = -1

    def catch_up(self) -> None:
        index = self._index
        known = len(self._prior) if self._votes_version == index.votes_version else 0
        if known < len(index):
            table = priors(index, slice(known, None))
            self._votes_version = -1
            self._prior.resize(len(index))
            self._prior.values[known:] = sum(self.weights[name] * table[name] for name in table)
            self._votes_version = index.votes_version

    def rough(self, signals: Signals) -> RoughScores:
        """From everything but the query's embedding."""
        weights, query, keywords = self.weights, signals.query, signals.keywords
        density = weights["passage"] / keywords.best_coverage
        nearby = weights["nearby words"] + _NEARBY_DENSITY * density
        scores = self._surroundings(signals, nearby).take(self._index.layout.block.values)
        scores += self._prior.values
        own = weights["words"] + _OWN_DENSITY * density - _SAME * nearby
        scores[keywords.matched] += keywords.coverage[keywords.matched] * np.float32(own)
        if query.speakers:
            scores[np.flatnonzero(signals.spoken_by_named(_EVERY))] += weights["speaker"]
            scores[signals.mentioning_speaker] += weights["speaker"]
        if query.spans:
            rows = signals.around_named_date()
            scores[rows] += signals.near_named_date(self._index.at.values[rows]) * weights["date"]
            scores[signals.mentioning_date] += weights["date"]
        if query.asks_time:
            scores += signals.tells_time(_EVERY) * np.float32(weights["tells when"])
        if signals.fading:
            scores += signals.recency(_EVERY) * np.float32(weights["recent"])
        if signals.exact:
            scores[list(signals.exact)] += weights["exact"]
        return RoughScores(signals, weights, scores)

    def _surroundings(self, signals: Signals, nearby: float) -> Scores:
        """What its neighbours are worth to a row, for each block."""
        keywords, layout = signals.keywords, self._index.layout
        worth = np.zeros(len(layout) // BLOCK + 3, np.float32)
        for rows, share in zip(keywords.rows, (keywords.shares * nearby).tolist(), strict=True):
            blocks = layout.block.values[rows]
            reach = np.zeros_like(worth)
            reach[blocks] = share * _BEFORE
            reach[2:][blocks] = share * _AFTER
            reach[1:][blocks] = share * _SAME
            worth += reach
        return worth[1:]
