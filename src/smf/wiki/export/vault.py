"""An Obsidian vault: a note for each entity, with wikilinks where the memory has symlinks."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from smf.domain.entities import Entity, Node
from smf.domain.header import split_header
from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.domain.markdown import note_name
from smf.domain.names import one_line
from smf.domain.passages import Passage
from smf.index.graph import neighbours
from smf.wiki import escaping
from smf.wiki.export.contents import Contents, yaml_header

_LINK = re.compile(r"([^|#]*?)(#[^|]*?)?(\\?\|.*)?")
_NOT_IN_A_LABEL = re.compile(r"[\[\]|<>`@*\\%$~^\x00-\x1f\x7f-\x9f]|&(?! )|(?<![^\W_])_|_(?![^\W_])|==")


def files_of(contents: Contents) -> Iterator[tuple[str, str]]:
    yield ".obsidian/app.json", "{}\n"
    for ref, twins in contents.by_ref.items():
        nodes = [contents.view.node(twin) for twin in twins]
        blocks = (_text(contents, nodes), _evidence(contents, nodes[0]), _related(contents, twins[0]))
        text = _header(contents, twins, nodes[0]) + "\n\n".join(filter(None, blocks)) + "\n"
        yield f"{contents.file_names[ref]}.md", text


def _header(contents: Contents, twins: Sequence[Entity], node: Node) -> str:
    meta, level = node.meta, max((twin.level for twin in twins), key=rank)
    written = split_header(contents.mask(node.content))[0].fields
    own = {name: values[0] if len(values) == 1 else values for name, values in written.items() if values}
    stored = {name: value for name, value in meta.fields.items() if isinstance(value, str)}
    described = {
        "title": meta.title,
        "type": node.address.type,
        "subtype": meta.subtype,
        "date": meta.time,
        "status": contents.status(twins[0]),
        "aliases": meta.aliases,
        "level": level if level != DEFAULT_LEVEL else None,
        "scope": meta.scope,
    }
    known = {name: value for name, value in described.items() if value}
    return yaml_header(known | {name: v for name, v in (stored | own).items() if name not in known})


def _text(contents: Contents, nodes: Sequence[Node]) -> str:
    turns = [p for node in nodes if node.meta.transcript for p in node.passages if not p.superseded]
    documents = [node for node in nodes if not node.meta.transcript]
    body = contents.body(documents, partial(_relinked, contents)) if documents else ""
    return "\n\n".join(filter(None, (*map(_turn, turns), body)))


def _turn(passage: Passage) -> str:
    speaker = passage.speaker and f"**{escaping.inline(passage.speaker).strip()}**"
    receipt = " · ".join(filter(None, (speaker, passage.time)))
    parts = (receipt, _quoted(escaping.lines(passage.text)), f"^{_block_id(passage.id)}")
    return "\n\n".join(filter(None, parts))


def _evidence(contents: Contents, node: Node) -> str:
    quotes = []
    for cited in filter(None, map(contents.view.cited, node.meta.evidence)):
        passage = cited.passage
        link = _link(contents, cited.entity, f"#^{_block_id(passage.id)}" if passage.speaker else "")
        receipt = (escaping.line(passage.speaker or ""), (passage.time or "")[:10], link)
        quotes.append(_quoted(f"{escaping.lines(passage.text)}\n\n{', '.join(filter(None, receipt))}"))
    return "\n\n".join(["## Evidence", *quotes]) if quotes else ""


def _related(contents: Contents, entity: Entity) -> str:
    near = neighbours(contents.view, entity)
    lines = [f"- {escaping.line(each.relation)} {_link(contents, each.entity)}" for each in near]
    return "\n".join(["## Relations", "", *lines]) if lines else ""


def _relinked(contents: Contents, link: str, is_in_table: bool) -> str:
    """Point a wikilink at its file, since Obsidian does not find a note by title or alias as smf does."""
    name, anchor, label = found.groups("") if (found := _LINK.fullmatch(link)) else ("", "", "")
    target = contents.links.target(note_name(name)) if name else None
    file = contents.file_names[target.ref] if target else name
    if name in (file, file.partition("/")[2]):
        return link
    bar = "\\|" if is_in_table else "|"
    return f"{file}{anchor}{label or bar + name}"


def _link(contents: Contents, entity: Entity, anchor: str = "") -> str:
    """A wikilink has no escapes, so its label does without whatever could be markup."""
    label = one_line(_NOT_IN_A_LABEL.sub(" ", entity.title), 100)
    return f"[[{contents.file_names[entity.ref]}{anchor}|{label}]]"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def _block_id(passage_id: str) -> str:
    """Obsidian allows letters, digits and dashes."""
    return re.sub(r"[^A-Za-z0-9-]", "-", passage_id)
