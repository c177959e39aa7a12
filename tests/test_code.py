"""The code graph: reading, updating, searching, linking, drawing, auditing and forgetting."""

import json
import random
import shutil
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.code import indexing, parsing, walking
from memkernel.code.parsing import parse
from memkernel.front.locations import store_path
from memkernel.model.errors import BadInput, NotFound, Stale, StoreError
from memkernel.panels.graph import GraphPanel
from tests.support import is_complete, output_of


def notebook(*cells, **metadata):
    made = [{"cell_type": "code", "source": cell, "outputs": []} for cell in cells]
    return json.dumps({"nbformat": 4, "metadata": metadata, "cells": made})


PROJECT = {
    "src/tides/__init__.py": "from .loader import read_rows as rows, TideLoader",
    "src/tides/base.py": """
        class Source:
            def connect(self): ...
    """,
    "src/tides/loader.py": """
        '''qqdocstring'''
        import pandas as pd
        from . import base
        MAX_RETRIES = 3  # qqcomment
        user_id = "qqstring"

        def read_rows(path):
            return pd.read_csv(path, "qqstring").get("qqstring").head()

        def clean(read_rows):
            return read_rows()

        class TideLoader(base.Source):
            def fetch_all(self):
                self.connect()
                return read_rows("x")
    """,
    "main.py": """
        import tides.loader
        from tides import rows

        def main():
            rows()
            tides.loader.TideLoader().fetch_all()
    """,
    "web/api.ts": """
        import "https://qqstring.example/x.js";
        export interface Reading { level: number }
        export async function fetchLevels(): Promise<Reading[]> { return get(`qqstring`); }
        export default class Client { retry = () => this.send(); send() {} "qqstring"() {} }
    """,
    "web/index.ts": 'export * from "./api.js";',
    "web/Chart.tsx": """
        import Api from "./api";
        import { fetchLevels as levels } from ".";
        import { Axis } from "./parts";
        export const Chart = () => { levels(); new Api(); return <div>qqstring<Axis /></div>; };
    """,
    "web/parts.jsx": """
        const { padLabel } = require("./old.cjs");
        export function Axis() { return [1].map((n) => <b>{padLabel(n)}</b>); }
    """,
    "web/old.cjs": "exports.padLabel = function (n) { return n; }; // qqcomment",
    "study.ipynb": notebook(
        "%load_ext memkernel\n%remember qqprose(s) = 1 \\\n qqprose()\nfrom tides import rows",
        "%%bash\nqqprose() { ls; }",
        "def broken(:",
        "%%time\nfiles = !ls qqprose\ndef plot_levels():\n    !echo qqprose()\n    %time rows()",
        "rows?\n%run main.py\nmain()",
    ),
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
        (root / name).write_bytes(data)


def git(root, *words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run(["git", "-C", root, *who, *words], check=True, capture_output=True)


def commit(root):
    git(root, "add", "--all", ":!store")
    git(root, "commit", "--message", "x")


@pytest.fixture
def root(tmp_path):
    write(tmp_path, PROJECT)
    return tmp_path


def edges(mem, *types):
    found = mem.graph(code=True).edges(keys=True)
    return {(a.split("/")[-1], b.split("/")[-1]) for a, b, type_ in found if type_ in types}


def cached(path):
    return b"".join(
        f.read_bytes() for f in Path(f"{store_path(path)}-code").rglob("index*")
    ).lower()


def test_calls_imports_and_definitions(mem, root):
    assert edges(mem, "calls", "extends") == {
        ("loader.py::TideLoader", "base.py::Source"),
        ("loader.py::TideLoader.fetch_all", "base.py::Source.connect"),
        ("loader.py::TideLoader.fetch_all", "loader.py::read_rows"),
        ("main.py::main", "loader.py::read_rows"),
        ("main.py::main", "loader.py::TideLoader"),
        ("main.py::main", "loader.py::TideLoader.fetch_all"),
        ("api.ts::Client.retry", "api.ts::Client.send"),
        ("Chart.tsx::Chart", "api.ts::fetchLevels"),
        ("Chart.tsx::Chart", "api.ts::Client"),
        ("Chart.tsx::Chart", "parts.jsx::Axis"),
        ("parts.jsx::Axis", "old.cjs::padLabel"),
        ("study.ipynb::plot_levels", "loader.py::read_rows"),
        ("study.ipynb", "main.py::main"),
    }
    assert edges(mem, "imports") == {
        *[("__init__.py", "loader.py"), ("loader.py", "base.py"), ("index.ts", "api.ts")],
        *[("main.py", "loader.py"), ("main.py", "__init__.py"), ("parts.jsx", "old.cjs")],
        *[("Chart.tsx", name) for name in ("api.ts", "index.ts", "parts.jsx")],
        *[("study.ipynb", "__init__.py"), ("study.ipynb", "main.py")],
    }
    assert mem.code.show("plot_levels").symbol.place == "study.ipynb, cell 4, line 3"
    assert mem.code.show("Reading").symbol == ("web/api.ts", "Reading", "type", 3, None)


def test_every_edge_is_found_from_both_ends(mem, root):
    graph = mem.graph(code=True)
    for node in graph:
        ties = mem.code.show(node)
        inward = {tie.other.id for tie in ties if tie.relation.endswith((" by", " in"))}
        assert inward == set(graph.pred[node])


def test_the_index_holds_no_prose(mem, root, path):
    mem.code.update()
    assert b"read_rows" in cached(path) and b"qq" not in cached(path)


def test_what_is_left_out(mem, tmp_path, tmp_path_factory, monkeypatch):
    outside = tmp_path_factory.mktemp("outside")
    write(outside, {"secret.py": "def outside(): ..."})
    (tmp_path / "folder").symlink_to(outside)
    (tmp_path / "link.py").symlink_to(outside / "secret.py")
    ignored = ["build/a.py", "a.gen.py", "sub/local.py", "node_modules/x/a.js", ".cache/a.py"]
    ignored += ["env/lib/a.py", "excluded.py"]
    kept = ["sub/keep.gen.py", "local.py", "süß 1.py"]
    write(tmp_path, dict.fromkeys(ignored + kept, "def own(): ..."))
    rules = {".gitignore": "build/\n!\n*.gen.py\nx\\", "sub/.gitignore": "/local.py\n!keep.gen.py"}
    write(tmp_path, rules | {"env/pyvenv.cfg": "", ".git/info/exclude": "excluded.py"})
    troubled = {
        "binary.py": (b"\x00\x01def own(): ...", "is binary, or not UTF-8"),
        "broken.py": ("def own(): ...\nclass (:\n", "has syntax errors"),
        "huge.py": ("x = 1\n" * 200_000, "is too large"),
        "min.js": ("a();" * 2_000, "is minified"),
        "r.ipynb": (notebook("x <- 1", kernelspec={"language": "R"}), "is in another language"),
        "torn.ipynb": ('{"cells": [', "is not a notebook of format 4"),
    }
    write(tmp_path, {name: text for name, (text, _) in troubled.items()})
    write(tmp_path, {"deep.js": "f(\n" * 5_000 + ")\n" * 5_000})
    assert mem.code.update().problems == {name: why for name, (_, why) in troubled.items()}
    assert {own.path for own in mem.code.search("own", 50)} == {*kept, "broken.py"}
    assert not mem.code.search("outside")
    monkeypatch.setattr(walking, "MOST_FILES", 2)
    assert "too many files" in repr(mem.code.update())


@given(st.sampled_from(list(PROJECT)), st.integers(0, 400), st.integers(0, 30), st.binary())
def test_no_damage_stops_the_reader(name, start, length, noise):
    data = textwrap.dedent(PROJECT[name]).encode()
    found = parse(name, data[:start] + noise + data[start + length :])
    assert all(own.line >= 1 and " " not in own.name for own in found.definitions)
    assert not [use for use in found.uses if {*" '\"("} & {*use.name}]


def test_the_parser_gives_up_on_a_file_that_takes_too_long(monkeypatch):
    monkeypatch.setattr(parsing, "_CPU_SECONDS", -1)
    assert parse("a.py", b"def f(): ...").problem == "takes too long to parse"


def test_an_interrupted_update_leaves_the_index_as_it_was(mem, root, monkeypatch):
    mem.code.update()
    write(root, {"main.py": "def other(): ..."})
    (root / "web/old.cjs").unlink()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(indexing, "_parse", Mock(side_effect=KeyboardInterrupt))
        mem.code.update()
    assert "1 changed, 1 deleted" in repr(mem.code.update())


def test_an_update_reads_only_what_changed(mem, root, monkeypatch):
    assert mem.code.update().added == len(PROJECT)
    parsed = []
    monkeypatch.setattr(indexing, "_parse", lambda *own: parsed.append(own[0]) or parse(*own))
    (root / "main.py").touch()
    assert "nothing has changed" in repr(mem.code.update()) and not parsed
    write(root, {"new.py": "def fresh(): ...", "web/old.cjs": "exports.padLabex = () => 1;"})
    (root / "main.py").rename(root / "start.py")
    (root / "web/index.ts").unlink()
    done = mem.code.update()
    assert (done.added, done.changed, done.renamed, done.deleted) == (1, 1, 1, 1)
    assert sorted(parsed) == ["new.py", "start.py", "web/old.cjs"]


def test_any_run_of_updates_ends_as_a_fresh_build_does(mem, open_store, root):
    dice, names = random.Random(1), [name for name in PROJECT if name.endswith(".py")]
    fresh = open_store(root / "other/memory.db")
    for _ in range(25):
        name, other = dice.sample(names, 2)
        write(root, {name: PROJECT[dice.choice([name, name, other])]})
        dice.choice([lambda _: None, Path.unlink, lambda f, o=other: f.replace(root / o)])(
            root / name
        )
        fresh.code.drop()
        ours, theirs = (own.graph(code=True) for own in (mem, fresh))
        assert (set(ours), set(ours.edges)) == (set(theirs), set(theirs.edges))


def test_a_damaged_shared_or_unwritable_cache(mem, root, path):
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(lambda _: mem.code.update().added, range(3))) == len(PROJECT)
    home = Path(f"{store_path(path)}-code")
    next(home.glob("*/index.sqlite")).write_bytes(b"rubbish" * 999)
    assert mem.code.update().added == len(PROJECT)
    shutil.rmtree(home)
    home.write_text("")
    with pytest.raises(StoreError, match="permissions"):
        mem.code.update()


def test_search(mem, root):
    def first(query, **options):
        return mem.code.search(query, **options)[0].id

    assert first("fetch levels") == first("fetchLevels") == first("fetchlevels")
    assert first("where are the rows read?") == "src/tides/loader.py::read_rows"
    assert first("loader.py") == first("loader", kind="file") == "src/tides/loader.py"
    assert first("retr", kind="variable").endswith("MAX_RETRIES")
    assert not mem.code.search('" NEAR( * -') and len(mem.code.search("tides", 2).df) == 2
    with pytest.raises(BadInput, match="Use one of"):
        mem.code.search("x", kind="module")
    with pytest.raises(NotFound):
        mem.code.show("nothing")
    write(root, {"two.py": "def main(): ..."})
    with pytest.raises(BadInput, match=r"two\.py::main"):
        mem.code.show("main")


MENTIONS = {
    "read_rows skips the header": ["read_rows"],
    "Use TideLoader.fetch_all() with MAX_RETRIES": ["TideLoader.fetch_all", "MAX_RETRIES"],
    "The `clean` function is slow, and so is `Chart`": ["clean", "Chart"],
    "See tides/loader.py, or tides.base": ["src/tides/loader.py", "src/tides/base.py"],
    "fetchLevels is cached": ["fetchLevels"],
    "main() in two.py prints": ["main", "two.py"],
    "main() is ambiguous": [],
    "tides.loader() is a method of something else": [],
    "Merge into `main`, then clean the Chart and send the Reading to the Client": [],
    "pd.read_rows, user_id and read_rows@example.org are others": [],
    "See https://example.org/read_rows or other/loader.py, on GitHub with Node.js": [],
}


def test_atoms_link_to_what_they_mention_and_to_nothing_else(mem, root):
    write(root, {"two.py": "def main(): ...\nclass GitHub: ..."})
    atoms = [mem.remember(text) for text in MENTIONS]
    mem.remember("read_rows is theirs", scope="project:/elsewhere")
    found = {(link.atom.text, link.symbol.name or link.symbol.path) for link in mem.code.links()}
    assert found == {(text, name) for text, own in MENTIONS.items() for name in own}
    assert mem.code.show("read_rows")[0] == ("mentioned by", mem.get(atoms[0]))


def test_the_graph_shows_code_once_it_is_indexed(mem, root):
    atom = mem.remember("Call TideLoader in src/tides/loader.py once a day")
    file, cls = "src/tides/loader.py", "src/tides/loader.py::TideLoader"
    before = set(mem.graph())
    assert mem.graph().nodes[file]["type"] == "entity"
    mem.code.update()
    graph = mem.graph()
    assert graph.has_edge(atom.id, cls, "mentions") and graph.has_edge(file, cls, "defines")
    assert graph.nodes[file]["type"] == "code" and "TideLoader" not in graph
    assert graph.ids == [atom.id] and "2 code nodes" in repr(graph)
    assert set(mem.graph(code=False)) == before == set(mem.graph(known_at=atom.at))
    assert {atom.id, "main.py::main"} < set(mem.graph(around="TideLoader", hops=1))
    assert "web/api.ts::fetchLevels" in mem.graph("fetch levels", code=True)
    assert len(mem.graph(code=True, limit=8)) == 8
    assert mem.graph(code=True).path(atom, "main")[-1].id == "main.py::main"
    drawn = GraphPanel(graph).draw("", [cls])["nodes"]
    assert {"main.py:5", f"{file}:14"} < {node["place"] for node in drawn}
    mem.code.drop()
    assert set(mem.graph()) == before


def test_a_graph_without_code_does_not_read_any(mem, root, path):
    mem.remember("Ines likes tea")
    script = """
        import sys, memkernel
        memkernel.open(sys.argv[1], embedder=None).graph(limit=300)
        print([name for name in ("tree_sitter", "memkernel.code.indexing") if name in sys.modules])
    """
    assert output_of(script, path) == "[]" and not Path(f"{store_path(path)}-code").exists()


def missing(mem):
    return {i: f.details[i] for f in mem.audit(rule="missing code") for i in f.ids}


@pytest.mark.parametrize("evidence", ["index", "commit", "working tree"])
def test_the_audit_sees_code_that_is_gone(open_store, root, path, evidence):
    if evidence != "index":
        git(root, "init"), commit(root)
    mem = open_store()
    gone = ["Never call read_rows twice", "TideLoader.fetch_all is slow", "old.cjs pads labels"]
    fine = [
        "fetchLevels is cached",
        "We removed read_rows",
        "pd.read_csv and to_parquet() are fast",
    ]
    fine += ["MAX_RETRIES is 3", "`Source.connect` blocks", "plot_levels draws", "`Axis` is thin"]
    for text in gone + fine:
        mem.remember(text)
    mem.remember("read_rows is theirs", scope="project:/elsewhere")
    if evidence == "index":
        mem.code.update()
    assert not missing(mem)
    (root / "web/old.cjs").unlink()
    (root / "web/api.ts").rename(root / "web/client.ts")
    changes = {
        "src/tides/loader.py": "from settings import MAX_RETRIES\nclass TideLoader: ...",
        "src/tides/base.py": "class Root:\n  def connect(self): ...\nclass Source(Root): ...",
        "study.ipynb": PROJECT["study.ipynb"][:-9],
        ".gitignore": "parts.jsx",
    }
    write(root, changes)
    if evidence == "commit":
        commit(root)
    before = cached(path)
    assert missing(mem) == {
        "a1": "read_rows (was in src/tides/loader.py)",
        "a2": "TideLoader.fetch_all (was in src/tides/loader.py)",
        "a3": "old.cjs (was in web/old.cjs)",
    }
    assert cached(path) == before
    write(root, PROJECT)
    assert not missing(mem)


@pytest.mark.one_store
def test_a_forget_empties_the_index_and_the_name_stays_out(mem, open_store, root, path):
    write(root, {"zqines-duarte/a.py": "x = 1", "b.py": "import zqines_duarte\nx.ZqinesDuarte()"})
    write(root, {"c.ipynb": notebook("def mailZqinesDuarte(): ...\ndef mail_all(): ...")})
    mem.remember("Zqines Duarte has asthma")
    mem.remember("read_rows is slow")
    page = mem.graph(code=True).to_html(root / "graph.html")
    assert b"zqines" in cached(path)
    assert "code index file" in [check.detail for check in mem.verify("Zqines Duarte").found]
    open_store(folder=Path.home()).forget(phrase="Zqines Duarte").apply()
    assert cached(path) == b"" and page.path.exists()
    assert "src/tides/loader.py::read_rows" in mem.graph()
    assert [own.name for own in mem.code.search("mail")] == ["mail_all"]
    assert ("1 code index file", "clean", "") in mem.verify("Zqines Duarte")
    assert mem.verify("Porter").clean
    assert "code index file" in [check.detail for check in mem.verify(["Porter", "mail_all"]).found]
    assert b"zqines" not in cached(path)


def test_an_index_that_a_forget_overtakes_is_deleted(mem, open_store, root, path, monkeypatch):
    write(root, {"a.py": "def mail_zqines(): ..."})
    other, prepare = open_store(), indexing.cache.prepare

    def late(access):
        other.forget(phrase="Zqines").apply()
        return prepare(access)

    monkeypatch.setattr(indexing.cache, "prepare", late)
    with pytest.raises(Stale):
        mem.code.update()
    assert cached(path) == b""


def test_indexing_for_a_graph_holds_up_no_forget(mem, open_store, root, monkeypatch):
    mem.remember("read_rows is slow"), mem.remember("Zqines has asthma")
    plans, receipts = [open_store().forget("a2")], []

    def parse_during_a_forget(*given):
        receipts.extend(plans.pop().apply() for _ in plans[:1])
        return parse(*given)

    monkeypatch.setattr(indexing, "_parse", parse_during_a_forget)
    with pytest.raises(Stale):
        mem.graph(code=True)
    assert is_complete(receipts[0]) and "a1" in mem.graph(around="read_rows")


def test_the_magics(kernel, root):
    kernel.ok("%config MemoryMagics.embedder = 'none'\n%memory open work.db --create")
    kernel.ok("%remember --kind procedure Ask Zqines before calling read_rows")
    assert "10 files" in kernel.ok("%memory code").text
    assert "web/api.ts:4" in kernel.ok("%memory code search -k 1 fetch levels").text
    assert "mentioned by a1" in kernel.ok("%memory code show read_rows").text
    assert "1 link" in kernel.ok("%memory code links").text
    assert "code nodes" in kernel.ok("g = %graph --code\nstr(g)").text
    assert "code nodes" not in kernel.ok("g = %graph --no-code\nstr(g)").text
    assert "ask-zqines" in kernel.ok("done = %memory skills mirror\ndone").text
    kernel.ok("plan = %forget a1\nplan.apply()")
    assert "zqines" not in kernel.ok("done").text and not list(root.glob(".claude/skills/*"))
