"""How fast, and in how much memory, Claude Code transcripts are imported.

    python -m benchmarks.importing --megabytes 1000 [--one-file] [--only-talk]

The transcripts are invented. As in real ones, most bytes are tool calls and results, unless
--only-talk makes every row a turn. Embedding is left out: it follows in the background.
"""

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memkernel

SESSION_BYTES = 2_000_000
VOCABULARY = 30_000
# Words that make the search for secrets look closer, at about their share of talk about code.
CLUES = ("file_path", "key", "token", "env", "system", "test_import.py", "https://example.org/a")


class Writer:
    def __init__(self, only_talk: bool) -> None:
        self._rng, self._only_talk = random.Random(0), only_talk
        letters = "etaoinshrdlcumwfgypbv"
        words = [
            "".join(self._rng.choices(letters, k=self._rng.randint(2, 9)))
            for _ in range(VOCABULARY)
        ]
        words[100:100] = CLUES
        odds = list(itertools.accumulate(1 / rank for rank in range(5, len(words) + 5)))
        self._words = self._rng.choices(words, cum_weights=odds, k=2_000_000)
        self._at = datetime(2026, 1, 1, tzinfo=UTC)

    def _text(self, typical: int) -> str:
        count = 1 + min(int(self._rng.expovariate(1 / typical)), 20 * typical)
        start = self._rng.randrange(len(self._words) - count)
        return " ".join(self._words[start : start + count]) + "."

    def new_id(self) -> str:
        return str(uuid.UUID(int=self._rng.getrandbits(128)))

    def _row(self, session: str, role: str, block: dict[str, Any]) -> str:
        self._at += timedelta(seconds=3)
        message = {"role": role, "content": [block]}
        if role == "assistant":
            message |= {"id": f"msg_{self.new_id()}", "model": "claude-demo"}
        row = {
            "parentUuid": self.new_id(),
            "isSidechain": False,
            "userType": "external",
            "cwd": "/home/dev/lanternfish",
            "sessionId": session,
            "version": "2.1.0",
            "gitBranch": "main",
            "type": role,
            "message": message,
            "uuid": self.new_id(),
            "timestamp": self._at.isoformat(),
        }
        return json.dumps(row) + "\n"

    def exchange(self, session: str) -> Iterator[str]:
        yield self._row(session, "user", {"type": "text", "text": self._text(20)})
        for _ in range(0 if self._only_talk else 2):
            call = {"type": "tool_use", "name": "Bash", "input": {"command": self._text(15)}}
            yield self._row(session, "assistant", call)
            yield self._row(session, "user", {"type": "tool_result", "content": self._text(400)})
        yield self._row(session, "assistant", {"type": "text", "text": self._text(60)})


def write(folder: Path, size: int, *, one_file: bool, only_talk: bool) -> None:
    writer, each = Writer(only_talk), size if one_file else SESSION_BYTES
    for _ in range(max(1, size // each)):
        session = writer.new_id()
        with (folder / f"{session}.jsonl").open("w") as file:
            written = 0
            while written < each:
                written += sum(map(file.write, writer.exchange(session)))


def measure(folder: Path) -> None:
    with memkernel.open(folder / "store.db", create=True, embedder=None) as memory:
        for label in ("first import", "again"):
            wall, cpu = time.perf_counter(), time.process_time()
            report = memory.import_(folder / "source", progress=False)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            turns = report.imported + report.unchanged
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{label}: {report.read:,} rows, {turns:,} turns; {cpu:.1f} s CPU, {wall:.1f} s "
                f"wall; {report.read / cpu:,.0f} rows and {turns / cpu:,.0f} turns a CPU second; "
                f"peak {peak:.0f} MB"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--one-file", action="store_true")
    parser.add_argument("--only-talk", action="store_true")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        return
    with tempfile.TemporaryDirectory() as name:
        (source := Path(name, "source")).mkdir()
        size = options.megabytes * 10**6
        write(source, size, one_file=options.one_file, only_talk=options.only_talk)
        # Otherwise the import's commits would wait for these files to reach the disk.
        os.sync()
        # A process of its own, so that its peak is the import's.
        subprocess.run([sys.executable, "-m", __spec__.name, "--measure", name], check=True)


if __name__ == "__main__":
    main()
