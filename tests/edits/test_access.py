import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from smf import Memory
from smf.domain.errors import BadInput, NotFound, Refused
from smf.domain.results import to_json
from tests import faults
from tests.traces import commit_all, git, in_the_open, texts

SALE = [
    ("Quentin", "We decided to sell the bakery because the ovens are old."),
    ("Ada", "I will call the notary about the roadmap by Friday."),
]
TELLING = ("bakery", "quentin", "notary", "ovens")
PLAN = "# Plan\n\nOpen on Sundays.\n\n{}We decided to sell the bakery.{}\n\n## Later\n\nPaint the door.\n"
MARKED = PLAN.format("<!-- level: confidential -->\n", "\n<!-- /level -->")
MEMBER, OUTSIDER, GROUP = 61001, 61002, 61000

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another Unix user")


@pytest.fixture
def memory(memory):
    memory.set_person("alice", clearance="confidential", groups=["hr"])
    memory.set_person("bob", clearance="internal")
    memory.set_person("rita", clearance="restricted")
    return memory


def reading_as(memory, name):
    return Memory.open(memory.root, identity=name)


def everything_seen_by(reader):
    seen = [reader.status(), reader.decisions(all=True), reader.commitments(all=True), reader.audit()]
    seen += [reader.list(name) for name in reader.status().types] + [reader.access(), reader.scopes()]
    seen += [
        reader.walk("Roadmap", 3),
        reader.show("Roadmap"),
        reader.review(),
        reader.check(),
        reader.context(),
    ]
    for query in ("sell the bakry", "roadmap", "who calls?"):
        seen += [reader.recall(query, scope="all"), reader.context(query, scope="all")]
    return json.dumps(to_json(seen), default=repr).lower().replace("sell the bakry", "")


@pytest.mark.parametrize("how", ["on import", "afterwards", "by name"])
def test_what_a_reader_may_not_see_is_absent_from_every_answer_and_open_file(memory, chat, how):
    memory.remember("Roadmap\nThe roadmap has three steps.", type="topic", level="public")
    memory.ingest(chat("standup.jsonl", ("Ada", "The roadmap is on the wall.")))
    with reading_as(memory, "bob") as bob:
        counts = bob.status().types, bob.status().passages
        memory.ingest(chat("bakery.jsonl", *SALE), level="confidential" if how == "on import" else "internal")
        memory.link("Roadmap", "related_to", "bakery")
        if how != "on import":
            memory.set_access(
                "bakery", **{"level": "confidential"} if how == "afterwards" else {"readers": "hr"}
            )
        assert not [word for word in TELLING if word in everything_seen_by(bob)]
        assert (bob.status().types, bob.status().passages) == counts
        for ask in (bob.show, bob.forget, bob.visibility, bob.history, bob.walk):
            with pytest.raises(NotFound) as hidden:
                ask("bakery")
            with pytest.raises(NotFound) as missing:
                ask("bakerx")
            assert str(hidden.value) == str(missing.value).replace("bakerx", "bakery")
    with reading_as(memory, "alice") as alice:
        assert all(word in everything_seen_by(alice) for word in TELLING)
        assert [edge.title for edge in alice.show("Roadmap").edges if edge.relation == "related_to"] == [
            "bakery"
        ]
    memory.sync()
    assert in_the_open(memory.root, *TELLING) == [] and memory.check().problems == ()
    commit_all(memory.root)
    assert "bakery" not in git(memory.root, "log", "-p")


def test_the_filter_runs_before_the_cut(memory, chat):
    memory.ingest(
        chat("closed.jsonl", *[("Ada", f"kiln kiln shelf {n}") for n in range(400)]), level="restricted"
    )
    memory.remember("Somebody once mentioned a kiln in passing, among many other things")
    with reading_as(memory, "bob") as bob:
        assert len(bob.recall("kiln shelf", limit=1)) == 1


def test_each_identity_sees_as_far_as_its_clearance_or_its_name_goes(memory, chat):
    for level in ("public", "internal", "confidential", "restricted"):
        memory.remember(f"heron {level}", level=level)
    memory.ingest(chat("named.jsonl", ("Ada", "heron named")))
    assert memory.set_access("named", readers=["bob", "hr"]).people == ("alice", "bob")
    wanted = {
        "stranger": "public",
        "Bob": "internal named public",
        "alice": "confidential internal named public",
        "rita": "confidential internal public restricted",
        None: "confidential internal named public restricted",
    }
    for name, levels in wanted.items():
        with reading_as(memory, name) as reader:
            assert sorted(text.split()[1] for text in texts(reader, "heron")) == levels.split()


def test_a_revoked_clearance_takes_effect_in_a_process_that_stays_open(memory):
    memory.remember("heron", level="confidential")
    with reading_as(memory, "alice") as alice:
        assert texts(alice, "heron")
        memory.set_person("alice", clearance="internal")
        assert not texts(alice, "heron")


def test_moving_there_and_back_loses_no_edge_verdict_or_attachment(memory, chat):
    memory.ingest(chat("bakery.jsonl", *SALE))
    (memory.root / memory.show("bakery").path / "photo.png").write_bytes(b"\x89PNG")
    old = memory.decisions()[0].ref
    new = memory.remember("Keep the shop", type="decision", replaces=old).ref
    edges = {edge[:3] for edge in (tuple(to_json(e).values()) for e in memory.walk("bakery", 4).edges)}
    assert len(memory.set_access("bakery", level="restricted").changed) == 4
    assert in_the_open(memory.root, *TELLING) == []
    assert [decision.ref for decision in memory.decisions()] == [new]
    memory.set_access("bakery", level="internal")
    assert {
        edge[:3] for edge in (tuple(to_json(e).values()) for e in memory.walk("bakery", 4).edges)
    } == edges
    assert [decision.ref for decision in memory.decisions()] == [new]
    assert (memory.root / memory.show("bakery").path / "photo.png").exists() and memory.check().ok


def test_a_source_for_named_readers_can_still_grow(memory, chat):
    memory.remember("We decided to sell the bakery in June.", level="confidential")
    memory.ingest(chat("bakery.jsonl", *SALE))
    memory.set_access("bakery", readers="bob")
    memory.ingest(chat("bakery.jsonl", *SALE, ("Xavier", "We decided to sell the bakery in May instead.")))
    with reading_as(memory, "rita") as rita:
        assert "Xavier" not in repr(rita.list("actors"))
    assert memory.check().problems == ()


def test_bad_changes_are_refused_and_change_nothing(memory, snapshot):
    decision = memory.remember("Use Postgres", type="decision").ref
    before = snapshot(memory.root)
    with pytest.raises(BadInput, match="is drawn from interactions/"):
        memory.set_access(decision, level="restricted")
    with pytest.raises(BadInput, match="no person or group called alise"):
        memory.set_access("Notes by Tess", readers="alise")
    with reading_as(memory, "bob") as bob, pytest.raises(Refused):
        bob.set_person("bob", clearance="restricted")
    assert snapshot(memory.root) == before


@pytest.mark.parametrize(
    "how", ["imported", "marked in a later version", "marked by hand", "lowered", "raised first"]
)
def test_a_marked_section_is_redacted_for_others_and_kept_under_protected(memory, tmp_path, how):
    (path := tmp_path / "plan.md").write_text(PLAN.format("", "") if "marked" in how else MARKED)
    memory.ingest(path, level="confidential" if how == "lowered" else "internal")
    if how == "marked in a later version":
        path.write_text(MARKED)
        memory.ingest(path)
    if how == "marked by hand":
        (memory.root / memory.show("Plan").path / "content.md").write_text(MARKED)
        with reading_as(memory, "bob") as bob:
            assert not texts(bob, "bakery") and not memory.check().ok
        memory.sync()
    if how == "raised first":
        memory.set_access("Plan", level="restricted")
    if how in ("lowered", "raised first"):
        memory.set_access("Plan", level="internal")
    with reading_as(memory, "bob") as bob, reading_as(memory, "alice") as alice:
        assert bob.show("Plan").text == PLAN.replace("We decided to sell the bakery.", "").format(
            "[redacted section 1]", ""
        )
        assert alice.show("Plan").text == PLAN.format("", "")
        assert not texts(bob, "bakery") and "bakery" in alice.show(alice.recall("bakery")[0].ref).text
        assert (len(bob.decisions()), len(alice.decisions())) == (0, 1)
    assert in_the_open(memory.root, "bakery") == [] and memory.check().problems == ()


def test_a_forgotten_section_stays_out_of_the_next_import(memory, tmp_path):
    (path := tmp_path / "plan.md").write_text(MARKED)
    memory.ingest(path)
    assert memory.forget(memory.recall("bakery")[0].ref).verified
    memory.ingest(path)
    assert not texts(memory, "bakery") and texts(memory, "Sundays")


def test_repair_closes_an_open_folder_and_moves_a_hand_written_secret(memory):
    memory.remember("heron", level="restricted")
    (memory.root / "protected/restricted").chmod(0o755)
    (memory.root / "topics/sale.md").write_text("---\nlevel: confidential\n---\nThe bakery is sold.\n")
    assert len(memory.check().problems) == 2
    assert memory.check(repair=True).ok
    assert in_the_open(memory.root, "bakery") == [] and "bakery" in memory.show("topics/sale").text
    assert {audience.mode for audience in memory.access().audiences[1:]} == {"drwx------"}


@pytest.fixture
def team_memory():
    """pytest's own temporary folder is closed to other users."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    with Memory.open(folder / "memory", create=True) as opened:
        opened.remember("The heron is on the roof")
        opened.remember("We decided to sell the bakery", level="confidential")
        opened.remember("The notary is Quentin", level="restricted")
        yield opened
    shutil.rmtree(folder)


def shell_as(user, group, root, script):
    options = {"user": user, "group": group, "extra_groups": [], "capture_output": True, "cwd": root}
    return subprocess.run(["sh", "-c", script], **options).stdout.decode(errors="replace").lower()


@as_root
def test_the_operating_system_keeps_another_user_out(team_memory):
    note = team_memory.root / team_memory.show(team_memory.recall("bakery")[0].entity).path / "content.md"
    script = f"ls -laR .; grep -ra '' .; cat {note}"
    team_memory.set_unix_group("confidential", str(GROUP))
    outside, inside = (
        shell_as(user, group, team_memory.root, script)
        for user, group in ((OUTSIDER, OUTSIDER), (MEMBER, GROUP))
    )
    assert "heron" in outside and "bakery" not in outside and "notary" not in outside
    assert "sell the bakery" in inside and "notary" not in inside


@as_root
def test_members_of_a_group_share_one_memory_and_see_what_the_system_allows(team_memory):
    for audience in ("internal", "confidential"):
        team_memory.set_unix_group(audience, str(GROUP))
    # The interpreter may be closed to the other user, so everything is imported beforehand.
    team_memory.forget(team_memory.remember("Warm up the imports").ref)
    team_memory.recall("heron"), team_memory.check(), team_memory.sync()

    def work(user, wanted):
        os.setgroups([GROUP]), os.setgid(user), os.setuid(user), os.umask(0o022)
        with Memory.open(team_memory.root) as theirs:
            theirs.remember(f"The kiln of {user} is lit")
            theirs.remember(f"The safe of {user} is shut", level="confidential")
            assert len(texts(theirs, "kiln")) == len(texts(theirs, "safe shut")) == wanted
            assert texts(theirs, "bakery") and not texts(theirs, "notary")
            assert theirs.check().problems == ()

    for wanted, user in enumerate((MEMBER, OUTSIDER), 1):
        assert faults.finish(faults.start(lambda user=user, wanted=wanted: work(user, wanted))) == 0
    assert {entry.uid for entry in team_memory.audit()} == {0, MEMBER, OUTSIDER}
    assert shell_as(61003, 61003, team_memory.root.parent, "ls -R memory/; grep -r kiln memory").strip() == ""


def test_the_command_shows_and_changes_who_sees_what(memory, smf, chat):
    memory.ingest(chat("bakery.jsonl", *SALE))
    commit_all(memory.root)
    assert (
        smf("access", "--person", "Eve", "--clearance", "confidential", "--json").json["people"][-1]["name"]
        == "eve"
    )
    shown = smf("access", "bakery", "--level", "confidential").stdout
    assert "alice, rita, eve" in shown and "git" in shown
    smf("--as", "bob", "access", "bakery", code=3)
    smf("access", "--level", "public", code=2)
    assert (memory.root / "smf.toml").read_text().count("# `smf --as NAME`") == 1


def test_protecting_a_successor_says_what_others_will_take_to_be_in_force(memory):
    old = memory.remember("Meet on Mondays", type="decision", at="2026-01-05").ref
    new = memory.remember("Meet in the barn at dusk", replaces=old, at="2026-02-02").ref
    notes = memory.set_access(memory.show(new).evidence[0].entity, level="confidential").notes
    assert [note for note in notes if old in note and "in force again" in note]
