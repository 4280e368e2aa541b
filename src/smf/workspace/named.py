"""Making a person, a topic or another named thing on purpose."""

from smf.domain.entities import Meta
from smf.domain.errors import BadInput
from smf.domain.levels import rank
from smf.domain.names import name_key, one_line
from smf.domain.passages import digest
from smf.domain.results import Remembered
from smf.domain.schema import EntityType
from smf.workspace import naming, notes
from smf.workspace.draft import Draft
from smf.workspace.notes import Note


def name_entity(draft: Draft, note: Note, kind: EntityType, subtype: str | None) -> Remembered:
    """Its name is `about` if that is given, else the first line."""
    first_line, _, rest = note.text.partition("\n")
    given = note.about[0] if note.about else first_line.lstrip("# ")
    name = one_line(given)
    if name != " ".join(given.split()):
        # Two long lines may differ only in what was cut off.
        name = f"{name} {digest(given)[:4]}"
    body = note.text if note.about or name != first_line.lstrip("# ").strip() else rest.strip()
    content = f"# {name}\n\n{body}\n" if body else f"# {name}\n"
    held = naming.find_named(draft, kind.name, name, note.level)
    if held is None or (body and rank(held.level) < rank(note.level)):
        meta = Meta(
            digest(kind.role or kind.name, name_key(name)), name, subtype, note.at, note.level, note.scope
        )
        slug = naming.plain_slug(draft, kind.name, name, note.level)
        return Remembered(draft.create(kind.name, slug, meta, notes.ACTION, content).ref)
    node = draft.node(held)
    if not body or body in node.content:
        return Remembered(held.ref, unchanged=True)
    if not node.is_derived:
        raise BadInput(
            f"{held.ref} exists already, with other text.",
            "Leave the type out to add a note about it, or edit its file. Nothing was changed.",
        )
    draft.edits.set_content(held, content)
    draft.record(held, notes.ACTION)
    return Remembered(held.ref)
