"""The cache of what language models replied.

A key is a digest of the whole request, so only someone who can read the text that was sent can find its
reply.
"""

import os
import time

from smf.index.index import Index

_KEPT_FOR = 30 * 86_400


def epoch(index: Index) -> str:
    """A random token that lasts until text is next erased. Take it before reading what will be sent."""
    with index._db.transaction():
        index._db.run("DELETE FROM replies WHERE key != '' AND at < ?", time.time() - _KEPT_FOR)
        index._db.run("INSERT OR IGNORE INTO replies VALUES ('', ?, 0)", os.urandom(8).hex())
        return get(index, "") or ""


def get(index: Index, key: str) -> str | None:
    reply: str | None = index._db.value("SELECT reply FROM replies WHERE key = ?", key)
    return reply


def put(index: Index, key: str, reply: str, begun_in: str) -> None:
    """Keep a reply, unless text was erased since the epoch `begun_in`, because the reply may quote it."""
    index._db.run(
        "INSERT OR REPLACE INTO replies SELECT ?, ?, ? FROM replies WHERE key = '' AND reply = ?",
        key,
        reply,
        time.time(),
        begun_in,
    )
