"""The board of commitments."""

from datetime import datetime
from typing import Any

from memkernel.front import Memory
from memkernel.memory.commitments.keeping import is_pressing
from memkernel.memory.commitments.results import Commitment
from memkernel.model.commitments import owner_label
from memkernel.model.deadlines import due_day, parse_due, spelled
from memkernel.model.limits import one_or_many
from memkernel.model.views import excerpt, printable
from memkernel.panels.panel import Json, Panel, offered, page_of

_PAGE = 8
_DAYS_WITHOUT_YEAR = 120
_COLUMNS = ("overdue", "soon", "later", "closed")


class BoardPanel(Panel):
    def __init__(self, memory: Memory, **filters: Any) -> None:
        super().__init__(memory)
        self._filters: Any = filters | {"state": "all"}

    @offered
    def board(self, pages: dict[str, int]) -> Json:
        columns: dict[str, list[Commitment]] = {name: [] for name in _COLUMNS}
        for item in self.memory.commitments(**self._filters):
            columns[_column(item)].append(item)
        found = {}
        for name, items in columns.items():
            shown, paging = page_of(items, pages.get(name, 0), _PAGE)
            found[name] = {"cards": list(map(card_json, shown)), "paging": paging}
        clock = self.access.clock
        today = spelled(clock.now().astimezone(clock.zone).date(), clock.zone)
        return {"columns": found, "today": f"{today} · {clock.zone}"}

    @offered
    def reading(self, when: str) -> str:
        """How a due date that is being typed would be read."""
        return spelled(parse_due(when, self.access.clock), self.access.clock.zone)

    @offered
    def add(self, what: str, when: str, trigger: bool, owner: str) -> str:
        # What is added to a narrowed board belongs on it.
        terms = {"owner": owner or self._filters.get("owner"), **_timing(when, trigger)}
        scope = next(iter(one_or_many(self._filters.get("scope") or ())), None)
        project = self._filters.get("project")
        return (
            self.memory.commitments.add(what, scope=scope, project=project, **terms).view().headline
        )

    @offered
    def reschedule(self, id: str, when: str, trigger: bool) -> str:
        terms: Any = {"due": "", "trigger": ""} | _timing(when, trigger)
        return self.memory.commitments.edit(id, **terms).view().headline

    @offered
    def close(self, id: str, how: str) -> None:
        book = self.memory.commitments
        {"done": book.done, "cancel": book.cancel, "reopen": book.reopen}[how](id)


def _timing(when: str, trigger: bool) -> Any:
    return {"trigger" if trigger else "due": when}


def _column(item: Commitment) -> str:
    if item.state != "open":
        return "closed"
    return "overdue" if item.overdue else "soon" if is_pressing(item) else "later"


def card_json(item: Commitment) -> Json:
    return {
        "id": item.id,
        "text": printable(excerpt(item.text)),
        "state": item.state,
        "overdue": item.overdue,
        "when": printable(_when(item)),
        "due": item.due and spelled(item.due, item.zone),
        "owner": printable(owner_label(item.details)),
        "project": item.project and printable(item.project),
        "link": item.link,
    }


def _when(item: Commitment) -> str:
    if item.state != "open":
        closed = item.closed_at or item.known_from.astimezone(item.zone)
        return f"{item.state.capitalize()} {closed:%a} {closed.day} {closed:%b}"
    if (due := item.due) is None:
        return f"Trigger: {excerpt(item.trigger)}" if item.trigger else "No date"
    day = due_day(due, item.zone)
    late = (item.today - day).days
    named = {0: "Today", -1: "Tomorrow", 1: "Yesterday"}.get(late, f"{day:%a} {day.day} {day:%b}")
    named += f" {day.year}" if abs(late) > _DAYS_WITHOUT_YEAR else ""
    named += f", {due:%H:%M}" if isinstance(due, datetime) else ""
    return f"by {late} days · {named}" if late > 1 else named
