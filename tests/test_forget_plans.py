"""What a forget's plan finds in the store, and the curator's decisions on it."""

import pytest

from memkernel.curation.erasure import Erasure
from memkernel.curation.subjects import Subject
from memkernel.model.errors import BadInput, Blocked, NotFound, Stale
from memkernel.search.chunking import Cutter
from memkernel.store import edges
from memkernel.text.phrases import Matcher
from memkernel.verbs.forgetting import _decide
from tests.support import is_clean, is_complete, remaining, store_bytes, texts


def actions(items):
    return {item.id: (item.action, item.note) for item in items}


def test_an_id_reaches_exact_copies_and_lists_what_is_related(mem, path):
    said = [
        {
            "text": "By the way, my chest has been tight since I was six. See you!",
            "source_id": "m1",
        },
        {"text": "Noted. So Zqines has asthma. Anything else?"},
        {"text": "Her inhaler is in the drawer", "source_id": "m3"},
    ]
    mem.capture(said)
    old = mem.remember("Zqines has a cough")
    quote = "my chest has been tight"
    atom = mem.remember("Zqines has asthma", supersedes=old, quote=quote, source_id="m3")
    mem.remember("Zqines has asthma. Tomas does not.")
    mem.wiki.write("Team", "Zqines leads QA. Zqines has asthma.")
    mem.commitments.add("Tell HR that Zqines has asthma")
    mem.remember("Zqines has asthma", scope="other")
    mem.remember("Asthma is what Zqines suffers from")
    derived = mem.remember("Keep the office free of dust")
    mem.remember("The car park closes at six")
    with mem._access.write() as tx:
        edges.add(tx, edges.Edge(derived.number, atom.number, "derived_from"))
    plan = mem.forget(atom)
    assert actions(plan) == {
        **{"a5": ("erase", ""), "c8": ("erase", "quotes it")},
        **dict.fromkeys(("t1", "t2", "a6", "p7"), ("redact", "quotes it")),
    }
    assert {item.id: item.note for item in plan.suggestions} == {
        **{"t3": "what it came from", "a4": "replaced it, or was replaced"},
        **{"a9": "in another scope", "a10": "shares rare words", "a11": "derived from it"},
    }
    receipt = plan.erase("a9", "a10").apply()
    assert is_complete(receipt) and "3 records that the plan listed" in receipt.unchecked[0]
    assert texts(mem.records(type=["turn", "page"]))[:2] == ["See you!", "Noted. Anything else?"]
    assert (mem.get("a6").text, mem.get("p7").text) == ("Tomas does not.", "Zqines leads QA.")
    assert b"sthma" not in store_bytes(path) and b"chest" not in store_bytes(path)
    assert mem.capture(said).blocked == 2


def test_what_people_say_all_the_time_is_not_a_copy(mem):
    mem.capture([{"text": "Sounds good to me. Ship it.", "source_id": f"m{n}"} for n in range(6)])
    mem.capture([{"text": "Sounds good to me", "source_id": "own"}])
    plan = mem.forget("t7")
    assert plan.ids == ["t7"] and {item.note for item in plan.suggestions} == {"common wording"}
    assert is_complete(plan.apply()) and len(mem.records()) == 6


def test_rewordings_are_found_by_meaning(hybrid):
    atom = hybrid.remember("My daughter is terrified of dogs")
    for text in ("Her little girl has a fear of puppies", "The printer needs toner"):
        hybrid.remember(text)
    assert actions(hybrid.forget(atom).suggestions) == {"a2": ("review", "close in meaning")}


def test_a_subject_is_several_phrases_and_its_plan_shows_none(mem, path):
    for text in (
        *("Zqa Zqb moved", "Mail zq@example.org", "Call (555) 010.4477", "Call 5550104477 now"),
        *("Zqb phoned", "Call 555 0104 4779"),
    ):
        mem.remember(text)
    who = Subject(["Zqa-Zqb", "zq@example.org", "555-010-4477"])
    plan = mem.forget(who)
    assert plan.ids == ["a1", "a2", "a3", "a4"] and "a5" in actions(plan.suggestions)
    shown = f"{who!r} {plan!r} {plan._repr_html_()} {plan.data()}".lower()
    assert "zq" not in shown and "4477" not in shown
    receipt = mem.confirm(plan.code)
    assert is_complete(receipt) and mem.verify(who).clean and b"Zqa" not in store_bytes(path)
    with pytest.raises(Blocked):
        mem.remember("Her number is 555 010 4477")


def test_erase_redact_or_keep(mem, open_store, path):
    mem.remember("Zqines has asthma. The office is dusty.")
    other = mem.remember("Zqines Duarte is a different customer")
    mem.capture(["Hello. Zqines called."])
    mem.remember("Zqines left")
    mem.remember("Unrelated. She is at 9 Zqelm Street.")
    plan = mem.forget(phrase="Zqines")
    first = plan.code
    for attempt, message in (
        (lambda: plan.keep(other), "for a reason"),
        (lambda: plan.keep(other, reason="another Zqines"), "names nobody"),
        (lambda: plan.redact("a4"), "Erase it instead"),
        (lambda: plan.redact("a5"), "Give the passage"),
    ):
        with pytest.raises(BadInput, match=message):
            attempt()
    plan.keep(other, reason="a different person").redact("a1").erase("t3")
    plan.redact("a5", passage="Zqelm Street")
    with pytest.raises(NotFound):
        mem.confirm(first)
    with pytest.raises(Stale):
        plan.apply(first)
    receipt = open_store().confirm(plan.code)
    assert texts(mem.records()) == ["The office is dusty.", other.text, "Unrelated."]
    assert receipt.kept == {"a2": "a different person"} and is_clean(receipt)
    assert remaining(receipt) == ["You kept it in a2."] and b"Zqelm" not in store_bytes(path)
    assert mem.edit(other, "Zqines Duarte moved to Porto").revision == 2
    with pytest.raises(Blocked):
        mem.remember("Zqines is back")


def test_what_was_kept_survives_a_restore_and_an_export(mem, open_store, tmp_path):
    kept = mem.remember("Zqines Duarte is someone else")
    mem.remember("Zqines has asthma")
    mem.backup("old.db")
    mem.edit(kept, "Zqines Duarte lives in Porto")
    mem.forget(phrase="Zqines").keep(kept, reason="someone else").apply()
    other = open_store(tmp_path / "other.db")
    other.import_(mem.export("all.jsonl"))
    assert other.edit(kept.id, "Zqines Duarte moved").text == "Zqines Duarte moved"
    mem.restore("old.db").apply()
    assert texts(mem.records()) == [kept.text] and len(mem.receipts()) == 1


def test_a_later_forget_reaches_reasons_agents_and_edge_types(mem, path):
    agent = mem.agent("Zqtomas")
    first, second = agent.remember("The gate code is 4471"), agent.remember("The gate is green")
    agent.recall("gate")
    with mem._access.write() as tx:
        edges.add(tx, edges.Edge(second.number, second.number, "told to Zqtomas"))
    receipt = mem.forget(first).apply(reason="asked by Zqtomas")
    assert (receipt.agents, receipt.reason) == (["Zqtomas"], "asked by Zqtomas")
    assert is_complete(mem.forget(phrase="Zqtomas").apply())
    assert b"Zqtomas" not in store_bytes(path) and mem.verify("Zqtomas", receipt=receipt).clean
    assert mem.receipt(receipt.code).agents[0].startswith("~")


@pytest.mark.parametrize("stray", ["passage", "reason"])
def test_an_option_of_another_decision_is_refused(mem, stray):
    mem.remember("Zqines has asthma")
    with pytest.raises(BadInput, match=f"--{stray} goes with"):
        _decide(mem, mem.forget("a1").code, erase=["a1"], **{stray: "asthma"})


@pytest.mark.parametrize("elsewhere", [False, True])
def test_other_writers_do_not_wait_while_a_forget_works_on_text(
    mem, open_store, monkeypatch, elsewhere
):
    mem.capture(["We met Zqines today. The tide was low."])
    code, other, steps = mem.forget(phrase="Zqines").code, open_store(lock_wait=0.01), []

    def watched(owner, name):
        work = getattr(owner, name)

        def call(self, text, *rest):
            if "tide" in text:
                steps.append(name)
                other.remember(f"Written meanwhile, {len(steps)}")
            return work(self, text, *rest)

        monkeypatch.setattr(owner, name, call)

    watched(Matcher, "split")
    watched(Cutter, "_chunk")
    assert (open_store() if elsewhere else mem).confirm(code).redacted == ["t1"]
    assert steps == ["split", "_chunk"] and mem.get("t1").text == "The tide was low."


@pytest.mark.parametrize("meanwhile", ["edit", "forget", "confirm"])
def test_a_forget_sees_what_happened_just_before_it_took_the_lock(
    mem, open_store, monkeypatch, meanwhile
):
    mem.capture([{"text": "We met Zqines today. The tide was low.", "speaker": "Zqravi"}])
    plan, other, prepare = mem.forget(phrase="Zqines"), open_store(), Erasure._prepare
    acts = {
        "edit": lambda: other.retire("t1"),
        "forget": lambda: other.forget(phrase="Zqravi").apply(),
        "confirm": lambda: other.confirm(plan.code),
    }

    def overtaken(*arguments):
        monkeypatch.setattr(Erasure, "_prepare", prepare)
        acts[meanwhile]()
        prepare(*arguments)

    monkeypatch.setattr(Erasure, "_prepare", overtaken)
    if meanwhile == "forget":
        assert plan.apply().redacted == ["t1"]
        assert not any("Zq" in f"{r.speaker}{r.text}" for r in mem.history("t1"))
    else:
        with pytest.raises(Stale):
            plan.apply()
