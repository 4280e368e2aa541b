"""One agent transcript that two people have continued, each under their own `me`."""

import pytest

from tests.traces import files_holding

ADA = [("user", "I'll fire the kiln by Friday."), ("assistant", "Noted.")]
BEN = [("user", "I'll glaze the bowls by Monday."), ("assistant", "Good luck.")]


@pytest.fixture
def first(memory, chat):
    """The id of Ada's import."""
    report = memory.ingest(chat("one.jsonl", *ADA, conversation="studio"), me="Ada")
    memory.ingest(chat("two.jsonl", *ADA, *BEN, conversation="studio"), me="Ben")
    return report.import_id


def said_by(memory, person):
    return [hit.text for hit in memory.recall("kiln bowls", person=person) if hit.speaker == "user"]


@pytest.mark.parametrize(("person", "gone", "kept"), [("ada", "kiln", "bowls"), ("ben", "bowls", "kiln")])
def test_forgetting_one_takes_their_turns_alone(memory, first, person, gone, kept):
    assert memory.forget(f"actors/{person}").verified
    assert files_holding(memory.root, gone) == []
    assert memory.recall(kept) and memory.check().ok


def test_each_keeps_their_own_turns_when_the_index_is_rebuilt(memory, first):
    memory.sync(rebuild=True)
    assert (said_by(memory, "Ada"), said_by(memory, "Ben")) == ([ADA[0][1]], [BEN[0][1]])


def test_each_owns_their_own_promise(memory, first):
    assert {(each.owner, "kiln" in each.text) for each in memory.commitments()} == {
        ("Ada", True),
        ("Ben", False),
    }


def test_forgetting_the_only_turn_of_one_parts_them_alone_from_the_transcript(memory, first):
    report = memory.forget(next(hit.ref for hit in memory.recall("bowls") if hit.speaker == "user"))
    assert "actors/ben" in report.entities and "actors/ada" not in report.entities


def test_undoing_the_second_import_leaves_no_trace_of_its_user(memory, chat):
    memory.ingest(chat("one.jsonl", *ADA, conversation="studio"), me="Ada")
    memory.undo(memory.ingest(chat("two.jsonl", *ADA, *BEN, conversation="studio"), me="Benedikt").import_id)
    assert files_holding(memory.root, "benedikt") == []


@pytest.mark.parametrize("more", [[], BEN])
def test_turns_that_outlive_their_import_keep_their_speaker(memory, chat, more):
    first = memory.ingest(chat("one.jsonl", *ADA, conversation="studio"), me="Ada")
    memory.ingest(chat("two.jsonl", *ADA, *more, conversation="studio"), me="Ben")
    memory.undo(first.import_id)
    assert said_by(memory, "Ada") == [ADA[0][1]]
    memory.forget("actors/ada")
    assert files_holding(memory.root, "kiln") == []
    assert bool(memory.recall("bowls")) == bool(more)


def test_undoing_every_import_that_holds_a_turn_leaves_no_trace_of_its_user(memory, chat):
    imports = [
        memory.ingest(chat(name, *ADA, conversation="studio"), me="Adalind")
        for name in ("a.jsonl", "b.jsonl")
    ]
    later = {"speaker": "user", "text": BEN[0][1], "id": "t3"}
    memory.ingest(chat("c.jsonl", later, conversation="studio"), me="Ben")
    for report in imports:
        memory.undo(report.import_id)
    assert files_holding(memory.root, "adalind", "kiln") == []
    assert said_by(memory, "Ben") == [BEN[0][1]]
