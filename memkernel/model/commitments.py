"""Commitments as data: who owes what, by when."""

from datetime import date, datetime
from typing import Any

STATES = ("open", "done", "cancelled")
USER, AGENT, OTHER = "user", "agent", "other"

_OWNERS = dict.fromkeys(("user", "you", "me", "i", "myself"), USER) | dict.fromkeys(
    ("agent", "my agent", "your agent", "assistant"), AGENT
)


def owner_details(owner: str | None) -> dict[str, Any]:
    name = (owner or USER).strip()
    if known := _OWNERS.get(name.lower()):
        return {"owner": known, "waiting_on": None}
    return {"owner": OTHER, "waiting_on": name}


def commitment_details(
    *,
    owner: str | None = None,
    due: date | None = None,
    trigger: str | None = None,
    project: str | None = None,
    link: str | None = None,
    state: str = "open",
    closed_at: datetime | None = None,
) -> dict[str, Any]:
    """A commitment's `details`. `due` is a day, or a time with its offset."""
    details = owner_details(owner) | {
        "state": state,
        "due": due and due.isoformat(),
        "trigger": trigger,
        "project": project,
        "link": link,
        "closed_at": closed_at and closed_at.isoformat(),
    }
    return {name: value for name, value in details.items() if value}
