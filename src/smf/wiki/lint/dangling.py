"""The rule that every link leads somewhere."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from smf.domain.handwritten import field_links
from smf.domain.markdown import link_targets, prose_by_line
from smf.domain.names import name_key, one_line, slugify
from smf.domain.schema import Schema
from smf.wiki.links import Links
from smf.wiki.pages import Page, is_guide
from smf.wiki.results import ERROR, WARNING, Fault

_NEAR, _VERY_NEAR = 65, 80
_MOST_SUGGESTIONS = 2_000
_FOREIGN_FOLDERS = ("protected", "node_modules")


class Mention(NamedTuple):
    target: str
    line: int | None
    """None in the header, where finding the line is left until it is needed."""
    field: str | None = None


def faults(pages: Sequence[Page], links: Links, root: str) -> Iterator[Fault]:
    surroundings = _Surroundings(links, root)
    for page in pages:
        for mention in () if is_guide(page.entity) else _mentions(links.view.schema, page):
            if not links.target(mention.target) and name_key(mention.target) not in surroundings.other_files:
                yield _fault(page, mention, surroundings.nearest(mention.target, page.entity.ref))


def _mentions(schema: Schema, page: Page) -> Iterator[Mention]:
    yield from (Mention(link.target, None, link.field) for link in field_links(schema, page.header))
    for field, values in page.header.fields.items():
        if field not in schema.edges and "[[" in (text := "\n".join(values)):
            yield from (Mention(name, None, field) for _, name in link_targets(text, markdown_links=False))
    prose, line, counted = prose_by_line(page.body), page.body_line, 0
    for start, name in sorted(link_targets(prose, markdown_links=schema.markdown_links)):
        line, counted = line + prose.count("\n", counted, start), start
        yield Mention(name, line)


def _fault(page: Page, mention: Mention, nearest: str | None) -> Fault:
    target = one_line(mention.target, 100)
    line = mention.line or page.line_of(mention.field, mention.target)
    written = f"`{mention.field}` names {target}, which" if mention.field else f"[[{target}]]"
    fix = f"Did you mean {nearest}?" if nearest else "Create that page, or remove the link."
    # `origin: a call with the auditors` describes; it was never meant as a link.
    describes = mention.field and " " in target and not nearest and f"[[{target}" not in page.header_text
    severity = WARNING if describes or not page.by_hand else ERROR
    return Fault(page.file, line, "dangling-link", f"{written} leads to nothing", fix, severity)


class _Surroundings:
    """Looked at only once a link has failed to resolve."""

    def __init__(self, links: Links, root: str) -> None:
        self._links = links
        self._root = root
        self._nearest: dict[str, list[str]] = {}

    def nearest(self, name: str, own: str) -> str | None:
        """Never `own`, the page that holds the link."""
        if name not in self._nearest and len(self._nearest) < _MOST_SUGGESTIONS:
            self._nearest[name] = self._likeliest(slugify(name.rpartition("/")[2]))
        return next((ref for ref in self._nearest.get(name, ()) if ref != own), None)

    def _likeliest(self, wanted: str) -> list[str]:
        from rapidfuzz import fuzz, process

        refs, spellings = self._spellings
        # A page has two spellings, so three reach a second page.
        found = process.extract(wanted, spellings, scorer=fuzz.ratio, score_cutoff=_NEAR, limit=3)
        within = (ref for ref, slug in zip(refs, spellings, strict=True) if f"-{wanted}-" in f"-{slug}-")
        close = [refs[place] for _, score, place in found if score >= _VERY_NEAR]
        return [*close, *islice(within, 3), *(refs[place] for _, _, place in found)]

    @cached_property
    def _spellings(self) -> tuple[list[str], list[str]]:
        entities = self._links.entities
        slugs = [name_key(entity.address.slug) for entity in entities]
        titles = [name_key(entity.title).replace(" ", "-") for entity in entities]
        return [entity.ref for entity in entities] * 2, slugs + titles

    @cached_property
    def other_files(self) -> set[str]:
        """A link may lead to a file that is no node, such as the README or a PDF."""
        names = set()
        types = self._links.view.schema.types
        for folder, folders, found in os.walk(self._root):
            folders[:] = [name for name in folders if name[0] != "." and name not in _FOREIGN_FOLDERS]
            parts = os.path.relpath(folder, self._root).split("/")
            for file in found:
                if not (file.endswith(".md") and parts[0] in types):
                    path = [*parts, file.removesuffix(".md")]
                    names |= {name_key("/".join(path[start:])) for start in range(len(path))}
        return names
