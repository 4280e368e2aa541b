"""Stage 4 by the strong model: a few cited sentences on each source, person and topic."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from smf.domain.entities import Entity
from smf.index.graph import neighbours
from smf.index.view import Located, View
from smf.ingest.enrich import progress, sentences
from smf.ingest.enrich.clearance import level_of
from smf.ingest.enrich.jobs import Outcome, Remit
from smf.models.llm.router import Router
from smf.workspace import abstracts
from smf.workspace.draft import Draft

_WORTH_SUMMARISING = 400
"""In characters; anything shorter is its own summary."""


def plan(remit: Remit) -> Iterator["Summary"]:
    for entity in remit.read("strong", partial(_subjects, refs=remit.refs)):
        if job := remit.read("strong", partial(_job, entity=entity, remit=remit)):
            yield job


@dataclass(frozen=True, slots=True)
class Summary:
    entity: Entity
    basis: str
    passages: Sequence[Located]

    @property
    def cost(self) -> tuple[int, int]:
        return 1, sentences.request(self.entity.title, self.passages, self.entity.level).tokens

    def halves(self) -> Sequence["Summary"]:
        return [replace(self, passages=self.passages[::2])] if len(self.passages) > 1 else ()

    def run(self, router: Router) -> Outcome:
        entity = self.entity
        written, by = sentences.summarise(router, entity.title, self.passages, level_of(entity))
        lines = [
            f"- {text} ({', '.join(ref.removeprefix(entity.ref) for ref in refs)})" for text, refs in written
        ]
        return partial(self._write, lines, by)

    def _write(self, lines: Sequence[str], by: str, draft: Draft) -> Counter[str]:
        if not (node := progress.node_now(draft.view, self.entity)):
            return Counter()
        view = View(draft.view.index, abstracts.least_reader(node))
        if abstracts.summary_basis(abstracts.summary_material(view, self.entity)) != self.basis:
            return Counter()
        allowed = [draft.gate.cover(line) for line in lines if not draft.gate.sensitive(line)]
        draft.store.write_abstract(node.address, abstracts.summary_block(allowed, self.basis, by))
        abstracts.write(view.index, [node])
        return Counter(summaries=bool(allowed))


def _subjects(view: View, refs: frozenset[str] | None) -> list[Entity]:
    folders = {view.schema.find_folder(role) for role in ("source", "who", "topic")} - {None}
    if refs is None:
        found = view.select("1 ORDER BY e.time DESC")
    else:
        sources = [entity for ref in sorted(refs) for entity in view.named(ref)]
        near = (each.entity for source in sources for each in neighbours(view, source))
        found = list(dict.fromkeys([*sources, *near]))
    return [entity for entity in found if entity.address.type in folders and not entity.single_file]


def _job(view: View, entity: Entity, remit: Remit) -> Summary | None:
    """It is written from what every reader of the entity may see, and only if the model may see all that."""
    if not (node := progress.node_now(view, entity)):
        return None
    passages = abstracts.summary_material(View(view.index, abstracts.least_reader(node)), entity)
    if sum(len(each.passage.text) for each in passages) < _WORTH_SUMMARISING:
        return None
    basis, held = (
        abstracts.summary_basis(passages),
        abstracts.stored_summary(view.index.store.root, entity.address),
    )
    if (held and held[1] == basis and not remit.again) or not all(
        view.entity(each.entity.number) for each in passages
    ):
        return None
    # Of a long source, first the passages from which something was learned, then the fullest.
    if cited := {fact.passage for fact in node.ledger.facts.values()}:
        passages.sort(key=lambda each: (each.passage.id not in cited, -len(each.passage.text)))
    return Summary(entity, basis, sentences.fitting(passages, remit.chains.prompt_tokens))
