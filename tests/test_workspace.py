"""The sidebar and the console in real JupyterLab, from the installed wheel, with no kernel."""

import re

import nbformat
import psutil
import pytest
from playwright.sync_api import expect

import memkernel
from tests.browser import button, choose_store, command, needs_chromium
from tests.support import TRANSCRIPTS, eventually, store_bytes, texts
from tests.test_widgets import HOSTILE

pytestmark = needs_chromium
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def window(lab):
    with lab.page() as page:
        errors = []
        page.on("pageerror", lambda error: errors.append(error.stack))
        yield page
        assert not [error for error in errors if "memkernel" in error]


@pytest.fixture
def store(lab, window, request):
    """The window's store, as another process has it."""
    name = f"{request.node.name}.db"
    with memkernel.open(lab.folder / name, create=True, embedder=None, folder=lab.folder) as memory:
        command(window, "application:close-all")
        window.evaluate("jupyterapp.shell.activateById('memkernel-sidebar')")
        choose_store(window, name)
        expect(window.locator("#memkernel-sidebar .mkw-store")).to_have_text(name)
        yield memory
    assert window.evaluate("window.ran") is None and not window.locator(".mk img").count()


def section(page, name):
    command(page, "memkernel:console", section=name)
    return page.locator("#memkernel-console .mkw-panes > .mkw:not([hidden])")


def kernels(lab, page):
    return page.request.get(f"{lab.host}/api/kernels{lab.token}").json()


def test_search_and_mark_done(lab, window, store):
    sidebar = window.locator("#memkernel-sidebar")
    expect(sidebar).to_contain_text("Nothing is stored yet")
    store.remember(f"The locker code is 4471 {HOSTILE}")
    store.remember("We chose Parquet")
    late = store.commitments.add(f"Send the summary {HOSTILE}", due="3 days ago")
    store.commitments.add("Renew the permit", due="in 60 days")
    status = window.locator(".mkw-status")
    expect(status).to_have_text("1 due, 1 overdue")
    expect(sidebar.get_by_label("Recent").locator(".mkw-row")).to_have_count(2)

    button(sidebar, re.compile("Mark done: Send")).click()
    expect(status).to_have_text("0 due")
    assert store.get(late.id).details["state"] == "done"
    button(sidebar, "Undo").click()
    expect(status).to_have_text("1 due, 1 overdue")

    sidebar.get_by_label("Search memory").press_sequentially("locker")
    hit = sidebar.get_by_label("Hits").locator(".mkw-row").first
    expect(hit.locator("mark")).to_have_text("locker")
    hit.locator(".mkw-item").click()
    expect(hit).to_contain_text("by person")
    assert not kernels(lab, window)
    assert "locker" not in lab.folder.with_suffix(".log").read_text()


def test_overview_and_graph(window, store):
    overview = section(window, "Overview")
    expect(overview).to_contain_text("This store is empty")
    store.capture([{"text": "Ines met Tomas", "at": "2026-03-01"}], source=HOSTILE)
    store.remember("[[Ines]] rows with [[Tomas]]")
    expect(overview.get_by_label("Sources")).to_contain_text(HOSTILE)
    expect(overview.get_by_label("Growth").get_by_role("img")).to_have_accessible_name(
        re.compile("grew from 1 on .* Mar 2026 to 2")
    )
    button(overview, "Embed now").click()
    expect(overview).to_contain_text("2 of 2 passages embedded")
    button(overview, re.compile("Atoms", re.I)).click()
    expect(window.locator(".mkw-table tbody tr")).to_have_count(1)
    expect(section(window, "Graph")).to_contain_text("2 records, 2 entities")


def test_the_table_selects_and_retires_in_bulk(window, store):
    store.capture([{"text": f"heartbeat {n}"} for n in range(120)], source="cron")
    kept = store.remember(HOSTILE, why="it is a test")
    table = section(window, "Memories")
    table.get_by_role("cell", name=kept.id, exact=True).click()
    expect(table.get_by_label(f"Record {kept.id}")).to_contain_text("it is a test")

    table.get_by_label("source", exact=True).select_option("cron")
    expect(table).to_contain_text("1–50 of 120")
    table.get_by_label("Select this page").check()
    button(table, "Select all 120").click()
    expect(table).to_contain_text("120 records selected")
    table.get_by_label("Select t120", exact=True).click()
    button(table.get_by_label("Selection"), "Retire…").click()
    button(table, "Retire them").click()
    expect(table.get_by_role("dialog")).to_contain_text("retired 119 records")
    assert texts(store.records()) == ["heartbeat 119", HOSTILE]
    button(table, "Undo").click()
    eventually(lambda: len(store.records()) == 121)


def test_edit_a_page(window, store):
    store.wiki.write("Team", "Ines leads the field work.")
    wiki = section(window, "Wiki")
    button(wiki, "Edit").click()
    wiki.locator("textarea").fill(f"Tomas leads it now. {HOSTILE}")
    choose_store(window, "other.db", create=True)
    button(window.locator(".jp-Dialog"), "Stay").click()
    # A draft outlasts a look at another section.
    expect(section(window, "Commitments")).to_contain_text("Nothing is overdue")
    button(section(window, "Wiki"), "Save").click()
    expect(wiki.locator(".mkw-page")).to_contain_text("Tomas leads it now")
    assert store.page("Team").revision == 2


def test_audit_and_undo(window, store, tmp_path):
    (tmp_path / "old.csv").write_text("text\n" + "The gauge is on the jetty\n" * 3)
    store.import_(tmp_path / "old.csv", progress=False)
    audit = section(window, "Audit")
    expect(audit.get_by_role("application")).to_contain_text("The gauge is on the jetty")
    button(audit, "Fix what needs no choice…").click()
    button(audit, "Apply").click()
    button(audit, "Close").click()
    expect(audit).to_contain_text("No findings")
    assert len(store.records()) == 1

    button(audit.get_by_label("Earlier changes"), "Undo").click()
    expect(audit.get_by_role("application")).to_contain_text("The gauge is on the jetty")
    assert len(store.records()) == 3


def test_reflect_and_accept(window, store):
    store.capture([{"text": "I prefer tabs in Makefiles.", "speaker": "user"}])
    view = section(window, "Reflect")
    button(view, "Read the new turns").click()
    expect(view.get_by_role("application")).to_contain_text("I prefer tabs")
    view.get_by_role("application").press("Enter")
    eventually(lambda: [atom.kind for atom in store.records(type="atom")] == ["preference"])


def test_import_preview_and_undo(window, store):
    view = section(window, "Import")
    view.get_by_label("Path").fill("nowhere")
    button(view, "Preview").click()
    expect(view).to_contain_text("There is nothing to read at nowhere")
    view.get_by_label("Path").fill(str(TRANSCRIPTS))
    button(view, "Preview").click()
    expect(view).to_contain_text("This was a dry run")
    assert not store.records()
    button(view, "Import").click()
    undo = button(view.get_by_label("Earlier imports"), "Undo")
    expect(undo).to_be_visible()
    assert store.records()
    undo.click()
    eventually(lambda: not store.records())


def test_forget_a_person_and_verify(lab, window, store):
    store.remember("Zqx Brandt has asthma")
    other = store.remember("Zqx Brandt the trawler sank")
    store.capture([{"text": "My hip was replaced", "speaker": "Zqx Brandt"}])
    view = section(window, "Receipts")
    view.get_by_label("Phrases").fill("Zqx Brandt\n+1 202 555 0143")
    button(view, "Verify that it is gone").click()
    expect(view).to_contain_text("Not clean")

    button(view, "Preview the forget…").click()
    dialog = window.get_by_role("dialog", name="Forget")
    expect(dialog.get_by_role("group", name=other.id)).to_contain_text("trawler")
    button(dialog, "Erase what they said").click()
    expect(dialog).to_contain_text("erase 3 records")
    dialog.get_by_label("Reason").fill("request 114")
    button(dialog, "Erase for good").click()
    expect(dialog).to_contain_text("(complete): erased 3 records")
    window.keyboard.press("Escape")
    expect(view.get_by_label("Phrases")).to_have_value("")
    assert b"Zqx" not in store_bytes(lab.folder / "test_forget_a_person_and_verify.db")

    view.get_by_text("erased 3 records · request 114").click()
    button(view, "Save the receipt").click()
    expect(view).to_contain_text("Saved ")
    (saved,) = lab.folder.glob("receipt-*.json")
    assert store.verify("Zqx Brandt", receipt=saved).clean


def test_a_person_decides_what_an_agent_proposes(window, store):
    agent = store.agent("wren")
    wrong, right = agent.remember("The gauge is on the pier"), agent.remember("Tea is at four")
    agent.propose_forget(right.id)
    agent.propose_forget(wrong.id)
    asks = window.locator("#memkernel-sidebar").get_by_label("Agents ask")
    button(asks.locator(".mkw-proposal", has_text="Tea"), "Decline").click()
    expect(asks.locator(".mkw-proposal")).to_have_count(1)
    button(asks, "Review…").click()
    button(window.get_by_role("dialog", name="Forget"), "Erase for good").click()
    expect(window.get_by_role("dialog", name="Forget")).to_contain_text("erased 1 record")
    window.keyboard.press("Escape")
    expect(asks).to_have_count(0)
    assert texts(store.records(status="all")) == ["Tea is at four"]


def test_a_wrong_store_is_refused_and_the_open_one_stays(lab, window, store):
    (lab.folder / "notes.db").write_text("not a database" * 100)
    for name, cause in (("typo.db", "There is no store"), ("notes.db", "not a")):
        choose_store(window, name)
        expect(window.locator(".jp-Dialog [role=alert]")).to_contain_text(cause)
        button(window.locator(".jp-Dialog"), "Cancel").click()
    expect(window.locator("#memkernel-sidebar .mkw-store")).to_contain_text("test_a_wrong")
    assert not (lab.folder / "typo.db").exists()


def test_a_playbook_is_copied_from_the_launcher_for_the_open_store(lab, window, store):
    for file in ("weekly-audit.ipynb", "weekly-audit-2.ipynb"):
        command(window, "launcher:create")
        window.locator(".jp-LauncherCard:visible", has_text="Weekly audit").click()
        expect(window.locator(".lm-TabBar-tab.jp-mod-current")).to_have_text(file)
    cells = nbformat.read(lab.folder / file, 4).cells
    assert any(cell.source.startswith(f"store = {store.path!r}") for cell in cells)
    window.get_by_text("memkernel | Idle").wait_for()
    command(window, "docmanager:save-all")


def test_from_a_selection_to_memory_and_back_into_a_cell(lab, window, store):
    sidebar = window.locator("#memkernel-sidebar")
    (lab.folder / "notes.txt").write_text("The tide staff is by the ladder")
    command(window, "docmanager:open", path="notes.txt")
    window.locator(".jp-FileEditor .cm-content").click()
    window.keyboard.press("Control+A")
    command(window, "apputils:activate-command-palette")
    window.keyboard.type("Remember the Selected")
    window.locator(".lm-CommandPalette-item", has_text="Remember the Selected Text").click()
    expect(sidebar.get_by_label("Recent")).to_contain_text("The tide staff is by the ladder")

    command(window, "memkernel:recall")
    hit = sidebar.get_by_label("Hits").locator(".mkw-row")
    hit.hover()
    button(hit, "Insert as a cell").click()
    cell = window.locator(".jp-CodeCell")
    expect(cell.locator(".jp-OutputArea")).to_contain_text("The tide staff is by the ladder")
    assert "tide" not in cell.locator(".cm-content").inner_text()
    command(window, "docmanager:save-all")


def test_settings_take_effect(window, store):
    for n in range(3):
        store.remember(f"Gauge {n} is on the jetty")
    recent = window.locator("#memkernel-sidebar").get_by_label("Recent").locator(".mkw-row")
    expect(recent).to_have_count(3)
    command(window, "settingeditor:open", query="Memory")
    form = window.locator(".jp-SettingsForm")
    form.locator("input[type=number]").fill("2")
    expect(recent).to_have_count(2)
    form.get_by_label("Show the due count").uncheck()
    expect(window.locator(".mkw-status")).to_be_hidden()
    form.locator("input[type=number]").fill("10")
    expect(recent).to_have_count(3)


def test_a_teams_space_is_shared_read_and_lost(lab, window, store, team, monkeypatch):
    monkeypatch.setenv("HOME", lab.environment["HOME"])
    sidebar, name = window.locator("#memkernel-sidebar"), team.name
    team.ben.remember("Ben keeps this to himself")
    gauge = team.ana.remember(f"The gauge is on the jetty {HOSTILE}")
    team.share(gauge, team.ana.wiki.write("Tides", f"For tides, see [[{gauge.id}]] first."))
    choose_store(window, team.users["ben"].url)
    expect(window.locator(".jp-Dialog [role=alert]")).to_contain_text("~/.pgpass")
    button(window.locator(".jp-Dialog"), "Cancel").click()
    choose_store(window, team.users["ben"].logged_in())
    expect(sidebar).to_contain_text("Ben keeps this")
    assert team.users["ben"].password not in window.evaluate("JSON.stringify(sessionStorage)")

    # The page cites the space's a1, and Ben has an a1 of his own.
    table = section(window, "Memories")
    table.get_by_label("Search memory").fill("tides")
    table.locator("tr", has_text=f"{name}/p2").click()
    table.locator("aside .mk-cite").click()
    button(table.get_by_label(f"Record {name}/a1"), "Retire").click()
    eventually(lambda: team.lab.get("a1").status == "retired")
    assert team.ben.get("a1").status == "current"

    table.get_by_label("Search memory").fill("")
    table.get_by_label("Select a1", exact=True).click()
    button(table, "Promote…").click()
    table.get_by_label("Reason").fill("On second thoughts")
    button(table, "Preview…").click()
    button(table, "Promote them").click()
    eventually(lambda: "Ben keeps this to himself" in texts(team.lab.records()))

    row = section(window, "Spaces").get_by_role("group", name=name, exact=True)
    expect(row).to_contain_text("kept from your agents")
    button(row, "Trust").click()
    expect(row).not_to_contain_text("kept from your agents")
    assert team.ben.status().untrusted == []
    button(row, "Open").click()
    wiki = section(window, "Wiki")
    expect(sidebar.get_by_label("Space", exact=True)).to_contain_text(f"{name} · editor")
    expect(button(wiki, "Edit")).to_be_visible()
    team.lab.add_member(team.user("ben"), "viewer")
    expect(sidebar.get_by_label("Space", exact=True)).to_contain_text("read-only")
    expect(wiki).to_contain_text("For tides")
    expect(button(wiki, "Edit")).to_have_count(0)

    team.lab.remove_member(team.user("ben"))
    expect(sidebar).to_contain_text("no longer in it")
    assert "For tides" not in window.content()
    button(sidebar, "Back to your personal space").click()
    expect(sidebar).to_contain_text("Ben keeps this")


def test_the_views_come_back_after_their_process_dies(lab, window, store):
    (card,) = lab.folder.with_suffix(".home").glob("memkernel/workspaces/*.json")
    psutil.Process(int(card.name.partition("-")[0])).kill()
    store.remember("Still here")
    expect(window.locator("#memkernel-sidebar")).to_contain_text("Still here")
