"""Naming the scope that a memory belongs to: a project, a person, or any label."""

import os
import re
import time
from contextlib import suppress

from smf.domain.errors import BadInput, Refused
from smf.domain.levels import ALL_SCOPES, PERSON_SCOPE
from smf.domain.names import slugify
from smf.domain.passages import digest
from smf.policy import secrets
from smf.store import files
from smf.store.git import find_git_folder, run

SHARED = "shared"
EVERY_SCOPE = "all"
"""The word by which a user asks for every scope that is not retired."""
_PROJECT = "project:"
# A branch such as gh-pages has a first commit of its own, so the main line is asked first.
_MAIN_LINES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "HEAD")
_WORTH_REMEMBERING_SECONDS = 0.1
_known_projects: dict[tuple[str, int], str] = {}


def project_scope(folder: str | os.PathLike[str]) -> str | None:
    """The scope of the git repository around a folder; None outside one, or in one without a commit.

    It is named after the first commit, which clones, worktrees and moved copies all share.
    """
    git = find_git_folder(os.path.realpath(folder))
    if git is None or not os.path.isdir(git):
        return None
    status = os.stat(git)
    key = (git, status.st_mtime_ns)
    if key not in _known_projects and (identity := _remembered(git) or _find_and_remember(git)):
        _known_projects[key] = _PROJECT + identity[:12]
    return _known_projects.get(key)


def person_scope(name: str) -> str:
    return PERSON_SCOPE + slugify(name)


def current_scope(caller: str) -> str | None:
    """SMF_SCOPE, else the project of the working directory."""
    if named := os.environ.get("SMF_SCOPE", "").strip():
        return resolve(named, caller)
    try:
        return project_scope(os.getcwd())
    except FileNotFoundError:
        return None


def resolve(word: str, caller: str) -> str | None:
    """The stored name of what a user calls a scope; None for the shared one."""
    word = word.strip().lower()
    if not word:
        raise BadInput("The scope is empty.", "Use shared, project, me, all or a name of your own.")
    if word in (EVERY_SCOPE, ALL_SCOPES):
        return ALL_SCOPES
    if word in (SHARED, "me"):
        return person_scope(caller) if word == "me" else None
    if word in ("project", "."):
        if found := project_scope(os.getcwd()):
            return found
        raise BadInput(
            f"{os.getcwd()} is not in a git repository that has a commit, so it has no project scope.",
            "Run this inside the project, or give the scope a name.",
        )
    prefix = next((prefix for prefix in (_PROJECT, PERSON_SCOPE) if word.startswith(prefix)), "")
    return prefix + slugify(word.removeprefix(prefix))


def for_writing(word: str | None, caller: str) -> str | None:
    """The scope to store something in. Without a word it is the shared one, found from every folder."""
    if word is not None and secrets.find(word):
        raise Refused("The scope's name holds a secret, which must not be stored.", "Choose a plain name.")
    scope = None if word is None else resolve(word, caller)
    if scope == ALL_SCOPES:
        raise BadInput("`all` is for reading; a memory has one scope.", "Leave it out to share the memory.")
    return scope


def _remembered(git: str) -> str | None:
    with suppress(OSError):
        commit = (files.read_bytes(_cache_file(git)) or b"").decode(errors="replace")
        # Another repository may have taken the path since.
        return commit if commit.isalnum() and _git(git, "cat-file", "-t", commit) == "commit" else None
    return None


def _find_and_remember(git: str) -> str | None:
    """Find the repository's identity, and cache it on disk if that took too long for a hook."""
    started = time.monotonic()
    identity = _identity(git)
    if identity and time.monotonic() - started > _WORTH_REMEMBERING_SECONDS:
        with suppress(OSError):
            os.makedirs(os.path.dirname(_cache_file(git)), exist_ok=True)
            files.replace_file(_cache_file(git), identity.encode())
    return identity


def _cache_file(git: str) -> str:
    return f"{os.environ.get('XDG_CACHE_HOME') or os.path.expanduser('~/.cache')}/smf/projects/{digest(git)}"


def _identity(git: str) -> str | None:
    """The repository's first commit. A shallow clone lacks it, so its remote's address is used."""
    if _git(git, "rev-parse", "--is-shallow-repository") == "true" and (
        remote := _git(git, "config", "remote.origin.url")
    ):
        return digest(re.sub(r"^\w+://|[^/@]*@|(?:\.git)?/*$", "", remote).replace(":", "/").lower())
    roots = (_git(git, "rev-list", "--first-parent", "--max-parents=0", line, "--") for line in _MAIN_LINES)
    return next(filter(None, roots), None)


def _git(git: str, *arguments: str) -> str:
    return run(git, "--git-dir=.", *arguments)
