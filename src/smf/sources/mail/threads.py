"""Joining mail into threads, in which everything that anyone wrote stands once."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from smf.domain.passages import digest
from smf.domain.sources import Conversation, Skipped, Turn, is_short, says_too, words_key
from smf.domain.times import date_in_name, instant
from smf.sources.gather import Groups, filled
from smf.sources.mail.message import Mail
from smf.sources.mail.quotes import Voice, voices
from smf.sources.reader import Found
from smf.sources.vocabulary import WORDS, any_of

_PREFIXES = re.compile(rf"^(?:{any_of(WORDS['mail']['subject_prefixes'])}\s?[:：]\s*)+", re.I)
# A quotation is looked for in so many mails on either side, and may leave their order so many times.
_REACH = 200


class _Said(NamedTuple):
    speaker: str | None
    text: str
    letters: str

    @classmethod
    def of(cls, speaker: str | None, text: str) -> "_Said":
        return cls(speaker, text, words_key(text))


def read_threads(mails: Iterable[Mail | Skipped]) -> Iterator[Found]:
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
    return filled(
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


def _is_known(voice: Voice, said: list[_Said]) -> bool:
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


def _voices(mail: Mail) -> list[Voice]:
    found = voices(mail.body)
    if mail.ancestors or _PREFIXES.match(mail.subject) or any(voice.introduced for voice in found):
        return found
    # In a mail that answers nothing, `>` marks something that the sender chose to show.
    return [Voice(lines=mail.body.split("\n"))]


def _distinct(mails: list[Mail]) -> Iterator[Mail]:
    """Of several copies of a mail, the one with the most headers."""
    seen: set[str] = set()
    for mail in sorted(mails, key=lambda mail: (not mail.time, not mail.id)):
        said = mail.sender or "", mail.subject, mail.body.strip()
        marks = {digest(*said, mark) for mark in (mail.id, mail.time) if mark} or {digest(*said)}
        if not marks & seen:
            yield mail
        seen |= marks
