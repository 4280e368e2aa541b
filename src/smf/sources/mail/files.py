"""Reading the messages of mail files, of which a broken one costs only itself."""

from collections import Counter
from collections.abc import Callable, Iterator

from smf.domain.errors import BadInput
from smf.domain.sources import Skipped
from smf.sources import encoding
from smf.sources.entry import Entry
from smf.sources.limits import MAX_WHOLE_BYTES
from smf.sources.mail.message import Mail, parse_mail
from smf.sources.mail.threads import read_threads
from smf.sources.reader import Found

Split = Callable[[Iterator[bytes]], Iterator[tuple[bytes, str | None]]]
"""Cuts a file's lines into messages, each with the date on its separator, if it has a separator."""


def read_mail(entry: Entry, split: Split) -> Iterator[Found]:
    return read_threads(mail for file in entry.files() for mail in file.guarded(_mails(file, split)))


def _mails(file: Entry, split: Split) -> Iterator[Mail | Skipped]:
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
    """As bytes, since each part of a mail names its own charset; unless an editor saved the file again."""
    if encoding.declared(file.start) or b"\n" not in file.start:
        yield from (f"{line}\n".encode() for line in file.lines())
        return
    with file.stream() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_WHOLE_BYTES), b"")):
            if not number % 20_000:
                file.on_read(stream.tell())
            yield line
