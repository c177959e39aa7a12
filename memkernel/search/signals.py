"""The signals of one query. A row's score is their sum, each times its weight."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memkernel.search.chunking import ASKS, TELLS_TIME
from memkernel.search.columns import Mask, Rows, Scores
from memkernel.search.index import NO_SPEAKER, Index
from memkernel.search.keywords import Keywords
from memkernel.search.layout import HOPS
from memkernel.search.meaning import Meaning
from memkernel.search.query import Query
from memkernel.search.selection import Selection
from memkernel.search.terms import term_hash

DESCRIPTIONS = {
    "words": "the share of the query's words that it holds, rare ones counting more",
    "nearby words": "the query's other words, in the turns around it",
    "passage": "how densely it and its neighbours use the query's words",
    "session words": "the best keyword match in its session",
    "speaker": "it is by, or about, the person whom the query names",
    "date": "it is from, or mentions, the date that the query names",
    "tells when": "the query asks when, and it holds a time",
    "length": "longer turns say more",
    "question": "it asks, and so may not answer",
    "opens session": "news comes early in a session",
    "meaning": "the likeness of its embedding to the query's",
    "session meaning": "its session holds one of the closest embeddings",
    "reranker": "a second model read it beside the query",
    "exact": "it holds the query, or its identifiers, to the letter",
    "votes": "up votes less down votes",
}

# A neighbour's influence falls to 1/e over this many words; what follows counts less.
_REACH_WORDS = 80
_SIDES = np.r_[np.ones(HOPS), np.full(HOPS, 0.7)].astype(np.float32)[:, None]
_NEIGHBOUR_SHARE = 0.5
_SATURATION = 1.2
_OPENING_WORDS = 100
_FULL_LENGTH = 60
# An atom or a page has no place in a session. It is given what a useful turn typically has.
_STANDALONE_LENGTH = 25
_STANDALONE_OPENING = 0.3
# People tell of an event in the days after it more than in the days before.
_DAY_MICROS = 86_400e6
_DAYS_BEFORE, _DAYS_AFTER = 2, 7
_MOST_VOTES = 3
_ROWS_AT_ONCE = 1_024

Table = dict[str, Scores]


def priors(index: Index, rows: Rows | slice) -> Table:
    """The signals that do not depend on the query."""
    turn = index.is_turn.values[rows]
    words = np.where(turn, np.minimum(index.words.values[rows], _FULL_LENGTH), _STANDALONE_LENGTH)
    before = index.layout.words_before.values[rows].astype(np.float32)
    return {
        "length": np.log1p(words, dtype=np.float32) - np.float32(np.log1p(_STANDALONE_LENGTH)),
        "question": (turn & (index.traits.values[rows] & ASKS > 0)).astype(np.float32),
        "opens session": np.where(turn, np.exp(before / -_OPENING_WORDS), _STANDALONE_OPENING),
        "votes": np.minimum(np.maximum(index.votes.values[rows], -_MOST_VOTES), _MOST_VOTES).astype(
            np.float32
        ),
    }


class Signals:
    def __init__(
        self,
        index: Index,
        selection: Selection,
        query: Query,
        keywords: Keywords,
        meaning: Meaning | None,
        exact: dict[int, float],
    ) -> None:
        self.index, self.selection, self.query = index, selection, query
        self.keywords, self.meaning = keywords, meaning
        self.exact = exact

    def of(self, rows: Rows) -> Table:
        """Every signal of these rows."""
        index, query = self.index, self.query
        parts = [
            self._in_context(rows[start : start + _ROWS_AT_ONCE])
            for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE)
        ]
        nearby, passage = np.concatenate(parts, axis=1)
        sessions = index.session.values[rows]
        table = {
            "words": self.keywords.coverage[rows],
            "nearby words": nearby,
            "passage": passage / passage.max(initial=1e-9),
            "session words": self.session_words[sessions],
            **priors(index, rows),
        }
        if query.speakers:
            table["speaker"] = self.by_named_speaker(rows).astype(np.float32)
        if query.spans:
            table["date"] = self.near_named_date(index.at.values[rows])
            table["date"][_among(rows, self.mentioning_date)] = 1
        if query.asks_time:
            table["tells when"] = self.tells_time(rows).astype(np.float32)
        if self.exact:
            table["exact"] = np.array([self.exact.get(r, 0) for r in rows.tolist()], np.float32)
        if self.meaning:
            table["meaning"] = self.meaning.of(rows, table["words"] / self.best_coverage)
            own = self.meaning.above_nearest(table["meaning"])
            table["session meaning"] = np.maximum(self.meaning.by_session[sessions], own)
        return table

    def _in_context(self, rows: Rows) -> Scores:
        """What the rows' neighbours add: terms that a row lacks, and more of those it has."""
        index, keywords = self.index, self.keywords
        neighbours, gaps = index.layout.neighbours(rows)
        pull = np.exp(gaps * np.float32(-1 / _REACH_WORDS)) * _SIDES
        own = keywords.counts.take(rows, axis=1).astype(np.float32)
        around = keywords.counts.take(neighbours, axis=1)
        nearest = ((around > 0) * pull).max(axis=1) * (own == 0)
        pooled = own + _NEIGHBOUR_SHARE * np.einsum("thr,hr->tr", around.astype(np.float32), pull)
        if not (turn := index.is_turn.values[rows]).all():
            # A record that stands alone is its own context, and a short one is the denser.
            size = 0.5 + 0.5 * index.words.values[rows] / np.float32(_STANDALONE_LENGTH)
            pooled = np.where(turn, pooled, own * (1 + _NEIGHBOUR_SHARE) / size)
        density = pooled / (pooled + _SATURATION)
        both: Scores = np.einsum(
            "t,str->sr", keywords.shares, np.array([nearest, density], np.float32)
        )
        return both

    @cached_property
    def best_coverage(self) -> float:
        return float(self.keywords.coverage[self.keywords.matched].max(initial=1e-9))

    @cached_property
    def session_words(self) -> Scores:
        best = np.zeros(self.index.session_count, np.float32)
        rows = self.keywords.matched
        np.maximum.at(best, self.index.session.values[rows], self.keywords.coverage[rows])
        return best / np.float32(self.best_coverage)

    def by_named_speaker(self, rows: Rows) -> Mask:
        return self.spoken_by_named(rows) | _among(rows, self.mentioning_speaker)

    def spoken_by_named(self, rows: Rows | slice) -> Mask:
        speakers = self.index.speaker.values[rows]
        first, *others = self.query.speakers
        return np.isin(speakers, self.query.speakers) if others else speakers == first  # type: ignore[no-any-return]

    @cached_property
    def mentioning_speaker(self) -> Rows:
        """Rows that have no speaker, and name the one that the query does."""
        rows = self._holding(self.query.name_terms[:1])
        return rows[self.index.speaker.values[rows] == NO_SPEAKER]

    @cached_property
    def mentioning_date(self) -> Rows:
        terms = self.query.date_terms
        # A day's number alone is no date.
        return self._holding(terms if any(len(term) > 2 for term in terms) else [])

    def _holding(self, terms: list[str]) -> Rows:
        if not terms:
            return np.zeros(0, np.intp)
        return self.index.postings.holding_all(list(map(term_hash, terms)))

    def near_named_date(self, at: NDArray[np.int64]) -> Scores:
        distance = np.full(len(at), np.inf, np.float32)
        for start, end in self.query.spans:
            early, late = (start - at) / _DAYS_BEFORE, (at - end) / _DAYS_AFTER
            np.minimum(distance, np.maximum(np.maximum(early, late), 0), out=distance)
        return np.exp(distance * np.float32(-1 / _DAY_MICROS))

    def tells_time(self, rows: Rows | slice) -> Mask:
        return self.index.traits.values[rows] & TELLS_TIME > 0


def _among(rows: Rows, ascending: Rows) -> Mask:
    if not len(ascending):
        return np.zeros(len(rows), bool)
    found: Mask = ascending.take(ascending.searchsorted(rows), mode="clip") == rows
    return found
