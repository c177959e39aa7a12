"""What the MCP server and the hooks cost on 10,000 embedded turns.

python -m benchmarks.agents LOCOMO_FILE [--keep STORE]   (a kept store is built only once)
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median, quantiles
from uuid import uuid4

import anyio
from mcp import Client, StdioServerParameters

import memkernel
from benchmarks.corpus import Corpus
from benchmarks.report import table

RECORDS = 10_000
QUERIES = 400
HOOK_RUNS = 15
TOOL_OUTPUT = "x" * 20_000


def build(corpus: Corpus, path: Path) -> None:
    with memkernel.open(path, create=True, background=False) as mem:
        mem.capture(turn | {"scope": "global"} for turn in corpus.turns(RECORDS))
        for turn in corpus.turns(200, "rule"):
            mem.remember(turn["text"], kind="preference", scope="global")
        for turn in corpus.turns(100, "chore"):
            mem.commitments.add(turn["text"][:200], due="tomorrow", scope="global")
        body = "\n".join(turn["text"] for turn in corpus.turns(1_500, "page"))
        mem.wiki.write("long", body, scope="global")
        mem.index()


def row(name: str, seconds: list[float], unit: float, form: str) -> dict[str, str]:
    figures = {"median": median(seconds), "p95": quantiles(seconds, n=20, method="inclusive")[-1]}
    return {"what": name} | {label: form.format(value * unit) for label, value in figures.items()}


async def through_mcp(store: Path, queries: list[str]) -> str:
    """Each query goes to the library and to the server in turn, so both meet the same load."""
    arguments = ["-m", "memkernel", "mcp", "--store", str(store)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    direct, served, sizes, started = [], [], {}, time.perf_counter()
    async with Client(server) as client:
        tools = await client.list_tools()
        ready = time.perf_counter() - started
        sizes["the schemas"] = len(tools.model_dump_json(by_alias=True, exclude_unset=True))

        async def call(tool: str, **given: object) -> None:
            result = await client.call_tool(tool, given)
            assert not result.is_error
            size = len(result.model_dump_json(by_alias=True, exclude_unset=True).encode())
            sizes[tool] = max(sizes.get(tool, 0), size)

        with memkernel.open(store) as mem:
            for query in queries:
                start = time.perf_counter()
                mem.recall(query)
                between = time.perf_counter()
                await call("recall", query=query)
                direct.append(between - start)
                served.append(time.perf_counter() - between)
        await call("wiki", page="long")
        await call("commitments")
        await call("status", brief=True)
    added = [total - own for total, own in zip(served, direct, strict=True)]
    times = {"a person's recall in Python": direct, "through MCP": served, "added": added}
    return "\n\n".join(
        [
            table([row(name, own[20:], 1000, "{:.2f} ms") for name, own in times.items()]),
            table([{"largest reply": name, "bytes": f"{n:,}"} for name, n in sizes.items()]),
            f"The server listed its tools {ready:.2f} s after it was started.",
        ]
    )


def hooks(store: Path, corpus: Corpus) -> str:
    """Each run is a new process, and each transcript gains an exchange before it."""
    transcript, said = store.with_name("session.jsonl"), corpus.turns(2_000, "said")

    def exchange() -> None:
        result = [{"type": "tool_result", "content": TOOL_OUTPUT}]
        messages = [("user", next(said)["text"]), *[("user", result)] * 10]
        with transcript.open("a") as file:
            for role, content in (*messages, ("assistant", next(said)["text"])):
                facts = {"type": role, "uuid": str(uuid4()), "sessionId": "s"}
                facts |= {"cwd": str(store.parent), "timestamp": datetime.now(UTC).isoformat()}
                print(json.dumps(facts | {"message": {"content": content}}), file=file)

    def run(event: str, prompt: str = "") -> float:
        payload = {"hook_event_name": event, "session_id": "s", "prompt": prompt}
        payload |= {"cwd": str(store.parent), "transcript_path": str(transcript)}
        command = [sys.executable, "-P", "-m", "memkernel", "hook", "claude-code", "--store", store]
        start = time.perf_counter()
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True)
        assert not done.stderr, done.stderr
        return time.perf_counter() - start

    for _ in range(250):
        exchange()
    backlog = []
    while not backlog or any(store.parent.rglob("*.waiting")):
        backlog.append(run("Stop"))
    times: dict[str, list[float]] = {}
    for prompt in corpus.queries(HOOK_RUNS):
        for event in ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact"):
            exchange()
            times.setdefault(event, []).append(run(event, prompt))
    times[f"Stop, each of {len(backlog)} that catch up on 50 MB"] = backlog * 2
    return table([row(name, own, 1, "{:.2f} s") for name, own in times.items()])


def start_up() -> str:
    """The agents' code is imported only by the commands that run it."""
    commands = {
        "python -c pass": ["-c", "pass"],
        "import memkernel": ["-c", "import memkernel"],
        "memkernel --version": ["-m", "memkernel", "--version"],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(HOOK_RUNS):
        for name, arguments in commands.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
            times[name].append(time.perf_counter() - start)
    return table([row(name, own, 1000, "{:.0f} ms") for name, own in times.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    corpus = Corpus(given.locomo)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        original = given.keep or Path(folder, "built.db")
        if not original.exists():
            build(corpus, original)
        store = Path(shutil.copy(original, Path(folder, "copy.db")))
        print(anyio.run(through_mcp, store, corpus.queries(QUERIES)), end="\n\n")
        print(hooks(store, corpus), end="\n\n")
    print(start_up(), end="\n\n")
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
