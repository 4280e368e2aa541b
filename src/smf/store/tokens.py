"""The server's tokens, of which only digests are kept, where only this Unix user may read."""

import json
from dataclasses import asdict

from smf.domain.errors import StorageError
from smf.domain.tokens import Token
from smf.store import files
from smf.store.tree import Store

_FILE = "tokens.json"


def read(store: Store) -> dict[str, Token]:
    """By digest, oldest first."""
    path = f"{store.private_folder}/{_FILE}"
    with files.storage_errors("read the tokens"):
        held = files.read_bytes(path)
    try:
        return {} if held is None else {digest: Token(**rest) for digest, rest in json.loads(held).items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise StorageError(f"{path} is damaged.", "Delete it, and create the tokens again.") from error


def write(store: Store, tokens: dict[str, Token]) -> None:
    """The caller holds the write lock."""
    text = json.dumps({digest: asdict(token) for digest, token in tokens.items()}, indent=2)
    with files.storage_errors("save the tokens"):
        path = f"{store.make_private_folder()}/{_FILE}"
        files.replace_file(path, f"{text}\n".encode(), mode=0o600)
