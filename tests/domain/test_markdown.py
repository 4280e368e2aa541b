from hypothesis import given, settings
from hypothesis import strategies as st

from smf.domain.markdown import (
    fill,
    find_links,
    find_regions,
    marker,
    prose_by_line,
    split_pieces,
    with_region,
    without_regions,
)

MARKERS = [marker(edge, name) for edge in ("begin", "end") for name in "ab"]
TEXTS = st.lists(st.sampled_from([*MARKERS, "```", "~~~", "", "# T", "[[x]]", "word\r"]), max_size=10).map(
    "\n".join
)


@settings(max_examples=300)
@given(TEXTS)
def test_filling_changes_only_regions_and_changes_nothing_the_second_time(text):
    filled = fill(text, {"a": ["- [[new]]"]})
    assert without_regions(filled) == without_regions(text)
    assert fill(filled, {"a": ["- [[new]]"]}) == filled


@settings(max_examples=300)
@given(TEXTS)
def test_a_footer_changes_no_passage_and_no_link(text):
    text += "\n"
    longer = fill(with_region(text, "backlinks"), {"backlinks": ["", "- [[new]]", ""]})
    assert longer.startswith(text)
    assert (split_pieces(longer), find_links(longer)) == (split_pieces(text), find_links(text))
    assert prose_by_line(longer).count("\n") == longer.count("\n")


def test_a_marker_without_its_partner_hides_nothing():
    text = f"{marker('begin', 'a')}\nAsk [[Tomas]].\n"
    assert [stray.line for stray in find_regions(text)[1]] == [0]
    assert [link.target for link in find_links(text)] == ["Tomas"]
