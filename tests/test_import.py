import json
import shutil
from datetime import UTC, datetime

import pandas as pd
import pytest

from memkernel.model.errors import BadInput, NotFound
from tests.support import TRANSCRIPTS, texts

TURNS = [
    "Switch the logger to Parquet.",
    "I will look at the writer.",
    "The check needs make vendor first.\n\nAfter that it passes.",
    '<gauge id="7"> is the tag in this photo — is it Ø7?',
    "Yes, that is gauge Ø7.",
]


def conversation(name, *said):
    turns = [
        {"speaker": "Ana", "dia_id": f"D1:{n}", "text": text} for n, text in enumerate(said, 1)
    ]
    talk = {"session_1_date_time": "1:56 pm on 8 May, 2023", "session_1": turns}
    return {"sample_id": name, "conversation": talk, "qa": [], "observation": {"x": "summary"}}


def row(uuid, text, role="user", **fields):
    message = {"role": role, "content": text, "id": fields.pop("reply", None)}
    return json.dumps({"type": role, "uuid": uuid, "sessionId": "s", "message": message} | fields)


def test_claude_code_transcripts(mem):
    report = mem.import_(TRANSCRIPTS)
    assert texts(mem.records()) == TURNS
    assert (report.read, report.imported, report.skipped) == (21, 5, 16)
    assert [(p.reason, p.line) for p in report.problems] == [("unfinished last line", 19)]
    first = mem.records()[0]
    assert (first.title, first.speaker, first.line) == ("Storage switch", "user", 5)
    assert (first.scope, first.actor) == ("project:/home/dev/lanternfish", "import")
    assert first.backdated and first.known_from == datetime(2026, 11, 2, 9, 0, 3, tzinfo=UTC)
    assert mem.recall("what does the check need?")[0].text == TURNS[2]


def test_importing_again_adds_nothing_even_from_another_folder(mem, tmp_path):
    mem.import_(TRANSCRIPTS)
    mem.retire("t1")
    shutil.copytree(TRANSCRIPTS, tmp_path / "copy")
    report = mem.import_("copy")
    assert (report.imported, report.unchanged) == (0, 5)
    assert mem.get("t1").status == "retired"
    assert mem.import_("copy", subagents=True).imported == 2


def test_a_growing_transcript_brings_only_what_is_new(mem, tmp_path):
    rows = [row("u1", "Hello"), row("a1", "First half.", "assistant", reply="r")]
    (tmp_path / "s.jsonl").write_text("\n".join(rows) + "\n")
    mem.import_("s.jsonl")
    rows += [row("a2", "Second half.", "assistant", reply="r"), row("u2", "Thanks")]
    (tmp_path / "s.jsonl").write_text("\n".join(rows) + "\n")
    report = mem.import_("s.jsonl")
    assert (report.imported, report.updated, report.unchanged) == (2, 1, 1)
    assert texts(mem.records()) == ["Hello", "First half.\n\nSecond half.", "Thanks"]


def test_bad_lines_are_counted_and_the_rest_is_read(mem, tmp_path):
    blocks = [{"type": "text", "text": t} for t in ("<system-reminder>x</system-reminder>", "Mine")]
    lines = [
        "\ufeff" + row("u1", "line\u2028separator").replace("\\u2028", "\u2028"),
        "",
        "{broken",
        "[1, 2]",
        "[" * 100_000,
        row("u2", "when?", timestamp="never"),
        row("u3", 7),
        row("u4", blocks),
        row("u4", "the same uuid"),
        row("u5", "half \ud83d pair"),
    ]
    (tmp_path / "s.jsonl").write_bytes("\r\n".join(lines).encode() + b"\r\n\xff\xfe\r\n")
    report = mem.import_("s.jsonl")
    assert texts(mem.records()) == ["line\u2028separator", "when?", "Mine", "half � pair"]
    assert [problem.line for problem in report.problems] == [3, 4, 5, 11]
    assert report.read == 10 == report.df["count"].sum()


def test_locomo_ids_recur_across_conversations(mem, tmp_path):
    first = conversation("one", "I adopted a puppy.", "Look!")
    first["conversation"]["session_1"][1]["blip_caption"] = "a photo of a dog"
    (tmp_path / "l.json").write_text(json.dumps([first, conversation("two", "I like tea.")]))
    assert mem.import_("l.json").imported == 3
    assert mem.import_("l.json").unchanged == 3
    assert [(r.source_id, r.scope) for r in mem.records()] == [
        ("D1:1", "locomo:one"),
        ("D1:2", "locomo:one"),
        ("D1:1", "locomo:two"),
    ]
    hit = mem.recall("dog photo")[0]
    assert (hit.text, hit.at) == (
        "Look!\na photo of a dog",
        datetime(2023, 5, 8, 13, 56, tzinfo=UTC),
    )
    mem.forget("t1").apply()
    assert mem.import_("l.json", scope="elsewhere").blocked == 1


def test_a_bad_file_is_named_and_nothing_of_it_is_stored(mem, tmp_path):
    good, bad = conversation("one", "Fine."), conversation("two", "Also fine.")
    bad["conversation"]["session_1_date_time"] = "01/02/2023"
    (tmp_path / "dates.json").write_text(json.dumps([good, bad]))
    (tmp_path / "cut.json").write_text(json.dumps([good])[:-9])
    (tmp_path / "other.json").write_text('{"name": "x"}')
    for name, message in (
        ("dates.json", "could be 02 January 2023 or 01 February 2023"),
        ("cut.json", "not valid UTF-8 JSON at line 1"),
        ("other.json", "known format"),
    ):
        with pytest.raises(BadInput, match=message):
            mem.import_(name)
    with pytest.raises(NotFound):
        mem.import_("missing.json")
    assert not mem.records()
    (tmp_path / "good.json").write_text(json.dumps(good))
    report = mem.import_(tmp_path)
    assert (report.imported, len(report.problems)) == (1, 2)


def test_a_link_does_not_lead_outside_the_source(mem, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "own.jsonl").write_text(row("u1", "inside"))
    (tmp_path / "private.jsonl").write_text(row("u2", "outside"))
    (tmp_path / "source" / "link.jsonl").symlink_to(tmp_path / "private.jsonl")
    mem.import_("source")
    assert texts(mem.records()) == ["inside"]


def test_capture_is_idempotent_with_or_without_ids(mem, clock):
    turns = [{"text": "ok", "speaker": "Ana"}, {"text": "ok", "speaker": "Ana"}, {"text": ""}]
    turns += [{"text": "hi", "session": session, "source_id": "m1"} for session in ("s1", "s2")]
    report = mem.capture(turns)
    assert (report.read, report.imported, report.skipped) == (5, 4, 1)
    clock.advance(hours=1)
    assert mem.capture(turns).unchanged == 4
    assert mem.capture(turns, scope="ben").imported == 4


def test_capture_takes_frames_and_chat_messages(mem):
    frame = pd.DataFrame({"text": ["a", "b"], "at": pd.to_datetime(["2026-01-01", None])})
    assert mem.capture(frame.assign(source_id=[1, None])).imported == 2
    assert mem.records()[0].source_id == "1"
    assert mem.capture(frame.text, scope="series").imported == 2
    mem.capture([{"role": "user", "content": "hello", "mood": "calm", "at": 1_767_225_600_000}])
    turn = mem.records()[-1]
    assert (turn.speaker, turn.extra, turn.at) == ("user", {"mood": "calm"}, mem.records()[0].at)


@pytest.mark.parametrize(
    "bad",
    [
        {"speaker": "Ana"},
        {"text": 3},
        {"text": "x", "at": "soon"},
        {"text": "different", "source_id": "m1"},
        7,
    ],
)
def test_one_bad_turn_is_named_and_none_is_captured(mem, bad):
    with pytest.raises(BadInput, match="Turn 2"):
        mem.capture([{"text": "fine", "source_id": "m1"}, bad])
    assert not mem.records()
