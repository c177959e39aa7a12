"""How soon each widget paints in JupyterLab on 100,000 records, and how long each call takes.

python -m benchmarks.views LOCOMO.json --work FOLDER
"""

import argparse
import random
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import memkernel
from benchmarks.corpus import SPEAKERS, Corpus
from benchmarks.report import table
from tests.browser import started_lab

TURNS, ATOMS, PAGES, COMMITMENTS = 85_000, 12_000, 2_000, 1_000
REPEATS = 3

# What to run, and what shows that its view has painted.
VIEWS = {
    "%commitments": ".mkw-card",
    "%wiki": ".mkw-page",
    "%recall": ".mkw-hit",
    "%graph": ".mkw-stage:has(> aside) canvas",
    "%graph --around Priya": ".mkw-stage:has(> aside) canvas",
    "%graph --limit 1000": ".mkw-stage:has(> aside) canvas",
    "%graph camping trip": ".mkw-stage:has(> aside) canvas",
    "%recall --live camping trip": ".mkw-hit",
}

TIMER = """async ([code, painted]) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const cell = notebook.widgets[notebook.activeCellIndex = 1];
    cell.model.clearExecution();
    cell.model.sharedModel.setSource(code);
    const start = performance.now();
    const until = async selector => {
        while (!cell.node.querySelector(`.mkw:not([hidden]) ${selector}`))
            await new Promise(requestAnimationFrame);
        return (performance.now() - start) / 1000;
    };
    jupyterapp.commands.execute("notebook:run-cell");
    const first = await until(painted);
    return [first, painted.includes("canvas") ? await until("[data-settled=true]") - first : null];
}"""


def build(path: Path, corpus: Corpus) -> None:
    rng = random.Random(0)
    texts = (turn["text"] for turn in corpus.turns(ATOMS + 8 * PAGES + COMMITMENTS, "other"))
    with memkernel.open(path, create=True, folder=Path(path.anchor), embedder=None) as mem:
        mem.capture(corpus.turns(TURNS))
        for _ in range(ATOMS):
            mem.remember(next(texts), kind=rng.choices(["fact", "preference"], [9, 1])[0])
        for n in range(PAGES):
            lines = (f"{next(texts)} [[Note {rng.randrange(PAGES)}]]" for _ in range(8))
            mem.wiki.write(f"folder-{n % 20}/Note {n}", "\n\n".join(lines))
        for _ in range(COMMITMENTS):
            due = timedelta(days=rng.randint(-20, 200))
            mem.commitments.add(next(texts), due=due, owner=rng.choice(SPEAKERS))


def calls(path: Path) -> list[dict[str, str]]:
    with memkernel.open(path, folder=Path(path.anchor), embedder=None) as mem:
        work = {
            "commitments()": lambda: mem.commitments(),
            "commitments.due()": mem.commitments.due,
            "page(name)": lambda: mem.page("Note 7"),
            "wiki.section(...)": lambda: mem.wiki.section("Note 7", "Log", str(time.time())),
            "wiki.backlinks(name)": lambda: mem.wiki.backlinks("Note 7"),
            "brief()": mem.brief,
            "graph(limit=300)": lambda: mem.graph(limit=300),
            "graph(), whole": mem.graph,
        }
        rows = []
        for name, call in work.items():
            times = []
            for _ in range(1 if "whole" in name else 7):
                start = time.perf_counter()
                call()
                times.append(time.perf_counter() - start)
            rows.append({"call": name, "ms": f"{statistics.median(times) * 1000:,.0f}"})
        return rows


def paints(path: Path) -> list[dict[str, str]]:
    rows = []
    with tempfile.TemporaryDirectory() as scratch, started_lab(Path(scratch, "lab")) as lab:
        for n, (code, painted) in enumerate(VIEWS.items()):
            opening = f"%config MemoryMagics.embedder = 'none'\n%memory open {path}"
            with lab.notebook(f"view{n}", opening, "") as page:
                page.get_by_text("time zone").wait_for()
                page.wait_for_timeout(2_000)
                cold, *warm = (page.evaluate(TIMER, [code, painted]) for _ in range(1 + REPEATS))
            settles = [run[1] for run in (cold, *warm) if run[1] is not None]
            rows.append(
                {
                    "cell": code,
                    "first in its kernel, s": f"{cold[0]:.2f}",
                    "again, s": f"{statistics.median(run[0] for run in warm):.2f}",
                    "then settles, s": f"{max(settles):.2f}" if settles else "",
                }
            )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    given = parser.parse_args()
    path = given.work.resolve() / "views.db"
    if not path.exists():
        build(draft := path.with_suffix(".draft"), Corpus(given.locomo))
        draft.rename(path)
    print(table(calls(path)), table(paints(path)), sep="\n\n")


if __name__ == "__main__":
    main()
