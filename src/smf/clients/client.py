"""The clients that smf can set up, from `clients.toml`."""

import os
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Client:
    name: str
    title: str
    user: str
    alias: str | None = None
    project: str | None = None
    user_hooks: str | None = None
    project_hooks: str | None = None
    table: str = "mcpServers"
    relaxed: bool = False
    typed: bool = False
    expands: str | None = None
    workdir: str | None = None
    forwards: str | None = None
    note: str | None = None
    project_note: str | None = None

    def server_file(self, project: Path | None) -> Path:
        return _located(self.user, self.project, project)

    def notes(self, project: Path | None) -> list[str]:
        return list(filter(None, (self.note, self.project_note if project else None)))

    def hooks_file(self, project: Path | None) -> Path | None:
        return _located(self.user_hooks, self.project_hooks, project) if self.user_hooks else None


def known_clients() -> list[Client]:
    tables = tomllib.loads(Path(__file__).with_name("clients.toml").read_text(encoding="utf-8"))
    return [Client(name, **table) for name, table in tables.items()]


def _located(for_user: str, for_project: str | None, project: Path | None) -> Path:
    if project and for_project:
        return project / for_project
    apps = "~/Library/Application Support" if sys.platform == "darwin" else "{XDG_CONFIG_HOME:~/.config}"
    pattern = for_user.replace("{apps}", apps)
    return Path(re.sub(r"\{(\w+):(.*?)\}", lambda m: os.environ.get(m[1]) or m[2], pattern)).expanduser()
