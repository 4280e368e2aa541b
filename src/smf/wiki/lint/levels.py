"""The rule that nothing protected goes into a commit."""

from collections.abc import Collection, Iterator

from smf.domain import sections
from smf.domain.entities import PROTECTED, Address, Entity
from smf.domain.header import split_header
from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.index.view import View
from smf.pipeline.protect import unsettled
from smf.store import files
from smf.store.layout import PARTS, SUPERSEDED
from smf.wiki.pages import Text, file_of
from smf.wiki.results import ERROR, WARNING, Fault

_RULE = "unprotected"


def faults(view: View, staged: Collection[str] | None) -> Iterator[Fault]:
    """`staged` has the paths of a commit. Without it, what `sync` will move is only a warning."""
    committed = {address for path in staged or () if (address := _entity_of(path))}
    for entity, problem in unsettled(view):
        if staged is None or entity.address in committed:
            severity = WARNING if staged is None and problem.repairable else ERROR
            fix = problem.fix if staged is None else f"{problem.fix} Then stage again."
            yield Fault(problem.path, 1, _RULE, problem.problem, fix, severity)
    for path in staged or ():
        address = _entity_of(path)
        if path.startswith(f"{PROTECTED}/"):
            yield Fault(path, 1, _RULE, "this is protected", "Take it out with `git rm --cached`.")
        elif address and address.type in view.schema.types and _is_unread_and_marked(view, address, path):
            fix = f"Move it up into {address.type}/, and run `smf sync`."
            yield Fault(path, 1, _RULE, "it asks for protection, in a place where smf reads no page", fix)


def _entity_of(path: str) -> Address | None:
    address = Address.from_path(path)
    return (
        address._replace(slug=address.slug.removesuffix(".md"))
        if address and address.path == path
        else address
    )


def _is_unread_and_marked(view: View, address: Address, path: str) -> bool:
    if not path.endswith(".md") or ((entity := view.at(address)) and _is_own(entity, path)):
        return False
    try:
        text = Text.of(files.read_bytes(f"{view.index.store.root}/{path}") or b"").text
    except OSError:
        return False
    level = split_header(text)[0].level or DEFAULT_LEVEL
    return rank(level) > rank(DEFAULT_LEVEL) or bool(sections.split(text, DEFAULT_LEVEL)[1])


def _is_own(entity: Entity, path: str) -> bool:
    inner = path.removeprefix(f"{entity.address.path}/")
    return path == file_of(entity) or inner == SUPERSEDED or inner.startswith(f"{PARTS}/")
