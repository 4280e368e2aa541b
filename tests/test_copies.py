"""A copy that loses symlinks keeps its graph, while a link that a person deletes is still gone."""

import os
import random
import shutil

import pytest

from smf import Memory


@pytest.fixture
def team(memory, chat):
    said = (
        ("Ada", "We decided to fire on Mondays because gas is cheap."),
        ("Bo", "I will order clay by Friday."),
    )
    memory.ingest(chat("sync.jsonl", *said))
    memory.remember("The shelf is full", about=["Kiln", "Glaze"])
    memory.remember("The lease ends in May", about="Kiln", level="confidential")
    for person, topic in (("Ada", "Kiln"), ("Bo", "Glaze")):
        memory.link(person, "works_on", topic)
    return memory


def links(root, under=""):
    return {
        path.relative_to(root): os.readlink(path) for path in (root / under).rglob("*") if path.is_symlink()
    }


def graph(memory):
    refs = (each.ref for name in memory.status().types for each in memory.list(name))
    return {edge for ref in refs for edge in memory.show(ref).edges}


def drop(root, paths):
    for path in paths:
        (root / path).unlink()


def follow(root):
    """As `zip -r` does, but only one level deep."""
    for path in links(root):
        target = (root / path).resolve()
        (root / path).unlink()
        shutil.copytree(target, root / path, ignore=shutil.ignore_patterns("related"))


LOSSES = {
    "every link": lambda root: drop(root, links(root)),
    "every link and its folder": lambda root: [shutil.rmtree(each) for each in [*root.rglob("related")]],
    "the links of one type": lambda root: drop(root, links(root, "actors")),
    "the links of one entity": lambda root: drop(root, links(root, next(root.glob("decisions/*")))),
    "most links": lambda root: drop(
        root, random.Random(3).sample(sorted(links(root)), len(links(root)) * 3 // 4)
    ),
    "links turned into copies": follow,
}


@pytest.mark.parametrize("with_index", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_the_graph_outlives_its_links_and_sync_writes_them_again(team, tmp_path, loss, with_index):
    left_out = shutil.ignore_patterns(*([] if with_index else [".smf"]))
    copy = shutil.copytree(team.root, tmp_path / "copy", symlinks=True, ignore=left_out)
    LOSSES[loss](copy)
    with Memory.open(copy) as memory:
        assert graph(memory) == graph(team) and not memory.check().ok
        assert any("without symlinks" in note for note in memory.status().notes)
        assert "Restored" in memory.sync().notes[0]
        assert graph(memory) == graph(team) and memory.check().ok
    assert links(copy) == links(team.root)


@pytest.mark.parametrize(
    "write",
    [
        lambda memory: memory.remember("The door sticks", about="Kiln"),
        lambda memory: memory.rename("Kiln", "Oven"),
        lambda memory: memory.set_access("sync", level="restricted"),
        lambda memory: memory.garden(),
        lambda memory: memory.check(repair=True),
    ],
)
def test_a_write_before_the_first_sync_ends_as_it_would_have_with_the_links(team, tmp_path, write):
    copy = shutil.copytree(team.root, tmp_path / "copy", symlinks=True)
    drop(copy, links(copy))
    with Memory.open(copy) as memory:
        for each in (memory, team):
            write(each)
            each.sync(rebuild=True)
        assert graph(memory) == graph(team)
    assert links(copy) == links(team.root)


def test_a_zip_archive_unpacks_into_the_same_graph(team, tmp_path):
    shutil.unpack_archive(shutil.make_archive(tmp_path / "packed", "zip", team.root), tmp_path / "copy")
    with Memory.open(tmp_path / "copy") as memory:
        memory.sync()
        assert graph(memory) == graph(team)
    assert links(tmp_path / "copy") == links(team.root)


def test_a_memory_of_one_note_keeps_its_one_edge(memory):
    memory.remember("The shelf is full")
    before = links(memory.root)
    drop(memory.root, before)
    memory.sync()
    assert links(memory.root) == before != {}


@pytest.mark.parametrize(
    "deleted",
    [
        ["actors/ada/related/works_on/kiln"],
        ["actors/ada/related/works_on/kiln", "topics/kiln/related/worked_on_by/ada"],
        ["actors/ada/related/works_on/kiln", "actors/bo/related/works_on/glaze"],
    ],
)
def test_links_deleted_by_hand_end_their_edges_also_after_a_restoring(team, deleted):
    drop(team.root, links(team.root))
    team.sync()
    before = graph(team)
    drop(team.root, deleted)
    notes = team.sync().notes
    assert len(before - graph(team)) == 2 * len(notes) == 2 * sum("works_on" in path for path in deleted)
    assert not any((team.root / path).is_symlink() for path in deleted) and team.check().ok
