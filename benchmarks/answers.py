"""Answer LoCoMo's questions with `Memory.ask`, and score them by token F1 and by another model's judgement.

    python -m benchmarks.answers --data DIR --settings FILE --work DIR

FILE has `[models]`, as in smf.toml, and `[judge]` in the same form. A stopped run resumes from --work.
"""

import argparse
import json
import random
import re
import string
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import tomlkit

from benchmarks.datasets import LOCOMO_CATEGORIES, Corpus, locomo
from smf import Memory
from smf.domain.passages import digest
from smf.index.terms import terms_of
from smf.models.llm.faults import Unusable
from smf.models.llm.prompts import Request, prompt_beside
from smf.models.llm.providers import Chains, parse
from smf.models.llm.router import Router
from smf.models.llm.shapes import Shape
from smf.models.runtime import find_models

ADVERSARIAL = "adversarial"
CATEGORIES = {**LOCOMO_CATEGORIES, 5: ADVERSARIAL}
_CONTROLS = 10


@dataclass(frozen=True)
class Asked:
    conversation: str
    category: str
    question: str
    reference: str


class Grade(Shape):
    verdict: Literal["correct", "wrong"]


class Journal:
    """One JSON object in a file, saved at each change."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}

    def get(self, key: str) -> Any:
        return self.entries.get(key)

    def put(self, key: str, reply: Any) -> None:
        self.entries[key] = reply
        staged = self._path.with_suffix(".tmp")
        staged.write_text(json.dumps(self.entries, indent=1), encoding="utf-8")
        staged.replace(self._path)


def token_f1(answer: str, reference: str) -> float:
    """Over stemmed words, without articles or punctuation."""
    bare = (text.lower().translate(str.maketrans("", "", string.punctuation)) for text in (answer, reference))
    given, wanted = (Counter(terms_of(re.sub(r"\b(a|an|the|and)\b", " ", text))) for text in bare)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def questions(data: Path, each: int | None) -> list[Asked]:
    """All of them, or a seeded sample of each category. A larger sample holds every smaller one."""
    found = [
        Asked(path.stem, CATEGORIES[qa["category"]], qa["question"], str(qa.get("answer", "")))
        for path in sorted((data / "locomo").glob("*.json"))
        for qa in json.loads(path.read_bytes())["qa"]
    ]
    random.Random(0).shuffle(found)
    by_category = ([one for one in found if one.category == name][:each] for name in CATEGORIES.values())
    places = {one: place for group in by_category for place, one in enumerate(group)}
    return sorted(places, key=places.__getitem__)


def build(corpus: Corpus, folder: Path, models: dict[str, Any], *, enrich: bool) -> list[dict[str, Any]]:
    """Returns what the models were asked on the way."""
    corpus.write(folder / "input")
    with Memory.open(folder / "memory", create=True) as memory:
        memory.ingest(folder / "input")
        settings = memory.root / "smf.toml"
        settings.write_text(tomlkit.dumps(tomlkit.parse(settings.read_text()) | {"models": models}))
        return [asdict(usage) for usage in memory.enrich(max_calls=10**9).usage] if enrich else []


def answer(asked: Asked, root: Path) -> dict[str, Any]:
    with Memory.open(root) as memory:
        given = memory.ask(asked.question)
    if given.status == "unavailable" and not any(usage.output_tokens for usage in given.usage):
        sys.exit(" ".join(given.notices))
    return {
        "status": given.status,
        "answer": " ".join(claim.text for claim in given.claims),
        "verified": bool(given.claims) and all(claim.verified for claim in given.claims),
        "usage": [asdict(usage) for usage in given.usage],
    }


def graded(asked: Asked, given: str, judge: Chains, journal: Journal) -> dict[str, Any]:
    key = digest("grade", asked.question, asked.reference, given)
    if not journal.get(key):
        data = {"question": asked.question, "reference": asked.reference, "answer": given}
        router = Router(judge, str, journal, {})
        try:
            reply = router.send(
                Request("strong", prompt_beside(__file__, "grade"), data, Grade, "public", 30)
            )
            correct = reply.value.verdict == "correct"
        except Unusable:
            correct = False
        finally:
            router.close()
        journal.put(key, {"correct": correct, "usage": [asdict(usage) for usage in router.meter.usage]})
    grade: dict[str, Any] = journal.get(key)
    return grade


def scored(asked: Asked, given: dict[str, Any], judge: Chains, journal: Journal) -> dict[str, Any]:
    """An adversarial question has no answer, so only "not in memory" is right."""
    if asked.category == ADVERSARIAL or not given["answer"]:
        right = asked.category == ADVERSARIAL and given["status"] == "not_in_memory"
        return {**asdict(asked), **given, "f1": 0.0, "correct": right, "judging": []}
    grade, f1 = graded(asked, given["answer"], judge, journal), token_f1(given["answer"], asked.reference)
    return {**asdict(asked), **given, "f1": f1, "correct": grade["correct"], "judging": grade["usage"]}


def controls(sample: list[Asked], judge: Chains, journal: Journal) -> dict[str, int]:
    """How the judge does on the reference itself, and on another question's."""
    answerable = [asked for asked in sample if asked.category != ADVERSARIAL][:_CONTROLS]
    pairs = list(zip(answerable, answerable[1:] + answerable[:1], strict=True))
    return {
        "of": len(pairs),
        "accepts_reference": sum(graded(one, one.reference, judge, journal)["correct"] for one, _ in pairs),
        "accepts_unrelated": sum(
            graded(one, other.reference, judge, journal)["correct"] for one, other in pairs
        ),
    }


def totals(usage: Iterator[dict[str, Any]]) -> dict[str, dict[str, int]]:
    sums: dict[str, Counter[str]] = {}
    for each in usage:
        sums.setdefault(each["model"], Counter()).update({k: v for k, v in each.items() if k != "model"})
    return {model: dict(counts) for model, counts in sums.items()}


def summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    groups = {name: [row for row in rows if row["category"] == name] for name in CATEGORIES.values()}
    groups["answerable"] = [row for row in rows if row["category"] != ADVERSARIAL]
    return {
        name: {
            "questions": len(group),
            "f1": None if name == ADVERSARIAL else round(fmean(row["f1"] for row in group), 3),
            "correct": sum(row["correct"] for row in group),
            "not_in_memory": sum(row["status"] == "not_in_memory" for row in group),
            "failed": sum(row["status"] == "unavailable" for row in group),
            "verified": sum(row["verified"] for row in group),
        }
        for name, group in groups.items()
        if group
    }


def run(
    data: Path, settings: dict[str, Any], work: Path, each: int | None, *, enrich: bool
) -> dict[str, Any]:
    answerer, judge = parse(settings.get("models", {})), parse(settings.get("judge", {}))
    if not (answerer and judge):
        sys.exit("The settings need both [models] and [judge].")
    if {one.model for one in answerer.providers} & {one.model for one in judge.providers}:
        sys.exit("The judge must be a different model from every one that answers.")
    work = work / digest(json.dumps([settings["models"], enrich], sort_keys=True))
    work.mkdir(parents=True, exist_ok=True)
    answers = Journal(work / "answers.json")
    grades = Journal(work / f"grades-{digest(json.dumps(settings['judge'], sort_keys=True))}.json")
    sample, corpora = questions(data, each), {corpus.name: corpus for corpus in locomo(data)}
    for number, asked in enumerate(sample, 1):
        name = asked.conversation
        if answers.get(name) is None:
            answers.put(name, build(corpora[name], work / name, settings["models"], enrich=enrich))
        if not answers.get(key := f"{name} {asked.question}"):
            answers.put(key, answer(asked, work / name / "memory"))
            print(f"answered {number} of {len(sample)}", file=sys.stderr)
    rows = [scored(one, answers.get(f"{one.conversation} {one.question}"), judge, grades) for one in sample]
    return {
        "answerer": [provider.label for provider in answerer.providers],
        "judge": [provider.label for provider in judge.providers],
        "enriched": enrich,
        "embeddings": find_models().embedder is not None,
        "prompt_tokens": answerer.prompt_tokens,
        "scores": summary(rows),
        "judge_controls": controls(sample, judge, grades),
        "tokens": {
            "building": totals(
                use for name in {one.conversation for one in sample} for use in answers.get(name)
            ),
            "answering": totals(use for row in rows for use in row["usage"]),
            "judging": totals(use for row in rows for use in row["judging"]),
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("--data", "--settings", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--each", type=int, help="questions from each category [default: all]")
    parser.add_argument("--no-enrich", action="store_true", help="build the memories by rules alone")
    given = parser.parse_args()
    settings = tomllib.loads(given.settings.read_text(encoding="utf-8-sig"))
    print(json.dumps(run(given.data, settings, given.work, given.each, enrich=not given.no_enrich), indent=2))


if __name__ == "__main__":
    main()
