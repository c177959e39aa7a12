"""CPU time of plans, undo and history: python -m benchmarks.curating [--size N]

The store holds invented keyed atoms with random vectors, so no model or data set is needed.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

import memkernel
from benchmarks.report import table
from memkernel.curation.batches import Recording
from memkernel.model.records import Record

RUNS = 10
QUERIES = 200


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    start = time.process_time()
    result = work(*arguments)
    return result, f"{time.process_time() - start:.2f} s"


def sentence(rng: random.Random) -> str:
    return " ".join(f"w{int(100 * rng.paretovariate(0.4)) % 10**6}" for _ in range(12))


def fill(memory: memkernel.Memory, size: int) -> Any:
    rng, recording = random.Random(0), Recording(memory._access, "import")
    for run in range(RUNS):
        now = datetime.now(UTC)
        shared = {"type": "atom", "scope": "global", "at": now, "known_from": now}
        atoms = [
            Record(text=sentence(rng), key=f"k{run}-{n // 2}", source=f"run-{run}", **shared)
            for n in range(size // RUNS)
        ]
        for atom in atoms[1::2]:
            atom.key = None
        recording.access.write_text(atoms, lambda writer, atoms=atoms: writer.add(atoms))
    memory.index(progress=False)
    return recording.batch()


def plans(memory: memkernel.Memory) -> str:
    def ids(run: int) -> list[str]:
        return [atom.id for atom in memory.records(source=f"run-{run}")]

    paired, wrong = ids(1), ids(2)
    pairs = [paired[n : n + 2] for n in range(0, len(paired), 2)]
    rows = []
    for name, make in {
        "retire": lambda: memory.plan_retire(source="run-0"),
        "merge, in pairs": lambda: memory.plan_merge(pairs),
        "correct": lambda: memory.plan_correct({id_: f"{id_} is put right" for id_ in wrong}),
        "re-scope": lambda: memory.plan_rescope(source="run-3", to="other"),
        "revert": lambda: memory.plan_revert(source="run-4"),
    }.items():
        plan, preview = timed(make)
        batch, apply = timed(plan.apply)
        rows.append(
            {"Plan": name, "Preview": preview, "Apply": apply, "Undo": timed(batch.undo)[1]}
        )
    return table(rows)


def recall_time(memory: memkernel.Memory, **options: Any) -> str:
    rng = random.Random(1)
    memory.recall(sentence(rng), **options)
    start = time.process_time()
    for _ in range(QUERIES):
        memory.recall(sentence(rng), **options)
    return f"{1000 * (time.process_time() - start) / QUERIES:.1f} ms"


def history(memory: memkernel.Memory, moment: datetime) -> str:
    then, opening = timed(memory.at, moment)
    times = {
        "open a view": opening,
        "its first recall": timed(then.recall, "w1 w2")[1],
        "a recall in it": recall_time(then),
        "a recall with `valid_at`": recall_time(memory, valid_at=moment),
        "an ordinary recall": recall_time(memory),
        "list all of a view": timed(then.records)[1],
        "a record's history": timed(memory.history, "a1")[1],
        "a diff across the plans and their undos": timed(memory.diff, moment)[1],
        "a timeline": timed(memory.timeline)[1],
    }
    return table([{"History": name, "CPU time": taken} for name, taken in times.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    size, noise = parser.parse_args().size, np.random.default_rng(0)
    settings = {"embedder": lambda texts: noise.normal(size=(len(texts), 384)), "background": False}
    with (
        tempfile.TemporaryDirectory() as folder,
        memkernel.open(Path(folder, "memory.db"), create=True, **settings) as memory,
    ):
        batch = fill(memory, size)
        moment = datetime.now(UTC)
        print(plans(memory), history(memory, moment), sep="\n\n")
        print(f"\nUndoing the import of all {size:,}: {timed(batch.undo)[1]}")


if __name__ == "__main__":
    main()
