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

_CHOICES: defaultdict[str, set[int]] = defaultdict(set)
for _number, _rivals in enumerate(lexicon.RIVALS):
    for _form in _rivals:
        _CHOICES[term_of(_form)].add(_number)


def opposites(word: Word) -> set[str]:
    """The terms that would deny this word: its listed opposites, and itself without un-."""
    found = set(_OPPOSITES.get(word.term, ()))
    if word.kind == "plain" and word.form.startswith(lexicon.NEGATIVE_PREFIXES):
        for prefix in filter(word.form.startswith, lexicon.NEGATIVE_PREFIXES):
            if len(root := word.form.removeprefix(prefix)) >= _SHORTEST_ROOT:
                found.add(term_of(root))
    return found


def any_contrast(ours: Collection[Word], theirs: Collection[Word]) -> bool:
    """Whether a word of one denies a word of the other, or is another choice in its place."""
    return any(
        other.term in opposites(word)
        or not _CHOICES.get(word.term, set()).isdisjoint(_CHOICES.get(other.term, ()))
        for words, others in ((ours, theirs), (theirs, ours))
        for word in words
        for other in others
    )
