"""Reading does not imply destroying."""

import pytest

from smf import Memory, NotFound, Refused
from tests.traces import files_holding

ACTS = {
    "forget a passage": lambda memory, made: memory.forget(f"{made.refs[0]}#t1"),
    "forget a source": lambda memory, made: memory.forget(made.refs[0]),
    "forget a decision": lambda memory, made: memory.forget(memory.decisions()[0].ref),
    "forget a person": lambda memory, made: memory.forget("actors/cy"),
    "undo": lambda memory, made: memory.undo(made.import_id),
    "rename a source": lambda memory, made: memory.rename(made.refs[0], "Other"),
    "rename a decision": lambda memory, made: memory.rename(memory.decisions()[0].ref, "Other"),
    "rename a person": lambda memory, made: memory.rename("actors/cy", "Cyrus"),
    "lower": lambda memory, made: memory.set_access(made.refs[0], level="public"),
    "move to a scope": lambda memory, made: memory.set_access(made.refs[0], scope="me"),
}


@pytest.fixture
def people(memory):
    for name in ("alice", "bob"):
        memory.set_person(name, clearance="internal")
    with Memory.open(memory.root, identity="alice") as alice, Memory.open(memory.root, identity="bob") as bob:
        yield alice, bob


@pytest.fixture
def made(people, chat):
    return people[0].ingest(chat("talk.jsonl", ("Cy", "We decided to sell the van."), ("Di", "Fine.")))


@pytest.mark.parametrize("act", ACTS)
def test_a_member_is_refused_until_the_owner_makes_them_a_steward(memory, people, made, snapshot, smf, act):
    before = snapshot(memory.root)
    with pytest.raises(Refused, match="steward"):
        ACTS[act](people[1], made)
    assert snapshot(memory.root) == before
    smf("access", "--person", "bob", "--steward")
    before = snapshot(memory.root)
    ACTS[act](people[1], made)
    assert snapshot(memory.root) != before


@pytest.mark.parametrize("act", ACTS)
def test_the_author_may(memory, people, made, snapshot, act):
    before = snapshot(memory.root)
    ACTS[act](people[0], made)
    assert snapshot(memory.root) != before


def test_a_member_can_still_correct_but_not_forget_the_original_through_the_correction(people, made):
    bob = people[1]
    corrected = bob.correct(bob.decisions()[0].ref, "We decided to sell the truck.")
    assert [one.ref for one in bob.decisions()] == [corrected.ref]
    with pytest.raises(Refused):
        bob.forget(corrected.ref)


def test_uploading_a_copy_gives_no_right_over_the_original(people, made, chat):
    copy = chat("copy.jsonl", ("Cy", "We decided to sell the van."), ("Di", "Fine."), conversation="talk")
    vouched = people[1].ingest(copy)
    with pytest.raises(Refused):
        people[1].forget(made.refs[0])
    assert people[1].undo(vouched.import_id).passages == 0


def test_a_page_that_was_written_by_hand_is_the_owners(memory, people):
    (memory.root / "topics/kiln.md").write_text("# Kiln\n\nFires at dawn.\n")
    people[1].remember("It needs a shelf", about="Kiln")
    with pytest.raises(Refused):
        people[1].forget("topics/kiln")


def test_a_group_can_be_stewards(memory, people, made):
    memory.set_person("bob", groups=["office"])
    with open(memory.root / "smf.toml", "a") as settings:
        settings.write("\n[groups.office]\nsteward = true\n")
    assert people[1].forget(made.refs[0]).verified


MARKED = "# Plan\n\nOpen on Sundays.\n\n<!-- level: confidential -->\nWe sell the bakery.\n<!-- /level -->\n"


def test_an_undo_takes_the_parts_that_its_author_may_not_read(memory, people, tmp_path):
    (tmp_path / "plan.md").write_text(MARKED)
    assert people[1].undo(people[1].ingest(tmp_path / "plan.md").import_id).passages == 2
    assert files_holding(memory.root, "bakery") == []


def test_a_steward_is_told_what_stays_and_the_owner_can_still_undo_that(memory, people, tmp_path):
    (tmp_path / "plan.md").write_text(MARKED)
    made = people[0].ingest(tmp_path / "plan.md")
    memory.set_person("bob", steward=True)
    assert "1 protected part" in people[1].undo(made.import_id).notes[0]
    with pytest.raises(NotFound):
        people[1].undo(made.import_id)
    assert [one.import_id for one in memory.status().imports] == [made.import_id]
    memory.undo(made.import_id)
    assert files_holding(memory.root, "bakery") == []


def test_a_member_cannot_merge_away_a_person_whom_another_brought(people, made):
    with pytest.raises(Refused):
        people[1].merge("actors/cy", "actors/di")
