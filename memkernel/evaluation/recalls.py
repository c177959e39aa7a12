"""Agents' past recalls, and what a researcher can ask of one."""

import os
import random
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self, TypedDict

from memkernel.curation import logged
from memkernel.evaluation import cases
from memkernel.evaluation.accounts import WITHHELD, Account, account
from memkernel.evaluation.replaying import Replay, Stage
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput, NotFound, StoreError
from memkernel.model.filters import Names
from memkernel.model.records import Ids, Record, checked_id, checked_ids, each_id
from memkernel.model.spaces import split_id
from memkernel.model.views import (
    ROWS_SHOWN,
    Bar,
    Cells,
    Listing,
    Message,
    Passage,
    View,
    counted,
    excerpt,
    local_time,
)
from memkernel.store import recall_log, revisions
from memkernel.store.recall_log import Entry, Found
from memkernel.text.folding import fold

INTERFACES = ("python", "mcp", "hook")
_ID = re.compile(r"r([1-9]\d{0,17})", re.ASCII)
_NO_QUERY = "[query not kept]"
_IDS_SHOWN = 10


class RecallFilters(TypedDict, total=False):
    agent: Names
    via: Names
    task: Names
    since: When | None
    until: When | None
    containing: str | None
    returned: Ids | None


class Recall(Listing[Found]):
    """One logged recall: a sequence of its hits' ids and scores. The log holds no memory text."""

    frame_columns = ("rank", "id", "revision", "score", "delivered", "withheld", "parts")

    def __init__(self, entry: Entry, stage: Stage) -> None:
        self._hits, self._stage = entry.hits, stage
        self.id, self.agent, self.via = f"r{entry.number}", entry.agent, entry.via
        self.at: datetime = entry.at.astimezone(stage.access.clock.zone)
        self.query = entry.query
        labels, settings = dict(entry.labels or {}), dict(entry.settings)
        self.scopes = labels.pop("scope", [])
        self.task = next(iter(labels.pop("task", [])), None)
        self.k: int = settings.pop("k")
        self.weak: bool = settings.pop("weak")
        # The rest of recall's options, as far as they were given.
        self.options: dict[str, Any] = settings | labels

    @cached_property
    def _items(self) -> list[Found]:  # type: ignore[override]
        return list(self._hits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recall) and (self.id, self.at) == (other.id, other.at)

    @property
    def ids(self) -> list[str]:
        """What the agent was given."""
        return [hit.id for hit in self if not hit.withheld]

    @property
    def cut(self) -> list[str]:
        """What was found and not passed on."""
        return [hit.id for hit in self if hit.withheld]

    def why(self, id: str | Record) -> Account:
        """Where a record stood in this recall, and why. Changes nothing."""
        if any("/" in own for own in each_id(id)):
            raise BadInput("The log explains only this space's records. Ask with mem.why_not.")
        return account(self._stage, self._current(), checked_id(id))

    why_not = why

    def replay(
        self,
        *,
        retire: Ids | None = None,
        restore: Ids | None = None,
        remember: Names = None,
        now: bool = False,
        **options: Any,
    ) -> Replay:
        """Ask again, of the store as it was then or as it is `now`. Nothing is written.

        `retire`, `restore` and `remember` change a copy in memory. The other options, such as
        query, k, task, scope and weights, replace the call's own.
        """
        return self._stage.replay(self._current(), retire, restore, remember, now, options)

    def save_case(
        self,
        path: str | os.PathLike[str],
        *,
        expect: Ids | None = None,
        forbid: Ids | None = None,
        group: str | None = None,
    ) -> Message:
        """Add this query, with its right and wrong answers, to a file that `evaluate` reads."""
        return cases.save(self._stage.access, self._current(), path, expect, forbid, group)

    def _current(self) -> Entry:
        """Read again, since a forget may have reached it."""
        return _entries(self._stage, self.id)[0]

    def _row(self, item: Found) -> dict[str, Any]:
        own = {"rank": self._items.index(item) + 1, "score": item.score}
        return own | item._asdict() | {"delivered": not item.withheld}

    def summary(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Recalls.frame_columns}

    def data(self) -> dict[str, Any]:
        return self.summary() | {"hits": super().data()}

    def view(self) -> View:
        settings = {"k": self.k, "task": self.task, **self.options}
        facts = [", ".join(self.scopes), *(f"{n}={v}" for n, v in settings.items() if v)]
        lead = Passage(excerpt(self.query or _NO_QUERY), detail=" · ".join(filter(None, facts)))
        found = counted(len(self.ids), "weak hit" if self.weak else "hit")
        when = f"{self.at:%Y-%m-%d %H:%M}"
        headline = f"{self.id}: {self.agent} was given {found} through {self.via} at {when}"
        rows = list(self._rows())
        return View(headline, ["id", "memory", "score"], rows, self._cut_note(), lead=lead)

    def _rows(self) -> Iterator[list[Any]]:
        shown, scale = self[:ROWS_SHOWN], max((hit.score for hit in self), default=0)
        own = [hit for hit in shown if "/" not in hit.id]
        with self._stage.access.store.read() as tx:
            histories = revisions.all_revisions(tx, [int(hit.id[1:]) for hit in own])
        for hit in shown:
            history = histories.get(int(hit.id[1:]), []) if hit in own else []
            badges = [f"not given: {WITHHELD[hit.withheld]}"] if hit.withheld else []
            passage = Passage("[forgotten]" if hit in own else "[in another space]")
            if len(history) >= hit.revision:
                latest = history[-1]
                if latest.revision != hit.revision:
                    live = latest.status == "current"
                    badges.append("since changed" if live else f"now {latest.status}")
                passage = history[hit.revision - 1].passage(badges=badges)
            yield [hit.id, passage, Bar(hit.score, scale)]


class Recalls(Listing[Recall]):
    """Logged recalls, oldest first. An id such as "r17" picks one, as an index does."""

    frame_columns = (
        *("id", "at", "agent", "via", "query", "task", "scopes", "k", "options", "weak"),
        *("ids", "cut"),
    )

    def __init__(self, entries: Iterable[Entry], stage: Stage) -> None:
        super().__init__(Recall(entry, stage) for entry in entries)
        self._stage = stage

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, str):
            return super().__getitem__(index)
        if found := [call for call in self if call.id == index.strip().lower()]:
            return found[0]
        raise NotFound("None of these recalls has that id. Check it against their list.")

    def sample(self, count: int, *, seed: int = 0) -> Self:
        """So many at random, or all if they are fewer, oldest first."""
        count = min(limits.checked_count(count, "count"), len(self))
        part: Self = self[:0]
        part._items = [self[n] for n in sorted(random.Random(seed).sample(range(len(self)), count))]
        return part

    def forget(self) -> logged.RecallsPlan:
        """Preview erasing these entries from the log."""
        return logged.preview(self._stage.access, (int(call.id[1:]) for call in self))

    def _row(self, item: Recall) -> dict[str, Any]:
        return item.summary()

    def view(self) -> View:
        zone = self._stage.access.clock.zone
        rows: Cells = []
        for call in self[-ROWS_SHOWN:]:
            given = ", ".join(call.ids[:_IDS_SHOWN]) or "nothing"
            query = Passage(excerpt(call.query or _NO_QUERY), detail=f"{call.via} · given {given}")
            rows.append([call.id, local_time(call.at, zone), call.agent, query])
        agents = counted(len({call.agent for call in self}), "agent")
        cut = f"Showing the last {ROWS_SHOWN} of {len(self):,}. All of them are in .df."
        return View(
            f"{counted(len(self), 'recall')} by {agents}" if self else "No logged recall matches",
            ["id", "when", "agent", "query"],
            rows,
            [cut] if len(self) > ROWS_SHOWN else [],
        )


def _entries(stage: Stage, given: object) -> list[Entry]:
    names = [own.id if isinstance(own, Recall) else own for own in limits.one_or_many(given)]
    matches = [_ID.fullmatch(str(name).strip().lower()) for name in names]
    numbers = {int(match[1]) for match in matches if match}
    if not all(matches):
        raise BadInput("That is not a recall's id. Those look like r17.")
    with stage.access.store.read() as tx:
        entries = recall_log.select(tx, now=stage.today(), numbers=numbers)
    if missing := numbers - {entry.number for entry in entries}:
        raise NotFound(f"The log has no recall r{min(missing)}: it expired, or was forgotten.")
    return entries


@dataclass
class _Wanted:
    """The filters that are applied to entries once they are read."""

    names: Mapping[str, set[str]]
    containing: str
    returned: set[str]

    def __call__(self, entry: Entry) -> bool:
        task = (entry.labels or {}).get("task", [""])[0]
        own = {"agent": entry.agent, "via": entry.via, "task": task}
        found = recall_log.among(entry.hits, self.returned) if self.returned else []
        return (
            all(fold(own[name]) in wanted for name, wanted in self.names.items())
            and self.containing in fold(entry.query or "")
            and (not self.returned or any(not hit.withheld for hit in found))
        )


def _wanted(filters: RecallFilters) -> _Wanted:
    def checked(name: str, value: object) -> str:
        if name == "via":
            return limits.checked_choice(value, name, INTERFACES)
        return fold(limits.checked_text(value, name, limits.QUERY_CHARACTERS).strip())

    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    names = {
        name: {checked(name, value) for value in limits.one_or_many(given[name])}
        for name in given.keys() & {"agent", "via", "task"}
    }
    containing = checked("containing", given["containing"]) if "containing" in given else ""
    returned = set(each_id(given.get("returned", [])))
    returned = {i for i in returned if split_id(i)[0]} | {
        *checked_ids(i for i in returned if "/" not in i)
    }
    if "returned" in given and not returned:
        raise BadInput("returned is an empty list. Give an id, or leave it out.")
    return _Wanted(names, containing, returned)


def select(stage: Stage, ids: tuple[object, ...], filters: RecallFilters) -> Recalls:
    limits.refuse_unknown(filters, "filter", RecallFilters.__annotations__)
    access, wanted = stage.access, _wanted(filters)
    period = access.filter({"since": filters.get("since"), "until": filters.get("until")})
    access.scribe.try_flush()
    numbers = [entry.number for entry in _entries(stage, ids)] if ids else None
    with access.store.read() as tx:
        entries = recall_log.select(
            tx, now=stage.today(), since=period.since, until=period.until, numbers=numbers
        )
        expired = not tx.moment and recall_log.any_expired(tx)
    if expired:
        with suppress(StoreError), access.write() as tx:
            recall_log.drop_expired(tx)
    return Recalls(filter(wanted, entries), stage)
