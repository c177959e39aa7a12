"""A team's server beside SQLite, on the same records, in the same run.

python -m benchmarks.teams LOCOMO_FILE --work DIR   (needs the test extra, and PostgreSQL)
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import chdir
from pathlib import Path
from statistics import median, quantiles

import memkernel
from benchmarks.corpus import Corpus
from benchmarks.report import table
from benchmarks.workspace import Workspace
from memkernel.store import copying
from tests.postgres import Server

QUERIES = 300
WRITES = 100
CAPTURED = 10_000
OTHER_SPACES = 10


def in_turn(work: Callable, stores: dict, inputs: Iterable) -> dict[str, str]:
    """Each input goes to one store after the other, so both meet the same load."""
    seconds = {name: [] for name in stores}
    for given in inputs:
        for name, memory in stores.items():
            start = time.perf_counter()
            work(memory, given)
            seconds[name].append(1000 * (time.perf_counter() - start))
    row = {name: f"{median(own):,.1f}" for name, own in seconds.items()}
    for name, own in seconds.items():
        if len(own) >= WRITES:
            row[name] += f" (p95 {quantiles(own, n=20)[-1]:.1f})"
    sqlite, postgres = map(median, seconds.values())
    return row | {"Ratio": f"{postgres / sqlite:.2f}"}


def fill_other_spaces(server: Server, like: int) -> None:
    for _ in range(OTHER_SPACES):
        name = server.user().name
        ((space,),) = server.root.sql("SELECT personal FROM users WHERE name = %s", [name])
        for own in (name for name in copying.TABLES if name != "keys"):
            server.root.sql(
                f"CREATE TEMP TABLE copy AS SELECT * FROM {own} WHERE space_id = {like}; "
                f"UPDATE copy SET space_id = {space}; INSERT INTO {own} SELECT * FROM copy"
            )
    server.root.sql("VACUUM ANALYZE")
    server.root.sql("CHECKPOINT")


def measure(corpus: Corpus, file: Path, server: Server) -> Iterable[dict[str, str]]:
    url, queries = server.user().url, iter(corpus.queries(5 * QUERIES))
    with memkernel.open(url) as memory:
        start = time.perf_counter()
        memory.move_in(file)
        print(f"Moving the store in took {time.perf_counter() - start:.1f} s.")
    locations = {"SQLite, ms": file, "PostgreSQL, ms": url}
    stores = {name: memkernel.open(own, background=False) for name, own in locations.items()}

    def row(name: str, work: Callable, inputs: Iterable) -> dict[str, str]:
        return {"Work": name} | in_turn(work, stores, inputs)

    def recalls(name: str, work: Callable = memkernel.Memory.recall) -> dict[str, str]:
        return row(name, work, (next(queries) for _ in range(QUERIES)))

    def load(memory: memkernel.Memory, query: str) -> None:
        memory._searcher.drop()
        memory.recall(query)

    def said(count: int, label: str) -> list[str]:
        return [turn["text"] for turn in corpus.turns(count, label)]

    yield row("Loading the index", load, corpus.queries(3))
    yield recalls("Recall")
    fill_other_spaces(server, stores["PostgreSQL, ms"]._access.store.space.id)
    yield recalls(f"Recall, with {OTHER_SPACES} such spaces of other users")
    yield row("Loading the index, with them", load, corpus.queries(3))
    yield row("One remember, embedded", memkernel.Memory.remember, said(WRITES, "write"))
    yield recalls(
        "A remember, then a recall", lambda m, query: (m.remember(query), m.recall(query))
    )
    for memory in stores.values():
        memory.create_space("lab").capture(said(1_000, "shared"))
        memory.index(progress=False)
    yield recalls("Recall, also in a shared space of 1,000")
    turns = list(corpus.turns(CAPTURED, "bulk"))
    yield row(f"Capturing {CAPTURED:,} turns", memkernel.Memory.capture, [turns])
    plans = {}
    yield row("Previewing a forget", lambda m, id_: plans.update({m: m.forget(id_)}), ["t500"])
    yield row("Erasing and checking", lambda memory, _: plans[memory].apply(), [None])
    for memory in stores.values():
        memory.close()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.teams", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    work = Workspace(arguments.work.resolve(), Corpus(arguments.locomo))
    with (
        work.scratch("memkernel", arguments.size) as folder,
        Server(durable=True) as server,
        tempfile.TemporaryDirectory() as empty,
        chdir(empty),
    ):
        print(table(list(measure(work.corpus, folder / "memory.db", server))))


if __name__ == "__main__":
    main()
