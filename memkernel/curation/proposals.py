"""Working out what a curator's request would do to each record. Nothing here writes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memkernel.curation import choosing, reversal
from memkernel.curation.reversal import Step
from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.model import limits
from memkernel.model.errors import BadInput
from memkernel.model.filters import FilterOptions
from memkernel.model.records import LIVE, PERSON, Record
from memkernel.store.store import Transaction
from memkernel.text.folding import statement


@dataclass(frozen=True, slots=True)
class Proposal:
    """One record of a plan, and what is to happen to it."""

    record: Record
    # retire, merge, resolve, correct, rescope or revert
    action: str
    # The record that takes its place. For a revert, the one that had taken it.
    winner: Record | None = None
    # The corrected text, or the new scope. The store keeps only a keyed hash of it.
    words: str = ""
    # For a revert: the revisions to take back, and what that comes to.
    revisions: tuple[int, ...] = ()
    changes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def text(self) -> str:
        return self.record.text


@dataclass
class Proposals:
    items: list[Proposal] = field(default_factory=list)
    # Why each of these ids was asked for and is left alone.
    skipped: dict[str, str] = field(default_factory=dict)

    def live(self, records: Iterable[Record]) -> list[Record]:
        """Those of the records that are current or contested. The others are skipped."""
        records = list(records)
        self.skipped |= {r.id: f"it is {r.status}" for r in records if r.status not in LIVE}
        return [record for record in records if record.status in LIVE]


def retire(access: Access, given: tuple[object, ...], filters: FilterOptions) -> Proposals:
    found, findings = Proposals(), list(choosing.findings_in(given))
    staying = {keep for _, keep in findings} - {i for ids, k in findings for i in ids if i != k}
    with access.store.read() as tx:
        for record in choosing.chosen(access, tx, given, filters):
            if record.status == "retired":
                found.skipped[record.id] = "it is already retired"
            elif record.id in staying:
                found.skipped[record.id] = "it is the copy that stays"
            else:
                found.items.append(Proposal(record, "retire"))
    return found


def rescope(
    access: Access, given: tuple[object, ...], filters: FilterOptions, to: object
) -> Proposals:
    if to is None:
        raise BadInput("Give the scope to move them to, as to= (--to).")
    scope, found = access.scope(to), Proposals()
    with access.store.read() as tx:
        steps = [Step(r, {"scope": scope}) for r in choosing.chosen(access, tx, given, filters)]
        for step in steps:
            if step.record.scope == scope:
                step.refuse("it is already in that scope")
            elif step.record.type == "page" and step.record.kind == "checkpoint":
                step.refuse("a checkpoint never changes")
        reversal.keep_rules(tx, steps)
    found.items = [Proposal(s.record, "rescope", words=scope) for s in steps if s.changes]
    found.skipped = {step.record.id: step.conflict for step in steps if step.conflict}
    return found


def _groups(
    access: Access, tx: Transaction, given: tuple[object, ...], filters: FilterOptions
) -> list[list[Record]]:
    groups = choosing.groups_in(given)
    records = choosing.chosen(access, tx, (groups,) if given else (), filters)
    by_id = {record.id: record for record in records}
    return [[by_id[i] for i in group if i in by_id] for group in groups] if given else [records]


def _refuse_mixed(group: list[Record], doing: str) -> None:
    first = group[0]
    for record in group:
        if record.scope != first.scope:
            raise BadInput(
                f"{first.id} and {record.id} are in different scopes, so they cannot be {doing}. "
                "Take each scope by itself, or re-scope one first."
            )
        if record.type != first.type:
            raise BadInput(f"{first.id} and {record.id} are of different types. Leave one out.")
        if record.type == "page":
            raise BadInput(f"{record.id} is a page, which cannot be {doing}. Edit or retire it.")


def merge(
    access: Access, given: tuple[object, ...], filters: FilterOptions, keep: object
) -> Proposals:
    if other := next((ids for ids, kept in choosing.findings_in(given) if not kept), None):
        raise BadInput(
            f"The finding that holds {other[0]} is not a group of copies. "
            "Leave it out, or use audit.plan(), which gives each finding its own remedy."
        )
    found, keepers = Proposals(), choosing.Keepers(keep)
    with access.store.read() as tx:
        groups = _groups(access, tx, given, filters)
    for members in groups:
        if len(members) == 1 and len(groups) == 1:
            raise BadInput(f"{members[0].id} has nothing to merge with. Give two or more records.")
        if not (group := found.live(members)):
            continue
        _refuse_mixed(group, "merged")
        keyed = list({statement(r.key): r for r in group if r.key}.values())
        if len(keyed) > 1:
            raise BadInput(f"{keyed[0].id} and {keyed[1].id} have different keys. Leave one out.")
        # Unless told otherwise, a merge never shortens the life of what is said.
        keeper = keepers.of(group) or max(group, key=lambda r: (not r.expires, r.expires))
        found.items += [Proposal(r, "merge", keeper) for r in group if r is not keeper]
    keepers.check_all_used()
    return found


def resolve(
    access: Access, given: tuple[object, ...], filters: FilterOptions, keep: object
) -> Proposals:
    found, keepers = Proposals(), choosing.Keepers(keep)
    with access.store.read() as tx:
        if keepers.ids and not (given or filters):
            given = tuple([id_] for id_ in keepers.ids)
        groups = _groups(access, tx, given, filters)
        for members in groups if given else _by_key(groups[0]):
            if not (group := found.live(members)):
                continue
            _refuse_mixed(group, "set against each other")
            if not (winner := keepers.of(group) or (group[0] if len(members) == 1 else None)):
                raise BadInput(
                    f"Say which record of {group[0].id}'s group is right, as keep= (--keep): "
                    'its id, "newest" or "oldest".'
                )
            losers = {r.id: r for r in (*group, *keys.rivals(tx, winner)) if r.id != winner.id}
            found.items += [Proposal(loser, "resolve", winner) for loser in losers.values()]
            if not losers:
                found.skipped[winner.id] = "nothing contests it"
    keepers.check_all_used()
    return found


def _by_key(records: list[Record]) -> list[list[Record]]:
    """What a filter finds is in conflict only where it shares a key."""
    groups: dict[tuple[str, str], list[Record]] = {}
    for record in filter(keys.is_keyed, records):
        groups.setdefault((record.scope, statement(record.key or "")), []).append(record)
    return [group for group in groups.values() if len(group) > 1]


def _corrections(given: Any, text: object) -> dict[str, object]:
    if text is not None:
        return dict.fromkeys(choosing.ids_in(given), text)
    if {"id", "text"} <= set(getattr(given, "columns", ())):
        given = dict(zip(given["id"], given["text"], strict=True))
    if not isinstance(given, Mapping):
        raise BadInput(
            "Give an id and its new text, a dictionary of them, or a table with id and text."
        )
    return {id_: new for ids, new in given.items() for id_ in choosing.ids_in(ids)}


def correction(old: Record, text: str) -> Record:
    """The atom that puts another right. It has been true for as long as the other claimed to be."""
    same = ("type", "scope", "kind", "key", "tags", "at", "expires", "known_from")
    return Record(text=text, stated_by=PERSON, **{name: getattr(old, name) for name in same})


def cleaned_text(old: Record, text: object, cleaner: Cleaner) -> str:
    draft = correction(old, limits.checked_text(text, f"The new text of {old.id}").strip())
    cleaner.clean(draft)
    return draft.text


def refuse_forgotten(tx: Transaction, drafts: Sequence[Record]) -> list[Record]:
    guard = Guard(tx)
    verdicts = zip(drafts, guard.screen(drafts), strict=True)
    return [kept if isinstance(kept, Record) else guard.admit(draft) for draft, kept in verdicts]


def correct(access: Access, given: object, text: object) -> Proposals:
    wanted, found, cleaner = _corrections(given, text), Proposals(), Cleaner()
    with access.store.read() as tx:
        # A table that was edited in a few rows holds the others unchanged.
        records = [r for r in access.require(tx, list(wanted)) if wanted[r.id] != r.text]
        if other := next((record for record in records if record.type != "atom"), None):
            raise BadInput(f"{other.id} is a {other.type}, and only atoms are corrected. Drop it.")
        for old in found.live(records):
            if (new := cleaned_text(old, wanted[old.id], cleaner)) != old.text:
                found.items.append(Proposal(old, "correct", words=new))
        refuse_forgotten(tx, [correction(item.record, item.words) for item in found.items])
    return found


def combined(items: Iterable[Proposal]) -> list[Proposal]:
    """One proposal for each record, or an error if two of them cannot both be followed."""
    kept: dict[str, Proposal] = {}
    for item in items:
        first = kept.setdefault(item.id, item)
        if {first.action, item.action} == {"retire", "merge"}:
            kept[item.id] = first if first.action == "retire" else item
        elif first != item and not first.action == item.action == "merge":
            same = first.action == item.action
            both = f"both {first.action} and {item.action} it"
            raise _clash(item.id, f"{item.action} it in two ways" if same else both)
    final: dict[str, Record] = {}
    return [
        replace(item, winner=_final_winner(item, kept, final))
        if item.winner and item.winner.id in kept and item.action != "revert"
        else item
        for item in kept.values()
    ]


def _final_winner(item: Proposal, kept: dict[str, Proposal], final: dict[str, Record]) -> Record:
    """Groups that overlap are merged into the one record that stays."""
    passed, winner = {item.id}, item.winner
    assert winner
    while (onward := kept.get(winner.id)) is not None:
        if onward.action != "merge" or winner.id in passed:
            raise _clash(winner.id, f"both keep it and {onward.action} it")
        assert onward.winner
        passed.add(winner.id)
        winner = final.get(winner.id, onward.winner)
    final.update(dict.fromkeys(passed, winner))
    return winner


def _clash(id_: str, what: str) -> BadInput:
    return BadInput(f"{id_} is in the plan twice, to {what}. Leave it out of one part.")


def without(items: Iterable[Proposal], ids: Iterable[str]) -> list[Proposal]:
    """The proposals that do not rest on these records."""
    items, left_out = list(items), set(ids)
    depending: dict[str, list[str]] = {}
    for item in items:
        if item.winner:
            depending.setdefault(item.winner.id, []).append(item.id)
    if unknown := left_out - depending.keys() - {item.id for item in items}:
        raise BadInput(f"{min(unknown)} is not in this plan. Check the id.")
    waiting = list(left_out)
    while waiting:
        more = depending.pop(waiting.pop(), [])
        left_out.update(more)
        waiting += more
    return [item for item in items if item.id not in left_out]
