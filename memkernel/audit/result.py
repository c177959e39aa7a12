"""The result of an audit: its findings, and what a curator can do with them."""

import os
from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import Any, Self, overload

from memkernel.audit import overview, running
from memkernel.audit.findings import COLUMNS, Finding, narrowed, source_of
from memkernel.audit.planning import AnyPlan, Curator
from memkernel.audit.review import Review
from memkernel.audit.rules import Test, own_rule, rules_named
from memkernel.audit.rules.spec import SEVERITIES
from memkernel.audit.running import Outcome
from memkernel.audit.survey import grouped
from memkernel.curation.publishing import Exported
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import Names
from memkernel.model.records import checked_ids
from memkernel.model.views import Cells, Listing, Message, View, counted
from memkernel.store.audits import Moment

_SAMPLES = 3
_FINDINGS_SHOWN = 12


class Audit(Listing[Finding]):
    """Findings, the gravest first. `audit["conflicts"]` is those of one rule."""

    frame_columns = COLUMNS

    def __init__(self, curator: Curator, outcome: Outcome) -> None:
        super().__init__(outcome.findings)
        self.curator, self.outcome = curator, outcome

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice | str) -> Self: ...
    def __getitem__(self, index: int | slice | str) -> Finding | Self:
        return self.findings(rule=index) if isinstance(index, str) else super().__getitem__(index)

    @property
    def moment(self) -> Moment:
        """Where the store stood. It lets an audit be another's `since`."""
        return self.outcome.moment

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(id_ for finding in self for id_ in finding.ids))

    @property
    def notes(self) -> list[str]:
        """What was left out, or could not be judged."""
        outcome = self.outcome
        left_out = [(outcome.older, "from before `since`"), (outcome.dismissed, "dismissed")]
        hidden = [f"{count:,} {why}" for count, why in left_out if count]
        return [*([f"Findings not shown: {', '.join(hidden)}."] if hidden else []), *outcome.notes]

    def findings(
        self,
        *,
        rule: Names = None,
        severity: Names = None,
        source: Names = None,
        ids: object = None,
    ) -> Self:
        """Those of these rules, severities and sources, or that hold one of these records."""
        found = list(self)
        if rule is not None:
            known = {spec.name: spec for spec in self.outcome.request.rules}
            names = {spec.name for spec in rules_named(rule, known)}
            found = [finding for finding in found if finding.rule in names]
        if severity is not None:
            given = limits.one_or_many(severity)
            grades = {limits.checked_choice(grade, "severity", SEVERITIES) for grade in given}
            found = [finding for finding in found if finding.severity in grades]
        if source is not None:
            sources = set(limits.one_or_many(source))
            found = narrowed(
                found, {r.id for f in found for r in f.members if source_of(r) in sources}
            )
        if ids is not None:
            found = narrowed(found, set(checked_ids(ids)))
        part = copy(self)
        part._items = found
        return part

    def at_least(self, severity: str) -> Self:
        """The findings of this severity and graver ones."""
        grade = SEVERITIES.index(limits.checked_choice(severity, "severity", SEVERITIES))
        return self.findings(severity=SEVERITIES[: grade + 1])

    def add_rule(
        self, name: str, test: Test, *, severity: str = "low", type: Names = "atom"
    ) -> Self:
        """Add the findings of your own rule: a function of a record, true if it is at fault.

        A string that it returns is the evidence. Returns those findings.
        """
        rule = own_rule(name, test, severity, type or "atom")
        self.outcome = running.run_another(self.curator, self.outcome, rule)
        added = [finding for finding in self.outcome.findings if finding.rule == rule.name]
        others = [finding for finding in self if finding.rule != rule.name]
        self._items = running.in_order([*others, *added], self.outcome.request.rules)
        return self[rule.name]

    def dismiss(self) -> Message:
        """Do not raise these findings again, unless their records change."""
        return self.curator.dismiss(self)

    def plan(
        self,
        *,
        retire: object = None,
        merge: object = None,
        resolve: object = None,
        rescope: object = None,
        forget: object = None,
        keep: object = None,
        reviewed: bool = False,
    ) -> AnyPlan:
        """Preview remedies. Each takes names of rules, or findings. A group of copies keeps one.

        With none, each finding gets its own remedy, if that can be undone and needs no choice.
        With `reviewed`, the plan is what reviews have ticked, and with `forget` its forgetting.
        """
        given = {"retire": retire, "merge": merge, "resolve": resolve, "rescope": rescope}
        named = {n: part for n, part in (given | {"forget": forget}).items() if part is not None}
        if reviewed:
            if keep is not None or named.keys() - {"forget"}:
                raise BadInput("A review has chosen the remedies. Give reviewed without the rest.")
            chosen = self if forget in (None, True) else self._among(forget)
            beyond = self.curator.ticks_beyond(self.outcome.findings)
            return self.curator.plan_reviewed(chosen, forget=bool(named), skipped=beyond)
        if named:
            return self.curator.plan({n: self._among(part) for n, part in named.items()}, keep)
        remedies = {finding.remedy for finding in self}
        usual = ["retire", "merge", "rescope"]
        if remedies in ({"forget"}, {"resolve"}):
            usual = list(remedies)
        elif keep is not None:
            usual.append("resolve")
        return self.curator.plan({n: [f for f in self if f.remedy == n] for n in usual}, keep)

    def _among(self, given: object) -> list[Finding]:
        if isinstance(given, Finding):
            return [given]
        if isinstance(given, str):
            return list(self[given])
        if isinstance(given, Iterable) and not hasattr(given, "columns"):
            return [finding for part in given for finding in self._among(part)]
        raise BadInput('Give the name of a rule, such as "exact copies", or findings, or a list.')

    def review(self, *, sample: int | None = None, seed: int = 0) -> Review:
        """Go through the findings one by one, or through a random `sample` of what they flag."""
        return Review(self.curator, self, sample, seed)

    def save(
        self, path: str | os.PathLike[str], *, text: bool = True, overwrite: bool = False
    ) -> Exported:
        """Write the report as one HTML file. Without `text` it holds only ids and counts."""
        from memkernel.audit import report

        return report.save(self, path, text=text, overwrite=overwrite)

    def _row(self, item: Finding) -> dict[str, Any]:
        return item.data()

    def by_rule(self) -> list[list[Finding]]:
        return grouped(self, lambda finding: finding.rule)

    def headline(self) -> str:
        examined = ", ".join(counted(n, type_) for type_, n in self.outcome.types.most_common())
        grades = Counter(finding.severity for finding in self)
        graded = ", ".join(f"{grades[grade]:,} {grade}" for grade in SEVERITIES if grades[grade])
        found = f"{counted(len(self), 'finding')} ({graded})" if self else "no findings"
        return f"Audit of {examined or 'no records'}: {found}"

    def view(self) -> View:
        shown, notes = self._shown()
        counts = (f"{own[0].rule} {overview.flagged(own):,}" for own in self.by_rule())
        lead = f"\nRecords at fault: {' · '.join(counts)}" if len(self) > 1 else ""
        rows: Cells = [row for finding in shown for row in finding.rows(_SAMPLES)]
        return View(self.headline() + lead, ["", ""], rows, notes)

    def _repr_html_(self) -> str:
        shown, notes = self._shown()
        blocks = (overview.block(finding.rows(_SAMPLES)) for finding in shown)
        opening = f"{View(self.headline()).html()}<style>{overview.STYLE}</style>"
        return "".join([opening, overview.html(self), *blocks, overview.bare(View(notes=notes))])

    def _shown(self) -> tuple[list[Finding], list[str]]:
        """The largest findings of each rule, and what is said beneath them."""
        rules = self.by_rule()
        share = (
            max(_FINDINGS_SHOWN // max(len(rules), 1), 1) if len(self) > _FINDINGS_SHOWN else None
        )
        shown = [finding for own in rules for finding in own[:share]]
        notes = [self[0].spec.advice] if len(rules) == 1 else []
        if len(shown) < len(self):
            more = f'; audit["{max(rules, key=len)[0].rule}"] or --rule picks one rule'
            notes.append(
                f"Showing {len(shown)} of {len(self):,} findings. All are in .df"
                f"{more if len(rules) > 1 else ''}."
            )
        return shown, [*filter(None, notes), *self.notes]
