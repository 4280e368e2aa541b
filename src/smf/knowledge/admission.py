"""Turning findings into facts: with their receipts and dates, and only those that policy lets in."""

from collections.abc import Iterable, Iterator, Mapping

from smf.domain.entities import Entity
from smf.domain.facts import COMMITMENT, ENTITY_KINDS, Fact
from smf.domain.findings import CONFIDENT, DOUBTFUL, Finding
from smf.domain.names import one_line
from smf.domain.passages import USER, Passage
from smf.workspace.draft import Draft

_LONGEST_TEXT = 600


def admitted(
    draft: Draft,
    source: Entity,
    passages: Mapping[str, Passage],
    findings: Iterable[Finding],
    extractor: str,
    users: Mapping[str, str],
) -> Iterator[Fact]:
    """Not yet identified. A doubtful plain fact is not worth a person's review, and is dropped."""

    def people(names: Iterable[str], me: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(me if name == USER else name for name in names))

    for found in findings:
        cited = {name: passages[name].checksum for name in found.passages if name in passages}
        if not cited or found.confidence < (DOUBTFUL if found.kind in ENTITY_KINDS else CONFIDENT):
            continue
        if not found.text.strip() or draft.gate.sensitive(f"{found.text}\n{found.why or ''}"):
            continue
        first = next(iter(cited))
        said, me = passages[first].time or source.time, users.get(first, USER)
        yield Fact(
            id="",
            kind=found.kind,
            text=one_line(draft.gate.mask(found.text), _LONGEST_TEXT),
            passages=cited,
            confidence=round(found.confidence, 2),
            extractor=extractor,
            stance=found.stance,
            subtype=found.subtype,
            subjects=people(found.subjects, me),
            by=people(found.by, me),
            to=people([found.to], me)[0] if found.to else None,
            due=found.due,
            valid_from=_held_from(found, said),
            learned=draft.now,
            happened=found.happened,
            why=found.why and one_line(draft.gate.mask(found.why), _LONGEST_TEXT),
            why_passage=found.why_passage if found.why_passage in passages else None,
            status=found.status,
            topics=found.topics,
            label=found.label,
            title=found.title and draft.gate.mask(found.title),
            links=found.links,
        )


def _held_from(found: Finding, said: str | None) -> str | None:
    """What is told of the past held from then; what is told of the future is known from when it was said."""
    if found.happened and found.kind != COMMITMENT and (said is None or found.happened[:10] < said[:10]):
        return found.happened
    return said
