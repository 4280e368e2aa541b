import struct

import pytest

FREE, END, PADDED = 0xFFFFFFFF, 0xFFFFFFFE, 4096
MARCH_2 = 134_169_192_000_000_000


def entry(name, kind, sibling=FREE, child=FREE, start=END, size=0):
    name = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, FREE, sibling, child, start, size)


def msg(texts, numbers=()):
    """A compound file with one sector for its table, four for its directory, and eight for each stream."""
    streams = {
        f"__substg1.0_{name}": text.encode("utf-16-le") if isinstance(text, str) else text
        for name, text in texts.items()
    }
    rows = (struct.pack("<I4xQ", tag, value) for tag, value in dict(numbers).items())
    streams["__properties_version1.0"] = bytes(32) + b"".join(rows)
    table, directory = [0xFFFFFFFD, 2, 3, 4, END], entry("Root Entry", 5, child=1)
    for number, name in enumerate(streams, 1):
        directory += entry(name, 2, number + 1 if number < len(streams) else FREE, FREE, len(table), PADDED)
        table += [*range(len(table) + 1, len(table) + 8), END]
    head = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, PADDED, END, 0, END, 0, 0
    )
    sectors = [head.ljust(512, b"\xff"), struct.pack(f"<{len(table)}I", *table).ljust(512, b"\xff")]
    return b"".join(
        [*sectors, directory.ljust(2048, b"\0"), *(s.ljust(PADDED, b"\0") for s in streams.values())]
    )


QUESTION = msg(
    {"0037001F": "Kiln", "0C1A001F": "Rao, Kit", "1035001F": "<1@x>", "1000001F": "Sundays?\r\n"},
    {0x00390040: MARCH_2},
)
ANSWER = msg(
    {
        "0037001F": "RE: Kiln",
        "0C1A001F": "Göran",
        "1042001F": "<1@x>",
        "007D001F": "Microsoft Mail Headers\r\nDate: Mon, 2 Mar 2026 13:00:00 +0100\r\nContent-Type: a/b\r\n",
        "10130102": b"<p>Yes.</p><p>From: Rao, Kit<br>Sent: 2 March 2026 10:00<br>To: G</p><p>Sundays?</p>",
    }
)


def test_outlook_messages_join_into_a_thread(read):
    (thread,) = read("mail/", {"a.msg": ANSWER, "b.msg": QUESTION}).found
    assert [(turn.speaker, turn.text, turn.time) for turn in thread.turns] == [
        ("Rao, Kit", "Sundays?", "2026-03-02T10:00:00Z"),
        ("Göran", "Yes.", "2026-03-02T13:00:00+01:00"),
    ]


def test_an_outlook_message_joins_a_thread_of_other_mail(memory, tmp_path):
    (tmp_path / "b.eml").write_text("From: Bo <b@x>\nSubject: Re: Kiln\nIn-Reply-To: <1@x>\n\nYes.")
    (tmp_path / "a.msg").write_bytes(QUESTION)
    memory.ingest([tmp_path / "a.msg", tmp_path / "b.eml"])
    assert len(memory.list("interactions")) == 1


def test_text_in_a_code_page_is_decoded(read):
    content = msg({"1000001E": "Привет".encode("cp1251")}, {0x3FFD0003: 1251})
    assert read("a.msg", content).said == [(None, "Привет")]


def test_a_draft_is_read_only_if_it_is_named(read):
    draft = msg({"1000001F": "I resign."}, {0x0E070003: 9})
    assert not read("mail/", {"a.msg": draft}).turns
    named = read("a.msg", draft)
    assert named.said == [(None, "I resign.")] and "never sent" in named.notes[0]


@pytest.mark.parametrize("content", [QUESTION[:600], QUESTION[:8] + b"\1" * 3000], ids=["cut", "garbled"])
def test_a_damaged_message_is_reported(read, content):
    assert "Save it from Outlook again" in read("a.msg", content).problems[0]
