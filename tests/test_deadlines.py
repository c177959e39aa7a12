from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.model.clock import Clock
from memkernel.model.date_phrases import working_days_after
from memkernel.model.deadlines import due_instant, parse_due, spelled
from memkernel.model.errors import BadInput

NEW_YORK = ZoneInfo("America/New_York")
WEDNESDAY = datetime(2026, 11, 4, 15, 30, tzinfo=NEW_YORK)


def read(typed, now=WEDNESDAY):
    due = parse_due(typed, Clock(now.tzinfo, lambda: now.astimezone(UTC)))
    return due.isoformat("T", "minutes") if isinstance(due, datetime) else due.isoformat()


@pytest.mark.parametrize(
    ("expected", "spellings"),
    {
        "2026-11-04": ["today", "EOD", "Nov 4", "this Wednesday", "midnight", "tonight"],
        "2026-11-05": ["tomorrow", timedelta(days=1), date(2026, 11, 5)],
        "2026-11-06": [
            *("Friday", "fri", "by Friday", "this friday", "Friday EOD", "6 Nov", "Fri 6 Nov"),
            *("November 6th", "2026-11-06", "2026/11/06", "end of the week", "in 2 working days"),
            *("day after tomorrow", "Friday 6/11/2026"),
        ],
        "2026-11-09": ["next Monday", "Monday next week", "in three business days"],
        "2026-11-13": ["Friday next week", "13/11", "11/13/2026", "13.11.", "end of next week"],
        "2026-11-18": ["in two weeks", "2 weeks", "2w", "in 14 days"],
        "2026-11-07": ["2 days after tomorrow", "+3d", "Sat.", "7-Nov-2026", "Nov 7, 2026"],
        "2026-11-20": ["two weeks from Friday", "the day before 21 Nov", "the 20th", "20nov"],
        "2026-11-30": ["end of month", "end of November"],
        "2026-12-03": ["on the 3rd", "3rd of next month", "3 Dec 26", "Dec 3 this year"],
        "2026-11-05T12:00-05:00": ["tomorrow morning", "noon tomorrow", "tomorrow 1200"],
        "2026-11-04T21:00-05:00": ["tonight at 9", "9 p.m.", "21h00", "this evening at 9"],
        "2027-03-03": ["March 3", "3rd of March 2027", "3/3"],
        "2026-11-04T17:30-05:00": ["in 2 hours", "5:30pm", timedelta(hours=2)],
        "2026-11-05T09:30-05:00": ["tomorrow 9:30", "tomorrow at 9.30am"],
        "2026-11-06T17:00-05:00": [
            *("Friday 5pm", "at 5pm on Friday", "Friday at 17", "Friday 17h", "Friday 17:00"),
            *("2026-11-06T17:00", "2026-11-06T22:00Z", "Friday 22:00 UTC", "Friday 23:00 +01:00"),
            *("2026-11-06 5pm", datetime(2026, 11, 6, 17), "Friday 11pm Europe/Paris"),
            *("Friday 6 November 2026, 17:00 EST", "in 2 business days at 5pm", "Friday 17.00"),
        ],
        "2026-11-11T14:00-05:00": ["Wednesday 2pm"],
    }.items(),
)
def test_dates_as_people_type_them(expected, spellings):
    assert {str(typed): read(typed) for typed in spellings} == dict.fromkeys(
        map(str, spellings), expected
    )


@pytest.mark.parametrize(
    ("typed", "readings"),
    [
        ("3/4", ["Saturday 3 April 2027", "Thursday 4 March 2027"]),
        ("next Friday", ["Friday 6 November", "Friday 13 November"]),
        ("Wednesday", ["Wednesday 4 November", "Wednesday 11 November"]),
        ("tomorrow at 9", ["09:00", "21:00"]),
        ("Friday 5:30", ["05:30", "17:30"]),
        ("1 July 5pm EST", ["18:00 EDT", "17:00 EDT"]),
        ("17h", ["08:30", "17:00"]),
        ("Friday 12am", ["Friday 6 November 2026, 00:00", "Saturday 7 November 2026, 00:00"]),
        ("13.11", ["Friday 13 November", "13:11"]),
        ("27/1/28", ["27 January 2028", "28 January 2027"]),
        ("tomorrow 10:00 +09:00", ["Wednesday 4 November", "Thursday 5 November"]),
        ("tomorrow Friday", ["Thursday 5 November", "Friday 6 November"]),
        ("1 Nov", ["2026-11-01", "2027-11-01"]),
        ("Thu 6 Nov", ["Friday 6 November", "Thursday 5 November"]),
        ("2027-11-07T01:30", ["01:30-04:00", "01:30-05:00"]),
        ("2027-03-14T02:30", ["01:30 EST", "03:30 EDT"]),
    ],
)
def test_an_ambiguous_date_shows_both_readings(typed, readings):
    with pytest.raises(BadInput, match="could be") as refusal:
        read(typed)
    assert all(reading in str(refusal.value) for reading in readings)


@pytest.mark.parametrize(
    "typed",
    [
        *("banana", "next week", "March", "2027", "15", "Feb 30", "2026-13-01", "Nov 6 17"),
        *("Friday 5pm IST", "in 99999 years", "when the panel arrives", 5, "x" * 500),
        *("after Friday", "Mon-Fri", "second Tuesday", "in 2-3 days", "in 1,000 days", "1m"),
        *("in 1.5 weeks", "2027-W02", "1st Monday of December", "Friday 3pm-5pm", "the 31st"),
        *("Friday night at 1", "2026-11-06-08:00", "Friday 13pm", "Friday UTC", "Friday 9am 5pm"),
    ],
)
def test_what_is_not_one_day_is_refused(typed):
    with pytest.raises(BadInput, match="not one day"):
        read(typed)


def test_days_follow_the_clocks_and_hours_do_not():
    before_autumn = datetime(2026, 10, 31, 23, 30, tzinfo=NEW_YORK)
    assert read("in 4 hours", before_autumn) == "2026-11-01T02:30-05:00"
    assert read("Monday 9am", before_autumn) == "2026-11-02T09:00-05:00"
    assert read("in 1 day", before_autumn) == "2026-11-01"
    before_spring = datetime(2027, 3, 13, 23, 30, tzinfo=NEW_YORK)
    assert read("in 4 hours", before_spring) == "2027-03-14T04:30-04:00"
    assert read("in 1 day", before_spring) == "2027-03-14"
    ends = [due_instant(date(2026, 10, 31) + timedelta(days=n), NEW_YORK) for n in (0, 1)]
    assert ends[1] - ends[0] == timedelta(hours=25)
    # In Santiago the clocks skip midnight itself.
    end = due_instant(date(2026, 9, 5), ZoneInfo("America/Santiago"))
    assert end == datetime(2026, 9, 6, 4, tzinfo=UTC)


days = st.dates(date(2024, 1, 1), date(2031, 1, 1))
zones = st.sampled_from(["UTC", "Asia/Tokyo", "America/New_York", "Australia/Lord_Howe"])


@given(days, days, zones)
def test_an_echoed_day_reads_back_as_itself(today, day, zone):
    now = datetime(today.year, today.month, today.day, 23, 30, tzinfo=ZoneInfo(zone))
    assert read(spelled(day, now.tzinfo), now) == day.isoformat()


@given(days, st.integers(1, 12))
def test_working_days_skip_weekends(day, count):
    end = working_days_after(day, count)
    between = [day + timedelta(days=n + 1) for n in range((end - day).days)]
    assert end.weekday() < 5 and sum(own.weekday() < 5 for own in between) == count


WORDS = "in at next last this fri monday 5 17 00 31 2027 pm : / - . + utc nov week day two end of"


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=5), st.sampled_from(["", " "]))
def test_any_phrase_is_a_date_or_a_refusal(words, gap):
    try:
        assert 1970 <= int(read(gap.join(words))[:4]) < 2201
    except BadInput as refusal:
        assert "due date" in str(refusal)
