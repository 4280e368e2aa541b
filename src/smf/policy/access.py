"""Working out who is calling, and what they may read."""

import os
import pwd

from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES, LEVELS, Reader
from smf.domain.names import slugify
from smf.policy import people
from smf.policy import scope as scopes
from smf.store.settings import Settings


def caller(identity: str | None) -> str:
    """The name that a write is recorded under."""
    if named := (identity or os.environ.get("SMF_USER", "")).strip():
        return named
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return os.environ.get("USER") or f"user-{os.geteuid()}"


def reader_for(settings: Settings, identity: str | None, scope: str | None = None) -> Reader:
    """Without an identity, all that the operating system allows; without a scope, the current one."""
    if identity is not None and not identity.strip():
        raise BadInput("The name to read as is empty.", "Give a name, or leave the option out.")
    name = caller(identity)
    person = None if identity is None else people.listed_people(settings).get(slugify(identity))
    return Reader(
        identity=identity,
        clearance=LEVELS[-1] if identity is None else person.clearance if person else LEVELS[0],
        scope=scopes.current_scope(name) if scope is None else scopes.resolve(scope, name),
        names=frozenset((person.name, *person.groups) if person else ()),
        own_scope=scopes.person_scope(name) if scope is None else None,
        retired=frozenset()
        if scope == ALL_SCOPES
        else retired_scopes(settings) - {scope and scopes.resolve(scope, name)},
    )


def retired_scopes(settings: Settings) -> frozenset[str]:
    table = settings.tables.get("scopes", {})
    names = people.words(table if isinstance(table, dict) else {"retired": 0}, "retired", "scopes")
    return frozenset(filter(None, (scopes.resolve(name, caller(None)) for name in names)))
