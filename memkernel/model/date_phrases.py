"""Every reading of a typed date.

dateparser skips the words that it does not expect, so "in 2-3 days" and "second Tuesday" come back
as dates. It is given only phrases of a shape that it reads whole. Any other has no reading.
"""

import calendar
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from itertools import product
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

# A day, which is due at its end, or a time. One without a zone is in the user's.
Due = date | datetime

# A day and month that passed this recently may be meant as they stand, or for next year.
_RECENT_DAYS = 31
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The hours that each spans. Like a day, it is due at its end.
_DAY_PARTS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (16, 24), "night": (16, 24)}

_WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b"
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DIGIT = "(?:one|two|three|four|five|six|seven|eight|nine)"
_NUMBER = (
    rf"(?:\d{{1,5}}|an?|{_DIGIT}|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    rf"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[ -]{_DIGIT})?)"
)
_DAYS = rf"{_NUMBER} (?:day|week|fortnight|month|year)s?"
_SPAN = rf"{_DAYS}(?: (?:and )?{_DAYS})?"
_HOURS = rf"(?:{_NUMBER}|\d+\.\d\d?) (?:hour|minute)s?"
_ELAPSED = rf"(?:in )?(?:{_DAYS} (?:and )?)?{_HOURS}(?: (?:and )?{_HOURS})?(?: ago| from now)?"
_CLOCK = (
    r"(?<![\w:/.-])(?:at |(?=\d\d?(?::\d\d| ?[ap]m\b)))"
    r"(\d\d?)(?::([0-5]\d)(?::00)?)? ?([ap]m)?(?![\w:/.-])"
)
_DOTTED_CLOCK = r"(?<![\w:/.-])(\d\d?)\.([0-5]\d)(?![\w:/.-])"
_OFFSET = r"(?:\b(?:utc|gmt) ?|(?<=\d)z| (?=[+-]))(?:([+-]\d\d?):?([0-5]\d)?)?$"

_UNITS = {"w": "weeks", "wk": "weeks", "d": "days", "h": "hours", "hr": "hours", "min": "minutes"}
_RESPELLINGS: tuple[tuple[str, Any], ...] = (
    (r"\b([ap])\.m\b\.?", r"\1m"),
    (r",(?!\d)|(?<=[a-z])\.(?!\d)|^due\b|\b(?:by|until|the|of)\b|(?<!week )\bon\b", " "),
    (r"\s+", " "),
    (r"^ | $|^\+ ?", ""),
    (r"^-(.*)", r"\1 ago"),
    (r"\b(?:tmrw?|tomoz)\b", "tomorrow"),
    (r"\btonight\b", "today night"),
    (r"\bthis (morning|afternoon|evening)\b", r"today \1"),
    (r"\b(?:noon|midday)\b", "12pm"),
    (r"\b(?:an?|one) hour and a half\b", "90 minutes"),
    (r"\bhalf an hour\b", "30 minutes"),
    (rf"^(?:(this |next )?({_WEEKDAY})) week$", r"a week after \1\2"),
    (r"\b(\d\d?)\.(\d\d)(?= ?[ap]m)", r"\1:\2"),
    (r"\bat (\d\d?)\.(\d\d)$", r"at \1:\2"),
    (r"(?<!^in )\b(\d\d?)h(\d\d)$", lambda match: f"{match[1]:0>2}:{match[2]}"),
    (r"(?<=[a-z] )(?<!^in )(\d\d?)h$", lambda match: f"{match[1]:0>2}:00"),
    (r"\b(today|tomorrow|morning|afternoon|evening|night) (\d\d?)$", r"\1 at \2"),
    (r"\b(today|tomorrow|at) ([01]\d|2[0-3])(\d\d)$", r"\1 \2:\3"),
    (r"(?<=\d) ?(wk?|d|hr?|min)s?\b", lambda match: f" {_UNITS[match[1]]}"),
    # 1m and 3m are as likely to be months.
    (r"\b(1[3-9]|[2-9]\d) ?m$", r"\1 minutes"),
    (r"(?<=\d)(?=day|week|month|year|hour|minute)", " "),
    (rf"(?<=\d)-?({_MONTH})\b-?", r" \1 "),
    (rf"\b({_MONTH})-?(?=\d)", r"\1 "),
)


def working_days_after(day: date, count: int) -> date:
    for _ in range(count):
        day += timedelta(days={calendar.FRIDAY: 3, calendar.SATURDAY: 2}.get(day.weekday(), 1))
    return day


def readings(typed: str, now: datetime) -> list[Due]:
    """`now` is in the user's zone. Raises ValueError or OverflowError for what no calendar has."""
    phrase, zones = _split_zone(typed.lower(), now)
    spellings = [phrase]
    if re.fullmatch(r"(?:[7-9]|1\d|2[0-3])h", phrase):
        spellings.append(f"{phrase}00")  # In so many hours, or at that hour.
    if re.search(_DOTTED_CLOCK, phrase):
        spellings.append(re.sub(_DOTTED_CLOCK, r"\1:\2", phrase))  # A date, or a time.
    ways = product(map(_respelled, spellings), zones)
    return [due for own, zone in ways for due in _of_phrase(own, now, zone)]


def _respelled(phrase: str) -> str:
    for spelling, respelled in _RESPELLINGS:
        phrase = re.sub(spelling, respelled, phrase)
    return " ".join(phrase.split())


def _split_zone(phrase: str, now: datetime) -> tuple[str, list[tzinfo | None]]:
    if offset := re.search(_OFFSET, phrase):
        hours, minutes = offset[1] or "+0", offset[2] or "0"
        shift = timedelta(hours=int(hours), minutes=int(hours[0] + minutes))
        return phrase[: offset.start()], [timezone(shift)]
    rest, _, last = phrase.rpartition(" ")
    if re.fullmatch(r"[a-z]+/[a-z_/-]+", last):
        named = (ZoneInfo(name) for name in available_timezones() if name.lower() == last)
        if zone := next(named, None):
            return rest, [zone]
    # An abbreviation can stand for several zones, so only those of the user's own are known.
    for month in (1, 7):
        season = now.replace(month=month, day=1)
        if last == f"{season:%Z}".lower():
            # Many people write EST all year, and mean EDT in summer.
            return rest, [timezone(season.utcoffset() or timedelta()), None]
    return phrase, [None]


def _without(match: re.Match[str] | None, phrase: str) -> str:
    if not match:
        return phrase
    return " ".join(f"{phrase[: match.start()]} {phrase[match.end() :]}".split())


def _of_phrase(phrase: str, now: datetime, zone: tzinfo | None) -> list[Due]:
    if phrase == "now" or re.fullmatch(_ELAPSED, phrase):
        # Hours are elapsed ones, whatever the clocks do meanwhile.
        base = now.replace(tzinfo=None)
        later = [] if zone else _read(phrase, base)
        return [now.astimezone(UTC) + (moment - base) for moment in later]
    part = re.search(
        rf"\b(?:(?:in|at) )?({'|'.join(_DAY_PARTS)}|midnight|eod|cob|end day)\b", phrase
    )
    phrase = _without(part, phrase)
    clock = re.search(_CLOCK, phrase)
    phrase = _without(clock, phrase)
    first, last = _DAY_PARTS.get(part[1], (24, 24)) if part else (0, 24)
    if clock:
        times = [own for own in _times(clock) if first <= own / timedelta(hours=1) <= last]
    elif last < 24 or (part and zone):
        times = [timedelta(hours=last)]
    else:
        return [] if zone else [*_days(phrase or ("today" if part else ""), now.date())]
    return [moment for own in times for moment in _moments(phrase, own, now, zone)]


def _times(clock: re.Match[str]) -> list[timedelta]:
    """What a time of day can mean, counted from midnight."""
    hour, minute, half = int(clock[1]), int(clock[2] or 0), clock[3]
    if hour > (12 if half else 23) and (hour, minute, half) != (24, 0, None):
        return []
    if half:
        # 12am on a Friday is its start to some people, and its end to others.
        hours = [0, 24] if (hour, half) == (12, "am") else [hour % 12 + 12 * (half == "pm")]
    else:
        # People write 9:30 for the morning and 17:30 for the evening, but 5:30 and "at 9" for both.
        certain = clock[1][0] == "0" or hour > (7 if clock[2] else 12)
        hours = [hour] if certain else [hour, hour + 12]
    return [timedelta(hours=own, minutes=minute) for own in hours]


def _moments(phrase: str, clock: timedelta, now: datetime, zone: tzinfo | None) -> list[datetime]:
    def on(days: Iterable[date]) -> list[datetime]:
        return [datetime.combine(day, time(), zone) + clock for day in days]

    there = now.astimezone(zone) if zone else now.replace(tzinfo=None)
    if not phrase:
        near = on(there.date() + timedelta(days=n) for n in (-1, 0, 1))
        return [min(moment for moment in near if moment > there)]
    # "Tomorrow" may be another day in the zone that was named.
    found = on(day for today in sorted({now.date(), there.date()}) for day in _days(phrase, today))
    # Once five o'clock has passed on a Friday, "Friday 5pm" is next week's.
    return [own for own in found if own > there] if re.fullmatch(_WEEKDAY, phrase) else found


def _days(phrase: str, today: date) -> list[date]:
    if re.fullmatch(rf"today|tomorrow|yesterday|(?:in )?{_SPAN}(?: ago| from now)?", phrase):
        return _read_day(phrase, today)
    if match := re.fullmatch(rf"(?:in )?({_SPAN}|day|week) (after|from|on|before) (.+)", phrase):
        span = match[1] if " " in match[1] else f"1 {match[1]}"
        step = f"{span} ago" if match[2] == "before" else f"in {span}"
        return [moved for day in _days(match[3], today) for moved in _read_day(step, day)]
    if match := re.fullmatch(rf"(?:in )?({_NUMBER}) (?:working|business) days?", phrase):
        plain = _read_day(f"in {match[1]} days", today)
        return [working_days_after(today, (day - today).days) for day in plain]
    if match := re.fullmatch(r"end (?:this )?(next )?(week|month|year)", phrase):
        return [_period_end(today, match[2], later=bool(match[1]))]
    if match := re.fullmatch(rf"end ({_MONTH})( \d{{4}})?", phrase):
        start = _read_day(f"1 {match[1]}{match[2] or ''}", today.replace(day=1) - timedelta(days=1))
        return [_period_end(day, "month", later=False) for day in start]
    if not (weekday := re.search(_WEEKDAY, phrase)):
        return _dates(phrase, today)
    if re.match(rf"{_DAY} {_WEEKDAY}", phrase):
        return []  # The 2nd Tuesday is not Tuesday the 2nd.
    named, rest = _WEEKDAYS.index(weekday[1]), _without(weekday, phrase)
    if offsets := _weekday_offsets(rest, named, today.weekday()):
        return [today + timedelta(days=offset) for offset in offsets]
    dates = _read_day(rest, today) if rest in ("today", "tomorrow") else _dates(rest, today)
    agreeing = [day for day in dates if day.weekday() == named]
    if agreeing or len(dates) != 1:
        return agreeing
    return [*dates, dates[0] + timedelta(days=(named - dates[0].weekday() + 3) % 7 - 3)]


def _weekday_offsets(which: str, named: int, today: int) -> list[int]:
    ahead = (named - today) % 7
    return {
        "": [ahead] if ahead else [0, 7],
        "this": [ahead],
        "coming": [ahead or 7],
        "this coming": [ahead or 7],
        "next": [ahead, ahead + 7] if named > today else [ahead or 7],
        "last": [ahead - 7],
        "this week": [named - today],
        "next week": [named - today + 7],
    }.get(which, [])


def _period_end(today: date, period: str, *, later: bool) -> date:
    from dateutil.relativedelta import FR, relativedelta

    if period == "week":
        weekend = today.weekday() > calendar.FRIDAY
        return today + relativedelta(weekday=FR, weeks=later and not weekend)
    if period == "month":
        return today + relativedelta(months=later, day=31)
    return date(today.year + later, 12, 31)


def _dates(phrase: str, today: date) -> list[date]:
    """The days that a day of the month names, with or without its month and year."""
    if match := re.fullmatch(r"(\d{4})([/.-])(\d\d?)\2(\d\d?)", phrase):
        return [date(int(match[1]), int(match[3]), int(match[4]))]
    if match := re.fullmatch(r"(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d)|\.)?", phrase):
        first, second, year = int(match[1]), int(match[3]), match[4] or ""
        orders = [(first, second, year), (second, first, year)]
        if len(year) == 2 and first - today.year % 100 in (0, 1):
            orders.append((int(year), second, match[1]))
        spelled = (f"{d} {_MONTHS[m - 1]} {y}".strip() for d, m, y in orders if 1 <= m <= 12)
        return [day for own in spelled for day in _dates(own, today)]
    if match := re.fullmatch(r"(\d\d?)(?:st|nd|rd|th|(?= ))(?: (this|next) month)?", phrase):
        later = match[2] == "next" or (not match[2] and int(match[1]) < today.day)
        return [_period_end(today, "month", later=later).replace(day=int(match[1]))]
    shape = rf"({_DAY} {_MONTH}|{_MONTH} {_DAY})(?: (\d{{4}}|this year|next year))?"
    if match := re.fullmatch(shape, phrase):
        years = {"this year": today.year, "next year": today.year + 1}
        if match[2]:
            return _read_day(f"{match[1]} {years.get(match[2], match[2])}", today)
        recent = today - timedelta(days=_RECENT_DAYS)
        both = (d for n in (-1, 0, 1) for d in _read_day(f"{match[1]} {today.year + n}", today))
        found = [day for day in both if day >= recent]
        return found[: 2 if found and found[0] < today else 1]
    # The 17 of "6 Nov 17" is more likely an hour than a year that is long past.
    if match := re.fullmatch(rf"({_DAY} {_MONTH}) (\d\d)", phrase):
        dated = _dates(f"{match[1]} 20{match[2]}", today)
        return [day for day in dated if day.year >= today.year - 1]
    return []


def _read_day(phrase: str, today: date) -> list[date]:
    return [moment.date() for moment in _read(phrase, datetime.combine(today, time()))]


def _read(phrase: str, base: datetime) -> list[datetime]:
    from dateparser.date import DateDataParser

    settings: Any = {
        "RELATIVE_BASE": base,
        "PREFER_DATES_FROM": "future",
        "PARSERS": ["relative-time", "absolute-time"],
    }
    moment = DateDataParser(languages=["en"], settings=settings).get_date_data(phrase).date_obj
    return [moment] if moment else []
