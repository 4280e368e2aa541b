"""Rewriting the tables of markup languages as a line for each row, with a bar before each cell.

Every character keeps its position, so what is found in the result can be masked in the original.
"""

import re
from collections.abc import Callable

_HTML_PART = re.compile(r"<(/?[a-z]\w{0,12})(?:[\s/][^<>]{0,500}+)?>|&nbsp;|[\r\n|]", re.I)
_HTML_SIGNS = {"table": "\n.\n", "/table": "\n.\n", "tr": "\n", "td": "|", "th": "|", "dt": "\n|", "dd": "|"}
_ASCIIDOC_BAR = re.compile(r"(?<=\s)\|")


def with_bars(text: str) -> str:
    for pattern, rewrite in _TABLES:
        text = pattern.sub(rewrite, text)
    return text


def _html(table: re.Match[str]) -> str:
    def sign(part: re.Match[str]) -> str:
        return "¦" if part[0] == "|" else _HTML_SIGNS.get((part[1] or "").lower(), "").ljust(len(part[0]))

    return _HTML_PART.sub(sign, table[0])


def _asciidoc(table: re.Match[str]) -> str:
    """Cells may stand on any lines. The first line, or else the first paragraph, tells a row's length."""
    heading = table[0].strip().replace("\r", "").partition("\n\n")[0]
    width = heading.partition("\n")[0].count("|")
    if width < 2:
        width = max(heading.count("|"), 1)
    cells = _ASCIIDOC_BAR.split(table[0].replace("\n", " "))
    return "|".join(
        cell if at % width or at == len(cells) - 1 else cell[:-1] + "\n" for at, cell in enumerate(cells)
    )


def _by_signs(row: str, cell: str) -> Callable[[re.Match[str]], str]:
    """For a table in which one sign begins a row and another a cell."""
    parts = re.compile(rf"(?P<row>{row})|{cell}")

    def sign(part: re.Match[str]) -> str:
        return ("\n|" if part["row"] else "|").ljust(len(part[0]))

    return lambda table: parts.sub(sign, table[0])


_TABLES = [
    (re.compile(r"<(?:table|dl)\b(?:[^<]++|<(?!/(?:table|dl)>))*+(?:</\w++>)?", re.I), _html),
    (re.compile(r"(?<=\|===)\r?\n\s*+\|(?!=)(?:[^\n]++|\n(?!\|===))*+"), _asciidoc),
    # MediaWiki
    (
        re.compile(r"\{\|(?<![^\n]..)(?:[^\n]++|\n(?!\|\}))*+"),
        _by_signs(r"(?:\A[^\n]*+|\n\|[-+][^\n]*+){1,3}+\n[|!]", r"\n[|!]|\|\||!!"),
    ),
    # The heading of a table in Jira or Confluence
    (re.compile(r"\|\|(?<![^\n]..)[^\n]*+"), _by_signs(r"(?!)", r"\|\|")),
    # reStructuredText
    (
        re.compile(r"\.\. list-table::(?:[^\n]++|\n(?!\S))*+"),
        _by_signs(r"\n[ \t]++\* ++-", r"\n[ \t]++-(?!\S)"),
    ),
    (re.compile(r"\.\. csv-table::(?:[^\n]++|\n(?!\S))*+"), _by_signs(r"\n\s++(?::header:)?", ",")),
]
