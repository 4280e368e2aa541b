"""Finding secrets by the label that a layout gives them: a table's column or row, an element, a field."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from smf.domain.secret_labels import PASSWORD, announced_by
from smf.policy import checks
from smf.policy.checks import Span

_CUES = (
    "pass", "pw", "psk", "pin", "key", "token", "secret", "credential", "authorization", "card", "cvv",
    "cvc", "iban", "account", "acct", "routing", "sort code", "ssn", "social", "national", "tax", "licen",
    "kennwort", "contraseña", "senha", "wachtwoord", "пароль", "密码", "パスワード",
)  # fmt: skip
_NAME = r"(?P<label>[\w .:/-]{2,60}+)"
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        # <password>…</password>
        r"<(?P<label>[\w.:-]{2,60}+)(?:\s[^<>]{0,300}+)?>\s*+(?:<value>|<!\[CDATA\[)?"
        r"(?P<value>[^<\n]{1,4000}?)(?:\]\]>)?\s{0,40}+</",
        r"&lt;(?P<label>[\w.:-]{2,60}+)&gt;(?P<value>[^&\n]{1,4000}+)&lt;/",
        # <b>Password:</b> …
        r">(?P<label>[\w -]{2,60}+)(?::</\w{1,6}>|</\w{1,6}>:)\s{0,3}+"
        r"(?:<\w{1,6}>)?(?P<value>[^<\n]{1,4000}+)",
        # A block of YAML
        r"(?m)^[ \t-]*+(?P<label>[\w.-]{2,60}+): [|>][+-]?\r?\n[ \t]++(?P<value>\S++)",
        # <add key="Password" value="…"/>, {"name": "DB_PASSWORD", "value": "…"} and the same in YAML
        rf"""(?i)\b(?:name|key|id)\\?["']?[ \t]?[:=][ \t]?\\?["']?{_NAME}\\?["']?,?\s{{1,40}}+\\?["']?"""
        r"""(?:value|content)\\?["']?[ \t]?[:=][ \t]?\\?"""
        r"""(?P<value>"[^"\n]{1,4000}+"|'[^'\n]{1,4000}+'|\S++)""",
        # <property name="password">…</property>
        rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,100}}+>\s*+(?:<value>)?(?P<value>[^<>\n]{{1,4000}}+)</""",
        # <key>Password</key><string>…</string>
        rf"<(?:name|key)>{_NAME}</(?:name|key)>\s*+<(?:value|string)>(?P<value>[^<\n]{{1,4000}}+)</",
        # A line of its own, as in a list, a form, or the headers of a mail or a request
        r"(?m)^[ \t>*+•-]*+(?P<label>[^\s:=：|][^\n:=：|]{1,60}+)(?:[:：][*_`]{0,2}+|=)"
        r"[ \t]*+(?P<value>\S[^\n]*+)",
    )
]
_ALONE = re.compile(
    r"(?m)^[ \t>#*-]*+(?P<label>[^\n|,\"]{2,60}+)\n"
    r"(?=[ \t\r\n>:]{0,20}+(?:```\w*\s++)?(?P<value>\S++)[ \t\r]*+$)"
)

_QUOTED = r""" *+"(?:[^"]|"")*+" *+"""
_CELLS = {
    "|": re.compile(r"(?:^|(?<=\|))(?:\\\||[^|])*+"),
    "│": re.compile(r"(?:^|(?<=│))[^│]*+"),
    "\t": re.compile(r"(?:^|(?<=\t))[^\t]*+"),
    ",": re.compile(rf"(?:^|(?<=,))(?:{_QUOTED}|[^,]*+)"),
    ";": re.compile(rf"(?:^|(?<=;))(?:{_QUOTED}|[^;]*+)"),
    "  ": re.compile(r"\S++(?: \S++)*+"),
    " ": re.compile(r"\S++"),
}
_RULE = re.compile(r"[\s|:+=>─┼├┤-]*+")
_FIELD = re.compile(
    r"(?i)\W*(?:user(?: ?name| ?id)?|login|account|e-?mail|name|host(?:name)?|server|url|site|service"
    r"|system|port|database|db|env(?:ironment)?|role|notes?|comments?|description|owner|type|id|ssid|network"
    r"|expires|status)\W*"
)
_USER = re.compile(r"(?i)\W*(?:user(?: ?name)?|login)\W*")
_REMARK = re.compile(
    r"(?i)\b(?:the|an?|in|is|are|was|be|to|of|for|from|on|at|by|as|or|and|if|it|not|no|see|ask|same|via|with|must"
    r"|should|will|sent|stored|set|your|our|we|i|you|only|min|max|characters?|chars|vault|manager|tbd)\b"
)
_CODE_SIGN = re.compile(r"\w[(\[]|[{}]|=>|->|\s[=|?]\s")
_MOST_SHIFT, _MOST_BARE_COLUMNS = 5, 8
_TOKEN = re.compile(r"[^\s#()\[\]\"][^\s()\[\]\"]{7,}")
_PHRASE = re.compile(r"\w[^\s()]{0,40}+(?: [^\s()]{1,40}+){1,7}|(?!\S*://)(?=\S*\d)(?=\S*[A-Za-z])\S{6,100}")
_WRAPPING = " \t\r\n\"'`“”‘’"
_NUMBER_LENGTHS = {"pin": (4, 8), "card code": (3, 4), "card number": (13, 19)}
_SHOWN_AS = {"short password": PASSWORD, "pin": PASSWORD, "token": "credential"}


class _Cell(NamedTuple):
    start: int
    text: str


def find(text: str, lowered: str) -> Iterator[Span]:
    cues = [cue for cue in _CUES if cue in lowered]
    if not cues:
        return
    for pattern in _PAIRS:
        for pair in pattern.finditer(text):
            if kind := announced_by(pair["label"]):
                yield from value_spans(kind, pair["value"], pair.start("value"))
    for pair in _ALONE.finditer(text):
        if kind := announced_by(pair["label"]):
            yield from value_spans(kind, pair["value"], pair.start("value"), is_sure=False)
    if "\n" in text or "|" in text:
        lines = [_Cell(line.start(), line[0]) for line in re.finditer(r"(?m)^.*", text)]
        cued = {at for at, line in enumerate(lowered.split("\n")) if any(map(line.__contains__, cues))}
        for gap in _CELLS:
            if gap in text:
                yield from _in_tables(lines, cued, gap)


def value_spans(kind: str, value: str, start: int = 0, *, is_sure: bool = True) -> Iterator[Span]:
    """Where the label may belong to something else, only what does not look like a word is a secret."""
    start, value = _unwrapped(start, value)
    shown, words = _SHOWN_AS.get(kind, kind), value.split()
    if not words or value.startswith("[masked "):
        return
    if kind in ("pin", "card code", "card number", "account number", "government id"):
        fewest, most = _NUMBER_LENGTHS.get(kind, (6, 32))
        is_number = re.fullmatch(r"[A-Z\d][A-Z\d .-]{1,40}" if most == 32 else r"[\d -]+", value)
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", value)
        if is_number and not is_date and fewest <= sum(map(str.isdigit, value)) <= most:
            yield Span(start, start + len(value), shown)
    elif len(words) == 1:
        if _is_secret(kind, value, is_sure):
            yield Span(start, start + len(value), shown)
    elif kind == PASSWORD and is_sure and _is_passphrase(value):
        yield Span(start, start + len(value), shown)
    elif len(words) == 3 and words[1] == "/":
        yield from value_spans(PASSWORD, words[2], start + len(value) - len(words[2]), is_sure=False)
    elif not _CODE_SIGN.search(value):
        # What follows the secret is a remark, such as "(rotated monthly)".
        is_set_off = words[1].startswith(("(", "#")) or words[1] in ("-", "–", "—", "//")
        yield from value_spans(kind, words[0].rstrip(",;"), start, is_sure=is_sure and is_set_off)


def _is_secret(kind: str, word: str, is_sure: bool) -> bool:
    if kind == PASSWORD:
        check = checks.plain_password if is_sure else checks.odd_password
        return len(word) > 2 and any(map(str.isalnum, word)) and bool(check(word))
    if kind == "short password":
        return bool(checks.mixed_password(word))
    if not _TOKEN.fullmatch(word) or not checks.plain_password(word):
        return False
    return bool(checks.random(word) or (kind == "credential" and is_sure and checks.not_a_name(word)))


def _is_passphrase(value: str) -> bool:
    is_words = len(value) < 100 and re.fullmatch(r"[a-z]+(?: [a-z\d]+){2,7}", value)
    return bool(is_words and not _REMARK.search(value))


def _unwrapped(start: int, value: str) -> tuple[int, str]:
    """Without the quotes, backticks or bold type around it."""
    bare = value.strip(_WRAPPING)
    if quoted := re.match(r"""\s*+(["'`]|\*\*|<code>)(.+?)\\?(?:\1|</code>)[,;.]?\s*+$""", value[:5000]):
        bare = quoted[2].strip(_WRAPPING)
    return start + value.find(bare), bare


def _in_tables(lines: list[_Cell], cued: set[int], gap: str) -> Iterator[Span]:
    """A label names the cells to its right, or, in the first row of a table, those below it."""
    columns: dict[int, str] = {}
    width = rows = 0
    for at, line in enumerate(lines):
        if gap not in line.text.strip(" "):
            if not line.text.strip() or not _RULE.fullmatch(line.text):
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
        labels = {place: kind for place, cell in enumerate(cells) if (kind := announced_by(cell.text))}
        if not (labels or columns):
            continue
        is_ruled = (
            at + 1 < len(lines) and "--" in (below := lines[at + 1].text) and bool(_RULE.fullmatch(below))
        )
        fields = sum(bool(_FIELD.fullmatch(cell.text.strip()[:40])) for cell in cells)
        beside = [] if gap == " " else list(_beside(cells, labels, is_sure and rows > 1 and not is_ruled))
        if labels and not beside and _heads_table(cells, gap, is_ruled or (rows == 1 and is_sure), fields):
            columns, width = labels, len(cells)
            if any(_USER.fullmatch(cell.text.strip()[:40]) for cell in cells):
                columns = {at: PASSWORD if kind == "short password" else kind for at, kind in labels.items()}
            if not (is_ruled or fields) and is_sure and _names_fields(lines, at + 1, gap, min(labels)):
                columns, beside = {}, list(_beside(cells, labels, True))
        else:
            yield from _below(cells, columns, width, is_sure)
        yield from beside


def _cells(line: _Cell, gap: str) -> list[_Cell]:
    return [_Cell(line.start + cell.start(), cell[0]) for cell in _CELLS[gap].finditer(line.text)]


def _heads_table(cells: list[_Cell], gap: str, is_first: bool, fields: int) -> bool:
    if gap == " ":
        return 2 * fields >= len(cells) - 1 and fields > 0
    is_terse = all(len(cell.text.split()) < 5 for cell in cells)
    return (is_first and gap in "|│\t") or (is_terse and (is_first or fields > 0))


def _names_fields(lines: list[_Cell], at: int, gap: str, column: int) -> bool:
    """Whether the next row has a name in this column too, so that the table is a list of names and values."""
    cells = _cells(lines[at], gap) if at < len(lines) else []
    return column >= len(cells) or bool(_FIELD.fullmatch(cells[column].text.strip()[:40]))


def _beside(cells: list[_Cell], labels: dict[int, str], is_sure: bool) -> Iterator[Span]:
    kind = None
    for place, cell in enumerate(cells):
        if place in labels or _FIELD.fullmatch(cell.text.strip()[:40]):
            kind = labels.get(place)
        elif kind:
            yield from value_spans(kind, cell.text, cell.start, is_sure=is_sure and place - 1 in labels)


def _below(cells: list[_Cell], columns: dict[int, str], width: int, is_sure: bool) -> Iterator[Span]:
    """Merged cells, and cells that hold the separator, shift a row against its header."""
    extra = len(cells) - width
    if abs(extra) > (_MOST_SHIFT if is_sure else 0):
        return
    for column, kind in columns.items():
        for place in range(max(0, column + min(extra, 0)), min(len(cells), column + max(extra, 0) + 1)):
            start, value = _unwrapped(cells[place].start, cells[place].text)
            found = list(value_spans(kind, value, start, is_sure=is_sure and not extra))
            # A column of passwords holds little else, so there any words count that are not a remark.
            is_phrase = kind == PASSWORD and is_sure and not extra and _PHRASE.fullmatch(value)
            if is_phrase and not found and not _REMARK.search(value) and checks.is_value(value):
                found = [Span(start, start + len(value), kind)]
            yield from found
