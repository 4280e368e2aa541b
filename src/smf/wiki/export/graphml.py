"""GraphML, for Gephi, yEd, Cytoscape and NetworkX."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from smf.index.graph import neighbours
from smf.wiki.export.contents import Contents

_FILE = "memory.graphml"
_KEYS = {
    "node": ("label", "type", "subtype", "time", "level", "scope", "status"),
    "edge": ("relation", "origin", "confidence"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn these into spaces or line feeds.
_BLANKS = {ord(blank): f"&#{ord(blank)};" for blank in "\t\n\r"}


def files_of(contents: Contents) -> Iterator[tuple[str, str]]:
    yield _FILE, "\n".join(_lines(contents)) + "\n"


def _lines(contents: Contents) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, names in _KEYS.items():
        for name in names:
            kind = "double" if name == "confidence" else "string"
            yield f'  <key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '  <graph id="memory" edgedefault="directed">'
    for each in contents.first_of_each:
        values = (each.title, each.address.type, each.subtype, each.time, each.level, each.scope)
        data = _data(dict(zip(_KEYS["node"], (*values, contents.status(each)), strict=True)))
        yield f'    <node id="{_text(each.ref)}">{data}</node>'
    yield from _edges(contents)
    yield "  </graph>\n</graphml>"


def _edges(contents: Contents) -> Iterator[str]:
    """Each edge once, in the direction in which the schema names its relation."""
    schema = contents.view.schema
    for entity in contents.first_of_each:
        for near in neighbours(contents.view, entity):
            is_symmetric = schema.inverse(near.relation) == near.relation
            if entity.ref < near.entity.ref if is_symmetric else not schema.is_inverse(near.relation):
                data = _data(
                    dict(zip(_KEYS["edge"], (near.relation, near.origin, near.confidence), strict=True))
                )
                ends = f'source="{_text(entity.ref)}" target="{_text(near.entity.ref)}"'
                yield f"    <edge {ends}>{data}</edge>"


def _data(values: Mapping[str, object]) -> str:
    given = {name: str(value) for name, value in values.items() if value is not None}
    return "".join(f'<data key="{name}">{_text(value)}</data>' for name, value in given.items())


def _text(value: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", value)).translate(_BLANKS)
