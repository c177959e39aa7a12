"""Measure memkernel's speed beside its peers: python -m benchmarks.speed LOCOMO_JSON --work DIR"""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from benchmarks import report
from benchmarks.corpus import SCOPES, Corpus
from benchmarks.report import Result
from benchmarks.systems import Setup
from benchmarks.workspace import PEERS, Call, SystemFailedError, Workspace, note

SMALL = 1_000
BY_KEYWORD = 20_000
EMBEDDED = 2_000
PER_ROUND = 20  # also how often LanceDB's documentation advises compacting after writes
WARM_UP = 2  # untimed calls that open a round, as the other systems have emptied the CPU's caches
BATCH = WARM_UP + PER_ROUND
AT_SCALE = ("memkernel", "lancedb", "chroma")
OURS = Setup("memkernel", "int8")

T = TypeVar("T")


@dataclass
class Run:
    work: Workspace
    systems: list[str]
    size: int
    rounds: int

    def setups(self, among: Sequence[str] = ("memkernel", *PEERS)) -> list[Setup]:
        """Each peer runs with both models and thread counts; the report keeps its better count."""
        chosen = [system for system in among if system in self.systems]
        return [OURS] * ("memkernel" in chosen) + [
            Setup(system, model, threads)
            for system in chosen
            if system in PEERS
            for model in ("fp32", "int8")
            for threads in sorted({1, min(os.cpu_count() or 1, 4)})
        ]

    @contextmanager
    def opened(self, sizes: dict[Setup, int]) -> Iterator[dict[Setup, Call]]:
        """Start a worker per setup, each on its own copy of a store."""
        with ExitStack() as stack:
            workers = {}
            for setup, size in sizes.items():
                folder = stack.enter_context(self.work.scratch(setup.system, size))
                workers[setup] = stack.enter_context(self.work.opened(setup, folder))
            yield workers


def alternate(
    result: Result, setups: Sequence[Setup], rounds: int, step: Callable[[Setup, int], list[float]]
) -> Result:
    """Let the setups take turns, in rotating order, so that noise falls on all alike."""
    note(result.title)
    for number in range(rounds):
        for position in range(len(setups)):
            setup = setups[(number + position) % len(setups)]
            result.samples.setdefault(setup, []).extend(step(setup, number))
    return result


def batches(items: list[T]) -> list[list[T]]:
    return [items[start : start + BATCH] for start in range(0, len(items), BATCH)]


def recall(run: Run) -> Iterator[Result]:
    setups = run.setups(AT_SCALE)
    queries = batches(run.work.corpus.queries((3 * run.rounds + 5) * BATCH))
    writes = batches(list(run.work.corpus.turns(run.rounds * BATCH, "write")))
    with run.opened(dict.fromkeys(setups, run.size)) as workers:
        for call in workers.values():
            for batch in queries[-5:]:
                call("search", batch)

        def plain(setup: Setup, number: int) -> list[float]:
            return list(workers[setup]("time_searches", queries[3 * number]))[WARM_UP:]

        def filtered(setup: Setup, number: int) -> list[float]:
            scope = SCOPES[number % len(SCOPES)]
            return list(workers[setup]("time_searches", queries[3 * number + 1], scope))[WARM_UP:]

        def after_write(setup: Setup, number: int) -> list[float]:
            times = workers[setup]("time_searches", queries[3 * number + 2], None, writes[number])
            workers[setup]("tidy")
            return list(times)[WARM_UP:]

        title = f"Recall at {run.size:,} records"
        yield alternate(Result(title), setups, run.rounds, plain)
        yield alternate(Result(f"{title}, in one scope of ten"), setups, run.rounds, filtered)
        result = Result(f"{title}, just after a write", remark=report.COMPACTED)
        yield alternate(result, setups, run.rounds, after_write)


def remember(run: Run) -> Iterator[Result]:
    yield _remember(run, run.setups(), SMALL)
    yield _remember(run, run.setups(AT_SCALE), run.size)


def _remember(run: Run, setups: list[Setup], size: int) -> Result:
    writes = batches(list(run.work.corpus.turns(run.rounds * BATCH, "write")))
    with run.opened(dict.fromkeys(setups, size)) as workers:

        def step(setup: Setup, number: int) -> list[float]:
            times = workers[setup]("time_writes", writes[number])
            workers[setup]("tidy")
            os.sync()  # so that no system's commit waits for another's unflushed files
            return list(times)[WARM_UP:]

        remark = f"{report.DEFERRED} {report.UNSYNCED} {report.COMPACTED}"
        result = Result(f"One write at {size:,} records", remark=remark)
        return alternate(result, setups, run.rounds, step)


def bulk(run: Run) -> Iterator[Result]:
    keyword = [Setup(name, "none") for name in ("memkernel", "lancedb") if name in run.systems]
    yield _bulk(run, keyword, BY_KEYWORD, "until found by keyword")
    yield _bulk(run, run.setups(AT_SCALE), EMBEDDED, "embedded and stored")


def _bulk(run: Run, setups: list[Setup], count: int, goal: str) -> Result:
    turns = list(run.work.corpus.turns(count))

    def step(setup: Setup, number: int) -> list[float]:
        with run.opened({setup: 0}) as workers:
            return [workers[setup]("time_load", turns)]

    result = Result(f"Bulk load of {count:,} records, {goal}", records=count)
    return alternate(result, setups, min(run.rounds, 3), step)


def start(run: Run) -> Iterator[Result]:
    yield _start(run, run.setups(), SMALL)
    yield _start(run, run.setups(AT_SCALE), run.size)


def _start(run: Run, setups: list[Setup], size: int) -> Result:
    rounds = 1 + min(run.rounds, 5)
    queries = run.work.corpus.queries(rounds)
    with ExitStack() as stack:
        folders = {
            system: stack.enter_context(run.work.scratch(system, size))
            for system in {setup.system for setup in setups}
        }

        def step(setup: Setup, number: int) -> list[float]:
            elapsed = run.work.time_first_hits(setup, folders[setup.system], queries[number])
            return [elapsed] if number else []  # the first round fills the file cache

        result = Result(f"New process to first hits at {size:,} records")
        return alternate(result, setups, rounds, step)


def million(run: Run) -> Iterator[Result]:
    """memkernel alone at ten times the size, on the store that systems/synthetic.py makes."""
    if "memkernel" not in run.systems:
        return
    large = Setup("synthetic", "int8")
    sizes = {large: 10 * run.size, OURS: run.size}
    queries = batches(run.work.corpus.queries((run.rounds + 1) * BATCH))
    with run.opened(sizes) as workers:
        for call in workers.values():
            call("search", queries[-1])

        def step(setup: Setup, number: int) -> list[float]:
            return list(workers[setup]("time_searches", queries[number]))[WARM_UP:]

        result = Result(f"Recall at {sizes[large]:,} records")
        alternate(result, list(sizes), run.rounds, step)
        result.peak_bytes = workers[large]("peak_bytes")
    result.labels = {setup: f"memkernel at {size:,}" for setup, size in sizes.items()}
    result.remark = (
        f"The larger store takes {result.median(large) / result.median(OURS):.1f} times as long. "
        "Its record vectors are synthetic; its queries are embedded by the real model."
    )
    yield result


MEASUREMENTS = {step.__name__: step for step in (recall, remember, bulk, start, million)}


def _names(*choices: str) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(text.split(",")) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return text.split(",")

    return parse


def _arguments() -> argparse.Namespace:
    systems = ["memkernel", *PEERS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("locomo", type=Path, help="a LoCoMo file, on which the corpus is modelled")
    add("--work", type=Path, required=True, help="folder for the peers, stores and results")
    add("--only", type=_names(*MEASUREMENTS), default=[*MEASUREMENTS], help=",".join(MEASUREMENTS))
    add("--systems", type=_names(*systems), default=systems, help=",".join(systems))
    add("--rebuild", type=_names(*systems), default=[], help="systems whose stores are stale")
    add("--size", type=int, default=100_000, help="records in the large store")
    add("--rounds", type=int, default=10, help=f"of {PER_ROUND} calls by each system")
    arguments = parser.parse_args()
    if not arguments.locomo.is_file():
        parser.error(f"{arguments.locomo} is not a file")
    if arguments.rounds < 1 or arguments.size < SMALL:
        parser.error(f"--rounds must be at least 1, and --size at least {SMALL}")
    return arguments


def main() -> None:
    arguments = _arguments()
    work = Workspace(arguments.work, Corpus(arguments.locomo))
    for system in arguments.rebuild + ["synthetic"] * ("memkernel" in arguments.rebuild):
        work.discard(system)
    run = Run(work, arguments.systems, arguments.size, arguments.rounds)
    machine = report.Machine.describe(work, run.systems)
    print(machine.markdown(), flush=True)
    target = work.folder / f"speed-{datetime.now(UTC):%Y%m%d-%H%M%S}.json"
    results = []
    for name in arguments.only:
        for result in MEASUREMENTS[name](run):
            if result.samples:
                print(result.markdown(), flush=True)
                results.append(result.as_json())
                target.write_text(json.dumps({"machine": asdict(machine), "results": results}))
    note(f"Saved {target}" if results else "These systems have no part in these measurements")


if __name__ == "__main__":
    try:
        main()
    except SystemFailedError as error:
        sys.exit(str(error))
