import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from memkernel.model.errors import BadInput
from tests.support import query, store_bytes, word_embedder

FACTS = ["The cat sleeps on the sofa", "Taxes are due in April", "Marco is allergic to peanuts"]
GOLD = [
    {"question": "where does our pet rest?", "expect": "a1", "group": "reworded"},
    {"question": "when are taxes due?", "expect": "m2", "group": "literal"},
    {"question": "what is Marco allergic to?", "expect": ["a3"], "group": "literal"},
]


@pytest.fixture
def facts(hybrid):
    for n, text in enumerate(FACTS, 1):
        hybrid.remember(text, source_id=f"m{n}")
    return hybrid


def test_the_metrics(facts):
    facts.remember("x")
    gold = [
        {"question": "q", "expect": "a1 a2", "forbid": "a3"},
        {"question": "nothing", "expect": ""},
    ]
    runs = facts.evaluate(gold, k=3, configs={"mine": lambda question: ["a4", "m1", "a3"]})
    scores = runs.summary()["mine"]
    assert [scores[name] for name in ("hit@3", "recall@3", "all@3", "MRR")] == [1, 0.5, 0, 0.5]
    assert (scores["forbidden hits"], scores["false hits"]) == (1, 1)


def test_settings_are_compared_on_the_same_recall_that_users_get(facts, tmp_path):
    runs = facts.evaluate(GOLD, k=[1, 2], configs={"hybrid": {}, "keyword": {"mode": "keyword"}})
    assert runs[0].returned == tuple(hit.id for hit in facts.recall(GOLD[0]["question"], 2))
    assert list(runs.table()["recall@1"]) == pytest.approx([1, 2 / 3])
    assert runs.by("group").loc[("reworded", "keyword"), "MRR"] == 0
    comparison = runs.compare("keyword", "hybrid")
    assert (comparison.wins, comparison.losses, comparison.ties) == (0, 1, 2)
    assert comparison.low < comparison.difference < comparison.high == 0
    assert "cannot separate" in repr(runs)
    (worse,) = runs.regressions("keyword")
    assert worse.question.text == GOLD[0]["question"] and worse.why_not().reason == "no match"
    assert [len(axes.lines) for axes in runs.plot().axes] == [2, 3]
    runs.save("run.json")
    saved = (tmp_path / "run.json").read_text()
    assert json.loads(saved)["summary"]["hybrid"]["MRR"] == 1 and "sofa" not in saved


def test_a_clear_difference_is_significant(facts):
    gold = [{"question": f"taxes {n}", "expect": "a2"} for n in range(20)]
    runs = facts.evaluate(gold, k=1, configs={"none": lambda question: [], "ours": {}})
    assert runs.compare().significant and "ours is better" in repr(runs.compare())


@pytest.mark.one_store
def test_another_embedder_leaves_the_store_alone(facts, path, tmp_path):
    before = store_bytes(path)
    runs = facts.evaluate(GOLD, configs={"own": {}, "other": {"embedder": word_embedder()}})
    assert runs.method["configs"]["other"]["embedder"] == "embed"
    assert "covers the whole store" in repr(runs)
    assert store_bytes(path)[: path.stat().st_size] == before[: path.stat().st_size]
    assert query(path, "SELECT id FROM models") == [(1,)]
    assert [file.name for file in tmp_path.iterdir()] == ["store"]


def test_labels_that_cannot_be_met_are_reported_not_scored(facts):
    facts.remember("The cat sleeps on the bed", supersedes="a1")
    facts.forget("a2").apply()
    runs = facts.evaluate(pd.DataFrame(GOLD))
    assert len(runs) == 1
    assert "(superseded)" in repr(runs) and "forgotten or unknown" in repr(runs)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.csv", 'question,expect\n"taxes, when?","a2, a3"\n'),
        (
            "q.csv",
            "\ufeffMy questions\r\n\r\n Query ;Expected IDs;Notes\r\ntaxes, when?;A2 A3;\r\n;;\r\n",
        ),
        ("q.tsv", "expect\tquestion\n['a2', 'a3']\ttaxes, when?"),
        ("q.json", '[{"Question": "taxes, when?", "evidence": ["m2", "m3"]}]'),
        ("q.json", '{"questions": [{"question": "taxes, when?", "expect": "a2|a3"}]}'),
        ("q.jsonl", '{"question": "taxes, when?", "expect": ["a2", "a3"]}\n\n'),
    ],
)
def test_questions_as_people_save_them(facts, tmp_path, name, content):
    (tmp_path / name).write_text(content, newline="")
    (outcome,) = facts.evaluate(name)
    assert (outcome.question.text, outcome.expected) == ("taxes, when?", ("a2", "a3"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n", "no header row"),
        (b"question,expect\ntaxes, when?,a2\n", "line 2: the row has more cells"),
        (b"question,expect\n,a2\n", "line 2: the question is empty"),
        (b"question,expect\ncaf\xe9?,a2\n", "not UTF-8"),
        (b"question,expect\ntaxes?,a99\n", "No question could be scored"),
    ],
)
def test_a_bad_table_is_named(facts, tmp_path, content, message):
    (tmp_path / "q.csv").write_bytes(content)
    with pytest.raises(BadInput, match=message):
        facts.evaluate("q.csv")


def test_a_locomo_file_is_scored_conversation_by_conversation(hybrid, tmp_path):
    def sample(text):
        turns = [{"speaker": "Ana", "dia_id": "D1:1", "text": text}]
        qa = [
            {"question": text, "evidence": ["D1:1; D9:9"], "category": 1},
            {"question": "trick?", "evidence": ["D1:1"], "category": 5},
        ]
        return {"conversation": {"session_1": turns}, "qa": qa}

    (tmp_path / "l.json").write_text(json.dumps([sample("I like tea"), sample("I run daily")]))
    configs = {"ours": {}, "mine": lambda question, store: store.records()}
    runs = hybrid.evaluate("l.json", k=1, configs=configs)
    assert list(runs.table()["recall@1"]) == [1, 1] and len(runs) == 4
    assert "2 questions that are adversarial" in repr(runs) and not hybrid.records()


def test_a_longmemeval_file_is_scored_by_turn_or_session(mem, tmp_path):
    sessions = [
        [{"role": "user", "content": "My bike is a Brompton."}],
        [
            {"role": "user", "content": "Which degree fits me? Degree advice, please."},
            {"role": "user", "content": "I studied geology.", "has_answer": True},
        ],
    ]
    item = {
        "question_id": "q1",
        "question_type": "single-session-user",
        "question": "What degree do I have?",
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_session_ids": ["s1", "s2"],
        "haystack_dates": ["2023/05/02 (Tue) 02:21", "2023/05/03 (Wed) 10:00"],
        "haystack_sessions": sessions,
    }
    abstention = item | {"question_id": "q2_abs", "question": "Who is my dentist?"}
    (tmp_path / "m.json").write_text(json.dumps([item, abstention]))
    by_turn, by_session = (mem.evaluate("m.json", k=[1, 2], unit=u) for u in ("record", "session"))
    scores = by_turn.summary()["default"]
    assert (scores["recall@1"], scores["recall@2"], scores["false hits"]) == (0, 1, 0)
    assert by_session.summary()["default"]["recall@1"] == 1
    assert len(mem.evaluate("m.json", limit=1)) == 1


@pytest.mark.one_store
@pytest.mark.parametrize("blank", ["\n", "\r", ",\r\n"])
def test_blank_lines_among_questions_are_passed_over_up_to_a_limit(mem, tmp_path, blank):
    mem.remember("Ines likes green tea")
    file = tmp_path / "questions.csv"
    file.write_text(f"question,expect\n{blank * 50}tea?,a1,extra\n", newline="")
    with pytest.raises(BadInput, match="line 52: the row has more cells"):
        mem.evaluate(file, progress=False)
    file.write_text(f"question,expect\ntea?,a1\n{blank * 1_100_000}", newline="")
    with pytest.raises(BadInput, match="over 1,100,000 lines"):
        mem.evaluate(file, progress=False)


def test_a_question_is_put_to_the_store_as_it_was_known(open_store, tmp_path):
    moments = [datetime(2027, 1, 1, tzinfo=UTC)]
    mem = open_store(clock=lambda: moments[-1])
    old = mem.remember("The office is in Porto", key="office")
    moments.append(datetime(2027, 3, 1, tzinfo=UTC))
    new = mem.remember("The office is in Braga", key="office", supersedes=old.id)
    rows = [f"office?,{old.id},2027-02-01", f"office?,{new.id},", f"office?,{new.id},2027-02-01"]
    (gold := tmp_path / "gold.csv").write_text("\n".join(["Question,Expect,Known at", *rows]))
    configs = {"ours": {}, "mine": lambda text, store: store.recall(text), "old": lambda _: ["a1"]}
    runs = mem.evaluate(gold, k=1, configs=configs)
    assert list(runs.table()["hit@1"]) == [1, 1, 0.5]
    assert list(runs.table()["stale hits"]) == [0, 0, 0.5]
    assert "not known then" in runs.notes[0] and "stale hits" in repr(runs)
    assert len(mem.questions(gold).check()) == 1
    with pytest.raises(BadInput, match="known_at"):
        mem.evaluate([{"question": "office?", "expect": old.id, "known_at": "some day"}])


def test_results_from_another_scope_are_leaks(mem):
    mem.remember("Ana likes tea", scope="ana")
    mem.remember("Ben likes tea too", scope="ben", source_id="m2")
    gold = [{"question": "tea", "expect": "a1", "scope": "ana"}]
    table = mem.evaluate(gold, configs={"ours": {}, "mine": lambda _: ["a1", "m2"]}).table()
    assert list(table["scope leaks"]) == [0, 1] and list(table["characters"]) == [13, 30]


def test_order_decides_where_both_find_everything(mem):
    ids = [mem.remember(f"Gauge {n} reads high").id for n in range(8)]
    asked = [{"question": id_, "expect": id_} for id_ in ids]
    configs = {"late": lambda id_: ["a99", id_], "first": lambda id_: [id_]}
    runs = mem.evaluate(asked, configs=configs, progress=False)
    assert (runs.compare().metric, runs.compare().significant) == ("MRR", True)
    assert len(runs.regressions("late")) == 8
