"""What `smf init` looks at before it makes a memory: the user's schema file, and pages that are there."""

import os
import re

from smf.domain.errors import BadInput
from smf.domain.levels import MAIN_TREE
from smf.domain.schema import read_schema, schema_error
from smf.domain.toml_lines import Mistake
from smf.policy.gate import Gate
from smf.store import layout
from smf.store.layout import FORMAT
from smf.store.settings import Settings, schema_text


def folder_to_adopt(schema_name: str) -> str | None:
    """The working directory, if it holds pages of this schema and SMF_ROOT names no other place."""
    if os.environ.get("SMF_ROOT"):
        return None
    here = os.getcwd()
    types = read_schema(schema_text(schema_name), schema_name).types
    found = (address for name in types for address in layout.addresses_in(here, MAIN_TREE, name))
    return here if any(layout.stamp(here, address) is not None for address in found) else None


def check_schema_file(path: str) -> None:
    text = schema_text(path)
    schema = read_schema(text, path)
    try:
        Gate.from_settings(Settings(FORMAT, schema, "", {}))
    except BadInput as error:
        key = re.findall(r"`(\w+)`", error.message)[:1]
        raise schema_error(text, path, Mistake(("policy", *key), error.message)) from None
