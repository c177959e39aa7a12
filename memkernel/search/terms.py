"""Turning text into terms. Stored chunks hold their hashes, so a change needs a migration."""

import unicodedata
from collections.abc import Collection, Iterator
from itertools import pairwise
from zlib import crc32

import regex
import Stemmer

from memkernel.search.english import BASE_FORMS, STOP_WORDS
from memkernel.text.folding import UNSPACED, WORD, fold

_PIECE = regex.compile(
    rf"(?P<word>{WORD}(?:['’][tT]\b|\+\+|#(?!\w))?)|(?P<run>[{UNSPACED}]+)"
    r"|\p{Extended_Pictographic}",
    regex.V1,
)
_HAN = regex.compile(r"\p{Han}")
# Accents of alphabets, and the optional vowel marks of Hebrew and Arabic.
_ACCENTS = regex.compile(r"[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
_STROKED = str.maketrans({"ø": "o", "đ": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"})

# The stemmer is written in C and holds the GIL, so threads can share it. It caches nothing.
_stem = Stemmer.Stemmer("english", 0).stemWord


def term_hash(term: str) -> int:
    return crc32(term.encode())


def plain(text: str) -> str:
    """Folded, and without accents."""
    folded = fold(text)
    if folded.isascii():
        return folded
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", folded))
    return unicodedata.normalize("NFC", bare).translate(_STROKED)


def _word_term(word: str) -> tuple[str, bool]:
    if word in STOP_WORDS or word.endswith("n't"):
        return word, False
    return _stem(BASE_FORMS.get(word, word)) if word.isalpha() else word, True


def analyse(word: str) -> list[tuple[str, bool]]:
    """The terms of a run of text without spaces, and for each whether it carries content."""
    word = plain(word)
    if word.isascii() and (bare := word.strip('"(),.:;?!')).isalnum():
        return [_word_term(bare)]
    pieces = list(_PIECE.finditer(word))
    terms = []
    for piece in pieces:
        if run := piece["run"]:
            # One Han character is a word; one letter of the other scripts says little.
            terms += [(letter, len(run) == 1 or bool(_HAN.match(letter))) for letter in run]
            terms += [(first + second, True) for first, second in pairwise(run)]
        else:
            terms.append(_word_term(piece[0]))
    # Joined pairs tell app.py from an app and a py, wherever in a path they stand.
    terms += [
        (word[first.start() : second.end()], True)
        for first, second in pairwise(pieces)
        if first["word"] and second["word"] and word[first.end()] != "'"
    ]
    return terms or [(word, False)]


def query_terms(text: str) -> list[str]:
    """The terms that carry content, or all of them if none does."""
    found = [term for word in text.split() for term in analyse(word)]
    content = [term for term, has_content in found if has_content]
    return list(dict.fromkeys(content or (term for term, _ in found)))


def matching_spans(text: str, terms: Collection[str]) -> list[tuple[int, int]]:
    """Where the text holds these terms, in order and without overlaps."""
    spans: list[tuple[int, int]] = []
    for start, end in _matches(text, terms):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _matches(text: str, terms: Collection[str]) -> Iterator[tuple[int, int]]:
    for piece in _PIECE.finditer(text):
        if piece["run"]:
            for start in range(*piece.span()):
                for end in (start + 1, min(start + 2, piece.end())):
                    if plain(text[start:end]) in terms:
                        yield start, end
        elif _word_term(plain(piece[0]))[0] in terms:
            yield piece.span()
