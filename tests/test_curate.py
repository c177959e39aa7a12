"""Plans that retire, merge, resolve, correct, re-scope and revert."""

import csv
from types import SimpleNamespace

import pandas as pd
import pytest

from memkernel.model.errors import BadInput, Blocked, NotFound, Stale
from memkernel.model.records import Record
from tests.support import query, store_bytes, texts


def atoms(mem, *said, **options):
    return [mem.remember(text, **options) for text in said]


def ids(records):
    return [record.id for record in records]


def page(mem, clock, scope, kind="topic"):
    times = {"at": clock(), "known_from": clock()}
    record = Record(type="page", text="Plans", key="roadmap", kind=kind, scope=scope, **times)
    mem._access.write_text([record], lambda writer: writer.add([record]))
    return record.id


def test_select_all_untick_two_and_confirm(mem):
    mem.capture([f"passage {n} of the book" for n in range(500)], source="book")
    plan = mem.plan_retire(source="book").without("t7", "t9")
    assert "retire 498 records" in repr(plan) and len(plan.df) == 498
    assert len(mem.records()) == 500
    mem.capture(["added after the preview"], source="book")
    batch = mem.confirm(plan.code)
    assert (batch.count, ids(mem.records())) == (498, ["t7", "t9", "t501"])
    with pytest.raises(Stale, match="already applied"):
        plan.apply()
    batch.undo()
    assert len(mem.records()) == 501


@pytest.mark.parametrize("change", ["edit", "forget", "wait", "edit the keeper"])
def test_a_stale_plan_changes_nothing(mem, clock, change):
    atoms(mem, "First", "Second", "Third")
    plan = mem.plan_retire("a1") + mem.plan_merge("a2", "a3")
    {
        "edit": lambda: mem.edit("a3", "Changed"),
        "forget": lambda: mem.forget("a3").apply(),
        "wait": lambda: clock.advance(hours=25),
        "edit the keeper": lambda: mem.edit("a2", "Changed"),
    }[change]()
    with pytest.raises(Stale):
        plan.apply()
    assert mem.get("a1").status == "current" and not mem.batches()


def test_anything_that_names_records_becomes_a_plan(mem):
    first, *_ = atoms(mem, "One", "Two", "Three", tags="x")
    frame, finding = mem.records().df, SimpleNamespace(ids=("a1", "a2"))
    for given in (
        ["a1", "A2"],
        [first, "a2"],
        mem.records()[:2],
        frame[frame.text != "Three"],
        frame.id[:2],
        finding,
        [finding],
        pd.DataFrame({"ids": [["a1"], ["a2", "a1"]]}),
    ):
        assert mem.plan_retire(given).ids == mem.forget(given).ids == ["a1", "a2"]
    assert mem.plan_retire(tag="x").ids == ["a1", "a2", "a3"]
    assert mem.plan_retire("a1", tag="y").ids == mem.plan_retire([]).ids == []


@pytest.mark.parametrize(
    ("given", "filters"),
    [
        ((), {}),
        ((None,), {}),
        (("",), {}),
        ((), {"source": None}),
        ((), {"scope": "globel"}),
        ((), {"source": "run-71"}),
        ((), {"sorce": "run-17"}),
        (("a9",), {}),
        ((pd.DataFrame({"text": ["One"]}),), {}),
    ],
)
def test_a_mistaken_selection_is_an_error(mem, given, filters):
    mem.remember("One", source="run-17")
    with pytest.raises((BadInput, NotFound)):
        mem.plan_retire(*given, **filters)


def test_a_merge_keeps_every_source_and_can_be_undone(mem):
    mem.remember("Ines likes green tea", source="chat", tags="drink")
    mem.remember("Green tea is what Ines likes", source="mail", tags="ines", key="drink")
    batch = mem.plan_merge("a1", "a2").apply()
    (kept,) = mem.records()
    assert (kept.id, kept.tags, kept.key) == ("a1", ("drink", "ines"), "drink")
    assert {r.source for r in mem.history("a1")} == {"chat", "mail"}
    assert ids(mem.recall("green tea")) == ["a1"]
    batch.undo()
    assert [(r.tags, r.key) for r in mem.records()] == [(("drink",), None), (("ines",), "drink")]
    assert {r.id for r in mem.history("a1")} == {"a1"}


def test_findings_are_merged_each_by_itself(mem):
    class Audit(list):
        ids = ("a1", "a2", "a3", "a4", "a5")

    atoms(mem, "One", "Two", "Three", "Four", "Five")
    findings = Audit(SimpleNamespace(ids=group) for group in (["a1", "a2"], ["a3", "a4", "a5"]))
    assert list(mem.plan_merge(findings).df.to) == ["a1", "a3", "a3"]
    assert list(mem.plan_merge(findings, keep="a5").df.to) == ["a1", "a5", "a5"]
    assert mem.plan_merge(findings).without("a3").ids == ["a2"]
    assert list(mem.plan_merge(["a2", "a3"], ["a1", "a2"]).df.to) == ["a1", "a1"]


def test_a_one_off_instruction_is_never_widened_by_a_merge(mem, clock):
    mem.remember("Reply only OK", scope="debug", expires="1h")
    mem.remember("Reply briefly")
    mem.remember("Answer in few words", expires="1h")
    with pytest.raises(BadInput, match="different scopes"):
        mem.plan_merge("a1", "a2")
    assert "expires sooner than a2" in repr(mem.plan_merge("a2", "a3", keep="a3"))
    mem.plan_merge("a3", "a2").apply()
    clock.advance(minutes=61)
    assert texts(mem.records()) == ["Reply briefly"]


def test_a_conflict_is_resolved_with_or_without_a_key(mem, clock):
    for city in ("Porto", "Oslo"):
        mem.remember(f"Tomas lives in {city}", key="home")
        clock.advance(days=1)
    atoms(mem, "Dose is 5 mg", "Dose is 50 mg")
    with pytest.raises(BadInput, match="which record"):
        mem.plan_resolve("a3", "a4")
    assert mem.plan_resolve("a1").ids == mem.plan_resolve(keep="a1").ids == ["a2"]
    assert "numbers in a4 differ" in repr(mem.plan_merge("a3", "a4"))
    plan = mem.plan_resolve(status="contested", keep="newest")
    batch = (plan + mem.plan_resolve("a3", "a4", keep="a3")).apply()
    assert [(r.id, r.status) for r in mem.records()] == [("a2", "current"), ("a3", "current")]
    batch.undo()
    assert [r.status for r in mem.records()] == ["contested"] * 2 + ["current"] * 2


def test_a_correction_supersedes_and_a_table_corrects_only_its_changed_rows(mem):
    atoms(mem, "Dose is 50 mg", "ines likes tea", "Tomas likes coffee", tags="x", kind="event")
    frame = mem.records().df
    frame.loc[:1, "text"] = ["Dose is 5 mg", "Ines likes tea"]
    batch = mem.plan_correct(frame).apply()
    assert [(r.id, r.text, r.tags, r.kind) for r in mem.records()] == [
        ("a2", "Ines likes tea", ("x",), "event"),
        ("a3", "Tomas likes coffee", ("x",), "event"),
        ("a4", "Dose is 5 mg", ("x",), "event"),
    ]
    assert ids(mem.recall("dose")) == ["a4"]
    batch.undo()
    assert texts(mem.records()) == ["Dose is 50 mg", "ines likes tea", "Tomas likes coffee"]


def test_a_correction_does_not_repeat_what_is_already_known(mem):
    atoms(mem, "Dose is 50 mg", "Dose is 500 mg", "Dose is 5 mg")
    mem.plan_correct(["a1", "a2"], "dose is 5 mg").apply()
    assert ids(mem.records()) == ["a3"]


def test_a_plans_new_words_never_enter_the_store(mem, open_store, path):
    atoms(mem, "The code is 1234", "Moving")
    plan = mem.plan_correct("a1", "The code is zqcanary") + mem.plan_rescope("a2", to="zqscope")
    assert b"zq" + b"canary" not in store_bytes(path) and b"zqscope" not in store_bytes(path)
    other = open_store()
    for text in (None, ["The code is wrong", "zqscope"]):
        with pytest.raises(BadInput, match="Give it again"):
            open_store().confirm(plan.code, text=text)
    other.confirm(plan.code, text=[" The code is zqcanary ", "zqscope"])
    assert [(r.text, r.scope) for r in mem.records()] == [
        ("Moving", "zqscope"),
        ("The code is zqcanary", "global"),
    ]
    assert other.confirm(mem.plan_rescope("a3", to="zqscope").code).count == 1


def test_a_forget_reaches_a_waiting_correction(mem, open_store, path):
    mem.remember("Someone has asthma")
    plan = mem.plan_correct("a1", "Zqines has asthma")
    open_store().forget(phrase="zqines").apply()
    assert query(path, f"SELECT body FROM plans WHERE code = '{plan.code}'") == [("{}",)]
    for confirm in (plan.apply, lambda: mem.confirm(plan.code)):
        with pytest.raises(Stale, match="forget cancelled"):
            confirm()
    assert not mem._desk._words
    with pytest.raises(Blocked):
        mem.plan_correct("a1", "Zqines has asthma")


def test_a_secret_in_a_correction_is_masked_in_its_preview(mem):
    mem.remember("The key is unknown")
    plan = mem.plan_correct("a1", "The key is ghp_" + "a1B2" * 9)
    assert "a1B2a1B2" not in repr(plan) + plan.apply().records[1].text


def test_moving_settles_keys_and_respects_paths_and_tombstones(mem, clock):
    mem.remember("Lives in Porto", key="home", scope="ana")
    mem.remember("Lives in Oslo", key="home", scope="ben")
    mem.remember("Ines has asthma", scope="ana")
    mem.forget(mem.remember("Ines has asthma", scope="ben")).apply()
    taken, _, fixed = (page(mem, clock, *p) for p in (["ana"], ["ben"], ["ana", "checkpoint"]))
    plan = mem.plan_rescope(scope="ana", to="ben")
    assert (plan.ids, plan.skipped.keys()) == (["a1"], {"a3", taken, fixed})
    batch = plan.apply()
    assert [r.status for r in mem.recall("lives", scope="ben")] == ["contested"] * 2
    batch.undo()
    assert [r.status for r in mem.recall("lives")] == ["current"] * 2
    assert ids(mem.records(kind="checkpoint")) == [fixed]


def test_a_plan_that_fails_midway_changes_nothing(mem, clock):
    mem.remember("To retire")
    plan = mem.plan_retire("a1") + mem.plan_rescope(page(mem, clock, "ana"), to="ben")
    page(mem, clock, "ben")
    with pytest.raises(Stale, match="has its path"):
        plan.apply()
    assert mem.get("a1").status == "current"


def test_orders_that_clash_are_refused(mem):
    atoms(mem, "One", "Two", "Three")
    merge = mem.plan_merge("a1", "a2")
    for other in (mem.plan_retire("a1"), mem.plan_correct("a2", "2"), mem.plan_merge("a2", "a1")):
        with pytest.raises(BadInput, match="in the plan twice"):
            merge + other
    assert list(sum([merge, mem.plan_retire("a2", "a3")]).df.action) == ["retire"] * 2
    with pytest.raises(BadInput, match="not in this plan"):
        merge.without("a3")
    with pytest.raises(BadInput, match="forget by itself"):
        merge + mem.forget("a3")
    with pytest.raises(Stale, match="not this plan's code"):
        merge.apply(confirm="000000")


def test_plans_made_before_and_after_an_edit_do_not_add_up_to_a_fresh_one(mem):
    atoms(mem, "One", "Two", "Three")
    early = mem.plan_merge("a1", "a2")
    mem.edit("a1", "Changed")
    with pytest.raises(Stale):
        (early + mem.plan_merge("a1", "a3")).apply()


def test_impact_names_the_questions_that_lose_their_evidence(mem, tmp_path):
    atoms(mem, "One", "Two", "Three", "Four", "Five")
    mem.remember("Six", source_id="m6")
    gold = tmp_path / "gold.csv"
    gold.write_text(
        "question,expect,scope\nonly?,m6,\npartly?,a1 a2,\nmerged?,a4,\nmoved?,a5,global\n"
        "moved anywhere?,a5,\nunknown?,a99,\n"
    )
    plan = mem.plan_retire("a1", "a6") + mem.plan_merge("a3", "a4") + mem.plan_rescope("a5", to="x")
    impact = plan.impact(gold)
    assert [(loss.question, loss.loses) for loss in impact] == [
        ("only?", "all"),
        ("moved?", "all"),
        ("partly?", "some"),
    ]
    assert (impact.relabel, impact.unchecked) == ({"a4": "a3"}, 1)
    assert mem.forget("a2").impact({"two?": "a2"})[0].lost == {"a2": "erased"}


def test_a_batch_exports_the_ids_of_its_source(mem, tmp_path):
    mem.capture([{"text": "junk", "source_id": "m1"}, {"text": "more", "source_id": "=1+1"}])
    batch = mem.plan_retire(type="turn").apply()
    file = batch.export_ids(tmp_path / "ids.csv").path
    same = mem.export(tmp_path / "same.csv", format="ids", ids=batch.ids).path
    assert file.read_bytes() == same.read_bytes()
    assert len(mem.exports()) == 2
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert [(r["source_id"], r["status"]) for r in rows] == [
        ("m1", "retired"),
        ("'=1+1", "retired"),
    ]
    file.write_text("mine")
    with pytest.raises(BadInput, match="overwrite"):
        batch.export_ids(file)


def test_reverting_a_run_restores_what_it_replaced_and_keeps_later_work(mem):
    bot = mem.agent("bot")
    atoms(mem, "Tomas lives in Oslo", "Ines leads QA", "Ana likes tea")
    run = {"source": "run-42"}
    bot.remember("Tomas lives on Mars", supersedes="a1", **run)
    bot.remember("Tomas lives on Venus", supersedes="a4", **run)
    bot.remember("Ines leads nothing", supersedes="a2", **run)
    bot.remember("Ana likes tea", tags="junk", **run)
    bot.remember("From another run", source="run-43")
    mem.edit("a6", "Ines leads design")
    plan = mem.plan_revert(**run)
    assert (plan.ids, plan.skipped.keys()) == (["a1", "a3", "a4", "a5"], {"a2", "a6"})
    assert plan.without("a5").ids == ["a3"]
    before = texts(mem.records())
    batch = mem.confirm(plan.code)
    assert [(r.text, r.tags) for r in mem.records()] == [
        (text, ())
        for text in (
            "Tomas lives in Oslo",
            "Ana likes tea",
            "Ines leads design",
            "From another run",
        )
    ]
    assert not mem.plan_revert(**run).ids
    batch.undo()
    assert texts(mem.records()) == before


def test_a_run_can_be_an_actors_hour(mem, clock):
    bot = mem.agent("bot")
    bot.remember("Good work")
    clock.advance(hours=2)
    bot.retire("a1")
    bot.remember("Bad work")
    mem.remember("A person's work")
    mem.plan_revert(actor="agent:bot", since="1h").apply()
    assert texts(mem.records()) == ["Good work", "A person's work"]
    for run in ({}, {"since": "1h"}, {"source": None}, {"actor": "agent:bat"}):
        with pytest.raises((BadInput, NotFound)):
            mem.plan_revert(**run)


def test_previews_show_markup_as_text(mem):
    atoms(mem, "<b onmouseover='x()'>one</b>", "Two", source="<i>s</i>")
    plan = mem.plan_correct("a1", "<script>") + mem.plan_rescope("a2", to="<img>")
    html = plan._repr_html_() + plan.impact({"<u>q</u>": "a1"})._repr_html_()
    assert not any(tag in html for tag in ("<b ", "<i>", "<script", "<img", "<u>"))
