"""The visible text of HTML, as Markdown: headings, lists, tables and quotations keep their shape."""

import re
from itertools import islice
from typing import TYPE_CHECKING

from smf.domain.secret_labels import announced_by
from smf.domain.sections import PRIVATE, stretches, tags_in
from smf.sources.html_limits import within_limits

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSEEN = frozenset(
    {"head", "script", "style", "template", "noscript", "nav", "svg", "iframe", "select", "button", "title"}
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_PARAGRAPHS = _HEADINGS | {"p", "blockquote", "pre", "table", "ul", "ol", "dl", "section", "article", "hr"}
_LINES = frozenset(
    {
        "div",
        "li",
        "tr",
        "dt",
        "dd",
        "header",
        "footer",
        "aside",
        "figcaption",
        "summary",
        "address",
        "caption",
    }
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_CODE = frozenset({"code", "kbd", "samp", "tt", "pre"})
_CELL = re.compile(r"<t[dh]\b", re.I)
_ANCHOR = re.compile(r"<template smf-marker=\d+></template>")
_TITLE = re.compile(r"<title\b[^<>]*+>((?:[^<]++|<(?!/title>))*+)(?:</title>)?", re.I)
_DEEPEST_LABEL = 10


def html_text(markup: str) -> tuple[str | None, str]:
    """The page's title and its text."""
    from selectolax.lexbor import LexborHTMLParser

    markup, markers = _with_anchors(_without_marked_title(within_limits(markup)))
    page = LexborHTMLParser(markup)
    writer = _Writer(markers, _tables_of_secrets(page) if _CELL.search(markup) else set())
    waiting: list[tuple[LexborNode, bool]] = [(page.root, True)] if page.root else []
    while waiting:
        node, entering = waiting.pop()
        tag = "span" if _is_all_of_a_cell(node) else node.tag or ""
        if tag == "-text":
            writer.write(node.text_content or "")
        elif not entering:
            writer.leave(tag, node)
        elif tag in _UNSEEN or (tag != "html" and not tag.startswith(("-", "_")) and _is_hidden(node)):
            writer.pass_over(node)
        elif not tag.startswith(("-", "_")):
            writer.enter(tag, node)
            waiting += [
                (node, False),
                *((child, True) for child in reversed(list(node.iter(include_text=True)))),
            ]
    title = page.css_first("head > title")
    return " ".join(_ANCHOR.sub("", title.text() if title else "").split()) or None, _ANCHOR.sub(
        "", writer.finish()
    )


def _without_marked_title(markup: str) -> str:
    """A title that markers touch becomes a heading, which is protected with the rest of what they cover."""
    if not (title := _TITLE.search(markup)):
        return markup
    for opening, closing in (*stretches([markup], private=True), *stretches([markup], private=False)):
        if (not opening or opening.start < title.end()) and (not closing or closing.end > title.start()):
            return f"{markup[: title.start()]}<h1>{title[1]}</h1>{markup[title.end() :]}"
    return markup


def _with_anchors(markup: str) -> tuple[str, list[str]]:
    """Put an element before each marker that a browser would not show, and list those markers.

    A parser moves and closes unknown elements as it sees fit, but leaves a template where it stands.
    """
    pieces: list[str] = []
    markers: list[str] = []
    done = 0
    for tag in tags_in(markup):
        if re.match(r"<[!/A-Za-z]", markup[tag.start : tag.end]):
            pieces += [markup[done : tag.start], f"<template smf-marker={len(markers)}></template>"]
            markers.append(markup[tag.start : tag.end])
            done = tag.start
    return "".join([*pieces, markup[done:]]), markers


def _tables_of_secrets(page: "LexborHTMLParser") -> set[int]:
    """The tables that have a label such as `Password`, whose every cell must stay in its row and column."""
    tables = set()
    for node in page.root.traverse(include_text=True) if page.root else ():
        if node.tag == "-text" and announced_by(node.text_content or ""):
            above: LexborNode | None = node
            for _ in range(_DEEPEST_LABEL):
                if (above := above and above.parent) and above.tag == "table":
                    tables.add(above.mem_id)
                    break
    return tables


def _is_all_of_a_cell(node: "LexborNode") -> bool:
    """Word and wikis wrap a cell's words in a paragraph, which must not break the row."""
    cell = node.parent if node.tag == "p" else None
    return cell is not None and cell.tag in ("td", "th") and len(list(islice(cell.iter(), 2))) == 1


def _is_hidden(node: "LexborNode") -> bool:
    attributes = node.attributes
    return "hidden" in attributes or bool(_HIDDEN.search(attributes.get("style") or ""))


class _Writer:
    def __init__(self, markers: list[str], tables_of_secrets: set[int]) -> None:
        self._markers = {str(number): marker for number, marker in enumerate(markers)}
        self._tables_of_secrets = tables_of_secrets
        self._keeps_rows = [False]
        self._cells = self._code = 0
        self._after_code = ""
        self._lines: list[str] = []
        self._words: list[str] = []
        self._marker = ""
        self._quotes = self._preformatted = 0

    def write(self, text: str) -> None:
        self._words.append(text)

    def pass_over(self, node: "LexborNode") -> None:
        for anchor in node.css("template[smf-marker]") if self._markers else ():
            self.write(self._markers.get(anchor.attributes["smf-marker"] or "", ""))

    def enter(self, tag: str, node: "LexborNode") -> None:
        if self._is_within_a_row(tag):
            self.write(" ")
            return
        self._break_for(tag)
        if tag == "table":
            self._keeps_rows.append(node.mem_id in self._tables_of_secrets)
        elif tag in _CODE:
            self._enter_code(tag, node)
        elif announced_by(tag):
            self.write(f"<{tag}>")
        self._quotes += tag == "blockquote"
        self._preformatted += tag == "pre"
        if tag == "br":
            if self._preformatted:
                self.write("\n")
            elif not self._end_line():
                self._blank()
        elif tag in _HEADINGS or tag == "li":
            self._marker = "- " if tag == "li" else "#" * int(tag[1]) + " "
        elif tag == "tr":
            self._cells = 0
        elif tag in ("td", "th"):
            if self._cells if self._keeps_rows[-1] else any(map(str.strip, reversed(self._words))):
                self.write(" | ")
            self._cells += 1

    def leave(self, tag: str, node: "LexborNode") -> None:
        if self._is_within_a_row(tag):
            self.write(" ")
            return
        if tag == "table":
            self._keeps_rows.pop()
        elif tag in _CODE:
            self._code -= 1
            self.write("" if self._code else self._after_code)
        elif announced_by(tag):
            self.write(f"</{tag}>")
        if (
            tag == "a"
            and (address := node.attributes.get("href") or "").startswith("http")
            and len(address) < 150
        ):
            shown = node.text().strip()
            self.write(f" ({address})" if shown and shown not in address else "")
        self._break_for(tag)
        self._quotes -= tag == "blockquote"
        self._preformatted -= tag == "pre"
        if tag in _HEADINGS or tag == "li":
            self._marker = ""

    def finish(self) -> str:
        self._end_line()
        return "\n".join(self._lines).strip("\n")

    def _is_within_a_row(self, tag: str) -> bool:
        is_break = tag == "br" or tag in _PARAGRAPHS or tag in _LINES
        return is_break and self._keeps_rows[-1] and tag not in ("table", "tr", "caption")

    def _enter_code(self, tag: str, node: "LexborNode") -> None:
        """A marker that is shown as code is a mention. But `pre` alone also holds whole mails and logs."""
        self._code += 1
        if self._code == 1:
            shown = tags_in(node.text())
            is_code = tag != "pre" or node.css_first("code") or all(each.level == PRIVATE for each in shown)
            before, self._after_code = ("```\n", "\n```") if tag == "pre" else ("`", "`")
            if shown and is_code:
                self.write(before)
            else:
                self._after_code = ""

    def _break_for(self, tag: str) -> None:
        if tag in _PARAGRAPHS or tag in _LINES:
            self._end_line()
        if tag in _PARAGRAPHS:
            self._blank()

    def _blank(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def _end_line(self) -> bool:
        text, self._words = "".join(self._words), []
        if not text.strip():
            return False
        lines = (
            text.strip("\n").split("\n") if self._preformatted else [self._marker + " ".join(text.split())]
        )
        self._lines += ["> " * min(self._quotes, 50) + line for line in lines]
        self._marker = ""
        return True
