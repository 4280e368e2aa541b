"""Summaries of communities in a language model's words. They lie, and go, with its cached replies."""

import json
from collections.abc import Sequence

from smf.domain.passages import digest
from smf.index import replies, summaries
from smf.index.view import Located, View
from smf.upkeep.results import Sentence


def passages_of(view: View, community: str) -> list[Located]:
    keys = summaries.of_community(view, community)
    held = view.passages(keys)
    return [held[key] for key in keys if key in held]


def key_for(passages: Sequence[Located]) -> str:
    """Only a reader who sees these very passages, as they now stand, can find what was written of them."""
    return digest("community", *(part for each in passages for part in (each.ref, each.passage.text)))


def written(view: View, passages: Sequence[Located]) -> tuple[Sentence, ...] | None:
    stored = replies.get(view.db, key_for(passages))
    return None if stored is None else tuple(Sentence(text, tuple(refs)) for text, refs in json.loads(stored))
