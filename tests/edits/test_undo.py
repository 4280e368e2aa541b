from dataclasses import replace

import pytest

from smf import NotFound

TALK = [("Ada", "We decided to move the archive to Leeds."), ("Bo", "I'll book the van by Friday.")]


def found(memory, query):
    return [hit.text for hit in memory.recall(query)]


def test_undoing_an_import_restores_the_tree_byte_for_byte(memory, root, chat, snapshot):
    memory.ingest(chat("earlier.jsonl", ("Ada", "The lease ends in June.")))
    before = snapshot(root)
    report = memory.ingest(chat("move.jsonl", *TALK))
    preview = memory.undo(report.import_id, dry_run=True)
    assert found(memory, "archive")
    assert memory.undo(report.import_id) == replace(preview, dry_run=False)
    assert snapshot(root) == before
    assert not found(memory, "archive") and memory.check().ok
    with pytest.raises(NotFound):
        memory.undo(report.import_id)


def test_what_was_undone_can_be_imported_again(memory, chat):
    path = chat("move.jsonl", *TALK)
    memory.undo(memory.ingest(path).import_id)
    assert memory.ingest(path).passages == 2
    assert len(memory.decisions()) == 1


def test_turns_that_another_file_holds_too_stay(memory, chat):
    first = chat("a.jsonl", *TALK, ("Cy", "The gutters need clearing."), conversation="move")
    report = memory.ingest(first)
    memory.ingest(chat("b.jsonl", *TALK, conversation="move"))
    first.unlink()
    assert memory.undo(report.import_id).passages == 1
    assert found(memory, "archive") and not found(memory, "gutters")
    assert [each.title for each in memory.list("people")] == ["Ada", "Bo"]
    assert memory.check().ok


def test_undoing_a_grown_export_takes_only_the_new_turns(memory, chat):
    memory.ingest(chat("move.jsonl", *TALK))
    grown = memory.ingest(chat("move.jsonl", *TALK, ("Cy", "The gutters need clearing.")))
    assert memory.undo(grown.import_id).passages == 1
    assert memory.status().passages == 2 and memory.check().ok


def test_a_hand_edit_stays(memory, root, tmp_path):
    (tmp_path / "shed.md").write_text("# Paint\nThe door is teal.\n\n# Roof\nThe felt is torn.\n")
    report = memory.ingest(tmp_path / "shed.md")
    content = root / report.refs[0] / "content.md"
    content.write_text(content.read_text().replace("teal", "rust"))
    [kept] = memory.undo(report.import_id).kept
    assert "by hand" in kept.reason
    assert found(memory, "rust") and not found(memory, "felt")
    assert report.import_id not in (root / kept.ref / ".provenance.jsonl").read_text()


def test_undoing_an_edit_of_a_document_brings_its_earlier_wording_back(memory, tmp_path):
    path = tmp_path / "shed.md"
    path.write_text("# Paint\nThe door is teal.\n\n# Roof\nThe felt is torn.\n")
    memory.ingest(path, at="2026-03-02")
    path.write_text(path.read_text().replace("teal", "rust"))
    memory.undo(memory.ingest(path).import_id)
    assert (memory.recall("teal")[0].status, memory.status().passages) == ("current", 2)
    assert not found(memory, "rust") and memory.check().ok
