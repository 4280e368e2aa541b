"""A date filter admits nothing undated, and says how much it left out."""

import pytest

FILTERS = [{"as_of": "2026-12-31"}, {"since": "2026-01-01"}, {"until": "2026-12-31"}]


@pytest.fixture(autouse=True)
def stored(memory, tmp_path, chat):
    for name in ("hall", "van"):
        said = f"We decided to renew the {name} insurance.\n\nAction: Ada to price the {name} insurance."
        (tmp_path / f"{name}.md").write_text(f"# The {name}\n\n{said}\n")
    (tmp_path / "other.md").write_text("# Bees\n\nThe hives are in the orchard.\n")
    dated = chat("a.jsonl", ("Bo", "We decided to drop the boat insurance."))
    memory.ingest([*tmp_path.glob("*.md"), dated])


@pytest.mark.parametrize("dates", FILTERS)
def test_every_kind_of_result_counts_what_had_no_date(memory, dates):
    found = memory.explain("insurance", **dates)
    assert ([hit.speaker for hit in found.hits], found.undated) == (["Bo"], 2)
    assert "2 undated passages" in found.notices[-1]
    assert (len(memory.decisions(**dates)), memory.decisions(**dates).undated) == (1, 2)
    assert memory.decisions(topic="van", **dates).undated == 1
    assert (memory.commitments(**dates), memory.commitments(**dates).undated) == ([], 2)


def test_nothing_is_said_when_nothing_was_left_out(memory):
    assert memory.explain("boat", as_of="2026-12-31").undated == memory.explain("insurance").undated == 0
    assert memory.decisions().undated == 0


@pytest.mark.parametrize(
    "command", ["recall insurance", "context insurance", "ask insurance", "decisions", "commitments"]
)
def test_each_command_says_it(smf, command):
    done = smf(*command.split(), "--as-of", "2026-12-31", "--json")
    assert (done.json["undated"], "2 undated" in done.stderr) == (2, True)
    assert "hall" not in done.stdout
