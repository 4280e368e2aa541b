import pytest
from hypothesis import given
from hypothesis import strategies as st

from smf.extract.grounding import is_quoted_from, share_found, strangers
from smf.extract.llm.model import Items
from smf.models.llm.faults import Fault
from smf.models.llm.shapes import parsed, schema_of


@pytest.mark.parametrize(
    ("quotation", "passage", "found"),
    [
        ("we’re moving to  POSTGRES", "So we're moving to Postgres, then.", True),
        ("we are moving", "We are not moving.", False),
        ("it costs 40", "It costs 400 a month.", False),
        ("Yes", "Yes!", True),
        ("the", "Close the door now.", False),
        ("倉庫の棚卸し", "来週は倉庫の棚卸しです", True),
        ("...", "Wait...", False),
    ],
)
def test_a_quotation_is_the_passages_own_words(quotation, passage, found):
    assert is_quoted_from(quotation, passage) is found


def test_invented_names_and_numbers_are_found_but_worked_out_dates_are_not():
    sources = ["Ada", "I paid 1,200 for the kiln yesterday."]
    assert strangers("Ada paid 1200 for the kiln on 7 May 2023.", sources) == []
    assert strangers("Zed paid 1,300 for the kiln in Porto.", sources) == ["Zed", "1300", "Porto"]


@given(st.text(), st.text())
def test_any_text_can_be_checked(one, other):
    assert 0 <= share_found(one, [other]) <= 1
    assert not is_quoted_from(one, other) or is_quoted_from(other, other)
    assert not strangers(one, [one]) or not one.isascii() or any(map(str.isdigit, one))


@given(st.text(alphabet='{}[]":,\\ud8001.e-itemsnul', max_size=40))
def test_any_reply_is_either_valid_or_a_fault(text):
    for reply in (text, '{"items": ' + text):
        try:
            assert isinstance(parsed(reply, Items).items, list)
        except Fault as fault:
            assert "its reply" in fault.detail


@pytest.mark.parametrize("bounds", [False, True])
def test_only_servers_that_enforce_bounds_cheaply_are_given_them(bounds):
    fields = schema_of(Items, {"n": [3, 4]}, bounds=bounds)["properties"]["items"]["items"]["properties"]
    assert fields["n"] == {"type": "integer"} | ({"enum": [3, 4]} if bounds else {})
    assert ("maxLength" in fields["quote"], "maxItems" in fields["about"]) == (bounds, bounds)
