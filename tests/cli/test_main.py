import grp
import json
import os
import pty
import socket
import subprocess
import sys

import pytest

from smf import Memory

TEXT = "Żółć 雨 🧭"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("env", [ASCII, {"PYTHONIOENCODING": "cp1252"}])
def test_text_is_utf8_whatever_the_locale(smf, env):
    smf("remember", TEXT, "--about", TEXT, env=env)
    assert TEXT in smf("recall", "Żółć", env=env).stdout
    assert smf("list", "topics", "--json", env=env).json["entities"][0]["title"] == TEXT


def test_the_root_is_the_same_from_every_working_folder(smf, tmp_path):
    env = {"SMF_ROOT": "~/my notes"}
    for number in range(3):
        (tmp_path / str(number)).mkdir()
        smf("remember", f"Crate {number} left", root=None, env=env, cwd=tmp_path / str(number))
    status = smf("status", "--json", root=None, env=env).json
    assert (status["root"], status["passages"]) == (os.path.expanduser("~/my notes"), 3)


def test_the_nearest_memory_is_used_before_the_one_at_home(smf, tmp_path):
    (tmp_path / "project/src").mkdir(parents=True)
    smf("init", ".memory", root=None, cwd=tmp_path / "project")
    assert (
        smf("status", "--json", root=None, cwd=tmp_path / "project/src")
        .json["root"]
        .endswith("project/.memory")
    )
    smf("remember", "At home", root=None)
    assert Memory.exists("~/.memory")


def test_an_unusable_root_is_an_error_and_never_a_fallback(smf, tmp_path):
    (tmp_path / "file").write_text("")
    for root in (tmp_path / "file", tmp_path / "file/below"):
        assert str(root) in smf("remember", "x", root=root, code=2).stderr
    assert "no memory" in smf("recall", "x", root=tmp_path / "typo", code=3).stderr
    assert not Memory.exists("~/.memory") and not (tmp_path / "typo").exists()


def test_each_kind_of_failure_has_its_exit_code(smf, root):
    smf("init")
    assert smf("recall", "submarine", "--json").json["hits"] == []
    smf("list", "gadgets", code=2)
    smf("frobnicate", code=2)
    smf("show", "actors/nobody", code=3)
    (root / "topics/broken").mkdir()
    (root / "topics/broken/content.md").write_text("text")
    (root / "topics/broken/meta.json").write_text("{")
    assert "topics/broken/meta.json" in smf("check", code=1).stdout


def test_stored_text_cannot_drive_the_terminal(smf, root, chat):
    smf("ingest", chat("x.jsonl", ("Eve\x1b[2J", "siren \x1b]0;owned\x07 \x9b31m")))
    controller, terminal = pty.openpty()
    subprocess.run(
        [sys.executable, "-m", "smf", "--root", root, "recall", "siren"], stdout=terminal, check=True
    )
    shown = os.read(controller, 10_000).decode()
    os.close(controller), os.close(terminal)
    assert "\x1b[36m2026-03-02" in shown
    assert "\x1b]" not in shown and "\x1b[2J" not in shown and "\x9b" not in shown
    assert "\x1b" not in smf("recall", "siren").stdout


def test_every_core_command_prints_plain_text_or_one_json_object(smf, chat):
    imported = smf("ingest", chat("sync.jsonl", ("Ada", "Hello there"), ("Bo", "Morning")), "--json").json
    assert {"import", "sources", "passages", "unchanged", "skipped"} <= set(imported)
    steps = [
        (["link", "ada", "reports_to", "bo"], "actors/ada reports_to actors/bo"),
        (["walk", "ada", "--depth", "2"], "reports_to  actors/bo"),
        (["path", "ada", "bo"], "reports_to  actors/bo"),
        (["show", imported["refs"][0]], "Hello there"),
        (["list", "person"], "actors/bo"),
        (["rename", "bo", "Bo Li"], "actors/bo-li"),
        (["status"], imported["import"]),
        (["sync"], "Indexed"),
        (["undo", imported["import"], "--dry-run"], "Would remove 2 passages"),
    ]
    for arguments, expected in steps:
        assert expected in smf(*arguments).stdout
        assert isinstance(json.loads(smf(*arguments, "--json").stdout), dict)
    assert "Unlinked" in smf("unlink", "ada", "reports_to", "bo").stdout


def test_a_filter_that_leaves_nothing_does_not_read_as_an_empty_memory(smf):
    smf("remember", "Renew the lease", "--type", "commitment")
    assert smf("commitments", "--overdue").stderr == "No commitments match.\n"
    assert "--all" in smf("decisions").stderr
    assert smf("decisions", "--all").stderr == "No decisions.\n"


def test_a_note_can_call_a_commitment_off(smf):
    ref = smf("remember", "Renew the lease", "--type", "commitment", "--json").json["ref"]
    smf("remember", "We are moving out instead", "--cancels", ref)
    assert [one["status"] for one in smf("commitments", "--all", "--json").json["commitments"]] == [
        "cancelled"
    ]


def test_listing_a_person_can_be_the_first_write_but_looking_makes_no_memory(smf, root):
    smf("access", code=3)
    assert not root.exists()
    assert "alice" in smf("access", "--person", "alice", "--clearance", "confidential").stdout


def test_a_unix_group_is_confirmed_before_its_audience_has_a_folder(smf):
    group = grp.getgrgid(os.getegid()).gr_name
    assert f"{group} may enter" in smf("access", "--audience", "confidential", "--unix-group", group).stderr


def test_a_token_that_sees_only_what_is_public_comes_with_the_command_that_mends_it(smf):
    smf(*smf("token", "create", "alice").stderr.splitlines()[-1].split()[1:])
    assert "--clearance" not in smf("token", "create", "alice").stderr


def test_a_language_model_that_fails_its_check_is_not_announced_as_ready(smf):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        shown = smf("setup", "llm", "mine:m", "--base-url", address, code=5).stdout
    assert "checks again" in shown and "now call it" not in shown


def test_help_cuts_no_summary_short(smf):
    listed = smf("--help", env={"COLUMNS": "60"}).stdout.partition("Commands:")[2]
    assert "recall" in listed and "..." not in listed


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from smf.cli.main import cli\n"
        "cli.main(['--help'], standalone_mode=False)\n"
        "heavy = {'numpy', 'tantivy', 'sqlite3', 'rich', 'mcp', 'pydantic'}\n"
        "sys.exit(' '.join(heavy & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_confirmation_that_cannot_be_printed_says_that_the_note_is_kept(memory):
    command = [sys.executable, "-m", "smf", "--root", memory.root, "remember", "The kiln is cold"]
    with open(memory.root / "smf.toml") as unwritable:
        done = subprocess.run(command, stdout=unwritable, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 5 and "is kept" in done.stderr and memory.recall("kiln")
