"""Code in the graph's widget, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

import memkernel
from tests.browser import button, needs_chromium, run_cell

pytestmark = needs_chromium
expect.set_options(timeout=20_000)


@pytest.mark.one_store
def test_code_is_drawn_inspected_and_expanded(lab, tmp_path, path):
    (tmp_path / "rows.py").write_text("def read_rows(): ...\ndef plot(): read_rows()\n")
    with memkernel.open(path, create=True, embedder=None) as mem:
        mem.remember("read_rows skips the header")
        mem.code.update()
    opened = f"memkernel.open({str(path)!r}, embedder=None, folder={str(tmp_path)!r})"
    with lab.notebook("code", f"import memkernel\ng = {opened}.graph()\ng") as page:
        graph = page.locator(".jp-Notebook .mkw")
        pane, find = graph.get_by_role("complementary"), graph.get_by_label("Find in the graph")
        pane.get_by_label("Code").uncheck()
        expect(graph.locator(".mkw-foot")).to_contain_text("2 nodes hidden")
        pane.get_by_label("Code").check()
        find.fill("read_rows")
        find.press("Enter")
        expect(pane).to_contain_text("rows.py:1")
        button(pane, "Expand").click()
        expect(pane.locator(".mkw-item", has_text="plot")).to_contain_text("called by")
        button(pane, "Select neighbours").click()
        expect(pane).to_contain_text("1 record")
        assert run_cell(page, "g.selection.ids") == "['a1']"
