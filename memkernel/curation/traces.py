"""The words by which a copy of what a plan forgets is known outside the store."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise

from ahocorasick_rs import AhoCorasick

from memkernel.curation.findings import Findings, Why
from memkernel.curation.forgetting import is_slight, with_earlier_revisions
from memkernel.curation.notebooks.cells import Sought
from memkernel.memory import guard
from memkernel.memory.redaction import strings_in
from memkernel.model.paths import page_path
from memkernel.model.records import Record
from memkernel.model.views import witness
from memkernel.search.english import STOP_WORDS
from memkernel.store import tombstones
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.folding import FULL_STOP, fold, has_words
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.sentences import sentences

_SHORTEST_SENTENCE = 5
# An excerpt shows no more than how a sentence starts.
_OPENING_WORDS = 12
# Fewer letters before an ellipsis could be the start of anything.
_LETTERS_BEFORE_ELLIPSIS = 20
_CHARACTERS_BEFORE_ELLIPSIS = 340
_NO_LETTERS = re.compile(r"[\W_]+")
_LINE_BREAK = re.compile(r"\\[nrt]")
_ELLIPSIS = re.compile(r"\.{3,}|…")


class Traces:
    """Each form is made when it is first needed."""

    def __init__(self, tx: Transaction, found: Findings) -> None:
        acting = found.acting
        erased = with_earlier_revisions(tx, [i.record for i in acting if i.action == "erase"])
        self._tokens = cache(phrase_tokens)
        self._texts = list({text: None for r in erased for text in (r.text, r.quote) if text})
        self._said = [*(r.why for r in erased if r.why), *(s for i in acting for s in i.sentences)]
        self._cut = [item for item in acting if item.action == "redact"]
        changed = (i.record for i in acting if i.action == "redact")
        self._witnesses = [[witness(r.id, r.at)] for r in (*erased, *changed)]
        self._titles = [i.record.title for i in acting if i.record.type == "page"]
        own = [] if found.by == "phrase" else self._distinctive(found)
        # The phrases are what must be gone from the store.
        self.phrases, self._unknown = _recovered(tx, found, [*found.plain, *own], self._tokens)

    def _distinctive(self, found: Findings) -> list[str]:
        # What other records go on saying as a matter of course is no trace of anything.
        common = "\n;".join(item.record.text for item in found.items if item.why is Why.common)
        long = [text for text in self._texts if has_words(text, guard.SHORTEST_BLOCKED_TEXT)]
        slight = filter(is_slight, long) if common else ()
        formulas = Matcher.of(*map(self._tokens, slight)).phrases_in(common)
        return [text for text in long if tuple(self._tokens(text)) not in formulas]

    @cached_property
    def _sentences(self) -> list[str]:
        return [piece for text in (*self._texts, *self._said) for piece in sentences(text)]

    @cached_property
    def fragments(self) -> list[str]:
        """The phrases, and the openings of the sentences that go with them."""
        openings = (" ".join(piece.split()[:_OPENING_WORDS]) for piece in self._sentences)
        long = (opening for opening in openings if has_words(opening, _SHORTEST_SENTENCE))
        # A path spells a name as the title does not: O'Brien is obrien.
        paths = (page_path(t) for t in self._titles if t and self.names.found_in(t))
        return list({*self.phrases, *long, *filter(None, paths)})

    @cached_property
    def names(self) -> Matcher:
        """Matches the phrases, also those that are known here only by their hashes."""
        return Matcher.of(*map(self._tokens, self.phrases)) | self._unknown

    @cached_property
    def sought(self) -> Sought:
        anywhere = Matcher.of(*map(self._tokens, self.fragments)) | self._unknown
        whole = [(text, "") for text in (*self._texts, *self._sentences)]
        stays = ((i.record.text, s) for i in self._cut for s in i.sentences)
        anywhere |= _shortened([*whole, *((text, text.partition(s)[0]) for text, s in stays)])
        # A text too short to be known anywhere else is still known in the line that stored it.
        rest = map(self._tokens, {*self._texts} - {*self.fragments})
        short = (words for words in rest if not STOP_WORDS.issuperset(words))
        return Sought(anywhere | Matcher.of(*short, *self._witnesses), anywhere)


def _shortened(texts: list[tuple[str, str]]) -> Matcher:
    """Matches the start of a text before an ellipsis, as a DataFrame or a label shows it.

    With each text comes the start of it that stays, which is no match by itself.
    """

    @cache
    def by_opening() -> tuple[AhoCorasick, dict[str, list[tuple[str, int]]]]:
        starts = defaultdict(list)
        for text, stays in texts:
            if len(own := _letters(text[:_CHARACTERS_BEFORE_ELLIPSIS])) >= _LETTERS_BEFORE_ELLIPSIS:
                starts[own[:_LETTERS_BEFORE_ELLIPSIS]].append((own, len(_letters(stays))))
        return AhoCorasick(list(starts)), starts

    def lengths(shown: str) -> Iterator[int]:
        """Of the ends of these letters that are the start of a text."""
        automaton, starts = by_opening()
        for _, at, end in automaton.find_matches_as_indexes(shown, overlapping=True):
            for own, stays in starts[shown[at:end]]:
                if len(shown) - at > stays and own.startswith(shown[at:]):
                    yield len(shown) - at

    def find(words: list[str]) -> Iterator[tuple[int, int]]:
        for end in (n for n, pair in enumerate(pairwise(words)) if pair == (".", ".")):
            before = list(map(_letters, words[max(end - _CHARACTERS_BEFORE_ELLIPSIS, 0) : end]))
            reach = list(accumulate(map(len, reversed(before))))
            yield from ((end - 1 - bisect_left(reach, n), end) for n in lengths("".join(before)))

    def may_be_in(text: str) -> bool:
        pieces = _ELLIPSIS.split(text)[:-1] if "..." in text or "…" in text else ()
        ends = [piece[-_CHARACTERS_BEFORE_ELLIPSIS:] for piece in pieces]
        ends += [_LINE_BREAK.sub("", end) for end in ends if "\\" in end]
        return any(any(lengths(_letters(end))) for end in ends)

    return Matcher(find, may_be_in) if texts else Matcher.of()


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", fold(text))


def _recovered(
    tx: Transaction, found: Findings, known: list[str], words_of: Callable[[str], list[str]]
) -> tuple[list[str], Matcher]:
    """The plan's phrases as its records spell them, and a matcher of those that none holds."""
    ring, spelled = tombstones.key_ring(tx), list(known)

    def unknown(stones: list[Tombstone], phrases: Iterable[Sequence[str]]) -> list[Tombstone]:
        digests = {key.digest("phrase", " ".join(words)) for words in phrases for key in ring}
        return [stone for stone in stones if stone.digest not in digests]

    waiting = unknown(found.phrase, map(words_of, known))
    matcher = guard.phrase_matcher(ring, waiting)
    holders = [item.record for item in found.items] if waiting else []
    for text in map(all_words, with_earlier_revisions(tx, holders)):
        if waiting and (held := matcher.phrases_in(text)):
            spelled += (_spelling(words, text) for words in held)
            waiting = unknown(waiting, held)
            matcher = guard.phrase_matcher(ring, waiting)
    return spelled, matcher


def unheld(tx: Transaction, found: Findings) -> list[str]:
    """The phrases that no record holds. Only a preview can search other files for those."""
    waiting = {tuple(phrase_tokens(phrase)): phrase for phrase in found.plain}
    matcher = Matcher.of(*waiting)
    holders = [item.record for item in found.items] if waiting else []
    for text in map(all_words, with_earlier_revisions(tx, holders)):
        if not waiting:
            break
        if matcher.may_be_in(text) and (held := matcher.phrases_in(text)):
            waiting = {words: phrase for words, phrase in waiting.items() if words not in held}
            matcher = Matcher.of(*waiting)
    return list(waiting.values())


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
