import random
import sqlite3
import subprocess
import sys
import textwrap
import time
import zlib
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jupyter_client.manager import start_new_kernel

from memkernel.model.addresses import is_url
from tests import postgres

ROOT = Path(__file__).parent.parent
TRANSCRIPTS = ROOT / "tests" / "data" / "claude-projects"
SEARCH_UNFINISHED = "The search for copies that are left did not finish. Run verify."


def store_bytes(path):
    """Every file of a store, read by another process: closing it here would drop our locks.

    On a server, every row that the user can read. The test of purging reads its files.
    """
    if is_url(path):
        return postgres.rows_as_bytes(path)
    path = Path(path)
    files = sorted(path.parent.glob(f"{path.name}*"))
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def query(path, sql):
    if is_url(path):
        return postgres.query_own_space(path, sql)
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


def is_clean(receipt):
    """Whether a forget left nothing in the store, apart from what a server keeps until a purge."""
    return receipt.store_clean or receipt.checked[0].startswith("the space's rows")


def is_complete(receipt):
    return not remaining(receipt)


def remaining(receipt):
    return [step for step in receipt.remaining if "team purge" not in step]


def texts(records):
    return [record.text for record in records]


def python(code, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def output_of(code, *arguments, **options):
    with python(code, *arguments, **options) as process:
        output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output.strip()


def word_embedder(seed=0, dimensions=64):
    """A stand-in model under which texts are close if they share words."""

    def vector(word):
        return np.random.default_rng([seed, zlib.crc32(word.encode())]).normal(size=dimensions)

    cache = {}

    def embed(batch):
        for word in {word for text in batch for word in text.lower().split()} - cache.keys():
            cache[word] = vector(word)
        return [sum(cache[word] for word in text.lower().split()) for text in batch]

    return embed


def chatter(count, seed=0):
    """Turns of invented words with a natural spread of frequencies, in sessions of twenty."""
    rng = random.Random(seed)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aiou"]
    words = [a + b + c for a in syllables[:30] for b in syllables[26:] for c in "kmt"]
    odds = np.cumsum(1 / np.arange(5, len(words) + 5)).tolist()
    return [
        {
            "text": " ".join(rng.choices(words, cum_weights=odds, k=rng.randint(4, 30))),
            "speaker": ("Ana", "Ben")[n % 2],
            "session": f"s{n // 20}",
            "at": 1_700_000_000 + 600 * n,
            "source_id": f"m{n}",
        }
        for n in range(count)
    ]


@dataclass
class Reply:
    status: str = ""
    stdout: str = ""
    stderr: str = ""
    shown: dict = field(default_factory=dict)
    displays: list = field(default_factory=list)
    traceback: list = field(default_factory=list)
    help: str = ""
    # For each prompt, whether it hid what was typed.
    hidden: list = field(default_factory=list)

    @property
    def text(self):
        return self.shown.get("text/plain", "")


class Kernel:
    """A real kernel in its own process, driven as a front end drives it."""

    def __init__(self, folder, name="memkernel"):
        self._manager, self.client = start_new_kernel(kernel_name=name, cwd=folder)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def interrupt(self):
        self._manager.interrupt_kernel()

    def run(self, code, on_stdout=None, answers=(), timeout=120):
        reply, waiting = Reply(), list(answers)

        def answer(request):
            reply.hidden.append(request["content"]["password"])
            self.client.input(waiting.pop(0))

        def collect(message):
            kind, content = message["msg_type"], message["content"]
            if kind == "stream":
                setattr(reply, content["name"], getattr(reply, content["name"]) + content["text"])
                if on_stdout:
                    on_stdout(content["text"])
            elif kind == "execute_result":
                reply.shown = content["data"]
            elif kind == "display_data":
                reply.displays.append(content["data"])
            elif kind == "error":
                reply.traceback = content["traceback"]

        done = self.client.execute_interactive(
            code,
            output_hook=collect,
            stdin_hook=answer,
            allow_stdin=True,
            timeout=timeout,
            stop_on_error=False,
        )["content"]
        reply.status = done["status"]
        reply.help = "".join(
            p["data"]["text/plain"] for p in done.get("payload", []) if "data" in p
        )
        return reply

    def ok(self, code, **options):
        reply = self.run(code, **options)
        assert reply.status == "ok", reply
        return reply

    def value(self, expression):
        return eval(self.ok(f"print(ascii({expression}))").stdout)

    def complete(self, code):
        content = self.client.complete(code, reply=True, timeout=60)["content"]
        return [code[: content["cursor_start"]] + match for match in content["matches"]]


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
