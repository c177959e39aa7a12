"""A rough score of every row, which picks the few hundred that are scored in full."""

from collections.abc import Mapping

import numpy as np

from memkernel.search.columns import Column, Rows, Scores, highest
from memkernel.search.index import Index
from memkernel.search.layout import BLOCK
from memkernel.search.signals import Signals, priors

_EVERY = slice(None)
# How much of a term in a row's own block of neighbours, and in the next block, reaches the row.
_SAME_BLOCK, _NEXT_BLOCK = 0.75, 0.4
# The cosine that one differing sign in a hundred stands for.
_COSINE_PER_SIGN_SHARE = 2.4


class Shortlister:
    def __init__(self, index: Index, weights: Mapping[str, float]) -> None:
        self._index, self.weights = index, weights
        self._prior = Column(np.float32)
        self._version = -1

    def shortlist(self, signals: Signals, count: int) -> Rows:
        index, weights, query = self._index, self.weights, signals.query
        rough = self._by_block(signals).take(index.layout.block.values)
        rough += self._priors()
        rows = signals.keywords.matched
        own = weights["words"] + 0.5 * weights["passage"] / signals.best_coverage
        rough[rows] += signals.keywords.coverage[rows] * np.float32(
            own - _SAME_BLOCK * weights["nearby words"] * 0.5
        )
        if query.speakers:
            rough += signals.spoken_by_named(_EVERY) * np.float32(weights["speaker"])
            rough[signals.mentioning_speaker] += weights["speaker"]
        if query.spans:
            rough += self._by_day(signals) * np.float32(weights["date"])
            rough[signals.mentioning_date] += weights["date"]
        if query.asks_time:
            rough += signals.tells_time(_EVERY) * np.float32(weights["tells when"])
        if signals.exact:
            rough[list(signals.exact)] += weights["exact"]
        if signals.meaning:
            self._add_meaning(rough, signals)
        selection = signals.selection
        return highest(
            rough, count, selection.wanted if selection.wanted_count < len(index) else None
        )

    def _by_block(self, signals: Signals) -> Scores:
        """What a row's surroundings are worth, for each block of neighbouring rows."""
        index, weights, keywords = self._index, self.weights, signals.keywords
        layout = index.layout
        sessions = signals.session_words * np.float32(weights["session words"])
        if signals.meaning:
            sessions += signals.meaning.by_session * np.float32(weights["session meaning"])
        size = -(-len(layout.row) // BLOCK)
        context = np.zeros(size + 2, np.float32)
        reach = weights["nearby words"] + 0.5 * weights["passage"] / signals.best_coverage
        for rows, share in zip(keywords.rows, keywords.shares * np.float32(reach), strict=True):
            blocks = layout.block.values[rows]
            pull = np.zeros(size + 2, np.float32)
            pull[blocks] = pull[blocks + 2] = share * _NEXT_BLOCK
            pull[blocks + 1] = share * _SAME_BLOCK
            context += pull
        self._sessions = sessions
        return context[1:-1]

    def _priors(self) -> Scores:
        index = self._index
        if self._version != index.version:
            table = priors(index, _EVERY)
            self._prior.resize(len(index))
            self._prior.values[:] = sum(self.weights[name] * table[name] for name in table)
            self._version = index.version
        return self._prior.values

    def _by_day(self, signals: Signals) -> Scores:
        return signals.near_named_date(self._index.at.values)

    def _add_meaning(self, rough: Scores, signals: Signals) -> None:
        meaning = signals.meaning
        assert meaning and meaning.distances is not None
        rough += self._sessions.take(self._index.session.values)
        slope = self.weights["meaning"] * _COSINE_PER_SIGN_SHARE / 384
        rough -= np.multiply(meaning.distances, np.float32(slope), dtype=np.float32)
