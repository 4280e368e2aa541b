from datetime import date

import pytest

from smf.domain.times import find_period
from smf.recall.query import detect_mode

TODAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("query", "mode"),
    [
        ("who owns the billing service?", "factual"),
        ("when is the audit?", "temporal"),
        ("how long did the outage last?", "temporal"),
        ("how many racks did we order?", "counting"),
        ("which vendors have we tried?", "multi-session"),
        ("what does kit prefer for lunch?", "preference"),
        ("summarize the pricing debate", "summarisation"),
        ("what did kit say about hiring?", "summarisation"),
        ("did anyone change their mind on hiring?", "contradiction"),
        ("wer leitet das projekt?", "factual"),
    ],
)
def test_the_mode_is_told_from_the_wording(query, mode):
    assert detect_mode(query).name == mode


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("on 2 march, 2024", "2024-03-02", "2024-03-02"),
        ("on march 2nd 2024", "2024-03-02", "2024-03-02"),
        ("on 2024-03-02?", "2024-03-02", "2024-03-02"),
        ("on 25.12.2024", "2024-12-25", "2024-12-25"),
        ("in feb 2024", "2024-02-01", "2024-02-29"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("winter 2024", "2024-12-01", "2025-02-28"),
        ("between june 3 and july 4, 2024", "2024-06-03", "2024-07-04"),
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("last wednesday", "2026-03-04", "2026-03-04"),
        ("last quarter", "2025-10-01", "2025-12-31"),
        ("two months ago", "2026-01-01", "2026-01-31"),
        ("in the past 3 days", "2026-03-08", "2026-03-11"),
        ("the last week of may 2024", "2024-05-01", "2024-05-31"),
    ],
)
def test_a_period_is_read_in_its_usual_spellings(query, first, last):
    assert tuple(map(str, find_period(query, TODAY).spans[0])) == (first, last)


@pytest.mark.parametrize("query", ["may i deploy?", "inv-2024", "port 2020", "the march of time", "v2024-13"])
def test_a_word_or_number_that_only_looks_like_a_date_is_none(query):
    assert find_period(query, TODAY) is None


def test_a_month_without_a_year_is_that_month_of_any_recent_year():
    assert (date(2021, 5, 1), date(2021, 5, 31)) in find_period("in may", TODAY).spans
