from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memkernel.model.clock import Clock, user_zone
from memkernel.model.errors import BadInput
from memkernel.search.dates import find_dates

CLOCK = Clock(ZoneInfo("Europe/Oslo"), lambda: datetime(2026, 6, 3, 12, tzinfo=UTC))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2026-06-02T12:00Z", "2026-06-02 12:00"),
        ("2026-06-02 14:00+02:00", "2026-06-02 12:00"),
        ("2026-06-02 14:00", "2026-06-02 12:00"),
        ("2026/06/02", "2026-06-01 22:00"),
        ("2 June 2026, 2pm", "2026-06-02 12:00"),
        ("25/01/2026", "2026-01-24 23:00"),
        ("Yesterday", "2026-06-01 22:00"),
        ("2 days ago", "2026-06-01 12:00"),
        ("36h", "2026-06-02 00:00"),
        (1_780_401_600, "2026-06-02 12:00"),
    ],
)
def test_times_as_people_type_them(typed, meant):
    assert f"{CLOCK.instant(typed, 'at'):%Y-%m-%d %H:%M}" == meant


@pytest.mark.parametrize(
    "typed", ["banana", "", "01/02/2026", "June", "5", "2 June 2026 2pm CST", True, float("nan")]
)
def test_an_unclear_time_is_an_error(typed):
    with pytest.raises(BadInput, match=r"^at: "):
        CLOCK.instant(typed, "at")


def test_an_unknown_zone_is_an_error():
    with pytest.raises(BadInput, match="Mars/Olympus"):
        user_zone("Mars/Olympus")


@given(st.text("0123456789-/:.TZ+ dhMayago", max_size=24))
def test_a_time_is_read_or_refused(typed):
    try:
        assert CLOCK.instant(typed, "at").tzinfo is UTC
    except BadInput as error:
        assert str(error).startswith("at: ")


@pytest.mark.parametrize(
    ("query", "spans"),
    [
        ("on the 8th of May, 2023?", ["2023-05-08 2023-05-08"]),
        ("on May 8", ["2025-05-08 2025-05-08"]),
        ("in Feb 2024.", ["2024-02-01 2024-02-29"]),
        ("during 2023", ["2023-01-01 2023-12-31"]),
        ("on 03/04/2024", ["2024-03-04 2024-03-04", "2024-04-03 2024-04-03"]),
        ("yesterday", ["2026-06-02 2026-06-02"]),
        ("last week", ["2026-05-25 2026-05-31"]),
        ("last month", ["2026-05-01 2026-05-31"]),
        ("may June march with v1.2.2024, port 20245 and ERR-2023", []),
    ],
)
def test_dates_in_a_question(query, spans):
    found, _ = find_dates(query, date(2026, 6, 3), [2025])
    assert [f"{first} {last}" for first, last in found] == spans
