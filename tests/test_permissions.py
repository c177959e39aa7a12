"""What a user meets who may not read or write everywhere."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner

import memkernel
from memkernel.cli import main
from memkernel.model.errors import BadInput, Denied, StoreBusy, StoreError
from tests.support import output_of, texts

pytestmark = [
    pytest.mark.one_store,
    pytest.mark.skipif(sys.platform != "linux", reason="root's powers are dropped the Linux way"),
]


@pytest.fixture
def restrict():
    """Sets modes, which then bind this thread even if it is root's."""
    libc, changed = ctypes.CDLL(None), {}
    header, powers = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, powers) == 0
    before = powers[0]
    powers[0] &= ~0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH

    def restrict(path, mode=0):
        changed.setdefault(Path(path).resolve(), Path(path).stat().st_mode)
        Path(path).chmod(mode)

    assert libc.capset(header, powers) == 0
    yield restrict
    powers[0] = before
    assert libc.capset(header, powers) == 0
    for path, mode in reversed(changed.items()):
        path.chmod(mode)


def notebook(path):
    Path(path).parent.mkdir(exist_ok=True)
    cell = nbformat.v4.new_code_cell("%remember The zqcanary sings")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path)


def test_an_unreadable_part_of_an_export_retires_nothing(mem, restrict):
    mem.remember("Ines likes green tea", scope="ana")
    mem.export("notes")
    restrict("notes/scopes")
    with pytest.raises(BadInput, match=r"notes/scopes: Permission denied"):
        mem.import_("notes")
    assert texts(mem.records()) == ["Ines likes green tea"]


@pytest.mark.parametrize("mode", [0, 0o400])
def test_a_forget_names_the_folders_that_it_could_not_search(mem, restrict, mode):
    mem.remember("The zqcanary sings")
    notebook("shut/old.ipynb")
    restrict("shut", mode)
    receipt = mem.forget(phrase="zqcanary").apply()
    # Under root the closing search, being a new process, may read a file that this one may not.
    assert receipt.store_clean and "/shut" in "".join(receipt.unchecked + receipt.remaining)


def test_a_forget_outlives_files_that_have_become_unreadable(mem, restrict, tmp_path):
    mem.remember("The zqother sings")
    notebook("shut/old.ipynb")
    Path("shut/CLAUDE.md").write_text("The zqcanary sings, and so does the zqother.")
    mem.import_("shut/CLAUDE.md")
    mem.export("notes")
    mem.forget(phrase="zqother").apply()
    mem.export("shut/all.jsonl")
    for folder in ("shut", "notes/global", os.environ["HOME"]):
        restrict(folder)
    receipt = mem.forget(phrase="zqcanary").apply()
    assert receipt.store_clean and not receipt.complete
    assert {"CLAUDE.md", "all.jsonl", "notes"} <= {Path(file).name for file in receipt.files}
    unchecked = {check.place for check in mem.verify("zqcanary") if check.result == "not checked"}
    assert {str(tmp_path / "shut"), str(tmp_path / "notes")} <= unchecked
    assert "could not be checked" in str(mem.verify("zqabsent")).splitlines()[0]


def test_a_path_out_of_reach_is_refused_for_that_reason(mem, restrict):
    mem.remember("Ines likes green tea")
    runs = mem.evaluate([{"question": "tea", "expect": "a1"}], progress=False)
    Path("shut").mkdir()
    restrict("shut")
    for call in (mem.export, mem.backup, mem.restore, mem.import_, mem.evaluate, runs.save):
        with pytest.raises(BadInput, match=r"Permission denied\. Check its permissions"):
            call("shut/file.jsonl")
    with pytest.raises(BadInput, match="Permission denied"):
        mem.forget("a1", paths=["shut/old.ipynb"])


def test_a_home_out_of_reach_stops_no_write_and_gives_no_traceback(path, restrict, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path.home() / "hub"))
    restrict(Path.home())
    with memkernel.open(path, create=True, background=False) as memory:
        memory.remember("Ines likes green tea")
        assert memory.recall("tea").mode == "keyword"
    for command in (["status"], ["doctor", "--store", str(path)], ["setup", "opencode"]):
        done = CliRunner().invoke(main, command)
        assert isinstance(done.exception, SystemExit) and "Permission" in done.output


def test_a_store_says_which_permission_it_lacks(open_store, path, restrict):
    with open_store() as memory:
        memory.remember("Ines likes green tea")
    restrict(path)
    with pytest.raises(StoreError, match="you may not read it"):
        open_store()
    restrict(path, 0o400)
    with open_store() as memory:
        assert texts(memory.recall("tea")) == ["Ines likes green tea"]
        with pytest.raises(Denied, match=r"may not write to memory\.db\b[^-]"):
            memory.remember("Tomas likes coffee")
    restrict(path, 0o600)
    assert open_store().remember("Tomas likes coffee").id == "a2"


@pytest.mark.parametrize("name", ["memory.db", "backup.db"])
def test_a_store_in_a_read_only_folder_is_read(open_store, path, restrict, model, name):
    with open_store() as memory:
        memory.remember("Ines likes green tea")
        memory.backup(path.with_name("backup.db"))
    restrict(path.parent, 0o500)
    memory = open_store(path.with_name(name), embedder=model)
    assert texts(memory.agent("bot").recall("tea")) == ["Ines likes green tea"]
    assert "read-only" in str(memory.status()) and memory.verify("zqabsent").clean
    assert memory.audit() is not None and len(memory.graph()) and not memory.recalls()
    for write in (memory.remember, lambda text: memory.forget(phrase=text)):
        with pytest.raises(Denied, match=r"its folder is read-only.*Nothing was changed"):
            write("green tea")
    fresh = open_store(Path("fresh.db").resolve())
    fresh.restore(path.with_name(name)).apply()
    assert texts(fresh.records()) == ["Ines likes green tea"]


WRITE = """
    import os, sys, memkernel
    memory = memkernel.open(sys.argv[1], embedder=None)
    memory.remember(sys.argv[2])
    os._exit(0) if sys.argv[3] == "crash" else memory.close()
"""


def test_a_read_only_store_follows_a_writer_elsewhere(open_store, path, restrict):
    def write(text, then):
        path.parent.chmod(0o700)
        output_of(WRITE, path, text, then)
        restrict(path.parent, 0o500)

    open_store().close()
    write("Ines likes green tea", "close")
    memory = open_store()
    with pytest.raises(StoreBusy, match="written to while"), memory._access.store.read() as tx:
        write("Tomas likes black tea", "close")
        tx.rows("SELECT text FROM revisions")
    assert len(memory.recall("tea")) == 2
    write("Odalys likes mint tea", "crash")
    assert len(memory.recall("tea")) == len(open_store().recall("tea")) == 3
    write("Ravi likes white tea", "close")
    assert len(memory.recall("tea")) == 4


def test_a_log_that_cannot_be_read_is_not_passed_over(open_store, path, restrict):
    open_store().close()
    output_of(WRITE, path, "Ines likes green tea", "crash")
    path.with_name("memory.db-shm").unlink()
    restrict(path.parent, 0o500)
    with pytest.raises(StoreError, match=r"latest writes are in memory\.db-wal"):
        open_store()


def test_an_older_read_only_store_says_how_to_upgrade(open_store, path, restrict):
    path.parent.mkdir()
    shutil.copy(min(Path(__file__).with_name("data").glob("format-*.sqlite")), path)
    restrict(path.parent, 0o500)
    with pytest.raises(StoreError, match="must first be upgraded"):
        open_store()
