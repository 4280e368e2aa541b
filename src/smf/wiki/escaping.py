"""Writing stored text into Markdown so that no renderer or agent takes it for anything but text."""

import re
from bisect import bisect
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from smf.domain.names import well_formed

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Relink = Callable[[str, bool], str]
"""Rewrites what stands between the brackets of a wikilink, given whether that is in a table."""

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# An agent reads `@path` in its context file as an order to load that file, but not inside a code span.
_IMPORT = r"(?<![^\W_])(?<!/)@"
_MARKUP = re.compile(
    rf"(?P<path>{_IMPORT}(?>(?:[.@-]{{0,3}}+[\w~/]++)+))|(?P<entity><|&(?=#?\w{{1,40}};)|{_IMPORT})"
    r"|[\\`*\[\]|]|(?<!/)~|~(?![^\W_])|(?<![^\W_])_|_(?![^\W_])|(?<![^\s(])#|%(?=%)|=(?==)|\$(?!\d)|\^"
)
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?:\s|$))|(?=[-+=>:]))")
_PLAIN_NAME = re.compile(r"[^\s`\[\]|#^<>\\*&@%$~\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_ADDRESS = r"(?:(?:https?://|mailto:)(?>(?:[^\s()<`\\]|\(\w*+\))*)|[^\s:&()<`\\]*+)"
# In a page, whatever matches none of these is left as its author wrote it.
_IN_A_PAGE = re.compile(
    r"(?P<kept>\\[!-/:-@\[-`{-~]|<https?://[^\s<>`|\\]*+>)|(?P<ticks>`+)"
    rf"|(?P<entity><|{_IMPORT})|!(?=\[)|(?<!\])\[\[(?P<link>[^\[\]<`@]{{1,300}}+)\]\]"
    # A link stays one only if its address is harmless and plain to see.
    rf"""|(?<=\])(?:\((?!{_ADDRESS}(?: "[^"`<\\]*+")?\))"""
    rf"""|:(?! *+(?=\S){_ADDRESS}(?:\s|$))|\[(?![^\[\]`\\]*+\]))"""
)
_TABLE_RULE = re.compile(r"^[ \t>|:]*+-[ \t|:-]*+$", re.M)
_ENTITIES = {"<": "&lt;", "&": "&amp;", "@": "&#64;"}


def inline(text: str) -> str:
    """Escape text that follows something else on its line."""
    return _MARKUP.sub(_escaped, _CONTROL.sub(" ", well_formed(text)))


def line(text: str) -> str:
    """Escape text that begins a line, a list item or a quotation."""
    words = text.lstrip()
    indent = "\u00a0" * len(text[: len(text) - len(words)].expandtabs(4)) if words else ""
    return indent + _BLOCK_START.sub(r"\1\\", inline(words).lstrip(" "), 1)


def lines(text: str) -> str:
    return "\n".join(map(line, text.splitlines()))


def is_plain_name(name: str) -> bool:
    """Whether a file name can stand in a wikilink or a code span as it is."""
    return all(map(_PLAIN_NAME.fullmatch, name.split(" ")))


def code(ref: str) -> str:
    """A reference in a code span. A page's file may be called anything, so some are written as text."""
    return f"`{ref}`" if is_plain_name(ref.replace("#", "", 1).replace("~", "")) else inline(ref)


def page(markdown: str, relink: Relink | None = None) -> str:
    """Escape a page so that it keeps its formatting and links, but runs no HTML and loads no file."""
    written = [_CONTROL.sub(" ", each) for each in well_formed(markdown).split("\n")]
    in_code, closing = set[int](), []
    for block in _block_parser().parse("\n".join([*written, "", "end"])):
        if block.type in ("fence", "code_block") and block.map:
            in_code.update(range(*block.map))
            if block.info:
                # With a bar after its language, some parsers take a fence for a table's first row.
                written[block.map[0]] = written[block.map[0]].partition("|")[0]
            # A fence that is never closed would swallow whatever follows the page.
            closing = [block.markup] if block.map[1] > len(written) + 1 else []
    has_table = any("|" in rule for rule in _TABLE_RULE.findall(markdown))
    safe = (
        each if number in in_code else _prose(each, relink, has_table) for number, each in enumerate(written)
    )
    return "\n".join([*safe, *closing])


def _prose(text: str, relink: Relink | None, has_table: bool) -> str:
    """Escape one line. Backticks with no partner on it are escaped, so that all parsers pair them alike."""
    runs: dict[int, list[int]] = {}
    for run in reversed(list(re.finditer("`+", text))):
        runs.setdefault(len(run[0]), []).append(run.start())
    bars = [bar.start() for bar in re.finditer(r"(?<!\\)\|", text)]
    is_row = text.lstrip().startswith("|")
    parts, done = [], 0
    while found := _IN_A_PAGE.search(text, done):
        parts.append(text[done : found.start()])
        done = found.end()
        if ticks := found["ticks"]:
            later = runs.get(len(ticks), [])
            while later and later[-1] < done:
                later.pop()
            # A table's cell would end inside the span, and leave the rest of it as prose.
            if later and not (has_table and bisect(bars, done - 1) < bisect(bars, later[-1])):
                done = later[-1] + len(ticks)
                parts.append(text[found.start() : done])
            else:
                parts.append("\\`" * len(ticks))
        elif found["link"]:
            parts.append(f"[[{relink(found['link'], is_row)}]]" if relink else found[0])
        else:
            parts.append(found["kept"] or _escaped(found))
    return "".join([*parts, text[done:]])


def _escaped(found: re.Match[str]) -> str:
    if found.lastgroup == "path":
        return f"`{found[0]}`"
    return _ENTITIES[found[0]] if found.lastgroup == "entity" else f"\\{found[0]}"


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
