"""A recall's options, checked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from numbers import Real
from typing import Any

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Filter, FilterOptions
from memkernel.search.keywords import Frequencies
from memkernel.search.signals import DESCRIPTIONS

MODES = ("hybrid", "keyword")
SETTINGS = ("mode", "deep", "exact", "weights", "half_life")


class RecallOptions(FilterOptions, total=False):
    mode: str
    deep: bool
    exact: bool
    weights: Mapping[str, float]
    half_life: str | timedelta | None


@dataclass
class Request:
    text: str
    wanted: Filter
    k: int = 10
    mode: str = "hybrid"
    deep: bool = False
    # Score every row, however many there are.
    exact: bool = False
    # Weights to use in place of the fitted ones, by signal.
    weights: Mapping[str, float] = field(default_factory=dict)
    # A record gains for being recent, and half as much at this age.
    half_life: timedelta | None = None
    # Leave out what has been voted down.
    trusted: bool = False
    # The frequencies of its terms, if several spaces are searched.
    pooled: Frequencies | None = None
    # The embeddings of this query, which its searches of several spaces share.
    vectors: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.text = limits.checked_text(self.text, "The query", limits.QUERY_CHARACTERS)
        self.k = limits.checked_count(self.k, "k")
        self.mode = limits.checked_choice(self.mode, "mode", MODES)
        if self.deep and self.mode == "keyword":
            raise BadInput("A deep recall needs the model. Drop deep, or drop the keyword mode.")
        if not isinstance(self.weights, Mapping) or not all(map(_is_weight, self.weights.values())):
            raise BadInput('weights maps signals to numbers, as in {"speaker": 0}.')
        self.weights = {
            limits.checked_choice(name, "signal", DESCRIPTIONS): float(weight)
            for name, weight in self.weights.items()
        }


def _is_weight(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
