"""Making two people or topics one, in a way that can be taken back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from smf.domain.entities import Entity, Meta
from smf.domain.errors import BadInput
from smf.domain.names import name_key, one_line
from smf.domain.passages import digest
from smf.domain.results import Reviewed
from smf.index.graph import mentions, target_of
from smf.index.names import resolve
from smf.workspace import naming
from smf.workspace.draft import PARTICIPANT, Draft
from smf.workspace.links import redirect_links

MERGE, SPLIT = "merge", "split"
MERGED, DISTINCT = "merged", "distinct_from"
"""The fields of `meta.json` that list what an entity has absorbed, and the ids that it is known not to be."""


def merge(draft: Draft, ref: str, into_ref: str) -> Reviewed:
    gone, kept = resolve(draft.callers_view, ref), resolve(draft.callers_view, into_ref)
    _check_mergeable(draft, gone, kept)
    node, held = draft.node(gone), draft.node(kept)
    text = "" if node.is_derived else "\n" + node.content
    entry = {name: getattr(node.meta, name) for name in ("id", "title", "subtype", "aliases", "formerly")}
    entry |= {"ref": gone.ref, "text": text, MERGED: node.meta.fields.get(MERGED, [])}
    meta = replace(
        held.meta,
        aliases=tuple(dict.fromkeys((*held.meta.aliases, gone.title, *node.meta.aliases))),
        formerly=(*held.meta.formerly, gone.ref, *node.meta.formerly),
        fields={**held.meta.fields, MERGED: [*held.meta.fields.get(MERGED, []), entry]},
    )
    draft.edits.set_meta(kept.address, meta)
    if text:
        draft.edits.set_content(kept, held.content + text)
    # Under the absorbed entity's id, by which a split finds the edges that came with it.
    draft.record(kept, MERGE, id=gone.id)
    for holder in {row.entity for row in mentions(draft.view, gone) if not row.outgoing} - {kept}:
        if any(claim.target == gone.ref for claim in draft.node(holder).claims):
            draft.record(holder, MERGE)
    redirect_links(draft, gone, kept)
    for row in mentions(draft.view, gone):
        if row.entity.ref != kept.ref and draft.claims(gone, row.relation, row.entity.ref):
            draft.link(kept, row.relation, row.entity, row.origin, row.confidence)
        elif row.entity.ref != kept.ref and not row.outgoing:
            draft.mirror(row.entity, draft.schema.inverse(row.relation), kept)
    draft.remove(gone)
    return Reviewed("merged", kept.ref)


def split(draft: Draft, name: str) -> Reviewed:
    """Give a name that was merged, by a person or for its spelling, an entity of its own again."""
    whole = resolve(draft.callers_view, name)
    entries = draft.node(whole).meta.fields.get(MERGED, [])
    named = [each for each in entries if name_key(name) in map(name_key, (each["ref"], each["title"]))]
    if named or (entries and name_key(name) in map(name_key, (whole.ref, whole.title))):
        return Reviewed("split", _restore(draft, whole, (named or entries)[-1]).ref)
    if draft.view.named(name) or "/" in name:
        raise BadInput(f"Nothing was merged into {whole.ref} under the name {name!r}.")
    return Reviewed("split", _separate(draft, whole, one_line(name)).ref)


def keep_apart(draft: Draft, one: Entity, other: Entity) -> None:
    """Noted on the more protected side."""
    one, other = sorted((one, other), key=lambda entity: bool(entity.address.audience), reverse=True)
    meta = draft.node(one).meta
    distinct = [*meta.fields.get(DISTINCT, []), other.id]
    draft.edits.set_meta(one.address, replace(meta, fields={**meta.fields, DISTINCT: distinct}))
    draft.record(one, "review")


def without_copies(meta: Meta, texts: Sequence[str]) -> Meta:
    """A merge keeps a copy of the absorbed text for a split. One that holds any of these texts is dropped."""
    lines = [line.strip() for text in texts for line in text.split("\n") if line.strip()]

    def cleared(entry: dict[str, Any]) -> dict[str, Any]:
        text = "" if any(line in entry["text"] for line in lines) else entry["text"]
        return {**entry, "text": text, MERGED: [cleared(inner) for inner in entry.get(MERGED, [])]}

    if not (lines and meta.fields.get(MERGED)):
        return meta
    return replace(meta, fields={**meta.fields, MERGED: [cleared(entry) for entry in meta.fields[MERGED]]})


def _check_mergeable(draft: Draft, gone: Entity, kept: Entity) -> None:
    role = draft.schema.types[gone.address.type].role
    if gone.ref == kept.ref:
        raise BadInput(f"Both names mean {kept.ref} already.")
    if gone.address.type != kept.address.type or role not in ("who", "topic", None):
        raise BadInput("Only two people, or two topics, can be merged.", "Nothing was changed.")
    if (gone.address.audience, gone.level, gone.scope) != (kept.address.audience, kept.level, kept.scope):
        raise BadInput(
            f"{gone.ref} and {kept.ref} have different readers.", "`smf access` can make them the same."
        )


def _restore(draft: Draft, whole: Entity, entry: dict[str, Any]) -> Entity:
    node = draft.node(whole)
    names, refs = {entry["title"], *entry["aliases"]}, {entry["ref"], *entry["formerly"]}
    fields = {**node.meta.fields, MERGED: [each for each in node.meta.fields[MERGED] if each != entry]}
    rest = replace(
        node.meta,
        aliases=tuple(alias for alias in node.meta.aliases if alias not in names),
        formerly=tuple(ref for ref in node.meta.formerly if ref not in refs),
        fields={name: value for name, value in fields.items() if value},
    )
    draft.edits.set_meta(whole.address, rest)
    if entry["text"] and entry["text"] in node.content:
        draft.edits.set_content(whole, node.content.replace(entry["text"], "", 1))
    draft.record(whole, SPLIT)
    meta = Meta(entry["id"], entry["title"], entry["subtype"], None, whole.level, whole.scope)
    fields = {DISTINCT: [whole.id]} | ({MERGED: entry[MERGED]} if entry.get(MERGED) else {})
    meta = replace(meta, aliases=tuple(entry["aliases"]), formerly=tuple(entry["formerly"]), fields=fields)
    slug, content = entry["ref"].partition("/")[2], entry["text"][1:] or f"# {entry['title']}\n"
    part = draft.create(whole.address.type, slug, meta, SPLIT, content, audience=whole.address.audience)
    for claim in (claim for record in node.records if record.id == part.id for claim in record.edges):
        if target := target_of(draft.view, claim.target):
            draft.unlink(whole, claim.relation, target)
            draft.link(part, claim.relation, target, claim.origin, claim.confidence)
    for holder in {row.entity for row in mentions(draft.view, whole) if not row.outgoing}:
        _give_back(draft, holder, whole, part)
    return part


def _give_back(draft: Draft, holder: Entity, whole: Entity, part: Entity) -> None:
    for record in (record for record in draft.node(holder).records if record.action == MERGE):
        for claim in (claim for claim in record.retracts if claim.target == part.ref):
            if any((each.relation, each.target) == (claim.relation, whole.ref) for each in record.edges):
                draft.unlink(holder, claim.relation, whole)
            draft.link(holder, claim.relation, part)


def _separate(draft: Draft, whole: Entity, name: str) -> Entity:
    meta = Meta(digest(SPLIT, name_key(name)), name, whole.subtype, None, whole.level, whole.scope)
    slug = naming.plain_slug(draft, whole.address.type, name, whole)
    meta = replace(meta, fields={DISTINCT: [whole.id]})
    part = draft.create(whole.address.type, slug, meta, SPLIT, f"# {name}\n", audience=whole.address.audience)
    for row in mentions(draft.view, whole, relation=draft.schema.inverse(PARTICIPANT)):
        speakers = {name_key(p.speaker) for p in draft.node(row.entity).passages if p.speaker}
        if name_key(name) in speakers:
            draft.link(row.entity, PARTICIPANT, part)
            if name_key(whole.title) not in speakers:
                draft.unlink(row.entity, PARTICIPANT, whole)
    return part
