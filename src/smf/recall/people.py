"""Find the speakers whom a query names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from smf.domain.names import name_key
from smf.domain.passages import ASSISTANT, USER
from smf.index.names import speakers_called, users
from smf.index.signals import speaker_hash
from smf.index.terms import grammar_words, spoken_words
from smf.index.view import View

# In an agent's transcript these are roles, and in a query ordinary words.
_ROLES = (USER, ASSISTANT)
_MOST_NAMESAKES = 8


@dataclass(frozen=True, slots=True)
class Person:
    words: tuple[str, ...]
    """As the query has them."""
    speakers: frozenset[int]
    """Every name that they speak under, and those of anyone else who could be meant."""

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def is_certain(self) -> bool:
        """Without a capital, `mark` or `marketing` may be meant as a word."""
        return not self.words[0].islower()


def find_people(view: View, words: Sequence[str]) -> list[Person]:
    lowered = [word.lower() for word in words]
    names = [name for name in speakers_called(view, set(lowered)) if name not in _ROLES]
    meant: dict[tuple[int, int], list[tuple[bool, str]]] = {}
    for name in names:
        spoken = spoken_words(name)
        for start, end, from_first in _runs(lowered, spoken):
            if _could_be_name(words, start, end, from_first, whole=end - start == len(spoken)):
                meant.setdefault((start, end), []).append((end - start == len(spoken), name))
    people: dict[str, Person] = {}
    taken: set[int] = set()
    for start, end in sorted(meant, key=lambda run: (run[0] - run[1], run[0])):
        exact = [name for whole, name in meant[start, end] if whole]
        bearers = exact or [name for _, name in meant[start, end]]
        if taken.isdisjoint(range(start, end)) and len(bearers) <= _MOST_NAMESAKES:
            taken.update(range(start, end))
            speakers = frozenset().union(*(speakers_for(view, name) for name in bearers))
            people.setdefault(" ".join(lowered[start:end]), Person(tuple(words[start:end]), speakers))
    return list(people.values())


def speakers_for(view: View, name: str) -> frozenset[int]:
    """A name, and the other names of the person who bears it."""
    names = {name}
    if who := view.schema.find_folder("who"):
        for actor in view.named(name, who):
            names.update(view.db.column("SELECT key FROM names WHERE entity = ?", actor.number))
    return frozenset(map(speaker_hash, names))


def speakers_meant(view: View, typed: str) -> frozenset[int]:
    """For a filter: a whole name, an alias, a reference, or failing those a part of a name."""
    if name_key(typed) == USER:
        return frozenset(speaker_hash(name) for name in users(view) if name != ASSISTANT)
    words = spoken_words(typed)
    partly = [n for n in speakers_called(view, words) if {*words} <= {*spoken_words(n)}]
    names = [typed] if name_key(typed) in partly else [typed, *partly]
    return frozenset().union(*(speakers_for(view, name) for name in names))


def _runs(query: Sequence[str], name: Sequence[str]) -> Iterator[tuple[int, int, bool]]:
    """Where the query repeats words of the name in order, and whether it does from the name's first."""
    for start, word in enumerate(query):
        if word in name:
            offset, length = name.index(word), 1
            while (
                query[start + length : start + length + 1]
                == name[offset + length : offset + length + 1]
                != []
            ):
                length += 1
            yield start, start + length, offset == 0


def _could_be_name(words: Sequence[str], start: int, end: int, from_first: bool, *, whole: bool) -> bool:
    run = words[start:end]
    if all(word.lower() in grammar_words() for word in run):
        return from_first and start > 0 and run[0].istitle() and len(run[0]) > 2
    if whole:
        return True
    if run[0].islower():
        return from_first and not any(word.istitle() and word != "I" for word in words[1:])
    # "Ada Byron" is not the speaker Ada Lovelace.
    beside = [*words[max(start - 1, 1) : start], *words[end : end + 1]]
    return not any(word.istitle() and word != "I" for word in beside) or len(run) > 1
