"""Looking at the past."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from memkernel.front.handle import Handle
from memkernel.front.routing import routed
from memkernel.model.clock import When
from memkernel.model.filters import FilterOptions
from memkernel.model.moments import known_instant
from memkernel.model.records import Record, checked_id

if TYPE_CHECKING:
    from memkernel.curation.history.diff import Diff
    from memkernel.curation.history.timeline import Timeline
    from memkernel.curation.history.tracing import Trace
    from memkernel.front.past import Past


class LookingBack(Handle):
    def at(self, time: When) -> Past:
        """The whole store as it was known then, to read. What was forgotten is not in it."""
        from memkernel.front.past import Past  # It is a Memory, of which this class is a part.
        from memkernel.store.past import PastStore

        access = self._access
        store = PastStore(access.store, known_instant(access.clock, time, "The time"))
        return Past(replace(access, store=store), self._searcher.of(store))

    def diff(self, start: When, end: When = "now", **filters: Unpack[FilterOptions]) -> Diff:
        """Each record that the store knew otherwise at `end` than at `start`."""
        from memkernel.curation.history.diff import diff

        return diff(self._access, start, end, filters)

    @routed("id")
    def trace_copies(self, id: str | Record) -> Trace:
        """When a record and its near copies were written, and given to agents in between."""
        from memkernel.curation.history.tracing import trace

        return trace(self._access, self._searcher, checked_id(id))

    def timeline(self, *, by: str | None = None, **filters: Unpack[FilterOptions]) -> Timeline:
        """Changes counted `by` hour, day, week, month or year, with their actors and sources."""
        from memkernel.curation.history.timeline import timeline

        return timeline(self._access, by, filters)
