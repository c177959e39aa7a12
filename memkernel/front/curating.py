"""Changing records in bulk, and taking that back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from memkernel.front.confirming import Confirming, applies
from memkernel.front.history import LookingBack
from memkernel.front.routing import routed
from memkernel.model.filters import FilterOptions, Names
from memkernel.store.store import PLAIN_PLAN, WORDED_PLAN

if TYPE_CHECKING:
    from memkernel.curation.batches import Batch, Batches
    from memkernel.curation.curating import CurationPlan
    from memkernel.curation.reverting import RunOptions


class Curating(Confirming, LookingBack):
    @routed("ids")
    def plan_retire(self, *ids: object, **filters: Unpack[FilterOptions]) -> CurationPlan:
        """Preview retiring records: ids, records, a DataFrame, a finding, or those of a filter."""
        from memkernel.curation import proposals

        return self._desk.plan(proposals.retire(self._access, ids, filters))

    @routed("groups", "keep")
    def plan_merge(
        self, *groups: object, keep: object = None, **filters: Unpack[FilterOptions]
    ) -> CurationPlan:
        """Preview merging each group into one of its records. The others stay in its history.

        `keep` is the ids that stay, "oldest" or "newest". By default the first of a group stays,
        unless another expires later.
        """
        from memkernel.curation import proposals

        return self._desk.plan(proposals.merge(self._access, groups, filters, keep))

    @routed("groups", "keep")
    def plan_resolve(
        self, *groups: object, keep: object = None, **filters: Unpack[FilterOptions]
    ) -> CurationPlan:
        """Preview settling conflicts: `keep` supersedes its group and its key's other values."""
        from memkernel.curation import proposals

        return self._desk.plan(proposals.resolve(self._access, groups, filters, keep))

    @routed("ids")
    def plan_correct(self, ids: object, text: str | None = None) -> CurationPlan:
        """Preview replacing atoms by `text`, or by the texts of a dictionary or a DataFrame."""
        from memkernel.curation import proposals

        return self._desk.plan(proposals.correct(self._access, ids, text))

    @routed("ids")
    def plan_rescope(
        self, *ids: object, to: str | None = None, **filters: Unpack[FilterOptions]
    ) -> CurationPlan:
        """Preview moving records `to` another scope."""
        from memkernel.curation import proposals

        return self._desk.plan(proposals.rescope(self._access, ids, filters, to))

    def plan_revert(self, **run: Unpack[RunOptions]) -> CurationPlan:
        """Preview taking back what a source, session or actor wrote, perhaps between two times.

        What it superseded comes back. Records that others have changed since are left alone.
        """
        from memkernel.curation import reverting

        return self._desk.plan(reverting.revert(self._access, run))

    def plan(self, code: str, *, text: Names = None) -> CurationPlan:
        """The waiting plan that has this code. Another process's may need its `text` again."""
        own = self._holding(code)
        return own._desk.reopen(own._saved(code, text).code)

    @applies(PLAIN_PLAN)
    @applies(WORDED_PLAN)
    def _curate(self, code: str) -> Batch:
        return self._desk.apply(code)

    def batches(self) -> Batches:
        """Every batch of changes, newest first."""
        from memkernel.curation import batches

        return batches.listing(self._access)

    def undo(self, batch: object) -> Batch:
        """Take back a batch, given as itself or by its code. Later edits are kept and listed."""
        from memkernel.curation import batches

        return batches.undo(self._holding(getattr(batch, "code", batch))._access, batch)
