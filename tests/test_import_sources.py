"""Finding and opening what is to be imported, and refusing what cannot be."""

import io
import json
import os
import shutil
import sqlite3
import tarfile
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
import zstandard
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memkernel.cli import main
from memkernel.formats import archives, discovery, markdown, registry
from memkernel.formats.sources import Source, line_of
from memkernel.model.errors import BadInput
from tests.import_support import SAMPLES, sample, write
from tests.support import ROOT, TRANSCRIPTS, texts

MOVED_BY = (
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "OPENCODE_DB", "OPENCODE_CONFIG_DIR", "MNEMO_HOME"),
    *("TDAI_DATA_DIR", "MEMORY_FILE_PATH", "MEM0_DIR", "BASIC_MEMORY_HOME", "XDG_CONFIG_HOME"),
)


@pytest.fixture(autouse=True)
def usual_places(monkeypatch):
    for name in MOVED_BY:
        monkeypatch.delenv(name, raising=False)


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name).resolve()


def test_with_no_path_the_usual_places_are_listed(mem, monkeypatch):
    assert "No agent memory" in repr(mem.import_())
    home = Path.home()
    shutil.copytree(TRANSCRIPTS, home / ".claude" / "projects")
    sample("codex", "moved")
    monkeypatch.setenv("CODEX_HOME", "moved")
    sample("mem0", home / ".mem0")
    write(".instantkv/data/store.redb", b"redb")
    write("CLAUDE.md", "Be brief.")
    write(
        home / ".config/obsidian/obsidian.json",
        {"vaults": {"1": {"path": str(sample("markdown-vault"))}}},
    )
    places = mem.import_()
    assert [(p.format, p.contents[:32]) for p in places] == [
        ("claude-code", "5 turns"),
        ("codex", "5 turns"),
        ("codex", "2 turns"),
        ("instantkv", "Only instantKV can read its own "),
        ("mem0", "1 turn, 3 atoms"),
        ("instructions", "1 page"),
        ("obsidian", "4 atoms, 3 pages, 2 commitments"),
    ]
    assert not mem.records() and places.df.turns.sum() == 13
    assert mem.import_(places[0]).imported == 5
    monkeypatch.setattr(discovery, "COUNTED_BYTES", 1)
    assert mem.import_()[1].contents.startswith("about ")


def test_an_archive_is_read_like_its_files_and_leaves_nothing(mem, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(write("scratch/x", "").parent))
    talks = (SAMPLES / "chatgpt" / "conversations.json").read_bytes()
    members = {"conversations.json": talks, "user.json": '{"id": 1}', "a.png": "x", "in.zip": "x"}
    archive = zipped("export.zip", members | {"__MACOSX/._conversations.json": "\0"})
    assert mem.import_(archive).imported == 6
    assert mem.records()[0].file == str(archive / "conversations.json")
    with pytest.raises(BadInput, match=r"cut\.zip/conversations\.json is not valid"):
        mem.import_(zipped("cut.zip", {"conversations.json": talks[:-40]}))
    assert list((tmp_path / "scratch").iterdir()) == [tmp_path / "scratch" / "x"]


@pytest.mark.parametrize("name", ["../out.md", "a/../../out.md", "..\\out.md", "C:/out.md"])
def test_an_archive_with_a_path_that_leads_outside_is_refused(mem, name):
    with pytest.raises(BadInput, match="leads outside"):
        mem.import_(zipped("a.zip", {"fine.md": "Fine.", name: "Out."}))
    assert not mem.records()


def test_links_in_an_archive_are_left_out(mem):
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        link, note = tarfile.TarInfo("link.md"), tarfile.TarInfo("note.md")
        link.type, link.linkname, note.size = tarfile.SYMTYPE, str(write("out.md", "Out.")), 3
        archive.addfile(link)
        archive.addfile(note, io.BytesIO(b"In."))
    mem.import_("a.tar.gz")
    assert texts(mem.records()) == ["In."]


def test_what_unpacks_to_too_much_or_not_at_all_is_refused(mem, monkeypatch):
    monkeypatch.setattr(archives, "_ANY_RATIO_BYTES", 0)
    blank = b" " * 1_000_000
    whole = (SAMPLES / "opencode-mem" / "export.tar.gz").read_bytes()
    for path, message in (
        (zipped("a.zip", {"a.md": blank}), "200 times its size"),
        (write("a.jsonl.zst", zstandard.compress(blank)), "200 times its size"),
        (write("b.jsonl.zst", b"plain"), "cannot be decompressed"),
        (write("b.zip", b"plain"), "damaged"),
        (write("b.tar.gz", whole[:400]), "damaged"),
    ):
        with pytest.raises(BadInput, match=message):
            mem.import_(path)


def test_a_database_is_read_with_its_log_and_left_as_it_was(mem):
    folder = sample("langgraph")
    with closing(sqlite3.connect(folder / "store.db", isolation_level=None)) as running:
        running.execute("PRAGMA journal_mode=WAL")
        running.execute("DELETE FROM store WHERE key = 'k1'")
        assert mem.import_(folder / "store.db").imported == 3
    before = sorted(folder.iterdir())
    assert mem.import_(folder / "store.db").unchanged == 3
    assert sorted(folder.iterdir()) == before


def test_a_streamed_file_that_is_nested_too_deeply_is_refused(mem, monkeypatch):
    monkeypatch.setattr("memkernel.formats.chatgpt._WHOLE_FILE_BYTES", 0)
    talks = (SAMPLES / "chatgpt" / "conversations.json").read_bytes().rstrip()
    write("conversations.json", talks[:-1] + b"," + b"[" * 100_000)
    with pytest.raises(BadInput, match="200 levels"):
        mem.import_("conversations.json")


@pytest.mark.one_store
def test_what_cannot_be_imported_says_why(mem):
    os.mkfifo("pipe")
    with closing(sqlite3.connect("graph.db")) as graph:
        graph.execute("CREATE TABLE checkpoints (checkpoint_ns)")
    write("cut.db", (sample("langgraph") / "store.db").read_bytes()[:5000])
    write("latin.md", "café".encode("latin-1"))
    write("deep.md", "---\na: " + "[" * 30 + "]" * 30 + "\n---\n")
    write("deep.json", "[" * 100_000)
    for path, options, message in (
        ("pipe", {}, "not a file or a folder"),
        (mem.path, {}, "this store itself"),
        ("graph.db", {}, "no store table"),
        ("cut.db", {}, "Cannot read the database"),
        ("latin.md", {}, "Save it as UTF-8"),
        ("deep.md", {}, "20 levels"),
        ("deep.json", {}, "JSON"),
        ("latin.md", {"format": "nope"}, "Unknown format"),
        ("latin.md", {"token": "x"}, "token is for a server"),
        (SAMPLES / "mem0" / "get_all.json", {"format": "letta"}, "not laid out as letta"),
        (SAMPLES / "letta" / "v1.af", {"format": "mem0"}, "could be read as mem0"),
        (None, {"scope": "x"}, "Give the path"),
    ):
        with pytest.raises(BadInput, match=message):
            mem.import_(path, **options)
    assert not mem.records()


def test_a_repository_gives_its_memory_and_not_its_documentation(mem):
    for name in ("CLAUDE.md", "README.md", "node_modules/x/CLAUDE.md", ".git/CLAUDE.md"):
        write(f"repo/{name}", name)
    report = mem.import_("repo")
    assert texts(mem.records()) == ["CLAUDE.md"]
    assert report.reasons == {"file that is read only with --format markdown": 1}


def test_only_the_users_own_instructions_are_global(mem):
    for name in ("CLAUDE.md", "rules/style.md", "plugins/x/CLAUDE.md"):
        write(Path.home() / ".claude" / name, name)
    mem.import_("~/.claude")
    assert texts(mem.records(scope="global")) == ["CLAUDE.md", "rules/style.md"]


def test_another_package_can_add_a_format(mem, monkeypatch, tmp_path):
    page = (ROOT / "docs" / "importing.md").read_text()
    write("jots.py", page.split("```python\n")[-1].split("```")[0])
    write("jots-1.dist-info/METADATA", "Name: jots\nVersion: 1\n")
    write("jots-1.dist-info/entry_points.txt", "[memkernel.readers]\njots = jots:READER\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry.readers.cache_clear()
    try:
        mem.import_(write("a.jot", "j1 Likes tea"))
    finally:
        registry.readers.cache_clear()
    assert [(r.source, r.source_id, r.text) for r in mem.records()] == [("jots", "j1", "Likes tea")]


def test_every_format_is_documented():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    own = ("memkernel", "memkernel-markdown", "table", "longmemeval")
    assert [
        name for name in registry.readers() if f"`{name}`" not in pages and name not in own
    ] == []


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("title: no\nid: 007\nowner:", {"title": "no", "id": "007", "owner": None}),
        ("name: Units: metres\ntags:\n- a\n- b", {"name": "Units: metres", "tags": ["a", "b"]}),
        ("a: &x [1]\nb: [*x, *x]", {"a": ["1"], "b": "[*x, *x]"}),
        ("Just a sentence between two rules", {}),
    ],
)
def test_frontmatter_stays_as_written(header, fields):
    note = markdown.parse(f"---\n{header}\n---\nBody")
    assert note.fields == fields
    assert (note.body == "Body") == bool(fields)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("opencode/export-with-banner.json", 2),
        ("mem0/get_all.json", 3),
        ("mcp-memory/memory.jsonl", 6),
    ],
)
def test_json_that_a_windows_shell_saved(mem, name, count):
    text = (SAMPLES / name).read_text(encoding="utf-8").replace("\n", "\r\n")
    with pytest.raises(BadInput, match="it as UTF-8"):
        mem.import_(write(Path(name).name, text.encode("utf-16")))
    report = mem.import_(write(Path(name).name, text.encode("utf-8-sig")))
    assert (report.imported, report.problems) == (count, [])


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), (" ", "\xa0")])
def test_markdown_with_other_line_ends_and_spaces(mem, old, new):
    ledger = SAMPLES / "omni-memory/project/.opencode/project/DECISIONS.md"
    task = next(SAMPLES.glob("opencode-mem/vault/commitments/*5.md"))
    for file in (ledger, task):
        mem.import_(write(file.name, file.read_text(encoding="utf-8").replace(old, new)))
    assert [record.source_id[:7] for record in mem.records()] == ["DEC-002", "DEC-003", "rec_01K"]


def test_a_faulty_first_item_does_not_hide_the_format(mem):
    listed = json.loads((SAMPLES / "mem0" / "get_all.json").read_bytes())
    del listed["results"][0]["memory"]
    report = mem.import_(write("m.json", listed))
    assert (report.label, report.imported, len(report.problems)) == ("1 mem0 file", 2, 1)
    graph = (SAMPLES / "mcp-memory" / "memory.jsonl").read_text(encoding="utf-8").split("\n")
    assert mem.import_(write("g.json", f"[{','.join(graph)}]")).imported == 6


FUZZED = (
    *("mnemo/journal.jsonl", "instantkv/memories-page-1.json", "instantkv/checkpoint.json"),
    *("opencode/export.json", "mcp-memory/memory.jsonl", "mem0/get_all.json", "letta/v1.af"),
    *("letta/v2.af", "chatgpt/conversations.json", "tencentdb/http/conversation-query.json"),
    *("tencentdb/http/atomic-query.json", "opencode-mem/commitments.GUESSED.json"),
    str(next(SAMPLES.glob("codex/sessions/2026/*/*/*d1.jsonl"))),
    str(next(TRANSCRIPTS.glob("*/*.jsonl"))),
)
ODD = (
    None,
    True,
    -1,
    10**30,
    1.5,
    float("nan"),
    "",
    " ",
    "x" * 3000,
    "\ud83d\0",
    [],
    [[1]],
    {"a": {}},
)


def slots(value):
    """Every container in a JSON value, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(FUZZED), st.randoms(use_true_random=True))
@pytest.mark.one_store
def test_a_value_of_the_wrong_shape_never_crashes_an_import(mem, name, rng):
    text, is_lines = (SAMPLES / name).read_text(encoding="utf-8"), name.endswith(".jsonl")
    rows = []
    for part in text.split("\n") if is_lines else [text]:
        with suppress(ValueError):
            rows.append(json.loads(part))
    for container, key in rng.sample(list(slots(rows)), 3):
        container[key] = rng.choice(ODD)
    path = write(Path(name).name, "\n".join(map(json.dumps, rows)))
    with suppress(BadInput):
        mem.import_(path)
        assert mem.import_(path).imported == 0


PIECES = (
    *(
        "---\n",
        "\n",
        "\n\n",
        "- ",
        "  - ",
        "1. ",
        "[ ] ",
        "[fact] ",
        "#tag ",
        "(why)",
        "[[A|b]]",
        "```\n",
    ),
    *(
        "title: ",
        "tags: ",
        "id: 1\nkind: page\nstatus: current\nversion: 1\n",
        "fields: ",
        "[",
        "{",
    ),
    *("### DEC-001 — T\n", "- Status: ", "DEC-002 — superseded by DEC-001", "📅 2026-13-01", "\0"),
    *(
        "## Exact Next Actions\n",
        "Source: x; verified 2026-10-01",
        "**Why:** ",
        "@a.md",
        "word ",
        "# ",
    ),
)
NOTES = (
    *("n/a.md", "n/CLAUDE.md", "projects/p/memory/MEMORY.md", "projects/p/memory/a.md"),
    *(f".opencode/project/{name}.md" for name in ("MEMORY", "DECISIONS", "HANDOFF")),
)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(NOTES), st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
@pytest.mark.one_store
def test_any_markdown_can_be_imported_twice(mem, name, text):
    path = write(name, text)
    first, again = mem.import_(path), mem.import_(path)
    assert (again.imported, again.retired, again.read) == (0, 0, first.read)


def test_the_command(tmp_path):
    def run(*words):
        store = ["--store", "s.db", "--create", "--embedder", "none"]
        return CliRunner().invoke(main, [*store, *map(str, words)]).output

    sample("mem0", Path.home() / ".mem0")
    assert "1 turn, 3 atoms" in run("import")
    assert "dry run" in run("import", "~/.mem0/history.db", "--dry-run")
    report = json.loads(run("import", "~/.mem0/history.db", "--json"))
    assert report["imported"] == 4
    assert "undid import" in run("undo", report["code"])


def test_the_magic(kernel):
    sample("mem0", Path.home() / ".mem0")
    assert "%memory import" in kernel.ok("%memory import").text
    kernel.ok("place = _[0]")
    shown = kernel.ok("%memory import --from place --scope mine")
    assert "5 read = 4 imported" in shown.text and "%memory undo" in shown.shown["text/html"]


@given(
    st.recursive(
        st.text('{}"\\\n a'),
        lambda inner: st.lists(inner) | st.dictionaries(st.text('{}"\\a'), inner),
        max_leaves=8,
    )
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_an_object_of_a_json_document_knows_its_line(value):
    path = write("a.json", json.dumps([value, {"last": value}], indent=1))
    _, last = document = Source(path, path).located()
    assert document == [value, {"last": value}]
    assert line_of(last) == 3 + json.dumps(value, indent=1).count("\n")


def test_records_and_faults_of_a_json_document_have_their_lines(mem):
    rows = [{"id": "a", "memory": "Likes tea", "created_at": 1}, {"id": "b"}]
    report = mem.import_(write("m.json", json.dumps(rows, indent=1)))
    assert (mem.get("a1").line, report.problems[0].line) == (2, 7)
