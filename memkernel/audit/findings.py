"""A finding: a group of records, the rule that they break, and the evidence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from memkernel.audit.differences import differing_spans
from memkernel.audit.rules.spec import Rule
from memkernel.audit.survey import grouped
from memkernel.model.errors import BadInput
from memkernel.model.records import Record, Records
from memkernel.model.scopes import short_scope
from memkernel.model.views import ROWS_SHOWN, Cells, Message, Passage, Shown, View, counted, excerpt
from memkernel.text.secrets import mask_secrets

if TYPE_CHECKING:
    import pandas as pd

    from memkernel.audit.planning import AnyPlan, Curator
    from memkernel.audit.review import Review

COLUMNS = (
    *("rule", "severity", "ids", "count", "evidence", "source", "scope"),
    *("keep", "remedy", "sample", "first", "last"),
)
_SOURCES_NAMED = 3


def source_of(record: Record) -> str:
    """Where a record came from. Without a source, who wrote it."""
    return record.source or record.actor


@dataclass(frozen=True, repr=False)
class Finding(Shown):
    curator: "Curator" = field(compare=False)
    spec: Rule
    members: Sequence[Record]
    evidence: str
    # Its records are at fault only as a group, as copies are, and not each by itself.
    joint: bool = False
    # Of copies, the id that a merge keeps.
    keep: str | None = None
    # The scope that the records belong in.
    target: str | None = None
    # By id: a record's side in a conflict, what is particular to it, and a review's verdict.
    sides: Mapping[str, str] = field(default_factory=dict)
    details: Mapping[str, str] = field(default_factory=dict)
    verdicts: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.rule, self.members[0]))

    @property
    def rule(self) -> str:
        return self.spec.name

    @property
    def severity(self) -> str:
        return self.spec.severity

    @property
    def remedy(self) -> str:
        unplaced = self.spec.remedy == "rescope" and not self.target
        return "review" if unplaced else self.spec.remedy

    @property
    def ids(self) -> list[str]:
        return [record.id for record in self.members]

    @property
    def records(self) -> Records:
        return Records(self.members)

    @property
    def df(self) -> "pd.DataFrame":
        return self.records.df.assign(detail=[self.details.get(id_, "") for id_ in self.ids])

    def review(self, *, sample: int | None = None, seed: int = 0) -> "Review":
        """Go through its records, or a random `sample` of them."""
        from memkernel.audit.review import Review

        return Review(self.curator, [self], sample, seed)

    def plan(self, remedy: str | None = None, *, keep: object = None) -> "AnyPlan":
        """Preview its remedy, or another: retire, merge, resolve, rescope or forget."""
        if (remedy := remedy or self.remedy) == "review":
            raise BadInput(
                f'The rule "{self.rule}" has no set remedy. Name one, as in finding.plan("retire").'
            )
        return self.curator.plan({remedy: [self]}, keep)

    def dismiss(self) -> Message:
        """Do not raise it again, unless one of its records changes or another joins them."""
        return self.curator.dismiss([self])

    def data(self) -> dict[str, Any]:
        first = self.members[0]
        times = [record.at for record in self.members]
        blamed = [record for record in self.members if record.id != self.keep] or self.members
        return {
            "rule": self.rule,
            "severity": self.severity,
            "ids": self.ids,
            "count": len(self.members),
            "evidence": self.evidence,
            "source": Counter(map(source_of, blamed)).most_common(1)[0][0],
            "scope": first.scope,
            "keep": self.keep,
            "remedy": self.remedy,
            "sample": shown_text(first),
            "first": min(times).astimezone(first.zone),
            "last": max(times).astimezone(first.zone),
        }

    def origin(self) -> str:
        """Its size, sources and scope, as one line."""
        sources = Counter(map(source_of, self.members))
        named = [
            f"{name} ({count:,})" if len(sources) > 1 else name
            for name, count in sources.most_common(_SOURCES_NAMED)
        ]
        more = f" and {len(sources) - len(named):,} more" if len(sources) > len(named) else ""
        size, scope = counted(len(self.members), "record"), short_scope(self.members[0].scope)
        return f"{size} from {', '.join(named)}{more} · {scope}"

    def _samples(self, count: int) -> list[Record]:
        """The first record, and others from all through the group. Of a conflict, every side."""
        members = self.members
        if self.sides and len(members) > count:
            members = [same[0] for same in grouped(members, lambda r: self.sides[r.id])]
        count = min(count, len(members))
        return [members[n * len(members) // count] for n in range(count)]

    def counterpart(self, record: Record) -> Record:
        """The member to compare this one with: the first other, or the first of another side."""
        side = self.sides.get(record.id, record.id)
        return next((r for r in self.members if self.sides.get(r.id, r.id) != side), record)

    def passage(self, record: Record, against: Record | None = None) -> Passage:
        """A record, with the words marked in which it differs from its counterpart."""
        text, marks = shown_text(record), []
        if self.joint:
            marks = differing_spans(text, shown_text(against or self.counterpart(record)))
        shown = record.passage(text, marks, ["keep"] if record.id == self.keep else [])
        own = excerpt(self.details.get(record.id, ""))
        return replace(
            shown,
            detail=mask_secrets(
                " · ".join(
                    filter(None, [own, shown.detail, f"from {source_of(record)}" * self.joint])
                )
            ),
        )

    def rows(self, samples: int) -> Cells:
        heading = Passage(self.evidence, badges=[self.rule], detail=self.origin())
        rows: Cells = [[record.id, self.passage(record)] for record in self._samples(samples)]
        return [[self.severity, heading], *rows]

    def view(self) -> View:
        cut = len(self.members) > ROWS_SHOWN
        notes = [f"Showing {ROWS_SHOWN} of {len(self.members):,}. All are in .df."] if cut else []
        return View("", ["", ""], self.rows(ROWS_SHOWN), [*notes, self.spec.advice])


def shown_text(record: Record) -> str:
    """A store from an older version may hold a secret that is known as one only now."""
    text = mask_secrets(record.text)
    return excerpt(text, max(text.find("[redacted: "), 0))


def narrowed(findings: Sequence[Finding], ids: set[str]) -> list[Finding]:
    """A group that holds one of the ids stays whole. Any other finding is cut down to them."""
    return [
        f if f.joint else replace(f, members=[r for r in f.members if r.id in ids])
        for f in findings
        if not ids.isdisjoint(f.ids)
    ]
