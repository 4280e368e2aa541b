"""Having the strong model put each community's summary into a few cited sentences, if there is a model."""

import json

from smf.domain.errors import StorageError
from smf.domain.levels import ALL_SCOPES
from smf.index import summaries
from smf.index.view import Located, View
from smf.ingest.enrich.calling import ReplyCache, calling, chains_of
from smf.ingest.enrich.clearance import capped
from smf.models.llm.faults import Unusable
from smf.upkeep import prose
from smf.upkeep.garden.plot import Plot

_MOST_COMMUNITIES = 30
_LEAST_PASSAGES = 3


def write_summaries(plot: Plot) -> tuple[int, list[str]]:
    """How many were written, and what went wrong. The extractive summaries stand in any case."""
    workspace, count = plot.workspace, 0
    if (
        plot.dry_run
        or (chains := chains_of(workspace)) is None
        or not (ceilings := chains.ceilings("strong"))
    ):
        return 0, []
    try:
        with calling(workspace, chains) as router:
            from smf.ingest.enrich import sentences

            cache, gate = ReplyCache(workspace), workspace.gate
            for passages in workspace.read(lambda view: _unwritten(capped(view, ceilings[0])), ALL_SCOPES):
                sent = sentences.fitting(passages, chains.prompt_tokens)
                try:
                    cited, _ = sentences.summarise(router, passages[0].entity.title, sent)
                except Unusable:
                    continue
                kept = [(gate.cover(text), refs) for text, refs in cited if not gate.sensitive(text)]
                cache.put(prose.key_for(passages), json.dumps(kept, ensure_ascii=False))
                count += bool(kept)
    except StorageError as error:
        return count, [f"Some summaries are only extractive: {error.message}"]
    return count, []


def _unwritten(view: View) -> list[list[Located]]:
    found = (prose.passages_of(view, name) for name in summaries.largest(view, _MOST_COMMUNITIES))
    return [each for each in found if len(each) >= _LEAST_PASSAGES and prose.written(view, each) is None]
