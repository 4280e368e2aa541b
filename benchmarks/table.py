"""Write the recall tables in docs/measurements.md from the result file."""

import json
from collections.abc import Sequence
from pathlib import Path

RESULTS = Path(__file__).parent / "results" / "recall.json"
PAGE = Path(__file__).parents[1] / "docs" / "measurements.md"
_BEGIN, _END = "<!-- begin generated -->\n", "<!-- end generated -->"
_SYSTEMS = ("BM25", "vectors", "fusion", "smf, no model", "smf")
_TITLES = {
    "locomo": "LoCoMo",
    "locomo-split": "Short messages",
    "qmsum": "QMSum",
    "longmemeval": "Pooled evidence turns",
    "hotpotqa": "HotpotQA",
    "musique": "MuSiQue",
    "2wiki": "2Wiki",
}
# Fewer questions than this say nothing by themselves.
_SMALLEST_CATEGORY = 30


def render(results: dict) -> str:
    weights = "cross-validated" if results["cross_validated"] else "shipped"
    parts = [f"Recall@5 / recall@10, with {weights} weights.", _systems(results["sets"])]
    if ablation := _ablation(results["sets"]):
        parts += ["Recall@10 with a channel on, minus recall@10 with it off.", ablation]
    return "\n\n".join(parts)


def page_with(results: dict) -> str:
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(_BEGIN)
    return f"{before}{_BEGIN}{render(results)}\n{rest[rest.index(_END) :]}"


def _systems(sets: dict) -> str:
    systems = [system for system in _SYSTEMS if system in next(iter(sets.values()))["all"]]
    rows = []
    for name, categories in sets.items():
        whole = categories["all"]
        parts = {
            f"– {c}": row
            for c, row in categories.items()
            if _SMALLEST_CATEGORY <= row["questions"] < whole["questions"] - _SMALLEST_CATEGORY
        }
        for label, row in {f"**{_TITLES[name]}**": whole, **parts}.items():
            rows.append([label, row["questions"], *("{:.3f} / {:.3f}".format(*row[s]) for s in systems)])
    return markdown(["set", "questions", *systems], rows)


def _ablation(sets: dict) -> str:
    sets = {name: rows for name, rows in sets.items() if "with words" in rows["all"]}
    wholes = [categories["all"] for categories in sets.values()]
    channels = [
        system.removeprefix("with ") for whole in wholes[:1] for system in whole if system.startswith("with ")
    ]
    rows = [
        [
            name,
            *(
                f"{row[f'with {name}'][1] - row[f'without {name}'][1]:+.3f}".replace("+0.000", "0")
                for row in wholes
            ),
        ]
        for name in channels
    ]
    return markdown(["channel", *map(_TITLES.get, sets)], rows) if rows else ""


def markdown(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def main() -> None:
    PAGE.write_text(page_with(json.loads(RESULTS.read_bytes())), encoding="utf-8")


if __name__ == "__main__":
    main()
