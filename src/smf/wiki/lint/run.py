"""Checking what people wrote against the schema. Each rule says where, what is wrong, and the fix."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from smf.domain.levels import ALL_SCOPES
from smf.index.names import resolve
from smf.index.view import View
from smf.wiki.config import load_config
from smf.wiki.links import Links
from smf.wiki.lint import dangling, headers, levels, names, supersession
from smf.wiki.lint.baselines import Committed
from smf.wiki.lint.frozen import Frozen
from smf.wiki.pages import read_pages
from smf.wiki.results import WARNING, Fault, Linted
from smf.wiki.targets import marker_faults, read_target, target_faults
from smf.workspace.workspace import Workspace


def lint(workspace: Workspace, *, staged: bool, base: str | None, accept: Sequence[str]) -> Linted:
    if staged:
        from smf.wiki.lint.staged import staged_copy

        with staged_copy(workspace) as (copy, paths):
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
            *(fault for page in pages for fault in headers.faults(view.schema, page)),
            *(fault for page in pages for fault in marker_faults(page.file, page.source.text)),
            *dangling.faults(pages, links, home or workspace.store.root),
            *names.faults(pages, links),
            *supersession.faults(pages, links),
            *_target_faults(view, is_copy=home is not None),
        ]
        misspelt = {fault.file for fault in faults if fault.rule == "unknown-level"}
        faults += [fault for fault in levels.faults(view, staged) if fault.file not in misspelt]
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
