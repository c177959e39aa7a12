"""Which rows of the index a filter lets a query see."""

from dataclasses import replace

import numpy as np

from memkernel.model.clock import from_micros, to_micros
from memkernel.model.filters import Filter
from memkernel.search.columns import Column, Mask
from memkernel.search.index import NEVER, Index
from memkernel.search.names import Names

# An agent is not given a record with this many more down votes than up votes.
DISTRUSTED = 2
_LABEL_FILTERS_KEPT = 16
_MOST_YEARS = 30


class _Verdicts:
    """A filter's verdict on each combination of labels, worked out once for each."""

    def __init__(self, wanted: Filter) -> None:
        self._wanted = wanted
        # Turns by other speakers still give context, as the question does to its answer.
        self._context = replace(wanted, speakers=frozenset(), tags=frozenset())
        self._speakers: dict[str, int] = {}
        self._judged = Column(np.bool_, 2)
        self.visible = Column(np.bool_)
        self.wanted = Column(np.bool_)
        self.names = Names({})
        self._first, self._last = NEVER, -NEVER
        # The years to try for a date that has none.
        self.years = range(0)

    def catch_up(self, index: Index) -> None:
        known = len(self._speakers)
        for labels in index.labels[len(self._judged) :]:
            visible = not self._context.label_objection(labels)
            self._judged.extend([[visible, visible and not self._wanted.label_objection(labels)]])
            if visible and labels.speaker:
                self._speakers[labels.speaker] = index.speakers[labels.speaker]
        if len(self._speakers) > known:
            self.names = Names(self._speakers)
        verdicts = self._judged.values[index.label.values[len(self.visible) :]]
        if len(times := index.at.values[len(self.visible) :][verdicts[:, 0]]):
            self._first = min(self._first, int(times.min()))
            self._last = max(self._last, int(times.max()))
            first, last = from_micros(self._first), from_micros(self._last).year
            # In January, people still tell of December.
            earliest = first.year - (first.month == 1)
            self.years = range(max(earliest, last - _MOST_YEARS), last + 1)
        self.visible.extend(verdicts[:, 0])
        self.wanted.extend(verdicts[:, 1])


class Selection:
    """`wanted` rows may be returned. `visible` rows, which include them, inform the ranking."""

    def __init__(
        self, index: Index, verdicts: _Verdicts, wanted: Filter, now: int, *, trusted: bool
    ) -> None:
        self._index = index
        self.version = index.version
        self.names, self.years = verdicts.names, verdicts.years
        visible: Mask = verdicts.visible.values & index.alive.values
        # The span of time in which no record's expiry changes this selection.
        self.holds = (-NEVER, NEVER)
        if wanted.valid_at:
            visible &= (index.at.values <= now) & (index.valid_until.values > now)
        if not wanted.expired and index.soonest_expiry < NEVER:
            expires = index.expires.values
            unexpired = expires > now
            visible &= unexpired
            self.holds = (now, int(expires.min(where=unexpired, initial=NEVER)))
        if wanted.since:
            visible &= index.at.values >= to_micros(wanted.since)
        if wanted.until:
            visible &= index.at.values < to_micros(wanted.until)
        if trusted:
            visible &= index.votes.values > -DISTRUSTED
        self.visible = visible
        self.wanted: Mask = visible & verdicts.wanted.values
        self.visible_count = int(np.count_nonzero(visible))
        self.wanted_count = int(np.count_nonzero(self.wanted))

    def embedded(self) -> Mask | None:
        """The visible rows that have a vector. None stands for every row."""
        vectors = self._index.vectors
        if vectors.count < len(self.visible):
            embedded: Mask = self.visible & vectors.present.values
            return embedded
        return self.visible if self.visible_count < len(self.visible) else None

    def embedded_count(self) -> int:
        vectors = self._index.vectors
        if vectors.count == len(self.visible):
            return self.visible_count
        return int(np.count_nonzero(self.visible & vectors.present.values))


class Selections:
    """Keeps the selections of recent filters, and extends them as the index grows."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._kept: dict[Filter, tuple[_Verdicts, tuple[Filter, bool], Selection]] = {}

    def get(self, wanted: Filter, now: int, trusted: bool) -> Selection:
        key = wanted
        if wanted.since or wanted.until or wanted.valid_at:
            key = replace(wanted, since=None, until=None, valid_at=None)
            now = to_micros(wanted.valid_at) if wanted.valid_at else now
        verdicts, asked, selection = self._kept.pop(key, None) or (_Verdicts(key), None, None)
        if not (
            selection
            and asked == (wanted, trusted)
            and selection.version == self._index.version
            and selection.holds[0] <= now < selection.holds[1]
        ):
            verdicts.catch_up(self._index)
            selection = Selection(self._index, verdicts, wanted, now, trusted=trusted)
        self._kept[key] = verdicts, (wanted, trusted), selection
        if len(self._kept) > _LABEL_FILTERS_KEPT:
            del self._kept[next(iter(self._kept))]
        return selection
