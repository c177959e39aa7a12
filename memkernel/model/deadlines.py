"""Due dates as people type them. dateparser reads them; whatever it would guess is refused."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput

# A day, which is due at its end, or a time with its offset.
Due = date | datetime

_LONGEST = 100
_YEARS = range(1970, 2200)
_YEARS_AHEAD = 50
# A day and month that passed this recently may be meant as they stand, or for next year.
_RECENT_DAYS = 31
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b")
_MONTH = re.compile(rf"(?<![a-z])(?:{'|'.join(_MONTHS)})")
_NUMERIC_DATE = re.compile(r"(?<![\d/.:+-])(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\d:/-])")
_COUNTED = re.compile(r"^in |from now$|ago$|^\+?[\d.]+ ?(?:[hdw]\b|min|hour|day|week|month|year)")
_BARE_HOUR = re.compile(
    r"(?:\bat (\d\d?)(?:[:.](\d\d))?|(?<![\d:+-])([1-7]):(\d\d))(?![\d:.]| ?[ap]\.?m\b)"
)
_DAY_END = re.compile(r"\b(?:eod|cob|end of (?:the )?day|midnight)\b")
_PERIOD_END = re.compile(r"(?:the )?end of (?:the |this )?(next )?(week|month|year)")
_WORKING_DAYS = re.compile(r"(?:in )?(\w+) (?:working|business) days?")
_OFFSET = re.compile(r"(?:\b(?:utc|gmt) ?|(?<=\d)z| (?=[+-]))(?:([+-]\d\d?):?(\d\d)?)?$")
# Spellings that dateparser misreads or lacks, and what it reads rightly in their place.
_RESPELLINGS: tuple[tuple[str, Any], ...] = (
    (r"^(?:due )?(?:by |on |until )?", ""),
    (r"\b(\d\d?)\.(\d\d)(?= ?[ap]\.?m)", r"\1:\2"),
    (r"(?<=\w)(?<!^in) (\d\d?)h(\d\d)?$", lambda match: f" {match[1]:0>2}:{match[2] or '00'}"),
    (r"\b(today|tomorrow|tonight) (\d\d?)$", r"\1 at \2"),
    (r"(?<=\d) ?w$", " weeks"),
    ("half an hour", "30 minutes"),
)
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


def working_days_after(day: date, count: int) -> date:
    for _ in range(count):
        day += timedelta(days={calendar.FRIDAY: 3, calendar.SATURDAY: 2}.get(day.weekday(), 1))
    return day


def parse_due(value: object, clock: Clock) -> Due:
    zone, typed = clock.zone, " ".join(str(value).split())
    readings: list[Due] = []
    if isinstance(value, str | date | timedelta) and len(typed) <= _LONGEST:
        with suppress(OverflowError, ValueError):
            readings = _of_value(value, typed, clock.now().astimezone(zone))
    dated = (due for due in readings if due.year in _YEARS)
    found = list(dict.fromkeys(own for due in dated for own in _in_zone(due, zone)))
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
    placed = [due] if due.tzinfo else [due.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    return sorted(moment.astimezone(UTC).replace(microsecond=0) for moment in placed)


def _of_value(value: str | date | timedelta, typed: str, now: datetime) -> list[Due]:
    if isinstance(value, timedelta):
        whole_days = value == timedelta(days=value.days)
        return [now.date() + value if whole_days else now.astimezone(UTC) + value]
    for exact in (date.fromisoformat, datetime.fromisoformat):
        with suppress(ValueError):
            return [exact(typed)]
    phrase = typed.lower()
    if re.search(r"\d{4}[/.-](?:1[3-9]|[2-9]\d)", phrase):
        return []  # A month past December, which dateparser would take for the day.
    for spelling, respelled in _RESPELLINGS:
        phrase = re.sub(spelling, respelled, phrase)
    if not (offset := _OFFSET.search(phrase)):
        return _of_phrase(phrase, now)
    hours, minutes = offset[1] or "+0", offset[2] or "0"
    zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + minutes)))
    found = _of_phrase(phrase[: offset.start()].strip(), now.astimezone(zone))
    return [due.replace(tzinfo=due.tzinfo or zone) for due in found if isinstance(due, datetime)]


def _of_phrase(phrase: str, now: datetime) -> list[Due]:
    today = now.date()
    if _DAY_END.search(phrase):
        rest = re.sub(r"\b(?:at|by)\b", "", _DAY_END.sub("", phrase)).strip(" ,")
        return _of_phrase(rest, now) if rest else [today]
    if match := _PERIOD_END.fullmatch(phrase):
        return [_period_end(today, match[2], later=bool(match[1]))]
    if match := _WORKING_DAYS.fullmatch(phrase):
        plain = _of_phrase(f"in {match[1]} days", now)
        return [working_days_after(today, min((_day(day) - today).days, 70_000)) for day in plain]
    if match := _BARE_HOUR.search(phrase):
        hour, minute = match[1] or match[3], match[2] or match[4]
        # People write 9:30 for the morning and 17:30 for the evening, but 5:30 and "at 9" for both.
        certain = hour[0] == "0" or int(hour) > (7 if minute else 12)
        clocks = [f"{hour}:{minute or '00'}{half}" for half in ([""] if certain else ["am", "pm"])]
        phrases = [phrase.replace(match[0], clock) for clock in clocks]
        return [due for own in phrases for due in _in_either_order(own, now)]
    return _in_either_order(phrase, now)


def _period_end(today: date, period: str, *, later: bool) -> date:
    from dateutil.relativedelta import FR, relativedelta

    if period == "week":
        weekend = today.weekday() > calendar.FRIDAY
        return today + relativedelta(weekday=FR, weeks=later and not weekend)
    if period == "month":
        return today + relativedelta(months=later, day=31)
    return date(today.year + later, 12, 31)


def _in_either_order(phrase: str, now: datetime) -> list[Due]:
    if _COUNTED.search(phrase) or not (match := _NUMERIC_DATE.search(phrase)):
        return _readings(phrase, now)
    first, second, year = int(match[1]), int(match[3]), match[4] or ""
    year = f"20{year}" if len(year) == 2 else year
    phrases = [
        phrase.replace(match[0], f"{day} {_MONTHS[month - 1]} {year}")
        for day, month in ((first, second), (second, first))
        if 1 <= month <= 12 and 1 <= day <= 31
    ]
    found = [due for own in phrases for due in _readings(own, now)]
    weekday = _WEEKDAY.search(phrase)
    return found if not weekday else [d for d in found if _WEEKDAYS[d.weekday()] == weekday[1]]


def _readings(phrase: str, now: datetime) -> list[Due]:
    weekday = _WEEKDAY.search(phrase)
    dated = bool(_MONTH.search(phrase) or re.search(r"\d{4}[/.-]|\d(?:st|nd|rd|th)\b", phrase))
    if weekday and not dated:
        return _on_weekday(phrase, weekday, now)
    if (due := _read(phrase, now, "future")) is None:
        return []
    if due.year > now.year + _YEARS_AHEAD and str(due.year) not in phrase:
        return []  # The 17 of "Nov 6 17" is not the year 2117.
    readings = [due]
    if dated and (past := _read(phrase, now, "past")):
        ago = (now.date() - _day(past)).days
        if ago == 0:
            readings = [past]
        elif 0 < ago <= _RECENT_DAYS and _MONTH.search(phrase):
            readings = [past, due]
    if not weekday:
        return readings
    named = _WEEKDAYS.index(weekday[1])
    nearest = due + timedelta(days=(named - due.weekday() + 3) % 7 - 3)
    return [own for own in readings if own.weekday() == named] or [due, nearest]


def _on_weekday(phrase: str, weekday: re.Match[str], now: datetime) -> list[Due]:
    named, today = _WEEKDAYS.index(weekday[1]), now.weekday()
    rest = phrase.replace(weekday[0], " ")
    which = re.search(r"\b(?:(?:next|this) week|next|this(?: coming)?|coming|last)\b", rest)
    ahead = (named - today) % 7
    match which and which[0]:
        case "next week":
            offsets = [named - today + 7]
        case "this week":
            offsets = [named - today]
        case "last":
            offsets = [ahead - 7]
        case "next":
            offsets = [ahead, ahead + 7] if named > today else [ahead or 7]
        case None if ahead == 0:
            offsets = [0, 7]
        case _:
            offsets = [ahead]
    rest = (rest.replace(which[0], " ") if which else rest).strip(" ,.")
    if re.search(r"day|week|month|year|tomorrow|^\d+$", rest):
        return []
    days = (now.date() + timedelta(days=offset) for offset in offsets)
    found = [due for day in days if (due := _read(f"{day:%Y-%m-%d} {rest}", now, "future"))]
    # Once five o'clock has passed on a Friday, "Friday 5pm" is next week's.
    wall = now.replace(tzinfo=None)
    return [d for d in found if not isinstance(d, datetime) or d.tzinfo or d > wall] or found


def _day(due: Due) -> date:
    return due.date() if isinstance(due, datetime) else due


def _read(phrase: str, now: datetime, prefer: str) -> Due | None:
    from dateparser.date import DateDataParser

    # The microsecond survives only in a time that is counted from now.
    base = now.replace(tzinfo=None, microsecond=1)
    settings: Any = {
        "RELATIVE_BASE": base,
        "PREFER_DATES_FROM": prefer,
        "RETURN_TIME_AS_PERIOD": True,
        "PARSERS": ["relative-time", "absolute-time"],
    }
    if phrase.isdigit():
        return None
    read = DateDataParser(languages=["en"], settings=settings).get_date_data(phrase)
    moment: datetime | None = read.date_obj
    # Only a zone's abbreviation, which can stand for several, leaves a time aware.
    if moment is None or moment.tzinfo:
        return None
    if read.period not in ("time", "part_of_day"):
        # "Next week" and "March" name no day.
        return moment.date() if read.period == "day" or _COUNTED.search(phrase) else None
    # Hours are elapsed ones, whatever the clocks do meanwhile.
    return now.astimezone(UTC) + (moment - base) if moment.microsecond == 1 else moment
