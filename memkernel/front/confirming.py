"""Applying a saved plan, whatever its action."""

from collections.abc import Callable
from typing import TypeVar

from memkernel.front.handle import Handle
from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.store import plans

Method = TypeVar("Method", bound=Callable[..., Shown])

# For each action that plans are saved under, the method of `Memory` that applies one.
_APPLIERS: dict[str, Callable[..., Shown]] = {}


def applies(action: str) -> Callable[[Method], Method]:
    """Mark a method `(self, code)` as the one that claims, applies and finishes such a plan."""

    def register(method: Method) -> Method:
        _APPLIERS[action] = method
        return method

    return register


class Confirming(Handle):
    def confirm(self, code: str) -> Shown:
        """Apply the plan that has this code. A forget gives a receipt, and most others a batch."""
        with self._access.store.read() as tx:
            plan = plans.load(tx, code)
        if plan.action not in _APPLIERS:
            raise BadInput(f"Plan {plan.code} was made by a newer memkernel. Upgrade this one.")
        return _APPLIERS[plan.action](self, plan.code)
