"""Renames, merges and links that were taken back leave records, and those must go too."""

import pytest

from smf import Memory
from tests.traces import commit_all, files_holding, git

OPEN = (".git", ".smf", "protected")


def decide(memory, chat):
    old = chat("one.jsonl", ("Ada", "We decided to use Zebrabase for billing."), ("Bo", "Lunch is at noon."))
    new = chat("two.jsonl", ("Ada", "We decided to use Postgres for billing.", "2026-03-09"))
    memory.ingest(old, new)
    return next(one.ref for one in memory.decisions(all=True) if "Zebrabase" in one.text)


def test_a_renamed_decision_is_forgotten_under_both_names(memory, chat):
    renamed = memory.rename(decide(memory, chat), "Billing store")
    assert memory.forget(renamed.ref).verified
    assert files_holding(memory.root, "zebrabase") == []
    assert memory.check().ok


def test_a_merged_and_renamed_person_is_forgotten_under_every_name(memory, chat):
    turns = ("Xavier Quillon", "The van is red."), ("Wombat", "It has a dent."), ("Bo", "Lunch is at noon.")
    memory.ingest(chat("talk.jsonl", *turns))
    memory.merge("Wombat", "Xavier Quillon")
    memory.rename("Xavier Quillon", "Yorick Pangolin")
    memory.garden()
    assert memory.forget("Yorick Pangolin").verified
    assert files_holding(memory.root, "quillon", "wombat", "pangolin") == []


@pytest.mark.parametrize("hide", ["forget", "protect", "undo"])
def test_a_link_that_was_taken_back_does_not_keep_the_name(memory, chat, hide):
    memory.remember("Plans for the year", type="topic", about="Roadmap")
    imported = memory.ingest(chat("zebra-sale.jsonl", ("Ada", "The van is red.")))
    memory.link("Roadmap", "extends", imported.refs[0])
    memory.unlink("Roadmap", "extends", imported.refs[0])
    if hide == "forget":
        memory.forget(imported.refs[0])
    elif hide == "undo":
        memory.undo(imported.import_id)
    else:
        memory.set_access(imported.refs[0], level="confidential")
    assert files_holding(memory.root, "zebra", skipping=OPEN) == []


def test_protecting_a_source_takes_earlier_names_out_of_the_open_tree(memory, chat):
    memory.rename(decide(memory, chat), "Billing store")
    memory.rename("one", "Wombat talks")
    memory.set_access(memory.rename("Wombat talks", "Talks").ref, level="confidential")
    assert files_holding(memory.root, "zebrabase", "wombat", "2026-03-02-one", skipping=OPEN) == []
    assert [one.text for one in memory.decisions()] == ["We decided to use Postgres for billing"]
    assert memory.check().ok


def test_a_passage_of_a_merged_topic_leaves_no_copy_behind(memory):
    memory.remember("Locker code is 7719", type="topic", about="Lockers")
    memory.remember("Where the bicycles go", type="topic", about="Basement")
    memory.merge("Lockers", "Basement")
    assert memory.forget(memory.recall("locker code")[0].ref).verified
    assert files_holding(memory.root, "code is 7719") == []
    assert memory.split("Lockers").ref == "topics/lockers"


def test_forgetting_a_page_says_whose_words_still_name_it(memory):
    (memory.root / "topics/kiln.md").write_text("# Kiln\n\nFires at dawn.\n")
    (memory.root / "topics/glaze.md").write_text("# Glaze\n\nGoes into the [[kiln]].\n")
    assert ["topics/glaze" in note for note in memory.forget("topics/kiln").notes] == [True]


def test_what_another_clone_said_of_a_forgotten_decision_goes_after_the_merge(memory, tmp_path, monkeypatch):
    old = memory.remember("Use Zebrabase for billing", type="decision", at="2026-01-05")
    commit_all(memory.root)
    git(tmp_path, "clone", memory.root, "clone")
    memory.forget(old.ref)
    commit_all(memory.root)
    monkeypatch.setenv("SMF_USER", "Uma")
    with Memory.open(tmp_path / "clone") as clone:
        new = clone.remember("Use Postgres for billing", type="decision", replaces=old.ref)
    commit_all(tmp_path / "clone")
    git(memory.root, "pull", "--no-edit", tmp_path / "clone")
    memory.sync()
    assert files_holding(memory.root, "zebrabase") == []
    assert [one.ref for one in memory.decisions(all=True)] == [new.ref] and memory.check().ok
    audited = memory.audit()
    memory.sync()
    assert memory.audit() == audited


def test_a_source_that_lost_a_passage_and_then_its_text_file_keeps_its_other_files(memory, chat):
    ref = memory.ingest(chat("talk.jsonl", ("Ada", "The van is red."), ("Bo", "The kiln is cold."))).refs[0]
    memory.forget(f"{ref}#t1")
    (memory.root / ref / "content.md").unlink()
    memory.sync()
    assert (memory.root / ref / "meta.json").exists()
