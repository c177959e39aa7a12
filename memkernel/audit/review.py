"""Going through findings one by one. Every decision is written to the store as it is made."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import blake2b
from shlex import quote
from typing import TYPE_CHECKING, Any

from memkernel.audit import running
from memkernel.audit.findings import Finding, narrowed
from memkernel.audit.planning import AnyPlan, Curator, reopen
from memkernel.audit.survey import grouped
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.views import Cells, Live, Shown, View, counted
from memkernel.store.audits import FIX, KEEP

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("rule", "findings", "decided", "ticked", "kept")


def is_decided(finding: Finding) -> bool:
    return all(record.id in finding.verdicts for record in finding.members)


def ticks(finding: Finding) -> dict[str, str]:
    """The verdicts given, and for the other records those suggested."""
    # With no set remedy nothing starts ticked: a broken link is no reason to retire its page.
    unticked = finding.remedy == "review"
    suggested = dict.fromkeys(finding.ids, KEEP) if unticked else all_ticked(finding)
    return suggested | dict(finding.verdicts)


def all_ticked(finding: Finding) -> dict[str, str]:
    """All but the copy that a merge keeps, or the newest side of a conflict."""
    if finding.sides:
        newest = finding.sides[finding.members[0].id]
        return {id_: KEEP if side == newest else FIX for id_, side in finding.sides.items()}
    return {id_: KEEP if id_ == finding.keep else FIX for id_ in finding.ids}


class Review(Shown):
    """Shown in a notebook, it is the widget. Its static form is a count, and holds no text."""

    def __init__(
        self, curator: Curator, findings: Sequence[Finding], sample: int | None, seed: int
    ) -> None:
        if not isinstance(seed, int):
            raise BadInput("seed must be a whole number.")
        self.curator = curator
        self.sampled = sample is not None
        if sample is not None:
            findings = _sample(findings, limits.checked_count(sample, "sample"), seed)
        self._findings: list[Finding] | None = _in_parts(findings)
        # Enough to find them again, and no text.
        self._ids = {
            own[0].spec: {id_ for finding in own for id_ in finding.ids}
            for own in grouped(findings, lambda finding: finding.rule)
        }

    @property
    def live(self) -> Live:
        return Live("Review", self, {})

    def drop(self) -> None:
        """Let go of the findings. They are found afresh when next needed."""
        self._findings = None

    def findings(self) -> list[Finding]:
        """The findings under review, with their verdicts."""
        findings = self._findings
        if findings is None or self.curator.is_outdated():
            self.curator = self.curator.renewed()
            again = running.run(self.curator, running.Request(list(self._ids), dismissed=True))
            self._findings = findings = [
                finding
                for own in grouped(again.findings, lambda finding: finding.rule)
                for finding in _in_parts(narrowed(own, self._ids[own[0].spec]))
            ]
        return self.curator.current(findings)

    def decide(self, finding: Finding, verdicts: Mapping[str, str]) -> None:
        """A finding is decided as a whole, so that a plan has every tick that is on show."""
        self.curator.decide([(finding, {**ticks(finding), **verdicts})])

    def undecide(self, finding: Finding) -> None:
        reopen(self.curator.access, [finding.rule], finding.ids)

    def plan(self, *, forget: bool = False) -> AnyPlan:
        """Preview what has been ticked: all that can be undone, or else what is to be forgotten."""
        return self.curator.plan_reviewed(self.findings(), forget=forget)

    def data(self) -> list[dict[str, Any]]:
        rows = []
        for own in grouped(self.findings(), lambda finding: finding.rule):
            verdicts = Counter(v for f in own for id_, v in f.verdicts.items() if id_ != f.keep)
            counts = (len(own), sum(map(is_decided, own)), verdicts[FIX], verdicts[KEEP])
            rows.append(dict(zip(_COLUMNS, (own[0].rule, *counts), strict=True)))
        return rows

    @property
    def df(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.data(), columns=list(_COLUMNS))

    def view(self) -> View:
        table = self.data()
        rows: Cells = [[row["rule"], *(f"{row[n]:,}" for n in _COLUMNS[1:])] for row in table]
        total, decided = (sum(row[name] for row in table) for name in ("findings", "decided"))
        headline = f"Review of {'a sample of ' * self.sampled}{counted(total, 'finding')}"
        notes = ["Deciding needs a running notebook. To preview what has been ticked, run:"]
        files = (prompt.file for prompt in self.curator.settings.prompts if prompt.file)
        command = "%memory audit plan --reviewed" + "".join(f" --prompt {quote(f)}" for f in files)
        return View(f"{headline}: {decided:,} decided", _COLUMNS, rows, notes, command)


def _in_parts(findings: Sequence[Finding]) -> list[Finding]:
    return [part for finding in findings for part in _parts(finding)]


def _parts(finding: Finding) -> list[Finding]:
    if not (finding.spec.reviewed_by_detail and finding.details):
        return [finding]
    return [
        replace(
            finding,
            members=own,
            evidence=f"{finding.evidence}, {finding.details[own[0].id]}",
            details={},
        )
        for own in grouped(finding.members, lambda record: finding.details[record.id])
    ]


def _sample(findings: Sequence[Finding], size: int, seed: int) -> list[Finding]:
    """A group is drawn whole. The draw goes by id, so a restart brings the same records back."""

    def lot(unit: tuple[int, str]) -> bytes:
        return blake2b(f"{seed} {findings[unit[0]].rule} {unit[1]}".encode()).digest()

    units = [(n, id_) for n, f in enumerate(findings) for id_ in f.ids[: 1 if f.joint else None]]
    drawn = set(sorted(units, key=lot)[:size])
    return [
        f if f.joint else replace(f, members=[r for r in f.members if (n, r.id) in drawn])
        for n in sorted({n for n, _ in drawn})
        for f in [findings[n]]
    ]
