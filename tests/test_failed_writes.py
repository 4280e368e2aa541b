"""A write that reports an error has changed nothing, and one that has changed something reports success."""

import itertools
import os
import re
import resource
import shutil
import sqlite3
from pathlib import Path

import pytest

import smf
from smf import Memory
from smf.domain.errors import StorageError
from tests import faults
from tests.traces import texts

SAVED, REFUSED, NEVER_REACHED = 0, 5, 6
TALK = [
    {"speaker": "Ada", "time": "2026-03-02T10:00:00Z", "text": "We decided to fire the kiln on Mondays."},
    {"speaker": "Bo", "time": "2026-03-02T10:01:00Z", "text": "I will order the clay by Friday."},
]
WRITES = {
    "remember": lambda memory: memory.remember("The [[Glaze]] is teal", type="decision", about="Kiln"),
    "close_commitment": lambda memory: memory.close_commitment(memory.commitments()[0].ref),
    "link": lambda memory: memory.link("Ada", "works_on", "Glaze"),
    "rename": lambda memory: memory.rename("Glaze", "Slip"),
    "merge": lambda memory: memory.merge("Bo", "Ada"),
    "set_person": lambda memory: memory.set_person("Cy", clearance="confidential"),
    "ingest": lambda memory: memory.ingest_messages([{**TALK[0], "time": "2026-04-01"}], "later"),
    "forget": lambda memory: memory.forget(memory.commitments()[0].ref),
    "set_access": lambda memory: memory.set_access("messages", level="restricted"),
    "correct": lambda memory: memory.correct(memory.decisions()[0].ref, "Fire the kiln on Tuesdays"),
    "compile": lambda memory: memory.compile(),
    "undo": lambda memory: memory.undo(memory.status().imports[0].import_id),
}


@pytest.fixture
def filled(memory):
    memory.ingest_messages(TALK)
    memory.remember("Glaze", type="topic")
    (memory.root / "AGENTS.md").write_text("<!-- smf:begin decisions -->\n<!-- smf:end decisions -->\n")
    memory.close()
    return memory.root


def truth(root):
    held = {path: data for path, data in faults.snapshot(root).items() if not path.endswith("abstract.md")}
    return held, (root / "smf.toml").read_bytes()


def outcome(root, write, step, *, for_good):
    """Let the disk fail at one step of the write, and perhaps at every later one."""

    def work():
        failed = []

        def fail():
            failed.append(step)
            if for_good:
                resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
            faults.run_out_of_space()

        with Memory.open(root) as memory:
            memory.status()
            faults.at_step(step, fail)
            try:
                write(memory)
            except StorageError as error:
                assert "space" in error.fix
                return REFUSED
        return SAVED if failed else NEVER_REACHED

    return faults.finish(faults.start(work))


@pytest.mark.parametrize("name", WRITES)
def test_wherever_the_disk_fails_an_error_means_that_nothing_changed(filled, tmp_path, name):
    before, seen = truth(filled), set()
    for number in itertools.count():
        step = number + number**2 // 4
        root = shutil.copytree(filled, tmp_path / str(step), symlinks=True)
        code = outcome(root, WRITES[name], step, for_good=number % 2)
        if code == NEVER_REACHED:
            break
        assert (code, truth(root) != before) in ((SAVED, True), (REFUSED, False)), step
        seen.add(code)
    assert REFUSED in seen


def test_a_commit_that_cannot_be_flushed_is_taken_back(filled, monkeypatch):
    before, fsync, unlink, failing = truth(filled), os.fsync, os.unlink, []

    def fail_once(descriptor):
        if failing and failing.pop():
            faults.run_out_of_space()
        fsync(descriptor)

    def note(path, **more):
        unlink(path, **more)
        failing.extend([True] if str(path).endswith("/journal") else [])

    monkeypatch.setattr(os, "fsync", fail_once)
    monkeypatch.setattr(os, "unlink", note)
    with Memory.open(filled) as memory, pytest.raises(StorageError):
        memory.remember("The gate is ochre")
    assert truth(filled) == before


def test_with_no_room_on_any_disk_reading_works_and_writing_asks_for_space(filled):
    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        with Memory.open(filled) as memory:
            assert TALK[1]["text"] in texts(memory, "clay") and memory.decisions() and memory.check().ok
            with pytest.raises(StorageError, match="Free some space"):
                memory.remember("The gate is ochre")

    assert faults.finish(faults.start(work)) == 0
    with Memory.open(filled) as memory:
        assert texts(memory, "clay") and not texts(memory, "ochre")


def test_a_query_that_sqlite_refuses_is_not_blamed_on_the_disk(memory):
    with pytest.raises(StorageError, match=r"syntax error.*fault in smf or in SQLite") as failure:
        memory._workspace.read(lambda view: view._db.rows("SELECT FROM"))
    assert "space" not in str(failure.value)


def test_an_sqlite_that_is_too_old_is_named(memory, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StorageError, match=r"needs 3\.34 or later"):
        memory.status()


def test_no_query_uses_what_came_after_the_oldest_supported_sqlite():
    later = re.compile(
        r"\bRETURNING\b|ON CONFLICT DO UPDATE|\bMATERIALIZED\b|\) STRICT|->>|unixepoch\(|(RIGHT|FULL) JOIN"
        r"|IS (NOT )?DISTINCT FROM|DROP COLUMN|\b(concat|concat_ws|group_concat|string_agg|unhex|jsonb\w*)\("
    )
    sources = [path for path in Path(smf.__file__).parent.rglob("*") if path.suffix in (".py", ".sql")]
    assert [path.name for path in sources if later.search(path.read_text())] == []
