import io
import time

import docx
import pytest

ROWS = [("Owner", "Action", "Due"), ("Ada Okafor", "Renew the lease", "2026-03-20")]
TABLE = """| Owner | Action | Due |
| --- | --- | --- |
| Ada Okafor | Renew the lease | 2026-03-20 |
| Ada Okafor | Order the signs | 2026-03-27 |
|  | Paint the hall |  |
"""


def saved(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def word_table():
    document = docx.Document()
    table = document.add_table(4, 3)
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(3, 1).merge(table.cell(3, 2)).text = "Paint the hall"
    for row, cells in enumerate(ROWS):
        for column, text in enumerate(cells):
            table.cell(row, column).text = text
    table.cell(2, 1).text, table.cell(2, 2).text = "Order the signs", "2026-03-27"
    return saved(document)


FILES = {
    "a.docx": word_table(),
    "a.html": "<table><tr><td>Owner<td>Action<td>Due<tr><td rowspan=2><p>Ada</p><p>Okafor</p>"
    "<td>Renew the lease<td>2026-03-20<tr><td>Order the signs<td>2026-03-27"
    "<tr><td><td colspan=2>Paint the hall</table>",
    "a.txt": """Owner       Action           Due
-----       ------           ---
Ada Okafor  Renew the lease  2026-03-20
Ada Okafor  Order the signs  2026-03-27
            Paint the hall
""",
}


@pytest.mark.parametrize("name", FILES)
def test_one_table_gives_the_same_markdown_from_every_format(read, name):
    assert read(name, FILES[name]).documents[0].text == TABLE


def test_a_table_in_tabs_keeps_its_columns_and_aligned_code_is_left_alone(read):
    assert read("a.txt", "Who\tWhat\tWhen\n\tPaint\tMay").documents[0].text.endswith("|  | Paint | May |")
    code = "```\n\nName  Size  Kind\nsrc   big   dir\n\n```\n"
    assert read("b.txt", code).documents[0].text == code


def test_lists_keep_their_depth_and_struck_words_stay_struck(read):
    document = docx.Document()
    document.add_paragraph("Roof", "List Bullet")
    item = document.add_paragraph("It costs ", "List Bullet 2")
    item.add_run("40,").font.strike = True
    item.add_run("000 ").font.double_strike = True
    item.add_run("25,000").font.strike = False
    page = "<ul><li>Roof<ul><li>It costs <s>40,</s><i style='text-decoration: line-through'>000 </i>25,000"
    for name, content in (("a.docx", saved(document)), ("a.html", page)):
        assert read(name, content).documents[0].text == "- Roof\n\n  - It costs ~~40,000~~ 25,000\n"


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><td>&lt;private><td rowspan=2>hunter2x9<td>&lt;/private><tr><td>a<td>b</table>",
        "<table><tr><td>a<td>b</tr><private><tr><td>hunter2x9<td>c</tr></private><tr><td>d<td>e</table>",
        "<p><del>password: hunter2x9</del></p>",
        "<p>password: <del>hunter2x9</del></p>",
        "<p><del>password:</del> hunter2x9</p>",
        "<p>password: <del>correct7horse</del> hunter2x9</p>",
        "<p><del>a <private>b</del> hunter2x9</private></p>",
    ],
)
def test_layout_never_moves_hidden_text_into_the_open(memory, tmp_path, page):
    (tmp_path / "a.html").write_text(page)
    memory.ingest(tmp_path / "a.html")
    assert not any("hunter2x9" in path.read_text() for path in memory.root.rglob("*.md"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<table>" + "<tr><td rowspan=9999 colspan=9999>x<td>y" * 3_000),
        ("b.html", "<p><s>" + " " * 100_000 + "~" * 100_000),
        ("a.txt", "A  B  C\n" * 20_000),
    ],
    ids=["spans", "strikes", "columns"],
)
def test_hostile_layout_takes_linear_time(read, name, text):
    start = time.process_time()
    read(name, text)
    assert time.process_time() - start < 5
