"""Finding what a forget must reach in the store. Nothing here changes a record."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import Any

from memkernel.curation import subjects
from memkernel.curation.findings import Findings, Item, Why, cut_sentences
from memkernel.curation.suggesting import RECORDS_COMPARED, suggest
from memkernel.memory import guard
from memkernel.memory.access import Access
from memkernel.memory.redaction import Redactor
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound
from memkernel.model.filters import EVERYTHING, Filter, FilterOptions
from memkernel.model.records import Record, checked_ids
from memkernel.search.rewordings import Passages
from memkernel.search.terms import query_terms
from memkernel.store import identities, ledger, likeness, receipts, revisions, tombstones
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.folding import has_words
from memkernel.text.phrases import Matcher, phrase_tokens

# A turn of so few words that so many others hold is something that people say, not a copy.
_FORMULA_TERMS = 3
_FORMULA_WORDS = 12
_FORMULA_HOLDERS = 4
_ROWS_TESTED_TOGETHER = 2_000

Words = tuple[str, ...]


def find(access: Access, tx: Transaction, selector: dict[str, Any], *, block: bool) -> Findings:
    """What goes, by whichever of ids, phrase, scope and source the selector has."""
    if not selector or any(value is None for value in selector.values()):
        raise BadInput("Nothing was selected. Give ids, a phrase, a scope or a source to forget.")
    options = FilterOptions(scope=selector.get("scope"), source=selector.get("source"))
    if selector.keys() == {"scope"}:
        # The same words in another scope are that scope's own memory, not a copy.
        items = [Item(record, "erase") for record in _selected(access, tx, options)]
        return Findings(items, tx.last_change, by="scope")
    # Another core reads what the rewordings are sought in, while this one looks for copies.
    with ThreadPoolExecutor(1) as pool:
        passages = pool.submit(Passages, access.store)
        if selector.keys() == {"ids"}:
            chosen = access.require(tx, _checked_ids(selector["ids"]))
            compared = [record.number for record in chosen[:RECORDS_COMPARED]]
            comparing = pool.submit(lambda: passages.result().compare(compared))
            found = _with_copies(tx, chosen)
            comparing.result()
        elif selector.keys() - {"scope"} == {"phrase"}:
            found = _by_phrase(tx, selector["phrase"], _reach(access, tx, options), block=block)
        elif selector.keys() <= {"scope", "source"}:
            found = _with_copies(tx, _selected(access, tx, options))
        else:
            raise BadInput(
                "Give ids alone, a phrase with or without a scope, or a scope and a source."
            )
    found.items += suggest(tx, found, passages.result(), access.indexer.baseline)
    return found


def _selected(access: Access, tx: Transaction, options: FilterOptions) -> list[Record]:
    if not (chosen := list(revisions.select(tx, _reach(access, tx, options)))):
        raise NotFound("No record has that source. Check its spelling, and the scope.")
    return sorted(chosen, key=lambda record: record.number)


def _checked_ids(given: object) -> list[str]:
    try:
        ids = checked_ids(given)
    except BadInput:
        raise BadInput('Ids look like a17. To forget some words, give phrase="...".') from None
    if not ids:
        raise BadInput("Nothing was selected: the list of ids is empty.")
    return ids


def _by_phrase(tx: Transaction, given: object, reach: Filter, *, block: bool) -> Findings:
    phrases = subjects.spellings(subjects.checked_phrases(given))
    wanted = list(dict.fromkeys(tuple(phrase_tokens(phrase)) for phrase in phrases))
    key, kind = tombstones.key_ring(tx)[0], "phrase" if block else "cut"
    found = Findings([], tx.last_change, plain=phrases, hidden=isinstance(given, subjects.Subject))
    for words in wanted:
        found.phrase += guard.phrase_tombstones(key, words, reach.scopes, kind)
    redact = Redactor(Matcher.of(*wanted), key)
    for history in revisions.all_revisions(tx, dict(possible_holders(tx, redact.matcher))).values():
        if item := judge(history, redact):
            outside = reach.label_objection(item.record)
            found.items.append(
                replace(item, action="review", why=Why.other_scope) if outside else item
            )
    return found


def judge(history: list[Record], redact: Redactor) -> Item | None:
    """What must happen to a record, given all its revisions, for the phrase to be gone."""
    record = history[-1]
    left = [redact(revision) for revision in history]
    if all(after is before for before, after in zip(history, left, strict=True)):
        return None
    why = Why.earlier if left[-1] is record else Why.holds
    if left[-1] is None or (record.type == "atom" and None in left):
        return Item(record, "erase", why=why)
    why = Why.spoke if left[-1].speaker != record.speaker else why
    cut = cut_sentences(history, redact)
    return Item(record, "redact" if cut else "relabel", cut, why)


def possible_holders(tx: Transaction, matcher: Matcher) -> Iterator[tuple[int, str]]:
    """Records that may hold a match, with the words of those of their revisions."""
    texts: dict[int, str] = defaultdict(str)
    for rows in likeness.written_text(tx, _ROWS_TESTED_TOGETHER):
        for place in matcher.may_be_among([text for _, text in rows]):
            texts[rows[place][0]] += f"\n{rows[place][1]}"
    return iter(texts.items())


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
    found = Findings([], tx.last_change, [t._replace(kind="cut") for t in stones if t.length])
    ring, kept = tombstones.key_ring(tx), receipts.kept(tx)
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
            record = history[-1]
            redact = phrases.redactor(record.scope, frozenset(kept.get(record.number, ())))
            if record.number in whole:
                found.items.append(Item(record, "erase"))
            elif found.phrase and (item := judge(history, redact)):
                found.items.append(
                    _sparing(item, history, redact) if record.number in surviving else item
                )
    return found


def distinctive(records: Iterable[Record]) -> dict[Words, list[Record]]:
    """The texts and quotes that are long enough for another record's holding them to be a copy."""
    owners = defaultdict(list)
    for record in records:
        for text in filter(None, (record.text, record.quote)):
            if has_words(text, guard.SHORTEST_BLOCKED_TEXT):
                owners[tuple(phrase_tokens(text))].append(record)
    return owners


def with_earlier_revisions(tx: Transaction, records: Sequence[Record]) -> list[Record]:
    revised = revisions.all_revisions(tx, [r.number for r in records if r.revision > 1])
    return [*records, *(revision for history in revised.values() for revision in history[:-1])]


def _with_copies(tx: Transaction, chosen: list[Record]) -> Findings:
    found = Findings([Item(record, "erase") for record in chosen], tx.last_change, by="ids")
    key, owners = tombstones.key_ring(tx)[0], distinctive(with_earlier_revisions(tx, chosen))
    matcher, own = Matcher.of(*owners), {record.number for record in chosen}
    suspects = (
        (n, matcher.phrases_in(text)) for n, text in possible_holders(tx, matcher) if n not in own
    )
    held = {number: phrases for number, phrases in suspects if phrases}
    holders = Counter(words for phrases in held.values() for words in phrases)
    formulas = {
        words
        for words, n in holders.items()
        if n >= _FORMULA_HOLDERS and _is_formula(owners[words])
    }
    scopes = {words: {record.scope for record in owners[words]} for words in holders}
    for words in holders.keys() - formulas:
        found.phrase += guard.phrase_tombstones(key, words, scopes[words], "cut")
    redactor = cache(lambda phrases: Redactor(Matcher.of(*phrases), key))
    for number, history in revisions.all_revisions(tx, held).items():
        record, copied = history[-1], held[number] - formulas
        if not copied:
            found.items.append(Item(record, "review", why=Why.common))
            continue
        near = frozenset(words for words in copied if record.scope in scopes[words])
        redact = redactor(near or frozenset(held[number]))
        if (item := judge(history, redact)) is None:
            continue
        twins = owners.get(tuple(phrase_tokens(record.text)), [])
        if not near:
            item = replace(item, action="review", why=Why.other_scope)
        elif (
            twins
            and record.type == "atom"
            and record.key
            and all(t.key != record.key for t in twins)
        ):
            item = replace(item, action="review", why=Why.other_key)
        else:
            why = Why.copy if twins else Why.quotes if item.why is Why.holds else item.why
            item = replace(_sparing(item, history, redact), why=why)
        found.items.append(item)
    return found


def is_slight(text: str) -> bool:
    return len(text.split()) <= _FORMULA_WORDS and len(query_terms(text)) <= _FORMULA_TERMS


def _is_formula(owners: list[Record]) -> bool:
    return all(record.type == "turn" for record in owners) and is_slight(owners[0].text)


def _sparing(item: Item, history: list[Record], redact: Redactor) -> Item:
    """An atom that says more than the forgotten text keeps the rest."""
    if item.action == "erase" and redact.cut(item.record).text:
        cut = cut_sentences(history, redact)
        return replace(item, action="redact" if cut else "relabel", sentences=cut)
    return item


def _reach(access: Access, tx: Transaction, options: FilterOptions) -> Filter:
    named = access.filter(options)
    if (scope := options.get("scope")) is not None:
        in_use = {used for _, _, used in revisions.census(tx)}
        for name in limits.one_or_many(scope):
            if in_use.isdisjoint(access.filter({"scope": name}).scopes):
                raise NotFound(f"No record has the scope {name!r}. The store's status lists them.")
    return replace(EVERYTHING, scopes=named.scopes, sources=named.sources)
