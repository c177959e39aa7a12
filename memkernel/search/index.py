"""The in-memory index of one space: a row for each chunk of each latest revision."""

from collections.abc import Hashable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from memkernel.model.filters import Labels
from memkernel.search.chunking import passage
from memkernel.search.columns import Column, Rows
from memkernel.search.layout import Layout
from memkernel.search.postings import Postings
from memkernel.search.vectors import VectorTable
from memkernel.store import chunks, revisions, standing
from memkernel.store.store import Row, Transaction

NEVER = np.iinfo(np.int64).max
NO_SPEAKER = 0

# These leave every row as it is.
_QUIET_ACTIONS = frozenset(("create", "embed", "confirm", "vote", "unblock"))
_SLACK = 10_000


class _Codes(dict[Hashable, int]):
    """Numbers values in the order that they are first seen."""

    def __missing__(self, value: Hashable) -> int:
        self[value] = code = len(self)
        return code

    def of(self, values: Iterable[Hashable]) -> list[int]:
        return list(map(self.__getitem__, values))


class Index:
    def __init__(
        self, epoch: int, model: int | None, dimensions: int, scopes: frozenset[str]
    ) -> None:
        """With `scopes`, it holds only the records that are in those."""
        self.epoch, self.scopes = epoch, scopes
        self._seen_chunk = 0
        self.model = model
        self.seen_change = -1
        # It counts changes to anything but vectors, for those who cache what they derive.
        self.version = self.votes_version = 0
        self.chunk = Column(np.int64)
        self.record = Column(np.int64)
        self.span = Column(np.int32, 2)
        self.words = Column(np.int32)
        self.traits = Column(np.uint8)
        self.at = Column(np.int64)
        self.expires = Column(np.int64)
        self.valid_until = Column(np.int64)
        self.label = Column(np.int32)
        self.speaker = Column(np.int32)
        self.session = Column(np.int32)
        self.is_turn = Column(np.bool_)
        self.alive = Column(np.bool_)
        self.votes = Column(np.int32)
        self.labels: list[Labels] = []
        self.speakers = _Codes({None: NO_SPEAKER})
        self.soonest_expiry = NEVER
        self.postings = Postings()
        self.layout = Layout()
        self.vectors = VectorTable(dimensions)
        self._label_codes = _Codes()
        self._label_speakers = Column(np.int32)
        self._label_is_turn = Column(np.bool_)
        self._sessions = _Codes()

    def __len__(self) -> int:
        return len(self.chunk)

    def is_worn(self) -> bool:
        """True when most rows are of replaced revisions, so that loading afresh is cheaper."""
        return len(self) > 2 * int(np.count_nonzero(self.alive.values)) + _SLACK

    def rows_of(self, records: Iterable[int]) -> Rows:
        return np.flatnonzero(np.isin(self.record.values, list(records)) & self.alive.values)

    def passages(self, tx: Transaction, rows: Rows) -> list[str]:
        """The text of these rows, which only the store holds."""
        numbers, spans = self.record.values[rows].tolist(), self.span.values[rows].tolist()
        records = revisions.latest(tx, set(numbers))
        return [passage(records[n], *span) for n, span in zip(numbers, spans, strict=True)]

    def catch_up(self, tx: Transaction) -> None:
        """Follow the change log to the transaction's snapshot."""
        if tx.last_change == self.seen_change:
            return
        fresh = self.seen_change < 0
        # A view of the past is loaded afresh if it changes at all, and gains only vectors here.
        changes = [] if fresh or tx.moment else tx.changes_since(self.seen_change)
        revised = {c.record for c in changes if c.record and c.action not in _QUIET_ACTIONS}
        voted = {c.record for c in changes if c.record and c.action == "vote"}
        first_new, known_sessions = len(self), len(self._sessions)
        replaced = self.rows_of(revised) if revised else np.zeros(0, np.intp)
        self.alive.values[replaced] = False
        for batch in chunks.latest_after(tx, self._seen_chunk, self.scopes):
            self._append(batch)
            self._seen_chunk = batch[-1][0]
        if self.scopes:
            self._seen_chunk = chunks.last_id(tx)
        self.postings.settle()
        self._arrange(np.arange(first_new, len(self)), replaced, known_sessions)
        if fresh or voted or revised:
            self._load_votes(standing.net_votes(tx, None if fresh else voted | revised))
        self._load_vectors(tx)
        self.version += bool(len(self) > first_new or voted or revised)
        self.seen_change = tx.last_change

    def _append(self, batch: list[Row]) -> None:
        chunk, record, start, end, words, traits, terms, at, expires, ended, session, labels = zip(
            *batch, strict=True
        )
        self.postings.add(len(self), terms)
        label = np.array(self._label_codes.of(labels))
        self._learn_labels()
        ends = [NEVER if micros is None else micros for micros in expires]
        values: Any
        for column, values in (
            (self.chunk, chunk),
            (self.record, record),
            (self.span, np.array([start, end]).T),
            (self.words, words),
            (self.traits, traits),
            (self.at, at),
            (self.expires, ends),
            (self.valid_until, [NEVER if micros is None else micros for micros in ended]),
            (self.label, label),
            (self.speaker, self._label_speakers.values[label]),
            (self.session, self._sessions.of(session)),
            (self.is_turn, self._label_is_turn.values[label]),
            (self.alive, np.ones(len(batch))),
        ):
            column.extend(values)
        self.votes.resize(len(self))
        self.soonest_expiry = min(self.soonest_expiry, min(ends))

    def _learn_labels(self) -> None:
        if count := len(self._label_codes) - len(self.labels):
            newest = islice(reversed(self._label_codes), count)
            new = [chunks.decode_labels(str(stored)) for stored in newest][::-1]
            self.labels += new
            self._label_speakers.extend(self.speakers.of(labels.speaker for labels in new))
            self._label_is_turn.extend([labels.type == "turn" for labels in new])

    def _arrange(self, new: Rows, replaced: Rows, known_sessions: int) -> None:
        """Put new rows in their place among their session's others."""
        if not (len(new) or len(replaced)):
            return
        session, at, words = self.session.values, self.at.values, self.words.values
        if not len(replaced) and len(self.layout):
            tail = np.r_[self.layout.row.values[-1], new]
            in_order = (np.diff(at[tail]) >= 0) & (np.diff(self.record.values[tail]) >= 0)
            if (in_order & (session[new] == session[tail[0]])).all():
                self.layout.lay(new, np.zeros(len(new), bool), words[new])
                return
        rows = new
        if len(self.layout) > 2 * len(self) + _SLACK:
            self.layout, rows = Layout(), np.arange(len(self))
        elif len(replaced) or session[new].min() < known_sessions:
            rows = np.flatnonzero(np.isin(session, session[np.r_[new, replaced]]))
        if not len(rows := rows[self.alive.values[rows]]):
            return
        rows = rows[np.lexsort((rows, self.record.values[rows], at[rows], session[rows]))]
        self.layout.lay(rows, np.diff(session[rows], prepend=-1) != 0, words[rows])

    def _load_votes(self, votes: list[Row]) -> None:
        if votes:
            self.votes_version += 1
            net: dict[int, int] = dict(votes)
            rows = self.rows_of(net)
            self.votes.values[rows] = [net[record] for record in self.record.values[rows].tolist()]

    def _load_vectors(self, tx: Transaction) -> None:
        self.vectors.resize(len(self))
        if self.model is None or not len(self):
            return
        if self.scopes and self.seen_change < 0:
            batches = chunks.vectors_of(tx, self.model, self.chunk.values.tolist())
        else:
            batches = chunks.vectors_since(tx, self.model, self.seen_change)
        for batch in batches:
            ids, blobs = zip(*batch, strict=True)
            rows = self.chunk.values.searchsorted(ids).clip(max=len(self) - 1)
            vectors = np.frombuffer(b"".join(blobs), np.int8).reshape(len(batch), -1)
            # Vectors of earlier revisions have no row.
            ours = self.chunk.values[rows] == ids
            self.vectors.put(rows[ours], vectors[ours])
