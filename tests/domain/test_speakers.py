import time

import pytest

from smf.domain.outline import points

TALK = [("ann", "Shall we fund the book?"), ("bob", "No."), ("ann", "I will tell him."), ("cy", "Fine.")]
PRESENT = "# Sync\n\nPresent: Ada Okafor, Bo Chen (@bchen9), Eric Holt, Eric Hart\n\n## Lease\n\n"


def speakers(text):
    return [point.speaker for point in points(text)]


@pytest.mark.parametrize(
    "layout",
    [
        "- {}: {}\n",
        "- _{}:_ {}\n",
        "* **{}**: {}\n",
        "{}: {}\n\n",
        "> **{}:** {}\n\n",
        "**\\<{}\\>** {}  \n",
        "> <{}> {}\n\n",
        "- [10:02] <{}> {}\n",
        "- &lt;{}&gt; {}\n",
        "1. (10:02) {}: {}\n",
        "> <{}> {}\n",
        "**&lt;{}&gt;** {}\n",
        "`<{}>` {}\n",
    ],
)
def test_a_dialogue_has_its_speakers_however_the_labels_are_written(layout):
    assert speakers("".join(layout.format(*line) for line in TALK)) == [name for name, _ in TALK]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("AO", "Ada Okafor"),
        ("Ada", "Ada Okafor"),
        ("aokafor", "Ada Okafor"),
        ("bchen9", "Bo Chen"),
        ("Eric H.", "Eric H."),
        ("EHolt", "Eric Holt"),
        ("Budget", None),
        ("Insurance", None),
    ],
)
def test_a_short_name_joins_the_one_attendee_whom_it_fits(label, name):
    assert speakers(f"{PRESENT}- {label}: It ends in May.\n")[-1] == name


def test_the_points_below_a_speaker_are_theirs_but_reactions_are_not():
    text = "- Bo:\n  - It ends in May.\n  - Action: renew it\n  - 👍: ada\n- Ada\n  - Good.\n- Rent is due.\n"
    assert speakers(PRESENT + text)[-7:] == [*["Bo Chen"] * 3, None, *["Ada Okafor"] * 2, None]


def test_every_part_of_a_long_remark_has_its_speaker():
    found = points(f"{PRESENT}- Bo: {'It ends in May. ' * 100}\n- ... or June.\n")
    assert len(found) > 5 and {point.speaker for point in found if "ends" in point.text} == {"Bo Chen"}
    assert found[-1].speaker == "Bo Chen"


@pytest.mark.parametrize(
    "text",
    [
        "- Action: we call\n- Note: we wait\n- Action: we go\n- Proposal: we stay\n- Note: why?\n",
        "- Dish: soup\n- Serves: four\n- Dish: pie\n- Serves: two\n",
        "## A\n- Venue: our hall\n- Food: we bring it\n## B\n- Venue: my flat\n- Food: we order\n",
        "- 10:02: we open\n- 10:03: we vote\n- 10:02: we close\n",
        "10:02:01 INFO: we start\n\n10:02:02 WARN: we wait\n\n10:02:03 INFO: we stop\n",
        "```\nAda: Shall we?\nBo: Yes.\nAda: I will.\n```\n",
        "    Ada: Shall we?\n    Bo: Yes.\n    Ada: I will.\n",
        "- Q: Can we?\n- A: Yes.\n- Q: May I?\n- A: No.\n",
        "Present: Ada, Bo\n\n## Action items\n\n- Ada: send the form\n- Bo: call\n",
    ],
)
def test_fields_stamps_logs_code_and_tasks_have_no_speaker(text):
    assert set(speakers(text)) == {None}


@pytest.mark.parametrize(
    "unit", ["> ", "- ", "(", "a ", " ", "[", "Present: (a, ", "- Ada: x?\n- Bo: y\n", "<a"]
)
def test_no_text_stalls_the_search_for_speakers(unit):
    started = time.process_time()
    points("Ada: Hello.\n\nPresent: Bo\n\n10:00 From a" + unit * (100_000 // len(unit)) + "x")
    assert time.process_time() - started < 8


def test_a_turn_of_several_paragraphs_has_one_speaker():
    text = "**Ada:** Shall we?\n\n**Bo:** Yes.\n\nRent: it is low.\n\n**Ada:** Good.\n\n(Laughter)\n"
    assert speakers(text)[:5] == ["Ada", "Bo", "Bo", "Ada", None]
