"""Forgetting and protecting the meetings of a running file, with their people and topics."""

import pytest

from tests.traces import files_holding, in_the_open

LIST = "Attendees: Zoltan Varga (@zebra7), Bo Lind"
LATER = "## 2026-03-16 Weekly\n\n- The lamp is mended.\n\n"
NOTES = f"""\
## 2026-03-09 Weekly

{LIST}

### Quagga lease
- Okapi water issue
    - Decision: We will call a plumber.
    - Zoltan: I will send the invoice by Friday.
- Bo: The door sticks badly in winter.
- Action: Zoltan to paint the fence.
- Zoltan: That is fine by me.
- Bo: Thanks.

## 2026-03-02 Weekly

### Quagga lease
- The rent is paid until June.
- We should ask the landlord about keys.
"""


def ingest(memory, text, name="notes.md", **options):
    path = memory.root.parent / name
    path.write_text(text)
    return memory.ingest(path, **options)


def forget(memory, words):
    def refs():
        passages = (p for source in memory.list("interactions") for p in memory.show(source.ref).passages)
        return [passage.ref for passage in passages if words in passage.text]

    for _ in refs():
        memory.forget(refs()[0])


def test_a_level_added_to_the_header_takes_shared_people_and_topics_along(memory):
    notes = NOTES.replace("02 Weekly\n", f"02 Weekly\n\n{LIST}\n")
    ingest(memory, notes)
    ingest(memory, f"---\nlevel: confidential\n---\n{notes}")
    assert in_the_open(memory.root, "quagga", "zoltan", "zebra7") == []
    assert len(list(memory.root.glob("protected/*/topics/quagga-lease/related/*/*"))) == 2
    assert memory.commitments(person="Zoltan Varga") and not memory.check().problems


@pytest.mark.parametrize("levels", [("confidential", "restricted"), ("restricted", "confidential")])
def test_a_topic_leaves_the_open_with_its_last_open_meeting(memory, levels):
    for ref, level in zip(ingest(memory, NOTES).refs, levels, strict=True):
        assert in_the_open(memory.root, "quagga")
        memory.set_access(ref, level=level)
    assert in_the_open(memory.root, "quagga") == [] and not memory.check().problems


def test_a_full_name_goes_with_the_attendee_list_and_the_promises_stay(memory):
    ingest(memory, NOTES)
    promises = [each.text for each in memory.commitments()]
    forget(memory, "Attendees")
    ingest(memory, NOTES)
    assert files_holding(memory.root, "varga", "zebra7", "bo lind") == []
    assert [each.text for each in memory.commitments(person="Zoltan")] == promises
    assert not memory.check().problems


@pytest.mark.parametrize(
    ("hidden", "holding"),
    [
        (f"<private>{LIST}</private>", files_holding),
        (f"<!-- level: confidential -->{LIST}<!-- /level -->", in_the_open),
    ],
)
def test_an_attendee_list_that_is_hidden_later_takes_its_full_names_along(memory, hidden, holding):
    ingest(memory, NOTES)
    ingest(memory, NOTES.replace(LIST, hidden))
    assert holding(memory.root, "varga", "zebra7") == []
    assert len(memory.commitments()) == 2 and not memory.check().problems


@pytest.mark.parametrize("word", ["Quagga", "Okapi"])
def test_a_forgotten_heading_or_parent_stays_out_under_another_date(memory, word):
    ingest(memory, NOTES)
    forget(memory, word)
    ingest(memory, NOTES.replace("03-09", "03-10").replace("03-02", "03-03"))
    assert files_holding(memory.root, word) == []


def test_a_new_meeting_does_not_bring_back_a_forgotten_person_in_the_name_of_its_file(memory):
    ingest(memory, NOTES.replace("keys", "Zoltan Varga"), "zoltan-varga.md")
    memory.forget("actors/zoltan-varga")
    for added in (True, False):
        report = ingest(memory, LATER + NOTES.replace("keys", "Zoltan Varga"), "zoltan-varga.md")
        assert bool(report.passages) == added
    assert files_holding(memory.root, "zoltan") == [] and memory.recall("lamp")


def test_names_that_only_a_protected_meeting_still_has_leave_the_open_with_an_undo(memory):
    report = ingest(memory, NOTES)
    board = f"# Board meeting 2026-04-06\n\n{LIST}\n\n## Quagga lease\n- It ends in May.\n"
    ingest(memory, board, "board.md", level="confidential")
    memory.undo(report.import_id)
    assert in_the_open(memory.root, "quagga", "zoltan", "zebra7") == []
    assert memory.show("topics/quagga-lease").level == "confidential" and not memory.check().problems
