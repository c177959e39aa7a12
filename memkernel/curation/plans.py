"""What every plan's preview has, and the preview of a forget."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from memkernel.curation.receipts import Receipt, some_ids
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import Record
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, excerpt


class Fate(NamedTuple):
    """What a plan does to a record as evidence: it goes, has an `heir`, or moves to a `scope`."""

    name: str
    heir: str | None = None
    scope: str | None = None


class _AboutRecord(Protocol):
    @property
    def record(self) -> Record: ...


Entry = TypeVar("Entry", bound=_AboutRecord)
Outcome = TypeVar("Outcome")
# Finds the labelled questions that these fates, by id, would leave without evidence.
Weigher = Callable[[Mapping[str, Fate], Any], Listing[Any]]


def stale(code: str, changed: int) -> Stale:
    return Stale(
        f"Plan {code} is stale: {changed:,} of its records changed or went "
        "since the preview. Nothing was changed. Make a new preview."
    )


class Preview(Listing[Entry], Generic[Entry, Outcome]):
    """A saved plan, an entry for each record. Nothing changes until it is applied."""

    # What the command asks at a terminal.
    question: ClassVar[str]

    def __init__(
        self, items: Sequence[Entry], code: str, apply: Callable[[str], Outcome], weigh: Weigher
    ) -> None:
        super().__init__(items)
        self.code = code
        self._apply, self._weigh = apply, weigh
        self._whole = len(items)

    @property
    def ids(self) -> list[str]:
        return [item.record.id for item in self]

    def apply(self, confirm: str | None = None) -> Outcome:
        """Carry the plan out, once. With `confirm`, only if that is its code."""
        if len(self) != self._whole:
            raise BadInput("A slice of a plan cannot be applied. Make a plan of those ids instead.")
        if confirm is not None and str(confirm).strip().lower() != self.code:
            raise Stale("That is not this plan's code. Nothing was changed. Read its preview.")
        return self._apply(self.code)

    def impact(self, questions: Any) -> Listing[Any]:
        """The labelled questions, given as for `evaluate`, that would lose their evidence."""
        fates = {item.record.id: fate for item in self if (fate := self._fate(item))}
        return self._weigh(fates, questions)

    @abstractmethod
    def _fate(self, item: Entry) -> Fate | None: ...

    @abstractmethod
    def _own_columns(self, item: Entry) -> dict[str, Any]: ...

    def _row(self, item: Entry) -> dict[str, Any]:
        own = self._own_columns(item)
        return {n: own[n] if n in own else getattr(item.record, n) for n in self.frame_columns}

    def _previewed(
        self, summary: str, rows: Cells, notes: list[str], asks: str, command: str
    ) -> View:
        notes = [*notes, f"Nothing has changed yet. {asks}"] if asks else notes
        return View(f"Plan {self.code}: {summary}", ["", "", ""], rows, notes, asks and command)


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


class Plan(Preview[Item, Receipt]):
    """What a forget would do. Nothing changes until it is applied."""

    frame_columns = ("id", "action", "text", "type", "status", "scope", "revision", "note")
    question = "Or erase for good now?"

    def __init__(
        self,
        items: Sequence[Item],
        code: str,
        apply: Callable[[str], Receipt],
        weigh: Weigher,
        *,
        staying: Sequence[str],
        by_phrase: bool,
        block: bool,
    ) -> None:
        super().__init__(
            sorted(items, key=lambda item: item.action == "relabel"), code, apply, weigh
        )
        self._staying = staying
        self._by_phrase = by_phrase
        self._block = block

    def _fate(self, item: Item) -> Fate | None:
        return {"erase": Fate("erased"), "redact": Fate("cut")}.get(item.action)

    def _own_columns(self, item: Item) -> dict[str, Any]:
        return {"action": item.action, "text": item.text, "note": item.note}

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "items": super().data(), "staying": list(self._staying)}

    def view(self) -> View:
        rows: Cells = [
            [item.id, _EFFECTS[item.action], item.passage()] for item in self[:ROWS_SHOWN]
        ]
        notes = [*self._cut_note(), *self._remarks()]
        command = f"%forget --confirm {self.code}"
        return self._previewed(self._summary(), rows, notes, "To erase for good, run:", command)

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
