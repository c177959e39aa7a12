"""Each widget, clicked through in real JupyterLab while another process writes to its store."""

import json
import re
from pathlib import Path

import pytest
from nbformat.v4 import new_markdown_cell
from playwright.sync_api import expect

import memkernel
from docs.screenshots import STATEMENTS
from tests.browser import button, command, needs_chromium, run_cell
from tests.support import eventually, store_bytes
from tests.test_forget_notebooks import write

pytestmark = needs_chromium
expect.set_options(timeout=20_000)

HOSTILE = '<script>window.ran=1</script><img src=x onerror="window.ran=1"> $5 or $6'


@pytest.fixture
def store(lab, request):
    """The notebook's store, as another process has it."""
    path = lab.folder / f"{request.node.name}.db"
    with memkernel.open(path, create=True, embedder=None, folder=lab.folder) as memory:
        yield memory


@pytest.fixture
def shown(lab, store, request):
    """Opens a notebook on the store, and checks at the end that no stored text ran."""

    def open_(*cells, **options):
        first = f"%config MemoryMagics.embedder = 'none'\nmem = %memory open {store.path}"
        opened = lab.notebook(request.node.name, first, *cells, **options)
        page = opened.__enter__()
        request.addfinalizer(lambda: opened.__exit__(None, None, None))
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        request.addfinalizer(lambda: assert_inert(page, errors))
        return page, page.locator(".jp-Notebook .mkw").first

    return open_


def assert_inert(page, errors):
    assert page.evaluate("window.ran") is None
    assert not page.locator(".mk :is(img, script, mjx-container, [href^=javascript])").count()
    assert not [error for error in errors if "blob:" in error]


def test_board(shown, store):
    store.commitments.add(HOSTILE, due="3 days ago", owner=HOSTILE, link="javascript:window.ran=1")
    page, board = shown("%commitments")
    overdue, later, closed = (
        board.get_by_role("region", name=n) for n in ("Overdue", "Later", "Closed")
    )
    expect(overdue.locator(".mkw-text")).to_have_text(HOSTILE)
    expect(overdue).to_contain_text("Overdue by 3 days")
    expect(page.locator(".mk-still")).to_be_hidden()

    # Letters that are the notebook's own shortcuts, typed with the keyboard alone.
    board.get_by_label("New commitment").focus()
    page.keyboard.type("add a dd box")
    for key in ("Tab", "Tab", "3", "/", "4"):
        page.keyboard.press(key)
    expect(board).to_contain_text("could be")
    page.keyboard.press("Enter")
    expect(board.get_by_role("status").filter(has_text="Give the one")).to_have_count(2)
    board.get_by_label("When").fill("2041-03-01 5pm")
    expect(board).to_contain_text("Due Friday 1 March 2041, 17:00")
    page.keyboard.press("Enter")
    expect(later).to_contain_text("add a dd box")
    assert page.locator(".jp-Cell").count() in (2, 3)

    button(overdue, "Reschedule").click()
    page.keyboard.type("in two weeks\n")
    expect(later.locator("article")).to_have_count(2)
    button(later, "Mark done: add a dd box").press("Space")
    expect(closed).to_contain_text("add a dd box")
    assert [item.text for item in store.commitments(state="done")] == ["add a dd box"]
    button(board, "Undo").click()
    expect(closed).to_contain_text("Nothing is closed")

    for n in range(9):
        store.commitments.add(f"From outside {n}", due="2050-01-01")
    expect(later).to_contain_text("1–8 of 11")
    button(later, "Next page").click()
    expect(later).to_contain_text("From outside 8")


def test_wiki(shown, store):
    atom = store.remember("Ines likes green tea")
    unsafe = f"{HOSTILE} [go](javascript:window.ran=1) ![pixel](http://tracker.example/p.png)"
    store.wiki.write("people/Ines", f"Leads QA [[{atom.id}]]. {unsafe}", aliases=HOSTILE)
    store.wiki.write("index", "See [[Ines]] and [[Parking]].")
    page, wiki = shown("%wiki", theme="Dark")
    title, article = wiki.locator(".mkw-main h3"), wiki.locator("article")
    wiki.get_by_role("link", name="Ines").press("Enter")
    expect(article).to_contain_text(HOSTILE)
    expect(article.locator(".mkw-backlinks")).to_contain_text("Index")
    expect(wiki).to_have_css("background-color", "rgb(33, 33, 33)")
    wiki.get_by_role("link", name=atom.id).click()
    expect(wiki.get_by_role("dialog")).to_contain_text("green tea")
    page.keyboard.press("Escape")

    button(wiki, "Edit").click()
    wiki.get_by_label("Markdown").fill("Leads **all** of QA.")
    expect(wiki.get_by_role("region", name="Preview").locator("strong")).to_have_text("all")
    button(wiki, "Index").click()
    expect(wiki).to_contain_text("Save or discard")
    store.wiki.section("Ines", "Notes", "Their edit")
    expect(wiki.get_by_role("region", name="Conflict")).to_contain_text("+Their edit")
    wiki.get_by_label("Markdown").press("Control+Enter")
    expect(wiki).to_contain_text("Not saved")
    assert "Their edit" in store.page("Ines").text
    button(wiki, "Save mine over revision 2").click()
    expect(article).to_contain_text("Leads all of QA.")

    button(wiki, "History").click()
    expect(wiki.locator("ins")).to_have_text("+Leads **all** of QA.")
    button(wiki, re.compile("^Revision 2")).click()
    button(wiki, "Bring this text back").click()
    expect(wiki).to_contain_text("Revision 4")
    assert "Their edit" in store.page("Ines").text

    wiki.get_by_label("Search pages").fill("see parking")
    wiki.locator(".mkw-tree .mkw-leaf", has=page.locator("mark")).click()
    wiki.get_by_role("link", name="Parking").click()
    expect(wiki.get_by_label("Markdown")).to_have_value(re.compile("## Summary"))
    button(wiki, "Save").click()
    expect(title).to_have_text("Parking")
    button(wiki, "Back").click()
    expect(title).to_have_text("Index")
    assert not store.page("index").broken


def test_search(shown, store):
    said = ["Where is the gauge?", f"The gauge is on the piling {HOSTILE}", "Thanks"]
    store.capture([{"text": text, "speaker": "Ana", "session": "s"} for text in said])
    atom = store.remember("The locker code is zq4471")
    for n in range(12):
        store.remember(f"Filler number {n}")
    page, search = shown("%recall")
    box, hits = search.get_by_label("Search memory"), search.locator(".mkw-hit")
    expect(search).to_contain_text("1–10 of 16")
    box.press_sequentially("piling")
    expect(hits.first.locator("mark")).to_have_text("piling")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(search.locator(".mkw-step .mkw-text")).to_have_text(said)
    assert search.locator("dl .mkw-track").count() > 1
    button(search, "▲ Helped").click()
    expect(search).to_contain_text("t2 has 1 up")
    search.get_by_label("type").select_option("atom")
    expect(search).to_contain_text("No match")

    box.fill("locker code")
    button(hits, re.compile(atom.text)).click()
    button(search, "Correct").click()
    search.get_by_label("Corrected text").fill("The locker code is zq9000")
    button(search, "Save correction").click()
    button(hits, re.compile("zq9000")).click()
    expect(search.locator(".mkw-step").last).to_contain_text("zq4471")
    button(search, "Retire").click()
    expect(hits).to_have_count(0)
    button(search, "Undo").click()
    button(search, "Forget…").click()
    expect(search.get_by_role("dialog")).to_contain_text("erase 1 record")
    assert store.recall("zq9000")
    button(search, "Erase for good").click()
    expect(search.get_by_role("dialog")).to_contain_text("Receipt")
    expect(search).not_to_contain_text("zq9000")
    assert b"zq9000" not in store_bytes(Path(store.path))


def test_graph(shown, store):
    for n, text in enumerate(STATEMENTS.strip().splitlines()):
        store.remember(text, at=f"2026-{n // 10 + 1:02}-01")
    store.remember(f"Kenji wrote {HOSTILE}", tags=HOSTILE)
    page, graph = shown("g = %graph --limit 60\ng")
    canvas, pane = graph.locator("canvas"), graph.get_by_role("complementary")
    footer, find = graph.locator(".mkw-foot"), graph.get_by_label("Find in the graph")
    expect(canvas).to_have_attribute("data-settled", "true")
    expect(footer).to_contain_text("left out")

    def picture():
        return canvas.evaluate("canvas => canvas.toDataURL()")

    def changes(action):
        before = picture()
        action()
        eventually(lambda: picture() != before)

    changes(button(graph, "Zoom in").click)
    changes(lambda: (canvas.focus(), canvas.hover(), page.mouse.wheel(0, 200)))
    canvas.press("ArrowRight")
    canvas.press("Enter")
    expect(pane).to_contain_text("Connected to")
    before = footer.inner_text()
    box = canvas.bounding_box()
    canvas.press("0")
    canvas.press("Escape")

    # A search leaves its one match in the middle, where the mouse can find it.
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    find.fill("script")
    button(graph, "Search the whole store").click()
    expect(footer).not_to_have_text(before)
    expect(canvas).to_have_attribute("data-settled", "true")
    find.fill("kenji wrote")
    find.press("Enter")
    expect(pane.locator(".mkw-text")).to_contain_text(HOSTILE)
    expect(pane).to_contain_text("by person")
    canvas.press("Escape")
    page.mouse.click(*middle)
    expect(pane.locator("h3")).to_have_text("a60")
    page.mouse.down()
    page.mouse.move(middle[0] + 60, middle[1] + 60, steps=3)
    page.mouse.up()
    page.mouse.click(box["x"] + 3, box["y"] + 3)
    expect(pane).to_contain_text("Show")
    page.mouse.click(middle[0] + 60, middle[1] + 60)
    expect(pane.locator("h3")).to_have_text("a60")

    find.fill("grafana")
    button(graph, "Search the whole store").click()
    expect(graph.locator(".mkw-stage")).to_have_attribute("aria-busy", "false")
    find.fill("modem")
    find.press("Enter")
    expect(pane.locator("h3")).to_have_text("modem")
    button(graph, "Leave the search").click()
    expect(footer).to_have_text(before, use_inner_text=True)

    graph.get_by_label("Time").fill("0")
    expect(footer).to_contain_text(re.compile(r"nodes hidden.*1 Jan 2026"))
    pane.get_by_label("Entities").uncheck()
    button(graph, "Fit").click()
    page.keyboard.down("Shift")
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] - 2, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    expect(pane.locator("h3")).to_have_text("Selection")
    selected = eval(run_cell(page, "g.selection.ids"))
    assert selected and all(int(id_[1:]) <= 10 for id_ in selected)
    assert f"erase {len(selected)} records" in run_cell(page, "g.selection.plan_forget()")
    button(pane, "Retire…").click()
    button(graph, "Retire them").click()
    eventually(
        lambda: (
            [r.id for r in store.records(status="retired")]
            == sorted(selected, key=lambda i: int(i[1:]))
        )
    )
    button(graph, "Close").click()


def test_a_community_is_saved_and_a_node_expanded(shown, store):
    for text in STATEMENTS.strip().splitlines():
        store.remember(text)
    _, graph = shown("%graph --around Kenji --hops 1", theme="Dark")
    pane, footer = graph.get_by_role("complementary"), graph.locator(".mkw-foot")
    expect(footer).to_contain_text("4 of 59 records, 1 entity")
    button(pane, "Kenji").click()
    button(pane, "Save as a scenario").click()
    expect(graph).to_contain_text("scenarios/scenario-from-a")
    (scenario,) = store.wiki(type="scenario")
    assert len(store.page(scenario.id).links) == 4
    button(pane, re.compile("^Grafana alerts")).click()
    button(pane, "Expand").click()
    expect(button(pane, "Grafana")).to_be_visible()


def test_a_forget_blanks_every_widget_though_the_kernel_is_busy(lab, shown, store, request):
    store.remember("Zqcanary sings at Norvik")
    store.commitments.add("Feed Zqcanary")
    birds = store.wiki.write("Birds", "Zqcanary is yellow. Gulls are not.")
    lab.configure("../@jupyter-widgets/jupyterlab-manager/plugin", saveState=True)
    request.addfinalizer(lambda: lab.configure("../@jupyter-widgets/jupyterlab-manager/plugin"))
    cells = ("%commitments", "%wiki", "%recall --live Zqcanary", "%graph")
    page, _ = shown(*cells, viewport={"width": 1280, "height": 3000})
    widgets = page.locator(".mkw")
    expect(widgets.filter(has_text="Zqcanary")).to_have_count(4)
    button(widgets.nth(1), "Edit").click()
    widgets.nth(1).get_by_label("Markdown").fill("Zqcanary is yellow. My unsaved work.")

    command(page, "docmanager:save")
    notebook = lab.folder / f"{request.node.name}.ipynb"
    eventually(lambda: "widget-state" in notebook.read_text())
    saved = json.loads(notebook.read_text())
    assert "zqcanary" not in json.dumps(saved["metadata"]).lower()
    assert len(json.dumps(saved["metadata"])) < 4 * 100_000

    page.evaluate(
        """() => void jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute(
            {code: "import os, time\\nwhile not os.path.exists('go'): time.sleep(0.05)"})"""
    )
    page.get_by_text("memkernel | Busy").wait_for()
    store.forget(phrase="zqcanary").apply()
    expect(widgets.nth(1).get_by_label("Markdown")).not_to_be_editable()
    store.forget(store.remember("A second forget, before the first is answered")).apply()
    expect(widgets.filter(has_text="Zqcanary")).to_have_count(0)
    expect(widgets.nth(1).get_by_label("Markdown")).to_have_value("")
    (lab.folder / "go").touch()
    expect(widgets.nth(1).get_by_label("Markdown")).to_have_value("My unsaved work.")
    expect(widgets.nth(2)).to_contain_text("Gulls are not")
    expect(widgets.nth(2).get_by_label("Search memory")).to_have_value("")
    assert not widgets.filter(has_text="Zqcanary").count()
    store.retire(birds)
    expect(widgets.nth(1)).to_contain_text("cannot be saved")
    expect(widgets.nth(1).get_by_label("Markdown")).to_have_value("My unsaved work.")
    store.forget(birds).apply()
    expect(widgets.nth(1).get_by_label("Markdown")).to_have_value("")


def test_a_reopened_notebook_shows_the_static_forms(lab, store):
    store.commitments.add("Send the sheet", owner="Odalys")
    store.wiki.write("Team", "We meet on **Mondays**.")
    cells = (f"mem = %memory open {store.path}", "%commitments", "%wiki Team", "%graph")
    with lab.notebook("saved", *cells) as page:
        expect(page.locator(".mkw:visible")).to_have_count(3)
        command(page, "docmanager:save")
        eventually(lambda: "Graph of" in (lab.folder / "saved.ipynb").read_text())
    with lab.page("saved.ipynb") as page:
        still = page.locator(".mk-still:visible")
        expect(still).to_contain_text(["Send the sheet", "We meet on Mondays", "Graph of 2"])
        expect(page.get_by_text("model not found")).to_have_count(3)
        expect(page.get_by_text("model not found").first).to_be_hidden()


def test_the_exported_graph_makes_no_request_and_runs_no_text(lab, store, tmp_path):
    store.remember(f"</script><!-- {HOSTILE} <a href=x>", tags=f"</script>{HOSTILE}")
    file = store.graph().to_html(tmp_path / "graph.html").path
    assert [path.name for path in tmp_path.iterdir()] == ["graph.html"]
    page = lab.browser.new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator("body")).to_have_attribute("data-settled", "true")
    spot = page.evaluate("network.canvasToDOM(network.getPosition(0))")
    page.mouse.click(spot["x"], spot["y"])
    expect(page.locator("#text")).to_contain_text(HOSTILE)
    assert requests == [file.as_uri()] and page.evaluate("window.ran") is None
    page.close()


def test_a_forget_is_reviewed_and_confirmed(lab, shown, store):
    store.remember(f"Zqines has asthma {HOSTILE}")
    store.remember("Zqines Duarte is another customer")
    store.capture(["Hello. Zqines called."])
    notes = write(lab.folder / "notes.ipynb", new_markdown_cell("Ask Zqines."))
    page, plan = shown()
    run_cell(page, "%forget --prompt", wait=False)
    for asked, typed in (("A name, address", "Zqines"), ("Another, or Enter", "")):
        page.locator(".jp-Stdin", has_text=asked).locator("input[type=password]").fill(typed)
        page.keyboard.press("Enter")
    expect(plan.locator("h3")).to_contain_text("erase 2 records, cut sentences from 1 record")
    button(plan.get_by_role("group", name="a2"), "Keep").click()
    page.keyboard.type("a different person\n")
    expect(plan).to_contain_text("kept: a different person")
    plan.get_by_label("Clean").click()
    expect(plan.locator("h3")).to_contain_text("clean 1 notebook")
    button(plan, "Erase for good").click()
    expect(plan).to_contain_text("You kept it in a2")
    assert "Zqines" not in page.locator(".jp-Notebook").inner_text() + notes.read_text()
    assert [record.text for record in store.records()][1] == "Hello."
