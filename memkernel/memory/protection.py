"""Pages that not every writer may change."""

from memkernel.model.errors import BadInput
from memkernel.model.paths import CHARTER
from memkernel.model.records import Record


def is_charter(record: Record) -> bool:
    return record.type == "page" and record.key == CHARTER


def refuse_charter(actor: str, *records: Record) -> None:
    if actor.startswith("agent:") and any(map(is_charter, records)):
        raise BadInput("Only a person can change the charter. Propose the change to them.")
