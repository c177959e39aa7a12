"""Forgetting from notebooks, from the kernel and from its history."""

import ast
import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager
from nbclient import NotebookClient
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from memkernel.curation.notebooks.cells import Sought, code_edits, edited
from memkernel.model.errors import BadInput
from memkernel.text.phrases import Matcher, phrase_tokens
from tests.support import is_clean, is_complete, query, remaining, store_bytes


def sought(phrase):
    return Sought(*[Matcher.of(phrase_tokens(phrase))] * 2)


def write(name, *cells, **metadata):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=list(cells), metadata=metadata), name)
    return Path(name)


@pytest.mark.parametrize(
    ("source", "cleaned"),
    [
        ("%remember pandas is slow\nx = 1", "# %remember [forgotten]\nx = 1"),
        ("for n in x:\n    %recall pandas?", "for n in x:\n    pass  # %recall [forgotten]"),
        ("é = %forget pandas", "é = None  # %forget [forgotten]"),
        ("%%remember\nAbout pandas", "# %%remember [forgotten]"),
        ("%%wiki write Team\nWe use pandas. And tea.", "%%wiki write Team\n[forgotten] And tea."),
        (
            'é = mem.remember("é" " p\\x61ndas", key="k")',
            'é = mem.remember("[forgotten]", key="k")',
        ),
        ('store.capture([{"text": f"pandas {x}"}])', 'store.capture([{"text": "[forgotten]"}])'),
        ("!memkernel forget pandas", "# !memkernel [forgotten]"),
        ("import pandas\nprint('pandas')  # pandas\n%pip install pandas", None),
        ("mem.import_(pandas.read_csv(name))", None),
    ],
)
def test_only_memkernels_own_lines_are_ticked(source, cleaned):
    edits = code_edits(source, sought("pandas"))
    assert edits and edited(source, [e for e in edits if e.place == "ours"]) == (cleaned or source)


LINES = [
    *("%remember zq zz", "x = %recall zq zz", "if x:\n    %forget zq zz", "%time x", "# zq zz"),
    *('mem.remember("""zq\nzz""")', "y = 'é', 'zq zz'  # é", "z = 1  # zq zz", "print(x)", ""),
    *('s = """\n%remember zq zz\n"""', "f(b'zq zz',\n  1)", "n = (1\n % 2)"),
]


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=6).map("\n".join))
def test_a_cleaned_cell_is_still_valid(source):
    cleaned = edited(source, code_edits(source, sought("zq zz")))
    assert "zq" not in cleaned
    ast.parse(TransformerManager().transform_cell(cleaned))


def test_notebooks_and_checkpoints_are_cleaned_and_otherwise_unchanged(mem, tmp_path):
    atom = mem.remember("Zoë O'Zq & co owe 5")
    shown = {"text/html": atom._repr_html_(), "text/plain": repr(atom)}
    cells = [
        new_code_cell(f"x = 1\n%remember {atom.text}", outputs=[new_output("display_data", shown)]),
        new_code_cell(
            "print(ascii(mem.get('a1').text))",
            outputs=[new_output("stream", text=f"before\n{atom.text!a}\nafter\n")],
        ),
        new_code_cell("y = 2.50", outputs=[new_output("display_data", {"image/png": "AAAA"})]),
    ]
    state = {
        "m": {"model_name": "HTMLModel", "state": {"value": "Zo&#235; O&#39;Zq &amp; co owe 5"}}
    }
    widgets = {"application/vnd.jupyter.widget-state+json": {"state": state}}
    files = [write(n, *cells, widgets=widgets) for n in ("a.ipynb", "b/.ipynb_checkpoints/c.ipynb")]
    files[0].chmod(0o640)
    # As another editor saves it.
    files[1].write_text(json.dumps(json.loads(files[1].read_text()), indent=4), newline="\r\n")
    before = [file.read_bytes() for file in files]
    plan = mem.forget(atom)
    assert list(plan.files.df["where"][:4]) == [
        *("cell 1 output", "cell 1 source", "cell 2 output", "widget state")
    ]
    assert all(plan.files.df.ticked) and [file.read_bytes() for file in files] == before
    receipt = plan.apply()
    assert is_complete(receipt) and "2 notebooks (2 cleaned)" in receipt.checked
    for file, old in zip(files, before, strict=True):
        cleaned = nbformat.read(file, 4)
        nbformat.validate(cleaned)
        assert "Zq" not in file.read_text() and cleaned.cells[2] == cells[2]
        assert cleaned.cells[0].source == "x = 1\n# %remember [forgotten]"
        assert cleaned.cells[1].outputs[0].text == "before\n[forgotten]\nafter\n"
        added = set(file.read_bytes().splitlines(True)) - set(old.splitlines(True))
        assert added and all(b"[forgotten]" in line for line in added)
    assert "on its own" in receipt.unchecked[0]
    assert files[0].stat().st_mode & 0o777 == 0o640 and mem.verify(atom.text).clean
    assert not list(tmp_path.rglob(".memkernel*"))


def test_other_matches_are_listed_and_stay_unless_ticked(mem, open_store):
    mem.remember("We use pandas")
    cells = new_code_cell("import pandas\n%recall pandas"), new_markdown_cell("Hi. On pandas. Bye.")
    file = write("work.ipynb", *cells)
    plan = mem.forget(phrase="pandas")
    assert [(match.id, match.ticked) for match in plan.files] == [("n1", 0), ("n2", 1), ("n3", 0)]
    receipt = open_store().confirm(plan.erase("n3").code)
    sources = [cell.source for cell in nbformat.read(file, 4).cells]
    assert sources == ["import pandas\n# %recall [forgotten]", "Hi. [forgotten] Bye."]
    assert is_clean(receipt) and "were not ticked" in remaining(receipt)[0]


def test_a_notebook_that_changed_or_appeared_is_reported_and_left(mem, path, tmp_path_factory):
    mem.remember("Zqines has asthma")
    line = new_code_cell("%remember Zqines has asthma")
    changed = write("zqines-notes.ipynb", line)
    outside = tmp_path_factory.mktemp("outside")
    given, foreign = write(outside / "given.ipynb", line), outside / "notes.txt"
    foreign.write_text("About Zqines")
    Path("broken.ipynb").write_text('{"cells": "Zqines')
    Path("link.ipynb").symlink_to(target := write(tmp_path_factory.mktemp("far") / "t.ipynb", line))
    plan = mem.forget(phrase="Zqines", paths=outside)
    write(changed, line, new_code_cell("1"))
    late = write("late.ipynb", line)
    receipt = plan.apply()
    assert all("Zqines" in file.read_text() for file in (changed, late, foreign, target))
    assert "Zqines" not in given.read_text() and len(receipt.files) == 4
    said = repr(receipt)
    assert all(part in " ".join(said.split()) for part in ("changed after", "came to hold"))
    assert "zqines" not in said.lower() and b"zqines" not in store_bytes(path).lower()
    for file in (foreign, Path("broken.ipynb")):
        file.unlink()
    assert is_complete(mem.forget(phrase="Zqines").apply()) and "Zqines" not in changed.read_text()


def test_an_executed_notebook_is_cleaned_from_another_process(open_store, tmp_path):
    long = "Zqcanary lives at the end of a very long lane. " + "It goes on and on for miles. " * 20
    cells = [
        "%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db",
        *(
            f"%remember {long}",
            "%remember zqshort",
            "%recall lane",
            "mem.records().df",
            "%memory list",
        ),
    ]
    kernel = {"name": "memkernel", "display_name": "memkernel"}
    file = write("run.ipynb", *map(new_code_cell, cells), kernelspec=kernel)
    nbformat.write(NotebookClient(nbformat.read(file, 4)).execute(), file)
    receipt = open_store(tmp_path / "work.db").forget("a1", "a2").apply()
    assert "zq" not in file.read_text().lower()
    assert [step for step in remaining(receipt) if "IPython's history" in step]


def history_bytes():
    (file,) = Path.home().glob("profile_default/history.sqlite")
    found = b""
    for part in file.parent.glob(f"{file.name}*"):
        with suppress(FileNotFoundError):  # The kernel's journal comes and goes.
            found += part.read_bytes()
    return found


@pytest.mark.parametrize("forget", ["%forget Zqcanary", "mem.forget('a1')"])
def test_the_kernel_forgets_too(kernel, forget):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    kernel.ok("get_ipython().history_manager.db_log_output = True")
    for line in (
        *("%remember Zqcanary sings at dawn", "%remember Gulls scream at dusk", "6 * 7"),
        *("hits = %recall at\nhits", "hits[0].text, hits[1].text", "frame = hits.df"),
        *("atom, g = mem.get('a1'), mem.graph()", "print(atom.text)", "atom.text", forget),
    ):
        kernel.ok(line)
    kernel.run("raise ValueError(atom.text)")
    assert b"Zqcanary" in history_bytes()
    code = kernel.value("_.code")
    receipt = kernel.ok(f"receipt = %forget --confirm {code}\nreceipt").text
    assert "(complete)" in receipt and "1 DataFrame" in " ".join(receipt.split())
    held = (
        "[In, Out, _, __, ___, _i, _ii, _iii, hits, atom.data(), g.data(), dict(linecache.cache)]"
    )
    kernel.ok("import linecache; shell = get_ipython(); history = shell.history_manager")
    everything = f"repr([{held}, history.outputs, history.exceptions, history.output_hist_reprs])"
    names = "[repr(v) for n, v in globals().items() if n[:1] == '_' and n[-1].isdigit()]"
    assert "zqcanary" not in (kernel.value(everything) + str(kernel.value(names))).lower()
    assert b"zqcanary" not in history_bytes().lower() and b"Gulls scream" in history_bytes()
    assert kernel.value("[Out[5], In[4], [hit.id for hit in hits], atom.id, g.ids]") == [
        *(
            42,
            "get_ipython().run_line_magic('remember', 'Gulls scream at dusk')",
            ["a2"],
            "a1",
            ["a2"],
        )
    ]


def test_history_keeps_code_and_needs_no_extension(kernel):
    kernel.ok("%unload_ext memkernel\nimport memkernel, pandas")
    kernel.ok("mem = memkernel.open('work.db', create=True, embedder=None)")
    kernel.ok("mem.remember('We like pandas');")
    left = kernel.value("mem.forget(phrase='pandas').apply().remaining")
    assert len(left) == 1 and "1 line" in left[0]
    (file,) = Path.home().glob("profile_default/history.sqlite")
    with closing(sqlite3.connect(file)) as history:
        typed = [source for (source,) in history.execute("SELECT source_raw FROM history")]
    assert (
        typed[0].endswith("import memkernel, pandas") and typed[2] == 'mem.remember("[forgotten]");'
    )


def test_a_hidden_prompt_and_decisions_through_the_magic(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    kernel.ok("mem.remember('Zq' 'a is here'); mem.remember('Zq' 'b is here');")
    plan = kernel.run("plan = %forget --prompt\nplan", answers=["Zqa", "Zqb", ""])
    assert (
        "erase 2 records" in plan.text and "Zq" not in str(plan.shown) and plan.hidden == [True] * 3
    )
    kept = kernel.ok(f"%forget --plan {kernel.value('plan.code')} --keep a2 --reason other").text
    assert "keep 1 record" in kept and "Zq" not in kept
    done = kernel.ok(f"%forget --confirm {kept.split()[1].rstrip(':')} --reason 114").text
    assert "You kept it in a2" in done and "114" in done
    assert "No copy" in kernel.run("%memory verify", answers=["Zqa", ""]).text
    assert "Not clean" in kernel.run("%memory verify", answers=["Zqb", ""]).text


def test_what_a_dataframe_cut_short_is_a_copy(mem):
    mem.remember("Zqines lives in Porto, near the old bridge, with two cats and a dog")
    mem.capture([{"text": "Hello there my good old friend. I am Zqines Zqsilva Zqcosta. Bye."}])
    mem.capture(
        [{"text": "This start of a turn is long enough to fill a cell. I am Zqines Zqsilva"}]
    )
    frames = [mem.get(id_) for id_ in ("a1", "t2", "t3")]
    shown = [repr(pd.Series([record.text])) for record in frames]
    cells = [
        new_code_cell("mem.records().df", outputs=[new_output("stream", text=s)]) for s in shown
    ]
    file = write("frames.ipynb", *cells)
    assert is_complete(mem.forget("a1").apply()) and "Porto" not in file.read_text()
    assert is_complete(mem.forget(phrase="Zqines Zqsilva").apply())
    assert "Zq" not in file.read_text() and nbformat.read(file, 4).cells[2] == cells[2]


@pytest.mark.parametrize(
    ("phrase", "shown"),
    [
        ("+351 912 345 678", "call (351) 91.234.56.78"),
        ("zq@example.com", "From: <zq@example.com> </end>"),
        ("zq@example.com", "https://example.com/?to=zq%40example.com"),
        ("Zoë Zq", "<img src='Zoë Zq.png'></img>"),
    ],
)
@pytest.mark.one_store
def test_other_spellings_in_an_output_are_cleaned(mem, open_store, phrase, shown):
    mem.remember(f"Ask {phrase} about it")
    cell = new_code_cell("%recall x", outputs=[new_output("stream", text=f"{shown}\nend\n")])
    file = write("a.ipynb", cell)
    assert len(mem.verify(phrase).found) == 2
    assert is_complete(open_store().confirm(mem.forget(phrase=phrase).code))
    assert nbformat.read(file, 4).cells[0].outputs[0].text == "[forgotten]\nend\n"


def test_a_number_is_blocked_however_it_is_grouped(mem):
    mem.forget(phrase="912 345 678").apply()
    mem.capture([{"text": "Hi. Call 91-23-45.678 now. Order 912 345 6789 came."}])
    assert mem.records()[0].text == "Hi. Order 912 345 6789 came."


def test_a_copy_that_the_plan_overlooks_is_in_the_receipt(mem):
    write("a.ipynb", new_code_cell("1", metadata={"Zqines": 1}))
    (step,) = remaining(mem.forget(phrase="Zqines").apply())
    assert "a.ipynb holds it in a form" in step


@pytest.mark.parametrize("name", ["Mark", "Max", "Python", "Source"])
@pytest.mark.one_store
def test_a_files_own_code_names_nobody(mem, name):
    mem.remember("The gate is green")
    mem.remember("The gate is green!", scope="other")
    hits = mem.recall("gate")
    shown = new_output("display_data", {"text/html": hits._repr_html_(), "text/plain": repr(hits)})
    kernel = {"name": "python3", "display_name": "Python 3"}
    write("a.ipynb", new_code_cell("%recall gate", outputs=[shown]), kernelspec=kernel)
    if name != "Source":
        mem.audit().save("audit.html")
    mem.remember(f"{name} has asthma")
    assert is_complete(mem.forget(phrase=name).apply()) and mem.verify(name).clean


def test_a_kernel_reports_the_history_of_other_profiles(kernel):
    (other := Path.home() / "profile_work").mkdir()
    query(other / "history.sqlite", "CREATE TABLE history AS SELECT '%remember Zqa' AS source")
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    (step,) = kernel.value("mem.forget(phrase='Zqa').apply().remaining")
    assert "profile_work" in step


@pytest.mark.one_store
def test_a_damaged_history_that_ipython_set_aside_is_reported(mem):
    (profile := Path.home() / "profile_default").mkdir()
    file = profile / "history-corrupt-2027-01-01.sqlite"
    query(file, "CREATE TABLE history AS SELECT '%remember Zqa' AS source")
    file.write_bytes(file.read_bytes().replace(b"CREATE TABLE", b"DAMAGED HERE"))
    (step,) = mem.forget(phrase="Zqa").apply().remaining
    assert file.name in step and "delete it" in step
    assert not mem.verify("Zqa").clean


def test_a_waiting_plan_is_reopened_by_its_code(mem, open_store):
    plan = mem.forget(mem.remember("Zqines has asthma"))
    with pytest.raises(BadInput, match="nothing else"):
        mem.forget("a1", plan=plan.code)
    assert open_store().forget(plan=plan.code).apply(reason="114").reason == "114"


def test_forgetting_by_id_reaches_the_names_that_a_graph_drew_from_it(mem):
    named = [mem.remember(f"[[Zqx]] {does} at [[Norvik]]") for does in ("rows", "swims")]
    for does in ("brews", "bakes"):
        mem.remember(f"[[Tomas]] {does} in [[Porto]]")
    graph = mem.graph()
    results = [graph, graph.communities(), graph.central(), graph.around("Tomas")]
    scenario = next(own for own in results[1] if "Zqx" in own.label).save()
    forms = [{"text/html": own._repr_html_(), "text/plain": repr(own)} for own in results]
    outputs = [new_output("display_data", form) for form in forms]
    file = write("graph.ipynb", new_code_cell("show()", outputs=outputs))
    assert ["Zqx" in form["text/plain"] for form in forms] == [True, True, True, False]

    assert is_complete(mem.forget(named).apply())
    assert "Zqx" not in file.read_text() and b"zqx" not in store_bytes(Path(mem.path)).lower()
    assert nbformat.read(file, 4).cells[0].outputs[3] == outputs[3] and mem.page(scenario.id)


def test_a_trusted_notebook_stays_trusted_and_no_other_becomes_so(mem):
    atom = mem.remember("The locker code is zq4471")
    files = [write(f"{n}.ipynb", new_code_cell(f"%remember {atom.text}\n{n}")) for n in (1, 2)]
    with closing((notary := NotebookNotary()).store):
        notary.sign(nbformat.read(files[0], 4))
    assert is_complete(mem.forget(atom).apply())
    with closing((notary := NotebookNotary()).store):
        assert [notary.check_signature(nbformat.read(file, 4)) for file in files] == [True, False]


def test_the_users_own_widgets_are_blanked_in_the_kernel(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create w.db")
    kernel.ok("%remember Zqines has asthma")
    kernel.ok("import ipywidgets as w; said, seen = mem.get('a1').text, []")
    kernel.ok("box = w.Dropdown(options=[said, 'stays']); box.observe(seen.append)")
    kernel.ok("named = w.Select(options={said: 1, 'stays': 2})")
    assert not kernel.value("mem.verify(said.split()[0]).clean")
    assert kernel.value("mem.forget('a1').apply().complete")
    assert kernel.value("[box.options, box.value, seen]") == [
        ("[forgotten]", "stays"),
        "[forgotten]",
        [],
    ]
    assert "Zqines" not in kernel.ok("named.options, named._options_full").text
    kernel.ok("box.index = 1; box.index = 0")
    assert kernel.value("box.value") == "[forgotten]"


def test_ipythons_log_and_stored_variables_are_reported(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create w.db")
    for line in ("%logstart session.py", "%remember Zqines has asthma", "%logstop"):
        kernel.ok(line)
    kernel.ok("said = mem.get('a1').text\n%store said")
    files = kernel.value("mem.forget(phrase=said.split()[0]).apply().files")
    assert sorted(Path(file).name for file in files) == ["said", "session.py"]
    assert kernel.value("len(mem.verify(said.split()[0]).found)") == 2
