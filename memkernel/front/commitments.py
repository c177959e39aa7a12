"""`mem.commitments`."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Unpack

from memkernel.curation.publishing import Contents, Exported, publish_file
from memkernel.front.routing import routed
from memkernel.memory.access import Access
from memkernel.memory.commitments import ical, keeping
from memkernel.memory.commitments.keeping import Terms
from memkernel.memory.commitments.results import Commitment, Commitments, DueList
from memkernel.memory.serving import note_served
from memkernel.model.filters import Names
from memkernel.model.records import Ids, Record
from memkernel.model.views import Live


class CommitmentBook:
    """What is owed. Calling it lists the commitments."""

    def __init__(
        self, access: Access, memory: object | None, in_space: Callable[[str], "CommitmentBook"]
    ) -> None:
        self._access, self._memory, self._in = access, memory, in_space

    def __repr__(self) -> str:
        return repr(self())

    def __call__(
        self,
        *,
        state: str = "open",
        owner: str | None = None,
        project: str | None = None,
        overdue: bool | None = None,
        scope: Names = None,
    ) -> Commitments:
        """Overdue first, then by due date. `state` is open, done, cancelled or all."""
        filters: dict[str, Any] = {"state": state, "owner": owner, "project": project}
        filters |= {"overdue": overdue, "scope": scope}
        with self._access.store.read() as tx:
            found = keeping.select(self._access, tx, **filters)
        note_served(self._access, found)
        listing = self._listing(found)
        if self._memory and state == "open":
            listing.live = Live("Board", self._memory, filters)
        return listing

    def due(self, *, scope: Names = None) -> DueList:
        """What is overdue, or due within two working days: five lines at most."""
        with self._access.store.read() as tx:
            due = keeping.due_list(self._access, tx, scope)
        note_served(self._access, due)
        return due

    def add(
        self,
        what: str,
        *,
        scope: str | None = None,
        task: str | None = None,
        **terms: Unpack[Terms],
    ) -> Commitment:
        """Terms: due or trigger, owner ("you", "agent", or who is waited on), project, link."""
        return keeping.add(self._access, what, scope, task, terms)

    @routed("id")
    def edit(self, id: str | Record, what: str | None = None, **terms: Unpack[Terms]) -> Commitment:
        """Change the text or the terms. An empty string clears a term."""
        return keeping.edit(self._access, id, what, terms)

    def reschedule(
        self, id: str | Record, due: Any = None, *, trigger: str | None = None
    ) -> Commitment:
        """Give it another due date, or a trigger in its place."""
        return self.edit(id, due=due, trigger=trigger)

    @routed("ids")
    def done(self, *ids: Ids) -> Commitments:
        return self._listing(keeping.set_state(self._access, ids, "done"), "Done: {}")

    @routed("ids")
    def cancel(self, *ids: Ids) -> Commitments:
        return self._listing(keeping.set_state(self._access, ids, "cancelled"), "Cancelled {}")

    @routed("ids")
    def reopen(self, *ids: Ids) -> Commitments:
        return self._listing(keeping.set_state(self._access, ids, "open"), "Reopened {}")

    def _listing(self, items: Iterable[Commitment], headline: str = "") -> Commitments:
        return Commitments(items, self._export, headline)

    def _export(self, items: Commitments, path: object, events: bool, overwrite: bool) -> Exported:
        access = self._access

        def write(file: Path) -> Contents:
            with access.store.read() as tx:
                # The listing may be older than a forget.
                current = keeping.still_stored(tx, items)
            current = [c for c in current if not events or (c.due and c.state == "open")]
            file.write_bytes(ical.calendar_of(current, access.ring[0], events=events))
            return Contents(len(current), [item.number for item in current])

        return publish_file(access, "calendar", path, write, overwrite=overwrite)
