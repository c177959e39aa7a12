import subprocess
from datetime import UTC, datetime

import pytest

from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.model.scopes import normalised_origin
from tests.support import texts


def statuses(mem):
    return {atom.text: atom.status for atom in mem.records(status="all")}


def test_every_option_is_kept(mem):
    atom = mem.remember(
        "We chose Parquet",
        kind="Decision",
        key="storage format",
        why="CSV filled the card",
        tags="storage, Q4",
        scope="lab",
        at="2026-10-01",
        expires="7d",
        stated_by="external",
        quote="go with Parquet",
        source="minutes",
        source_id="m1",
    )
    kept = mem.get(atom.id).data()
    assert kept == {name: atom.data()[name] for name in kept}
    assert (kept["kind"], kept["tags"], kept["actor"]) == ("decision", ("storage", "Q4"), "person")
    assert kept["expires"] == datetime(2026, 11, 9, 12, tzinfo=UTC)


def test_repeating_a_statement_returns_the_existing_atom(mem):
    first = mem.remember("Ines likes green tea")
    again = mem.remember("  ines likes  GREEN tea.")
    assert (again.id, again.outcome, again.revision) == (first.id, "known", 1)
    assert mem.remember("Green tea is what Ines likes").id != first.id
    assert mem.remember("Ines likes green tea", scope="other").id != first.id


def test_repeating_adds_details_and_never_shortens_a_life(mem):
    atom = mem.remember("Deploys need a review", tags=["ops"])
    again = mem.remember("Deploys need a review", tags=["ci"], why="an outage", expires="1h")
    assert (again.id, again.outcome) == (atom.id, "updated")
    assert (again.tags, again.why, again.expires) == (("ops", "ci"), "an outage", None)


def test_an_agent_repeating_a_one_off_does_not_make_it_permanent(mem):
    mem.remember("Reply only OK", expires="1h")
    assert mem.agent("scout").remember("Reply only OK").expires is not None


def test_likeness_never_merges(hybrid):
    pairs = [
        ("Dose is 5 mg", "Dose is 50 mg"),
        ("Ines is allergic", "Ines is not allergic"),
        ("Ines owes Tomas", "Tomas owes Ines"),
        ("uses C++", "uses C#"),
        ("Area is 10² m", "Area is 102 m"),
        ("run git add .", "run git add"),
        ("offset is -5", "offset is 5"),
    ]
    outcomes = [hybrid.remember(text).outcome for pair in pairs for text in pair]
    assert outcomes == ["stored"] * 14


def test_a_key_is_confirmed_contested_and_picked(mem):
    csv = mem.remember("CSV", key="storage format")
    assert mem.remember("csv", key="Storage Format").outcome == "confirmed"
    parquet = mem.remember("Parquet", key="storage format")
    assert (parquet.outcome, [other.id for other in parquet.others]) == ("conflict", [csv.id])
    assert statuses(mem) == {"CSV": "contested", "Parquet": "contested"}
    assert mem.remember("CSV", key="storage format").status == "contested"
    assert len(mem.recall("storage format")) == 2
    mem.pick(parquet)
    assert statuses(mem) == {"CSV": "superseded", "Parquet": "current"}


def test_one_value_under_two_keys_and_one_key_in_two_scopes_do_not_meet(mem):
    mem.remember("yes", key="likes tea")
    mem.remember("yes", key="likes coffee")
    mem.remember("no", key="likes tea", scope="ben")
    assert [atom.status for atom in mem.records()] == ["current"] * 3


def test_an_older_observation_is_stale(mem):
    mem.remember("Oslo", key="city", at="2026-06-01")
    old = mem.remember("Porto", key="city", at="2026-01-01")
    assert (old.outcome, old.status, old.valid_until.month) == ("stale", "superseded", 6)
    assert mem.remember("Porto", key="city", at="2026-01-01").id == old.id
    mem.remember("Oslo", key="city", at="2026-09-01")
    assert mem.remember("Bergen", key="city", at="2026-08-01").outcome == "stale"
    assert texts(mem.recall("city")) == ["Oslo"]


def test_a_correction_supersedes_every_value_and_keeps_history(mem, clock):
    mem.remember("CSV", key="format")
    mem.remember("JSON", key="format")
    clock.advance(days=1)
    fixed = mem.remember("Parquet", key="format", correct=True)
    assert statuses(mem) == {"CSV": "superseded", "JSON": "superseded", "Parquet": "current"}
    assert {other.valid_until for other in fixed.others} == {clock()}
    assert mem.remember("Parquet", key="format", correct=True).id == fixed.id


def test_a_chain_of_corrections_recalls_only_its_end(either):
    first = either.remember("Ines works at Norvik", kind="event", scope="people")
    second = either.remember("Ines works at Altamar", supersedes=first)
    third = either.remember("Ines works at Brightwell", supersedes=second.id)
    assert (third.kind, third.scope) == ("event", "people")
    assert texts(either.recall("Ines works")) == ["Ines works at Brightwell"]
    assert {revision.id for revision in either.history(first)} == {first.id, second.id, third.id}
    assert either.remember("Ines works at Altamar", supersedes=first).id == second.id
    with pytest.raises(Stale, match=f"Supersede {second.id} instead"):
        either.remember("Ines works at Dunmore", supersedes=first)


def test_superseding_can_be_undone_and_stays_within_a_scope(mem):
    old = mem.remember("Ines is CFO")
    mem.remember("Ines runs the wiki", supersedes=old)
    assert mem.restore(old)[0].valid_until is None
    assert len(mem.records()) == 2
    with pytest.raises(BadInput, match="this scope"):
        mem.remember("Reply only OK", scope="debug", supersedes=old)
    assert len(mem.records(status="all")) == 2


def test_an_edit_from_a_stale_revision_fails(mem):
    atom = mem.remember("The gate code is short")
    assert mem.edit(atom, "The gate code is long").revision == 2
    with pytest.raises(Stale, match="revision 2, not 1"):
        mem.edit(atom, "The gate code is lost")
    with pytest.raises(Stale):
        mem.edit(atom.id, why="no reason", revision=1)
    assert texts(mem.history(atom)) == ["The gate code is short", "The gate code is long"]
    assert not mem.recall("short")


def test_editing_a_key_settles_the_old_and_the_new(mem):
    mem.remember("CSV", key="input")
    other = mem.remember("Parquet", key="input")
    mem.edit(other, key="output")
    assert set(statuses(mem).values()) == {"current"}


def test_retire_and_restore_keep_ids_and_dates(mem, clock):
    atoms = [mem.remember(f"batch fact {n}", source="run-17") for n in range(3)]
    clock.advance(days=1)
    mem.retire(mem.records(source="run-17"))
    assert not mem.recall("batch fact")
    (back,) = mem.restore(atoms[0].id)
    assert (back.id, back.at, back.status) == (atoms[0].id, atoms[0].at, "current")
    assert len(mem.forget(phrase="batch fact").apply().erased) == 3
    with pytest.raises(NotFound, match="forgotten"):
        mem.restore(atoms[1])


def test_retiring_a_rival_settles_a_key_and_restoring_contests_it(mem):
    mem.remember("CSV", key="format")
    rival = mem.remember("Parquet", key="format")
    mem.retire(rival)
    assert statuses(mem)["CSV"] == "current"
    mem.restore(rival)
    assert set(statuses(mem).values()) == {"contested"}


def test_one_bad_id_changes_nothing(mem):
    atom = mem.remember("stays current")
    with pytest.raises(NotFound, match="t1"):
        mem.retire(atom, "t1")
    assert mem.get(atom).status == "current"


def test_an_atom_expires(mem, clock):
    mem.remember("Reply only OK", scope="debug", expires="1h")
    assert not mem.recall("reply", scope="global")
    clock.advance(minutes=59)
    assert mem.recall("reply")
    clock.advance(minutes=2)
    assert not mem.recall("reply") and not mem.records()
    assert len(mem.records(status="all")) == 1
    assert mem.remember("Reply only OK", scope="debug").outcome == "stored"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (None, {}, "must be text"),
        pytest.param("x" * 4_000_001, {}, "limit is 4,000,000", id="long"),
        ("x", {"kind": "rumour"}, "Use one of: fact"),
        ("x", {"scope": ""}, "empty"),
        ("x", {"expires": "2020-01-01"}, "already past"),
        ("x", {"at": "banana"}, "not a time|lacks"),
        ("x", {"correct": True}, "needs a key"),
        ("x", {"actor": "person"}, "Unknown option 'actor'"),
        ("x", {"tags": [3]}, "must be text"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(mem, text, options, message):
    with pytest.raises(BadInput, match=message):
        mem.remember(text, **options)
    assert not mem.records(status="all")


def test_text_that_no_database_holds_is_still_stored(mem):
    assert mem.remember("half \ud83d and nul \0 and 🙂\u2028").text == "half � and nul � and 🙂"


def repository(folder, origin=None):
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", folder], check=True)
    if origin:
        subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)
    return folder


def test_projects_are_told_apart_by_their_whole_path(open_store, tmp_path, monkeypatch):
    scopes = set()
    for name in ("work/app", "home/app", "研究", "日记"):
        monkeypatch.chdir(repository(tmp_path / name))
        memory = open_store()
        monkeypatch.chdir(tmp_path)
        scopes.add(memory.remember("same words").scope)
    assert len(scopes) == 4
    assert open_store().remember("outside any project").scope == "global"


def test_a_project_is_its_origin_without_credentials(open_store, tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path / "clone", "https://me:s3cret@Example.com/Lab/Tides.git"))
    assert open_store().remember("a note").scope == "project:example.com/lab/tides"


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:lab/tides.git",
        "ssh://git@example.com:2222/lab/tides",
        "https://token@example.com/lab/tides/",
        "https://me:p@ss/word@example.com/lab/tides.git?x=1",
    ],
)
def test_every_spelling_of_an_origin_is_one_project(url):
    assert normalised_origin(url) == "example.com/lab/tides"
