import pytest

from smf.domain.errors import BadInput, Refused
from smf.domain.sources import Conversation, Document, Origin, StatedLink, Turn
from smf.policy.gate import Gate
from smf.store.settings import load_settings

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def gate_with(tmp_path, policy):
    (tmp_path / "smf.toml").write_text(f"format = 1\n[policy]\n{policy}\n")
    return Gate.from_settings(load_settings(str(tmp_path)))


def chat(*texts, title="Chat"):
    return Conversation(Origin("chat.jsonl"), title, tuple(Turn(text, "Ada") for text in texts))


def texts(conversation):
    return [turn.text for turn in conversation.turns]


def test_every_stored_field_of_a_source_is_masked():
    turn = Turn(f"use {TOKEN}", TOKEN, id=TOKEN, thread=TOKEN)
    conversation = Conversation(Origin(f"{TOKEN}.json"), TOKEN, (turn,), TOKEN, key_is_unique=True)
    document = Document(
        Origin("a.md"), TOKEN, TOKEN, TOKEN, TOKEN, aliases=(TOKEN,), links=(StatedLink("about", TOKEN),)
    )
    assert "ghp_" not in repr([Gate().admit_source(conversation), Gate().admit_source(document)])


def test_a_title_cut_from_the_text_keeps_no_part_of_a_secret():
    assert (
        Gate().admit_source(chat(f"use {TOKEN} now", title="use ghp_a1B2c…")).title
        == "use [masked credential]"
    )
    text = "<private>\n# Sale of the bakery\nsee [[Buyer]]\n</private>\nOpen on Sundays"
    links = (StatedLink("about", "Buyer"), StatedLink("about", "Sundays"))
    admitted = Gate().admit_source(Document(Origin("a.md"), "Sale of the bakery", text, links=links))
    assert (admitted.title, admitted.links) == ("[masked private]", links[1:])


def test_a_private_span_may_cover_several_turns():
    admitted = Gate().admit_source(chat("a <private>b", "c", "d</private> e", "f <private>g", "h"))
    hidden = "[masked private]"
    assert texts(admitted) == [f"a {hidden}", hidden, f"{hidden} e", f"f {hidden}", "h"]


def test_a_sensitive_note_is_refused_by_name_without_repeating_it():
    with pytest.raises(Refused, match="health") as refusal:
        Gate().admit_note("Tom has diabetes")
    assert "diabetes" not in str(refusal.value)
    assert Gate().admit_note("Tom is off <private>he has diabetes</private>") == "Tom is off [masked private]"


def test_imported_talk_stays_word_for_word_unless_the_policy_is_strict(tmp_path):
    source = chat("We ship v1.2 today. Tom has diabetes. Ask Ada!")
    assert Gate().admit_source(source) == source
    strict = gate_with(tmp_path, "strict = true")
    assert texts(strict.admit_source(source)) == ["We ship v1.2 today. [masked health] Ask Ada!"]


def test_a_memory_may_change_the_list_of_sensitive_matters(tmp_path):
    gate = gate_with(tmp_path, 'sensitive = ["politics"]\nrules.pay = ["base salary"]')
    found = [
        gate.sensitive(text) for text in ("Tom has diabetes", "Ana votes Labour", "Her Base Salary rose")
    ]
    assert found == [None, "politics", "pay"]


@pytest.mark.parametrize("policy", ['strict = "yes"', 'sensitive = ["helth"]', "rules = 3", "strickt = true"])
def test_a_mistyped_policy_is_an_error_and_not_an_open_gate(tmp_path, policy):
    with pytest.raises(BadInput, match=r"\[policy\]"):
        gate_with(tmp_path, policy)


@pytest.mark.parametrize(
    ("policy", "key"),
    [("strict = 1", "strict"), ('sensitive = "health"', "sensitive"), ("rules.pay = [3]", "rules")],
)
def test_a_policy_value_of_the_wrong_type_is_named(tmp_path, policy, key):
    with pytest.raises(BadInput, match=f"`{key}"):
        gate_with(tmp_path, policy)
