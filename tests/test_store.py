import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

import memkernel
from memkernel.model.errors import NotFound, StoreBusy, StoreError
from memkernel.store import sqlite
from memkernel.store.migrations import migrations
from tests.support import chatter, output_of, python, query, texts


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.one_store
def test_a_new_store_is_private_and_readable_with_sqlite_utils(mem, path):
    mem.remember("We chose Parquet", kind="decision")
    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o600}
    command = [sys.executable, "-m", "sqlite_utils", path, "select id, text from records", "--csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["id,text", "a1,We", "chose", "Parquet"]


def test_the_format_version_counts_the_migrations():
    assert len(migrations._migrations) == sqlite.FORMAT_VERSION


def test_only_the_default_store_is_created_unasked(tmp_path, monkeypatch):
    with pytest.raises(NotFound, match="create=True"):
        memkernel.open("tpyo.db")
    monkeypatch.setenv("MEMKERNEL_STORE", str(tmp_path / "tpyo.db"))
    with pytest.raises(NotFound):
        memkernel.open()
    assert not list(tmp_path.iterdir())
    monkeypatch.delenv("MEMKERNEL_STORE")
    with memkernel.open(embedder=None) as memory:
        assert memory.path.startswith(os.environ["HOME"])


def newer(path):
    query(path, "PRAGMA user_version = 99")


def foreign(path):
    path.unlink()
    query(path, "CREATE TABLE notes (text)")


def foreign_with_a_log(path):
    path.unlink()
    code = """
        import os, sqlite3, sys
        db = sqlite3.connect(sys.argv[1])
        db.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (text)")
        os._exit(0)
    """
    output_of(code, path)


def garbage(path):
    path.write_bytes(b"dear diary, " * 1000)


def truncated(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwritten(path):
    data = path.read_bytes()
    middle = len(data) // 2
    path.write_bytes(data[:middle] + b"\xff" * 20_000 + data[middle + 20_000 :])


@pytest.mark.one_store
@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (newer, "newer format version 99"),
        (foreign, "another program's SQLite database"),
        (foreign_with_a_log, "another program's SQLite database"),
        (garbage, "corrupt, or not a SQLite database"),
        (truncated, "corrupt"),
        (overwritten, "corrupt"),
    ],
)
def test_a_file_that_is_not_ours_to_write_is_refused_untouched(mem, path, damage, cause, create):
    mem.capture(chatter(500))
    mem.close()
    damage(path)
    before = snapshot(path.parent)
    with pytest.raises(StoreError, match=cause) as refusal:
        memkernel.open(path, create=create)
    assert str(path) in str(refusal.value)
    after = snapshot(path.parent)
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in before if not name.endswith("-shm"))


@pytest.mark.one_store
def test_a_store_upgraded_while_open_is_no_longer_written(mem, path):
    newer(path)
    with pytest.raises(StoreError, match="newer format"):
        mem.remember("too late")


def test_a_folder_an_empty_file_and_a_closed_store_are_named(mem, tmp_path):
    with pytest.raises(StoreError, match="is a folder"):
        memkernel.open(tmp_path)
    (tmp_path / "empty.db").touch()
    with pytest.raises(StoreError, match="is empty"):
        memkernel.open("empty.db")
    mem.close()
    with pytest.raises(StoreError, match="was closed"):
        mem.recall("anything")


def test_odd_characters_in_a_path_are_part_of_it(open_store, tmp_path):
    open_store(tmp_path / "a?mode=ro #1 50% 研究.db").remember("kept")
    assert texts(open_store(tmp_path / "a?mode=ro #1 50% 研究.db", create=False).records()) == [
        "kept"
    ]


@pytest.mark.one_store
def test_four_processes_create_and_write_one_store(path, open_store):
    code = """
        import sys, memkernel
        print("ready", flush=True)
        sys.stdin.readline()
        with memkernel.open(sys.argv[1], create=True) as memory:
            for n in range(250):
                memory.remember(f"Writer {sys.argv[2]} noted item {n}")
    """
    writers = [python(code, path, name, stdin=subprocess.PIPE) for name in "abcd"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    for writer in writers:
        with writer:
            assert writer.wait(120) == 0
    atoms = open_store().records(type="atom")
    assert len({atom.id for atom in atoms}) == len(set(texts(atoms))) == 1000
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
    assert query(path, "SELECT count(*) FROM models") == [(1,)]


def test_threads_share_one_memory(hybrid):
    def work(n):
        atom = hybrid.remember(f"thread note marker{n}")
        assert hybrid.recall(f"marker{n}")[0].id == atom.id
        return hybrid.remember("everyone says this").id

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(work, range(60)))) == 1
    assert len(hybrid.records()) == 61


def test_a_forked_child_keeps_its_writes_when_the_parent_closes(path, open_store):
    code = """
        import os, sys, memkernel
        memory = memkernel.open(sys.argv[1], create=True, embedder=None)
        memory.remember("from the parent")
        (go, went), (written, wrote) = os.pipe(), os.pipe()
        if not os.fork():
            memory.remember("from the child")
            os.write(wrote, b"x")
            os.read(go, 1)
            memory.remember("from the orphan")
            os._exit(0)
        os.read(written, 1)
        memory.close()
        os.write(went, b"x")
        os.wait()
    """
    output_of(code, path)
    assert len(open_store().records()) == 3


def test_acknowledged_writes_survive_a_kill(path, open_store):
    code = """
        import sys, memkernel
        memory = memkernel.open(sys.argv[1], create=True, embedder=None)
        for n in range(100_000):
            print(memory.remember(f"note {sys.argv[2]} {n}").id, flush=True)
    """
    acknowledged = []
    for round_ in range(3):
        with python(code, path, round_) as writer:
            acknowledged += [writer.stdout.readline().strip() for _ in range(20 + 7 * round_)]
            writer.send_signal(signal.SIGKILL)
            acknowledged += writer.stdout.read().split()
    memory = open_store()
    assert {atom.id for atom in memory.records()} >= set(acknowledged)
    assert len(memory.recall("note", k=100_000)) == len(memory.records())


@pytest.mark.one_store
def test_a_full_disk_leaves_nothing_half_written(mem, path):
    mem.remember("written before")
    connection = mem._access.store.driver.connection().raw
    (pages,) = connection.execute("PRAGMA page_count").fetchone()
    connection.execute(f"PRAGMA max_page_count = {pages + 20}")
    with pytest.raises(StoreError, match="disk is full"):
        mem.capture(chatter(2000))
    assert texts(mem.records()) == ["written before"]
    connection.execute("PRAGMA max_page_count = 1000000")
    assert mem.capture(chatter(2000)).imported == 2000


@pytest.mark.one_store
def test_a_file_size_limit_leaves_nothing_half_written(mem, path):
    mem.remember("written before")
    code = """
        import resource, sys, memkernel
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
        try:
            memory = memkernel.open(sys.argv[1], embedder=None)
            memory.capture(f"turn {n} " * 9 for n in range(9000))
        except memkernel.MemkernelError as error:
            print(error)
    """
    assert "Nothing was changed" in output_of(code, path)
    assert texts(mem.records()) == ["written before"]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.one_store
@pytest.mark.parametrize("end", ["memory.close()", "os._exit(0)"])
def test_a_store_on_a_full_disk_is_read(path, end):
    start = "import os, resource, sys, memkernel\n"
    opening = "memory = memkernel.open(sys.argv[1], create=True, embedder=None)\n"
    output_of(f"{start}{opening}memory.remember('written before')\n{end}", path)
    code = f"""{start}resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n{opening}
print(memory.agent("bot").recall("written")[0].text)
try:
    memory.remember("written after")
except memkernel.MemkernelError as error:
    print(error)
"""
    said = output_of(code, path)
    assert "written before" in said and "its disk had no room" in said
    with memkernel.open(path, embedder=None) as memory:
        assert memory.remember("written after").id == "a2"


def test_an_interrupt_at_any_line_of_a_write_leaves_all_of_it_or_none(mem, open_store, database):
    other = open_store()

    def interrupt_after(lines):
        def trace(frame, event, argument):
            nonlocal lines
            if "memkernel" not in frame.f_code.co_filename:
                return None
            lines -= event == "line"
            if lines < 0:
                raise KeyboardInterrupt
            return trace

        return trace

    interrupted = 0
    for lines in range(0, 100_000, 13 if database == "sqlite" else 23):
        batch = [{"text": f"beacon{lines} {n}", "session": "s"} for n in range(2)]
        tracing = sys.gettrace()
        sys.settrace(interrupt_after(lines))
        try:
            mem.capture(batch)
            mem.recall(f"beacon{lines}")
            break
        except KeyboardInterrupt:
            interrupted += 1
        finally:
            sys.settrace(tracing)
            found = [h for h in mem.recall(f"beacon{lines}") if f"beacon{lines} " in h.text]
            assert len(found) in (0, 2)
            assert len(other.records()) % 2 == 0
    assert interrupted > 50
    assert other.remember("the lock is free").id


@pytest.mark.one_store
def test_a_held_lock_gives_a_clear_error_and_readers_go_on(open_store, path, monkeypatch):
    assert sqlite.LOCK_WAIT_SECONDS < 10
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.2)
    memory = open_store()
    memory.remember("before the lock")
    with closing(sqlite3.connect(path, timeout=0)) as holder:
        holder.execute("BEGIN IMMEDIATE")  # It succeeds, so an idle store holds no lock.
        with pytest.raises(StoreBusy, match="locked by another program"):
            memory.remember("during the lock")
        assert texts(open_store().recall("lock")) == ["before the lock"]


@pytest.mark.one_store
def test_a_network_file_system_gets_no_wal_and_one_warning(open_store, path, monkeypatch, caplog):
    open_store().close()
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4", opts="rw"),
        SimpleNamespace(mountpoint=str(path.parent), fstype="nfs4", opts="rw"),
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    open_store().remember("The locker code is zqcanary")
    assert open_store().forget(phrase="zqcanary").apply().store_clean
    assert query(path, "PRAGMA journal_mode") == [("delete",)]
    assert b"zqcanary" not in b"".join(snapshot(path.parent).values())
    (warning,) = caplog.messages
    assert "nfs4" in warning and "MEMKERNEL_STORE" in warning


def test_ids_are_never_reused(mem):
    mem.forget(mem.remember("the only atom")).apply()
    assert mem.remember("the next atom").id == "a2"


def test_the_change_log_has_actors_and_no_content(mem, path):
    atom = mem.agent("scout").remember("zqcanary lives here")
    mem.retire(atom)
    assert query(path, "SELECT record_id, action, actor FROM changes") == [
        (1, "create", "agent:scout"),
        (1, "retire", "person"),
    ]


def test_every_revision_keeps_its_terms_its_vector_and_both_clocks(hybrid, path, clock):
    atom = hybrid.remember("Tomas lives in Porto", at="2026-01-01")
    clock.advance(days=1)
    hybrid.edit(atom, "Tomas lives in Oslo")
    hybrid.retire(atom)
    hybrid.index()
    first, second, _ = hybrid.history(atom)
    assert (first.at.month, first.known_from.day, first.known_until) == (1, 2, second.known_from)
    joined = "SELECT revision FROM chunks JOIN vectors ON chunk_id = id ORDER BY revision"
    assert query(path, joined) == [(1,), (2,), (3,)]


@pytest.mark.one_store
def test_every_table_of_content_has_a_space(mem, path):
    tables = {name for (name,) in query(path, "SELECT name FROM sqlite_master WHERE type='table'")}
    lacking = {
        name
        for name in tables
        if ("space_id",) not in query(path, f"SELECT name FROM pragma_table_info('{name}')")
    }
    assert lacking == {"counters", "spaces", "_sqlite_migrations"}


@pytest.mark.one_store
def test_a_process_exits_cleanly_while_it_embeds(path):
    code = """
        import sys, time, memkernel
        memory = memkernel.open(sys.argv[1], create=True)
        memory.capture(f"a sentence about item {n}" for n in range(20_000))
        time.sleep(0.5)
    """
    output_of(code, path)
    assert query(path, "SELECT count(*) < 20000 FROM vectors") == [(1,)]


@pytest.mark.one_store
@pytest.mark.parametrize("damaged", [b"zqcanary", b"CREATE INDEX"])
def test_a_damaged_byte_is_called_corruption_and_no_text_is_quoted(open_store, path, damaged):
    with open_store() as memory:
        memory.remember("Ines knows the zqcanary")
    path.write_bytes(path.read_bytes().replace(damaged, b"\xff" + damaged[1:]))
    with pytest.raises(StoreError, match="is corrupt") as raised:
        open_store().records()
    assert "Ines" not in str(raised.value)


@pytest.mark.one_store
def test_a_forget_waits_for_another_connections_checkpoint(mem, path, monkeypatch):
    mem.remember("The locker code is zqcanary")
    plan, driver = mem.forget(phrase="zqcanary"), mem._access.store.driver
    # SQLite's own lock for a checkpoint is this byte of the shared-memory file.
    holder = """
        import fcntl, sys
        with open(sys.argv[1], "rb+") as file:
            fcntl.lockf(file, fcntl.LOCK_EX, 1, 121)
            print(flush=True)
            sys.stdin.read()
    """
    with python(holder, f"{path}-shm", stdin=subprocess.PIPE) as other:
        other.stdout.readline()
        assert not driver.flush_log(0)
        monkeypatch.setattr("time.sleep", lambda seconds: (other.stdin.close(), other.wait()))
        assert plan.apply().store_clean


@pytest.mark.one_store
def test_no_write_is_acknowledged_once_the_file_has_left_its_path(mem, path, open_store):
    mem.remember("Ines likes green tea")
    mem.backup("backup.db")
    moved = path.rename(path.with_name("moved.db"))
    for _ in ("gone", "replaced"):
        for call in (mem.remember, mem.recall):
            with pytest.raises(StoreError, match="moved, deleted or replaced"):
                call("Tomas likes coffee")
        shutil.copy("backup.db", path)
    moved.replace(path)
    mem.remember("Ana likes cocoa")
    assert texts(open_store().records()) == ["Ines likes green tea", "Ana likes cocoa"]
