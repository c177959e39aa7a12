"""Finding a phrase in text, and cutting out the sentences that hold it."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, compress, count
from urllib.parse import unquote

from ahocorasick_rs import BytesAhoCorasick, Implementation

from memkernel.text.folding import FULL_STOP, fold, tokens
from memkernel.text.sentences import sentences

Finder = Callable[[list[str]], Iterable[tuple[int, int]]]
"""Gives the start and end of each match in a list of tokens."""

_LETTERS_SOUGHT = 40
_MOST_IN_A_DFA = 2_000
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_LOWER = bytes(range(256)).lower()
_ESCAPE = re.compile(r"\\\s*[nrt]")
_DISGUISES = frozenset("*`_~>%\\-")
_EXACT_ROUNDS = 4
_CLOSING = frozenset(".,;:!?。")
_QUOTES = frozenset("\"'")
# Telephone and account numbers, which people group in many ways.
FEWEST_DIGITS = 7
_MOST_DIGITS = 24
_BETWEEN_DIGITS = frozenset("().-/")
_LONGEST_GAP = 3


def phrase_tokens(phrase: str) -> list[str]:
    """A phrase as it is matched: without the quotes around it or the full stop after it."""
    words = tokens(phrase)
    start, end = 0, len(words)
    while start < end:
        if words[end - 1] in _CLOSING:
            end -= 1
        elif end - start > 1 and words[start] in _QUOTES and words[start] == words[end - 1]:
            start, end = start + 1, end - 1
        else:
            break
    return words[start:end]


def _letters(folded: str) -> bytes:
    """Whatever lies between the tokens of a match is gone from this."""
    if not folded.isascii():
        folded = "".join(folded.replace(FULL_STOP, "").split())
    return folded.encode(errors="replace").translate(None, _NO_LETTERS)


def _readings(text: str) -> tuple[str, ...]:
    """The text, and the text without the escapes of a URL if it has any."""
    return (text, plain) if "%" in text and (plain := unquote(text)) != text else (text,)


def _never(text: str) -> bool:
    return False


class Matcher:
    """Applies a `Finder` to text, across line breaks and Markdown emphasis."""

    def __init__(
        self,
        find: Finder,
        may_be_in: Callable[[str], bool] | None = None,
        search: Callable[[bytes], list[tuple[int, int, int]]] | None = None,
    ) -> None:
        self._find, self._search = find, search
        self._quick_test = may_be_in

    @classmethod
    def of(cls, *phrases: Sequence[str]) -> "Matcher":
        """Matches any of these lists of tokens."""
        wanted = {tuple(phrase) for phrase in phrases if phrase}
        if not wanted:
            return cls(lambda words: (), _never)

        @cache
        def clues() -> dict[str, set[tuple[int, int]]]:
            """Each phrase is looked for around one token: its rarest among them, then longest."""
            shared = Counter(chain.from_iterable(map(set, wanted)))
            order = {word: (uses, -len(word)) for word, uses in shared.items()}
            places = defaultdict(set)
            for phrase in wanted:
                clue = min(phrase, key=order.__getitem__)
                places[clue].add((phrase.index(clue), len(phrase)))
            return places

        def find(words: list[str]) -> Iterator[tuple[int, int]]:
            places = clues()
            for position in compress(count(), map(places.__contains__, words)):
                for offset, length in places[words[position]]:
                    start = position - offset
                    if start >= 0 and tuple(words[start : start + length]) in wanted:
                        yield start, start + length

        patterns = {_letters("".join(phrase))[:_LETTERS_SOUGHT] for phrase in wanted}
        if b"" in patterns:
            return cls(find)
        search = BytesAhoCorasick(list(patterns)).find_matches_as_indexes

        @cache
        def for_bulk() -> BytesAhoCorasick:
            """A DFA searches twice as fast, but is slow to build and takes 20 KB a pattern."""
            kind = Implementation.DFA if len(patterns) <= _MOST_IN_A_DFA else None
            return BytesAhoCorasick(list(patterns), implementation=kind)

        def may_be_in(text: str) -> bool:
            # One accent would make all of a long text slow to fold.
            parts = [fold(part) for part in ([text] if text.isascii() else text.split("\n"))]
            if search(b"".join(map(_letters, parts))):
                return True
            folded = "\n".join(parts)
            return "\\" in folded and bool(search(_letters(_ESCAPE.sub("", folded))))

        return cls(find, may_be_in, lambda letters: for_bulk().find_matches_as_indexes(letters))

    def __or__(self, other: "Matcher") -> "Matcher":
        if _never in (self._quick_test, other._quick_test):
            return other if self._quick_test is _never else self
        return Matcher(
            lambda words: chain(self._find(words), other._find(words)),
            lambda text: self.may_be_in(text) or other.may_be_in(text),
        )

    def may_be_in(self, text: str) -> bool:
        """A test that is never wrong when it says no, and is quick if the phrases are known."""
        if not self._quick_test:
            return self.found_in(text)
        return any(map(self._quick_test, _readings(text)))

    def may_be_among(self, texts: Sequence[str]) -> list[int]:
        """The places of the texts that pass `may_be_in`. Plain ones are searched in one go."""
        if not self._search:
            return [n for n, text in enumerate(texts) if self.may_be_in(text)]
        plain = [
            text
            if text.isascii()
            and not ("%" in text or "\\" in text or "\x1b" in text or "\0" in text)
            else ""
            for text in texts
        ]
        letters = "\0".join(plain).encode().translate(_LOWER, _NO_LETTERS[1:])
        found, place, done = set(), 0, 0
        for _, start, _ in self._search(letters):
            place, done = place + letters.count(0, done, start), start
            found.add(place)
        others = (n for n, text in enumerate(plain) if not text)
        return sorted(found.union(n for n in others if self.may_be_in(texts[n])))

    def phrases_in(self, text: str) -> set[tuple[str, ...]]:
        return {phrase for own in _readings(text) for phrase in self._phrases_in(tokens(own))}

    def _phrases_in(self, words: list[str]) -> set[tuple[str, ...]]:
        readings = [words]
        if not _DISGUISES.isdisjoint(words):
            readings.append([word for _, word in _undisguised(words)])
        found = {tuple(own[start:end]) for own in readings for start, end in self._find(own)}
        return found | {(digits,) for _, _, digits in self._numbers(words)}

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the sentences that hold a match stand, without the space around them."""
        if not self.found_in(text):
            return []
        pieces = sentences(text)
        ends = list(accumulate(map(len, pieces)))
        cut = sorted(self._matching(pieces) or range(len(pieces)))
        return [
            (ends[n] - len(pieces[n].lstrip()), ends[n] - len(pieces[n]) + len(pieces[n].rstrip()))
            for n in cut
            if pieces[n].strip()
        ]

    def found_in(self, text: str) -> bool:
        return any(
            (not self._quick_test or self._quick_test(own)) and any(self._matches(tokens(own)))
            for own in _readings(text)
        )

    def split(self, text: str) -> tuple[str, list[str]]:
        """What remains of the text, and the sentences that were cut from it."""
        removed: list[str] = []
        # Cutting a sentence can bring the two halves of another match together.
        for round_ in count():
            if not self.found_in(text):
                break
            pieces = sentences(text)
            cut = self._matching(pieces) or set(range(len(pieces)))
            if round_ >= _EXACT_ROUNDS:
                # Halves nested this deep would otherwise take a round each.
                reach = 2 ** (round_ - _EXACT_ROUNDS)
                cut = {
                    n
                    for at in cut
                    for n in range(max(at - reach, 0), min(at + reach + 1, len(pieces)))
                }
            removed += [pieces[n].strip() for n in sorted(cut)]
            text = _join_without(pieces, cut)
        return text, removed

    def _matching(self, pieces: list[str]) -> set[int]:
        decoded = [_readings(piece)[-1] for piece in pieces]
        return self._holding(pieces) | (self._holding(decoded) if decoded != pieces else set())

    def _holding(self, pieces: list[str]) -> set[int]:
        words = [tokens(piece) for piece in pieces]
        ends = list(accumulate(map(len, words)))
        matches = self._matches(list(chain.from_iterable(words)))
        reach = ((bisect_right(ends, start), bisect_right(ends, end - 1)) for start, end in matches)
        return {n for first, last in reach for n in range(first, last + 1)}

    def _matches(self, words: list[str]) -> Iterator[tuple[int, int]]:
        yield from self._find(words)
        if not _DISGUISES.isdisjoint(words):
            bare = dict(_undisguised(words))
            places = list(bare)
            for start, end in self._find(list(bare.values())):
                yield places[start], places[end - 1] + 1
        yield from ((start, end) for start, end, _ in self._numbers(words))

    def _numbers(self, words: list[str]) -> Iterator[tuple[int, int, str]]:
        return (number for number in _grouped_numbers(words) if any(self._find([number[2]])))


def _grouped_numbers(words: list[str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and digits of each run of groups that is long enough to be one number."""
    for start in compress(count(), map(str.isdecimal, words)):
        digits, last = words[start], start
        for place in range(start + 1, len(words)):
            if words[place].isdecimal() and len(digits) < _MOST_DIGITS:
                digits, last = digits + words[place], place
                if len(digits) >= FEWEST_DIGITS:
                    yield start, place + 1, digits
            elif words[place] not in _BETWEEN_DIGITS or place - last > _LONGEST_GAP:
                break


def _undisguised(words: list[str]) -> Iterator[tuple[int, str]]:
    """Tokens by place, less Markdown's marks, the escapes of JSON, and hyphens."""
    for place, word in enumerate(words):
        if place and words[place - 1] == "\\" and word[0] in "nrt":
            word = word[1:]
        if word and word not in _DISGUISES:
            yield place, word


def _join_without(pieces: list[str], cut: set[int]) -> str:
    kept: list[str] = []
    for n, piece in enumerate(pieces):
        if n not in cut:
            kept.append(piece)
        elif kept:
            # A line or paragraph break outlives the sentence before it.
            gap = piece[len(piece.rstrip()) :]
            body = kept[-1].rstrip()
            if gap.count("\n") > kept[-1].count("\n", len(body)):
                kept[-1] = body + gap
    return "".join(kept).rstrip()
