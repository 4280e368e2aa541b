"""What the stages after an import look up: sources, stated edges, and verdicts that need attention."""

from collections.abc import Sequence

from smf.domain.entities import NAMED, Entity
from smf.domain.facts import CONFIDENT, CORRECTS
from smf.domain.passages import INFERRED
from smf.domain.statements import Statement
from smf.index import statements
from smf.index.view import View


def sources(view: View) -> list[Entity]:
    """Those that are folders, and so can have a ledger."""
    return view.select("e.type = ? AND NOT e.single_file", view.schema.find_folder("source"))


def latest_first(view: View) -> list[Entity]:
    return view.select("1 ORDER BY e.time DESC")


def with_id(view: View, entity_id: str) -> list[Entity]:
    """One entity, or its parts for several audiences."""
    return view.select("e.id = ?", entity_id)


def naming_others(view: View) -> list[Entity]:
    """The entities whose text links to something by name."""
    return view.select("e.number IN (SELECT entity FROM edges WHERE basis = ?)", NAMED)


def stating(view: View, relations: Sequence[str]) -> list[Entity]:
    """The entities that have an edge of one of these relations which was not inferred."""
    marks = ", ".join("?" for _ in relations)
    clause = f"e.number IN (SELECT entity FROM edges WHERE relation IN ({marks}) AND origin != ?)"
    return view.select(clause, *relations, INFERRED)


def promoted_to(view: View, ref: str) -> list[Statement]:
    """The facts that became this decision, commitment or event."""
    return statements.select(view, "s.became = ?", ref)


def corrected_twice(view: View) -> list[str]:
    """The references of the statements that have two different corrections."""
    sql = f"SELECT old FROM {_verdicts(view)} AND verdict = ? GROUP BY old HAVING count(DISTINCT new) > 1"
    return sorted(view.db.column(sql, CORRECTS))


def doubtfully_judged(view: View) -> list[str]:
    """The references of the newer ends of the verdicts that were not confident."""
    return view.db.column(f"SELECT new FROM {_verdicts(view)} AND v.confidence < ?", CONFIDENT)


def _verdicts(view: View) -> str:
    return f"verdicts v CROSS JOIN entities e ON e.number = v.entity WHERE {view.sees()}"
