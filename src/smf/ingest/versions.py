"""Comparing an incoming source with a stored one, sentence by sentence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from smf.domain import sentences
from smf.domain.entities import Node
from smf.domain.facts import ACTIVE, COMMITMENT, DECISION
from smf.domain.passages import Passage
from smf.domain.sentences import Words
from smf.domain.sources import Source
from smf.domain.times import date_in_name
from smf.index.terms import grammar_words

_SAME_SUBJECT = 0.65
_LONGEST_DATE_LINE = 8


@dataclass(frozen=True)
class Change:
    """What became of a stored source's sentences, and which are new."""

    kept: list[str]
    reworded: list[str]
    dropped: list[str]
    added: list[str]
    hidden: int
    """How many more stand-ins for masked or marked text it has than before."""

    @property
    def share_of_old(self) -> float:
        return _share([*self.kept, *self.reworded], self.dropped)

    @property
    def share_of_new(self) -> float:
        return _share([*self.kept, *self.reworded], self.added)

    @property
    def prose_kept(self) -> int:
        return sum(not sentences.is_heading(one) for one in self.kept)

    @property
    def is_alike(self) -> bool:
        """True if half of each version is in the other, or if one only adds to the other."""
        only_grew_or_shrank = self.prose_kept and not (self.dropped and self.added)
        return bool(only_grew_or_shrank) or min(self.share_of_old, self.share_of_new) >= 0.5


def compare(node: Node, source: Source, passages: Sequence[Passage], *, with_dates: bool = True) -> Change:
    """Without dates, the line that gives each version's own date is left out of the comparison."""

    def sentences_in(found: Iterable[Passage], time: str | None) -> dict[Words, str]:
        texts = (one for passage in found if not passage.superseded for one in sentences.of(passage.text))
        worded = {sentences.words(one): one for one in texts}
        if with_dates or not time:
            return worded
        return {
            words: one
            for words, one in worded.items()
            if len(words) > _LONGEST_DATE_LINE or (date_in_name(one) or "")[:10] != time[:10]
        }

    old, new = sentences_in(node.passages, node.meta.time), sentences_in(passages, source.time)
    gone, come = [words for words in old if words not in new], [words for words in new if words not in old]
    pairs = _rewordings(gone, come)
    hidden = [len(sentences.STAND_IN.findall(" ".join(each.values()))) for each in (old, new)]
    counterparts = set(pairs.values())
    return Change(
        kept=[one for words, one in old.items() if words in new],
        reworded=[old[words] for words in pairs],
        dropped=[old[words] for words in gone if words not in pairs],
        added=[new[w] for w in come if w not in counterparts and not sentences.STAND_IN.search(new[w])],
        hidden=hidden[1] - hidden[0],
    )


def _rewordings(gone: list[Words], come: list[Words]) -> dict[Words, Words]:
    """Pair each sentence that is gone with a new one that changes one word, or keeps most telling ones."""
    pool = sentences.Pool(come)
    pairs: dict[Words, Words] = {}
    taken = set()
    for words in gone:
        near = (other for other in pool.near(words) if other not in taken)
        best = max(near, key=lambda other: sentences.likeness(words, other), default=None)
        if best is None:
            continue
        telling = [[word for word in each if word not in grammar_words()] for each in (words, best)]
        is_one_word = (
            len(words) == len(best) > 1 and sum(a != b for a, b in zip(words, best, strict=True)) == 1
        )
        if is_one_word or sentences.likeness(*telling) >= _SAME_SUBJECT:
            pairs[words] = best
            taken.add(best)
    return pairs


def statements_outlive(node: Node, change: Change) -> bool:
    """Whether most of its decisions and promises are still there. True if it has none."""
    states, dropped = node.ledger.states(node.passages), set(change.dropped)
    texts = {passage.id: passage.text for passage in node.passages}
    lost = [
        not dropped.isdisjoint(sentences.stating(texts[fact.passage], fact.text))
        for fact in node.ledger.facts.values()
        if dropped
        and fact.kind in (DECISION, COMMITMENT)
        and states[fact.id] == ACTIVE
        and fact.passage in texts
    ]
    return not lost or 2 * sum(lost) < len(lost)


def _share(same: list[str], other: list[str]) -> float:
    sizes = [sum(map(len, each)) for each in (same, other)]
    return sizes[0] / max(sum(sizes), 1)
