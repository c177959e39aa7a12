"""The code index on real source: building it, updating it, searching it and drawing it.

python -m benchmarks.code --work DIR [PACKAGE...]
"""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import memkernel

PACKAGES = ("pandas", "networkx", "IPython")
QUERIES = ("read csv", "shortest path", "DataFrame.merge", "complete magic", "get")
RUNS = 7


def timed(work: Callable[[], object], runs: int = RUNS) -> str:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{statistics.median(times) * 1000:,.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="a folder that does not exist")
    parser.add_argument("packages", nargs="*", default=PACKAGES)
    given = parser.parse_args()
    root = given.work / "project"
    for name in given.packages:
        spec = find_spec(name)
        if not (spec and spec.origin):
            parser.error(f"{name} is not installed")
        skipped = shutil.ignore_patterns("__pycache__", "*.so")
        shutil.copytree(Path(spec.origin).parent, root / name, ignore=skipped)
    files = sorted(root.rglob("*.py"), key=lambda file: file.stat().st_size)
    # Nine files in ten are smaller.
    large = files[len(files) * 9 // 10]
    lines = sum(file.read_bytes().count(b"\n") for file in files)

    def change() -> None:
        with large.open("a") as file:
            file.write("\ndef added(): ...\n")
        assert mem.code.update().changed == 1

    # The index reads a file again while its timestamp is very new.
    time.sleep(2)
    with memkernel.open(given.work / "memory.db", create=True, embedder=None, folder=root) as mem:
        mem.remember("DataFrame.merge is slower than concat(), and shortest_path needs weights")
        rows = {
            "First build": timed(mem.code.update, 1),
            "Update, nothing changed": timed(mem.code.update),
            **{f"Search: {q}": timed(lambda q=q: mem.code.search(q)) for q in QUERIES},
            "Show DataFrame.merge": timed(lambda: mem.code.show("DataFrame.merge")),
            "Graph of an atom's code": timed(lambda: mem.graph(limit=300)),
            "Graph with --code": timed(lambda: mem.graph(limit=300, code=True)),
            f"Update, a file of {large.stat().st_size // 1000} KB changed": timed(change),
        }
        size = sum(file.stat().st_size for file in given.work.glob("*-code/*/*"))
        print(mem.code.update(), f"{lines:,} lines of Python; index {size / 1e6:.0f} MB", sep="\n")
    print(*(f"| {name} | {figure} |" for name, figure in rows.items()), sep="\n")
    print(f"Load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
