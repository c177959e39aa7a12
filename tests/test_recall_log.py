"""What agents recalled: asking about it, replaying it, and erasing it."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import memkernel
from memkernel.evaluation.questions import from_table
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.store import recall_log
from tests.support import eventually, is_clean, is_complete, query, store_bytes
from tests.test_cli import data, run

DINNER = "where should Tomas have a steak dinner?"


@pytest.fixture
def call(either, clock):
    either.remember("Tomas loves a steak dinner", source="run-17")
    either.remember("Tomas stopped eating meat")
    either.remember("Tomas likes dinner at eight", scope="user-9")
    either.remember("The gate is green")
    clock.advance(hours=1)
    either.agent("concierge").recall(DINNER, 1)
    clock.advance(days=1)
    return either.recalls(agent="concierge", since="yesterday", containing="DINNER")[-1]


def queries(memory):
    return [call.query for call in memory.recalls()]


def test_from_a_bad_answer_to_a_regression_case(either, call, path):
    assert (call.id, call.query, call.k, call.ids, call.via) == ("r1", DINNER, 1, ["a1"], "python")
    why = call.why("a1")
    assert why.returned and why.score == pytest.approx(call[0].score) and "run-17" in repr(why)
    assert call.why_not("a2").reason == "rank 2" and not call.why_not("a2").returned
    assert call.why_not("a3").reason == "other scope"
    before = query(path, "SELECT last_change, (SELECT count(*) FROM served) FROM spaces")
    moves = call.replay(retire=["a1"]).diff(call)
    assert (moves.new, moves.gone) == (["a2"], ["a1"]) and "steak" in moves._repr_html_()
    assert query(path, "SELECT last_change, (SELECT count(*) FROM served) FROM spaces") == before
    assert len(either.recalls()) == len(either.recalls(returned="a1")) == 1
    call.save_case("gold.csv", expect=["a2"], forbid=["a1"])
    assert either.evaluate("gold.csv", k=1).summary()["default"]["forbidden hits"] == 1
    either.plan_resolve(["a1", "a2"], keep="a2").apply()
    scores = either.evaluate("gold.csv", k=1).summary()["default"]
    assert (scores["hit@1"], scores["forbidden hits"]) == (1, 0)
    assert call.replay(now=True).diff().new == ["a2"] and "now superseded" in repr(call)


def test_a_past_call_is_explained_by_the_store_of_its_time(either, call):
    later = either.remember("Tomas should have a steak dinner at Casa Nova")
    either.retire("a2")
    assert call.why_not(later).reason == "not stored yet"
    assert call.why_not("a2").reason == "rank 2"
    assert repr(call.replay().diff()).startswith("The same hits")
    assert call.replay()[0].score == pytest.approx(call[0].score, abs=1e-3)
    assert [hit.id for hit in call.replay(k=2)] == ["a1", "a2"]
    assert call.replay(scope="user-9")[0].id == "a3"
    assert call.replay(query="Lisbon", remember="Tomas is in Lisbon")[0].text.endswith("Lisbon")
    assert len(either.records(status="all")) == 5


def test_forms_and_filters(mem, clock):
    mem.remember("The <b>gate</b> is green", tags="yard", task="paint")
    mem.agent("a").recall("<i>gate</i>", tag="Yard", kind="fact", since="3d", weights={"date": 0})
    clock.advance(hours=1)
    mem.agent("b").recall("fence", task="paint")
    mem.recall("a person is not logged")
    mem.agent("c", log_days=0).recall("gate")
    calls = mem.recalls()
    assert list(calls.df.agent) == ["a", "b"] and list(calls["r1"].df.delivered) == [True]
    assert calls[0].options.keys() == {"tag", "kind", "since", "weights"}
    assert [hit.id for hit in calls[0].replay()] == ["a1"]
    assert "&lt;i&gt;gate" in calls._repr_html_() and "&lt;b&gt;gate" in calls[0]._repr_html_()
    for filters in ({"task": "Paint"}, {"since": "30m"}, {"agent": ["b", "z"], "via": "python"}):
        assert [call.id for call in mem.recalls(**filters)] == ["r2"]
    assert [call.id for call in mem.at("30m").recalls()] == ["r1"]
    for bad in ({"agnet": "a"}, {"via": "post"}, {"returned": []}, {"since": "banana"}):
        with pytest.raises(BadInput):
            mem.recalls(**bad)
    with pytest.raises(NotFound):
        mem.recalls("r9")


def test_a_task_comes_first_and_wider_hits_are_labelled(either):
    agent = either.agent("bot")
    agent.remember("The deploy script needs the staging flag")
    agent.remember("Deploy on Fridays only", task="release")
    assert agent.recall("deploy script staging")[0].id == "a1"
    hits = agent.recall("when do we deploy?", task="Release")
    assert [(hit.rank, hit.id) for hit in hits] == [(1, "a2"), (2, "a1")] and hits.wider == ["a1"]
    assert agent.recall("staging flag", task="release")[0].id == "a1"
    assert list(agent.recall("deploy", task="unknown").df.wider) == [True, True]


def test_entries_expire_and_are_bounded(mem, clock, path, monkeypatch):
    mem.agent("brief", log_days=1).recall("one day")
    mem.agent("long").recall("thirty days")
    then = mem.at("now")
    clock.advance(days=2)
    assert queries(then) == queries(mem) == ["thirty days"]
    assert query(path, "SELECT count(*) FROM recall_log") == [(1,)]
    monkeypatch.setattr(recall_log, "ENTRIES_KEPT", 2)
    for text in ("password = hunter2hunter2", "long " * 1_000):
        mem.agent("long").recall(text)
    assert queries(mem) == ["password = [redacted: password]", None]


def test_a_forget_reaches_queries_labels_and_names(mem, path):
    mem.remember("The gate is green")
    mem.agent("bot").recall("is Zqines at the gate?")
    mem.agent("bot").recall("gate", task="call Zqines")
    mem.agent("Zqines's bot", scopes=["zqines"]).recall("fence")
    mem.agent("bot").recall("is the gate green?")
    mem.backup("before.db")
    assert not mem.verify("Zqines").clean and b"qines" not in store_bytes("before.db")
    plan = mem.forget(phrase="Zqines")
    assert "the words of 3 logged recalls" in repr(plan)
    assert is_complete(plan.apply()) and b"qines" not in store_bytes(path)
    mem.restore("before.db").apply()
    mem.agent("bot").recall("ZQINES again")
    mem.agent("Zqines's bot").recall("gate", task="zqines")
    assert queries(mem) == [None, None, None, "is the gate green?", None, None]
    assert mem.verify("Zqines").clean and mem.recalls()[0].why("a1").returned
    with pytest.raises(BadInput, match="erased"):
        mem.recalls()[0].replay()


def test_our_own_codes_in_the_log_are_no_copy(mem):
    mem.remember("The gate is green")
    mem.agent("bot").recall("gate")
    assert is_clean(mem.forget(phrase=["words", "python", "scope", "weak"]).apply())
    assert queries(mem) == ["gate"]


def test_forgetting_by_id_or_scope(mem, path):
    secret = mem.remember("The locker code is 4471")
    mem.remember("Likes tea", scope="user-9")
    for text in ("locker 4471?", "weather"):
        mem.agent("bot").recall(text)
    mem.agent("support", scopes="user-9").recall("her diagnosis")
    receipt = mem.forget(secret).apply()
    mem.forget(scope="user-9").apply()
    mem.agent("bot").recall("Hello. The locker code is 4471.")
    assert queries(mem) == [None, "weather", None, None] and receipt.agents == ["bot"]
    assert b"4471" not in store_bytes(path) and b"diagnosis" not in store_bytes(path)
    assert "[forgotten]" in repr(mem.recalls()[0])


def test_entries_are_forgotten_by_plan(mem, path):
    for name in ("a", "b"):
        mem.agent(name).recall(f"zq{name}canary")
    plan = mem.recalls(agent="a").forget()
    assert len(mem.recalls()) == 2
    mem.confirm(plan.code)
    assert queries(mem) == ["zqbcanary"] and b"zqacanary" not in store_bytes(path)
    with pytest.raises(Stale):
        plan.apply()


@pytest.mark.one_store
def test_a_locked_store_delays_the_entry_and_not_the_answer(open_store, path):
    memory, other = open_store(background=True), open_store()
    memory.remember("The gate is green")
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert memory.agent("bot").recall("gate")[0].id == "a1"
        assert open_store(lock_wait=0).agent("hasty").recall("gate")[0].id == "a1"
        assert not other.recalls()
    eventually(lambda: other.recalls(agent="bot"))


@pytest.mark.one_store
def test_a_forget_that_overtakes_an_entry(open_store, path):
    hasty, curator = open_store(lock_wait=0), open_store()
    with closing(sqlite3.connect(path)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        hasty.agent("bot").recall("who is Zqines?")
    curator.forget(phrase="Zqines", block=False).apply()
    assert queries(hasty) == [None] and b"Zqines" not in store_bytes(path)


def test_a_case_joins_a_table_as_it_is_and_a_forget_finds_it(mem, tmp_path):
    mem.remember("The gate is green")
    mem.agent("bot").recall("=is Zqines at the gate?")
    file = tmp_path / "gold.csv"
    file.write_bytes(b"\xef\xbb\xbfNote;Query;Expected\r\nold;which gate?;a1\r\n")
    (call,) = mem.recalls()
    for _ in range(2):
        call.save_case(file, expect="a1", group="yard")
    assert file.read_bytes().startswith(b"\xef\xbb\xbfNote;Query;Expected;scope;group\r\nold;which")
    assert [(q.text, q.group) for q in from_table(file)][1:] == [(call.query, "yard")]
    assert from_table(file)[1].scope == tuple(call.scopes)
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    for name, ids in (("other.csv", "a1"), ("gold.txt", "a1"), ("gold.csv", None)):
        with pytest.raises(BadInput):
            call.save_case(name, expect=ids)
    receipt = mem.forget(phrase="Zqines").apply()
    assert not is_complete(receipt) and list(map(str, receipt.files)) == [str(file)]
    with pytest.raises(BadInput):
        call.save_case("late.csv", expect="a1")


@settings(max_examples=25)
@given(
    st.text("ab ,;\t\n\"'=-+é杭", min_size=1).filter(str.strip),
    st.sampled_from(["csv", "tsv", "jsonl"]),
)
def test_a_saved_query_reads_back(tmp_path_factory, text, suffix):
    folder = tmp_path_factory.mktemp("cases")
    with memkernel.open(folder / "m.db", create=True, embedder=None) as memory:
        memory.remember("The gate is green")
        memory.agent("bot").recall(text)
        memory.recalls()[0].save_case(folder / f"gold.{suffix}", expect="a1")
    assert [q.text for q in from_table(folder / f"gold.{suffix}")] == [text.strip()]


@pytest.mark.one_store
def test_the_magic_and_the_command(kernel, path, monkeypatch):
    kernel.ok(f"mem = %memory open --create {path}")
    kernel.ok("%remember --task fence The gate is green\n%remember Ines painted the gate")
    kernel.ok("mem.agent('bot').recall('The gate is green', 1, task='fence')")
    assert "1 recall by 1 agent" in kernel.ok("%memory recalls --agent bot").text
    assert "The gate is green" in kernel.ok("call = %memory recalls r1\ncall").shown["text/html"]
    assert "rank 2" in kernel.ok("%memory recalls why r1 a2").text
    monkeypatch.setenv("MEMKERNEL_STORE", str(path))
    assert data("recalls", "--returned", "a1")[0]["ids"] == ["a1"]
    moves = data("recalls", "replay", "--retire", "a1", "r1")
    assert [(move["id"], move["change"]) for move in moves] == [("a2", "new"), ("a1", "gone")]
    assert "Added" in run("recalls", "save", "r1", "--to", "g.csv", "--expect", "a1").stdout
    kernel.ok("mem.forget(phrase='green').apply()")
    assert "green" not in kernel.ok("call").text
    assert "Erased 1" in data("forget", "--confirm", data("recalls", "forget")["code"])["message"]


def test_a_task_that_no_database_could_hold_does_not_stop_the_log(mem):
    mem.remember("Ines likes green tea")
    for task in ("half \ud83d", "nul \0", "release"):
        mem.agent("scout").recall("tea", task=task)
    assert [call.task for call in mem.recalls()] == ["half \ufffd", "nul \ufffd", "release"]
