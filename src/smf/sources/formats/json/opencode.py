"""OpenCode's sessions as JSON: what `opencode export` writes, or a folder of messages and their parts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from smf.domain.sources import Origin, Skipped, Turn
from smf.sources.agents import Echoes, blank_session, turn_of
from smf.sources.conversations import conversations_from
from smf.sources.entry import Entry
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, read_records, string

ORDER = 15
SPANS_FILES = True

_UNNAMED = ("New session - ", "Child session - ")


def recognises(entry: Entry) -> bool:
    return any(_kind(entry, value) for value in entry.sample[:1])


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    storage = Storage()
    for file in entry.files():
        yield from file.guarded(_gather(file, storage))
    yield from storage.conversations()


@dataclass
class Storage:
    """Sessions, messages and parts, which may arrive in any order."""

    sessions: dict[str, tuple[Origin, Object]] = field(default_factory=dict)
    messages: defaultdict[str, dict[str, Object]] = field(default_factory=lambda: defaultdict(dict))
    """By the id of their session, and then by their own."""
    parts: defaultdict[str, dict[str, Object]] = field(default_factory=lambda: defaultdict(dict))
    """By the id of their message, and then by their own."""

    def add_part(self, message: str, name: str, part: Object) -> None:
        """Keep a text or a tool's call, but none of the large outputs that say nothing of smf."""
        if (
            part.get("type") == "text"
            or "smf" in f"{part.get('tool')} {mapping(part.get('state')).get('input')}"
        ):
            self.parts[message][name] = part

    def conversations(self) -> Iterator[Found]:
        for name, (origin, session) in self.sessions.items():
            if label(session.get("parentID")) in self.sessions:
                yield Skipped(origin.name, "A sub-agent's work is no conversation.", harmless=True)
                continue
            title = None if string(session.get("title")).startswith(_UNNAMED) else session.get("title")
            blank = blank_session(
                origin, "OpenCode", session.get("id"), title=title, folder=session.get("directory")
            )
            names = sorted(self.messages[name], key=lambda each: _created(self.messages[name][each]))
            # The messages that `/undo` took back stay on disk until the next prompt.
            undone = label(mapping(session.get("revert")).get("messageID"))
            end = names.index(undone) if undone in names else len(names)
            turns = self._turns((each, self.messages[name][each]) for each in names[:end])
            yield from conversations_from(replace(blank, discarded=frozenset(names[end:])), turns)

    def _turns(self, messages: Iterable[tuple[str, Object]]) -> Iterator[Turn]:
        echoes = Echoes()
        for name, message in messages:
            texts = []
            for part in self.parts[name].values():
                state = mapping(part.get("state"))
                echoes.notice_call(part.get("tool"), state.get("input"), state.get("output"))
                echoes.notice({"text": part.get("text")})
                if not (part.get("synthetic") or part.get("ignored")):
                    texts.append(string(part.get("text")))
            turn = turn_of(string(message.get("role")), texts, _created(message), message.get("id"), None)
            # An assistant's `summary` is the result of compacting the history.
            if message.get("summary") is not True and (turn := echoes.without(turn)):
                yield turn


def _kind(file: Entry, value: Object) -> str | None:
    """Which of OpenCode's files it is, if any."""
    if "id" in mapping(value.get("info")) and isinstance(value.get("messages"), list):
        return "export" if all("parts" in message for message in objects(value["messages"])) else None
    if "id" not in value:
        return None
    if {"projectID", "directory", "time"} <= value.keys():
        return "session"
    if {"sessionID", "role"} <= value.keys() and "content" not in value:
        return "message"
    is_part = "messageID" in value or (file.place or file.name).split("/")[-3:-2] == ["part"]
    return "part" if is_part and "type" in value else None


def _gather(file: Entry, storage: Storage) -> Iterator[Skipped]:
    for record in read_records(file):
        value = mapping(record.value)
        name, kind = label(value.get("id")) or "", _kind(file, value)
        if kind == "export":
            _add_export(file.origin, value, storage)
        elif kind == "session":
            storage.sessions[name] = file.origin, value
        elif kind == "message":
            session = label(value["sessionID"]) or ""
            storage.sessions.setdefault(session, (file.origin, {"id": session}))
            storage.messages[session][name] = value
        elif kind == "part":
            folder = (file.place or file.name).rpartition("/")[0].rpartition("/")[2]
            storage.add_part(label(value.get("messageID")) or folder, name, value)
        else:
            yield file.skipped(record.problem or "It is no session, message or part.", record.line)


def _add_export(origin: Origin, export: Object, storage: Storage) -> None:
    session = label(export["info"]["id"]) or origin.name
    storage.sessions[session] = origin, export["info"]
    for number, message in enumerate(objects(export["messages"])):
        name = label(mapping(message.get("info")).get("id")) or f"{session} {number}"
        storage.messages[session][name] = mapping(message.get("info"))
        for place, part in enumerate(objects(message["parts"])):
            storage.add_part(name, label(part.get("id")) or str(place), part)


def _created(message: Object) -> float:
    time = mapping(message.get("time")).get("created")
    return time if isinstance(time, int | float) else 0
