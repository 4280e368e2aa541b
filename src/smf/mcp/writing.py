"""The tools that change the memory."""

import hmac
import os
from dataclasses import asdict, replace
from typing import Literal

from smf.browse.decisions import IN_FORCE
from smf.domain.errors import BadInput
from smf.domain.levels import DEFAULT_LEVEL
from smf.domain.results import Forgotten, Remembered
from smf.mcp import replies
from smf.mcp.grant import Grant
from smf.mcp.tool import Objects, Strings

Level = Literal["public", "internal", "confidential", "restricted"]

_SIMILAR = (
    "If this makes one of `similar` untrue, call remember again with the same text and replaces=<its ref>."
)
_RETIRED = "Tell the user what is `retired`; reinstate takes one back."
_UNCONFIRMED = "Nothing is erased yet. Show the user this; if they agree, call again with `confirm`."
_CONFIRMING_KEY = os.urandom(16)


def remember(
    grant: Grant,
    text: str,
    type: str | None = None,
    about: Strings = (),
    at: str | None = None,
    replaces: str | None = None,
    why: str | None = None,
    owner: str | None = None,
    due: str | None = None,
    closes: str | None = None,
    level: Level | None = None,
    scope: str | None = None,
    cancels: str | None = None,
) -> replies.Remembered:
    saved = grant.memory.remember(
        text,
        type=type,
        about=about,
        at=at,
        replaces=replaces,
        why=why,
        owner=owner,
        due=due,
        closes=closes,
        cancels=cancels,
        level=level or DEFAULT_LEVEL,
        scope=scope,
    )
    return _saved(saved, _SIMILAR if saved.similar and not replaces else None)


def correct(
    grant: Grant,
    ref: str,
    text: str,
    why: str | None = None,
    owner: str | None = None,
    due: str | None = None,
    at: str | None = None,
) -> replies.Remembered:
    saved = grant.memory.correct(ref, text, why=why, owner=owner, due=due, at=at)
    return _saved(replace(saved, similar=()))


def reinstate(grant: Grant, ref: str) -> replies.Remembered:
    return _saved(grant.memory.reinstate(ref))


def _saved(saved: Remembered, advice: str | None = None) -> replies.Remembered:
    stands = saved.status in (None, *IN_FORCE)
    notes = [advice, _RETIRED if saved.retired else None, None if stands else f"It is {saved.status}."]
    similar = tuple(replace(hit, context=()) for hit in saved.similar)
    reply = replies.Remembered.model_validate(replace(saved, similar=similar))
    return reply.model_copy(update={"note": " ".join(filter(None, notes)) or None})


def ingest(
    grant: Grant,
    paths: Strings = (),
    messages: Objects = (),
    name: str = "messages",
    level: Level | None = None,
    scope: str | None = None,
) -> replies.Ingested:
    """Embedding is left to the server's background thread, since a client waits only so long."""
    if bool(paths) == bool(messages):
        raise BadInput("ingest needs either `paths` or `messages`.", "Give exactly one of them.")
    memory, protection = grant.memory, level or DEFAULT_LEVEL
    if paths:
        report = memory.ingest(
            [grant.readable(path) for path in paths], level=protection, scope=scope, embed=False
        )
    else:
        report = memory.ingest_messages(messages, name, level=protection, scope=scope, embed=False)
    return replies.Ingested.model_validate(report)


def link(grant: Grant, source: str, relation: str, target: str) -> replies.Linked:
    return replies.Linked.model_validate(grant.memory.link(source, relation, target))


def forget(
    grant: Grant, ref: str, confirm: str | None = None, everywhere: bool = False
) -> replies.Forgetting:
    preview = grant.memory.forget(ref, everywhere=everywhere, dry_run=True)
    token = _token_for(preview)
    if confirm is None:
        return replies.Forgetting.model_validate(
            {**asdict(preview), "forgotten": False, "confirm": token, "note": _UNCONFIRMED}
        )
    if confirm != token:
        raise BadInput(
            "`confirm` is not the one for what would go now. Nothing was erased.",
            "Call forget without it, and show the user the reply.",
        )
    done = grant.memory.forget(ref, everywhere=everywhere, plan=preview.plan)
    notes = [*done.notes, "It was still found afterwards; the user should look." * (not done.verified)]
    return replies.Forgetting.model_validate(
        {**asdict(done), "forgotten": True, "note": " ".join(filter(None, notes)) or None}
    )


def _token_for(preview: Forgotten) -> str:
    """It cannot be had without a preview, and lapses if what would go changes."""
    doomed = (preview.ref, preview.passages, preview.entities)
    return hmac.new(_CONFIRMING_KEY, ascii(doomed).encode(), "sha256").hexdigest()[:12]
