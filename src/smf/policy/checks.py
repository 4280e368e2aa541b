"""Telling a secret from a look-alike. Each check returns how much of the candidate to mask, or 0."""

import re
from collections.abc import Callable
from typing import NamedTuple

_PLACEHOLDER = r"(?i)\[masked.*|[$%<{\[].*[>}\]%)]|\$[a-z_]\w*|\{\{.*|\$[{(].*|[*x.•…_-]+|your[_ -].*"
_CODE = r"[A-Za-z_][\w.]*[(\[].*|[a-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|(?:https?://|[~.]*/).*"
_NOT_A_VALUE = (
    r"(?i)(?:none|null|nil|true|false|yes|str|string|text|bytes|required|optional|redacted|hidden|unknown"
    r"|unchanged|changed|reset|expired|missing|empty|todo|tbd|n/a|done|no|same|blank|default|unset|enabled"
    r"|disabled|sso|oauth2?|1password|bitwarden|lastpass|keepass|vault|keychain|varchar|\w*passw(?:or)?d|pwd)[,.;:)]*"
)
_NAMES_SOMETHING_ELSE = (
    r"(?i)(?:sha|md|aes|rsa|argon|pbkdf|base|utf|oauth|v)-?[\d.]+\w{0,2}|1password|[a-z]+-\d+|\d+[+-][a-z-]*"
    r"|\d{4}-\d\d-\d\d|\d+(?:st|nd|rd|th|px|ms|chars?|days?|min)|[^@]+@[\w-]+\.[a-z.]+|#\d+"
)
_CARD_ISSUER = (
    r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|35|6\d)\d{14}|(?:62|35)\d{15,17}|3[47]\d{13}|3[068]\d{12}"
)
_SHORTEST_IBAN = 15


class Span(NamedTuple):
    start: int
    end: int
    kind: str


def not_placeholder(text: str) -> int:
    return 0 if re.fullmatch(_PLACEHOLDER, text) else len(text)


def not_words(text: str) -> int:
    """Issued tokens mix letters with digits or capitals; `sk-learn-compatible-models` does not."""
    is_words = re.fullmatch(r"[A-Z]?[a-z]{1,15}(?:[_./-][a-z]{1,15})*|[A-Z]+(?:_[A-Z]+)+", text)
    return 0 if is_words else not_placeholder(text)


def is_value(text: str) -> bool:
    return bool(not_placeholder(text)) and not re.fullmatch(_NOT_A_VALUE, text)


def plain_password(text: str) -> int:
    return len(text) if is_value(text) and not re.fullmatch(_CODE, text) else 0


def odd_password(text: str) -> int:
    is_odd = re.search(r"\d|\w[!@#$%^&*+]+\w", text) and not re.fullmatch(_NAMES_SOMETHING_ELSE, text)
    return plain_password(text) if is_odd and len(text) > 4 else 0


def mixed_password(text: str) -> int:
    """After a word as common as `pass`, a count or the name of a test is no password."""
    is_mixed = re.search(r"[A-Za-z]", text) and not re.match(r"(?i)test|[\d.]+[a-z%]{0,3}$|\S*::", text)
    return odd_password(text) if is_mixed else 0


def not_a_name(text: str) -> int:
    """Neither words nor an identifier, a file or an address."""
    is_name = _reads_as_words(text) and not text.islower()
    return 0 if is_name or not re.fullmatch(r"[\w+/=~!@#$%^&*-]+", text, re.ASCII) else not_words(text)


def random(text: str) -> int:
    """Made by a machine: letters with digits, or a long run that keeps changing case."""
    if re.fullmatch(_NAMES_SOMETHING_ELSE, text) or re.fullmatch(r"[\w./-]+\.[a-z]{2,4}", text):
        return 0
    mixed = re.search(r"[A-Za-z]", text) and len(re.findall(r"\d", text)) >= 2
    shifting = (
        len(text) >= 20
        and len(re.findall(r"[a-z][A-Z]", text)) >= len(text) / 8
        and not _reads_as_words(text)
    )
    long_run = re.search(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20}", text[:200])
    return not_placeholder(text) if mixed or shifting or long_run else 0


def _reads_as_words(text: str) -> bool:
    return bool(re.fullmatch(r"(?:[A-Z]?[a-z]{2,}+[_./-]?)+", text))


def card(text: str) -> int:
    digits = re.sub(r"\D", "", text)
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return len(text) if re.fullmatch(_CARD_ISSUER, digits) and sum(doubled) % 10 == 0 else 0


def iban(text: str) -> int:
    """A word in capitals after the number looks like one more group, so shorter readings are tried."""
    if re.fullmatch(r"[0-9a-f]+", text):
        return 0
    while len(compact := text.replace(" ", "")) >= _SHORTEST_IBAN:
        if int("".join(str(int(sign, 36)) for sign in compact[4:] + compact[:4])) % 97 == 1:
            return len(text)
        text = text.rpartition(" ")[0]
    return 0


def national_id(text: str) -> int:
    """The CPF's punctuation is telling enough; a Chinese number must pass ISO 7064 MOD 11-2."""
    if "." in text:
        return len(text)
    values = (10 if sign == "X" else int(sign) for sign in reversed(text))
    return len(text) if sum(value << place for place, value in enumerate(values)) % 11 == 1 else 0


CHECKS: dict[str, Callable[[str], int]] = {
    check.__name__: check
    for check in (
        not_placeholder, not_words, plain_password, odd_password, mixed_password, random,
        card, iban, national_id,
    )
}  # fmt: skip
