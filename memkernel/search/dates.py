"""Dates that a question mentions, as spans of days."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta

from memkernel.search.english import MONTHS

Span = tuple[date, date]

_MONTH = f"(?P<month>{'|'.join([*MONTHS, 'sept', *(month[:3] for month in MONTHS)])})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
# Most specific first. Each pattern removes what it matches, so "8 May 2023" is not also a year.
_PATTERNS = [
    re.compile(rf"(?<![\w./-]){pattern}(?![\w/-]|\.\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        rf"(?P<either>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_YEAR}",
        r"(?P<either>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)",
        r"(?P<either>\d\d)\.(?P<other>\d\d)\.(?P<year>\d\d)",
        rf"{_DAY}[ -]?(?:of )?{_MONTH}\b(?:\.?,?[ -]*{_YEAR})?",
        rf"{_MONTH}\.? ?(?:the )?{_DAY}\b(?:,? *{_YEAR})?",
        rf"{_MONTH}\.?,? *(?:of )?{_YEAR}",
        # Alone, "may", "march" and "June" are as often a verb or a name.
        rf"(?:in|of|during|since|early|late|mid|last)[ -]{_MONTH}",
        _YEAR,
    )
]
_RELATIVE = re.compile(
    r"\b(?:(today|yesterday)|(last|this) (week|month)|(\d{1,3}) days ago)\b", re.IGNORECASE
)
_CLUE = re.compile(rf"\d|day|week|month|\b(?:{'|'.join(month[:3] for month in MONTHS)})", re.I)
_MOST_SPANS = 64


def find_dates(query: str, today: date, years: Sequence[int]) -> tuple[list[Span], str]:
    """The spans that the query names, and the query without them.

    A date with no year is tried in each of `years`, and 03/04/2024 is read both ways.
    """
    spans: list[Span] = []
    if not _CLUE.search(query):
        return spans, query

    def take(found: Iterator[Span], match: re.Match[str]) -> str:
        new = list(found)
        spans.extend(new)
        return " " if new else match[0]

    for pattern in _PATTERNS:
        query = pattern.sub(lambda match: take(_written(match.groupdict(), years), match), query)
    query = _RELATIVE.sub(lambda match: take(_relative(match, today), match), query)
    return list(dict.fromkeys(spans))[:_MOST_SPANS], query


def _written(parts: dict[str, str | None], years: Sequence[int]) -> Iterator[Span]:
    def number(name: str) -> int:
        text = (parts.get(name) or "0").lower()
        return int(text) if text.isdigit() else [m[:3] for m in MONTHS].index(text[:3]) + 1

    readings = [(number("month"), number("day"))]
    if "either" in parts:
        readings = [(number("either"), number("other")), (number("other"), number("either"))]
    year = number("year")
    for y in [year if year > 99 else year + 2000] if year else years:
        for month, day in readings:
            with suppress(ValueError):
                last_month = month or 12
                last_day = day or monthrange(y, last_month)[1]
                yield date(y, month or 1, day or 1), date(y, last_month, last_day)


def _relative(match: re.Match[str], today: date) -> Iterator[Span]:
    day, which, unit, count = ((group or "").lower() for group in match.groups())
    if not unit:
        named = today - timedelta(days=int(count or day == "yesterday"))
        yield named, named
        return
    start = today - timedelta(days=today.weekday() if unit == "week" else today.day - 1)
    if which == "this":
        yield start, today
    else:
        end = start - timedelta(days=1)
        yield (end - timedelta(days=6) if unit == "week" else end.replace(day=1)), end
