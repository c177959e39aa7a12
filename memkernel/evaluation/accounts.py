"""Why a logged recall did or did not give an agent one record."""

from dataclasses import dataclass, fields, replace

from memkernel.evaluation.replaying import Stage
from memkernel.model.records import Record
from memkernel.model.views import View, local_time
from memkernel.search.explain import Explanation, explain
from memkernel.search.terms import query_terms
from memkernel.store import revisions
from memkernel.store.recall_log import Entry

# Why a hit was not passed on, by the word that the log has for it.
WITHHELD = {
    "size": "the reply was full",
    "weak": "nothing looked like an answer",
    "session": "it was said in the same session",
}
_NOT_STORED = "not stored yet"


@dataclass(frozen=True, repr=False)
class Account(Explanation):
    """An explanation of a past recall. `reason` may also be "not stored yet" or "not delivered"."""

    def view(self) -> View:
        record, view = self.record, super().view()
        if self.reason == _NOT_STORED:
            view.headline = f"{record.id} was not stored yet"
        source = f", from {record.source}" if record.source else ""
        written = local_time(record.known_from, record.zone)
        view.notes.append(f"Written at {written} by {record.actor}{source}.")
        return view


def account(stage: Stage, entry: Entry, id_: str) -> Account:
    k = entry.settings["k"]
    with stage.access.store.read() as tx:
        (latest,) = revisions.require(tx, [id_])
        history = revisions.all_revisions(tx, [latest.number])[latest.number]
    if id_ in (hit.id for hit in entry.hits):
        return _as_logged(entry, history)
    if history[0].known_from > entry.at:
        return Account(history[0], _NOT_STORED, k)
    then = stage.at(entry.at)
    asked = then.asked(entry, {})
    found = explain(then.searcher, asked.request, id_)
    if found.returned:
        cause = (
            "The task's own hits came first."
            if asked.task
            else "It would be a hit now that the vectors, the votes or the embedder differ."
        )
        found = replace(found, note=cause)
    return Account(**{field.name: getattr(found, field.name) for field in fields(found)})


def _as_logged(entry: Entry, history: list[Record]) -> Account:
    rank, hit = next((n, hit) for n, hit in enumerate(entry.hits, 1) if hit.id == history[0].id)
    return Account(
        history[min(hit.revision, len(history)) - 1],
        "not delivered" if hit.withheld else f"rank {rank}",
        entry.settings["k"],
        rank,
        hit.parts,
        terms=tuple(query_terms(entry.query or "")),
        note=f"It was found, and not passed on: {WITHHELD[hit.withheld]}." if hit.withheld else "",
    )
