"""Finding what a stored source still holds of text that has since been masked, or marked with a level."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from smf.domain import sentences
from smf.domain.entities import Node
from smf.domain.passages import Passage
from smf.pipeline.forget.selection import Selection


def add_moved(selection: Selection, node: Node, shown: str, hidden: str, among: Iterable[Passage]) -> None:
    """Take whatever resembles the `hidden` text out of these passages, unless it is still `shown`."""
    still = set(sentences.of(shown))
    wanted = [sentences.words(one) for one in sentences.of(hidden) if not one.startswith("<!--")]
    for passage in among if wanted else ():
        gone = (one for one in sentences.of(passage.text) if one not in still)
        _cut(
            selection, node, passage, [one for one in gone if _resembles(sentences.words(one), wanted)], still
        )


def add_masked(selection: Selection, node: Node, before: Sequence[Passage], after: str) -> None:
    """Take out of the passages `before` each sentence that `after` has a stand-in in place of."""
    old = [(passage, one) for passage in before for one in sentences.of(passage.text)]
    new = sentences.of(after)
    matcher, still = SequenceMatcher(None, [one for _, one in old], new), set(new)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        replaced, replacing = old[start:end], new[new_start:new_end]
        if _stand_ins(replacing) <= _stand_ins(one for _, one in replaced):
            continue
        edits = [sentences.words(one) for one in replacing if not sentences.STAND_IN.search(one)]
        for passage, one in replaced:
            if one not in still and not any(_is_reworded(sentences.words(one), edit) for edit in edits):
                _cut(selection, node, passage, [one], still)


def _cut(selection: Selection, node: Node, passage: Passage, going: list[str], still: set[str]) -> None:
    """An earlier wording may say the same in any words, so it keeps only what is still shown."""
    if not going:
        return
    selection.cut(node, passage, going)
    for earlier in selection.other_wordings(node, passage):
        own = [one for one in sentences.of(earlier.text) if one not in still]
        if earlier.id.partition("~")[0] != passage.id.partition("~")[0] and not node.meta.transcript:
            own = [one for one in own if _resembles(sentences.words(one), list(map(sentences.words, going)))]
        if earlier.superseded:
            selection.cut(node, earlier, own)


def _resembles(words: list[str], wanted: list[list[str]]) -> bool:
    """A marker may stand in the middle of a sentence, so that only a part of it is hidden."""
    spaced = f" {' '.join(words)} "
    return any(_is_reworded(words, other) or f" {' '.join(other)} " in spaced for other in wanted)


def _is_reworded(words: list[str], other: list[str]) -> bool:
    return sentences.likeness(words, other) >= sentences.REWORDED


def _stand_ins(texts: Iterable[str]) -> int:
    return sum(len(sentences.STAND_IN.findall(text)) for text in texts)
