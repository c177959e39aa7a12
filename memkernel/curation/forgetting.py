"""Finding what a forget must reach. Nothing here changes a record."""

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memkernel.curation import copies
from memkernel.curation.plans import Item
from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.memory.redaction import Redactor
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.filters import EVERYTHING, Filter, FilterOptions
from memkernel.model.records import Record, checked_ids
from memkernel.store import identities, ledger, plans, revisions, tombstones
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.folding import word_count
from memkernel.text.phrases import Matcher, phrase_tokens

_LONGEST_PHRASE = 10_000


@dataclass
class Findings:
    items: list[Item]
    seen: int
    # Records that hold the same text, but were not asked for.
    staying: list[str] = field(default_factory=list)
    phrase: list[Tombstone] = field(default_factory=list)
    # For each version of a file that was searched for the phrase, whether it holds it.
    searched: dict[str, bool] = field(default_factory=dict)


def save(access: Access, found: Findings, *, block: bool) -> str:
    with access.write() as tx:
        return plans.save(tx, "forget", plan_body(found, block=block))


def plan_body(found: Findings, *, block: bool) -> dict[str, Any]:
    return {
        "items": [[item.record.number, item.record.revision, item.action] for item in found.items],
        "seen": found.seen,
        "staying": [] if found.phrase else found.staying,
        "phrase": [
            [t.digest.hex(), t.scope.hex(), t.key_id, t.length, t.lead] for t in found.phrase
        ],
        "block": block,
        "searched": found.searched,
    }


def find(access: Access, selector: dict[str, Any]) -> Findings:
    """What goes, by whichever of ids, phrase, scope and source the selector has."""
    if not selector or any(value is None for value in selector.values()):
        raise BadInput("Nothing was selected. Give ids, a phrase, a scope or a source to forget.")
    options = FilterOptions(scope=selector.get("scope"), source=selector.get("source"))
    if selector.keys() == {"ids"}:
        return _by_ids(access, selector["ids"])
    if selector.keys() - {"scope"} == {"phrase"}:
        return _by_phrase(access, selector["phrase"], options)
    if selector.keys() <= {"scope", "source"}:
        return _by_origin(access, options)
    raise BadInput("Give ids alone, a phrase with or without a scope, or a scope and a source.")


def _by_ids(access: Access, given: object) -> Findings:
    try:
        ids = checked_ids(given)
    except BadInput:
        raise BadInput('Ids look like a17. To forget some words, give phrase="...".') from None
    if not ids:
        raise BadInput("Nothing was selected: the list of ids is empty.")
    with access.store.read() as tx:
        return _whole_records(tx, access, access.require(tx, ids))


def _by_origin(access: Access, options: FilterOptions) -> Findings:
    with access.store.read() as tx:
        chosen = sorted(revisions.select(tx, _reach(access, tx, options)), key=lambda r: r.number)
        if not chosen:
            raise NotFound("No record has that source. Check its spelling, and the scope.")
        if options.get("source") is None:
            # The same words in another scope are that scope's own memory, not a copy.
            return Findings([Item(record, "erase") for record in chosen], tx.last_change)
        return _whole_records(tx, access, chosen)


def _by_phrase(access: Access, phrase: object, options: FilterOptions) -> Findings:
    words = phrase_tokens(limits.checked_text(phrase, "The phrase", _LONGEST_PHRASE))
    if all(word.isascii() and not word.isalnum() for word in words):
        raise BadInput("The phrase is only punctuation. Include a word or a number.")
    with access.store.read() as tx:
        key = tombstones.key_ring(tx)[0]
        reach = _reach(access, tx, options)
        found = Findings([], tx.last_change)
        found.phrase = guard.phrase_tombstones(key, words, reach.scopes)
        for item in _holders(tx, Redactor(Matcher.of(words), key)):
            if reach.label_objection(item.record):
                found.staying.append(item.id)
            else:
                found.items.append(item)
        files = [copy for copy in copies.present(tx) if copy.needs_searching]
    # The plan will know the phrase only by its hash, which is many times slower to search for.
    found.searched = {copy.version: copy.holds(Matcher.of(words)) for copy in files}
    return found


def distinctive_text(records: Sequence[Record]) -> Matcher:
    """Matches the text of these records, where it is long enough to count as a copy."""
    texts = {record.text for record in records}
    return Matcher.of(
        *(phrase_tokens(text) for text in texts if word_count(text) >= guard.SHORTEST_BLOCKED_TEXT)
    )


def judge(history: list[Record], redact: Redactor) -> Item | None:
    """What must happen to a record, given all its revisions, for the phrase to be gone."""
    record = history[-1]
    left = [redact(revision) for revision in history]
    if all(after is before for before, after in zip(history, left, strict=True)):
        return None
    note = "in an earlier revision" if left[-1] is record else ""
    if left[-1] is None or (record.type == "atom" and None in left):
        return Item(record, "erase", note=note)
    cut = [sentence for r in history for sentence in redact.matcher.split(r.text)[1]]
    return Item(record, "redact" if cut else "relabel", tuple(dict.fromkeys(cut)), note)


def _holders(
    tx: Transaction, redact: Redactor, apart_from: frozenset[int] = frozenset()
) -> Iterator[Item]:
    suspects = {
        number
        for number, text in revisions.written_text(tx)
        if number not in apart_from and redact.matcher.may_be_in(text)
    }
    for history in revisions.all_revisions(tx, suspects).values():
        if item := judge(history, redact):
            yield item


def repeat(
    tx: Transaction,
    stones: Collection[Tombstone],
    among: Collection[int],
    *,
    surviving: Container[int],
) -> Findings:
    """What the forgets that left these tombstones elsewhere would do to some records here.

    Those `surviving` outlived the forgets, so they can lose a phrase but do not go whole.
    """
    found = Findings([], tx.last_change, phrase=[t for t in stones if t.length])
    ring = tombstones.key_ring(tx)
    phrases, stops = guard.ScopedPhrases(ring, found.phrase), guard.Guard(tx)
    for histories in ledger.histories(tx, among if stones else ()):
        versions = [
            replace(revision, identity=identities.of_history(ring[0], history))
            for history in histories
            if history[0].number not in surviving
            for revision in history
        ]
        whole = {versions[n].number for n in stops.stopped_whole(versions, stones)}
        for history in histories:
            if history[-1].number in whole:
                found.items.append(Item(history[-1], "erase"))
            elif found.phrase and (item := judge(history, phrases.redactor(history[-1].scope))):
                found.items.append(item)
    return found


def _whole_records(tx: Transaction, access: Access, chosen: list[Record]) -> Findings:
    found = Findings([Item(record, "erase") for record in chosen], tx.last_change)
    numbers = frozenset(record.number for record in chosen)
    revised = revisions.all_revisions(tx, [r.number for r in chosen if r.revision > 1])
    versions = [*chosen, *(revision for history in revised.values() for revision in history)]
    stated = {_wording(record) for record in versions if record.type == "atom"}
    for holder in _holders(tx, Redactor(distinctive_text(versions), access.ring[0]), numbers):
        if holder.record.type == "atom" and _wording(holder.record) in stated:
            found.items.append(Item(holder.record, "erase", note="exact copy"))
        else:
            found.staying.append(holder.id)
    return found


def _wording(atom: Record) -> tuple[str | None, ...]:
    return (atom.scope, atom.key, *phrase_tokens(atom.text))


def _reach(access: Access, tx: Transaction, options: FilterOptions) -> Filter:
    named = access.filter(options)
    if (scope := options.get("scope")) is not None:
        in_use = {used for _, _, used in revisions.census(tx)}
        for name in limits.one_or_many(scope):
            if in_use.isdisjoint(access.filter({"scope": name}).scopes):
                raise NotFound(f"No record has the scope {name!r}. The store's status lists them.")
    return replace(EVERYTHING, scopes=named.scopes, sources=named.sources)
