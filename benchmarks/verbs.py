"""Every verb through every interface, at each size, with its peak memory. Linux only.

python -m benchmarks.verbs LOCOMO_FILE --work DIR [--size N]... [--through INTERFACE]...

Each interface works on its own copy of the store. A process that stays, such as a kernel, first
runs the lines on other records, so that its imports and its index are loaded. A command or a hook
is a new process each time. A view's figure is its call's, without the browser's painting.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil
from mcp import StdioServerParameters

import memkernel
from benchmarks import verb_store
from benchmarks.corpus import Corpus
from benchmarks.report import table
from benchmarks.verb_steps import STEPS, Step
from benchmarks.workspace import ROOT
from memkernel.kernel.magics import _verb_named, options_of
from memkernel.kernel.parsing import parse_line
from memkernel.server.views import panel_for
from memkernel.verbs import VERBS
from tests.agent_support import connected
from tests.support import Kernel

SEED = 7
# Does a step, and gives what it printed. None if this interface has no such work.
Runner = Callable[[Step], Callable[[], Any] | None]


def parsed(line: str) -> tuple[Any, dict[str, Any], str]:
    verb, rest = _verb_named(*(*line.split(maxsplit=1), "")[:2])
    return verb, *parse_line(rest, options_of(verb), prose=verb.takes_prose)


@contextmanager
def python(store: Path) -> Iterator[Runner]:
    def run(step: Step) -> Callable[[], Any]:
        verb, options, text = parsed(step.line)
        return partial(verb.run, memory, text, options)

    with memkernel.open(store) as memory:
        yield run


@contextmanager
def magic(store: Path) -> Iterator[Runner]:
    with Kernel(Path.cwd(), name="python3") as kernel:
        kernel.ok(f"%load_ext memkernel\n%memory open {store}")
        yield lambda step: lambda: kernel.ok(f"%memory {step.line}", timeout=None).text


@contextmanager
def view(store: Path) -> Iterator[Runner]:
    def answer(kind: str, method: str, arguments: dict[str, Any]) -> str:
        reply = panel(kind).answer(method, arguments)
        assert "error" not in reply, reply
        return json.dumps(reply)

    with memkernel.open(store) as memory:
        panel = cache(lambda kind: panel_for(memory, kind, {}))
        yield lambda step: step.view and partial(answer, *step.view)


def _process(store: Path, *words: str, given: str = "") -> str:
    command = [sys.executable, "-P", "-m", "memkernel", *words, "--store", str(store)]
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
        stdin.write(given)
        stdin.seek(0)
        process, peak = subprocess.Popen(command, stdin=stdin, stdout=stdout), 0
        # What the system reports when it ends would include the memory of this process.
        while process.poll() is None:
            time.sleep(0.005)
            peak = _peak(process.pid) or peak
        assert process.returncode == 0
        _ended_peaks.append(peak)
        stdout.seek(0)
        return stdout.read()


def _peak(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 if found else 0


@contextmanager
def command(store: Path) -> Iterator[Runner]:
    def words(line: str) -> list[str]:
        return shlex.split(
            line.replace("'", "") if line.startswith("audit") else re.sub("['\"]", "", line)
        )

    yield lambda step: partial(_process, store, *words(step.line))


@contextmanager
def mcp(store: Path) -> Iterator[Runner]:
    arguments = ["-m", "memkernel", "mcp", "--store", str(store)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with connected(server) as bot:
        yield lambda step: step.tool and partial(bot, step.tool[0], **step.tool[1])


@contextmanager
def hook(store: Path) -> Iterator[Runner]:
    def run(step: Step) -> Callable[[], str]:
        said = step.line.partition(" ")[2] or "Hello"
        facts = {"sessionId": "s", "cwd": str(Path.cwd()), "timestamp": "2026-01-01T00:00:00Z"}
        with Path("session.jsonl").open("a") as file:
            for role in ("user", "assistant"):
                own = {"type": role, "uuid": f"{role}{time.time()}", "message": {"content": said}}
                print(json.dumps(facts | own), file=file)
        payload = {"hook_event_name": step.hook, "session_id": "s", "prompt": said, **facts}
        payload["transcript_path"] = str(Path("session.jsonl").resolve())
        return partial(_process, store, "hook", "claude-code", given=json.dumps(payload))

    yield lambda step: run(step) if step.hook else None


INTERFACES = {own.__name__: own for own in (python, magic, view, command, mcp, hook)}
_NEW_PROCESSES = ("command", "hook")
_ended_peaks: list[int] = []


def _take_peak(interface: str) -> int:
    """The most memory that the interface's process has held since this was last asked."""
    if interface in _NEW_PROCESSES:
        return _ended_peaks.pop() if _ended_peaks else 0
    own = psutil.Process()
    pid = (own if interface in ("python", "view") else own.children()[-1]).pid
    peak = _peak(pid)
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    return peak


def _filled(given: Any, values: dict[str, str]) -> Any:
    if isinstance(given, str):
        return given.format_map(values)
    if isinstance(given, dict):
        return {name: _filled(own, values) for name, own in given.items()}
    return [_filled(own, values) for own in given] if isinstance(given, list | tuple) else given


def measure(
    interface: str, built: Path, corpus: Corpus, bulk: bool
) -> dict[int, tuple[float, int]]:
    """Seconds and peak bytes, by the number of the step."""
    said, asked = corpus.turns(5_000, "new"), iter(corpus.queries(900)[200:])
    rounds, found = json.loads((built / "ids.json").read_text()), {}
    with tempfile.TemporaryDirectory(dir=built.parent) as folder:
        store = Path(shutil.copy(built / "memory.db", folder))
        shutil.copytree(ROOT / "memkernel" / "kernel", project := Path(folder, "project"))
        subprocess.run(["git", "init", "-q", project], check=True)
        os.environ |= {"XDG_STATE_HOME": folder, "IPYTHONDIR": folder}
        os.sync()
        with chdir(project), INTERFACES[interface](store) as runner:
            for n, values in enumerate(rounds[: 1 if interface in _NEW_PROCESSES else None], 1):
                chat = [{"text": next(said)["text"], "speaker": "user"} for _ in range(100)]
                Path(f"chat{n}.jsonl").write_text("\n".join(map(json.dumps, chat)))
                values["began"] = datetime.now(UTC).isoformat(timespec="seconds")
                is_last = n == len(rounds) or interface in _NEW_PROCESSES
                for number, step in enumerate(STEPS):
                    values |= {"n": n, "text": next(said)["text"], "query": next(asked)}
                    if step.bulk and not (is_last and bulk):
                        continue
                    values = defaultdict(str, values)
                    if work := runner(Step(*_filled(step, values))):
                        _take_peak(interface)
                        start = time.perf_counter()
                        try:
                            result = work()
                        except Exception as error:
                            print(f"FAILED: {interface}: {step.line}: {error}", file=sys.stderr)
                            continue
                        found[number] = time.perf_counter() - start, _take_peak(interface)
                        print(f"{interface}: {found[number][0]:.3f} s {step.line}", file=sys.stderr)
                        values |= _named_in(result if isinstance(result, str) else repr(result))
    return found


def _named_in(printed: str) -> dict[str, str]:
    patterns = {"code": r"(?:Plan|Receipt) (\d[0-9a-f]{5})\b", "last": r"\b(a\d+)"}
    return {name: own[1] for name, one in patterns.items() if (own := re.search(one, printed))}


def _apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a process of its own, so that no row counts another's memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verbs", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--size", type=int, action="append")
    parser.add_argument("--through", choices=INTERFACES, action="append")
    parser.add_argument("--no-bulk", action="store_true", help="Leave out whole-store work.")
    given = parser.parse_args()
    corpus, columns = Corpus(given.locomo, SEED), {}
    for size in given.size or (1_000, 100_000, 1_000_000):
        if not (built := given.work.resolve() / f"verbs-{size}").joinpath("ids.json").exists():
            shutil.rmtree(built, ignore_errors=True)
            built.mkdir(parents=True)
            _apart(verb_store.build, built, corpus, size)
        for interface in given.through or INTERFACES:
            columns[f"{interface}, {size:,}"] = _apart(
                measure, interface, built, corpus, not given.no_bulk
            )
    rows = [
        {"ms (peak MB)": f"`{step.line}`"}
        | {
            name: f"{1000 * own[n][0]:,.0f} ({own[n][1] / 1e6:,.0f})" if n in own else ""
            for name, own in columns.items()
        }
        for n, step in enumerate(STEPS)
    ]
    print(table(rows))
    timed = {parsed(step.line)[0].name for step in STEPS}
    print(f"\nNot timed: {', '.join(name for name in VERBS if name not in timed)}.")


if __name__ == "__main__":
    main()
