import math
from datetime import date

import pytest

from wiki_engine.base import dates
from wiki_engine.text.periods import find_period

WEDNESDAY = dates.midnight(date(2031, 3, 12)) + 9 * 3600


def days(period):
    return (
        None if math.isinf(period.first) else dates.day(period.first),
        None if math.isinf(period.last) else dates.day(period.last - 1),
    )


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("on 2026-03-01", "2026-03-01", "2026-03-01"),
        ("since 2026-03-01", "2026-03-01", None),
        ("after 2026-03-01", "2026-03-02", None),
        ("before 2026-03-01", None, "2026-02-28"),
        ("until 2026-03", None, "2026-03-31"),
        ("Since last week", "2031-03-03", None),
        ("last week", "2031-03-03", "2031-03-09"),
        ("last month", "2031-02-01", "2031-02-28"),
        ("since Monday", "2031-03-10", None),
        ("before last Friday", None, "2031-03-06"),
        ("since 2019", "2019-01-01", None),
        ("in December", "2030-12-01", "2030-12-31"),
        ("on the 3rd of May, 2029", "2029-05-03", "2029-05-03"),
        ("between January and February", "2031-01-01", "2031-02-28"),
        ("from 2030-01-05 to 2030-01-07", "2030-01-05", "2030-01-07"),
        ("from yesterday", "2031-03-11", "2031-03-11"),
        ("in the past 3 days", "2031-03-09", "2031-03-12"),
    ],
)
def test_a_period_is_what_its_words_say(words, first, last):
    assert days(find_period(f"repairs {words} to the mast", WEDNESDAY)[0]) == (first, last)


@pytest.mark.parametrize("text", ["may we deploy", "a 2048 bit key", "Sunday roast", "31 february", "since the move"])
def test_words_that_name_no_time(text):
    assert find_period(text, WEDNESDAY) == (None, text)


def test_the_words_of_a_bound_are_not_searched_for():
    assert find_period("repairs before 2026-03-01 abroad", WEDNESDAY)[1].split() == ["repairs", "abroad"]
