"""Titles and headings keep subjects apart, and meetings on one subject still update each other."""

import pytest


@pytest.fixture
def page(memory, tmp_path):
    """Import a page, a week after the one before."""
    days = iter(range(2, 31, 7))

    def write(title, *paragraphs):
        path = tmp_path / f"{(day := next(days))}.md"
        path.write_text("\n\n".join([f"# {title}", f"Date: 2026-03-{day:02}", *paragraphs]) + "\n")
        return memory.ingest(path)

    return write


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Oakfield allotment", "Marsh allotment"),
        ("Flat 2", "Flat 7"),
        ("Hartley", "Okonkwo"),
        ("Bristol branch meeting", "Dundee branch meeting"),
    ],
)
@pytest.mark.parametrize("later", ["Set the deposit at 450 euros", "Set the deposit at 300 euros"])
def test_the_same_words_under_another_title_are_about_another_thing(memory, page, one, other, later):
    page(one, "Decision: Set the deposit at 300 euros.")
    page(other, f"Decision: {later}.")
    memory.garden()
    assert len(memory.decisions()) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Kickoff", "Architecture review"),
        ("Platform sync", "Infra huddle"),
        ("Sprint 11", "Sprint 12"),
        ("Board meeting, 2 March", "Finance committee, 9 March"),
        ("Plenum 2026-03-02", "Plenum 2026-03-09"),
    ],
)
def test_meetings_with_other_titles_update_each_other(memory, page, one, other):
    page(one, "Decision: Use MariaDB for invoicing.", "Decision: Keep receipts for 6 years.")
    report = page(other, "Decision: Use SQLite for invoicing.", "Decision: Keep receipts for 7 years.")
    assert len(report.retired) == 2


@pytest.mark.parametrize("recap_first", [False, True])
def test_one_task_under_two_headings_is_two_promises_each_closed_under_its_own(memory, page, recap_first):
    task = "Action: Ines to send the estimate."
    sections, recap = ["## Hartley", task, "## Okonkwo", task], ["## Next steps", task]
    page("Clients", *(recap + sections if recap_first else sections + recap))
    page("Clients", *sections)
    assert len(memory.commitments()) == 2
    page("Clients", "## Okonkwo", "- [x] Ines to send the estimate")
    assert [any("Okonkwo" in quote.text for quote in each.evidence) for each in memory.commitments()] == [
        False
    ]


def test_a_board_revises_the_budget_that_a_committee_set(memory, page):
    page("Finance committee", "Decision: Set the budget at 9000 euros.")
    assert page("Board meeting", "Decision: Set the budget at 7000 euros.").retired


def test_a_change_that_could_be_to_either_of_two_subjects_waits_in_review(memory, page):
    page("Flat 2", "Decision: Set the deposit at 300 euros.")
    page("Flat 7", "Decision: Set the deposit at 350 euros.")
    assert not memory.remember("Set the deposit at 400 euros", type="decision", at="2026-03-12").retired
    assert [item.kind for item in memory.review()] == ["revises", "revises"]
    page("Flat 7", "Decision: Set the deposit at 380 euros.")
    assert [each.text.split()[-2] for each in memory.decisions()] == ["300", "380"]
