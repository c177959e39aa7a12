"""Reviewing findings: through the panel, and from the keyboard in JupyterLab."""

import pytest
from playwright.sync_api import expect

import memkernel
from memkernel.model.errors import BadInput
from memkernel.panels.review import ReviewPanel
from tests.browser import command, needs_chromium, run_cell
from tests.support import query, texts
from tests.test_audit import DOSES, TEA, fill

LOGS = [f"heartbeat ok {n}" for n in range(500)]


def ask(panel, method, **arguments):
    answer = panel.answer(method, arguments)
    assert "error" not in answer, answer
    return answer["result"]


def shown(panel, place=None, page=0):
    return ask(panel, "finding", place=place, page=page)


def test_select_all_and_untick_two(mem):
    ids = fill(mem, LOGS)
    panel = ReviewPanel(mem.audit().review())
    key = shown(panel)["group"]["key"]
    ask(panel, "decide", key=key, how="all")
    for id_ in (ids[3], ids[400]):
        ask(panel, "tick", key=key, id=id_, on=False)
    assert shown(panel, page=50)["group"]["outcome"] == "Retire 498 records"
    code = ask(panel, "plan", action="apply")["code"]
    (late,) = fill(mem, ["heartbeat ok 500"])
    assert "retired 498 records" in ask(panel, "confirm", code=code)["html"]
    assert [record.id for record in mem.records()] == [ids[3], ids[400], late]


def test_enter_retires_nothing_under_a_rule_with_no_remedy(mem):
    mem.wiki.write("plans", "See [[Nowhere]].")
    panel = ReviewPanel(mem.audit(rule="broken links").review())
    group = shown(panel)["group"]
    ask(panel, "decide", key=group["key"], how="shown")
    assert (group["outcome"], shown(panel)["ticked"]) == ("Keep all", 0)
    ask(panel, "decide", key=group["key"], how="all")
    assert shown(panel)["group"]["outcome"] == "Retire 1 record"


def test_a_preview_has_every_tick_on_show(mem):
    ids = fill(mem, LOGS[:9])
    panel = ReviewPanel(review := mem.audit().review())
    ask(panel, "tick", key=shown(panel)["group"]["key"], id=ids[0], on=False)
    assert review.plan().ids == ids[1:]


def test_ticks_that_need_a_prompt_are_not_dropped_in_silence(mem, tmp_path):
    (prompt := tmp_path / "AGENTS.md").write_text("Answer politely and briefly")
    restated, *copies = fill(mem, ["Answer politely and briefly", *TEA[:2]])
    panel = ReviewPanel(review := mem.audit(prompts=prompt).review())
    assert review.view().command.endswith(f"--prompt {prompt}")
    ask(panel, "decide", key=shown(panel)["group"]["key"], how="shown")
    with pytest.raises(BadInput, match="Give it the prompts"):
        mem.audit().plan(reviewed=True)
    ask(panel, "decide", key=shown(panel)["group"]["key"], how="shown")
    plan = mem.audit().plan(reviewed=True)
    assert plan.ids == copies[1:] and "restated prompt" in plan.skipped[restated]
    assert mem.audit(prompts=prompt).plan(reviewed=True).ids == [restated, copies[1]]


def test_an_edit_after_the_preview_makes_it_stale(mem):
    ids = fill(mem, LOGS[:9])
    panel = ReviewPanel(mem.audit().review())
    ask(panel, "decide", key=shown(panel)["group"]["key"], how="shown")
    code = ask(panel, "plan", action="apply")["code"]
    mem.edit(ids[0], "Something worth keeping")
    assert panel.answer("confirm", {"code": code})["kind"] == "Stale"
    assert len(mem.records()) == 9


def test_decisions_outlast_the_process_and_hold_no_text(open_store, path):
    mem = open_store()
    ids = fill(mem, DOSES + TEA[:2])
    panel = ReviewPanel(mem.audit().review())
    ask(panel, "only", key=shown(panel)["group"]["key"], id=ids[0])
    mem.close()
    mem = open_store()
    review = mem.audit().review()
    assert shown(ReviewPanel(review))["group"]["rule"] == "exact copies"
    assert review.df.decided.tolist() == [1, 0] and "Dose" not in review._repr_html_()
    assert query(path, "SELECT rule, record_id, revision, verdict FROM verdicts ORDER BY 2") == [
        ("conflicts", 1, 1, "keep"),
        ("conflicts", 2, 1, "fix"),
    ]
    mem.audit().plan(reviewed=True).apply()
    assert mem.get(ids[1]).status == "superseded" and len(mem.records()) == 3


def test_a_sample_is_repeatable_and_only_it_is_decided(mem):
    fill(mem, LOGS)
    first, again, other = (mem.audit().review(sample=50, seed=seed) for seed in (1, 1, 2))
    drawn = first.findings()[0].ids
    assert len(drawn) == 50 and drawn == again.findings()[0].ids != other.findings()[0].ids
    with pytest.raises(BadInput, match="No review has ticked"):
        first.plan()
    panel = ReviewPanel(first)
    ask(panel, "decide", key=shown(panel)["group"]["key"], how="shown")
    assert first.plan().ids == drawn


def test_a_forget_reaches_an_open_review(mem):
    ids = fill(mem, ["Locker code is zqcanary"] * 2 + DOSES + ["Mail ana@norvik.example"])
    panel = ReviewPanel(mem.audit().review())
    assert "zqcanary" in str(shown(panel, 2))
    mem.forget(ids[0]).apply()
    assert "zqcanary" not in str([shown(panel, place) for place in range(3)])
    ask(panel, "decide", key=shown(panel, 0)["group"]["key"], how="shown")
    assert (shown(panel)["forgetting"], shown(panel)["ticked"]) == (1, 0)
    assert mem.audit().plan(reviewed=True, forget="personal data").ids == ids[-1:]
    ask(panel, "confirm", code=ask(panel, "plan", action="forget")["code"])
    assert texts(mem.records(status="all")) == DOSES


@needs_chromium
def test_a_review_from_the_keyboard(lab):
    with memkernel.open(lab.folder / "review.db", create=True, embedder=None) as mem:
        markup = '<img src=x onerror="document.title=1"> is bold'
        fill(mem, [*DOSES, *LOGS[:20], markup, markup, *TEA[:2]])
    opening = "%config MemoryMagics.embedder = 'none'\nmem = %memory open review.db"
    with lab.notebook("review", opening, "%audit review --skip long-unverified") as page:
        review = page.get_by_role("application", name="Review")
        expect(review.get_by_role("group", name="Differences").locator("mark")).to_have_text(
            ["50", "5"]
        )
        review.focus()
        for key in ["k", *["ArrowDown"] * 9, "Space", "Enter"]:
            page.keyboard.press(key)
        expect(review).to_contain_text(markup)
        assert not review.locator("img").count()

        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        command(page, "notebook:run-all-cells")
        # The dismissed conflict is gone, and the decided log lines are passed over.
        expect(review).to_contain_text("2 of 3", timeout=45_000)
        review.focus()
        for key in ["Enter", "Enter", "p"]:
            page.keyboard.press(key)
        plan = page.get_by_role("dialog", name="Plan")
        expect(plan).to_contain_text("retire 19 records, merge 2 records into 2 others")
        plan.get_by_role("button", name="Apply").click()
        expect(plan).to_contain_text("retired 19 records")
        page.keyboard.press("Escape")
        expect(review).to_contain_text("Nothing is left to review.")
        assert run_cell(page, "[r.text for r in mem.records()][:3]") == repr([*DOSES, LOGS[9]])
