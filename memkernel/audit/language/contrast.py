"""Words that deny each other."""

from collections import defaultdict
from collections.abc import Collection

from memkernel.audit.language import lexicon
from memkernel.audit.language.words import Word, term_of

_SHORTEST_ROOT = 4

_OPPOSITES: defaultdict[str, set[str]] = defaultdict(set)
for _pair in lexicon.OPPOSITES:
    _first, _second = map(term_of, _pair)
    _OPPOSITES[_first].add(_second)
    _OPPOSITES[_second].add(_first)


def opposites(word: Word) -> set[str]:
    """The terms that would deny this word: its listed opposites, and itself without un-."""
    found = set(_OPPOSITES.get(word.term, ()))
    if word.kind == "plain" and word.form.startswith(lexicon.NEGATIVE_PREFIXES):
        for prefix in filter(word.form.startswith, lexicon.NEGATIVE_PREFIXES):
            if len(root := word.form.removeprefix(prefix)) >= _SHORTEST_ROOT:
                found.add(term_of(root))
    return found


def any_opposed(ours: Collection[Word], theirs: Collection[Word]) -> bool:
    return any(
        not opposites(word).isdisjoint(other.term for other in others)
        for words, others in ((ours, theirs), (theirs, ours))
        for word in words
    )
