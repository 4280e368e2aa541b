"""Issuing, recognising and revoking the server's tokens."""

import hashlib
import secrets
from dataclasses import asdict
from datetime import timedelta

from smf.domain.errors import BadInput, NotFound
from smf.domain.names import name_key, one_line, well_formed
from smf.domain.results import Issued, Token
from smf.domain.times import normalise
from smf.policy.access import reader_for
from smf.policy.secrets import mask
from smf.store import private
from smf.workspace.administration import require_owner
from smf.workspace.workspace import Workspace

PREFIX = "smf_"
_MOST_DAYS = 36_500


def issue(
    workspace: Workspace, identity: str, label: str | None, read_only: bool, days: int | None
) -> Issued:
    require_owner(workspace, "create a token")
    identity = one_line(well_formed(identity))
    if not identity:
        raise BadInput("A token needs the name of whoever will use it.", "Give a name.")
    if days is not None and not 1 <= days <= _MOST_DAYS:
        raise BadInput(f"A token cannot last {days} days.", f"Give 1 to {_MOST_DAYS:,}.")
    expires = None if days is None else normalise(workspace.clock() + timedelta(days=days))
    label = one_line(mask(well_formed(label or ""))) or None
    token = Token(secrets.token_hex(4), identity, label, read_only, workspace.now(), expires)
    secret = new_secret(token.id)
    with workspace.alone(), workspace.store.writing():
        clearance = reader_for(workspace.store.settings, identity).clearance
        private.write_tokens(workspace.store, private.read_tokens(workspace.store) | {_digest(secret): token})
    return Issued(**asdict(token), token=secret, clearance=clearance)


def new_secret(token_id: str) -> str:
    """It has a form that the gate knows, so one that is pasted into a note is masked."""
    return f"{PREFIX}{token_id}_{secrets.token_hex(24)}"


def every(workspace: Workspace) -> list[Token]:
    require_owner(workspace, "list the tokens")
    return list(private.read_tokens(workspace.store).values())


def revoke(workspace: Workspace, which: str) -> list[Token]:
    require_owner(workspace, "revoke a token")
    with workspace.alone(), workspace.store.writing():
        held = private.read_tokens(workspace.store)
        going = {
            digest: token
            for digest, token in held.items()
            if which == token.id or _digest(which) == digest or name_key(which) == name_key(token.identity)
        }
        if not going:
            raise NotFound("No token has that id or belongs to that name.", "`smf token list` shows them.")
        private.write_tokens(
            workspace.store, {digest: held[digest] for digest in held if digest not in going}
        )
    return list(going.values())


def recognise(workspace: Workspace, secret: str) -> Token | None:
    """It takes no lock, so a long write never holds up a server's other requests here."""
    token = private.read_tokens(workspace.store).get(_digest(secret))
    return None if token is None or token.has_expired(workspace.now()) else token


def _digest(secret: str) -> str:
    """The secret is 192 random bits, which leaves a slow hash or a salt nothing to add."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
