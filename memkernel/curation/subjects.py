"""Whom or what to forget: one phrase, or a person's several names, addresses and numbers."""

import getpass
import re
import warnings
from collections.abc import Iterable, Iterator

from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.views import counted
from memkernel.text.phrases import FEWEST_DIGITS, phrase_tokens

LONGEST_PHRASE = 10_000
MOST_PHRASES = 1_000

_NUMBER = re.compile(r"\+?[\d(][\d ().\-/]*\d")
_JOINER = re.compile(r"(?<=\w)-(?=\w)")


class Subject:
    """Phrases that were typed at a hidden prompt. Showing it, or a plan for it, shows none."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = checked_phrases(phrases)

    def __iter__(self) -> Iterator[str]:
        return iter(self._phrases)

    def __repr__(self) -> str:
        return f"<subject of {counted(len(self._phrases), 'hidden phrase')}>"


def prompt() -> Subject:
    phrases: list[str] = []
    try:
        # With no terminal, it reads standard input, where there is nothing to hide from.
        with warnings.catch_warnings(action="ignore", category=getpass.GetPassWarning):
            # Looked up on each call, because a kernel replaces it.
            while typed := getpass.getpass(_question(len(phrases))).strip():
                phrases.append(typed)
    except EOFError:
        pass
    except NotImplementedError:
        raise BadInput("Nothing here can show a prompt. Give the phrases as a list.") from None
    return Subject(phrases)


def _question(asked: int) -> str:
    return "Another, or Enter to finish: " if asked else "A name, address or number (hidden): "


def checked_phrases(given: object) -> list[str]:
    phrases = limits.one_or_many(given)
    if not 1 <= len(phrases) <= MOST_PHRASES:
        raise BadInput(f"Give from 1 to {MOST_PHRASES:,} phrases, not {len(phrases):,}.")
    for phrase in phrases:
        words = phrase_tokens(limits.checked_text(phrase, "The phrase", LONGEST_PHRASE))
        if all(word.isascii() and not word.isalnum() for word in words):
            raise BadInput("The phrase is only punctuation. Include a word or a number.")
    return [limits.checked_text(phrase, "The phrase").strip() for phrase in phrases]


def _digits_of(phrase: str) -> str | None:
    """The digits of a telephone or account number, which people group in many ways."""
    digits = re.sub(r"\D", "", phrase)
    return digits if _NUMBER.fullmatch(phrase) and len(digits) >= FEWEST_DIGITS else None


def spellings(phrases: Iterable[str]) -> list[str]:
    """Each phrase, also with spaces for its hyphens, and a number as its bare digits."""
    forms = ((p, _JOINER.sub(" ", p), _digits_of(p)) for p in phrases)
    return list(dict.fromkeys(form for own in forms for form in own if form))
