"""Telling a slip of the keys from another word."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from memkernel.audit.language.claims import Claim
from memkernel.audit.language.words import stem
from memkernel.search import onnx
from memkernel.search.embedders import DEFAULT_MODEL

# Wi-Fi is WiFi, but to re-sign is not to resign.
_HYPHEN = re.compile(r"(?<=[A-Za-z]{2})(?<!\b[Rr]e)-(?=[A-Za-z]{2})")
_LONGEST_WORD = 24
_MOST_USES = 5
# A slip that is made twice must be this much rarer than the word.
_RARER = 10
# Short words lie so close together that a changed letter is usually another word: beef, beet.
_SHORTEST = {"swap": 3, "gap": 5, "other": 7}


def dictionary() -> frozenset[str]:
    """The stems of the whole words that the default model knows. Empty until it is downloaded."""
    folder = onnx.cached_folder(DEFAULT_MODEL)
    return _stems_in(folder / "tokenizer.json") if folder else frozenset()


@cache
def _stems_in(path: Path) -> frozenset[str]:
    try:
        pieces = json.loads(path.read_bytes())["model"]["vocab"]
        return frozenset(map(stem, filter(str.isalpha, pieces)))
    except (OSError, ValueError, KeyError):
        return frozenset()


class Speller:
    """A misspelling is in no dictionary, is rare, and is one slip from a word in use."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._known = dictionary()
        self._uses = Counter[str]()
        for phrase, count in Counter(w.form for claim in claims for w in claim.words).items():
            self._uses.update(dict.fromkeys(phrase.split(), count))
        self._suspects = {
            form
            for form, uses in self._uses.items()
            if self._known
            and uses <= _MOST_USES
            and _is_word(form)
            and stem(form) not in self._known
        }
        self._by_remainder: defaultdict[str, list[str]] = defaultdict(list)
        for form in filter(_is_word, self._uses):
            for remainder in {form, *_remainders(form)}:
                self._by_remainder[remainder].append(form)

    def readings(self, text: str, claim: Claim) -> Iterator[str]:
        """The text with one misspelling put right, in each way that it can be."""
        if "-" in text and (closed := _HYPHEN.sub("", text)) != text:
            yield closed
        for word in claim.words:
            if (form := word.form) in self._suspects:
                near = (self._by_remainder.get(r, ()) for r in (form, *_remainders(form)))
                for meant in sorted({other for others in near for other in others} - {form}):
                    if self._is_slip(form, meant, is_name=word.kind != "plain"):
                        yield _replaced(text, form, meant)

    def _is_slip(self, form: str, meant: str, *, is_name: bool) -> bool:
        slip = _slip(form, meant)
        if not slip or max(len(form), len(meant)) < _SHORTEST[slip]:
            return False
        if self._uses[form] > 1 and self._uses[meant] < _RARER * self._uses[form]:
            return False
        # Ines and Inez are two people, and an "a" in front turns a word round.
        if slip != "swap" and (is_name or form[0] != meant[0]):
            return False
        return stem(meant) in self._known or (slip != "other" and self._uses[meant] > 2)


def _is_word(form: str) -> bool:
    return form.isascii() and form.isalpha() and 2 < len(form) <= _LONGEST_WORD


def _remainders(form: str) -> list[str]:
    return [form[:at] + form[at + 1 :] for at in range(len(form))]


def _slip(form: str, meant: str) -> str | None:
    if len(form) != len(meant):
        return "gap"
    first, *rest = (at for at, (a, b) in enumerate(zip(form, meant, strict=True)) if a != b)
    if not rest:
        return "other"
    return "swap" if rest == [first + 1] and sorted(form) == sorted(meant) else None


def _replaced(text: str, form: str, meant: str) -> str:
    def put_right(match: re.Match[str]) -> str:
        if match[0].lower() != form:
            return match[0]
        return meant if match[0].islower() else meant.capitalize()

    # A pattern made from the word would outlive a forget, in the cache of `re`.
    return re.sub(r"[A-Za-z]+", put_right, text)
