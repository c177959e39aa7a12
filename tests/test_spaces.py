"""Spaces, promotion and revoking, which work alike in a file and on a server."""

import itertools

import pytest

from memkernel.model.errors import BadInput, Blocked, Denied, NotFound, Stale
from tests.support import is_complete, query, remaining, store_bytes, texts

_names = itertools.count()


@pytest.fixture
def name():
    return f"group{next(_names)}"


@pytest.fixture
def group(mem, name):
    return mem.create_space(name)


def share(mem, name, *records):
    return mem.promote(*records, to=name, why="all of us need it").apply()


def test_writes_go_to_the_personal_space_and_recall_reads_all(mem, group, name):
    mem.remember("My gauge is the red one")
    theirs = group.remember("The gauge is calibrated on Mondays")
    assert texts(mem.records()) == ["My gauge is the red one"]
    hits = mem.recall("when is the gauge calibrated?")
    assert [(hit.rank, hit.space) for hit in hits] == [(1, name), (2, "personal")]
    assert hits[0].id == f"{name}/{theirs.id}" and hits.df["space"][0] == name
    assert [hit.id for hit in group.recall("gauge")] == [theirs.id]
    assert texts(mem.space("personal").recall("gauge")) == ["My gauge is the red one"]
    assert [(s.name, s.records) for s in mem.spaces()] == [("personal", 1), (name, 1)]
    assert mem.status().others == [name] and group.status().space == name


def test_a_hit_from_another_space_is_acted_on_there(mem, group):
    own = mem.remember("Mine stays as it is")
    theirs = group.remember("The gauge is calibrated on Mondays")
    (hit,) = hits = mem.recall("gauge")
    for given in (hit, hit.id, hit.id.upper(), theirs):
        assert mem.get(given).text == theirs.text
    mem.vote(hit, "up")
    mem.retire(hits.df)
    assert not group.records() and mem.restore(hit.id)[0].status == "current"
    batch = mem.confirm(mem.plan_correct({hit.id: "It is calibrated on Fridays"}).code)
    assert texts(group.records()) == ["It is calibrated on Fridays"]
    mem.undo(batch.code)
    with pytest.raises(BadInput, match="one space's at a time"):
        mem.forget(own.id, hit.id)
    with pytest.raises(BadInput, match="in the space"):
        mem.export("some.csv", ids=[hit.id])
    receipt = mem.confirm(mem.forget(hit.id).code)
    assert receipt.erased == [theirs.id] and mem.receipt(receipt.code).hash == receipt.hash
    assert mem.get(own.id) == mem.records()[0] and mem.get(own.id).revision == 1


def test_a_record_is_never_taken_for_another_spaces(mem, group, name):
    for space in (mem, group):
        space.remember(f"An atom of {space.status().space}")
        space.wiki.write("notes", "As it was")
        space.commitments.add("Call back")
    before = mem.records().data()
    atom, page, promise = group.records()
    named = mem.get(f"{name}/{atom.id}")
    assert (
        named.id == mem.vote(named, "up").id == mem.history(named.id)[0].id == f"{name}/{atom.id}"
    )
    assert mem.wiki.write(page, "Changed").id == mem.wiki.read(f"{name}/{page.id}").id
    assert mem.commitments.done(promise)[0].space == name
    for given in (group.records().df, group.recall("atom").df, group.forget(atom).ids):
        assert f", in {name}" in repr(mem.forget(given)) and f", in {name}" in repr(
            mem.plan_retire(given)
        )
    for call in (lambda: mem.export("x.csv", ids=[atom]), lambda: mem.forget("a1").erase(atom)):
        with pytest.raises(BadInput, match=f"in the space {name}"):
            call()
    with pytest.raises(BadInput, match="not a copy"):
        mem.revoke(atom)
    assert mem.records().data() == before
    assert mem.wiki.write("docs/p4", "A path").path == mem.page("docs/p4").path == "docs/p4"


def test_copies_of_copies_are_in_the_preview(mem, group, name):
    wider = mem.create_space(f"{name}-all")
    atom = mem.remember("The zqvalve sticks in frost", scope="project:/home/ana/secret")
    (copy,) = share(mem, name, atom)
    (onward,) = share(mem, f"{name}-all", copy)
    plan = mem.forget(atom)
    assert plan.promoted == [copy.id, onward.id] and copy.scope == "global"
    assert f"{name}-all" in " ".join(plan.apply().checked) and not wider.records()


def test_a_small_space_does_not_outrank_the_answer(hybrid, name):
    group = hybrid.create_space(name)
    hybrid.capture([f"Note {n}: the pump in bay {n} was greased" for n in range(30)])
    answer = hybrid.remember("The ferry to the island leaves at dawn")
    group.remember("The island has a small bakery")
    hybrid.index(progress=False)
    assert hybrid.recall("what time does the boat to the island depart?")[0].id == answer.id
    hits = hybrid.recall("where can I buy bread on the island?")
    assert hits[0].space == name and hits[0].score == pytest.approx(sum(hits[0].parts.values()))


def test_a_space_closes_with_its_store(mem, group, name, open_store):
    with mem.space(name) as same:
        same.remember("Ours")
    with open_store(space=name) as alone:
        assert texts(alone.records()) == ["Ours"]
    assert alone.closed and not mem.closed
    mem.close()
    assert group.closed


def test_names(mem, group, name):
    for bad in ("personal", "global", "two words", "~ana", "x" * 41, name.upper()):
        with pytest.raises(BadInput, match="another"):
            mem.create_space(bad)
    with pytest.raises(NotFound, match=f"Yours are: personal, {name}"):
        mem.space("nowhere")
    with pytest.raises(BadInput, match=f"Use one of: project, host, global, {name}"):
        mem.promote(mem.remember("Tea is at four"), to="nowhere", why="because")


def test_promotion_copies_with_provenance_and_nothing_private(mem, group, name):
    mem.remember("Filler, so that the ids differ")
    private = mem.remember("My own doubt about Parquet")
    atom = mem.remember(
        "We chose Parquet", kind="decision", quote="zqquote", task="mine", tags="io"
    )
    page = mem.wiki.write("decisions/storage", f"See [[{atom.id}]] and [[{private.id}]].")
    plan = mem.promote(atom, page, to=name, why="all of us need it")
    assert not group.records() and f"promote 2 records to {name}" in repr(plan)
    copy, copied_page = (record.at_home() for record in mem.confirm(plan.code))
    assert (copy.text, copy.kind, copy.tags, copy.quote) == (atom.text, "decision", ("io",), None)
    origin = copy.extra["promoted_from"]
    assert (origin["id"], origin["revision"], origin["why"]) == (atom.id, 1, "all of us need it")
    assert copied_page.text == f"See [[{copy.id}]] and \\[[{private.id}]]."
    assert [hit.id for hit in mem.recall("chose", type="atom")] == [atom.id]
    with pytest.raises(Stale, match="already applied"):
        plan.apply()

    mem.edit(atom.id, "We chose Parquet with zstd")
    assert group.get(copy.id).text == "We chose Parquet"
    (updated,) = share(mem, name, atom.id)
    assert (updated.number, updated.revision) == (copy.number, 2) and "zstd" in updated.text
    assert list(mem.promotions().df["copy"]) == [f"{name}/{copy.id}", f"{name}/{copied_page.id}"]


def test_a_promotion_is_refused_whole(mem, group, name):
    atom, page = mem.remember("The gate code is blue"), mem.wiki.write("notes", "Mine")
    plan = mem.promote(atom, page, to=name, why="to share")
    group.wiki.write("notes", "Theirs")
    with pytest.raises(BadInput, match="another page at the path"):
        plan.apply()
    assert not group.records(type="atom") and not mem.promotions()
    plan = mem.promote(atom, to=name, why="to share")
    mem.edit(atom, "The gate code is green")
    with pytest.raises(Stale):
        plan.apply()
    group.forget(phrase="gate code").apply()
    with pytest.raises(Blocked, match=f"forgotten in {name}"):
        mem.promote(atom.id, to=name, why="to share")
    with pytest.raises(BadInput, match="why is empty"):
        mem.promote(atom.id, to=name, why=" ")


def test_what_is_there_already_is_not_copied_or_revoked(mem, group, name):
    theirs, own = group.remember("Tea is at four"), mem.remember("Tea is at four")
    assert [record.id for record in share(mem, name, own)] == [f"{name}/{theirs.id}"]
    with pytest.raises(NotFound, match="no promoted copy"):
        mem.revoke(own)
    with pytest.raises(BadInput, match="not a copy"):
        mem.revoke(f"{name}/{theirs.id}")


def test_revoking_deletes_the_copy_and_allows_another(mem, group, name):
    atom = mem.remember("The zqvalve sticks")
    for named in (lambda copy: atom.id, lambda copy: copy.id):
        (copy,) = share(mem, name, atom)
        plan = mem.revoke(named(copy))
        assert group.recall("zqvalve")
        assert "read back" in repr(mem.confirm(plan.code))
        assert not group.recall("zqvalve") and not group.records(status="all")
        assert not mem.promotions() and mem.get(atom.id).text == atom.text


def test_forgetting_an_original_plans_its_copies(mem, group, name, path):
    atom = mem.remember("Zqines has asthma")
    page = mem.wiki.write("team", "Zqines leads QA. The build runs nightly.")
    copies = [copy.id for copy in share(mem, name, atom, page)]
    group.wiki.section("team", "Later", "Ben added this.")
    plan = mem.forget(phrase="Zqines")
    assert plan.promoted == copies and "2 promoted records" in repr(plan)
    receipt = mem.confirm(plan.code)
    assert is_complete(receipt) and any(f"promoted copies in {name}" in c for c in receipt.checked)
    (left,) = group.records(status="all")
    assert "The build runs nightly." in left.text and "Ben added this." in left.text
    assert b"zqines" not in store_bytes(path).lower() and mem.verify("Zqines").clean
    assert len(group.receipts()) == 1


def test_a_copy_can_be_kept_and_one_made_since_makes_the_plan_stale(mem, group, name):
    atom = mem.remember("The zqvalve sticks in frost")
    plan = mem.forget(atom)
    (copy,) = share(mem, name, atom)
    with pytest.raises(Stale):
        plan.apply()
    receipt = mem.forget(atom).keep(copy.id).apply()
    assert texts(group.records()) == [atom.text] and copy.id in remaining(receipt)[0]
    assert not mem.verify("zqvalve").clean


def test_an_agent_reads_shared_spaces_and_only_proposes_to_them(mem, group, name, path):
    group.remember("The gauge is calibrated on Mondays")
    group.remember("The gauge of another project", scope="other")
    bot = mem.agent("bot")
    (hit,) = bot.recall("gauge")
    assert bot.get(hit.id).text == hit.text and mem.recalls()[0].ids == [hit.id]
    assert "another space" in repr(mem.recalls()[0]) and not group.recalls()
    for write in (
        lambda: bot.retire(hit.id),
        lambda: bot.vote(hit.id, "down"),
        lambda: bot.remember("No", supersedes=hit.id),
        lambda: group.agent("bot").remember("No"),
        lambda: group.agent("bot").capture(["No"]),
        lambda: group.agent("bot").wiki.write("no", "No"),
    ):
        with pytest.raises(Denied, match="a person then decides"):
            write()
    proposal = bot.promote(bot.remember("Frost jams the valve"), to=name, why="it bit us twice")
    assert name in proposal.summary and len(group.records()) == 2
    (copy,) = mem.approve(proposal)
    assert mem.get(copy).text == "Frost jams the valve" and not mem.proposals()
    assert mem.forget(hit.id).apply().agents == ["bot"]


def test_deleting_a_space(mem, group, name, path):
    share(mem, name, mem.remember("Mine too"))
    plan = mem.delete_space(name)
    group.remember("The zqvalve sticks")
    with pytest.raises(Stale):
        plan.apply()
    assert mem.recall("zqvalve")
    mem.confirm(mem.delete_space(name).code)
    assert not mem.recall("zqvalve") and b"zqvalve" not in store_bytes(path)
    assert texts(mem.records()) == ["Mine too"] and not mem.promotions()
    with pytest.raises(Denied, match="is gone"):
        group.records()


def test_each_space_is_backed_up_restored_and_seen_in_the_past_alone(mem, group, name, clock):
    mem.remember("Mine, before")
    group.remember("Ours, before")
    group.backup("ours.db")
    then = clock.time
    clock.advance(hours=1)
    mem.vote(mem.remember("Mine, after"), "up")
    group.remember("Ours, after")
    assert texts(group.at(then).recall("ours")) == ["Ours, before"]
    group.restore("ours.db").apply()
    assert texts(group.records()) == ["Ours, before"]
    assert texts(mem.records()) == ["Mine, before", "Mine, after"]
    assert mem.recall("after")[0].parts["votes"] > 0
    assert "ours.db" in repr(group.forget(phrase="Ours, before").apply())


@pytest.mark.one_store
def test_a_file_has_no_members_and_its_backup_holds_every_space(mem, group, path):
    for call in (group.members, group.grants, lambda: group.add_member("ben")):
        with pytest.raises(BadInput, match="whoever can read the file"):
            call()
    atom = group.remember("The zqvalve sticks in frost")
    mem.backup("all.db")
    assert query("all.db", "SELECT text FROM records") == [(atom.text,)]
    assert "all.db" in remaining(group.forget(atom).apply())[0]
