"""Deleting on a server what was retired or forgotten here, and reading back to check.

A plan holds only keyed hashes of the server's address and of each entry as it was previewed.
"""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from memkernel.formats.importing import reading_for
from memkernel.formats.live.servers import Entry, ServerError
from memkernel.formats.live.services import connected
from memkernel.memory.access import Access
from memkernel.memory.guard import Guard
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.model.records import LIVE, Record, checked_ids
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, Passage, View, counted, excerpt
from memkernel.store import plans, revisions
from memkernel.store.store import Transaction
from memkernel.store.tombstones import Tombstone
from memkernel.text.secrets import mask_secrets

ACTION = "delete-upstream"


@dataclass(frozen=True)
class Doomed:
    """One thing to delete on the server. `ids` are its records here, if any are left."""

    source_id: str | None
    reason: str
    ids: tuple[str, ...]
    text: str


class UpstreamPlan(Listing[Doomed]):
    """What would be deleted on a server. Nothing is until it is applied."""

    frame_columns = tuple(Doomed.__dataclass_fields__)

    def __init__(
        self, items: Sequence[Doomed], code: str, server: str, apply: Callable[[], "Deletions"]
    ) -> None:
        super().__init__(items)
        self.code = code
        self._server, self._apply, self._whole = server, apply, len(items)

    @property
    def question(self) -> str | None:
        """What the command asks at a terminal."""
        return "Or delete there for good now?" if self else None

    def apply(self) -> "Deletions":
        """Delete there for good, and read back."""
        if len(self) != self._whole:
            raise BadInput("A slice of a plan cannot be applied. Make a plan for those ids.")
        return self._apply()

    def _row(self, item: Doomed) -> dict[str, Any]:
        return asdict(item)

    def data(self) -> dict[str, Any]:
        return {"code": self.code, "items": super().data()}

    def view(self) -> View:
        if not self:
            return View(f"{self._server} holds nothing that was retired or forgotten here.")
        rows: Cells = [
            [" ".join(d.ids), d.reason, Passage(excerpt(d.text), detail=d.source_id or "")]
            for d in self[:ROWS_SHOWN]
        ]
        notes = [*self._cut_note(), "Nothing has changed yet. To delete there for good, run:"]
        headline = f"Plan {self.code}: delete {counted(len(self), 'item')} on {self._server}"
        command = f"%memory delete-upstream --confirm {self.code} {shlex.quote(self._server)}"
        return View(headline, ["", "", ""], rows, notes, command)


@dataclass(frozen=True)
class Outcome:
    # None if its record was forgotten, since an id can be made of words.
    source_id: str | None
    # Whether the server no longer lists it.
    gone: bool


class Deletions(Listing[Outcome]):
    frame_columns = tuple(Outcome.__dataclass_fields__)

    @property
    def complete(self) -> bool:
        return all(outcome.gone for outcome in self)

    def _row(self, item: Outcome) -> dict[str, Any]:
        return asdict(item)

    def view(self) -> View:
        left: Cells = [
            [outcome.source_id or "a forgotten one"] for outcome in self if not outcome.gone
        ]
        headline = f"Read back from the server: {len(self) - len(left):,} of {len(self):,} are gone"
        note = "Its logs and backups may still hold them."
        if left:
            note = "It still lists these, so it changed or kept them. Make a new plan."
        return View(headline, [""], left[:ROWS_SHOWN], [note])


def _mark(access: Access, *parts: str) -> str:
    return access.ring[0].digest("upstream", "\0".join(parts).encode(errors="replace")).hex()


def _marks(access: Access, entry: Entry) -> tuple[str, str]:
    """Which entry it is, and what it says."""
    return _mark(access, entry.kind, entry.ids[0]), _mark(access, entry.revision, *entry.ids)


def preview(
    access: Access, url: str, ids: object, format: str | None, token: str | None
) -> UpstreamPlan:
    with access.store.read() as tx:
        chosen = None if ids is None else access.require(tx, checked_ids(ids))
    with connected(url, format, token) as (service, server):
        entries = list(service.entries(server, reading_for(access)))
    with access.write() as tx:
        doomed = _chosen(tx, entries, chosen) if chosen is not None else _unwanted(tx, entries)
        body = {
            "format": service.name,
            "server": _mark(access, server.address),
            "entries": dict(_marks(access, entry) for entry, _ in doomed),
            "records": [[r.number, r.revision] for e, _ in doomed for r in _own(tx, [e]).values()],
        }
        code = plans.save(tx, ACTION, body)
    items = [item for _, item in doomed]
    return UpstreamPlan(items, code, server.address, lambda: apply(access, url, code, token))


def _own(tx: Transaction, entries: Iterable[Entry]) -> dict[bytes | None, Record]:
    return revisions.by_identity(tx, [r.identity for e in entries for r in e.records if r.identity])


def _described(entry: Entry, own: dict[bytes | None, Record], reason: str) -> tuple[Entry, Doomed]:
    # Only what the store still holds is shown, so that a preview brings back nothing forgotten.
    records = [own[r.identity] for r in entry.records if r.identity in own]
    name = next((record.source_id for record in records), None)
    text = " · ".join(record.text for record in records)
    return entry, Doomed(name, reason, tuple(record.id for record in records), text)


def _chosen(
    tx: Transaction, entries: list[Entry], chosen: list[Record]
) -> list[tuple[Entry, Doomed]]:
    if not chosen:
        raise BadInput("Nothing was selected: the list of ids is empty.")
    holders = {record.identity: entry for entry in entries for record in entry.records}
    if missing := [record.id for record in chosen if record.identity not in holders]:
        raise NotFound(
            f"The server has nothing that it can delete for {missing[0]}: that record is a page, "
            "came from elsewhere, or is gone already. Leave it out."
        )
    wanted = {holders[r.identity].ids: holders[r.identity] for r in chosen}.values()
    own = _own(tx, wanted)
    return [_described(entry, own, "chosen") for entry in wanted]


def _unwanted(tx: Transaction, entries: list[Entry]) -> list[tuple[Entry, Doomed]]:
    own = _own(tx, entries)
    records = [record for entry in entries for record in entry.records]
    verdicts = zip(records, Guard(tx).screen(records), strict=True)
    blocked = {r.identity for r, verdict in verdicts if isinstance(verdict, Tombstone)}

    def reason(record: Record) -> str | None:
        kept = own.get(record.identity)
        if kept is None:
            return "forgotten" if record.identity in blocked else None
        if kept.redacted:
            return "partly forgotten"
        # What the server has reworded since is not what was retired.
        is_same = kept.text == mask_secrets(record.text)
        return "retired" if kept.status == "retired" and is_same else None

    doomed = []
    for entry in entries:
        # A slot goes whole, with its history, so only once none of its live values is wanted.
        reasons = [reason(record) for record in entry.records if record.status in LIVE]
        if reasons and all(reasons):
            doomed.append(_described(entry, own, reasons[0] or ""))
    return doomed


def apply(access: Access, url: str, code: str, token: str | None) -> Deletions:
    with access.store.read() as tx:
        plan = _claimed(tx, code)
    with connected(url, plan.body["format"], token) as (service, server):
        if _mark(access, server.address) != plan.body["server"]:
            raise BadInput(f"Plan {plan.code} is for another URL. Give the one that it showed.")
        reading, planned = reading_for(access), plan.body["entries"]
        marked = [(entry, *_marks(access, entry)) for entry in service.entries(server, reading)]
        if changed := sum(planned.get(which, says) != says for _, which, says in marked):
            raise Stale(
                f"Plan {plan.code} is stale: {changed:,} of its items changed on the server. "
                "Nothing was deleted. Make a new preview."
            )
        doomed = [entry for entry, which, _ in marked if which in planned]
        try:
            service.delete(server, doomed)
            left = {(e.kind, id_) for e in service.entries(server, reading) for id_ in e.ids}
        except ServerError as error:
            raise ServerError(f"{error} Some may be deleted. Apply the plan again.") from None
    with access.write() as tx:
        own = _own(tx, doomed)
        outcomes = [
            Outcome(_described(e, own, "")[1].source_id, left.isdisjoint(product([e.kind], e.ids)))
            for e in doomed
        ]
        # The rest had gone before the plan was applied.
        outcomes += [Outcome(None, gone=True)] * (len(planned) - len(doomed))
        plans.finish(tx, plan.code, {"gone": sum(outcome.gone for outcome in outcomes)})
        tx.log(ACTION, [None])
    return Deletions(outcomes)


def _claimed(tx: Transaction, code: str) -> plans.SavedPlan:
    plan = plans.claim(tx, code)
    if plan.action != ACTION:
        raise BadInput(f"Plan {plan.code} deletes nothing on a server. Confirm it as it said.")
    now = revisions.latest(tx, [number for number, _ in plan.body["records"]])
    if any(number in now and now[number].revision != was for number, was in plan.body["records"]):
        raise Stale(
            f"Plan {plan.code} is stale: its records changed here since the preview. "
            "Nothing was deleted. Make a new preview."
        )
    return plan
