"""Finding secrets in tables, by the label of their column or their row."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smf.domain.secret_labels import PASSWORD, announced_by, names_plain_field
from smf.policy.checks import Span
from smf.policy.table_markup import with_bars
from smf.policy.values import is_phrase, unwrapped, value_spans

_QUOTED = r""" *+"(?:[^"]|"")*+" *+"""
_CELLS = {
    "|": re.compile(r"(?:^|(?<=\|))(?:\\\||[^|])*+"),
    "│": re.compile(r"(?:^|(?<=│))[^│]*+"),
    "\t": re.compile(r"(?:^|(?<=\t))[^\t]*+"),
    ",": re.compile(rf"(?:^|(?<=,))(?:{_QUOTED}(?!:)|[^,]*+)"),
    ";": re.compile(rf"(?:^|(?<=;))(?:{_QUOTED}|[^;]*+)"),
    "  ": re.compile(r"\S++(?: \S++)*+"),
    " ": re.compile(r"\S++"),
}
_RULE = re.compile(r"[\s|:+=>─┼├┤-]*+")
_USER = re.compile(r"(?i)\W*(?:user(?: ?name)?|login)\W*")
_WIRELESS = re.compile(r"(?i)\W*(?:ssid|wi-?fi|wlan)(?: n\w+)?\W*")
_MOST_SHIFT, _MOST_BARE_COLUMNS = 5, 12


class _Cell(NamedTuple):
    start: int
    text: str


def find(text: str, cues: Sequence[str]) -> Iterator[Span]:
    """`cues` are words of which each label has one."""
    text = with_bars(text)
    lines = [_Cell(line.start(), line[0]) for line in re.finditer(r"(?m)^.*", text)]
    cued = {at for at, line in enumerate(text.lower().split("\n")) if any(map(line.__contains__, cues))}
    for gap in _CELLS if len(lines) > 1 or "|" in text else ():
        if gap in text:
            yield from _in_tables(lines, cued, gap)


def _in_tables(lines: list[_Cell], cued: set[int], gap: str) -> Iterator[Span]:
    """A label names the cells to its right, or, in the first row of a table, those below it."""
    columns: dict[int, str] = {}
    width = rows = 0
    is_apart = False
    for at, line in enumerate(lines):
        if not _may_be_row(line.text, gap):
            if not line.text.strip():
                # Text from a PDF may have a blank line after each row, but so may the end of a table.
                is_apart, rows = True, 0
            elif not _RULE.fullmatch(line.text):
                columns, rows = {}, 0
            continue
        rows += 1
        is_prose = gap == " " and line.text.count(" ") > _MOST_BARE_COLUMNS
        if is_prose:
            columns = {}
        if is_prose or not (columns or at in cued) or _RULE.fullmatch(line.text):
            continue
        cells = _cells(line, gap)
        # Prose has commas and spaces too, so there a plain word is never taken for a secret.
        is_sure = gap != " " and not (gap in ",;" and any(cell.text.startswith(" ") for cell in cells))
        labels = _labels(cells)
        if not (labels or columns):
            continue
        is_ruled = (
            at + 1 < len(lines) and "--" in (below := lines[at + 1].text) and bool(_RULE.fullmatch(below))
        )
        fields = sum(names_plain_field(cell.text) for cell in cells)
        beside = [] if gap == " " else list(_beside(cells, labels, is_sure and rows > 1 and not is_ruled))
        if labels and not beside and _heads_table(cells, gap, is_ruled or (rows == 1 and is_sure), fields):
            columns, width, is_apart = labels, len(cells), False
            if any(_USER.fullmatch(cell.text.strip()[:40]) for cell in cells):
                columns = {at: PASSWORD if kind == "short password" else kind for at, kind in labels.items()}
            if not (is_ruled or fields) and is_sure and _names_fields(lines, at + 1, gap, min(labels)):
                columns, beside = {}, list(_beside(cells, labels, True))
        elif abs(len(cells) - width) <= (_MOST_SHIFT if (is_sure or gap == " ") and not is_apart else 0):
            yield from _below(cells, columns, width, is_sure and not is_apart)
        elif is_apart:
            columns = {}
        yield from beside


def _may_be_row(line: str, gap: str) -> bool:
    """A row of bars has spaces too, and a line of JSON has commas."""
    opening = line.lstrip()[:2]
    is_other = (gap.startswith(" ") and opening.startswith("|")) or (gap == "," and opening == '{"')
    return gap in line.strip(" ") and not is_other


def _cells(line: _Cell, gap: str) -> list[_Cell]:
    return [_Cell(line.start + cell.start(), cell[0]) for cell in _CELLS[gap].finditer(line.text)]


def _labels(cells: list[_Cell]) -> dict[int, str]:
    labels = {place: kind for place, cell in enumerate(cells) if (kind := announced_by(cell.text))}
    keys = [place for place, cell in enumerate(cells) if cell.text.strip(" *").lower() == "key"]
    if keys and any(_WIRELESS.fullmatch(cell.text.strip()[:40]) for cell in cells):
        labels |= dict.fromkeys(keys, PASSWORD)
    return labels


def _heads_table(cells: list[_Cell], gap: str, is_first: bool, fields: int) -> bool:
    if gap == " ":
        return fields > 0 and (2 * fields >= len(cells) - 1 or all(cell.text[0].isupper() for cell in cells))
    is_terse = all(len(cell.text.split()) < 5 for cell in cells)
    return (is_first and gap in "|│\t") or (is_terse and (is_first or fields > 0))


def _names_fields(lines: list[_Cell], at: int, gap: str, column: int) -> bool:
    """Whether the next row has a name in this column too, so that the table is a list of names and values."""
    cells = _cells(lines[at], gap) if at < len(lines) else []
    return column >= len(cells) or names_plain_field(cells[column].text)


def _beside(cells: list[_Cell], labels: dict[int, str], is_sure: bool) -> Iterator[Span]:
    kind = None
    for place, cell in enumerate(cells):
        if place in labels or names_plain_field(cell.text):
            kind = labels.get(place)
        elif kind:
            yield from value_spans(kind, cell.text, cell.start, is_sure=is_sure and place - 1 in labels)


def _below(cells: list[_Cell], columns: dict[int, str], width: int, is_sure: bool) -> Iterator[Span]:
    """Merged cells, and cells that hold the separator, shift a row against its header."""
    extra = len(cells) - width
    for column, kind in columns.items():
        for place in range(max(0, column + min(extra, 0)), min(len(cells), column + max(extra, 0) + 1)):
            start, value = unwrapped(cells[place].start, cells[place].text)
            found = list(value_spans(kind, value, start, is_sure=is_sure and not extra))
            if not found and kind == PASSWORD and is_sure and not extra and is_phrase(value):
                found = [Span(start, start + len(value), kind)]
            yield from found
