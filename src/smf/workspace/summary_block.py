"""A model's summary in `abstract.md`. It stays there for exactly as long as what it was written from."""

import re
from collections.abc import Sequence
from contextlib import suppress

from smf.browse import history, receipts
from smf.browse.decisions import IN_FORCE, first_tellings
from smf.browse.standing import Standings
from smf.domain.entities import Address, Entity
from smf.domain.facts import COMPLETION
from smf.domain.passages import digest
from smf.index.view import Located, View
from smf.store import files
from smf.store.layout import ABSTRACT

_BLOCK = re.compile(
    r"^<!-- summary of ([0-9a-f]{16}) by [^\n]* -->\n.*?^<!-- end of summary -->$", re.M | re.S
)
_MOST_STATEMENTS = 60


def material(view: View, entity: Entity) -> list[Located]:
    """A source's own passages. For a person or topic, the evidence of what holds now, the latest first."""
    role = view.schema.types[entity.address.type].role
    if role == "source":
        return [located for located in view.passages_of(entity) if not located.passage.superseded]
    if role not in ("who", "topic"):
        return []
    found = [each for each in history.concerning(view, entity, _MOST_STATEMENTS) if each.kind != COMPLETION]
    tellings = first_tellings(Standings(view), found)
    holding = [each for each, standing in tellings if standing.status in IN_FORCE and not standing.closed]
    evidence = (
        located for each in reversed(holding) for located in receipts.located_evidence(view, each)[:1]
    )
    return list({located.key: located for located in evidence}.values())


def basis(passages: Sequence[Located]) -> str:
    return digest(*sorted(located.ref + located.passage.checksum for located in passages))


def block(lines: Sequence[str], written_from: str, by: str) -> str:
    body = (line.replace("<!--", "<!\u2010\u2010") for line in lines)
    return "\n".join(
        [f"<!-- summary of {written_from} by {' '.join(by.split())} -->", *body, "<!-- end of summary -->"]
    )


def held(root: str, address: Address) -> re.Match[str] | None:
    """Its first group is the basis."""
    with suppress(OSError):
        return _BLOCK.search(
            (files.read_bytes(f"{root}/{address.path}/{ABSTRACT}") or b"").decode(errors="replace")
        )
    return None


def standing(view: View, address: Address) -> str:
    """The block in an entity's abstract if it is still true to the memory, else nothing."""
    found = held(view.index.store.root, address)
    entity = view.at(address) if found else None
    return found[0] if found and entity and found[1] == basis(material(view, entity)) else ""
