"""Verification finds planted copies, and receipts form a chain."""

import gzip
import json
import os
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from memkernel.curation import elsewhere
from memkernel.model.errors import BadInput
from tests.support import TRANSCRIPTS, chatter, is_complete, query, remaining, store_bytes
from tests.test_cli import run

NAME = "Zoë Zqname"


@pytest.fixture
def forgotten(mem):
    mem.capture(chatter(200))
    mem.remember(f"{NAME} has asthma")
    assert is_complete(mem.forget(phrase=NAME).apply()) and mem.verify(NAME).clean
    return mem


def script(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA secure_delete=OFF; {sql}")


STASH = f"CREATE TABLE stash (a); INSERT INTO stash VALUES ('keep'), ('xx{NAME}'), ('keep too');"
FLUSH = "PRAGMA wal_checkpoint(TRUNCATE);"


@pytest.mark.one_store
@pytest.mark.parametrize(
    ("sql", "where"),
    [
        (f"UPDATE revisions SET why = 'for {NAME.upper()}' WHERE record_id = 7", "t7"),
        (
            """UPDATE revisions SET extra = '{"a": "Zoe\\u0308\\nZqname"}' WHERE record_id = 8""",
            "t8",
        ),
        (f"UPDATE changes SET actor = 'agent:{NAME}' WHERE change = 1", "changes.actor"),
        (f"""UPDATE plans SET body = '{{"x": ["{NAME}"]}}', applied = NULL""", "plans.body"),
        (f"CREATE TABLE stash (a); INSERT INTO stash VALUES (CAST('{NAME}' AS BLOB))", "stash.a"),
        (f"{STASH} {FLUSH} DELETE FROM stash WHERE rowid = 2; {FLUSH}", "the database file"),
        (f"{STASH} {FLUSH} DROP TABLE stash; {FLUSH}", "the database file"),
        (f"{STASH} PRAGMA secure_delete=ON; DROP TABLE stash", "its wal file"),
        ("DELETE FROM revisions WHERE record_id = 9", "1 with no record"),
    ],
)
def test_a_copy_planted_in_the_store_is_found(forgotten, path, sql, where):
    script(path, sql)
    assert [check.detail for check in forgotten.verify(NAME).found] == [where]


def test_bytes_that_surviving_records_explain_are_no_copy(mem):
    mem.remember("Ines left")
    mem.remember("The business has guidelines")
    assert is_complete(mem.forget(phrase="Ines").apply())
    mem.remember("More business, in the log this time")
    assert mem.verify(["Ines", "person", "current", "atom", "global"]).clean
    assert not mem.verify("business").clean


def zipped(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.txt", f"{NAME} " * 50)


@pytest.mark.parametrize(
    "plant",
    [
        lambda file: file.write_text(json.dumps({"source": ["Zoë\n", "Zqname"]}, indent=1)),
        lambda file: file.write_text(json.dumps(ascii(NAME))),
        lambda file: file.write_text("<b>Zo&euml;</b>&nbsp;Zqname"),
        lambda file: file.write_text("?q=Zo%C3%AB%20Zqname"),
        lambda file: file.write_text(NAME, "utf-16"),
        lambda file: file.write_text("." * (2**22 - 4) + NAME),
        lambda file: file.write_bytes(gzip.compress(NAME.encode())),
        lambda file: script(file, f"CREATE TABLE t (a, b); INSERT INTO t VALUES ('x', '{NAME}')"),
        zipped,
    ],
)
@pytest.mark.one_store
def test_a_copy_planted_in_a_file_is_found(forgotten, tmp_path, plant):
    (folder := tmp_path / "more").mkdir()
    plant(folder / "copy")
    (folder / "near.txt").write_text("Zoë Zqnames")
    (folder / "scan.pdf").write_bytes(b"%PDF-1.7")
    check = forgotten.verify(NAME, paths=folder)
    assert [found.place for found in check.found] == [str(folder / "copy")]
    assert [c.result for c in check if "scan.pdf" in c.place] == ["not checked"]


def test_sources_and_exports_are_checked_and_never_rewritten(mem, tmp_path):
    (original,) = TRANSCRIPTS.glob("*/*.jsonl")
    with zipfile.ZipFile("chats.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(original, "session.jsonl")
    before = Path("chats.zip").read_bytes()
    mem.import_("chats.zip")
    mem.export("all.csv")
    receipt = mem.forget(phrase="Switch the logger").apply()
    assert sorted(Path(file).name for file in receipt.files) == ["all.csv", "chats.zip"]
    assert (
        len(mem.verify("Switch the logger").found) == 2 and Path("chats.zip").read_bytes() == before
    )
    for file in receipt.files:
        Path(file).unlink()
    assert is_complete(mem.receipt(receipt.code)) and mem.verify("Switch the logger").clean


def test_a_source_that_no_longer_holds_it_is_no_copy(mem):
    Path("notes.csv").write_text("text\nZqines has asthma\nThe gate is green\n")
    mem.import_("notes.csv")
    Path("notes.csv").write_text("text\nThe gate is green\n")
    assert is_complete(mem.forget(phrase="Zqines").apply())


@pytest.mark.one_store
@pytest.mark.parametrize(
    "tamper",
    [
        "UPDATE receipts SET body = replace(body, 'a2', 'a9') WHERE number = 2",
        "DELETE FROM receipts WHERE number = 2",
        "DELETE FROM receipts WHERE number = 3",
    ],
)
def test_the_chain_shows_tampering(mem, path, tamper):
    for n in range(3):
        receipt = mem.forget(mem.remember(f"The secret is zq{n}")).apply()
    saved = receipt.save("receipt.json")
    assert json.loads(receipt.sealed)["previous"] == mem.receipts()[1].hash
    assert "zq" not in saved.read_text() and mem.verify("zq2", receipt=saved).clean
    query(path, tamper)
    assert [check.result for check in mem.verify("zq2", receipt=saved).found] == ["broken"]


def test_an_altered_saved_receipt_is_noticed(mem):
    saved = mem.forget(mem.remember("The secret is zq1")).apply().save("receipt.json")
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"erased": ["a1", "a2"]}))
    assert not mem.verify("zq1", receipt=saved).clean
    saved.write_text("[]")
    with pytest.raises(BadInput, match="not a saved receipt"):
        mem.verify("zq1", receipt=saved)


@pytest.mark.one_store
def test_the_command_asks_for_the_phrase(mem, path):
    mem.remember("Zqines has asthma")
    store = ("--store", str(path), "--embedder", "none")
    asked = {"input": "Zqines\n\n", "start_new_session": True}
    before = run("verify", *store, **asked)
    assert before.returncode == 1 and "a1" in before.stdout and "Zqines" not in before.stdout
    code = json.loads(run("forget", "--prompt", "--json", *store, **asked).stdout)["code"]
    assert "have nothing of what" in run("forget", "--confirm", code, *store).stdout
    assert run("verify", "--receipt", code, *store, **asked).returncode == 0


def test_a_phrase_that_no_record_holds_is_still_sought_in_files(mem, open_store):
    Path("notes.csv").write_text("text\nZqines has asthma\nThe gate is green\n")
    mem.import_("notes.csv")
    Path("notes.csv").write_text("text\nZqines has asthma\nzq@example.com\n")
    (other := Path("other.txt")).write_text("Write to zq@example.com")
    for phrase in ("Zqines", "Zqines", ["Nobody", "zq@example.com"]):
        receipt = open_store().confirm(mem.forget(phrase=phrase, paths=other).code)
        assert Path("notes.csv").resolve() in map(Path, receipt.files)
    assert len(receipt.files) == 2


def test_every_source_is_searched_or_said_not_to_be(mem, monkeypatch):
    Path("notes.csv").write_text("text\nThe gate is green\n")
    mem.import_("notes.csv")
    Path("notes.csv").write_text("text\nZqa and Zqb\n")
    mem.remember("Zqa sings"), mem.remember("Zqb sings")
    assert "was imported from, and holds it" in remaining(mem.forget(phrase="Zqa").apply())[0]
    monkeypatch.setattr(elsewhere, "SOURCE_BYTES", 1)
    assert "1 large source file" in mem.forget(phrase="Zqb").apply().unchecked[0]


def test_the_escapes_of_a_url_hide_nothing_in_the_store(mem):
    mem.capture([{"text": "Hi. See http://x.test/team%3AZo%C3%AB%20Zqname now. Bye."}])
    assert is_complete(mem.forget(phrase=NAME).apply()) and mem.records()[0].text == "Hi. Bye."


@pytest.mark.parametrize("name", ["CLAUDE.md", "notes.zip"])
@pytest.mark.one_store
def test_a_source_is_searched_though_its_path_is_not_utf8(mem, name):
    source, said = Path(os.fsdecode(b"caf\xe9"), name).resolve(), f"{NAME} has asthma"
    source.parent.mkdir()
    if name == "notes.zip":
        with zipfile.ZipFile(source, "w") as archive:
            archive.writestr("CLAUDE.md", said)
    else:
        source.write_text(said)
    assert mem.import_(source).imported == 1
    assert "source file" in [check.detail for check in mem.verify(NAME).found]
    receipt = mem.forget(phrase=NAME).apply()
    assert [Path(file).name for file in receipt.files] == [name]
    assert name in str(receipt) and name in receipt.save("receipt.json").read_text()
    assert "caf" in str(receipt).encode().decode() + receipt._repr_html_().encode().decode()
    assert str(mem.verify(NAME)).encode() and not mem.verify(NAME).clean


@pytest.mark.one_store
@pytest.mark.parametrize("folder", ["sk-ant-" + "a1B2c3D4" * 4, "token=" + "a1B2c3D4" * 4])
def test_a_source_is_searched_though_its_path_holds_a_secret(mem, path, folder):
    source = Path(folder, "CLAUDE.md").resolve()
    source.parent.mkdir()
    source.write_text(f"{NAME} has asthma")
    assert mem.import_(source).imported == 1
    plan = mem.forget(phrase=NAME)
    receipt = plan.apply()
    assert not receipt.complete and not (check := mem.verify(NAME)).clean
    assert "a1B2c3D4" not in f"{plan} {receipt} {check} {receipt.save('r.json').read_text()}"
    assert b"a1B2c3D4" not in store_bytes(path)
    source.unlink()
    assert mem.verify(NAME).clean
