"""Keeping HTML cheap to parse: the rules cost the square of its depth, and copy unclosed formatting."""

import re
from collections import Counter

from smf.domain.errors import BadInput

MAX_HTML_DEPTH = 5_000
_MOST_COPIES = 1_000_000
_MOST_ATTRIBUTES = _MOST_OPTIONS = 1_000

_TAG = re.compile(r"<(/?)([a-z][^\s<>/]*+)([^<>]*+)", re.I)
_FORMATTING = ("b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_FORMATTING_TAG = re.compile(rf"</?(?:{'|'.join(_FORMATTING)})(?=[\s/>])[^<>]*+>?", re.I)
_OPTION_TAG = re.compile(r"<opt(?:ion|group)\b[^<>]*+>?", re.I)
_NOT_SHOWN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)", re.I | re.S)
_BLOCK = re.compile(r"div|blockquote|section|article|[oud]l|table|h[1-6]|pre|svg|select|center")
# These hold nothing, or end where the next of their kind begins.
_NEVER_NESTED = re.compile(
    r"a|area|base|body|br|col|colgroup|d[dt]|embed|head|hr|html|img|input|li|link|meta|optgroup|option|p|param"
    r"|source|t[dhr]|tbody|tfoot|thead|track|wbr"
)


def within_limits(markup: str) -> str:
    """The markup, without its bold type and fonts if too many are unclosed: each paragraph repeats them."""
    opened: list[str] = []
    counts: Counter[str] = Counter()
    formatting: list[tuple[str, int]] = []
    tags = deepest = 0
    for slash, name, rest in _TAG.findall(_NOT_SHOWN.sub("", markup)):
        name, tags = name.lower(), tags + 1
        if (
            len(rest) > _MOST_ATTRIBUTES
            and len(re.sub(r""""[^"]*"|'[^']*'""", "", rest).split()) > _MOST_ATTRIBUTES
        ):
            raise BadInput(f"An HTML element has more than {_MOST_ATTRIBUTES} attributes.")
        if name in _FORMATTING:
            if not slash:
                formatting.append((name, len(opened)))
                deepest = max(deepest, len(formatting))
            elif formatting[-1:] == [(name, len(opened))]:
                formatting.pop()
        elif slash:
            # An end tag closes what is open within its element only if that element is a block.
            if counts[name] and (opened[-1] == name or _BLOCK.fullmatch(name)):
                while (last := opened.pop()) != name:
                    counts[last] -= 1
                counts[name] -= 1
        elif not _NEVER_NESTED.fullmatch(name) and not (counts["svg"] and rest.endswith("/")):
            opened.append(name)
            counts[name] += 1
        if len(opened) > MAX_HTML_DEPTH:
            raise BadInput(f"The HTML is nested more than {MAX_HTML_DEPTH} deep.")
    if len(_OPTION_TAG.findall(markup)) > _MOST_OPTIONS:
        # The parser looks through a whole menu at each option, and menus are not stored anyway.
        markup = _OPTION_TAG.sub("", markup)
    return _FORMATTING_TAG.sub("", markup) if deepest * tags > _MOST_COPIES else markup
