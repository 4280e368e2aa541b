import io

import docx
import pytest

ZOOM = """WEBVTT

NOTE made by
a machine

1
00:00:01.000 --> 00:00:02.000 align:start
Ada: We should

2
00:00:02.000 --> 00:00:03.000
Ada: move: now &amp; fast.

3
01:05.500 --> 01:06.000
bo's iPhone: Agreed.
"""


def word(*paragraphs):
    document, saved = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize("text", [ZOOM, ZOOM.replace("\n", "\n\n"), ZOOM.replace("\n\n2", "\n2")])
def test_cues_of_one_speaker_join_and_count_from_the_start_in_the_name(read, text):
    reading = read("GMT20260302-100000_Recording.transcript.vtt", text)
    assert reading.said == [("Ada", "We should move: now & fast."), ("bo's iPhone", "Agreed.")]
    assert [(turn.offset, turn.time) for turn in reading.turns] == [
        (1, "2026-03-02T10:00:01Z"),
        (65.5, "2026-03-02T10:01:05Z"),
    ]


def test_a_recording_takes_a_date_from_its_name_or_has_none(read):
    assert read("Standup 2026-03-02.vtt", ZOOM).conversations[0].time == "2026-03-02"
    undated = read("Standup.vtt", ZOOM)
    assert undated.conversations[0].time is None and undated.turns[0].time is None


def test_parts_of_a_teams_utterance_join_around_an_interruption(read):
    cues = [
        ("1-0", "<v Ada L>We need</v>"),
        ("2-0", "<v.loud Bo>Mm."),
        ("1-1", "<v Ada L>more\n<i>time</i>.</v>"),
    ]
    text = "WEBVTT\n\n" + "".join(
        f"guid/{name}\n00:00:01.000 --> 00:00:02.000\n{words}\n\n" for name, words in cues
    )
    assert read("a.vtt", text).said == [("Ada L", "We need more time."), ("Bo", "Mm.")]


def test_subtitles_have_no_speakers_and_are_cut_into_readable_turns(read):
    cue = "00:00:27,000 --> 00:00:30,730\n<font color=red>{}</font>\n\n"
    reading = read("a.srt", cue.format("Remember: 1 < 2.") + cue.format("It goes on and on.") * 100)
    assert reading.turns[0].text.startswith("Remember: 1 < 2. It goes")
    assert {turn.speaker for turn in reading.turns} == {None} and len(reading.turns) == 4


def test_both_layouts_of_a_teams_word_file_are_transcripts(read):
    old = read("a.docx", word("0:0:2.90 --> 0:0:4.480\nAda\nHello.", "0:0:5.0 --> 0:0:6.0\nBo\nHi."))
    assert old.said == [("Ada", "Hello."), ("Bo", "Hi.")] and old.turns[0].offset == 2.09
    heading = (
        "Sync-20260603_120041-Meeting Recording",
        "June 3, 2026, 4:00PM",
        "1h 1m 6s",
        "\nAda started transcription",
    )
    new = read(
        "b.docx",
        word(
            *heading,
            "\nAda   0:15\nHello.\nPlan: ship it.",
            "\nLee, Bo   1:00:02\nHi.",
            "Ada stopped transcription",
        ),
    )
    assert new.said == [("Ada", "Hello.\nPlan: ship it."), ("Lee, Bo", "Hi.")]
    assert [turn.time for turn in new.turns] == ["2026-06-03T16:00:15", "2026-06-03T17:00:02"]


@pytest.mark.parametrize(
    "label",
    [
        "{}: ",
        "**{}:** ",
        "**{}**: ",
        " {} : ",
        "[00:01:02] {}: ",
        "{} (01:02): ",
        "{}:\n",
        "{}  1:02\n",
        "{} 1:02\n",
        "[{}] 00:01:02\n",
        "00:01:02\t{}:\t",
        "00:01:02 From {} to Everyone:\n\t",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_every_way_of_labelling_a_speaker_is_read(read, label, name):
    said = [
        ("Ada", "Shall we begin?"),
        ("Bo Li", "Yes, we can."),
        ("Ada", "Good, then."),
        ("Cy", "I am here too."),
    ]
    text = "".join(label.format(speaker) + words + "\n" for speaker, words in said)
    assert (
        read(name, text, **({"format": "transcript"} if name == "a.md" and "\n" in label else {})).said
        == said
    )


def test_a_meet_transcript_keeps_its_date_and_loses_its_footer(read):
    text = (
        "Platform sync\nDate: 2 March 2026\n\n00:05:00\n\nAda: Read this.\nNote: it is long\n\n"
        "https://x.example\n"
        "Bo: I will.\nAda: Thanks.\nTranscription ended after 00:06:00\n"
        "This editable transcript was computer generated.\n"
    )
    reading = read("a.txt", text)
    assert reading.said == [
        ("Ada", "Read this.\nNote: it is long\n\nhttps://x.example"),
        ("Bo", "I will."),
        ("Ada", "Thanks."),
    ]
    assert (reading.conversations[0].title, reading.conversations[0].time, reading.turns[0].offset) == (
        "Platform sync",
        "2026-03-02",
        300,
    )


def test_a_summary_above_a_transcript_is_kept(read):
    summary = "".join(f"## Topic {letter}\n\nWe spoke of it.\n\n" for letter in "ABCDEFGHIJ")
    reading = read(
        "a.md",
        summary + "### **00:00:00** {#00:00:00}\n\n" + "**Ada:** So it is.\n\n**Bo:** It is so.\n\n" * 15,
    )
    assert reading.said[0] == (None, "## Topic A\nWe spoke of it.") and reading.said[-1] == (
        "Bo",
        "It is so.",
    )


@pytest.mark.parametrize(
    "text",
    [
        "Date: 2026-03-02\nNote: bring a coat\nNote: and a hat\nOwner: Ada",
        "Host: db1.example\nPort: 5432\nHost: db2.example\nPort: 5433",
        "Agenda\nWelcome   9:00\nLunch   12:30\nClose   17:00",
        "Changes\n    attr: fix the parser\n    hook: drop the flag\n    attr: add a test",
        "Flour: two cups\nSugar: one cup",
        "2026-03-02 10:00 - went for a walk\n2026-03-03 10:00 - stayed in",
    ],
)
def test_notes_with_colons_stay_documents(read, text):
    assert [document.text for document in read("a.txt", text).documents] == [text]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_is_read_below_its_title_whatever_its_delimiter(read, delimiter):
    rows = [
        "Export of Monday",
        "",
        "Text~ Speaker Name ~Date~Time",
        '"Yes~ ""now""\nplease"~Ada~02/03/2026~9:05 PM',
        "~~~",
        "Fine~Bo~25/03/2026~",
    ]
    reading = read("a.csv", "\r\n".join(rows).replace("~", delimiter))
    assert reading.said == [("Ada", f'Yes{delimiter} "now"\nplease'), ("Bo", "Fine")]
    assert [turn.time for turn in reading.turns] == [
        "2026-03-02T21:05:00",
        "2026-03-25",
    ] and not reading.problems


def test_a_table_may_hold_offsets_or_spreadsheet_dates(read):
    assert read("a.csv", "start,speaker,text\n62.5,Ada,Hi\n00:01:03,Bo,Ho").turns[1].offset == 63
    assert read("a.csv", "time,speaker,text\n46083.5,Ada,Hi").turns[0].time == "2026-03-02T12:00:00"


def test_a_video_editors_timecodes_are_offsets(read):
    assert read("a.csv", "Speaker Name,Start Time,Text\nAda,00;01;04;12,Hi").turns[0].offset == 64


def test_a_name_in_brackets_holds_until_the_next_one(read):
    cues = "".join(f"00:01.000 --> 00:02.000\n{cue}\n\n" for cue in ("(Ada L)\nHello", "there", "(Bo)\nHi"))
    assert read("a.vtt", f"WEBVTT\n\n{cues}").said == [("Ada L", "Hello there"), ("Bo", "Hi")]


def test_a_broken_table_names_the_line(read):
    reading = read("a.csv", 'speaker,text\nAda,Hi\nBo,"never closed\nCy,Hello')
    assert reading.said == [("Ada", "Hi")] and "line 3" in reading.problems[0]
    assert "speaker column" in read("b.csv", "a,b\n1,2").problems[0]


@pytest.mark.parametrize("label", ["Great News", "Quick Question", "Status Update", "Fun Fact", "Side Note"])
def test_a_phrase_that_opens_one_line_is_no_speaker(read, label):
    text = (
        f"Ada: Shall we begin?\n{label}: it is signed.\nBo: Yes, do.\nAda: Good.\nDoris Day: I am here too.\n"
    )
    assert read("a.txt", text).said == [
        ("Ada", f"Shall we begin?\n{label}: it is signed."),
        ("Bo", "Yes, do."),
        ("Ada", "Good."),
        ("Doris Day", "I am here too."),
    ]


def test_where_turns_have_times_a_label_seen_once_without_one_is_no_speaker(read):
    text = "[00:01] Ada: Hello.\nLisbon Office: it is signed.\n[00:05] Bo: Good.\n[00:09] Ada: Thanks.\n"
    assert [speaker for speaker, _ in read("a.txt", text).said] == ["Ada", "Bo", "Ada"]


@pytest.mark.parametrize(
    "label", ["\x1b[1;32m{}\x1b[0m: ", "\x1b[36m{}:\x1b(B\x1b[m ", "\x1b[38:5:9m{}: \x1b[K"]
)
def test_a_coloured_log_is_read_as_it_looked(read, label):
    said = [("Ada", "Shall we begin?"), ("Bo", "Yes, we can."), ("Ada", "Good, then.")]
    assert read("a.txt", "".join(f"{label.format(name)}{words}\n" for name, words in said)).said == said


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [{"speaker": "\x1b[32mAda\x1b[0m", "text": "Hello."}]),
        ("a.csv", "speaker,text\n\x1b[32mAda\x1b[0m,Hello.\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v \x1b[32mAda\x1b[0m>Hello.\n"),
    ],
)
def test_colour_is_no_part_of_a_name_in_any_format(read, name, content):
    assert read(name, content).said == [("Ada", "Hello.")]
