"""Cutting a record into passages short enough to embed, each with its terms."""

import re
from collections.abc import Iterator

from memkernel.model.records import Record
from memkernel.search.english import TIME_WORDS
from memkernel.search.terms import analyse, term_hash
from memkernel.store.chunks import Chunk
from memkernel.text.sentences import sentences

# Bits of Chunk.traits.
ASKS = 1
TELLS_TIME = 2
NAMES = 4

LONGEST_CHUNK = 700
_PUNCTUATION = ".,;:!?()\"'"
_YEAR_OR_CLOCK = re.compile(r"(?:19|20)\d\d(?!\d)|\d\d?(?::\d\d|[ap]m)")
# A capital in mid-sentence, but not in a greeting: "went to Oslo", not "Hey Ana" or "ok, Ana".
# It is written for the text reversed, so that the search can skip to a capital.
_NAME_REVERSED = re.compile(r"[A-Z](?<=[A-Za-z].)\"? [a-z]++ ")
_TERM_BYTES = 4
_WORDS_KEPT = 200_000


def searchable(record: Record) -> str:
    """All of a record that recall searches, as one text."""
    if record.type == "turn" and not record.tags:
        return record.text
    parts = [heading(record) + record.text, record.why, ", ".join(record.tags)]
    parts += [record.details.get(name) for name in ("waiting_on", "trigger", "project")]
    parts += record.details.get("aliases", ())
    return "\n".join(filter(None, parts))


def heading(record: Record) -> str:
    """What stands before the text. A turn's title is its session's, so it is left out."""
    name = None if record.type == "turn" else record.title
    if record.type == "atom":
        name = record.key or name
    return f"{name}: " if name else ""


def passage(record: Record, start: int, end: int) -> str:
    return searchable(record)[start:end]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    """Whole sentences where they fit, else whole words."""
    start = end = 0
    for sentence in sentences(text):
        if end > start and end - start + len(sentence) > LONGEST_CHUNK:
            yield start, end
            start = end
        end += len(sentence)
        while end - start > LONGEST_CHUNK:
            limit = start + LONGEST_CHUNK
            cut = _last_break(text, start + LONGEST_CHUNK // 2, limit)
            yield start, cut
            start = cut
    if end > start:
        yield start, end


def _last_break(text: str, earliest: int, limit: int) -> int:
    for marks in (" \t", ",;、，", "/\"'=&"):
        if (found := max(text.rfind(mark, earliest, limit) for mark in marks)) >= 0:
            return found + 1
    return limit


class Vocabulary(dict[str, bytes]):
    """Each word's hashed terms. It lives for one call, so no word outlasts a forget in it."""

    def __init__(self) -> None:
        self.time_words: set[str] = set()

    def trim(self) -> None:
        if len(self) > _WORDS_KEPT:
            self.clear()
            self.time_words.clear()

    def __missing__(self, word: str) -> bytes:
        bare = word.strip(_PUNCTUATION).lower()
        if bare in TIME_WORDS or _YEAR_OR_CLOCK.match(bare):
            self.time_words.add(word)
        hashes = [term_hash(term).to_bytes(_TERM_BYTES, "little") for term, _ in analyse(word)]
        self[word] = packed = b"".join(hashes)
        return packed


class Cutter:
    """Cuts the records of one write, and keeps the chunks until they are stored."""

    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self.model: int | None = None
        self._vocabulary = Vocabulary() if vocabulary is None else vocabulary
        self._vocabulary.trim()
        self._cut: dict[str, list[Chunk]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._cut.values()))

    def passages(self) -> list[tuple[str, Chunk]]:
        return [(text[c.start : c.end], c) for text, own in self._cut.items() for c in own]

    def cut(self, record: Record) -> list[Chunk]:
        text = searchable(record)
        if (chunks := self._cut.get(text)) is None:
            if len(text) > LONGEST_CHUNK:
                chunks = [self._chunk(text[start:end], start, end) for start, end in _spans(text)]
            else:
                # A forget can empty an earlier revision, and some embedders refuse an empty text.
                chunks = [self._chunk(text, 0, len(text))] if text else []
            self._cut[text] = chunks
        return chunks

    def _chunk(self, text: str, start: int, end: int) -> Chunk:
        words = text.split()
        terms = b"".join(map(self._vocabulary.__getitem__, words))
        traits = ASKS if "?" in text or "？" in text else 0
        if not self._vocabulary.time_words.isdisjoint(words):
            traits |= TELLS_TIME
        # Many a typed request has no capital but its first.
        if text[1:] != text[1:].lower() and _NAME_REVERSED.search(text[::-1]):
            traits |= NAMES
        # Scripts without spaces give about four terms for a word's worth of text.
        length = max(len(words), len(terms) // _TERM_BYTES // 4)
        return Chunk(start, end, length, traits, terms)
