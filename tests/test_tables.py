import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.formats import grids
from memkernel.formats.sources import Source
from memkernel.model.errors import BadInput
from tests.support import texts

EXPECTED = [
    ("1", "Tea, not coffee", "preference", datetime(2026, 3, 14, tzinfo=UTC)),
    ("2", "José opens at 9", "fact", datetime(2026, 4, 2, tzinfo=UTC)),
]
FRAME = pd.DataFrame(
    {
        "id": [1, 2],
        "Memory": ["Tea, not coffee", "José opens at 9"],
        "kind": ["preference", None],
        "Created At": pd.to_datetime(["2026-03-14", "2026-04-02"]),
    }
)


def read(mem, name, content, **options):
    Path(name).write_text(content, newline="")
    return mem.import_(name, **options)


def facts(mem):
    return [(r.source_id, r.text, r.kind, r.at) for r in mem.records()]


@pytest.mark.parametrize(
    "content",
    [
        'id,text,kind,at\n1,"Tea, not coffee",preference,2026-03-14\n2,José opens at 9,,2026-04-02',
        "\ufeffNotes\r\n\r\n ID ;Content;Type;Date;\r\n1.0;Tea, not coffee; Preference.;14/03/2026;"
        "\r\n;;;;\r\n2.0;José opens at 9;;02/04/2026;\r\nTotal;2;;;\r\n",
        "sep=\t\ncreated\tkind\tmemory\tid\n3/14/26\tpreference\tTea, not coffee\t1\r"
        "4/2/26\tfact\tJosé opens at 9\t2\r\rExported by hand",
        '```csv\nid, text, kind, at\n1, "Tea, not coffee", preference, 46095\n'
        "id, text, kind, at\n2, José opens at 9, fact, 2 Apr 2026\n```\n",
        "id|text|kind|at\n1|Tea, not coffee|preference|1773446400000\n2|José opens at 9||20260402",
    ],
)
def test_a_table_as_people_save_it(mem, content):
    assert not read(mem, "notes.CSV", content).problems
    assert facts(mem) == EXPECTED


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table", "lines"])
@pytest.mark.parametrize("name", ["notes.json", "notes.jsonl"])
def test_json_as_pandas_writes_it(mem, name, orient):
    options = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    read(mem, name, FRAME.to_json(date_format="iso", **options))
    assert facts(mem) == EXPECTED


def test_a_workbook_with_remarks_and_an_offset(mem):
    with pd.ExcelWriter("notes.xlsx") as book:
        pd.DataFrame({"Notes": ["About this file"]}).to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert mem.import_("notes.xlsx").reasons == {"sheet with no table": 1}
    assert facts(mem) == EXPECTED and mem.get("a1").line == 4


def test_every_sheet_with_a_table_is_read(mem):
    book = openpyxl.Workbook()
    for sheet, text in ((book.active, "First"), (book.create_sheet("More"), "Second")):
        sheet.append(["id", "text"]), sheet.append([1, text, *["aside"] * (text == "First")])
    book.save("notes.xlsx")
    mem.import_("notes.xlsx")
    assert [(r.text, r.extra) for r in mem.records()] == [
        ("First", {"column 3": "aside"}),
        ("Second", {"sheet": "More"}),
    ]


def test_a_dataframe(mem):
    frame = FRAME.assign(tags=[["a", "b"], None], score=[0.5, float("nan")]).set_index("id")
    assert mem.import_(frame).imported == 2 and facts(mem) == EXPECTED
    assert (mem.get("a1").tags, mem.get("a1").extra, mem.get("a2").extra) == (
        *(("a", "b"), {"score": 0.5}, {}),
    )
    frame.loc[2, "Memory"] = "José opens at 10"
    assert mem.import_(frame).updated == 1


def test_what_a_row_becomes(mem):
    rows = [
        {"role": "user", "content": [{"type": "text", "text": "Hello"}], "conversation_id": 7},
        {"text": "Send it", "due": "2026-11-20", "owner": "Rosa", "status": "done"},
        {"text": "Leads QA", "type": "page", "title": "people/Ines"},
        {"text": "Old", "status": "Archived", "user_id": "ana", "category": "food"},
        {"text": "Gone", "is_deleted": True},
        {"text": " "},
        {"text": "Late", "at": "zqsoon"},
    ]
    listed = ",\n".join(map(json.dumps, rows))
    report = read(mem, "rows.json", f'{{"count": 7, "items": [\n{listed}]}}')
    turn, commitment, page, atom = mem.records(status="all")
    assert (turn.id, turn.text, turn.speaker, turn.session) == ("t1", "Hello", "user", "7")
    assert [commitment.details[n] for n in ("due", "waiting_on", "state")] == [
        "2026-11-20",
        "Rosa",
        "done",
    ]
    assert (page.key, page.kind, page.scope) == ("people/ines", "person", "table:rows")
    assert (atom.status, atom.scope, atom.extra) == ("retired", "ana", {"category": "food"})
    assert (report.read, [p.line for p in report.problems]) == (7, [7, 8])
    assert "zqsoon" not in repr(report)


def test_columns_can_be_mapped(mem):
    content = "Nr,Aussage,text,Wer\n7,Guten Tag,other,Ana\n"
    read(mem, "de.csv", content, columns={"text": "aussage", "id": "Nr", "speaker": "Wer"})
    (turn,) = mem.records()
    assert (turn.text, turn.source_id, turn.speaker) == ("Guten Tag", "7", "Ana")
    assert turn.extra == {"text": "other"}


def test_one_column_keeps_its_commas_and_long_cells(mem):
    read(mem, "one.csv", f"Notes\n\ntext\nTea, not coffee; ever\n{'word ' * 30_000}end\n")
    assert [len(text) for text in texts(mem.records())] == [21, 150_003]


def test_two_files_that_count_from_one_do_not_collide(mem):
    for folder in ("a", "b"):
        Path(folder).mkdir()
        read(mem, f"{folder}/notes.csv", f"id,text\n1,From {folder}\n")
    assert texts(mem.records()) == ["From a", "From b"]


def test_a_typed_time_is_in_the_users_zone(open_store):
    mem = open_store(zone="Asia/Tokyo")
    read(mem, "notes.csv", "text,date,time\nTea,01.02.2026,09:30\n")
    assert mem.get("a1").at == datetime(2026, 2, 1, 0, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.csv", b"text,at\nFine,2026-01-01\nTea,01/02/2026\n", {}, "line 3: .* day or the month"),
        ("t.csv", b"text,at\nA,13/02/2026\nB,02/13/2026\nC,01/02/2026\n", {}, "line 4"),
        ("t.csv", b"a,b\n1,2\n", {}, "no header row with a column of text"),
        ("t.csv", b"id,kind\n1,fact\n2,event\n", {}, "no header row with a column of text"),
        ("t.csv", b"", {}, "no header row"),
        ("t.csv", b"content,memory\nA,B\n", {}, "two columns"),
        ("t.csv", b'id,text\n1,Fine\n2,"Open\n3,Swallowed\n', {}, "line 3 .*never closed"),
        ("t.csv", b"text\ncaf\xe9\n", {}, "not UTF-8"),
        ("t.csv", b"text\nTea\n", {"columns": {"why": "Grund"}}, "no column 'Grund'"),
        ("t.csv", b"text\nTea\n", {"columns": {"colour": "text"}}, "Unknown field"),
        ("t.json", b'{"name": "app", "description": "Settings"}', {}, "known format"),
        ("t.xlsx", b"not a zip", {}, "not a workbook"),
        ("t.json", b'[{"a": 1}]', {"format": "table"}, "column of text"),
    ],
)
def test_a_table_that_cannot_be_read_stores_nothing(mem, name, content, options, message):
    Path(name).write_bytes(content)
    with pytest.raises(BadInput, match=message):
        mem.import_(name, **options)
    assert not mem.records()


CELLS = st.text('x,;|"\t\n é', max_size=6).map(lambda text: f"x{text}")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read(tmp_path_factory, cells, separator):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "why"), *cells])
    rows = grids.rows(Source(path, path), lambda names: len({"text", "why"} & {*names}), "")
    assert [tuple(row.cells.values()) for row in rows] == cells


def test_longmemeval(mem):
    session = [
        {"role": "user", "content": "I moved to Oslo", "has_answer": True},
        {"role": "assistant", "content": ""},
    ]
    item = {"question": "Where?", "haystack_session_ids": ["s1"], "haystack_sessions": [session]}
    item["haystack_dates"] = ["2023/05/20 (Sat) 02:21"]
    items = [item | {"question_id": "q1"}, item | {"question_id": "q2"}, {"question_id": "q3"}]
    report = read(mem, "longmemeval_s.json", json.dumps(items))
    assert (report.imported, report.skipped, len(report.problems)) == (2, 3, 1)
    turn = mem.get("t2")
    assert (turn.scope, turn.source_id, turn.speaker) == ("longmemeval:q2", "s1:1", "user")
    assert turn.at == datetime(2023, 5, 20, 2, 21, tzinfo=UTC) and turn.extra == {
        "has_answer": True
    }
