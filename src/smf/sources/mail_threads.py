"""Joining mail into threads, in which everything that anyone wrote stands once and under their own name.

Quotations are found here and not by mail-parser-reply, which gives answers written between quoted lines to
the quoted author, and drops all that follows a line such as "Thanks," as a signature.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from smf.domain.errors import BadInput
from smf.domain.passages import digest
from smf.domain.sources import Conversation, Skipped, Turn, is_short, says_too, words_key
from smf.domain.speakers import looks_like_name
from smf.domain.times import date_in_name, instant
from smf.sources import encoding
from smf.sources.conversations import Groups, conversations_from
from smf.sources.entry import Entry
from smf.sources.limits import MAX_WHOLE_BYTES
from smf.sources.mail_message import Mail, mail_time, parse_mail, sender_name
from smf.sources.reader import Found
from smf.sources.vocabulary import WORDS, any_of

_Split = Callable[[Iterator[bytes]], Iterator[tuple[bytes, str | None]]]
"""Cuts a file's lines into messages, each with the date on its separator, if it has a separator."""

_PREFIXES = re.compile(rf"^(?:{any_of(WORDS['mail']['subject_prefixes'])}\s?[:：]\s*)+", re.I)
# A quotation is looked for in so many mails on either side, and may leave their order so many times.
_REACH = 200

_MAIL = WORDS["mail"]
_QUOTE = re.compile(r" ?> ?")
_WROTE = re.compile(
    rf"(?P<before>.{{0,250}}?)\s?{any_of(_MAIL['wrote'])}(?P<after>(?:\s.{{0,150}}?)?)\s?[:：]", re.I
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
    rf"\**({any_of(_MAIL['from'] + _MAIL['date'] + _MAIL['other_headers'])})\s?[:：]\**\s*(.*)",
    re.I,
)
_SIGNATURE = re.compile(r"-- |-+ next part -+")
_ADVERT = re.compile(r"Sent from my \w+(?: \w+)?|Get Outlook for \w+.*")
_SENTENCE = re.compile(r"(?:\S+ ){4}\S*[.?!]$")
_DEEPEST_QUOTE = 50


def read_mail(entry: Entry, split: _Split) -> Iterator[Found]:
    """Read all the entry's mail files into threads. A broken message is skipped and reported."""
    return _read_threads(mail for file in entry.files() for mail in file.guarded(_mails(file, split)))


class _Said(NamedTuple):
    """Words that a thread already holds, in which a quotation is looked for."""

    speaker: str | None
    text: str
    letters: str

    @classmethod
    def of(cls, speaker: str | None, text: str) -> "_Said":
        return cls(speaker, text, words_key(text))


@dataclass
class _Voice:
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
        """Two bare dashes may be a rule, so they count only near the end and with no sentence below."""
        if self.lines[place] == "--" and len(self.lines) - place <= 8:
            return not any(_SENTENCE.search(line[-200:]) for line in self.lines[place:])
        return bool(_SIGNATURE.fullmatch(self.lines[place]))


def _mails(file: Entry, split: _Split) -> Iterator[Mail | Skipped]:
    left_out: Counter[str] = Counter()
    for number, (data, received) in enumerate(split(_lines(file)), 1):
        try:
            mail = parse_mail(data.lstrip(), file.origin, received)
        except (BadInput, RecursionError) as error:
            yield file.skipped(
                f"message {number}: {error if isinstance(error, BadInput) else 'It is nested too deeply.'}"
            )
            continue
        if mail.status:
            left_out[f"Messages marked as {mail.status}"] += 1
            continue
        left_out["Attachments"] += mail.attachments
        for name in mail.guessed:
            file.note(f"Text that names no charset, or a wrong one, was read as {name}.")
        yield mail
    for what, count in (+left_out).items():
        file.note(f"{what} were left out: {count}.")


def _lines(file: Entry) -> Iterator[bytes]:
    """The lines as bytes, since each part of a mail names its own charset. UTF-16 is recoded first."""
    if encoding.declared(file.start) or b"\n" not in file.start:
        yield from (f"{line}\n".encode() for line in file.lines())
        return
    with file.stream() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_WHOLE_BYTES), b"")):
            if not number % 20_000:
                file.on_read(stream.tell())
            yield line


def _read_threads(mails: Iterable[Mail | Skipped]) -> Iterator[Found]:
    parents: dict[str, str] = {}
    names: dict[str, str] = {}
    with Groups[str, Mail]() as by_name:
        for mail in mails:
            if isinstance(mail, Skipped):
                yield mail
                continue
            # A copy of a mail may have lost its id, and a careless mailer gives one id to many mails.
            content = digest(mail.sender or "", mail.time or "", mail.subject, mail.body.strip())
            name = names.setdefault(content, mail.id or content)
            by_name.add(name, mail, len(mail.body))
            for parent, child in zip(mail.ancestors, [*mail.ancestors[1:], name], strict=False):
                if child not in parents and _root(parent, parents) != child:
                    parents[child] = parent
        threads: dict[str, list[str]] = {}
        for name in by_name:
            threads.setdefault(_root(name, parents), []).append(name)
        for root, members in threads.items():
            yield from _thread(root, [mail for name in members for mail in by_name.take(name)])


def _root(name: str, parents: dict[str, str]) -> str:
    path = []
    while name in parents:
        path.append(name)
        name = parents[name]
    parents.update(dict.fromkeys(path, name))
    return name


def _thread(root: str, mails: list[Mail]) -> Iterator[Conversation]:
    mails = sorted(_distinct(mails), key=lambda mail: instant(mail.time or mail.received or "9999-01-01"))
    title = _PREFIXES.sub("", mails[0].subject) or "Mail without a subject"
    time = date_in_name(mails[0].origin.name.rpartition("/")[2]) if len(mails) == 1 else None
    return conversations_from(
        Conversation(mails[0].origin, title, (), f"mail {root}", True, "email", time), _turns(mails)
    )


def _turns(mails: list[Mail]) -> Iterator[Turn]:
    split = [(mail, _voices(mail)) for mail in mails]
    present = {mail.id for mail in mails}
    own_words = [_Said.of(mail.sender, parts[0].text) for mail, parts in split]
    quoted_words: list[_Said] = []
    used: set[str | None] = set()
    for place, (mail, (own, *quoted)) in enumerate(split):
        parent = mail.ancestors[-1] if mail.ancestors else None
        # What an answer quotes is in the mail that it answers, however a mail program has reworked it.
        if parent and parent in present and any(voice.introduced for voice in quoted):
            quoted = []
        for voice in reversed(quoted):
            near = own_words[max(0, place - _REACH) : place + _REACH] + quoted_words[-_REACH:]
            if not _is_known(voice, near):
                quoted_words.append(_Said.of(voice.speaker, voice.text))
                name = parent if voice is quoted[0] and parent not in present and parent not in used else None
                used.add(name)
                yield Turn(voice.text, voice.speaker, voice.time, name, quoted=True)
        text = own.text or ("" if mail.body.strip() else mail.subject)
        yield Turn(
            text, mail.sender, mail.time or mail.received, None if mail.id in used else mail.id, parent
        )
        used.add(mail.id)


def _is_known(voice: _Voice, said: list[_Said]) -> bool:
    """Whether the quoted words are in the thread already."""
    text = voice.text
    parts = [words_key(paragraph) for paragraph in text.split("\n\n")]
    if is_short(text):
        likely = (each for each in said if parts[0] in each.letters)
        return not text or any(says_too(each.speaker, each.text, voice.speaker, text) for each in likely)
    known = "\n".join(each.letters for each in said)
    position = jumps = 0
    for part in parts:
        if (position := known.find(part, position)) < 0:
            position, jumps = known.find(part), jumps + 1
        if position < 0 or jumps > _REACH:
            return False
    return True


def _voices(mail: Mail) -> list[_Voice]:
    """The sender's own words first, then each quoted mail, newest first."""
    found = list(_split_voices(mail.body.split("\n"), _Voice(), 0))
    if mail.ancestors or _PREFIXES.match(mail.subject) or any(voice.introduced for voice in found):
        return found
    # In a mail that answers nothing, `>` marks something that the sender chose to show.
    return [_Voice(lines=mail.body.split("\n"))]


def _distinct(mails: list[Mail]) -> Iterator[Mail]:
    """Of several copies of a mail, the one with the most headers."""
    seen: set[str] = set()
    for mail in sorted(mails, key=lambda mail: (not mail.time, not mail.id)):
        said = mail.sender or "", mail.subject, mail.body.strip()
        marks = {digest(*said, mark) for mark in (mail.id, mail.time) if mark} or {digest(*said)}
        if not marks & seen:
            yield mail
        seen |= marks


def _split_voices(lines: list[str], own: _Voice, depth: int) -> Iterator[_Voice]:
    """Yield `own` with the lines that are not quoted, then the voices within the quoted lines."""
    quoted = _Voice()
    below: list[str] = []
    place = 0
    while place < len(lines):
        line = lines[place]
        if depth == _DEEPEST_QUOTE:
            own.lines.append(line)
        elif mark := _QUOTE.match(line):
            below.append(line[mark.end() :])
        elif block := _header_block(lines, place):
            yield own
            yield from _split_voices(below, quoted, depth + 1) if below else ()
            yield from _split_voices(lines[block[1] :], block[0], depth + 1)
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
        yield from _split_voices(below, quoted, depth + 1)


def _attribution(lines: list[str], place: int) -> tuple[_Voice, int] | None:
    """Read `On Monday, Ada wrote:` at this line or over two. Returns the voice and the next line."""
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
            return _Voice(speaker, mail_time(dated[1]) if dated else None, introduced=True), end
    return None


def _header_block(lines: list[str], place: int) -> tuple[_Voice, int] | None:
    """Read the `From:` and `Sent:` lines that Outlook puts above a quoted mail, as `_attribution` does."""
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
        next((headers[name] for name in _MAIL[role] if name in headers), None) for role in ("from", "date")
    )
    if (
        sender is None
        or date is None
        or not ("@" in sender or len(headers) > 3 or re.search(r"\d:\d\d", date))
    ):
        return None
    return _Voice(sender_name(sender), mail_time(date), introduced=True), end
