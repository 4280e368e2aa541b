"""Judging what a commit would hold, which is not always what the folder holds."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from smf.domain.errors import BadInput, StorageError
from smf.store.git import Repository
from smf.store.layout import OWN_SCHEMA, SETTINGS
from smf.workspace.workspace import Workspace


@contextmanager
def staged_copy(workspace: Workspace) -> Iterator[tuple[Workspace | None, list[str]]]:
    """With the staged paths. None when the folder holds just what is staged, so that its index serves."""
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
