"""Recall quality on LoCoMo: python -m benchmarks.quality LOCOMO_JSON --work DIR [--fit]"""

import argparse
import json
import math
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import memkernel
from benchmarks import fitting, locomo_sets, weak
from benchmarks.locomo_sets import Case
from benchmarks.report import table
from memkernel.search import weights
from memkernel.search.embedders import OnnxEmbedder
from memkernel.search.terms import query_terms

Sets = Mapping[str, list[Case]]
FITTED_ON = ("turns", "bursts")
SETTINGS: dict[str, tuple[dict[str, float], dict[str, Any], dict[str, Any]]] = {
    # Its weights, then the options of open() and of recall().
    "default": (weights.WITH_MODEL, {}, {}),
    "no model": (weights.KEYWORD_ONLY, {"embedder": None}, {}),
    "deep": (weights.DEEP, {}, {"deep": True}),
}


def collect(sets: Sets, work: Path, setting: str, kind: str) -> list[fitting.Example]:
    _, opening, asking = SETTINGS[setting]
    found = []
    for fold, case in enumerate(sets[kind]):
        case.open(work).close()
        with case.open(work, **opening) as memory:
            found += fitting.examples(memory, case, fold, **asking)
    return found


def scores(memory: memkernel.Memory, case: Case, **options: Any) -> Iterator[tuple[float, float]]:
    """For each question, its Recall@10 and how many seconds it took."""
    for question, evidence in case.questions:
        start = time.perf_counter()
        hits = memory.recall(question, k=10, **options)
        seconds = time.perf_counter() - start
        yield len(evidence & {hit.source_id for hit in hits}) / len(evidence), seconds


@contextmanager
def using(folds: Mapping[str, list[dict[str, float]]], fold: int) -> Iterator[None]:
    """Rank with weights that never saw this conversation."""
    with (
        patch.dict(weights.WITH_MODEL, folds["default"][fold]),
        patch.dict(weights.KEYWORD_ONLY, folds["no model"][fold]),
        patch.dict(weights.DEEP, folds["deep"][fold]),
    ):
        yield


def headline(sets: Sets, work: Path, folds: Mapping[str, list[dict[str, float]]]) -> str:
    rows = []
    for setting, (_, opening, asking) in SETTINGS.items():
        row = {"Setting": setting}
        for kind in (*FITTED_ON, "atoms"):
            found = []
            for fold, case in enumerate(sets[kind]):
                with using(folds, fold), case.open(work, **opening) as memory:
                    found += scores(memory, case, **asking)
            row[kind] = f"{statistics.mean(recall for recall, _ in found):.3f}"
        rows.append(row)
    return table(rows)


def bm25(case: Case) -> Iterator[float]:
    documents = [
        Counter(term for word in atom["text"].split() for term in query_terms(word))
        for atom in case.atoms
    ]
    holders = Counter(term for document in documents for term in document)
    lengths = np.array([document.total() for document in documents])
    damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    for question, evidence in case.questions:
        score = np.zeros(len(documents))
        for term in query_terms(question):
            counts = np.array([document[term] for document in documents])
            rarity = math.log1p((len(documents) - holders[term] + 0.5) / (holders[term] + 0.5))
            score += rarity * counts / (counts + damping)
        best = {case.atoms[n]["source_id"] for n in np.argsort(-score, kind="stable")[:10]}
        yield len(best & evidence) / len(evidence)


def fairness(sets: Sets, work: Path) -> str:
    by_vectors = [e.recall({"meaning": 1}) for e in collect(sets, work, "default", "atoms")]
    shares, waiting = [], []
    for case in sets["mixed"]:
        with case.open(work) as memory:
            hits = [hit for question, _ in case.questions for hit in memory.recall(question)]
        shares.append((sum(h.type == "atom" for h in hits) / len(hits), case.atom_share))
    for case in sets["turns"]:
        waiting += _with_vectors_missing(case, work)
    figures = {
        "Atoms alone, Recall@10 of BM25": np.mean([x for c in sets["atoms"] for x in bm25(c)]),
        "Atoms alone, Recall@10 of vectors": np.mean(by_vectors),
        "Atoms among turns, share of the records": np.mean(shares, axis=0)[1],
        "Atoms among turns, share of the hits": np.mean(shares, axis=0)[0],
        "Evidence found in the last quarter, before it is embedded": np.mean(waiting, axis=0)[0],
        "Evidence found in the last quarter, once it is embedded": np.mean(waiting, axis=0)[1],
    }
    return table([{"Measure": name, "Value": f"{value:.3f}"} for name, value in figures.items()])


def _with_vectors_missing(case: Case, work: Path) -> list[tuple[bool, ...]]:
    path = work / "quality" / "waiting.db"
    path.unlink(missing_ok=True)
    late = case.turns[3 * len(case.turns) // 4 :]
    late_ids = {turn["source_id"] for turn in late}
    with memkernel.open(path, create=True, background=False, zone="UTC") as memory:
        memory.capture(case.turns[: -len(late)], scope="global")
        memory.index(progress=False)
        memory.capture(late, scope="global")
        passes = []
        for _ in range(2):
            passes.append(
                [
                    wanted in {hit.source_id for hit in memory.recall(question)}
                    for question, evidence in case.questions
                    for wanted in sorted(evidence & late_ids)
                ]
            )
            memory.index(progress=False)
    return list(zip(*passes, strict=True))


def ablation(examples: Mapping[str, list[fitting.Example]]) -> str:
    context = ("nearby words", "passage", "among closest", "answers")
    removals = {"nothing": (), **{name: (name,) for name in weights.WITH_MODEL}}
    rows = []
    for label, removed in (removals | {"all four from neighbours": context}).items():
        kept = {name: w for name, w in weights.WITH_MODEL.items() if name not in removed}
        folds = fitting.held_out([e for kind in FITTED_ON for e in examples[kind]], kept)
        recalls = {k: np.mean([e.recall(folds[e.fold]) for e in v]) for k, v in examples.items()}
        weight = weights.WITH_MODEL.get(label, "")
        rows.append(
            {"Without": label, "Weight": f"{weight}"} | {k: f"{r:.3f}" for k, r in recalls.items()}
        )
    return table(rows)


def weak_rates(sets: Sets, work: Path, fitted: dict[str, dict[str, float]]) -> str:
    stores = {k: v for k, v in sets.items() if k != "mixed"} | {
        "10 to 50 atoms": weak.small_stores()
    }
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for name, mode in (("ANSWERED", "hybrid"), ("ANSWERED_BY_KEYWORD", "keyword")):
        found = list(weak.verdicts(stores, work, mode))
        features = list(found[0].evidence)
        fitted[name] = weak.fit(found, features)
        for group, rate in weak.rates(found, features).items():
            row = rows.setdefault(group, {"Store": group[0], "Questions": group[1]})
            row[f"Weak, {mode}"] = f"{rate:.0%}"
    return table(list(rows.values()))


def deep_latency(sets: Sets, work: Path) -> str:
    times = []
    for case in sets["turns"]:
        with case.open(work) as memory:
            asked = replace(case, questions=case.questions[::10])
            times += [seconds for _, seconds in scores(memory, asked, deep=True)]
    return f"Deep recall: median {np.median(times):.2f} s, slowest {max(times):.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--fit", action="store_true", help="also write the fitted weights")
    arguments = parser.parse_args()
    sets, work = locomo_sets.load(arguments.locomo), arguments.work
    print(deep_latency(sets, work), "\n")
    # From here on nothing is timed, and deep recall reads the same turns many times over.
    read, known = OnnxEmbedder.token_vectors, {}

    def read_once(model: OnnxEmbedder, text: str) -> np.ndarray:
        return known[text] if text in known else known.setdefault(text, read(model, text))

    OnnxEmbedder.token_vectors = read_once
    fitted, folds, examples = {}, {}, {}
    for setting, name in zip(SETTINGS, ("WITH_MODEL", "KEYWORD_ONLY", "DEEP"), strict=True):
        examples[setting] = {kind: collect(sets, work, setting, kind) for kind in FITTED_ON}
        training = [e for kind in FITTED_ON for e in examples[setting][kind]]
        fitted[name] = fitting.fit(training, SETTINGS[setting][0])
        folds[setting] = fitting.held_out(training, fitted[name])
        if arguments.fit:
            SETTINGS[setting][0].update(fitted[name])
    print("Recall@10, each conversation held out in turn\n\n" + headline(sets, work, folds), "\n")
    print("Ablation\n\n" + ablation(examples["default"]), "\n")
    print("Fairness\n\n" + fairness(sets, work), "\n")
    print("Questions marked weak\n\n" + weak_rates(sets, work, fitted))
    if arguments.fit:
        weights.FILE.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
