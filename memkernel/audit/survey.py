"""One snapshot of a store, with all that the rules share worked out once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeVar

from memkernel.audit.judging import Judge
from memkernel.audit.language.claims import Claim
from memkernel.audit.language.words import Reader
from memkernel.memory.access import Access
from memkernel.model.filters import EVERYTHING, Filter
from memkernel.model.records import LIVE, Record
from memkernel.store import audits, revisions
from memkernel.store.audits import Moment
from memkernel.store.ledger import Standing, standings
from memkernel.store.store import Transaction

T = TypeVar("T")

# A longer text is a document and not a statement, so only its exact copies are looked for.
LONGEST_STATEMENT = 2_000
_NO_STANDING = Standing()


@dataclass(frozen=True)
class Prompt:
    name: str
    text: str
    # Atoms imported from this file are the prompt, and no restatement of it.
    file: str | None = None


@dataclass(frozen=True)
class Settings:
    wanted: Filter
    prompts: Sequence[Prompt]
    stale_after: timedelta
    judge: Judge | None


class Survey:
    """Lives inside one read transaction."""

    def __init__(self, access: Access, tx: Transaction, settings: Settings) -> None:
        self.access, self.tx, self.settings, self.now = access, tx, settings, tx.now
        self.everything = sorted(revisions.select(tx, EVERYTHING), key=lambda r: r.number)
        wanted = replace(settings.wanted, statuses=EVERYTHING.statuses)
        # What the audit is about, in any status. A link may lead outside it.
        self.records = [r for r in self.everything if not wanted.label_objection(r)]
        self.live = [r for r in self.records if r.status in LIVE and not r.is_expired(tx.now)]
        self.atoms = [r for r in self.live if r.type == "atom"]
        self.notes: list[str] = []
        self._standings = standings(tx)
        self._reader = Reader()
        self._claims: dict[str, Claim] = {}
        self._shared: dict[object, Any] = {}

    def claim(self, text: str) -> Claim:
        if (claim := self._claims.get(text)) is None:
            words = self._reader.words(text) if len(text) <= LONGEST_STATEMENT else []
            claim = self._claims[text] = Claim(words)
        return claim

    def shared(self, work: Callable[["Survey"], T]) -> T:
        """The result of work that several rules need."""
        if work not in self._shared:
            self._shared[work] = work(self)
        result: T = self._shared[work]
        return result

    def standing(self, record: Record) -> Standing:
        return self._standings.get(record.number, _NO_STANDING)

    @cached_property
    def by_number(self) -> dict[int, Record]:
        return {record.number: record for record in self.everything}

    @cached_property
    def written(self) -> dict[int, Moment]:
        return audits.last_changes(self.tx)

    def day(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.tx.zone):%Y-%m-%d}"


def grouped(items: Iterable[T], key: Callable[[T], Any]) -> list[list[T]]:
    groups: dict[Any, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())
