"""Discord, as DiscordChatExporter writes it in JSON: one source for each channel and month, or thread."""

from collections.abc import Iterator
from functools import partial

from smf.domain.sources import Turn
from smf.domain.times import instant
from smf.sources.chats import (
    MAY_BE_PRIVATE,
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

# The exporter writes a number for a kind that it has no name for. These two are an app's answers to commands.
_SPOKEN = ("Default", "Reply", "ChatInputCommand", "ContextMenuCommand", "20", "23")


def recognises(entry: Entry) -> bool:
    return any({"guild", "channel", "messages"} <= value.keys() for value in entry.sample)


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    def messages(file: Entry, export: Object, line: int) -> Messages:
        guild, listed = mapping(export.get("guild")), mapping(export.get("channel"))
        kind, name = string(listed.get("type")), label(listed.get("name")) or file.stem
        is_direct, is_thread = kind.startswith("Direct"), kind.endswith("Thread")
        title = f"Messages with {name}" if is_direct else f"#{name}"
        if is_thread and (parent := label(listed.get("category"))):
            title = f"#{parent} > {name}"
        key, private = label(listed.get("id")), is_direct or "Private" in kind
        if not private:
            next(entry.files()).note(MAY_BE_PRIVATE)
        server = "@me" if is_direct else label(guild.get("id"))
        address = f"https://discord.com/channels/{server}/{key}" if server and key else None
        channel = Channel(
            f"discord {key or name}", title, private, monthly=not is_thread, subject=name if is_thread else ""
        )
        return each_message(file, export.get("messages"), partial(_message, channel, address))

    return read_chats(entry, lambda file: each_value(file, partial(messages, file)))


def _message(channel: Channel, address: str | None, message: Object) -> Message | None:
    kind, author = label(message.get("type")) or "Default", mapping(message.get("author"))
    if kind not in _SPOKEN:
        return None
    parts = [string(message.get("content"))]
    parts.append(quotation("forwarded", string(mapping(message.get("forwardedMessage")).get("content"))))
    # Below a person's message, an embed is the preview of a link.
    if author.get("isBot"):
        parts += (line for embed in objects(message.get("embeds")) for line in _embedded(embed))
    name, time = label(message.get("id")), time_of(message.get("timestamp"))
    reference = mapping(message.get("reference"))
    turn = Turn(
        _with_quotes("\n".join(filter(None, parts))),
        label(author.get("nickname"), author.get("name")),
        # The exporter writes its own machine's zone, which must not make a later export look different.
        time and time_of(instant(time)),
        name,
        None if reference.get("type") == "Forward" else label(reference.get("messageId")),
        url=address and name and f"{address}/{name}",
    )
    edited = time_of(message.get("timestampEdited"))
    return Message(channel, by_bot(turn) if author.get("isBot") else turn, edited)


def _embedded(embed: Object) -> Iterator[str]:
    yield string(embed.get("title"))
    yield string(embed.get("description"))
    for field in objects(embed.get("fields")):
        yield f"{string(field.get('name'))}: {string(field.get('value'))}"


def _with_quotes(text: str) -> str:
    """In Discord, `>>> ` quotes all the rest of a message."""
    own, mark, quoted = f"\n{text}".partition("\n>>> ")
    is_in_code = own.count("```") % 2
    return (own + "\n> " + quoted.replace("\n", "\n> ")).strip() if mark and not is_in_code else text
