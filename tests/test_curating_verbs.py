"""Plans and history through the magics and the command."""

import json

from click.testing import CliRunner

from memkernel.cli import main
from tests.support import texts


def test_a_notebook_previews_confirms_and_looks_back(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    kernel.ok("%remember --source run-1 Dose is 50 mg\n%remember Tea\n%remember Green tea")
    kernel.ok("import datetime; before = datetime.datetime.now(datetime.UTC).isoformat()")
    kernel.ok("first = %memory plan correct --id a1 Dose is {5} mg?\nteas = mem.recall('tea')")
    kernel.ok("second = %memory plan merge --keep a3 --from teas")
    preview = kernel.ok("plan = first + second; plan")
    assert len(kernel.value("mem.records().df.id.tolist()")) == 3
    assert "Batch" in kernel.ok(preview.text.splitlines()[-1].strip()).shown["text/html"]
    assert kernel.value("[r.text for r in mem.records()]") == ["Green tea", "Dose is {5} mg?"]
    assert "already applied" in kernel.run(preview.text.splitlines()[-1].strip()).stderr
    assert "1 added · 2 superseded" in kernel.ok("%memory diff --from before").text
    kernel.ok("then = %memory at --from before\n%memory open --from then")
    assert "50 mg" in kernel.ok("%recall dose").text
    assert "view of the past" in kernel.run("%remember New").stderr


def test_each_command_is_its_own_process_as_far_as_a_plan_knows(mem, clock, path, tmp_path):
    def run(*words, status=0):
        settings = ["--store", str(path), "--embedder", "none", "--json"]
        done = CliRunner().invoke(main, [*settings, *words])
        assert done.exit_code == status, done.output
        return json.loads(done.stdout)

    clock.time = clock.time.replace(year=2020)
    for text in ("One", "Uno", "Two", "Dos", "Wrong", "Junk"):
        mem.remember(text, source="run-1" if text == "Junk" else None)
    merge = run("plan", "merge", "a1", "a2", "/", "a3", "a4")["code"]
    correct = run("plan", "correct", "--id", "a5", "Right")["code"]
    revert = run("plan", "revert", "--source", "run-1")["code"]
    (tmp_path / "gold.csv").write_text("question,expect\njunk?,a6\n")
    assert run("plan", "show", revert, "--questions", "gold.csv")[0]["lost"] == {"a6": "reverted"}
    code = run("plan", "show", merge, correct, revert, "--without", "a4", "--text", "Right")["code"]
    assert "--text" in run("confirm", code, status=1)["message"]
    assert run("confirm", code, "--text", "Right")["count"] == 4
    assert texts(mem.records()) == ["One", "Two", "Dos", "Right"]
    assert len(run("list", "--known-at", "2021-01-01")) == 6
    assert len(run("diff", "2021-01-01", "now")) == 4 and not run(
        "diff", "1 May 2021", "--to", "1d"
    )
    assert run("at", "2021-01-01")["types"] == {"atom": 6}
    assert sum(row["records"] for row in run("timeline", "--by", "year")) == 10
    run("undo", code)
    assert [batch["undone"] for batch in run("batches")] == [False, True]
    assert len(mem.records()) == 6
