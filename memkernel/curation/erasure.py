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
from memkernel.search.chunking import Cutter, searchable
from memkernel.store import plans, promotions, receipts, remarks, revisions, spaces, tombstones
from memkernel.store.store import Transaction
from memkernel.text.phrases import Matcher


class Erasure:
    """Making one only reads, and does the slow work on the text, so that `run` is brief."""

    def __init__(self, tx: Transaction, found: Findings, code: str) -> None:
        ring = tombstones.key_ring(tx)
        self._found, self._code, self._key = found, code, ring[0]
        self._phrases = found.cutting or guard.ScopedPhrases(ring, found.phrase)
        self._tombstones = [stone._replace(plan=code) for stone in found.phrase]
        self._cutter = Cutter()
        # Each record's action, and each of its revisions with what is left of that.
        self._rewrites: list[tuple[str, list[tuple[Record, Record]]]] = []
        # For each record, since when it has held what is forgotten.
        self.held_since: dict[int, datetime] = {}
        self.sources: set[str] = set()
        # Every revision of the records that go whole.
        self.erased: list[Record] = []
        histories = revisions.all_revisions(tx, [item.record.number for item in found.acting])
        kept = receipts.kept(tx) if not code else {}
        for item in found.acting:
            spared = frozenset(kept.get(item.record.number, ()))
            redact = self._phrases.redactor(item.record.scope, spared)
            self._prepare(histories[item.record.number], redact, item.action)

    def _prepare(self, history: list[Record], redact: Redactor, action: str) -> None:
        searched = len(history) > 1 and (action != "erase" or self._found.by == "phrase")
        first = next((r for r in history if searched and redact(r) is not r), history[0])
        self.held_since[first.number] = first.known_from
        self.sources.update(revision.file for revision in history if revision.file)
        if action != "relabel":
            self._block(history, redact, whole=action == "erase")
        if action == "erase":
            self.erased += history
            return
        pairs = [(revision, redact.cut(revision)) for revision in history]
        self._rewrites.append((action, pairs))
        for revision, left in pairs:
            if searchable(left) != searchable(revision):
                self._cutter.cut(left)

    def _block(self, history: list[Record], redact: Redactor, *, whole: bool) -> None:
        self._tombstones += guard.source_tombstones(self._key, history, self._code)
        for revision in history:
            if whole or redact.split(revision.text)[1]:
                self._tombstones += guard.text_tombstones(self._key, revision, self._code)

    def run(self, tx: Transaction, names: Matcher | None = None) -> None:
        """`names` matches what must also leave the store's labels, notes and paths."""
        acting, writer = self._found.acting, Writer(tx, self._cutter)
        logged.erase(tx, self._found)
        for action, pairs in self._rewrites:
            _rewrite(writer, pairs, action)
        numbers = [item.record.number for item in acting if item.action == "erase"]
        revisions.erase(tx, numbers)
        remarks.drop(tx, numbers)
        promotions.drop(tx, promotions.of(tx, numbers))
        keys.settle(writer, [item.record for item in acting])
        tombstones.add(tx, self._tombstones)
        self._spare_kept(tx)
        self._hide(tx, names or self._phrases.anywhere)
        tx.log("apply", [None])
        tx.schedule_erasure()

    def _spare_kept(self, tx: Transaction) -> None:
        """What the curator kept stays editable, and a restore does not cut it."""
        made = {stone.digest for stone in self._tombstones}
        for item in (item for item in self._found.items if item.action == "keep"):
            own = {t.digest for t in guard.text_tombstones(self._key, item.record, "")} & made
            own |= {stone.digest for stone in self._found.phrase}
            receipts.keep(tx, ((item.record.number, digest) for digest in own))

    def _hide(self, tx: Transaction, names: Matcher) -> None:
        register.hide_names(tx, names)
        for grant in spaces.grants(tx):
            if any(
                register.is_named(label, names) for label in (grant.scope, grant.folder) if label
            ):
                spaces.drop_grant(tx, grant)
        receipts.reword_labels(
            tx, lambda label: pseudonym(self._key, label) if names.found_in(label) else None
        )


def _rewrite(writer: Writer, pairs: list[tuple[Record, Record]], action: str) -> None:
    for revision, left in pairs:
        if left is not revision:
            writer.overwrite(revision, left)
    if action == "relabel":
        writer.tx.log(action, [left.number])
    else:
        # The new revision makes an edit that began before the forget fail as stale.
        writer.revise(left, action)


def unblock(access: Access, code: str | None, text: str | None) -> int:
    if (code is None) == (text is None):
        raise BadInput("Give either the code of the plan that forgot it, or the text.")
    with access.write() as tx:
        if text is None:
            # A tombstone that was imported names a plan of another store.
            lifted = tombstones.lift_plan(tx, limits.storable(str(code)).strip().lower())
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
