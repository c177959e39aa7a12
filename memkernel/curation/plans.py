"""What every plan's preview has."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import Located, Record
from memkernel.model.spaces import PERSONAL
from memkernel.model.views import Cells, Listing, View


class Fate(NamedTuple):
    """What a plan does to a record as evidence: it goes, has an `heir`, or moves to a `scope`."""

    name: str
    heir: str | None = None
    scope: str | None = None


class _AboutRecord(Protocol):
    @property
    def record(self) -> Record: ...


Entry = TypeVar("Entry", bound=_AboutRecord)
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# Finds the labelled questions that these fates, by id, would leave without evidence.
Weigher = Callable[[Mapping[str, Fate], Any], Listing[Any]]


def stale(code: str, changed: int) -> Stale:
    return Stale(
        f"Plan {code} is stale: {changed:,} of its records changed or went "
        "since the preview. Nothing was changed. Make a new preview."
    )


class Applicable(Listing[Item], Generic[Item, Outcome]):
    """A saved plan. Nothing changes until it is applied."""

    # What the command asks at a terminal.
    question: ClassVar[str]

    def __init__(self, items: Sequence[Item], code: str, apply: Callable[[str], Outcome]) -> None:
        super().__init__(items)
        self.code, self._apply, self._whole = code, apply, len(items)

    def apply(self, confirm: str | None = None) -> Outcome:
        """Carry the plan out, once. With `confirm`, only if that is its code."""
        if len(self) != self._whole:
            raise BadInput("A slice of a plan cannot be applied. Make a plan of those ids instead.")
        if confirm is not None and str(confirm).strip().lower() != self.code:
            raise Stale("That is not this plan's code. Nothing was changed. Read its preview.")
        return self._apply(self.code)


class Preview(Applicable[Entry, Outcome]):
    """A plan with an entry for each record."""

    def __init__(
        self, items: Sequence[Entry], code: str, apply: Callable[[str], Outcome], weigh: Weigher
    ) -> None:
        super().__init__(items, code, apply)
        self._weigh = weigh

    @property
    def ids(self) -> list[str]:
        return [Located.of(item.record.id, item.record.space) for item in self]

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
        if self and (space := self[0].record.space) != PERSONAL:
            summary += f", in {space}"
        return View(f"Plan {self.code}: {summary}", ["", "", ""], rows, notes, asks and command)
