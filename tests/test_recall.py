import random
import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memkernel.model.errors import BadInput
from memkernel.search.chunking import LONGEST_CHUNK, _spans
from memkernel.search.columns import highest
from tests.support import ROOT, chatter, output_of, texts, word_embedder

FOUND = {
    "杭州": "小王下周搬到杭州工作",
    "서울": "서울에서 일한다",
    "猫": "猫が好きです",
    "pytest": "重跑pytest后通过",
    "กาแฟ": "ฉันชอบกาแฟ",
    "москва": "Москва is cold",
    "nguyen": "Ask Nguyễn",
    "strasse": "Lange Straße",
    unicodedata.normalize("NFD", "José"): "José called",
    "किताब": "मेरी किताब कहाँ है",
    "كتاب": "هذا كِتَاب جديد",
    "🙂": "shipped 🙂",
    "don't": "I don't mind",
    "e-mail": "prefers e-mail",
    "a@b.org": "write to a@b.org",
    "v1.2": "pinned at v1.2",
    "v2.1": "broken in v2.1",
    "C++": "uses C++",
    "C#": "uses C#",
    "status: done": "status: done for the week",
    "NOT now": "NOT now, later",
    '"unclosed': 'an "unclosed quote',
    "src/app.py": "see /repo/src/app.py:12",
    "the who": "saw The Who live",
    "->": "a -> b",
    "what does Ines like to drink?": "Ines likes green tea",
}


def test_any_text_in_any_script_finds_its_atom(either):
    for text in FOUND.values():
        either.remember(text)
    assert {query: either.recall(query)[0].text for query in FOUND} == FOUND


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text(min_size=1).filter(str.strip)
    | st.text("Ana's 0129-/.May\"`?", min_size=1).filter(str.strip)
)
def test_no_query_is_an_error(hybrid, query):
    hybrid.capture([{"text": "Hello on 2 May?", "speaker": "Ana"}, {"text": "Hi", "speaker": "Bo"}])
    hits = hybrid.recall(query)
    assert all(hit.score == pytest.approx(sum(hit.parts.values())) for hit in hits)
    assert repr(hits) and hits._repr_html_()


def test_meaning_finds_what_shares_no_word(hybrid):
    for text in (
        "Marco is allergic to peanuts",
        "The cat sleeps on the sofa",
        "Taxes are due soon",
    ):
        hybrid.remember(text)
    assert hybrid.recall("where does our pet rest?")[0].text == "The cat sleeps on the sofa"
    assert not hybrid.recall("where does our pet rest?", mode="keyword")


def test_a_script_that_the_model_cannot_read_is_ranked_by_keyword(hybrid):
    hybrid.remember("ฉันชอบกาแฟ")
    hybrid.remember("小王下周搬到杭州工作")
    assert not hybrid.recall("รถไฟ") and not hybrid.recall("量子力学")


@pytest.mark.one_store
def test_off_topic_questions_are_weak_and_answerable_ones_are_not(hybrid):
    questions = ROOT / "benchmarks" / "questions"
    rows = [line.split("\t") for line in (questions / "small_store.tsv").read_text().splitlines()]
    for text, *_ in rows:
        hybrid.remember(text)
    off_topic = [hybrid.recall(q) for q in (questions / "off_topic.txt").read_text().splitlines()]
    assert np.mean([hits.weak for hits in off_topic]) >= 0.9
    assert np.mean([hybrid.recall(q).weak for row in rows for q in row[1:]]) <= 0.1
    assert "nothing here looks like an answer" in repr(next(h for h in off_topic if h and h.weak))


def test_filters_apply_before_the_top_k(either):
    either.capture((f"Mia's mother, who is Mia's mother {n}" for n in range(1500)), scope="b")
    either.remember("Rosa is the mother", scope="a", kind="event", tags=["Family"], at="2026-03-01")
    either.capture([{"text": "Rosa, her mother", "speaker": "Ana"}], scope="c", source="call")
    for options in (
        {"scope": "a"},
        {"type": "atom"},
        {"kind": ["event", "decision"]},
        {"tag": "family"},
        {"speaker": "ANA"},
        {"source": "call"},
        {"until": "2026-03-01"},
        {"since": "2026-02-28", "until": "2026-03-02"},
    ):
        (hit,) = either.recall("Mia's mother", k=3, **options)
        assert hit.text.startswith("Rosa")
        assert [record.id for record in either.records(**options)] == [hit.id]
    assert "No record passes" in repr(either.recall("mother", scope="typo"))


@pytest.mark.parametrize(
    "options",
    [
        {"k": 0},
        {"k": "3"},
        {"type": "note"},
        {"scope": []},
        {"since": "banana"},
        {"since": "01/02/2026"},
        {"since": "2026-03-01", "until": "2026-01-01"},
        {"scoep": "a"},
        {"mode": "magic"},
        {"deep": True},
        {"weights": {"luck": 1}},
        {"weights": {"date": "high"}},
    ],
)
def test_a_bad_option_is_an_error_not_an_empty_result(mem, options):
    with pytest.raises(BadInput):
        mem.recall("tea", **options)


def test_days_are_the_users(open_store):
    memory = open_store(zone="Asia/Tokyo")
    memory.remember("late note", at="2026-03-01T16:30Z")
    assert "2026-03-02 01:30" in repr(memory.recall("note", since="2026-03-02", until="2 Mar 2026"))
    assert not memory.recall("note", until="2026-03-01")


def test_another_process_shows_in_the_very_next_query(either, path):
    either.remember("The gate code is 4471")
    assert texts(either.recall("gate")) == ["The gate code is 4471"]
    code = """
        import sys, memkernel
        memory = memkernel.open(sys.argv[1])
        if sys.argv[2] == "forget":
            memory.forget(phrase="4471").apply()
        else:
            memory.remember("The gate is broken")
    """
    output_of(code, path, "remember")
    assert len(either.recall("gate")) == 2
    output_of(code, path, "forget")
    assert texts(either.recall("gate code 4471")) == ["The gate is broken"]


@pytest.mark.one_store
def test_a_long_text_is_searchable_to_its_end_and_is_one_hit(hybrid):
    filler = " ".join(turn["text"] + "." for turn in chatter(300))
    hybrid.remember(f"{filler} The spare key is under the flowerpot.")
    hybrid.capture(["很长的句子" * 2000 + "钥匙"])
    hybrid.index()
    for query in ("flowerpot", "where is the spare key?"):
        hits = hybrid.recall(query)
        assert hits[0].parts["meaning"] > 1
        assert "flowerpot" in repr(hits[:1]) and len({hit.id for hit in hits}) == len(hits)
    assert "<mark>钥匙</mark>" in hybrid.recall("钥匙")._repr_html_()


def test_one_huge_record_does_not_crowd_out_the_rest(mem):
    mem.remember("The tide gauge reads the tide. " * 50_000)
    mem.capture({"text": f"gauge {n}", "session": n} for n in range(20))
    assert len(mem.recall("tide gauge")) == 10


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("why does ERR_4012 happen?", "Saw ERR_4012 once", "ERR_4012_RETRY errors happen a lot"),
        ("src/app.py", "Open /srv/src/app.py", "src/app.py.bak and app/src.py hold the app src"),
        ("user_id", "Index on user_id", "The old_user_id is the id of the user"),
        ("10.0.0.12", "Gateway 10.0.0.12", "10.0.12.0 and 10.0.0.120 and 12.0.0.10"),
        ("No module named 'tide'", "ImportError: No module named 'tide'", "tide named no module"),
    ],
)
def test_identifiers_paths_and_errors_match_exactly(either, query, right, wrong):
    either.capture({"text": f"{wrong} ({n})", "session": "s"} for n in range(30))
    either.remember(wrong)
    either.capture([{"text": right, "session": "other"}])
    either.index()
    first, second, *_ = either.recall(query)
    assert first.text == right and "exact" in first.parts and "exact" not in second.parts


CHAT = [
    ("Ben", "Which camera did you buy in the end?"),
    ("Ana", "haha"),
    ("Ana", "the small Fuji"),
    ("Ben", "Nice. I adopted a puppy."),
    ("Ana", "I adopted a puppy too!"),
]


def chat(**fields):
    return [{"speaker": who, "text": text, "session": "s"} | fields for who, text in CHAT]


def test_an_answer_is_found_through_its_question(either):
    either.capture([*chat(), *({"text": f"idle remark {n}", "session": "t"} for n in range(9))])
    hits = either.recall("Which camera did Ana buy?", k=3)
    (answer,) = [hit for hit in hits if hit.text == "the small Fuji"]
    assert answer.parts.keys() >= {"answers", "nearby words", "speaker"}
    assert "answers" in either.recall("camera", speaker="Ana")[0].parts


def test_the_named_speaker_and_date_decide_between_equals(either):
    either.capture(chat(at="2026-03-05", session="march") + chat(at="2026-07-09", session="july"))
    assert either.recall("What did Ben adopt?")[0].speaker == "Ben"
    assert either.recall("what did ana adopt?")[0].speaker == "Ana"
    for date in ("on 5 March 2026", "in March", "on 05.03.2026", "on 2026-03-05", "on Mar 5th"):
        assert either.recall(f"Who adopted a puppy {date}?")[0].session == "march"


def test_a_role_is_an_ordinary_word(mem):
    mem.capture([{"speaker": "user", "text": "a table", "session": 1}])
    mem.capture([{"speaker": "assistant", "text": "the user table", "session": 2}])
    assert mem.recall("User schema table")[0].text == "the user table"


def test_neighbours_obey_status_and_time_filters(either):
    turns = [turn | {"at": f"2026-03-0{n + 1}"} for n, turn in enumerate(chat())]
    question, _, answer, *_ = either.capture(turns).ids
    context = {"nearby words", "answers"}
    assert context <= either.why_not("buy camera", answer).parts.keys()
    assert not context & either.why_not("buy camera", answer, since="2026-03-02").parts.keys()
    either.retire(question)
    assert not context & either.why_not("buy camera", answer).parts.keys()


def test_a_record_that_waits_for_its_vector_is_not_penalised(hybrid, open_store):
    for n in range(8):
        hybrid.remember(f"The tide gauge at pier {n} reads high")
    waiting = open_store().remember("The tide gauge at the jetty reads high")
    hits = hybrid.recall("tide gauge reading")
    assert hybrid.status().waiting == 1
    meaning = {hit.id: hit.parts["meaning"] for hit in hits}
    assert meaning[waiting.id] == pytest.approx(max(meaning.values()))
    assert hybrid.recall("gauge jetty")[0].id == waiting.id


def test_votes_nudge_the_rank_and_hide_from_agents(mem):
    first, second = mem.remember("Gauge reads metres"), mem.remember("Gauge reads feet")
    exact = mem.remember("Gauge battery is flat")
    agent = mem.agent("scout")
    mem.vote(first, "up")
    assert mem.recall("gauge reads")[0].id == first.id
    for _ in range(50):
        mem.vote(first, "up")
    assert mem.recall("gauge battery")[0].id == exact.id
    assert not mem.vote(second, "down").hidden and mem.vote(second, "down").hidden
    mem.edit(second, why="an old manual")
    assert second.id not in [hit.id for hit in agent.recall("gauge")]
    assert second.id in [hit.id for hit in mem.recall("gauge")]
    assert mem.why_not("gauge", second, agent=agent).reason == "voted down"
    mem.vote(second, "up")
    assert second.id in [hit.id for hit in agent.recall("gauge")]


@pytest.mark.one_store
def test_why_not_gives_each_reason_and_changes_nothing(mem, clock, path):
    atoms = {"other scope": mem.remember("tea elsewhere", scope="b")}
    (atoms["retired"],) = mem.retire(mem.remember("tea retired"))
    atoms["superseded"] = mem.remember("tea superseded")
    mem.remember("green tea", supersedes=atoms["superseded"])
    atoms["expired"] = mem.remember("tea expiring", expires="1h")
    atoms["no match"] = mem.remember("coffee")
    atoms["rank 2"] = mem.remember("black tea")
    clock.advance(hours=2)
    before = mem.recall("green tea").data()
    changes = mem._access.store.driver.connection().raw.total_changes
    found = {
        reason: mem.why_not("green tea", atom, k=1, scope="global")
        for reason, atom in atoms.items()
    }
    assert [explanation.reason for explanation in found.values()] == list(atoms)
    assert "not returned" in repr(found["rank 2"]) and "mk-plus" in found["rank 2"]._repr_html_()
    assert found["rank 2"].score == mem.recall("green tea", scope="global")[1].score
    assert mem._access.store.driver.connection().raw.total_changes == changes
    assert mem.recall("green tea").data() == before


def test_deep_recall_adds_a_part_and_still_sums(hybrid):
    hybrid.capture(chat() + chatter(60))
    hybrid.index()
    hits = hybrid.recall("Which pet did Ben get?", k=60, deep=True)
    assert hits[0].text == "Nice. I adopted a puppy."
    assert all("token match" in hit.parts for hit in hits)
    assert [hit.score for hit in hits] == sorted(
        (sum(h.parts.values()) for h in hits), reverse=True
    )
    assert hybrid.why_not("Which pet did Ben get?", hits[3], deep=True).rank == 4


def test_a_signal_can_be_reweighted(mem):
    mem.capture(chat())
    assert mem.recall("What did Ben adopt?", weights={"speaker": -9})[0].speaker == "Ana"
    assert mem.recall("What did Ben adopt?")[0].speaker == "Ben"


def test_results_are_sequences_frames_and_tables(mem):
    mem.remember("We chose Parquet", source_id="m1")
    hits = mem.recall("choosing parquet")
    assert list(hits.df[["id", "source_id", "rank"]].iloc[0]) == ["a1", "m1", 1]
    assert "We <mark>chose</mark> <mark>Parquet</mark>" in hits._repr_html_()
    assert "We chose Parquet" in repr(hits) and len(hits[:0].df.columns) == len(hits.df.columns)


@pytest.mark.parametrize("embedder", [None, word_embedder()], ids=["keyword", "hybrid"])
@pytest.mark.one_store
def test_a_large_store_ranks_almost_as_if_every_row_were_scored(open_store, embedder):
    memory, turns, rng = open_store(embedder=embedder), chatter(12_000), random.Random(0)
    memory.capture(turns)
    memory.index()
    overlaps = []
    for turn in rng.sample(turns, 40):
        query = " ".join(["What did Ana", *rng.sample(turn["text"].split(), 4)])
        quick, exact = (memory.recall(query, exact=exact) for exact in (False, True))
        overlaps.append(len({hit.id for hit in quick} & {hit.id for hit in exact}) / 10)
    assert np.mean(overlaps) >= 0.95
    far = memory.recall(query, k=900, exact=True)[-1]
    assert memory.why_not(query, far).reason == "rank 900"


@pytest.mark.parametrize("seed", range(4))
def test_an_index_that_follows_changes_ranks_like_a_fresh_one(open_store, seed):
    rng, embed = random.Random(seed), word_embedder()
    warm, writer = open_store(embedder=embed), open_store(embedder=embed)
    turns = chatter(200, seed)
    rng.shuffle(turns)
    writer.capture(turns[:20])

    def any_id(**filters):
        return rng.choice(writer.records(**filters) or [writer.remember("a spare atom")]).id

    steps = [
        lambda: writer.capture([turns.pop() for _ in range(rng.randint(1, 4))]),
        lambda: writer.capture([{"text": rng.choice(turns)["text"], "session": "live"}]),
        lambda: writer.capture([turns[rng.randrange(20)] | {"text": rng.choice(turns)["text"]}]),
        lambda: writer.remember(rng.choice(turns)["text"], key=rng.choice(["k1", "k2", None])),
        lambda: writer.edit(any_id(type="atom"), rng.choice(turns)["text"]),
        lambda: writer.retire(any_id()),
        lambda: writer.restore(any_id(status="retired")),
        lambda: writer.vote(any_id(), rng.choice(["up", "down"])),
        writer.index,
    ]
    for step in range(40):
        rng.choice(steps)()
        if step == 25:
            writer.forget(any_id()).apply()
        query = rng.choice(turns)["text"]
        with open_store(embedder=embed) as fresh:
            expected = {hit.id: hit.score for hit in fresh.recall(query, k=500)}
        assert {hit.id: hit.score for hit in warm.recall(query, k=500)} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(2))
def test_an_index_of_some_scopes_ranks_like_one_of_all(open_store, seed):
    rng, embed, turns = random.Random(seed), word_embedder(), chatter(200, seed)
    narrow, whole = open_store(embedder=embed), open_store(embedder=embed)
    for scope in "abc":
        whole.capture([turns.pop() for _ in range(20)], scope=scope)
        whole.remember(turns.pop()["text"], scope=scope)
    whole.index()
    whole.recall("anything")

    def any_id(**filters):
        return rng.choice(whole.records(**filters)).id

    def rescope():
        atom = whole.get(any_id(type="atom"))
        whole.plan_rescope(atom.id, to="a" if atom.scope == "c" else "c").apply()

    steps = [
        lambda: whole.capture([turns.pop(), turns.pop()], scope=rng.choice("abc")),
        lambda: whole.remember(turns.pop()["text"], scope=rng.choice("abc")),
        lambda: whole.vote(any_id(), "up"),
        lambda: whole.forget(any_id(type="turn")).apply() if rng.random() < 0.3 else None,
        rescope,
    ]
    for step in range(30):
        query, scope = rng.choice(turns)["text"], ["a", "b"][: 1 if step % 2 else 2]
        expected = {hit.id: hit.score for hit in whole.recall(query, k=500, scope=scope)}
        found = {hit.id: hit.score for hit in narrow.recall(query, k=500, scope=scope)}
        assert expected and found == pytest.approx(expected)
        rng.choice(steps)()
    assert {labels.scope for labels in narrow._searcher._loaded.index.labels} == {"a", "b"}
    assert texts(narrow.recall(query, k=500)) == texts(whole.recall(query, k=500))


@given(st.text("ab .\n小", max_size=50), st.integers(1, 90))
def test_chunks_cover_the_text_exactly(unit, times):
    text = unit * times
    pieces = [text[start:end] for start, end in _spans(text)]
    assert "".join(pieces) == text and all(0 < len(piece) <= LONGEST_CHUNK for piece in pieces)


@given(st.integers(0, 3000), st.integers(1, 400), st.floats(0, 1), st.booleans())
def test_highest_agrees_with_sorting(size, count, share, lowest):
    rng = np.random.default_rng(size)
    values, among = rng.integers(0, 200, size), rng.random(size) < share
    expected = sorted(values[among], reverse=not lowest)[:count]
    rows = highest(values, count, among, lowest=lowest)
    assert among[rows].all() and sorted(values[rows], reverse=not lowest) == expected


@pytest.mark.parametrize(
    ("exact", "longer"),
    [
        ("src/app/main.py", "lib/src/app/main.py"),
        ("/api/v1/users", "/api/v1/users/me"),
        ("/etc/hosts", "/backup/etc/hosts"),
        ("config.yaml", "test-config.yaml"),
        ("--force", "--force-with-lease"),
    ],
)
@pytest.mark.one_store
def test_an_identifier_beats_a_longer_one_that_holds_it(mem, exact, longer):
    for name in (exact, longer):
        mem.remember(f"The nightly job depends on {name} to finish")
    for asked in (exact, f"what depends on {exact}?"):
        first, second = mem.recall(asked)
        assert first.id == "a1" and first.parts["exact"] > second.parts.get("exact", 0)


def test_a_month_with_no_year_reaches_into_the_year_before(mem):
    mem.capture([{"text": "We had the boiler repaired", "at": "2026-01-04"}])
    assert mem.recall("Was the boiler repaired in December?")[0].parts["date"] > 0


def test_a_turn_that_moves_away_leaves_no_gap(mem, open_store):
    said = ["Which kettle did you buy?", "hang on, the doorbell rings", "The red one from Oslo"]
    mem.capture([{"text": text, "session": "s"} for text in said], scope="a")
    mem.recall("which kettle", scope="a")
    mem.plan_rescope("t2", to="b").apply()
    warm, fresh = (own.recall("which kettle", scope="a") for own in (mem, open_store()))
    assert [hit.score for hit in warm] == pytest.approx([hit.score for hit in fresh])


def test_why_not_counts_the_hits_of_every_space(mem):
    lab = mem.create_space("canteen")
    for text in ("Lunch is served at noon", "Lunch is served cold on Fridays"):
        mem.remember(text)
    lab.remember("The fridge holds samples, never lunch")
    lab.remember("Where is lunch served? In the canteen")
    for hit in mem.recall("where is lunch served"):
        why = mem.why_not("where is lunch served", hit.id, k=2)
        assert (why.rank, why.returned) == (hit.rank, hit.rank <= 2)
