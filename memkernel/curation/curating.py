"""The preview of a change that can be undone, and what a curator can do with it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memkernel.curation import applying, choosing, proposals
from memkernel.curation.batches import Batch
from memkernel.curation.plans import Fate, Preview, Weigher
from memkernel.curation.proposals import Proposal, Proposals
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.records import LIVE, Record
from memkernel.model.scopes import short_scope
from memkernel.model.views import ROWS_SHOWN, Cells, Passage, View, counted, excerpt, some_ids

_PLANS_HELD = 32
_REASONS_SHOWN = 5
_NUMBER = re.compile(r"\d+")


class Desk:
    """Where one process makes its plans. It holds their new words, which the store does not."""

    def __init__(self, access: Access, weigh: Weigher) -> None:
        self.access, self.weigh = access, weigh
        self._words: dict[str, set[str]] = {}
        self._epoch: int | None = None

    def clear(self) -> None:
        self._words = {}

    def words(self, code: str) -> set[str]:
        """The texts and scopes that are at hand for a plan."""
        with self.access.store.read() as tx:
            if self._epoch != tx.state.epoch:  # Some process has forgotten something.
                self._words, self._epoch = {}, tx.state.epoch
        return self._words.get(code, set())

    def hold(self, code: str, words: set[str]) -> None:
        if words:
            words |= self.words(code)
            self._words = dict(list(self._words.items())[-_PLANS_HELD:]) | {code: words}

    def plan(self, found: Proposals) -> "CurationPlan":
        items = proposals.combined(found.items)
        planned = {item.id for item in items}
        found = Proposals(items, {i: why for i, why in found.skipped.items() if i not in planned})
        code = applying.save(self.access, found)
        self.hold(code, {item.words for item in items if item.words})
        return CurationPlan(found, code, self)

    def reopen(self, code: str) -> "CurationPlan":
        code, found = applying.load(self.access, code, self.words(code))
        return CurationPlan(found, code, self)

    def apply(self, code: str, words: set[str] | None = None) -> Batch:
        batch = applying.apply(self.access, code, words or self.words(code))
        self._words.pop(code, None)
        return batch


class CurationPlan(Preview[Proposal, Batch]):
    """What a change would do. Nothing changes until it is applied, and that can be undone."""

    frame_columns = ("id", "action", "text", "to", "type", "status", "scope", "source", "revision")
    question = "Or apply it now?"

    def __init__(self, found: Proposals, code: str, desk: Desk) -> None:
        words = {item.words for item in found.items}
        super().__init__(found.items, code, lambda code: desk.apply(code, words), desk.weigh)
        # Why each of these ids was asked for and is left alone.
        self.skipped = found.skipped
        self._desk = desk

    def without(self, *ids: object) -> "CurationPlan":
        """A new plan that leaves these records alone. Naming one that stays drops its group."""
        items = proposals.without(self, choosing.ids_in(ids))
        return self._desk.plan(Proposals(items, self.skipped))

    def __add__(self, other: object) -> "CurationPlan":
        if not isinstance(other, CurationPlan):
            raise BadInput("Only plans that can be undone add up. Apply a forget by itself.")
        if not other._desk.access.store.is_same(self._desk.access.store):
            raise BadInput("Those plans are for different stores. Apply each by itself.")
        return self._desk.plan(Proposals([*self, *other], self.skipped | other.skipped))

    def __radd__(self, other: object) -> "CurationPlan":
        return self if other == 0 else self + other  # sum() starts from 0.

    def _fate(self, item: Proposal) -> Fate | None:
        if item.action == "rescope":
            return Fate("re-scoped", scope=item.words)
        if item.action == "revert":
            hides = item.changes.get("status", "current") not in LIVE
            return Fate("reverted") if hides or "text" in item.changes else None
        if item.action == "merge" and item.winner:
            return Fate("merged", heir=item.winner.id)
        return Fate({"retire": "retired", "correct": "corrected"}.get(item.action, "superseded"))

    def _own_columns(self, item: Proposal) -> dict[str, Any]:
        winner = item.winner.id if item.winner and item.action != "revert" else None
        return {"action": item.action, "to": item.words or winner}

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "items": super().data(), "skipped": self.skipped}

    def view(self) -> View:
        by_action: dict[str, list[Proposal]] = {}
        for item in self:
            by_action.setdefault(item.action, []).append(item)
        # Every action of a mixed plan gets its share of the rows.
        share = ROWS_SHOWN if len(self) <= ROWS_SHOWN else ROWS_SHOWN // len(by_action)
        shown = [item for items in by_action.values() for item in items[:share]]
        notes = list(self._remarks())
        if len(shown) < len(self):
            notes.insert(0, f"Showing {len(shown)} of {len(self):,}. All of them are in .df.")
        asks = "To apply it as one batch that can be undone, run:" if self else ""
        command = f"%memory confirm {self.code}"
        return self._previewed(applying.summary(self), _rows(shown), notes, asks, command)

    def _remarks(self) -> Iterator[str]:
        reasons: dict[str, list[str]] = {}
        for id_, reason in self.skipped.items():
            reasons.setdefault(reason, []).append(id_)
        for reason, ids in list(reasons.items())[:_REASONS_SHOWN]:
            yield f"Left alone ({reason}): {some_ids(ids)}."
        if len(reasons) > _REASONS_SHOWN:
            yield f"In all, {counted(len(self.skipped), 'record')} are left alone: see .skipped."
        merged = [(i.record, i.winner) for i in self if i.action == "merge" and i.winner]
        if other := [
            r.id for r, kept in merged if _NUMBER.findall(r.text) != _NUMBER.findall(kept.text)
        ]:
            yield f"The numbers in {some_ids(other)} differ from those of what stays."
        if brief := [record.id for record, kept in merged if _outlives(record, kept)]:
            yield f"What stays expires sooner than {some_ids(brief)}."
        if any(item.words for item in self):
            yield (
                "The store does not keep a plan's new text or scope. "
                "To confirm from another process, give it again with --text."
            )


def _outlives(record: Record, keeper: Record) -> bool:
    return bool(keeper.expires and not record.is_expired(keeper.expires))


def _rows(items: list[Proposal]) -> Cells:
    rows: Cells = []
    kept = None
    for item in items:
        record = item.record
        if item.action in ("merge", "resolve") and item.winner and item.winner != kept:
            kept = item.winner
            rows.append([kept.id, "keep", _sourced(kept)])
        rows.append([record.id, _effect(item), _sourced(record)])
        if item.action == "correct" or "text" in item.changes:
            rows.append(["", "to", Passage(excerpt(item.words or item.changes["text"]))])
    return rows


def _sourced(record: Record) -> Passage:
    shown = record.passage()
    return (
        replace(shown, detail=f"{shown.detail} · from {record.source}") if record.source else shown
    )


def _effect(item: Proposal) -> str:
    if item.action == "rescope":
        return f"move to {excerpt(short_scope(item.words))}"
    if item.action == "revert":
        status = item.changes.get("status")
        return "retire" if status == "retired" else "restore" if status else "revert"
    return "supersede" if item.action == "resolve" else item.action
