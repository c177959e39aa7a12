"""The result of an evaluation: every outcome, to sum up and to compare."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from memkernel.curation.publishing import checked_path, replace_text
from memkernel.evaluation.comparisons import FEWEST_TO_SEPARATE, Comparison, Regression, Regressions
from memkernel.evaluation.outcomes import Outcome
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.views import Cells, Listing, View, counted
from memkernel.search.explain import Explanation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_RESAMPLES = 4_000
# Shown only if there are any. The table has them all.
_FAULTS = ("stale hits", "scope leaks")


class Evaluation(Listing[Outcome]):
    """An outcome for each configuration and question. The first configuration is the baseline."""

    def __init__(
        self,
        outcomes: Iterable[Outcome],
        cutoffs: Sequence[int],
        notes: Sequence[str],
        method: dict[str, Any],
        explain: Callable[[Outcome, str], Explanation],
        given: Mapping[str, Any],
        held_out: "Evaluation | None" = None,
    ) -> None:
        super().__init__(outcomes)
        self._cutoffs = cutoffs
        self.notes = notes
        self.method = method
        self._explain, self._given = explain, given
        self._held_out = held_out

    def __getitem__(self, index: Any) -> Any:
        """By a configuration's name, its part of the evaluation."""
        if not isinstance(index, str):
            return super().__getitem__(index)
        given = {index: self._given.get(index)}
        held = self._held_out and self._held_out[index]
        return Evaluation(
            self._of(index), self._cutoffs, [], self.method, self._explain, given, held
        )

    @property
    def held_out(self) -> "Evaluation":
        """The questions that were kept apart, to confirm a choice that was made on the others."""
        if self._held_out is None:
            raise BadInput("No question was held out. Evaluate with holdout=0.3.")
        return self._held_out

    @property
    def config(self) -> Any:
        """The one configuration, as it was given."""
        if len(self._given) > 1:
            raise BadInput(f"Pick a configuration first, as in runs[{self.configs[0]!r}].config.")
        return next(iter(self._given.values()))

    @property
    def configs(self) -> list[str]:
        return list(dict.fromkeys(outcome.config for outcome in self))

    def _row(self, item: Outcome) -> dict[str, Any]:
        asked = {"question": item.question.text, "group": item.question.group}
        ids = {"expected": item.expected, "returned": item.returned, "ms": item.milliseconds}
        return {"config": item.config} | asked | item.metrics(self._cutoffs) | ids

    def summary(self) -> dict[str, dict[str, float]]:
        """For each configuration: the mean of each metric, and its latency."""
        return {config: self._summary(self._of(config)) for config in self.configs}

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame.from_dict(self.summary(), orient="index")

    def by(self, column: str = "group") -> "pd.DataFrame":
        """Mean metrics for each group of questions."""
        grouped = self.df.groupby(
            [limits.checked_choice(column, "column", ["group"]), "config"], dropna=False
        )
        return grouped.mean(numeric_only=True).assign(questions=grouped.size())

    def compare(
        self, config: str | None = None, baseline: str | None = None, *, metric: str | None = None
    ) -> Comparison:
        metric, pairs = self._pairs(config, baseline, metric)
        changes = np.array([change for _, _, change in pairs])
        values, counts = np.unique(changes, return_counts=True)
        draws = np.random.default_rng(0).multinomial(
            len(changes), counts / len(changes), _RESAMPLES
        )
        low, high = np.quantile(draws @ values / len(changes), [0.025, 0.975]).tolist()
        signs = (int(np.count_nonzero(found)) for found in (changes > 0, changes < 0, changes == 0))
        after, before, _ = pairs[0]
        return Comparison(
            after.config, before.config, metric, float(changes.mean()), low, high, *signs
        )

    def regressions(
        self, config: str | None = None, baseline: str | None = None, *, metric: str | None = None
    ) -> Regressions:
        """The questions on which `config` does worse than `baseline`, worst first."""
        _, pairs = self._pairs(config, baseline, metric)
        return Regressions(
            Regression(after.question, before, after, change, self._explain)
            for after, before, change in sorted(pairs, key=lambda pair: pair[2])
            if change < 0
        )

    def plot(self) -> "Figure":
        """Recall at each cut-off, and each configuration's difference from the baseline."""
        from memkernel.evaluation.plot import draw

        depths = range(1, max(self._cutoffs) + 1)
        curves = {
            config: [self._summary(self._of(config), [k])[f"recall@{k}"] for k in depths]
            for config in self.configs
        }
        return draw(curves, self._comparisons())

    def data(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "notes": list(self.notes),
            "summary": self.summary(),
            "comparisons": [comparison.data() for comparison in self._comparisons()],
            "outcomes": super().data(),
        } | ({"held_out": self._held_out.data()} if self._held_out else {})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the method, the metrics and every outcome as JSON. It holds no memory text."""
        text = json.dumps(self.data(), indent=2, ensure_ascii=False)
        replace_text(checked_path(path), text + "\n")

    def view(self) -> View:
        summary = self.summary()
        first = next(iter(summary.values()), {})
        columns = [
            name
            for name in first
            if not name.startswith(("all@", "characters"))
            and (name not in _FAULTS or any(own[name] for own in summary.values()))
        ]
        rows: Cells = [
            [config, *(f"{own[n]:.1f}" if "ms" in n else f"{own[n]:.3f}" for n in columns)]
            for config, own in summary.items()
        ]
        asked = counted(len(self) // max(len(summary), 1), "question")
        notes = [*(repr(comparison) for comparison in self._comparisons()), *self.notes]
        return View(f"Scored on {asked}", ["", *columns], rows, notes)

    def _of(self, config: str) -> list[Outcome]:
        if config not in self.configs:
            raise BadInput(f"No configuration is named {config!r}. Use: {', '.join(self.configs)}.")
        return [outcome for outcome in self if outcome.config == config]

    def _summary(self, outcomes: list[Outcome], cutoffs: Sequence[int] = ()) -> dict[str, float]:
        scores: dict[str, list[float]] = {}
        for outcome in sorted(outcomes, key=lambda outcome: not outcome.expected):
            for name, value in outcome.metrics(cutoffs or self._cutoffs).items():
                scores.setdefault(name, []).append(value)
        median, p95 = np.percentile(
            [outcome.milliseconds for outcome in outcomes], [50, 95]
        ).tolist()
        return {n: fmean(values) for n, values in scores.items()} | {
            "median ms": median,
            "p95 ms": p95,
        }

    def _comparisons(self) -> list[Comparison]:
        baseline, *others = self.configs or [""]
        paired = [c for c in others if len(self._of(c)) == len(self._of(baseline))]
        return [self.compare(config, baseline) for config in paired]

    def _pairs(
        self, config: str | None, baseline: str | None, metric: str | None
    ) -> tuple[str, list[tuple[Outcome, Outcome, float]]]:
        if len(self.configs) < 2:
            raise BadInput("A comparison needs two configurations. Evaluate with a second one.")
        config = config or next(name for name in self.configs[::-1] if name != baseline)
        baseline = baseline or next(name for name in self.configs if name != config)
        if not metric:
            # Where both find nearly everything, only the order of their hits can tell them apart.
            found, ordered = (
                self._pairs(config, baseline, name)
                for name in (f"recall@{max(self._cutoffs)}", "MRR")
            )
            few, many = (sum(change != 0 for *_, change in own[1]) for own in (found, ordered))
            return ordered if few < FEWEST_TO_SEPARATE <= many else found
        pairs = []
        for after, before in zip(self._of(config), self._of(baseline), strict=True):
            now, was = after.metrics(self._cutoffs), before.metrics(self._cutoffs)
            if metric in now:
                pairs.append((after, before, now[metric] - was[metric]))
        if not pairs:
            known = ", ".join(name for name in self.summary()[config] if "ms" not in name)
            raise BadInput(f"Unknown metric {metric!r}. Use one of: {known}.")
        return metric, pairs
