"""Acting on findings: dismissing them, or making one plan of their remedies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from memkernel.audit.findings import Finding
from memkernel.audit.rules import rule_name
from memkernel.audit.survey import Settings
from memkernel.curation import choosing, proposals
from memkernel.curation.curating import CurationPlan, Desk
from memkernel.curation.forget_plans import Plan
from memkernel.curation.proposals import Proposal, Proposals
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.records import LIVE, STATUSES, Record
from memkernel.model.views import Message, counted
from memkernel.store import audits, revisions
from memkernel.store.audits import FIX, KEEP

AnyPlan = CurationPlan | Plan

# Where two remedies meet in one record, the earlier one is taken.
REMEDIES = ("forget", "retire", "resolve", "merge", "rescope")
_OPEN_TO = {"forget": STATUSES, "retire": (*LIVE, "quarantined")}


@dataclass(frozen=True)
class Curator:
    access: Access
    desk: Desk
    forget: Callable[[list[str]], Plan]
    # The store as widgets take it.
    memory: Any
    # What the audit was run with, so that a review can run it again.
    settings: Settings
    # It changes when something is forgotten.
    epoch: int

    def is_outdated(self) -> bool:
        """Whether the audit may hold text that has since been forgotten."""
        with self.access.store.read() as tx:
            return tx.state.epoch != self.epoch

    def renewed(self) -> "Curator":
        with self.access.store.read() as tx:
            return replace(self, epoch=tx.state.epoch)

    def decide(self, decided: Iterable[tuple[Finding, Mapping[str, str]]]) -> None:
        """Note a verdict for each of these ids, on the revision that the audit saw."""
        with self.access.write() as tx:
            for finding, verdicts in decided:
                judged = ((r, verdicts[r.id]) for r in finding.members if r.id in verdicts)
                audits.decide(tx, finding.rule, judged)

    def dismiss(self, findings: Sequence[Finding]) -> Message:
        self.decide((finding, dict.fromkeys(finding.ids, KEEP)) for finding in findings)
        return Message(
            f"Dismissed {counted(len(findings), 'finding')}. A record that changes is judged again."
        )

    def current(self, findings: Sequence[Finding]) -> list[Finding]:
        """The findings with the verdicts that the store has now."""
        with self.access.store.read() as tx:
            stored = audits.verdicts(tx)
        judged = ((f, verdicts_on(stored, f.rule, f.members)) for f in findings)
        return [f if own == f.verdicts else replace(f, verdicts=own) for f, own in judged]

    def ticks_beyond(self, findings: Sequence[Finding]) -> dict[str, str]:
        """Why each record that a review has ticked, and that these findings lack, is left alone."""
        found = {(finding.rule, r.number) for finding in findings for r in finding.members}
        with self.access.store.read() as tx:
            ticks = [k for k, v in audits.verdicts(tx).items() if v == FIX and k[:2] not in found]
            latest = revisions.latest(tx, {number for _, number, _ in ticks})
        return {
            record.id: f'it was ticked under "{rule}", which this audit does not find for it'
            for rule, number, revision in ticks
            if (record := latest.get(number)) and record.revision == revision
        }

    def plan(
        self,
        wanted: Mapping[str, Sequence[Finding]],
        keep: object = None,
        skipped: Mapping[str, str] | None = None,
    ) -> AnyPlan:
        """One plan for all these findings, by remedy."""
        for remedy in wanted:
            limits.checked_choice(remedy, "remedy", REMEDIES)
        if wanted.get("forget") and any(wanted.get(remedy) for remedy in REMEDIES[1:]):
            raise BadInput("A forget cannot be undone, so it is a plan of its own. Make two plans.")
        wanted = {remedy: self.current(wanted.get(remedy, ())) for remedy in REMEDIES}
        numbers = {r.number for own in wanted.values() for f in own for r in f.members}
        with self.access.store.read() as tx:
            draft = _Draft(revisions.latest(tx, numbers), keep)
        draft.skipped |= skipped or {}
        for remedy, findings in wanted.items():
            # Faults of single records come first, so that no group keeps a record that goes.
            for finding in sorted(findings, key=lambda finding: finding.joint):
                draft.add(finding, remedy)
        draft.keepers.check_all_used()
        if not wanted["forget"]:
            for scope, ids in draft.moves.items():
                moved = proposals.rescope(self.access, (ids,), {}, scope)
                draft.items |= {item.id: item for item in moved.items}
                draft.skipped |= moved.skipped
            return self.desk.plan(Proposals(list(draft.items.values()), draft.skipped))
        if not draft.items:
            raise BadInput(
                "Nothing is left to forget: all was dismissed or has changed. Audit again."
            )
        return self.forget(list(draft.items))

    def plan_reviewed(
        self, findings: Sequence[Finding], *, forget: bool, skipped: Mapping[str, str] | None = None
    ) -> AnyPlan:
        """The plan for what a review has ticked: what is to be forgotten, or all the rest."""
        wanted: dict[str, list[Finding]] = {}
        for finding in self.current(findings):
            if (remedy := reviewed_remedy(finding)) and (remedy == "forget") == forget:
                wanted.setdefault(remedy, []).append(_as_reviewed(finding))
        if not wanted and skipped:
            raise BadInput(
                "This audit does not find what was ticked. "
                "Give it the prompts and rules of the audit that was reviewed."
            )
        if not wanted:
            raise BadInput(
                "No review has ticked anything for this plan. Review some findings first."
            )
        return self.plan(wanted, skipped=skipped)


def reopen(access: Access, rules: Sequence[str] | None, ids: Sequence[str] | None) -> Message:
    names = None if rules is None else {rule_name(name) for name in rules}
    numbers = None if ids is None else {int(id_[1:]) for id_ in ids}
    with access.write() as tx:
        judged = [
            (rule, number)
            for rule, number, _ in audits.verdicts(tx)
            if (names is None or rule_name(rule) in names)
            and (numbers is None or number in numbers)
        ]
        audits.reopen(tx, judged)
    return Message(f"Took back {counted(len(judged), 'decision')}.")


def verdicts_on(
    stored: Mapping[tuple[str, int, int], str], rule: str, records: Iterable[Record]
) -> dict[str, str]:
    found = ((r.id, stored.get((rule, r.number, r.revision))) for r in records) if stored else ()
    return {id_: verdict for id_, verdict in found if verdict}


def ticked_remedy(finding: Finding) -> str:
    """What ticking one of its records in a review does."""
    if finding.remedy != "review":
        return finding.remedy
    return "merge" if finding.joint else "retire"


def reviewed_remedy(finding: Finding) -> str | None:
    """None if nothing is ticked. With no one record to put in their place, the ticked retire."""
    if FIX not in finding.verdicts.values():
        return None
    kept = {finding.sides.get(i, "") for i, verdict in finding.verdicts.items() if verdict == KEEP}
    return "retire" if finding.joint and len(kept) != 1 else ticked_remedy(finding)


def _as_reviewed(finding: Finding) -> Finding:
    ticked = [r for r in finding.members if finding.verdicts.get(r.id) == FIX]
    if not finding.joint or reviewed_remedy(finding) == "retire":
        return replace(finding, members=ticked, joint=False, sides={})
    kept = next(r for r in finding.members if finding.verdicts.get(r.id) == KEEP)
    sides = finding.sides and {**dict.fromkeys(finding.ids, "wrong"), kept.id: "right"}
    return replace(finding, members=[kept, *ticked], keep=kept.id, sides=sides)


class _Draft:
    """A plan in the making. No record is in it twice, and every group keeps one."""

    def __init__(self, latest: Mapping[int, Record], keep: object) -> None:
        self._latest = latest
        self.keepers = choosing.Keepers(keep)
        # For a record that goes: the one that says the same and stays in its place.
        self._heirs: dict[str, Record] = {}
        self._winners: set[str] = set()
        self.items: dict[str, Proposal] = {}
        self.moves: dict[str, list[str]] = {}
        self.skipped: dict[str, str] = {}

    def add(self, finding: Finding, remedy: str) -> None:
        members = self._unchanged(finding, _OPEN_TO.get(remedy, LIVE))
        if remedy == "rescope":
            if not finding.target:
                raise BadInput(f'"{finding.rule}" names no scope to move to. Use plan_rescope.')
            staying = (r for r in self._unspared(finding, members) if r.id not in self._winners)
            self.moves.setdefault(finding.target, []).extend(r.id for r in staying)
        elif finding.sides:
            self._add_conflict(finding, members, remedy)
        elif finding.joint and remedy != "resolve":
            self._add_copies(finding, members, remedy)
        elif remedy in ("merge", "resolve"):
            raise BadInput(f'"{finding.rule}" finds nothing to {remedy}. Retire them instead.')
        else:
            self.items |= {r.id: Proposal(r, "retire") for r in self._unspared(finding, members)}

    def _unchanged(self, finding: Finding, statuses: Sequence[str]) -> list[Record]:
        """The members as they are now. What the audit said of one that was edited may not hold."""
        members = []
        for seen in finding.members:
            now = self._latest.get(seen.number)
            if now is None:
                self.skipped[seen.id] = "it was forgotten"
            elif (now.text, now.scope, now.details) != (seen.text, seen.scope, seen.details):
                self.skipped[seen.id] = "it changed after the audit"
            elif now.status in (LIVE if finding.joint else statuses):
                members.append(now)
            else:
                self.skipped[seen.id] = f"it is {now.status}"
        return members

    def _unspared(self, finding: Finding, records: Iterable[Record]) -> list[Record]:
        """Those that nobody chose to keep, and that the plan does not have yet."""
        left = []
        for record in records:
            if finding.verdicts.get(record.id) == KEEP:
                self.skipped[record.id] = "you chose to keep it"
            elif record.id not in self.items:
                left.append(record)
        return left

    def _add_conflict(self, finding: Finding, members: list[Record], remedy: str) -> None:
        if remedy == "merge":
            raise BadInput("Statements in conflict cannot be merged. Resolve them instead.")
        members = [record for record in members if record.id not in self.items]
        if len({finding.sides[record.id] for record in members}) < 2:
            return
        winner = self.keepers.of(members, finding.sides) or next(
            (record for record in members if record.id == finding.keep), None
        )
        if winner is None and not self.keepers.ids:
            raise BadInput('Say which side is right, as keep= (--keep): ids, "newest" or "oldest".')
        for record in members:
            if winner is None:
                self.skipped[record.id] = "no side of its conflict was named to keep"
            elif finding.sides[record.id] != finding.sides[winner.id]:
                self._replace(record, winner, remedy)

    def _add_copies(self, finding: Finding, members: list[Record], remedy: str) -> None:
        # A member that has given way to a copy of its own is now that copy.
        heirs = {heir.id: heir for heir in map(self._standing_for, members)}
        if not (staying := [record for record in heirs.values() if record.id not in self.items]):
            return
        keeper = self.keepers.of(staying) or staying[0]
        for record in self._unspared(finding, (r for r in staying if r is not keeper)):
            self._heirs[record.id] = keeper
            self._replace(record, keeper, remedy)

    def _standing_for(self, record: Record) -> Record:
        while record.id in self._heirs:
            record = self._heirs[record.id]
        return record

    def _replace(self, record: Record, winner: Record, remedy: str) -> None:
        if record.id in self._winners and record.id not in self._heirs:
            self.skipped[record.id] = "it is the right side of another conflict"
        elif remedy in ("merge", "resolve"):
            self.items[record.id] = Proposal(record, remedy, winner)
            self._winners.add(winner.id)
        else:
            self.items[record.id] = Proposal(record, "retire")
