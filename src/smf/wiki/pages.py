"""The Markdown files that people write and edit, read so that writing one back changes no other byte."""

import codecs
import os
from dataclasses import dataclass
from functools import cached_property

from smf.domain.entities import Entity
from smf.domain.header import Header, field_name, split_header
from smf.index.view import View
from smf.store import files
from smf.store.layout import CONTENT, META

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_GUIDES = ("readme", "index", "claude", "agents", "template")


@dataclass(frozen=True, slots=True)
class Text:
    """A file's characters, with its byte order mark, its line ends and even its undecodable bytes."""

    text: str
    encoding: str = "utf-8"
    newline: str = "\n"
    """A carriage return, for a file whose lines end in nothing else."""

    @classmethod
    def of(cls, data: bytes) -> "Text":
        if (encoding := _WIDE.get(data[:2])) and len(data) % 2 == 0:
            return cls(data.decode(encoding, "surrogatepass"), encoding)
        newline = "\r" if b"\n" not in data and b"\r" in data else "\n"
        return cls(data.decode("utf-8", "surrogateescape").replace(newline, "\n"), newline=newline)

    def encode(self, text: str) -> bytes:
        errors = "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"
        return text.replace("\n", self.newline).encode(self.encoding, errors)


@dataclass(frozen=True)
class Page:
    root: str
    entity: Entity
    source: Text

    @property
    def file(self) -> str:
        return file_of(self.entity)

    @cached_property
    def _parts(self) -> tuple[Header, str]:
        return split_header(self.source.text)

    @property
    def header(self) -> Header:
        return self._parts[0]

    @cached_property
    def body(self) -> str:
        return self._parts[1].removeprefix("\ufeff")

    @cached_property
    def body_line(self) -> int:
        """The number of the body's first line."""
        return self.source.text.count("\n") - self.body.count("\n") + 1

    @cached_property
    def by_hand(self) -> bool:
        """False when smf made it, and so describes it in `meta.json` rather than in a header."""
        return self.entity.single_file or not os.path.lexists(
            f"{self.root}/{self.entity.address.path}/{META}"
        )

    def line_of(self, field: str | None, value: str = "") -> int:
        """Where the header gives a value, else where it gives the field, else 1."""
        header, start = self.header_text, self._field_starts.get(field, 0) if field else 0
        return header.count("\n", 0, max(header.find(value, start), start)) + 1

    @cached_property
    def header_text(self) -> str:
        return self.source.text.removesuffix(self.body)

    @cached_property
    def _field_starts(self) -> dict[str, int]:
        starts, at = dict[str, int](), 0
        for line in self.header_text.split("\n"):
            starts.setdefault(field_name(line.partition(":")[0].strip("\"'")), at)
            at += len(line) + 1
        return starts


def file_of(entity: Entity) -> str:
    return entity.address.path + (".md" if entity.single_file else f"/{CONTENT}")


def is_guide(entity: Entity) -> bool:
    """A folder's README or template is searched like any node, but is not one of the folder's things."""
    return entity.address.slug.lower() in _GUIDES or entity.address.slug.startswith("_")


def read_pages(view: View) -> list[Page]:
    """All but transcripts and imports, which are kept word for word. `smf check` reports unreadable files."""
    root = view.index.store.root
    imported = "SELECT 1 FROM imports WHERE entity = e.number AND file != ''"
    entities = view.select(f"NOT e.transcript AND NOT EXISTS ({imported}) ORDER BY type, slug, audience")
    return list(filter(None, (read_page(root, entity) for entity in entities)))


def read_page(root: str, entity: Entity) -> Page | None:
    try:
        data = files.read_bytes(f"{root}/{file_of(entity)}")
    except OSError:
        return None
    return None if data is None else Page(root, entity, Text.of(data))
