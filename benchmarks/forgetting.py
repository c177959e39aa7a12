"""How long a forget's preview and its erasure with verification take on 100,000 embedded turns.

python -m benchmarks.forgetting STORE   (it works on a copy)
"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import memkernel
from benchmarks.report import table


def main(original: str) -> None:
    rng, rows = random.Random(0), []
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copy(original, Path(folder, "copy.db"))
        with memkernel.open(path, folder=folder, background=False) as mem:
            ids = mem.ids(limit=10**6)
            rng.shuffle(ids)
            cases = {
                "one id, first in its process": lambda: {"ids": ids.pop()},
                "one id": lambda: {"ids": ids.pop()},
                "a phrase": lambda: {"phrase": " ".join(mem.get(ids.pop()).text.split()[:8])},
                "a speaker's name": lambda: {"phrase": "Priya"},
                "1,000 ids": lambda: {"ids": rng.sample(mem.ids(limit=10**6), 1_000)},
            }
            for name, choose in cases.items():
                selector, start = choose(), time.perf_counter()
                plan = mem.forget(**selector)
                previewed = time.perf_counter()
                assert plan.apply().store_clean
                rows.append(
                    {
                        "forget": name,
                        "records": f"{len(plan):,}",
                        "to review": f"{len(plan.suggestions):,}",
                        "preview, s": f"{previewed - start:.2f}",
                        "erase and verify, s": f"{time.perf_counter() - previewed:.2f}",
                    }
                )
    print(table(rows))


if __name__ == "__main__":
    main(sys.argv[1])
