"""Google Chat, as Takeout writes it: one source for each space or direct chat and month."""

import os
from collections.abc import Iterator
from functools import partial

from smf.domain.passages import digest
from smf.domain.sources import DELETED, Turn
from smf.sources.chats import (
    MAY_BE_PRIVATE,
    Channel,
    Message,
    Messages,
    by_bot,
    each_message,
    each_value,
    read_chats,
)
from smf.sources.entry import Entry
from smf.sources.files import file_above
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, read_records, string, time_of

ORDER = 65
SPANS_FILES = True

_UNNAMED = "Group Chat"
"""What Takeout calls a direct chat of more than two people."""


def recognises(entry: Entry) -> bool:
    return any(
        "creator" in message and ("created_date" in message or "topic_id" in message)
        for value in entry.sample
        for message in objects(value.get("messages"))[:20]
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    def messages(file: Entry, export: Object, line: int) -> Messages:
        channel = _channel(file, objects(export.get("messages")))
        if not channel.private:
            next(entry.files()).note(MAY_BE_PRIVATE)
        return each_message(file, export.get("messages"), partial(_message, file, channel))

    return read_chats(entry, lambda file: each_value(file, partial(messages, file)))


def _channel(file: Entry, messages: list[Object]) -> Channel:
    """Only a space with a name of its own is taken to be more than a direct chat."""
    folder = file.parent.basename if file.parent else os.path.basename(os.path.dirname(file.place))
    beside = file_above(file, 1, "group_info.json")
    info = mapping(next((record.value for record in read_records(beside)), None)) if beside else {}
    name = label(info.get("name"))
    is_space = name not in (None, _UNNAMED) and not folder.startswith("DM ")
    people = objects(info.get("members")) or [mapping(message.get("creator")) for message in messages]
    names = ", ".join(sorted({string(person.get("name")) for person in people} - {""}))
    # A message's id has three parts: its space, its thread and itself.
    spaces = (string(message.get("message_id")).partition("/")[0] for message in messages)
    key = next(filter(None, spaces), None) or folder.partition(" ")[2] or names
    title = name if name and is_space else f"Messages between {names}"
    return Channel(f"google-chat {digest(key)}", title, private=not is_space, monthly=True)


def _message(file: Entry, channel: Channel, message: Object) -> Message:
    creator, thread = mapping(message.get("creator")), label(message.get("topic_id"))
    name = string(message.get("message_id")).rpartition("/")[2] or None
    # An edited message has its first date only in its first wording.
    versions = [message, *objects(message.get("previous_message_versions"))]
    dates = [*(version.get("created_date") for version in versions), message.get("updated_date")]
    time = time_of(*dates)
    if message.get("message_state") == "DELETED" or message.get("deleted_date"):
        return Message(channel, Turn(DELETED, time=time, id=name))
    if any(dates) and not time:
        file.note(
            "Some dates could not be read. Set the Google account's language to English and export again."
        )
    speaker = label(creator.get("name"), creator.get("email"))
    turn = Turn(string(message.get("text")), speaker, time, name, thread if name and thread != name else None)
    is_bot = creator.get("user_type") == "Bot"
    return Message(channel, by_bot(turn) if is_bot else turn, time_of(message.get("updated_date")))
