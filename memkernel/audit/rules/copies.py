"""Atoms that say the same: letter for letter, word for word, or in other words."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memkernel.audit.language.claims import Claim
from memkernel.audit.language.sameness import same_claim
from memkernel.audit.language.spelling import Speller, dictionary
from memkernel.audit.language.words import CASED_UNIT
from memkernel.audit.rules import residue
from memkernel.audit.rules.spec import Group, Rule
from memkernel.audit.survey import Survey, grouped
from memkernel.model.records import Record
from memkernel.text.folding import fold, statement

# Wordings with the same terms are compared with this many of the earlier ones at most.
_MOST_COMPARED = 24
_MOST_WORDINGS = 8
# Where case carries meaning: -r and -R, mW and MW.
_CASED = re.compile(rf"(?<!\S)-[A-Za-z]{{1,3}}\b|(?<=\d) ?{CASED_UNIT}\b")
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")


@dataclass(slots=True)
class Family:
    """Atoms that say one thing. The first is the one to keep."""

    records: list[Record]
    claim: Claim
    context: tuple[Any, ...]
    # The claim as its other records put it.
    others: tuple[Claim, ...] = ()

    @property
    def head(self) -> Record:
        return self.records[0]

    @property
    def wordings(self) -> list[Claim]:
        return [self.claim, *self.others]

    def admits(self, other: "Family") -> bool:
        return all(same_claim(wording, other.claim) for wording in self.wordings)

    def take_in(self, other: "Family") -> None:
        self.records += other.records
        is_new = all(wording.slots != other.claim.slots for wording in self.wordings)
        if is_new and len(self.others) < _MOST_WORDINGS:
            self.others += (other.claim,)


@dataclass
class Copies:
    exact: list[Group] = field(default_factory=list)
    near: list[Group] = field(default_factory=list)
    reworded: list[Group] = field(default_factory=list)
    # One for each distinct thing said, whether once or often.
    families: list[Family] = field(default_factory=list)


def context(survey: Survey, atom: Record) -> tuple[Any, ...]:
    """What a statement is about besides its words. "Yes" under two keys is two statements."""
    title = atom.title
    heading = atom.key or (title if title and fold(title) not in fold(atom.text) else None)
    undated_event = atom.kind == "event" and not any(map(str.isdigit, atom.text))
    return (
        atom.scope,
        heading and statement(heading),
        atom.speaker if atom.speaker and _FIRST_PERSON.search(atom.text) else None,
        survey.day(atom.at) if undated_event else None,
    )


def find_copies(survey: Survey) -> Copies:
    def merit(atom: Record) -> tuple[Any, ...]:
        standing = survey.standing(atom)
        lasting, by_person = atom.expires is None, atom.stated_by == "person"
        return (standing.downs - standing.ups, not lasting, not by_person, not atom.why)

    taken = survey.shared(residue.claimed)
    atoms = sorted((atom for atom in survey.atoms if atom.id not in taken), key=merit)
    copies = Copies()
    for same in grouped(atoms, lambda a: (context(survey, a), *_as_written(a.text))):
        if len(same) > 1:
            copies.exact.append(Group(same, "the same text", same[0]))
        head = same[0]
        copies.families.append(Family(list(same), survey.claim(head.text), context(survey, head)))
    families = [family for family in copies.families if family.claim.terms]
    families = _put_right(survey, families)
    families = _join(families, _as_spelled, copies.near, "the same words, give or take small ones")
    copies.families = _join(families, lambda c: c.core, copies.reworded, "the same in other words")
    return copies


def _as_written(text: str) -> list[str]:
    return [statement(text), *map(str.strip, _CASED.findall(text))]


def _as_spelled(claim: Claim) -> tuple[str, ...]:
    return (*claim.bag, *(word.stem or word.term for word in claim.words if word.term))


def _put_right(survey: Survey, families: list[Family]) -> list[Family]:
    """Give a misspelt family the claim that it meant, if another makes it, and put it last."""
    if not dictionary():
        survey.notes.append("Copies with a typo are found once the default model is downloaded.")
    speller = Speller(family.claim for family in families)
    made = {(family.context, family.claim.bag) for family in families}
    right: list[Family] = []
    misspelt: list[Family] = []
    for family in families:
        readings = map(survey.claim, speller.readings(family.head.text, family.claim))
        if meant := next((c for c in readings if (family.context, c.bag) in made), None):
            family.claim = meant
        (misspelt if meant else right).append(family)
    return right + misspelt


def _join(
    families: list[Family], key: Callable[[Claim], Any], found: list[Group], evidence: str
) -> list[Family]:
    """Each joins the first family that it agrees with in every wording. Returns those left.

    Agreeing with one is not enough: "sold Bea it" is like "sold it to Bea" and "sold it for Bea".
    """
    heads: dict[int, list[Record]] = {}
    for alike in grouped(families, lambda family: (family.context, key(family.claim))):
        leaders: list[Family] = []
        for family in alike:
            leader = next((one for one in leaders[-_MOST_COMPARED:] if one.admits(family)), None)
            if leader is None:
                leaders.append(leader := family)
            else:
                leader.take_in(family)
            heads.setdefault(id(leader), []).append(family.head)
    found += [Group(own, evidence, own[0]) for own in heads.values() if len(own) > 1]
    return [family for family in families if id(family) in heads]


def _rule(name: str, groups: Callable[[Copies], list[Group]]) -> Rule:
    def find(survey: Survey) -> Iterator[Group]:
        yield from groups(survey.shared(find_copies))

    return Rule(name, "medium", "merge", "Merging keeps one atom and every source.", find)


RULES = (
    _rule("exact copies", lambda copies: copies.exact),
    _rule("near copies", lambda copies: copies.near),
    _rule("paraphrases", lambda copies: copies.reworded),
)
