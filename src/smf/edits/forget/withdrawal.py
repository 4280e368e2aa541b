"""Finding what a stored source still holds of text that has since been masked, or marked with a level."""

from collections.abc import Iterable, Sequence

from smf.domain import sentences
from smf.domain.entities import Node
from smf.domain.names import name_key
from smf.domain.passages import Passage
from smf.domain.sentences import Words
from smf.domain.sources import Document
from smf.domain.tombstones import UNTITLED
from smf.edits.forget.selection import Selection, with_earlier

Going = dict[str, list[str]]
"""By the id of a passage, the sentences that go from it."""


def add_moved(selection: Selection, node: Node, shown: str, hidden: str, among: Iterable[Passage]) -> None:
    """Take whatever resembles the `hidden` text out of these passages, unless it is still `shown`."""
    if hidden:
        still = set(sentences.of(shown))
        wanted = (one for one in sentences.of(hidden) if not one.startswith("<!--"))
        _cut(selection, node, _resembling(among, wanted, still), still)


def add_masked(selection: Selection, node: Node, edits: Iterable[tuple[Sequence[Passage], str]]) -> None:
    """Each edit gives passages and the text that replaces them. What a stand-in now stands for goes."""
    going: Going = {}
    still: set[str] = set()
    for before, after in (edit for edit in edits if sentences.STAND_IN.search(edit[1])):
        old = [(passage.id, one) for passage in before for one in sentences.of(passage.text)]
        still.update(new := sentences.of(after))
        for gone, come in sentences.changes([one for _, one in old], new):
            replaced, replacing = old[gone.start : gone.stop], new[come.start : come.stop]
            if _stand_ins(replacing) > _stand_ins(one for _, one in replaced):
                plain = (one for one in replacing if not sentences.STAND_IN.search(one))
                reworded = sentences.Pool(map(sentences.words, plain))
                for name, one in replaced:
                    if one not in still and not reworded.has_rewording(sentences.words(one)):
                        going.setdefault(name, []).append(one)
    _cut(selection, node, going, still)


def add_title(selection: Selection, node: Node, document: Document) -> None:
    """A web page's title is in none of its passages. It goes if a stand-in has taken its place."""
    title, opening = name_key(node.meta.title), document.text.lstrip("# \n")
    is_shown = title in name_key(f"{document.title} {document.origin.name} {document.text}")
    is_given = any(record.action == "rename" for record in node.records)
    is_hiding = sentences.STAND_IN.match(opening) and _stand_ins([document.text]) > _stand_ins([node.content])
    if is_hiding and not (is_shown or is_given or node.meta.title == UNTITLED):
        selection.passages.setdefault(node.address, set())
        selection.titles.add(node.address)


def _cut(selection: Selection, node: Node, going: Going, still: set[str]) -> None:
    """An earlier wording may say the same in any words, so it keeps only what is still shown."""
    if not going:
        return
    earlier = with_earlier(node, going) - going.keys()
    superseded = [passage for passage in node.passages if passage.superseded and not node.meta.transcript]
    moved = _resembling(superseded, (one for own in going.values() for one in own), still)
    for passage in node.passages:
        if passage.id in earlier:
            selection.cut(node, passage, [one for one in sentences.of(passage.text) if one not in still])
        elif passage.id in going or passage.id in moved:
            selection.cut(node, passage, [*going.get(passage.id, ()), *moved.get(passage.id, ())])


def _resembling(passages: Iterable[Passage], wanted: Iterable[str], still: set[str]) -> Going:
    pool = sentences.Pool(map(sentences.words, wanted))

    def resembles(words: Words) -> bool:
        # A marker may stand in the middle of a sentence, so that only a part of it is hidden.
        spaced = f" {' '.join(words)} "
        return any(f" {' '.join(other)} " in spaced for other in pool.near(words)) or pool.has_rewording(
            words
        )

    found = (
        (p.id, [one for one in sentences.of(p.text) if one not in still and resembles(sentences.words(one))])
        for p in passages
    )
    return {name: going for name, going in found if going}


def _stand_ins(texts: Iterable[str]) -> int:
    return sum(len(sentences.STAND_IN.findall(text)) for text in texts)
