"""Each playbook under papermill, on the demo and on stores that lack its faults."""

import json
import re
import shutil
from datetime import UTC, datetime

import nbformat
import papermill
import pytest
from click.testing import CliRunner

from memkernel.cli import main
from memkernel.demo.playbooks import playbooks
from memkernel.model.addresses import is_url
from memkernel.model.errors import NotFound
from tests.support import ROOT, store_bytes, texts

NOTEBOOKS = ROOT / "notebooks"
PERSON = re.compile(r"\bmarit\b|halloran|900412", re.IGNORECASE)

# What each finds in the demo, and what it says of an empty store.
PLAYBOOKS = {
    "tour": (["trawler Morwenna", "[secrets]", "The padlock code is 4471"], "store is empty"),
    "import-and-explore": (["23 read", "Quarantined", "marker in place"], "Set `source`"),
    "weekly-audit": (
        [
            *("secrets 2", "instruction-like 1", "contested keys 2", "conflicts 2"),
            *("log-like templates 8", "restated prompt 2", "exact copies 6", "paraphrases 2"),
            "retire 11 records, merge 11 records",
            "None of 34 questions would lose evidence",
        ],
        "store is empty",
    ),
    "erase-a-person": (["erase 10 records, cut sentences from 3", "Not clean"], "Nobody was named"),
    "why-that-recall": (
        ["2 recalls by 2 agents", "it has rank 2 with k=1", "1 new, 1 gone", "supersede 1 record"],
        "Set `question`",
    ),
    "last-month": (["reads 4 cm high", "reads 11 cm high", "revert 5 records"], "Set `question`"),
    "compare-settings": (["Verdict: default is better", "got worse"], "Nothing was scored"),
    "commitments-and-handoff": (["2 overdue", "[stale handoff]", "OVERDUE"], "project init"),
}
ADDED = {"tour": 1, "import-and-explore": 23}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "demo"
    environment = {"MEMKERNEL_ZONE": "UTC", "MEMKERNEL_EMBEDDER": None}
    result = CliRunner(env=environment).invoke(main, ["demo", str(folder), "--no-open"])
    assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def demo(built, tmp_path, monkeypatch, open_store, path):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    location = path if is_url(path) else tmp_path / "demo.db"
    monkeypatch.setenv("MEMKERNEL_STORE", str(location))
    memory = open_store(location, clock=lambda: datetime.now(UTC))
    if is_url(path):
        memory.move_in("demo.db")
        (tmp_path / "demo.db").unlink()
    return memory


def run(name, **parameters):
    """The plain text of a playbook's outputs. The notebook is saved as ran.ipynb."""
    source = NOTEBOOKS / f"{name}.ipynb"
    quick = {"progress_bar": False, "request_save_on_cell_execute": False}
    ran = papermill.execute_notebook(source, "ran.ipynb", parameters, **quick)
    outputs = [output for cell in ran.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.output_type == "error"]
    shown = (output.get("text") or output.data.get("text/plain", "") for output in outputs)
    return " ".join(" ".join(shown).split())


def previewed(name, **parameters):
    return re.search(r"Plan (\w{6}):", run(name, **parameters))[1]


def state(memory):
    return {(r.id, r.revision, r.status, r.text) for r in memory.records(status="all")}


def test_the_playbooks_are_listed_from_their_notebooks(tmp_path, monkeypatch):
    monkeypatch.setattr("memkernel.demo.playbooks.jupyter_path", lambda *_: [tmp_path, NOTEBOOKS])
    assert [playbook.name for playbook in playbooks()] == list(PLAYBOOKS)
    tour, manual = (NOTEBOOKS / "tour.ipynb").read_text(), ROOT / "docs" / "playbooks.md"
    for playbook in playbooks():
        assert "\n" not in playbook.title + playbook.summary and len(playbook.summary) < 100
        assert playbook.name == "tour" or f"[{playbook.title}]({playbook.path.name})" in tour
        assert f"`{playbook.name}`" in manual.read_text()
        cells = nbformat.read(playbook.path, 4).cells
        assert not [cell for cell in cells if cell.get("outputs")]
        (parameters,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
        assert parameters.source.startswith("store = None")

    monkeypatch.setattr("memkernel.demo.playbooks.jupyter_path", lambda *_: [tmp_path])
    with pytest.raises(NotFound, match="Install"):
        playbooks()


@pytest.mark.parametrize("name", PLAYBOOKS)
def test_run_all_finds_the_fault_and_does_no_harm(name, demo):
    before, (faults, _) = state(demo), PLAYBOOKS[name]
    shown = run(name)
    assert not [fault for fault in faults if fault not in shown], shown
    after = state(demo)
    assert before <= after and len(after - before) == ADDED.get(name, 0)
    if name in ADDED:
        run(name)
    assert state(demo) == after and not demo.receipts()


@pytest.mark.parametrize("name", PLAYBOOKS)
@pytest.mark.one_store
def test_an_empty_store_gets_advice(name, mem):
    assert PLAYBOOKS[name][1] in run(name, store=mem.path)


@pytest.mark.one_store
def test_the_audits_plan_is_applied_once(demo):
    before = len(demo.records())
    code = previewed("weekly-audit")
    for _ in range(2):
        assert f"Batch {code}" in run("weekly-audit", confirm=code)
    assert len(demo.records()) == before - 22
    assert not demo.audit(rule=["exact copies", "paraphrases", "log-like templates"])


@pytest.mark.one_store
def test_the_stale_fact_gives_way(demo):
    # With no logged call, as when the log has expired.
    code = previewed("why-that-recall", question="who do we order batteries from?")
    run("why-that-recall", confirm=code)
    found = " ".join(texts(demo.recall("where do we order batteries from?", 3)))
    assert "Order batteries" not in found and "Brightwell Cells" in found


@pytest.mark.one_store
def test_the_bad_run_is_taken_back(demo):
    run("last-month", confirm=previewed("last-month"))
    assert "Priya is on call for the surge alert." in texts(demo.records())
    assert not demo.records(source="nightly-summary-17")


@pytest.mark.one_store
def test_a_person_is_erased_and_no_copy_is_made(demo, tmp_path):
    code = previewed("erase-a-person")
    assert not PERSON.search((tmp_path / "ran.ipynb").read_text())
    for _ in range(2):
        shown = run("erase-a-person", confirm=code)
        assert f"Receipt {code} (complete)" in shown and "5 blocked" in shown
        assert "Not clean: 1 place FOUND" in shown and "erasure-request.txt" in shown
    assert json.loads((tmp_path / f"receipt-{code}.json").read_text())["agents"] == ["quill"]

    left = store_bytes(tmp_path / "demo.db").decode("latin-1")
    assert not PERSON.search(left) and "hip replaced" not in left
    assert "maritime festival" in left and "so green that I'm guessing" in left
    files = [file for file in tmp_path.glob("*.*") if file.suffix in (".ipynb", ".json", ".csv")]
    assert not [file for file in files if PERSON.search(file.read_text())]


@pytest.mark.one_store
def test_a_handoff_is_written_once(demo):
    given = {"summary": "The readings are reprocessed.", "next_actions": ["Reissue the summary"]}
    assert "Grafana still reads the raw table" in run("commitments-and-handoff", **given)
    written = state(demo)
    assert "no findings" in run("commitments-and-handoff", **given)
    assert state(demo) == written


@pytest.mark.one_store
def test_a_changed_source_is_followed_only_on_request(mem, tmp_path):
    notes = tmp_path / "notes.csv"
    notes.write_text("id,text\n1,The kettle is broken\n2,The key is under the mat\n")
    mem.import_(notes)
    notes.write_text("id,text\n1,The kettle is broken\n")
    given = {"store": mem.path, "source": "notes.csv"}
    assert "Not imported" in run("import-and-explore", **given) and len(mem.records()) == 2
    run("import-and-explore", **given, follow_source=True)
    assert texts(mem.records()) == ["The kettle is broken"]


@pytest.mark.one_store
def test_questions_need_no_group(mem, tmp_path):
    atom = mem.remember("We picked Parquet")
    (tmp_path / "questions.csv").write_text(f"question,expect\nwhat did we pick?,{atom.id}\n")
    assert "Scored on 1 question" in run("compare-settings", store=mem.path)
