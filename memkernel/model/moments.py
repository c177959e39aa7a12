"""Moments of the past: reading one, showing it in full, and saying what is not known of it."""

from datetime import UTC, datetime, tzinfo

from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput
from memkernel.model.views import counted


def known_instant(clock: Clock, given: object, name: str) -> datetime:
    moment = clock.instant(given, name)
    if moment > clock.now():
        now = instant_in_full(clock.now(), clock.zone)
        raise BadInput(
            f"{name} is later than {now}, so nothing is known of it. Give an earlier time."
        )
    return moment


def instant_in_full(moment: datetime, zone: tzinfo) -> str:
    local, utc = moment.astimezone(zone), moment.astimezone(UTC)
    shown = f"{local:%Y-%m-%d %H:%M:%S} {zone}"
    return shown if str(zone) == "UTC" else f"{shown} ({utc:%Y-%m-%dT%H:%M:%SZ})"


def backdating_note(count: int) -> list[str]:
    """Says that some of what is shown has no recorded past."""
    note = (
        f"Imported without history: {counted(count, 'record')}, "
        "taken as known from the date in the source."
    )
    return [note] if count else []
