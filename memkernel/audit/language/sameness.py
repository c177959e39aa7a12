"""Whether two claims say the same. When in doubt, they do not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, pairwise

from memkernel.audit.language.claims import (
    LIGHT,
    OBLIGING,
    PREPOSITIONS,
    Claim,
    Slot,
    is_participle,
)
from memkernel.audit.language.nuance import differ_in_nuance
from memkernel.audit.language.words import NAMES, NOT, VALUES, Word, is_adverb, is_listed

_INTERCHANGEABLE = (
    {"of", "place"},
    {"of", "for"},
    {"place", "for"},
    {"place", "with"},
    {"by", "with"},
    {"place", "every"},
)
# "Left Oslo" is not "left for Oslo".
_REDIRECTING = frozenset(("for", "to", "by", "with"))
_PARTIES = ("to", "with")
_UNPLACED = OBLIGING | {NOT}
_MOST_MOVED_BLOCKS = 8
_SHORTEST_CORE = 2

Pair = tuple[Slot, Slot]


def same_claim(first: Claim, second: Claim) -> bool:
    """For claims that have the same core: whether its terms also play the same parts."""
    if first.words == second.words:
        return True
    return (
        first.past == second.past
        and _adds_nothing(first, second)
        and same_parts(first, second)
        and not differ_in_nuance(first, second)
        and not any(_is_done_as_ordered(a, b) for a, b in ((first, second), (second, first)))
    )


def _is_done_as_ordered(report: Claim, order: Claim) -> bool:
    """ "The file is deleted" reports what "Delete the file" asks for."""
    done = report.as_done
    return bool(done and done[0].term == order.words[0].term and OBLIGING.isdisjoint(report.bag))


def _adds_nothing(first: Claim, second: Claim) -> bool:
    """Whether the optional terms of one are all that sets it apart, and add nothing."""
    if first.bag == second.bag:
        return True
    barer, fuller = sorted((first, second), key=lambda claim: len(claim.bag))
    extra = Counter(fuller.bag) - Counter(barer.bag)
    if len(barer.bag) + extra.total() != len(fuller.bag) or len(barer.core) < _SHORTEST_CORE:
        return False
    if not OBLIGING.isdisjoint(extra) and (barer.subject or not OBLIGING.isdisjoint(barer.bag)):
        return False
    if any(
        word.term in extra and word.term in LIGHT and after.kind in ("plain", "name")
        for word, after in pairwise(fuller.words)
    ):
        return False  # Diet cola is not cola.
    # "Ana's age is 40" and "Ana is 40", but not "Ana drinks tea" and "Ana has tea".
    verb = fuller.slots[fuller.subject] if fuller.subject else None
    is_verb = verb and not verb.role and verb.term in extra.keys() - OBLIGING
    return not is_verb and all(w.kind != "name" for w in fuller.words if w.term in extra)


def same_parts(first: Claim, second: Claim, *, denials: bool = True) -> bool:
    """Whether the terms that both claims have play the same parts in each."""
    ours, theirs = _pronouns(first), _pronouns(second)
    if ours and theirs and ours != theirs:
        return False
    if denials and _negates(first) != _negates(second):
        return False
    if _agree(first.slots, second.slots):
        return True
    if first.as_done and not second.as_done:
        return _agree(first.as_done, second.slots)
    return bool(second.as_done and not first.as_done and _agree(first.slots, second.as_done))


def _agree(ours: Sequence[Slot], theirs: Sequence[Slot]) -> bool:
    order, pairs = _aligned(ours, theirs)
    return (
        not any(_other_name(a.word, b.word) for a, b in pairs)
        and _roles_agree(order, pairs)
        and _clauses_agree(pairs)
        and _moves_are_free(order, pairs)
    )


def _pronouns(claim: Claim) -> list[str]:
    return [w.form for w in claim.words if w.kind == "whose" or w.form in ("we", "you")]


def _negates(claim: Claim) -> list[str]:
    """With several clauses it matters which is denied. In one, "eats no meat" is "does not eat"."""
    several = claim.negated and any(w.kind in ("and", "stop", "which") for w in claim.words)
    return claim.denied if several else []


def _aligned(ours: Sequence[Slot], theirs: Sequence[Slot]) -> tuple[list[int], list[Pair]]:
    """Our slots with their counterparts, and the rank of each counterpart among the others."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for at in reversed(range(len(theirs))):
        places[theirs[at].term].append(at)
    found = [(s, places[s.term].pop()) for s in ours if s.term not in _UNPLACED and places[s.term]]
    rank = {at: n for n, at in enumerate(sorted(at for _, at in found))}
    return [rank[at] for _, at in found], [(slot, theirs[at]) for slot, at in found]


def _other_name(a: Word, b: Word) -> bool:
    """Robert and Roberts share a stem, and Swift and Rapid a meaning."""
    if a.form == b.form:
        return False
    if "name" in (a.kind, b.kind):
        return a.kind in NAMES and b.kind in NAMES
    return a.kind == b.kind == "opening" and a.stem == b.stem


def _roles_agree(order: Sequence[int], pairs: Sequence[Pair]) -> bool:
    lost, gained = set(), set()
    for at, (a, b) in enumerate(pairs):
        if a.role == b.role:
            continue
        roles = {a.role, b.role}
        if roles - PREPOSITIONS - {"", "be", "have"}:
            return False
        if "by" in roles and a.word.kind != "plain":
            return False
        if roles <= PREPOSITIONS and (roles not in _INTERCHANGEABLE or a.word.kind == "number"):
            return False
        # Who does it in one cannot be who it is done to, or with, in the other.
        if (at == 0 and not a.role and b.role in _PARTIES) or (
            order[at] == 0 and not b.role and a.role in _PARTIES
        ):
            return False
        follows = at > 0 and order[at] == order[at - 1] + 1
        if _changes_sense((a, b), pairs[at - 1] if follows else None):
            return False
        lost.add(a.role)
        gained.add(b.role)
    # A preposition that passes from one word to another turns the statement round.
    return not (lost & gained & PREPOSITIONS)


def _changes_sense(pair: Pair, before: Pair | None) -> bool:
    """`before` is the word that precedes it in both claims, if one does."""
    a, b = pair
    roles = {a.role, b.role}
    if roles == {"place", "every"}:
        return a.word.kind == "date" and a.word.form == b.word.form  # On Monday, not on Mondays.
    if roles == {"be", "have"}:
        return a.word.form == b.word.form and a.word.kind not in VALUES
    if not before or "" not in roles:
        return False
    if "be" in roles:
        linked, bare = (a, b) if a.role == "be" else (b, a)
        if is_participle(linked.word) and linked.word.stem == bare.word.stem != "":
            # "Ana was paid" is not "Ana paid", though "it is renewed" is "it renews".
            return bare.word.past or before[0].word.kind in NAMES
        # "Ana's coach is Ben" is not "Ana coaches Ben".
        same_word = before[0].word.stem == before[1].word.stem != ""
        is_party = a.word.kind not in VALUES and not is_participle(linked.word)
        return same_word and is_party and _inflected_apart(before)
    same_verb = before[0].word.form == before[1].word.form and before[0].word.kind == "plain"
    return same_verb and bool(roles & _REDIRECTING) and before[0].role == before[1].role == ""


def _inflected_apart(pair: Pair) -> bool:
    return pair[0].word.form != pair[1].word.form or pair[0].determined != pair[1].determined


def _clauses_agree(pairs: Sequence[Pair]) -> bool:
    """Words that share a clause in one must share one in the other, if both have several."""
    links = {(a.clause, b.clause) for a, b in pairs}
    ours, theirs = ({link[side] for link in links} for side in (0, 1))
    return len(links) == max(len(ours), len(theirs))


def _moves_are_free(order: Sequence[int], pairs: Sequence[Pair]) -> bool:
    """A phrase that carries its own preposition may move. Subject, verb and object may not."""
    starts = [n for n in range(len(order)) if n == 0 or order[n] != order[n - 1] + 1]
    if len(starts) > _MOST_MOVED_BLOCKS:
        return False
    for left, right in combinations(starts, 2):
        if order[left] > order[right]:
            ours, theirs = _freedom(pairs[left]), _freedom(pairs[right])
            if ours == theirs or (ours & theirs):
                return False
    # Two phrases that change places round a third, and prepositions too: leave A to live in B.
    return not any(
        order[left] > order[middle] > order[right]
        and all(pairs[at][0].word.kind == "plain" for at in (left, middle, right))
        and any(a.role != b.role for a, b in (pairs[left], pairs[right]))
        for left, middle, right in combinations(starts, 3)
    )


def _freedom(pair: Pair) -> set[str]:
    """What lets the phrase that starts here stand anywhere."""
    word = pair[0].word
    if word.kind == "marker":
        return {word.term}
    if word.kind == "number" and " " in word.term:  # It has a unit.
        return {"amount"} | {slot.role for slot in pair} & PREPOSITIONS
    if word.kind == "date":
        return {"time" if ":" in word.term else "day"}
    if is_adverb(word) and (word.kind == "plain" or is_listed(word)):
        return {"manner"}
    # "By" turns a verb round, so its phrase is no bystander.
    return {slot.role for slot in pair} & PREPOSITIONS - {"by"}
