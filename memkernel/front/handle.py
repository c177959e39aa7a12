"""What people and agents can both do."""

from typing import TYPE_CHECKING, Any, Self, Unpack

from memkernel.front.routing import routed
from memkernel.memory import atoms, lifecycle, recalling, retrieval, tasks, turns, votes
from memkernel.memory.access import Access
from memkernel.memory.atoms import AtomOptions, Remembered
from memkernel.memory.intake import Report
from memkernel.model.errors import BadInput
from memkernel.model.records import Ids, Record, Records
from memkernel.model.spaces import typed_name
from memkernel.search.hits import Hits
from memkernel.search.recall import Searcher
from memkernel.search.request import RecallOptions, Request
from memkernel.store import spaces
from memkernel.store.rewinding import refuse_write
from memkernel.store.store import Space

if TYPE_CHECKING:
    from memkernel.curation.approving import Promotion


class Handle:
    def __init__(self, access: Access, searcher: Searcher) -> None:
        self._access = access
        self._searcher = searcher
        self._spaces: dict[Space, Self] = {}

    @property
    def _present(self) -> Access:
        if self._access.store.moment:
            refuse_write()
        return self._access

    def _in(self, name: object) -> Self:
        """This person or agent, in that space alone."""
        if self._access.store.moment:
            raise BadInput("A view of the past is of one space. Choose the space, then the time.")
        with self._access.neighbours.first.store.read() as tx:
            # An agent that a person has put in a space may name that one.
            elsewhere = typed_name(name) != self._access.store.space.name
            space = spaces.named(tx, name, trusted=elsewhere and bool(self._access.bound))
        if space == self._access.store.space and not self._access.wide:
            return self
        # It is kept, because it knows the phrases of its waiting plans.
        if space not in self._spaces:
            access = self._access.beside(space)
            self._spaces[space] = type(self)(access, access.searcher)
        return self._spaces[space]

    @routed("supersedes")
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
            options["tags"] = tasks.with_task(options.get("tags"), task)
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
        Settings: mode ("hybrid" or "keyword"), deep, exact, weights, half_life.
        Hits from your other spaces have ids such as lab/a17.
        With a `task`, its records come first, and the ids of the others are in `.wider`.
        """
        return recalling.recall(
            self._access, self._searcher, self._request(query, k, options), task
        )

    def _recall_here(self, query: str, k: int, **options: Any) -> Hits:
        return self._searcher.recall(self._request(query, k, options))

    def _request(self, query: str, k: int, options: Any) -> Request:
        return retrieval.request_of(self._access, query, k, options)

    @routed("ids")
    def promote(self, *ids: Ids, to: str, why: str) -> "Promotion":
        """Let atoms apply in "project" (out of their task), "host" or "global", for a reason.

        With the name of a shared space, it previews copying records of any type there.
        To a space, or a scope that it is not bound to, an agent only proposes; a person decides.
        """
        from memkernel.curation import approving

        return approving.promote(self._access, ids, to, why)

    @routed("ids")
    def retire(self, *ids: Ids) -> Records:
        """Hide records from recall, reversibly."""
        return lifecycle.retire(self._access, ids)

    @routed("id")
    def vote(self, id: str | Record, direction: str | int) -> votes.Tally:
        """Vote a record "up" or "down". Two more downs than ups hide it from agents."""
        return votes.vote(self._access, id, direction)
