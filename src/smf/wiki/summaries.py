"""Saying in one line what an entity is."""

import re

from smf.domain.entities import Node
from smf.domain.header import split_header
from smf.domain.markdown import written_lines
from smf.domain.names import one_line

_OPENING_CHARACTERS = 6_000
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->|%%.*?%%", re.S)
_NOT_PROSE = re.compile(r"\s*+(?:#{1,6}\s|\||[-=*_ ]{3,}+$|!\[|>\s*\[!)")
_BULLET = re.compile(r"^\s*(?:>\s*|[-*+]\s+(?:\[.\]\s+)?|\d+[.)]\s+)")
_WIKILINK = re.compile(r"!?\[\[([^\[\]|]*?)(?:\\?\|([^\[\]]*))?\]\]")


def summary_of(node: Node, limit: int = 200) -> str:
    """Its description, else its first paragraph."""
    description = node.meta.fields.get("description")
    if isinstance(description, str) and description.strip():
        return one_line(plain(description), limit)
    return "" if node.meta.transcript else one_line(opening(split_header(node.shown)[1]), limit)


def opening(body: str) -> str:
    text = "\n".join("" if fenced else line for _, line, fenced in written_lines(body))
    paragraph: list[str] = []
    for line in _COMMENT.sub("", text[:_OPENING_CHARACTERS]).split("\n"):
        if line.strip() and not _NOT_PROSE.match(line):
            paragraph.append(_BULLET.sub("", line))
        elif paragraph:
            break
    return plain(" ".join(paragraph))


def plain(text: str) -> str:
    """With each wikilink as the words that a reader sees."""
    return _WIKILINK.sub(lambda link: link[2] or link[1], text)
