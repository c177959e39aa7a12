"""The current time, the user's zone, and times as people type them."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, UTC, date, datetime, time, timedelta, tzinfo
from numbers import Real
from typing import TypeVar
from zoneinfo import ZoneInfo

from memkernel.model.errors import BadInput

When = datetime | date | timedelta | str | float

Day = TypeVar("Day", bound=date)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_UNIT_SECONDS = ((86_400, "d"), (3_600, "h"), (60, "m"), (1, "s"))
_DURATION = re.compile(
    r"(?:in )?(\d+(?:\.\d+)?) ?"
    r"(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)( ago)?"
)
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
# As seconds this is the year 5138; as milliseconds, 1973.
_MILLISECONDS_FROM = 1e11


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + _MICROSECOND * micros


def span_text(length: timedelta) -> str:
    """As a person would type it, to the second: 30d, 90m."""
    seconds = round(length.total_seconds())
    size, unit = next(own for own in _UNIT_SECONDS if seconds % own[0] == 0)
    return f"{seconds // size}{unit}"


def within_calendar(value: Day) -> Day:
    """Tables write 9999-12-31 for "never". A few days short of that, any zone can show it."""
    if (value.year, value.month) == (MAXYEAR, 12):
        return value.replace(day=min(value.day, 28))
    return value.replace(day=max(value.day, 4)) if (value.year, value.month) == (1, 1) else value


def user_zone(name: str | None = None) -> tzinfo:
    """The named IANA zone, else MEMKERNEL_ZONE, else the machine's."""
    name = name or os.environ.get("MEMKERNEL_ZONE")
    try:
        if name:
            return ZoneInfo(name)
        from tzlocal import get_localzone

        return get_localzone()
    except (KeyError, ValueError, OSError):
        raise BadInput(
            f"Unknown time zone {name or os.environ.get('TZ')!r}. "
            "Set MEMKERNEL_ZONE or zone= to an IANA name such as Europe/Lisbon."
        ) from None


def utc_now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Clock:
    zone: tzinfo
    now: Callable[[], datetime] = utc_now

    def instant(
        self, value: object, name: str, *, future: bool = False, day_end: bool = False
    ) -> datetime:
        """The UTC instant meant by `value`.

        A duration counts back from now, or forward with `future`. A day without a time means its
        start, or with `day_end` the start of the next.
        """
        if type(value) is datetime and value.tzinfo is UTC and 1 < value.year < 9999:
            return value
        try:
            read = self._read(value, name, future)
            if isinstance(read, timedelta):
                read = self.now().astimezone(UTC) + (read if future else -read)
            elif not isinstance(read, datetime):
                read = datetime.combine(within_calendar(read) + timedelta(days=day_end), time())
            read = within_calendar(read)
            moment = (read if read.tzinfo else read.replace(tzinfo=self.zone)).astimezone(UTC)
            return from_micros(to_micros(within_calendar(moment)))
        except BadInput:
            raise
        except (ValueError, OverflowError, TypeError, OSError):
            raise BadInput(
                f"{name}: {str(value)[:60]!r} is not a time. "
                "Write it like 2026-03-01, 2026-03-01T14:00+01:00, yesterday or 30d."
            ) from None

    def span(self, value: object, name: str) -> timedelta:
        with suppress(ValueError, OverflowError, TypeError, OSError):
            read = self._read(value, name, False)
            if isinstance(read, timedelta) and read >= timedelta(seconds=1):
                return read
        raise BadInput(f"{name} is a length of time. Write it like 30d or 12h.")

    def _read(self, value: object, name: str, future: bool) -> date | timedelta:
        if isinstance(value, date | timedelta):
            return value
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            seconds = number / 1000 if number > _MILLISECONDS_FROM else number
            return datetime.fromtimestamp(seconds, UTC)
        typed = str(value).strip()
        for exact in (date.fromisoformat, datetime.fromisoformat):
            with suppress(ValueError):
                return exact(typed)
        if typed.lower() == "now":
            return self.now()
        if (days := _DAYS_FROM_TODAY.get(typed.lower())) is not None:
            return self.now().astimezone(self.zone).date() + timedelta(days=days)
        if match := _DURATION.fullmatch(typed.lower()):
            length = timedelta(**{_UNITS[match[2][0]]: float(match[1])})
            against = match[3] if future else typed.lower().startswith("in ")
            return -length if against else length
        return _written_out(typed, name)


def _written_out(typed: str, name: str) -> date:
    from dateutil import parser

    def zone_of(abbreviation: str | None, offset: int | None) -> int | None:
        if abbreviation and offset is None:
            raise BadInput(f"{name}: the zone {abbreviation} is ambiguous. Write it like +01:00.")
        return offset

    def read(default: datetime, *, dayfirst: bool = False) -> datetime:
        return parser.parse(typed, default=default, dayfirst=dayfirst, tzinfos=zone_of)

    # Whatever differs between two defaults was not typed.
    first, second = read(datetime(2000, 1, 1, 0)), read(datetime(2004, 3, 3, 1))
    if first.date() != second.date():
        raise BadInput(f"{name}: {typed!r} lacks a year, month or day. Write it like 2026-03-01.")
    swapped = first if re.match(r"\d{4}", typed) else read(datetime(2000, 1, 1), dayfirst=True)
    if swapped != first:
        raise BadInput(
            f"{name}: {typed!r} could be {first:%d %B %Y} or {swapped:%d %B %Y}. "
            f"Write it like {first:%Y-%m-%d}."
        )
    return first if first.hour == second.hour else first.date()
