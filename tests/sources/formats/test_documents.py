import io

import docx
import pytest
from docx.oxml import OxmlElement

from smf.domain.markdown import find_links
from smf.domain.sources import StatedLink


def pdf(*pages):
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for n, words in enumerate(pages):
        font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        stream = f"BT /F 12 Tf 50 700 Td ({words}) Tj ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {4 + 2 * n} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF"


def test_a_note_is_kept_as_written_with_its_header(read):
    text = (
        '---\n# a comment\nzip: 01234\nok: no\naliases: \'["a","b"]\'\ncreated: "[[2026-03-02]]"\n'
        "---\n# Kiln\nBody\n"
    )
    (note,) = read("kiln-log.md", text.replace("\n", "\r\n")).documents
    assert (note.text, note.title, note.time, note.aliases) == (
        text,
        "Kiln",
        "2026-03-02",
        ("a", "b", "kiln-log"),
    )


def test_a_broken_header_is_reported_and_left_intact(read):
    text = "---\ntitle: [unclosed\n---\nBody\n"
    reading = read("a.md", text)
    assert reading.documents[0].text == text and "YAML header is broken" in str(reading.found)


def test_markup_that_only_looks_like_a_link_or_a_relation_is_neither(read):
    text = (
        "`[[Ghost]]`\n```\n- works_at [[Ghost]]\n```\n> [!tip] Hot\n- [x] done\n"
        + "word " * 100
        + "\n- Clean [[Oven#Care|the oven]]"
    )
    (note,) = read("a.md", text).documents
    assert note.links == () and find_links(note.text) == [StatedLink("links_to", "Oven")]


def test_in_a_vault_the_file_name_is_the_title_and_a_template_has_no_date(read):
    reading = read(
        "vault/",
        {".obsidian/app.json": {}, "2026-03-02 Sync.md": "# Agenda", "T.md": "---\ndate: {{date}}\n---\nx"},
    )
    assert [(note.title, note.time) for note in reading.found] == [
        ("2026-03-02 Sync", "2026-03-02"),
        ("T", None),
    ]


def test_an_ambiguous_date_leaves_a_note_undated_and_asks_for_the_order(read):
    reading = read("a.md", "Date: 01/02/2026\n\nBody")
    assert reading.documents[0].time is None and "--date-order" in reading.notes[0]
    assert read("a.md", "Date: 01/02/2026\n\nBody", date_order="dmy").documents[0].time == "2026-02-01"


def test_basic_memory_relations_are_stated_links(read):
    text = (
        "---\ntitle: Ada\ntype: Person\npermalink: people/ada\n---\n- [role] CTO\n"
        '- works_at [[Acme]] (since May)\n- "pairs with" [[Bo]]\n'
    )
    (note,) = read("ada.md", text).documents
    assert (note.kind, note.aliases) == ("person", ("people/ada",))
    assert note.links == (StatedLink("works_at", "Acme"), StatedLink("pairs_with", "Bo"))


def test_a_knowledge_file_is_the_topic_that_its_folder_names(read):
    (topic,) = read("topics/", {"billing/KNOWLEDGE.md": "# Knowledge\nInvoices go out monthly."}).documents
    assert (topic.title, topic.kind) == ("billing", "topic")


def test_the_memory_servers_graph_becomes_linked_documents(read):
    lines = [
        {"type": "relation", "from": "Ada", "to": "Nowhere", "relationType": "works at"},
        {"type": "entity", "name": "Ada", "entityType": "Person", "observations": ["Likes figs"]},
        {"type": "entity", "entityType": "nameless"},
    ]
    reading = read("memory.jsonl", lines)
    (ada,) = reading.documents
    assert (ada.kind, ada.time, ada.links) == ("person", None, (StatedLink("works_at", "Nowhere"),))
    assert "- Likes figs\n\nAda works at Nowhere." in ada.text and "line 3" in reading.problems[0]


def test_a_page_keeps_its_shape_and_only_what_is_visible(read):
    page = (
        '<!doctype html><meta charset="windows-1251"><title>План</title>'
        '<meta name="date" content="2026-03-02">'
        "<nav>Home</nav><script>x()</script><h2>Steps</h2><p hidden>No</p>"
        "<p>One<br>two <a href='https://x.example'>here</a></p>"
        "<ul><li><p>Mix</p><li>Bake</ul><table><tr><td>a<td>b</table><pre>x\n  y</pre>"
    )
    (document,) = read("page", page.encode("cp1251")).documents
    assert (document.title, document.time) == ("План", "2026-03-02")
    assert (
        document.text
        == "## Steps\n\nOne\ntwo here (https://x.example)\n\n- Mix\n\n- Bake\n\na | b\n\nx\n  y\n"
    )


def test_bottomless_html_is_refused(read):
    assert "nested" in read("a.html", "<div>" * 100_000).problems[0]


def test_a_word_document_keeps_headings_lists_and_tables(read):
    document, saved = docx.Document(), io.BytesIO()
    document.add_heading("Plan", 1)
    document.add_paragraph("Date: 2 March 2026")
    document.add_paragraph("Mix", style="List Bullet")
    for cell, words in zip(document.add_table(1, 2).rows[0].cells, "ab", strict=True):
        cell.text = words
    document.save(saved)
    (found,) = read("a.zip", {"plan.docx": saved.getvalue()}).documents
    assert (found.text, found.time) == ("# Plan\n\nDate: 2 March 2026\n\n- Mix\n\n| a | b |\n", "2026-03-02")


def test_a_pdf_gives_its_text_layer_or_says_why_not(read):
    assert (
        read("a.pdf", pdf("We ship on Tuesdays", "Page two")).documents[0].text
        == "We ship on Tuesdays\n\nPage two\n"
    )
    assert "OCR" in read("scan.pdf", pdf("")).problems[0]
    assert "damaged" in read("cut.pdf", "%PDF-1.4 nothing").problems[0]


def test_word_rows_in_a_content_control_are_kept_and_a_nested_table_is_stored_once(read):
    document, saved = docx.Document(), io.BytesIO()
    table = document.add_table(2, 2)
    for cell, words in zip(table._cells, ["Task", "Owner", "Fire the kiln", "Ada"], strict=True):
        cell.text = words
    table.cell(0, 1).add_table(1, 1).cell(0, 0).text = "Inner"
    control, content, row = OxmlElement("w:sdt"), OxmlElement("w:sdtContent"), table.rows[1]._tr
    row.addprevious(control)
    control.append(content)
    content.append(row)
    document.save(saved)
    (log,) = read("log.docx", saved.getvalue()).documents
    assert log.text == "| Task | Owner |\n| Fire the kiln | Ada |\n\n| Inner |\n"


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("in us-", "east-1 now", "in us-east-1 now"),
        ("the infor-", "mation is", "the information is"),
        ("a read-", "only copy", "a read-only copy"),
        ("ask Smith-", "Jones", "ask Smith-Jones"),
        ("blue-green or blue-", "green", "blue-green or blue-green"),
        ("backup or back-", "up", "backup or backup"),
    ],
)
def test_a_hyphen_at_a_pdfs_line_end_stays_only_if_it_belongs_to_the_word(read, first, second, whole):
    assert read("a.pdf", pdf(f"{first}) Tj 0 -14 Td ({second}")).documents[0].text == f"{whole}\n"
