"""The CPU time and peak memory of exports, their imports, backup and restore.

    python -m benchmarks.exporting STORE

The store is copied first. Each step runs in a process of its own.
"""

import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

import memkernel

# What is measured, the store that it is done to, and the call.
STEPS = {
    "Export JSON Lines": ("store", lambda mem, at: mem.export(at / "all.jsonl")),
    "Import it into an empty store": ("empty", lambda mem, at: mem.import_(at / "all.jsonl")),
    "Import it again": ("empty", lambda mem, at: mem.import_(at / "all.jsonl")),
    "Undo that import": ("empty", lambda mem, _: mem.batches()[0].undo()),
    "Export CSV": ("store", lambda mem, at: mem.export(at / "all.csv")),
    "Import it as a table": ("rows", lambda mem, at: mem.import_(at / "all.csv", format="table")),
    "Import its texts as atoms from a DataFrame": (
        "atoms",
        lambda mem, at: mem.import_(pd.read_csv(at / "all.csv", usecols=["text", "scope"])),
    ),
    "Export those as Markdown": ("atoms", lambda mem, at: mem.export(at / "folder")),
    "Import it unedited": ("atoms", lambda mem, at: mem.import_(at / "folder")),
    "Export GraphML": ("store", lambda mem, at: mem.export(at / "all.graphml")),
    "Back up": ("store", lambda mem, at: mem.backup(at / "backup.db")),
    "Forget a record that they all hold": (
        "store",
        lambda mem, _: mem.forget(mem.ids()[0]).apply(),
    ),
    "Forget a phrase, searching them all": (
        "store",
        lambda mem, _: mem.forget(phrase="zq").apply(),
    ),
    "Preview a restore and apply it": (
        "store",
        lambda mem, at: mem.restore(at / "backup.db").apply(),
    ),
    "The same into a new store": ("new", lambda mem, at: mem.restore(at / "backup.db").apply()),
}


def measure(step: str, folder: Path) -> tuple[float, float]:
    store, call = STEPS[step]
    with memkernel.open(folder / f"{store}.db", create=True, embedder=None) as mem:
        start = time.process_time()
        call(mem, folder)
        seconds = time.process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(store: str) -> None:
    print("| Step | CPU seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(store, Path(folder, "store.db"))
        for step in STEPS:
            with ProcessPoolExecutor(1) as pool:
                seconds, megabytes = pool.submit(measure, step, Path(folder)).result()
            print(f"| {step} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
