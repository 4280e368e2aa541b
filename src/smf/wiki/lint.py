"""`smf lint`: checking what people wrote against the schema, in the folder or as git has staged it.

Each fault says where it is, what is wrong, and the fix. Most rules are in `rules.py` and `frozen.py`.
"""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from tempfile import TemporaryDirectory

from smf.domain.entities import PROTECTED, Address
from smf.domain.errors import BadInput, StorageError
from smf.domain.levels import ALL_SCOPES
from smf.edits.protect import level_asked, loose_page_problem, unsettled
from smf.index.names import resolve
from smf.index.view import View
from smf.store.git import Repository
from smf.store.layout import OWN_SCHEMA, SETTINGS
from smf.wiki.frozen import Committed, Frozen
from smf.wiki.pages import Links, read_pages
from smf.wiki.results import ERROR, WARNING, Fault, Linted
from smf.wiki.rules import dangling_links, header_faults, slug_faults, supersession_faults
from smf.wiki.targets import load_config, marker_faults, read_target, target_faults
from smf.workspace.workspace import Workspace

_UNPROTECTED = "unprotected"


def lint(workspace: Workspace, *, staged: bool, base: str | None, accept: Sequence[str]) -> Linted:
    if staged:
        with _staged_copy(workspace) as (copy, paths):
            return _lint(copy or workspace, base, accept, workspace.store.root if copy else None, paths)
    return _lint(workspace, base, accept, None, None)


def _lint(
    workspace: Workspace,
    base: str | None,
    accept: Sequence[str],
    home: str | None,
    staged: Sequence[str] | None,
) -> Linted:
    """`home` is where the memory really is, when the workspace is a copy of what git has staged."""
    workspace.with_index(partial(workspace.index.refresh, thorough=True))
    committed = Committed(home or workspace.store.root, workspace.store.schema, base)

    def inspect(view: View) -> Linted:
        pages, links = read_pages(view), Links(view)
        faults = [
            *(fault for page in pages for fault in header_faults(view.schema, page)),
            *(fault for page in pages for fault in marker_faults(page.file, page.source.text)),
            *dangling_links(pages, links, home or workspace.store.root),
            *slug_faults(pages, links),
            *supersession_faults(pages, links),
            *_target_faults(view, is_copy=home is not None),
        ]
        misspelt = {fault.file for fault in faults if fault.rule == "unknown-level"}
        faults += [fault for fault in _unprotected_faults(view, staged) if fault.file not in misspelt]
        unsound = {fault.file for fault in faults if fault.severity != WARNING}
        accepted = {resolve(view, ref).ref for ref in accept}
        faults += Frozen(links, committed, workspace.now()[:10]).faults(pages, unsound, accepted)
        ok = all(fault.severity == WARNING for fault in faults)
        return Linted(ok, len(links.entities), tuple(sorted(set(faults))))

    return workspace.read(inspect, ALL_SCOPES)


def _target_faults(view: View, *, is_copy: bool) -> Iterator[Fault]:
    store = view.index.store
    config = load_config(store)
    for target in config.targets:
        file, source = os.path.relpath(target.path, store.root), read_target(target)
        if source or not is_copy:
            yield from target_faults(view.schema, config, target, file, source)


@contextmanager
def _staged_copy(workspace: Workspace) -> Iterator[tuple[Workspace | None, list[str]]]:
    """Yield a temporary memory of what git has staged, and the staged paths.

    The memory is None when the folder holds just what is staged, so that its own index serves.
    """
    store = workspace.store
    repository = Repository.around(store.root)
    if repository is None or repository.ask("rev-parse", "--git-dir") is None:
        raise BadInput(
            f"{store.root} is not in a git repository, so nothing is staged.", "Leave --staged out."
        )
    paths = repository.words("ls-files", "-z")
    differing = repository.words("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    if not any(path.endswith(".md") or path.partition("/")[0] in store.schema.types for path in differing):
        yield None, paths
        return
    with TemporaryDirectory(prefix="smf-staged-") as folder:
        listed = os.fsencode("".join(f"{path}\0" for path in paths))
        if repository.ask("checkout-index", "-z", "--stdin", f"--prefix={folder}/", given=listed) is None:
            raise StorageError("git could not copy out the staged files.", "Resolve any conflict first.")
        root = os.path.realpath(f"{folder}/{repository.line('rev-parse', '--show-prefix')}")
        os.makedirs(root, exist_ok=True)
        for name in (SETTINGS, OWN_SCHEMA):
            if os.path.isfile(f"{store.root}/{name}") and not os.path.lexists(f"{root}/{name}"):
                shutil.copyfile(f"{store.root}/{name}", f"{root}/{name}")
        with closing(Workspace(root, workspace.identity, workspace.fixed_scope, workspace.clock)) as copy:
            copy.index.use_stand_in()
            yield copy, paths


def _unprotected_faults(view: View, staged: Collection[str] | None) -> Iterator[Fault]:
    """Nothing protected may go into a commit.

    `staged` has the commit's paths. Without it, what `sync` will move is only a warning.
    """
    committed = {address for path in staged or () if (address := _entity_of(path))}
    for entity, problem in unsettled(view):
        if staged is None or entity.address in committed:
            severity = WARNING if staged is None and problem.repairable else ERROR
            fix = problem.fix if staged is None else f"{problem.fix} Then stage again."
            yield Fault(problem.path, 1, _UNPROTECTED, problem.problem, fix, severity)
    for path in staged or ():
        if path.startswith(f"{PROTECTED}/"):
            yield Fault(path, 1, _UNPROTECTED, "this is protected", "Take it out with `git rm --cached`.")
        elif level_asked(view.index.store, path):
            problem = loose_page_problem(path)
            yield Fault(path, 1, _UNPROTECTED, problem.problem, f"{problem.fix} Then stage again.")


def _entity_of(path: str) -> Address | None:
    address = Address.from_path(path)
    return (
        address._replace(slug=address.slug.removesuffix(".md"))
        if address and address.path == path
        else address
    )
