"""Telling that a short label, such as a column's heading or an XML element's name, announces a secret."""

import re
from functools import lru_cache

LONGEST_LABEL = 60
PASSWORD = "password"

# `policy/labelled.py` knows what a value must look like under each of these.
_LABELS = {
    PASSWORD: r"pass ?(?:word|wd|wort|phrase|code)|pwd|kennwort|mot de passe|contraseña|senha|wachtwoord"
    r"|пароль|密码|パスワード|psk|pre shared key",
    "short password": r"pass|pw",
    "pin": r"pin(?: code| number)?",
    "credential": r"(?:api|access|secret|private|auth|signing|encryption|licen[cs]e|master|app|client|service"
    r"|account|subscription|product|recovery|consumer|refresh|session|bearer|bot|webhook)"
    r" ?(?:key|token|secret)",
    "token": r"token|secret|credential|authorization",
    "card number": r"(?:credit|debit) card(?: number| no)?|card (?:number|no)",
    "card code": r"cv[vc]|card security code",
    "account number": r"iban|(?:account|acct|routing) (?:number|no)|bank account|sort code",
    "government id": r"ssn|(?:social security|passport|national (?:insurance|id)|tax id|drivers? licen[cs]e)"
    r"(?: number| no)?",
}
_LABEL = re.compile(
    r"(?:\w+ ){0,4}?(?:"
    + "|".join(f"({words})" for words in _LABELS.values())
    + r")s?(?: (?:value|\d+|prod|production|staging|dev|test)| (?:for|of)(?: \w+){1,3})?"
)
# `Reset password` names a task and `Has password` a setting.
_ABOUT_ONE = re.compile(
    r"\b(?:reset|change|changing|forgot|forgotten|rotate|update|set|store|share|send|check|fix|add|remove|use|uses"
    r"|ask|enter|require[sd]?|needs?|ha[sv]e?|is|no|without|with|the|a|an|show|hide|allow|enable|max|min|total"
    r"|input|output|num|masked)\b"
)
_ASIDE = re.compile(r"\([^()]*\)|^\w+:(?=\w)|['’]s\b")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")


def announced_by(label: str) -> str | None:
    """Which kind of secret, if any. `DB_PASSWORD`, `**Wi-Fi password:**` and `apiKey (prod)` all name one."""
    return _announced_by(label) if len(label := label.strip()) <= LONGEST_LABEL else None


@lru_cache(maxsize=4096)
def _announced_by(label: str) -> str | None:
    label = _ASIDE.sub(" ", label)
    if re.search(r"[(=\[]", label):
        return None
    words = " ".join(_WORD.findall(label)).lower()
    # `STRIPE_KEY` is a setting, while `Key` and `sort_key` are only names.
    found = _LABEL.fullmatch(
        "secret" if re.fullmatch(r"\W*[A-Z\d_]+_KEY\W*", label) and "api" not in words else words
    )
    if not found or _ABOUT_ONE.search(words[: found.start(found.lastindex or 0)]):
        return None
    return list(_LABELS)[(found.lastindex or 1) - 1]
