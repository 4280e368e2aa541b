"""Whatever is taken out of force is reported, once, however that came about."""

import json
import subprocess
from datetime import UTC, datetime

import pytest

from smf import Memory

OLD, NEW = "Set the toll at 3 euros", "Set the toll at 4 euros"


def texts(report):
    return [each.text for each in report.retired]


def test_a_link_says_what_it_supersedes_and_when_it_changes_nothing(memory, smf):
    old, new = (memory.remember(text, type="decision").ref for text in ("Heat with oil", "Fit a heat pump"))
    assert "Superseded: Heat with oil" in smf("link", old, "updated_by", new).stdout
    assert "Nothing changed" in smf("link", new, "updates", old).stdout
    again = memory.link(new, "updates", old)
    assert (again.unchanged, again.retired, memory.sync().retired) == (True, (), ())
    memory.reinstate(old)
    assert len(memory.decisions()) == 2


def test_sync_says_once_what_a_page_supersedes_though_a_read_indexed_it_first(memory, root):
    (root / "decisions/2026-01-05-oil.md").write_text("# Heat with oil\n")
    assert texts(memory.sync()) == []
    (root / "decisions/2026-02-05-pump.md").write_text("---\nsupersedes: 2026-01-05-oil\n---\n# Fit a pump\n")
    assert [each.text for each in memory.decisions()] == ["Fit a pump"]
    assert [texts(memory.sync(rebuild=rebuild)) for rebuild in (False, True)] == [["Heat with oil"], []]


@pytest.fixture
def captured(memory, tmp_path):
    memory.remember(OLD, type="decision", at="2026-01-05")
    turn = {
        "type": "user",
        "sessionId": "s",
        "uuid": "u",
        "parentUuid": None,
        "timestamp": "2026-02-05T09:00Z",
    }
    said = {"role": "user", "content": f"We decided to {NEW.lower()}."}
    (tmp_path / "talk.jsonl").write_text(json.dumps({**turn, "message": said}) + "\n")
    memory.session("s").capture(tmp_path / "talk.jsonl")


def test_what_a_capture_retired_is_in_status_until_the_next_session_tells_the_user(memory, smf, captured):
    assert OLD in smf("status").stdout and OLD in smf("status").stdout
    first, second = (json.loads(smf("hook", "session-start", input="{}").stdout) for _ in range(2))
    assert OLD in first["systemMessage"] and OLD not in first["hookSpecificOutput"]["additionalContext"]
    assert "systemMessage" not in second and OLD not in smf("status").stdout


def test_what_waits_to_be_told_holds_no_words_and_is_not_used_up_by_another_write(memory, root, captured):
    assert texts(memory.remember("The weir is closed")) == []
    (kept,) = root.glob(".smf/*/retirements/*/untold/*")
    assert "toll" not in f"{kept.relative_to(root)} {kept.read_text()}"
    assert [texts(memory.sync()) for _ in range(2)] == [[OLD], []]


@pytest.mark.parametrize("wordings", [("The pool opens at seven", "Swimmers come in from 6:30"), (NEW, NEW)])
def test_of_two_clones_corrections_the_later_stands_in_both(tmp_path, wordings):
    def git(where, *words):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *settings, "-C", where, *words], check=True, capture_output=True)

    def changed(root, day, change):
        with Memory.open(root, create=True, clock=lambda: datetime(2026, 3, day, tzinfo=UTC)) as memory:
            result = change(memory)
        git(root, "init", "-b", "main")
        git(root, "add", "-A")
        git(root, "commit", "--allow-empty", "-m", "Save")
        return result

    here, there = tmp_path / "here", tmp_path / "there"
    ref = changed(here, 1, lambda memory: memory.remember("The pool opens at nine", type="decision")).ref
    git(tmp_path, "clone", here, there)
    earlier = changed(here, 2, lambda memory: memory.correct(ref, wordings[0])).ref
    later = changed(there, 3, lambda memory: memory.correct(ref, wordings[1])).ref
    git(here, "pull", "--no-rebase", "--no-edit", there, "main")
    git(there, "pull", "--no-rebase", "--no-edit", here, "main")
    for root in (here, there):
        assert [each.ref for each in changed(root, 4, Memory.sync).retired] == [earlier]
    git(here, "pull", "--no-rebase", "--no-edit", there, "main")
    with Memory.open(here) as memory:
        assert (memory.sync().retired, [each.ref for each in memory.decisions()]) == ((), [later])
        memory.reinstate(earlier)
        assert (memory.sync().retired, [each.ref for each in memory.decisions()]) == ((), [earlier])
