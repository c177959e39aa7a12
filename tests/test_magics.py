import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.kernel.parsing import parse_line
from memkernel.verbs import VERBS
from tests.support import TRANSCRIPTS, Kernel, output_of, store_bytes


@pytest.fixture
def shell(kernel, path):
    kernel.ok(f"mem = %memory open --create {path}")
    return kernel


def test_remember_recall_and_forget(shell, path):
    stored = shell.ok('%remember --kind decision --key "storage format" We chose Parquet')
    assert "Remembered as a1" in stored.text
    found = shell.ok("%recall which format did we pick?")
    assert "We chose Parquet" in found.text and "<mark>" not in found.text
    assert "We chose Parquet" in found.shown["text/html"]
    shell.ok("hits = %recall which format did we pick?")
    assert shell.value("hits.data() == mem.recall('which format did we pick?').data()")
    code = re.search(r"--confirm (\w+)", shell.ok("%forget parquet").text)[1]
    assert shell.value("len(mem.records())") == 1
    receipt = shell.ok(f"%forget --confirm {code}").text
    assert "have nothing of what was erased" in receipt and "(cleaned)" in receipt
    assert b"arquet" not in store_bytes(path)
    assert "was forgotten" in shell.run("%remember We chose Parquet").stderr
    assert "already applied" in shell.run(f"%forget --confirm {code}").stderr
    shell.ok(f"%forget --unblock {code}")
    shell.ok("%remember We chose Parquet")


def test_text_arrives_as_typed(shell):
    shell.ok("price = 99; token = 'SECRET'")
    for text in (
        "costs $price, use {token} and $5",
        "Ana's '90s C# fix #12 needs --force in C:\\tmp",
        "where does Ana live?",
        "really??",
        "她住在哪里?",
        "ends in a backslash \\",
        'an "unclosed quote and ( bracket',
        'three """ quotes',
        "x = %other !ls `date` \\n  two  spaces",
        "-5 degrees\u2028tonight",
        "?",
    ):
        shell.ok(f"atom = %remember {text}\nafter = 1")
        assert shell.value("atom.text") == text
        shell.ok(f"for _ in [1]:\n    %remember {text}\n    %recall {text}")
    assert shell.value("len(mem.records())") == 11
    body = json.dumps({"cost": "$price", "why?": ["{token}"]}, indent=2)
    shell.ok(f"%%remember --tag json\n{body}\n")
    assert shell.value("mem.records(tag='json')[0].text") == body
    shell.ok("%%remember\n>>> x = 1\n... more\nIn [1]: foo")
    assert shell.value("mem.records()[-1].text") == ">>> x = 1\n... more\nIn [1]: foo"
    assert "Ana live" in shell.ok("%time %recall where does Ana live?").text
    assert "cost" in shell.ok("%%recall -k 1\nwhat is the json cost?").text
    shell.ok("%remember -- --force is risky")
    assert shell.value("mem.records()[-1].text") == "--force is risky"


def test_python_is_left_alone(shell):
    shell.ok('kept = """\n%recall what?\n"""\nrecall = 4\nrest = (9\n%recall + 1)')
    assert shell.value("(kept, rest)") == ("\n%recall what?\n", 2)
    assert "number of items" in shell.ok("len?").help


def test_a_variable_needs_an_explicit_option(shell):
    shell.ok("def note(text):\n    %remember --from text\nnote('from a local variable')")
    shell.ok("found = mem.recall('variable')\nplan = %forget --from found")
    assert shell.value("[item.text for item in plan]") == ["from a local variable"]
    assert "is empty" in shell.run("blank = ''\n%forget --scope global --from blank").stderr


def test_mistakes_are_one_line_and_change_nothing(shell):
    shell.ok("%remember likes tea")
    for line, message in (
        ("%forget --scoep x tea", "Did you mean --scope?"),
        ("%forget", "Nothing was selected"),
        ("%forget a380", "--phrase"),
        ("%forget --confirm 123456", "no plan 123456"),
        ("%forget --confirm 123456 tea", "nothing else"),
        ("%forget --yes tea", "Unknown option --yes"),
        ("%forget a1 # old", "no comments"),
        ("%recall --why-not a1", "needs a query"),
        ("%recall -k many tea", "whole number"),
        ("%recall --since banana tea", "since"),
        ("%remember --kind", "needs a value"),
        ("%remember --kind rumour x", "Use one of"),
        ('%remember --why "unclosed x', "does not close"),
        ("%remember --from nothing", "no variable"),
        ("%memory stauts", "Did you mean status?"),
        ("%memory open missing.db", "no store at"),
        ("%memory import missing", "nothing to read"),
    ):
        reply = shell.run(line)
        assert reply.status == "error" and not reply.traceback
        assert message in reply.stderr and reply.stderr.count("\n") == 1
    assert "no record holds this phrase" in shell.ok("%forget tea # --confirm 123456").text
    assert shell.value("len(mem.records())") == 1


@pytest.mark.one_store
def test_help_and_completion(shell):
    assert "--since TIME" in shell.ok("%recall?").help
    assert "retire IDS" in shell.ok("%memory?").help
    assert "--subagents" in shell.ok("%memory import --help").stdout
    shell.ok("%remember --scope lab one\n%remember two")
    assert shell.complete("%recall --s") == [
        f"%recall --{name}" for name in ("scope", "speaker", "source", "status", "since", "space")
    ]
    assert shell.complete("x = %remember --kind de") == ["x = %remember --kind decision"]
    assert shell.complete("%recall --scope l") == ["%recall --scope lab"]
    assert shell.complete("%forget a") == ["%forget a2", "%forget a1"]
    assert shell.complete("%remember --supersedes a1") == ["%remember --supersedes a1"]
    assert shell.complete("%memory ret") == ["%memory retire"]
    assert "%memory open store/" in shell.complete("%memory open sto")


def test_config_and_a_change_of_folder(kernel, tmp_path, open_store):
    open_store(tmp_path / "mine.db").capture(f"tea {n}" for n in range(9))
    kernel.ok("%config MemoryMagics.store = 'mine.db'\n%config MemoryMagics.k = 2")
    assert "2 hits" in kernel.ok("%recall tea").text
    kernel.ok("!git init -q elsewhere\n%cd elsewhere")
    kernel.ok("%config MemoryMagics.embedder = 'none'")
    status = kernel.ok("%memory status").text
    assert str(tmp_path / "mine.db") in status and re.search("writes to +global", status)


def test_the_other_verbs(shell):
    assert "5 imported" in shell.ok(f'%memory import "{TRANSCRIPTS}" --scope lab').text
    shell.ok("%remember --key format CSV\n%remember --key format Parquet\n%memory pick a7")
    shell.ok("%memory edit --id a7 --revision 3 Parquet?")
    shell.ok("%memory retire t1, t2\n%memory restore t2\n%memory vote t2 up\n%memory index")
    assert "superseded" in shell.ok("%memory history a7").text
    assert "Parquet?" in shell.ok("%memory show a7").text
    assert "1 record" in shell.ok("%memory list --status retired").text
    assert "t1 is retired" in shell.ok("%recall --why-not t1 logger").text
    assert "writer" in shell.ok("%memory recall --deep who looks at the writer?").text


def test_a_long_import_shows_a_progress_bar(shell):
    shell.ok("import memkernel.model.progress as p; p._DELAY_SECONDS = 0")
    (bar,) = shell.ok(f"%memory import {TRANSCRIPTS}").displays
    assert "Importing" in bar["text/plain"] and "application/vnd.jupyter.widget-view+json" in bar


def test_an_interrupted_cell_leaves_nothing_half_written(shell):
    code = "print('go', flush=True)\nmem.capture(f'turn number {n}' for n in range(400_000))"
    reply = shell.run(code, on_stdout=lambda _: shell.interrupt())
    assert "KeyboardInterrupt" in "".join(reply.traceback)
    assert shell.value("len(mem.records())") == 0
    shell.ok("%remember still writable")


def test_loading_keeps_rep_and_unloading_restores_recall(tmp_path):
    with Kernel(tmp_path, "python3") as plain:
        assert "%rep" in plain.ok("%load_ext memkernel").stdout
        assert "%rep" not in plain.ok("%load_ext memkernel").stdout
        assert next_input(plain, "%rep 'x'*2") == "xx"
        plain.ok("%reload_ext memkernel")
        assert "store is empty" in plain.ok("%recall coffee order?").text
        plain.ok("%unload_ext memkernel")
        assert plain.run("%remember anything").status == "error"
        for name in ("rep", "recall"):
            assert next_input(plain, f"%{name} 'x'*2") == "xx"


def next_input(kernel, code):
    (payload,) = kernel.client.execute(code, reply=True, timeout=60)["content"]["payload"]
    return payload["text"]


def test_rep_works_in_the_memkernel_kernel(kernel):
    assert next_input(kernel, "%rep 'x'*2") == "xx"


def test_loading_imports_nothing_heavy():
    code = """
        import sys
        from IPython.core.interactiveshell import InteractiveShell
        InteractiveShell().run_line_magic("load_ext", "memkernel")
        print({"numpy", "pandas", "sqlite_utils", "onnxruntime"} & set(sys.modules))
    """
    assert output_of(code).endswith("set()")


@given(st.text().filter(lambda text: text.strip()), st.text("ab '#\\$?", min_size=1))
def test_whatever_follows_the_options_is_the_text(text, why):
    line = f'--why "{why}" --tag=a --tag b --correct -- {text}'
    options, rest = parse_line(line, VERBS["remember"].options, prose=True)
    assert (options, rest) == ({"why": why, "tag": ["a", "b"], "correct": True}, text.strip())
