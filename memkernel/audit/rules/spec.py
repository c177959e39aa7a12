"""What a rule is, and what it gives back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from memkernel.audit.survey import Survey
from memkernel.model.records import Record
from memkernel.store.audits import Moment

SEVERITIES = ("high", "medium", "low")


class Flag(NamedTuple):
    """A fault of one record. Flags with the same evidence, scope and source make one finding."""

    record: Record
    evidence: str
    # What is particular to this record.
    detail: str = ""
    # When the fault began, if that was not when the record was written.
    arose: datetime | Moment | None = None
    # The scope that the record belongs in.
    target: str | None = None


class Group(NamedTuple):
    """Records that are at fault only together, such as copies."""

    records: Sequence[Record]
    evidence: str
    # The one that should outlast the others.
    keep: Record | None = None
    # In a conflict, by id: what each says. Records that say the same stand or fall together.
    sides: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Rule:
    name: str
    severity: str
    # merge, resolve, retire, rescope or forget; "review" if only a person can tell.
    remedy: str
    advice: str
    find: Callable[[Survey], Iterable[Flag | Group]]
    # False if its evidence names a family, which stays whole whatever its sources.
    by_source: bool = True
    # Whether a review takes the records of each detail as a finding of their own.
    reviewed_by_detail: bool = False
    # A user's. Its function may use the store, so it is called outside the audit's transaction.
    own: bool = False
    # If set, this alone is called inside the transaction, and `find` takes its shared result.
    reads: Callable[[Survey], object] | None = None
