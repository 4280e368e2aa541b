"""Fit recall's weights on the development sets, and write them into the package.

This reads the rankers' signals, so unlike the benchmarks it goes behind the public API.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from benchmarks.datasets import Question
from benchmarks.memories import FOLDS, Bench, benches, environment, parser, work_folder
from benchmarks.regression import Array, Example, fit
from smf.index.view import View
from smf.models.runtime import Models, find_models
from smf.recall.channels import all_channels
from smf.recall.engine import begin_search, channels_for
from smf.recall.query import modes
from smf.recall.ranking import CARRIED, SHIPPED, VARIABLE, Rounds, table_name
from smf.recall.request import Request

# The document sets have few questions, and the pooled evidence turns are no real history.
_SET_WEIGHTS = {"hotpotqa": 2.0, "musique": 2.0, "2wiki": 2.0, "longmemeval": 0.5, "locomo-split": 0.4}
_MOST_OTHERS = 250
# The sets' questions are undated, and the weights must not depend on the day of fitting.
_TODAY = date(2026, 1, 1)

Tables = dict[str, dict[str, Array]]


@dataclass(frozen=True)
class Observed:
    fold: int
    table: str
    example: Example


def priors(*, second: bool) -> dict[str, float]:
    channels = (channel for channel in all_channels() if channel.follows == second)
    own = {f"{one.name}.{name}": prior for one in channels for name, prior in one.priors.items()}
    return {CARRIED: 1.0, **own} if second else own


def observe(
    bench: Bench, view: View, question: Question, gold: Array, models: Models, second: bool
) -> Example:
    request = Request(question.text, _TODAY)
    search = begin_search(view, request, models)
    rounds = Rounds(search, channels_for(search, request))
    scored = rounds.second(rounds.first()).second if second else rounds.first()
    if rounds.failures:
        raise RuntimeError(f"{question.text}: {rounds.failures}")
    rows, names = scored.best(len(scored.pool)), list(priors(second=second))
    values = np.zeros((len(rows), len(names)), np.float32)
    values[:, [names.index(name) for name in scored.names]] = scored.values[:, rows].T
    is_gold = np.isin(scored.pool.keys[rows], gold)
    mode, weight = (
        list(modes()).index(rounds.search.query.mode.name),
        _SET_WEIGHTS.get(bench.corpus.dataset, 1.0),
    )
    return Example(mode, weight, values[is_gold], values[~is_gold][:_MOST_OTHERS].copy())


def observe_all(bench: Bench, folds: Path, *, second: bool) -> list[Observed]:
    """Each question is ranked by weights that have not seen it."""

    keys = bench.keys_by_label()

    def read(view: View) -> list[Observed]:
        observed = []
        for fold, question in bench.folded():
            gold = np.array([key for label in question.gold for key in keys.get(label, ())])
            with environment({VARIABLE: str(fold_file(folds, fold))}):
                for models in (Models(), find_models()) if find_models().embedder else (Models(),):
                    table = table_name(second=second, vectors=models.embedder is not None)
                    observed.append(
                        Observed(fold, table, observe(bench, view, question, gold, models, second))
                    )
        return observed

    return bench.read(read)


def fit_tables(observed: Sequence[Observed], *, second: bool) -> Tables:
    usual = priors(second=second)
    centres = np.array(
        [[prior + mode.lean.get(name, 0) for name, prior in usual.items()] for mode in modes().values()]
    )
    floors = np.array([prior / 3 if prior > 0 else -np.inf for prior in usual.values()])
    tables = {}
    for table in sorted({one.table for one in observed}):
        examples = [one.example for one in observed if one.table == table]
        seen = np.any([example.others.any(axis=0) for example in examples], axis=0)
        weights = fit(examples, centres, floors)
        tables[table] = {name: row for name, row, used in zip(usual, weights.T, seen, strict=True) if used}
    return tables


def fold_file(folder: Path, fold: int | None) -> Path:
    return folder / f"weights-{'all' if fold is None else fold}.toml"


def write(tables: Tables, path: Path) -> None:
    lines = ["# Written by `python -m benchmarks.fit`. Each row has a weight for each mode.", ""]
    lines.append(f"modes = {list(modes())}".replace("'", '"'))
    for table, rows in tables.items():
        lines += ["", f"[{table}]"]
        lines += [
            f'"{name}" = [{", ".join(f"{w:.2f}" for w in row.round(2) + 0.0)}]' for name, row in rows.items()
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def fit_folds(data: Path, work: Path, sets: Iterable[str]) -> Path:
    """Returns a folder with the weights fitted on everything, and without each fold."""
    tables: dict[int | None, Tables] = {fold: {} for fold in (*range(FOLDS), None)}
    folder = _written(tables, work / "priors")
    for second in (False, True):
        observed = [
            one
            for bench in benches(data, work, list(sets))
            for one in observe_all(bench, folder, second=second)
        ]
        for fold, held in tables.items():
            held |= fit_tables([one for one in observed if one.fold != fold], second=second)
        folder = _written(tables, work / ("weights" if second else "first-round"))
    return folder


def _written(tables: dict[int | None, Tables], folder: Path) -> Path:
    for fold, held in tables.items():
        write(held, fold_file(folder, fold))
    return folder


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--out", type=Path, default=Path(SHIPPED), metavar="FILE")
    options = arguments.parse_args()
    if not find_models().embedder:
        raise SystemExit("Fitting needs the embedding model. Run `smf setup embeddings`.")
    with work_folder(options.work) as work:
        options.out.write_bytes(fold_file(fit_folds(options.data, work, options.sets), None).read_bytes())
    print(f"Wrote {options.out}.")


if __name__ == "__main__":
    main()
