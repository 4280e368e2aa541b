"""The lines of a passage that a person wrote, with what their layout says about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from smf.extract.words import cue, lowered, shape

Role = Literal["decision", "outcome", "rule", "action", "reason", "done", "attendance", "aside"]
_ROLES: tuple[Role, ...] = ("aside", "decision", "outcome", "rule", "action", "reason", "done", "attendance")

LONGEST_LINE = 4_000
_WRAPPED = 55
_FENCE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)", re.S | re.M)
_ITEM = re.compile(
    r"(\s*)(?:(#{1,6}) +|((?:[-*+•◦–]|\d{1,2}[.)]|\d\.\d+\.?|[a-z]\)) +))?(?:\[([ xX-])\] +|([☐☑✅]) *)?"
)

_LINK = re.compile(
    r"!?\[\[(?:[^\]|\[]{1,200}\|)?([^\]\[]{1,200})\]\]"
    r"|!?\[([^\]\[]{0,200})\]\([^)\s]{0,500}\)"
)
_EMPHASIS = re.compile(r"\*\*|__|(?<![\w*])\*(?=\w)|(?<=[\w:.])\*(?![\w*])")
_LOGGED_ON = re.compile(r"^\[?\d{4}-\d\d-\d\d\]?:? (?=[A-Za-z@])")
_NOISE = re.compile(
    r"(?<![\w{$/])\{[a-z]{3,12}\}(?![\w}/])|\[(?:inaudible|crosstalk|laughter|laughs|image:)[^\]]{0,300}\]",
    re.I,
)
_STRUCK = re.compile(r"~~[^~]*~~")
_LABEL = re.compile(
    r"\[(?P<tag>[A-Za-z ]{2,20})\]:? +"
    r"|(?P<shout>ACTION ITEM|ACTION(?! ITEM)|DECISION|AGREED|RESOLVED|TODO) +(?![-–—(:]|for \w+:)"
    r"|\W{0,3}(?P<label>\w[\w '/&#-]{0,45}?)"
    r"(?: ?[(\[](?P<aside>[^)\]]{1,60})[)\]]| (?:for|(?<=igned )to) (?P<whom>[\w @]{2,30}))?"
    r"(?::(?: +|$)| ?(?:--|[–—]) ?| - )"
)
_NUMBERING = re.compile(r"^[\W\d_]+|[\W_]+$|\s*\(.*\)$")


@dataclass(slots=True)
class Line:
    text: str
    role: Role | None = None
    labelled: bool = False
    """True when the role is written on the line itself and not above it."""
    listed: bool = False
    nested: bool = False
    """True for an item that hangs under another item of the same list."""
    spaced: bool = False
    """True after a blank line."""
    box: str | None = None
    """The state of a checkbox: open, done or cancelled."""
    heading: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """The owner, due date or reason that a table or a label gives."""


class _Raw(NamedTuple):
    marker: re.Match[str]
    body: str
    spaced: bool


@lru_cache(maxsize=2_000)
def role_of(label: str) -> Role | None:
    """What a heading or label announces."""
    bare = _NUMBERING.sub("", lowered(label[:200]))
    return next((role for role in _ROLES if shape(f"layout.{role}").fullmatch(bare)), None)


def plain(text: str) -> str:
    """Text without Markdown's links and emphasis."""
    if "[" in text:
        text = _LINK.sub(lambda link: link[1] or link[2] or "", text)
    if "{" in text or "[" in text:
        text = _NOISE.sub("", text)
    if "~~" in text:
        text = _STRUCK.sub("", text)
    return " ".join((_EMPHASIS.sub("", text) if "*" in text or "__" in text else text).split())


def read_lines(text: str, section: str, is_message: bool) -> Iterator[Line]:
    """Leave out code, logs, quoted replies and signatures, and give each line the role of what leads it."""
    headings = section.split(" / ") if section else []
    heading = next((name for name in reversed(headings[1:]) if not role_of(name)), "")
    section_role = next(filter(None, map(role_of, reversed(headings[-2:]))), None)
    leader: tuple[Role, int] | None = None
    led: list[Line] = []
    top: int | None = None
    columns: list[str] = []
    for item, body, spaced in _unwrapped(text, is_message):
        if body.startswith("|"):
            cells = [plain(cell) for cell in body.strip("| ").split("|")]
            if not columns:
                columns = [lowered(cell) for cell in cells]
            elif row := _table_row(columns, cells, leader[0] if leader else section_role):
                yield row
            continue
        columns = []
        depth = len(item[1].expandtabs(4)) + bool(item[3] or item[4])
        line = Line(plain(body), listed=bool(item[3]), spaced=spaced, box=_box(item), heading=heading)
        if item[2]:
            leader = None
            if not section:
                section_role = role_of(line.text)
            continue
        if (
            len(line.text) < (120 if line.text.endswith(":") else 60)
            and not line.box
            and (role := _announced(line.text, body, line.listed))
        ):
            leader, led, top = (role, depth), [], None
            continue
        if leader and depth <= leader[1] and (leader[1] or _leaves_list(line, led)):
            leader = None
        line.nested = line.listed and top is not None and depth > top
        top = None if not line.listed else top if line.nested else depth
        led.append(line)
        line.role = leader[0] if leader else section_role
        _take_label(line)
        if line.text:
            yield line


def _leaves_list(line: Line, led: list[Line]) -> bool:
    """Whether an unmarked line has stopped being one of the items under a label."""
    return line.text.endswith(":") or bool(led and (led[-1].listed or line.spaced))


def _announced(text: str, raw: str, listed: bool) -> Role | None:
    """The role of a line that is only a label, such as `Action items:`."""
    if shape("layout.leads_decisions").search(lowered(text)):
        return role_of(text) or "decision"
    if shape("layout.leads_actions").search(lowered(text)):
        return "action"
    if text.endswith((":", "--")):
        return (
            role_of(text)
            or role_of(re.split(r" (?:from|for|of) |, |\. ", text)[0])
            or role_of(text.split(", ")[-1])
        )
    is_title = raw.startswith("**") or text.isupper() or (not listed and text[-1:].isalpha())
    role = role_of(text) if is_title else None
    return role if role != "done" or raw.startswith("**") else None


def _take_label(line: Line) -> None:
    line.text = _LOGGED_ON.sub("", line.text)
    label = _LABEL.match(line.text)
    if label and (role := role_of(label["tag"] or label["shout"] or label["label"])):
        # "Agreed - ..." and "Done - ..." are replies, not labels.
        if role == "aside" and cue("decisions.proposal").match(lowered(line.text)):
            line.role = role
            return
        if ":" not in label[0] and (label["label"] or "").lower() in ("agreed", "done") and not line.listed:
            return
        line.role, line.labelled, line.text = role, True, line.text[label.end() :]
        if note := label["aside"] or label["whom"]:
            line.fields["note"] = note


def _box(item: re.Match[str]) -> str | None:
    mark = item[4] or item[5]
    return {" ": "open", "☐": "open", "-": "cancelled"}.get(mark, "done") if mark else None


def _unwrapped(text: str, is_message: bool) -> Iterator[_Raw]:
    """Yield each line's marker and body, joining lines that were wrapped."""
    if "```" in text or "~~~" in text or "<!--" in text:
        text = _FENCE.sub("", text)
    held: _Raw | None = None
    width = 0
    for raw in text.splitlines():
        item = _ITEM.match(raw)
        assert item is not None
        body = raw[item.end() :].rstrip()[:LONGEST_LINE]
        lower = lowered(body[:200])
        if is_message and held is not None and shape("layout.end_of_message").match(lower):
            break
        skipped = not body or body[0] == ">" or shape("layout.machine").match(lower)
        if held and width and not skipped and not item[0].strip() and _continues(held, body, width):
            held = held._replace(body=f"{held.body} {body}")
        elif not skipped:
            if held:
                yield held
            held = _Raw(item, body, spaced=not width)
        width = 0 if skipped else len(raw)
    if held:
        yield held


def _continues(held: _Raw, body: str, width: int) -> bool:
    if (
        held.marker[2]
        or "|" in (held.body[0], body[0])
        or len(held.body) > LONGEST_LINE
        or held.body[-1] == ":"
    ):
        return False
    return not _LABEL.match(body) and (width >= _WRAPPED or (body[0].islower() and width >= _WRAPPED // 2))


def _table_row(columns: list[str], cells: list[str], role: Role | None) -> Line | None:
    """Read a row of an action or decision table."""

    def cell(pattern: str) -> str:
        named = shape(f"layout.{pattern}")
        return next((text for name, text in zip(columns, cells, strict=False) if named.fullmatch(name)), "")

    fields = {"owner": cell("owner_column"), "due": cell("due_column"), "why": cell("reason")}
    if (decision := cell("decision")).strip("-: "):
        return Line(decision, "decision", labelled=True, fields=fields)
    task = cell("task_column")
    if not task.strip("-: ") or not (
        role == "action" or cell("action") or (fields["owner"] and fields["due"])
    ):
        return None
    status = lowered(cell("status_column"))
    box = "done" if shape("layout.closed").fullmatch(status) else "open"
    box = "cancelled" if shape("layout.dropped").match(status) else box
    return Line(task, "action", labelled=True, box=box, fields=fields)
