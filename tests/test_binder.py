"""Binder's scripts, run in this environment as repo2docker would run them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.browser import listening_at
from tests.support import ROOT


@pytest.mark.one_store
def test_a_visit_opens_the_tour_on_a_new_demo(tmp_path, monkeypatch, open_store):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run([ROOT / "binder" / "postBuild"], check=True)
    assert not (Path.home() / "demo").exists()

    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--allow-root", "--debug"]
    log = tmp_path / "log"
    with log.open("w") as errors:
        start = [ROOT / "binder" / "start", "jupyter-lab", *options]
        server = subprocess.Popen(start, stdout=errors, stderr=errors)
    try:
        host, token = listening_at(log)
        get = build_opener(ProxyHandler({})).open
        assert f"{host}/lab/tree/tour.ipynb" in log.read_text()
        assert json.load(get(f"{host}/api/contents/tour.ipynb{token}"))["type"] == "notebook"
        assert re.search(r'"news": {"disabled": true}', get(f"{host}/lab{token}").read().decode())
        assert "'show_sidebar': True" in log.read_text()
    finally:
        server.terminate()
        server.wait(60)
    assert open_store(Path.home() / "demo" / "demo.db", embedder="default").status().waiting == 0
