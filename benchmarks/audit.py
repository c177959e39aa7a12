"""The audit's accuracy and speed: python -m benchmarks.audit --work DIR [--locomo LOCOMO_JSON]"""

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import blake2b
from itertools import combinations, count
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

import memkernel
from benchmarks.audit_faults import EXACT, NEAR, Faults, Planted, plant
from benchmarks.report import table
from memkernel.memory.intake import Report, take_in
from memkernel.model.records import IMPORT, Record
from memkernel.store.revisions import source_identity

COPIES = ("exact copies", "near copies", "paraphrases")
POSSIBLE = "possible paraphrases"
_WORDS = 2**16
_START = datetime(2026, 10, 1, tzinfo=UTC)


def load(
    memory: memkernel.Memory, planted: Sequence[Planted], scopes: Sequence[str] = (), first: int = 0
) -> None:
    """Store atoms as an import does. Unlike `remember`, that keeps their copies."""
    records = [
        Record(
            type="atom",
            kind="fact",
            text=atom.text,
            scope=scopes[n] if scopes else "global",
            at=(at := _START + timedelta(days=32 * n / len(planted))),
            known_from=at,
            actor=IMPORT,
            source=atom.source,
            source_id=str(first + n),
            identity=source_identity("planted", "", str(first + n)),
        )
        for n, atom in enumerate(planted)
    ]
    take_in(memory._access, records, Report("planted"))


def word_vectors(texts: list[str]) -> Any:
    """Stands in for the model at scale: texts are close if they share words."""
    rows = ([crc32(word.encode()) % _WORDS for word in text.split()] for text in texts)
    return [_word_table()[own].sum(axis=0) for own in rows]


@cache
def _word_table() -> Any:
    return np.random.default_rng(0).standard_normal((_WORDS, 384), np.float32)


def stored(
    work: Path, planted: Sequence[Planted], scopes: Sequence[str] = (), embedder: Any = "default"
) -> memkernel.Memory:
    """A store of these atoms with their embeddings. It is built once, and kept in `work`."""
    name = blake2b(repr((planted, scopes, embedder == "default")).encode(), digest_size=6)
    path = work / f"audit-{name.hexdigest()}.db"
    now = _START + timedelta(days=33)
    memory = memkernel.open(
        path, create=True, embedder=embedder, background=False, clock=lambda: now
    )
    load(memory, planted, scopes)
    memory.index(progress=False)
    return memory


def _joined(groups: Sequence[Sequence[int]]) -> Callable[[int], int]:
    """The group that each atom ends up in, once overlapping groups are merged."""
    parent: dict[int, int] = {}

    def root(atom: int) -> int:
        while parent.get(atom, atom) != atom:
            atom = parent[atom]
        return atom

    for first, *rest in groups:
        for atom in rest:
            parent[root(atom)] = root(first)
    return root


def score(audit: Any, planted: Sequence[Planted]) -> tuple[dict[str, Any], list[str]]:
    """The figures, and a line for each mistake."""

    def groups(*rules: str) -> list[list[int]]:
        return [[int(r.source_id) for r in f.members] for f in audit if f.rule in rules]

    def claim_pairs(found: list[list[int]]) -> set[tuple[int, int]]:
        claims = (sorted({planted[n].claim for n in group}) for group in found)
        return {pair for own in claims for pair in combinations(own, 2)}

    facts = {atom.claim: n for n, atom in enumerate(planted) if atom.role == "fact"}
    said = {a.claim: a.text for a in planted if a.role not in ("exact", "near", "paraphrase")}
    mistakes: list[str] = []

    def note(kind: str, pairs: set[tuple[int, int]]) -> int:
        pairs = {(a, b) for a, b in pairs if said[a] != said[b]}
        mistakes.extend(f"{kind}: {said[a]} | {said[b]}" for a, b in sorted(pairs))
        return len(pairs)

    sure, either = _joined(groups(*COPIES)), _joined(groups(*COPIES, POSSIBLE))
    totals, found, offered = Counter[str](), Counter[str](), 0
    for n, atom in enumerate(planted):
        if atom.role in ("exact", "near", "paraphrase"):
            totals[atom.role] += 1
            found[atom.role] += (hit := sure(n) == sure(facts[atom.claim]))
            offered += either(n) == either(facts[atom.claim])
            mistakes += [] if hit else [f"missed copy: {said[atom.claim]} | {atom.text}"]
    pairs = {
        role: {(a.origin, a.claim) for a in planted if a.role == role}
        for role in ("conflict", "near miss", "unsure")
    }
    near = {pair for own in pairs.values() for pair in own}
    flagged = claim_pairs(groups("conflicts")) - pairs["unsure"]
    right = len(flagged & pairs["conflict"])
    note("missed conflict", pairs["conflict"] - flagged)
    note("false conflict", flagged - pairs["conflict"])
    figures = {
        "Planted duplicates": totals.total(),
        "Duplicates found": f"{found.total() / totals.total():.3f}",
        **{f"– {role}": f"{found[role] / totals[role]:.3f}" for role in sorted(totals)},
        "– with possible paraphrases": f"{offered / totals.total():.3f}",
        "Planted near misses and conflicts": len(near),
        "– called duplicates": note("false copy", claim_pairs(groups(*COPIES))),
        "– called possible paraphrases": note(
            "false possible", claim_pairs(groups(POSSIBLE)) & near
        ),
        "Planted conflicts": len(pairs["conflict"]),
        "– recall": f"{right / len(pairs['conflict']):.3f}",
        "– precision": f"{right / max(len(flagged), 1):.3f}",
    }
    wrongly = 0
    for role, rule in (("log", "log-like templates"), ("prompt", "restated prompt")):
        caught = Counter(planted[n].role == role for group in groups(rule) for n in group)
        wrongly += caught[False]
        if total := sum(atom.role == role for atom in planted):
            figures[f"{role.title()} lines found"] = f"{caught[True] / total:.3f}"
    return figures | {"Facts called logs or prompts": wrongly}, mistakes


def observations(path: Path) -> list[tuple[str, str]]:
    """LoCoMo's observations, each with its conversation."""
    return [
        (sample["sample_id"], text)
        for sample in json.loads(path.read_text())
        for session in sample["observation"].values()
        for own in session.values()
        for text, _ in own
    ]


def _altered(rng: random.Random, text: str, cast: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Edits that make a real sentence say something else."""
    if match := re.match(r"(\w+ (?:is|was|has been|can|will))( .*)", text):
        yield "conflict", f"{match[1]} not{match[2]}"
    if match := re.search(r"\b(?:\d+|two|three|four|five)\b", text):
        other = str(int(match[0]) + rng.randint(1, 3)) if match[0].isdigit() else "seven"
        yield "conflict", text[: match.start()] + other + text[match.end() :]
    first, second = cast
    swap = {first: second, second: first}
    if (swapped := re.sub(rf"\b(?:{first}|{second})\b", lambda m: swap[m[0]], text)) != text:
        yield "near miss", swapped


def planted_in(real: Sequence[tuple[str, str]], seed: int) -> tuple[list[Planted], list[str]]:
    rng, claims = random.Random(seed), count()
    planted, scopes = [], []
    for scope, text in dict.fromkeys(real):
        openers = Counter(own.split()[0] for name, own in real if name == scope)
        fact = Planted(text, next(claims), "fact")
        role, edits = rng.choice([("exact", EXACT), ("near", NEAR), ("near", NEAR)])
        own = [fact, Planted(rng.choice(edits)(rng, text), fact.claim, role)]
        if changes := list(_altered(rng, text, [name for name, _ in openers.most_common(2)])):
            role, changed = rng.choice(changes)
            own += (
                []
                if (scope, changed) in real
                else [Planted(changed, next(claims), role, fact.claim)]
            )
        planted += own
        scopes += [scope] * len(own)
    return planted, scopes


def cpu_seconds(memory: memkernel.Memory, **options: Any) -> str:
    """The median of three audits."""
    times = []
    for _ in range(3):
        start = time.process_time()
        memory.audit(**options)
        times.append(time.process_time() - start)
    return f"{sorted(times)[1]:.2f}"


def accuracy(
    work: Path, locomo: Path | None, sets: Sequence[str], *, mistakes: bool, judge: str | None
) -> str:
    cases = {
        name: (plant(faults := Faults.named(name), 10_000, seed=1), [], {name: faults.prompt})
        for name in sets
    }
    if locomo:
        cases["planted in LoCoMo"] = (*planted_in(observations(locomo), seed=1), {})
    columns = {}
    for name, (planted, scopes, prompts) in cases.items():
        with stored(work, planted, scopes) as memory:
            figures, wrong = score(memory.audit(prompts=prompts, judge=judge), planted)
            seconds = cpu_seconds(memory, prompts=prompts)
        columns[name] = {"Atoms": len(planted), **figures, "CPU seconds": seconds}
        if mistakes:
            print("\n".join(wrong))
    names = dict.fromkeys(row for figures in columns.values() for row in figures)
    return table([{"": n, **{c: str(f.get(n, "")) for c, f in columns.items()}} for n in names])


def speed(work: Path) -> str:
    faults = Faults.named("development")

    def family(size: int, text: Callable[[int], str]) -> list[Planted]:
        return [Planted(text(n), n, "flood") for n in range(size)]

    stores = {"100,000 planted atoms": plant(faults, 100_000, seed=1)}
    for size in (5_000, 20_000):
        stores[f"{size:,} exact copies"] = family(size, lambda n: "Ines likes green tea.")
        stores[f"{size:,} near copies"] = family(
            size,
            lambda n: (
                "Ines " + "".join(("really ", "also ")[int(b)] for b in f"{n:b}") + "likes tea."
            ),
        )
        stores[f"{size:,} that differ in a number"] = family(size, lambda n: f"The dose is {n} mg.")
    rows = []
    for name, planted in stores.items():
        with stored(work, planted, embedder=word_vectors) as memory:
            seconds = cpu_seconds(memory, prompts={"prompt": faults.prompt})
        rows.append({"Store": name, "CPU seconds": seconds})
    return table(rows)


def real_text(work: Path, locomo: Path, *, show: bool, judge: str | None) -> str:
    real = observations(locomo)
    planted = [Planted(text, n, "fact") for n, (_, text) in enumerate(real)]
    with stored(work, planted, [scope for scope, _ in real]) as memory:
        audit = memory.audit(judge=judge)
    if show:
        print("\n".join(map(repr, audit)))
    rows = [
        {
            "Rule": own[0].rule,
            "Findings": str(len(own)),
            "Records": str(sum(len(f.ids) for f in own)),
        }
        for own in audit.by_rule()
    ]
    return f"{len(real):,} observations of LoCoMo, as they are\n\n{table(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the stores are kept")
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--sets", nargs="*", default=["development", "held_out"])
    parser.add_argument("--only", choices=["accuracy", "speed", "real"])
    parser.add_argument("--judge", help="an inference model's name or folder; never timed")
    parser.add_argument("--show", action="store_true", help="print mistakes and real findings")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if given.only in (None, "accuracy"):
        print(
            accuracy(given.work, given.locomo, given.sets, mistakes=given.show, judge=given.judge)
        )
    if given.only in (None, "real") and given.locomo:
        print(real_text(given.work, given.locomo, show=given.show, judge=given.judge))
    if given.only in (None, "speed"):
        print(speed(given.work))


if __name__ == "__main__":
    main()
