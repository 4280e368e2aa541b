import json

import pytest


@pytest.fixture
def write(tmp_path):
    def to_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    return to_file


@pytest.fixture
def stored(memory):
    """The text of every passage that reads back with a status."""

    def texts(status="current"):
        passages = (p for source in memory.list("interactions") for p in memory.show(source.ref).passages)
        return sorted(passage.text for passage in passages if passage.status == status)

    return texts
