"""How one configuration fares against another."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from memkernel.evaluation.outcomes import Outcome
from memkernel.evaluation.questions import Question
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, Shown, View, counted
from memkernel.search.explain import Explanation

FEWEST_TO_SEPARATE = 6


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """`config` less `baseline`, question by question, with a 95% bootstrap interval."""

    config: str
    baseline: str
    metric: str
    difference: float
    low: float
    high: float
    wins: int
    losses: int
    ties: int

    @property
    def significant(self) -> bool:
        # Five wins out of five happen by chance more than one time in twenty.
        return not self.low <= 0 <= self.high and self.wins + self.losses >= FEWEST_TO_SEPARATE

    def data(self) -> dict[str, Any]:
        return asdict(self) | {"significant": self.significant}

    def view(self) -> View:
        asked = counted(self.wins + self.losses + self.ties, "question")
        better = self.config if self.difference > 0 else self.baseline
        verdict = f"{better} is better" if self.significant else f"{asked} cannot separate them"
        sentence = (
            f"{self.config} against {self.baseline}: {self.metric} {self.difference:+.3f} "
            f"(95% interval {self.low:+.3f} to {self.high:+.3f}); wins {self.wins}, "
            f"losses {self.losses}, ties {self.ties}. Verdict: {verdict}."
        )
        return View(notes=[sentence])


@dataclass(frozen=True)
class Regression:
    question: Question
    before: Outcome
    after: Outcome
    change: float
    explain: Callable[[Outcome, str], Explanation] = field(repr=False)

    def why_not(self) -> Explanation:
        """Explain the expected record that fell furthest, on the store as it is now."""
        bottom = len(self.after.returned) + len(self.before.returned) + 1
        ranks = zip(self.after.ranks, self.before.ranks, self.after.expected, strict=True)
        _, id_ = max(((now or bottom) - (was or bottom), id_) for now, was, id_ in ranks)
        return self.explain(self.after, id_)


class Regressions(Listing[Regression]):
    frame_columns = ("question", "group", "change", "expected", "ranks_before", "ranks_after")

    def _row(self, item: Regression) -> dict[str, Any]:
        values = (item.question.text, item.question.group, item.change, item.after.expected)
        ranks = (item.before.ranks, item.after.ranks)
        return dict(zip(self.frame_columns, (*values, *ranks), strict=True))

    def view(self) -> View:
        def ranks(outcome: Outcome) -> str:
            return ", ".join(str(rank or "–") for rank in outcome.ranks[:8])

        rows: Cells = [
            [Passage(r.question.text), f"{r.change:+.2f}", ranks(r.before), ranks(r.after)]
            for r in self[:ROWS_SHOWN]
        ]
        columns = ["question", "change", "ranks before", "ranks after"]
        worse = counted(len(self), "question") if self else "No question"
        return View(f"{worse} got worse", columns, rows, self._cut_note())
