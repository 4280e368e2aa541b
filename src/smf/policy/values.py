"""Telling whether what stands beside or under a label is the secret that the label announces."""

import re
from collections.abc import Iterator

from smf.domain.secret_labels import PASSWORD
from smf.policy import checks
from smf.policy.checks import Span

_REMARK = re.compile(
    r"(?i)\b(?:the|an?|in|is|are|was|be|to|of|for|from|on|at|by|as|or|and|if|it|not|no|see|ask|same|via|with|must"
    r"|should|will|sent|stored|set|your|our|we|i|you|only|min|max|characters?|chars|vault|manager|tbd)\b"
)
_CODE_SIGN = re.compile(r"\w[(\[]|[{}]|=>|->|\s[=|?]\s")
_TOKEN = re.compile(r"[^\s#()\[\]\"][^\s()\[\]\"]{7,}")
_PHRASE = re.compile(r"\w[^\s()]{0,40}+(?: [^\s()]{1,40}+){1,7}|(?!\S*://)(?=\S*\d)(?=\S*[A-Za-z])\S{6,100}")
_WRAPPING = " \t\r\n\"'`“”‘’"
_NUMBER_LENGTHS = {"pin": (4, 8), "card code": (3, 4), "card number": (13, 19)}
_SHOWN_AS = {"short password": PASSWORD, "pin": PASSWORD, "token": "credential"}


def value_spans(kind: str, value: str, start: int = 0, *, is_sure: bool = True) -> Iterator[Span]:
    """Where the label may belong to something else, only what does not look like a word is a secret."""
    start, value = unwrapped(start, value)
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
    is_odd = checks.not_a_name(word) and (kind == "credential" or re.search(r"\w[!#$%^&*]\w", word))
    return bool(checks.random(word) or (is_sure and is_odd))


def _is_passphrase(value: str) -> bool:
    is_words = len(value) < 100 and re.fullmatch(r"[a-z]+(?: [a-z\d]+){2,7}", value)
    return bool(is_words and not _REMARK.search(value))


def unwrapped(start: int, value: str) -> tuple[int, str]:
    """Without the quotes, backticks or bold type around it."""
    bare = value.strip(_WRAPPING)
    if quoted := re.match(
        r"""\s*+(["'`]|\*\*|<code>)(.+?)\\?(?:\1|</code>)[],;.}]{0,3}\s*+$""", value[:5000]
    ):
        bare = quoted[2].strip(_WRAPPING)
    return start + value.find(bare), bare


def is_phrase(value: str) -> bool:
    """A column of passwords holds little else, so there any words count that are not a remark."""
    return bool(_PHRASE.fullmatch(value)) and not _REMARK.search(value) and checks.is_value(value)
