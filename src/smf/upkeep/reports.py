"""`smf inspect`: each report is a function of one request, and changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from smf.browse.entities import listed
from smf.domain.entities import LINKED, WITHDRAWN, Entity
from smf.domain.errors import BadInput
from smf.domain.levels import ALL_SCOPES
from smf.domain.names import one_line
from smf.domain.results import Edge
from smf.index.graph import mentions
from smf.index.names import resolve
from smf.index.view import Located, View
from smf.upkeep import audit, clusters, network, stages
from smf.upkeep.importance import importance
from smf.upkeep.results import COLD, ZONES, Report, Scored, Shared, Strength
from smf.upkeep.settings import tuning_of
from smf.upkeep.traces import Traces
from smf.upkeep.zones import Zones
from smf.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Asked:
    report: str
    workspace: Workspace
    subject: str
    limit: int
    zone: str | None

    def first(self, items: Sequence[object], **figures: float) -> Report:
        return Report(self.report, tuple(items[: self.limit]), len(items), figures)


def inspect(workspace: Workspace, report: str, subject: str | None, limit: int, zone: str | None) -> Report:
    if report not in REPORTS:
        raise BadInput(f"{one_line(report, 40)!r} is not a report.", f"Use one of: {', '.join(REPORTS)}.")
    if limit < 1:
        raise BadInput(f"A report cannot have {limit} lines.", "Ask for 1 or more.")
    if report in _NEED_A_SUBJECT and not subject:
        raise BadInput(f"The {report} report is about one entity.", f"Name it: smf inspect {report} REF")
    if subject is not None and report not in (*_NEED_A_SUBJECT, "communities"):
        raise BadInput(
            f"The {report} report is about the whole memory.", f"Leave {one_line(subject, 40)!r} out."
        )
    if zone is not None and (zone not in ZONES or report != "ranked"):
        raise BadInput("A zone narrows the ranked report only.", f"Use it with one of: {', '.join(ZONES)}.")
    return REPORTS[report](Asked(report, workspace, subject or "", limit, zone))


def _orphans(asked: Asked) -> Report:
    graph = network.load(asked.workspace)
    alone = sorted(
        (entity for n, entity in graph.entities.items() if not graph.links[n]), key=lambda e: e.ref
    )
    return asked.first([listed(entity) for entity in alone], entities=len(graph.entities))


def _dangling(asked: Asked) -> Report:
    found = {link for links in network.load(asked.workspace).dangling.values() for link in links}
    return asked.first(sorted(found, key=lambda link: (link.source, link.relation, link.target)))


def _backlinks(asked: Asked) -> Report:
    def read(view: View) -> list[Edge]:
        entity = resolve(view, asked.subject)
        rows = mentions(view, entity)
        own = {(row.relation, row.entity.ref) for row in rows if row.outgoing and row.basis != LINKED}
        # A bare link whose edge the entity asserts itself is only the mirror of that edge.
        return sorted(
            {
                (row.entity.ref, row.relation): Edge(
                    row.entity.ref,
                    view.schema.inverse(row.relation),
                    entity.ref,
                    entity.title,
                    row.origin,
                    row.confidence,
                )
                for row in rows
                if not row.outgoing
                and row.basis != WITHDRAWN
                and not (row.basis == LINKED and (row.relation, row.entity.ref) in own)
            }.values(),
            key=lambda edge: (edge.relation, edge.source),
        )

    return asked.first(asked.workspace.read(read, ALL_SCOPES))


def _similar(asked: Asked) -> Report:
    return asked.first(
        asked.workspace.read(lambda view: clusters.similar(view, resolve(view, asked.subject)), ALL_SCOPES)
    )


def _summary(asked: Asked) -> Report:
    return asked.first(
        asked.workspace.read(lambda view: clusters.summary(view, resolve(view, asked.subject)), ALL_SCOPES)
    )


def _important(asked: Asked) -> Report:
    graph, schema = network.load(asked.workspace), asked.workspace.store.schema
    scores = [
        Scored(graph.entities[number].ref, graph.entities[number].title, score)
        for members in graph.by_circle().values()
        for number, score in reversed(importance(graph, schema, members).items())
    ]
    return asked.first(sorted(scores, key=lambda one: -one.score))


def _ranked(asked: Asked) -> Report:
    every = sorted(_strengths(asked.workspace), key=lambda one: (-one.activation, one.ref))
    counts = {zone: sum(one.zone == zone for one in every) for zone in ZONES}
    return asked.first([one for one in every if asked.zone in (None, one.zone)], **counts)


def _fading(asked: Asked) -> Report:
    every = _strengths(asked.workspace)
    fading = sorted((one for one in every if one.cold_on), key=lambda one: (one.cold_on, one.ref))
    return asked.first(fading, cold=sum(one.zone == COLD for one in every))


def _strengths(workspace: Workspace) -> list[Strength]:
    """Of every entity but the periods, and of each passage that this person has used."""

    def memories(view: View) -> list[Located | Entity]:
        entities = (
            entity for entity in view.entities() if view.schema.role_of(entity.address.type) != "period"
        )
        used = (mark.find(view) for mark in Traces(workspace).every() if mark.passage)
        return [*entities, *filter(None, used)]

    return list(
        network.each(
            workspace, workspace.read(memories, ALL_SCOPES), lambda view: Zones(workspace, view).strength
        )
    )


def _cross_project(asked: Asked) -> Report:
    """What is linked from several scopes. A person or topic that is kept once in each counts as one."""
    graph = network.load(asked.workspace)
    scopes: dict[tuple[str, str], set[str]] = {}
    for number, entity in graph.entities.items():
        if asked.workspace.store.schema.role_of(entity.address.type) != "period":
            near = (graph.entities[other].scope for other in graph.links[number] if other in graph.entities)
            scopes.setdefault((entity.ref, entity.title), set()).update(filter(None, (entity.scope, *near)))
    shared = [Shared(*named, tuple(sorted(found))) for named, found in scopes.items() if len(found) > 1]
    return asked.first(sorted(shared, key=lambda one: (-len(one.scopes), one.ref)))


def _communities(asked: Asked) -> Report:
    return asked.workspace.read(
        partial(clusters.report, subject=asked.subject, limit=asked.limit), ALL_SCOPES
    )


def _warmth_audit(asked: Asked) -> Report:
    return asked.workspace.read(
        lambda view: audit.report(Traces(asked.workspace), view, asked.limit), ALL_SCOPES
    )


def _stages(asked: Asked) -> Report:
    with asked.workspace.alone():
        return stages.report(Traces(asked.workspace), tuning_of(asked.workspace.store.settings))


_NEED_A_SUBJECT = ("backlinks", "similar", "summary")
REPORTS: dict[str, Callable[[Asked], Report]] = {
    "orphans": _orphans,
    "dangling": _dangling,
    "backlinks": _backlinks,
    "similar": _similar,
    "summary": _summary,
    "important": _important,
    "ranked": _ranked,
    "fading": _fading,
    "cross-project": _cross_project,
    "communities": _communities,
    "warmth-audit": _warmth_audit,
    "stages": _stages,
}
