"""Measure evidence recall on conversations, meetings and multi-hop documents."""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean

from benchmarks import table
from benchmarks.baselines import Bm25, Nearest, fused
from benchmarks.datasets import DATASETS, DERIVED
from benchmarks.fit import fit_folds, fold_file
from benchmarks.memories import WITHOUT_MODEL, Bench, benches, environment, parser, recall_at, work_folder
from smf.models.runtime import find_models
from smf.recall.channels import all_channels
from smf.recall.query import modes
from smf.recall.ranking import VARIABLE

Ranking = tuple[str, list[str]]


def rankings(bench: Bench, bm25: Bm25, nearest: Nearest, question: str) -> Iterator[Ranking]:
    """By each system that this machine can run."""
    by_words = bm25.search(question)
    yield "BM25", by_words
    with environment(WITHOUT_MODEL):
        hits = bench.memory.recall(question)
    yield "smf, no model", [bench.label(hit) for hit in hits]
    if find_models().embedder:
        by_vectors = nearest.search(question)
        yield "vectors", by_vectors
        yield "fusion", fused(by_words, by_vectors)
        yield "smf", [bench.label(hit) for hit in bench.memory.recall(question)]


def ablations(bench: Bench, question: str, left_out: Collection[str]) -> Iterator[Ranking]:
    """Each channel switched off, or on where it is off. The weights are not refitted."""
    usual = bench.memory.explain(question)
    proposed = {channel.name: channel.proposed for channel in usual.explanation.channels}
    scored = {name for shares in usual.explanation.shares.values() for name in shares}
    switched_off = modes()[usual.explanation.mode].off
    for name in (channel.name for channel in all_channels() if channel.name not in left_out):
        on = off = usual.hits
        if name in switched_off:
            on = bench.memory.recall(question, enable=[name])
        elif proposed.get(name) or name in scored:
            off = bench.memory.recall(question, disable=[name])
        yield f"without {name}", [bench.label(hit) for hit in off]
        yield f"with {name}", [bench.label(hit) for hit in on]


def measure(options: argparse.Namespace, work: Path) -> dict:
    folds = None if options.shipped else fit_folds(options.data, work, options.sets)
    left_out = () if options.cross_encoder else ("cross-encoder",)
    sizes = {name: sum(len(c.questions) for c in DATASETS[name](options.data)) for name in options.sets}
    scores = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for bench in benches(options.data, work, options.sets):
        dataset, nearest = bench.corpus.dataset, Nearest(bench)
        stride = math.ceil(sizes[dataset] / options.ablate) if options.ablate and dataset != DERIVED else 0
        with closing(Bm25(bench.corpus)) as bm25:
            for fold, question in bench.folded():
                sampled = stride and len(scores[dataset]["all"]["BM25"]) % stride == 0
                with environment({VARIABLE: str(fold_file(folds, fold))} if folds else {}):
                    found = list(rankings(bench, bm25, nearest, question.text))
                    ablated = list(ablations(bench, question.text, left_out)) if sampled else []
                for category, systems in (("all", found + ablated), (question.category, found)):
                    for system, labels in systems:
                        at = [recall_at(count, labels, question.gold) for count in (5, 10)]
                        scores[dataset][category][system].append(at)
    embedder = find_models().embedder
    return {
        "model": embedder and embedder.identity,
        "cross_validated": not options.shipped,
        "sets": {name: {c: _means(rows[c]) for c in sorted(rows)} for name, rows in scores.items()},
    }


def _means(systems: dict[str, list[list[float]]]) -> dict:
    """Recall@5 and recall@10 for each system."""
    means = {
        system: [round(fmean(at), 3) for at in zip(*rows, strict=True)] for system, rows in systems.items()
    }
    return {"questions": len(systems["BM25"]), **means}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--shipped", action="store_true", help="use the shipped weights; do not cross-validate"
    )
    arguments.add_argument(
        "--ablate", type=int, metavar="N", help="switch each channel, on up to N questions a set"
    )
    arguments.add_argument("--cross-encoder", action="store_true", help="include it in the ablation (slow)")
    arguments.add_argument(
        "--save", action="store_true", help="write the result file and docs/measurements.md"
    )
    options = arguments.parse_args()
    with work_folder(options.work) as work:
        results = measure(options, work)
    print(table.render(results))
    if options.save:
        table.RESULTS.parent.mkdir(exist_ok=True)
        compact = json.dumps(results, indent=1).replace("[\n     ", "[").replace(",\n     ", ", ")
        table.RESULTS.write_text(compact.replace("\n    ]", "]") + "\n", encoding="utf-8")
        table.main()


if __name__ == "__main__":
    main()
