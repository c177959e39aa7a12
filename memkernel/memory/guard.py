"""Making tombstones, and checking what comes in against them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from memkernel.memory.redaction import Redactor, scope_pseudonym
from memkernel.model.errors import Blocked
from memkernel.model.records import Record
from memkernel.model.scopes import BOUND_PREFIXES, GLOBAL
from memkernel.store import tombstones
from memkernel.store.revisions import source_identity
from memkernel.store.store import Transaction
from memkernel.store.tombstones import EVERY_SCOPE, Key, Tombstone
from memkernel.text.folding import statement, word_count
from memkernel.text.phrases import Matcher, phrase_tokens

# Blocking "yes" or "likes tea" for ever would stop far more than the one memory.
SHORTEST_BLOCKED_TEXT = 3


def _lead(key: Key, token: str) -> int:
    return key.digest("lead", token)[0]


def _text_digest(key: Key, text: str) -> bytes:
    return key.digest("text", " ".join(phrase_tokens(text)))


def _wordings(record: Record) -> list[str]:
    return [record.text, f"{record.key}: {record.text}"] if record.key else [record.text]


def phrase_tombstones(
    key: Key, phrase: list[str], scopes: Iterable[str], plan: str = ""
) -> list[Tombstone]:
    digest = key.digest("phrase", " ".join(phrase))
    marks = [key.digest("scope", scope) for scope in scopes] or [EVERY_SCOPE]
    return [
        Tombstone("phrase", digest, mark, key.id, plan, len(phrase), _lead(key, phrase[0]))
        for mark in marks
    ]


def text_tombstones(key: Key, revision: Record, plan: str) -> list[Tombstone]:
    scope = key.digest("scope", revision.scope)
    return [
        Tombstone("text", _text_digest(key, text), scope, key.id, plan)
        for text in _wordings(revision)
        if word_count(text) >= SHORTEST_BLOCKED_TEXT
    ]


def _identity(record: Record) -> bytes | None:
    if record.identity or not record.source_id:
        return record.identity
    # Several atoms can cite one message, and forgetting one must not block the others.
    cited = f"{record.source_id}\0{statement(record.text)}"
    return source_identity(record.source or "", record.scope, cited)


def source_tombstones(key: Key, record: Record, plan: str) -> list[Tombstone]:
    if (identity := _identity(record)) is None:
        return []
    return [Tombstone("source", key.digest("source", identity), EVERY_SCOPE, key.id, plan)]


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
        for start, word in enumerate(words):
            for length in self._lengths.get(self._lead(word), ()):
                if start + length <= len(words):
                    digest = self._key.digest("phrase", " ".join(words[start : start + length]))
                    if digest in self._by_digest:
                        self.last_match = self._by_digest[digest]
                        yield start, start + length


class Guard:
    """The tombstones of one transaction. Every write passes through one."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._ring = tombstones.key_ring(tx)
        self._phrases = tombstones.phrases(tx)
        self._marks = cache(self._marks_covering)
        self._redactors = cache(self._redactors_for)
        self._shared: dict[tuple[Tombstone, ...], tuple[HashedPhrases, Redactor]] = {}

    def screen(self, records: Sequence[Record]) -> list[Record | Tombstone]:
        """For each record: what may be stored of it, or the tombstone that stops it."""
        stopped = self._stopped_whole(records)
        return [stopped.get(n) or self._cut(record) for n, record in enumerate(records)]

    def admit(self, record: Record) -> Record:
        (verdict,) = self.screen([record])
        if isinstance(verdict, Tombstone):
            raise Blocked(
                f"Not stored: this was forgotten by plan {verdict.plan}. "
                f"A person can allow it again with: %forget --unblock {verdict.plan}"
            )
        return verdict

    def _stopped_whole(self, records: Sequence[Record]) -> dict[int, Tombstone]:
        stopped = {}
        for kind in ("source", "text"):
            if not tombstones.exist(self._tx, kind):
                continue
            owners: dict[bytes, list[int]] = defaultdict(list)
            for n, record in enumerate(records):
                for digest in self._digests(kind, record):
                    owners[digest].append(n)
            for tombstone in tombstones.find(self._tx, kind, owners):
                for n in owners[tombstone.digest]:
                    if tombstone.scope in self._marks(records[n].scope):
                        stopped[n] = tombstone
        return stopped

    def _digests(self, kind: str, record: Record) -> list[bytes]:
        if kind == "text":
            return [_text_digest(key, text) for key in self._ring for text in _wordings(record)]
        identity = _identity(record)
        return [key.digest(kind, identity) for key in self._ring] if identity else []

    def _cut(self, record: Record) -> Record | Tombstone:
        for phrases, redact in self._redactors(record.scope):
            remaining = redact(record)
            if remaining is None:
                assert phrases.last_match
                return phrases.last_match
            record = remaining
        return record

    def _marks_covering(self, scope: str) -> set[bytes]:
        # Global memory applied in every project and on every host, so its tombstones do too.
        scopes = [scope, GLOBAL] if scope.startswith(BOUND_PREFIXES) else [scope]
        return {EVERY_SCOPE} | {
            key.digest("scope", name)
            for key in self._ring
            for name in (*scopes, scope_pseudonym(key, scope))
        }

    def _redactors_for(self, scope: str) -> list[tuple[HashedPhrases, Redactor]]:
        found = []
        for key in self._ring:
            own = tuple(
                t for t in self._phrases if t.key_id == key.id and t.scope in self._marks(scope)
            )
            if own and own not in self._shared:
                phrases = HashedPhrases(key, own)
                self._shared[own] = phrases, Redactor(Matcher(phrases), key)
            found += [self._shared[own]] if own else []
        return found
