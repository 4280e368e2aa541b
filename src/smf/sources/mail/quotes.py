"""Telling what the sender of a mail wrote from what they quoted or forwarded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from smf.sources.mail.message import mail_time, sender_name
from smf.sources.speakers import looks_like_name
from smf.sources.vocabulary import WORDS, any_of

_WORDS = WORDS["mail"]
_QUOTE = re.compile(r" ?> ?")
_WROTE = re.compile(
    rf"(?P<before>.{{0,250}}?)\s?{any_of(_WORDS['wrote'])}(?P<after>(?:\s.{{0,150}}?)?)\s?[:：]", re.I
)
_DATED = re.compile(
    r"(?:(?:On|Am|Le|El|Em|Op|Il giorno) )?"
    r"(.*(?:\d:\d\d(?:\s?[AP]\.?M\.?)?(?: (?:GMT)?[+-]\d\d:?\d\d| Uhr)?|\b\d{4}\b|\d/\d\d))[,\s]+(.*)",
    re.I,
)
# In some languages Gmail writes no verb: only the time, the sender and a colon.
_NO_VERB = re.compile(r"(?P<before>.{0,100}\d:\d\d.{0,150}<[^<>]+@[^<>]+>)(?P<after>)\s?[:：]")
_RULE = re.compile(r"-{2,} ?[^-\n]{5,40} ?-{2,}|[_-]{10,}|Begin forwarded message:")
_HEADER = re.compile(
    rf"\**({any_of(_WORDS['from'] + _WORDS['date'] + _WORDS['other_headers'])})\s?[:：]\**\s*(.*)", re.I
)
_SIGNATURE = re.compile(r"-- |-+ next part -+")
_ADVERT = re.compile(r"Sent from my \w+(?: \w+)?|Get Outlook for \w+.*")
_SENTENCE = re.compile(r"(?:\S+ ){4}\S*[.?!]$")
_DEEPEST = 50


@dataclass
class Voice:
    """One person's words within a mail."""

    speaker: str | None = None
    time: str | None = None
    lines: list[str] = field(default_factory=list)
    introduced: bool = False
    """True when a line or a header says that these words come from another mail."""

    @property
    def text(self) -> str:
        end = next(filter(self._opens_signature, range(len(self.lines))), None)
        lines = (line.rstrip() for line in self.lines[:end] if not _ADVERT.fullmatch(line.strip()))
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

    def _opens_signature(self, place: int) -> bool:
        """Two dashes alone also serve as a rule, so they count only near the end and above no sentence."""
        if self.lines[place] == "--" and len(self.lines) - place <= 8:
            return not any(_SENTENCE.search(line[-200:]) for line in self.lines[place:])
        return bool(_SIGNATURE.fullmatch(self.lines[place]))


def voices(body: str) -> list[Voice]:
    """The sender's own words first, then each quoted mail, newest first."""
    return list(_split(body.split("\n"), Voice(), 0))


def _split(lines: list[str], own: Voice, depth: int) -> Iterator[Voice]:
    quoted = Voice()
    below: list[str] = []
    place = 0
    while place < len(lines):
        line = lines[place]
        if depth == _DEEPEST:
            own.lines.append(line)
        elif mark := _QUOTE.match(line):
            below.append(line[mark.end() :])
        elif block := _header_block(lines, place):
            yield own
            yield from _split(below, quoted, depth + 1) if below else ()
            yield from _split(lines[block[1] :], block[0], depth + 1)
            return
        elif attribution := _attribution(lines, place):
            voice, place = attribution
            quoted = quoted if quoted.introduced else voice
            if not _QUOTE.match(
                next((lines[at] for at in range(place, len(lines)) if lines[at].strip()), "")
            ):
                below += lines[place:]
                break
            continue
        else:
            own.lines.append(line)
            below += [""] if below and below[-1] else []
        place += 1
    yield own
    if below:
        yield from _split(below, quoted, depth + 1)


def _attribution(lines: list[str], place: int) -> tuple[Voice, int] | None:
    """`On Monday, Ada wrote:`, which may be wrapped over two lines."""
    for end in (place + 1, place + 2):
        line = " ".join(part.strip() for part in lines[place:end])
        if not line.endswith((":", "：")) or (
            end > place + 1 and not re.match(r"(?:On|Am|Le|El|Op|Il|Em) .*\d", lines[place])
        ):
            continue
        if len(line) > 400 or not (wrote := _WROTE.fullmatch(line) or _NO_VERB.fullmatch(line)):
            continue
        dated = _DATED.fullmatch(wrote["before"].partition("<")[0] + " ")
        is_quote_below = _QUOTE.match(next((line for line in lines[end : end + 3] if line.strip()), ""))
        name = wrote["after"].strip() or (wrote["before"][dated.start(2) :] if dated else wrote["before"])
        speaker = sender_name(name.strip(" ,"))
        is_person = "@" in line or (re.search(r"\d:\d\d", line) and looks_like_name(speaker or ""))
        if is_quote_below or (dated and is_person):
            return Voice(speaker, mail_time(dated[1]) if dated else None, introduced=True), end
    return None


def _header_block(lines: list[str], place: int) -> tuple[Voice, int] | None:
    """`From:`, `Sent:` and so on, as Outlook puts them above a mail that it does not indent."""
    if _RULE.fullmatch(lines[place].strip()):
        place += 1 + (place + 1 < len(lines) and not lines[place + 1].strip())
    if place >= len(lines) or not _HEADER.match(lines[place].strip()):
        return None
    headers: dict[str, str] = {}
    end = place
    for number, line in enumerate(lines[place : place + 30], place):
        if header := _HEADER.match(line.strip()):
            headers.setdefault(header[1].lower(), header[2])
            end = number + 1
        elif not line.strip():
            break
    sender, date = (
        next((headers[name] for name in _WORDS[role] if name in headers), None) for role in ("from", "date")
    )
    if (
        sender is None
        or date is None
        or not ("@" in sender or len(headers) > 3 or re.search(r"\d:\d\d", date))
    ):
        return None
    return Voice(sender_name(sender), mail_time(date), introduced=True), end
