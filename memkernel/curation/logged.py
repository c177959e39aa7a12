"""What a forget does to the recall log and to proposals, and forgetting log entries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from memkernel.curation.findings import Findings
from memkernel.curation.traces import Traces
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.views import Message, Shown, View, counted
from memkernel.store import plans, proposals, recall_log, reflections
from memkernel.store.store import RECALLS_PLAN, Transaction
from memkernel.text.phrases import Matcher

_READER_WAIT_SECONDS = 2.0


class Reached(NamedTuple):
    """The log entries that lose their query, and those among them that lose their labels too."""

    queries: set[int]
    labels: set[int]


def reached(tx: Transaction, found: Findings, sought: Callable[[], Matcher]) -> Reached:
    if not (entries := recall_log.words(tx)):
        return Reached(set(), set())
    matcher = sought()
    whole = {item.record.scope for item in found.acting} if found.by == "scope" else set()
    holds = cache(matcher.found_in)
    # Entries with equal labels share one dictionary.
    holding = {
        key
        for key, own in {id(entry.labels): entry.labels for entry in entries}.items()
        if any(map(holds, chain(*own.values()))) or not whole.isdisjoint(own.get("scope", ()))
    }
    labels = {entry.number for entry in entries if id(entry.labels) in holding}
    suspects = (entries[n] for n in matcher.may_be_among([entry.query for entry in entries]))
    queries = {entry.number for entry in suspects if holds(entry.query)}
    return Reached(queries | labels | _asking_after(tx, found), labels)


def count(tx: Transaction, found: Findings, traces: Traces) -> int:
    return len(reached(tx, found, lambda: traces.sought.ours).queries)


def _asking_after(tx: Transaction, found: Findings) -> set[int]:
    """A query that found an erased record by its words repeats some of them."""
    erased = {item.id for item in found.acting if item.action == "erase"}
    return {
        number
        for number, hits in (recall_log.hits_of_queries(tx, erased) if erased else ())
        if any(hit.parts.get("words") for hit in hits if hit.id in erased)
    }


def erase(tx: Transaction, found: Findings) -> None:
    """To be done while the plan's records are still there."""
    sought = cache(lambda: Traces(tx, found).sought.ours)
    recall_log.drop_expired(tx)
    queries, labels = reached(tx, found, sought)
    recall_log.erase_words(tx, queries - labels, labels=False)
    recall_log.erase_words(tx, labels, labels=True)
    _erase_proposed(tx, found, sought)
    settled = {item.record.number for item in found.acting}
    proposals.drop(
        tx,
        [
            proposal.number
            for proposal in proposals.every(tx)
            if settled.issuperset(number for number, _ in proposal.body["records"])
            or any(sought().found_in(own) for own in (proposal.scope, proposal.reason) if own)
        ],
    )


def _erase_proposed(tx: Transaction, found: Findings, sought: Callable[[], Matcher]) -> None:
    """A model's wording may reword any part of its turn, so a turn that changes loses them all."""
    reflections.drop_of_turns(tx, [item.record.number for item in found.acting])
    reflections.drop(tx, [n for n, text in reflections.wordings(tx) if sought().found_in(text)])


@dataclass(frozen=True, repr=False)
class RecallsPlan(Shown):
    """Erasing entries of the recall log. Nothing changes until it is applied."""

    code: str
    count: int
    _access: Access = field(compare=False)
    question = "Or erase them for good now?"

    def apply(self) -> Message:
        return apply(self._access, self.code)

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "count": self.count}

    def view(self) -> View:
        return View(
            f"Plan {self.code}: erase {counted(self.count, 'logged recall')}",
            notes=["Nothing has changed yet. To erase for good, run:"],
            command=f"%forget --confirm {self.code}",
        )


def preview(access: Access, numbers: Iterable[int]) -> RecallsPlan:
    if not (chosen := sorted(numbers)):
        raise BadInput("No logged recall was selected. List them to see what there is.")
    with access.write() as tx:
        return RecallsPlan(plans.save(tx, RECALLS_PLAN, {"recalls": chosen}), len(chosen), access)


def apply(access: Access, code: str) -> Message:
    with access.write() as tx:
        numbers = plans.claim(tx, code).body["recalls"]
        recall_log.drop(tx, numbers)
        plans.finish(tx, code, {})
        tx.log("apply", [None])
        tx.schedule_erasure()
    obstacle = access.store.finish_erasure(wait=_READER_WAIT_SECONDS)
    pending = f" The store's files are not clean yet: {obstacle}." if obstacle else ""
    return Message(f"Erased {counted(len(numbers), 'logged recall')}.{pending}")
