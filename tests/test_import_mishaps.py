"""Sources as real programs and people leave them: copied, half right, or pointed at by mistake."""

import gc
import json
import re
import shutil
from pathlib import Path

import pytest

from memkernel.curation import reversal
from memkernel.formats import storing
from memkernel.model.errors import BadInput, StoreBusy
from memkernel.search import chunking
from tests.import_support import sample, write
from tests.support import store_bytes, texts


def lines(path, *rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def claude(uuid, content, role="user", model=None, **fields):
    message = {"role": role, "content": content, "model": model}
    return {"type": role, "uuid": uuid, "sessionId": "s", "message": message, **fields}


def codex(role, text, **about):
    message = {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    message["internal_chat_message_metadata_passthrough"] = about
    return {"type": "response_item", "payload": message}


@pytest.mark.parametrize("batch", [1, 100])
def test_two_copies_of_a_log_do_not_undo_each_other(mem, monkeypatch, batch):
    monkeypatch.setattr(storing, "_BATCH_RECORDS", batch)
    lines("logs/a.jsonl", claude("1", "Whole reply"))
    lines("logs/b.jsonl", claude("1", "Whole"))
    assert [mem.import_("logs").imported for _ in range(3)] == [1, 0, 0]
    assert texts(mem.records()) == ["Whole reply"]


@pytest.mark.parametrize("name", ["opencode", "tencentdb", "letta", "mem0", "chatgpt"])
def test_a_dry_run_foretells_the_report_and_every_record_has_a_line(mem, name):
    folder = sample(name)
    foretold, report = mem.import_(folder, dry_run=True), mem.import_(folder)
    assert foretold.data() == report.data() | {"dry_run": True, "code": None}
    assert all(record.file and record.line for record in mem.records(status="all"))


def test_what_claude_code_adds_to_a_message_is_left_out(mem):
    aside = "<system-reminder>\nMind the todo list.\n</system-reminder>"
    blocks = [{"type": "text", "text": aside}, {"type": "text", "text": "Second"}]
    file = lines(
        "s.jsonl",
        claude("1", f"{aside}\nFirst\n<ide_opened_file>a.py</ide_opened_file>"),
        claude("2", blocks, origin={"kind": "human"}),
        claude("3", aside, origin={"kind": "human"}),
        claude("4", "No response requested.", "assistant", "<synthetic>"),
        claude("5", "What is <system-reminder>x</system-reminder> for?"),
    )
    assert mem.import_(file).reasons == {"added by Claude Code": 2}
    assert texts(mem.records())[:2] == ["First", "Second"]
    assert "<system-reminder>x" in texts(mem.records())[2]


@pytest.mark.parametrize("imported_before", [False, True])
def test_turns_that_codex_rolled_back_are_not_current(mem, imported_before):
    rows = [{"type": "session_meta", "payload": {"id": "s"}}]
    rows += [codex("user", "Keep"), codex("assistant", "Kept")]
    rows += [codex("user", "Again"), codex("assistant", "marmalade")]
    if imported_before:
        mem.import_(lines("r.jsonl", *rows))
    rows += [{"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}]
    rows += [codex("user", "Again"), codex("assistant", "Better")]
    assert mem.import_(lines("r.jsonl", *rows)).read == len(rows)
    assert texts(mem.records()) == ["Keep", "Kept", "Again", "Better"]
    assert (b"marmalade" in store_bytes(mem.path)) == imported_before


@pytest.mark.one_store
def test_claude_codes_marks_on_commands_and_pastes_are_left_out(mem):
    command = (
        "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
        "<command-args>a < b\nand more</command-args>"
    )
    paste = 'See:\n<pasted_content id="ce94">\none\n</pasted_content id="ce94">\ntwo'
    rows = (claude(own[:9], own, origin={"kind": "human"}) for own in (command, paste))
    mem.import_(lines("s.jsonl", *rows))
    assert texts(mem.records()) == ["/review a < b\nand more", "See:\none\ntwo"]


@pytest.mark.one_store
def test_what_codex_adds_to_a_message_is_left_out(mem):
    file = lines(
        "r.jsonl",
        codex("user", "<my_notes>Mine</my_notes>", content_item_kinds=["user.text"], turn_id="1"),
        codex("user", "A warning", content_item_kinds=["model.warning"], turn_id="1"),
        codex("user", "<image name=[Image #1]>", content_item_kinds=["user.text"]),
        codex("user", '<hook_prompt hook_run_id="1">Go on</hook_prompt>'),
        codex("user", "# Files mentioned by the user:\na.py\n\n## My request:\nFix", turn_id="1"),
        codex("user", "Notes\n## My request:\nKeep", turn_id="2"),
    )
    assert mem.import_(file).reasons == {"added by Codex": 3}
    assert [(turn.text, "mid_turn" in turn.extra) for turn in mem.records()] == [
        ("<my_notes>Mine</my_notes>", False),
        ("Fix", True),
        ("Notes\n## My request:\nKeep", False),
    ]


@pytest.mark.one_store
@pytest.mark.parametrize("imported_before", [False, True])
def test_a_codex_thread_that_went_back_goes_on_in_another_file(mem, imported_before):
    def part(day, mark, first, *said, thread="01a2e9a7-bf3f-7180-808a-5bd0c9c09529"):
        rows = [{"type": "session_meta", "payload": {"id": thread}}]
        rows += [codex(("user", "assistant")[n % 2], text) for n, text in enumerate(said)]
        name = f"rollout-2027-01-{day}T06-20-14-{thread}{mark and f'_{mark:036}'}.jsonl"
        numbered = (row | {"ordinal": n} for n, row in enumerate(rows, first))
        lines(f"sessions/2027/01/{day}/{name}", *numbered)
        if imported_before:
            mem.import_("sessions")

    part("05", "", 0, "Keep", "Kept", "Again", "marmalade")
    part("06", 1, 3, "Again", "Better", "Wrong", "quince")
    part("06", 2, 6, "Right", "Done")
    part("07", "", 3, "A fork", thread="f" * 36)
    mem.import_("sessions")
    assert texts(mem.records()) == ["Keep", "Kept", "Again", "Better", "Right", "Done", "A fork"]
    assert not mem.import_("sessions").imported


def test_a_bad_observation_does_not_cost_its_entity(mem):
    observations = ["Plain", None, {"content": "Wrapped", "weight": 2}]
    file = lines("memory.jsonl", {"name": "A", "entityType": "x", "observations": observations})
    assert [problem.line for problem in mem.import_(file).problems] == [1]
    assert [(r.text, r.extra) for r in mem.records(type="atom")] == [
        ("Plain", {}),
        ("Wrapped", {"weight": 2}),
    ]


def test_unknown_fields_of_a_message_are_kept(mem):
    message = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}}
    mapping = {"m": {"parent": None, "message": message | {"mood": "calm"}}}
    mem.import_(write("c.json", [{"id": "c", "current_node": "m", "mapping": mapping}]))
    said = {"role": "user", "content": "Hello", "mood": "glad"}
    mem.import_(write("a.af", {"agents": [{"name": "a", "messages": [said]}]}))
    assert [record.extra for record in mem.records()] == [{"mood": "calm"}, {"mood": "glad"}]


@pytest.mark.parametrize(
    ("cells", "statuses"),
    [
        ({"deleted": "FALSCH"}, ["current"]),
        ({"deleted": "WAHR"}, []),
        ({"deleted": 1.0}, []),
        ({"deleted_at": "0000-00-00 00:00:00"}, ["current"]),
        ({"deleted_at": "NULL"}, ["current"]),
        ({"deleted": False, "deleted_at": "2026-01-01"}, []),
        ({"is_active": False}, ["retired"]),
        ({"is_active": True, "archived": "no"}, ["current"]),
        ({"archived": True}, ["retired"]),
    ],
)
def test_the_ways_in_which_a_table_says_that_a_row_is_gone(mem, cells, statuses):
    mem.import_(write("t.json", [{"id": 1, "text": "Tea"} | cells]))
    assert [record.status for record in mem.records(status="all")] == statuses


def test_an_unclear_deletion_is_a_fault_that_can_be_mended(mem):
    report = mem.import_(write("t.csv", "id,text,deleted\n1,Tea,nein\n2,Milk,\n"))
    assert [problem.line for problem in report.problems] == [2]
    mem.import_(write("t.csv", "id,text,deleted\n1,Tea,no\n2,Milk,\n"))
    assert sorted(texts(mem.records())) == ["Milk", "Tea"]


def test_a_link_is_counted_and_retires_nothing(mem):
    write("notes/a.md", "One")
    moving = write("notes/b.md", "Two")
    mem.import_("notes")
    moving.symlink_to(moving.rename(Path("b.md").resolve()))
    report = mem.import_("notes")
    assert (report.reasons, report.retired) == ({"link, which is read only by itself": 1}, 0)


@pytest.mark.parametrize("part", ["out/global", "out/global/GLOBAL.md"])
def test_part_of_a_markdown_export_brings_back_nothing_forgotten(mem, part):
    atom = mem.remember("The locker code is marmalade")
    mem.export("out")
    mem.forget(atom.id).apply()
    with pytest.raises(BadInput, match="whole folder"):
        mem.import_(part)
    Path("omni").mkdir()
    assert mem.import_(shutil.copy("out/global/GLOBAL.md", "omni")).blocked == 1
    assert not mem.records(status="all")


@pytest.mark.parametrize("name", ["a.md", "CLAUDE.md"])
def test_a_renamed_folder_brings_back_nothing_forgotten(mem, name):
    write(f"old/{name}", "The locker code is marmalade")
    write(f"old/sub/{name}", "The kettle is in the hall")
    mem.import_("old")
    mem.forget(mem.recall("marmalade")[0].id).apply()
    assert mem.import_(Path("old").rename("new")).blocked == 1
    assert b"marmalade" not in store_bytes(mem.path)


def test_a_twin_from_another_folder_outlives_a_forget(mem):
    for folder in ("one", "two"):
        write(f"{folder}/a.md", "The locker code is marmalade")
    mem.import_("one")
    (second,) = mem.import_("two").ids
    mem.forget(scope="notes:one").apply()
    assert mem.import_("two").unchanged == 1
    assert [record.id for record in mem.records()] == [second]


def test_a_zipped_markdown_export_brings_back_nothing_forgotten(mem):
    short = mem.remember("Likes tea")
    mem.remember("The kettle is in the hall")
    mem.export("out")
    archive = shutil.make_archive("zipped", "zip", "out")
    mem.forget(short.id).apply()
    report = mem.import_(archive)
    assert (report.imported, report.unchanged, report.blocked) == (0, 1, 1)


def test_an_export_among_notes_does_not_hide_them(mem):
    mem.remember("Here already")
    write("notes/a.md", "A note")
    mem.export("notes/out")
    assert (mem.import_("notes").imported, len(mem.records())) == (1, 2)
    assert mem.import_(write("notes/out/projects/mine/b.md", "My own").parent).imported == 1


def test_a_secret_does_not_survive_as_a_path_or_an_edge(mem):
    key, url = "ghp_" + "zq1B" * 9, "postgres://dev:zq1Bzq1B@db"
    write(f"notes/{key}.md", "A note")
    lines("memory.jsonl", *({"name": name, "entityType": "x"} for name in (key, url)))
    nodes = [{"CreateNode": {"id": n, "kind": "Entity", "label": f"project {n}"}} for n in (1, 2)]
    lines("journal.jsonl", *nodes, {"Link": {"id": 1, "src": 1, "dst": 2, "kind": key}})
    assert mem.import_("notes").imported == 1
    assert mem.import_("memory.jsonl", format="mcp-memory").imported == 2
    assert mem.import_("journal.jsonl").imported == 2
    assert b"zq1b" not in store_bytes(mem.path).lower()


def test_a_backup_is_not_imported(mem):
    with pytest.raises(BadInput, match="Restore it"):
        mem.import_(mem.backup("monday.db"))


def test_an_undo_keeps_an_edit_made_while_it_prepares(mem, open_store, monkeypatch):
    report = mem.import_(write("t.csv", "text\nTea\nMilk\n"))
    steps_back, other = reversal.steps_back, open_store()

    def overtaken(tx, own):
        monkeypatch.setattr(reversal, "steps_back", steps_back)
        other.edit("a1", text="Green tea")
        return steps_back(tx, own)

    monkeypatch.setattr(reversal, "steps_back", overtaken)
    assert list(mem.undo(report).conflicts) == ["a1"]
    assert texts(mem.records()) == ["Green tea"]


def test_a_long_session_grows_beside_a_new_one(mem):
    rows = [claude(str(n), f"Turn {n}") for n in range(111)]
    lines("logs/a.jsonl", *rows[:53])
    assert mem.import_("logs").imported == 53
    rows[0] = claude("0", "Reworded")
    lines("logs/a.jsonl", *rows)
    lines("logs/b.jsonl", *(row | {"sessionId": "other"} for row in rows))
    report = mem.import_("logs")
    assert (report.unchanged, report.updated, len(mem.records())) == (52, 1, 222)
    assert {hit.text for hit in mem.recall("110", k=2)} == {"Turn 110"}


def test_a_long_import_bounds_its_vocabulary_and_leaves_the_collector_as_it_was(mem, monkeypatch):
    monkeypatch.setattr(storing, "_BATCH_RECORDS", 1)
    monkeypatch.setattr(chunking, "_WORDS_KEPT", 1)
    before = gc.get_threshold()
    mem.import_(write("t.csv", "text\nTea today\nMilk today\n"))
    assert (len(mem.recall("today")), gc.get_threshold()) == (2, before)


@pytest.mark.parametrize(
    "failure", [StoreBusy("Locked. Nothing was changed."), KeyboardInterrupt()]
)
@pytest.mark.parametrize("stored", [0, 2])
def test_an_import_that_stops_says_what_it_stored(mem, monkeypatch, caplog, failure, stored):
    source = lines(Path("s.jsonl"), *(claude(f"u{n}", f"Turn number {n}") for n in range(5)))
    take_in = storing.take_in

    def failing(*arguments):
        if len(mem.records()) == stored:
            raise failure
        take_in(*arguments)

    with monkeypatch.context() as patch, pytest.raises(type(failure)) as raised:
        patch.setattr(storing, "_BATCH_RECORDS", 2)
        patch.setattr(storing, "take_in", failing)
        mem.import_(source)
    said = str(raised.value) + caplog.text
    if stored:
        assert "stopped after storing 2 records" in said and "Nothing was changed" not in said
        assert mem.undo(re.search(r"undo batch (\w+)", said)[1]) and not mem.records()
    else:
        assert said == str(failure)
    mem.import_(source)
    assert len(mem.records()) == 5
