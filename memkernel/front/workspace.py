"""Commitments, the wiki, project state and the brief, which people and agents share."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memkernel.front.handle import Handle
from memkernel.front.routing import routed
from memkernel.memory import recalling
from memkernel.memory.access import Access
from memkernel.memory.recalling import Delivery
from memkernel.memory.serving import note_served, require_served
from memkernel.memory.status import Status, status
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.records import Ids, Record, Records, checked_id
from memkernel.model.scopes import GLOBAL
from memkernel.search.hits import Hits

if TYPE_CHECKING:
    from memkernel.curation.approving import AgentProposal
    from memkernel.front.commitments import CommitmentBook
    from memkernel.front.project import Project
    from memkernel.front.wiki import Wiki
    from memkernel.memory.brief import Brief
    from memkernel.memory.wiki.results import Page


class Workspace(Handle):
    @cached_property
    def commitments(self) -> CommitmentBook:
        from memkernel.front.commitments import CommitmentBook

        return CommitmentBook(self._access, self._for_widgets, lambda to: self._in(to).commitments)

    @cached_property
    def wiki(self) -> Wiki:
        from memkernel.front.wiki import Wiki

        return Wiki(self._access, self._for_widgets, lambda to: self._in(to).wiki)

    @cached_property
    def project(self) -> Project:
        from memkernel.front.project import Project

        return Project(self._access)

    @routed("name", or_path=True)
    def page(self, name: str | Record, *, scope: str | None = None) -> Page:
        """A page, by its path, title, alias or id."""
        return self.wiki.read(name, scope=scope)

    def profile(self, *, scope: Names = None) -> Records:
        """The preferences, constraints and keyed facts that hold here, or in `scope`."""
        from memkernel.memory.brief import profile

        access = self._bound(scope)
        with access.store.read() as tx:
            found = profile(access, tx)
        note_served(access, found)
        return found

    def brief(self, *, budget: int = limits.BRIEF_BYTES, scope: Names = None) -> Brief:
        """What an agent that works here, or in `scope`, is given as a session starts."""
        from memkernel.memory.brief import brief
        from memkernel.memory.projects.state import current_repository

        access = self._bound(scope)
        now = current_repository(access)
        with access.store.read() as tx:
            given = brief(access, tx, now, budget)
        note_served(access, given.records)
        return given

    @property
    def _for_widgets(self) -> Workspace | None:
        """Widgets act as a person, so an agent's results have none."""
        return None if self._access.bound else self

    def _bound(self, scopes: Names) -> Access:
        """This access, narrowed to some scopes: by default global, this host and this project."""
        access = self._access
        if scopes is None and access.bound:
            return access
        given = [None, GLOBAL, "host", "project"] if scopes is None else limits.one_or_many(scopes)
        if not (bound := tuple(dict.fromkeys(map(access.scope, given)))):
            raise BadInput("At least one scope is needed. Give one, or leave the scopes out.")
        return replace(access, bound=bound)


class Agent(Workspace):
    """A store as one agent has it: its own scopes, and nothing quarantined or voted down."""

    def __repr__(self) -> str:
        return f"<{self._access.actor} in {', '.join(self._access.bound)}>"

    @routed("id")
    def get(self, id: str | Record) -> Record:
        """A record that this agent could recall."""
        with self._access.store.read() as tx:
            (record,) = require_served(self._access, tx, [checked_id(id)])
        note_served(self._access, [record])
        return record

    def status(self) -> Status:
        """Counts of what this agent can reach, and the state of the search."""
        return status(self._access)

    def propose_forget(self, ids: Ids | None = None, *, phrase: str | None = None) -> AgentProposal:
        """Ask a person to forget records, or a phrase in them. Nothing changes until one does."""
        from memkernel.curation import approving

        return approving.propose_forget(self._access, ids, phrase)

    def _deliver(
        self, deliver: Delivery, query: str, k: int, task: str | None = None, **options: Any
    ) -> Hits:
        """A recall whose hits `deliver` passes on. Only those count as given to the agent."""
        request = self._request(query, k, options)
        return recalling.recall(self._access, self._searcher, request, task, deliver)
