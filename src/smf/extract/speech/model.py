"""Two logistic regressions in a row: one over a turn's wording, one over its surroundings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import fsum
from pathlib import Path

import numpy as np

from smf.extract.speech.context import Column, Exchange

WEIGHTS = Path(__file__).with_name("weights.json")
BIAS = ":bias"


@dataclass(frozen=True, slots=True)
class Model:
    wording: Mapping[str, float]
    context: Mapping[str, float]
    threshold: float

    def weigh(self, features: set[str]) -> float:
        return fsum(self.wording.get(feature, 0.0) for feature in features)

    def first_pass(self, turns: Sequence[set[str]]) -> Column:
        sums = np.array([self.weigh(features) for features in turns]) + self.wording[BIAS]
        return np.where([bool(features) for features in turns], logistic(sums), 0.0)

    def scores(self, turns: Sequence[set[str]], exchange: Exchange) -> Column:
        """For each turn, the chance that it is at or beside one that a summary would cite."""
        first = self.first_pass(turns)
        sums = np.full(len(turns), self.context[BIAS])
        for name, column in exchange.columns(first).items():
            sums += self.context[name] * column
        return logistic(sums) * (first > 0)


@cache
def trained() -> dict[str, Model]:
    """The model for each kind of finding."""
    stored = json.loads(WEIGHTS.read_bytes())["models"]
    return {kind: Model(**parts) for kind, parts in stored.items()}


def logistic(sums: Column) -> Column:
    chances: Column = 1 / (1 + np.exp(-np.clip(sums, -30, 30)))
    return chances
