import re
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta

import pytest
from click.testing import CliRunner

from memkernel.cli import main
from memkernel.demo import lab as jupyterlab
from memkernel.demo import story
from memkernel.demo.playbooks import playbooks
from tests.browser import command, needs_chromium, run_cell, started_lab
from tests.support import store_bytes, texts


@pytest.fixture
def keywords_only(monkeypatch):
    monkeypatch.setenv("MEMKERNEL_EMBEDDER", "none")


@pytest.fixture
def started(monkeypatch):
    """The command lines that would have become JupyterLab."""
    commands = []
    for name in ("MEMKERNEL_STORE", "JUPYTER_CONFIG_PATH"):
        monkeypatch.setenv(name, "")
    monkeypatch.setattr(jupyterlab.os, "execv", lambda _, line: commands.append(line))
    return commands


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.one_store
def test_the_story_is_the_same_on_any_day(tmp_path, open_store):
    told = []
    for today in (date(2026, 3, 1), date(2026, 10, 27)):
        questions = story.build_store(tmp_path / f"{today}.db", today)
        records = open_store(tmp_path / f"{today}.db").records(status="all")
        # Project state writes dates into its text.
        undated = (re.sub(r"\d{4}-\d\d-\d\d", "", record.text) for record in records)
        facts = [(r.id, r.status, r.scope, r.at.date() - today) for r in records]
        told.append((facts, list(undated), questions.to_csv()))
    assert told[0] == told[1]
    assert max(age for *_, age in facts) < timedelta(0)

    turns, atoms = ([r for r in records if r.type == type_] for type_ in ("turn", "atom"))
    assert len(set(texts(turns))) == len(turns) > 200 and len(set(texts(atoms))) > 150
    said = {turn.source_id: turn.text for turn in turns}
    assert sum(bool(a.quote) and said[a.source_id] == a.quote for a in atoms) > 130


@pytest.mark.one_store
def test_the_demo_is_built_beside_the_users_store(tmp_path, monkeypatch, open_store):
    monkeypatch.setenv("MEMKERNEL_STORE", str(tmp_path / "mine.db"))
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    run("demo", "demo", "--no-open")
    assert {file.name for file in tmp_path.iterdir()} == {".git", "demo"}
    assert "origin" not in (tmp_path / ".git" / "config").read_text()
    assert all((tmp_path / "demo" / playbook.path.name).exists() for playbook in playbooks())
    assert b"kelp-forest" not in store_bytes(tmp_path / "demo" / "demo.db")

    options = {"folder": "demo", "embedder": "default", "clock": lambda: datetime.now(UTC)}
    mem = open_store(tmp_path / "demo" / "demo.db", **options)
    assert (mem.status().scope, mem.status().waiting) == ("project:example.org/lanternfish", 0)
    assert [len(mem.commitments(overdue=True)), len(mem.commitments(state="done"))] == [2, 3]
    assert len(mem.commitments.due()) >= 4


@pytest.mark.one_store
def test_nothing_of_the_users_is_overwritten(tmp_path, keywords_only, open_store):
    demo = tmp_path / "demo"
    run("demo", demo, "--no-open")
    run("remember", "--store", demo / "demo.db", "My own note")
    (demo / "tour.ipynb").write_text("edited")
    (demo / "last-month.ipynb").unlink()
    (demo / "erasure-request.txt").unlink()
    assert "as you left it" in run("demo", demo, "--no-open")
    assert (demo / "last-month.ipynb").exists() and not (demo / "erasure-request.txt").exists()

    (tmp_path / "demo.1").mkdir()
    assert "demo.2" in run("demo", demo, "--no-open", "--fresh")
    assert (tmp_path / "demo.2" / "tour.ipynb").read_text() == "edited"
    assert "My own note" in texts(open_store(tmp_path / "demo.2" / "demo.db").records())
    assert "My own note" not in texts(open_store(demo / "demo.db").records())


def test_an_unrelated_folder_is_refused(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "thesis.txt"):
        assert "is not a demo" in run("demo", taken, "--fresh", status=1)
    assert "Not a directory" in run("demo", tmp_path / "thesis.txt" / "demo", status=1)
    assert "memkernel lab" in run("demo", "--store", "mine.db", status=2)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


@pytest.mark.one_store
def test_an_interrupted_build_starts_again(tmp_path, keywords_only, monkeypatch, open_store):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(story._Player, "_import", interrupted)
        run("demo", "demo", "--no-open", status=1)
    assert "Built" in run("demo", "demo", "--no-open")
    assert open_store(tmp_path / "demo" / "demo.db").records()[0].id == "t1"


def test_the_demo_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no-models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    build = [sys.executable, "-m", "memkernel", "demo", "demo", "--no-open"]
    done = subprocess.run(build, capture_output=True, text=True, check=True)
    assert "ranks by keyword" in done.stderr and (tmp_path / "demo" / "demo.db").exists()


def test_options_pass_through_and_replace_ours(keywords_only, started):
    run("demo", "--port", "9999", "--LabApp.default_url=/lab")
    (line,) = started
    assert line[line.index("--port") + 1] == "9999" and "--Memkernel.show_sidebar=True" in line
    assert [word for word in line if "default_url" in word] == ["--LabApp.default_url=/lab"]
    assert jupyterlab.os.environ["MEMKERNEL_STORE"].endswith("/memkernel/demo/demo.db")


def test_lab_opens_only_a_store_that_exists(tmp_path, started):
    assert "There is no store" in run("lab", "--store", "work.db", status=1)
    run("--store", "work.db", "lab", "--create", "--no-browser")
    (line,) = started
    assert {"--no-browser", "--LabApp.news_url=None"} <= set(line)
    assert jupyterlab.os.environ["MEMKERNEL_STORE"] == str(tmp_path / "work.db")


@needs_chromium
def test_the_tour_in_a_browser(tmp_path):
    store = tmp_path / "demo" / "demo.db"
    with started_lab(store.parent, demo=True) as lab, lab.page("tour.ipynb") as page:
        command(page, "notebook:run-all-cells")
        confirm = page.locator(".jp-Notebook .mk-command", has_text="%forget").inner_text()
        page.locator(".jp-Notebook canvas[data-settled=true]").wait_for()
        assert not page.get_by_text("Jupyter news").count()
        assert "piling" in page.locator(".jp-Notebook .mk mark").all_inner_texts()

        assert b"is 4471" in store_bytes(store)
        assert re.match(r"Receipt \w+ \(complete\)", run_cell(page, confirm))
        assert b"is 4471" not in store_bytes(store)

        hostile = "<img src=x onerror=\"document.title='run'\"> costs $5 or $6"
        run_cell(page, f"%remember {hostile}")
        assert page.locator(".jp-CodeCell").last.locator(".mk-text").inner_text() == hostile
        assert not page.locator(".mk img, .mk mjx-container").count() and page.title() != "run"
