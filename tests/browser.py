"""Real JupyterLab in Chromium. A request that leaves loopback fails the test."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest

from tests.support import ROOT, eventually

ADDRESS = re.compile(r"(http://127.0.0.1:[1-9]\d*(?:/user/\w+)?)\S*?(\?token=\w+)")
OUTSIDE = re.compile(r"https?://(?!127\.0\.0\.1)")
# Routing requests through Playwright would block them too, but it turns the cache off.
CHROMIUM_OPTIONS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]


def listening_at(log):
    """The server's URL and token. It logs them a moment before it listens."""

    def listens():
        with socket.socket() as probe:
            found = ADDRESS.search(log.read_text())
            return found and not probe.connect_ex(("127.0.0.1", urlsplit(found[1]).port))

    eventually(listens)
    return ADDRESS.search(log.read_text()).groups()


def chromium():
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


needs_chromium = pytest.mark.skipif(
    not (chromium() or os.environ.get("CI")), reason="Chromium is not installed"
)


class Lab:
    def __init__(self, folder, home, browser, address):
        self.folder, self._home, self.browser = folder, home, browser
        self.host, self.token = address

    def configure(self, name, **values):
        file = self._home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))

    @contextmanager
    def page(self, notebook="", theme="Light", viewport=None):
        self.configure("apputils-extension/themes", theme=f"JupyterLab {theme}")
        page = self.browser.new_page()
        page.set_viewport_size(viewport or {"width": 1280, "height": 1000})
        page.set_default_timeout(45_000)
        outside = []
        page.on("request", lambda sent: OUTSIDE.match(sent.url) and outside.append(sent.url))
        try:
            page.goto(f"{self.host}/lab{notebook and f'/tree/{notebook}'}{self.token}&reset")
            ready = (
                page.get_by_text("memkernel | Idle") if notebook else page.locator(".jp-Launcher")
            )
            ready.wait_for()
            yield page
            assert not outside
        finally:
            self.stop_kernels(page)
            page.close()

    def stop_kernels(self, page):
        for session in page.request.get(f"{self.host}/api/sessions{self.token}").json():
            page.request.delete(f"{self.host}/api/sessions/{session['id']}{self.token}")

    @contextmanager
    def notebook(self, name, *cells, **options):
        """A page on a new notebook of these cells, after Run All."""
        kernel = {"name": "memkernel", "display_name": "memkernel"}
        made = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
        made.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
        nbformat.write(made, self.folder / f"{name}.ipynb")
        with self.page(f"{name}.ipynb", **options) as page:
            command(page, "application:toggle-left-area")
            command(page, "notebook:run-all-cells")
            yield page


def command(page, name, **arguments):
    run = "([name, given]) => jupyterapp.commands.execute(name, given).then(() => null)"
    page.evaluate(run, [name, arguments])


def button(within, name):
    return within.get_by_role("button", name=name, exact=isinstance(name, str))


def choose_store(page, path, *, create=False):
    page.evaluate("void jupyterapp.commands.execute('memkernel:choose-store')")
    dialog = page.locator(".jp-Dialog")
    dialog.get_by_label("A path").fill(str(path))
    dialog.get_by_label("Make a new store").set_checked(create)
    button(dialog, "Open").click()


def run_cell(page, code, *, wait=True):
    """Run code in a new last cell, and return the text of its output."""
    return page.evaluate(
        """async ([code, wait]) => {
            const notebook = jupyterapp.shell.currentWidget.content;
            notebook.activeCellIndex = notebook.widgets.length - 1;
            await jupyterapp.commands.execute("notebook:insert-cell-below");
            const cell = notebook.activeCell;
            cell.model.sharedModel.setSource(code);
            const run = jupyterapp.commands.execute("notebook:run-cell");
            if (wait) await run;
            const outputs = cell.model.toJSON().outputs;
            return outputs.map(o => o.text ?? o.data?.["text/plain"] ?? o.evalue).join("").trim();
        }""",
        [code, wait],
    )


@contextmanager
def started_lab(folder, *, demo=False, python=sys.executable, settings=(), scale=1, **environment):
    """`memkernel lab` or `make demo` on a folder, with its own settings, and a browser."""
    from playwright.sync_api import sync_playwright

    home = folder.with_suffix(".home")
    places = ("HOME", "XDG_DATA_HOME", "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR")
    environment = os.environ | dict.fromkeys(places, str(home)) | environment
    options = "--no-browser --ip=127.0.0.1 --port=0 --expose-app-in-browser"
    folder.mkdir(parents=True, exist_ok=True)
    start = [python, "-P", "-m", "memkernel", "lab", folder, "--allow-root"]
    start += [*options.split(), *settings]
    if demo:
        start = ["make", "-C", ROOT, "demo", f"VENV={sys.prefix}", f"DEMO={folder}"]
        start += ["--old-file", f"{sys.prefix}/installed", f"LAB_OPTIONS={options}"]
    # Otherwise each page has the server start Node, to see whether JupyterLab needs rebuilding.
    (home / "labconfig").mkdir(parents=True, exist_ok=True)
    (home / "labconfig" / "page_config.json").write_text('{"buildCheck": false}')
    log = folder.with_suffix(".log")
    with log.open("w") as errors:
        server = subprocess.Popen(
            start, stdout=errors, stderr=errors, env=environment, start_new_session=True
        )
    try:
        address = listening_at(log)
        with sync_playwright() as playwright:
            # A profile on disk keeps JupyterLab's compiled scripts from one page to the next.
            browser = playwright.chromium.launch_persistent_context(
                home / "chromium",
                executable_path=chromium(),
                args=CHROMIUM_OPTIONS,
                device_scale_factor=scale,
            )
            lab = Lab(Path(folder), home, browser, address)
            lab.environment = environment
            lab.configure("notebook-extension/tracker", windowingMode="none")
            yield lab
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait(60)
