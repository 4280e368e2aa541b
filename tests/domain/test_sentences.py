import pytest
from hypothesis import given
from hypothesis import strategies as st

from smf.domain import sentences

MINUTES = """## Roof
- We hire Dr. Okoye, e.g. for the survey. It costs 2.5k!
- [ ] Bo: order slates
  1. before May

| who | what. exactly |
The committee agreed after a long debate that the old slates should go to
Tarn Farm. Nobody objected."""

texts = st.lists(st.sampled_from(["kiln", "Oven", "7", ". ", "\n", "\n\n", "- ", "# ", "|", " ", "。", "雨"]))


def test_bullets_rows_abbreviations_and_wrapped_lines_are_cut_as_a_reader_would():
    assert sentences.of(MINUTES) == [
        "## Roof",
        "We hire Dr. Okoye, e.g. for the survey.",
        "It costs 2.5k!",
        "Bo: order slates",
        "before May",
        "| who | what. exactly |",
        "The committee agreed after a long debate that the old slates should go to\nTarn Farm.",
        "Nobody objected.",
    ]


@pytest.mark.parametrize(
    ("text", "gone", "left"),
    [
        ("- One. Two.\n- Three", "One.", "- Two.\n- Three"),
        ("- One\n- Two\n- Three", "Two", "- One\n- Three"),
        ("One.\n\nTwo.\n\nThree.", "Two.", "One.\n\nThree."),
        ("One. Two. Three.", "Two.", "One. Three."),
        ("雨です。晴れです。", "雨です。", "晴れです。"),
    ],
)
def test_a_sentence_goes_with_the_line_that_it_leaves_empty(text, gone, left):
    assert sentences.without(text, [gone]) == left


@pytest.mark.parametrize(
    ("statement", "found"),
    [
        ("order slates (Roof)", ["Bo: order slates"]),
        ("Hire Okoye to survey the roof", ["We hire Dr. Okoye, e.g. for the survey."]),
        ("Paint the gutters green", []),
    ],
)
def test_a_statement_is_traced_to_its_sentence_and_not_to_the_heading(statement, found):
    assert sentences.stating(MINUTES, statement) == found


def test_two_secrets_of_one_length_have_one_shape():
    assert sentences.shape("The code is 7719") == sentences.shape("The word is 1a2b") == "cdbD"


@given(texts.map("".join), st.data())
def test_cutting_a_sentence_takes_its_words_and_no_other(text, data):
    found = sentences.of(text)
    places = data.draw(st.sets(st.sampled_from(range(len(found))))) if found else set()
    staying = " ".join(one for place, one in enumerate(found) if place not in places)

    def letters(some):
        return "".join(filter(str.isalpha, some))

    assert letters("".join(found)) == letters(text)
    assert letters(sentences.without_places(text, places)) == letters(staying)
