"""What the readers of logs share: a log may be plain text, Markdown or a web page."""

from dataclasses import replace

from smf.domain.sources import Document
from smf.sources.entry import Entry
from smf.sources.formats.text import html, markdown, text
from smf.sources.html_text import html_text
from smf.sources.reader import ReadOptions


def visible(entry: Entry, content: str) -> str:
    """The content as a person sees it, without the tags of a web page."""
    return (html_text(content)[1] if html.recognises(entry) else content).replace("\xa0", " ")


def as_document(entry: Entry, options: ReadOptions) -> Document | None:
    """The document that the file would be if nobody knew it for a log."""
    quiet = replace(entry, notes=[])
    reader = next((reader for reader in (html, markdown, text) if reader.recognises(quiet)), None)
    found = reader.read(quiet, options) if reader else ()
    return next((item for item in found if isinstance(item, Document)), None)
