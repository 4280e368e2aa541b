"""The ways in which a later statement can say otherwise than an earlier one."""

from smf.pipeline.extract.cues import cue, listed
from smf.pipeline.extract.words import lowered, stem_groups
from smf.pipeline.judge.gist import Gist
from smf.pipeline.judge.statements import Judgement, Statement
from smf.pipeline.judge.values import Words

_DAYS = {"weekday", "date"}


def _gives_up(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """One statement affirms what the other turns away from."""
    if not _same_subject(new, old, fresh, known) or differ(fresh.purpose, known.purpose):
        return None
    if fresh.given_up and _covers(known.words, fresh.given_up):
        context = (known.words - fresh.given_up) & fresh.words
        alone = not (known.words - fresh.given_up - (known.subject or frozenset()))
        chosen = old.kind == "decision" and not fresh.given_up <= known.purpose
        in_slot = any(slot.value & fresh.given_up for slot in known.slots)
        if known.episode and not in_slot:
            return None
        if context or alone or chosen or in_slot or (known.verb == "use" and len(known.words) <= 3):
            return Judgement("replaces", 0.85)
    if (
        known.negated
        and known.given_up
        and not fresh.episode
        and known.given_up <= fresh.words
        and not fresh.negated
    ):
        return Judgement("replaces", 0.8) if len(fresh.words - known.words - known.given_up) <= 1 else None
    if fresh.negated != known.negated and fresh.values == known.values:
        same = fresh.words | fresh.given_up == known.words | known.given_up
        return Judgement("replaces", 0.85) if same and known.words | known.given_up else None
    return None


def _fills_slot(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same subject and attribute with another value."""
    if fresh.adds or fresh.negated or known.negated:
        return None
    for one in fresh.slots:
        for other in known.slots:
            same = one.attribute == other.attribute and one.subject == other.subject
            if same and not (one.value <= other.value or other.value <= one.value):
                return Judgement("replaces", 0.85 if (one.sure and other.sure) or fresh.changed else 0.5)
    return None


def _says_otherwise_now(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same subject and verb, with "now" and a word or two exchanged."""
    if fresh.adds or fresh.negated or known.negated or fresh.episode or known.episode or not fresh.subject:
        return None
    if (fresh.subject, fresh.verb) != (known.subject, known.verb):
        return None
    if fresh.words == known.words and fresh.values == known.values and not same_order(new, old, fresh):
        return Judgement("replaces", 0.8)
    only_new, only_old = fresh.words - known.words, known.words - fresh.words
    if not (fresh.changed and 0 < len(only_new) <= 2 and 0 < len(only_old) <= 2):
        return None
    shared = fresh.words & known.words - fresh.subject - {fresh.verb}
    one_at_a_time = fresh.verb in listed("change.one_at_a_time")
    shared = shared if cue("change.nowadays").search(lowered(new.text)) else frozenset()
    return (
        Judgement("replaces", 0.75)
        if one_at_a_time or (shared and len(only_new) == len(only_old) == 1)
        else None
    )


def _changes_value(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same words around another amount, day or time."""
    differing = _differing_values(fresh, known)
    if not differing or fresh.adds or fresh.negated or known.negated:
        return None
    if new.kind != "decision" and (
        fresh.episode or (known.episode and not (fresh.changed and differing - _DAYS))
    ):
        return None
    # Nine on Mondays and eleven on Sundays are both true.
    if len(differing) > 1 and differing & _DAYS and not fresh.changed and new.kind != "decision":
        return None
    shared = fresh.words & known.words
    only_new, only_old = fresh.words - shared, known.words - shared
    if (only_new & fresh.names and only_old & known.names) or not (shared or fresh.subject == known.subject):
        return None
    # With no word in common but a verb, nothing says what is being measured.
    if (only_new or only_old) and not shared - {fresh.verb, known.verb}:
        return None
    # "£40 rather than £45" says itself which statement it means.
    if len(shared) >= 2 and any(
        fresh.values_given_up.get(kind) == known.values.get(kind, ()) for kind in differing
    ):
        return Judgement("revises", 0.85)
    counted = any(kind.startswith("number ") for kind in differing)
    if not only_new and not only_old:
        return Judgement("revises", 0.9) if shared or (fresh.subject and differing != {"number"}) else None
    if new.kind == old.kind == "fact" and fresh.subject and known.subject and fresh.subject != known.subject:
        # "The budget" and "the travel budget" may be two budgets.
        narrower = fresh.subject < known.subject or known.subject < fresh.subject
        return Judgement("revises", 0.55) if narrower and not (only_new and only_old) else None
    if not only_new or not only_old:
        return Judgement(
            "revises", 0.8 if len(shared) >= 2 or len(only_new | only_old) <= 1 or fresh.changed else 0.55
        )
    running = fresh.changed and (counted or "duration" in differing)
    if len(only_new) <= 2 and len(only_old) <= 2 and not running:
        return Judgement("revises", 0.55) if fresh.changed else None
    overlap = len(shared) / min(len(fresh.words), len(known.words))
    if (overlap >= 0.6 and (fresh.verb == known.verb or fresh.changed)) or (
        overlap >= 0.4 and running and (len(shared) >= 2 or shared & fresh.names)
    ):
        return Judgement("revises", 0.75)
    return Judgement("revises", 0.5) if overlap >= 0.4 and len(shared) >= 2 else None


def _differing_values(fresh: Gist, known: Gist) -> set[str]:
    differing = {
        kind for kind, values in fresh.values.items() if differ(values, known.values.get(kind, frozenset()))
    }
    # A day may be given by name once and by date the next time.
    respelt = (
        fresh.changed
        and {*fresh.values} ^ {*known.values} == _DAYS
        and len(fresh.values) == len(known.values)
    )
    return differing | {"date"} if respelt else differing


def _chooses_again(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """Another choice for the same job."""
    chooses = new.kind == "decision" or (
        fresh.changed and fresh.verb in ("use", "switch", "move", "migrate", "prefer")
    )
    if (
        not chooses
        or fresh.adds
        or fresh.negated
        or not (old.kind == "decision" or known.verb in ("use", "prefer"))
    ):
        return None
    if not _same_subject(new, old, fresh, known):
        return None
    only_new, only_old = fresh.words - known.words, known.words - fresh.words
    shared = fresh.words & known.words
    if not only_new or not only_old or differ(fresh.purpose, known.purpose):
        return None
    rivals = stem_groups("change.rivals")
    picks = [{word for word in words if rivals.get(word, word) != word} for words in (only_new, only_old)]
    if {rivals[word] for word in picks[0]} & {rivals[word] for word in picks[1]}:
        other_jobs = only_new - picks[0] and only_old - picks[1] and not shared
        return (
            None
            if other_jobs
            else Judgement("replaces", 0.8 if shared or fresh.changed or len(only_new) == 1 else 0.6)
        )
    if (
        fresh.purpose
        and fresh.purpose == known.purpose
        and only_new <= fresh.names
        and only_old <= known.names
    ):
        return Judgement("replaces", 0.85)
    if len(shared) >= max(len(only_new), len(only_old)) and cue("change.outright").search(lowered(new.text)):
        return Judgement("replaces", 0.8)
    if shared and only_new & fresh.names and only_old & known.names:
        plain = len(only_new - fresh.names) + len(only_old - known.names) <= 1
        return Judgement(
            "replaces",
            0.75 if plain and (fresh.changed or (len(shared) >= 2 and " the " in new.text)) else 0.55,
        )
    return Judgement("replaces", 0.55) if fresh.purpose and fresh.purpose == known.purpose else None


def _same_subject(new: Statement, old: Statement, fresh: Gist, known: Gist) -> bool:
    if "decision" in (new.kind, old.kind):
        return fresh.person is None and known.person is None
    if (
        fresh.subject is None
        or known.subject is None
        or (fresh.person is not None and fresh.person == known.person)
    ):
        return True
    return fresh.subject == known.subject


def _covers(words: Words, part: Words) -> bool:
    return 2 * len(words & part) > len(part)


def differ(one: Words, other: Words) -> bool:
    return bool(one and other and not one & other)


def same_order(new: Statement, old: Statement, fresh: Gist) -> bool:
    """ "Tea over coffee" is not "coffee over tea"."""
    first, second = lowered(new.text), lowered(old.text)
    if not any(word in first for word in (" over ", " than ", " before ", " after ", " to ")):
        return True
    return sorted(fresh.words, key=first.find) == sorted(fresh.words, key=second.find)


CHANGES = (_gives_up, _fills_slot, _changes_value, _says_otherwise_now, _chooses_again)
