"""Commitments as data: who owes what, by when."""

from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any

from memkernel.model.clock import within_calendar
from memkernel.model.deadlines import Due, spelled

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


def due_of(details: Mapping[str, Any]) -> Due | None:
    if not (stored := details.get("due")):
        return None
    return within_calendar((datetime if "T" in stored else date).fromisoformat(stored))


def owner_label(details: Mapping[str, Any]) -> str:
    if details.get("owner") == OTHER:
        return f"Waiting on {details.get('waiting_on', 'someone')}"
    # In a shared space, "you" would be whoever reads it.
    if member := details.get("member"):
        return f"{member}'s agent" if details.get("owner") == AGENT else str(member)
    return "Your agent" if details.get("owner") == AGENT else "You"


def terms_of(details: Mapping[str, Any], zone: tzinfo) -> list[str]:
    """Who owes it and when, in words."""
    due = due_of(details)
    terms = [
        owner_label(details),
        due and f"due {spelled(due, zone)}",
        details.get("trigger") and f"trigger: {details['trigger']}",
        details.get("project"),
        details.get("link"),
    ]
    return [term for term in terms if term]
