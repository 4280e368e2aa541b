"""Floors under the quality of recall and extraction, on labelled data and with no model.

Each floor lies a little below what smf measures, so that a change which loses quality fails here.
"""

import re
import subprocess
import sys
from itertools import islice
from statistics import fmean

import pytest

from benchmarks import knowledge
from benchmarks.memories import benches, recall_at


@pytest.mark.parametrize(("name", "floor"), [("locomo", 0.80), ("longmemeval", 0.84)])
def test_recall_finds_the_labelled_evidence(shared, tmp_path, name, floor):
    scores = [
        recall_at(10, [bench.label(hit) for hit in bench.memory.recall(question.text)], question.gold)
        for bench in islice(benches(shared / "data", tmp_path, [name]), 1)
        for question in bench.corpus.questions
    ]
    assert len(scores) > 100
    assert fmean(scores) >= floor


def test_decision_records_keep_their_statuses_and_successors(shared):
    assert knowledge.records(shared / "data") == {
        "statuses": {"stated": 128, "right": 128},
        "supersessions": {"stated": 15, "found": 15, "right": 15},
    }


def test_casual_chat_yields_next_to_no_decisions(shared):
    found = knowledge.casual(shared / "data")
    assert found["decisions"] + found["commitments"] <= 8


def test_real_minutes_yield_their_decisions_and_commitments(shared):
    corpora = ("hackerspace-sg", "rust-council", "notary")
    command = [sys.executable, shared / "data/score.py", "findings", *corpora]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = dict(re.findall(r"(?m)^(\w+ \w+) +([\d.]+)", printed))
    floors = {
        "decisions precision": 0.72,
        "decisions recall": 0.26,
        "commitments precision": 0.84,
        "commitments recall": 0.35,
    }
    assert {name: figures[name] for name, floor in floors.items() if float(figures[name]) < floor} == {}
