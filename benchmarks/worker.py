"""Runs one system in its own interpreter, and times there the calls that the harness sends."""

import os
import pickle
import resource
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from benchmarks.corpus import Turn
from benchmarks.systems import Hit, K, Setup, open_store


class Commands:
    """What the harness can ask of a worker. Times are in seconds."""

    def open(self, folder: str, setup: Setup, models: str) -> None:
        self._store = open_store(folder, setup, models)

    def build(self, turns: list[Turn], vectors: str | None = None) -> None:
        import numpy as np

        self._store.load(turns, np.load(vectors) if vectors else None)

    def search(self, queries: list[str]) -> list[list[Hit]]:
        return [self._store.search(query) for query in queries]

    def time_searches(
        self, queries: list[str], scope: str | None = None, writes: Sequence[Turn] = ()
    ) -> list[float]:
        """Time each query, after an untimed write if `writes` are given."""
        times = []
        for number, query in enumerate(queries):
            if writes:
                self._store.write(writes[number])
            start = perf_counter()
            hits = self._store.search(query, scope)
            times.append(perf_counter() - start)
            if len(hits) != K or not all(hit.text for hit in hits):
                raise RuntimeError(f"Expected {K} texts for {query!r}, got {hits}")
        return times

    def time_writes(self, turns: list[Turn]) -> list[float]:
        times = []
        for turn in turns:
            start = perf_counter()
            self._store.write(turn)
            times.append(perf_counter() - start)
        return times

    def time_load(self, turns: list[Turn]) -> float:
        """Time a bulk load up to the first search, since a system may index lazily."""
        start = perf_counter()
        self._store.load(turns)
        hits = self._store.search(max((turn["text"] for turn in turns[-10:]), key=len))
        elapsed = perf_counter() - start
        if not hits:
            raise RuntimeError("The loaded records were not found")
        return elapsed

    def tidy(self) -> None:
        self._store.tidy()

    def close(self) -> None:
        self._store.close()

    def peak_bytes(self) -> int:
        if sys.platform == "linux":
            # There, getrusage would include the peak of the process that started this one.
            status = Path("/proc/self/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0]) * 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    def download(self, models: str) -> None:
        from benchmarks.systems import minilm

        minilm.download(models)

    def embed(self, texts: list[str], models: str, target: str) -> None:
        import numpy as np

        from benchmarks.systems.minilm import MiniLM

        np.save(target, MiniLM(models, "fp32", threads=1)(texts))

    def versions(self, packages: list[str]) -> dict[str, str]:
        return {package: version(package) for package in packages}


def main() -> None:
    # Replies get stdout to themselves; what a library prints goes to the log.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    commands = Commands()
    while True:
        try:
            name, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        pickle.dump(getattr(commands, name)(*arguments), replies)
        replies.flush()


if __name__ == "__main__":
    main()
