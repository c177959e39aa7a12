"""What a forget does to the promoted copies of its records."""

from collections import defaultdict
from typing import NamedTuple

from memkernel.curation.findings import Findings, Item, PromotedCopy, Why
from memkernel.curation.forgetting import judge
from memkernel.curation.sharing.copies import follow
from memkernel.curation.traces import all_words
from memkernel.memory import guard
from memkernel.memory.redaction import Redactor
from memkernel.store import promotions, revisions, tombstones
from memkernel.store.store import Space, Transaction
from memkernel.text.phrases import Matcher


class Reach(NamedTuple):
    # A forget for each space that has copies.
    forgets: dict[Space, Findings]
    # The spaces that have or may have copies, and that this user cannot change.
    unreached: list[str]

    def listed(self) -> list[PromotedCopy]:
        """With the copies that were made of those."""
        return [
            copy
            for space, own in self.forgets.items()
            for copy in (*(PromotedCopy(space, item) for item in own.items), *own.promoted)
        ]


def reach(tx: Transaction, found: Findings, names: Matcher) -> Reach:
    """A copy goes whole if its original does, and otherwise loses the same phrases."""
    actions = {item.record.number: item.action for item in found.acting}
    copies, unreached = follow(tx, promotions.of(tx, actions))
    by_space = defaultdict(list)
    for own in (own for own in copies if own.editable and own.id not in found.spared):
        by_space[own.space].append(own)
    forgets = {}
    for space, held in by_space.items():
        with tx.beside(space) as there:
            key = tombstones.key_ring(there)[0]
            histories = revisions.all_revisions(there, [own.copy.number for own in held])
            forget = Findings([], there.last_change, by="ids", store_only=True)
        for own in held:
            history = histories[own.copy.number]
            if actions[own.original] == "erase":
                forget.items.append(Item(own.copy, "erase", why=Why.promoted))
            elif item := judge(history, Redactor(names, key)):
                forget.items.append(item)
                for words in {w for r in history for w in names.phrases_in(all_words(r))}:
                    forget.phrase += guard.phrase_tombstones(key, words, [own.copy.scope], "cut")
        if forget.items:
            forgets[space], forget.spared = forget, found.spared
            with tx.beside(space) as there:
                onward = reach(there, forget, names)
            forget.promoted, unreached = onward.listed(), [*unreached, *onward.unreached]
            forget.bound = [copy.binding for copy in forget.promoted]
    return Reach(forgets, sorted({*unreached, *(c.space.name for c in copies if not c.editable)}))
