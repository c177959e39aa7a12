"""The object that a person holds."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from memkernel.front.auditing import Auditing
from memkernel.front.coding import Coding
from memkernel.front.curating import Curating
from memkernel.front.exporting import Exporting
from memkernel.front.graphing import Graphing
from memkernel.front.importing import Importing
from memkernel.front.overseeing import Overseeing
from memkernel.front.reflecting import Reflecting
from memkernel.front.routing import routed
from memkernel.front.sharing import Sharing
from memkernel.front.workspace import Agent
from memkernel.memory import atoms, lifecycle, retrieval
from memkernel.memory.access import Access
from memkernel.memory.atoms import AtomOptions
from memkernel.memory.neighbours import Neighbours
from memkernel.memory.status import Status, status
from memkernel.memory.wide_search import among_all
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import FilterOptions, Names
from memkernel.model.records import History, Ids, Record, Records, checked_id
from memkernel.model.scopes import Place
from memkernel.model.spaces import READERS
from memkernel.model.views import Message
from memkernel.search.embedders import Embedder
from memkernel.search.explain import Explanation, explain
from memkernel.search.request import RecallOptions, Request
from memkernel.store import revisions
from memkernel.store.store import Store

if TYPE_CHECKING:
    from memkernel.evaluation.gold import Gold
    from memkernel.evaluation.results import Evaluation
    from memkernel.evaluation.running import Config


def assemble(
    store: Store, embedder: Embedder | None, *, place: Place, background: bool
) -> "Memory":
    store.finish_erasure()
    neighbours = Neighbours(store, embedder, background=background)
    return Memory(Access.first(neighbours, place), neighbours.first.searcher)


class Memory(
    Reflecting, Coding, Importing, Exporting, Auditing, Graphing, Curating, Overseeing, Sharing
):
    """A store, as a person has it. Safe to share between threads."""

    _was_opened = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<closed store {self.path}>" if self.closed else repr(self.status())

    def _repr_html_(self) -> str | None:
        return None if self.closed else self.status()._repr_html_()

    @property
    def path(self) -> str:
        return self._access.store.driver.location

    @property
    def closed(self) -> bool:
        return self._access.store.closed

    def close(self) -> None:
        """Close the store, with all of its spaces. What `space` gives closes only with that."""
        if self._was_opened or self._access.wide:
            self._access.neighbours.close()

    def status(self) -> Status:
        """Counts, scopes, and the state of the search."""
        return status(self._access)

    def agent(
        self, name: str, *, scopes: Names = None, log_days: int = limits.RECALL_LOG_DAYS
    ) -> Agent:
        """This store for an agent, bound to global, this host and this project, or to `scopes`.

        Its recalls stay in the log for `log_days`. With 0 they are not logged.
        """
        longest = limits.LONGEST_RECALL_LOG_DAYS
        if type(log_days) is not int or not 0 <= log_days <= longest:
            raise BadInput(f"log_days is a whole number from 0 to {longest:,}.")
        actor = f"agent:{limits.checked_text(name, 'The name', 200).strip()}"
        return Agent(replace(self._bound(scopes), actor=actor, log_days=log_days), self._searcher)

    def index(self, *, progress: bool = True, adopt: bool = True) -> int:
        """Fetch the model if need be, and embed all that waits. Returns how many passages.

        If the store's vectors are another model's, `adopt` embeds it all again with this one.
        """
        access = self._access
        done = access.indexer.index(progress=progress, adopt=adopt)
        for space, role in access.neighbours.current().items() if access.wide else ():
            # A team's choice of model is changed only by someone who names the space.
            if role not in READERS:
                done += access.beside(space).indexer.index(progress=progress, adopt=False)
        return done

    def why_not(
        self,
        query: str,
        id: str | Record,
        k: int = 10,
        *,
        agent: Agent | None = None,
        **options: Unpack[RecallOptions],
    ) -> Explanation:
        """Where a record stands in this recall, or in an agent's, and why. Changes nothing."""
        asker = agent or self
        request = asker._request(query, k, options)
        return among_all(asker._access, asker._searcher, request, self._explain(request, id))

    @routed("id")
    def _explain(self, request: Request, id: str | Record) -> Explanation:
        return explain(self._searcher, request, checked_id(id))

    def evaluate(
        self,
        questions: Any,
        *,
        k: int | Iterable[int] = (1, 5, 10),
        configs: "Mapping[str, Config] | None" = None,
        unit: str = "record",
        limit: int | None = None,
        holdout: float = 0,
        seed: int = 0,
        progress: bool = True,
    ) -> "Evaluation":
        """Score recall on labelled questions, or on a LoCoMo or LongMemEval file.

        Each of `configs` is a dictionary of recall's options, which may name another `embedder`,
        or a function from a question to ids. The store is left as it is. A `holdout` share of the
        questions, drawn by `seed`, is scored apart, in `.held_out`.
        """
        from memkernel.evaluation import running

        cutoffs = sorted({limits.checked_count(n, "k") for n in limits.one_or_many(k) or [k]})
        unit = limits.checked_choice(unit, "unit", running.UNITS)
        scratch = partial(assemble, place=self._access.place, background=False)
        run = running.Run(self, scratch, configs or {"default": {}}, cutoffs, unit, progress)
        return running.evaluate(run, questions, limit, holdout, seed)

    def questions(self, path: str | os.PathLike[str]) -> "Gold":
        """A file of labelled questions, to add to, label and check. It need not exist yet."""
        from memkernel.evaluation.gold import Gold

        return Gold(self, self._recall_here, path)

    def set_retrieval(self, config: Mapping[str, Any]) -> Message:
        """Give agents these settings of recall, also those that are running. {} resets them."""
        return retrieval.set_retrieval(self._access, config)

    @routed("id")
    def get(self, id: str | Record) -> Record:
        """A record's latest revision, whatever its status."""
        with self._access.store.read() as tx:
            return self._access.require(tx, [checked_id(id)])[0]

    def records(self, **filters: Unpack[FilterOptions]) -> Records:
        """Every record that passes the filters, oldest first. `status="all"` hides none."""
        wanted = self._access.filter(filters)
        with self._access.store.read() as tx:
            found = sorted(revisions.select(tx, wanted), key=lambda record: record.number)
            return Records(found, " ".join(["{}", *wanted.clock_notes(tx.zone)]))

    def ids(self, prefix: str = "", *, limit: int = 50) -> list[str]:
        """The newest ids that start like this, for completion."""
        start = limits.optional_text(prefix, "The prefix") or ""
        most = min(limits.checked_count(limit, "limit"), sys.maxsize)
        with self._access.store.read() as tx:
            return revisions.ids_starting(tx, start, most)

    @routed("id")
    def history(self, id: str | Record) -> History:
        """Every revision of a record, and of those that it replaced or was replaced by."""
        return lifecycle.history(self._access, id)

    @routed("atom")
    def edit(
        self,
        atom: str | Record,
        text: str | None = None,
        *,
        revision: int | None = None,
        **options: Unpack[AtomOptions],
    ) -> Record:
        """Write a new revision of an atom. Fails if it changed since `atom` or `revision`."""
        return atoms.edit(self._access, atom, text, revision, options)

    @routed("id")
    def pick(self, id: str | Record) -> Records:
        """Settle a conflict: this value supersedes its key's others."""
        return lifecycle.pick(self._access, id)

    @routed("ids")
    def release(self, *ids: Ids) -> Records:
        """Let records out of quarantine."""
        return lifecycle.release(self._access, ids)
