"""A statement reduced to what can be compared: its words, values, subject and attribute."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from smf.extract.clauses import Clause, read_clause
from smf.extract.cues import cue, grouped, listed, shape
from smf.extract.facts import clause_spans
from smf.extract.judge.matter import marks_in, moving, phrases, plain_names, saying, wording
from smf.extract.judge.slots import Slot, slot_of
from smf.extract.judge.statements import Statement
from smf.extract.judge.values import Values, Words, key_words, split_values
from smf.extract.words import WORD, content_words, is_common, lowered, stem, stem_groups

_LONGEST = 600
_MOST_SEARCH_WORDS = 24
_NUMBERED = re.compile(r"\bno(?:\d|q\d)\S*")
_CLAUSE_OPENS = re.compile(r"[,;:] | (?:so|that|but) ")
_IN_PLACE = re.compile(
    r"\b(?:instead|rather than|in place of|in favou?r|replac\w+|supersedes?|from .+ to|to .+ from)\b"
)
_WITHIN_A_NUMBER = re.compile(r"(?<=\d)[,:]\d")
_STAMPED = re.compile(r"\[\d\d:\d\d")
_PURPOSE = re.compile(r" (?:for|as) (?!now\b)")


@dataclass(frozen=True, slots=True)
class Gist:
    lower: str
    words: Words
    """What it affirms, without values and without words for choosing or changing."""
    marks: Words
    """The same, and every other word that could tell it from a like statement."""
    phrases: tuple[tuple[str, ...], ...]
    wording: Words
    """All its words but the values."""
    given_up: Words
    values: Values
    values_given_up: Values
    names: Words
    subject: Words | None
    verb: str | None
    slots: tuple[Slot, ...]
    purpose: Words
    """What a choice is for."""
    person: str | None
    """The speaker, when it is about them."""
    changed: bool
    replaces: bool
    """True when it puts something in the place of what it gives up."""
    adds: bool
    negated: bool
    episode: bool
    """True when it tells of one occasion, which another occasion does not undo."""

    @property
    def denies(self) -> bool:
        return self.negated or bool(self.given_up and not self.replaces)


def search_words(statement: Statement) -> list[str]:
    """Words, as written, that a statement on the same matter is likely to hold."""
    lower = lowered(statement.text[:_LONGEST])
    words = [word.removesuffix("'s") for word in content_words(lower)]
    gist = gist_of(statement)
    rivals, single = stem_groups("change.rivals"), grouped("change.single")
    kinds = {rivals[word] for word in gist.words if word in rivals}
    attributes = {slot.attribute for slot in gist.slots}
    related = [word for word in grouped("change.rivals") if rivals[stem(word)] in kinds]
    related += [
        form.partition(":")[0] for form, name in single.items() if name in attributes and form[:3] != "be:"
    ]
    telling = [word for word in words if stem(word) not in listed("change.framing")] or words
    return list(dict.fromkeys([*telling[:_MOST_SEARCH_WORDS], *related]))


@lru_cache(maxsize=20_000)
def gist_of(statement: Statement) -> Gist:
    text = statement.text[:_LONGEST]
    lower = lowered(text)
    kept, turned_from = _split_given_up(lower)
    values, rest = split_values(text, kept)
    former, abandoned = split_values(turned_from, turned_from)
    words = key_words(rest)
    names = _names(text, lower, rest) & marks_in(rest)
    speaker = statement.by[0] if statement.by else ""
    clauses = [clause for start, end in clause_spans(lower) if (clause := read_clause(lower[start:end]))]
    main = (
        clauses[-1]
        if clauses and cue("facts.leaning").search(clauses[-1].rest)
        else next(iter(clauses), None)
    )
    subject = _subject(main, speaker) if main else None
    parts = phrases(moving("to|from|until|$").sub(" ", rest) if moving().search(lower) else rest)
    only_denies = cue("facts.negation").search(lower) and words <= (subject or frozenset())
    only_denies = only_denies and not (values and former)
    lasts = cue("change.running_total").search(lower) or (
        main and (cue("change.changed").match(f"{main.form} {main.rest}") or moving().match(main.rest))
    )
    return Gist(
        lower=lower,
        words=words,
        marks=plain_names(text, rest).union(*parts),
        phrases=parts,
        wording=wording(rest),
        given_up=marks_in(abandoned).difference(*parts),
        values=values,
        values_given_up=former,
        names=names,
        subject=subject,
        verb=main.verb if main else None,
        slots=tuple(
            _own(slot, speaker) for one in clauses if (slot := slot_of(one, _subject(one, speaker), names))
        ),
        purpose=key_words("".join(_PURPOSE.split(rest, 1)[1:])),
        person=speaker if statement.kind != "decision" and cue("change.oneself").search(lower) else None,
        changed=bool(saying("announcing").search(lower) or moving().search(lower)),
        replaces=bool(_IN_PLACE.search(lower)),
        adds=bool(cue("change.adding").search(lower)),
        negated=statement.stance == "negated" or bool(only_denies),
        episode=statement.kind == "event"
        or bool(_STAMPED.search(lower))
        or bool(main and main.past and not lasts and statement.kind == "fact"),
    )


def _own(slot: Slot, speaker: str) -> Slot:
    return replace(slot, subject=slot.subject - {"my"} | _oneself(speaker)) if "my" in slot.subject else slot


def _oneself(speaker: str) -> Words:
    return frozenset(map(stem, lowered(speaker).split()[:1] or ["i"]))


def _split_given_up(lower: str) -> tuple[str, str]:
    """Blank what a statement turns away from, as in "instead of X", and return it apart."""
    given_up = []
    if (passive := cue("change.called_off").search(lower)) and not cue("change.one_occasion").search(lower):
        start = max((mark.end() for mark in _CLAUSE_OPENS.finditer(lower, 0, passive.start())), default=0)
        given_up.append(lower[start : passive.start()])
        lower = lower[:start] + " " * (passive.end() - start) + lower[passive.end() :]
    for mark in cue("change.giving_up").finditer(lower):
        stops = (stop.start() for stop in shape("change.given_up_ends").finditer(lower, mark.end() + 1))
        end = next((stop for stop in stops if not _WITHIN_A_NUMBER.match(lower, stop)), len(lower))
        start = mark.end() - len("from") if mark[0].endswith(" from") else mark.start()
        given_up.append(lower[mark.end() : end])
        lower = lower[:start] + " " * (end - start) + lower[end:]
    return lower, " ".join(given_up)


def _names(text: str, lower: str, without_values: str) -> Words:
    capitals = (
        match[0]
        for match in WORD.finditer(lower)
        if text[match.start() : match.end()] != match[0] and (match.start() or not is_common(match[0]))
    )
    return marks_in(" ".join([*capitals, *_NUMBERED.findall(without_values)]))


def _subject(clause: Clause, speaker: str) -> Words:
    first = clause.subject.partition(" ")[0]
    words = key_words(split_values(clause.subject, clause.subject)[1])
    if first in ("i", "my"):
        return words | _oneself(speaker)
    return words or frozenset({clause.subject.removeprefix("the ").removeprefix("our ")})
