"""How far models have got with a source. It is kept in the source's `facts.jsonl`, so no clone pays again."""

from collections.abc import Iterable, Sequence

from smf.domain.entities import Entity, Node
from smf.domain.facts import Reading, state_of
from smf.domain.passages import Passage
from smf.index.view import View
from smf.workspace.draft import Draft

EXTRACTED, JUDGED = "model-extraction", "model-evolution"
"""The readers whose reading of a whole source says that a stage is done with it."""

_STRETCH, _VERDICTS = "stretch:", "judged:"


def current(node: Node) -> list[Passage]:
    return [passage for passage in node.passages if not passage.superseded]


def stretch(passages: Sequence[Passage], by: str) -> Reading:
    return Reading(f"{_STRETCH}{len(passages)}:{passages[0].id}", state_of(passages), by)


def unextracted(node: Node, also: Iterable[Reading] = ()) -> set[str]:
    """The ids of the passages outside every stretch that was read as it now stands."""
    passages = current(node)
    places = {passage.id: place for place, passage in enumerate(passages)}
    waiting = set(places)
    for reading in (*node.ledger.readings, *also):
        length, _, first = reading.id.removeprefix(_STRETCH).partition(":")
        if reading.id.startswith(_STRETCH) and length.isdecimal() and first in places:
            read = passages[places[first] : places[first] + int(length)]
            if state_of(read) == reading.read:
                waiting.difference_update(passage.id for passage in read)
    return waiting


def verdicts_given(fact_ids: Sequence[str], by: str) -> Reading:
    return Reading(_VERDICTS + fact_ids[0], " ".join(fact_ids), by)


def judged(node: Node) -> set[str]:
    readings = (reading for reading in node.ledger.readings if reading.id.startswith(_VERDICTS))
    return {fact_id for reading in readings for fact_id in reading.read.split()}


def finish(draft: Draft, source: Entity, stage: str) -> None:
    draft.edits.add_line(source, Reading(stage, state_of(draft.node(source).passages), stage))


def reopen(draft: Draft, source: Entity, stage: str) -> None:
    if any(reading.id == stage and reading.read for reading in draft.node(source).ledger.readings):
        draft.edits.add_line(source, Reading(stage, "", stage))


def start_again(draft: Draft, source: Entity) -> None:
    """What was found stays."""
    ledger = draft.node(source).ledger
    own = {each for each in ledger.readings if each.id.startswith((_STRETCH, _VERDICTS, EXTRACTED, JUDGED))}
    if own:
        draft.edits.set_lines(
            source, [line for line in ledger.lines() if not (isinstance(line, Reading) and line in own)]
        )


def node_now(view: View, entity: Entity) -> Node | None:
    """None if it has gone, or out of this reader's sight, since the work was listed."""
    still = view.at(entity.address)
    return view.index.store.read(entity.address) if still and still.level == entity.level else None
