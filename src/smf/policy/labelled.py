"""Finding secrets by the label that a layout gives them: an element, a field, a heading, a table."""

import re
from collections.abc import Iterator

from smf.domain.secret_labels import CUES, announced_by, mentioned_in, names_plain_field
from smf.policy import tables
from smf.policy.checks import Span
from smf.policy.values import value_spans

_NAME = r"(?P<label>[\w .:/-]{2,60}+)"
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        # <password>…</password>
        r"<(?P<label>[\w.:-]{2,60}+)(?:\s[^<>]{0,300}+)?>\s*+(?:<value>|<!\[CDATA\[)?"
        r"(?P<value>[^<\n]{1,4000}?)(?:\]\]>)?\s{0,40}+</",
        r"&lt;(?P<label>[\w.:-]{2,60}+)&gt;(?P<value>[^&\n]{1,4000}+)&lt;/",
        # <b>Password:</b> …
        r">(?P<label>[\w -]{2,60}+)(?::</\w{1,6}>|</\w{1,6}>:)\s{0,3}+"
        r"(?:<\w{1,6}>)?(?P<value>[^<\n]{1,4000}+)",
        # A block of YAML
        r"(?m)^[ \t-]*+(?P<label>[\w.-]{2,60}+): [|>][+-]?\r?\n[ \t]++(?P<value>\S++)",
        # <add key="Password" value="…"/>, {"name": "DB_PASSWORD", "value": "…"} and the same in YAML
        rf"""(?i)\b(?:name|key|id)\\?["']?[ \t]?[:=][ \t]?\\?["']?{_NAME}\\?["']?,?\s{{1,40}}+\\?["']?"""
        r"""(?:value|content)\\?["']?[ \t]?[:=][ \t]?\\?"""
        r"""(?P<value>"[^"\n]{1,4000}+"|'[^'\n]{1,4000}+'|\S++)""",
        # <property name="password">…</property>
        rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,100}}+>\s*+(?:<value>)?(?P<value>[^<>\n]{{1,4000}}+)</""",
        # <key>Password</key><string>…</string>
        rf"<(?:name|key)>{_NAME}</(?:name|key)>\s*+<(?:value|string)>(?P<value>[^<\n]{{1,4000}}+)</",
        # "password": "…" and define('DB_PASSWORD', '…')
        r"""(?:\((?=["'][A-Z_]++["'],)|(?=["'][\w -]{2,60}+["'] ?:))["'](?P<label>[\w -]++)["'] ?[:,] ?"""
        r"""(?P<value>"[^"\n]{1,4000}+"|'[^'\n]{1,4000}+')""",
        # A field within a line of Obsidian or Logseq: [password:: …]
        r"[\[(](?P<label>[\w -]{2,60}+):: (?P<value>[^\n\])]{1,200}+)",
        # A line of its own, as in a list, a form, or the headers of a mail or a request
        r"(?m)^[ \t>*+•-]*+(?!\S*\w::\w)(?P<label>[^\s:=：|][^\n:=：|]{1,60}+)(?:[:：]:?[*_`]{0,2}+|=)"
        r"[ \t]*+(?P<value>\S[^\n]*+)",
    )
]
# A label and its value with only space or dots between them, as a form has them.
_SPACED = re.compile(
    r"(?m)^[ \t]*+(?P<label>\w[\w -]{1,40}?)(?:\t|  | ?\.{3})[ \t.]*+(?P<value>\S++)[ \t\r]*+$"
)
# A line, and one word that stands alone below it.
_ABOVE = re.compile(
    r"(?m)^(?P<line>[^\n]++)\n(?=(?:[=~^-]{3,80}+\r?\n)?(?P<gap>[\s>:]{0,40}+)(?:```\w{0,20}+\s{1,40}+)?"
    r"(?P<value>\S{3,4000}+)(?<!:)[ \t\r]*+$)"
)
_LEADS_ON = re.compile(r"(?:[:：]|\b(?:is|to))[*_ ]{0,3}$")
_FILE_OR_LINK = re.compile(r"://|\w\.[a-z]{2,4}\W*$")

# `passwords:`, `## Passwords` or `[passwords]`, and the lines that may belong to it.
_GROUP = re.compile(
    r"(?m)^(?P<indent>[ \t]*+)(?P<heading>#++ |\[|\*\*)?(?P<label>\w[\w -]{2,40}+)[]:* \r]*+\n"
)
_LINE = re.compile(r"(?P<indent>[ \t]*+)(?P<bullet>[-*+•] |\d+\. )?(?P<item>[^\n]*+)\n?")
_IN_BRACKETS = re.compile(
    r"""(?<![\w-])(?P<label>[\w-]{3,40}+)["']? ?[:=] ?[\[{](?P<items>(?:[^][{}]++|[\[{][^][{}]*+[]}])*+)"""
)
_ITEM = re.compile(
    r"""\s*+(?:(?P<name>[^:=\n]{1,60}?)(?: ?[:=] *+| [-–—] ))?(?P<value>\S++)(?: [#(].*|\s*+)"""
)


def find(text: str, lowered: str) -> Iterator[Span]:
    cues = [cue for cue in CUES if cue in lowered]
    if not cues:
        return
    for pattern in (*_PAIRS, _SPACED):
        for pair in pattern.finditer(text):
            if kind := announced_by(pair["label"]):
                yield from value_spans(
                    kind, pair["value"], pair.start("value"), is_sure=pattern is not _SPACED
                )
    yield from _below_a_line(text)
    yield from _in_groups(text)
    yield from tables.find(text, cues)


def _below_a_line(text: str) -> Iterator[Span]:
    """The line is a label, or a sentence that names a secret and leads on to what follows."""
    for pair in _ABOVE.finditer(text):
        line, value = pair["line"].strip(), pair["value"]
        kind = None if re.search(r'[|,"]', line) else announced_by(line.lstrip(">#*- "))
        is_definition = pair["gap"].startswith((": ", "  ")) and not pair["line"].startswith(pair["gap"])
        is_sure = bool(kind) and (is_definition or line.rstrip(":").endswith((" is", " lautet")))
        if not kind and _LEADS_ON.search(line[-10:]) and not _FILE_OR_LINK.search(value):
            kind = mentioned_in(line[-100:])
        if kind:
            yield from value_spans(kind, value, pair.start("value"), is_sure=is_sure)


def _in_groups(text: str) -> Iterator[Span]:
    """A label in the plural names all that is listed under it."""
    for group in _IN_BRACKETS.finditer(text):
        if kind := _kind_of_group(group["label"]):
            for item in re.finditer(r"[^][{},\n]++", group["items"]):
                yield from _in_item(kind, item[0], group.start("items") + item.start(), is_sure=True)
    position = 0
    while opening := _GROUP.search(text, position):
        position, kind = opening.end(), _kind_of_group(opening["label"])
        while kind and (line := _LINE.match(text, position)) and line[0] and _belongs(line, opening):
            # Settings have their names in lower case. In prose, a word alone may be an item of an agenda.
            is_sure = opening["label"].islower() and opening["heading"] in (None, "[")
            yield from _in_item(kind, line["item"], line.start("item"), is_sure=is_sure)
            position = line.end()


def _kind_of_group(label: str) -> str | None:
    is_plural = re.search(r"(?i)(?<!s)s\s*$|wörter|пароли", label)
    return announced_by(label) if is_plural else None


def _belongs(line: re.Match[str], opening: re.Match[str]) -> bool:
    if opening["heading"]:
        return not line[0].startswith(("#", "[", opening["heading"]))
    depth = len(line["indent"]) - len(opening["indent"])
    if not line[0].strip() or depth > 0:
        return True
    return depth == 0 and bool(line["bullet"] or (opening["label"].istitle() and _ITEM.fullmatch(line[0])))


def _in_item(kind: str, text: str, start: int, *, is_sure: bool) -> Iterator[Span]:
    item = _ITEM.fullmatch(text)
    if item and not item["value"].endswith(":") and not names_plain_field(item["name"] or ""):
        is_named = bool(item["name"]) and not item["value"].endswith((".", "?"))
        yield from value_spans(kind, item["value"], start + item.start("value"), is_sure=is_sure or is_named)
