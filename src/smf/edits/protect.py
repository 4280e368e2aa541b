"""Moving into `protected/` whatever says of itself that it belongs there, and naming what cannot be."""

from collections.abc import Iterator

from smf.domain.entities import Address, Entity, Problem
from smf.domain.errors import SmfError
from smf.domain.levels import ALL_SCOPES, is_misplaced
from smf.edits import unread
from smf.index.rows import UNSETTLED
from smf.index.view import View
from smf.workspace.workspace import Regenerate, Workspace

RUN_SYNC = "Run `smf sync`."
UNMOVED_SECTION = "has a marked section that is not yet protected"
_EVERY = -1


def unsettled(view: View, limit: int = _EVERY) -> Iterator[tuple[Entity, Problem]]:
    """What smf keeps closed although its files lie where others may read them."""
    for entity in view.marked(UNSETTLED, limit):
        node = view.index.store.read_as_written(entity.address, links=False)
        if node is None or node.doubts:
            yield from ((entity, doubt) for doubt in (node.doubts if node else ()))
            continue
        problem, fix = f"is {node.meta.level}, but lies where others may read it", RUN_SYNC
        if not is_misplaced(entity.address.audience, node.meta.level):
            problem = UNMOVED_SECTION
        elif node.meta.evidence:
            fix = f"It has the readers of {node.meta.evidence[0].partition('#')[0]}: set the level there."
        yield entity, Problem(node.path, problem, fix, repairable=fix == RUN_SYNC)


def protect(workspace: Workspace, regenerate: Regenerate) -> list[str]:
    """Carry out all that the files ask for. Returns a sentence on each thing done that the caller may see."""
    from smf.edits.enforce import enforce

    with workspace.as_owner() as whole:
        waiting = whole.read(lambda view: view.marked(UNSETTLED, _EVERY), ALL_SCOPES)
        # What was drawn from a source moves with it, so the sources go first.
        waiting.sort(key=lambda entity: whole.store.schema.role_of(entity.address.type) != "source")
        if waiting:
            # After a crash among the moves, nothing would tell that these pages are out of date.
            with whole.afterwards():
                regenerate(whole)
        done = [*enforce(whole), *filter(None, (_move(whole, entity.address) for entity in waiting))]
        if done:
            with whole.afterwards():
                regenerate(whole)
        pages = list(unread.move_all(whole))
    seen = workspace.read(lambda view: [said for address, said in done if view.at(address)], ALL_SCOPES)
    return seen if workspace.identity else [*(said for _, said in done), *pages]


def _move(workspace: Workspace, address: Address) -> tuple[Address, str] | None:
    from smf.edits.reclassify import raise_level

    node = workspace.store.read_as_written(address, links=False)
    if node is None or node.doubts or not is_misplaced(address.audience, node.meta.level):
        return None
    try:
        moved = raise_level(workspace, address, node.meta.level)
    except SmfError as error:
        # The others must still be moved. This one stays closed, and is reported until it is.
        return address, f"Could not protect {node.path}. {error}"
    place = moved.entity.address
    return place, " ".join([f"Moved {node.path} to {place.folder}/.", *moved.notes])
