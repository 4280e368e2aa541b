"""Finding a memory's folder, creating a memory, and changing its schema and settings."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from smf.domain.entities import PROTECTED
from smf.domain.errors import BadInput
from smf.domain.schema import Schema, read_schema
from smf.store import audit, files, journal
from smf.store.journal import Batch
from smf.store.layout import (
    ABSTRACT,
    CONTENT,
    FORGOTTEN,
    FORMAT,
    OWN_SCHEMA,
    PARTS,
    SETTINGS,
    STATE,
    SUPERSEDED,
)
from smf.store.lock import Lock
from smf.store.settings import schema_text, shipped_schemas
from smf.store.tree import Store

PROJECT_FOLDER = ".memory"

_SETTINGS = """\
format = {format}
schema = "{schema}"

# `smf --as NAME` narrows reading to that person's clearance; an unlisted name sees only what is public.
# [people.alice]
# clearance = "confidential"
"""


def locate(given: str | os.PathLike[str] | None = None) -> str:
    """The given path, else SMF_ROOT, else the nearest enclosing memory, else `~/.memory`."""
    if given is not None and not os.fspath(given).strip():
        raise BadInput("The memory's path is empty.", "Name a folder, or leave the option out.")
    named = os.fspath(given) if given is not None else os.environ.get("SMF_ROOT")
    return os.path.realpath(os.path.expanduser(named or _enclosing() or f"~/{PROJECT_FOLDER}"))


def exists(root: str) -> bool:
    """Whether a memory is there. Raises for a path that could never hold one."""
    try:
        os.lstat(f"{root}/{SETTINGS}")
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        raise BadInput(
            f"{root} cannot hold a memory: it is, or is under, a file.", "Name a folder."
        ) from None
    return True


def create(root: str, schema_name: str) -> None:
    """Add a memory's files to a folder, keeping whatever it holds. `smf.toml` comes last."""
    text = schema_text(schema_name)
    schema = read_schema(text, schema_name)
    os.makedirs(root, exist_ok=True)
    with Lock(f"{root}/{STATE}/lock").hold():
        if exists(root):
            return
        for name in schema.types:
            files.make_folder(f"{root}/{name}")
        _write_git_files(root, schema)
        if schema_name not in shipped_schemas():
            files.replace_file(f"{root}/{OWN_SCHEMA}", text.encode())
            schema_name = OWN_SCHEMA
        files.replace_file(f"{root}/{SETTINGS}", _SETTINGS.format(format=FORMAT, schema=schema_name).encode())
        files.flush([os.path.dirname(root)])


def adopt_schema(root: str, former: Schema, text: str) -> None:
    """Give a memory that is still empty another schema. The caller holds the write lock.

    A schema that ships with smf is named rather than copied.
    """
    import tomlkit

    schema = read_schema(text, OWN_SCHEMA)
    is_shipped = schema.name in shipped_schemas() and read_schema(schema_text(schema.name), "") == schema
    if not is_shipped:
        files.replace_file(f"{root}/{OWN_SCHEMA}", text.encode())
    for name in schema.types:
        files.make_folder(f"{root}/{name}")
    for name in former.types.keys() - schema.types.keys():
        with suppress(OSError):
            os.rmdir(f"{root}/{name}")
    _write_git_files(root, schema)
    settings = tomlkit.parse((files.read_bytes(f"{root}/{SETTINGS}") or b"").decode("utf-8-sig"))
    settings["schema"] = schema.name if is_shipped else OWN_SCHEMA
    files.replace_file(f"{root}/{SETTINGS}", tomlkit.dumps(settings).encode())


def configure(store: Store, changes: Mapping[tuple[str, ...], Any], at: str, by: str, action: str) -> None:
    """Change `smf.toml`, keeping its comments. Each path of keys gets its value, and None removes the key."""
    import tomlkit

    with store.writing():
        before = (files.read_bytes(f"{store.root}/{SETTINGS}") or b"").decode("utf-8-sig")
        document = tomlkit.parse(before)
        for keys, value in changes.items():
            _set(document, keys, value)
        if (after := tomlkit.dumps(document)) != before:
            batch = Batch()
            batch.write(SETTINGS, after)
            audit.record(batch, at, by, action)
            journal.commit(store.root, batch)


def _write_git_files(root: str, schema: Schema) -> None:
    """Write `.gitignore` and `.gitattributes`.

    Where the root has someone else's already, that is left alone and each type's folder gets its own.
    """
    ignored = {name: [f"/*/{ABSTRACT}"] for name in schema.types}
    appended = {name: ["/*/*.jsonl merge=union"] for name in schema.types}
    transcripts = [f"/*/{name} merge=union" for name in (CONTENT, SUPERSEDED, f"{PARTS}/*.md")]
    at_top = ["/*/*/*.jsonl merge=union", f"/{FORGOTTEN} merge=union"]
    if sources := schema.find_folder("source"):
        appended[sources] += transcripts
        at_top += [f"/{sources}{line}" for line in transcripts]
    # Every clone may describe the same person or topic, and compile its own backlinks into it.
    for folder in filter(None, (schema.find_folder("who"), schema.find_folder("topic"))):
        appended[folder].append(f"/*/{CONTENT} merge=union")
        at_top.append(f"/{folder}/*/{CONTENT} merge=union")
    if not _write_if_absent(f"{root}/.gitignore", [f"/{STATE}/", f"/{PROTECTED}/", f"/*/*/{ABSTRACT}"]):
        for folder, lines in ignored.items():
            _write_if_absent(f"{root}/{folder}/.gitignore", lines)
    if not _write_if_absent(f"{root}/.gitattributes", at_top):
        for folder, lines in appended.items():
            _write_if_absent(f"{root}/{folder}/.gitattributes", lines)


def _write_if_absent(path: str, lines: list[str]) -> bool:
    """True if the file now has these lines."""
    if not os.path.lexists(path):
        files.replace_file(path, "".join(f"{line}\n" for line in lines).encode())
    return not os.path.islink(path) and {line.encode() for line in lines} <= set(
        (files.read_bytes(path) or b"").splitlines()
    )


def _enclosing() -> str | None:
    folder = os.getcwd()
    while True:
        if os.path.isfile(f"{folder}/{SETTINGS}"):
            return folder
        if os.path.isdir(f"{folder}/{PROJECT_FOLDER}"):
            return f"{folder}/{PROJECT_FOLDER}"
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None


def _set(table: Any, keys: tuple[str, ...], value: Any) -> None:
    import tomlkit

    for depth, key in enumerate(keys[:-1], 2):
        if key not in table:
            table[key] = tomlkit.table(is_super_table=depth < len(keys))
        table = table[key]
        if not isinstance(table, dict):
            raise BadInput(f"{SETTINGS}: `{key}` must be a table.", "Correct it; nothing was changed.")
    if value is None:
        table.pop(keys[-1], None)
    else:
        table[keys[-1]] = value
