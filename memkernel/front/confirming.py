"""Applying a saved plan, whatever its action."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from memkernel.front.handle import Handle
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.views import Listing, Shown
from memkernel.store import plans, spaces
from memkernel.store.store import WORDED_PLAN

if TYPE_CHECKING:
    from memkernel.curation.curating import Desk
    from memkernel.curation.plans import Fate


Method = TypeVar("Method", bound=Callable[..., Shown])

# For each action that plans are saved under, the method of `Memory` that applies one.
_APPLIERS: dict[str, Callable[..., Shown]] = {}


def applies(action: str) -> Callable[[Method], Method]:
    """Mark a method `(self, code)` as the one that claims, applies and finishes such a plan."""

    def register(method: Method) -> Method:
        _APPLIERS[action] = method
        return method

    return register


def _weigh(access: Access, fates: Mapping[str, Fate], questions: Any) -> Listing[Any]:
    from memkernel.evaluation.impact import impact

    return impact(access, fates, questions)


class Confirming(Handle):
    @cached_property
    def _desk(self) -> Desk:
        from memkernel.curation.curating import Desk

        return Desk(self._access, partial(_weigh, self._access))

    def confirm(self, code: str, *, text: Names = None) -> Shown:
        """Apply the plan that has this code. A forget gives a receipt, and most others a batch.

        A correction or a new scope that another process planned needs its `text` again.
        """
        own = self._holding(code)
        plan = own._saved(code, text)
        if plan.action not in _APPLIERS:
            raise BadInput(f"Plan {plan.code} was made by a newer memkernel. Upgrade this one.")
        return _APPLIERS[plan.action](own, plan.code)

    def _holding(self, code: object) -> Self:
        """This store, in the space that has the plan or batch with this code."""
        if self._access.store.moment or not isinstance(code, str):
            return self
        with self._access.store.read() as tx:
            for space in (
                [] if not tx.state.others or plans.is_used(tx, code) else spaces.others(tx)
            ):
                with tx.beside(space) as other:
                    if plans.is_used(other, code):
                        break
            else:
                return self
        return self._in(space.name)

    def _saved(self, code: str, text: Names) -> plans.SavedPlan:
        with self._access.store.read() as tx:
            plan = plans.load(tx, code)
        if text is not None and plan.action == WORDED_PLAN:
            words = {limits.checked_text(given, "text") for given in limits.one_or_many(text)}
            self._desk.hold(plan.code, words)
        return plan
