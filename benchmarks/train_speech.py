"""Train the model of spoken meetings on the AMI teams that are not held out.

    python -m benchmarks.train_speech --data DIR

Each threshold, and the figures printed, come from four-fold cross-validation by team.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.ami import LABELS, SLACK, Meeting, held_out_teams, read_meetings, score
from smf.domain.facts import CONFIDENT, Finding
from smf.domain.passages import Passage
from smf.extract.protocols import Material
from smf.extract.scene import Scene, read_scene
from smf.extract.sentences.reading import read_findings
from smf.extract.sentences.sincerity import drop_insincere
from smf.extract.sentences.speech import (
    BIAS,
    WEIGHTS,
    Column,
    Model,
    Surroundings,
    logistic,
    turn_features,
    with_spoken_findings,
)

CREDIT = (
    "Trained on the AMI Meeting Corpus (Carletta et al. 2005), labelled by the AMI consortium, CC BY 4.0."
)
FOLDS = 4
FEWEST_USES = 25
NEIGHBOUR_CREDIT = 0.3
THRESHOLDS = {"decision": (0.14, 0.16, 0.18, 0.2, 0.23, 0.27), "commitment": (0.2, 0.25, 0.3, 0.35, 0.4)}


@dataclass(frozen=True)
class Example:
    meeting: Meeting
    fold: int
    scene: Scene
    by_rule: list[Finding]
    features: list[set[str]]
    exchange: Surroundings

    def distances(self, kind: str) -> Column:
        """From each turn to the nearest labelled one."""
        labelled = np.array([-1e9, *(place for item in self.meeting.items[kind] for place in item)])
        places = self.meeting.places
        return np.array([np.abs(labelled - places[remark.passage.id]).min() for remark in self.scene.remarks])

    def cited(self, kind: str, model: Model) -> set[int]:
        found = with_spoken_findings(self.scene, self.by_rule, {kind: model})
        places = self.meeting.places
        return {
            places[turn]
            for one in found
            if one.kind == kind and one.confidence >= CONFIDENT
            for turn in one.passages
        }


def prepare(meeting: Meeting, fold: int) -> Example:
    passages = [Passage(turn["id"], turn["text"], turn["speaker"], turn["time"]) for turn in meeting.turns]
    scene = read_scene(Material(meeting.name, "meeting", None, passages, is_transcript=True))
    drop_insincere(scene)
    exchange = Surroundings([remark.lower for remark in scene.remarks])
    return Example(meeting, fold, scene, read_findings(scene), turn_features(scene.remarks), exchange)


def fit_wording(examples: Sequence[Example], kind: str) -> Model:
    turns = [
        pair for one in examples for pair in zip(one.features, one.distances(kind), strict=True) if pair[0]
    ]
    uses = Counter(feature for features, _ in turns for feature in features)
    names = sorted(name for name, count in uses.items() if count >= FEWEST_USES)
    column_of = {name: column for column, name in enumerate(names)}
    cells = sorted(
        (row, column_of[name]) for row, (found, _) in enumerate(turns) for name in found if name in column_of
    )
    rows, columns = np.array(cells).T
    targets = np.array(
        [1.0 if distance == 0 else NEIGHBOUR_CREDIT * (distance <= SLACK) for _, distance in turns]
    )
    weights, bias = descend(
        lambda weights: np.bincount(rows, weights[columns], len(turns)),
        lambda errors: np.bincount(columns, errors[rows], len(names)),
        targets,
        np.array([5.0 if name.startswith(":") else 20.0 for name in names]),
    )
    kept = {
        name: round(weight, 3)
        for name, weight in zip(names, weights.tolist(), strict=True)
        if abs(weight) >= 0.01
    }
    return Model({BIAS: round(bias, 3), **kept}, {}, 1.0)


def fit_context(examples: Sequence[Example], first: dict[str, Column], kind: str) -> dict[str, float]:
    tables = [one.exchange.columns(first[one.meeting.name]) for one in examples]
    scored = np.concatenate([first[one.meeting.name] > 0 for one in examples])
    table = np.vstack([np.array(list(columns.values())).T for columns in tables])[scored]
    targets = np.concatenate([one.distances(kind) <= SLACK for one in examples])[scored].astype(float)
    mean, spread = table.mean(axis=0), table.std(axis=0)
    standard = (table - mean) / spread
    weights, bias = descend(
        lambda w: standard @ w, lambda errors: errors @ standard, targets, np.full(len(mean), 300.0)
    )
    weights /= spread
    return {
        BIAS: round(bias - float(weights @ mean), 4),
        **dict(zip(tables[0], weights.round(4).tolist(), strict=True)),
    }


def descend(
    forward: Callable[[Column], Column],
    backward: Callable[[Column], Column],
    targets: Column,
    penalties: Column,
) -> tuple[Column, float]:
    """Logistic regression with an L2 penalty, by Adam."""
    weights, speed, scale = (np.zeros(len(penalties)) for _ in range(3))
    bias = -3.0
    for step in range(1, 151):
        errors = logistic(forward(weights) + bias) - targets
        slope = backward(errors) + penalties * weights
        speed, scale = 0.9 * speed + 0.1 * slope, 0.99 * scale + 0.01 * slope**2
        weights -= 0.03 * (speed / (1 - 0.9**step)) / (np.sqrt(scale / (1 - 0.99**step)) + 1e-8)
        bias -= 5 * float(errors.mean())
    return weights, bias


def train(examples: Sequence[Example], kind: str) -> Model:
    others = [[one for one in examples if one.fold != fold] for fold in range(FOLDS)]
    folds = [fit_wording(some, kind) for some in others]
    # The second pass learns from scores of meetings that the first pass has not seen, as it will meet them.
    first = {one.meeting.name: folds[one.fold].first_pass(one.features) for one in examples}
    folds = [
        replace(model, context=fit_context(some, first, kind))
        for model, some in zip(folds, others, strict=True)
    ]
    results = {}
    for threshold in THRESHOLDS[kind]:
        cited = {
            one.meeting.name: one.cited(kind, replace(folds[one.fold], threshold=threshold))
            for one in examples
        }
        results[threshold] = score([one.meeting for one in examples], kind, cited)
        print(kind, threshold, results[threshold])
    # Wrong is worse than missing, so of the thresholds that do about equally well the strictest wins.
    top = max(result["f1"] for result in results.values())
    best = max(threshold for threshold, result in results.items() if result["f1"] >= top - 0.01)
    return Model(fit_wording(examples, kind).wording, fit_context(examples, first, kind), best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    meetings = read_meetings(parser.parse_args().data)
    teams = sorted({meeting.team for meeting in meetings} - held_out_teams(meetings))
    examples = [prepare(one, teams.index(one.team) % FOLDS) for one in meetings if one.team in teams]
    models = {kind: asdict(train(examples, kind)) for kind in LABELS}
    WEIGHTS.write_text(
        json.dumps({"credit": CREDIT, "models": models}, separators=(",", ":")) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main()
