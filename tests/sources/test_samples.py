"""Other people's real files, which lie beside the checkout where they are available."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from smf.domain.times import instant

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs the sample files in ../shared")

JOHNS = {"John Doe": 2, "Jahn Doe": 1, "John-John Doe": 1, "John Doe 🤓": 1, "🤓": 1}


@pytest.mark.parametrize(
    ("pattern", "speakers", "first"),
    [
        ("claude-code/03eb*", {"user": 4, "assistant": 5}, "2026-02-16T18:47:50Z"),
        ("claude-code/71c9*", {"user": 1, "assistant": 3}, "2025-07-19T23:56:32Z"),
        ("claude-code/3680*", {}, None),
        ("codex/turn-2*", {"user": 2, "assistant": 2}, "2026-05-12T10:00:01Z"),
        ("codex/large*", {"user": 6, "assistant": 7}, "2025-12-18T10:00:00Z"),
        ("codex/paginated*", {"user": 1, "assistant": 1}, "2026-09-07T13:25:16Z"),
        ("chatgpt/*export*", {"user": 5, "assistant": 5}, "2023-10-15T12:31:37Z"),
        ("chatgpt/*tree*", {"user": 3, "assistant": 3}, "2024-05-01T17:37:11Z"),
        ("claude-ai/sample*", {"user": 6, "assistant": 6}, "2025-10-01T18:42:28Z"),
        ("claude-ai/tool*", {"user": 4, "assistant": 9}, "2025-11-01T09:00:05Z"),
        ("openai-messages/*", {"user": 7, "assistant": 8}, None),
        ("slack/*.zip", {"Example User": 4}, "2023-04-13T19:15:17Z"),
        ("slack/*.json", {"U061A5N1G": 1, "U061A1R2R": 2}, "2015-06-12T19:58:22Z"),
        ("github-rest/*", {"simonw": 5, None: 1}, "2019-09-03T00:23:39Z"),
        ("github-gh/*", {"gemini-code-assist": 2, "chatgpt-codex-connector": 2}, "2026-02-17T17:38:02Z"),
        (
            "zulip",
            {"Max Grover": 5, "Drew Camron": 4, "Julia Kent": 2, "Kevin Tyle": 2},
            "2023-01-03T17:18:29Z",
        ),
        ("discord/*", {"Alice": 4, "Bob": 3}, "2024-01-15T10:30:00Z"),
        ("telegram/result*", {"Jimmeny Marvelton": 3, "Batman & Robin": 1}, "2023-08-23T20:11:23Z"),
        ("telegram/test*", {"Author 1": 1, "Author 2": 1}, "2018-12-05T10:39:10Z"),
        ("teams-chat/*", {"Robin Kline": 5}, "2021-03-28T20:48:29Z"),
        ("google-chat/Space*", {"Maria S Curie": 4, "Søren Aabye Kierkegaard": 2}, "2018-11-18T20:28:39Z"),
        ("google-chat/DM*", {"Maria S Curie": 25, "Alan A Milne": 17}, "2015-04-15T00:51:08Z"),
        (
            "jira-csv/*",
            {"Sai Sontineni": 18, "Eric Medlock": 12, "Saicharan Basireddy": 9, None: 10},
            "2025-08-20T12:37:00",
        ),
        ("ical/*", {None: 4, "user2@example.com": 1}, "2012-08-14"),
        ("whatsapp/whatsapp*", {"Dr. Feather": 4, "Jungle Jane": 4}, "2023-08-15T09:12:43"),
        ("whatsapp/*24hrs*", JOHNS, "2019-01-01T11:25:00"),
        ("whatsapp/*12hrs*", JOHNS, "2019-01-01T11:25:00"),
        ("vtt/webvtt*", {"Speaker A": 5, "Speaker B": 3, None: 1}, None),
        ("srt/*", {None: 2}, None),
        ("teams-docx/transcript*", {"Jane Doe": 3, "John Doe": 2}, None),
        ("teams-docx/teams*", {"Some Body": 1, "James Bond": 1}, None),
        ("plain/*", {"GUIDO": 1, "UMESH": 2, "STEVE": 1, "GUIDO VAN ROSSUM": 1}, None),
        ("eml/*", {"sender@example.com": 3}, "2024-10-01T17:34:56Z"),
        ("outlook-msg/sent*", {"xmailuser": 1}, "2021-02-15T08:19:04Z"),
        ("outlook-msg/non*", {None: 1}, None),
        ("outlook-msg/msgIn*", {None: 1, "Microsoft Outlook": 1}, "2020-05-12T05:45:17Z"),
        ("gemini-cli/session*", {"user": 3, "assistant": 3}, "2025-12-01T21:45:34Z"),
        ("gemini-cli/jsonl*", {"user": 1, "assistant": 1}, "2026-04-29T21:39:33Z"),
        ("cursor/*", {"user": 5, "assistant": 7}, None),
        ("copilot-cli/events*", {"user": 1, "assistant": 1}, "2026-03-26T17:50:35Z"),
        ("vscode-chat/*.json", {"svarlamov": 3, "assistant": 3}, "2025-10-07T13:51:13Z"),
        ("vscode-chat/*.jsonl", {"user": 2, "assistant": 2}, "2026-02-08T19:50:57Z"),
        ("opencode/*.db", {"user": 1, "assistant": 1}, "2024-01-28T16:37:10Z"),
        ("opencode/*.json", {"user": 2, "assistant": 2}, None),
        ("opencode/*.zip", {"user": 1, "assistant": 1}, "2024-10-27T03:33:21Z"),
        ("mbox/*multipart*", {"yves (yingmin) yang": 1, "Nehren, Daniel": 1}, "2003-01-29T23:02:30Z"),
        ("mbox/*no_fields*", {"Göran Lastname": 1, "goran@domain.com": 1}, "2010-12-01T13:26:40Z"),
    ],
)
def test_a_sample_has_its_known_speakers_and_start(read_at, pattern, speakers, first):
    reading = read_at(*SAMPLES.glob(pattern))
    assert Counter(turn.speaker for turn in reading.turns) == speakers and not reading.problems
    assert min((instant(turn.time) for turn in reading.turns if turn.time), default=None) == (
        first and instant(first)
    )


def test_every_forward_of_every_mail_program_goes_to_its_author(read):
    for line in (SAMPLES / "mail-forward/text-bodies.jsonl").read_text(encoding="utf-8").splitlines():
        body = json.loads(line)
        turns = read("a.eml", f"From: b@x\nSubject: Fwd: s\n\n{body['text']}").turns
        assert [turn.speaker for turn in turns if "Aenean quis" in turn.text] == ["John Doe"], body["file"]


def test_the_zoom_recording_has_its_five_speakers(read_at):
    reading = read_at(*SAMPLES.glob("vtt/*.transcript.vtt"))
    assert len({turn.speaker for turn in reading.turns} - {None}) == 5
    assert reading.turns[0].time == "2024-01-24T20:29:01Z"


def test_the_documents_have_their_dates_and_links(read_at):
    assert [note.time for note in read_at(SAMPLES / "adr").documents] == ["2016-02-13", None, "2018-06-26"]
    assert [len(note.links) for note in read_at(SAMPLES / "basic-memory").documents] == [1, 2]
    graph = read_at(SAMPLES / "mcp-memory").documents
    assert (
        len(graph),
        sum(note.text.count("\n- ") for note in graph),
        sum(len(note.links) for note in graph),
    ) == (18, 135, 23)


def test_no_damage_to_a_sample_makes_a_reader_raise(read):
    chance = random.Random(1)
    for path in sorted(path for path in SAMPLES.rglob("*.*") if path.stat().st_size < 20_000):
        for _ in range(5):
            data = bytearray(path.read_bytes())
            for _ in range(3):
                place = chance.randrange(len(data))
                data[place : place + chance.choice([0, 1, 40])] = chance.choice(
                    [b"", b"\n", b'"', b"\xff", b"99", b"null"]
                )
            assert read(path.name, bytes(data)).found
