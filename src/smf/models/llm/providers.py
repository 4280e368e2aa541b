"""A provider: one model at one address, with its key and the most that it may be sent."""

import ipaddress
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from smf.domain.levels import DEFAULT_LEVEL, rank

OWN_PREFIX = "SMF_"


@dataclass(frozen=True, slots=True)
class Vendor:
    wire: str = "openai"
    base_url: str = ""
    key_env: str = ""
    limit_field: str = "max_tokens"
    options: Mapping[str, Any] = field(default_factory=dict)
    bounds: bool = False
    reasoning_tokens: int = 4000
    prompt_tokens: int = 3000


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    model: str
    vendor: Vendor
    base_url: str
    reasoning_tokens: int
    key_env: str = ""
    max_level: str = DEFAULT_LEVEL
    timeout: float = 120
    options: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of every request, such as `reasoning_effort`."""
    awaits_approval: bool = False

    @property
    def label(self) -> str:
        return f"{self.name}:{self.model}"

    @property
    def identity(self) -> str:
        return f"{self.label} {self.base_url}"

    @property
    def is_local(self) -> bool:
        return is_loopback(self.base_url)

    @property
    def takes_any_variable(self) -> bool:
        """smf.toml travels with a repository, so it must not be able to send any secret to any address."""
        return self.is_local or self.base_url == self.vendor.base_url

    @property
    def key_variables(self) -> tuple[str, ...]:
        if self.key_env:
            return (self.key_env,)
        own = f"{OWN_PREFIX}{re.sub(r'[^A-Z0-9]', '_', self.name.upper())}_API_KEY"
        return (own, self.vendor.key_env) if self.vendor.key_env and self.takes_any_variable else (own,)

    def key(self) -> str:
        return next(filter(None, (os.environ.get(name, "").strip() for name in self.key_variables)), "")

    def why_skipped(self) -> str | None:
        if self.awaits_approval:
            return (
                f"smf.toml is shared through git and would send {self.max_level} text to {self.base_url}; "
                "if you agree, run `smf setup llm --approve`"
            )
        return self.key_problem()

    def key_problem(self) -> str | None:
        key = self.key()
        if not key and (self.key_env or (self.vendor.key_env and not self.is_local)):
            return f"{self.key_variables[-1]} is not set"
        if not (key.isascii() and key.isprintable()):
            return f"{' or '.join(self.key_variables)} holds characters that no key has"
        return None

    def may_be_sent(self, level: str) -> bool:
        return rank(level) <= rank(self.max_level)


@cache
def vendors() -> dict[str, Vendor]:
    with open(os.path.join(os.path.dirname(__file__), "vendors.toml"), "rb") as file:
        return {kind: Vendor(**table) for kind, table in tomllib.load(file).items()}


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
