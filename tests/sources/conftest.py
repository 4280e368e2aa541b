import io
import json
import zipfile
from dataclasses import dataclass

import pytest

from smf.domain.sources import Conversation, Document, Note, Skipped
from smf.sources.reader import ReadOptions
from smf.sources.walk import read_paths


@dataclass
class Reading:
    found: list

    def _of(self, kind):
        return [item for item in self.found if isinstance(item, kind)]

    @property
    def conversations(self):
        return self._of(Conversation)

    @property
    def documents(self):
        return self._of(Document)

    @property
    def turns(self):
        return [turn for conversation in self.conversations for turn in conversation.turns]

    @property
    def said(self):
        return [(turn.speaker, turn.text) for turn in self.turns]

    @property
    def problems(self):
        return [f"{item.path}: {item.reason}" for item in self._of(Skipped) if not item.harmless]

    @property
    def notes(self):
        return [f"{item.path}: {item.text}" for item in self._of(Note)]


def as_bytes(name, content):
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode()
    if name.endswith(".zip"):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for inner, value in content.items():
                archive.writestr(inner, as_bytes(inner, value))
        return packed.getvalue()
    if name.endswith(".jsonl"):
        return "".join(json.dumps(line) + "\n" for line in content).encode()
    return json.dumps(content).encode()


@pytest.fixture
def read_at():
    return lambda *paths, **options: Reading(list(read_paths(paths, ReadOptions(**options))))


@pytest.fixture
def read(tmp_path, read_at):
    """Write a file and read it. A name that ends in a slash is a folder, given as names and contents."""

    def write_and_read(name, content, **options):
        files = (
            {name + inner: value for inner, value in content.items()} if name[-1] == "/" else {name: content}
        )
        for inner, value in files.items():
            (tmp_path / inner).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / inner).write_bytes(as_bytes(inner, value))
        return read_at(tmp_path / name, **options)

    return write_and_read
