"""The review of an audit's findings."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace

from memkernel.audit.findings import Finding
from memkernel.audit.planning import reviewed_remedy, ticked_remedy
from memkernel.audit.review import Review, all_ticked, is_decided, ticks
from memkernel.audit.survey import grouped
from memkernel.model.errors import Stale
from memkernel.model.records import Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import counted, printable
from memkernel.panels.panel import Json, PlanPanel, offered, page_of, passage_json, plan_json
from memkernel.store.audits import FIX, KEEP

_PAGE = 8
_OUTCOMES = {
    "retire": "Retire {}",
    "merge": "Merge {} into the one kept",
    "resolve": "Supersede {} by the side kept",
    "rescope": "Move {} to {}",
    "forget": "Forget {}",
}


class FindingsPanel(PlanPanel, ABC):
    """A finding is named by its rule and first record, since a forget can shift its place."""

    @property
    @abstractmethod
    def review(self) -> Review: ...

    @offered
    def finding(self, place: int | None, page: int) -> Json:
        """The finding at this place, or else the first undecided one."""
        findings = self.review.findings()
        waiting = [n for n, finding in enumerate(findings) if not is_decided(finding)]
        ticked = Counter[bool]()
        for finding in findings:
            ticked[finding.remedy == "forget"] += sum(v == FIX for v in finding.verdicts.values())
        place = next(iter(waiting), 0) if place is None else max(min(place, len(findings) - 1), 0)
        rules = grouped(enumerate(findings), lambda entry: entry[1].rule)
        return {
            "place": place,
            "next": next((n for n in waiting if n > place), next(iter(waiting), place)),
            "total": len(findings),
            "decided": len(findings) - len(waiting),
            "ticked": ticked[False],
            "forgetting": ticked[True],
            "rules": [
                {"name": own[0][1].rule, "place": own[0][0], "size": len(own)} for own in rules
            ],
            "group": _group(findings[place], page, sampled=self.review.sampled)
            if findings
            else None,
        }

    @offered
    def tick(self, key: str, id: str, on: bool) -> None:
        self.review.decide(self._named(key), {id: FIX if on else KEEP})

    @offered
    def decide(self, key: str, how: str) -> None:
        """Take the ticks as they are shown, tick all, tick none, or go back to undecided."""
        finding = self._named(key)
        if how == "undecided":
            return self.review.undecide(finding)
        verdicts = {
            "shown": ticks(finding),
            "all": all_ticked(finding),
            "none": dict.fromkeys(finding.ids, KEEP),
        }
        return self.review.decide(finding, verdicts[how])

    @offered
    def only(self, key: str, id: str) -> None:
        """Keep this record, and tick the rest of its group."""
        finding = self._named(key)
        side = finding.sides.get(id, id)
        sides = {own: finding.sides.get(own, own) for own in finding.ids}
        self.review.decide(finding, {i: KEEP if s == side else FIX for i, s in sides.items()})

    @offered
    def wording(self, id: str) -> str:
        return self.memory.get(id).text

    @offered
    def rewrite(self, id: str, text: str) -> str:
        batch = self.memory.plan_correct(id, text).apply()
        self.review.drop()
        return f"{batch.view().headline}. To take it back: %memory undo {batch.code}"

    @offered
    def plan(self, action: str) -> Json:
        return plan_json(self.review.plan(forget=action == "forget"))

    @offered
    def confirm(self, code: str) -> Json:
        done = super().confirm(code)
        self.erased()
        return done

    @offered
    def undo(self, code: str) -> Json:
        done = super().undo(code)
        self.erased()
        return done

    def _named(self, key: str) -> Finding:
        if found := next((f for f in self.review.findings() if _key(f) == key), None):
            return found
        raise Stale("That finding has changed. Look at it again.")


class ReviewPanel(FindingsPanel):
    """The findings of a review that was made in a notebook."""

    def __init__(self, review: Review) -> None:
        super().__init__(review.curator.memory)
        self._review = review

    @property
    def review(self) -> Review:
        return self._review

    def erased(self) -> None:
        self._review.drop()


def _key(finding: Finding) -> str:
    return f"{finding.rule} {finding.members[0].id} {finding.members[-1].id} {len(finding.members)}"


def _group(finding: Finding, page: int, *, sampled: bool) -> Json:
    verdicts = ticks(finding)
    members, paging = page_of(finding.members, page, _PAGE)
    ticked = sum(verdict == FIX for verdict in verdicts.values())
    remedy = reviewed_remedy(replace(finding, verdicts=verdicts))
    outcome = _OUTCOMES[remedy or ticked_remedy(finding)].format(
        counted(ticked, "record"), short_scope(finding.target or "")
    )
    return {
        "key": _key(finding),
        "rule": finding.rule,
        "severity": finding.severity,
        "evidence": printable(finding.evidence),
        "origin": "In the sample: " * sampled + printable(finding.origin()),
        "advice": finding.spec.advice,
        "decided": is_decided(finding),
        "outcome": printable(outcome) if ticked else "Keep all",
        "rows": [_row(finding, record, verdicts[record.id] == FIX) for record in members],
        "paging": paging,
    }


def _row(finding: Finding, record: Record, ticked: bool) -> Json:
    row = {"id": record.id, "ticked": ticked, "passage": _passage(finding, record)}
    if finding.joint:
        other = finding.counterpart(record)
        row["beside"] = {"id": other.id, "passage": _passage(finding, other, against=record)}
    return row


def _passage(finding: Finding, record: Record, against: Record | None = None) -> Json:
    # The ticks tell which one is kept.
    shown = finding.passage(record, against)
    return passage_json(replace(shown, badges=[b for b in shown.badges if b != "keep"]))
