"""Saving a curation plan, reading it back, and carrying it out as one batch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memkernel.curation import proposals, reversal
from memkernel.curation.batches import Batch, Recording
from memkernel.curation.plans import stale
from memkernel.curation.proposals import Proposal, Proposals
from memkernel.curation.reversal import Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput, Stale
from memkernel.model.records import Record
from memkernel.model.scopes import GLOBAL
from memkernel.model.views import counted
from memkernel.store import edges, plans, revisions
from memkernel.store.plans import SavedPlan
from memkernel.store.store import FORGET_PLAN, PLAIN_PLAN, WORDED_PLAN, Transaction
from memkernel.text.folding import statement
from memkernel.text.secrets import mask_secrets

# What each action is called in a preview, and once it is done.
_PHRASES = {
    "retire": ("retire {}", "retired {}"),
    "merge": ("merge {} into {}", "merged {} into {}"),
    "resolve": ("supersede {} in favour of {}", "superseded {} in favour of {}"),
    "correct": ("correct {}", "corrected {}"),
    "rescope": ("re-scope {}", "re-scoped {}"),
    "revert": ("revert {}", "reverted {}"),
}


def summary(items: Sequence[Proposal], *, done: bool = False) -> str:
    counts = Counter(item.action for item in items)
    winners = Counter(a for a, _ in {(i.action, i.winner.id) for i in items if i.winner})
    parts = [
        phrases[done].format(counted(counts[action], "record"), counted(winners[action], "other"))
        for action, phrases in _PHRASES.items()
        if counts[action]
    ]
    return ", ".join(parts) or "nothing to change"


def _digest(access: Access, words: str) -> str:
    return words and access.ring[0].digest("plan", words).hex()


def save(access: Access, found: Proposals) -> str:
    items = found.items
    # Parts of a mixed plan may have seen one record at two revisions, and are then stale.
    bound = {(r.number, r.revision) for i in items for r in (i.record, i.winner) if r}
    digests = {words: _digest(access, words) for words in {item.words for item in items}}
    body = {
        "bound": sorted(bound),
        "items": [
            [i.record.number, i.action, i.winner and i.winner.number, digests[i.words], i.revisions]
            for i in items
        ],
        "skipped": found.skipped,
    }
    with access.write() as tx:
        return plans.save(tx, WORDED_PLAN if any(digests) else PLAIN_PLAN, body)


def load(access: Access, code: object, words: Iterable[str]) -> tuple[str, Proposals]:
    """A waiting plan, if it still describes the store. `words` may be among its new texts."""
    with access.store.read() as tx:
        plan = plans.claim(tx, code)
        if plan.action == FORGET_PLAN:
            raise BadInput(
                f"Plan {plan.code} is a forget. Reopen it with %forget --plan {plan.code}, "
                f'or mem.forget(plan="{plan.code}").'
            )
        if plan.action not in (PLAIN_PLAN, WORDED_PLAN):
            raise BadInput(f"Plan {plan.code} is a {plan.action}. Preview it again to see it.")
        return plan.code, Proposals(_items(access, tx, plan, words), plan.body["skipped"])


def _items(
    access: Access, tx: Transaction, plan: SavedPlan, words: Iterable[str]
) -> list[Proposal]:
    bound = plan.body["bound"]
    records = revisions.latest(tx, (number for number, _ in bound))
    if changed := sum(n not in records or records[n].revision != at for n, at in bound):
        raise stale(plan.code, changed)
    wording = _wording(access, tx, plan, words)
    rows = plan.body["items"]
    steps = reversal.steps_back(tx, {row[0]: row[4] for row in rows if row[4]})
    return [
        Proposal(
            records[number],
            action,
            records.get(winner),
            wording[digest],
            tuple(written),
            steps[number].changes if written else {},
        )
        for number, action, winner, digest, written in rows
    ]


def _wording(
    access: Access, tx: Transaction, plan: SavedPlan, words: Iterable[str]
) -> dict[str, str]:
    """The plan's new texts and scopes, found among those that are at hand by their hashes."""
    needed = {digest for _, _, _, digest, _ in plan.body["items"]} | {""}
    words = list(words)
    found = {_digest(access, text): text for text in ("", *words)}
    if not needed <= found.keys():
        # As typed again, they may not have their stored form. A scope may be one that is known.
        known = {GLOBAL, *revisions.labels_in_use(tx, "scope")}
        for text in (*words, "project", "host"):
            known.add(mask_secrets(text.strip()))
            with suppress(BadInput):
                known.add(access.scope(text))
        found |= {_digest(access, text): text for text in known}
    if not needed <= found.keys():
        raise BadInput(
            f"Plan {plan.code} needs its new text or scope, of which the store keeps only a hash. "
            "Nothing was changed. Give it again, exactly as previewed, with text= (--text)."
        )
    return found


def apply(access: Access, code: str, words: Iterable[str]) -> Batch:
    with access.store.read() as tx:
        actions = {row[1] for row in plans.claim(tx, code).body["items"]}
    recording = Recording(access, actions.pop() if len(actions) == 1 else "curate", code)

    def carry_out(writer: Writer) -> str:
        tx = writer.tx
        items = _items(access, tx, plans.claim(tx, code), words)
        tx.batch()  # Even a plan that changes nothing has a batch to show for it.
        _Work(writer, items).run()
        plans.finish(tx, code, {})
        return summary(items, done=True)

    done = recording.access.write_text([], carry_out)
    access.indexer.wake()
    batch = recording.batch()
    assert batch
    return replace(batch, summary=done)


class _Work:
    """The writes of one plan, inside its transaction."""

    def __init__(self, writer: Writer, items: list[Proposal]) -> None:
        self._writer, self._tx = writer, writer.tx
        self._planned = {item.id for item in items}
        self._items = {action: [i for i in items if i.action == action] for action in _PHRASES}
        self._touched = [item.record for item in items]

    def run(self) -> None:
        items = self._items
        self._revise("retire", [Step(i.record, {"status": "retired"}) for i in items["retire"]])
        moves = [Step(item.record, {"scope": item.words}) for item in items["rescope"]]
        reverts = [Step(item.record, dict(item.changes)) for item in items["revert"]]
        self._check([*moves, *reverts])
        self._revise("rescope", moves)
        self._revert(reverts)
        for action in ("merge", "resolve"):
            pairs = [(item.winner, item.record) for item in items[action] if item.winner]
            keys.supersede_each(self._writer, pairs, action)
        self._enrich_keepers(items["merge"])
        self._correct(items["correct"])
        keys.settle(self._writer, self._touched)

    def _revise(self, action: str, steps: Iterable[Step]) -> None:
        edits = [(step.record, step.changes) for step in steps if step.changes]
        self._touched += self._writer.revise_many(edits, action)

    def _check(self, steps: list[Step]) -> None:
        reversal.keep_rules(self._tx, steps)
        if refused := next((step for step in steps if step.conflict), None):
            raise Stale(
                f"The plan can no longer change {refused.record.id}: {refused.conflict}. "
                "Nothing was changed. Make a new preview."
            )

    def _revert(self, steps: list[Step]) -> None:
        self._revise("revert", steps)
        freed = {
            s.record.number
            for s in steps
            if s.record.status == "superseded" and "status" in s.changes
        }
        links = edges.touching(self._tx, freed, keys.SUPERSEDES)
        edges.remove_many(self._tx, [link for link in links if link.target in freed])

    def _enrich_keepers(self, merged: list[Proposal]) -> None:
        """What stays can be found by the tags and key of what it stands for."""
        groups: dict[Record, list[Record]] = {}
        for item in merged:
            assert item.winner
            groups.setdefault(item.winner, [item.winner]).append(item.record)
        steps = []
        for keeper, group in groups.items():
            gains: dict[str, Any] = {
                "tags": tuple(dict.fromkeys(tag for record in group for tag in record.tags)),
                "key": next((record.key for record in group if record.key), None),
            }
            steps.append(Step(keeper, {n: v for n, v in gains.items() if v != getattr(keeper, n)}))
        self._revise("merge", steps)

    def _correct(self, items: list[Proposal]) -> None:
        tx = self._tx
        drafts = proposals.refuse_forgotten(
            tx, [proposals.correction(item.record, item.words) for item in items]
        )
        successors: dict[tuple[str, ...], Record] = {}
        respelt, pairs = [], []
        for item, draft in zip(items, drafts, strict=True):
            if statement(draft.text) == statement(item.text):
                respelt.append(Step(item.record, {"text": draft.text}))
                continue
            draft.known_from = tx.now
            said = (draft.scope, statement(draft.key or ""), statement(draft.text))
            if said not in successors:
                successors[said] = self._twin(draft) or draft
            pairs.append((successors[said], item.record))
        self._revise("correct", respelt)
        self._writer.add([atom for atom in successors.values() if not atom.id])
        keys.supersede_each(self._writer, pairs, "correct")

    def _twin(self, draft: Record) -> Record | None:
        """A live atom that already says it, and that the plan leaves alone."""
        for twin in revisions.atoms_saying(self._tx, draft.scope, draft.text):
            same_key = statement(twin.key or "") == statement(draft.key or "")
            if same_key and keys.is_live(self._tx, twin) and twin.id not in self._planned:
                return twin
        return None
