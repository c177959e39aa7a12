"""What texts are about when they name nothing: the few words that they share with others."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, pairwise
from statistics import mode

import regex

from memkernel.graph.wordlists import GENERAL_WORDS, NOUN_OPENERS
from memkernel.search.terms import analyse
from memkernel.text.folding import UNSPACED, tokens

_UNSPACED = regex.compile(rf"[{UNSPACED}]+")
_SHORTEST = 3
# A word that so many texts share tells none of them apart.
_COMMONEST_SHARE = 0.3
_COMMONEST_IN_FEW = 6
_PHRASE_BONUS = 1.4
_NO_NOUN_PENALTY = 0.25


def _stem(word: str) -> str:
    return analyse(word)[0][0]


_GENERAL_STEMS = frozenset(map(_stem, GENERAL_WORDS))


class _Survey:
    """The terms of each text, and what all the texts say of each term."""

    def __init__(self, skipped: Collection[str]) -> None:
        self._skipped = skipped
        self._term = cache(self._term_of)
        self.spellings: dict[str, list[str]] = defaultdict(list)
        self.uses, self.as_noun = Counter[str](), Counter[str]()

    def _term_of(self, word: str) -> str:
        if len(word) < _SHORTEST or word in self._skipped or not word[0].isalpha():
            return ""
        return "" if (stem := _stem(word)) in _GENERAL_STEMS or word.endswith("ly") else stem

    def terms(self, text: str) -> set[str]:
        words = tokens(text)
        found: dict[str, str] = {}
        for run in () if text.isascii() else _UNSPACED.findall(text):
            found |= {a + b: a + b for a, b in pairwise(run)}
        terms = list(map(self._term, words))
        for n in compress(range(len(words)), terms):
            word, term = words[n], terms[n]
            found[term] = word
            self.uses[term] += 1
            ends_phrase = n + 1 == len(words) or not words[n + 1][0].isalpha()
            self.as_noun[term] += ends_phrase or (n > 0 and words[n - 1] in NOUN_OPENERS)
            if n and terms[n - 1]:
                found[f"{terms[n - 1]} {term}"] = f"{words[n - 1]} {word}"
        for term, spelling in found.items():
            self.spellings[term].append(spelling)
        return set(found)

    def worth(self, term: str, texts: int) -> float:
        shared = len(self.spellings[term])
        if shared > max(_COMMONEST_SHARE * texts, _COMMONEST_IN_FEW):
            return 0
        *first, last = term.split(" ")
        worth = math.log(shared + 1) * math.log(1 + texts / shared)
        if 3 * self.as_noun[last] < self.uses[last]:
            worth *= _NO_NOUN_PENALTY
        if first:
            rarer = min(len(self.spellings[part]) for part in (*first, last))
            worth *= _PHRASE_BONUS if 2 * shared > rarer else _NO_NOUN_PENALTY
        return worth


def topics_in(
    texts: Sequence[str], wanted: Sequence[int], names: Collection[str]
) -> list[list[str]]:
    """Up to `wanted` topics for each text, each shared with another. `names` are not topics."""
    survey = _Survey(names)
    terms = [survey.terms(t) if count else set() for t, count in zip(texts, wanted, strict=True)]
    shared = [term for term, spellings in survey.spellings.items() if len(spellings) > 1]
    worth = {term: value for term in shared if (value := survey.worth(term, len(texts)))}
    chosen: list[list[str]] = []
    # The second round replaces the topics that only one text chose.
    for _ in range(2):
        chosen = [_best(own, worth, count) for own, count in zip(terms, wanted, strict=True)]
        choosers = Counter(term for own in chosen for term in own)
        worth = {term: value for term, value in worth.items() if choosers[term] != 1}
    spelled = {term: mode(survey.spellings[term]) for term in worth}
    return [[spelled[term] for term in own if term in worth] for own in chosen]


def _best(terms: set[str], worth: dict[str, float], count: int) -> list[str]:
    chosen: list[str] = []
    used: set[str] = set()
    for term in sorted(terms & worth.keys(), key=lambda term: (-worth[term], term)):
        if len(chosen) < count and used.isdisjoint(term.split(" ")):
            chosen.append(term)
            used.update(term.split(" "))
    return chosen
