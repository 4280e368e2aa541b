"""Gemini CLI's sessions: one JSON object, or lines that add, replace and take back messages."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from smf.domain.passages import digest
from smf.domain.sources import Turn
from smf.sources.agents import Echoes, blank_session, turn_of
from smf.sources.conversations import conversations_from
from smf.sources.entry import Entry
from smf.sources.reader import Found, ReadOptions
from smf.sources.records import Object, label, mapping, objects, read_records, string, text_blocks
from smf.sources.vocabulary import WORDS

ORDER = 15

_SPEAKERS = {"user": "user", "gemini": "assistant"}
_NOTICES = tuple(WORDS["gemini_cli"]["notices"])
_ATTACHED_FILES = "--- Content from referenced files ---"


def recognises(entry: Entry) -> bool:
    return any({"sessionId", "projectHash"} <= line.keys() for line in entry.sample)


def read(entry: Entry, options: ReadOptions) -> Iterator[Found]:
    session = _Session()
    for record in read_records(entry):
        if record.problem:
            yield entry.skipped(record.problem, record.line)
        else:
            session.add(mapping(record.value), record.line)
    about = session.about
    if about.get("kind") == "subagent":
        yield entry.skipped("It is a sub-agent's work, not a conversation.", harmless=True)
        return
    blank = blank_session(entry.origin, "Gemini CLI", about.get("sessionId"), title=about.get("summary"))
    discarded = frozenset(session.rewound - session.messages.keys())
    yield from conversations_from(replace(blank, discarded=discarded), session.turns())


@dataclass
class _Session:
    about: dict[str, object] = field(default_factory=dict)
    messages: dict[str, tuple[Object, int | None]] = field(default_factory=dict)
    """Each with its line, by id. A message is written again whenever it changes."""
    rewound: set[str] = field(default_factory=set)

    def add(self, line: Object, number: int) -> None:
        if "$rewindTo" in line:
            while label(line["$rewindTo"]) in self.messages:
                self.rewound.add(self.messages.popitem()[0])
        elif "$patch" in line:
            self._patch(mapping(line["$patch"]))
        elif "type" in line:
            self._keep(line, number)
        else:
            changes = mapping(line.get("$set", line))
            self.about.update(changes)
            # A new list follows a compression of the history, so the messages before it were still said.
            for message in objects(changes.get("messages")):
                self._keep(message, None)

    def turns(self) -> Iterator[Turn]:
        echoes = Echoes()
        for message, line in self.messages.values():
            echoes.notice({"content": text_blocks(message.get("content"))})
            speaker = _SPEAKERS.get(string(message.get("type")), "")
            turn = turn_of(speaker, _blocks(message), message.get("timestamp"), message.get("id"), line)
            if turn := echoes.without(turn):
                yield turn
            for call in objects(message.get("toolCalls")):
                echoes.notice_call(call.get("name"), call.get("args"), call.get("result"))

    def _keep(self, message: Object, line: int | None) -> None:
        name = label(message.get("id")) or digest(repr(message))
        self.messages[name] = message, self.messages.get(name, (message, line))[1]

    def _patch(self, patch: Object) -> None:
        for change in [patch, *objects(patch.get("updates"))]:
            if held := self.messages.get(label(change.get("id")) or ""):
                self._keep({**held[0], **change}, None)
        removed = patch.get("removeIds")
        for name in map(string, removed if isinstance(removed, list) else ()):
            self.messages.pop(name, None)
            self.rewound.add(name)


def _blocks(message: Object) -> list[str]:
    """The visible text, without thoughts and without the files that a prompt names with `@`."""
    content = message.get("displayContent") or message.get("content")
    if isinstance(content, list):
        content = [part for part in content if not mapping(part).get("thought")]
    text = (
        "".join(text_blocks(content)) if message.get("type") == "gemini" else "\n".join(text_blocks(content))
    )
    if message.get("type") == "user" and text.startswith(_NOTICES):
        return []
    return [text.partition(_ATTACHED_FILES)[0]]
