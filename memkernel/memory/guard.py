"""Making tombstones, and checking what comes in against them."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import compress, count
from operator import or_

from memkernel.memory.redaction import Redactor, scope_pseudonym
from memkernel.model.errors import Blocked
from memkernel.model.records import Record
from memkernel.model.scopes import BOUND_PREFIXES, GLOBAL
from memkernel.store import identities, receipts, tombstones
from memkernel.store.revisions import own_identity, source_identity
from memkernel.store.store import Transaction
from memkernel.store.tombstones import EVERY_SCOPE, Key, Tombstone
from memkernel.text.folding import has_words, statement
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.sentences import sentences

# Blocking "yes" or "likes tea" for ever would stop far more than the one memory.
SHORTEST_BLOCKED_TEXT = 3
_FOLDER_SCOPES = ("notes:", "project:")


def _lead(key: Key, token: str) -> int:
    return key.digest("lead", token)[0]


def _text_digest(key: Key, text: str) -> bytes:
    return key.digest("text", " ".join(phrase_tokens(text)))


def _wordings(record: Record) -> list[str]:
    return [record.text, f"{record.key}: {record.text}"] if record.key else [record.text]


def phrase_tombstones(
    key: Key, phrase: Sequence[str], scopes: Iterable[str], kind: str
) -> list[Tombstone]:
    digest = key.digest("phrase", " ".join(phrase))
    marks = [key.digest("scope", scope) for scope in scopes] or [EVERY_SCOPE]
    return [
        Tombstone(kind, digest, mark, key.id, "", len(phrase), _lead(key, phrase[0]))
        for mark in marks
    ]


def text_tombstones(key: Key, revision: Record, plan: str) -> list[Tombstone]:
    scope = key.digest("scope", revision.scope)
    return [
        Tombstone("text", _text_digest(key, text), scope, key.id, plan)
        for text in _wordings(revision)
        if has_words(text, SHORTEST_BLOCKED_TEXT)
    ]


def _worded_identity(record: Record, scope: str) -> bytes:
    wording = f"{record.source_id}\0{statement(record.text)}"
    return source_identity(record.source or "", scope, wording)


def _known_as(record: Record) -> list[bytes]:
    identity = own_identity(record)
    found = [identity] if identity else []
    if record.source_id and (not identity or identities.is_derived(identity)):
        # Several atoms can cite one message, and forgetting one must not block the others.
        found.append(_worded_identity(record, record.scope))
    return found


def _known_in_any_folder(record: Record) -> list[bytes]:
    """Renaming a folder changes its records' identities, and the scope that is named after it."""
    if not (record.file and record.scope.startswith(_FOLDER_SCOPES)):
        return []
    if not has_words(record.text, SHORTEST_BLOCKED_TEXT):
        return []
    return [_worded_identity(record, "")]


def source_tombstones(key: Key, history: Sequence[Record], plan: str) -> list[Tombstone]:
    """These stop the record itself, however short its text: from its source, or from an export."""
    known_as = {identities.of_history(key, history)}.union(
        *map(_known_as, history), *map(_known_in_any_folder, history)
    )
    return [
        Tombstone("source", key.digest("source", identity), EVERY_SCOPE, key.id, plan)
        for identity in known_as
    ]


def repeats_forgotten_text(tx: Transaction, text: str) -> bool:
    """Whether the text, or one of its sentences, was forgotten in any scope."""
    if not tombstones.exist(tx, "text"):
        return False
    ring, pieces = tombstones.key_ring(tx), {text, *sentences(text)}
    return bool(tombstones.find(tx, "text", [_text_digest(k, p) for k in ring for p in pieces]))


def tombstones_against(tx: Transaction, text: str) -> list[Tombstone]:
    """The tombstones of exactly this text or phrase, in any scope."""
    ring = tombstones.key_ring(tx)
    phrase = " ".join(phrase_tokens(text))
    return [
        *tombstones.find(tx, "text", [_text_digest(key, text) for key in ring]),
        *tombstones.find(tx, "phrase", [key.digest("phrase", phrase) for key in ring]),
    ]


class HashedPhrases:
    """Finds phrases that are known only by their keyed hashes."""

    def __init__(self, key: Key, phrases: Iterable[Tombstone]) -> None:
        self._key = key
        self._lead = cache(lambda token: _lead(key, token))
        self._lengths: dict[int | None, set[int]] = defaultdict(set)
        self._by_digest: dict[bytes, Tombstone] = {}
        self.last_match: Tombstone | None = None
        for phrase in phrases:
            self._lengths[phrase.lead].add(phrase.length or 0)
            self._by_digest[phrase.digest] = phrase

    def __call__(self, words: list[str]) -> Iterator[tuple[int, int]]:
        leads = {word for word in set(words) if self._lead(word) in self._lengths}
        for start in compress(count(), map(leads.__contains__, words)) if leads else ():
            for length in self._lengths[self._lead(words[start])]:
                if start + length <= len(words):
                    digest = self._key.digest("phrase", " ".join(words[start : start + length]))
                    if digest in self._by_digest:
                        self.last_match = self._by_digest[digest]
                        yield start, start + length


def phrase_matcher(ring: Sequence[Key], phrases: Collection[Tombstone]) -> Matcher:
    """Matches these tombstones' phrases, whichever keys made them."""
    by_key = ((key, [phrase for phrase in phrases if phrase.key_id == key.id]) for key in ring)
    finders = [HashedPhrases(key, own) for key, own in by_key if own]
    return reduce(or_, map(Matcher, finders), Matcher.of())


class ScopedPhrases:
    """The phrases of a forget, each for just the scopes that its plan covered.

    Those that are at hand as `plain` text are quicker to search for.
    """

    def __init__(
        self, ring: Sequence[Key], phrases: Collection[Tombstone], plain: Iterable[str] = ()
    ) -> None:
        self._ring, self._phrases = ring, phrases
        spelled = map(phrase_tokens, plain)
        self._known = {key.digest("phrase", " ".join(w)): w for w in spelled for key in ring}
        self.anywhere = phrase_matcher(ring, phrases)
        self._in_scope, self._of = cache(self._redactor_in), cache(self._redactor_of)

    def redactor(self, scope: str, spared: frozenset[bytes] = frozenset()) -> Redactor:
        return self._in_scope(scope, spared)

    def _redactor_in(self, scope: str, spared: frozenset[bytes]) -> Redactor:
        marks = _marks(self._ring, scope)
        own = (p for p in self._phrases if p.scope in marks and p.digest not in spared)
        return self._of(tuple(own))

    def _redactor_of(self, phrases: tuple[Tombstone, ...]) -> Redactor:
        known = [self._known[p.digest] for p in phrases if p.digest in self._known]
        hashed = phrase_matcher(self._ring, [p for p in phrases if p.digest not in self._known])
        return Redactor(Matcher.of(*known) | hashed, self._ring[0])


class Cuts:
    """The phrases that were forgotten without a block. They still reach what is older than that."""

    def __init__(self, tx: Transaction, apart_from: Container[Tombstone]) -> None:
        made = tombstones.every(tx, "cut")
        self._made = {cut: at for cut, at in made.items() if cut not in apart_from}
        ring = tombstones.key_ring(tx)
        self._phrases = cache(lambda cuts: ScopedPhrases(ring, cuts))

    def __call__(self, record: Record) -> Record | None:
        written = min(record.at, record.known_from)
        later = tuple(cut for cut, at in self._made.items() if at > written)
        return self._phrases(later).redactor(record.scope)(record) if later else record


def _marks(ring: Sequence[Key], scope: str, *wider: str) -> set[bytes]:
    return {EVERY_SCOPE} | {
        key.digest("scope", name)
        for key in ring
        for name in (scope, *wider, scope_pseudonym(key, scope))
    }


class Guard:
    """The tombstones of one transaction. Every write passes through one."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._ring = tombstones.key_ring(tx)
        self._phrases = tombstones.phrases(tx)
        self._kept = cache(lambda: receipts.kept(tx))
        self._marks = cache(self._marks_covering)
        self._redactors = cache(self._redactors_for)
        self._shared: dict[tuple[Tombstone, ...], tuple[HashedPhrases, Redactor]] = {}

    def screen(self, records: Sequence[Record]) -> list[Record | Tombstone]:
        """For each record: what may be stored of it, or the tombstone that stops it."""
        stopped = self.stopped_whole(records)
        return [stopped.get(n) or self._cut(record) for n, record in enumerate(records)]

    def admit(self, record: Record) -> Record:
        (verdict,) = self.screen([record])
        if isinstance(verdict, Tombstone):
            raise Blocked(
                f"Not stored: this was forgotten by plan {verdict.plan}. "
                f"A person can allow it again with: %forget --unblock {verdict.plan}"
            )
        return verdict

    def stopped_whole(
        self, records: Sequence[Record], only: Container[Tombstone] | None = None
    ) -> dict[int, Tombstone]:
        """The tombstone of a source or a text that stops each record, by the record's position."""
        stopped = {}
        for kind in ("source", "text"):
            if not tombstones.exist(self._tx, kind):
                continue
            owners: dict[bytes, list[int]] = defaultdict(list)
            for n, record in enumerate(records):
                for digest in self._digests(kind, record):
                    owners[digest].append(n)
            for tombstone in tombstones.find(self._tx, kind, owners):
                if only is not None and tombstone not in only:
                    continue
                for n in owners[tombstone.digest]:
                    spared = tombstone.digest in self._spared(records[n])
                    if tombstone.scope in self._marks(records[n].scope) and not spared:
                        stopped[n] = tombstone
        return stopped

    def _digests(self, kind: str, record: Record) -> list[bytes]:
        if kind == "text":
            return [_text_digest(key, text) for key in self._ring for text in _wordings(record)]
        # A twin that the store already holds from another folder is another memory.
        known_as = _known_as(record) + ([] if record.id else _known_in_any_folder(record))
        return [key.digest(kind, each) for each in known_as for key in self._ring]

    def _spared(self, record: Record) -> frozenset[bytes]:
        """A record that a curator kept can still be edited."""
        return frozenset(self._kept().get(record.number, ()) if record.id else ())

    def _cut(self, record: Record) -> Record | Tombstone:
        for phrases, redact in self._redactors(record.scope, self._spared(record)):
            remaining = redact(record)
            if remaining is None:
                assert phrases.last_match
                return phrases.last_match
            record = remaining
        return record

    def _marks_covering(self, scope: str) -> set[bytes]:
        # Global memory applied in every project and on every host, so its tombstones do too.
        wider = [GLOBAL] if scope.startswith(BOUND_PREFIXES) else []
        return _marks(self._ring, scope, *wider)

    def _redactors_for(
        self, scope: str, spared: frozenset[bytes]
    ) -> list[tuple[HashedPhrases, Redactor]]:
        found = []
        for key in self._ring:
            own = tuple(
                t
                for t in self._phrases
                if t.key_id == key.id and t.scope in self._marks(scope) and t.digest not in spared
            )
            if own and own not in self._shared:
                phrases = HashedPhrases(key, own)
                self._shared[own] = phrases, Redactor(Matcher(phrases), key)
            found += [self._shared[own]] if own else []
        return found


def holds_forgotten(tx: Transaction, text: str) -> bool:
    forgotten = phrase_matcher(tombstones.key_ring(tx), tombstones.phrases(tx))
    return forgotten.found_in(text) or repeats_forgotten_text(tx, text)


def refuse_forgotten(tx: Transaction, text: str, name: str = "reason") -> None:
    if holds_forgotten(tx, text):
        raise Blocked(f"The {name} holds something that was forgotten. Give another.")
