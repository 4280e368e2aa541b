"""Rules about one page: its header, and whether it can be read at all."""

import re
from collections.abc import Iterator

from smf.domain.errors import BadInput
from smf.domain.levels import LEVELS
from smf.domain.names import name_key, one_line
from smf.domain.schema import EntityType, Schema
from smf.domain.times import normalise
from smf.store import codec, files
from smf.store.layout import META
from smf.wiki.pages import Page, is_guide
from smf.wiki.results import WARNING, Fault

SHORTEST_DESCRIPTION, LONGEST_DESCRIPTION = 5, 300
_CONFLICT = re.compile(r"^<{7} ", re.M)
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_LIKE_A_LEVEL = 0.8


def faults(schema: Schema, page: Page) -> Iterator[Fault]:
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
            fix = f"Name it YYYY-MM-DD-{entity.address.slug}{'.md' * entity.single_file}."
        problem = f"`{field}` is required in {kind.name}/, and missing"
        yield Fault(page.file, page.line_of(field), "missing-field", problem, fix)


def _description(page: Page) -> Iterator[Fault]:
    file, line, description = page.file, page.line_of("description"), None
    if "description" in page.header.fields:
        description = " ".join(page.header.fields["description"])
    elif not page.by_hand:
        file = f"{page.entity.address.path}/{META}"
        line, description = _stored_description(f"{page.root}/{file}")
    if description is not None and not SHORTEST_DESCRIPTION <= len(description) <= LONGEST_DESCRIPTION:
        problem = f"the description has {len(description)} characters"
        fix = f"Say what belongs here in {SHORTEST_DESCRIPTION} to {LONGEST_DESCRIPTION} characters."
        yield Fault(file, line, "description-length", problem, fix)


def _stored_description(path: str) -> tuple[int, str | None]:
    """`smf check` reports a `meta.json` that cannot be read."""
    try:
        text = (files.read_bytes(path) or b"").decode("utf-8-sig")
        description = codec.take(codec.load_object(text), "description", str, None)
    except (OSError, ValueError):
        return 1, None
    return text.partition('"description"')[0].count("\n") + 1, description


def _misspelt_level(page: Page) -> Iterator[Fault]:
    """`level: senior` is the wiki's own business; `level: confidental` is a slip that closes the page."""
    level = name_key(page.header.first("level") or "")
    if level and level not in LEVELS and page.header.doubt:
        from difflib import get_close_matches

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
