from datetime import datetime

import pytest

from smf.domain.sources import Turn
from smf.sources.formats.json.messages import read_messages


def test_lines_of_one_conversation_stay_together_in_order(read):
    full = {"conversation": "sync", "id": 1, "speaker": "Ada", "time": "2026-03-02T10:00:00Z", "text": "One"}
    reading = read("log.jsonl", [full, {"text": "Loose\u2028line"}, {"conversation": "sync", "text": "Two"}])
    sync, loose = reading.conversations
    assert sync.turns == (Turn("One", "Ada", "2026-03-02T10:00:00Z", "1", line=1), Turn("Two", line=3))
    assert (sync.key, loose.key, loose.title, loose.time) == ("sync", None, "log", None)


def test_a_bad_line_is_named_and_the_good_ones_are_kept(read):
    lines = [
        '{"text": "cut',
        '{"text": "Good"}',
        "",
        '{"speaker": "Ada"}',
        '{"text": "x", "time": "soon"}',
        "[1]",
    ]
    reading = read("log.jsonl", "\n".join(lines))
    assert reading.said == [(None, "Good")]
    assert [problem.split(": ")[1] for problem in reading.problems] == [
        "line 1",
        "line 4",
        "line 5",
        "line 6",
    ]


@pytest.mark.parametrize(("later", "first"), [("25/02/2026", "2026-02-01"), ("02/25/2026", "2026-01-02")])
def test_a_later_date_settles_the_order_for_the_whole_file(read, later, first):
    reading = read("a.jsonl", [{"text": "a", "time": "01/02/2026"}, {"text": "b", "time": later}])
    assert [turn.time for turn in reading.turns] == [first, "2026-02-25"]


def test_an_order_that_nothing_settles_is_asked_for(read):
    lines = [{"text": "a", "time": "01/02/2026"}]
    reading = read("a.jsonl", lines)
    assert not reading.turns and "line 1" in reading.problems[0] and "--date-order" in reading.problems[0]
    assert read("a.jsonl", lines, date_order="mdy").turns[0].time == "2026-01-02"


MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": "x"}]},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"role": "tool", "content": "42"},
    {"role": "assistant", "name": "Max", "content": "Hello"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", MESSAGES),
        ("a.json", {"messages": MESSAGES}),
        ("a.jsonl", MESSAGES),
        ("a.jsonl", [{"messages": MESSAGES}]),
    ],
)
def test_only_what_user_and_assistant_said_is_a_turn(read, name, content):
    reading = read(name, content)
    assert reading.said == [("user", "Hi"), ("Max", "Hello")] and not reading.problems


def test_messages_in_memory_take_either_shape():
    *skipped, conversation = read_messages(
        [*MESSAGES, {"text": "Bye", "time": datetime(2026, 3, 2, 9)}, {}], "chat"
    )
    assert [turn.text for turn in conversation.turns] == ["Hi", "Hello", "Bye"]
    assert conversation.turns[2].time == "2026-03-02T09:00:00"
    assert skipped[0].reason.startswith("message 7")


@pytest.mark.parametrize(
    "body", ['[\n {"text": "Hi", "speaker": "Ada L"}\n]', '{"text": "Hi", "speaker": "Ada\xa0L"}']
)
@pytest.mark.parametrize("wrapping", ["```json\n{}\n```\n", "// exported on Monday\n{}"])
def test_a_fence_or_a_comment_around_json_changes_nothing(read, body, wrapping):
    reading = read("a.json", wrapping.format(body))
    assert reading.said == [("Ada L", "Hi")] and not reading.problems


def test_a_reply_that_only_repeats_the_memory_block_is_not_a_turn(read):
    shown = "<memory>\nQuoted from memory.\nInes drinks rooibos\n</memory>"
    chat = [("system", shown), ("user", "What about tea?"), ("assistant", "Ines drinks rooibos.")]
    reading = read("a.json", [{"role": role, "content": text} for role, text in chat])
    assert reading.said == [("user", "What about tea?")]
