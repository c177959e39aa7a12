"""Carrying out a forget, and lifting its tombstones."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from memkernel.curation import copies
from memkernel.curation.forgetting import distinctive_text, judge
from memkernel.curation.receipts import Receipt, read_receipt
from memkernel.memory import guard, keys, register
from memkernel.memory.access import Access
from memkernel.memory.redaction import Redactor
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound, Stale, StoreError
from memkernel.model.records import Record
from memkernel.store import plans, remarks, revisions, standing, tombstones, written
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.phrases import Matcher

# How long a forget waits for readers before it reports that the files are not clean yet.
_READER_WAIT_SECONDS = 2.0

Witness = Callable[[Matcher], Iterable[str]]
"""Describes the places outside the store where it finds what the matcher matches."""


class Erasure:
    """The work of one plan, inside its transaction."""

    def __init__(self, tx: Transaction, plan: plans.SavedPlan) -> None:
        ring = tombstones.key_ring(tx)
        self._tx, self._plan, self._key = tx, plan, ring[0]
        self._writer = Writer(tx)
        kind = "phrase" if plan.body["block"] else "cut"
        self._phrase = [
            Tombstone(kind, bytes.fromhex(digest), bytes.fromhex(scope), key_id, plan.code, *at)
            for digest, scope, key_id, *at in plan.body["phrase"]
        ]
        self._phrases = guard.ScopedPhrases(ring, self._phrase)
        self._tombstones = list(self._phrase)
        # For each record, since when it has held what is forgotten.
        self.held_since: dict[int, datetime] = {}
        self.source_files: set[str] = set()
        self._done: dict[str, list[Record]] = {"erase": [], "redact": [], "relabel": []}

    def run(self) -> dict[str, Any]:
        tx, items = self._tx, self._plan.body["items"]
        histories = revisions.all_revisions(tx, [number for number, _, _ in items])
        self._refuse_if_stale(histories)
        late = self._late_matches(histories)
        for number, _, action in items:
            history = histories[number]
            self._done[action].append(history[-1])
            redact = self._phrases.redactor(history[-1].scope)
            holding = (r for r in history if self._phrase and redact(r) is not r)
            self.held_since[number] = next(holding, history[0]).known_from
            if action != "relabel":
                self.source_files.update(revision.file for revision in history if revision.file)
                self._block(history, redact, whole=action == "erase")
            if action != "erase":
                self._rewrite(history, redact, action)
        revisions.erase(tx, [record.number for record in self._done["erase"]])
        remarks.drop(tx, [record.number for record in self._done["erase"]])
        keys.settle(self._writer, self._done["erase"])
        tombstones.add(tx, self._tombstones)
        register.hide_names(tx, self.matcher)
        tx.log("apply", [None])
        tx.schedule_erasure()
        return {
            "change": tx.last_change,
            "erased": [record.id for record in self._done["erase"]],
            "redacted": [record.id for record in self._done["redact"]],
            "relabelled": len(self._done["relabel"]),
            "late": late,
            "staying": self._plan.body["staying"],
            "agents": standing.agents_served(tx, [record.number for record in self.gone]),
        }

    @property
    def gone(self) -> list[Record]:
        return self._done["erase"] + self._done["redact"]

    @cached_property
    def matcher(self) -> Matcher:
        return self._phrases.anywhere if self._phrase else distinctive_text(self.gone)

    def _refuse_if_stale(self, histories: dict[int, list[Record]]) -> None:
        changed = sum(
            number not in histories or histories[number][-1].revision != revision
            for number, revision, _ in self._plan.body["items"]
        )
        if changed:
            raise Stale(
                f"Plan {self._plan.code} is stale: {changed:,} of its records changed or went "
                "since the preview. Nothing was changed. Make a new preview."
            )

    def _late_matches(self, planned: Iterable[int]) -> list[str]:
        """Records that came to hold the phrase after the preview. They were not confirmed."""
        if not self._phrase:
            return []
        changes = self._tx.changes_since(self._plan.body["seen"])
        numbers = {change.record for change in changes if change.record} - set(planned)
        return [
            history[-1].id
            for history in revisions.all_revisions(self._tx, numbers).values()
            if judge(history, self._phrases.redactor(history[-1].scope))
        ]

    def _block(self, history: list[Record], redact: Redactor, *, whole: bool) -> None:
        self._tombstones += guard.source_tombstones(self._key, history, self._plan.code)
        for revision in history:
            if whole or redact.matcher.found_in(revision.text):
                self._tombstones += guard.text_tombstones(self._key, revision, self._plan.code)

    def _rewrite(self, history: list[Record], redact: Redactor, action: str) -> None:
        for revision in history:
            kept = redact.cut(revision)
            if kept is not revision:
                self._writer.overwrite(revision, kept)
        if action == "relabel":
            self._tx.log(action, [kept.number])
        else:
            # The new revision makes an edit that began before the forget fail as stale.
            self._writer.revise(kept, action)


def apply(access: Access, code: object, witnesses: Sequence[Witness]) -> Receipt:
    with access.write() as tx:
        plan = plans.claim(tx, code)
        work = Erasure(tx, plan)
        outcome = work.run()
        matcher = work.matcher
        files = sorted(filter(copies.exists, map(Path, work.source_files)))
        holding, doubtful = copies.suspects(tx, work.held_since)
        outcome["written"] = [copy.entry.id for copy in holding + doubtful]
        outcome["files"] = len(files)
        outcome["elsewhere"] = [place for witness in witnesses for place in witness(matcher)]
        written.mark_outdated(tx, [copy.entry.id for copy in holding])
        plans.finish(tx, plan.code, outcome)
    if doubtful:
        # Files are searched without the lock. Until that is done, they count as holding it.
        for copy in doubtful:
            known = plan.body["searched"].get(copy.version)
            if copy.holds(matcher, outcome["erased"]) if known is None else known:
                holding.append(copy)
        outcome["written"] = [copy.entry.id for copy in holding]
        with suppress(StoreError), access.write() as tx:
            plans.finish(tx, plan.code, outcome)
    obstacle = access.store.finish_erasure(wait=_READER_WAIT_SECONDS)
    access.indexer.wake()
    # A path can hold the very name that was forgotten.
    nameless = [str(file) for file in files if not register.is_named(file, matcher)]
    return read_receipt(access.store, plan.code, obstacle=obstacle, files=nameless)


def unblock(access: Access, code: str | None, text: str | None) -> int:
    if (code is None) == (text is None):
        raise BadInput("Give either the code of the plan that forgot it, or the text.")
    with access.write() as tx:
        if text is None:
            # A tombstone that was imported names a plan of another store.
            lifted = tombstones.lift_plan(tx, str(code).strip().lower())
            if not lifted:
                plans.load(tx, code)
        else:
            blocking = guard.tombstones_against(tx, limits.checked_text(text, "The text"))
            lifted = tombstones.lift(tx, blocking)
        if not lifted:
            raise NotFound("No tombstone matches, so nothing was blocking it. Check the spelling.")
        tx.log("unblock", [None])
    return lifted
