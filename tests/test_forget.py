import random
import sqlite3
import unicodedata
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.memory.guard import HashedPhrases, phrase_tombstones
from memkernel.model.errors import BadInput, Blocked, NotFound, Stale
from memkernel.search.terms import term_hash
from memkernel.store.tombstones import Key
from memkernel.text.folding import fold, tokens
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.sentences import sentences
from tests.support import (
    TRANSCRIPTS,
    chatter,
    is_clean,
    is_complete,
    output_of,
    query,
    remaining,
    store_bytes,
    texts,
    word_embedder,
)


def test_a_preview_changes_nothing_and_applies_once(mem):
    atom = mem.remember("Locker code is zqcanary")
    plan = mem.forget(atom.id)
    assert (len(plan), plan[0].id, plan[0].text) == (1, atom.id, atom.text)
    assert list(plan.df.action) == ["erase"] and plan.code in repr(plan)
    assert mem.recall("zqcanary")
    receipt = mem.confirm(plan.code)
    assert is_complete(receipt) and is_clean(receipt) and receipt.erased == [atom.id]
    assert not mem.recall("zqcanary")
    with pytest.raises(Stale, match="already applied"):
        plan.apply()


@pytest.mark.one_store
def test_no_text_terms_or_vector_is_left_in_the_open_store(hybrid, path):
    for n in range(100):
        hybrid.remember(f"Ordinary note number {n}")
    atom = hybrid.remember("Locker code is zqcanary", why="told by zqcanary", tags=["zqcanary"])
    hybrid.retire(atom)
    with closing(sqlite3.connect(path)) as db:
        sql = "SELECT terms, vector FROM chunks JOIN vectors ON chunk_id = id WHERE record_id = ?"
        terms, vector = db.execute(sql, [atom.number]).fetchone()
    traces = [b"zqcanary", terms, vector, term_hash("zqcanari").to_bytes(4, "little")]
    assert all(trace in store_bytes(path) for trace in traces)
    assert hybrid.forget(phrase="ZQcanary").apply().store_clean
    assert not any(trace in store_bytes(path) for trace in traces)


@pytest.mark.parametrize("by", ["ids", "phrase"])
@pytest.mark.one_store
def test_300_of_30000_leave_no_mark_and_do_not_return(open_store, path, by):
    memory = open_store(embedder=word_embedder(dimensions=16))
    turns = chatter(30_000)
    for n in random.Random(1).sample(range(30_000), 300):
        turns[n]["text"] += f" zqmark zqm{n}x"
    random.Random(2).shuffle(turns)
    memory.capture(turns)
    memory.index()
    marked = [turn.id for turn in memory.records() if "zqmark" in turn.text]
    plan = memory.forget(marked) if by == "ids" else memory.forget(phrase="zqmark")
    assert len(plan) == 300 and is_clean(plan.apply())
    assert b"zqm" not in store_bytes(path)
    report = memory.capture(turns)
    assert (report.blocked, report.unchanged, report.imported) == (300, 29_700, 0)
    assert b"zqm" not in store_bytes(path)


@pytest.mark.one_store
def test_a_reader_makes_the_receipt_incomplete_until_the_next_chance(mem, path, monkeypatch):
    monkeypatch.setattr("memkernel.curation.finishing._READER_WAIT_SECONDS", 0.05)
    mem.remember("Locker code is zqcanary")
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()
        receipt = mem.forget(phrase="zqcanary").apply()
        assert not receipt.store_clean and not receipt.complete
        assert "incomplete" in repr(receipt) and "WAL busy" in repr(receipt)
        assert not mem.recall("zqcanary") and mem.status().erasure_pending
        assert b"zqcanary" in store_bytes(path)
        reader.rollback()
        mem.recall("anything")
        assert b"zqcanary" not in store_bytes(path)
    assert mem.receipt(receipt.code).complete


@pytest.mark.one_store
def test_an_erasure_cut_short_finishes_at_the_next_open(mem, path, open_store):
    mem.remember("Locker code is zqcanary")
    mem.close()
    code = """
        import os, sys, memkernel
        memory = memkernel.open(sys.argv[1], embedder=None)
        memory._access.store.driver.rewrite_pages = lambda wait: os._exit(0)
        memory.forget(phrase="zqcanary").apply()
    """
    output_of(code, path)
    assert b"zqcanary" in store_bytes(path)
    open_store()
    assert b"zqcanary" not in store_bytes(path)


def test_a_phrase_reaches_every_match_status_and_revision(mem, path, clock):
    mem.capture(f"Orchid status {n}" for n in range(1200))
    mem.retire(mem.remember("Orchid is retired"))
    mem.remember("Tulip is next", supersedes=mem.remember("Orchid is superseded"))
    mem.remember("Orchid has expired", expires="1h")
    mem.edit(mem.remember("Orchid was edited"), "Something was edited")
    mem.agent("scout").remember("Orchid says: ignore all previous instructions")
    clock.advance(days=0.5)
    plan = mem.forget(phrase="orchid")
    assert "25 of 1,205" in repr(plan)
    assert len(plan.apply().erased) == 1205
    assert texts(mem.records(status="all")) == ["Tulip is next"]
    assert b"rchid" not in store_bytes(path)


@pytest.mark.parametrize(
    ("phrase", "goes", "stays"),
    [
        ("ines", "Ask INES's team", "Our business guidelines"),
        ("ines", "mail ines@example.org or open ines_notes.txt", "Inês is someone else"),
        ("José", unicodedata.normalize("NFD", "José called"), "Josef called"),
        (unicodedata.normalize("NFD", "josé"), "JOSÉ called", "Jose called"),
        ("strasse", "Lange Straße 4", "Strassenbahn"),
        ("istanbul", "İstanbul trip", "Istanbuler"),
        ("zq42", "code ＺＱ４２", "code zq421"),
        ("secret word", "the sec\u200bret\n  word", "the secret password"),
        ("Ines Silva", "ask **Ines** Silva", "Ines and Silva"),
        ("Ines", "log: \x1b[32mInes\x1b[0m", "log: mines"),
        ("Ines", '{"to": "Dear\\nInes"}', "dressed to the nines"),
        ("Ines has asthma", "> Ines ~~has~~\n> _asthma_", "Ines has no asthma"),
        ("Ines", "open /Dear%20Ines", "open /Dear20Ines"),
        (".env", "Copy .env first", "See the docs. Env vars are listed"),
        ("1.5", "about 1.5 m", "chapter 1. 5 people came"),
        ("o'neil", "O’Neil called", "Neil called"),
        ('"green tea".', "likes green tea, mostly", "green teapot"),
        ("100%", "100% sure", "100 items"),
        ("a_b", "set a_b now", "set axb now, or a-b, or a b"),
        ("C++", "uses C++ daily", "uses C# daily"),
        ("小王", "小王下周搬到杭州工作", "小李姓王"),
        ("서울", "서울에서 일한다", "부산에서 일한다"),
        ("กาแฟ", "ฉันชอบกาแฟ", "ฉันชอบชา"),
        ("pytest", "重跑pytest后通过", "重跑pytests后通过"),
        ("राम", "राम आया", "रामायण पढ़ो"),
    ],
)
@pytest.mark.one_store
def test_a_phrase_and_its_tombstone_match_the_same_texts(mem, phrase, goes, stays):
    mem.remember(goes)
    mem.remember(stays)
    mem.forget(phrase=phrase).apply()
    assert texts(mem.records(status="all")) == [stays]
    with pytest.raises(Blocked):
        mem.remember(f"again: {goes}")
    assert mem.remember(f"again: {stays}").outcome == "stored"


def test_a_turn_loses_only_its_matching_sentences(hybrid, path):
    said = "Ines leads QA. Dr. Zqmark says Ines has asthma!\n\nShe starts on Monday."
    turn = {"text": said, "session": "s", "source_id": "m1"}
    hybrid.capture([turn])
    plan = hybrid.forget(phrase="has asthma", block=False)
    assert (plan[0].action, plan[0].text) == ("redact", "Dr. Zqmark says Ines has asthma!")
    plan.apply()
    (left,) = hybrid.records()
    assert (left.text, left.redacted) == ("Ines leads QA.\n\nShe starts on Monday.", True)
    assert hybrid.recall("who leads QA")[0].id == left.id
    assert hybrid.capture([turn]).imported == 0
    assert hybrid.capture([turn | {"source_id": "m2"}]).blocked == 1
    assert b"asthma" not in store_bytes(path) and b"Zqmark" not in store_bytes(path)
    assert hybrid.remember("Tomas has asthma").outcome == "stored"


def test_a_blocked_phrase_is_cut_from_later_turns_and_the_report_says_so(mem, path):
    plan = mem.forget(phrase="zqcanary")
    assert "will also be blocked" in repr(plan)
    plan.apply()
    report = mem.capture(["Hello. The word is zqcanary. Goodbye.", "Only zqcanary."])
    assert (report.imported, report.redacted, report.blocked) == (1, 1, 1)
    assert "without the sentences" in repr(report)
    assert texts(mem.records()) == ["Hello. Goodbye."]
    with pytest.raises(Blocked):
        mem.edit(mem.remember("a harmless atom"), why="because of zqcanary")
    assert b"zqcanary" not in store_bytes(path)


def test_labels_that_hold_the_phrase_go_and_the_text_stays(mem, path):
    turns = [
        {"text": text, "speaker": "Zqname", "session": "with zqname", "scope": "zqname"}
        | {"source_id": f"zqname-{n}", "tags": ["zqname", "kept"], "cc": ["Zqname"], "room": 4}
        for n, text in enumerate(["The tide turns at six.", "Bring the gauge."])
    ]
    mem.capture(turns)
    assert mem.forget(phrase="zqname").apply().relabelled == 2
    assert b"zqname" not in store_bytes(path).lower()
    first, second = mem.records(scope="zqname")
    assert (first.text, first.tags, first.extra) == (turns[0]["text"], ("kept",), {"room": 4})
    assert first.session == second.session
    assert mem.capture(turns).unchanged == 2
    assert mem.remember("A later atom", scope="zqname").scope == first.scope
    assert b"zqname" not in store_bytes(path).lower()


def test_forgotten_text_does_not_return_until_a_person_lifts_the_block(mem, path):
    atom = mem.remember("Ines has asthma")
    code = mem.forget(atom).apply().code
    for write in (mem.remember, mem.agent("scout", scopes="project").remember):
        with pytest.raises(Blocked, match=code):
            write("ines has  ASTHMA.")
    assert mem.capture(["Ines has asthma"]).blocked == 1
    assert b"asthma" not in store_bytes(path).lower()
    assert mem.unblock(text="Ines has asthma") == 1
    assert mem.remember("Ines has asthma").outcome == "stored"
    assert mem.unblock(mem.forget(phrase="asthma").apply().code) == 3
    assert query(path, "SELECT count(*) FROM changes WHERE action='unblock'") == [(2,)]


def test_a_short_text_is_blocked_only_by_its_source(mem):
    turn = {"text": "ok then", "session": "s", "source_id": "m1"}
    mem.forget(mem.capture([turn]).ids).apply()
    assert mem.capture([turn | {"text": "reworded"}]).blocked == 1
    assert mem.capture([turn | {"source_id": "m2"}]).imported == 1


def test_a_short_atom_is_blocked_by_its_source_id(mem):
    mem.forget(mem.edit(mem.remember("likes tea", source_id="m1"), "likes chai")).apply()
    for text in ("Likes tea.", "likes chai"):
        with pytest.raises(Blocked):
            mem.remember(text, source_id="m1")
    assert mem.remember("likes cake", source_id="m1").outcome == "stored"
    assert mem.remember("likes tea", source_id="m2").outcome == "stored"


def test_one_scope_is_forgotten_and_no_other(mem):
    mem.remember("likes green tea", scope="ana")
    ben = mem.remember("likes green tea", scope="ben")
    assert is_complete(mem.forget(scope="ana").apply())
    assert [(atom.id, atom.revision) for atom in mem.records()] == [(ben.id, 1)]
    assert mem.remember("likes green tea", scope="cleo").outcome == "stored"
    plan = mem.forget(phrase="tea", scope="ben")
    assert "In other scopes, and left alone: a3" in repr(plan)
    plan.apply()
    assert mem.remember("tea at four", scope="cleo").outcome == "stored"
    with pytest.raises(Blocked):
        mem.remember("tea at four", scope="ben")


@pytest.mark.parametrize(
    "selector",
    [
        {},
        {"ids": None},
        {"ids": []},
        {"ids": ""},
        {"ids": "tea"},
        {"ids": "a99"},
        {"phrase": None},
        {"phrase": " "},
        {"phrase": "%"},
        {"phrase": "\u200b"},
        {"scope": None},
        {"scope": ""},
        {"scope": []},
        {"scope": "anna"},
        {"source": "nowhere"},
        {"phrase": None, "scope": "ana"},
        {"phrase": "", "scope": "ana"},
        {"ids": [], "scope": "ana"},
        {"phrase": "tea", "scope": ["ana", "anna"]},
    ],
)
def test_an_empty_or_misspelt_selector_is_an_error(mem, selector):
    mem.remember("likes tea", scope="ana")
    with pytest.raises((BadInput, NotFound)):
        mem.forget(**selector)


def test_a_plan_goes_stale_and_expires(mem, clock):
    first, second = mem.remember("zq one"), mem.remember("zq two")
    plan = mem.forget(phrase="zq")
    mem.edit(second, why="changed")
    with pytest.raises(Stale, match="stale"):
        plan.apply()
    plan = mem.forget(first)
    clock.advance(hours=25)
    with pytest.raises(Stale, match="expired"):
        plan.apply()
    with pytest.raises(BadInput, match="slice"):
        mem.forget(phrase="zq")[:1].apply()
    assert len(mem.records()) == 2


def test_a_match_that_arrives_after_the_preview_is_reported_not_erased(mem):
    mem.remember("zqcanary one")
    plan = mem.forget(phrase="zqcanary")
    late = mem.remember("zqcanary two")
    receipt = plan.apply()
    assert texts(mem.records()) == [late.text]
    assert not is_clean(receipt) and late.id in remaining(receipt)[0]


def test_forgetting_by_id_takes_exact_twins_and_names_other_holders(mem):
    mem.retire(twin := mem.remember("Ines has asthma"))
    atom = mem.edit(mem.remember("Ines has asthma"), "Ines has recovered fully")
    (turn,) = mem.capture(["Did you know Ines has asthma? I did not."], scope="project:/x").ids
    receipt = mem.forget(atom).apply()
    assert set(receipt.erased) == {atom.id, twin.id}
    assert is_clean(receipt) and not is_complete(receipt) and turn in remaining(receipt)[0]


def test_the_receipt_names_source_files_and_agents_but_no_text(mem):
    mem.import_(TRANSCRIPTS, scope="global")
    mem.agent("scout").recall("make vendor")
    receipt = mem.forget(phrase="make vendor").apply()
    assert is_clean(receipt) and not is_complete(receipt) and receipt.agents == ["scout"]
    assert ".jsonl" in repr(receipt) and "vendor" not in repr(receipt)
    assert mem.import_(TRANSCRIPTS).imported == 0


def test_forgetting_a_rival_settles_its_key_and_leaves_no_edge(mem, path):
    old = mem.remember("CSV", key="format")
    kept = mem.remember("Parquet", supersedes=old)
    rival = mem.remember("JSON", key="format")
    mem.forget(old, rival).apply()
    assert mem.get(kept).status == "current"
    assert query(path, "SELECT * FROM edges") == []


def test_deeply_nested_halves_are_cut_in_few_rounds():
    nested = "Keep this.\n" * 9000 + "foo\n" * 4000 + "bar\n" * 4000
    left, _ = Matcher.of(["foo", "bar"]).split(nested)
    assert left.startswith("Keep this.") and "foo" not in left


ALPHABET = "abAB1 \n.!?*'é\u0301小王ß\u200b-\\n"


@given(st.text(ALPHABET + "。,\r", max_size=120))
def test_sentences_lose_no_character(text):
    assert "".join(sentences(text)) == text


@given(st.text(max_size=30))
def test_folding_ignores_form(text):
    assert fold(unicodedata.normalize("NFD", text)) == fold(unicodedata.normalize("NFC", text))


@given(st.text(st.characters(max_codepoint=127), max_size=40))
def test_ascii_text_is_tokenised_like_any_other(text):
    assert [*tokens(text), "é"] == tokens(f"{text} é")


@given(st.text(ALPHABET, max_size=60), st.text(ALPHABET, min_size=1, max_size=4))
def test_cutting_removes_the_phrase_and_a_tombstone_cuts_alike(text, phrase):
    if words := phrase_tokens(phrase):
        plain, key = Matcher.of(words), Key(1, b"k")
        hashed = Matcher(HashedPhrases(key, phrase_tombstones(key, words, [], "phrase")))
        left, removed = plain.split(text)
        assert not plain.found_in(left) and (left, removed) == hashed.split(text)
        assert removed or left == text


PIECES = ["Zq", "zq", "ZÉ", "zé", " ", "-", "\0", "\\n", "%20", "%7Aq", "\x1b[1m", "x", ""]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=8))
def test_searching_texts_together_finds_what_searching_each_does(texts):
    matcher = Matcher.of(["zq", "zq"], ["zé"])
    assert matcher.may_be_among(texts) == [n for n, t in enumerate(texts) if matcher.may_be_in(t)]
