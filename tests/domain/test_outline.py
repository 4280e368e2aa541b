import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smf.domain import documents, outline
from smf.domain.markdown import LONGEST_PIECE

MINUTES = """\
---
date: 2026-03-02
---
# Hall committee

## Attendees
- Ada Okafor
- Bo Lind

## Building
- Back room water issue
    - No progress at this point.
    - The plumber wants to see
      the pipes first.

        He comes on Friday.
1. The [roof](https://example.org/roof) is **sound**.
    - It was checked in May.

Action items:

| Task | Owner |
|---|---|
| Call the plumber | Ada |
| Buy a mop | Bo |

```
- no item
# no heading
```

Money
-----
Ada: Can we pay for it?
Bo: I think that we can, for the
following reason: we have savings.
"""


def texts(body):
    return [point.text for point in outline.points(body)]


def test_minutes_are_cut_into_points_that_know_their_line_and_what_stands_above_them():
    building = "Hall committee / Building"
    water, table = f"{building} / Back room water issue", f"{building} / Action items / | Task | Owner |"
    points = documents.cut(MINUTES, in_points=True)
    assert [(p.line, p.text.strip(), p.section) for p in points if not p.is_title] == [
        (6, "## Attendees\n- Ada Okafor\n- Bo Lind", "Hall committee / Attendees"),
        (12, "- No progress at this point.", water),
        (13, "- The plumber wants to see\n      the pipes first.", water),
        (16, "He comes on Friday.", f"{water} / The plumber wants to see the pipes first."),
        (17, "1. The [roof](https://example.org/roof) is **sound**.", building),
        (18, "- It was checked in May.", f"{building} / The roof is sound."),
        (24, "| Call the plumber | Ada |", table),
        (25, "| Buy a mop | Bo |", table),
        (27, "```\n- no item\n# no heading\n```", building),
        (34, "Ada: Can we pay for it?", "Hall committee / Money"),
        (
            35,
            "Bo: I think that we can, for the\nfollowing reason: we have savings.",
            "Hall committee / Money",
        ),
    ]
    assert [p.line for p in points if p.is_title] == [4, 10, 11, 20, 22, 32]


def test_a_short_note_in_prose_is_one_point():
    note = "# Kiln\n\nIt is fired on Fridays.\n\nNote: it takes a day to cool."
    assert texts(note) == [note]


@pytest.mark.parametrize("line", ["## Decision: Do not buy a kiln", "- We will not buy a kiln."])
def test_a_heading_or_parent_that_says_something_is_an_answer(line):
    assert not outline.points(f"{line}\n  - Thanks all.")[0].is_title


def test_a_long_point_is_cut_at_sentence_ends():
    parts = texts("- " + "The kiln is fired on Fridays. " * 70)
    assert len(parts) == 4 and all(part.endswith("Fridays.") for part in parts)


def test_the_speaker_is_no_part_of_a_checksum():
    said = documents.cut(MINUTES, in_points=True)[-2]
    assert said.speaker == "Ada Okafor"
    assert said.checksum == outline.points(said.text)[0].checksum


line = st.sampled_from(
    [
        *("# Title", "## Present", "```", "word " * 700, "x" * 3000, "- item", "  - below", "", "---"),
        *("| a | b |", "|-|-|", "Ada: hello", "<!-- note -->", "Tasks:"),
    ]
)


@given(st.lists(line | st.text("ab .:\n\t", max_size=30), max_size=12))
def test_cutting_into_points_loses_no_word_and_bounds_each_point(lines):
    body = "\n".join(lines)
    assert "".join("".join(texts(body)).split()) == "".join(body.split())
    for point in outline.points(body):
        assert len(point.text) <= LONGEST_PIECE
        assert point.text.partition("\n")[0].strip() in body.split("\n")[point.line - 1]


def test_points_that_are_put_together_again_are_cut_alike():
    points = [point.text for point in documents.cut(MINUTES, in_points=True)]
    assert texts(outline.joined(points)) == points


@pytest.mark.parametrize("unit", ["- ", "|", "<!--", "*", "[", "a ", "\n- Present\n", "\n- a\n  - b", "\n#"])
def test_hostile_text_is_cut_in_linear_time(unit):
    started = time.process_time()
    outline.points("# Present\n" + unit * (100_000 // len(unit)) + "x")
    assert time.process_time() - started < 5
