"""One mail message, from its bytes to its sender, time and text."""

import re
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from typing import Any

from smf.domain.errors import BadInput
from smf.domain.names import well_formed
from smf.domain.sections import tags_in
from smf.domain.sources import Origin
from smf.domain.times import normalise
from smf.sources import encoding
from smf.sources.html_text import html_text
from smf.sources.mail.status import status_of

_DEEPEST, _LONGEST_PARAMETERS = 50, 2_000
_ID = re.compile(r"<([^<>]+)>")
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)
_ARCHIVED_SENDER = re.compile(r"(\S+)(?: at |@)(\S+)(?:\s+\((.*)\))?")


@dataclass(frozen=True, slots=True)
class Mail:
    origin: Origin
    id: str | None
    ancestors: tuple[str, ...]
    """The ids of the messages that it answers, the thread's first one first."""
    sender: str | None
    time: str | None
    received: str | None
    """When a mailbox took it in, without a zone."""
    subject: str
    body: str
    attachments: int
    status: str | None
    """Set for a draft, trash and spam."""
    guessed: frozenset[str]
    """The charsets that had to be guessed, for parts that name none or a wrong one."""


class _Bounded(Message):
    """Python's parser takes time with the square of a header's parameters, and with the parts' depth."""

    depth = 0

    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_LONGEST_PARAMETERS] if name.lower().startswith("content-") else value)

    def attach(self, payload: Any) -> None:
        if self.depth == _DEEPEST:
            raise BadInput(f"Its parts are nested more than {_DEEPEST} deep.")
        payload.depth = self.depth + 1
        super().attach(payload)


def parse_mail(data: bytes, origin: Origin, received: str | None = None) -> Mail:
    """`received` is None for a message that is a file of its own, and not one of a mailbox."""
    message = message_from_bytes(data, _Bounded)
    headers = {name.lower(): _unfolded(value) for name, value in reversed(list(message.raw_items()))}
    if not headers.keys() & {"from", "subject", "date", "message-id"}:
        raise BadInput("It has none of a mail's headers.")
    own = headers.get("message-id", "")
    ancestors = _ID.findall(headers.get("references", "")) + _ID.findall(headers.get("in-reply-to", ""))[:1]
    guessed: set[str] = set()
    body = _body(message, guessed)
    return Mail(
        origin,
        next(iter(_ID.findall(own)), own).strip() or None,
        tuple(dict.fromkeys(name.strip() for name in ancestors)),
        sender_name(headers.get("from") or headers.get("sender", "")),
        mail_time(headers.get("date", "")),
        mail_time(received or ""),
        _decoded(headers.get("subject", "")),
        well_formed(body).replace("\r\n", "\n").replace("\r", "\n").replace("\0", ""),
        sum(part.get_content_disposition() == "attachment" for part in message.walk()),
        status_of(
            {name: _decoded(value) if "=?" in value else value[:5000] for name, value in headers.items()},
            origin,
            is_mailbox=received is not None,
        ),
        frozenset(guessed),
    )


def sender_name(header: str) -> str | None:
    header = header[:500].strip()
    if archived := _ARCHIVED_SENDER.fullmatch(header):
        return _decoded(archived[3] or "") or f"{archived[1]}@{archived[2]}".strip("<>")
    # Split before decoding, since an encoded name may hold a comma or a bracket.
    name = re.split(r"\(?<|\[mailto:", header)[0].strip(" '\"").replace('\\"', '"')
    return _decoded(name).strip("'\"") or parseaddr(header)[1] or None


def mail_time(header: str) -> str | None:
    header = header.replace(" at ", " ")
    try:
        # Mail's own grammar has no AM or PM, and its parser would drop them.
        if not re.search(r"\d\s?[ap]\.?\s?m\b", header, re.I):
            return normalise(parsedate_to_datetime(header.replace("-0000", "+0000")))
    except (ValueError, OverflowError):
        pass
    try:
        return normalise(header)
    except BadInput:
        return None


def _unfolded(value: object) -> str:
    return " ".join(encoding.decode(str(value).encode("utf-8", "surrogateescape")).split())


def _decoded(header: str) -> str:
    def decode(words: re.Match[str]) -> str:
        try:
            parts = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(
            part if isinstance(part, str) else encoding.decode(part, charset) for part, charset in parts
        )

    return " ".join(well_formed(_ENCODED_WORDS.sub(decode, header[:5000])).split())


def _body(part: Message, guessed: set[str]) -> str:
    kind, payload = part.get_content_type(), part.get_payload()
    if isinstance(payload, list):
        children = [child for child in payload if isinstance(child, Message)]
        if kind == "message/rfc822":
            return "\n".join(_enclosed(child, guessed) for child in children)
        if kind == "multipart/alternative":
            # A marker that is a comment or an element in the HTML is missing from the plain text.
            children.sort(key=lambda child: (not _is_marked(child), child.get_content_type() != "text/plain"))
            return next((text for child in children if (text := _body(child, guessed)).strip()), "")
        texts = (_body(child, guessed) for child in children)
        return "\n\n".join(filter(None, texts)) if kind.startswith("multipart/") else ""
    # A multipart whose boundary is wrong arrives as one piece of text.
    readable = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    data = part.get_payload(decode=True)
    if not readable or part.get_content_disposition() == "attachment" or not isinstance(data, bytes):
        return ""
    text = encoding.decode(data, part.get_content_charset(), guessed)
    if kind == "text/html":
        return html_text(text)[1]
    if str(part.get_param("format", "")).lower() == "flowed":
        return _unflowed(text, str(part.get_param("delsp", "")).lower() == "yes")
    return text


def _is_marked(part: Message) -> bool:
    payloads = (
        each.get_payload(decode=True) for each in part.walk() if each.get_content_maintype() == "text"
    )
    return any(tags_in(data.decode("latin-1")) for data in payloads if isinstance(data, bytes))


def _enclosed(message: Message, guessed: set[str]) -> str:
    """A forwarded message, written as a mail program would quote it."""
    sender, date = (_decoded(_unfolded(message.get(name, ""))) for name in ("from", "date"))
    return f"From: {sender}\nDate: {date}\n\n{_body(message, guessed)}"


def _unflowed(text: str, delete_space: bool) -> str:
    """A line that ends in a space goes on in the next one of the same quote depth."""
    lines: list[list[str]] = []
    open_depth = None
    for line in text.replace("\r\n", "\n").split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if depth == open_depth and words != "-- ":
            lines[-1][-1:] = [lines[-1][-1][:-1] if delete_space else lines[-1][-1], words]
        else:
            lines.append([line if depth else words])
        open_depth = depth if words.endswith(" ") and words != "-- " else None
    return "\n".join(map("".join, lines))
