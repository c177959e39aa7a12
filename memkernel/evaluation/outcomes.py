"""The metrics of one question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memkernel.evaluation.questions import Question


class Returned(NamedTuple):
    # One of them was superseded, retired, expired or not yet known.
    stale: bool
    # One is from another scope. None if the question names no scope.
    leaks: bool | None
    characters: int


@dataclass(frozen=True)
class Outcome:
    """One question under one configuration. Ids are those that were scored."""

    config: str
    question: Question
    expected: tuple[str, ...]
    forbidden: tuple[str, ...]
    returned: tuple[str, ...]
    confident: bool
    milliseconds: float
    results: Returned

    @property
    def ranks(self) -> list[int | None]:
        """Where each expected id was returned."""
        return [self.returned.index(i) + 1 if i in self.returned else None for i in self.expected]

    def metrics(self, cutoffs: Sequence[int]) -> dict[str, float]:
        scores: dict[str, float] = {}
        if self.expected:
            ranks = [rank for rank in self.ranks if rank]
            found = {k: sum(rank <= k for rank in ranks) for k in cutoffs}
            scores |= {f"hit@{k}": float(found[k] > 0) for k in cutoffs}
            scores |= {f"recall@{k}": found[k] / len(self.expected) for k in cutoffs}
            scores |= {f"all@{k}": float(found[k] == len(self.expected)) for k in cutoffs}
            scores["MRR"] = 1 / min(ranks) if ranks else 0.0
        else:
            scores["false hits"] = float(self.confident)
        if self.forbidden:
            scores["forbidden hits"] = float(not set(self.forbidden).isdisjoint(self.returned))
        scores["stale hits"] = float(self.results.stale)
        if self.results.leaks is not None:
            scores["scope leaks"] = float(self.results.leaks)
        return scores | {"characters": self.results.characters}
