"""`smf.toml` and the schema that it names."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from smf import domain
from smf.domain.errors import BadInput, StorageError
from smf.domain.passages import digest
from smf.domain.schema import Schema, read_schema
from smf.store import files
from smf.store.layout import FORMAT, OWN_SCHEMA, SETTINGS

DEFAULT_SCHEMA = "org"
_SHIPPED = os.path.join(os.path.dirname(domain.__file__), "schemas")


@dataclass(frozen=True, slots=True)
class Settings:
    format: int
    schema: Schema
    schema_digest: str
    tables: Mapping[str, Any]
    """The whole file, for the layers that own its other tables."""


def shipped_schemas() -> list[str]:
    return sorted(name.removesuffix(".toml") for name in os.listdir(_SHIPPED))


def schema_text(name_or_file: str) -> str:
    """The TOML of a schema that ships with smf, or of the user's file."""
    path = f"{_SHIPPED}/{name_or_file}.toml" if name_or_file in shipped_schemas() else name_or_file
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return file.read().decode("utf-8-sig")
    except (OSError, ValueError) as error:
        raise BadInput(
            f"{name_or_file} is neither a schema that ships with smf nor a readable file "
            f"({getattr(error, 'strerror', error)}).",
            f"Name a TOML file, or one of: {', '.join(shipped_schemas())}.",
        ) from None


def load_settings(root: str) -> Settings:
    path = f"{root}/{SETTINGS}"
    try:
        tables = tomllib.loads((files.read_bytes(path) or b"").decode("utf-8-sig"))
    except ValueError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.", "Correct it; nothing was changed.") from None
    version = tables.get("format")
    if not isinstance(version, int) or version < 1:
        raise BadInput(f"{path} does not say its format.", f"Start it with the line `format = {FORMAT}`.")
    if version > FORMAT:
        raise StorageError(
            f"{root} is in format {version}, written by a later smf; this one reads up to format {FORMAT}.",
            "Upgrade smf. Nothing was changed.",
        )
    name = tables.get("schema", DEFAULT_SCHEMA)
    if name != OWN_SCHEMA and name not in shipped_schemas():
        raise BadInput(
            f"{path} names the unknown schema {name!r}.",
            f"Use one of {', '.join(shipped_schemas())}, or {OWN_SCHEMA} for a file beside it.",
        )
    source = f"{root}/{OWN_SCHEMA}" if name == OWN_SCHEMA else name
    text = schema_text(source)
    return Settings(version, read_schema(text, source), digest(text), tables)
