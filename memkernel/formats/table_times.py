"""The times in a table's column, which tell each other whether the day or the month is first."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import cache

from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput

_NUMERIC_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d),?(.*)", re.DOTALL)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d")
_NUMBER = re.compile(r"\d{1,19}(?:\.\d+)?(?:[eE]\+?\d\d?)?")
# A spreadsheet counts days from here. These counts are the years 1954 to 2119.
_DAY_ZERO = datetime(1899, 12, 30)
_SERIALS = (20_000, 80_000)
_COMPACT_DATES = (19_000_101, 21_001_231)
# Unix times from 1973 on, in seconds and then in each finer unit.
_EARLIEST_SECONDS, _MICROSECONDS_FROM, _NANOSECONDS_FROM = 1e8, 1e14, 1e17
_CENTURY_PIVOT = 69


class Ambiguous(Exception):
    """No row is at fault, so the whole table is refused."""


class Times:
    def __init__(self, clock: Clock, every: Callable[[], Iterable[object]]) -> None:
        """`every` gives all the table's times again. It is called only if one needs it."""
        self._clock, self._every = clock, every
        self._day_first = cache(self._find_order)

    def read(self, value: object, name: str, *, day_end: bool = False) -> datetime:
        try:
            return self._clock.instant(self._plain(value), name, day_end=day_end)
        except (ValueError, OverflowError):
            raise BadInput(f"its {name} is not a time. Write it like 2026-03-01.") from None

    def day_or_time(self, value: object, name: str) -> date:
        start = self.read(value, name)
        local = start.astimezone(self._clock.zone)
        # A spreadsheet gives a day as its midnight.
        is_day = start != self.read(value, name, day_end=True)
        return local.date() if is_day else local

    def _plain(self, value: object) -> object:
        if isinstance(value, datetime) and not value.tzinfo and value.time() == _DAY_ZERO.time():
            return value.date()
        if isinstance(value, date):
            return value
        typed = str(value).strip()
        if _ISO_TIME.match(typed):
            with suppress(ValueError):
                return datetime.fromisoformat(typed)
        if _NUMBER.fullmatch(typed):
            return _counted(float(typed))
        if not (match := _NUMERIC_DATE.fullmatch(typed)):
            return typed
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if len(match[4]) == 2:
            year += 2000 if year < _CENTURY_PIVOT else 1900
        if first > 12 or (second <= 12 and first != second and self._day_first()):
            first, second = second, first
        return f"{date(year, first, second)}{match[5]}"

    def _find_order(self) -> bool:
        dates = filter(None, (_NUMERIC_DATE.fullmatch(str(v).strip()) for v in self._every()))
        orders, dotted = set(), False
        for match in dates:
            dotted = match[2] == "."
            if max(int(match[1]), int(match[3])) > 12:
                orders.add(int(match[1]) > 12)
        if len(orders) == 1:
            return orders.pop()
        # Nobody writes the month first with dots.
        if dotted and not orders:
            return True
        raise Ambiguous


def _counted(number: float) -> object:
    if _SERIALS[0] <= number <= _SERIALS[1]:
        moment = _DAY_ZERO + timedelta(seconds=round(number * 86_400))
        return moment.date() if number.is_integer() else moment
    if _COMPACT_DATES[0] <= number <= _COMPACT_DATES[1]:
        return date.fromisoformat(f"{number:.0f}")
    if number < _EARLIEST_SECONDS:
        raise ValueError
    if number >= _MICROSECONDS_FROM:
        return number / (1e9 if number >= _NANOSECONDS_FROM else 1e6)
    return number
