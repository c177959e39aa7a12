"""The signals of one query. A row's score is their sum, each times its weight."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memkernel.search.chunking import ASKS, NAMES, TELLS_TIME
from memkernel.search.columns import Mask, Rows, Scores
from memkernel.search.index import NO_SPEAKER, Index
from memkernel.search.keywords import Keywords
from memkernel.search.layout import HOPS
from memkernel.search.meaning import Meaning
from memkernel.search.query import Query
from memkernel.search.selection import Selection
from memkernel.search.terms import term_hash

DESCRIPTIONS = {
    "words": "its share of the query's words, rare ones counting more",
    "nearby words": "the query's other words, in the turns around it",
    "passage": "how densely it and its neighbours use the query's words",
    "meaning": "how close its embedding is to the query's",
    "among closest": "it, or a turn of its session, has one of the closest embeddings",
    "answers": "it follows a question that is like the query",
    "speaker": "it is by, or about, the person whom the query names",
    "date": "it is from, or mentions, the date that the query names",
    "tells when": "the query asks when, and it holds a time",
    "length": "longer turns say more",
    "names": "it names a person, place or thing",
    "question": "it asks, and so may not answer",
    "stands alone": "an atom or page has no neighbours to speak for it",
    "token match": "each of the query's words has a close one in or near it",
    "exact": "it holds the query, or its identifiers, to the letter",
    "votes": "up votes less down votes",
    "recent": "it is new, by the half-life that was asked for",
}

# A neighbour's influence falls to 1/e over this many words; what follows counts less.
_REACH_WORDS = 80
_SIDES = np.r_[np.ones(HOPS), np.full(HOPS, 0.7)].astype(np.float32)[:, None]
_NEIGHBOUR_SHARE = 0.5
_SATURATION = 1.2
_QUESTION_HOPS = 5
_FULL_LENGTH = 60
_TYPICAL_LENGTH = 25
# People tell of an event in the days after it more than in the days before.
_DAY_MICROS = 86_400e6
_DAYS_BEFORE, _DAYS_AFTER = 2, 7
_MOST_VOTES = 3
_UNMATCHED_LIKENESS = 0.35
_ROWS_AT_ONCE = 1_024

Table = dict[str, Scores]


def priors(index: Index, rows: Rows | slice) -> Table:
    """The signals that do not depend on the query."""
    turn, traits = index.is_turn.values[rows], index.traits.values[rows]
    words = np.where(turn, np.minimum(index.words.values[rows], _FULL_LENGTH), _TYPICAL_LENGTH)
    votes = np.minimum(np.maximum(index.votes.values[rows], -_MOST_VOTES), _MOST_VOTES)
    table = {
        "length": np.log((words + 1) / (_TYPICAL_LENGTH + 1)),
        "names": turn & (traits & NAMES > 0),
        "question": turn & (traits & ASKS > 0),
        "stands alone": ~turn,
        "votes": votes,
    }
    return {name: values.astype(np.float32) for name, values in table.items()}


def pull_of(gaps: Scores) -> Scores:
    """How much each neighbour counts, given the words that lie between."""
    pull: Scores = np.exp(gaps * np.float32(-1 / _REACH_WORDS)) * _SIDES
    return pull


class Signals:
    def __init__(
        self,
        index: Index,
        selection: Selection,
        query: Query,
        keywords: Keywords,
        exact: dict[int, float],
    ) -> None:
        self.index, self.selection, self.query = index, selection, query
        self.keywords, self.exact = keywords, exact
        # Set once the query is embedded, which goes on while the keywords are looked up.
        self.meaning: Meaning | None = None
        # The present and a half-life, in microseconds.
        self.fading: tuple[int, int] | None = None

    def of(self, rows: Rows) -> Table:
        """Every signal of these rows."""
        if len(rows) <= _ROWS_AT_ONCE:
            return self._of_few(rows)
        tables = [
            self._of_few(part) for part in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        ]
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

    def _of_few(self, rows: Rows) -> Table:
        index, query = self.index, self.query
        neighbours, gaps = index.layout.neighbours(rows)
        pull = pull_of(gaps)
        table = self._words(rows, neighbours, pull) | priors(index, rows)
        table["answers"] = self._answers(rows, neighbours, pull)
        if self.meaning:
            table["meaning"] = likeness = self.likeness(rows)
            table["among closest"] = self.meaning.session_lead(index.session.values[rows], likeness)
        if query.speakers:
            named = self.spoken_by_named(rows) | _among(rows, self.mentioning_speaker)
            table["speaker"] = named.astype(np.float32)
        if query.spans:
            table["date"] = self.near_named_date(index.at.values[rows])
            table["date"][_among(rows, self.mentioning_date)] = 1
        if query.asks_time:
            table["tells when"] = self.tells_time(rows).astype(np.float32)
        if self.fading:
            table["recent"] = self.recency(rows)
        if self.exact:
            table["exact"] = np.array([self.exact.get(r, 0) for r in rows.tolist()], np.float32)
        return table

    def _words(self, rows: Rows, neighbours: Rows, pull: Scores) -> Table:
        index, keywords = self.index, self.keywords
        own = keywords.counts.take(rows, axis=1).astype(np.float32)
        around = keywords.counts.take(neighbours, axis=1) * pull
        nearby = np.minimum(around, pull).max(axis=1) * (own == 0)
        pooled = own + _NEIGHBOUR_SHARE * around.sum(axis=1)
        if not (turn := index.is_turn.values[rows]).all():
            # A record that stands alone is its own context, and a short one is the denser.
            size = 0.5 + index.words.values[rows].astype(np.float32) / (2 * _TYPICAL_LENGTH)
            pooled = np.where(turn, pooled, own * (1 + _NEIGHBOUR_SHARE) / size)
        shares = keywords.shares[:, None]
        return {
            "words": keywords.coverage[rows],
            "nearby words": (shares * nearby).sum(axis=0),
            "passage": (shares * pooled / (pooled + _SATURATION)).sum(axis=0)
            / np.float32(keywords.best_coverage),
        }

    def likeness(self, rows: Rows) -> Scores:
        """How like the query each row is, from 0 to about 1."""
        if self.meaning is None:
            return self._keyword_match(rows)
        likeness = self.meaning.cosines(rows) / np.float32(self.meaning.scale)
        if self.index.vectors.count == len(self.index):
            return likeness
        present = self.index.vectors.present.values[rows]
        return np.where(present, likeness, self.likeness_without_vector(rows))

    def likeness_without_vector(self, rows: Rows) -> Scores:
        """The best keyword match counts as the closest, so that waiting costs a row nothing."""
        return _UNMATCHED_LIKENESS + (1 - _UNMATCHED_LIKENESS) * self._keyword_match(rows)

    def _keyword_match(self, rows: Rows) -> Scores:
        return self.keywords.coverage[rows] / np.float32(self.keywords.best_coverage)

    def _answers(self, rows: Rows, neighbours: Rows, pull: Scores) -> Scores:
        """The likeness of the last question that someone else asked, fading with distance."""
        index = self.index
        hops = slice(HOPS - _QUESTION_HOPS, HOPS)
        before, pull = neighbours[hops], pull[hops]
        speakers = index.speaker.values
        asked = (index.traits.values[before] & ASKS > 0) & (speakers[before] != speakers[rows])
        pull = pull * (asked & self.selection.visible[before])
        last = pull.argmax(axis=0), np.arange(len(rows))
        answers: Scores = pull[last]
        (following,) = np.nonzero(answers > 1e-3)
        likeness = np.zeros(len(rows), np.float32)
        likeness[following] = self.likeness(before[last][following])
        return answers * likeness

    def spoken_by_named(self, rows: Rows | slice) -> Mask:
        speakers = self.index.speaker.values[rows]
        first, *others = self.query.speakers
        spoken: Mask = np.isin(speakers, self.query.speakers) if others else speakers == first
        return spoken

    @cached_property
    def mentioning_speaker(self) -> Rows:
        """Rows that have no speaker, and name the one that the query does."""
        rows = self._holding(self.query.name_terms[:1])
        return rows[np.flatnonzero(self.index.speaker.values[rows] == NO_SPEAKER)]

    @cached_property
    def mentioning_date(self) -> Rows:
        terms = self.query.date_terms
        # A day's number alone is no date.
        return self._holding(terms if any(len(term) > 2 for term in terms) else [])

    def _holding(self, terms: list[str]) -> Rows:
        if not terms:
            return np.zeros(0, np.intp)
        return self.index.postings.holding_all(list(map(term_hash, terms)))

    def around_named_date(self) -> Rows:
        """Rows near enough to a named date for it to count."""
        at = self.index.at.values
        near = np.zeros(len(at), bool)
        for start, end in self.query.spans:
            early, late = (int(3 * days * _DAY_MICROS) for days in (_DAYS_BEFORE, _DAYS_AFTER))
            near |= (at >= start - early) & (at <= end + late)
        return np.flatnonzero(near)

    def near_named_date(self, at: NDArray[np.int64]) -> Scores:
        distance = np.full(len(at), 50 * _DAY_MICROS, np.float32)
        for start, end in self.query.spans:
            early, late = (start - at) / _DAYS_BEFORE, (at - end) / _DAYS_AFTER
            np.minimum(distance, np.maximum(np.maximum(early, late), 0), out=distance)
        nearness: Scores = np.exp(distance * np.float32(-1 / _DAY_MICROS))
        return nearness

    def recency(self, rows: Rows | slice) -> Scores:
        assert self.fading
        now, half_life = self.fading
        ages = np.maximum(now - self.index.at.values[rows], 0) / half_life
        recency: Scores = np.exp2(-ages).astype(np.float32)
        return recency

    def tells_time(self, rows: Rows | slice) -> Mask:
        tells: Mask = self.index.traits.values[rows] & TELLS_TIME > 0
        return tells


def _among(rows: Rows, ascending: Rows) -> Mask:
    if not len(ascending):
        return np.zeros(len(rows), bool)
    found: Mask = ascending.take(ascending.searchsorted(rows), mode="clip") == rows
    return found
