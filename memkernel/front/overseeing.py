"""What agents have recalled, and what they propose."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from memkernel.front.confirming import applies
from memkernel.front.forgetting import Forgetting
from memkernel.model.records import Records
from memkernel.model.views import Message
from memkernel.store.store import RECALLS_PLAN

if TYPE_CHECKING:
    from memkernel.curation.approving import AgentProposal, AgentProposals
    from memkernel.curation.forget_plans import Plan
    from memkernel.evaluation.recalls import RecallFilters, Recalls


class Overseeing(Forgetting):
    def recalls(self, *ids: str, **filters: Unpack[RecallFilters]) -> Recalls:
        """Agents' logged recalls, oldest first: all, those with these ids, or those that pass.

        Filters: agent, via, task, since, until, containing (in the query), returned (an id).
        """
        from memkernel.evaluation import recalls
        from memkernel.evaluation.replaying import Stage

        return recalls.select(Stage(self._access, self._searcher), ids, filters)

    @applies(RECALLS_PLAN)
    def _erase_recalls(self, code: str) -> Message:
        from memkernel.curation import logged

        return logged.apply(self._access, code)

    def proposals(self) -> AgentProposals:
        """The forgets and promotions that agents have asked for, and that wait for a person."""
        from memkernel.curation import approving

        return approving.waiting(self._access)

    def approve(self, proposal: str | AgentProposal) -> Plan | Records:
        """Carry out a promotion, or preview a forget. That one waits until its plan is applied."""
        from memkernel.curation import approving

        outcome = approving.approve(self._access, proposal)
        return outcome if isinstance(outcome, Records) else self.forget(**outcome)

    def decline(self, proposal: str | AgentProposal) -> Message:
        """Drop a proposal, and leave its records as they are."""
        from memkernel.curation import approving

        return approving.decline(self._access, proposal)
