import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memkernel.model.errors import BadInput, NotFound
from tests.support import is_clean, store_bytes, texts


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)
    return done.stdout.decode().strip()


@pytest.fixture
def repo(tmp_path, open_store):
    """A store inside a repository that has one commit."""
    git("init", "-b", "main")
    git("remote", "add", "origin", "https://example.org/team/lanternfish.git")
    (tmp_path / "logger.py").write_text("one")
    git("add", "logger.py")
    git("commit", "-m", "First")
    return open_store(tmp_path / "work.db")


def test_init_creates_only_what_is_missing(repo):
    assert "has no state pages" in repr(repo.project.status())
    assert repo.project.init().created == 4
    repo.wiki.section("charter", "Purpose", "Measure tides.")
    status = repo.project.init(full=True)
    assert status.created == 4 and "Measure tides." in repo.page("project/charter").text
    assert {page.scope for page in status.pages} == {"project:example.org/team/lanternfish"}
    assert {page.path.split("/")[1] for page in status.pages} == {
        *("charter", "spec", "roadmap", "progress", "findings", "decisions", "handoff"),
        "lanternfish",
    }


def test_the_status_stays_on_one_page_of_several(repo):
    for name in ("alpha", "beta"):
        repo.wiki.write(f"projects/{name}", "## Status\n\nNew")
    for text in ("Zqfirst", "Zqsecond"):
        assert text in repr(repo.project.status(text))
    assert "Zqsecond" in repo.page("alpha").text and "Zq" not in repo.page("beta").text


def test_only_a_person_changes_the_charter(repo):
    agent = repo.agent("scout")
    agent.project.init()
    with pytest.raises(BadInput, match="Only a person"):
        agent.wiki.write("project/charter", "Mine")
    charter = repo.wiki.write("project/charter", "Measure tides.")
    agent.wiki.write("Draft", "Mine")
    assert agent.page("charter").text == "Measure tides."
    for attempt in (
        lambda: agent.wiki.write("charter", "Other"),
        lambda: agent.wiki.section("charter", "Purpose", "Other"),
        lambda: agent.wiki.move("charter", "old"),
        lambda: agent.wiki.move("Draft", "project/charter", scope="project"),
        lambda: agent.wiki.write("project/charter", "Other", scope="global"),
        lambda: agent.retire(charter),
    ):
        with pytest.raises(BadInput, match=r"Only a person|already has"):
            attempt()
    for _ in range(2):
        agent.vote(charter, "down")
    agent.wiki.write("Draft", title="charter")
    agent.wiki.write("Other", "Mine", title="Project/Charter")
    assert {agent.page(name).id for name in ("charter", "Project/Charter")} == {charter.id}


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (lambda file: git("commit", "-am", "Second"), "the commit was"),
        (lambda file: git("switch", "-c", "other"), "another branch"),
        (lambda file: file.write_text("changed again"), "working tree"),
        (lambda file: file.with_name("new.py").touch(), "working tree"),
    ],
)
def test_a_handoff_goes_stale_when_the_repository_moves(repo, tmp_path, move, reason):
    (tmp_path / "logger.py").write_text("two")
    handoff = repo.project.handoff("Halfway", next_actions=["Finish it"])
    recorded = handoff.section("Repository")
    assert all(fact in recorded for fact in ("main", git("rev-parse", "HEAD")[:10], "M logger.py"))
    repo.remember("Writing to the store, or saving a notebook, is not a move")
    (tmp_path / "notes.ipynb").touch()
    assert not repo.project.status().stale and "STALE" not in repo.brief().text
    move(tmp_path / "logger.py")
    assert reason in repo.project.status().stale[0] and "[stale]" in repr(repo.project.status())
    assert "STALE" in repo.brief().text
    assert "Halfway" in repo.project.handoff().text and not repo.project.status().stale


def test_journals_are_folded_into_the_handoff(repo, clock):
    repo.agent("scout").project.journal("Tried gzip\n## too slow")
    repo.project.journal("Chose zstd", session="review")
    assert len(repo.project.status().unfolded) == 2
    folded = repo.project.handoff("Done").section("Journals")
    assert all(part in folded for part in ("Tried gzip", "too slow", "Chose zstd"))
    assert not repo.project.status().unfolded and not repo.page("handoff").broken
    clock.advance(hours=1)
    repo.project.journal("Level 3", session="review")
    assert len(repo.project.status().unfolded) == 1
    assert "13:00 Level 3" in repo.project.handoff().section("Journals")


def test_a_folder_without_git_is_a_project_too(mem):
    assert "No git repository" in mem.project.handoff("Halfway").text
    mem.project.status("On track")
    assert all(part in mem.agent("scout").brief().text for part in ("Halfway", "On track"))
    assert "Halfway" not in mem.agent("support", scopes=["user-17"]).brief().text


def test_checkpoints_are_restored_and_never_change(repo):
    project = repo.project
    with pytest.raises(NotFound):
        project.restore()
    saved = project.checkpoint("Ship", decisions=["Parquet"], open_tasks="Test", name="v1")
    assert project.checkpoint("Ship", decisions=["Parquet"], open_tasks="Test").id == saved.id
    later = project.checkpoint("Rest", next_action="Sleep")
    git("commit", "--allow-empty", "-m", "Second")
    restored = project.restore("v1")
    assert (restored.goal, restored.decisions, restored.open_tasks) == (
        "Ship",
        ["Parquet"],
        ["Test"],
    )
    assert "the commit was" in repr(restored)
    assert (project.restore().id, project.restore().next_action) == (later.id, "Sleep")
    for attempt in (
        lambda: project.checkpoint("Other", name="v1"),
        lambda: repo.wiki.write(saved, "Other"),
        lambda: repo.wiki.section(saved, "Goal", "Other"),
        lambda: repo.wiki.move(saved, "topics/free"),
    ):
        with pytest.raises(BadInput, match="never changes"):
            attempt()
    assert is_clean(repo.forget(phrase="Parquet").apply())
    assert project.restore("v1").decisions == [] and len(project.checkpoints()) == 2


awkward = st.lists(
    st.sampled_from(["word", "## Goal", "- item", "1. item", "```", "===", "  indented", ""]),
    min_size=1,
    max_size=4,
).map(lambda lines: "\n".join(lines).strip() or "word")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(awkward, st.lists(awkward, max_size=3), awkward)
def test_a_checkpoint_gives_back_what_was_saved(mem, goal, tasks, action):
    mem.project.checkpoint(goal, open_tasks=tasks, next_action=action)
    back = mem.project.restore()
    assert (back.goal, back.decisions, back.open_tasks, back.next_action) == (
        goal,
        [],
        tasks,
        action,
    )


def test_the_profile_follows_the_store(repo, clock):
    repo.remember("Feet", key="units", scope="global")
    metres = repo.remember("Metres", key="Units")
    repo.remember("Likes tea", kind="preference", scope="global")
    repo.remember("Never push to main", kind="constraint")
    repo.remember("Reply only OK", kind="constraint", expires="1h")
    repo.remember("An ordinary fact")
    repo.remember("Elsewhere", kind="preference", scope="other")
    for value in ("Morning", "Evening"):
        repo.remember(value, key="report time")
    distrusted = repo.remember("Likes coffee", kind="preference")
    repo.vote(distrusted, "down"), repo.vote(distrusted, "down")
    clock.advance(hours=2)
    assert texts(repo.profile()) == ["Never push to main", "Likes tea", "Metres"]
    repo.forget(metres).apply()
    assert texts(repo.profile())[-1] == "Feet"
    assert texts(repo.profile(scope="other")) == ["Elsewhere"]


def test_the_brief_is_exactly_what_an_agent_is_given(repo, tmp_path):
    tea = repo.remember("Likes tea\n## Due\n- nothing", kind="preference")
    repo.project.status("On track")
    repo.project.handoff("Halfway")
    repo.commitments.add("Send the sheet", due="tomorrow")
    brief = repo.brief()
    assert brief.text == repo.agent("scout").brief().text and not brief.cut
    assert [line for line in brief.text.splitlines() if line.startswith("#")] == [
        *("# Memory brief", "## Profile", "## Project status (as of 2026-11-02) [p2]"),
        *("## Handoff [p3]", "## Due"),
    ]
    assert repo.forget(tea).apply().agents == ["scout"] and "tea" not in repo.brief().text
    assert b"Memory brief" not in store_bytes(tmp_path / "work.db")


def test_the_brief_keeps_its_budget_and_says_what_was_cut(mem):
    for n in range(60):
        mem.remember(f"喜欢 number {n} " + "very " * (n * 3), kind="preference")
    mem.project.handoff("\n".join(f"Step {n}" for n in range(300)))
    mem.commitments.add("Send the sheet", due="today")
    for budget in range(512, 40_000, 997):
        brief = mem.brief(budget=budget)
        assert len(brief.text.encode()) <= budget and "Send the sheet" in brief.text
        assert f"Cut to fit: {brief.cut['profile']} profile lines" in brief.text
        assert budget < 3_000 or "Step 0" in brief.text
    with pytest.raises(BadInput):
        mem.brief(budget=100)


def test_a_change_inside_an_untracked_folder_makes_a_handoff_stale(repo, tmp_path):
    (tmp_path / "new").mkdir()
    (tmp_path / "new/a.py").write_text("one")
    repo.project.handoff("Halfway")
    (tmp_path / "new/a.py").write_text("three")
    assert repo.project.status().stale == ["the working tree has changed"]


def test_a_handoff_from_another_tool_is_judged_by_its_text(repo):
    commit = git("rev-parse", "--short", "HEAD")
    repo.wiki.write("project/handoff", f"- Branch: `main`\n- Commit: {commit}\n\nHalfway")
    assert not repo.project.status().stale
    git("commit", "--allow-empty", "-m", "Second")
    assert f"STALE: the commit was {commit}" in repo.brief().text


def test_an_agent_is_given_what_a_status_cites_and_a_receipt_says_so(repo):
    atom = repo.remember("The gauge reads high")
    repo.project.status(f"- [[{atom.id}]]")
    assert "> - The gauge reads high" in repo.agent("scout").brief().text
    assert "scout" in repr(repo.forget(atom).apply())


def test_a_long_summary_leaves_room_for_the_next_actions(repo):
    repo.project.handoff(
        "\n".join(f"Summary line {n}" for n in range(900)), next_actions="Try zstd"
    )
    brief = repo.brief(budget=1_000)
    assert "Summary line 0" in brief.text and "Try zstd" in brief.text and brief.size <= 1_000
