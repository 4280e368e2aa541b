"""The ways in which a later statement can say otherwise than an earlier one.

Each rule finds the part that changed. What is left of the two must then be the same, or both stand.
"""

import re
from dataclasses import replace
from itertools import chain

from smf.domain.statements import Statement
from smf.extract.judge.gist import SURE, UNSURE, Gist, Words, among, moving, phrases, saying, sureness
from smf.extract.protocols import Judgement
from smf.extract.scene import headline
from smf.extract.words import WORD, cue, grouped, listed, stem, stem_groups, verb_of

# "A 12 month contract" and "a rise by 5%" leave room for others.
_ONE_OF_SEVERAL = re.compile(r"\b(?:an?|by) \W?\d|\bapproved?\b")
# In "ship with DHL" and "meet in the library", these lead to the means or the place.
_BY_MEANS = r"(?:with|on|in|at|by|from|through|via|to) (?:the |our )?"
_NOUN_ENDINGS = ("al", "ance", "ing", "ion", "ment")
_DAYS = {"weekday", "date"}
_TIMES = {*_DAYS, "clock"}


def _reverses(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """One statement denies just what the other affirms."""
    if fresh.denies == known.denies or fresh.episode or known.episode or _all(fresh) != _all(known):
        return None
    same = fresh.marks | fresh.given_up == known.marks | known.given_up
    return Judgement("replaces", SURE) if same and (known.words or known.given_up) else None


def _gives_up(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The later statement turns away from what the earlier one chose."""
    dropped = fresh.given_up - {known.verb}
    if not (dropped and dropped <= known.marks) or _changed_values(fresh, known):
        return None
    if any(not values <= known.values.get(kind, set()) for kind, values in fresh.values_given_up.items()):
        return None
    in_slot = any(slot.value & dropped for slot in known.slots)
    if known.denies or ((fresh.episode or known.episode) and not in_slot and old.kind != "decision"):
        return None
    unnamed = known.marks - fresh.marks - fresh.given_up - {known.verb}
    # It may name one thing to take the place of what it gives up, and nothing else that is new.
    others = [part for phrase in fresh.phrases if (part := set(phrase) - known.marks - {fresh.verb})]
    others = [part for part in others if not (fresh.replaces and all(map(verb_of, part)))]
    if len(others) > int(fresh.replaces):
        return _judged("replaces", sureness(frozenset().union(*others), unnamed))
    if in_slot or not unnamed:
        return Judgement("replaces", SURE)
    # Giving up a thing ends the choice of it, whatever it was for, and not all that mentions it.
    chosen = set(known.phrases[0] if known.phrases else ())
    if dropped <= chosen and chosen & unnamed <= {_verb(known)}:
        return _judged("replaces", SURE, shown=fresh.changed or not fresh.negated)
    if not (fresh.replaces and _is_means(known, dropped)):
        return None
    # Leaving DHL ends "ship parcels with DHL", but not "raise the complaint with DHL".
    objects = (stem(word) for word in re.findall(r"\b(?:the|an?|our) (\S+)", known.lower))
    is_habit = unnamed.isdisjoint(objects) or _keeps_in_one_place(known)
    is_lasting = _verb(known) not in among("ending") and "date" not in known.values
    return _judged("replaces", SURE, shown=is_habit and is_lasting)


def _is_means(gist: Gist, words: Words) -> bool:
    """Whether these words, and no others, say by what means or in what place a thing is done."""
    rests = (gist.lower[lead.end() :] for lead in re.finditer(rf"(?<= ){_BY_MEANS}", gist.lower))
    return any(set(phrase) == words for rest in rests for phrase in phrases(rest)[:1])


def _keeps_in_one_place(gist: Gist) -> bool:
    """As "host the site on" and "hold the fair in" do."""
    placed = re.search(r"\b(\w+) (?:the|our) .+? (in|on|at) ", gist.lower)
    return bool(placed and f"{placed[1]}:{placed[2]}" in grouped("change.single"))


def _fills_slot(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same subject and attribute with another value."""
    if _changed_values(fresh, known) & _TIMES:
        return None
    for one in fresh.slots:
        for other in known.slots:
            same = one.attribute == other.attribute and one.subject == other.subject
            if same and not (one.value <= other.value or other.value <= one.value):
                now, was = _first_of(fresh, one.value), _first_of(known, other.value)
                if fresh.changed and "for" not in known.wording:
                    was |= other.value
                sure = _apart_from(fresh, known, now | {fresh.verb or ""}, was | {known.verb or ""})
                verdict = "replaces" if one.attribute == "place" else _verdict_on(now ^ was)
                # Someone who is now in the orchestra may still be in the choir.
                may_be_both = (
                    one.attribute == "place" and one.subject <= fresh.names and not now & fresh.names
                )
                shown = (one.sure and other.sure) or (fresh.changed and not may_be_both)
                return _judged(verdict, sure, shown=shown)
    return None


def _changes_value(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same words around another amount, day or time."""
    differing = _changed_values(fresh, known)
    if not differing or not (fresh.marks & known.marks or fresh.subject == known.subject is not None):
        return None
    if new.kind != "decision" and (
        fresh.episode or (known.episode and not (fresh.changed and differing - _DAYS))
    ):
        return None
    moved = bool(moving(f"(?:to|until) (?:the )?(?:{cue('change.value').pattern})").search(fresh.lower))
    announced = moved or bool(saying("announcing").search(fresh.lower))
    # Nine on Mondays and eleven on Sundays are both true: one value says which case the other is for.
    news = sum(len(fresh.values.get(kind, frozenset()) - known.values.get(kind, set())) for kind in differing)
    if news > 1 and not (moved or (announced and differing == {"clock"})):
        return None
    # An amount that is named as given up says which thing is meant, where no word speaks of another.
    is_named = all(fresh.values_given_up.get(kind) == known.values.get(kind) for kind in differing)
    if is_named and not differing & _TIMES and fresh.marks and fresh.marks <= known.marks:
        return Judgement("revises", SURE)
    # "Move the fair" has another verb than "Hold the fair", and means the same fair.
    verbs = {_verb(fresh), _verb(known)} if moved else set()
    cases = (fresh.values.keys() ^ known.values.keys()) - differing
    if moved:
        shown = cases.isdisjoint(fresh.values)
    else:
        shown = (
            cases.isdisjoint(_DAYS) if announced else not cases and _has_one_value(fresh, known, differing)
        )
    return _judged("revises", _apart_from(fresh, known, verbs, verbs), shown=shown)


def _has_one_value(fresh: Gist, known: Gist, differing: set[str]) -> bool:
    """Whether another value is a change though nothing says so. A thing has one price, but many days."""
    if fresh.wording != known.wording or not fresh.marks or _ONE_OF_SEVERAL.search(fresh.lower):
        return False
    if differing & _DAYS:
        return not among("days").isdisjoint(fresh.marks)
    if "clock" in differing:
        return not among("hours").isdisjoint((fresh.verb, _verb(fresh))) and "closed" not in fresh.lower
    if differing & {"address", "version"}:
        return fresh.verb == "be"
    # The verb opens an order, as in "price the plan at 25", or comes just before the amount.
    lower = headline(fresh.lower)
    near = (lower[: value.start()].split()[-2:] for value in cue("change.value").finditer(lower))
    verbs = {stem(word) for word in (*lower.split()[:1], *chain(*near))}
    return bool(verbs & (among("measuring") | among("hours"))) and not re.match("set (?:aside|up) ", lower)


def _verb(gist: Gist) -> str:
    """That of its clause or, as in "Hold the fair", the one that it opens with."""
    opening = gist.phrases[0][0] if gist.phrases else ""
    return gist.verb if gist.verb and gist.verb in gist.marks else opening if verb_of(opening) else ""


def _says_otherwise_now(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The same subject and verb, with "now" and a word or two exchanged."""
    if fresh.episode or known.episode or not fresh.subject or _changed_values(fresh, known):
        return None
    if (fresh.subject, fresh.verb) != (known.subject, known.verb):
        return None
    if fresh.verb == "prefer" and fresh.marks == known.marks and not same_order(fresh, known):
        return Judgement("replaces", SURE)
    now, was = fresh.marks - known.marks, known.marks - fresh.marks
    if not (saying("announcing").search(fresh.lower) and 0 < len(now) <= 2 and 0 < len(was) <= 2):
        return None
    shared = fresh.marks & known.marks - fresh.subject - {fresh.verb}
    if fresh.verb in listed("change.one_at_a_time") or _numbered(now | was) == now | was:
        return _judged(_verdict_on(now | was), SURE, shown=not _numbered(fresh.subject) & now)
    # A senior developer is no longer a junior one, but a good swimmer may still be a good cook.
    opening = fresh.phrases[0][:-1] if " a " in fresh.lower else fresh.phrases[0]
    is_state = fresh.verb in among("states") and now.issubset(opening)
    return _judged("replaces", SURE, shown=is_state) if shared and len(now) == len(was) == 1 else None


def _chooses_again(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """Another choice in the same words. Unless something shows that there is room for one, both may hold."""
    if not (new.kind == "decision" or fresh.changed) or _changed_values(fresh, known):
        return None
    chose = bool(saying("choosing").search(known.lower)) or _keeps_in_one_place(known)
    if not (chose or old.kind == "decision") or not _same_subject(new, old, fresh, known):
        return None
    only_new, only_old = fresh.marks - known.marks, known.marks - fresh.marks
    # "Move the fair to York" has another verb than "Hold the fair in Leeds", and means the same fair.
    placing = {_verb(known)} if moving("to").search(fresh.lower) and _keeps_in_one_place(known) else set()
    only_old -= placing
    now, was = _first_of(fresh, only_new) & only_new, _first_of(known, only_old) & only_old
    if not now or not was:
        return None
    shared, sure = fresh.marks & known.marks, _apart_from(fresh, known, now, was | placing)
    switches = bool(moving(rf"to (?:\w+ )?{re.escape(min(now))}\w*").search(fresh.lower))
    chooses = chose and (switches or bool(saying("choosing").search(fresh.lower)))
    rivals = stem_groups("change.rivals")
    kinds = {rivals.get(word) if rivals.get(word) != word else None for word in now | was}
    if len(kinds) == 1 and None not in kinds:
        # "We are moving to Postgres" need not say again what the database is for.
        whole = switches and not shared and only_new == now and only_old - was <= known.purpose
        return _judged("replaces", SURE if whole else sure, shown=chooses or fresh.changed)
    if not shared:
        return None
    outright = saying("outright").search(fresh.lower)
    if outright and outright[0] in ("instead", "after all") and len(shared) >= max(len(now), len(was)):
        return _judged("replaces", sure)
    are_names = now <= fresh.names and was <= known.names
    if _is_means(fresh, _first_of(fresh, now)) and _is_means(known, _first_of(known, was)):
        is_placed = are_names and _keeps_in_one_place(fresh) and _keeps_in_one_place(known)
        # Shipping to France from now on need not end shipping to Spain.
        if (outright or is_placed) and _lead_to(fresh, now) == _lead_to(known, was) != "to":
            return _judged("replaces", sure)
    if not (chooses and (are_names or fresh.purpose & known.purpose)):
        return None
    is_said = switches or (fresh.changed and bool(fresh.purpose & known.purpose))
    return _judged(
        "replaces", sure, shown=are_names and (is_said or _fills_a_post(known) or _does_a_job(known))
    )


def _lead_to(gist: Gist, words: Words) -> str | None:
    """The preposition before these words: "in Leeds" is no alternative to "with Ada"."""
    lead = None
    for word in WORD.findall(gist.lower):
        if stem(word) in words:
            break
        lead = word if word in among("joints") else lead
    return "in" if lead in ("on", "at") else lead


def _fills_a_post(gist: Gist) -> bool:
    """There is room for one "as our supplier" or "for the booking database", and many "for the project"."""
    post = re.search(
        r" (as|for) (?:the|our|my) (?:\w+ ){0,2}?(\w+)(?=$|[.,;]| (?:for|of|because) )", gist.lower
    )
    if post is None or post[2] not in listed("change.roles"):
        return False
    return post[1] == "as" or post[2] in grouped("change.rivals")


def _does_a_job(gist: Gist) -> bool:
    """In "use Acme for catering", a purpose with no article is a job, which one choice does."""
    job = re.search(r"\buse .+ for ((?:\w+ )?\w+)(?=$|[.,;]| because )", gist.lower)
    words = job[1].split() if job else []
    is_named = not gist.names.isdisjoint(map(stem, words))
    return bool(words) and not (is_named or gist.values) and listed("change.no_jobs").isdisjoint(words)


def _differs_slightly(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """Only a small word differs, such as "for" and "against". It may well turn the meaning round."""
    is_alike = fresh.words and fresh.words == known.words and fresh.values == known.values
    if not is_alike or new.kind != "decision" or old.kind != "decision" or fresh.adds:
        return None
    return _judged("replaces", SURE, shown=False) if fresh.given_up == known.given_up else None


def _apart_from(fresh: Gist, known: Gist, now: Words | set[str], was: Words | set[str]) -> float:
    """How surely two statements concern the same thing, once what changed is set aside."""
    if not same_order(fresh, known, fresh.names & known.names - now - was):
        return 0.0
    return sureness(fresh.marks - known.marks - now, known.marks - fresh.marks - was)


def _judged(verdict: str, sure: float, *, shown: bool = True) -> Judgement | None:
    """Unless it is `shown` that both cannot hold, a person must say."""
    return Judgement(verdict, sure if shown else UNSURE) if sure else None


def _first_of(gist: Gist, words: Words) -> Words:
    """Of "in Leeds for juniors", Leeds is the value, and the rest says which case it is for."""
    phrase = frozenset(next((phrase for phrase in gist.phrases if words.intersection(phrase)), ()))
    return phrase & words | _numbered(phrase)


def _numbered(words: Words) -> Words:
    """The numbers that name a thing, such as that of a room or a port."""
    return frozenset(word for word in words if word.startswith("no") and word[2:3].isdigit())


def _verdict_on(exchanged: Words) -> str:
    return "revises" if exchanged and _numbered(exchanged) == exchanged else "replaces"


def _all(gist: Gist) -> set[str]:
    return {value for values in (*gist.values.values(), *gist.values_given_up.values()) for value in values}


def _changed_values(fresh: Gist, known: Gist) -> set[str]:
    differing = {
        kind
        for kind, values in fresh.values.items()
        if (held := known.values.get(kind)) and values - held and held - values
    }
    # A day may be given by name once and by date the next time.
    respelt = {*fresh.values} ^ {*known.values} == _DAYS and len(fresh.values) == len(known.values)
    return differing | _DAYS if respelt and fresh.changed else differing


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


def differ(one: Words, other: Words) -> bool:
    return bool(one and other and not one & other)


def same_order(fresh: Gist, known: Gist, words: Words | None = None) -> bool:
    """A flight from Paris to Rome is not one from Rome to Paris."""
    wanted = fresh.marks & known.marks if words is None else words
    first, second = (
        list(dict.fromkeys(word for phrase in gist.phrases for word in phrase if word in wanted))
        for gist in (fresh, known)
    )
    return first == second


def _in_words_of(fresh: Gist, known: Gist) -> Gist:
    """What is moved is often named by the noun for what was done: "insure" becomes "the insurance"."""
    nouns = {f"{verb.removesuffix('e')}{end}": verb for verb in known.marks for end in _NOUN_ENDINGS}
    parts = tuple(tuple(nouns.get(word, word) for word in phrase) for phrase in fresh.phrases)
    return replace(fresh, phrases=parts, marks=frozenset(nouns.get(word, word) for word in fresh.marks))


def change(new: Statement, old: Statement, fresh: Gist, known: Gist) -> Judgement | None:
    """The surest of the ways in which `new` may take the place of `old`."""
    fresh = _in_words_of(fresh, known) if fresh.replaces else fresh
    rules = [_reverses, _gives_up, _differs_slightly] if _same_subject(new, old, fresh, known) else []
    if not (fresh.adds or fresh.negated or known.negated):
        rules += [_fills_slot, _changes_value, _says_otherwise_now, _chooses_again]
    found = filter(None, (rule(new, old, fresh, known) for rule in rules))
    return max(found, key=lambda judgement: judgement.confidence, default=None)
