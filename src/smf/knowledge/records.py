"""Following what decision records say about each other, whichever of two was imported first."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from smf.domain import facts
from smf.domain.facts import RULES, Fact
from smf.domain.names import slugify
from smf.domain.statements import PROMOTED, Statement
from smf.index import statements
from smf.knowledge.verdicts import may_meet, record_verdict
from smf.workspace.draft import Draft

# The verdict that a relation states, and whether the record that states it is the newer.
_STATES = {
    "updates": (facts.REPLACES, True),
    "updated_by": (facts.REPLACES, False),
    "extends": (facts.ENRICHES, True),
    "extended_by": (facts.ENRICHES, False),
}


class _Record(NamedTuple):
    decision: Statement
    fact: Fact
    folder: str
    names: set[str]


def link_records(draft: Draft) -> None:
    records = _records(draft)
    by_name: defaultdict[str, list[_Record]] = defaultdict(list)
    for record in records:
        for name in record.names:
            by_name[name].append(record)
    stated: dict[tuple[str, str], tuple[Statement, Statement, str]] = {}
    for record in records:
        for link in record.fact.links:
            other = _meant(record, by_name[slugify(link.target)])
            if other and link.relation in _STATES:
                verdict, is_newer = _STATES[link.relation]
                new, old = (record.decision, other) if is_newer else (other, record.decision)
                # Where one side says "in part" and the other does not, the old record stays in force.
                if verdict == facts.ENRICHES or (new.ref, old.ref) not in stated:
                    stated[new.ref, old.ref] = (new, old, verdict)
    for new, old, verdict in stated.values():
        held = [v.verdict for _, v in statements.verdicts_naming(draft.view, [new.ref]) if v.old == old.ref]
        if verdict not in held:
            record_verdict(draft, new, old, verdict, RULES)


def _records(draft: Draft) -> list[_Record]:
    records = []
    for held in statements.of_kind(draft.view, facts.DECISION, PROMOTED):
        decision = statements.find(draft.view, held.became or "") if held.subtype == "adr" else None
        if decision:
            node = draft.node(held.entity)
            fact = node.ledger.facts[held.id]
            folder, file = posixpath.split(node.file)
            names = filter(None, (posixpath.splitext(file)[0], fact.label, fact.title))
            records.append(_Record(decision, fact, folder, set(map(slugify, names))))
    return records


def _meant(record: _Record, bearers: list[_Record]) -> Statement | None:
    """Each log has its own record 12, so one in the same folder wins, and a doubt links nothing."""
    others = [b for b in bearers if b is not record and may_meet(b.decision.entity, record.decision.entity)]
    nearest = [other for other in others if other.folder == record.folder] or [
        other for other in others if "" in (other.folder, record.folder)
    ]
    return nearest[0].decision if len(nearest) == 1 else None
