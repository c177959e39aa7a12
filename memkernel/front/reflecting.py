"""Reflection."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from memkernel.front.handle import Handle
from memkernel.model.filters import FilterOptions
from memkernel.model.records import Records
from memkernel.model.views import Message

if TYPE_CHECKING:
    from memkernel.reflection.corrections import Amendment
    from memkernel.reflection.proposals import Proposal, Proposals
    from memkernel.reflection.review import ProposalReview
    from memkernel.reflection.running import Reflection

    Chosen = str | Proposal | Sequence[str | Proposal]


class Reflecting(Handle):
    def reflect(
        self,
        *,
        model: str | None = None,
        limit: int | None = None,
        again: bool = False,
        **filters: Unpack[FilterOptions],
    ) -> Reflection:
        """Propose atoms and commitments from unread turns, record sessions, and count reuse.

        `model` is "URL#MODEL" or "none"; by default MEMKERNEL_MODEL, else none.
        Filters: scope, source, since, until.
        """
        from memkernel.reflection import running

        return running.reflect(self._access, model, limit, again, filters)

    def proposed(self, state: str = "waiting") -> Proposals:
        """Reflection's proposals that are "waiting", "accepted" or "rejected", or "all"."""
        from memkernel.reflection import proposals

        with self._access.store.read() as tx:
            return proposals.Proposals(proposals.listed(tx, state))

    def review_proposed(self) -> ProposalReview:
        """The waiting proposals in the review widget."""
        from memkernel.reflection.review import ProposalReview

        return ProposalReview(self._access, self)

    def accept(self, *chosen: Chosen, text: str | None = None) -> Records:
        """Store proposals, all or none. One may be given a `text` of your own."""
        from memkernel.reflection import proposals

        return proposals.accept(self._access, chosen, text)

    def reject(self, *chosen: Chosen) -> Message:
        """Drop proposals. The same words are not proposed again in their scope."""
        from memkernel.reflection import proposals

        return proposals.overrule(self._access, chosen, reject=True)

    def reopen(self, *chosen: Chosen) -> Message:
        """Let proposals wait again. What accepting them stored is retired."""
        from memkernel.reflection import proposals

        return proposals.overrule(self._access, chosen, reject=False)

    def instructions(
        self, file: str | os.PathLike[str] | None = None, *, confirm: str | None = None
    ) -> Amendment | Message:
        """Repeated corrections as a diff to AGENTS.md. Only its code, as `confirm`, writes it."""
        from memkernel.reflection import corrections

        if confirm is not None:
            return corrections.apply(self._access, file, confirm)
        with self._access.store.read() as tx:
            return corrections.offered(self._access, tx, file)
