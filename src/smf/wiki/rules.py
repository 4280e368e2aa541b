"""The lint rules about pages: their headers, links, slugs, and what supersedes what."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from smf.browse.standing import NEVER_IN_FORCE
from smf.domain.entities import Entity
from smf.domain.errors import BadInput
from smf.domain.handwritten import field_links
from smf.domain.levels import LEVELS, rank
from smf.domain.markdown import link_targets, prose_by_line
from smf.domain.names import name_key, one_line, slugify
from smf.domain.schema import EntityType, Schema
from smf.domain.times import normalise
from smf.store import codec, files, layout
from smf.store.layout import CONTENT, META
from smf.wiki.pages import Links, Page, file_of, is_guide
from smf.wiki.results import ERROR, WARNING, Fault

_SHORTEST_DESCRIPTION, _LONGEST_DESCRIPTION = 5, 300
_CONFLICT = re.compile(r"^<{7} ", re.M)
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LIKE_A_LEVEL = 0.8
_NEAR, _VERY_NEAR = 65, 80
_MOST_SUGGESTIONS = 2_000
_FOREIGN_FOLDERS = ("protected", "node_modules")
_DUPLICATE_SLUG = "duplicate-slug"
_UPDATES, _UPDATED_BY = "updates", "updated_by"
_LONGEST_SHOWN = 6
_Said = dict[tuple[str, str, str], tuple[Page, str, str]]
"""For each reference, relation and reference that a header states: its page, field and spelling."""


def header_faults(schema: Schema, page: Page) -> Iterator[Fault]:
    """Whether a page can be read at all, and whether its header fits the schema."""
    kind = schema.types[page.entity.address.type]
    yield from _unreadable(page)
    if page.header.problem or is_guide(page.entity):
        return
    yield from _wrong_type(schema, kind, page)
    yield from _misspelt_level(page)
    yield from _bad_dates(page)
    if kind.role == "topic":
        yield from _description(page)
    if page.by_hand:
        yield from _missing_fields(kind, page)


def dangling_links(pages: Sequence[Page], links: Links, root: str) -> Iterator[Fault]:
    """Every link must lead somewhere."""
    surroundings = _Surroundings(links, root)
    for page in pages:
        for mention in () if is_guide(page.entity) else _mentions(links.view.schema, page):
            if not links.target(mention.target) and name_key(mention.target) not in surroundings.other_files:
                yield _dangling_fault(page, mention, surroundings.nearest(mention.target, page.entity.ref))


def slug_faults(pages: Sequence[Page], links: Links) -> Iterator[Fault]:
    """A slug must mean one thing, and no page may lie where smf does not look."""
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
            yield Fault(page.file, 1, _DUPLICATE_SLUG, problem, "Rename one of them, or merge the two.")
    root = links.view.index.store.root
    for entity in links.entities:
        if not entity.single_file and os.path.isfile(f"{root}/{entity.address.path}.md"):
            problem = f"{file_of(entity)} has the same slug, and is read in place of this file"
            yield Fault(
                f"{entity.address.path}.md",
                1,
                _DUPLICATE_SLUG,
                problem,
                "Rename one of them, or merge the two.",
            )
    yield from _pages_in_subfolders(root, links)


def supersession_faults(pages: Sequence[Page], links: Links) -> Iterator[Fault]:
    """When one page supersedes another, both must say so, and no chain may come back to its start."""
    said: _Said = {}
    for page in pages:
        for link in field_links(links.view.schema, page.header):
            if link.relation in (_UPDATES, _UPDATED_BY) and (other := links.target(link.target)):
                said[page.entity.ref, link.relation, other.ref] = (page, link.field, link.target)
    yield from _one_sided(said, {page.entity.ref: page for page in pages}, links)
    yield from _circular(said, links)


class _Mention(NamedTuple):
    target: str
    line: int | None
    """None in the header, where finding the line is left until it is needed."""
    field: str | None = None


class _Surroundings:
    """The other files and the similar names, which are looked at only once a link has failed to resolve."""

    def __init__(self, links: Links, root: str) -> None:
        self._links = links
        self._root = root
        self._nearest: dict[str, list[str]] = {}

    def nearest(self, name: str, own: str) -> str | None:
        """The reference that was most likely meant, other than `own`, the page that holds the link."""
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


def _unreadable(page: Page) -> Iterator[Fault]:
    text = page.source.text
    if problem := page.header.problem:
        place = re.search(r" on line (\d+)", problem)
        fix = "Correct it; a value that holds a colon needs quotes."
        yield Fault(page.file, int(place[1]) if place else 1, "broken-header", one_line(problem), fix)
    if "\n>>>>>>> " in text and (found := _CONFLICT.search(text)):
        line, fix = text.count("\n", 0, found.start()) + 1, "Keep the right side and delete the markers."
        yield Fault(page.file, line, "merge-conflict", "a merge conflict is unresolved", fix)
    if not text.isascii() and (found := _BAD_BYTE.search(text)):
        line = text.count("\n", 0, found.start()) + 1
        yield Fault(page.file, line, "encoding", "this is not UTF-8", "Save the file as UTF-8.", WARNING)


def _wrong_type(schema: Schema, kind: EntityType, page: Page) -> Iterator[Fault]:
    stated = page.header.first("type")
    if not stated or name_key(stated) in kind.subtypes:
        return
    meant = schema.find_type(stated.strip("[]"))
    if meant and meant[0] == kind:
        return
    move = f", or move the file to {meant[0].name}/" if meant else ""
    problem = f"the header says type {one_line(stated, 60)}, but the folder is {kind.name}/"
    yield Fault(
        page.file, page.line_of("type"), "type-mismatch", problem, f"Write `type: {kind.name}`{move}."
    )


def _missing_fields(kind: EntityType, page: Page) -> Iterator[Fault]:
    entity = page.entity
    implied = {"date": entity.time, "title": entity.title != entity.address.slug}
    for field in kind.required:
        if implied.get(field) or (field != "date" and page.header.fields.get(field)):
            continue
        fix = f"Add `{field}: …` to the header."
        if field == "date":
            fix = f"Name it YYYY-MM-DD-{entity.address.slug}{'.md' if entity.single_file else ''}."
        problem = f"`{field}` is required in {kind.name}/, and missing"
        yield Fault(page.file, page.line_of(field), "missing-field", problem, fix)


def _description(page: Page) -> Iterator[Fault]:
    file, line, description = page.file, page.line_of("description"), None
    if "description" in page.header.fields:
        description = " ".join(page.header.fields["description"])
    elif not page.by_hand:
        file = f"{page.entity.address.path}/{META}"
        line, description = _stored_description(f"{page.root}/{file}")
    if description is not None and not _SHORTEST_DESCRIPTION <= len(description) <= _LONGEST_DESCRIPTION:
        problem = f"the description has {len(description)} characters"
        fix = f"Say what belongs here in {_SHORTEST_DESCRIPTION} to {_LONGEST_DESCRIPTION} characters."
        yield Fault(file, line, "description-length", problem, fix)


def _stored_description(path: str) -> tuple[int, str | None]:
    """The description in a `meta.json`, after its line. `smf check` reports a file that cannot be read."""
    try:
        text = (files.read_bytes(path) or b"").decode("utf-8-sig")
        description = codec.load_object(text).get("description")
    except (OSError, ValueError):
        return 1, None
    if not isinstance(description, str | None):
        return 1, None
    return text.partition('"description"')[0].count("\n") + 1, description or None


def _misspelt_level(page: Page) -> Iterator[Fault]:
    """`level: senior` is the wiki's own business; `level: confidental` is a slip that closes the page."""
    level = name_key(page.header.first("level") or "")
    if level and level not in LEVELS and page.header.doubt:
        meant = get_close_matches(level[:60], LEVELS, 1, _LIKE_A_LEVEL)
        problem = f"{one_line(level, 60)} is not an access level, so the page is kept closed"
        fix = (
            f"Write `level: {meant[0]}`."
            if meant
            else f"Use one of {', '.join(LEVELS)}, or rename the field."
        )
        yield Fault(page.file, page.line_of("level"), "unknown-level", problem, fix)


def _bad_dates(page: Page) -> Iterator[Fault]:
    for field in ("date", "due"):
        if written := page.header.first(field):
            try:
                normalise(written)
            except BadInput:
                problem = f"{one_line(written, 60)} is not a date, and is ignored"
                yield Fault(page.file, page.line_of(field), "bad-date", problem, "Write YYYY-MM-DD.", WARNING)


def _mentions(schema: Schema, page: Page) -> Iterator[_Mention]:
    yield from (_Mention(link.target, None, link.field) for link in field_links(schema, page.header))
    for field, values in page.header.fields.items():
        if field not in schema.edges and "[[" in (text := "\n".join(values)):
            yield from (_Mention(name, None, field) for _, name in link_targets(text, markdown_links=False))
    prose, line, counted = prose_by_line(page.body), page.body_line, 0
    for start, name in sorted(link_targets(prose, markdown_links=schema.markdown_links)):
        line, counted = line + prose.count("\n", counted, start), start
        yield _Mention(name, line)


def _dangling_fault(page: Page, mention: _Mention, nearest: str | None) -> Fault:
    target = one_line(mention.target, 100)
    line = mention.line or page.line_of(mention.field, mention.target)
    written = f"`{mention.field}` names {target}, which" if mention.field else f"[[{target}]]"
    fix = f"Did you mean {nearest}?" if nearest else "Create that page, or remove the link."
    # `origin: a call with the auditors` describes; it was never meant as a link.
    describes = mention.field and " " in target and not nearest and f"[[{target}" not in page.header_text
    severity = WARNING if describes or not page.by_hand else ERROR
    return Fault(page.file, line, "dangling-link", f"{written} leads to nothing", fix, severity)


def _pages_in_subfolders(root: str, links: Links) -> Iterator[Fault]:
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


def _one_sided(said: _Said, pages: Mapping[str, Page], links: Links) -> Iterator[Fault]:
    schema = links.view.schema
    for (ref, relation, other_ref), (page, field, spelling) in said.items():
        back, other = schema.inverse(relation), pages.get(other_ref)
        if (other_ref, back, ref) in said or ref == other_ref or not (other and _should_answer(other, page)):
            continue
        wanted = next(name for name, stated in schema.edges.items() if stated == back)
        problem = f"`{field}` names {other_ref}, which has no `{wanted}` that names this page"
        fix = f"Add `{wanted}: {page.entity.address.slug}` to the header of {other.file}."
        yield Fault(page.file, page.line_of(field, spelling), "one-sided-supersession", problem, fix)


def _should_answer(other: Page, page: Page) -> bool:
    """Whether `other` must name `page` in return. It need not name a more protected page, or a proposal."""
    in_force = (page.header.first("status") or "").lower() not in NEVER_IN_FORCE
    may_name = rank(page.entity.level) <= max(rank(other.entity.level), rank("internal"))
    return other.by_hand and not other.header.problem and in_force and may_name


def _circular(said: _Said, links: Links) -> Iterator[Fault]:
    replaced: defaultdict[str, set[str]] = defaultdict(set)
    entities: dict[str, Entity] = {}
    for source, relation, target in links.stated:
        if relation in (_UPDATES, _UPDATED_BY):
            newer, older = (source, target) if relation == _UPDATES else (target, source)
            replaced[newer.ref].add(older.ref)
            entities[newer.ref] = newer
    for cycle in _cycles(replaced):
        new, old = cycle[0], cycle[1 % len(cycle)]
        stated = said.get((new, _UPDATES, old)) or said.get((old, _UPDATED_BY, new))
        file, line = (
            (stated[0].file, stated[0].line_of(*stated[1:])) if stated else (file_of(entities[new]), 1)
        )
        shown = [*cycle[:_LONGEST_SHOWN], "…", new] if len(cycle) > _LONGEST_SHOWN else [*cycle, new]
        problem = f"supersession goes in a circle: {' → '.join(shown)}"
        fix = "Remove the link by which an older page supersedes a newer one, or itself."
        yield Fault(file, line, "circular-supersession", problem, fix)


def _cycles(graph: Mapping[str, set[str]]) -> Iterator[list[str]]:
    """The cycles of a graph, found depth first and without recursion, since a chain may be thousands long."""
    done: set[str] = set()
    for start in sorted(graph):
        trail = {} if start in done else {start: iter(sorted(graph[start]))}
        while trail:
            following = next(trail[next(reversed(trail))], None)
            if following is None:
                done.add(trail.popitem()[0])
            elif following in trail:
                path = list(trail)
                yield path[path.index(following) :]
            elif following not in done:
                trail[following] = iter(sorted(graph.get(following, ())))
