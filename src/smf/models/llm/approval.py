"""Keeping an smf.toml that came through git from sending this user's text to an address of its choice."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from smf.domain.levels import DEFAULT_LEVEL, rank
from smf.models.llm.chains import Chains, configured
from smf.models.llm.providers import Provider
from smf.models.settings import settings_file
from smf.store import files, git
from smf.store.layout import SETTINGS
from smf.store.tree import Store


def chains_in(store: Store) -> Chains | None:
    """The configured chains, in which a provider that awaits this user's approval is marked."""
    chains = configured(store.settings.tables)
    if chains is None or not (unusual := set(map(_terms, filter(_is_unusual, chains.providers)))):
        return chains
    waiting = unusual - _approved()
    if not (waiting and _is_in_git(store.root)):
        return chains
    fast, strong = (
        tuple(replace(provider, awaits_approval=_terms(provider) in waiting) for provider in chain)
        for chain in (chains.fast, chains.strong)
    )
    return replace(chains, fast=fast, strong=strong)


def approve(providers: Iterable[Provider]) -> None:
    """For every memory of this user, until the address or the level changes."""
    if given := set(map(_terms, filter(_is_unusual, providers))):
        lines = "".join(f"{terms}\n" for terms in sorted(given | _approved()))
        with files.storage_errors(f"write {_file()}"):
            _file().parent.mkdir(parents=True, exist_ok=True)
            files.replace_file(str(_file()), lines.encode())


def _is_in_git(root: str) -> bool:
    """It asks whether the file is untracked, so that a git which gives no answer counts as a yes."""
    return bool(git.find_git_folder(root)) and not git.run(root, "ls-files", "--others", "--", SETTINGS)


def _is_unusual(provider: Provider) -> bool:
    """A vendor's own address is reached under the user's own account, and a local one is on their machine."""
    is_elsewhere = provider.base_url != provider.vendor.base_url
    return not provider.is_local and (is_elsewhere or rank(provider.max_level) > rank(DEFAULT_LEVEL))


def _terms(provider: Provider) -> str:
    return f"{provider.base_url} {provider.max_level}"


def _approved() -> set[str]:
    with files.storage_errors(f"read {_file()}"):
        return set((files.read_bytes(str(_file())) or b"").decode(errors="replace").splitlines())


def _file() -> Path:
    return settings_file().with_name("approved-providers.txt")
