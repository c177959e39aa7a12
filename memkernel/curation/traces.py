"""The words by which a copy of what a plan forgets is known outside the store."""

import re
from dataclasses import dataclass

from memkernel.curation.findings import Findings, Why
from memkernel.curation.forgetting import with_earlier_revisions
from memkernel.curation.notebooks.cells import Sought
from memkernel.memory import guard
from memkernel.memory.redaction import strings_in
from memkernel.model.records import Record
from memkernel.search.english import STOP_WORDS
from memkernel.store import tombstones
from memkernel.store.store import Transaction
from memkernel.text.folding import FULL_STOP, fold, word_count
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.sentences import sentences

_SHORTEST_SENTENCE = 5
# An excerpt shows no more than how a sentence starts.
_OPENING_WORDS = 12


@dataclass
class Traces:
    # What must be gone from the store.
    phrases: list[str]
    # Those, and the openings of the sentences that go with them.
    fragments: list[str]
    # Matches `phrases`, and those that are known here only by their hashes.
    names: Matcher
    sought: Sought


def traces_of(tx: Transaction, found: Findings) -> Traces:
    acting = found.acting
    erased = with_earlier_revisions(tx, [item.record for item in acting if item.action == "erase"])
    phrases, unknown = (found.plain, Matcher.of()) if found.plain else _recovered(tx, found)
    texts = list(dict.fromkeys(filter(None, (t for r in erased for t in (r.text, r.quote)))))
    long = [text for text in texts if word_count(text) >= guard.SHORTEST_BLOCKED_TEXT]
    if found.by != "phrase":
        # What other records go on saying as a matter of course is no trace of anything.
        common = Matcher.of(
            *(phrase_tokens(i.record.text) for i in found.items if i.why is Why.common)
        )
        phrases = [*phrases, *(text for text in long if not common.found_in(text))]
    said = [*texts, *(record.why for record in erased if record.why)]
    pieces = [
        *(s for text in said for s in sentences(text)),
        *(s for i in acting for s in i.sentences),
    ]
    openings = (" ".join(piece.split()[:_OPENING_WORDS]) for piece in pieces)
    fragments = list({*phrases, *(o for o in openings if word_count(o) >= _SHORTEST_SENTENCE)})
    wanted = list(map(phrase_tokens, fragments))
    # A text too short to be known anywhere else is still known in the line that stored it.
    short = [w for w in map(phrase_tokens, {*texts} - {*fragments}) if not STOP_WORDS.issuperset(w)]
    anywhere = Matcher.of(*wanted) | unknown
    return Traces(
        phrases,
        fragments,
        Matcher.of(*map(phrase_tokens, phrases)) | unknown,
        Sought(anywhere | Matcher.of(*short), anywhere),
    )


def _recovered(tx: Transaction, found: Findings) -> tuple[list[str], Matcher]:
    """The phrases as the plan's records spell them, and a matcher of those that none holds."""
    ring, waiting, spelled = tombstones.key_ring(tx), list(found.phrase), []
    matcher = guard.phrase_matcher(ring, waiting)
    for record in (
        with_earlier_revisions(tx, [item.record for item in found.acting]) if waiting else ()
    ):
        text = all_words(record)
        for words in matcher.phrases_in(text):
            digests = {key.digest("phrase", " ".join(words)) for key in ring}
            waiting = [stone for stone in waiting if stone.digest not in digests]
            spelled.append(_spelling(words, text))
            matcher = guard.phrase_matcher(ring, waiting)
        if not waiting:
            break
    return spelled, matcher


def all_words(record: Record) -> str:
    labels = (
        record.speaker,
        record.session,
        record.source,
        record.source_id,
        record.file,
        record.scope,
    )
    prose = (record.text, record.title, record.key, record.why, record.quote)
    return " ; ".join(strings_in([prose, labels, record.tags, record.extra, record.details]))


def _spelling(words: tuple[str, ...], text: str) -> str:
    pattern = r"\s*".join("[.。]" if word == FULL_STOP else re.escape(word) for word in words)
    spellings = (match[0] for match in re.finditer(pattern, fold(text)))
    return next((s for s in spellings if tuple(phrase_tokens(s)) == words), " ".join(words))
