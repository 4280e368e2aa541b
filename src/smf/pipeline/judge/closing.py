"""Whether a later promise, or a report of finished work, is about a given promise."""

import re
from collections.abc import Sequence
from itertools import dropwhile, product, takewhile

from smf.domain.times import instant
from smf.pipeline.extract.cues import cue, grouped, listed
from smf.pipeline.extract.words import WORD, content_words, lowered, stem, verb_of
from smf.pipeline.judge.gist import gist_of
from smf.pipeline.judge.matter import phrases
from smf.pipeline.judge.statements import Judgement, Statement
from smf.pipeline.judge.values import Words, split_values

_PUT_OFF_SECONDS = 21 * 24 * 3600
_CARRIED_SECONDS = 62 * 24 * 3600


def closes(completion: Statement, commitment: Statement) -> float:
    """How surely, from 0 to 1; from `CONFIDENT` up the commitment can be closed."""
    if completion.time and commitment.time and _is_earlier(completion.time, commitment.time):
        return 0.0
    if completion.text == commitment.text:
        return 0.9 if _by_another(completion, commitment) else 0.95
    people = frozenset(lowered(" ".join((*completion.by, *commitment.by))).split())
    did, done = _work(completion.text, people)
    to_do, promised = _work(commitment.text, people)
    shared = done & promised
    if not shared or _other_values(_without_when(completion), _without_when(commitment)):
        return 0.0
    share = len(shared) / len(promised)
    if (done - shared) & _named_first(completion.text) and promised - shared:
        # "The weekly sales report" is not "the weekly audit report".
        score = 0.45
    elif done - shared and promised - shared:
        is_alike = len(shared) >= 2 and share >= 0.5 and not _rival_names(completion, commitment, shared)
        score = 0.75 if is_alike else 0.45
    else:
        score = 0.9 if share >= 0.5 or len(shared) >= 2 else 0.7 if did and to_do else 0.45
    if (head := _head(commitment.text, promised)) and head not in done:
        score = min(score, 0.55)
    is_other_work = not _same_work(did, to_do) or (to_do and not did and len(done) > 3 * len(shared))
    if is_other_work and to_do not in done:
        score -= 0.3
    if _by_another(completion, commitment) and (
        len(shared) < 2 or cue("change.oneself").match(lowered(completion.text))
    ):
        score -= 0.25
    return round(max(score, 0.0), 2)


def promised_again(new: Statement, old: Statement) -> Judgement | None:
    """The same task for the same people. With another date it is another promise, unless it is put off."""
    if not _same_people(new.by, old.by) or (new.to and old.to and not _same_people([new.to], [old.to])):
        return None
    people = frozenset(lowered(" ".join((*new.by, *old.by))).split())
    (verb, things), (old_verb, old_things) = (_work(one.text, people) for one in (new, old))
    if not things or things != old_things or (verb and old_verb and verb != old_verb):
        return None
    apart = abs(instant(new.time) - instant(old.time)) if new.time and old.time else 0
    if new.due and old.due and new.due[:10] != old.due[:10]:
        is_put_off = gist_of(new).changed and not gist_of(new).adds and apart <= _PUT_OFF_SECONDS
        is_same = not _other_values(_without_when(new), _without_when(old))
        return Judgement("revises", 0.75) if is_put_off and is_same else None
    if _other_values(new.text, old.text):
        return None
    return Judgement("duplicates", 0.9) if apart <= _CARRIED_SECONDS else None


def _same_people(some: Sequence[str], others: Sequence[str]) -> bool:
    """Tom may be Tom Berg, but Tom Lee is not."""
    one, other = ([set(lowered(name).split()) for name in sorted(names)] for names in (some, others))
    return len(one) == len(other) and all(a <= b or b <= a for a, b in zip(one, other, strict=True))


def _by_another(completion: Statement, commitment: Statement) -> bool:
    pairs = product(completion.by, commitment.by)
    return bool(completion.by and commitment.by) and not any(_same_people([a], [b]) for a, b in pairs)


def _other_values(one: str, other: str) -> bool:
    """The rent for May is not the rent for June."""
    mine, theirs = (
        split_values(text, lowered(text))[0]
        | {"month": frozenset(match[0][:3] for match in cue("dates.month").finditer(lowered(text)))}
        for text in (one, other)
    )
    return any(mine[kind] and theirs.get(kind) and mine[kind] != theirs[kind] for kind in mine)


def _without_when(statement: Statement) -> str:
    """When a thing is due, or was done, does not say which thing it is."""
    lead = r"\b(?:by|before|on|until|to|due|in|within|at|next|this):? (?:the )?"
    when = "|".join(cue(f"change.{kind}").pattern for kind in ("date", "weekday", "clock"))
    return re.sub(f"(?i){lead}(?:{when})", " ", statement.text)


def _named_first(text: str) -> Words:
    """The words for what a report says was done, without whatever it goes on to say."""
    return frozenset(word for phrase in phrases(lowered(re.split("[,;(]", text)[0]))[:1] for word in phrase)


def _same_work(one: str | None, other: str | None) -> bool:
    kinds = grouped("change.work")
    return not (one and other) or kinds.get(one, one) == kinds.get(other, other)


def _is_earlier(one: str, other: str) -> bool:
    return one[:10] < other[:10] if 10 in (len(one), len(other)) else instant(one) < instant(other)


def _work(text: str, people: Words) -> tuple[str | None, Words]:
    """The verb of a task, unless any work could be called that, and the words for what it acts on."""
    lower = lowered(text)
    words = content_words(cue("change.when").sub(" ", split_values(text, lower)[1]))
    words = [word for word in words if word not in people and word not in listed("words.calendar")]
    verbs = [
        word for word in words[:1] + words[-1:] + words[1:2] if verb_of(word) in listed("words.task_verbs")
    ]
    told = [word for word in verbs if word != verb_of(word) and not word.endswith("s")]
    first = next(
        iter(told or [word for word in verbs if words[0] == word and not lower.startswith("the ")]), None
    )
    verb = verb_of(first) if first else None
    if first:
        words.remove(first)
    things = frozenset(map(stem, words)) - listed("change.generic_work")
    return None if verb in listed("change.generic_work") else verb, things


def _head(text: str, things: Words) -> str | None:
    """The last word of the first run of things: the "plan" of "the migration plan for Acme"."""
    words = dropwhile(lambda word: word not in things, map(stem, WORD.findall(lowered(text))))
    return next(reversed(list(takewhile(things.__contains__, words))), None)


def _rival_names(completion: Statement, commitment: Statement, shared: Words) -> bool:
    def own(text: str) -> set[str]:
        marked = (word for word in text.split()[1:] if word[0].isupper() or any(map(str.isdigit, word)))
        found = {stem(word) for word in content_words(lowered(" ".join(marked)))}
        return found - shared - (listed("words.calendar") - listed("change.periods"))

    return bool(own(completion.text) and own(commitment.text))
