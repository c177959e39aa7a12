import json
import os
import pty
import shlex
import subprocess
import sys

import pytest

from memkernel.verbs import VERBS
from tests.support import TRANSCRIPTS, store_bytes

COMMAND = [sys.executable, "-m", "memkernel"]


def run(*arguments, **options):
    options.setdefault("input", "")
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", **options)


def data(*arguments, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(autouse=True)
def store(mem, path, monkeypatch):
    monkeypatch.setenv("MEMKERNEL_STORE", str(path))


def test_import_ask_and_erase(path):
    assert data("import", TRANSCRIPTS)["imported"] == 5
    assert data("status")["waiting"] == 0
    (hit,) = data("recall", "-k", "1", "what", "does the check need?")
    assert hit["text"].startswith("The check needs") and hit["at"] == "2026-11-02T09:00:08+00:00"
    preview = run("--store", path, "forget", "make vendor").stdout
    assert b"make vendor" in store_bytes(path)
    program, *confirm = shlex.split(preview.splitlines()[-1])
    assert program == "memkernel" and "have nothing of what" in data(*confirm)["checked"][0]
    assert b"make vendor" not in store_bytes(path)


@pytest.mark.one_store
def test_text_can_come_from_standard_input_in_any_locale():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    atom = data("remember", "--tag", "a", "--tag", "b", "-", input="杭州 🙂\n", env=ascii_only)
    assert (atom["text"], atom["tags"], atom["outcome"]) == ("杭州 🙂", ["a", "b"], "stored")
    assert run("list", env=ascii_only).returncode == 0


def test_errors_are_one_line_with_a_failing_status():
    done = run("recall", "--store", "missing.db", "tea", "--json")
    assert done.returncode == 1 and done.stderr.count("\n") == 1
    assert json.loads(done.stdout)["error"] == "NotFound"
    assert "empty" in run("forget", "--scope", "global", "").stderr


@pytest.mark.parametrize(("answer", "left"), [("y", 0), ("", 1)])
@pytest.mark.one_store
def test_a_terminal_may_confirm(mem, answer, left):
    mem.remember("Locker code is zqcanary")
    run("forget", "zqcanary", input="y\n")
    assert len(mem.records()) == 1
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    subprocess.run([*COMMAND, "forget", "zqcanary"], stdin=theirs, stdout=theirs, check=True)
    os.close(ours)
    os.close(theirs)
    assert len(mem.records()) == left


def test_a_terminal_may_confirm_a_restore(mem):
    backup = mem.backup("monday.db").path
    mem.remember("Written on Tuesday")
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    subprocess.run([*COMMAND, "restore", backup], stdin=theirs, stdout=theirs, check=True)
    os.close(ours)
    os.close(theirs)
    assert not mem.records()


def test_every_verb_is_a_command():
    listed = run("--help").stdout
    assert all(f"\n  {name.split()[0]} " in listed for name in VERBS)
