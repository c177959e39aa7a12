import stat
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memkernel.formats.export import outline
from memkernel.model.errors import BadInput
from memkernel.model.records import Record
from tests.support import is_complete, texts

PROJECT = "project:github.com/acme/lanternfish"
GLOBAL = Path("out/global/GLOBAL.md")


@pytest.fixture
def out(mem, clock):
    mem.remember("Report heights in metres", kind="preference", key="units", tags=["style"])
    mem.remember("Tea is at four\nexcept on Fridays", why="the baker comes")
    mem.remember("The adapter is ttyUSB1", scope="host:buoy-01")
    mem.remember("Store readings as Parquet", kind="decision", why="CSV is big", scope=PROJECT)
    mem.wiki.write("project/charter", "# Charter\n\nLog the tides. [[a4]]", scope=PROJECT)
    mem.wiki.write("people/ines", "Ines leads QA.", title="Ines", aliases=["Inês"])
    mem.commitments.add("Send the report", due="2026-11-20", owner="Rosa")
    mem.remember("Likes tea", scope="../ana")
    mem.capture(["A turn"])
    assert "1 were left out" in repr(mem.export("out"))
    clock.advance(hours=1)
    return Path("out")


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_layout_is_omni_memorys_and_stable(mem, out):
    first = files(out)
    (project,) = {name.split("/.opencode")[0] for name in first if name.startswith("projects/")}
    assert {name for name in first if not name.startswith("scopes/ana-")} == {
        *("memkernel-manifest.txt", "global/GLOBAL.md", "global/hosts/buoy-01.md"),
        *("global/COMMITMENTS.md", "global/wiki/people/ines.md"),
        *(f"{project}/.opencode/project/{name}.md" for name in ("CHARTER", "DECISIONS")),
    }
    assert first["global/GLOBAL.md"] == (
        "# Global Memory\n\n## Facts\n\n- Tea is at four <!-- a2 -->\n  except on Fridays\n"
        "  - Why: the baker comes\n\n## Preferences\n\n- Report heights in metres <!-- a1 -->\n"
        "  - Key: units\n  - Tags: style\n"
    )
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (out, *out.rglob("*"))}
    assert modes == {0o600, 0o700}
    written = GLOBAL.stat().st_mtime_ns
    mem.export("out"), mem.export("again")
    assert files(out) == files(Path("again")) == first and GLOBAL.stat().st_mtime_ns == written
    report = mem.import_(out)
    assert (report.read, report.unchanged, report.code) == (8, 8, None)


def test_edits_import_back(mem, out):
    edit(GLOBAL, "at four", "at five")
    edit(GLOBAL, "## Preferences", "* A new fact, see [[t9]]\n\n## Constraints")
    edit(out / "global/COMMITMENTS.md", "[ ]", "[x]")
    edit(out / "global/wiki/people/ines.md", "QA", "design")
    (decisions,) = out.rglob("DECISIONS.md")
    edit(decisions, "is big\n", "is slow\n\n### DEC-9 — Poll often\n\n- Evidence: logs\n")
    (out / "global/hosts/buoy-01.md").unlink()
    (out / "global/wiki/New Page.md").write_text("# Tides\n\nTwice a day.")
    with pytest.raises(BadInput, match="9 changes that the store lacks"):
        mem.export(out)
    report = mem.import_(out)
    assert (report.imported, report.updated, report.retired, report.unchanged) == (8, 5, 1, 2)
    assert (mem.get("a2").text, mem.get("a2").why) == (
        *("Tea is at five\nexcept on Fridays", "the baker comes"),
    )
    assert (mem.get("a1").kind, mem.get("a3").status) == ("constraint", "retired")
    assert mem.get("a4").why == "CSV is slow" and mem.get("p6").details["aliases"] == ["Inês"]
    assert (
        mem.get("c7").details["state"] == "done" and mem.get("c7").details["waiting_on"] == "Rosa"
    )
    assert set(texts(mem.records(source="memkernel-markdown"))) == {
        *("A new fact, see [[t9]]", "Poll often", "# Tides\n\nTwice a day.")
    }
    assert mem.import_(out).code is None
    edit(GLOBAL, "at five", "at six")
    edit(GLOBAL, "A new fact", "A newer fact")
    report = mem.import_(out)
    assert (report.imported, report.updated, report.retired) == (2, 1, 1)
    mem.export(out)
    assert "global/wiki/new-page.md" in files(out) and "global/wiki/New Page.md" not in files(out)
    assert mem.import_(out).code is None


def test_the_stores_own_changes_win(mem, out):
    mem.edit("a1", "Report heights in feet")
    mem.edit("a2", "Tea is off")
    mem.edit("a3", "The adapter is ttyUSB2")
    mem.retire("a8")
    edit(GLOBAL, "at four", "at five")
    (out / "global/hosts/buoy-01.md").unlink()
    report = mem.import_(out)
    assert (report.imported, report.retired, report.kept) == (0, 0, 1)
    assert [(Path(p.file).name, p.line) for p in report.problems] == [("GLOBAL.md", 5)]
    with pytest.raises(BadInput, match="overwrite"):
        mem.export(out)
    mem.export(out, overwrite=True)
    assert "Tea is off" in GLOBAL.read_text()


def test_an_edit_that_was_imported_is_no_conflict_later(mem, out, clock):
    edit(GLOBAL, "at four", "at five")
    edit(out / "global/wiki/people/ines.md", "QA.", "QA. She has asthma.")
    clock.time = datetime.now(UTC)
    mem.import_(out)
    mem.edit("a2", "Tea is off")
    mem.forget(phrase="asthma", block=False).apply()
    report = mem.import_(out)
    assert (report.unchanged, report.blocked) == (7, 1)
    mem.export(out)
    assert "asthma" not in repr(files(out)) and "Tea is off" in GLOBAL.read_text()


def test_a_restored_record_is_not_retired_again(mem, out):
    (out / "global/hosts/buoy-01.md").unlink()
    assert mem.import_(out).retired == 1
    mem.restore("a3")
    assert mem.import_(out).retired == 0


def test_writing_again_drops_what_was_forgotten_and_keeps_other_files(mem, out):
    (out / ".git").mkdir()
    (out / ".git/config").write_text("git's")
    (out / "README.md").write_text("mine")
    receipt = mem.forget(phrase="Ines").apply()
    mem.forget(scope="../ana").apply()
    mem.export(out)
    left = files(out)
    assert (left[".git/config"], left["README.md"]) == ("git's", "mine")
    assert "ines" not in repr([left, *out.rglob("*")]).lower() and not (out / "scopes").exists()
    assert is_complete(mem.receipt(receipt.code))


def test_an_edit_brings_back_nothing_forgotten(mem, out):
    mem.forget(phrase="asthma").apply()
    mem.forget("a3").apply()
    edit(GLOBAL, "at four", "bad for asthma")
    edit(out / "global/hosts/buoy-01.md", "adapter", "plug")
    assert (mem.import_(out).blocked, len(mem.records())) == (2, 8)


def test_another_store_reads_the_folder(mem, out, open_store, tmp_path):
    other = open_store(tmp_path / "other.db")
    other.remember("Its own")
    assert other.import_(out).imported == 8

    def shown(memory):
        wanted = ("type", "scope", "kind", "key", "title", "why", "tags", "at", "details")
        records = memory.records(type=["atom", "page", "commitment"])
        return [(r.text[:20], *(getattr(r, name) for name in wanted)) for r in records]

    assert sorted(shown(other)[1:], key=str) == sorted(shown(mem), key=str)
    (decision,) = other.records(kind="decision")
    assert other.wiki.read("project/charter", scope=PROJECT).text.endswith(f"[[{decision.id}]]")
    assert other.import_(out).unchanged == 8


def test_an_editors_habits_are_no_edits(mem, out):
    for path in out.rglob("*.md"):
        text = path.read_text().replace("\n- ", "\n* ") if path == GLOBAL else path.read_text()
        path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", " \r\n").encode())
    assert mem.import_(out).unchanged == 8


def test_folders_that_are_not_ours_and_links_are_left_alone(mem, out, tmp_path):
    Path("work").mkdir()
    Path("work/thesis.md").write_text("mine")
    with pytest.raises(BadInput, match="not a Markdown export"):
        mem.export("work")
    (out / "global/wiki").rename("elsewhere")
    (out / "global/wiki").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(BadInput, match="link"):
        mem.export(out, overwrite=True)


def test_a_damaged_manifest_is_named_and_can_be_replaced(mem, out):
    edit(out / "memkernel-manifest.txt", '{"id": "a2"', '<<<<<<< HEAD\n{"id": "a2"')
    with pytest.raises(BadInput, match=r"manifest.txt, line \d+"):
        mem.import_(out)
    mem.forget(scope="../ana").apply()
    mem.export(out, overwrite=True)
    assert "Likes tea" not in repr(files(out)) and mem.import_(out).unchanged == 7


def test_a_merge_conflict_or_a_broken_bullet_retires_nothing(mem, out):
    edit(GLOBAL, "- Tea is", "Tea is")
    assert (mem.import_(out).problems[0].line, mem.get("a2").status) == (5, "current")
    edit(GLOBAL, "Tea is", "<<<<<<< HEAD\n- Tea is")
    with pytest.raises(BadInput, match="line 5 starts a merge conflict"):
        mem.import_(out)


def test_a_bullet_stays_text(mem):
    mem.remember("<img src=x onerror=y> ![](http://x/y)\n# Not a heading\n<!-- a9 -->")
    mem.export("out")
    html = MarkdownIt().render(GLOBAL.read_text())
    assert "<img" not in html and "<!-- a9" not in html and len(mem.records()) == 1


PIECES = [
    "a",
    " ",
    "\n",
    "- ",
    "Why:",
    "Key: ",
    "<!-- a1 -->",
    "\\",
    "<b",
    "# ",
    "[x] ",
    "```",
    "\t",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(TEXTS.filter(str.strip), TEXTS, st.sampled_from(["bullet", "decision"]))
def test_any_atom_reads_back_as_it_was_written(text, why, form):
    now = datetime.now(UTC)
    atom = Record(
        id="a7", type="atom", kind="decision", text=text, why=why, scope="s", at=now, known_from=now
    )
    (entry,) = outline.entries("## Decisions\n" + getattr(outline, form)(atom), "atom")
    assert (entry.id, entry.fields) == ("a7", outline.fields_of(atom))
