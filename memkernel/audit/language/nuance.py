"""Small words and endings that have no term, where they change what is claimed."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memkernel.audit.language import lexicon
from memkernel.audit.language.claims import DETERMINERS, PREPOSITIONS, Claim, is_participle
from memkernel.audit.language.words import NAMES, NOT, Word

_RIVALS = {
    form: (family, choice)
    for family, choices in enumerate(lexicon.RIVAL_GLUE)
    for choice, forms in enumerate(choices)
    for form in forms.split()
}
# "On Mondays", "at weekends" and "every Monday" are told apart by their roles.
_OF_TIME = frozenset(("on", "at", "in", "every"))
_WEIGHTY_AFTER_BE = ("being", "having", "like")
_WEIGHTY_ELSEWHERE = ("someone", "something")
_PREPOSITION_FORMS = frozenset(form for kind in PREPOSITIONS for form in lexicon.GLUE[kind])
_EDGE = Word("", "", "stop")


class Link(NamedTuple):
    """What joins a term to the one before it, which was written as `after`."""

    after: str
    prepositions: list[str]

    @property
    def is_complete(self) -> bool:
        return not self.prepositions and self.after.rpartition(" ")[2] in _PREPOSITION_FORMS

    @property
    def redirects(self) -> bool:
        return not {"in", "at", "of"}.issuperset(self.prepositions)


def differ_in_nuance(first: Claim, second: Claim) -> bool:
    return (
        _weighty(first) != _weighty(second)
        or _rivals_meet(first, second)
        or _denied_elsewhere(first, second)
        or _linked_differently(first, second)
        or any(_inflected_apart(a, b) for a, b in ((first, second), (second, first)))
    )


def _weighty(claim: Claim) -> set[str]:
    """Glue that says something in this place: "not very tall", "is being deployed"."""
    found = set()
    for before, word in pairwise(claim.words):
        if before.kind == NOT and word.form in lexicon.DEGREES:
            found.add("partly")
        elif before.kind == NOT and word.kind == "comma":
            found.add("an answer")
        elif word.form in (_WEIGHTY_AFTER_BE if before.kind == "be" else _WEIGHTY_ELSEWHERE):
            found.add(word.form)
        elif before.form in ("love", "loves", "loved") and word.kind == "name":
            found.add("love")
    return found


def _rivals_meet(first: Claim, second: Claim) -> bool:
    """Either of "any" and "all" may be left out, but one may not stand for the other."""
    ours, theirs = (
        {_RIVALS[w.form] for w in c.words if w.form in _RIVALS} for c in (first, second)
    )
    return not {family for family, _ in ours - theirs}.isdisjoint(f for f, _ in theirs - ours)


def _denied_elsewhere(first: Claim, second: Claim) -> bool:
    """ "Must not sign" is not "does not have to sign", but "eats no meat" is "does not eat"."""
    movable = any(word.form == "no" for word in (*first.words, *second.words))
    return not movable and first.denied != second.denied


def _links(claim: Claim) -> dict[tuple[str, ...], Link]:
    """By two neighbouring terms and the verbs between them."""
    links = {}
    before, glue = _EDGE, list[Word]()
    for word in (*claim.words, _EDGE._replace(term="(end)")):
        if not word.term:
            glue.append(word)
            continue
        said = [lexicon.SAME_LINKS.get(w.form, w.form) for w in glue if w.kind in PREPOSITIONS]
        if word.kind == "date" or word.stem in lexicon.TIMES_OF_DAY:
            said = [form for form in said if form not in _OF_TIME]
        elif word.form in lexicon.UNITS and said == ["every"]:
            said = []  # Per minute, a minute.
        frame = (w.kind for w in glue if w.kind in ("be", "have", "owner", "comma", "which"))
        if before.term:
            links[before.term, word.term, *frame] = Link(before.form, said)
        before, glue = word, []
    return links


def _linked_differently(first: Claim, second: Claim) -> bool:
    """The same two words, with another preposition or none: on time, in time."""
    theirs = _links(second)
    for place, link in _links(first).items():
        other = theirs.get(place, link)
        if link.after == other.after and link.prepositions != other.prepositions:
            return True
        # "Works for" is one term, which has used up its preposition. "Works with" has not.
        if (link.is_complete and other.redirects) or (other.is_complete and link.redirects):
            return True
    return False


def _inflected_apart(first: Claim, second: Claim) -> bool:
    """One cat is not cats, interesting is not interested, and a name has one spelling."""
    theirs = {word.term: (before, word) for before, word, _ in _in_context(second)}
    for before, word, after in _in_context(first):
        before_other, other = theirs.get(word.term, (before, word))
        if other.form == word.form or word.form in (w.form for w in second.words):
            continue
        if word.kind == "code":
            return True
        if word.stem != other.stem or word.kind != "plain":
            continue
        if before.kind == before_other.kind == "be":
            if word.form.endswith("ing") and is_participle(other):
                return True
        elif before.kind in DETERMINERS and after.kind not in ("plain", "name"):
            is_plural = (
                other.form.endswith(("s", "en", "people")) and before_other.kind not in NAMES
            )
            if is_plural and not word.form.endswith(("s", "ing")):
                return True
    return False


def _in_context(claim: Claim) -> Iterator[tuple[Word, Word, Word]]:
    words = [_EDGE, *claim.words, _EDGE]
    return ((words[n - 1], word, words[n + 1]) for n, word in enumerate(words) if word.term)
