"""Due dates: one day or one time, and never a guess."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from memkernel.model import date_phrases
from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput

# A day, which is due at its end, or a time with its offset.
Due = date_phrases.Due

_LONGEST = 100
_YEARS = range(1970, 2200)
_EXAMPLES = "Write it like Friday 5pm, in two weeks, 6 Nov, 2026-11-06 or Friday 17:00 -05:00."


def due_instant(due: Due, zone: tzinfo) -> datetime:
    """The first instant at which it is overdue."""
    if not isinstance(due, datetime):
        due = datetime.combine(due + timedelta(days=1), time(), zone)
    return due.astimezone(UTC)


def due_day(due: Due, zone: tzinfo) -> date:
    return due.astimezone(zone).date() if isinstance(due, datetime) else due


def spelled(due: Due, zone: tzinfo) -> str:
    """With its weekday, so that a misreading is noticed."""
    day = due_day(due, zone)
    clock = f", {due.astimezone(zone):%H:%M %Z}" if isinstance(due, datetime) else ""
    return f"{day:%A} {day.day} {day:%B %Y}{clock}"


def readings(value: object, clock: Clock) -> list[Due]:
    """Each day or instant that a value could mean."""
    found: list[Due] = []
    if isinstance(value, str | date | timedelta) and len(typed := _typed(value)) <= _LONGEST:
        with suppress(OverflowError, ValueError):
            found = _of_value(value, typed, clock.now().astimezone(clock.zone))
    dated = (due for due in found if due.year in _YEARS)
    return list(dict.fromkeys(own for due in dated for own in _in_zone(due, clock.zone)))


def _typed(value: object) -> str:
    return " ".join(str(value).split())


def parse_due(value: object, clock: Clock) -> Due:
    zone, typed, found = clock.zone, _typed(value), readings(value, clock)
    if not found:
        raise BadInput(
            f"The due date is not one day or time. {_EXAMPLES} For an event, give a trigger."
        )
    if len(found) > 1:
        options = " or ".join(f"{spelled(due, zone)} ({_iso(due, zone)})" for due in found)
        raise BadInput(f"The due date {typed!r} could be {options}. Give the one that you mean.")
    (due,) = found
    return due.astimezone(zone) if isinstance(due, datetime) else due


def _iso(due: Due, zone: tzinfo) -> str:
    return due.astimezone(zone).isoformat("T", "minutes") if isinstance(due, datetime) else str(due)


def _in_zone(due: Due, zone: tzinfo) -> list[Due]:
    """Each instant that a reading stands for: two, in an hour that the clocks skip or repeat."""
    if not isinstance(due, datetime):
        return [due]
    placed = [due.replace(tzinfo=due.tzinfo or zone, fold=fold) for fold in (0, 1)]
    return sorted(moment.astimezone(UTC).replace(microsecond=0) for moment in placed)


def _of_value(value: str | date | timedelta, typed: str, now: datetime) -> list[Due]:
    if isinstance(value, datetime) and value.tzinfo:
        return [value.astimezone(UTC)]
    if isinstance(value, timedelta):
        whole_days = value == timedelta(days=value.days)
        return [now.date() + value if whole_days else now.astimezone(UTC) + value]
    if re.match(r"\d{4}-?W\d\d(?!-?\d)", typed):
        return []  # A whole week, which Python would take for its Monday.
    for exact in (date.fromisoformat, datetime.fromisoformat):
        # Python takes any character for the T, and so reads 2026-11-06-08:00 as eight o'clock.
        with suppress(ValueError):
            if not re.match(r"\d{4}-\d\d-\d\d(?:[^Tt ]| \d\d$)", typed):
                return [exact(typed)]
    return date_phrases.readings(typed, now)
