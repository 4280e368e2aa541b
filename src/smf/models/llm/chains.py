"""`[models]` in smf.toml: the two chains of providers, and the limits on calling them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from smf.domain.errors import BadInput
from smf.domain.levels import LEVELS, rank
from smf.models.llm.providers import OWN_PREFIX, Provider, vendors
from smf.store.layout import SETTINGS

Tier = Literal["fast", "strong"]
TIERS: tuple[Tier, ...] = ("fast", "strong")
TABLE = "models"
SWITCH = "SMF_LLM"
HOW_TO_ADD = "To add one: smf setup llm PROVIDER:MODEL (see `smf setup llm --help`)."

_LIMITS = {"max_calls": (0, 10**9), "concurrency": (1, 64), "retries": (0, 10), "prompt_tokens": (200, 10**6)}
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(("kind", "model", "base_url", "key_env", "max_level"), str),
    "timeout": int | float,
    "reasoning_tokens": int,
    "options": dict,
}
_LONGEST_TIMEOUT = 86_400
_SET_BY_SMF = {"model", "messages", "system", "stream"}


@dataclass(frozen=True, slots=True)
class Chains:
    fast: tuple[Provider, ...]
    strong: tuple[Provider, ...]
    max_calls: int = 200
    """For one command, retries included."""
    concurrency: int = 4
    retries: int = 3
    prompt_tokens: int = 3000
    """Roughly how much stored text one call carries."""

    def of(self, tier: Tier) -> tuple[Provider, ...]:
        return self.fast if tier == "fast" else self.strong

    def ceilings(self, tier: Tier) -> list[str]:
        """The highest level of each provider in a chain, from the top."""
        return sorted({provider.max_level for provider in self.of(tier)}, key=rank, reverse=True)

    @property
    def providers(self) -> list[Provider]:
        return list({provider.identity: provider for provider in (*self.fast, *self.strong)}.values())


def configured(tables: Mapping[str, Any]) -> Chains | None:
    """None unless the settings name a model. Keys in the environment have no say in that."""
    if os.environ.get(SWITCH, "").strip().lower() in ("off", "0", "none", "false", "no"):
        return None
    return parse(tables.get(TABLE, {}))


def parse(table: Any) -> Chains | None:
    """A chain that is left out is the same as the other."""
    if not isinstance(table, dict):
        raise _unusable("it must be a table")
    _only(table, [*TIERS, "providers", *_LIMITS], "")
    declared = table.get("providers", {})
    if not isinstance(declared, dict) or not all(isinstance(own, dict) for own in declared.values()):
        raise _unusable("each provider must be a table, such as [models.providers.local]")
    for name, own in declared.items():
        _check_fields(name, own)
    fast, strong = (_chain(tier, table.get(tier, []), declared) for tier in TIERS)
    limits = {name: _limit(name, table[name]) for name in _LIMITS if name in table}
    if suited := [provider.vendor.prompt_tokens for provider in (*fast, *strong)]:
        limits.setdefault("prompt_tokens", min(suited))
    return Chains(fast or strong, strong or fast, **limits) if fast or strong else None


def _chain(tier: str, entries: Any, declared: Mapping[str, Any]) -> tuple[Provider, ...]:
    entries = [entries] if isinstance(entries, str) else entries
    if not isinstance(entries, list) or not all(isinstance(entry, str) for entry in entries):
        raise _unusable(f'`{tier}` must be a list such as ["ollama:qwen3:8b"]')
    return tuple(_provider(entry, declared) for entry in dict.fromkeys(entries))


def _provider(entry: str, declared: Mapping[str, Any]) -> Provider:
    name, _, model = (part.strip() for part in entry.partition(":"))
    own = dict(declared.get(name, {}))
    kind = own.pop("kind", "openai-compatible" if own and name not in vendors() else name)
    if kind not in vendors():
        raise _unusable(f"{kind!r} is not one of {', '.join(vendors())}, nor a provider with a `base_url`")
    vendor = vendors()[kind]
    own["model"] = model or own.get("model")
    if not own["model"]:
        raise _unusable(f'{entry!r} names no model; write "{name}:MODEL"')
    own["base_url"] = _address(name, own.get("base_url", vendor.base_url))
    provider = Provider(name, vendor=vendor, **{"reasoning_tokens": vendor.reasoning_tokens, **own})
    if provider.key_env and not (provider.takes_any_variable or provider.key_env.startswith(OWN_PREFIX)):
        raise _unusable(
            f"`key_env` of {name} must start with {OWN_PREFIX}, as its address is no vendor's own"
        )
    return provider


def _check_fields(name: str, own: Mapping[str, Any]) -> None:
    if not own.keys().isdisjoint(("key", "api_key", "token")):
        raise _unusable(f"{name} has a key in the file; keys come from the environment only")
    _only(own, list(_FIELDS), f" of {name}")
    for key, value in own.items():
        if isinstance(value, bool) or not isinstance(value, _FIELDS[key]):
            raise _unusable(f"`{key}` of {name} has the wrong type")
    if own.get("max_level", LEVELS[0]) not in LEVELS:
        raise _unusable(f"`max_level` of {name} must be one of {', '.join(LEVELS)}")
    if not 0 < own.get("timeout", 1) <= _LONGEST_TIMEOUT:
        raise _unusable(f"`timeout` of {name} must be a number of seconds, up to {_LONGEST_TIMEOUT}")
    if own.get("reasoning_tokens", 0) < 0:
        raise _unusable(f"`reasoning_tokens` of {name} must not be negative")
    if taken := _SET_BY_SMF & own.get("options", {}).keys():
        raise _unusable(f"`options` of {name} cannot set `{min(taken)}`")
    try:
        json.dumps(own.get("options"), allow_nan=False)
    except (TypeError, ValueError):
        raise _unusable(f"`options` of {name} holds a value that JSON lacks") from None


def _address(name: str, url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise _unusable(f"{name} needs a `base_url` such as http://127.0.0.1:8080/v1")
    if parts.username or parts.password or parts.query:
        raise _unusable(
            f"`base_url` of {name} has a password or a query; keys come from the environment only"
        )
    return url.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1/messages")


def _limit(name: str, value: Any) -> int:
    least, most = _LIMITS[name]
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise _unusable(f"`{name}` must be a whole number from {least} to {most:,}")
    return value


def _only(table: Mapping[str, Any], known: list[str], owner: str) -> None:
    if unknown := table.keys() - known:
        raise _unusable(f"`{min(unknown)}`{owner} is not one of {', '.join(known)}")


def _unusable(cause: str) -> BadInput:
    return BadInput(f"[{TABLE}] in {SETTINGS} is not usable: {cause}.", "See docs/language-models.md.")
