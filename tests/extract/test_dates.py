import pytest
from hypothesis import given
from hypothesis import strategies as st

from smf.extract.dates import resolve_date

WEDNESDAY = "2026-03-04T23:30:00-08:00"


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("tomorrow", "2026-03-05"), ("EOD", "2026-03-04"),
        ("by EOD Friday", "2026-03-06"), ("Monday", "2026-03-09"),
        ("Wednesday", "2026-03-11"), ("next Friday", "2026-03-13"), ("Tuesday next week", "2026-03-10"),
        ("end of the week", "2026-03-06"), ("early next week", "2026-03-09"), ("end of month", "2026-03-31"),
        ("in two weeks", "2026-03-18"), ("within 3 working days", "2026-03-09"), ("by the 2nd", "2026-04-02"),
        ("Friday, March 20th", "2026-03-20"), ("2 March", "2026-03-02"), ("by 5 January", "2027-01-05"),
        ("by 25/3", "2026-03-25"), ("by 3/25", "2026-03-25"), ("by 4/5", None), ("by Q2", "2026-06-30"),
        ("by 30 February", None), ("we may march on", None), ("soon", None),
    ],
)  # fmt: skip
def test_a_date_ahead_is_counted_from_the_day_where_it_was_said(phrase, day):
    assert resolve_date(phrase, WEDNESDAY, True) == day


@pytest.mark.parametrize(
    ("phrase", "day"),
    [
        ("yesterday", "2026-03-03"), ("on Friday", "2026-02-27"), ("three days ago", "2026-03-01"),
        ("last month", "2026-02-01"), ("in November", "2025-11-01"), ("in 2021", "2021-01-01"),
    ],
)  # fmt: skip
def test_a_date_behind_is_the_latest_that_fits(phrase, day):
    assert resolve_date(phrase, WEDNESDAY, False) == day


def test_an_undated_source_resolves_only_whole_dates():
    assert [resolve_date(phrase, None, True) for phrase in ("Friday", "6 March 2026")] == [None, "2026-03-06"]


WORDS = [
    "by",
    "next",
    "last",
    "in",
    "end of",
    "the",
    "31st",
    "0",
    "99/99",
    "29",
    "feb",
    "may",
    "q4",
    "2026",
    "week",
    "month",
    "years",
    "ago",
    "999",
    "sat",
    "working",
    "days",
]


@given(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), st.dates(), st.booleans())
def test_any_phrase_gives_a_real_day_or_none(phrase, said, future):
    day = resolve_date(phrase, said.isoformat(), future)
    assert day is None or said.fromisoformat(day).isoformat() == day
