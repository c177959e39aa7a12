"""Recognising speakers' names in a question."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from memkernel.search.english import ROLES, STOP_WORDS
from memkernel.search.terms import plain

_WORD = re.compile(r"[^\W_]+")
_SHORTEST_NICKNAME = 3
_JOINERS = ("and", "or", "&", ",")


class Named(NamedTuple):
    speakers: list[int]
    # Words that can be nothing but their names, and so are not searched for.
    certain: list[str]
    first: str


class Names:
    """Speakers, by the words of their names."""

    def __init__(self, speakers: Mapping[str, int]) -> None:
        self._by_word: dict[str, list[int]] = {}
        self._by_start: dict[str, list[tuple[str, int]]] = {}
        for speaker, code in speakers.items():
            words = [word for word in _WORD.findall(plain(speaker)) if not word.isdigit()]
            if ROLES.isdisjoint(words):
                for word in words:
                    self._by_word.setdefault(word, []).append(code)
                for word in words[:1]:
                    self._by_start.setdefault(word[:_SHORTEST_NICKNAME], []).append((word, code))

    def _named_by(self, word: str, *, first: bool) -> tuple[list[int], bool]:
        """The speakers that a word may name, and whether it can be nothing but their name."""
        bare = plain(word)
        proper = word[0].isupper()
        if bare in STOP_WORDS and (first or not proper or len(bare) < _SHORTEST_NICKNAME):
            return [], False
        if bare in self._by_word:
            # In "how do I mark a test", mark is also a word to search for.
            return self._by_word[bare], not word[0].islower()
        if not proper or first or len(bare) < _SHORTEST_NICKNAME:
            return [], False
        alike = self._by_start.get(bare[:_SHORTEST_NICKNAME], [])
        if longer := [code for name, code in alike if name.startswith(bare)]:
            return longer, True
        return [code for name, code in alike if _is_variant(bare, name)], False

    def find(self, text: str) -> Named:
        """The first person whom the text names, with any who are joined to them by "and"."""
        found = Named([], [], "")
        last_end = 0
        for position, match in enumerate(_WORD.finditer(text)):
            codes, certain = self._named_by(match[0], first=position == 0)
            joined = text[last_end : match.start()].strip() in _JOINERS if codes else False
            if codes and (not found.speakers or joined or set(codes) <= set(found.speakers)):
                found.speakers.extend(code for code in codes if code not in found.speakers)
                found.certain.extend(
                    [match[0]] if certain and match[0] not in found.certain else []
                )
                found, last_end = found._replace(first=found.first or match[0]), match.end()
        return found


def _is_variant(typed: str, name: str) -> bool:
    """Emily for Emi, or Muhammad for Muhammed."""
    longer = typed.startswith(name) and len(typed) <= len(name) + 3
    return longer or SequenceMatcher(None, typed, name).ratio() >= 0.75
