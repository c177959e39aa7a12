import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from memkernel.model.addresses import is_url
from memkernel.model.errors import BadInput, Blocked, NotFound, Stale
from memkernel.store import sqlite
from tests.support import (
    ROOT,
    chatter,
    is_clean,
    is_complete,
    query,
    store_bytes,
    texts,
    word_embedder,
)


@pytest.fixture
def other(open_store, tmp_path):
    return open_store(tmp_path / "other" / "memory.db")


def test_a_backup_is_consistent_under_writes(mem, open_store):
    mem.capture(chatter(500))
    stop = threading.Event()

    def write():
        while not stop.is_set():
            mem.remember(f"Value {len(mem.ids('a', limit=10**6))}", key="k", correct=True)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        copies = [mem.backup(f"backup{n}.db") for n in range(5)]
    finally:
        stop.set()
        writer.join()
    for copy in copies:
        assert query(copy.path, "PRAGMA integrity_check") == [("ok",)]
        opened = open_store(copy.path, create=False)
        assert len(opened.records(status="all")) == copy.count
        replaced = opened.records(status="superseded")
        assert query(copy.path, "SELECT count(*) FROM edges") == [(len(replaced),)]
        assert len(opened.records(type="atom")) == min(copy.count - 500, 1)


@pytest.mark.one_store
def test_a_locked_store_can_be_backed_up(open_store, path, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_WAIT_SECONDS", 0.05)
    mem = open_store()
    mem.remember("One fact")
    with closing(sqlite3.connect(path)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        done = mem.backup("backup.db")
    assert done.count == 1 and "will not know of this file" in repr(done)


def test_a_restore_is_a_plan_and_never_reuses_an_id(mem, open_store, clock):
    kept, edited = mem.remember("Tea is at four"), mem.remember("The gate is green")
    mem.backup("backup.db")
    before = mem.records()
    clock.advance(hours=1)
    mem.edit(edited, "The gate is blue")
    mem.vote(kept, "down")
    mem.remember("A newer zqzqcanary", supersedes=kept)
    watcher = open_store()
    assert watcher.recall("blue")[0].id == "a2"
    plan = mem.restore("backup.db")
    assert (plan.lost, plan.reverted, plan.added) == (["a3"], ["a1", "a2"], [])
    assert f"%memory restore --confirm {plan.code}" in repr(plan) and mem.get("a3")
    assert open_store().confirm(plan.code).applied
    assert mem.records(status="all") == before and len(mem.history(kept)) == 1
    assert not watcher.recall("blue") and watcher.recall("green")[0].id == "a2"
    assert mem.vote(kept, "up").downs == 0
    assert mem.remember("After").id == "a4"
    assert b"zqzqcanary" not in store_bytes(Path(mem.path))
    with pytest.raises(NotFound, match="no receipt"):
        mem.receipt(plan.code)
    with pytest.raises(Stale, match="already applied"):
        plan.apply()


@pytest.mark.parametrize("unblock", [False, True])
@pytest.mark.parametrize("detour", [False, True])
def test_what_was_forgotten_since_stays_forgotten(mem, clock, unblock, detour):
    mem.backup("empty.db")
    short, long = mem.remember("zqzqpin"), mem.remember("Ines has zqzqasthma")
    mem.remember("Rosa has zqzqgout")
    mem.capture(
        [{"text": "Good morning. I am zqzqill.", "speaker": "zqzqname"}, "Hello. So zqzqgout."]
    )
    mem.wiki.write("team", "Tomas leads QA. Tomas is zqzqill.")
    mem.remember("Tea is at four")
    mem.backup("backup.db")
    clock.advance(hours=1)
    codes = [mem.forget(short, long).apply().code]
    for phrase, block in (("zqzqgout", True), ("zqzqill", False), ("zqzqname", False)):
        codes.append(mem.forget(phrase=phrase, block=block).apply().code)
    for code in codes if unblock else ():
        mem.unblock(code)
    if detour:
        mem.restore("empty.db").apply()
    plan = mem.restore("backup.db")
    assert plan.withheld == ["a1", "a2", "a3", "t4", "t5", "p6"] and "zqzq" not in repr(plan)
    plan.apply()
    cut = [] if detour else ["Good morning.", "Hello.", "Tomas leads QA."]
    assert texts(mem.records(status="all")) == [*cut, "Tea is at four"]
    assert b"zqzq" not in store_bytes(Path(mem.path))
    assert bool(mem.status().tombstones) != unblock


@pytest.mark.parametrize("block", [False, True])
def test_a_phrase_forgotten_while_its_records_were_away(mem, block):
    mem.remember("Tea is at four")
    mem.backup("old.db")
    mem.capture(["Good morning. I am zqzqill."])
    mem.backup("new.db")
    mem.restore("old.db").apply()
    assert mem.forget(phrase="zqzqill", block=block).apply().files == [
        str(Path("new.db").resolve())
    ]
    mem.restore("new.db").apply()
    assert texts(mem.records()) == ["Tea is at four", "Good morning."]
    assert b"zqzqill" not in store_bytes(Path(mem.path))


def test_what_a_forget_left_alone_is_restored(mem):
    ana, _ = (mem.remember("Likes green tea", scope=scope) for scope in ("ana", "ben"))
    mem.backup("old.db")
    mem.forget(phrase="green tea", scope="ana", block=False).apply()
    mem.remember("Grows green tea now", scope="ana")
    mem.backup("new.db")
    mem.restore("old.db").apply()
    assert [record.scope for record in mem.records()] == ["ben"]
    mem.restore("new.db").apply()
    assert texts(mem.records(scope="ana")) == ["Grows green tea now"]
    with pytest.raises(NotFound):
        mem.get(ana)


def test_a_new_store_takes_everything(open_store, tmp_path):
    embed = word_embedder()
    mem, other = (open_store(tmp_path / name, embedder=embed) for name in ("a.db", "b.db"))
    Path("notes.csv").write_text("id,text\n1,Tea is at four\n2,The gate is green\n")
    code = mem.import_("notes.csv").code
    mem.forget(mem.remember("Ines has asthma")).apply()
    mem.index()
    mem.backup("backup.db")
    assert other.restore("backup.db").apply().added == ["a1", "a2"]
    exports = [
        memory.export(f"{n}.jsonl").path.read_bytes() for n, memory in enumerate([mem, other])
    ]
    assert exports[0] == exports[1] and other.index() == 0
    assert other.recall("gate")[0].score == pytest.approx(mem.recall("gate")[0].score)
    with pytest.raises(Blocked):
        other.remember("Ines has asthma")
    Path("notes.csv").write_text("id,text\n1,Tea is at four\n")
    assert other.import_("notes.csv").retired == 1
    other.undo(code)
    assert not other.records() and other.remember("Next").id == "a4"


def test_only_the_backups_batches_can_be_undone(mem):
    first, second = mem.remember("One fact"), mem.remember("Another fact")
    early = mem.plan_retire(first).apply()
    mem.backup("old.db")
    late = mem.plan_retire(second).apply()
    mem.backup("new.db")
    early.undo()
    mem.restore("old.db").apply()
    with pytest.raises(NotFound):
        late.undo()
    mem.restore("new.db").apply()
    late.undo(), early.undo()
    assert len(mem.records()) == 2


def test_verdicts_and_reports_go_with_backups_exports_and_forgets(mem, other):
    mem.remember("Dose is 5 mg", key="dose"), mem.remember("Dose is 50 mg", key="dose")
    report = mem.audit().save("report.html")
    mem.backup("before.db")
    mem.audit().dismiss()
    mem.backup("after.db")
    other.remember("Its own")
    other.import_(mem.export("all.jsonl"))
    assert not other.audit().findings(ids="a2")
    mem.restore("before.db").apply()
    assert mem.audit()
    mem.restore("after.db").apply()
    assert not mem.audit()
    assert str(report.path) in mem.forget("a1", "a2").apply().files
    assert query(mem.path, "SELECT * FROM verdicts") == []


def test_a_backup_of_the_first_format_is_restored(mem):
    done = mem.restore(ROOT / "tests" / "data" / "format-1.sqlite").apply()
    assert done.added == [record.id for record in mem.records(status="all")] != []


@pytest.mark.parametrize("change", ["store", "backup"])
def test_a_stale_plan_changes_nothing(mem, change):
    mem.backup("backup.db")
    mem.remember("One fact")
    plan = mem.restore("backup.db")
    mem.retire("a1") if change == "store" else mem.backup("backup.db")
    with pytest.raises(Stale, match="has changed"):
        plan.apply()
    assert mem.get("a1")


def test_what_is_not_this_stores_backup_is_refused(mem, other):
    mem.capture(chatter(200))
    other.remember("Another store's fact")
    other.backup("foreign.db")
    whole = mem.backup("backup.db").path.read_bytes()
    Path("torn.db").write_bytes(whole[: len(whole) // 2])
    query("plain.db", "CREATE TABLE t (x)")
    mem.export("all.jsonl")
    for name, message in {
        "foreign.db": "another store",
        "torn.db": "damaged",
        "plain.db": "not a memkernel backup",
        "all.jsonl": "brought in with import",
        **({} if is_url(mem.path) else {mem.path: "the store itself"}),
    }.items():
        with pytest.raises(BadInput, match=message):
            mem.restore(name)
    with pytest.raises(NotFound, match="no backup"):
        mem.restore("missing.db")
    assert len(mem.records()) == 200


NAMES = ["all.jsonl", "all.csv", "all.graphml", "folder"]


def test_a_receipt_names_the_files_that_still_hold_it(mem, tmp_path):
    mem.remember("Tea is at four", scope="ben")
    mem.export("before.csv")
    atom = mem.remember("zqzqpin", scope="ana")
    for name in NAMES:
        mem.export(name)
    mem.backup("backup.db")
    mem.export("ben.csv", scope="ben")
    receipt = mem.forget(atom).apply()
    assert receipt.files == [str(tmp_path / name) for name in (*NAMES, "backup.db")]
    assert is_clean(receipt) and not is_complete(receipt) and "all.csv" in repr(receipt)
    assert mem.exports().df["outdated"].sum() == 5
    assert is_complete(mem.forget(mem.remember("Never written out")).apply())
    assert mem.forget(phrase="zqzqpin").apply().files == receipt.files
    for name in NAMES:
        mem.export(name)
    assert mem.receipt(receipt.code).files == [str(tmp_path / "backup.db")]
    Path("backup.db").unlink()
    assert is_complete(mem.receipt(receipt.code))


def test_a_file_is_searched_if_ids_cannot_tell(mem, clock):
    page = mem.wiki.write("team", "Tomas leads QA.")
    for name in ("earlier.csv", "edited.csv"):
        mem.export(name)
    clock.advance(hours=1)
    mem.wiki.write("team", "Tomas leads QA. Ines has asthma.", revision=page.revision)
    mem.export("cleaned.csv")
    Path("edited.csv").write_text("Ines has\nasthma")
    Path("cleaned.csv").write_text("Tomas leads QA.")
    assert [Path(f).name for f in mem.forget(phrase="has asthma").apply().files] == ["edited.csv"]


@pytest.mark.parametrize(
    "name", ["zqzqines-silva.csv", "Zqzqines Silva/all.csv", "zqzqines/silva.csv"]
)
def test_a_forgotten_name_leaves_the_register_and_its_file_is_still_followed(mem, name):
    mem.remember("Zqzqines Silva has asthma")
    mem.export(name)
    receipt = mem.forget(phrase="Zqzqines Silva").apply()
    assert len(receipt.files) == 1 and "qines" not in repr(receipt) + repr(mem.exports())
    mem.export(name)
    assert is_complete(mem.receipt(receipt.code)) and len(mem.exports()) == 1
    assert b"qines" not in store_bytes(Path(mem.path))
