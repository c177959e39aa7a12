"""Proposed atoms and commitments. They are not records, so no recall can find one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from memkernel.curation.notebooks.cells import FORGOTTEN
from memkernel.memory import atoms, keys
from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model import limits
from memkernel.model.commitments import commitment_details
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.model.records import LIVE, Record, Records
from memkernel.model.spaces import PERSONAL
from memkernel.model.views import (
    ROWS_SHOWN,
    Cells,
    Listing,
    Message,
    Passage,
    Shown,
    View,
    counted,
    witness,
)
from memkernel.reflection import prose, rules
from memkernel.reflection.rules import COMMITMENT
from memkernel.store import edges, overviews, reflections, revisions
from memkernel.store.reflections import Ruling, Saved
from memkernel.store.store import Transaction

SOURCE = "reflection"
_ID = re.compile(r"s([1-9]\d{0,17})", re.ASCII)


def drafted(saved: Saved, turn: Record) -> Record:
    """The record that accepting would store."""
    quote, name = turn.text[saved.span_start : saved.span_end], prose.name_of(turn)
    text = saved.wording or rules.plain(quote)
    draft = Record(
        type="atom",
        text=text,
        scope=turn.scope,
        at=turn.at,
        known_from=turn.at,
        quote=quote,
        source=SOURCE,
        source_id=turn.id,
        zone=turn.zone,
    )
    if saved.kind == COMMITMENT:
        details = commitment_details(owner="agent" if prose.is_agents(turn) else name)
        due = {"due": saved.due} if saved.due else {}
        return replace(draft, type=COMMITMENT, details=details | due)
    text = f"{name}: {text}" if name and not (saved.wording and name in text) else text
    stated_by = "inferred" if saved.wording else "person"
    return replace(draft, text=text, kind=saved.kind, stated_by=stated_by)


def twins(tx: Transaction, draft: Record) -> list[Record]:
    """The records, of any status, that already say this."""
    if draft.type == "atom":
        return revisions.atoms_saying(tx, draft.scope, draft.text)
    saying = revisions.latest(tx, overviews.commitments_saying(tx, draft.scope, draft.text))
    return [record for record in saying.values() if record.details == draft.details]


@dataclass(frozen=True, repr=False)
class Proposal(Shown):
    id: str
    kind: str
    text: str
    # Word for word from the turn.
    quote: str
    turn: Record
    # How many turns say it.
    times: int
    # "rules" or "model".
    by: str
    # "waiting", "accepted" or "rejected".
    state: str
    _saved: Saved

    @property
    def witnesses(self) -> list[str]:
        return [witness(self.turn.id, self.turn.at)]

    @property
    def blanked(self) -> dict[str, Any]:
        """Its fields once its turn is forgotten."""
        return {"text": FORGOTTEN, "quote": FORGOTTEN, "_saved": self._saved._replace(wording=None)}

    def passage(self) -> Passage:
        draft = drafted(self._saved, self.turn)
        badges = [self.kind, *["correction"] * self._saved.corrects]
        badges += [f"said {self.times} times"] * (self.times > 1)
        return replace(draft, kind="proposed").passage(self.text, badges=badges)

    @property
    def command(self) -> str:
        space = f"--space {self.turn.space} " * (self.turn.space != PERSONAL)
        return f"%memory reflect accept {space}{self.id}"

    def data(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in Proposals.frame_columns[:-1]}
        return own | {"turn": self.turn.id, "due": self._saved.due}

    def view(self) -> View:
        rows: Cells = [[self.id, self.passage()], [self.turn.id, self.turn.passage(self.quote)]]
        command = self.command if self.state == "waiting" else ""
        return View(f"Proposal {self.id} is {self.state}", ["", ""], rows, command=command)


class Proposals(Listing[Proposal]):
    frame_columns = ("id", "kind", "text", "quote", "turn", "times", "by", "state", "due")

    def _row(self, item: Proposal) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        shown, rows = self[:ROWS_SHOWN], Cells()
        for proposal in shown:
            passage, turn = proposal.passage(), proposal.turn.id
            quote = f"from {turn}" + f": “{proposal.quote}”" * (proposal.by == "model")
            rows.append([proposal.id, replace(passage, detail=f"{passage.detail} · {quote}")])
        notes = [*self._cut_note(), *["None is memory until you accept it:"] * bool(self)]
        return View(
            f"{counted(len(self), 'proposed statement')}",
            ["", ""],
            rows,
            notes,
            self[0].command if self else "",
            witnesses=[own for proposal in shown for own in proposal.witnesses],
        )


def _alike(tx: Transaction) -> list[list[Saved]]:
    groups = defaultdict(list)
    for saved in reflections.standing(tx):
        groups[saved.digest].append(saved)
    return list(groups.values())


def _shown(tx: Transaction, groups: Sequence[list[Saved]]) -> list[Proposal]:
    turns = revisions.latest(tx, [group[0].record_id for group in groups])
    rulings, found = reflections.rulings(tx), []
    for saved, *repeats in groups:
        turn, ruling = turns[saved.record_id], rulings.get(saved.digest)
        draft, by = drafted(saved, turn), "model" if saved.wording else "rules"
        state = "waiting" if not ruling else "accepted" if ruling.accepted else "rejected"
        facts = (saved.kind, draft.text, draft.quote or "", turn, 1 + len(repeats), by, state)
        found.append(Proposal(f"s{saved.id}", *facts, saved))
    return found


def listed(tx: Transaction, state: str = "waiting", also: Sequence[str] = ()) -> list[Proposal]:
    """Those in this state, and `also` those with these ids."""
    state = limits.checked_choice(state, "state", ("waiting", "accepted", "rejected", "all"))
    rulings, wanted = reflections.rulings(tx), set(also)
    groups = [
        group
        for group in _alike(tx)
        if state != "waiting" or group[0].digest not in rulings or f"s{group[0].id}" in wanted
    ]
    return [p for p in _shown(tx, groups) if state in ("waiting", "all", p.state)]


def _ids(given: object) -> list[int]:
    if isinstance(given, Proposal):
        return [given._saved.id]
    if isinstance(given, list | tuple | Proposals):
        return list(dict.fromkeys(number for item in given for number in _ids(item)))
    if isinstance(given, str) and (match := _ID.fullmatch(given.strip().lower())):
        return [int(match[1])]
    raise BadInput("That is not the id of a proposed statement. Those look like s3.")


def _require(tx: Transaction, given: object) -> list[Proposal]:
    if not (numbers := _ids(given)):
        raise BadInput("No proposal was given. Give one or more ids, such as s3.")
    groups = {saved.id: group for group in _alike(tx) for saved in group}
    if missing := [number for number in numbers if number not in groups]:
        raise NotFound(
            f"There is no proposal s{missing[0]}: its turn changed, or was retired or forgotten. "
            "Nothing was done. Reflect again, and list the proposals."
        )
    return _shown(tx, list({groups[n][0].id: groups[n] for n in numbers}.values()))


def accept(access: Access, given: object, text: object) -> Records:
    wording = None if text is None else limits.checked_text(text, "The text", 10_000).strip()

    def work(writer: Writer) -> Records:
        chosen = _require(writer.tx, given)
        if wording and len(chosen) > 1:
            raise BadInput("A new text is for one proposal. Give one id with it.")
        if done := next((p for p in chosen if p.state == "accepted"), None):
            raise Stale(f"{done.id} is accepted already. Nothing was done. Leave it out.")
        return Records([_store(access, writer, p, wording) for p in chosen], "Accepted {}")

    stored = access.write_text([], work)
    access.indexer.wake()
    return stored


def _store(access: Access, writer: Writer, proposal: Proposal, wording: str | None) -> Record:
    tx, draft = writer.tx, drafted(proposal._saved, proposal.turn)
    draft.text, draft.known_from = wording or draft.text, tx.now
    Cleaner().clean(draft)
    before = next((twin for twin in twins(tx, draft) if twin.status in LIVE), None)
    if draft.type == "atom":
        names = ("text", "kind", "scope", "at", "stated_by", "quote", "source", "source_id")
        given = {name: getattr(draft, name) for name in names}
        record: Record = before or atoms.remember_within(access, writer, given)
    elif before:
        record = before
    else:
        writer.add([record := Guard(tx).admit(draft)])
    edges.add(tx, edges.Edge(record.number, proposal.turn.number, "derived_from"))
    reflections.rule(tx, proposal._saved.digest, Ruling(True, None if before else record.number))
    return record


def overrule(access: Access, given: object, *, reject: bool) -> Message:
    """Reject proposals, or let them wait again. What accepting them stored is retired."""
    with access.write() as tx:
        chosen, rulings = _require(tx, given), reflections.rulings(tx)
        made = (rulings[p._saved.digest].record_id for p in chosen if p.state == "accepted")
        live = [r for r in revisions.latest(tx, filter(None, made)).values() if r.status in LIVE]
        (writer := Writer(tx)).revise_many([(r, {"status": "retired"}) for r in live], "retire")
        keys.settle(writer, live)
        for proposal in chosen:
            reflections.rule(tx, proposal._saved.digest, Ruling(False) if reject else None)
    retired = f" Retired {', '.join(record.id for record in live)}." if live else ""
    done = "Rejected" if reject else "Reopened"
    return Message(f"{done} {counted(len(chosen), 'proposal')}.{retired}")
