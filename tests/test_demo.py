import re

import nbformat
from nbclient import NotebookClient

from tests.browser import needs_chromium
from tests.support import ROOT, store_bytes


def test_run_all_is_repeatable_and_erases_nothing(tmp_path, open_store):
    for _ in range(2):
        notebook = nbformat.read(ROOT / "notebooks" / "quickstart.ipynb", 4)
        NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    memory = open_store(tmp_path / "demo.db")
    assert len(memory.records(status="all")) == 11
    assert memory.recall("4471") and b"tr0ub4dor" not in store_bytes(tmp_path / "demo.db")


@needs_chromium
def test_the_demo_in_a_browser(lab):
    with lab.page("quickstart.ipynb") as page:
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        confirm = page.locator(".mk-command").inner_text()
        assert "gauge" in page.locator(".mk mark").all_inner_texts()

        cell = page.locator(".jp-CodeCell").last

        def run(code):
            cell.locator(".cm-content").fill(code)
            page.keyboard.press("Control+Enter")

        assert b"4471" in store_bytes(lab.folder / "demo.db")
        run(confirm)
        cell.get_by_text(re.compile("Receipt .*store clean")).wait_for()
        assert b"4471" not in store_bytes(lab.folder / "demo.db")

        hostile = "<img src=x onerror=\"document.title='run'\"> costs $5 or $6"
        run(f"%remember {hostile}")
        assert cell.locator(".mk-text").inner_text() == hostile
        assert not page.locator(".mk img, .mk mjx-container").count() and page.title() != "run"
