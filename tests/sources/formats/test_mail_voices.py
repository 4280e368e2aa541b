"""Whose words are whose, in forwards, replies and the archives of mailing lists."""

import pytest

from smf.domain.sources import Conversation

HEAD = (
    "From: Ada Okafor <ada@example.com>\nSubject: Fwd: Lease\nMessage-ID: <1@x>\n"
    "Date: Wed, 04 Mar 2026 10:00:00 +0000\n\n"
)
KIT, PROMISE = "Kit Rao <kit@example.com>", "I'll send the signed lease by Friday."
STAMP = "Mon, 2 Mar 2026 09:31"
ITALIAN = (
    f"---- Messaggio Inoltrato ----\nOggetto: \tAffitto\nData: \t{STAMP}\nMittente: \t{KIT}\nA: \ta@x\n\n"
)


@pytest.mark.parametrize(
    "above",
    [
        ITALIAN,
        f"---------- Forwarded message ---------\nGönderen: {KIT}\nDate: {STAMP}\nSubject: K\nTo: <a@x>\n\n",
        f"Pengirim: {KIT}\nTanggal: {STAMP}\nKepada: a@x\nPerihal: Sewa\n",
        f" --- Forwarded Message --- From: {KIT}To: <a@x>Sent: {STAMP} CETSubject: Lease\n ",
        f"--- Forwarded Message ---\n\nSubject: | Lease\nDate: | {STAMP}\nFrom: | {KIT}\nTo: | a@x\n\n",
        f"> Välitetty viesti alkaa:\n>\n> Lähettäjä: {KIT}\n> Aihe: V\n> Aika: {STAMP}\n> Saaja: a@x\n>\n> ",
        f"Op 2 maart 2026 09.31 heeft {KIT} geschreven:\n\n    ",
        f"2026/03/02 9:31 {KIT}:\n> ",
        "On Mon, 2 Mar 2026 09:31:00 GMT Kit Rao wrote:\n> ",
        "On Mon, 2 Mar 2026 09:31:00 -0700 (PDT), Kit Rao wrote:\n> ",
        "On Monday, March 2, 2026 9:31:00 AM Pacific Standard Time Kit Rao wrote:\n> ",
        "On Mon, Mar 2, 2026 at 9:31?AM Kit Rao <\nkit at example.com> wrote:\n\n> ",
        "On Monday, 2 March 2026 09:31:00 WIB Kit Rao wrote:\n> ",
        "Excerpts from Kit Rao's message of 2026-03-02 09:31:00 +0100:\n> ",
        f"2026-03-02 9:31 GMT+01:00 {KIT}\n\n> ",
        "Kit Rao wrote on 2026-03-02 09:31:\n> ",
    ],
)
def test_forwarded_and_quoted_words_have_their_author_and_time(read, above):
    reading = read("a.eml", f"{HEAD}Note: see below\n\n{above}{PROMISE}\n")
    assert reading.said == [("Kit Rao", PROMISE), ("Ada Okafor", "Note: see below")]
    assert reading.turns[0].time.startswith("2026-03-02T09:31")


@pytest.mark.parametrize(
    "above",
    [
        "---------- Forwarded message ----------\n\n",
        f"-----Pesan Asli-----\nDari: Kit Rao\nDikirim: {STAMP}\nKepada: a@x\nTembusan: b@x\nHal: Sewa\n\n",
        f"On {STAMP} GMT, you wrote:\n> ",
        f"On {STAMP} GMT wrote:\n> ",
    ],
)
def test_words_of_an_unknown_author_are_nobodys(read, above):
    assert read("a.eml", f"{HEAD}See.\n\n{above}{PROMISE}\n").said == [
        (None, PROMISE),
        ("Ada Okafor", "See."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"---- Meeting ----\nHost: {KIT}\nWhen: {STAMP}\nWhere: Room 4\n\nPlease come.",
        f"commit 1a2b\nAuthor: {KIT}\nDate:   {STAMP}\n\nThis one broke it.",
        "Try this:\n\n>>> import lease\n>>> lease.sign()\nTrue",
    ],
)
def test_labelled_lines_and_code_stay_with_the_sender(read, text):
    assert read("a.eml", HEAD + text).said == [("Ada Okafor", text)]


def test_the_senders_own_line_that_starts_with_the_mark_stays_theirs(read):
    own = "By weight:\n> 30 kg goes by freight\n< 30 kg goes by post"
    reading = read("a.eml", f"{HEAD}{own}\n\nOn {STAMP}, {KIT} wrote:\n\n> How do we ship?\n")
    assert reading.said == [("Kit Rao", "How do we ship?"), ("Ada Okafor", own)]


def test_each_quotation_has_the_author_who_is_named_above_it(read):
    body = "> From a book.\n\nTrue.\n\nKit wrote:\n> Tea?\n\nNo.\n\nBo wrote:\n> Ale?\n\nYes."
    assert read("a.eml", HEAD + body).said == [
        (None, "From a book."),
        ("Kit", "Tea?"),
        ("Bo", "Ale?"),
        ("Ada Okafor", "True.\n\nNo.\n\nYes."),
    ]


def test_the_sender_goes_on_below_the_end_of_a_forward(read):
    body = (
        f"----- Forwarded message from {KIT} -----\n\nDate: {STAMP}\nFrom: {KIT}\n\n{PROMISE}\n\n"
        "----- End forwarded message -----\n\nGood news."
    )
    assert read("a.eml", HEAD + body).said == [("Kit Rao", PROMISE), ("Ada Okafor", "Good news.")]


@pytest.mark.parametrize("stamp", ["Thu Jan  1 00:00:00 1970", "Mon Sep 17 00:00:00 2001"])
@pytest.mark.parametrize("header", ["", "Date: Wed, 31 Dec 1969 19:00:00 -0500\n"])
def test_a_placeholder_is_no_date(read, stamp, header):
    assert read("a.mbox", f"From a@x {stamp}\nFrom: a@x\n{header}Subject: s\n\nHello").turns[0].time is None


FOOTER = f"{'_' * 47}\nKiln mailing list\nkiln at example.org\nhttps://example.org/mailman/listinfo/kiln\n"
MARCH = f"""From kit at example.com  Mon Mar 30 09:31:00 2026
From: kit at example.com (Kit Rao)
Date: Mon, 30 Mar 2026 09:31:00 +0000
Subject: [Kiln] Re: Firing
Message-ID: <1@x>

Shall we fire the kiln on Sundays?
From what I hear, it is cheaper.
{FOOTER}
From bo at example.com  Mon Mar 30 10:00:00 2026
From: bo at example.com (Bo Chen via Kiln)
Date: Mon, 30 Mar 2026 10:00:00 +0000
Subject: [Kiln] Firing
In-Reply-To: <1@x>
Archived-At: <https://example.org/kiln/
 2.html>
Message-ID: <2@x>

On Mon, 30 Mar 2026 09:31:00 GMT Kit Rao wrote:
> Shall we fire [...] on Sundays?

Yes.

Cy Dunn wrote:
> The tariff is lower at weekends.
-------------- next part --------------
An HTML attachment was scrubbed...
URL: <https://example.org/pipermail/kiln/attachments/1.html>
"""
APRIL = """From kit at example.com  Wed Apr  1 08:00:00 2026
From: kit at example.com (Kit Rao)
Subject: [Kiln] Firing
In-Reply-To: <2@x>
Message-ID: <3@x>

Sundays it is.

An embedded message was scrubbed...
From: Cy Dunn <cy at example.com>
Subject: Tariff
Date: Sun, 29 Mar 2026 10:00:00 +0000
Size: 1234
URL: <https://example.org/pipermail/kiln/attachments/2.eml>
"""


def test_a_lists_monthly_archives_are_read_as_threads(read):
    reading = read("kiln/", {"2026-March.txt": MARCH, "2026-April.txt": APRIL})
    assert [found.title for found in reading.found if isinstance(found, Conversation)] == ["Firing"]
    assert [(turn.speaker, turn.text, turn.line) for turn in reading.turns] == [
        ("Kit Rao", "Shall we fire the kiln on Sundays?\nFrom what I hear, it is cheaper.", 1),
        ("Cy Dunn", "The tariff is lower at weekends.", 14),
        ("Bo Chen", "Yes.", 14),
        ("Kit Rao", "Sundays it is.", None),
    ]
    assert reading.turns[2].url == "https://example.org/kiln/2.html"
    assert [note.partition(": ")[2] for note in reading.notes] == ["Attachments were left out: 1."] * 2


@pytest.fixture
def stored_whole(memory, tmp_path, monkeypatch):
    """Import a mail as if nothing in it were recognised, as an earlier release may have done."""

    def store(body):
        path = tmp_path / "a.eml"
        path.write_text(HEAD + body, encoding="utf-8")
        with monkeypatch.context() as patch:
            patch.setattr("smf.sources.mail_voices.header_block", lambda *given: None)
            patch.setattr("smf.sources.mail_voices.without_additions", lambda text: text)
            memory.ingest(path)
        return path

    return store


def test_a_forward_that_was_stored_as_the_senders_goes_to_its_author_once(memory, stored_whole):
    path = stored_whole(f"See.\n\n{ITALIAN}{PROMISE}")
    assert [memory.ingest(path).passages for _ in range(2)] == [2, 0]
    assert [each.owner for each in memory.commitments()] == ["Kit Rao"]


def test_a_mail_that_was_stored_with_its_footer_is_not_stored_again(memory, stored_whole):
    assert memory.ingest(stored_whole(f"{PROMISE}\n\n{FOOTER}")).passages == 0


@pytest.mark.parametrize("is_whole", [True, False])
def test_forgotten_words_do_not_return_under_their_author(memory, stored_whole, is_whole):
    path = stored_whole(f"See.\n\n{ITALIAN}{PROMISE}")
    memory.forget((memory.list("interactions") if is_whole else memory.commitments())[0].ref)
    memory.ingest(path)
    assert not [hit for hit in memory.recall("signed lease") if "signed" in hit.text]
