import shlex
from pathlib import Path

from smf import Memory


def test_the_demo_answers_from_prose_with_receipts_and_leaves_the_users_memory_alone(smf, root):
    shown = smf("demo").stdout
    now, decided, promised, then = shown.split("$ smf ")[1:5]
    assert "2026-03-02  Ada Okafor" in now and "Postgres" in now and "replaces  2026-01-12" in now
    assert "[superseded]" in decided and "JSONB" in decided
    assert "migration plan" in promised and "[overdue]" in promised
    assert "Ghent" in then and "Porto" not in then
    assert Memory.exists("smf-demo") and not root.exists()
    assert smf("demo").stdout == shown
    smf("check", root=Path("smf-demo").resolve())


def test_the_demo_refuses_a_folder_that_holds_something_else(smf, root, snapshot):
    smf("remember", "Mine")
    before = snapshot(root)
    smf("demo", root, code=2)
    assert snapshot(root) == before


def test_the_commands_that_the_demo_shows_give_the_same_when_typed(smf):
    shown = smf("demo", "my demo").stdout
    typed = [shlex.split(line)[2:] for line in shown.splitlines() if line.startswith("$ smf ")]
    *toured, suggested = (smf(*words, root=None).stdout for words in typed)
    assert len(toured) == 4 and all(answer and answer in shown for answer in toured)
    assert "Ada Okafor" in suggested
