"""Commitments as users see them."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from memkernel.model.clock import within_calendar
from memkernel.model.commitments import OTHER, USER, due_of, owner_label
from memkernel.model.deadlines import Due, due_day, due_instant, spelled
from memkernel.model.records import Record, fields_of
from memkernel.model.views import ROWS_SHOWN, Cells, Listing, View, counted, one_line

_OWN_FIELDS = ("owner", "due", "overdue", "trigger", "project", "link", "state", "closed_at")
_LINE_CHARACTERS = 140


@dataclass(slots=True, repr=False, kw_only=True, eq=False)
class Commitment(Record):
    # When it was read, which decides whether it is overdue.
    _as_of: datetime
    # What the call that returned it did.
    outcome: str = ""

    @classmethod
    def of(cls, record: Record, now: datetime, outcome: str = "") -> "Commitment":
        return cls(**fields_of(record), _as_of=now, outcome=outcome)

    @property
    def owner(self) -> str:
        """The word user or agent, or the name of whoever is waited on."""
        owner: str = self.details.get("owner", USER)
        return self.details.get("waiting_on", owner) if owner == OTHER else owner

    @property
    def state(self) -> str:
        return str(self.details.get("state", "open"))

    @property
    def due(self) -> Due | None:
        due = due_of(self.details)
        return due.astimezone(self.zone) if isinstance(due, datetime) else due

    @property
    def overdue(self) -> bool:
        due = self.due
        return (
            self.state == "open" and due is not None and due_instant(due, self.zone) <= self._as_of
        )

    @property
    def trigger(self) -> str | None:
        return self.details.get("trigger")

    @property
    def project(self) -> str | None:
        return self.details.get("project")

    @property
    def link(self) -> str | None:
        return self.details.get("link")

    @property
    def closed_at(self) -> datetime | None:
        if not (stored := self.details.get("closed_at")):
            return None
        return within_calendar(datetime.fromisoformat(stored)).astimezone(self.zone)

    @property
    def today(self) -> date:
        return self._as_of.astimezone(self.zone).date()

    def urgency(self) -> tuple[Any, ...]:
        """Sorts open ones by due date, then the undated, then the latest closed."""
        if self.state != "open":
            return 2, self._as_of - (self.closed_at or self.known_from), -self.number
        due = self.due
        return (0, due_instant(due, self.zone), self.number) if due else (1, self.number)

    def data(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _OWN_FIELDS}
        return {"id": self.id, "text": self.text} | own | Record.data(self)

    def row(self) -> list[Any]:
        return [self.id, self.passage(badges=["overdue"] if self.overdue else [])]

    def view(self) -> View:
        headline = f"{self.outcome or 'Commitment'} {self.id}"
        if self.due and self.state == "open":
            headline += f", due {spelled(self.due, self.zone)}"
        return View(headline, ["", ""], [self.row()])


class Commitments(Listing[Commitment]):
    frame_columns = ("id", "text", *_OWN_FIELDS, "scope", "status", "at", "actor", "space")

    def __init__(
        self,
        items: Iterable[Commitment],
        export: Callable[["Commitments", object, bool, bool], Any],
        headline: str = "",
    ) -> None:
        super().__init__(items)
        self._export = export
        self._headline = headline

    def to_ical(
        self, path: str | os.PathLike[str], *, events: bool = False, overwrite: bool = False
    ) -> Any:
        """Write an iCalendar file: a to-do for each, or with `events` each open due date."""
        return self._export(self, path, events, overwrite)

    def _row(self, item: Commitment) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        rows: Cells = [item.row() for item in self[:ROWS_SHOWN]]
        headline = self._headline.format(counted(len(self), "commitment"))
        if not headline:
            overdue = sum(item.overdue for item in self)
            headline = counted(len(self), "commitment") + (f", {overdue:,} overdue" * (overdue > 0))
        return View(headline, ["", ""], rows, self._cut_note())


class DueList(Listing[Commitment]):
    """The most pressing commitments, a line each. It reads the same all through a day."""

    frame_columns = Commitments.frame_columns

    def __init__(self, items: Iterable[Commitment], more: int) -> None:
        super().__init__(items)
        self.more = more

    @property
    def lines(self) -> list[str]:
        lines = [
            f"{_when(item)}: {one_line(item.text, _LINE_CHARACTERS)} "
            f"({one_line(owner_label(item.details), _LINE_CHARACTERS)}, {item.id})"
            for item in self
        ]
        if self.more and lines:
            lines[-1] += f" … and {self.more:,} more"
        return lines

    def _row(self, item: Commitment) -> dict[str, Any]:
        return item.data()

    def view(self) -> View:
        return View(notes=self.lines or ["Nothing is due in the next two working days."])


def _when(item: Commitment) -> str:
    assert item.due
    day, date_ = due_day(item.due, item.zone), spelled(item.due, item.zone)
    if day < item.today:
        return f"OVERDUE since {date_}"
    near = {item.today: "today, ", item.today + timedelta(days=1): "tomorrow, "}
    return f"Due {near.get(day, '')}{date_}"
