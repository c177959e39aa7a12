"""Failures and their fixes: the evidence, real kernels, and the hook's process."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memkernel
from memkernel.agents.commands import fixes_in
from memkernel.reflection.failures import cells, commands, pitfalls
from memkernel.reflection.failures.cells import Cell
from memkernel.reflection.failures.recording import Ran, Recorder
from tests.agent_support import Transcript, said
from tests.support import Kernel, eventually, is_clean, store_bytes, texts

KEY = "KeyError: 'colour'"
MISSING = "ModuleNotFoundError: No module named 'yaml'"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.mark.parametrize(
    ("failed", "error", "later", "lines"),
    [
        ("d['colour']", KEY, ["d['color']"], ["- d['colour']", "+ d['color']"]),
        ("d['colour']", KEY, ["d.keys()", "d['color']"], ["- d['colour']", "+ d['color']"]),
        ("d['colour']", KEY, ["d['colour'] = 1\nd['colour']"], ["+ d['colour'] = 1"]),
        (
            "def f(d):\n  return d.colour\nf(1)",
            KEY,
            ["def f(d):\n  return d.color\nf(1)"],
            ["- return d.colour", "+ return d.color"],
        ),
        ("import yaml", MISSING, ["import json"], None),
        ("import yaml", MISSING, ["%pip install pyyaml", "import yaml"], ["%pip install pyyaml"]),
        ("np.e", "NameError: name 'np'", ["import numpy as np", "np.e"], ["import numpy as np"]),
        ("d['colour']", KEY, ["d['colour']"], None),
        ("d['colour']", KEY, ["x = 1", "d['colour']"], None),
        ("d['colour']", KEY, ["print('hello')"], None),
        ("x = 1\nd['colour']", KEY, ["x = 1"], None),
        ("x = 1\nd['colour']", KEY, ["x = 1\n# d['colour']"], None),
        ("x = 1\nd['colour']", KEY, ["x = 2\nd['colour']"], None),
        ("d['colour']", KEY, ["try:\n  d['colour']\nexcept KeyError:\n  pass"], None),
        ("d['colour']", KEY, [*"abcde", "d['color']"], None),
    ],
)
def test_what_counts_as_a_cells_fix(failed, error, later, lines):
    trail = cells.Trail()
    trail.follow(Cell(failed, error=error))
    found = [repair.lines for source in later if (repair := trail.follow(Cell(source)))]
    assert found == ([lines] if lines else [])


@pytest.mark.parametrize(
    ("failed", "output", "later", "fix"),
    [
        ("make check", "no libtide", ["ls", "make vendor", "make  check"], ["make vendor"]),
        ("python x.py", "sh: python: not found", ["python3 x.py"], ["python3 x.py"]),
        ("pytest", "pytest: command not found", ["uv run pytest"], ["uv run pytest"]),
        (
            "git push",
            "use git push --set-upstream origin x",
            ["git push --set-upstream origin x"],
            0,
        ),
        ("npm test", "jest: not found", ["npm ci && npm test"], 0),
        ("make check", "flaky", ["make check"], None),
        ("pytest tests/a.py", "1 failed", ["pytest tests/b.py"], None),
        ("pytest", "1 failed", ["pytest -k io"], None),
        ("pytest", "1 failed", ["sed -i s/a/b/ x.py", "pytest"], None),
        ("pytest", "fixture not found", ["pytest -k io"], None),
        ("git pul", "git: 'pul' is not a git command", ["git pull"], 0),
        ("git stauts", "git: 'stauts' is not a git command", ["git status"], 0),
        ("gti status", "sh: gti: not found", ["git status"], 0),
        ("python --version", "sh: python: not found", ["python3 --version"], 0),
        ("git log --onelin", "fatal: unrecognized argument: --onelin", ["git log --oneline"], 0),
        ("git stauts", "git: 'stauts' is not a git command", ["git log"], None),
        ("make tset", "No rule to make target tset. Try --help", ["make --help"], None),
        ("cat run1.log", "cat: run1.log: No such file", ["cat run2.log"], None),
        ("pytest", "not found", ["pytest || true"], None),
        ("pytest", "not found", ["pytest --version"], None),
        ("grep -r tide .", "", ["touch tide", "grep -r tide ."], None),
        ("rm build.log", "rm: build.log: No such file", ["rm notes.txt"], None),
    ],
)
def test_what_counts_as_a_commands_fix(failed, output, later, fix):
    trail = commands.Trail()
    trail.fail(failed, output)
    found = [own.commands for command in later if (own := trail.succeed(command))]
    assert found == ([] if fix is None else [fix or later])


@given(
    st.lists(st.sampled_from(["a", "b c", "'x; y'", '"p && q"', r"\;", "é#"]), min_size=1),
    st.data(),
)
def test_steps_are_cut_only_outside_quotes(own, data):
    between = st.sampled_from([" && ", "||", " ; ", "|", "\n", " # it's a; note\n"])
    assert commands.steps("".join(step + data.draw(between) for step in own)) == own


def test_the_line_that_faults_a_command_is_the_one_kept():
    output = "git: 'stauts' is not a git command.\n\nThe most similar command is\n\tstatus\n"
    assert commands.telling_line(output) == "git: 'stauts' is not a git command."


def test_a_here_document_holds_no_commands():
    script = "cat > x.sh <<'END'\nmake check; ls\nEND"
    assert commands.steps(f"{script}\nsh x.sh") == [script, "sh x.sh"]


@given(st.text("ab< '\"\\#;|&\n"))
def test_any_text_has_steps(text):
    assert all(step and step == step.strip() for step in commands.steps(text))


JSON = st.recursive(
    st.sampled_from([None, 1, True, "Bash", "tool_use", "tool_result", "Exit code 1", "ls"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["type", "name", "id", "tool_use_id", "input", "command", "content"]),
            inner,
        )
    ),
    max_leaves=12,
)


@given(st.lists(JSON, max_size=3))
def test_odd_rows_teach_nothing(contents):
    assert fixes_in({"type": "user", "message": {"content": own}} for own in contents) == ([], [])


def test_an_error_is_the_same_whatever_its_sizes():
    same = pitfalls.error_signature
    assert same("IndexError: index 5 of size 3") == same("IndexError: index 12 of size 9")
    assert same("KeyError: 'a 1'") != same("KeyError: 'a 2'")
    assert same("HTTPError: Error 404") != same("HTTPError: Error 500")


def opened(folder, path, capture=True):
    folder.mkdir(exist_ok=True)
    kernel = Kernel(folder)
    kernel.ok(f"%config MemoryMagics.embedder = 'none'\n%config MemoryMagics.store = {str(path)!r}")
    if capture:
        assert "Capture is on" in kernel.ok("%memory capture on").text
    return kernel


def fix_shown(reply):
    return "".join(shown["text/plain"] for shown in reply.displays)


@pytest.mark.one_store
def test_a_fix_shows_in_another_notebook_of_the_project(tmp_path, path, mem):
    subprocess.run(["git", "init", "-q", tmp_path / "tides"], check=True)
    with opened(tmp_path / "tides", path, capture=False) as first:
        first.ok("early = 1")
        assert first.ok("%memory capture").text == "Capture is off."
        first.ok("%memory capture on")
        first.ok("d = {'color': 1}")
        assert not first.run("1 / 0").displays
        first.run("d['<b>colour']")
        first.ok("d['color']")
        eventually(lambda: mem.records(kind="pitfall"))
        first.ok("%memory capture off")
        first.ok("late = 1")
    (pitfall,) = mem.records(kind="pitfall")
    assert texts(mem.records(type="turn"))[::2] == [
        "d = {'color': 1}",
        "d['<b>colour']\n# raised KeyError: '<b>colour'",
    ]
    assert len(mem.records(type="turn")) == 4
    with opened(tmp_path / "tides" / "notebooks", path, capture=False) as second:
        reply = second.run("{}['<b>colour']")
        assert "KeyError" in reply.traceback[-1] and "+ d['color']" in fix_shown(reply)
        assert "<b>" not in reply.displays[0]["text/html"]
        assert not second.run("{}['other']").displays
        second.ok(f"%cd {tmp_path}")
        assert not second.run("{}['<b>colour']").displays
        second.ok("%cd tides")
        mem.retire(pitfall)
        assert not second.run("{}['<b>colour']").displays


@pytest.mark.one_store
def test_what_is_never_captured(tmp_path, path, mem):
    gone = mem.remember("The locker code is zq4471")
    mem.forget(gone).apply()
    with opened(tmp_path, path) as kernel:
        for code in (
            f"token = '{SECRET}'",
            "note = 'The locker code is zq4471'",
            "x = 'zqwish'  # do not remember this",
            "%forget zqone",
            "forget zqtwo",
            "%forgt zqthree",
            "store = %memory open " + str(path),
            "store.forgt('zqfour')",
            "store.forget(phrase='zqfive'",
            "erase = store.forget",
            "erase(phrase='zqsix')",
            "y = '<private>zqseven</private>'",
            "%%capture\nquiet = 1",
            "who = 'Zqines'\nkept = 1",
            "assert store.forget(phrase=who).apply().store_clean",
            "again = 'Zqines'",
            "import asyncio; await asyncio.sleep(0)",
            "%unload_ext memkernel",
            "late = 1",
        ):
            kernel.run(code)
        assert kernel.value("get_ipython().ast_transformers") == []
    assert texts(mem.records()) == [
        "token = '[redacted: github-token]'",
        "%%capture\nquiet = 1",
        "kept = 1",
        "import asyncio; await asyncio.sleep(0)",
    ]
    assert b"zqines" not in store_bytes(path).lower()


@pytest.mark.one_store
def test_a_notebooks_command_is_stopped_once(tmp_path, path, mem):
    with opened(tmp_path, path) as first:
        for code in ("!sh check.sh", "!ls", "!cp /dev/null check.sh", "!sh check.sh"):
            first.ok(code)
        first.run("%%bash\nrmdir build")
        first.ok("%%bash\nmkdir build")
        first.ok("%%bash\nrmdir build")
        assert first.ok("!echo {_exit_code}").stdout.strip() == "0"
        eventually(lambda: len(mem.records(kind="pitfall")) == 2)
    assert "check.sh" in mem.records(kind="pitfall")[0].text.split("\n")[0].partition("failed:")[2]
    (tmp_path / "check.sh").unlink()
    with opened(tmp_path, path) as second:
        code = "ran = True\n!true && sh check.sh"
        stopped = second.run(code)
        assert stopped.status == "error" and "cp /dev/null check.sh" in fix_shown(stopped)
        assert "check.sh" not in "".join(stopped.traceback) and not second.value("'ran' in dir()")
        assert "check.sh" in second.ok(code).stdout and not (tmp_path / "check.sh").exists()
        second.ok("!mkdir build")
        second.ok("%%bash\nrmdir build")


def test_a_locked_store_delays_capture_and_a_forget_overtakes_it(open_store, clock):
    mem, other = open_store(lock_wait=0), open_store()
    recorder = Recorder(mem._access, "tides.ipynb")
    with other._access.write():
        recorder.note(Ran(Cell("x = 1"), clock(), recorder.last_forget()))
        assert not recorder.flush()
    assert recorder.flush()
    epoch = recorder.last_forget()
    other.forget(phrase="zqines", block=False).apply()
    recorder.note(Ran(Cell("y = 'zqines'"), clock(), epoch))
    recorder.note(Ran(Cell("x = 1"), clock(), recorder.last_forget()))
    assert recorder.flush() and texts(mem.records()) == ["x = 1"]


def called(transcript, command, output="", tool="Bash"):
    use = {"type": "tool_use", "id": "u1", "name": tool, "input": {"command": command}}
    result = {
        "type": "tool_result",
        "tool_use_id": "u1",
        "content": output,
        "is_error": bool(output),
    }
    with transcript.path.open("a") as file:
        for role, block in (("assistant", use), ("user", result)):
            row = {"type": role, "timestamp": datetime.now(UTC).isoformat()}
            print(json.dumps(row | {"message": {"content": [block]}}), file=file)


def before(transcript, command):
    event = transcript.event("PreToolUse", tool_name="Bash", tool_input={"command": command})
    hook = [sys.executable, "-m", "memkernel", "hook", "claude-code", "--store", transcript.store]
    done = subprocess.run(hook, input=event, capture_output=True, text=True, check=True)
    assert not done.stderr
    if not done.stdout:
        return []
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert (output["hookEventName"], output["permissionDecision"]) == ("PreToolUse", "deny")
    return said(output["permissionDecisionReason"])


@pytest.mark.one_store
def test_an_agents_command_is_stopped_once_a_session(tmp_path, path):
    with memkernel.open(path, create=True, embedder=None) as mem:
        first, second, third = (Transcript(str(path), tmp_path) for _ in range(3))
        first.add("Run the checks")
        for call in (
            ("make zqcheck", f"Exit code 2\nerror: no libtide for {SECRET}"),
            ("", "", "Read"),
            ("make vendor",),
            ("make zqcheck",),
            ("pytest", "Exit code 1"),
            ("", "", "Edit"),
            ("make fast",),
            ("pytest",),
            ("make deploy", "Permission to use Bash has been denied."),
            ("make login",),
            ("make deploy",),
        ):
            called(first, *call)
        first.add("Off the record, release it")
        for call in (("make release", "Exit code 1"), ("make tag",), ("make release",)):
            called(first, *call)
        first.hook("Stop")
        first.hook("SessionEnd")
        (pitfall,) = mem.records(kind="pitfall")
        assert pitfall.text.endswith("github-token]\nFixed by first running:\nmake vendor")
        assert before(second, "cd . && make zqcheck 2>&1 | tail") == [pitfall.text]
        assert before(second, "make zqcheck") == []
        assert before(third, "make vendor") == before(third, "make zqcheck") == []
        (elsewhere := tmp_path / "elsewhere").mkdir()
        assert before(Transcript(str(path), elsewhere), "make zqcheck") == []

        receipt = mem.forget(phrase="zqcheck", block=False).apply()
        assert is_clean(receipt) and receipt.agents == ["claude-code"]
        first.hook("Stop")
        assert not mem.records(kind="pitfall", status="all")
        state = [file for file in Path.home().glob(".local/state/**/*") if file.is_file()]
        assert state and not [file for file in state if "zqcheck" in file.read_text()]


@pytest.mark.parametrize("wish", ["Do not remember that", "Do not remember this conversation"])
def test_a_later_wish_retires_what_the_exchange_taught(tmp_path, path, wish):
    with memkernel.open(path, create=True, embedder=None) as mem:
        chat = Transcript(str(path), tmp_path)
        chat.add("Make the folder")
        for call in (("mkdir out/x", "Exit code 1\nout/x: No such file"), ("mkdir out",)):
            called(chat, *call)
        called(chat, "mkdir out/x")
        chat.hook("Stop")
        assert mem.records(kind="pitfall")[0].text.endswith("first running:\nmkdir out")
        chat.add(wish)
        chat.hook("Stop")
        assert not mem.records(kind="pitfall")


@pytest.mark.one_store
def test_a_wish_holds_for_all_of_the_work_in_hand(tmp_path, path):
    def work(name):
        called(chat, f"mkdir {name}/x", f"Exit code 1\n{name}/x: No such file")
        called(chat, f"mkdir {name}")
        called(chat, f"mkdir {name}/x")

    with memkernel.open(path, create=True, embedder=None) as mem:
        chat = Transcript(str(path), tmp_path)
        chat.add("Make one")
        work("one")
        chat.add("Make two")
        work("two")
        chat.interject("Do not remember this")
        chat.interject("And hurry")
        chat.add("<task-notification>", origin={"kind": "task-notification"})
        work("three")
        chat.hook("Stop")
        assert [r.text.split()[-1] for r in mem.records(kind="pitfall")] == ["one"]


def test_an_error_does_not_bring_back_a_masked_value(tmp_path, path, mem):
    with opened(tmp_path, path) as kernel:
        kernel.ok("import os\nos.environ['DB_PASSWORD'] = 'Tr0ub4dor'")
        kernel.run("int(os.environ['DB_PASSWORD'])")
        kernel.ok("%memory status")
    assert "ValueError" in mem.records()[-1].text
    assert b"Tr0ub4dor" not in store_bytes(path)


def test_a_fix_is_found_for_an_error_that_quotes_a_secret(tmp_path, path, mem):
    with opened(tmp_path, path) as kernel:
        kernel.ok("secret = 'zqhorse battery staple'")
        kernel.run("size = int(secret)")
        kernel.ok("size = len(secret)")
        assert "+ size = len(secret)" in fix_shown(kernel.run("int(secret)"))
        kernel.ok("%memory status")
    assert b"zqhorse" not in store_bytes(path)
