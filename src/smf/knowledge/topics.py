"""Linking statements to what they are about. A name earns a folder by recurring, never by one mention."""

from smf.domain.entities import Entity
from smf.domain.facts import FACT
from smf.domain.levels import rank
from smf.domain.names import name_key
from smf.domain.passages import INFERRED
from smf.domain.statements import Statement
from smf.knowledge.nearest import Nearest
from smf.workspace import naming
from smf.workspace.draft import ABOUT, Draft

_SOURCES_WITH_A_DECISION = 2
_SOURCES_WITH_FACTS_ALONE = 3


def link_topics(draft: Draft, nearest: Nearest, statement: Statement) -> None:
    """The statement has been added to `nearest` already."""
    for name in statement.topics:
        if known := _known(draft, name, statement.entity):
            _link(draft, statement, known)
            continue
        tellings = [each for each in nearest.naming(name) if _counts(each, name, statement.entity)]
        if _recurs(tellings) and (topic := naming.mention(draft, "topic", name, statement.entity)):
            for telling in tellings:
                _link(draft, telling, topic)


def _known(draft: Draft, name: str, source: Entity) -> Entity | None:
    folders = (*draft.schema.folders("topic"), *draft.schema.folders("who"))
    return next(filter(None, (naming.find_named(draft, folder, name, source) for folder in folders)), None)


def _counts(telling: Statement, name: str, source: Entity) -> bool:
    """What is said in a more protected place must not be what gives a name its folder."""
    is_topic = name_key(name) in map(name_key, telling.topics)
    return is_topic and rank(telling.entity.level) <= rank(source.level)


def _recurs(tellings: list[Statement]) -> bool:
    sources = {each.evidence[0].partition("#")[0] for each in tellings if each.evidence}
    only_facts = all(each.kind == FACT for each in tellings)
    return len(sources) >= (_SOURCES_WITH_FACTS_ALONE if only_facts else _SOURCES_WITH_A_DECISION)


def _link(draft: Draft, statement: Statement, topic: Entity) -> None:
    if statement.entity.ref != topic.ref and not statement.entity.single_file:
        draft.link(statement.entity, ABOUT, topic, INFERRED, statement.confidence)
