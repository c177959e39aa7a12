"""What capture adds to a cell, and how well reflection finds the statements in labelled turns.

python -m benchmarks.capture cells
python -m benchmarks.capture statements development held_out [--model URL#MODEL] [--every N]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import memkernel
from tests.support import Kernel, chatter

_CELLS = {
    "one line": "x = {n} + 1",
    "100 lines": "\n".join(f"value_{i} = len('row {i}') + {{n}}" for i in range(100)),
    "an error": "{{}}['key {n}']",
}
_ROUNDS, _RUNS = 8, 20


def cells(records: int = 2_000) -> None:
    """Round trips to one kernel, with capture off and on in turn."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IPYTHONDIR"] = folder
        with memkernel.open(Path(folder, "m.db"), create=True, background=False) as memory:
            memory.capture(chatter(records))
            memory.index(progress=False)
        with Kernel(folder, "python3") as kernel:
            kernel.ok("%load_ext memkernel\nmem = %memory open m.db\n%recall warm")
            for name, code in _CELLS.items():
                times: dict[bool, list[float]] = {False: [], True: []}
                for round_ in range(2 * _ROUNDS):
                    on = bool(round_ % 2)
                    kernel.ok(f"%config MemoryMagics.fixes = {on}")
                    kernel.ok(f"%memory capture {'on' if on else 'off'}")
                    # What the last round left to embed must not slow this one.
                    kernel.ok("mem.index(progress=False)")
                    for run in range(_RUNS):
                        start = time.perf_counter()
                        kernel.run(code.format(n=round_ * _RUNS + run))
                        times[on].append(1000 * (time.perf_counter() - start))
                added = (
                    f"{measure.__name__} {measure(times[True]) - measure(times[False]):+.2f} ms"
                    for measure in (statistics.median, statistics.mean)
                )
                print(f"{name}: {statistics.median(times[False]):.2f} ms;", ", ".join(added))
    print(f"load {os.getloadavg()[0]:.1f}")


def labelled(name: str) -> list[list[str]]:
    lines = (Path(__file__).parent / "statements" / f"{name}.tsv").read_text().splitlines()
    return [line.replace("\\n", "\n").split("\t") for line in lines if not line.startswith("#")]


def statements(name: str, model: str = "none", show: bool = False, every: int = 1) -> Counter[str]:
    """Each turn is a session of its own. A proposal is right if its kind is the turn's label."""
    rows = labelled(name)[::every]
    turns = [{"speaker": by, "text": text, "session": n} for n, (_, by, text) in enumerate(rows)]
    with (
        tempfile.TemporaryDirectory() as folder,
        memkernel.open(Path(folder, "m.db"), create=True, embedder=None) as memory,
    ):
        memory.capture(turns)
        dropped, proposed = memory.reflect(model=model).dropped, memory.proposed()
    kinds = {int(proposal.turn.session or 0): proposal.kind for proposal in proposed}
    for n, (label, _, text) in enumerate(rows):
        if show and kinds.get(n, "none") != label:
            print(f"  {label}, but {kinds.get(n, 'none')}: {text!r}")
    return Counter(
        turns=len(rows),
        statements=sum(label != "none" for label, _, _ in rows),
        proposed=len(kinds),
        right=sum(rows[n][0] == kind for n, kind in kinds.items()),
        **dropped,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("cells", "statements"))
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--model", default="none")
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="read only each nth turn")
    given = parser.parse_args()
    if given.what == "cells":
        cells()
    for own in given.sets:
        print(own, dict(statements(own, given.model, given.show, given.every)))
