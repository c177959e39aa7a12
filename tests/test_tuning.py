"""From agents' real questions to the settings that they then use."""

from datetime import timedelta

import pytest

from memkernel.model.errors import BadInput
from tests.support import chatter


def test_a_half_life_favours_the_recent(mem, clock):
    mem.capture(chatter(1500))
    old = mem.remember("The wifi password hint is tide", at=clock() - timedelta(days=90))
    new = mem.remember("The wifi password hint is now the harbour's name")
    assert mem.recall("wifi password hint")[0].id == old.id
    hits = mem.recall("wifi password hint", half_life="30d")
    assert hits[0].id == new.id and hits[0].parts["recent"] == pytest.approx(
        8 * hits[1].parts["recent"]
    )
    for bad in ("2026-01-01", "0d", 30, "soon"):
        with pytest.raises(BadInput, match="length of time"):
            mem.recall("wifi", half_life=bad)


def test_logged_questions_are_labelled_and_checked(mem, monkeypatch, capsys, tmp_path):
    for word in ("gate", "ferry", "pump", "zqvalve"):
        mem.remember(f"The {word} is green")
    for word in ("gate", "gate", "ferry", "moon", "pump"):
        mem.agent("bot").recall(f"what colour is the {word}?")
    assert len(mem.recalls().sample(3, seed=1)) == 3
    gold = mem.questions("gold.csv").add(mem.recalls().sample(40))
    answers = iter(["a99", "A1", "a2", "none", "stop"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    gold.label()
    assert (
        "forgotten or unknown" in (shown := capsys.readouterr().out) and "ferry is green" in shown
    )
    assert [q.expect for q in mem.questions("gold.csv")] == [("a1",), ("a2",), ()]
    assert len(gold.waiting) == 1 and not gold.check()
    mem.retire("a2")
    assert "retired" in repr(gold.check())
    assert mem.evaluate(gold, progress=False).summary()["default"]["hit@1"] == 1
    gold.waiting.clear()
    gold.add("is the zqvalve open?")
    mem.forget(phrase="zqvalve").apply()
    answers = iter(["none"])
    gold.add("who \x1b[2Jsails?").label({"recent": {"half_life": "30d"}})
    assert not gold.waiting and "2Jsails" in (shown := capsys.readouterr().out)
    assert "zqvalve" not in shown + (tmp_path / "gold.csv").read_text() and "\x1b" not in shown
    answers = iter(["a3"])
    gold.add("anything else?").label({"mine": lambda question: ["a3", "a4", "unknown"]})
    assert "1 record to choose from" in capsys.readouterr().out and gold[-1].expect == ("a3",)
    with pytest.raises(BadInput, match="no embedder"):
        gold.label({"mine": {"embedder": None}})
    with pytest.raises(BadInput, match="one column"):
        gold.add(mem.recalls().df)


def test_a_holdout_is_apart_and_repeats(mem):
    mem.capture(turns := chatter(40))
    asked = [{"question": turn["text"], "expect": turn["source_id"]} for turn in turns[:20]]
    configs = {"now": {}, "recent": {"half_life": "30d"}}
    first, again, other = (
        mem.evaluate(asked, holdout=0.3, seed=seed, configs=configs, progress=False)
        for seed in (1, 1, 2)
    )
    held = [set(runs.held_out.df["question"]) for runs in (first, again, other)]
    assert held[0] == held[1] != held[2] and len(held[0]) == 6
    assert held[0].isdisjoint(first.df["question"]) and len(first["now"]) == 14
    assert first["recent"].config == {"half_life": "30d"} and first.held_out.compare().ties == 6
    assert first.data()["held_out"]["comparisons"][0]["ties"] == 6
    with pytest.raises(BadInput, match="No question was held out"):
        first.held_out.held_out.compare()


def test_both_parts_of_a_holdout_have_questions_with_an_answer(mem):
    asked = {f"{word}?": mem.remember(f"The {word} is green").id for word in ("gate", "pump")}
    asked |= {f"who is number {n}?": "" for n in range(8)}
    configs = {"a": {}, "b": {"mode": "keyword"}}
    for seed in range(4):
        runs = mem.evaluate(asked, holdout=0.3, seed=seed, configs=configs, progress=False)
        assert runs.compare().ties == runs.held_out.compare().ties == 1


def test_a_running_agent_takes_the_chosen_settings(mem, open_store):
    mem.remember("The gate is green")
    bot = open_store().agent("bot")
    assert "recent" not in bot.recall("gate")[0].parts
    mem.set_retrieval({"half_life": "30d", "deep": True})
    assert "recent" in bot.recall("gate")[0].parts and "recent" not in mem.recall("gate")[0].parts
    assert "deep=True, half_life=30d" in repr(mem.status())
    mem.set_retrieval({})
    assert "recent" not in bot.recall("gate")[0].parts
    assert ["recent" in call.replay()[0].parts for call in mem.recalls()] == [False, True, False]
    for bad in ({"embedder": "x"}, {"scope": "global"}, {"mode": "fast"}, len):
        with pytest.raises(BadInput):
            mem.set_retrieval(bad)
