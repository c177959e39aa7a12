"""Erasing a plan's records inside one transaction, and lifting its tombstones."""

from datetime import datetime

from memkernel.curation import logged, subjects
from memkernel.curation.findings import Findings
from memkernel.memory import guard, keys, register
from memkernel.memory.access import Access
from memkernel.memory.redaction import Redactor, pseudonym
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.records import Record
from memkernel.store import plans, promotions, receipts, remarks, revisions, spaces, tombstones
from memkernel.store.store import Transaction
from memkernel.text.phrases import Matcher


class Erasure:
    def __init__(self, tx: Transaction, found: Findings, code: str) -> None:
        ring = tombstones.key_ring(tx)
        self._tx, self._found, self._code, self._key = tx, found, code, ring[0]
        self._writer = Writer(tx)
        self._phrases = guard.ScopedPhrases(ring, found.phrase)
        self._tombstones = [stone._replace(plan=code) for stone in found.phrase]
        # For each record, since when it has held what is forgotten.
        self.held_since: dict[int, datetime] = {}
        self.sources: set[str] = set()
        # Every revision of the records that go whole.
        self.erased: list[Record] = []

    def run(self, names: Matcher | None = None) -> None:
        """`names` matches what must also leave the store's labels, notes and paths."""
        tx, acting = self._tx, self._found.acting
        logged.erase(tx, self._found)
        histories = revisions.all_revisions(tx, [item.record.number for item in acting])
        kept = receipts.kept(tx) if not self._code else {}
        for item in acting:
            history = histories[item.record.number]
            spared = frozenset(kept.get(item.record.number, ()))
            redact = self._phrases.redactor(item.record.scope, spared)
            holding = (r for r in history if item.action != "erase" or self._found.by == "phrase")
            first = next((r for r in holding if redact(r) is not r), history[0])
            self.held_since[first.number] = first.known_from
            self.sources.update(revision.file for revision in history if revision.file)
            if item.action != "relabel":
                self._block(history, redact, whole=item.action == "erase")
            if item.action == "erase":
                self.erased += history
            else:
                self._rewrite(history, redact, item.action)
        numbers = [item.record.number for item in acting if item.action == "erase"]
        revisions.erase(tx, numbers)
        remarks.drop(tx, numbers)
        promotions.drop(tx, promotions.of(tx, numbers))
        keys.settle(self._writer, [item.record for item in acting])
        tombstones.add(tx, self._tombstones)
        self._spare_kept()
        self._hide(names or self._phrases.anywhere)
        tx.log("apply", [None])
        tx.schedule_erasure()

    def _block(self, history: list[Record], redact: Redactor, *, whole: bool) -> None:
        self._tombstones += guard.source_tombstones(self._key, history, self._code)
        for revision in history:
            if whole or redact.matcher.found_in(revision.text):
                self._tombstones += guard.text_tombstones(self._key, revision, self._code)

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

    def _spare_kept(self) -> None:
        """What the curator kept stays editable, and a restore does not cut it."""
        made = {stone.digest for stone in self._tombstones}
        for item in (item for item in self._found.items if item.action == "keep"):
            own = {t.digest for t in guard.text_tombstones(self._key, item.record, "")} & made
            own |= {stone.digest for stone in self._found.phrase}
            receipts.keep(self._tx, ((item.record.number, digest) for digest in own))

    def _hide(self, names: Matcher) -> None:
        register.hide_names(self._tx, names)
        for grant in spaces.grants(self._tx):
            if any(
                register.is_named(label, names) for label in (grant.scope, grant.folder) if label
            ):
                spaces.drop_grant(self._tx, grant)
        receipts.reword_labels(
            self._tx, lambda label: pseudonym(self._key, label) if names.found_in(label) else None
        )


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
            forms = subjects.spellings([limits.checked_text(text, "The text").strip()])
            lifted = tombstones.lift(
                tx, {t for f in forms for t in guard.tombstones_against(tx, f)}
            )
        if not lifted:
            raise NotFound("No tombstone matches, so nothing was blocking it. Check the spelling.")
        tx.log("unblock", [None])
    return lifted
