"""A forget cleans the notebooks that are open, so that no tab can save the text back."""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

import memkernel
from tests.browser import button, choose_store, command, needs_chromium, run_cell
from tests.support import store_bytes

pytestmark = needs_chromium
expect.set_options(timeout=30_000)


@pytest.fixture
def name(lab, request):
    """A notebook's name and its store's, and a word that no other test's files hold."""
    own = f"zq{request.node.name.removeprefix('test_')[:12].replace('_', '')}"
    memkernel.open(lab.folder / f"{own[2:]}.db", create=True).close()
    return own


def opened(lab, name, *cells):
    first = f"%config MemoryMagics.embedder = 'none'\nmem = %memory open {name[2:]}.db"
    return lab.notebook(name[2:], first, f"%remember The locker code is {name}", *cells)


def holders(lab, name):
    """The notebooks, checkpoints and store files that have the word."""
    files = [file for file in lab.folder.rglob("*.ipynb") if name in file.read_text()]
    stored = name.encode() in store_bytes(lab.folder / f"{name[2:]}.db")
    return sorted(file.name for file in files) + ["the store"] * stored


def in_tab(page):
    return page.evaluate("JSON.stringify(jupyterapp.shell.currentWidget.context.model.toJSON())")


def test_cell_confirms_and_the_tab_cannot_write_it_back(lab, name):
    printing = "print('Found:'); print(mem.get('a1').text); print('Done.')"
    with opened(lab, name, printing, "%recall locker", "x = 1  # stays") as page:
        page.locator(".mkw-hit, .mk mark").first.wait_for()
        run_cell(page, "x")
        command(page, "docmanager:save")
        assert len(holders(lab, name)) == 3
        # These are in the tab alone, and the rename outdates the name that the kernel knows.
        code = re.search(r"--confirm (\w+)", run_cell(page, f"%forget {name}"))[1]
        page.evaluate("jupyterapp.shell.currentWidget.context.rename('renamed.ipynb')")
        command(page, "docmanager:save")
        run_cell(page, "mem.records()")

        receipt = run_cell(page, f"%forget --confirm {code}")
        assert "(complete)" in receipt and "1 open tab" in receipt
        assert holders(lab, name) == [] and name not in in_tab(page)
        assert name not in page.locator(".jp-Notebook").inner_text()
        for _ in range(5):
            command(page, "notebook:undo-cell-action")
            command(page, "editmenu:undo")
        command(page, "docmanager:save")
        assert holders(lab, name) == []
        cells = nbformat.read(lab.folder / "renamed.ipynb", 4).cells
        assert cells[2].outputs[0].text == "Found:\n[forgotten]\nDone.\n"
        assert cells[4].source == "x = 1  # stays"


def test_sidebar_confirms_and_unticked_matches_stay(lab, name):
    spared = f"%recall {name}"
    with opened(lab, name, f"word = '{name} is mine'", "%remember Tea is at four") as page:
        run_cell(page, spared)
        choose_store(page, f"{name[2:]}.db")
        command(page, "memkernel:console", section="Receipts")
        page.get_by_label("Phrases").fill(name)
        button(page, "Preview the forget…").click()
        dialog = page.get_by_role("dialog", name="Forget")
        match = dialog.get_by_label("In notebooks").locator("label", has_text=spared)
        match.get_by_role("checkbox").click()
        # The word is also in the checkpoint that opening the notebook made.
        expect(dialog).to_contain_text("nor its output: 3")
        button(dialog, "Erase for good").click()
        expect(dialog).to_contain_text("has matches that were not ticked")

        saved = nbformat.read(lab.folder / f"{name[2:]}.ipynb", 4).cells
        left = [cell.source for cell in saved if name in str(cell)]
        assert left == [f"word = '{name} is mine'", spared] and not saved[4].outputs[0].data.get(
            "text/html"
        )
        assert name.encode() not in store_bytes(lab.folder / f"{name[2:]}.db")


def test_command_line_confirms_while_two_windows_have_it_open(lab, name):
    with opened(lab, name) as page:
        run_cell(page, "mem.records()")
        command(page, "docmanager:save")
        with lab.page(f"{name[2:]}.ipynb") as second:
            forget = (
                "import memkernel, sys; print(memkernel.open(sys.argv[1]).forget('a1').apply())"
            )
            receipt = subprocess.run(
                [sys.executable, "-c", forget, f"{name[2:]}.db"],
                cwd=lab.folder,
                env=lab.environment | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")},
                capture_output=True,
                text=True,
                check=True,
            ).stdout
            assert "2 open tabs" in receipt and holders(lab, name) == []
            for window in (page, second):
                assert name not in in_tab(window) and not window.locator(".jp-Dialog").count()


def forget_in_console(page, name):
    choose_store(page, f"{name[2:]}.db")
    command(page, "memkernel:console", section="Receipts")
    page.get_by_label("Phrases").fill(name)
    button(page, "Verify that it is gone").click()
    expect(page.locator("#memkernel-console")).to_contain_text("open tab")
    button(page, "Preview the forget…").click()
    dialog = page.get_by_role("dialog", name="Forget")
    button(dialog, "Erase for good").click()
    expect(dialog).to_contain_text("(complete)")
    page.keyboard.press("Escape")


def test_undo_cannot_bring_back_a_deleted_cell(lab, name):
    with opened(lab, name) as page:
        run_cell(page, "1")
        page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
        command(page, "notebook:delete-cell")
        command(page, "docmanager:save")
        forget_in_console(page, name)
        command(page, "docmanager:open", path=f"{name[2:]}.ipynb")
        command(page, "notebook:undo-cell-action")
        assert name not in in_tab(page)
        history = lab.folder.with_suffix(".home") / "profile_default" / "history.sqlite"
        assert name.encode() not in history.read_bytes()


def test_newer_file_is_not_overwritten_and_the_editor_is_cleaned(lab, name):
    file = lab.folder / f"{name[2:]}.ipynb"
    with opened(lab, name) as page:
        run_cell(page, "1")
        command(page, "docmanager:save")
        command(page, "docmanager:open", path=file.name, factory="Editor")
        page.locator(".jp-FileEditor").get_by_text("cell_type").first.wait_for()
        command(page, "docmanager:open", path=file.name)
        run_cell(page, "unsaved = 1")
        newer = nbformat.read(file, 4)
        newer.cells.append(nbformat.v4.new_code_cell("precious = 1"))
        nbformat.write(newer, file)

        forget_in_console(page, name)
        assert holders(lab, name) == [] and "precious" in file.read_text()
        assert not page.locator(".jp-Dialog").count()
        for factory, kept in (("Notebook", "unsaved = 1"), ("Editor", "precious = 1")):
            command(page, "docmanager:open", path=file.name, factory=factory)
            held = page.evaluate("jupyterapp.shell.currentWidget.context.model.toString()")
            assert name not in held and kept in held


def test_live_widgets_of_the_users_own_are_not_saved_back(lab, name, monkeypatch):
    lab.configure("../@jupyter-widgets/jupyterlab-manager/plugin", saveState=True)
    boxes = "import ipywidgets as w\nw.VBox([box := w.Text(), w.Text('stays'), out := w.Output()])"
    filling = "box.value = mem.get('a1').text\nwith out: display(mem.records())"
    try:
        with opened(lab, name, boxes, filling) as page:
            expect(page.locator(".widget-output")).to_contain_text(name)
            monkeypatch.setenv("XDG_DATA_HOME", lab.environment["XDG_DATA_HOME"])
            with memkernel.open(lab.folder / f"{name[2:]}.db", folder=lab.folder) as mem:
                assert "widget state" in str(mem.forget(phrase=name).files)
                assert mem.confirm(mem.forget(phrase=name).code).complete
            expect(page.locator(".widget-output")).not_to_contain_text(name)
            values = page.locator(".widget-text input").evaluate_all("e => e.map(i => i.value)")
            assert values == ["[forgotten]", "stays"]
            command(page, "docmanager:save")
            saved = nbformat.read(lab.folder / f"{name[2:]}.ipynb", 4).metadata.widgets
            assert "stays" in str(saved) and name not in str(saved)
    finally:
        lab.configure("../@jupyter-widgets/jupyterlab-manager/plugin", saveState=False)
