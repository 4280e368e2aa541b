"""One person has one name, where the records show it."""

import pytest

from smf.domain.names import is_nobody

LISTED = "# Meeting 2026-03-02\n\nAttendees: Ada Okafor (@zebra7), Bo Lind\n\n- We met in the hall.\n"
PLAIN = "# Meeting 2026-03-09\n\nAttendees: Ada Okafor, Bo Lind\n\n- We met in the yard.\n"


def write(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


def people(root):
    return sorted(path.name for path in (root / "actors").iterdir() if path.is_dir())


def holding(snapshot, root, word):
    return [path for path, held in snapshot(root).items() if word in f"{path} {held}"]


@pytest.mark.parametrize("list_first", [True, False])
def test_a_handle_in_an_attendee_list_joins_the_full_name(memory, root, chat, tmp_path, list_first):
    files = [write(tmp_path, "a.md", LISTED), chat("b.jsonl", ("zebra7", "I'll send the invoice by Friday."))]
    for file in files if list_first else reversed(files):
        memory.ingest(file)
    assert people(root) == ["ada-okafor", "bo-lind"]
    for name in ("zebra7", "Ada Okafor"):
        assert [each.owner for each in memory.commitments(person=name)] == ["Ada Okafor"]
        assert "invoice" in memory.recall("invoice", person=name)[0].text
    assert not memory.check().problems


@pytest.mark.parametrize("short", ["aokafor", "ada.okafor@example.org"])
def test_a_short_name_joins_the_one_speaker_whom_it_fits(memory, root, chat, short):
    memory.ingest(chat("a.jsonl", ("Ada Okafor", "Morning."), (short, "On my phone now.")))
    assert people(root) == ["ada-okafor"]


def test_an_address_joins_the_name_that_a_header_gives_it(memory, root, chat):
    memory.ingest(chat("a.jsonl", ("z7@example.org", "The hall is booked.")))
    memory.ingest(chat("b.jsonl", ("Ada Okafor", "Write to Ada Okafor <z7@example.org> about the hall.")))
    assert people(root) == ["ada-okafor"]


def test_a_handle_that_fits_two_people_joins_neither(memory, root, chat):
    memory.ingest(chat("a.jsonl", ("Abel Okafor", "Hello.")))
    memory.ingest(chat("b.jsonl", ("Ada Okafor", "Morning."), ("aokafor", "Evening.")))
    assert people(root) == ["abel-okafor", "ada-okafor", "aokafor"]


def test_a_handle_that_no_source_has_beside_the_name_waits_for_review(memory, root, chat, smf):
    memory.ingest(chat("a.jsonl", ("Ada Okafor", "Morning.")))
    memory.ingest(chat("b.jsonl", ("aokafor", "Evening.")))
    assert people(root) == ["ada-okafor", "aokafor"]
    assert "aokafor may be Ada Okafor" in smf("review", "--list").stdout


def test_a_first_name_means_the_one_such_attendee_of_its_own_meeting(memory, root, tmp_path):
    for day, name in (("02", "Ada Okafor"), ("09", "Ada Byrne")):
        text = f"# Meeting 2026-03-{day}\n\nAttendees: {name}, Bo Lind\n\n- Ada: I will book room {day}.\n"
        memory.ingest(write(tmp_path, f"{day}.md", text))
    assert people(root) == ["ada-byrne", "ada-okafor", "bo-lind"]
    assert [each.text for each in memory.commitments(person="Ada Byrne")] == ["I will book room 09"]


def test_a_split_outlasts_another_source_that_shows_the_join(memory, root, tmp_path, smf):
    memory.ingest(write(tmp_path, "a.md", LISTED))
    smf("review", "split", "zebra7")
    memory.ingest(write(tmp_path, "b.md", LISTED.replace("03-02", "04-06").replace("hall", "shed")))
    assert people(root) == ["ada-okafor", "bo-lind", "zebra7"]


@pytest.mark.parametrize("others", [True, False])
def test_a_join_goes_with_the_import_that_showed_it(memory, root, tmp_path, snapshot, others):
    if others:
        memory.ingest(write(tmp_path, "b.md", PLAIN))
    memory.undo(memory.ingest(write(tmp_path, "a.md", LISTED)).import_id)
    assert not holding(snapshot, root, "zebra7")
    assert bool(holding(snapshot, root, "Okafor")) == others
    assert not memory.check().problems


def test_a_handle_that_is_still_used_stands_alone_once_the_list_is_gone(memory, root, tmp_path, chat):
    memory.ingest(write(tmp_path, "b.md", PLAIN))
    memory.ingest(chat("c.jsonl", ("zebra7", "I'll send the invoice by Friday.")))
    memory.undo(memory.ingest(write(tmp_path, "a.md", LISTED)).import_id)
    assert people(root) == ["ada-okafor", "bo-lind", "zebra7"]
    assert [each.owner for each in memory.commitments()] == ["zebra7"]
    assert not memory.check().problems


def test_forgetting_the_attendee_list_takes_its_people_and_handles(memory, root, tmp_path, snapshot, smf):
    memory.ingest(write(tmp_path, "a.md", LISTED))
    smf("forget", memory.recall("Attendees Okafor")[0].ref, "--yes")
    assert not holding(snapshot, root, "zebra7")
    assert not holding(snapshot, root, "okafor")


@pytest.mark.parametrize("later", [True, False])
def test_a_protected_list_joins_nothing_in_the_open(memory, root, tmp_path, snapshot, smf, later):
    memory.ingest(write(tmp_path, "b.md", PLAIN))
    memory.ingest(write(tmp_path, "a.md", LISTED), **({} if later else {"level": "confidential"}))
    if later:
        smf("access", memory.recall("hall")[0].entity, "--level", "confidential")
    assert all(path.startswith("protected/") for path in holding(snapshot, root, "zebra7"))


def test_times_logs_and_placeholders_are_no_people(memory, root, chat):
    names = ("10:42:07", "2026-03-02 INFO", "TBD", "add yourself", "Unknown speaker", "???")
    memory.ingest(chat("a.jsonl", *((name, "Something happened.") for name in (*names, "Allan"))))
    assert people(root) == ["allan"]
    assert not any(map(is_nobody, ("李雷", "🦀", "+44 20 7946 0000", "Noneka")))
