import gc
import os
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings

import memkernel
from memkernel.search.embedders import DEFAULT_MODEL, OnnxEmbedder
from tests.browser import started_lab
from tests.installing import built_wheel, installed
from tests.postgres import Server, Team
from tests.support import Kernel

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--every-case", action="store_true", help="also on PostgreSQL")


def _with_first_cases_on_the_server(items):
    """A case takes thrice as long on PostgreSQL, and a test's cases run much the same queries."""
    seen = set()
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if given.get("database") == "postgres":
            if item.function in seen:
                continue
            seen.add(item.function)
        yield item


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--every-case"):
        items[:] = _with_first_cases_on_the_server(list(items))
    gc.freeze()  # Collections would otherwise go through every test and library again and again.
    # Once `lab` has started, Playwright holds the thread's event loop until the session ends.
    items.sort(key=lambda item: "lab" in item.fixturenames)


@pytest.fixture(scope="session", autouse=True)
def model():
    """The default model, fetched once. No test makes any other request off this machine."""
    from huggingface_hub import constants

    os.environ["HF_HUB_CACHE"] = constants.HF_HUB_CACHE
    embedder = OnnxEmbedder(DEFAULT_MODEL)
    embedder.fetch()
    return embedder


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "XDG_DATA_HOME", "IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"):
        monkeypatch.setenv(name, str(home))
    # In a new home, matplotlib would list the machine's fonts again.
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))
    for name in ("MEMKERNEL_STORE", "MEMKERNEL_EMBEDDER", "MEMKERNEL_EMBEDDER_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("MEMKERNEL_MODEL", "MEMKERNEL_MODEL_KEY"):
        monkeypatch.delenv(name, raising=False)
    # These would lead setup and capture out of the test's home.
    hosts = ("CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CODEX_HOME", "OPENCODE_CONFIG_DIR")
    for name in (*hosts, "OPENCODE_DB", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MEMKERNEL_ZONE", "UTC")
    monkeypatch.chdir(tmp_path)


class Clock:
    def __init__(self):
        self.time = datetime(2026, 11, 2, 12, tzinfo=UTC)

    def __call__(self):
        return self.time

    def advance(self, **delta):
        self.time += timedelta(**delta)


@pytest.fixture
def clock():
    return Clock()


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        alone = metafunc.definition.get_closest_marker("one_store")
        metafunc.parametrize("database", ["sqlite"] if alone else ["sqlite", "postgres"])


@pytest.fixture(scope="session")
def team_server():
    """A PostgreSQL server with one store, in which each test has users of its own."""
    with Server() as started:
        yield started


@pytest.fixture
def path(tmp_path, database, request):
    """Where the test's store is: a file, and again a new user's space on the server."""
    if database == "postgres":
        return request.getfixturevalue("team_server").user().logged_in()
    return tmp_path / "store" / "memory.db"


@pytest.fixture
def team(team_server):
    """Ana owns the shared space `lab`, whose name is `team.name`. Ben edits it, and Cy views it."""
    with Team(team_server) as made:
        yield made


@pytest.fixture
def open_store(path, clock):
    opened = []

    def open_(location=path, **options):
        defaults = {"create": True, "background": False, "clock": clock, "embedder": None}
        opened.append(memkernel.open(location, **defaults | options))
        return opened[-1]

    yield open_
    for memory in opened:
        memory.close()


@pytest.fixture
def mem(open_store):
    """A store that ranks by keyword alone."""
    return open_store()


@pytest.fixture
def hybrid(open_store, model):
    return open_store(embedder=model)


@pytest.fixture(params=["mem", "hybrid"])
def either(request, open_store):
    return request.getfixturevalue(request.param)


@pytest.fixture
def kernel(tmp_path):
    with Kernel(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return built_wheel(tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="session")
def lab(tmp_path_factory, model, wheel):
    """JupyterLab from the installed wheel, under a base URL as JupyterHub has them."""
    folder = tmp_path_factory.mktemp("lab")
    unset = ("MEMKERNEL_STORE", "MEMKERNEL_EMBEDDER", "PYTHONPATH", "JUPYTER_PATH")
    with started_lab(
        folder / "work",
        python=installed(wheel, folder / "environment"),
        settings=["--ServerApp.base_url=/user/ana/"],
        MEMKERNEL_ZONE="UTC",
        **dict.fromkeys((*unset, "JUPYTER_CONFIG_PATH"), ""),
    ) as started:
        yield started
