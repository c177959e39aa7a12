"""The audit on pairs of freely worded statements: python -m benchmarks.audit_pairs --work DIR"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.audit import COPIES, POSSIBLE, stored
from benchmarks.audit_faults import FOLDER, Planted
from benchmarks.report import table

_COUNTED = {
    "Paraphrases merged by default": ("same", COPIES),
    "– or offered as possible": ("same", (*COPIES, POSSIBLE)),
    "– called conflicts": ("same", ("conflicts",)),
    "Near misses merged by default": ("diff", COPIES),
    "– offered as possible": ("diff", (POSSIBLE,)),
}


def read_pairs(path: Path) -> Iterator[tuple[str, str, str]]:
    """A line is a label and two statements, or a fact, its paraphrase and its near miss."""
    for line in path.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            first, second, third = line.split("\t")
            if first in ("same", "diff"):
                yield first, second, third
            else:
                yield from (("same", first, second), ("diff", first, third))


def measure(work: Path, path: Path, judge: Any = None) -> tuple[dict[str, str], list[str]]:
    """The figures, and a line for each mistake. Each pair has a scope of its own."""
    pairs = list(read_pairs(path))
    planted = [Planted(text, n, label) for n, (label, *own) in enumerate(pairs) for text in own]
    raised: list[set[str]] = [set() for _ in pairs]
    with stored(work, planted, [f"pair-{atom.claim}" for atom in planted]) as memory:
        audit: Any = memory.audit(rule=[*COPIES, POSSIBLE, "conflicts"], judge=judge)
        for finding in audit:
            raised[planted[int(finding.members[0].source_id)].claim].add(finding.rule)
    figures, mistakes = {}, []
    for name, (label, rules) in _COUNTED.items():
        hits = {n: bool(raised[n] & {*rules}) for n, pair in enumerate(pairs) if pair[0] == label}
        figures[name] = f"{sum(hits.values())} of {len(hits)}"
        wanted = label == "same" and "conflicts" not in rules
        mistakes += ["\t".join([name, *pairs[n][1:]]) for n, hit in hits.items() if hit != wanted]
    return figures, mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(FOLDER.glob("pairs_*.tsv")))
    parser.add_argument("--work", type=Path, required=True, help="where the stores are kept")
    parser.add_argument("--judge", help="an inference model's name or folder")
    parser.add_argument("--show", action="store_true", help="print mistakes")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    rows = {name: {"": name} for name in _COUNTED}
    for path in given.files:
        figures, mistakes = measure(given.work, path, given.judge)
        for name, figure in figures.items():
            rows[name][path.stem.removeprefix("pairs_")] = figure
        if given.show:
            print("\n".join(mistakes))
    print(table(list(rows.values())))


if __name__ == "__main__":
    main()
