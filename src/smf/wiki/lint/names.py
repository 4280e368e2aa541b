"""Rules about where pages lie: one slug for one thing, and no page where smf does not look."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from smf.domain.entities import Entity
from smf.domain.names import name_key
from smf.store import files, layout
from smf.store.layout import CONTENT
from smf.wiki.links import Links
from smf.wiki.pages import Page, file_of, is_guide
from smf.wiki.results import WARNING, Fault

_RULE = "duplicate-slug"


def faults(pages: Sequence[Page], links: Links) -> Iterator[Fault]:
    bearers: defaultdict[str, list[Entity]] = defaultdict(list)
    for entity in links.entities:
        bearers[name_key(entity.address.slug)].append(entity)
    for page in pages:
        entity = page.entity
        others = [other for other in bearers[name_key(entity.address.slug)] if other.ref != entity.ref]
        if others and page.by_hand and not is_guide(entity):
            problem = (
                f"{file_of(others[0])} has the slug {entity.address.slug} too, so a link to it is ambiguous"
            )
            yield Fault(page.file, 1, _RULE, problem, "Rename one of them, or merge the two.")
    root = links.view.index.store.root
    for entity in links.entities:
        if not entity.single_file and os.path.isfile(f"{root}/{entity.address.path}.md"):
            problem = f"{file_of(entity)} has the same slug, and is read in place of this file"
            yield Fault(
                f"{entity.address.path}.md", 1, _RULE, problem, "Rename one of them, or merge the two."
            )
    yield from _unread(root, links)


def _unread(root: str, links: Links) -> Iterator[Fault]:
    for type_name in links.view.schema.types if links.view.reader.may_read("", "internal") else ():
        for entry in files.entries(f"{root}/{type_name}"):
            if not entry.is_dir(follow_symlinks=False) or layout.is_ignored(entry.name):
                continue
            names = sorted(inner.name for inner in files.entries(entry.path))
            for name in () if CONTENT in names else names:
                if name.endswith(".md") and not layout.is_ignored(name):
                    file, fix = f"{type_name}/{entry.name}/{name}", f"Move it up into {type_name}/."
                    yield Fault(
                        file, 1, "not-a-node", "smf does not read a page in a subfolder", fix, WARNING
                    )
