"""How often off-topic and answerable questions are marked weak, and the rule that marks them."""

import csv
import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.locomo_sets import Case
from memkernel.model.filters import Filter
from memkernel.search import confidence
from memkernel.search.request import Request

# Both files are model-written.
_QUESTIONS = Path(__file__).parent / "questions"
# Doubting a right answer misleads more than passing a wrong one, which the reader can see.
_MISSED_ANSWER_COST = 2
_RIDGE = 2e-5


@dataclass
class Verdict:
    # The kind of store, and the kind of question.
    group: tuple[str, str]
    fold: int
    answerable: bool
    evidence: dict[str, float]
    # True or False where the rule is not consulted: a verbatim hit, or none at all.
    settled: bool | None

    def weak(self, rule: Mapping[str, float]) -> bool:
        if self.settled is not None:
            return self.settled
        return sum(self.evidence[name] * weight for name, weight in rule.items()) < 0


def small_stores() -> list[Case]:
    """Stores of 10 to 50 short atoms, with questions that are often worded quite differently."""
    with (_QUESTIONS / "small_store.tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    cases = []
    for fold, size in enumerate((10, 20, 30, 40, 50)):
        asked = rows[fold::5]
        others = random.Random(fold).sample(
            [row for row in rows if row not in asked], size - len(asked)
        )
        atoms = [{"text": row[0], "source_id": row[0]} for row in asked + others]
        questions = [(question, {row[0]}) for row in asked for question in row[1:]]
        cases.append(Case(f"small-{size}", atoms=atoms, questions=questions))
    return cases


def _questions(cases: list[Case], fold: int) -> dict[tuple[str, bool], list[str]]:
    """A store's questions, by what they are and whether it can answer them."""
    # Each fold has off-topic questions of its own, so that they too are held out.
    off_topic = (_QUESTIONS / "off_topic.txt").read_text(encoding="utf-8").splitlines()[fold::5]
    case = cases[fold]
    own = [question for question, _ in case.questions]
    asked = {("answerable", True): own, ("off-topic", False): off_topic}
    speakers = sorted({turn["speaker"] for turn in case.turns})
    if len(speakers) == 2:
        names = re.compile("|".join(speakers))
        others = [q for c in cases for q, _ in c.questions if c is not case and not names.search(q)]
        asked["answerable, no name", True] = [names.sub("they", question) for question in own]
        asked["off-topic, speaker named", False] = [f"{speakers[0]}: {q}" for q in off_topic]
        asked["about other people", False] = random.Random(fold).sample(others, 100)
    return asked


def verdicts(sets: Mapping[str, list[Case]], work: Path, mode: str) -> Iterator[Verdict]:
    for store, cases in sets.items():
        for fold, case in enumerate(cases):
            with case.open(work) as memory:
                for (kind, answerable), questions in _questions(cases, fold).items():
                    for question in questions:
                        request = Request(question, Filter(), mode=mode)
                        with memory._searcher.search(request) as search:
                            ranking = search.ranking(10)
                            evidence = confidence.evidence(search.signals, ranking)
                        settled = False if confidence.is_verbatim(ranking) else None
                        settled = settled if len(ranking.rows) else True
                        yield Verdict((store, kind), fold, answerable, evidence, settled)


def fit(found: list[Verdict], names: list[str]) -> dict[str, float]:
    """Logistic regression in which each group of questions counts equally."""
    groups = [verdict.group for verdict in found]
    sizes = {group: groups.count(group) for group in set(groups)}
    open_ = [verdict for verdict in found if verdict.settled is None]
    rows = np.array([[verdict.evidence[name] for name in names] for verdict in open_])
    labels = np.array([verdict.answerable for verdict in open_])
    counts = np.array(
        [(_MISSED_ANSWER_COST if v.answerable else 1) / sizes[v.group] for v in open_]
    ) / len(sizes)
    weights = np.zeros(len(names))
    for _ in range(30):
        chances = 1 / (1 + np.exp(-rows @ weights))
        gradient = rows.T @ (counts * (chances - labels)) + _RIDGE * weights
        curvature = (rows.T * (counts * chances * (1 - chances))) @ rows
        weights -= np.linalg.solve(curvature + _RIDGE * np.eye(len(names)), gradient)
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def rates(found: list[Verdict], names: list[str]) -> dict[tuple[str, str], float]:
    """The share marked weak in each group, each fold judged by a rule fitted on the others."""
    folds = {verdict.fold for verdict in found}
    rules = {fold: fit([v for v in found if v.fold != fold], names) for fold in folds}
    marked: dict[tuple[str, str], list[bool]] = {}
    for v in found:
        marked.setdefault(v.group, []).append(v.weak(rules[v.fold]))
    return {group: float(np.mean(marks)) for group, marks in marked.items()}
