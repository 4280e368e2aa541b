"""The people, groups and clearances that `smf.toml` lists."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from smf.domain.errors import BadInput
from smf.domain.levels import DEFAULT_LEVEL, LEVELS, stricter
from smf.domain.names import slugify
from smf.store.layout import SETTINGS
from smf.store.settings import Settings

if TYPE_CHECKING:
    from smf.domain.results import Person


def listed_people(settings: Settings) -> dict[str, Person]:
    """By slug. A person has their own clearance or their groups' highest, whichever is higher."""
    from smf.domain.results import Person

    groups = {name: _clearance(table, f"groups.{name}") for name, table in tables(settings, "groups").items()}
    stewards = {
        name for name, table in tables(settings, "groups").items() if _is_steward(table, f"groups.{name}")
    }
    people = {}
    for name, table in tables(settings, "people").items():
        member_of = tuple(map(slugify, words(table, "groups", f"people.{name}")))
        clearance = _clearance(table, f"people.{name}") or DEFAULT_LEVEL
        for group in member_of:
            clearance = stricter(clearance, groups.get(group) or clearance)
        is_steward = _is_steward(table, f"people.{name}") or not stewards.isdisjoint(member_of)
        people[name] = Person(name, clearance, member_of, is_steward)
    return people


def known_names(settings: Settings, names: Iterable[str]) -> list[str]:
    """A mistyped reader would lock everyone out, so each must be a listed person or a group."""
    listed = listed_people(settings)
    known = {
        *listed,
        *tables(settings, "groups"),
        *(group for one in listed.values() for group in one.groups),
    }
    slugs = [slugify(name) for given in names for name in given.split(",")]
    if unknown := next((slug for slug in slugs if slug not in known), None):
        raise BadInput(
            f"{SETTINGS} lists no person or group called {unknown}.",
            f"Add one with `smf access --person {unknown} --clearance internal`.",
        )
    return slugs


def tables(settings: Settings, section: str) -> dict[str, Mapping[str, Any]]:
    found = settings.tables.get(section, {})
    if not isinstance(found, dict) or not all(isinstance(table, dict) for table in found.values()):
        raise BadInput(f"{SETTINGS}: `{section}` must hold tables.", f"Write each as [{section}.NAME].")
    return {slugify(name): table for name, table in found.items()}


def words(table: Mapping[str, Any], key: str, where: str) -> list[str]:
    found = table.get(key, [])
    found = [found] if isinstance(found, str) else found
    if not isinstance(found, list) or not all(isinstance(word, str) for word in found):
        raise BadInput(f"{SETTINGS}: `{where}.{key}` must be a list of names.", f'Write {key} = ["NAME"].')
    return found


def _clearance(table: Mapping[str, Any], where: str) -> str | None:
    clearance: str | None = table.get("clearance")
    if clearance is not None and clearance not in LEVELS:
        raise BadInput(
            f"{SETTINGS}: `{where}.clearance` is {clearance!r}, which is not an access level.",
            f"Use one of: {', '.join(LEVELS)}.",
        )
    return clearance


def _is_steward(table: Mapping[str, Any], where: str) -> bool:
    steward = table.get("steward", False)
    if not isinstance(steward, bool):
        raise BadInput(f"{SETTINGS}: `{where}.steward` must be true or false.", "Write it without quotes.")
    return steward
