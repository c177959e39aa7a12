"""Views of the past, the two clocks, diffs and timelines."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from memkernel.model.errors import BadInput, MemkernelError, NotFound, StoreError
from memkernel.store import edges
from tests.support import TRANSCRIPTS, chatter, output_of, query, texts

QUESTION = "where does Tomas live?"


@pytest.fixture
def moved(either, clock):
    """Tomas moved on 1 November, and the store was told on the 20th."""
    clock.time = datetime(2026, 10, 1, tzinfo=UTC)
    either.remember("Tomas lives in Porto", key="home")
    clock.time = datetime(2026, 11, 20, tzinfo=UTC)
    either.remember("Tomas lives in Oslo", key="home", correct=True, at="2026-11-01")
    clock.advance(days=1)
    return either


def test_known_at_and_valid_at_are_different_questions(moved):
    for find in (lambda **clocks: moved.recall(QUESTION, **clocks), moved.records):
        assert texts(find(known_at="2026-11-10")) == ["Tomas lives in Porto"]
        assert texts(find(valid_at="2026-11-10")) == ["Tomas lives in Oslo"]
        assert texts(find(valid_at="2026-10-10")) == ["Tomas lives in Porto"]
        assert texts(find(valid_at="2026-11-10", known_at="2026-11-19")) == ["Tomas lives in Porto"]
        assert not find(known_at="2026-09-01") and not find(valid_at="2026-09-01")
        assert texts(find()) == ["Tomas lives in Oslo"]
    assert moved.why_not(QUESTION, "a1", valid_at="2026-11-10").reason == "not true then"


@pytest.mark.parametrize("which", ["known_at", "valid_at"])
def test_the_instant_of_a_change_has_one_answer(open_store, clock, which):
    mem = open_store(zone="Asia/Tokyo")
    clock.time = datetime(2026, 6, 1, tzinfo=UTC)
    mem.remember("Tomas lives in Porto")
    clock.time = datetime(2026, 6, 2, 12, tzinfo=UTC)
    mem.remember("Tomas lives in Oslo", supersedes="a1")
    for time, city in {"12:00Z": "Oslo", "14:00+02:00": "Oslo", "11:59:59Z": "Porto"}.items():
        at = {which: f"2026-06-02T{time}"}
        assert texts(mem.recall(QUESTION, **at)) == [f"Tomas lives in {city}"]
        assert texts(mem.records(**at)) == [f"Tomas lives in {city}"]
    resolved = "2026-06-02 00:00:00 Asia/Tokyo (2026-06-01T15:00:00Z)"
    assert resolved in repr(mem.recall(QUESTION, **{which: "2026-06-02"}))
    assert resolved in repr(mem.at("2026-06-02"))
    with pytest.raises(BadInput, match="not a time"):
        mem.recall(QUESTION, **{which: "banana"})


def test_expiry_is_judged_at_the_moment_asked_about(mem, clock):
    start = clock()
    mem.remember("Reply only OK", expires="1h")
    clock.advance(hours=2)
    for find in (lambda **clocks: mem.recall("reply", **clocks), mem.records):
        assert find(known_at=start) and find(valid_at=start)
        assert not (find() or find(valid_at="30m") or find(known_at="30m"))
    assert mem.at(start).records()


@pytest.mark.parametrize("which", ["known_at", "valid_at"])
def test_neighbours_from_later_lend_no_score(open_store, clock, tmp_path, which):
    def said(text):
        return [{"text": text, "speaker": text[:3], "session": "s", "at": clock()}]

    mem, alone = open_store(), open_store(tmp_path / "alone.db")
    for store in (mem, alone):
        store.capture(said("The ferry was late") + said("We took the ferry to the island"))
    then = clock()
    clock.advance(minutes=1)
    mem.capture(said("That island has a lighthouse"))
    question = "island lighthouse ferry"
    expected = [(hit.id, pytest.approx(hit.parts)) for hit in alone.recall(question)]
    assert [(hit.id, hit.parts) for hit in mem.recall(question, **{which: then})] == expected


def test_a_view_reads_and_never_writes(moved, clock, path):
    waiting = moved.plan_retire("a2")
    clock.time, now = datetime(2026, 11, 5, tzinfo=UTC), clock()
    batch = moved.plan_retire([]).apply()
    clock.time = now
    then = moved.at("2026-11-10")
    assert then.get("a1").status == "current" and len(then.history("a1")) == 1
    assert (then.status().types, then.ids()) == ({"atom": 1}, ["a1"])
    assert then.evaluate({QUESTION: "a1"}, k=1, progress=False)[0].returned == ("a1",)
    with pytest.raises(NotFound, match="at that time"):
        then.get("a2")
    tables = ("spaces", "plans", "counters", "batches", "revisions", "standing")
    before = [query(path, f"SELECT * FROM {table}") for table in tables]
    for write in (
        lambda: then.remember("New"),
        lambda: then.capture(["New"]),
        lambda: then.edit("a1", "New"),
        lambda: then.retire("a1"),
        lambda: then.vote("a1", "up"),
        lambda: then.forget("a1"),
        lambda: then.plan_retire("a1"),
        lambda: then.import_(TRANSCRIPTS, progress=False),
        lambda: then.agent("bot").remember("New"),
        lambda: then.remember("Tomas lives in Porto"),
        lambda: then.confirm(waiting.code),
        lambda: then.undo(batch),
        then.index,
    ):
        with pytest.raises(BadInput, match="view of the past"):
            write()
    assert before == [query(path, f"SELECT * FROM {table}") for table in tables]


def test_a_view_closes_alone_but_not_after_its_store(moved):
    with moved.at("2026-11-10") as first:
        second = first.at("2026-10-10")
    assert first.closed and second.recall(QUESTION) and moved.recall(QUESTION)
    with pytest.raises(BadInput, match="later than"):
        second.at("2026-11-10")
    moved.close()
    with pytest.raises(StoreError, match="closed"):
        second.records()


def test_an_agent_has_no_way_into_the_past(moved):
    for clocks in ({"known_at": "2026-11-10"}, {"valid_at": "2026-10-10"}):
        with pytest.raises(BadInput, match="only what holds now"):
            moved.agent("bot").recall(QUESTION, **clocks)


def test_later_votes_do_not_reach_a_view(moved):
    moved.vote("a1", "up")
    assert not moved.at("2026-11-10").recall(QUESTION)[0].parts.get("votes")
    assert moved.at("now").recall("Porto", status="all")[0].parts["votes"]


@pytest.mark.parametrize("where", ["here", "another process"])
def test_forgotten_text_is_in_no_past(either, clock, path, where):
    start = clock()
    either.remember("Zqines has asthma")
    either.capture(["Zqines has asthma. Tomas has a cold."])
    clock.advance(days=1)
    either.plan_correct("a1", "Someone is unwell").apply()
    clock.advance(days=1)
    then = either.at(start)
    assert len(then.recall("zqines")) == 2
    if where == "here":
        either.forget(phrase="zqines").apply()
        assert not then._searcher._indexes
    else:
        code = "import sys, memkernel; memkernel.open(sys.argv[1], embedder=None)"
        output_of(f"{code}.forget(phrase='zqines').apply()", path)
    undone = either.batches()[0].undo()
    seen = [
        then.recall("zqines asthma", status="all"),
        then.records(status="all"),
        either.recall("zqines asthma", known_at=start),
        either.records(valid_at=start),
        either.history("a3"),
        either.history("t2"),
        either.diff("2026-01-01"),
        either.timeline(),
        undone.records,
    ]
    assert texts(then.records()) == ["Tomas has a cold."]
    assert not [result for result in seen if "zqines" in f"{result}{result.data()}".lower()]


def test_an_import_without_history_is_labelled_and_reaches_an_open_view(mem):
    then = mem.at("now")
    assert not then.recall("lanternfish")
    report = mem.import_(TRANSCRIPTS, progress=False)
    first = mem.get(report.ids[0])
    for result in (
        then,
        then.recall(first.text),
        mem.history(first),
        mem.diff("2020-01-01"),
        mem.timeline(),
    ):
        assert "Imported without history" in repr(result)


def test_a_view_keeps_its_index_while_the_present_moves_on(moved):
    then = moved.at("2026-11-10")
    before, loaded = then.recall(QUESTION), then._searcher._loaded
    moved.retire("a1")
    moved.remember("Tomas lives in Lima")
    assert then.recall(QUESTION) == before and then._searcher._loaded is loaded


def test_a_history_says_who_replaced_what(mem, clock):
    mem.remember("Ines works at Norvik")
    clock.advance(days=1)
    mem.agent("bot").remember("Ines works at Altamar", supersedes="a1")
    clock.advance(days=1)
    batch = mem.plan_correct("a2", "Ines works at Brightwell").apply()
    frame = mem.history("a1").df
    assert frame[["id", "actor", "change", "replaced_by"]].values.tolist() == [
        ["a1", "person", "added", ()],
        ["a1", "agent:bot", "superseded", ("a2",)],
        ["a2", "agent:bot", "added", ()],
        ["a2", "person", "corrected", ("a3",)],
        ["a3", "person", "added", ()],
    ]
    assert list(frame.batch[-2:]) == [batch.code] * 2


@pytest.fixture
def busy(mem, clock):
    for n in range(6):
        mem.remember(f"Statement {n}")
    mem.capture(["Zqcut goes. This stays."])
    clock.advance(days=1)
    mem.agent("bot").remember("Newer", supersedes="a1", source="run-1")
    mem.retire("a2", "a5")
    mem.edit("a3", "Reworded")
    mem.forget("a4").apply()
    mem.forget(phrase="zqcut").apply()
    mem.plan_rescope("a6", to="other").apply()
    clock.advance(days=1)
    mem.restore("a5")
    return mem


def test_a_diff_gives_each_records_net_change(busy):
    diff = busy.diff("2026-11-03")
    assert {item.id: item.change for item in diff} == {
        "a1": "superseded",
        "a2": "retired",
        "a3": "edited",
        "#4": "erased",
        "a6": "re-scoped",
        "t7": "redacted",
        "a8": "added",
    }
    assert diff.df.groupby(["actor", "change"]).size()["agent:bot"].sum() == 2
    assert "text was: Statement 2" in repr(diff) and "content unavailable" in repr(diff)
    assert busy.diff("2026-11-04").counts == {"restored": 1}
    assert busy.diff("2026-11-03", source="run-1").ids == ["a8"]
    assert busy.at("2026-11-04").diff("2026-11-03").counts["retired"] == 2
    assert busy.plan_retire(diff).ids == ["a1", "a3", "a6", "t7", "a8"]
    with pytest.raises(BadInput, match="Swap"):
        busy.diff("now", "2026-11-03")


def test_a_diff_credits_a_change_to_who_made_it(busy):
    busy.edit("a8", "Newer still")
    (added,) = busy.diff("2026-11-03", source="run-1")
    assert (added.change, added.actor, added.at.day) == ("added", "agent:bot", 3)
    assert added.text == "Newer still"


def test_a_timeline_counts_changes_by_period(busy):
    per_day = busy.timeline(by="day").df.groupby("period").records.sum()
    assert {day.day: count for day, count in per_day.items()} == {2: 6, 3: 8, 4: 1}
    assert [(a.change, a.actor) for a in busy.timeline(source="run-1")] == [("added", "agent:bot")]
    assert {a.change for a in busy.at("2026-11-03").timeline()} == {"added"}
    assert {a.change for a in busy.timeline(since="2026-11-04")} == {"restored"}


def test_a_timeline_picks_a_period_that_fits(mem, clock):
    for n in range(40):
        mem.remember(f"Day {n}")
        clock.advance(days=1)
    assert (mem.timeline().by, len(mem.timeline())) == ("week", 6)


def random_change(mem, rng):
    """One write of any kind. Some are refused, as a user's would be."""
    ids = [record.id for record in mem.records(status="all", type="atom")]
    some = rng.sample(ids, min(len(ids), 3))
    text, key = f"gauge {rng.randrange(40)} is fine", rng.choice([None, None, "k1", "k2"])
    writes = [
        lambda: mem.remember(text, key=key, tags=rng.choice(["x", "y"]), source=rng.choice("st")),
        lambda: mem.remember(text, key=key, expires="90m"),
        lambda: mem.remember(text, supersedes=some[:1]),
        lambda: mem.edit(some[:1], text),
        lambda: mem.restore(some),
        lambda: mem.plan_retire(some[:1]).apply(),
        lambda: mem.plan_merge(some).apply(),
        lambda: mem.plan_resolve(some[:2], keep="newest").apply(),
        lambda: mem.plan_correct(some[:2], text).apply(),
        lambda: mem.plan_rescope(some[:1], to=rng.choice(["global", "other"])).apply(),
        lambda: mem.plan_revert(source="s", since="3h").apply(),
    ]
    try:
        return rng.choices(writes, [5, *[1] * 10])[0]()
    except MemkernelError:
        return None


def links(mem):
    with mem._access.store.read() as tx:
        return edges.touching(tx, range(200), "supersedes")


@pytest.mark.parametrize("seed", range(4))
def test_a_past_view_equals_what_was_seen_then(mem, clock, seed):
    def observed(store):
        hits = [(hit.id, round(hit.score, 4)) for hit in store.recall("gauge 7", k=200)]
        return list(store.records(status="all")), sorted(hits), links(store), len(store.batches())

    rng, seen = random.Random(seed), {}
    mem.capture(chatter(5))
    for _ in range(60):
        clock.advance(minutes=20)
        random_change(mem, rng)
        seen[clock()] = observed(mem)
    assert {moment: observed(mem.at(moment)) for moment in seen} == seen


@pytest.mark.parametrize("seed", range(6))
def test_undoing_batches_in_reverse_restores_each_state(mem, clock, seed):
    def state():
        unstamped = {"revision": 0, "known_from": clock(), "actor": ""}
        records = [r for r in mem.records(status="all") if r.status != "retired"]
        return [replace(record, **unstamped) for record in records], links(mem)

    rng, done = random.Random(seed), []
    for _ in range(80):
        before, result = state(), random_change(mem, rng)
        if hasattr(result, "undo"):
            done.append((before, result))
        elif state() != before:
            done.clear()
        while done and rng.random() < 0.3:
            before, batch = done.pop()
            assert not batch.undo().conflicts and state() == before
    assert any(batch.undone for batch in mem.batches())


def test_the_wiki_commitments_graph_and_brief_of_a_view_are_those_of_then(mem, clock):
    def observed(store):
        graph = store.graph(around="Tomas")
        return (
            store.page("Tomas").text,
            [page.id for page in store.wiki()],
            store.wiki.backlinks("Tomas").df.id.tolist(),
            texts(store.commitments(overdue=True)),
            (sorted(graph.nodes), sorted(graph.edges)),
            repr(store.brief()),
        )

    mem.remember("[[Tomas]] lives in Porto", key="home")
    mem.wiki.write("people/Tomas", "Lives in Porto [[a1]]")
    late = mem.commitments.add("Post the parcel to Tomas", due="2026-11-03")
    mem.commitments.add("Call Tomas", due="2026-11-15")
    clock.advance(days=5)
    moment, seen = clock(), observed(mem)
    clock.advance(days=20)
    mem.remember("[[Tomas]] lives in Oslo", key="home", correct=True)
    mem.wiki.write(mem.page("Tomas"), "Lives in Oslo")
    mem.wiki.move("Tomas", "people/tomas-berg")
    mem.wiki.write("people/Ines", "Knows [[Tomas]]")
    mem.commitments.done(late)
    assert observed(mem.at(moment)) == seen and seen[3] == [late.text]
    assert all(now != then for now, then in zip(observed(mem), seen, strict=True))
    assert mem.plan_retire(mem.graph(around="Tomas")).ids
    with pytest.raises(BadInput, match="view of the past"):
        mem.at(moment).commitments.done(late)


def test_a_view_exports_its_moment_and_a_forget_knows_of_the_file(moved, open_store, tmp_path):
    then = moved.at("2026-11-10")
    then.export("then.jsonl")
    other = open_store(tmp_path / "other.db")
    other.import_("then.jsonl", progress=False)
    assert list(other.records(status="all")) == list(then.records(status="all"))
    assert "then.jsonl" in repr(moved.forget("a1").apply())
    with pytest.raises(BadInput, match="view of the past"):
        then.backup("then.db")


def test_a_flood_of_copies_is_traced_whole(mem):
    said = [{"text": f"The user prefers dark mode in editors, {n}"} for n in range(450)]
    assert len(mem.trace_copies(mem.capture(said).ids[0])) == 450


def test_copies_are_traced_to_the_recalls_between_them(mem, clock):
    first, bot = mem.remember("The user prefers dark mode in editors"), mem.agent("bot")
    mem.remember("The user prefers tea")
    for step in (
        lambda: bot.recall("dark mode", 1),
        lambda: bot.remember("The user prefers dark mode in all editors"),
        lambda: mem.remember(first.text),
    ):
        clock.advance(hours=1)
        step()
    trace = mem.trace_copies("a3")
    assert [(own.event, own.record.id, own.who) for own in trace] == [
        ("first written", "a1", "person"),
        ("given to", "a1", "bot"),
        ("written again", "a3", "agent:bot"),
        ("written again", "a1", "person"),
    ]
    assert trace.echoes == ["a3"] and "Written 3 times" in repr(trace) and len(trace.df) == 4
    bot.recall("dark mode", 2)
    assert "given to agents 2 times" in repr(trace := mem.trace_copies("a3"))
    assert len(trace.df) == 6
