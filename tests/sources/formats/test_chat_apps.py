"""The exports of Zulip, Discord, Telegram, Teams and Google Chat, and calendars."""

import json

import pytest

TIME, SECONDS = "2026-03-02T10:00:00Z", 1772445600
PROMISE = "I will rewrite the billing guide tomorrow."


def zulip(*texts):
    return [
        {"id": n, "sender_full_name": "Ada", "timestamp": SECONDS + n, "content": text}
        for n, text in enumerate(texts, 1)
    ]


def discord(*texts, kind="GuildTextChat", **more):
    messages = [
        {
            "id": str(n),
            "type": "Default",
            "timestamp": TIME,
            "content": text,
            "author": {"name": "Ada"},
            **more,
        }
        for n, text in enumerate(texts, 1)
    ]
    return {"guild": {"id": "8"}, "channel": {"id": "9", "name": "ops", "type": kind}, "messages": messages}


def telegram(*texts, kind="public_supergroup", **more):
    usual = {"type": "message", "date_unixtime": str(SECONDS), "from": "Ada", "from_id": "user1", **more}
    messages = [{"id": n, "text": text, **usual} for n, text in enumerate(texts, 1)]
    return {"name": "ops", "type": kind, "id": 9, "messages": messages}


def teams(*texts, **more):
    usual = {"messageType": "message", "createdDateTime": TIME, "channelIdentity": {"channelId": "9"}}
    usual |= {"from": {"user": {"displayName": "Ada"}}, **more}
    bodies = ({"contentType": "html", "content": text} for text in texts)
    return {"value": [{"id": str(n), "body": body, **usual} for n, body in enumerate(bodies, 1)]}


def google(*texts, **more):
    usual = {"creator": {"name": "Ada"}, "created_date": "Monday, March 2, 2026 at 10:00:00 AM UTC", **more}
    return {
        "messages": [{"message_id": f"S/t/{n}", "text": text, **usual} for n, text in enumerate(texts, 1)]
    }


def calendar(*events):
    return "\r\n".join(
        ["BEGIN:VCALENDAR", *(f"BEGIN:VEVENT\r\n{each}\r\nEND:VEVENT" for each in events), "END:VCALENDAR"]
    )


APPS = [zulip, discord, telegram, teams, google]


@pytest.fixture
def export(memory, tmp_path):
    """Import a file, each time from another folder."""

    def ingest(content):
        path = tmp_path / str(len(list(tmp_path.iterdir()))) / "4-ops" / "chat.json"
        path.parent.mkdir(parents=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return memory.ingest(path)

    return ingest


@pytest.mark.parametrize("app", APPS)
def test_a_later_export_adds_only_what_is_new(memory, export, app):
    assert export(app("ok", "Lunch is at noon.")).passages == 2
    assert export(app("ok", "Lunch is at noon.", "ok")).passages == 1
    assert len(memory.list("chats")) == 1


@pytest.mark.parametrize("app", APPS)
def test_overlapping_files_of_one_chat_make_one_conversation(read, app):
    reading = read("x/", {"a/4-ops/c.json": app("one"), "b/4-ops/c.json": app("one", "two")})
    assert len(reading.conversations) == 1 and reading.said == [("Ada", "one"), ("Ada", "two")]


@pytest.mark.parametrize("app", APPS)
def test_private_text_in_a_message_is_not_stored(root, export, app):
    assert export(app("Paid to <private>Zanzibar</private> today.")).passages == 1
    assert not [path for path in root.rglob("*") if path.is_file() and b"anzibar" in path.read_bytes()]


@pytest.mark.parametrize(
    ("content", "level"),
    [
        (discord("hi"), None),
        (discord("hi", kind="DirectTextChat"), "confidential"),
        (discord("hi", kind="GuildPrivateThread"), "confidential"),
        (telegram("hi"), None),
        (telegram("hi", kind="private_group"), "confidential"),
        (teams("hi"), None),
        (teams("hi", channelIdentity=None, chatId="5"), "confidential"),
        (google("hi"), "confidential"),
    ],
)
def test_direct_messages_and_private_channels_are_confidential(read, content, level):
    assert [each.level for each in read("chat.json", content).conversations] == [level]


FORWARD = {
    "contentType": "forwardedMessageReference",
    "content": json.dumps({"originalMessageContent": PROMISE}),
}


@pytest.mark.parametrize(
    "content",
    [
        zulip(f"<blockquote><p>{PROMISE}</p></blockquote><p>When?</p>"),
        zulip(f'<div class="codehilite"><pre><span></span><code>{PROMISE}\n</code></pre></div>'),
        discord(PROMISE, author={"name": "Helper", "isBot": True}),
        discord(f">>> He said:\n{PROMISE}"),
        discord("", forwardedMessage={"content": PROMISE}),
        telegram(PROMISE, forwarded_from="Bo"),
        telegram(PROMISE, kind="bot_chat", from_id="user9"),
        telegram(["Look:", {"type": "pre", "text": PROMISE}, {"type": "blockquote", "text": PROMISE}]),
        teams(PROMISE, **{"from": {"application": {"displayName": "Helper"}}}),
        teams(f"<codeblock><code>{PROMISE}</code></codeblock>"),
        teams("See this.", attachments=[FORWARD]),
        google(PROMISE, creator={"name": "Helper", "user_type": "Bot"}),
    ],
)
def test_words_that_are_not_the_speakers_are_kept_and_promise_nothing(memory, export, content):
    export(content)
    assert memory.recall("billing guide") and not memory.commitments()
    assert "Helper" not in [each.title for each in memory.list("people")]


@pytest.mark.parametrize("app", APPS)
def test_a_speakers_own_words_do_promise(memory, export, app):
    export(app(PROMISE))
    assert [each.owner for each in memory.commitments()] == ["Ada"]


@pytest.mark.parametrize(
    "content",
    [
        discord("Pinned.", type="ChannelPinnedMessage"),
        telegram("", type="service"),
        teams("x", messageType="typing"),
    ],
)
def test_system_events_are_counted_and_left_out(read, content):
    reading = read("chat.json", content)
    assert not reading.turns and not reading.problems and "left out: 1" in reading.notes[-1]


def test_a_message_that_was_since_deleted_is_withdrawn(memory, export):
    export(teams(PROMISE))
    export(google("Hello.", "I will book the venue tomorrow."))
    assert len(memory.commitments()) == 2
    export(teams("", deletedDateTime=TIME))
    later = google("Hello.")
    later["messages"].append({"creator": {}, "message_id": "S/t/2", "message_state": "DELETED"})
    export(later)
    assert not memory.commitments()


def test_a_zulip_archive_names_its_channel_and_topic_in_the_path(read):
    preview = '<p>See</p><div class="message_embed">Buy now</div>'
    reading = read(
        "zulip/", {"stream_index.json": {"streams": {}}, "4-ops/.E2.9C.94.20v1.2E2.json": zulip(preview)}
    )
    assert reading.conversations[0].title == "#ops > v1.2" and not reading.problems
    assert [(turn.text, turn.time, turn.section) for turn in reading.turns] == [
        ("See", "2026-03-02T10:00:01Z", "v1.2")
    ]


def test_a_zulip_export_knows_its_people_bots_and_private_places(read):
    realm = {
        "zerver_userprofile": [{"id": 1, "full_name": "Ada"}, {"id": 2, "full_name": "Bo"}],
        "zerver_userprofile_crossrealm": [{"id": 3}],
        "zerver_stream": [
            {"id": n, "name": name, "invite_only": n == 2} for n, name in ((1, "ops"), (2, "pay"))
        ],
        "zerver_recipient": [
            {"id": n, "type": kind, "type_id": to}
            for n, (kind, to) in enumerate([(2, 1), (2, 2), (1, 1), (1, 2)])
        ],
    }
    messages = [
        {"id": n, "sender": sender, "recipient": to, "subject": "plan", "content": "hi", "date_sent": SECONDS}
        for n, (sender, to) in enumerate([(3, 0), (1, 1), (2, 2), (1, 3)])
    ]
    files = {"messages-000001.json": {"zerver_message": messages}}
    assert "realm.json" in read("alone/", files).problems[0]
    reading = read("export/", {**files, "realm.json": realm, "uploads/1/pay.txt": "Salaries"})
    assert [(each.title, each.level) for each in reading.conversations] == [
        ("#ops > plan", None),
        ("#pay > plan", "confidential"),
        ("Messages between Ada, Bo 2026-03", "confidential"),
    ]
    assert [turn.speaker for turn in reading.turns] == [None, "Ada", "Bo", "Ada"]
    assert not reading.problems and not reading.documents


def test_a_discord_reply_has_its_link_and_the_same_time_from_any_zone(read):
    content = discord(
        "Yes.", type="Reply", reference={"messageId": "0"}, timestamp="2026-03-02T12:00:00.5+02:00"
    )
    (turn,) = read("chat.json", content).turns
    assert (turn.time, turn.thread, turn.url) == (TIME, "0", "https://discord.com/channels/8/9/1")


def test_telegrams_login_codes_are_left_out(read):
    chats = [telegram("hi"), {**telegram("Login code: 12345"), "id": 777000}]
    assert read("result.json", {"chats": {"list": chats}}).said == [("Ada", "hi")]


@pytest.mark.parametrize(
    ("name", "export", "folder"),
    [
        ("result.json", telegram("hi", kind="personal_chat"), "files"),
        ("dm.json", discord("hi", kind="DirectTextChat"), "dm.json_Files"),
    ],
)
def test_a_private_chats_attachments_do_not_arrive_in_the_open(memory, tmp_path, name, export, folder):
    (tmp_path / "export" / folder).mkdir(parents=True)
    (tmp_path / "export" / name).write_text(json.dumps(export))
    (tmp_path / "export" / folder / "offer.md").write_text("The severance is eight months.")
    assert ["attachments" in each.reason for each in memory.ingest(tmp_path / "export").skipped] == [True]
    assert memory.recall("severance") == []
    memory.ingest(tmp_path / "export" / folder, level="confidential")
    assert memory.recall("severance")


def test_a_teams_reply_stands_under_the_subject_of_its_post(read):
    replies = teams("", '<at id="0">Bo</at>&nbsp;<at id="1">Li</at> yes', replyToId="1")["value"][1:]
    turns = read("ops.json", teams("Ready?", subject="Launch", replies=replies)).turns
    assert [(turn.text, turn.section, turn.thread) for turn in turns] == [
        ("Launch\n\nReady?", "Launch", None),
        ("@Bo Li yes", "Launch", "1"),
    ]


def test_a_named_google_space_is_open_and_its_side_files_are_passed_over(read):
    reading = read("Space S/", {"messages.json": google("hi"), "group_info.json": {"name": "Ops"}})
    assert [(each.title, each.level) for each in reading.conversations] == [("Ops 2026-03", None)]
    assert not reading.problems


EVENT = (
    "UID:1\r\nSUMMARY:Budget\r\n  review\r\nDTSTART;TZID=Europe/Zurich:20260302T100000\r\nCLASS:PRIVATE\r\n"
    "ORGANIZER;CN=Ada:mailto:a@example.com\r\nATTENDEE;CN=Bo:mailto:b@example.com\r\n"
    "DESCRIPTION:Bring\\, please\r\n"
    "BEGIN:VALARM\r\nDESCRIPTION:Ring\r\nEND:VALARM"
)


@pytest.mark.parametrize("start", [":soon", ";VALUE=TEXT:x", ";TZID=Europe:20260302T100000"])
def test_an_event_has_its_time_people_and_description_and_a_broken_one_costs_only_itself(read, start):
    reading = read("work.ics", calendar(EVENT, f"UID:2\r\nDTSTART{start}"))
    assert reading.said == [
        (None, "Budget review\nStarts: 2026-03-02T10:00:00+01:00\nOrganiser: Ada\nInvited: Bo"),
        ("Ada", "Bring, please"),
    ]
    assert reading.conversations[0].level == "confidential" and "line 15" in reading.problems[0]


def test_a_cancelled_event_replaces_its_earlier_wording(memory, export):
    export(calendar(EVENT))
    assert export(calendar(f"STATUS:CANCELLED\r\n{EVENT}")).passages == 1
    assert "cancelled" in memory.recall("budget review")[0].text and len(memory.list("invitations")) == 1


def test_spaces_after_an_events_values_are_ignored(read):
    assert read("work.ics", calendar("SUMMARY:Lunch \r\nDTSTART:20260302T100000Z  ")).turns[0].time == TIME
