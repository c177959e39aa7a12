"""Commitments as iCalendar."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from memkernel.memory.commitments.results import Commitment
from memkernel.model.commitments import owner_label
from memkernel.model.views import printable
from memkernel.store.tombstones import Key

_STATUS = {"open": "NEEDS-ACTION", "done": "COMPLETED", "cancelled": "CANCELLED"}
_WEB_ADDRESS = re.compile(r"https?://[!-~]+")


def calendar_of(items: Iterable[Commitment], key: Key, *, events: bool) -> bytes:
    """To-dos, or with `events` events, which is all some calendars show."""
    from icalendar import Calendar, Event, Todo

    calendar = Calendar()
    calendar.add("prodid", "-//memkernel//commitments//EN")
    calendar.add("version", "2.0")
    for item in items:
        due = item.due.astimezone(UTC) if isinstance(item.due, datetime) else item.due
        entry = Event() if events else Todo()
        # The same in every export of this store, so that a calendar updates and does not repeat.
        entry.add("uid", f"{key.digest('ical', item.id).hex()}@memkernel")
        entry.add("dtstamp", item.known_from)
        entry.add("sequence", item.revision - 1)
        entry.add("summary", printable(item.text))
        notes = [owner_label(item.details), item.trigger and f"Trigger: {item.trigger}", item.link]
        entry.add("description", printable("\n".join(filter(None, notes))))
        if item.project:
            entry.add("categories", [printable(item.project)])
        if item.link and _WEB_ADDRESS.fullmatch(item.link):
            entry.add("url", item.link)
        if due:
            entry.add("dtstart" if events else "due", due)
        if events and due and not isinstance(due, datetime):
            entry.add("dtend", due + timedelta(days=1))
        if not events:
            entry.add("status", _STATUS[item.state])
            if item.closed_at and item.state == "done":
                entry.add("completed", item.closed_at.astimezone(UTC))
        calendar.add_component(entry)
    return bytes(calendar.to_ical())
