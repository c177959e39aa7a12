"""Differences of fact that a model overlooks when it finds two claims alike."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from memkernel.audit.language import lexicon
from memkernel.audit.language.claims import Claim
from memkernel.audit.language.contrast import any_contrast
from memkernel.audit.language.sameness import same_parts
from memkernel.audit.language.words import NOT, Word, family_of

# "One of", "first met" and "once" seldom count anything.
_IDLE_NUMBERS = ("one", "first", "once")
_IDLE_GLUE = ("the", "a", "comma", "stop")
# What an embedding must reach when each claim has words that the other lacks.
_VERY_CLOSE = 0.92
_SURE, _BEYOND_DOUBT = 0.9, 0.98


def anchors(claim: Claim, common: set[str]) -> frozenset[str]:
    """The names, numbers, dates, denials and conditions. `common` terms are no names."""
    return frozenset(
        word.term
        for word in claim.words
        if (word.term and (word.kind not in ("plain", "opening") or word.form in lexicon.MODALS))
        or (word.kind == "opening" and word.term not in common)
    )


def particulars(claim: Claim, common: set[str]) -> frozenset[str]:
    """The anchors that even a free paraphrase keeps: "never do" may become "is forbidden"."""
    free = (
        word.term
        for word in claim.words
        if word.kind in (NOT, "marker") or word.form in (*lexicon.MODALS, *_IDLE_NUMBERS)
    )
    return anchors(claim, common).difference(free)


def may_agree(first: Claim, second: Claim, similarity: float) -> bool:
    """With only an embedding to go by, the shared terms must play the same parts."""
    if similarity < _VERY_CLOSE and _own_words(first, second) and _own_words(second, first):
        return False
    doubted = _contrast(first, second) or _is_doubtful(first, second)
    return not doubted and same_parts(first, second)


def plainly_differ(first: Claim, second: Claim) -> bool:
    """No judge is believed on these: a changed word, or the same words in another order."""
    ours, theirs = _own_words(first, second), _own_words(second, first)
    if _contrast(first, second):
        return True
    if _frame(first) == _frame(second):
        return is_one_edit(first, second) or not (ours or theirs or same_parts(first, second))
    return not (ours or theirs) and first.terms == second.terms


def _frame(claim: Claim) -> list[str]:
    return [word.form for word in claim.words if not word.term and word.kind not in _IDLE_GLUE]


def proof_needed(first: Claim, second: Claim) -> float:
    """How sure a judge must be."""
    doubtful = _is_doubtful(first, second) or is_one_edit(first, second)
    return _BEYOND_DOUBT if doubtful or first.negated != second.negated else _SURE


def is_one_edit(first: Claim, second: Claim) -> bool:
    """In wording that is otherwise the same, a word that is changed or added is the point."""
    own = (_own_words(first, second), _own_words(second, first))
    changed = [len(words) for words in own]
    if changed == [1, 1] and len({family_of(words[0].form) for words in own}) == 1:
        return False
    ours, theirs = (
        [term for term in claim.terms if term in other.terms]
        for claim, other in ((first, second), (second, first))
    )
    if ours != theirs or not any(changed):
        return not any(changed)
    glue = [[w.kind for w in claim.words if not w.term] for claim in (first, second)]
    return glue[0] == glue[1] or min(changed) == 0 or max(changed) == 1


def _contrast(first: Claim, second: Claim) -> bool:
    ours, theirs = _own_words(first, second), _own_words(second, first)
    hedged = [any(word.form in lexicon.PORTIONS for word in own) for own in (ours, theirs)]
    return hedged[0] != hedged[1] or any_contrast(ours, theirs)


def _is_doubtful(first: Claim, second: Claim) -> bool:
    ours, theirs = _own_words(first, second), _own_words(second, first)
    return (
        first.past != second.past
        or _first_name(first) != _first_name(second)
        or not _qualified(first, ours).isdisjoint(_qualified(second, theirs))
    )


def _own_words(claim: Claim, other: Claim) -> list[Word]:
    spare = Counter(claim.terms) - Counter(other.terms)
    return [word for word in claim.words if word.term in spare]


def _first_name(claim: Claim) -> str:
    """Who does it, where the statement names two."""
    names = [slot.term for slot in claim.slots if slot.word.kind in ("name", "opening")]
    return names[0] if any(slot.word.kind == "name" for slot in claim.slots) and names[1:] else ""


def _qualified(claim: Claim, own: Sequence[Word]) -> set[str]:
    """The shared words that the claim's own ones stand before: the tea of green tea."""
    return {after.term for word, after in pairwise(claim.words) if word in own and after.term}
