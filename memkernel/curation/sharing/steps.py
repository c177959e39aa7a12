"""The preview of a change that reaches into another space."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Shown, View


class Step(NamedTuple):
    record: Record
    effect: str


class SharingPlan(Listing[Step]):
    """Nothing changes until it is applied."""

    frame_columns = ("id", "effect", "type", "scope", "text")
    question = "Or go on now?"

    def __init__(
        self,
        steps: Sequence[Step],
        code: str,
        summary: str,
        notes: Sequence[str],
        apply: Callable[[str], Shown],
    ) -> None:
        super().__init__(steps)
        self.code, self._summary, self._notes, self._apply = code, summary, notes, apply
        self._whole = len(steps)

    def apply(self, confirm: str | None = None) -> Any:
        """Carry the plan out, once. With `confirm`, only if that is its code."""
        if len(self) != self._whole:
            raise BadInput("A slice of a plan cannot be applied. Make a plan of those ids instead.")
        if confirm is not None and str(confirm).strip().lower() != self.code:
            raise Stale("That is not this plan's code. Nothing was changed. Read its preview.")
        return self._apply(self.code)

    def _row(self, item: Step) -> dict[str, Any]:
        own = {name: getattr(item.record, name, None) for name in self.frame_columns}
        return own | {"effect": item.effect}

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "summary": self._summary, "items": super().data()}

    def view(self) -> View:
        rows: Cells = [[r.id, effect, r.passage()] for r, effect in self[:ROWS_SHOWN]]
        notes = [*self._cut_note(), *self._notes, "Nothing has changed yet. To go on, run:"]
        command = f"%memory confirm {self.code}"
        return View(f"Plan {self.code}: {self._summary}", ["", "", ""], rows, notes, command)
