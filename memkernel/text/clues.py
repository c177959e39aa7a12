"""Finding fixed words in one pass, so that a slow pattern is tried only where it can start."""

import re
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick, Implementation


class Clues:
    def __init__(self, words: Iterable[str]) -> None:
        automaton = AhoCorasick(sorted(set(words)), implementation=Implementation.DFA)
        self._strings = automaton.find_matches_as_strings
        self._indexes = automaton.find_matches_as_indexes

    def found(self, text: str) -> list[str]:
        return self._strings(_encodable(text), True)

    def starts(self, text: str) -> list[int]:
        return sorted({start for _, start, _ in self._indexes(_encodable(text), True)})


def one_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, words))})"


def _encodable(text: str) -> str:
    """The search works on UTF-8, which has no lone surrogates."""
    return text if text.isascii() else text.encode(errors="replace").decode()
