import time
from datetime import UTC, datetime, timedelta, timezone

import pytest

from wiki_engine.base import dates

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs to change the time zone")


@pytest.fixture(autouse=True, params=["UTC0", "PST8PDT,M3.2.0,M11.1.0", "NZST-12NZDT,M9.5.0,M4.1.0/3"])
def zone(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield request.param
    time.tzset()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026", "2026-01-01 00:00", "2026-12-31 23:59"),
        ("2026-03", "2026-03-01 00:00", "2026-03-31 23:59"),
        ("February 2024", "2024-02-01 00:00", "2024-02-29 23:59"),
        ("2026-12", "2026-12-01 00:00", "2026-12-31 23:59"),
        ("2026-03-08", "2026-03-08 00:00", "2026-03-08 23:59"),
        ("20260308", "2026-03-08 00:00", "2026-03-08 23:59"),
        ("1 Nov 2026", "2026-11-01 00:00", "2026-11-01 23:59"),
        ("1931-05-04", "1931-05-04 00:00", "1931-05-04 23:59"),
        ("2026-03-04T18:30", "2026-03-04 18:30", "2026-03-04 18:30"),
        ("4 March 2026 6pm", "2026-03-04 18:00", "2026-03-04 18:00"),
    ],
)
def test_a_date_spans_what_it_names_on_the_users_calendar(text, first, last):
    assert [f"{dates.local(end):%Y-%m-%d %H:%M}" for end in dates.span(text)] == [first, last]


def test_a_moment_falls_on_the_users_day(zone):
    days = [dates.day_of(datetime(2026, 3, 5, hour, tzinfo=UTC))[-2:] for hour in (2, 20)]
    assert days == {"UTC": ["05", "05"], "PST": ["04", "05"], "NZS": ["05", "06"]}[zone[:3]]
    assert dates.day_of(datetime(2026, 3, 4, 23, tzinfo=timezone(timedelta(hours=-5)))) == "2026-03-04"


def test_a_day_is_stored_as_a_day_and_a_time_as_a_stamp():
    assert dates.as_stored("4 March 2026") == "2026-03-04"
    assert dates.as_stored("2026-03-04T10:00+02:00") == "2026-03-04T08:00:00Z"


@pytest.mark.parametrize("text", ["0001-01-01", "9999-12-31"])
def test_the_ends_of_the_calendar_break_nothing(text):
    first, last = dates.span(text)
    assert first < last and dates.day(first)[:4] == text[:4]


@pytest.mark.parametrize("hours", [-7, 0, 12])
def test_a_line_in_the_log_belongs_to_the_users_day(wiki, clock, hours):
    clock.advance(hours=hours)
    wiki.log("Shipped it")
    assert f"{clock().astimezone():%H:%M} Shipped it" in wiki.day()["text"]
