"""The sessions of GitHub Copilot CLI, which are logs of events."""

from collections.abc import Iterator

from smf.domain.sources import Turn
from smf.sources.agents import Echoes, blank_session, turn_of
from smf.sources.conversations import conversations_from
from smf.sources.entry import Entry
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, mapping, read_records, string, text_blocks, time_of

ORDER = 15

_SPEAKERS = {"user.message": "user", "assistant.message": "assistant"}


def recognises(entry: Entry) -> bool:
    return any(
        string(line.get("type")) in ("session.start", *_SPEAKERS) and isinstance(line.get("data"), dict)
        for line in entry.sample
    )


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    start: Object = {}
    title = None
    turns: list[Turn] = []
    echoes = Echoes()
    for record in read_records(entry):
        event = mapping(record.value)
        kind, data, time = string(event.get("type")), mapping(event.get("data")), event.get("timestamp")
        call = data.get("toolCallId")
        if record.problem:
            yield entry.skipped(record.problem, record.line)
        elif kind == "session.start":
            start = start or data
        elif kind == "session.title_changed":
            title = data.get("title")
        elif kind == "tool.execution_start":
            echoes.notice({"id": call, "name": data.get("toolName"), "input": data.get("arguments")})
        elif kind == "tool.execution_complete":
            echoes.notice({"id": call, "output": data.get("result")})
        elif kind in _SPEAKERS and _is_in_the_chat(event, data):
            if time and not time_of(time):
                yield entry.skipped("The message's timestamp is not a time.", record.line)
                continue
            echoes.notice(data)
            turn = turn_of(
                _SPEAKERS[kind], text_blocks(data.get("content")), time, event.get("id"), record.line
            )
            if turn := echoes.without(turn):
                turns.append(turn)
    folder = mapping(start.get("context")).get("cwd")
    blank = blank_session(entry.origin, "Copilot CLI", start.get("sessionId"), title=title, folder=folder)
    yield from conversations_from(blank, turns)


def _is_in_the_chat(event: Object, data: Object) -> bool:
    """False for a sub-agent's messages, and for prompts that a skill or the program itself sent."""
    return not (event.get("agentId") or data.get("parentToolCallId")) and data.get("source") in (None, "user")
