"""Made-up vectors for a made-up organisation, and how much of an exact search the index finds among them."""

import re
import zlib
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from benchmarks.organisation import Organisation
from smf import Memory
from smf.index.keys import Limits
from smf.index.nearest import nearest
from smf.index.view import View
from smf.ingest.embed import embed_pending
from smf.models.runtime import Embedder, Embedding, Models

_WORD = re.compile(r"[a-z]{4,}")
_DEPTH, _BEST, _LOT = 100, 10, 20_000


class Bagged:
    """Stands in for a model that would take hours: a text's vector is the sum of its words'.

    The words of subjects and the commonest others have the model's own vector, so that its reading of a
    real question lies near the right passages. Each rarer word has a random one.
    """

    def __init__(self, model: Embedder, organisation: Organisation) -> None:
        self.identity, self.related, self.embed_query = model.identity, model.related, model.embed_query
        words = sorted(
            {*" ".join(organisation.subjects.items).lower().split(), *organisation.words.items[:500]}
        )
        self._words = {word: one.vector for word, one in zip(words, model.embed_passages(words), strict=True)}
        self._width = len(self._words[words[0]])

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        return [self._reading(text) for text in texts]

    def _reading(self, text: str) -> Embedding:
        words = {word: self._vector(word) for word in _WORD.findall(text.lower()) or [text]}
        total = np.add.reduce(list(words.values()))
        return Embedding(total / np.sqrt(total @ total), words)

    def _vector(self, word: str) -> np.ndarray:
        if word not in self._words:
            chance = np.random.default_rng(zlib.crc32(word.encode()))
            self._words[word] = chance.standard_normal(self._width, np.float32) / np.float32(self._width**0.5)
        return self._words[word]


def fill(memory: Memory, model: Embedder, organisation: Organisation) -> None:
    embed_pending(memory._workspace, Models(Bagged(model, organisation)))


def recall_of_exact(memory: Memory, queries: np.ndarray) -> float:
    """The share of each query's ten nearest that the index hands to the ranker. A tie counts as found."""

    def measure(view: View) -> float:
        keys, cosines = _exact(view, queries)
        shares = []
        for query, scores in zip(queries, cosines.T, strict=True):
            found = np.searchsorted(keys, nearest(view, query, Limits(None), _DEPTH))
            tenth = np.partition(scores, -_BEST)[-_BEST]
            shares.append(min(int((scores[found] >= tenth - 1e-6).sum()), _BEST) / _BEST)
        return round(fmean(shares), 3)

    return memory._workspace.read(measure)


def _exact(view: View, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, cosines = [-1], []
    while rows := view._db.rows("SELECT * FROM vectors WHERE key > ? ORDER BY key LIMIT ?", keys[-1], _LOT):
        matrix = (
            np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(len(rows), -1).astype(np.float32)
        )
        cosines.append(matrix @ queries.T / np.linalg.norm(matrix, axis=1, keepdims=True))
        keys += [row[0] for row in rows]
    return np.array(keys[1:]), np.concatenate(cosines)
