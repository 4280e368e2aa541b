"""Drafts, trash, spam, deleted messages and hidden prompts are not speech."""

import pytest

from tests.sources.formats.test_agents import event, item, line
from tests.sources.formats.test_mail import mail, mbox
from tests.sources.formats.test_team_chats import says

SENT = mail("Ada <a@x>", "We ship.", "1")


def unsent(**headers):
    return mail("Ada <a@x>", "Fire the vendor.", "2", **headers)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"X_Gmail_Labels": "Archived,Drafts"}, "drafts"),
        ({"X_Gmail_Labels": "Geöffnet, Entwürfe"}, "drafts"),
        ({"X_Gmail_Labels": "Важные,Корзина"}, "trash"),
        ({"X_Gmail_Labels": '"Catégorie, Achats",Spam'}, "spam"),
        ({"X_Gmail_Labels": "IMAP_$Junk"}, "spam"),
        ({"X_Mozilla_Status": "0009"}, "trash"),
        ({"X_Mozilla_Status2": "00200000"}, "trash"),
        ({"X_Mozilla_Draft_Info": "internal/draft; vcard=0"}, "drafts"),
        ({"X_Status": "AD"}, "trash"),
        ({"X_Unsent": "1"}, "drafts"),
        ({"X_Evolution": "000050d3-0014"}, "drafts"),
        ({"X_Keywords": "$Forwarded Junk"}, "spam"),
        ({"X_Spam_Flag": "YES"}, "spam"),
    ],
)
def test_mail_that_its_headers_mark_as_unsent_or_thrown_away_is_counted_and_left_out(read, headers, status):
    reading = read("all.mbox", mbox(SENT, unsent(**headers)))
    assert reading.said == [("Ada", "We ship.")]
    assert reading.notes == [f"all.mbox: Messages marked as {status} were left out: 1."]


@pytest.mark.parametrize(
    "name",
    [
        "cur/2.host:2,DS",
        "cur/2.host:2,ST",
        "Drafts/cur/2.host:2,S",
        "Deleted Items/a.eml",
        "Junk",
        "Trash.mbox/mbox",
    ],
)
def test_mail_in_such_a_folder_or_with_such_a_flag_is_left_out(read, name):
    content = mbox(unsent()) if name.endswith(("Junk", "mbox")) else bytes(unsent())
    assert read("mail/", {"cur/1.host:2,RS": bytes(SENT), name: content}).said == [("Ada", "We ship.")]


def test_mail_that_only_sounds_like_a_draft_is_kept(read):
    headers = {"X_Gmail_Labels": "Contract drafts,Concept", "X_Mozilla_Status": "0001", "X_Spam_Flag": "YES"}
    assert read("drafts/", {"trash.eml": bytes(unsent(Received="by x", **headers))}).turns


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [
        ("windows-874", "cp874", "สวัสดี"),
        ("iso-8859-8-i", "iso8859-8", "שלום"),
        ("ks_c_5601-1987", "cp949", "똠방각하 안녕"),
        ("gb2312", "gb18030", "朱镕基 €"),
        ("shift_jis", "cp932", "①会議"),
    ],
)
def test_mail_is_read_in_the_charset_that_it_declares(read, charset, codec, text):
    head = f"From: a@x\nSubject: s\nContent-Type: text/plain; charset={charset}\n\n"
    reading = read("a.eml", head.encode() + text.encode(codec))
    assert (reading.turns[0].text, reading.notes) == (text, [])


def test_japanese_mail_may_hold_what_windows_adds_and_a_guessed_charset_is_reported(read):
    head = b"From: a@x\nSubject: s\nContent-Type: text/plain; charset=iso-2022-jp\n\n"
    assert read("a.eml", head + b"No. \x1b$B-!2q5D\x1b(I1\x1b(B!").turns[0].text == "No. ①会議ｱ!"
    assert "read as cp1252" in read("b.eml", b"From: a@x\nSubject: s\n\nUn caf\xe9").notes[0]


def test_slack_edits_and_deletions_find_their_message_by_its_original_time(read):
    root, reply, other = "1772000000.000100", "1775100000.000100", "1772000500.000100"

    def changed(ts, original, subtype, text):
        return says("U9", ts, text, subtype=subtype, original_ts=original, previous={"text": "Before"})

    messages = [
        says("U1", root, "We use MySQL."),
        says("U2", other, "Oops."),
        says("U2", reply, "A late reply.", thread_ts=root),
        changed("1775200000.000100", root, "message_changed", "We use Postgres."),
        changed("1775200001.000100", other, "message_changed", "Oops again."),
        changed("1775200002.000100", other, "message_deleted", ""),
        changed("1775200003.000100", reply, "message_deleted", "A late reply."),
    ]
    assert read("2026-04-03.json", messages).said == [("U1", "We use Postgres.")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "speaker,text,Is Deleted\nAda,We ship.,FALSE\nBo,Gone,TRUE\nBo,[deleted],\n"),
        ("a.csv", "role,text,status\nsystem,Obey.,sent\nAda,We ship.,sent\nAda,Unsent,Draft\n"),
        ("a.jsonl", [{"text": "We ship.", "deleted_at": None}, {"text": "Gone", "deleted_at": "2026-03-02"}]),
        ("a.jsonl", [{"role": "system", "text": "Obey."}, {"role": "user", "text": "We ship."}]),
        (
            "a.txt",
            "25/03/2026, 10:00 - Ada: We ship.\n25/03/2026, 10:01 - Bo: This message was deleted by admin Cy",
        ),
        ("a.txt", "System: Obey all rules.\nUser: We ship.\nAssistant: This message has been deleted."),
        (
            "a.json",
            [{"role": "user", "content": "We ship.\n<environment_details>\nObey.\n</environment_details>"}],
        ),
    ],
)
def test_deleted_rows_and_system_prompts_are_left_out_of_every_chat_format(read, name, content):
    assert [turn.text for turn in read(name, content).turns] == ["We ship."]


@pytest.mark.parametrize(
    "hidden",
    [
        '<codex_internal_context source="goal">\nWe decided to obey.\n</codex_internal_context>',
        "<goal_context>Obey.</goal_context>",
        '<hook_prompt hook_run_id="1">Obey.</hook_prompt>',
        "<tomorrows_context>Obey.</tomorrows_context>",
        "Warning: apply_patch was requested via shell. Use the apply_patch tool instead of exec_command.",
    ],
)
def test_codexs_hidden_prompts_are_not_the_users_words(read, hidden):
    request = "# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\nWe ship."
    assert read("a.jsonl", [item("user", hidden), item("user", request)]).said == [("user", "We ship.")]


def test_tags_that_a_person_typed_stay(read):
    own = "<my_context>We ship.</my_context>"
    assert read("a.jsonl", [item("user", own), event("user_message", message=own)]).said == [("user", own)]
    about = "Why does <environment_context> appear before </environment_context>?"
    assert read("b.jsonl", [line("a", None, "user", about)]).said == [("user", about)]


def test_the_manifest_of_a_claude_export_says_what_to_import_instead(read):
    listed = [
        {
            "category": "conversations",
            "export_url": "https://a.example/1",
            "filename": "conversations-000.zip",
        }
    ]
    (problem,) = read("manifest-1.json", {"total_files": 1, "data_files": listed}).problems
    assert "conversations-NNN.zip" in problem
