"""What a recall returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from memkernel.model.records import PUBLIC_FIELDS, Record
from memkernel.model.views import (
    EXCERPT_CHARACTERS,
    ROWS_SHOWN,
    Bar,
    Cells,
    Listing,
    Passage,
    View,
    counted,
    excerpt,
)
from memkernel.search.signals import DESCRIPTIONS
from memkernel.search.terms import matching_spans
from memkernel.store.driver import SpaceState


@dataclass(slots=True, repr=False, kw_only=True, eq=False)
class Hit(Record):
    """A record that a query found. Its `parts` sum to its `score`."""

    rank: int = 0
    score: float = 0
    parts: Mapping[str, float] = field(default_factory=dict)
    weak: bool = False
    # The part of `text` that matched best, for texts of more than one passage.
    span: tuple[int, int] = (0, 0)
    terms: Sequence[str] = ()

    def data(self) -> dict[str, Any]:
        own = {"rank": self.rank, "score": self.score, "weak": self.weak}
        return own | Record.data(self) | {"parts": dict(self.parts)}

    def highlighted(self, badges: Sequence[str] = ()) -> Passage:
        start, end = self.span
        shown = self.text
        if len(shown) > EXCERPT_CHARACTERS:
            marks = matching_spans(self.text[start:end], self.terms)
            shown = excerpt(self.text, start + _densest(marks))
        return self.passage(shown, matching_spans(shown, self.terms), badges)

    def view(self) -> View:
        return View(
            f"{self.id} is hit {self.rank}, with a score of {self.score:.2f}",
            ["signal", "part", "what it measures"],
            score_rows(self.parts),
            lead=self.highlighted(["weak"] if self.weak else []),
        )


def score_rows(*sides: Mapping[str, float]) -> Cells:
    """A row for each signal, with a bar for each side, in the order of the first."""
    scale = max((abs(part) for side in sides for part in side.values()), default=0)
    names = dict.fromkeys(name for side in sides for name in side)
    return [
        [name, *(Bar(side.get(name, 0), scale) for side in sides), DESCRIPTIONS[name]]
        for name in sorted(names, key=lambda name: -sides[0].get(name, 0))
    ]


def _densest(marks: list[tuple[int, int]]) -> int:
    starts = [start for start, _ in marks]
    width = EXCERPT_CHARACTERS // 2
    return max(starts, key=lambda at: sum(at <= other < at + width for other in starts), default=0)


class Scales(NamedTuple):
    """What the scores of one space's hits are relative to."""

    coverage: float = 1
    cosine: float = 0
    # The highest cosines, best first, and the weight of a lead over the last of them.
    nearest: Sequence[float] = ()
    lead_weight: float = 0


class Hits(Listing[Hit]):
    frame_columns = ("rank", "score", "weak", "space", *PUBLIC_FIELDS, "parts")

    def __init__(
        self, hits: Iterable[Hit], *, searched: int, mode: str, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(hits)
        self.mode = mode
        self.scales = Scales()
        # Of the snapshot that was searched.
        self.state: SpaceState | None = None
        self.searched = searched
        self.notes = notes

    @property
    def weak(self) -> bool:
        """True if nothing was found that looks like an answer."""
        return all(hit.weak for hit in self)

    def without(self, unwanted: Callable[[Hit], bool]) -> Self:
        self._items = [hit for hit in self if not unwanted(hit)]
        return self

    def _row(self, item: Hit) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        searched = f"{counted(self.searched, 'passage')} searched by {self.mode}"
        scale = max((hit.score for hit in self), default=0)
        rows: Cells = [
            [hit.id, hit.highlighted(), Bar(hit.score, scale)] for hit in self[:ROWS_SHOWN]
        ]
        found = counted(len(self), "weak hit" if self.weak else "hit") if self else "No match"
        advice = ": nothing here looks like an answer" if self and self.weak else ""
        notes = [*self._cut_note(), *self.notes]
        return View(f"{found}{advice} · {searched}", ["id", "memory", "score"], rows, notes)
