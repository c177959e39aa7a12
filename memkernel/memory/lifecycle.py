"""Changing a record's status. Each change is a new revision, and can be reversed."""

from collections.abc import Callable
from dataclasses import replace

from memkernel.memory import keys
from memkernel.memory.access import Access
from memkernel.memory.lineage import lineage
from memkernel.memory.writer import Writer
from memkernel.model.errors import BadInput
from memkernel.model.records import LIVE, History, Record, Records, checked_id, checked_ids
from memkernel.store import edges, revisions


def retire(access: Access, ids: object) -> Records:
    def change(writer: Writer, record: Record) -> None:
        if record.status != "retired":
            writer.revise(record, "retire", status="retired")

    return _change_each(access, ids, change, "Retired {}. Restoring brings them back.")


def restore(access: Access, ids: object) -> Records:
    def change(writer: Writer, record: Record) -> None:
        tx = writer.tx
        if record.status == "retired":
            earlier = revisions.all_revisions(tx, [record.number])[record.number]
            status = next((r.status for r in reversed(earlier) if r.status != "retired"), "current")
            status = "current" if status in LIVE else status
            writer.revise(record, "restore", status=status, identity=revisions.own_identity(record))
        elif record.status == "superseded":
            for edge in edges.touching(tx, [record.number], keys.SUPERSEDES):
                if edge.target == record.number:
                    edges.remove(tx, edge)
            writer.revise(record, "restore", status="current", valid_until=None)
        elif record.status == "quarantined":
            raise BadInput(f"{record.id} is quarantined, not retired. Read it, then release it.")

    return _change_each(access, ids, change, "Restored {}.")


def release(access: Access, ids: object) -> Records:
    def change(writer: Writer, record: Record) -> None:
        if record.status == "quarantined":
            writer.revise(record, "release", status="current")
        elif record.status not in LIVE:
            raise BadInput(f"{record.id} is {record.status}, not quarantined. Restore it instead.")

    return _change_each(access, ids, change, "Released {} from quarantine.")


def pick(access: Access, id_: object) -> Records:
    def change(writer: Writer, record: Record) -> None:
        if not (keys.is_keyed(record) and keys.is_live(writer.tx, record)):
            raise BadInput(f"{record.id} is not a live value of a key. Pick a contested atom.")
        keys.supersede(writer, replace(record, at=writer.tx.now), keys.rivals(writer.tx, record))

    return _change_each(access, checked_id(id_), change, "Picked {} as the key's value.")


def _change_each(
    access: Access, given: object, change: Callable[[Writer, Record], None], headline: str
) -> Records:
    ids = checked_ids(given)
    if not ids:
        raise BadInput("No record was given. Give one or more ids, such as a17.")
    with access.write() as tx:
        writer = Writer(tx)
        records = access.require(tx, ids)
        for record in records:
            change(writer, record)
        keys.settle(writer, records)
        return Records(revisions.require(tx, ids), headline)


def history(access: Access, id_: object) -> History:
    with access.store.read() as tx:
        (record,) = access.require(tx, [checked_id(id_)])
        return lineage(tx, record.number)
