import json

import pytest


def whatsapp(*days):
    return "".join(f"{day}/03/26, 10:0{n} - Ada: Day {day} note {n}\n" for day in days for n in range(2))


def vtt(*cues):
    blocks = (f"{n}\n00:00:0{n}.000 --> 00:00:0{n}.900\n{cue}\n\n" for n, cue in enumerate(cues, 1))
    return "WEBVTT\n\n" + "".join(blocks)


def mail(name, body, parent=None):
    reply = f"In-Reply-To: <{parent}@x>\n" if parent else ""
    headers = f"From: {name} <{name}@x>\nSubject: Plan\nDate: 2 Mar 2026 10:0{len(name)} +0000\n"
    return f"{headers}Message-ID: <{name}@x>\n{reply}\n{body}\n"


def messages(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("suffix", "first", "grown"),
    [
        ("txt", whatsapp(20), whatsapp(20) + "21/03/26, 09:00 - Bo: More\n"),
        (
            "txt",
            "Ada: Shall we go?\nBo: Yes, we shall.\nAda: Good.\n",
            "Ada: Shall we go?\nBo: Yes, we shall.\nAda: Good.\nBo: More.\n",
        ),
        ("vtt", vtt("Ada: One.", "Bo: Two."), vtt("Ada: One.", "Bo: Two.", "Ada: More.")),
        ("csv", "speaker,text\nAda,One\nBo,Two\n", "speaker,text\nAda,One\nBo,Two\nAda,More\n"),
        ("json", {"messages": messages("One", "Two")}, {"messages": messages("One", "Two", "More")}),
    ],
)
def test_a_renamed_and_grown_export_adds_only_its_new_turn(
    memory, write, root, snapshot, suffix, first, grown
):
    before = memory.ingest(write(f"a.{suffix}", first))
    after = memory.ingest(write(f"copy/b.{suffix}", grown))
    assert (after.passages, after.unchanged, after.refs) == (1, before.passages, before.refs)
    tree = snapshot(root)
    assert memory.ingest(write(f"copy/b.{suffix}", grown)).import_id is None and snapshot(root) == tree


def test_an_export_that_starts_later_joins_the_chat_that_it_overlaps(memory, write):
    first = memory.ingest(write("a.txt", whatsapp(14, 15, 16, 17)))
    later = memory.ingest(write("b.txt", whatsapp(17, 18, 19, 20)))
    assert (later.passages, later.unchanged, later.refs) == (6, 2, first.refs)


def test_a_recording_whose_last_turn_went_on_supersedes_only_that_turn(memory, write, stored):
    memory.ingest(write("a.vtt", vtt("Ada: One.", "Bo: Two")))
    memory.ingest(write("b.vtt", vtt("Ada: One.", "Bo: Two", "Bo: and three.")))
    assert (stored(), stored("superseded")) == (["One.", "Two and three."], ["Two"])


def test_a_corrected_transcript_supersedes_its_changed_turn_each_time(memory, write, stored):
    for day in ("Monday", "Tuesday", "Friday"):
        memory.ingest(write("a.txt", f"Ada: When do we ship?\nBo: We ship on {day}.\nAda: Good.\n"))
    assert stored() == ["Good.", "We ship on Friday.", "When do we ship?"] and len(stored("superseded")) == 2


def test_two_chats_in_files_of_one_name_stay_apart(memory, write):
    for folder, text in (("a", "Figs"), ("b", "Plums")):
        memory.ingest(write(f"{folder}/chat.json", {"messages": messages("Hi", text)}))
    assert len(memory.list("interactions")) == 2


def test_a_branch_that_was_stored_and_then_rewound_is_superseded(memory, write, stored):
    def line(uuid, parent, text):
        return (
            json.dumps(
                {
                    "sessionId": "s",
                    "uuid": uuid,
                    "parentUuid": parent,
                    "type": "user",
                    "message": {"content": text},
                }
            )
            + "\n"
        )

    early = line("a", None, "Start") + line("b", "a", "Use MySQL")
    memory.ingest(write("s.jsonl", early))
    later = memory.ingest(write("s.jsonl", early + line("c", "a", "Use Postgres")))
    assert (stored(), stored("superseded")) == (["Start", "Use Postgres"], ["Use MySQL"])
    memory.undo(later.import_id)
    assert stored() == ["Start", "Use MySQL"]


def test_a_message_edited_in_slack_supersedes_its_old_wording(memory, write, stored):
    for folder, text in (("old", "Monday"), ("new", "Tuesday"), ("old", "Monday")):
        memory.ingest(
            write(f"{folder}/dev/2026-03-02.json", [{"user": "U1", "ts": "1772445600.1", "text": text}])
        )
    assert (stored(), stored("superseded")) == (["Tuesday"], ["Monday"])


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_mails_imported_one_by_one_hold_each_text_once_in_one_thread(memory, write, stored, order):
    mails = [
        mail("A", "Postgres or MySQL?"),
        mail("Bo", "Postgres.\n\nA <A@x> wrote:\n> Postgres or\n> MySQL?", "A"),
        mail("Cyd", "Fine.\n\nBo <Bo@x> wrote:\n> Postgres.", "Bo"),
    ]
    for number in order:
        memory.ingest(write(f"in/{number}.eml", mails[number]))
    assert memory.ingest(write("in/0.eml", mails[0]).parent).passages == 0
    assert [" ".join(text.split()) for text in stored()] == ["Fine.", "Postgres or MySQL?", "Postgres."]
    assert len(memory.list("interactions")) == 1


def test_an_edited_document_supersedes_only_its_changed_passage(memory, write, stored):
    memory.ingest(write("plan.md", "# Plan\nThe door is teal.\n## Cost\nTen euros.\n"))
    report = memory.ingest(write("plan.md", "# Plan\nThe door is rust.\n## Cost\nTen euros.\n"))
    assert (report.passages, report.unchanged, report.superseded) == (1, 1, 1)
    assert stored("superseded") == ["# Plan\nThe door is teal."]


def test_notes_that_differ_only_in_their_headers_are_all_kept(memory, write):
    write("vault/Ada.md", "---\norg: Acme\n---\n## Meetings\n")
    write("vault/Bo.md", "---\norg: Initech\n---\n## Meetings\n")
    write("vault/Cy.md", "---\naliases: [Cyrus]\n---\n")
    vault = write("vault/Day.md", "Met [[Cyrus]] and [[Bo]].").parent
    assert memory.ingest(vault).sources == 4 and memory.ingest(vault).import_id is None
    assert sorted(edge.title for edge in memory.show("Day").edges) == ["Bo", "Cy"]


def test_meetings_of_two_days_that_open_alike_keep_their_own_dates(memory, write):
    opening = "Ada: Any blockers today?\nBo: None from me.\n"
    memory.ingest(write("2026-04-01 standup.txt", opening + "Ada: We sell hats.\n"))
    memory.ingest(write("2026-04-02 standup.txt", opening + "Ada: We sell socks.\n"))
    firsts = [memory.recall(word)[0] for word in ("hats", "socks")]
    assert [(hit.time, hit.status) for hit in firsts] == [
        ("2026-04-01", "current"),
        ("2026-04-02", "current"),
    ]


def test_renaming_a_contact_between_exports_repeats_none_of_their_turns(memory, write, stored):
    chat = "20/03/26, 09:00 - Ada: Ready?\n20/03/26, 09:01 - Bo: Yes\n20/03/26, 09:02 - Bo: Go\n"
    exports = [write("old.txt", chat), write("new.txt", chat.replace("Bo:", "Bo Ray:"))]
    for export in exports * 2:
        memory.ingest(export)
        assert stored() == ["Go", "Ready?", "Yes"]
    assert memory.recall("yes")[0].speaker == "Bo Ray"


@pytest.mark.parametrize("how", ["with the rest", "alone", "as a tombstone"])
def test_a_message_that_a_later_slack_export_says_was_deleted_is_no_longer_current(
    how, memory, write, stored
):
    said = {"type": "message", "user": "U1", "ts": "1774990000.1", "text": "We decided to sell the van."}
    other = {**said, "ts": "1774990001.1", "text": "Lunch?"}
    deletion = {"type": "message", "subtype": "message_deleted", "ts": "1779990000.1", "original": said}
    later = {"with the rest": [other, deletion], "alone": [deletion]}.get(
        how, [{**said, "subtype": "tombstone"}]
    )
    first, second = write("one/dev/2026-03-31.json", [said, other]), write("two/dev/2026-05-28.json", later)
    assert memory.ingest(write("two/ops/2026-05-28.json", [deletion])).sources == 0
    assert memory.ingest(first).passages == 2 and len(memory.decisions()) == 1
    assert memory.ingest(second, dry_run=True).superseded == 1
    report = memory.ingest(second)
    assert (report.superseded, len(report.retired), memory.decisions()) == (1, 1, [])
    assert memory.ingest(second).passages == memory.ingest(first).passages == 0
    assert stored() == ["Lunch?", "[deleted]"] and stored("superseded") == [said["text"]]
