"""Erasing and editing documents whose points carry the headings and items above them."""

import pytest

from smf import Memory
from tests.traces import files_holding, in_the_open

MINUTES = """\
# Hall meeting 2026-03-02

## Garden
- The hedge was cut.

## Quagga lease
- Rent
    - It is paid until June.
- Zebrafish water issue
    - Decision: We will call a plumber.
    - No progress at this point.
- The door sticks.

The meeting closed at nine.
"""


@pytest.fixture
def minutes(memory, tmp_path):
    path = tmp_path / "minutes.md"
    path.write_text(MINUTES)
    memory.ingest(path)
    return path


def points(memory):
    (source,) = memory.list("interactions")
    return memory.show(source.ref).passages


def point(memory, words):
    return next(each for each in points(memory) if words in each.text and each.status == "current")


def test_a_point_is_found_by_its_parent_which_is_no_hit_itself(memory, minutes):
    hits = memory.recall("zebrafish water")
    assert {hit.text.strip() for hit in hits[:2]} == {
        "- Decision: We will call a plumber.",
        "- No progress at this point.",
    }
    assert not any("Zebrafish" in hit.text or hit.text.startswith("#") for hit in hits)


@pytest.mark.parametrize(("word", "neighbour"), [("Zebrafish", "Rent"), ("Quagga", "Garden")])
def test_a_forgotten_parent_or_heading_leaves_no_trace_in_the_points_below(memory, minutes, word, neighbour):
    minutes.write_text(MINUTES.replace("at this point", "at this time"))
    memory.ingest(minutes)
    child = point(memory, "No progress").ref.partition("#")[2]
    assert memory.forget(point(memory, word).ref).verified
    assert memory.ingest(minutes).passages == 0
    assert files_holding(memory.root, word) == []
    assert point(memory, "No progress").ref.endswith(f"#{child}")
    assert neighbour not in point(memory, "No progress").heading
    assert len(memory.decisions()) == 1 and memory.check().ok


@pytest.mark.parametrize("words", ["door sticks", "plumber", "paid until June", "closed at nine"])
def test_forgetting_a_point_leaves_every_other_as_it_was(memory, minutes, words):
    before = [(p.ref.partition("#")[2], p.text, p.heading) for p in points(memory) if words not in p.text]
    assert memory.forget(point(memory, words).ref).verified
    assert memory.ingest(minutes).passages == 0
    assert [(p.ref.partition("#")[2], p.text, p.heading) for p in points(memory)] == before
    assert files_holding(memory.root, words) == []


def test_a_later_point_of_the_same_size_is_not_taken_for_a_forgotten_one(memory, minutes):
    memory.forget(point(memory, "door sticks").ref)
    later = MINUTES.replace("- The door sticks.\n", "").replace("cut.\n", "cut.\n- A rosebush grew.\n")
    minutes.write_text(later)
    memory.ingest(minutes)
    assert point(memory, "rosebush") and memory.check().ok


def test_forgetting_a_person_takes_their_points_and_those_below_their_name(memory, tmp_path):
    (tmp_path / "sync.md").write_text(
        "# Sync 2026-03-02\n\nPresent: Zoltan Varga, Bo Lind\n\n"
        "- Bo: I think we should paint the door.\n- Zoltan: I am ill, so I cannot.\n- Bo: Can we wait?\n"
        "- Zoltan:\n    - I go to the sanatorium in May.\n"
    )
    memory.ingest(tmp_path / "sync.md")
    memory.remember("He keeps bees", about="Zoltan Varga", type="person")
    assert memory.forget("actors/zoltan-varga").verified
    memory.ingest(tmp_path / "sync.md")
    assert files_holding(memory.root, "zoltan", "sanatorium") == [] and memory.recall("paint the door")


def test_a_heading_goes_with_the_last_point_below_it(memory, minutes):
    assert len(memory.forget(point(memory, "hedge").ref).passages) == 2
    assert memory.ingest(minutes).passages == 0
    assert files_holding(memory.root, "hedge", "## Garden") == []


def test_undoing_an_edit_brings_back_the_points_and_their_parents(memory, minutes):
    before = [(p.ref, p.text, p.heading) for p in points(memory)]
    minutes.write_text(MINUTES.replace("Zebrafish", "Okapi").replace("- The door", "- It rains.\n- The door"))
    edit = memory.ingest(minutes)
    assert (edit.passages, edit.superseded) == (2, 1)
    assert len(memory.decisions()) == 1
    memory.undo(edit.import_id)
    assert [(p.ref, p.text, p.heading) for p in points(memory)] == before
    assert files_holding(memory.root, "okapi") == [] and memory.check().ok


@pytest.mark.parametrize(
    ("opening", "closing", "holding"),
    [
        ("<private>", "</private>", files_holding),
        ("<!-- level: restricted -->", "<!-- /level -->", in_the_open),
    ],
)
def test_a_parent_that_is_hidden_later_leaves_the_points_below(memory, minutes, opening, closing, holding):
    minutes.write_text(MINUTES.replace("Zebrafish water issue", f"{opening}Zebrafish water issue{closing}"))
    memory.ingest(minutes)
    assert holding(memory.root, "zebrafish") == []
    with Memory.open(memory.root, identity="a visitor") as theirs:
        assert "Zebrafish" not in repr(theirs.recall("progress plumber"))


def test_a_parent_that_is_marked_by_hand_leaves_the_points_below(memory, minutes):
    (content,) = (memory.root / "interactions").glob("*/content.md")
    marked = "<!-- level: restricted -->Zebrafish water issue<!-- /level -->"
    content.write_text(MINUTES.replace("Zebrafish water issue", marked))
    memory.sync()
    assert in_the_open(memory.root, "zebrafish") == []


def test_a_secret_typed_into_a_parent_is_not_shown_with_the_points_below(memory, minutes):
    (content,) = (memory.root / "interactions").glob("*/content.md")
    content.write_text(MINUTES.replace("Zebrafish water issue", "The **password** is: hunter2zq9!x"))
    memory.sync()
    assert "hunter2zq9" not in repr(memory.recall("progress"))


def test_an_export_is_restored_with_the_same_points(memory, minutes, smf, tmp_path):
    smf("export", str(tmp_path / "out"), "--format", "jsonl")
    with Memory.open(tmp_path / "other", create=True) as other:
        other.ingest(list((tmp_path / "out").glob("*.jsonl")))
        assert points(other) == points(memory)
