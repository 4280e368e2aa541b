"""What the memory has been about of late, from a bounded number of its latest entities."""

from collections import Counter

from smf.domain.entities import Entity
from smf.domain.names import name_key
from smf.index.view import View

_LATEST_OF_EACH_TYPE = 1_000


def topics(view: View, limit: int) -> list[tuple[Entity, str | None]]:
    """Those with a text of their own first, then the most linked; each with the time of its latest link."""
    links, latest = _links_to_topics(view)
    chosen: dict[Entity, bool] = {}
    for type_name in view.schema.folders("topic"):
        for derived in (True, False):
            found = view.select(
                "e.type = ? AND e.derived = ? ORDER BY e.audience, e.slug LIMIT ?", type_name, derived, limit
            )
            chosen |= dict.fromkeys(found, derived)
    for ref, _ in links.most_common(limit):
        for topic in view.named(ref):
            chosen[topic] = view.db.value("SELECT derived FROM entities WHERE number = ?", topic.number)
    ranked = sorted(
        chosen, key=lambda topic: (chosen[topic], -links[name_key(topic.ref)], topic.address.slug)
    )
    return [(topic, latest.get(name_key(topic.ref))) for topic in ranked[:limit]]


def _links_to_topics(view: View) -> tuple[Counter[str], dict[str, str]]:
    links: Counter[str] = Counter()
    latest: dict[str, str] = {}
    folders = view.schema.folders("topic")
    to_a_topic = " OR ".join(["target GLOB ?"] * len(folders)) or "0"
    for type_name in view.schema.types:
        for target, count, time in view.db.rows(
            "SELECT target, count(*), max(time) FROM (SELECT number, time FROM entities e "
            f"WHERE type = ? AND {view.sees()} ORDER BY time DESC LIMIT ?) "
            f"CROSS JOIN edges ON entity = number WHERE {to_a_topic} GROUP BY target",
            *(type_name, _LATEST_OF_EACH_TYPE, *(f"{folder}/*" for folder in folders)),
        ):
            links[target] += count
            if time:
                latest[target] = max(time, latest.get(target, time))
    return links, latest
