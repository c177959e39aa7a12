"""Commitments, the wiki, project state and the graph, through the magics and the command."""

import pytest

from tests.test_cli import data, run

WIDGET = "application/vnd.jupyter.widget-view+json"


def test_magics(kernel, tmp_path):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    for line, shown in (
        (
            '%commitments add --due "1 March 2041 5pm" Ask Ines: $5 {x}?',
            "Friday 1 March 2041, 17:00",
        ),
        ("%commitments reschedule c1 2041-03-04 09:00 -05:00", "Monday 4 March 2041, 14:00"),
        ("%commitments edit --id c1 --owner Odalys", "Waiting on Odalys"),
        ("%commitments done c1", "[done] Ask Ines: $5 {x}?"),
        ("%commitments reopen c1", "Reopened 1"),
        ("%commitments due", "Nothing is due"),
        ("%commitments export due.ics --state all", "due.ics"),
        ("%remember Ines works at Norvik", "a2"),
        ('%%wiki write "people/Ines Costa" --alias Ines\n>>> quoted [[a2]]\n', "Created"),
        ("%%wiki section Ines --heading Role --append\nLeads QA?", "revision 2"),
        ("%wiki Ines Costa", ">>> quoted"),
        ("note = 'From a variable'\n%wiki write Notes --from note", "Created Notes"),
        ("%wiki diff Ines --old 1", "+Leads QA?"),
        ("%wiki history Ines", "2 revisions"),
        ("%wiki backlinks a2", "p3"),
        ("%wiki move Notes --to topics/notes", "topics/notes"),
        ("%memory project init full", "created 8 pages"),
        ("%memory project status On track", "On track"),
        ("%memory project journal Tried gzip", "Noted in"),
        ('%memory project handoff --next "Try zstd" Halfway', "Folded in 1 journal"),
        ('%memory project checkpoint --task Test --next "Run it" --name v1 Ship', "checkpoints/v1"),
        ("%memory project checkpoints", "1 page"),
        ("%memory project restore", "- Run it"),
        ("%memory profile", "0 records"),
        ("%memory brief --budget 2000", "> Halfway"),
        ("%graph where is Ines?", "Graph of"),
        ("%graph path Odalys --to Norvik", "A path of 4 edges"),
        ("%graph central -k 2", "Most central"),
        ("%graph communities --around Norvik", "communit"),
        ("%graph scenario 0 --around Norvik --hops 1", "scenarios/scenario-from-a"),
        ("%graph export graph.html", "graph.html"),
    ):
        assert shown in kernel.ok(line).text, line
    assert {"due.ics", "graph.html"} <= {file.name for file in tmp_path.iterdir()}
    for line, hint in (
        ("%commitments add --due Friday 5pm Send it", "Quote"),
        ("%commitments add --due in two weeks Send it", "Quote"),
        ("%commitments add --due Friday next week Send it", "Quote"),
        ("%commitments add --due tomorrow morning Send it", "Quote"),
        ("%commitments add --due 6 Nov Send it", "Quote"),
        ("%commitments reschedule c1", "an id and a date"),
        ("%wiki Nowhere", "no page"),
        ("%memory project", "needs a verb"),
    ):
        reply = kernel.run(line)
        assert hint in reply.stderr and not reply.traceback
    kernel.ok("import pandas as pd\nframe = pd.DataFrame({'text': ['From a frame']})")
    assert "1 imported" in kernel.ok("%memory import --from frame").text
    assert "%commitments done" in kernel.complete("%commitments d")


def test_results_show_as_widgets_with_a_static_form(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    kernel.ok("mem.commitments.add('Zqsheet'); mem.wiki.write('Team', 'Zqsheet');")
    for line in ("%commitments", "mem.page('Team')", "mem.graph()", "%recall --live zqsheet"):
        reply = kernel.ok(line)
        assert [WIDGET in shown for shown in reply.displays] == [True]
        assert "mk-still" in reply.shown["text/html"] and reply.text
    for line in ("x = %commitments", "%recall zqsheet", "mem.commitments()[:1]"):
        assert not kernel.ok(line).displays
    widget, still = kernel.ok("from memkernel.widgets import Board\nBoard(mem)").displays
    assert WIDGET in widget and "Zqsheet" in still["text/html"]


@pytest.mark.one_store
def test_command(path):
    store = ("--store", str(path), "--create", "--embedder", "none")
    added = data("commitments", "add", "--due", "2041-03-01", "Send", "it", *store)
    assert (added["due"], added["state"]) == ("2041-03-01", "open")
    assert [item["id"] for item in data(*store, "commitments")] == ["c1"]
    data("wiki", "write", "Team", "--text", "-", *store, input="We use [[Parquet]]")
    refused = run("wiki", "write", "Team", "--text", "Blind", *store)
    assert refused.returncode == 1 and "--revision 1" in refused.stderr
    assert data("wiki", "Team", *store)["broken"] == {"Parquet": "missing"}
    assert len(data("graph", *store)["edges"]) == 1
    assert "created 4 pages" in run("project", "init", *store).stdout
    assert "Also: memkernel wiki read" in run("wiki", "--help").stdout
