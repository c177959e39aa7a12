"""The phrases that are sought, and the spellings under which they count as found."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

import regex
from ahocorasick_rs import AhoCorasick

_OPENING = 32
_GAPS = "_*`~>-‐‑‒–—−"
_ALIKE = str.maketrans(
    dict.fromkeys(_GAPS, " ")
    | dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f")
)
_ASCII_ALIKE = bytes.maketrans(b"_*`~>-", b"      ")
_LINE_BREAK_IN_JSON = re.compile(r'",\r?\n\s*"')
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>|\x1b\[[0-9;]{0,30}m")
# Scripts that do not set words apart lie in these ranges.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)
_NUMBER = re.compile(r"\+?[\d ()./]+")
_FEWEST_DIGITS = 7
# Normalising takes time quadratic in a run of combining marks.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")


def canonical(text: str) -> str:
    if text.isascii():
        return b" ".join(text.encode().lower().translate(_ASCII_ALIKE).split()).decode()
    text = _PILED_MARKS.sub(r"\1", text.encode(errors="replace").decode())
    text = unicodedata.normalize("NFKC", text).casefold()
    for character, alike in _ALIKE.items():
        text = text.replace(chr(character), alike or "")
    return " ".join(text.replace("i\u0307", "i").split())


def _unescaped(match: re.Match[str]) -> str:
    if code := match[1] or match[2]:
        return chr(int(code, 16))
    return " " if match[3] in "nrt" else match[3]


def readings(text: str) -> Iterator[str]:
    """The text, and the text without each layer of escapes that it has."""
    yield text
    # A string's repr inside a notebook's JSON has two layers.
    for _ in range(2):
        if "\\" in text:
            text = _ESCAPE.sub(_unescaped, _LINE_BREAK_IN_JSON.sub("", text))
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield text
    if "</" in text or "\x1b" in text or re.search(r"&#?\w+;", text):
        yield html.unescape(_MARKUP.sub("", text))
    if re.search(r"%[0-9A-Fa-f]{2}", text):
        yield unquote(text)


def _joins(inner: str, outer: str) -> bool:
    """Whether a character beside a match makes it part of a longer word."""
    word = outer.isalnum() or unicodedata.category(outer or " ").startswith("M")
    return word and inner.isalnum() and not _UNSPACED.search(inner + outer)


class Occurrence(NamedTuple):
    needle: str
    # The needle with each letter that joins it to a longer word. Empty if it stands alone.
    longer: list[str]

    @property
    def telling(self) -> bool:
        """Fewer bytes than this turn up in any hash."""
        return len(self.needle.encode()) >= 4


class Needles:
    def __init__(self, phrases: Iterable[str]) -> None:
        wanted = {canonical(phrase).rstrip(".,;:!?。 ") for phrase in phrases}
        # Only how each one starts is in the automaton, which is quick while it is small.
        self._by_opening: dict[str, list[str]] = {}
        for needle in wanted - {""}:
            self._by_opening.setdefault(needle[:_OPENING], []).append(needle)
        self._automaton = AhoCorasick(list(self._by_opening))
        numbers = {re.sub(r"\D", "", needle) for needle in wanted if _NUMBER.fullmatch(needle)}
        grouped = ["[ ()./]{0,3}".join(n) for n in numbers if len(n) >= _FEWEST_DIGITS]
        self._grouped = re.compile("|".join(grouped)) if grouped else None
        self.longest = max(map(len, wanted), default=0)

    def _places(self, plain: str) -> Iterator[tuple[int, int]]:
        for _, start, end in self._automaton.find_matches_as_indexes(plain, overlapping=True):
            for needle in self._by_opening[plain[start:end]]:
                if plain.startswith(needle, start):
                    yield start, start + len(needle)
        if self._grouped:
            yield from (match.span() for match in self._grouped.finditer(plain))

    def occurrences(self, text: str) -> Iterator[Occurrence]:
        for plain in map(canonical, readings(text)):
            for start, end in self._places(plain):
                before, found, after = (
                    plain[start - 1 : start],
                    plain[start:end],
                    plain[end : end + 1],
                )
                longer = [before + found] * _joins(found[0], before)
                longer += [found + after] * _joins(found[-1], after)
                yield Occurrence(found, longer)

    def touch(self, text: str) -> bool:
        return any(True for _ in self.occurrences(text))

    def found_in(self, text: str) -> bool:
        return any(not own.longer for own in self.occurrences(text))
