"""The rule that nothing protected goes into a commit."""

from collections.abc import Collection, Iterator

from smf.domain.entities import PROTECTED, Address
from smf.edits import unread
from smf.edits.protect import unsettled
from smf.index.view import View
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
        if path.startswith(f"{PROTECTED}/"):
            yield Fault(path, 1, _RULE, "this is protected", "Take it out with `git rm --cached`.")
        elif unread.level_asked(view.index.store, path):
            problem = unread.problem(path)
            yield Fault(path, 1, _RULE, problem.problem, f"{problem.fix} Then stage again.")


def _entity_of(path: str) -> Address | None:
    address = Address.from_path(path)
    return (
        address._replace(slug=address.slug.removesuffix(".md"))
        if address and address.path == path
        else address
    )
