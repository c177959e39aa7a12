"""The preview of a change that reaches into another space."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from memkernel.curation.plans import Applicable
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Shown, View


class Step(NamedTuple):
    record: Record
    effect: str


class SharingPlan(Applicable[Step, Any]):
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
        super().__init__(steps, code, apply)
        self._summary, self._notes = summary, notes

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
