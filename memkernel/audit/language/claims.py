"""What a statement claims: its terms, their order once the grammar is undone, and its subject."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from memkernel.audit.language import lexicon
from memkernel.audit.language.words import NOT, VALUES, Word, is_adverb, term_of, terms_of

PREPOSITIONS = frozenset(("place", "every", "to", "for", "with", "by", "of", "as"))
CEASED = "(ceased)"
# An order means the same with or without these.
OBLIGING = terms_of(frozenset(("must", "should")))
LIGHT = terms_of(lexicon.LIGHT)
OPTIONAL = LIGHT | terms_of(lexicon.SOFTENING) | OBLIGING

_VERBS = terms_of(lexicon.COMMON_VERBS)
_BEFORE_ADJECTIVE = PREPOSITIONS | {"the", "a", "whose", "owner"}
_ON = Word(term_of("enable"), "on", "plain")
_OFF = Word(term_of("disable"), "off", "plain")
_BE, _OWNER = Word("", "is", "be"), Word("", "'s", "owner")
_OVER = Word("over", "over", "marker")
_LIKE, _INSTEAD = term_of("like"), term_of("instead")
_LINKING = terms_of(lexicon.LINKING)
_AVOID, _USE = term_of("avoid"), term_of("use")
_DENYING = terms_of(lexicon.CEASING) | {_AVOID}
_WHEREABOUTS = terms_of(lexicon.WHEREABOUTS)
_PERSONS = terms_of(lexicon.PERSONS)
_GET = term_of("get")
_NOT, _CEASED = Word(NOT, NOT, NOT), Word(CEASED, "stopped", "plain")
DETERMINERS = ("the", "a", "whose", "owner")


class Slot(NamedTuple):
    """A word that has a term, and what the glue before it says of it."""

    word: Word
    # The preposition, marker or "be" that introduces it.
    role: str
    clause: int
    # It follows an article or an owner, so it starts a noun phrase.
    determined: bool

    @property
    def term(self) -> str:
        return self.word.term


class Claim:
    def __init__(self, words: list[Word]) -> None:
        while words and words[-1].kind in ("stop", "comma"):
            words = words[:-1]
        if len(words) > 2 and words[-1].form in ("on", "off") and words[-2].kind in ("be", NOT):
            words = [*words[:-1], _ON if words[-1].form == "on" else _OFF]
        words = _doer_as_verb(_without_cleft(words))
        terms = {word.term for word in words}
        if _USE in terms:
            words = _use_as_attribute(words)
        if not terms.isdisjoint(_LINKING):
            words = _without_links(words)
        if _GET in terms:
            words = _get_as_be(words)
        if _LIKE in terms:
            words = _plain_liking(words)
        if not (terms.isdisjoint(_DENYING) and terms.isdisjoint(_WHEREABOUTS)):
            words = _plain_verbs(words)
        self.words = words
        self.terms = [word.term for word in words if word.term]
        self.bag = tuple(sorted(self.terms))
        # The bag without the terms that one wording of a claim may have and another lack.
        self.core = tuple(term for term in self.bag if term not in OPTIONAL)

    @cached_property
    def negated(self) -> bool:
        return NOT in self.terms

    @property
    def denied(self) -> list[str]:
        """The term that each "not" stands before."""
        slots = self.slots if self.negated else []
        return [after.term for slot, after in pairwise(slots) if slot.term == NOT]

    @cached_property
    def past(self) -> bool:
        """Whether any verb is in the past. "Is based" and "the shared drive" are not."""
        before = ""
        for word in self.words:
            if word.past and (not word.term or before not in (*_BEFORE_ADJECTIVE, "be")):
                return True
            if word.kind not in ("filler", NOT) and not word.form.endswith("ly"):
                before = "been" if word.form == "been" else word.kind
        return False

    @cached_property
    def slots(self) -> list[Slot]:
        """The terms in the order of the plainest wording: subject, then verb, then the rest."""
        return _slots(_plainest(self.words))

    @cached_property
    def as_done(self) -> list[Slot] | None:
        """Of a passive that names no doer, the active: "Backups are kept" as "keep backups"."""
        words = [word for word in self.words if word.kind != "filler"]
        at = next((n for n, word in enumerate(words[:-1]) if word.kind == "be"), 0)
        verb = at + 1 + (words[at + 1].kind == NOT) if at else len(words)
        if verb >= len(words) or not is_participle(words[verb]):
            return None
        if any(word.kind == "by" for word in words[verb:]):
            return None
        return _slots(words[at + 1 : verb + 1] + words[:at] + words[verb + 1 :])

    @cached_property
    def subject(self) -> int:
        """How many of the slots come before the verb. An order has none."""
        slots = self.slots
        for at, (word, role, _, determined) in enumerate(slots):
            if role in ("be", "have") or word.kind == NOT or (at and word.form in lexicon.MODALS):
                return at
            if at and word.kind == "plain" and not (role or determined):
                after_name = slots[at - 1].word.kind in ("name", "code", *VALUES)
                inflected = word.past or word.form.split()[0].endswith("s")
                if (word.term in _VERBS or inflected) and not self._verb_follows(at, after_name):
                    return at
        return 0

    def _verb_follows(self, at: int, after_name: bool) -> bool:
        """Whether a word that could be a verb is rather a noun, as in "the test runs are slow"."""
        ahead = self.slots[at + 1 : at + (2 if after_name else 5)]
        return any(s.role in ("be", "have") and s.clause == self.slots[at].clause for s in ahead)


def _slots(words: list[Word]) -> list[Slot]:
    slots: list[Slot] = []
    role, clause, before = "", 0, ""
    for word in words:
        if word.kind in ("and", "stop"):
            role, clause = "", clause + 1
        elif word.term:
            slots.append(Slot(word, role, clause, before in DETERMINERS))
            role = word.term if word.kind == "marker" else role if word.kind == NOT else ""
        elif word.kind in PREPOSITIONS or word.kind in ("be", "have"):
            role = role if slots and slots[-1].word.kind == "marker" else word.kind
        before = word.kind
    return slots


def _without_cleft(words: list[Word]) -> list[Word]:
    """ "It is Ana who pays" as "Ana pays"."""
    if len(words) > 4 and words[0].form == "it" and words[1].kind == "be" and words[2].kind != NOT:
        for at, word in enumerate(words[3:7], 3):
            if word.form in ("who", "that"):
                return words[2:at] + words[at + 1 :]
    return words


def _doer_as_verb(words: list[Word]) -> list[Word]:
    """ "Ana is a jazz fan" as "Ana likes jazz"."""
    if not words or words[-1].form not in lexicon.DOERS:
        return words
    at = next((n for n, word in enumerate(words) if word.kind == "a"), 0)
    what = words[at + 1 : -1]
    if at < 2 or words[at - 1].kind != "be" or not what or not all(word.term for word in what):
        return words
    verb = Word(term_of(lexicon.DOERS[words[-1].form]), f"{words[-1].form} of", "plain")
    return [*words[: at - 1], verb._replace(past=words[at - 1].past), *what]


def _use_as_attribute(words: list[Word]) -> list[Word]:
    """ "Ana uses Vim as her editor" as "Ana's editor is Vim"."""
    use = next(n for n, word in enumerate(words) if word.term == _USE)
    for at, (word, after) in enumerate(pairwise(words)):
        if word.kind == "as" and after.kind == "whose" and 0 < use < at - 1:
            if any(w.kind in (NOT, "be") or w.form in lexicon.MODALS for w in words[:use]):
                break
            be = _BE._replace(past=words[use].past)
            return [*words[:use], _OWNER, *words[at + 2 :], be, *words[use + 1 : at]]
    return words


def _get_as_be(words: list[Word]) -> list[Word]:
    """ "The cache gets cleared on deploy" as "is cleared", but not "gets signed copies"."""
    for at, (word, after) in enumerate(pairwise(words)):
        ends_phrase = at + 2 == len(words) or words[at + 2].kind not in ("plain", "name")
        if at and word.form in ("get", "gets", "got") and is_participle(after) and ends_phrase:
            return [*words[:at], _BE._replace(past=word.past), *words[at + 1 :]]
    return words


def _without_links(words: list[Word]) -> list[Word]:
    """What a thing is called has no synonym: the branch called main is not called primary."""
    kept = words[:1]
    for before, word in pairwise(words):
        if word.form in lexicon.LINKING and before.kind in ("be", "plain"):
            continue
        is_label = before.form in ("called", "named") and kept[-1] is not before
        kept.append(word._replace(kind="code") if is_label and word.kind == "plain" else word)
    return kept


def _plain_verbs(words: list[Word]) -> list[Word]:
    """ "Stopped eating" denies eating, and "the file lives in src/" says that it is there."""
    for at, (word, after) in enumerate(pairwise(words)):
        before, rest = words[:at], words[at + 1 :]
        if word.term in _DENYING and after.form.endswith("ing"):
            if any(earlier.kind == NOT for earlier in before):
                break
            return [*before, *([] if word.term == _AVOID else [_CEASED]), _NOT, *rest]
        placed = after.kind == "place" and len(rest) > 1 and rest[1].kind in ("code", "name")
        if placed and word.term in _WHEREABOUTS and at > 1 and _is_thing(before):
            was = word.past and before[-1].kind != "be"
            return [*before, *([] if before[-1].kind == "be" else [_BE._replace(past=was)]), *rest]
    return words


def _is_thing(subject: list[Word]) -> bool:
    """ "The web server" and "Web server" are, and "Ana" and "Ana usually" are not."""
    if any(word.term in _PERSONS for word in subject):
        return False
    first, second = subject[:2]
    is_noun = second.kind == "plain" and not is_adverb(second) and second.form not in lexicon.MODALS
    return first.kind == "the" or (first.kind == "opening" and is_noun)


def _plain_liking(words: list[Word]) -> list[Word]:
    """ "Prefers drinking tea to coffee" as "prefers tea over coffee"."""
    at = next(n for n, word in enumerate(words) if word.term == _LIKE)
    rest = words[at + 1 :]
    if len(rest) > 1 and rest[0].kind == "to" and rest[1].kind == "plain":
        rest = rest[1:]
    if len(rest) > 1 and rest[0].form in lexicon.OBVIOUS_ACTIVITIES and rest[1].term:
        rest = rest[1:]
    if words[at].form.startswith("prefer") and rest and rest[0].kind not in ("to", NOT):
        rest = [_OVER if word.kind == "to" or word.term == _INSTEAD else word for word in rest]
    return words[: at + 1] + rest


def _plainest(words: list[Word]) -> list[Word]:
    words = _sorted_pair([word for word in words if word.kind != "filler"])
    kinds = [word.kind for word in words]
    if "stop" in kinds:
        return words
    if "comma" in kinds and (kinds[0] in PREPOSITIONS or kinds[0] in ("marker", "date")):
        comma = kinds.index("comma")
        return _plainest_clause(words[comma + 1 :]) + words[:comma]
    return _plainest_clause(words)


def _plainest_clause(words: list[Word]) -> list[Word]:
    at = next((n for n, word in enumerate(words) if word.kind == "be"), None)
    if at is None:
        return _as_attribute(words)
    left, right = words[:at], words[at + 1 :]
    if not left or not right:
        return words
    if active := _active(left, right):
        return _as_attribute(active)
    if right[0].kind == "which" and len(right) > 2:
        # "Tea is what Ana likes", but "Ana is the one who likes tea".
        has_subject = right[1].kind != "plain" or right[1].form in ("i", "he", "she", "they")
        return _as_attribute(right[1:] + left if has_subject else left + right[1:])
    if right[0].form == "in charge of":
        return _as_attribute(left + right)
    if owned := _owned(left):
        return [*owned, _BE, *right]
    if right[0].kind != "a" and (owned := _owned(right)):
        return [*owned, _BE, *left]
    if right[0].kind in ("the", "whose") and left[0].kind not in ("the", "a", "whose"):
        return [*right, _BE, *left]
    return words


def is_participle(word: Word) -> bool:
    return bool(word.term) and (word.past or word.form in lexicon.IRREGULAR_PARTICIPLES)


def _active(left: list[Word], right: list[Word]) -> list[Word] | None:
    """ "Ben is paid by Ana on Fridays" as "Ana paid Ben on Fridays"."""
    verb = next((n for n, word in enumerate(right[:3]) if is_participle(word)), len(right))
    by = next((n for n, word in enumerate(right[: verb + 5]) if word.kind == "by" and n > verb), 0)
    if not by:
        return None
    rest = right[by + 1 :]
    if not rest or rest[0].kind in VALUES:
        return None
    end = next((n for n, w in enumerate(rest) if w.kind in (*PREPOSITIONS, "marker")), len(rest))
    modals = [word for word in left if word.form in lexicon.MODALS or word.kind == NOT]
    patient = [word for word in left if word not in modals and word.kind != "have"]
    return rest[:end] + modals + right[: verb + 1] + patient + right[verb + 1 : by] + rest[end:]


def _owned(words: list[Word]) -> list[Word] | None:
    """ "Ana's manager" or "the manager of Ana", as the owner and then what is owned."""
    kinds = [word.kind for word in words]
    if "owner" in kinds and PREPOSITIONS.isdisjoint(kinds[: kinds.index("owner")]):
        return words
    if kinds[0] == "the" and "of" in kinds and PREPOSITIONS.isdisjoint(kinds[: kinds.index("of")]):
        of = kinds.index("of")
        return words[of + 1 :] + words[:of]
    return None


def _as_attribute(words: list[Word]) -> list[Word]:
    """ "Ana manages Ben" as "Ben's manager is Ana"."""
    for at, word in enumerate(words[1:-1], 1):
        if word.term not in lexicon.AGENT_NOUNS or word.kind != "plain":
            continue
        if word.form.endswith(" to"):
            return [*words[: at + 1], _BE, *words[at + 1 :]]
        if words[at - 1].kind not in (*_BEFORE_ADJECTIVE, NOT) and words[at + 1].kind != "a":
            return [*words[at + 1 :], word, _BE, *words[:at]]
    return words


def _sorted_pair(words: list[Word]) -> list[Word]:
    """ "Ben and Ana" as "Ana and Ben", where the pair opens or closes the statement."""
    for at in (0, len(words) - 3):
        if len(words) > 3 and words[at + 1].form in ("and", "&", "or"):
            first, joint, second = words[at : at + 3]
            if first.term > second.term > "" and _same_sort([first, second]):
                words = [*words[:at], second, joint, first, *words[at + 3 :]]
    return words


def _same_sort(words: Sequence[Word]) -> bool:
    kinds = {word.kind for word in words}
    return len(kinds) == 1 or kinds == {"opening", "name"}
