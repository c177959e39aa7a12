"""What an agent may ask for, and only a person may do."""

import pytest

from memkernel.model.errors import BadInput, Blocked, NotFound, Stale
from tests.support import is_clean, query, store_bytes, texts
from tests.test_cli import data


def test_a_proposed_forget_has_no_code_and_changes_nothing(mem, path, clock):
    mem.remember("The locker code is 4471")
    agent = mem.agent("bot")
    assert agent.propose_forget("a1").id == agent.propose_forget(["a1"]).id == "q1"
    assert not query(path, "SELECT * FROM plans") and len(agent.recall("locker")) == 1
    assert not {"forget", "confirm", "approve", "proposals", "recalls"} & set(dir(agent))
    (waiting,) = mem.proposals()
    assert (waiting.action, waiting.agent, waiting.at, waiting.ids) == (
        "forget",
        "bot",
        clock(),
        ["a1"],
    )
    assert "4471" in repr(waiting) and list(mem.proposals().df.id) == ["q1"]
    plan = mem.approve(waiting)
    assert len(mem.proposals()) == len(mem.records()) == 1
    assert is_clean(plan.apply()) and not mem.proposals() and not mem.records()


def test_a_phrase_is_kept_as_a_hash_and_stays_within_the_agents_scopes(mem, path):
    mem.capture(["Zqines Silva has asthma. The gate is green."], scope="ana")
    mem.remember("Zqines Silva owes tea", scope="ben")
    mem.remember("Only Ben knows Zqtomas", scope="ben")
    agent = mem.agent("bot", scopes="ana")
    assert agent.propose_forget(phrase="zqines silva").ids == ["t1"]
    assert "silva" not in str(query(path, "SELECT * FROM proposals")).lower()
    for selector in ({"ids": "a2"}, {"phrase": "Zqtomas"}):
        with pytest.raises(NotFound):
            agent.propose_forget(**selector)
    mem.approve("q1").apply()
    assert texts(mem.records())[:2] == ["The gate is green.", "Zqines Silva owes tea"]
    assert not mem.proposals()


@pytest.mark.one_store
def test_declining_expiring_and_the_command(mem, path, clock, open_store):
    mem.remember("The gate is green")
    mem.agent("bot").propose_forget("a1")
    clock.advance(days=31)
    assert not mem.proposals()
    with pytest.raises(NotFound):
        mem.approve("q1")
    clock.advance(days=36_500)
    for name in ("bot", "other"):
        mem.agent(name).propose_forget("a1")
    mem.decline("q2")
    assert [row["id"] for row in data("--store", path, "proposals")] == ["q3"]
    code = data("--store", path, "proposals", "approve", "q3")["code"]
    assert data("--store", path, "forget", "--confirm", code)["erased"] == ["a1"]


def test_promoting_within_reach(mem):
    agent = mem.agent("bot", scopes=["project", "global"])
    atom = agent.remember("Run make lint first", task="release", tags="ci", kind="procedure")
    (same,) = agent.promote(atom, to="project", why="every task needs it")
    assert (same.id, same.tags) == (atom.id, ("ci",))
    (copy,) = agent.promote(atom, to="global", why="all our projects have it")
    assert (copy.scope, copy.kind, copy.actor) == ("global", "procedure", "agent:bot")
    assert "all our projects" in copy.why and mem.get(atom).status == "current"
    assert [item.id for item in mem.forget(atom).suggestions] == [copy.id]
    assert agent.promote(atom, to="global", why="again")[0].id == copy.id
    for id_, to in ((copy, "project"), (atom, "project"), (atom, "user-9")):
        with pytest.raises(BadInput):
            agent.promote(id_, to=to, why="because")


def test_promoting_out_of_reach_waits_for_a_person(mem, path):
    agent = mem.agent("support", scopes="user-9")
    for text in ("Refunds take five days", "Parcels go on Mondays", "Tea is served at four"):
        agent.promote(agent.remember(text), to="global", why=f"Zq{text[:3]} said so")
    assert not mem.records(scope="global") and "to global" in repr(mem.proposals())
    assert (
        texts(mem.approve("q1")) == texts(mem.records(scope="global")) == ["Refunds take five days"]
    )
    mem.edit("a2", "Parcels go on Fridays")
    with pytest.raises(Stale):
        mem.approve("q2")
    assert is_clean(mem.forget(phrase="ZqTea").apply()) and b"ZqTea" not in store_bytes(path)
    assert [proposal.id for proposal in mem.proposals()] == ["q2"]
    with pytest.raises(Blocked):
        agent.promote("a3", to="global", why="ZqTea insists")
