"""The names by which running text can mention an entity or a speaker."""

import json
import re
from collections.abc import Collection, Iterable

from smf.domain.entities import Node
from smf.domain.names import name_key
from smf.domain.passages import USER
from smf.index.database import Database
from smf.index.limits import Limits
from smf.index.terms import words_of

LONGEST_PHRASE = 8
"""In words. A longer title is known by its beginning."""
MOST_BEARERS = 6
"""A title that more entities bear, such as `Weekly notes`, singles none out."""
_ASIDE = re.compile(r"\s*\([^()]*\)\s*$")


def spoken_words(name: str) -> list[str]:
    """Without a closing aside, as in `Mercury (planet)` or `Ada Byron (Engineering)`."""
    return [word.lower() for word in words_of(_ASIDE.sub("", name[:400]) or name[:400])]


def users(db: Database, circles: frozenset[int] | None) -> list[str]:
    """Everyone who speaks in a visible transcript that has a `user`."""
    theirs = f"SELECT entity FROM speakers WHERE name = ? AND {Limits(circles).sql()}"
    return db.column(f"SELECT DISTINCT name FROM speakers WHERE entity IN ({theirs})", USER)


def put_mentions(db: Database, entity: int, circle: int, node: Node) -> None:
    drop_mentions(db, entity)
    phrases = {
        " ".join(spoken_words(name)[:LONGEST_PHRASE]) for name in (node.meta.title, *node.meta.aliases)
    }
    db.run_many("INSERT INTO titles VALUES (?, ?)", ((phrase, entity) for phrase in phrases if phrase))
    speakers = {passage.speaker for passage in node.passages} | set(node.users().values())
    for name in set(map(name_key, filter(None, speakers))):
        db.run("INSERT INTO speakers VALUES (?, ?, ?)", name, circle, entity)
        db.run_many(
            "INSERT OR IGNORE INTO speaker_words VALUES (?, ?)", ((w, name) for w in spoken_words(name))
        )


def drop_mentions(db: Database, entity: int) -> None:
    db.run("DELETE FROM titles WHERE entity = ?", entity)
    names = db.column("SELECT name FROM speakers WHERE entity = ?", entity)
    db.run("DELETE FROM speakers WHERE entity = ?", entity)
    for name in names:
        if not db.rows("SELECT 1 FROM speakers WHERE name = ? LIMIT 1", name):
            words = ((word, name) for word in spoken_words(name))
            db.run_many("DELETE FROM speaker_words WHERE word = ? AND name = ?", words)


def beginning_titles(db: Database, words: Collection[str]) -> set[str]:
    """Those of the words that some title begins with, whether or not the reader sees it."""
    begins = "SELECT 1 FROM titles WHERE phrase >= value AND phrase < value || '!'"
    return set(db.column(f"SELECT value FROM json_each(?) WHERE EXISTS ({begins})", json.dumps(list(words))))


def bearers(db: Database, circles: frozenset[int] | None, phrases: Collection[str]) -> dict[str, list[int]]:
    """The visible entities that each phrase is the title of."""
    known = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM titles WHERE phrase = value)"
    select = (
        "SELECT entity FROM titles CROSS JOIN entities ON number = entity "
        f"WHERE phrase = ? AND {Limits(circles).sql()} LIMIT {MOST_BEARERS + 1}"
    )
    found = {phrase: db.column(select, phrase) for phrase in db.column(known, json.dumps(list(phrases)))}
    return {phrase: entities for phrase, entities in found.items() if 0 < len(entities) <= MOST_BEARERS}


def speakers_called(db: Database, circles: frozenset[int] | None, words: Iterable[str]) -> list[str]:
    """The visible speakers whose name holds any of the lower-cased words."""
    return db.column(
        "SELECT DISTINCT name FROM speaker_words w WHERE word IN (SELECT value FROM json_each(?)) "
        f"AND EXISTS (SELECT 1 FROM speakers s WHERE s.name = w.name AND {Limits(circles).sql()}) "
        "ORDER BY name",
        json.dumps(list(words)),
    )
