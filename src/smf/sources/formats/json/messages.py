"""Chat messages as model APIs take them: `role` and `content`."""

from collections.abc import Iterable, Iterator
from datetime import date

from smf.domain.errors import BadInput
from smf.domain.sources import Conversation, Origin, Skipped
from smf.domain.times import date_in_name
from smf.sources.agents import Echoes, is_system_role, typed_by_user
from smf.sources.conversations import Row, is_withdrawn, read_rows
from smf.sources.entry import Entry
from smf.sources.formats.json.jsonl import native_row
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, read_records, string, text_blocks, time_of

ORDER = 80

_SPEAKERS = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
}


def recognises(entry: Entry) -> bool:
    return any(
        _is_message(item) for value in entry.sample for item in objects(value.get("messages")) or [value]
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    blank = Conversation(entry.origin, entry.stem, (), time=date_in_name(entry.basename))
    return read_rows(_file_rows(entry), blank, options.date_order)


def read_messages(messages: Iterable[object], name: str) -> Iterator[Found]:
    """Read turns that a program passes in, as native lines or as `role` and `content`."""
    rows = _rows(((f"message {number}", value) for number, value in enumerate(messages, 1)), name)
    return read_rows(rows, Conversation(Origin(name), name, (), time=date_in_name(name)), None)


def _is_message(value: Object) -> bool:
    return isinstance(value.get("role"), str) and "content" in value


def _file_rows(entry: Entry) -> Iterator[Row | Skipped]:
    number = 0
    loose = Echoes()
    for record in read_records(entry):
        where, wrapper = f"line {record.line}", mapping(record.value)
        listed = wrapper.get("messages", record.value)
        if record.problem and not record.value:
            yield entry.skipped(record.problem, record.line)
        elif not isinstance(listed, list):
            if "messages" in wrapper:
                number += 1
            yield from _rows([(where, record.value)], entry.name, loose)
        else:
            number += 1
            title = label(wrapper.get("title"))
            start = time_of(*map(wrapper.get, ("time", "timestamp", "created_at", "created", "date")))
            key = label(wrapper.get("id"), wrapper.get("conversation")) or number
            for row in _rows(
                ((f"{where}, message {n}", item) for n, item in enumerate(listed, 1)), entry.name
            ):
                yield (
                    row._replace(conversation=key, title=title, start=start) if isinstance(row, Row) else row
                )


def _rows(
    values: Iterable[tuple[str, object]], path: str, echoes: Echoes | None = None
) -> Iterator[Row | Skipped]:
    echoes = echoes or Echoes()
    for where, value in values:
        echoes.notice(mapping(value))
        try:
            if (fields := _as_native(value)) is not None:
                row = native_row(fields, where)
                if turn := echoes.without(row.turn):
                    yield row._replace(turn=turn)
        except BadInput as error:
            yield Skipped(path, f"{where}: {error}")


def _as_native(value: object) -> Object | None:
    """The message with the fields of a native line, or None if it is no turn, as a tool's result is."""
    if not isinstance(value, dict):
        raise BadInput("It is not an object with a role and content, or with a text.")
    fields = {name: item.isoformat() if isinstance(item, date) else item for name, item in value.items()}
    role = string(fields.get("role")).strip()
    if is_system_role(role) or is_withdrawn(fields.items()):
        return None
    if "text" in fields:
        return fields
    if not role and "content" not in fields:
        raise BadInput('It has neither "role" and "content" nor "text".')
    blocks = text_blocks(fields.get("content"))
    if not (text := "\n\n".join(typed_by_user(blocks) if _SPEAKERS.get(role.lower()) == "user" else blocks)):
        return None
    speaker = label(fields.get("speaker"), fields.get("name"), _SPEAKERS.get(role.lower(), role))
    return {**fields, "text": text, "speaker": speaker}
