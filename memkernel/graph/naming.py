"""Names and paths in plain text, judged by how the same words are written elsewhere in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import regex

from memkernel.graph.wordlists import GENERAL_WORDS, OPENING_VERBS
from memkernel.search.english import BASE_FORMS, STOP_WORDS

_EXTENSIONS = "py|ipynb|js|ts|tsx|jsx|rs|go|java|c|h|cpp|md|txt|json|ya?ml|toml|csv|sql|sh|html|css"
_PATH = re.compile(
    r"(?<![\w/.:@~-])(?:"
    r"(?:~|\.\.?)?/[\w.-]{1,80}(?:/[\w.-]{1,80}){1,12}"
    r"|(?:[\w.-]{1,80}/){1,12}[\w-]{1,80}\.[a-z]\w{0,5}"
    rf"|[\w-]{{2,80}}\.(?:{_EXTENSIONS})"
    r")(?![\w/])"
)
_MAY_BE_PATH = re.compile(r"[./][a-z]|/\w")
_CAPITAL = r"\p{Lu}[\p{L}\p{M}\p{N}]*+(?:[-&'’.]\p{Lu}[\p{L}\p{M}\p{N}]*+)*+(?:\+\+|#)?"
_CAPITALISED = regex.compile(
    rf"(?<![\w@.-]){_CAPITAL}(?: (?:(?:de|da|van|von) )?{_CAPITAL}){{0,4}}"
    r"(?!['’](?:t|m|ll|ve|d|re)\b)|\b\p{Ll}+\p{Lu}[\p{L}\p{N}]+"
)
_WORD = re.compile(r"\w+")
_AFTER_SENTENCE = re.compile(r"(?:^|[.!?:\n…]|\s[-–—])[\s\"'“‘(\[*_#>\d.)-]*$")
_VERB_NEXT = re.compile(
    r"['’]s\b| (?:and [A-Z]|(?:will|can|should|must|may|had|did|never|always|also|now|only)\b"
    r"|[a-z]+(?:s|ed)\b|(?:" + "|".join(BASE_FORMS) + r")\b)"
)
_TITLES = frozenset(("dr", "mr", "mrs", "ms", "prof"))


class _Candidate(NamedTuple):
    words: list[str]
    # A capital at the start of a sentence is no evidence.
    opens: bool
    before_verb: bool


def paths_in(text: str) -> list[str]:
    return [path.rstrip(".") for path in _PATH.findall(text)] if _MAY_BE_PATH.search(text) else []


def without_paths(text: str) -> str:
    return _PATH.sub(";", text)


def _candidates(text: str, known: Collection[str]) -> Iterator[_Candidate]:
    for match in _CAPITALISED.finditer(text):
        if (lower := match[0].lower()) in GENERAL_WORDS and lower not in known:
            continue
        words, start = match[0].split(" "), match.start()
        before = text[start - 8 : start] if start > 8 else text[:start]
        opens = bool(_AFTER_SENTENCE.search(f"x{before}" if start > 8 else before))
        yield _Candidate(words, opens, bool(_VERB_NEXT.match(text, match.end())))


def _is_general(word: str) -> bool:
    lower = word.lower()
    forms = (lower, lower.removesuffix("s"), lower.removesuffix("ed"), lower.removesuffix("d"))
    return lower in _TITLES or not GENERAL_WORDS.isdisjoint(forms)


class _Usage:
    """How often each word is written with a capital in mid-sentence, and how often without."""

    def __init__(
        self, texts: Sequence[str], candidates: list[list[_Candidate]], known: Collection[str]
    ) -> None:
        self._known = known
        self._as_word = Counter(chain.from_iterable(map(_WORD.findall, texts)))
        self._as_name = Counter(
            word.lower() for own in candidates for c in own for word in c.words[c.opens :]
        )

    def name_of(self, candidate: _Candidate) -> str | None:
        words, opens, before_verb = candidate
        if " ".join(words).lower() in self._known:
            return " ".join(words)
        if opens and not self._opens_a_name(words[0], on_trust=before_verb or len(words) > 1):
            words = words[1:]
        while words and (words[0].lower() in STOP_WORDS or words[0].lower() in _TITLES):
            words = words[1:]
        while words and words[-1].lower() in STOP_WORDS:
            words = words[:-1]
        if len(words) == 1 and not self._stands_alone(words[0]):
            return None
        return " ".join(words) or None

    def _opens_a_name(self, word: str, *, on_trust: bool) -> bool:
        lower = word.lower()
        if lower in self._known or word[1:] != lower[1:] or not word.isalpha():
            return True
        if _is_general(word) or (lower in OPENING_VERBS and not self._as_name[lower]):
            return False
        as_word = self._as_word[lower]
        return self._as_name[lower] > as_word or (on_trust and not as_word)

    def _stands_alone(self, word: str) -> bool:
        lower = word.lower()
        shouted = word.isupper() and self._as_word[lower] > self._as_name[lower]
        return lower in self._known or not (len(word) < 2 or shouted or _is_general(word))


def names_in(texts: Sequence[str], known: Collection[str]) -> list[list[str]]:
    """Each text's names. `known` holds, in lower case, those of speakers and pages."""
    candidates = [list(_candidates(text, known)) for text in texts]
    name_of = _Usage(texts, candidates, known).name_of
    return [list(dict.fromkeys(filter(None, map(name_of, own)))) for own in candidates]
