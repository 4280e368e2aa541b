"""Dates in running text, resolved against the day on which they were said.

A period stands for its last working day when it lies ahead, as a deadline does, and for its first
day when it lies behind.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from smf.domain.times import day_of, month_number
from smf.extract.words import cue, grouped, lowered, shape

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_STEPS = {"next": 1, "last": -1, "previous": -1}
_DAYS_AWAY = {"two_back": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "two_on": 2}
_FRIDAY = 4
_NEAR = timedelta(days=90)
# A deadline written a few days late is overdue, not due in a year.
_GRACE = timedelta(days=45)


def resolve_date(phrase: str, said: str | None, future: bool) -> str | None:
    """The first day that a phrase names. `future` says which way an open phrase such as "Friday" points."""
    return next((day for _, day in _dates(lowered(phrase), said, future)), None)


def deadline(lower: str, said: str | None) -> str | None:
    """The day by which something is to be done, passing over dates that only describe it."""
    found = [
        (not shape("dates.before_deadline").search(before), day)
        for start, day in _dates(lower, said, True)
        if not shape("dates.before_description").search(before := lower[max(0, start - 30) : start])
    ]
    return min(found, key=lambda pair: pair[0])[1] if found else None


def occurrence(lower: str, said: str | None) -> str | None:
    """The day on which something happened, passing over dates that it was moved to or booked for."""
    for start, day in _dates(lower, said, False):
        if not shape("dates.before_target").search(lower, max(0, start - 30), start):
            return day if not said or day <= said[:10] else None
    return None


def _dates(lower: str, said: str | None, future: bool) -> Iterator[tuple[int, str]]:
    if not shape("dates.hint").search(lower):
        return
    today = day_of(said) if said else None
    found = [(match, read) for name, read in _FORMS for match in cue(f"dates.{name}").finditer(lower)]
    reached = 0
    for match, read in sorted(found, key=lambda pair: (pair[0].start(), -pair[0].end())):
        if match.start() < reached:
            continue
        reached = match.end()
        try:
            day = _dated(match) or (read(match, today, future) if today else None)
        except (ValueError, OverflowError):
            continue
        if day:
            yield match.start(), day.isoformat()


def _dated(match: re.Match[str]) -> date | None:
    """A date that needs no knowledge of when it was said."""
    parts = match.groupdict()
    if not (parts.get("year") and parts.get("day") and parts.get("month")):
        return None
    return date(int(parts["year"]), month_number(parts["month"]) or int(parts["month"]), int(parts["day"]))


def _day_and_month(match: re.Match[str], today: date, future: bool) -> date:
    return _in_some_year(month_number(match["month"]) or 0, int(match["day"]), today, future)


def _in_some_year(month: int, day: int, today: date, future: bool) -> date:
    days = [date(today.year + step, month, 1) + timedelta(days=day - 1) for step in range(-4, 5)]
    real = [found for found in days if found.month == month]
    if future:
        return min(found for found in real if found >= today - _GRACE)
    return max(found for found in real if found <= today)


def _numeric(match: re.Match[str], today: date, future: bool) -> date | None:
    """3/4 is read only when one order is impossible, or only one falls near."""
    first, second = int(match["first"]), int(match["second"])
    orders = {(month, day) for month, day in ((first, second), (second, first)) if month <= 12}
    if year := match["in_year"]:
        days = [date(int(year) + (2000 if len(year) == 2 else 0), month, day) for month, day in orders]
    else:
        days = [_in_some_year(month, day, today, future) for month, day in orders]
    if len(days) > 1:
        days = [day for day in days if abs(day - today) <= _NEAR]
    if len(days) > 1:
        days = [day for day in days if (day >= today) == future]
    return days[0] if len(days) == 1 else None


def _day_of_month(match: re.Match[str], today: date, future: bool) -> date:
    number = int(match["number"])
    step = int(number < today.day) if future else -int(number > today.day)
    return _month_start(today, step).replace(day=number)


def _near_day(match: re.Match[str], today: date, future: bool) -> date:
    return today + timedelta(days=_DAYS_AWAY[match.lastgroup or "today"])


def _weekday(match: re.Match[str], today: date, future: bool) -> date:
    ahead = _WEEKDAYS.index(match["weekday"][:3]) - today.weekday()
    if week := match["week"] or match["week_after"]:
        return today + timedelta(days=ahead + 7 * _STEPS.get(week, 0))
    which = match["which"]
    if which == "next":
        return today + timedelta(days=ahead + 7)
    if which == "last" or not future:
        return today - timedelta(days=-ahead % 7 or (0 if which == "this" else 7))
    return today + timedelta(days=ahead % 7 or (0 if which == "this" else 7))


def _distance(match: re.Match[str], today: date, future: bool) -> date | None:
    if not (match["ahead"] or match["way"]):
        return None
    count = int(grouped("words.numbers").get(match["count"], match["count"]))
    count = -count if match["way"] == "ago" else count
    if match["unit"] in _MONTHS_IN:
        months = count * _MONTHS_IN[match["unit"]]
        return min(_month_start(today, months) + timedelta(days=today.day - 1), _month_end(today, months))
    if not match["working"]:
        return today + timedelta(days=count * _DAYS_IN[match["unit"]])
    for _ in range(abs(count)):
        today += timedelta(days=1 if count > 0 else -1)
        while today.weekday() > _FRIDAY:
            today += timedelta(days=1 if count > 0 else -1)
    return today


def _period(match: re.Match[str], today: date, future: bool) -> date | None:
    unit = match["unit"] or grouped("dates.short_periods")[match["short"]]
    if not (match["edge"] or match["which"] or match["short"]):
        return None
    step = _STEPS.get(match["which"], 0)
    if unit in _MONTHS_IN:
        length = _MONTHS_IN[unit]
        months = step * length - (today.month - 1) % length
        first, last = _month_start(today, months), _month_end(today, months + length - 1)
    else:
        monday = today + timedelta(days=7 * step - today.weekday())
        span = (5, 6) if unit == "weekend" else (0, _FRIDAY)
        first, last = (monday + timedelta(days=days) for days in span)
    day = _within(first, last, match["edge"], future and step >= 0)
    if step == 0 and (day < today if future else day > today):
        return day - timedelta(days=7) if unit == "weekend" else today
    return day


def _named_period(match: re.Match[str], today: date, future: bool) -> date:
    if match["whole_year"]:
        year = int(match["whole_year"])
        return _within(date(year, 1, 1), date(year, 12, 31), match["edge"], future)
    length = 3 if match["quarter"] else 1
    month = int(match["quarter"]) * 3 - 2 if match["quarter"] else month_number(match["month"]) or 0
    step = int(month + length <= today.month) if future else -int(month > today.month)
    first = date(int(match["year"] or today.year + step), month, 1)
    return _within(first, _month_end(first, length - 1), match["edge"], future)


def _within(first: date, last: date, edge: str | None, future: bool) -> date:
    place = grouped("dates.edges").get(edge or "", "end" if future else "start")
    return {"start": first, "middle": first + (last - first) / 2, "end": last}[place]


def _month_start(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _month_end(day: date, months: int) -> date:
    return _month_start(day, months + 1) - timedelta(days=1)


_FORMS: tuple[tuple[str, Callable[[re.Match[str], date, bool], date | None]], ...] = (
    ("iso", _day_and_month),
    ("day_first", _day_and_month),
    ("month_first", _day_and_month),
    ("numeric", _numeric),
    ("day_of_month", _day_of_month),
    ("near_day", _near_day),
    ("weekday", _weekday),
    ("distance", _distance),
    ("period", _period),
    ("named_period", _named_period),
)
