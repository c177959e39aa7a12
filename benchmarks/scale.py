"""Accuracy and pauses at scale: python -m benchmarks.scale LOCOMO_JSON --work DIR"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

import memkernel
from benchmarks.corpus import SCOPES, Corpus
from benchmarks.report import table
from benchmarks.workspace import Workspace

QUERIES = 200


def approximation(work: Workspace, size: int) -> str:
    queries = work.corpus.queries(5 * QUERIES)[-QUERIES:]
    settings = {"default": {}, "in one scope": {"scope": SCOPES[0]}, "keyword": {"mode": "keyword"}}
    rows = []
    with work.scratch("memkernel", size) as folder, memkernel.open(folder / "memory.db") as memory:
        for name, options in settings.items():
            shares = []
            for query in queries:
                quick, exact = (memory.recall(query, exact=e, **options) for e in (False, True))
                if exact:
                    shares.append(len({h.id for h in quick} & {h.id for h in exact}) / len(exact))
            rows.append({"Recall": name, "Share of the exact top ten": f"{np.mean(shares):.3f}"})
    return table(rows)


def pauses(work: Workspace) -> str:
    """How a cell of pure Python fares while 2,000 records are embedded behind it."""

    def cell() -> float:
        start = time.perf_counter()
        sum(n * n for n in range(100_000))
        return 1000 * (time.perf_counter() - start)

    with (
        work.scratch("memkernel", 0) as folder,
        memkernel.open(folder / "memory.db", create=True) as memory,
    ):
        memory.index(progress=False)
        idle = [cell() for _ in range(200)]
        memory.capture(list(work.corpus.turns(2_000)))
        busy = [cell() for _ in range(600)]
        before, start = memory.status().waiting, time.perf_counter()
        time.sleep(4)
        rate = (before - memory.status().waiting) / (time.perf_counter() - start)
    return (
        f"A cell of {statistics.median(idle):.1f} ms takes {statistics.median(busy):.1f} ms "
        f"during background embedding, and {max(busy):.1f} ms at worst. "
        f"Between cells the background embeds {rate:.0f} records/s."
    )


def sustained_writes(work: Workspace) -> str:
    """Writes with no pause between them, until the last one has its vector."""
    texts = [turn["text"] for turn in work.corpus.turns(1_000, "write")]
    with work.scratch("memkernel", 1_000) as folder:
        with memkernel.open(folder / "memory.db") as memory:
            memory.recall("load the model")
            start = time.perf_counter()
            for text in texts:
                memory.remember(text)
        each = 1000 * (time.perf_counter() - start) / len(texts)
    return f"{len(texts):,} writes in a row take {each:.1f} ms each, embedding included."


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    work = Workspace(arguments.work, Corpus(arguments.locomo))
    print(f"Approximation at {arguments.size:,} records\n\n{approximation(work, arguments.size)}\n")
    print(pauses(work))
    print(sustained_writes(work))


if __name__ == "__main__":
    main()
