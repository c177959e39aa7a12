"""`python -m tests.killing JOB KILLS`: kill a job before SQL statements that are drawn at random.

It prints, for each kill, the state in which the store was found. The job runs in a fork of this
process, which has already imported all that it needs.
"""

import json
import os
import random
import shutil
import signal
import sqlite3
import sys
from contextlib import chdir, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import memkernel
from tests.support import ROOT, chatter, query, store_bytes, word_embedder

JOBS = {
    "import": lambda mem: mem.import_("turns.jsonl", progress=False),
    "embed": lambda mem: mem.index(progress=False),
    "curate": lambda mem: mem.plan_retire(type="turn").apply(),
    "forget": lambda mem: mem.forget(phrase="zqcanary").apply(),
    "restore": lambda mem: mem.restore("backup.db").apply(),
    # Opening the store is the job.
    "migrate": lambda mem: None,
}


def opened(**options):
    return memkernel.open("store.db", embedder=word_embedder(), background=False, **options)


def prepare(job):
    if job == "migrate":
        shutil.copy(ROOT / "tests" / "data" / "format-1.sqlite", "store.db")
        return
    Path("turns.jsonl").write_text("\n".join(map(json.dumps, chatter(100, seed=1))))
    with opened(create=True) as mem:
        mem.capture([*chatter(300), "Hello. The zqcanary sings.", "The zqgone flew away."])
        mem.backup("backup.db")
        mem.forget(phrase="zqgone").apply()
        mem.remember("The zqcanary is yellow")


def contents():
    with opened() as mem:
        return [(record.id, record.status, record.text) for record in mem.records(status="all")]


@contextmanager
def in_a_copy():
    with TemporaryDirectory() as folder, chdir(shutil.copytree(".", folder, dirs_exist_ok=True)):
        yield


def run(job, fatal=None):
    """Do the job, and return the number of each statement that did not repeat the one before."""
    connect, numbers, starts = sqlite3.connect, count(), {}
    last = [""]

    def trace(sql):
        if (number := next(numbers)) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        if sql[:30] != last[0]:
            starts[number] = last[0] = sql[:30]

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(trace)
        return connection

    sqlite3.connect = traced
    try:
        with opened() as mem:
            JOBS[job](mem)
    finally:
        sqlite3.connect = connect
    return starts


def main(job, kills):
    prepare(job)
    with in_a_copy():
        before = contents()
    with in_a_copy():
        statements, after = run(job), contents()
    first_write = next(n for n, sql in statements.items() if sql == "BEGIN IMMEDIATE")
    moments = [number for number in statements if number > first_write]
    for fatal in random.Random(job).sample(moments, min(kills, len(moments))):
        with in_a_copy():
            if not (child := os.fork()):
                try:
                    run(job, fatal)
                finally:
                    os._exit(0)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
            found = contents()
            assert found in (before, after)
            assert query("store.db", "PRAGMA integrity_check") == [("ok",)]
            if found != after or job == "embed":
                run(job)
            assert contents() == after and b"zqgone" not in store_bytes("store.db")
            with opened() as mem:
                assert job != "embed" or mem.status().waiting == 0
            assert job != "forget" or b"zqcanary" not in store_bytes("store.db")
            print("done" if found == after else "not begun", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
