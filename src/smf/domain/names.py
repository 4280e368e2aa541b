"""Comparing names, and turning them into folder names."""

import re
import unicodedata

MAX_SLUG_BYTES = 80
_SPELT_OUT = {"+": "-plus", "#": "-sharp"}
_SYMBOL_ENDING_A_WORD = re.compile(r"(?<=\w)[+#]+(?!\w)")


def name_key(name: str) -> str:
    """Equal for spellings that differ only in case, spacing or Unicode form."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", well_formed(name)).casefold())
    return " ".join(name.lower().split())


def slugify(name: str) -> str:
    """Keep the letters, marks, digits and emoji of any script; never a dot, a slash or an empty name."""
    spelt = _SYMBOL_ENDING_A_WORD.sub(
        lambda run: "".join(map(_SPELT_OUT.__getitem__, run[0])), name_key(name)
    )
    kept = "".join(letter if _belongs_in_slug(letter) else " " for letter in re.sub("['’]", "", spelt[:400]))
    slug = "-".join(kept.split())
    short = slug.encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    if short != slug and "-" in short:
        short = short.rpartition("-")[0]
    return unicodedata.normalize("NFC", short) or "untitled"


def one_line(text: str, limit: int = 200) -> str:
    """Shorten text to a title, at a word's end where there is one."""
    line = " ".join(text[: limit * 4].split())
    if len(line) <= limit:
        return line
    return (line[:limit].rpartition(" ")[0] or line[: limit - 1]) + "…"


def well_formed(text: str) -> str:
    """Replace the half characters that JSON escapes can smuggle in, which UTF-8 cannot hold."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _belongs_in_slug(letter: str) -> bool:
    category = unicodedata.category(letter)
    return category[0] in "LMN" or category == "So"


def slug_stem(slug: str) -> str:
    """A slug or a reference up to and including the hyphen before its suffix."""
    return re.sub(r"(?:-[0-9a-f]{4,6})?-?\Z", "", slug, count=1) + "-"
