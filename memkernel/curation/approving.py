"""An agent's proposals, which change nothing until a person approves them.

A proposed forget holds ids and keyed hashes. It is not a plan, and has no code: the person's
approval makes the plan.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import Any

from memkernel.curation import subjects, traces
from memkernel.curation.findings import Findings, Item
from memkernel.curation.forgetting import possible_holders
from memkernel.curation.sharing import promoting as sharing
from memkernel.curation.sharing.steps import SharingPlan
from memkernel.memory import guard, promoting
from memkernel.memory.access import Access
from memkernel.memory.serving import readable
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.model.records import Record, Records, checked_ids
from memkernel.model.spaces import WIDER_SCOPES, typed_name
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Message,
    Passage,
    Shown,
    View,
    counted,
    local_time,
    some_ids,
)
from memkernel.store import proposals, revisions, spaces
from memkernel.store.proposals import Saved
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.phrases import Matcher, phrase_tokens
from memkernel.text.secrets import mask_secrets

MOST_WAITING = 200
MOST_IDS = 1_000
# Before the name of a space, where a proposal otherwise has a scope.
_SPACE = "space:"
_ID = re.compile(r"q([1-9]\d{0,17})", re.ASCII)


@dataclass(frozen=True, repr=False)
class AgentProposal(Shown):
    id: str
    # "forget" or "promote".
    action: str
    agent: str
    at: datetime
    records: Sequence[Record]
    # Whether it is a phrase in these records that is to be forgotten.
    by_phrase: bool = False
    # Of a promotion.
    scope: str | None = None
    reason: str | None = None

    @property
    def ids(self) -> list[str]:
        return [record.id for record in self.records]

    @property
    def space(self) -> str | None:
        """The shared space that a promotion would go to."""
        return self.scope[len(_SPACE) :] if self.scope and self.scope.startswith(_SPACE) else None

    @property
    def summary(self) -> str:
        if self.action == "promote":
            to = (self.scope or "").replace(_SPACE, "the shared space ")
            return f"promote {some_ids(self.ids)} to {to}"
        return f"forget {'a phrase in ' * self.by_phrase}{some_ids(self.ids)}"

    def data(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in AgentProposals.frame_columns}

    def view(self) -> View:
        rows: Cells = [[record.id, record.passage()] for record in self.records[:ROWS_SHOWN]]
        notes = [f"Its reason: {self.reason}"] if self.reason else []
        notes.append("Nothing has changed yet. A person can go on with:")
        headline = f"{self.id}: {self.agent} proposes to {self.summary}"
        return View(headline, ["", ""], rows, notes, f"%memory proposals approve {self.id}")


Promotion = Records | AgentProposal | SharingPlan


class AgentProposals(Listing[AgentProposal]):
    frame_columns = ("id", "action", "agent", "at", "ids", "by_phrase", "scope", "reason")

    def __init__(self, items: Sequence[AgentProposal], zone: tzinfo) -> None:
        super().__init__(items)
        self._zone = zone

    def _row(self, item: AgentProposal) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        rows: Cells = [
            [p.id, p.agent, local_time(p.at, self._zone), Passage(p.summary, detail=p.reason or "")]
            for p in self[:ROWS_SHOWN]
        ]
        return View(
            f"{counted(len(self), 'proposal')} waiting",
            ["id", "agent", "when", "asks to"],
            rows,
            self._cut_note(),
            f"%memory proposals approve {self[0].id}" if self else "",
        )


def propose_forget(access: Access, ids: object, phrase: object) -> AgentProposal:
    if (ids is None) == (phrase is None):
        raise BadInput("Give either the ids or the phrase to forget.")
    body: dict[str, Any] = {}
    with access.store.read() as tx:
        if phrase is None:
            if not 0 < len(wanted := checked_ids(ids)) <= MOST_IDS:
                raise BadInput(f"Give from 1 to {MOST_IDS:,} ids to forget.")
            records = access.require(tx, wanted)
        else:
            (text,) = subjects.checked_phrases(limits.checked_text(phrase, "The phrase"))
            words = phrase_tokens(text)
            records = _holding(access, tx, Matcher.of(words))
            (stone,) = guard.phrase_tombstones(access.ring[0], words, [], "cut")
            body["phrase"] = [stone.digest.hex(), stone.key_id, stone.length, stone.lead]
    return _save(access, "forget", records, body)


def _holding(access: Access, tx: Transaction, matcher: Matcher) -> list[Record]:
    suspects = [number for number, _ in possible_holders(tx, matcher)]
    seen = readable(access, tx, filter(access.sight(), revisions.latest(tx, suspects).values()))
    found = [record for record in seen if matcher.found_in(traces.all_words(record))]
    if not found:
        raise NotFound("No record within reach holds that phrase. Check its spelling.")
    return sorted(found, key=lambda record: record.number)


def promote(access: Access, ids: object, to: object, why: object) -> Promotion:
    """An agent promotes at once to a scope in which it may write, and otherwise proposes to."""
    reason = mask_secrets(limits.checked_text(why, "why", promoting.REASON_CHARACTERS).strip())
    if typed_name(to).removeprefix(_SPACE) not in WIDER_SCOPES:
        return _share(access, ids, typed_name(to).removeprefix(_SPACE), reason)
    scope = promoting.target(access, to)

    def work(writer: Writer) -> Records:
        found = promoting.promotable(access, writer.tx, ids, scope)
        return promoting.promote(access, writer, found, scope, reason)

    if not access.bound or scope in access.bound:
        return _written(access, work)
    with access.store.read() as tx:
        found = promoting.promotable(access, tx, ids, scope)
    return _save(access, "promote", found, {}, scope, reason)


def _share(access: Access, ids: object, name: str, reason: str) -> Promotion:
    with access.store.read() as tx:
        if name not in (known := [space.name for space in spaces.others(tx) if space.shared]):
            choices = ", ".join([*WIDER_SCOPES, *known])
            raise BadInput(f"Unknown scope or space {name!r}. Use one of: {choices}.")
        sharing.target(tx, name)
        found = sharing.promotable(access, tx, ids)
    if not access.actor.startswith("agent:"):
        return sharing.preview(access, found, name, reason)
    if len(found) > promoting.MOST_PROMOTED:
        raise BadInput(f"Give from 1 to {promoting.MOST_PROMOTED} ids to promote.")
    return _save(access, "promote", found, {}, _SPACE + name, reason)


def _written(access: Access, work: Callable[[Writer], Records]) -> Records:
    promoted = access.write_text([], work)
    access.indexer.wake()
    return promoted


def _save(
    access: Access,
    action: str,
    records: Sequence[Record],
    body: dict[str, Any],
    scope: str | None = None,
    reason: str | None = None,
) -> AgentProposal:
    body = body | {"records": [[record.number, record.revision] for record in records]}
    with access.write() as tx:
        if reason:
            guard.refuse_forgotten(tx, reason)
        new, waiting = (
            Saved(tx.now, access.agent, action, body, scope, reason),
            proposals.waiting(tx),
        )
        same = next((old for old in waiting if old[1:5] == new[1:5]), None)
        if not same and len(waiting) >= MOST_WAITING:
            raise BadInput(f"{MOST_WAITING} proposals are waiting. Ask a person to decide them.")
        return _shown(tx, same or proposals.add(tx, new))


def _shown(tx: Transaction, saved: Saved) -> AgentProposal:
    found = revisions.latest(tx, [number for number, _ in saved.body["records"]])
    records = sorted(found.values(), key=lambda record: record.number)
    facts = (saved.action, saved.agent, saved.at.astimezone(tx.zone), records)
    return AgentProposal(
        f"q{saved.number}", *facts, "phrase" in saved.body, saved.scope, saved.reason
    )


def waiting(access: Access) -> AgentProposals:
    with access.store.read() as tx:
        shown = [_shown(tx, saved) for saved in proposals.waiting(tx)]
        return AgentProposals([proposal for proposal in shown if proposal.records], tx.zone)


def _require(tx: Transaction, given: object) -> Saved:
    typed = given.id if isinstance(given, AgentProposal) else given
    if not (isinstance(typed, str) and (match := _ID.fullmatch(typed.strip().lower()))):
        raise BadInput("That is not a proposal's id. Those look like q3.")
    for saved in proposals.waiting(tx):
        if saved.number == int(match[1]) and _shown(tx, saved).records:
            return saved
    raise NotFound(f"No proposal {match[0]} is waiting: it was decided, or it expired.")


def approve(access: Access, given: object) -> Records | dict[str, Any]:
    """Carry out a promotion, or give the arguments with which to preview a forget."""
    with access.store.read() as tx:
        saved = _require(tx, given)
        proposal = _shown(tx, saved)
        if saved.action == "forget":
            return _selector(tx, saved, proposal)

    assert saved.scope and saved.reason
    scope, reason = saved.scope, saved.reason

    def chosen(tx: Transaction) -> tuple[Sequence[Record], str]:
        records = _shown(tx, _require(tx, given)).records
        if sorted(saved.body["records"]) != [[r.number, r.revision] for r in records]:
            raise Stale(
                f"A record of {proposal.id} has changed since. Nothing was done. Decline it."
            )
        return records, reason

    if scope.startswith(_SPACE):
        name = scope.removeprefix(_SPACE)
        return sharing.carry_out(access, name, chosen, lambda tx: _settle(tx, saved))

    def work(writer: Writer) -> Records:
        found = promoting.promotable(access, writer.tx, chosen(writer.tx)[0], scope)
        _settle(writer.tx, saved)
        # The reason is the agent's words, and is screened as such.
        author = replace(access, actor=f"agent:{saved.agent}")
        return promoting.promote(author, writer, found, scope, reason)

    return _written(access, work)


def _selector(tx: Transaction, saved: Saved, proposal: AgentProposal) -> dict[str, Any]:
    if not proposal.by_phrase:
        return {"ids": proposal.ids}
    digest, key_id, *place = saved.body["phrase"]
    stone = Tombstone("cut", bytes.fromhex(digest), b"", key_id, "", *place)
    found = Findings([Item(record, "erase") for record in proposal.records], 0, [stone])
    if not (phrases := traces.Traces(tx, found).phrases):
        raise Stale(f"The records of {proposal.id} no longer hold its phrase. Decline it.")
    return {"phrase": phrases, "scope": sorted({record.scope for record in proposal.records})}


def _settle(tx: Transaction, saved: Saved) -> None:
    proposals.drop(tx, [saved.number])
    tx.log("decide", [None])


def decline(access: Access, given: object) -> Message:
    with access.write() as tx:
        _settle(tx, saved := _require(tx, given))
    return Message(f"Declined q{saved.number}. Its records stay as they are.")
