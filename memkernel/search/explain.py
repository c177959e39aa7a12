"""Why a query did or did not return one record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from memkernel.model.records import Record
from memkernel.model.views import Shown, View
from memkernel.search.hits import score_rows
from memkernel.search.ranking import Ranking
from memkernel.search.recall import Search, Searcher
from memkernel.search.request import Request
from memkernel.search.selection import DISTRUSTED
from memkernel.search.terms import matching_spans
from memkernel.store import revisions, standing

_SENTENCES = {
    "other scope": "is in another scope, {record.scope}",
    "retired": "is retired",
    "superseded": "is superseded",
    "quarantined": "is quarantined",
    "current": "is current, and the filter asks for another status",
    "contested": "is contested, and the filter asks for another status",
    "expired": "has expired",
    "not true then": "was not true at that time",
    "voted down": "has been voted down, so agents are not given it",
    "no match": "does not match: it shares no word with the query, and no other signal found it",
}


@dataclass(frozen=True, repr=False)
class Explanation(Shown):
    record: Record
    # "rank N", or what kept it out: other scope, retired, superseded, expired, no match, ...
    reason: str
    k: int
    rank: int | None = None
    parts: Mapping[str, float] = field(default_factory=dict)
    # The parts of the last hit returned, which is the one to beat.
    bar: Mapping[str, float] = field(default_factory=dict)
    terms: tuple[str, ...] = ()
    note: str = ""

    @property
    def returned(self) -> bool:
        return self.rank is not None and self.rank <= self.k and not self.note

    @property
    def score(self) -> float | None:
        return sum(self.parts.values()) if self.rank else None

    def data(self) -> dict[str, Any]:
        names = ("reason", "returned", "rank", "k", "score", "parts", "note")
        return {"id": self.record.id} | {name: getattr(self, name) for name in names}

    def view(self) -> View:
        shown = self.record.passage()
        lead = replace(shown, marks=matching_spans(shown.text, self.terms))
        if self.rank is None:
            why = _SENTENCES.get(self.reason, f"does not pass the filter ({self.reason})")
            return View(f"{self.record.id} {why.format(record=self.record)}", lead=lead)
        sides = [self.parts, self.bar] if self.bar else [self.parts]
        totals = [
            f"{self.record.id}: {self.score:.2f}",
            f"hit {self.k}: {sum(self.bar.values()):.2f}",
        ]
        outcome = "was returned at" if self.returned else "was not returned: it has"
        return View(
            f"{self.record.id} {outcome} rank {self.rank:,} with k={self.k}",
            ["signal", *totals[: len(sides)], "what it measures"],
            score_rows(*sides),
            [self.note] if self.note else [],
            lead=lead,
        )


def explain(searcher: Searcher, request: Request, id_: str) -> Explanation:
    with searcher.search(request) as search:
        (record,) = revisions.require(search.tx, [id_])
        if reason := _objection(search, record):
            return Explanation(record, reason, request.k)
        usual = search.ranking(request.k)
        found = _placed(search, usual, record)
        if found.returned:
            return found
        bar = usual.parts(request.k)[-1] if len(usual.rows) else {}
        if search.scores_every_row:
            return replace(found, bar=bar)
    # Beyond the best few, only scoring every row gives a true rank.
    with searcher.search(replace(request, exact=True)) as search:
        found = _placed(search, search.ranking(request.k), record)
    note = (
        "The quick first pass missed it. exact=True scores every record." if found.returned else ""
    )
    return replace(found, bar=bar, note=note)


def _objection(search: Search, record: Record) -> str | None:
    if reason := search.request.wanted.objection(record, search.tx.now):
        return reason
    votes = standing.net_votes(search.tx, [record.number]) if search.request.trusted else []
    return "voted down" if votes and votes[0][1] <= -DISTRUSTED else None


def _placed(search: Search, ranking: Ranking, record: Record) -> Explanation:
    k, terms = search.request.k, tuple(search.signals.query.shown_terms)
    places = np.flatnonzero(search.signals.index.record.values[ranking.rows] == record.number)
    if not len(places):
        return Explanation(record, "no match", k, terms=terms)
    rank = int(places[0]) + 1
    (parts,) = ranking.parts(rank, start=rank - 1)
    return Explanation(record, f"rank {rank}", k, rank, parts, terms=terms)
