"""Slack's export: one conversation for each channel and month, with every thread kept together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from smf.domain.sources import DELETED, Conversation, Origin, Skipped, Turn
from smf.sources.entry import Entry
from smf.sources.fields import Object, label, mapping, objects, string, time_of
from smf.sources.formats.slack_workspace import Channel, Workspace, Workspaces
from smf.sources.gather import Groups, filled
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import read_records

_TS = re.compile(r"\d{9,11}(?:\.\d+)?")
_SPOKEN = frozenset(
    {"", "thread_broadcast", "reply_broadcast", "file_share", "file_comment", "me_message", "bot_message"}
)
_PREVIEW = ("from_url", "original_url", "service_name", "image_url")
_EDITED, _DELETED, _TOMBSTONE = "message_changed", "message_deleted", "tombstone"


class _Event(NamedTuple):
    at: float
    turn: Turn
    is_change: bool


def recognises(entry: Entry) -> bool:
    return any(
        _TS.fullmatch(string(value.get("ts")))
        and (value.get("type") == "message" or not value.keys().isdisjoint(("user", "bot_id", "subtype")))
        for value in entry.sample
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    workspaces = Workspaces()
    origins: dict[tuple[Channel, str], Origin] = {}
    changes: list[tuple[Channel, Origin, _Event]] = []
    # A change may not name its message's thread, and a late reply is kept with the month of its thread.
    late: dict[tuple[Channel, str | None], str] = {}
    with Groups[tuple[Channel, str], _Event]() as months:
        for file in entry.files():
            workspace = workspaces.around(file)
            channel = workspace.channel_of(file)
            for event in file.guarded(_events(file, workspace)):
                if isinstance(event, Skipped):
                    yield event
                elif event.is_change:
                    changes.append((channel, file.origin, event))
                else:
                    month = _month(event.turn)
                    if month != (event.turn.time or "")[:7]:
                        late[channel, event.turn.id] = month
                    origins.setdefault((channel, month), file.origin)
                    months.add((channel, month), event, len(event.turn.text))
        for channel, origin, event in changes:
            key = channel, late.get((channel, event.turn.id)) or _month(event.turn)
            origins.setdefault(key, origin)
            months.add(key, event, len(event.turn.text))
        for key in months:
            channel, month = key
            turns = sorted(_latest(months.take(key)), key=lambda turn: (turn.thread or turn.id, turn.id))
            title, name = f"{channel.title} {month}", f"slack {channel.id} {month}"
            deleted = frozenset(turn.id for turn in turns if turn.id and turn.text == DELETED)
            blank = Conversation(origins[key], title, (), name, True, level=channel.level, deleted=deleted)
            yield from list(filled(blank, turns)) or ([blank] if deleted else [])


def _month(turn: Turn) -> str:
    return (time_of(turn.thread, turn.id) or "")[:7]


def _latest(events: Iterable[_Event]) -> Iterable[Turn]:
    """Each message in its last wording, under its own author even if somebody else changed it."""
    turns: dict[str | None, Turn] = {}
    for event in sorted(events, key=lambda event: (event.at, event.is_change)):
        turn, held = event.turn, turns.get(event.turn.id)
        if held and event.is_change:
            turn = replace(turn, speaker=held.speaker or turn.speaker, thread=turn.thread or held.thread)
        turns[turn.id] = turn
    return turns.values()


def _events(file: Entry, workspace: Workspace) -> Iterator[_Event | Skipped]:
    for record in read_records(file):
        message = mapping(record.value)
        at = label(message.get("ts")) or ""
        if not _TS.fullmatch(at):
            yield file.skipped(record.problem or 'It is not a message with a "ts".', record.line)
        elif turn := _turn(message, workspace):
            yield _Event(float(at), turn, message.get("subtype") in (_EDITED, _DELETED))


def _turn(message: Object, workspace: Workspace) -> Turn | None:
    subtype = string(message.get("subtype"))
    if subtype in (_EDITED, _DELETED):
        before = mapping(
            message.get("original") or message.get("previous_message") or message.get("previous")
        )
        after = mapping(message.get("message")) or {"text": message.get("text")}
        ts = label(message.get("original_ts"), message.get("deleted_ts"), after.get("ts"), before.get("ts"))
        own = {"user": message.get("user"), "thread_ts": message.get("thread_ts")}
        message = {**own, **before, **after, "ts": ts or message["ts"]}
    elif subtype not in _SPOKEN and subtype != _TOMBSTONE:
        return None
    ts, thread = label(message["ts"]), label(message.get("thread_ts"))
    speaker = workspace.speaker(message)
    gone = subtype == _DELETED or message.get("subtype") == _TOMBSTONE or message.get("is_deleted")
    text = DELETED if gone else workspace.plain(_words(message)).strip()
    return Turn(text, speaker, time_of(ts), ts, None if thread == ts else thread)


def _words(message: Object) -> str:
    """A bot may say everything in attachments or blocks. A file is named without its URL and token."""
    attachments = objects(message.get("attachments"))
    if (text := string(message.get("text"))).strip():
        # Beside text, an attachment with an address is a link's preview, unless it is a shared message.
        own = (item for item in attachments if item.get("is_share") or item.keys().isdisjoint(_PREVIEW))
        return "\n".join([text, *(words for words in map(_attachment_text, own) if words not in text)])
    parts = [*map(_block_text, objects(message.get("blocks"))), *map(_attachment_text, attachments)]
    parts += [
        f"[file: {name}]"
        for file in objects(message.get("files"))
        if (name := label(file.get("title"), file.get("name")))
    ]
    return "\n".join(filter(None, parts))


def _attachment_text(attachment: Object) -> str:
    parts = [string(attachment.get(name)) for name in ("pretext", "title", "text")]
    for field in objects(attachment.get("fields")):
        parts.append(": ".join(filter(None, (label(field.get("title")), label(field.get("value"))))))
    parts += map(_block_text, objects(attachment.get("blocks")))
    text = "\n".join(filter(None, parts)) or string(attachment.get("fallback"))
    if text and attachment.get("is_share"):
        author = label(attachment.get("author_name"), attachment.get("author_subname")) or "someone"
        return f"[shared from {author}]\n" + "\n".join(f"> {line}" for line in text.split("\n"))
    return text


def _block_text(block: Object) -> str:
    if user := string(block.get("user_id")):
        return f"<@{user}>"
    own = (
        string(block.get("text"))
        or string(mapping(block.get("text")).get("text"))
        or string(block.get("url"))
    )
    joint = "" if block.get("type") == "rich_text_section" else "\n"
    inner = map(_block_text, objects(block.get("elements")) + objects(block.get("fields")))
    return joint.join(filter(None, (own, *inner)))
