"""Telling drafts, trash and spam from mail that was sent and kept, by what its mail program noted."""

import csv
import re
from collections.abc import Iterator, Mapping

from smf.domain.names import name_key
from smf.domain.sources import Origin
from smf.sources.vocabulary import WORDS

DRAFT, TRASH, SPAM = "drafts", "trash", "spam"

_NAMES = {name: status for status in (DRAFT, TRASH, SPAM) for name in WORDS["mail"][status]}
_MAILDIR_FLAGS = re.compile(r"[:;!]2,([A-Za-z]*)$")
_BITS = (
    ("x-mozilla-status", 0x8, TRASH),
    ("x-mozilla-status2", 0x200000, TRASH),
    ("x-evolution", 0x2, TRASH),
    ("x-evolution", 0x4, DRAFT),
    ("x-evolution", 0x80, SPAM),
)
_HEX = re.compile(r"(?:[0-9a-f]{8}-)?([0-9a-f]{4,8})\b", re.I)
_KEYWORD_HEADERS = ("x-gmail-labels", "x-gm-labels", "x-keywords", "x-mozilla-keys")
_KEYWORD_PREFIX = re.compile(r"^(?:\[[^\]]*\]/|(?:imap_)?[$\\]*)")
_MAILBOX_SUFFIX = re.compile(r"\.(?:mbox|mbx|sbd|txt)$|^\.(?:inbox\.)?")


def status_of(headers: Mapping[str, str], origin: Origin, is_mailbox: bool) -> str | None:
    """`headers` are decoded, under lower-case names. `is_mailbox` says that the file is a folder of mail."""
    return next(_signs(headers, origin, is_mailbox), None)


def _signs(headers: Mapping[str, str], origin: Origin, is_mailbox: bool) -> Iterator[str]:
    for name, bit, status in _BITS:
        if (flags := _HEX.match(headers.get(name, ""))) and int(flags[1], 16) & bit:
            yield status
    # The same two letters mean opposite things in a Maildir and in an mbox.
    maildir = _MAILDIR_FLAGS.search(origin.name)
    for letters, draft, trash in (
        (maildir[1] if maildir else "", "D", "T"),
        (headers.get("x-status", ""), "T", "D"),
    ):
        if re.fullmatch(r"[A-Z]*[a-z]*", letters) and len(letters) < 33:
            yield from (status for letter, status in ((trash, TRASH), (draft, DRAFT)) if letter in letters)
    if "x-mozilla-draft-info" in headers or headers.get("x-unsent") == "1":
        yield DRAFT
    keywords = set(_keywords(headers))
    if keywords & {"draft", "drafts"}:
        yield DRAFT
    # Someone may file received mail under a word for drafts, but a real draft has passed no server.
    is_delivered = "received" in headers
    if "mail-draft" in headers.get("x-uniform-type-identifier", "") and not is_delivered:
        yield DRAFT
    for name in (*sorted(keywords), *_folders(origin, is_mailbox)):
        if name in _NAMES and not (_NAMES[name] == DRAFT and is_delivered):
            yield _NAMES[name]
    verdict = headers.get("x-spam-flag") or headers.get("x-spam-status", "")
    is_cleared = "x-gmail-labels" in headers or keywords & {"nonjunk", "notjunk"}
    if verdict.lower().startswith("yes") and not is_cleared:
        yield SPAM


def _keywords(headers: Mapping[str, str]) -> Iterator[str]:
    for header in _KEYWORD_HEADERS:
        value = headers.get(header, "")
        has_commas = "," in value or header == "x-gmail-labels"
        for label in next(csv.reader([value], skipinitialspace=True)) if has_commas else value.split():
            yield _KEYWORD_PREFIX.sub("", name_key(label))


def _folders(origin: Origin, is_mailbox: bool) -> Iterator[str]:
    """The mail folder that holds it, and those above it that the import walked through."""
    *above, file = origin.name.split("/")
    held_in = origin.place.split("/")[-3:-1]
    if held_in[-1:] in (["cur"], ["new"]) or (file == "mbox" and held_in):
        above.append(held_in[-1] if file == "mbox" else held_in[0])
    for name in (*above, file) if is_mailbox else above:
        yield _MAILBOX_SUFFIX.sub("", name_key(name))
