"""What a query asks for: its mode, terms, people, period and exact phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

from smf.domain.errors import BadInput
from smf.domain.names import well_formed
from smf.index.signals import Trait
from smf.index.terms import grammar_words, terms_of, terms_of_word, words_of
from smf.index.view import View
from smf.index.words import Lexicon
from smf.recall.modes import TEMPORAL, Mode, data_file, detect_mode, mode_named, patterns_found
from smf.recall.people import Person, find_people
from smf.recall.periods import Period, find_period

LONGEST_QUERY = 2_000
"""In characters. Of a longer one, such as a prompt with a log pasted in, both ends are read."""
MOST_TERMS = 32
MINOR = 0.3
"""The weight of a word that may not be meant as a subject."""
_MOST_PHRASES = 4
_QUOTED = re.compile(r'["“`]([^"”`\n]{2,200})["”`]')
_IDENTIFIER = re.compile(r"\w+(?:(?:[-./:@#]|::|->)\w+)+|\w+_\w+")


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    mode: Mode
    words: tuple[str, ...]
    sequence: tuple[str, ...]
    """Its terms in order, repeats included."""
    terms: dict[str, float]
    """Each with its weight, which does not yet take in how rare it is."""
    people: tuple[Person, ...]
    period: Period | None
    phrases: tuple[str, ...]
    """Identifiers and quotations."""
    wants: int
    """The traits that an answer is likely to have."""
    meaning: str
    """For the embedding model: as the person asked about would put it, and without the date."""

    @property
    def subject(self) -> list[str]:
        """Empty for a query that only asks what someone said, or what happened on a day."""
        return [term for term, weight in self.terms.items() if weight == 1]

    @property
    def speakers(self) -> frozenset[int]:
        return frozenset().union(*(person.speakers for person in self.people))


def analyse(text: str, view: View, lexicon: Lexicon, today: date, mode: str | None = None) -> Query:
    text = _bounded(text)
    lowered, words = text.lower(), words_of(text)
    chosen = mode_named(mode) if mode is not None else detect_mode(lowered)
    people, period = find_people(view, words), find_period(lowered, today)
    names = {word for person in people if person.is_certain for word in person.words}
    content = [word for word in words if word not in names and not _is_grammar(word)]
    if not content:
        content = [word for word in words if word in names] or ([] if period else words)
    sequence = [term for word in content for term in terms_of_word(word)]
    doubtful = [period.words] if period else []
    minor = _framing().union(terms_of(" ".join([*doubtful, *(person.name for person in people)])))
    if not (people or period) and minor.issuperset(sequence):
        minor = frozenset()
    terms = {term: MINOR if term in minor else 1.0 for term in _rarest(sequence, lexicon)}
    wants = sum(Trait[name] for name in patterns_found("wants", lowered))
    wants = wants & ~Trait.NUMBER | Trait.TIME if chosen.name == TEMPORAL else wants
    meaning = _meaning(lowered, people, period)
    return Query(
        text,
        chosen,
        tuple(words),
        tuple(sequence),
        terms,
        tuple(people),
        period,
        _phrases(text),
        wants,
        meaning,
    )


def _bounded(text: str) -> str:
    if not text.strip():
        raise BadInput("The query is empty.", "Give a question, or a few words.")
    if len(text) > LONGEST_QUERY:
        text = f"{text[: LONGEST_QUERY // 2]} {text[-LONGEST_QUERY // 2 :]}"
    return " ".join(well_formed(text).split())


def _is_grammar(word: str) -> bool:
    """`IT` and `US` are not."""
    return word.lower() in grammar_words() and not (word.isupper() and 1 < len(word) < 4)


def _rarest(sequence: Sequence[str], lexicon: Lexicon) -> list[str]:
    terms = list(dict.fromkeys(sequence))
    if len(terms) > MOST_TERMS:
        kept = sorted(terms, key=lambda term: lexicon.frequency(term) or lexicon.size + 1)[:MOST_TERMS]
        return [term for term in terms if term in kept]
    return terms


def _phrases(text: str) -> tuple[str, ...]:
    # A hyphen between plain words, as in "follow-up", makes no identifier.
    identifiers = [found for found in _IDENTIFIER.findall(text) if not found.replace("-", "").isalpha()]
    phrases = (phrase for phrase in [*_QUOTED.findall(text), *identifiers] if terms_of(phrase))
    return tuple(dict.fromkeys(phrases))[:_MOST_PHRASES]


def _meaning(lowered: str, people: Sequence[Person], period: Period | None) -> str:
    """People say "my team", not "Ada's team", and a name in the query pulls its vector towards greetings."""
    meaning = lowered.replace(period.words, " ") if period else lowered
    for person in people:
        name = r"\W+".join(re.escape(word.lower()) for word in person.words)
        meaning = re.sub(rf"\b{name}\b(['’]s\b)?", lambda match: "my" if match[1] else "i", meaning)
    return " ".join(meaning.split()) or lowered


@cache
def _framing() -> frozenset[str]:
    return frozenset(terms_of(data_file("wording.toml")["framing"]))
