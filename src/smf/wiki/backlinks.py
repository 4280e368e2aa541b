"""The footer that lists what links to a page."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from smf.domain import markdown
from smf.domain.entities import Entity
from smf.domain.levels import DEFAULT_LEVEL, LEVELS, MAIN_TREE, rank, readers_of
from smf.domain.markdown import PLAIN_LINK
from smf.index.index import FAILURES, Index, restamp
from smf.store import files
from smf.store.edits import Edits
from smf.wiki import escaping
from smf.wiki.links import Links
from smf.wiki.pages import Page, read_page

BACKLINKS = "backlinks"
_MOST = 100


def with_footer(page: Page, links: Links, *, add: bool) -> str:
    """The page's text with its footer up to date. One that nothing links to is given none."""
    text = page.source.text
    lines = _footer(page.entity, links)
    if lines and add and all(region.name != BACKLINKS for region in markdown.find_regions(text)[0]):
        text = markdown.with_region(text, BACKLINKS)
    return markdown.fill(text, {BACKLINKS: lines})


def write_footers(index: Index, changes: Sequence[tuple[Page, str]]) -> None:
    """All or none. A page that its author has saved meanwhile is left for the next time."""
    store, edits = index.store, Edits(index.store.root)
    before = {}
    for page, text in changes:
        stamp = store.stamp(page.entity.address)
        if read_page(store.root, page.entity) == page:
            before[page] = stamp
            edits.touched[page.entity.address] = page.entity.id
            edits.batch.writes[page.file] = page.source.encode(text)
    store.commit(edits)
    # The index ignores footers. If this fails, it only reads the pages again.
    with suppress(*FAILURES, OSError):
        stamps = {}
        for page, stamp in before.items():
            after = store.stamp(page.entity.address)
            if files.read_bytes(f"{store.root}/{page.file}") == edits.batch.writes[page.file]:
                stamps[page.entity.address] = (stamp, after)
        restamp(index, stamps)


def _footer(entity: Entity, links: Links) -> list[str]:
    relations: defaultdict[str, set[str]] = defaultdict(set)
    for edge in links.incoming.get(entity.ref, ()):
        if _may_name(entity, edge.source):
            relations[edge.source.ref].add(edge.relation)
    lines = [_line(ref, relations[ref]) for ref in sorted(relations)[:_MOST]]
    if len(relations) > _MOST:
        lines.append(f"- … and {len(relations) - _MOST} more")
    return ["", "**Backlinks**", "", *lines, ""] if lines else []


def _line(ref: str, relations: set[str]) -> str:
    words = ", ".join(sorted(relations - {PLAIN_LINK})).replace("_", " ")
    link = f"[[{ref}]]" if escaping.is_plain_name(ref) else escaping.line(ref)
    return f"- {link} ({escaping.inline(words)})" if words else f"- {link}"


def _may_name(page: Entity, source: Entity) -> bool:
    """Everyone who may read the page must be able to read the source."""
    audience = page.address.audience
    if source.scope not in (None, page.scope):
        return False
    if source.level == page.level == DEFAULT_LEVEL:
        return True
    if readers_of(audience) and source.address.audience == audience:
        return True
    ceiling = page.level if audience in LEVELS else min(page.level, DEFAULT_LEVEL, key=rank)
    return source.address.audience in (MAIN_TREE, audience) and rank(source.level) <= rank(ceiling)
