"""Each format's samples, against the results that they are known to have."""

import json
import shutil
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memkernel.formats import mnemo
from memkernel.model.errors import BadInput
from tests.import_support import SAMPLES, edges, links, sample, saying, write
from tests.support import TRANSCRIPTS, query, store_bytes, texts


def at(*parts):
    return datetime(2026, *parts, tzinfo=UTC)


def census(mem):
    return Counter(record.type for record in mem.records())


def test_omni_memory(mem):
    folder = sample("omni-memory")
    mem.import_(folder)
    project = f"project:{folder / 'project'}"
    atoms = mem.records(type="atom")
    assert Counter(a.scope for a in atoms) == {"global": 3, "host:buoy-01": 1, project: 7}
    assert [a.source_id for a in atoms if a.source_id] == ["DEC-002", "DEC-003", "FND-001"]
    assert [a.kind for a in atoms[:4]] == ["preference", "preference", "constraint", "fact"]
    assert saying(mem, "serial").text == "The serial adapter shows up as `/dev/ttyUSB1`."
    ledger = {r.source_id: r for r in mem.records(type="atom", status="all") if r.source_id}
    assert ledger.keys() == {"DEC-001", "DEC-002", "DEC-003", "FND-001", "FND-002"}
    assert (ledger["DEC-001"].status, ledger["FND-002"].status) == ("superseded", "retired")
    assert edges(mem) == [(ledger["DEC-002"].number, "supersedes", ledger["DEC-001"].number, 1)]
    assert ledger["DEC-002"].why == "the CSV log filled the card in nine weeks."
    assert saying(mem, "Branch names").text.endswith("number\nand stay under forty characters.")
    assert saying(mem, "RAM").text.endswith("RAM:\n- no pandas on the device")
    assert not [r for r in mem.records() if "not a bullet" in r.text]
    parquet = saying(mem, "Readings are stored")
    assert parquet.text == "Readings are stored as Parquet, one file per day."
    assert (parquet.extra["source"], parquet.at, parquet.line) == (
        "CHARTER, DEC-002",
        at(10, 28),
        7,
    )
    assert {(p.key, p.kind, p.scope) for p in mem.records(type="page")} == {
        ("project/charter", "state", project),
        ("project/handoff", "state", project),
        ("project/journal/2026-11-02-0900-build-parquet", "journal", project),
    }
    assert [(c.text, c.details) for c in mem.records(type="commitment")] == [
        (what, {"owner": "agent", "state": "open"})
        for what in ("Convert the October CSV files.", "Remove the CSV writer.")
    ]


def test_mnemo_replays_every_operation(mem, monkeypatch):
    graphs, replay = [], mnemo._Graph.replay
    monkeypatch.setattr(mnemo._Graph, "replay", lambda g, *row: graphs.append(g) or replay(g, *row))
    mem.import_(sample("mnemo"))
    nodes = graphs[0].nodes.values()
    assert (len(graphs), len(nodes), sum(not node.deleted for node in nodes)) == (39, 6, 5)


def test_mnemo(mem, path):
    report = mem.import_(sample("mnemo"))
    assert [(p.reason, p.line) for p in report.problems] == [("not a JSON object", 32)]
    check, units, pitfall, feet = mem.records(type="atom")
    assert [(a.key, a.text) for a in (check, units)] == [
        ("test command", "make check"),
        ("units", "metres"),
    ]
    assert (check.scope, units.scope) == ("project:example.org/tides/lanternfish", "global")
    assert "Fix: run make vendor first" in pitfall.text
    assert (pitfall.kind, pitfall.extra["area"], pitfall.scope) == (
        "pitfall",
        "Salience",
        check.scope,
    )
    votes = query(path, "SELECT record_id, ups, downs FROM standing")
    assert votes == [(pitfall.number, 2, 0), (feet.number, 0, 2)]
    stored = store_bytes(path)
    for absent in (b"marmalade", b"locker", b"battery", b"/home/dev/lanternfish", b"ccurrences"):
        assert absent not in stored
    project, episode = mem.records(type="page")
    assert (episode.title, project.kind) == ("switch storage to parquet", "project")
    assert texts(mem.records(type="commitment")) == [
        "convert October files",
        "remove the CSV writer",
    ]
    assert edges(mem) == [
        (project.number, "supplies_context", episode.number, 0.65),
        (check.number, "supersedes", saying(mem, "pytest -q").number, 1),
        (episode.number, "part_of", project.number, 0.5),
        (pitfall.number, "part_of", project.number, 0.5),
    ]


def test_instantkv_seed(mem):
    mem.import_(SAMPLES / "instantkv" / "seed.json")
    assert [(a.extra["topic"], a.tags) for a in mem.records()] == [("profile", ("about-me",))] * 2


def test_instantkv_pages(mem):
    mem.import_(SAMPLES / "instantkv" / "memories-page-1.json")
    report = mem.import_(SAMPLES / "instantkv" / "memories-page-2.json")
    slot, interval, jetty = mem.records(status="current")
    assert (slot.key, slot.text) == ("lanternfish / storage format", "parquet")
    assert slot.quote == "Scrap CSV, go with Parquet."
    assert edges(mem) == [(slot.number, "supersedes", saying(mem, "csv").number, 1)]
    assert (interval.source_id, jetty.expires) == ("project/interval", at(11, 3, 9, 1, 40))
    assert [(a.key, a.text) for a in mem.records(status="contested")] == [
        ("user / report time", "morning"),
        ("user / report time", "evening"),
    ]
    assert report.reasons == {"deleted in the source": 1}
    assert len(mem.records(status="all")) == 6


def test_instantkv_checkpoint(mem):
    mem.import_(SAMPLES / "instantkv" / "checkpoint.json")
    page, *commitments = mem.records()
    assert (page.key, page.kind) == ("checkpoints/cp-0001", "checkpoint")
    assert "## Open tasks\n\n- Convert October files\n" in page.text
    assert page.text.endswith("## Next action\n\nList the October files")
    assert texts(commitments) == ["Convert October files", "Remove the CSV writer"]


def test_tencentdb(mem):
    mem.import_(sample("tencentdb") / "memory-tdai")
    assert census(mem) == {"turn": 2, "atom": 4, "page": 2}
    asked = saying(mem, "Lanternfish runs on solar power only.")
    assert (asked.kind, asked.why) == ("constraint", "the jetty has no mains supply")
    assert saying(mem, "must run").extra["priority"] == -1
    assert saying(mem, "潮高").kind == "preference"
    assert not [r for r in mem.records(status="all") if "ten minutes" in r.text]
    pages = {page.key: page for page in mem.records(type="page")}
    assert pages.keys() == {"persona", "scenarios/logger-setup"}
    assert pages["scenarios/logger-setup"].extra["heat"] == 3
    assert pages["scenarios/logger-setup"].text == "## Power\n\nSolar only."
    assert (saying(mem, "must run").number, "derived_from", asked.number, 1) in edges(mem)


def test_tencentdb_old_schema(mem):
    mem.import_(sample("tencentdb") / "memory-tdai-old")
    turn, atom, page = mem.records()
    assert (turn.at, atom.type, page.text) == (at(11, 2, 9), "atom", "Heights are given in metres.")


def test_tencentdb_replies_are_the_same_records_as_its_database(mem):
    folder = sample("tencentdb")
    report = mem.import_(folder / "http")
    assert texts(mem.records(type="turn")) == [
        "Poll the gauges every six minutes from now on.",
        "The interval is now 360 seconds.",
    ]
    assert (census(mem)["atom"], len(report.problems)) == (4, 2)
    mem.import_(folder / "memory-tdai" / "vectors.db")
    assert census(mem) == {"turn": 2, "atom": 4}


def test_tencentdb_logs_alone_revive_nothing(mem):
    folder = sample("tencentdb") / "memory-tdai"
    with pytest.raises(BadInput, match="Import the folder"):
        mem.import_(folder / "records" / "2026-11-02.jsonl")
    (folder / "vectors.db").unlink()
    assert "retired" in mem.import_(folder).notes[0]
    assert saying(mem, "ten minutes").status == "retired"


DUE = {
    "Convert the October files": {"owner": "user", "due": "2026-10-30", "project": "lanternfish"},
    "Send the calibration sheet": {
        "owner": "other",
        "waiting_on": "Odalys",
        "due": "2026-11-04T15:00:00+01:00",
    },
    "Remove the CSV writer": {"owner": "agent", "trigger": "once the conversion is checked"},
    "Order a second panel": {"owner": "user", "due": "2026-11-05"},
    "Renew the jetty permit": {
        "owner": "user",
        "due": "2026-10-29",
        "state": "done",
        "closed_at": "2026-11-02T09:00:08+00:00",
    },
}


@pytest.mark.parametrize("name", ["vault", "export.tar.gz", "commitments.GUESSED.json"])
def test_opencode_mem_commitments(mem, name):
    mem.import_(SAMPLES / "opencode-mem" / name)
    found = {c.text: c.details for c in mem.records(type="commitment")}
    assert found == {what: {"state": "open"} | details for what, details in DUE.items()}


def test_opencode_mem_export(mem):
    archive = SAMPLES / "opencode-mem" / "export.tar.gz"
    mem.import_(archive)
    new, old = saying(mem, "Log to Parquet"), saying(mem, "Log to CSV")
    assert (new.kind, new.status, old.status) == ("decision", "current", "superseded")
    assert edges(mem) == [(new.number, "supersedes", old.number, 1)]
    assert links(mem.records()) == [(None, "links_to", "projects/lanternfish")]
    (page,) = mem.records(type="page")
    assert (page.key, page.details["aliases"]) == ("projects/lanternfish", ["LF"])
    assert "## Status (as of 2026-11-02)" in page.text
    assert page.file == str(archive / "projects" / "lanternfish.md")
    again = mem.import_(SAMPLES / "opencode-mem" / "vault")
    assert (again.imported, again.unchanged) == (0, 8)


def test_claude_code_auto_memory(mem):
    folder = sample("claude-code") / "projects"
    shutil.copytree(TRANSCRIPTS, folder, dirs_exist_ok=True)
    report = mem.import_(folder)
    assert census(mem) == {"turn": 5, "atom": 3, "page": 1}
    assert {r.scope for r in mem.records()} == {"project:/home/dev/lanternfish"}
    laptop, units, storage = mem.records(type="atom")
    assert (laptop.text, laptop.line) == ("The field laptop has no network at the jetty.", 6)
    assert (units.title, units.extra["type"]) == ("Units: metres only", "feedback")
    assert units.why == "a chart in feet was misread."
    assert (storage.extra["type"], storage.at) == ("project", at(11, 2, 9, 15))
    assert links(mem.records()) == [("storage-format", "links_to", mem.records(type="page")[0].key)]
    assert report.reasons["index entry for a missing file"] == 1


def test_instructions(mem):
    mem.import_(sample("claude-code") / "repo")
    agents, claude = mem.records()
    assert (agents.title, claude.title) == ("AGENTS.md", "CLAUDE.md")
    assert links([claude]) == [("CLAUDE.md", "imports", agents.key)]


def test_an_import_in_instructions_goes_five_deep_and_stays_inside(mem):
    write("secret.md", "outside")
    write("repo/CLAUDE.md", "@docs/1.md @../secret.md @link.md @~/secret.md `@README.md`")
    write("repo/README.md", "not memory")
    Path("repo/link.md").symlink_to(Path("secret.md").resolve())
    for n in range(1, 8):
        write(f"repo/docs/{n}.md", f"level {n} @{n + 1}.md @1.md")
    report = mem.import_("repo")
    assert [r.title for r in mem.records()] == ["CLAUDE.md", *(f"docs/{n}.md" for n in range(1, 6))]
    assert report.reasons["@import from outside the path given"] == 3


def test_codex(mem):
    folder = sample("codex")
    mem.import_(folder)
    assert Counter(t.session[:8] for t in mem.records()) == {
        "000000d1": 3,
        "000000d3": 2,
        "000000d4": 2,
    }
    assert [t.text for t in mem.records() if t.session.startswith("000000d1")] == [
        "Count the October files.",
        "There are 31.",
        "Now convert them.",
    ]
    old = {t.at for t in mem.records() if t.session.startswith("000000d3")}
    assert old == {datetime(2025, 8, 20, 7, tzinfo=UTC)}
    assert {t.scope for t in mem.records()} == {"project:/home/dev/lanternfish"}
    assert mem.import_(folder, subagents=True).imported == 2


@pytest.mark.parametrize(
    "name",
    ["v1/opencode.db", "v2/opencode.db", "export.json", "export-with-banner.json", "storage"],
)
def test_opencode(mem, name):
    mem.import_(sample("opencode") / name)
    said = ["Set the interval to six minutes.", "It is now 360 seconds."]
    assert texts(mem.records()) == said + ["Restart the logger."] * name.startswith("v2")
    assert {(t.session, t.title) for t in mem.records()} == {("ses_a", "Sampling interval")}


def test_leaving_out_sub_agents_later_does_not_retire_them(mem):
    database = sample("opencode") / "v1" / "opencode.db"
    assert mem.import_(database, subagents=True).imported == 3
    assert mem.import_(database).retired == 0


def test_mcp_graph(mem):
    mem.import_(SAMPLES / "mcp-memory" / "memory.jsonl")
    pages = mem.records(type="page")
    assert {p.title: p.key for p in pages} == {
        "Lanternfish": "lanternfish",
        "Gauge Ø7": "gauge-ø7",
        "lanternfish": "lanternfish-2",
    }
    assert census(mem)["atom"] == 3
    gauge = saying(mem, "after storms\nuntil it is flushed")
    assert (gauge.number, "part_of", pages[1].number, 1) in edges(mem)
    assert links(pages) == [
        ("Lanternfish", "reads from", "Gauge Ø7"),
        ("Lanternfish", "reports_to", "Harbour_Office"),
    ]


def test_mcp_graph_without_types(mem):
    mem.import_(SAMPLES / "mcp-memory" / "memory.json")
    assert census(mem) == {"page": 2, "atom": 2}
    assert links(mem.records()) == [("Quillmap", "prints_on", "Plotter")]


def test_mem0_listing(mem, clock):
    assert mem.import_(SAMPLES / "mem0" / "get_all.json").imported == 3
    first, _, jetty = mem.records()
    assert datetime.fromisoformat(first.extra["created_at"]) == at(11, 2, 9, 0, 0, 250_000)
    assert (first.scope, first.extra["metadata"]) == ("mem0:dev", {"project": "lanternfish"})
    assert jetty.expires == at(11, 4)


def test_mem0_other_listings(mem):
    page = mem.import_(SAMPLES / "mem0" / "get_all-platform-page.json")
    assert page.imported == 1 and "incomplete" in repr(page)
    mem.import_(SAMPLES / "mem0" / "get_all-bare-list.json")
    assert len(mem.records()) == 2


def test_mem0_history(mem, path):
    report = mem.import_(sample("mem0") / "history.db")
    assert texts(mem.records(type="atom")) == [
        "Stores readings as Parquet",
        "Wants heights in metres",
    ]
    (old,) = mem.records(status="superseded")
    assert (old.text, old.at) == ("Stores readings as CSV", at(11, 2, 9, 0, 0, 250_000))
    assert texts(mem.records(type="turn")) == ["Give me heights in metres."]
    assert report.reasons == {"deleted in the source": 1}
    assert b"marmalade" not in store_bytes(path)


@pytest.mark.parametrize("name", ["conversations.json", "split"])
def test_chatgpt(mem, name):
    mem.import_(SAMPLES / "chatgpt" / name)
    assert [(t.title, t.text) for t in mem.records(type="turn")] == [
        ("Tide units", "Remember that I want metres."),
        ("Tide units", "Metres from now on."),
        (None, "Which gauge is this?"),
        (None, "Gauge Ø7."),
    ]
    listed, saved = mem.records(tag="review")
    assert (listed.text, listed.at) == ("Maintains tide loggers.", at(10, 1))
    assert saved.text == "Wants tide heights in metres."


def test_a_large_chatgpt_export_is_streamed(mem, monkeypatch):
    monkeypatch.setattr("memkernel.formats.chatgpt._WHOLE_FILE_BYTES", 0)
    talks = json.loads((SAMPLES / "chatgpt" / "conversations.json").read_bytes())
    with pytest.raises(BadInput, match="not valid UTF-8 JSON near byte"):
        mem.import_(write("cut.json", json.dumps(talks)[:-50]))
    assert not mem.records()
    talks[0]["is_do_not_remember"] = True
    mem.import_(write("c.json", "\ufeff" + json.dumps({"conversations": talks})))
    assert texts(mem.records()) == ["Which gauge is this?", "Gauge Ø7."]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("v1.af", ["How often do we sample?", "Every six minutes."]),
        ("v2.af", ["Which panel fits?", "The 20 W panel."]),
        ("v2-double-encoded.af", ["Which panel fits?", "The 20 W panel."]),
    ],
)
def test_letta(mem, path, name, said):
    mem.import_(SAMPLES / "letta" / name)
    assert [page.key for page in mem.records(type="page")] == ["human", "persona"]
    assert texts(mem.records(type="turn")) == said
    assert {record.scope for record in mem.records()} == {"letta:tide-keeper"}
    assert b"do-not-import" not in store_bytes(path)


def test_langgraph(mem):
    assert mem.import_(sample("langgraph")).imported == 5
    assert [(a.source_id, a.scope, a.text) for a in mem.records()] == [
        ("k1", "langgraph:memories.dev", "Wants heights in metres"),
        ("k2", "langgraph:memories.dev", "Gauge Ø7 reads high"),
        ("k1", "langgraph:projects.lanternfish", '{"interval_s": 360, "power": "solar"}'),
        ("k4", "langgraph:memories.dev", "Spare fuse is in the red box"),
    ]
    assert saying(mem, "jetty").expires == at(11, 2, 10, 0, 0, 250_000)


def test_markdown_vault(mem):
    mem.import_(sample("markdown-vault"))
    daily, gauge, project = pages = mem.records(type="page")
    assert daily.text == "Checked [[G7]] at low water."
    assert (gauge.details["aliases"], gauge.tags) == (
        ["G7", "devices/gauge-7"],
        ("tides", "hardware"),
    )
    assert (project.key, project.kind) == ("projects/lanternfish", "project")
    assert [(a.text, a.kind, a.tags, a.why) for a in mem.records(type="atom")] == [
        ("Reads 4 cm high after storms", "fact", (), None),
        ("Readings are stored as Parquet", "decision", ("storage",), "the card filled up"),
        ("Solar power only", "constraint", (), None),
        ("Flush the gauge after storms", "fact", ("maintenance",), None),
    ]
    assert saying(mem, "Solar", type="atom").line == 16
    assert links(pages) == [
        ("2026-11-02", "links_to", "G7"),
        ("Gauge Ø7", "links_to", "Lanternfish"),
        ("Lanternfish", "depends_on", "devices/gauge-7"),
        ("Lanternfish", "reports to", "Harbour Office"),
        ("Lanternfish", "links_to", "Gauge Ø7"),
    ]
    assert [
        (c.text, c.details["state"], c.details.get("due")) for c in mem.records(type="commitment")
    ] == [
        ("Convert the October files", "open", "2026-11-06"),
        ("Merge the writer", "done", None),
    ]


def test_stores_that_the_real_packages_wrote(mem, path):
    folder = sample("written")
    mem.import_(folder / "get_all.json")
    assert mem.import_(folder / "history.db").unchanged == 3
    assert [(r.scope, r.text) for r in mem.records(source="mem0")] == [
        ("mem0:ana", "Stores readings as Parquet"),
        ("mem0:ana", "潮高以米为单位"),
        ("mem0:ana", "The jetty is shut"),
        ("mem0", "Likes rooibos"),
        ("mem0:ana", "Use Parquet."),
    ]
    mem.import_(folder / "store.db")
    assert [(r.text, r.extra, bool(r.expires)) for r in mem.records(source="langgraph")] == [
        ("Wants metres", {"sure": True}, False),
        ("Ø7", {"kind": "Memory"}, False),
        ("The jetty is shut", {"ttl_minutes": 60}, True),
        ('{"interval_s": 360}', {}, False),
    ]
    mem.import_(folder / "memory.jsonl")
    graph = mem.records(source="mcp-memory")
    assert texts(graph)[1::2] == ["Solar", "Reads high\u2028in storms"]
    assert links(graph) == [("Logger", "reads from", "Gauge Ø7")]
    assert b"marmalade" not in store_bytes(path)


@pytest.mark.parametrize("name", sorted(p.name for p in SAMPLES.iterdir() if p.is_dir()))
def test_every_sample_obeys_the_rules(mem, path, name):
    folder = sample(name)

    def files():
        return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    before, previewed = files(), mem.import_(folder, dry_run=True)
    assert not mem.records(status="all")
    first, again = mem.import_(folder), mem.import_(folder)
    assert first.imported == previewed.imported == len(mem.records(status="all")) > 0
    assert first.read == previewed.read == again.read == first.df["count"].sum()
    assert (again.imported, again.retired, again.code) == (0, 0, None)
    assert all(r.file.startswith(str(folder)) and r.backdated for r in mem.records())
    assert files() == before
    assert b"marmalade" not in store_bytes(path)

    state = [(r.id, r.status, r.text) for r in mem.records(status="all")], edges(mem)
    assert not mem.undo(first).conflicts
    assert not mem.records() and not edges(mem)
    mem.import_(folder)
    assert ([(r.id, r.status, r.text) for r in mem.records(status="all")], edges(mem)) == state

    mem.forget(mem.records(status="all")).apply()
    assert mem.import_(folder).blocked == first.imported
    assert not mem.records(status="all")


def test_imported_commitments_are_due(mem):
    mem.import_(SAMPLES / "opencode-mem" / "export.tar.gz")
    assert texts(mem.commitments.due()) == [
        "Convert the October files",
        "Send the calibration sheet",
    ]


def test_imported_links_lead_to_their_pages(mem):
    mem.import_(sample("markdown-vault"))
    gauge = mem.page("G7")
    assert [page.title for page in mem.wiki.backlinks(gauge)] == ["2026-11-02", "Lanternfish"]
    assert list(mem.page("Lanternfish").broken) == ["Harbour Office"]
    twins = [{"name": name, "entityType": "x", "observations": []} for name in ("Go", "go")]
    rows = [*twins, {"from": "Go", "to": "go", "relationType": "has"}]
    mem.import_(write("graph.json", rows))
    assert [page.title for page in mem.wiki.backlinks("go-2")] == ["Go"]


def test_an_omni_memory_project_is_this_projects_state(open_store):
    project = sample("omni-memory") / "project"
    (project / ".git").mkdir()
    mem = open_store(folder=project)
    mem.import_(mem.import_()[0])
    assert "Log estuary tides" in mem.page("project/charter").text
    assert "Move the October archive to Parquet" in mem.brief().text


def test_a_ledger_in_another_style_is_kept_whole(mem):
    text = "# Log\n\n### ADR-001: Use Go\n\nIt is quick.\n\n- **Positive:** typed"
    mem.import_(write(".opencode/project/DECISIONS.md", text))
    assert [(r.key, r.text) for r in mem.records()] == [("project/decisions", text)]


def test_what_counts_as_an_observation_or_a_relation(mem):
    bullets = ("[Q&A] Lisp", "[1] a source", "[^n] a note", "see PR #42", "`#no`", "'due to' [[B]]")
    mem.import_(write("Ana.md", "---\ntype: Person\n---\n- " + "\n- ".join(bullets)))
    atom, page = mem.records()
    assert (atom.title, atom.text, page.kind) == ("Ana / Q&A", "Lisp", "person")
    assert links([page]) == [("Ana", "due to", "B")]
