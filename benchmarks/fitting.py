"""Fitting the ranking's weights with a softmax loss, on the signals that recall computes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import memkernel
from benchmarks.locomo_sets import Case
from memkernel.model.filters import Filter
from memkernel.search.deep import CANDIDATES
from memkernel.search.request import Request

_RIDGE = 0.3
_STEPS = 25


@dataclass
class Example:
    """One question: every row's signals, and each row's share of the evidence."""

    fold: int
    signals: dict[str, np.ndarray]
    target: np.ndarray

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        zeros = np.zeros(len(self.target), np.float32)
        return np.stack([self.signals.get(name, zeros) for name in names], axis=1)

    def recall(self, weights: Mapping[str, float], k: int = 10) -> float:
        scores = self.matrix(list(weights)) @ np.array(list(weights.values()), np.float32)
        return float(self.target[np.argsort(-scores, kind="stable")[:k]].sum())


def examples(
    memory: memkernel.Memory, case: Case, fold: int, *, deep: bool = False
) -> list[Example]:
    """With `deep`, only the candidates that a deep recall reads again."""
    source_ids = {record.number: record.source_id for record in memory.records()}
    found = []
    for question, evidence in case.questions:
        with memory._searcher.search(Request(question, Filter(), exact=True, deep=deep)) as search:
            index = search.signals.index
            if deep:
                ranking = search.ranking(10)
                rows = ranking.rows[:CANDIDATES]
                signals = {name: values[:CANDIDATES] for name, values in ranking.table.items()}
            else:
                rows = np.arange(len(index))
                signals = search.signals.of(rows)
        relevant = np.array([source_ids[n] in evidence for n in index.record.values[rows].tolist()])
        if len(rows):
            found.append(Example(fold, signals, (relevant / len(evidence)).astype(np.float32)))
    return found


def fit(training: Sequence[Example], start: Mapping[str, float]) -> dict[str, float]:
    """Newton's method. The loss is convex, so the result does not depend on `start`."""
    names = list(start)
    rows = np.concatenate([example.matrix(names) for example in training])
    target = np.concatenate([example.target for example in training])
    sizes = np.array([len(example.target) for example in training])
    firsts = np.cumsum(sizes) - sizes
    mass = np.add.reduceat(target, firsts)

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = rows @ weights.astype(np.float32)
        scores -= np.maximum.reduceat(scores, firsts).repeat(sizes)
        scores -= np.log(np.add.reduceat(np.exp(scores), firsts)).repeat(sizes)
        return float(_RIDGE * weights @ weights / 2 - target @ scores), np.exp(scores)

    weights = np.array(list(start.values()))
    loss, chances = evaluate(weights)
    for _ in range(_STEPS):
        weighted = rows * chances[:, None]
        means = np.add.reduceat(weighted, firsts)
        gradient = mass @ means - target @ rows + _RIDGE * weights
        curvature = (weighted * mass.repeat(sizes)[:, None]).T @ rows - (means.T * mass) @ means
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(names)), gradient)
        if gradient @ step < 0.01:
            break
        while (trial := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        weights, (loss, chances) = weights - step, trial
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def held_out(training: Sequence[Example], start: Mapping[str, float]) -> list[dict[str, float]]:
    """For each fold, the weights fitted on the other folds."""
    start = fit(training, start)
    folds = sorted({example.fold for example in training})
    return [fit([e for e in training if e.fold != fold], start) for fold in folds]
