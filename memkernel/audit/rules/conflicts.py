"""Atoms that cannot both be true.

Each statement is turned into frames: its terms with one left open. Statements that fill one frame
differently are in conflict, so no statement is compared with every other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from memkernel.audit.language import lexicon
from memkernel.audit.language.claims import CEASED, PREPOSITIONS, Claim, Slot
from memkernel.audit.language.contrast import opposites
from memkernel.audit.language.sameness import same_parts
from memkernel.audit.language.words import NOT, VALUES, is_adverb, term_of, terms_of
from memkernel.audit.rules.copies import Family, find_copies
from memkernel.audit.rules.spec import Group, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.model.records import Record
from memkernel.text.folding import statement

_REPEATABLE = terms_of(lexicon.REPEATABLE)
_SINGLE_VALUED = terms_of(lexicon.SINGLE_VALUED)
_CHANGES = terms_of(lexicon.CHANGES)
_NUMBERED = terms_of(lexicon.NUMBERED)
_MOVE, _LIVE, _USE = map(term_of, ("move", "live", "use"))
_ONE_OF_ITS_KIND = ("prefer", "favo", "default")

_LIKING = terms_of(frozenset(("like", "default")))
_FILLERS = frozenset((*VALUES, "name", "code"))
_AFFIRMED = ("negation", "yes")

_MOST_TERMS = 40
# More values than this make a list, not a disagreement.
_MOST_VALUES = 6
_MOST_EXTRA_TERMS = 3
_MOST_FRAMES_COMPARED = 40
# So many shared terms describe one occasion, even with a verb that could be repeated.
_SPECIFIC = 5
_REACH_OF_VERB = 2
_DIFFERENCES = {"negation": "one denies what the other says", "opposite": "they say the opposite"}


class Frame(NamedTuple):
    context: tuple[Any, ...]
    # What is left open: a number, date, name, value, negation or opposite.
    gap: str
    terms: frozenset[str]


class Filling(NamedTuple):
    family: Family
    value: str
    shown: str = ""
    role: str = ""
    # What a number counts, as in "3 retries".
    counts: str = ""


def _contested_keys(survey: Survey) -> Iterator[Group]:
    keyed = (atom for atom in survey.atoms if atom.key)
    for rivals in grouped(keyed, lambda atom: (atom.scope, statement(atom.key or ""))):
        sides = {atom.id: statement(atom.text) for atom in rivals}
        if (values := len(set(sides.values()))) > 1:
            evidence = f'{values} values for the key "{rivals[0].key}"'
            yield Group(_newest_first(rivals), evidence, sides=sides)


def _newest_first(records: Sequence[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.at, record.number), reverse=True)


def _conflicts(survey: Survey) -> Iterator[Group]:
    families = [
        family
        for family in survey.shared(find_copies).families
        if not family.head.key and 1 < len(family.claim.terms) <= _MOST_TERMS
    ]
    seen: set[frozenset[str]] = set()
    for gap, fillings in _disagreements(_frames(families)):
        if (ids := frozenset(f.family.head.id for f in fillings)) not in seen:
            seen.add(ids)
            fillings.sort(key=lambda f: (_last_said(f), f.family.head.number))
            shown = fillings[-_MOST_VALUES:]
            dated = (f"{f.shown or f.value} ({survey.day(_last_said(f))})" for f in shown)
            evidence = f"{_DIFFERENCES.get(gap, f'a {gap} differs')}: {', '.join(dated)}"
            sides = {record: f.value for f in fillings for record in f.family.records}
            by_id = {record.id: side for record, side in sides.items()}
            yield Group(_newest_first(list(sides)), evidence, sides=by_id)


def _last_said(filling: Filling) -> datetime:
    return max(record.at for record in filling.family.records)


def _frames(families: Sequence[Family]) -> dict[Frame, list[Filling]]:
    frames: defaultdict[Frame, list[Filling]] = defaultdict(list)
    for family in families:
        claim = family.claim
        terms = frozenset(claim.terms)
        if claim.negated:
            frames[Frame(family.context, "negation", terms - {NOT, CEASED})].append(
                Filling(family, "no")
            )
            continue
        frames[Frame(family.context, "negation", terms)].append(Filling(family, "yes"))
        if any(word.kind in _FILLERS or word.term in _LIKING for word in claim.words):
            for gap, rest, filling in _gaps(family):
                frames[Frame(family.context, gap, rest)].append(filling)
    return frames | dict(_opposed(frames))


def _opposed(frames: dict[Frame, list[Filling]]) -> Iterator[tuple[Frame, list[Filling]]]:
    """Statements that are alike but for a word and its opposite."""
    opposites_of = cache(opposites)
    for frame, (first, *_) in frames.items():
        for word in first.family.claim.words if (frame.gap, first.value) == _AFFIRMED else ():
            for opposite in opposites_of(word):
                turned = frame._replace(terms=frame.terms - {word.term} | {opposite})
                for rival in (f.family for f in frames.get(turned, ())[:1] if f.value == "yes"):
                    said = next(w.form for w in rival.claim.words if w.term == opposite)
                    yield (
                        Frame(frame.context, "opposite", frame.terms | {opposite}),
                        [
                            Filling(first.family, word.term, word.form),
                            Filling(rival, opposite, said),
                        ],
                    )


def _gaps(family: Family) -> Iterator[tuple[str, frozenset[str], Filling]]:
    claim = family.claim
    slots, at = claim.slots, claim.subject
    if not at and slots[0].term != _USE and slots[0].word is claim.words[0]:
        # With no subject in sight, the first names are what it is about: "Deploy Orchid with care".
        at = 1
        while at < len(slots) and _continues_name(slots[at]):
            at += 1
    while at < len(slots):
        end = at + 1
        gap = _gap(claim, at)
        while gap == "name" and end < len(slots) and _continues_name(slots[end]):
            end += 1
        if gap:
            rest = {slot.term for slot in (*slots[:at], *slots[end:])}
            role = slots[at].role
            if role == "to" and not _CHANGES.isdisjoint(rest):
                moved_house = gap == "name" and _MOVE in rest and len(rest) <= claim.subject + 1
                rest, role = (rest - _CHANGES) | ({_LIVE} if moved_house else set()), ""
            value = " ".join(slot.term for slot in slots[at:end])
            shown = _as_written(family, " ".join(slot.word.form for slot in slots[at:end]))
            after = [s for s in slots[end : end + 1] if s.word.kind == "plain" and not s.role]
            counts = after[0].term if after and gap == "number" and not _unit(value) else ""
            yield gap, frozenset(rest), Filling(family, value, shown, role, counts)
        at = end


def _as_written(family: Family, form: str) -> str:
    text = family.head.text
    start = text.lower().find(form) if text.isascii() else -1
    return text[start : start + len(form)] if start >= 0 else form


def _continues_name(slot: Slot) -> bool:
    return slot.word.kind == "name" and not (slot.role or slot.determined)


def _gap(claim: Claim, at: int) -> str | None:
    """What this slot holds, if another statement could not truly hold something else there."""
    slots = claim.slots
    word = slots[at].word
    if word.kind in VALUES:
        return word.kind if _is_one_amount(claim, at) else None
    if word.kind in ("name", "code") or (word.kind == "opening" and at):
        return "name" if at and _is_one_name(claim, at) else None
    is_value = word.kind == "plain" and slots[at].role == "be" and at == len(slots) - 1
    return "value" if is_value and _is_one_of_its_kind(slots[:at]) else None


def _is_one_of_its_kind(slots: Sequence[Slot]) -> bool:
    return any(slot.word.form.startswith(_ONE_OF_ITS_KIND) for slot in slots)


def _is_one_amount(claim: Claim, at: int) -> bool:
    slots = claim.slots
    if at and not slots[at].role and slots[at - 1].term in _NUMBERED:
        return False
    if not claim.past or _REPEATABLE.isdisjoint(s.term for s in slots if s.role != "be"):
        return True
    dated = any(slot.word.kind == "date" for slot in (*slots[:at], *slots[at + 1 :]))
    return len(slots) > _SPECIFIC or (dated and slots[at].word.kind == "number")


def _is_one_name(claim: Claim, at: int) -> bool:
    slots = claim.slots
    before, role = slots[:at], slots[at].role
    if not _heads_its_phrase(slots, at) or _is_addressed(claim, slots[at]):
        return False
    if role in ("for", "with", "have", "than") or slots[at].clause != slots[at - 1].clause:
        return slots[at - 1].term in _SINGLE_VALUED and role != "have"
    if slots[at - 1].term in _SINGLE_VALUED or _is_one_of_its_kind(before):
        return True
    if role and slots[at - 1].word.kind == "name" and slots[at - 1].role == role:
        return False  # "Stored in UTC in Orchid" says where the statement holds.
    if slots[at - 1].term == _USE:
        # A person uses many tools, but one for a given purpose; so does a system.
        return claim.words[0].kind == "the" or slots[-1].role in ("for", "as")
    if role == "be":
        return at > 1 and slots[at - 1].term not in _REPEATABLE
    verbs = [slot.term for slot in before[claim.subject :]]
    if not _REPEATABLE.isdisjoint(verbs):
        # "The service runs on Debian" and "Orchid is written in Go", but not "Ana runs in Oslo".
        of_a_thing = claim.words[0].kind == "the" or slots[at - 1].role == "be"
        return role == "place" and not claim.past and of_a_thing
    # Far from the verb, or turned round by a passive, a name is what the statement is about.
    opens = slots[at].word.kind == "opening"
    return bool(verbs or role) and len(verbs) <= _REACH_OF_VERB and not opens


def _is_addressed(claim: Claim, name: Slot) -> bool:
    """A name that is set off by a comma is said to somebody, or in passing."""
    return any(a.kind == "comma" and b is name.word for a, b in pairwise(claim.words))


def _heads_its_phrase(slots: Sequence[Slot], at: int) -> bool:
    """Not the Oslo of "the Oslo office", nor the Ana of "Ana's desk"."""
    after = next((slot for slot in slots[at + 1 :] if not _continues_name(slot)), None)
    if after is None or after.role or after.clause != slots[at].clause:
        return True
    return after.word.kind in (*VALUES, "marker") or is_adverb(after.word)


def _disagreements(frames: dict[Frame, list[Filling]]) -> Iterator[tuple[str, list[Filling]]]:
    for alike in grouped(frames.items(), lambda entry: entry[0][:2]):
        yield from _disagreements_among(dict(alike))


def _disagreements_among(frames: dict[Frame, list[Filling]]) -> Iterator[tuple[str, list[Filling]]]:
    """For frames of one context and gap."""
    holding: defaultdict[str, list[Frame]] = defaultdict(list)
    for frame in frames:
        for term in frame.terms:
            holding[term].append(frame)
    for frame, fillings in frames.items():
        denials = [f for f in fillings if f.value == "no"] if frame.gap == "negation" else fillings
        if not denials or not frame.terms:
            continue
        rarest = min(map(holding.__getitem__, frame.terms), key=len)
        wider = [
            filling
            for other in rarest[:_MOST_FRAMES_COMPARED]
            if frame.terms < other.terms and len(other.terms - frame.terms) <= _MOST_EXTRA_TERMS
            for filling in frames[other][:_MOST_VALUES]
            if len(frame.terms) > 1 and _says_no_less(filling, frame, other)
        ]
        if len(rivals := [*fillings, *wider]) > 1 and _may_disagree(frame, rivals):
            first = denials[0]
            others = {id(f.family): f for f in rivals if f.family is not first.family}.values()
            rivals = [first, *(f for f in others if _answers_the_same(first, f, frame.gap))]
            if len({f.value for f in rivals}) > 1:
                yield frame.gap, rivals


def _may_disagree(frame: Frame, fillings: Sequence[Filling]) -> bool:
    values = len({filling.value for filling in fillings})
    return values > 1 and (values <= _MOST_VALUES or not _SINGLE_VALUED.isdisjoint(frame.terms))


def _says_no_less(filling: Filling, frame: Frame, own: Frame) -> bool:
    """Whether a statement's further words leave it about the same subject, on the same terms."""
    claim, extra = filling.family.claim, own.terms - frame.terms
    if frame.gap == "opposite" or any(s.term in extra for s in claim.slots[: claim.subject]):
        return False
    added = [slot for slot in claim.slots if slot.term in extra]
    if frame.gap == "negation":
        # "Eats meat on Sundays" denies "eats no meat"; "eats no red meat" denies nothing.
        return not claim.negated and all(
            s.word.kind != "marker" and s.word.form not in lexicon.MODALS for s in added
        )
    if frame.terms <= {slot.term for slot in claim.slots[: claim.subject]}:
        return False  # They share a subject, and nothing that is said of it.
    return all(
        (
            s.word.kind == "plain"
            and s.role in ("", "as", "be")
            and s.word.form not in lexicon.MODALS
        )
        or "since" in (s.term, s.role)
        for s in added
    )


def _answers_the_same(first: Filling, other: Filling, gap: str) -> bool:
    ours, theirs = first.family.claim, other.family.claim
    if _is_past(ours) != _is_past(theirs):
        return False
    if gap == "opposite":
        return [term.replace(first.value, other.value) for term in ours.terms] == theirs.terms
    roles = {first.role, other.role}
    if len(roles) > 1 and not (
        roles <= {"", "be", "have", "of", "place"} or not roles & PREPOSITIONS
    ):
        return False
    if first.counts != other.counts:
        return False
    if gap == "number" and len({_unit(first.value), _unit(other.value)} - {""}) > 1:
        return False
    if gap == "date" and _precision(first.value) != _precision(other.value):
        return False
    if gap == "name" and first.value != other.value:
        # Ana Silva may be Ana.
        parts, other_parts = set(first.value.split()), set(other.value.split())
        if parts < other_parts or other_parts < parts:
            return False
    return same_parts(ours, theirs, denials=False)


def _is_past(claim: Claim) -> bool:
    return claim.past and _CHANGES.isdisjoint(claim.terms)


def _unit(amount: str) -> str:
    return amount.partition(" ")[2]


def _precision(date: str) -> str:
    """A Friday does not contradict 3 March, nor 3 March nine o'clock."""
    if date in lexicon.WEEKDAYS:
        return "weekday"
    return "word" if date.isalpha() else "time" if ":" in date else f"day{len(date)}"


RULES = (
    Rule(
        "contested keys",
        "high",
        "resolve",
        "Agents are given every value. Pick the one that holds.",
        _contested_keys,
    ),
    Rule(
        "conflicts",
        "medium",
        "resolve",
        "If only one can hold, pick it. If both do, dismiss the finding.",
        _conflicts,
    ),
)
