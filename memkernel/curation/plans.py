"""The preview of a forget."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memkernel.curation.receipts import Receipt, some_ids
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, excerpt

_EFFECTS = {"erase": "erase", "redact": "cut sentences", "relabel": "replace a label"}


@dataclass(frozen=True)
class Item:
    """One record of a plan. It is erased whole, or loses `sentences`, or loses a label."""

    record: Record
    action: str
    sentences: tuple[str, ...] = ()
    note: str = ""

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def text(self) -> str:
        """The text that goes."""
        return self.record.text if self.action == "erase" else " … ".join(self.sentences)

    def passage(self) -> Passage:
        shown = self.record.passage(excerpt(self.text), badges=[self.note] if self.note else [])
        if self.action == "relabel":
            stays = "The text stays. Its speaker, title, tag, scope or source holds the phrase."
            return replace(shown, text=stays)
        return shown


class Plan(Listing[Item]):
    """What a forget would do. Nothing changes until it is applied."""

    frame_columns = ("id", "action", "text", "type", "status", "scope", "revision", "note")

    def __init__(
        self,
        items: Sequence[Item],
        code: str,
        apply: Callable[[str], Receipt],
        *,
        staying: Sequence[str],
        by_phrase: bool,
        block: bool,
    ) -> None:
        super().__init__(sorted(items, key=lambda item: item.action == "relabel"))
        self.code = code
        self._apply = apply
        self._staying = staying
        self._by_phrase = by_phrase
        self._block = block
        self._whole = len(items)

    def apply(self) -> Receipt:
        """Erase for good."""
        if len(self) != self._whole:
            raise BadInput("A slice of a plan cannot be applied. Forget those ids instead.")
        return self._apply(self.code)

    def _row(self, item: Item) -> dict[str, Any]:
        own = {"action": item.action, "text": item.text, "note": item.note}
        return {n: own[n] if n in own else getattr(item.record, n) for n in self.frame_columns}

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "items": super().data(), "staying": list(self._staying)}

    def view(self) -> View:
        rows: Cells = [
            [item.id, _EFFECTS[item.action], item.passage()] for item in self[:ROWS_SHOWN]
        ]
        notes = [*self._cut_note(), *self._remarks()]
        notes.append("Nothing has changed yet. To erase for good, run:")
        command = f"%forget --confirm {self.code}"
        return View(f"Plan {self.code}: {self._summary()}", ["", "", ""], rows, notes, command)

    def _summary(self) -> str:
        actions = Counter(item.action for item in self)
        forms = {
            "erase": "erase {}",
            "redact": "cut sentences from {}",
            "relabel": "replace a label of {}",
        }
        parts = [forms[a].format(counted(actions[a], "record")) for a in forms if actions[a]]
        return ", ".join(parts) or "no record holds this phrase"

    def _remarks(self) -> list[str]:
        remarks = []
        if self._staying and self._by_phrase:
            remarks.append(f"In other scopes, and left alone: {some_ids(self._staying)}.")
        elif self._staying:
            remarks.append(
                f"The text is also inside {some_ids(self._staying)}, which this plan leaves "
                "alone. Forget it as a phrase to reach them."
            )
        if self._by_phrase and self._block:
            remarks.append(
                "The phrase will also be blocked: later atoms that hold it are refused, and later "
                "turns lose those sentences. To decline that, preview again with --no-block."
            )
        return remarks
