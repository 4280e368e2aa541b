"""Telegram Desktop's `result.json`, of one chat or a whole account: one source for each chat and month."""

from collections.abc import Iterator
from functools import partial

from smf.domain.passages import digest
from smf.domain.sources import Turn
from smf.sources.chats import (
    Channel,
    Message,
    Messages,
    by_bot,
    each_message,
    each_value,
    quotation,
    read_chats,
)
from smf.sources.entry import Entry
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, string, time_of

ORDER = 65
SPANS_FILES = True

_MARKUP = {"pre": "\n```\n{}\n```\n", "code": "`{}`", "strikethrough": "~~{}~~"}
_LOGIN_CODES = "777000"
"""The id of the chat in which Telegram itself sends the codes for logging in."""


def recognises(entry: Entry) -> bool:
    return any(
        message.get("type") in ("message", "service") and ("date_unixtime" in message or "from_id" in message)
        for value in entry.sample
        for chat in _chats(value)
        for message in objects(chat.get("messages"))[:20]
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    return read_chats(entry, lambda file: each_value(file, lambda export, line: _messages(file, export)))


def _chats(export: Object) -> list[Object]:
    lists = (mapping(export.get(name)).get("list") for name in ("chats", "left_chats"))
    return [chat for listed in lists for chat in objects(listed)] or [export]


def _messages(file: Entry, export: Object) -> Messages:
    for chat in _chats(export):
        kind, number = string(chat.get("type")), label(chat.get("id"))
        if kind == "verification_codes" or number == _LOGIN_CODES:
            file.note("The chats that hold login codes were left out.")
            continue
        name = label(chat.get("name")) or ("Saved Messages" if kind == "saved_messages" else "Telegram chat")
        key = number or digest(name)
        if kind in ("personal_chat", "bot_chat"):
            # Such a chat bears the other side's id, which is the same in everybody's export.
            senders = (string(message.get("from_id")) for message in objects(chat.get("messages")))
            key += " " + next((one for one in senders if one and one != f"user{number}"), "")
            name = f"Messages with {name}"
        channel = Channel(f"telegram {key}".strip(), name, not kind.startswith("public_"), monthly=True)
        bot = f"user{number}" if kind == "bot_chat" else None
        yield from each_message(file, chat.get("messages"), partial(_message, channel, bot))


def _message(channel: Channel, bot: str | None, message: Object) -> Message | None:
    if message.get("type") != "message":
        return None
    pieces, sender = message.get("text"), string(message.get("from_id"))
    text = "".join(map(_piece, pieces if isinstance(pieces, list) else [pieces])).strip()
    if "forwarded_from" in message:
        text = quotation(f"forwarded from {label(message['forwarded_from']) or 'someone'}", text)
    elif app := label(message.get("via_bot")):
        text = quotation(f"posted by {app}", text)
    turn = Turn(
        text,
        # A channel's posts are sent in its own name, and only some are signed by a person.
        label(message.get("author" if sender.startswith("channel") else "from")),
        time_of(message.get("date_unixtime"), message.get("date")),
        label(message.get("id")),
        None if "reply_to_peer_id" in message else label(message.get("reply_to_message_id")),
    )
    return Message(channel, by_bot(turn) if sender == bot else turn, time_of(message.get("edited_unixtime")))


def _piece(piece: object) -> str:
    if not isinstance(piece, dict):
        return string(piece)
    kind, text = string(piece.get("type")), string(piece.get("text"))
    if kind == "blockquote":
        return "\n> " + text.replace("\n", "\n> ") + "\n"
    if address := string(piece.get("href")):
        return f"{text} ({address})"
    return _MARKUP.get(kind, "{}").format(text)
