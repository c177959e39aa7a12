"""What people and agents can both do."""

from typing import TYPE_CHECKING, Any, Unpack

from memkernel.memory import atoms, lifecycle, recalling, turns, votes
from memkernel.memory.access import Access
from memkernel.memory.atoms import AtomOptions, Remembered
from memkernel.memory.intake import Report
from memkernel.model.records import Ids, Record, Records
from memkernel.search.hits import Hits
from memkernel.search.recall import Searcher
from memkernel.search.request import RecallOptions, Request

if TYPE_CHECKING:
    from memkernel.curation.approving import AgentProposal


class Handle:
    def __init__(self, access: Access, searcher: Searcher) -> None:
        self._access = access
        self._searcher = searcher

    def remember(
        self,
        text: str,
        *,
        supersedes: Ids | None = None,
        correct: bool = False,
        task: str | None = None,
        **options: Unpack[AtomOptions],
    ) -> Remembered:
        """Store a statement, or return the atom that already says it.

        Options: kind, key, why, tags, scope, at, expires, stated_by, quote, source, source_id.
        Another value for a key is a conflict, unless `correct` or `supersedes` replaces the old.
        A `task` is the tag task:NAME.
        """
        if task is not None:
            options["tags"] = recalling.with_task(options.get("tags"), task)
        return atoms.remember(self._access, text, options, supersedes=supersedes, correct=correct)

    def capture(
        self, said: turns.Turns, /, *, scope: str | None = None, source: str = "capture"
    ) -> Report:
        """Store turns, all or none. Each has text, and may have speaker, session, at, source_id,
        scope and tags. Capturing the same turns again adds nothing.
        """
        return turns.capture(self._access, said, scope, source)

    def recall(
        self, query: str, k: int = 10, *, task: str | None = None, **options: Unpack[RecallOptions]
    ) -> Hits:
        """The `k` records that best answer the query, among those that pass the filters.

        Filters: type, kind, scope, tag, speaker, source, status, since, until, known_at, valid_at.
        Settings: mode ("hybrid" or "keyword"), deep, exact, weights.
        With a `task`, its records come first, and the ids of the others are in `.wider`.
        """
        return recalling.recall(
            self._access, self._searcher, self._request(query, k, options), task
        )

    def _request(self, query: str, k: int, options: Any) -> Request:
        return recalling.request_of(self._access, query, k, options)

    def promote(self, *ids: Ids, to: str, why: str) -> "Records | AgentProposal":
        """Let atoms apply in "project" (out of their task), "host" or "global", for a reason.

        To a scope that an agent is not bound to, this is a proposal that waits for a person.
        """
        from memkernel.curation import approving

        return approving.promote(self._access, ids, to, why)

    def retire(self, *ids: Ids) -> Records:
        """Hide records from recall, reversibly."""
        return lifecycle.retire(self._access, ids)

    def vote(self, id: str | Record, direction: str | int) -> votes.Tally:
        """Vote a record "up" or "down". Two more downs than ups hide it from agents."""
        return votes.vote(self._access, id, direction)
