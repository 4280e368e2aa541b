"""What a file says about its level is carried out, and what cannot be read stays closed."""

import json
import os

import pytest

from smf import BadInput, Memory
from smf.domain.results import to_json
from tests import faults
from tests.edits.test_access import GROUP, MEMBER, as_root, team_memory  # noqa: F401
from tests.traces import commit_all, files_holding, git, in_the_open, texts

TALK = ("Quentin", "We decided to sell the bakery because the ovens are old."), ("Ada", "Noted.")
TELLING = ("bakery", "quentin", "ovens")
REGIONS = "".join(f"<!-- smf:begin {name} -->\n<!-- smf:end {name} -->\n" for name in ("decisions", "topics"))


@pytest.fixture
def source(memory, chat):
    """The folder of an open transcript, which a compiled file quotes."""
    memory.set_person("bob", clearance="internal")
    memory.ingest(chat("standup.jsonl", ("Ada", "The roadmap is on the wall.")))
    [ref] = memory.ingest(chat("sale.jsonl", *TALK)).refs
    (memory.root / "AGENTS.md").write_text(REGIONS)
    memory.compile()
    assert seen_by_bob(memory) == list(TELLING) and "bakery" in (memory.root / "AGENTS.md").read_text()
    return memory.root / ref


def seen_by_bob(memory):
    with Memory.open(memory.root, identity="bob") as bob:
        seen = [bob.recall("what was sold?"), bob.recall("bakery"), bob.decisions(all=True), bob.show("Ada")]
        seen += [bob.status(), bob.check(), *map(bob.list, bob.status().types)]
    return [word for word in TELLING if word in json.dumps(to_json(seen), default=repr).lower()]


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def link_away(path):
    path.unlink()
    path.symlink_to("elsewhere.json")


LEVEL = '"level": "internal",'
BREAKS = {
    "a lost comma": lambda meta: change(meta, LEVEL, LEVEL[:-1]),
    "a conflict": lambda meta: change(
        meta, LEVEL, f'<<<<<<< a\n{LEVEL}\n=======\n"level": "public",\n>>>>>>> b'
    ),
    "both sides kept": lambda meta: change(meta, LEVEL, f'"level": "restricted", {LEVEL}'),
    "an unknown level": lambda meta: change(meta, "internal", "top secret"),
    "a level that is no text": lambda meta: change(meta, '"internal"', "3"),
    "a misspelt level": lambda meta: change(meta, '"level"', '"lvl"'),
    "a level of null": lambda meta: change(meta, '"internal"', "null"),
    "a second, misspelt level": lambda meta: change(meta, LEVEL, f'{LEVEL} "Level": "restricted",'),
    "a misspelt scope": lambda meta: change(meta, '"scope"', '"skope"'),
    "a second, misspelt scope": lambda meta: change(meta, LEVEL, f'{LEVEL} "scopes": "person:ada",'),
    "an empty file": lambda meta: meta.write_text(""),
    "no file": lambda meta: meta.unlink(),
    "a link": link_away,
}


@pytest.mark.parametrize("how", BREAKS)
def test_a_meta_file_that_cannot_be_read_closes_all_drawn_from_it_until_it_is_repaired(memory, source, how):
    meta, named = source / "meta.json", f"{source.name}/meta.json"
    sound = meta.read_text()
    BREAKS[how](meta)
    assert seen_by_bob(memory) == []
    reports = memory.sync().problems, memory.check(repair=True).problems, memory.status().notes
    assert all(named in repr(report) for report in reports)
    memory.sync(rebuild=True)
    assert seen_by_bob(memory) == [] and "bakery" not in (memory.root / "AGENTS.md").read_text()
    assert "bakery" in memory.show(f"interactions/{source.name}").text
    meta.unlink(missing_ok=True)
    meta.write_text(sound)
    assert seen_by_bob(memory) == list(TELLING) and memory.check().ok and len(memory.decisions()) == 1


@pytest.mark.parametrize("how", ["a lost comma", "no file", "a misspelt scope"])
def test_a_scope_that_cannot_be_read_is_not_taken_for_the_shared_one(memory, how):
    memory.set_person("rita", clearance="restricted")
    for scope in ("me", "acme"):
        note = memory.remember(f"The heron of {scope}", scope=scope).ref.partition("#")[0]
        BREAKS[how](memory.root / note / "meta.json")
    with Memory.open(memory.root, identity="rita") as rita:
        assert texts(rita, "heron") == [] and "The heron of me" not in texts(rita, "heron", scope="all")
    assert "The heron of acme" not in texts(memory, "heron") and len(texts(memory, "heron", scope="all")) == 2


def test_nothing_is_drawn_from_a_source_while_its_level_is_in_doubt(memory):
    (page := memory.root / "interactions/retro/content.md").parent.mkdir()
    page.write_text("---\nlevel: internl\n---\nWe decided to paint the door.\n")
    memory.sync()
    assert memory.decisions() == []
    change(page, "internl", "internal")
    memory.sync()
    assert memory.show(memory.decisions()[0].ref).level == "internal"


def test_no_write_replaces_a_meta_file_that_cannot_be_read(memory, source):
    BREAKS["a lost comma"](source / "meta.json")
    broken, ref = (source / "meta.json").read_text(), f"interactions/{source.name}"
    for write in (lambda: memory.rename(ref, "Other"), lambda: memory.set_access(ref, level="public")):
        with pytest.raises(BadInput, match=r"meta\.json"):
            write()
    assert (source / "meta.json").read_text() == broken
    assert memory.forget(ref).verified


@pytest.mark.parametrize(
    "opening",
    [
        "---\nlevel: confidental\n---\n",
        "---\nscope: acme\ntitle: a: b\n---\n",
        "---\n<<<<<<< a\nlevel: internal\n=======\nlevel: confidential\n>>>>>>> b\n---\n",
        "<<<<<<< a\n---\nlevel: confidential\n---\n=======\n>>>>>>> b\n",
    ],
)
def test_a_page_whose_level_is_unclear_stays_closed_and_in_place_until_it_is_repaired(memory, opening):
    memory.set_person("bob", clearance="internal")
    memory.remember("Ada", type="person")
    (page := memory.root / "topics/sale.md").write_text(f"{opening}The bakery is sold.\n")
    assert "topics/sale.md" in [problem.path for problem in memory.sync().problems]
    assert seen_by_bob(memory) == []
    page.write_text("The bakery is sold.\n")
    assert seen_by_bob(memory) == ["bakery"] and memory.check().ok


def prepend(path, text):
    path.write_text(text + path.read_text())


ASKS = {
    "in meta.json": lambda home: change(home / "meta.json", "internal", "confidential"),
    "in a header": lambda home: prepend(home / "content.md", "---\nlevel: confidential\n---\n"),
    "in a header with a slip": lambda home: prepend(
        home / "content.md", "---\nlevel: confidential\na: b: c\n---\n"
    ),
    "around turns": lambda home: prepend(home / "content.md", "<!-- level: confidential -->\n"),
    "in a turn": lambda home: change(
        home / "content.md", "the bakery", "<!-- level: confidential -->the bakery<!-- /level -->"
    ),
}


@pytest.mark.parametrize("identity", [None, "bob"])
@pytest.mark.parametrize("how", ASKS)
def test_a_source_that_asks_for_protection_leaves_the_open_tree_on_sync(memory, source, how, identity):
    ASKS[how](source)
    assert seen_by_bob(memory) == [] and source.name in memory.status().notes[0]
    with Memory.open(memory.root, identity=identity) as caller:
        assert (source.name in repr(caller.sync())) == (identity is None)
    assert in_the_open(memory.root, *TELLING, source.name) == [] and seen_by_bob(memory) == []
    assert memory.show("sale").path.startswith("protected/confidential/") and memory.check().problems == ()


@pytest.mark.parametrize("file", ["sale.md", "sale/content.md"])
def test_a_protected_page_leaves_no_footer_behind_and_no_edit_opens_it_again(memory, file):
    memory.set_person("bob", clearance="internal")
    memory.remember("Ada\nRuns the shop.", type="person")
    (page := memory.root / "topics" / file).parent.mkdir(exist_ok=True)
    page.write_text("# Sale\n\nThe bakery is sold, says [[Ada]].\n")
    (memory.root / "AGENTS.md").write_text(REGIONS)
    memory.sync(), memory.compile(), commit_all(memory.root)
    prepend(page, "---\nlevel: confidential\n---\n")
    assert "committed to git" in memory.sync().notes[0]
    assert in_the_open(memory.root, "bakery", "sale") == []
    change(memory.root / "protected/confidential/topics" / file, "level: confidential", "level: public")
    change(memory.root / "protected/confidential/topics/sale/meta.json", "confidential", "public")
    memory.sync(), memory.compile(), memory.check(repair=True)
    assert in_the_open(memory.root, "bakery", "sale") == [] and seen_by_bob(memory) == []


@as_root
def test_another_users_index_gives_up_a_page_that_sync_has_protected(team_memory):  # noqa: F811
    root = team_memory.root
    (root / "topics/sale.md").write_text("The mill goes to Zyxwell.\n")
    team_memory.set_unix_group("internal", str(GROUP))
    # The interpreter may be closed to the other user, so everything is imported beforehand.
    team_memory.forget(team_memory.remember("Warm up the imports").ref), team_memory.recall("mill")

    def found():
        os.setgroups([GROUP]), os.setgid(MEMBER), os.setuid(MEMBER)
        with Memory.open(root) as theirs:
            return len(texts(theirs, "Zyxwell"))

    assert faults.finish(faults.start(found)) == 1
    prepend(root / "topics/sale.md", "---\nlevel: restricted\n---\n")
    team_memory.sync()
    assert faults.finish(faults.start(found)) == 0
    assert files_holding(root / ".smf" / str(MEMBER), "Zyxwell", "topics/sale") == []


@as_root
def test_a_member_who_may_not_move_a_page_or_read_a_meta_file_is_told_and_syncs_on(team_memory):  # noqa: F811
    root = team_memory.root
    team_memory.set_unix_group("internal", str(GROUP))
    (root / "topics/first.md").write_text("---\nlevel: confidential\n---\nWarms up the imports.\n")
    team_memory.sync()
    (root / "topics/sale.md").write_text("---\nlevel: confidential\n---\nSold.\n")
    (meta := next(root.glob("interactions/*/meta.json"))).chmod(0o600)

    def work():
        os.setgroups([GROUP]), os.setgid(MEMBER), os.setuid(MEMBER)
        with Memory.open(root) as theirs:
            report = theirs.sync()
            assert "Could not protect topics/sale.md" in report.notes[0]
            assert {each.path for each in report.problems} == {"topics/sale.md", str(meta.relative_to(root))}

    assert faults.finish(faults.start(work)) == 0


@pytest.mark.parametrize("how", [*ASKS, "a section", "a broken file", "a subfolder"])
def test_the_git_hook_stops_what_is_not_yet_protected(memory, source, smf, how):
    commit_all(memory.root)
    smf("setup", "git")
    page = memory.root / ("topics/deals/sale.md" if how == "a subfolder" else "topics/sale.md")
    if how in ASKS:
        ASKS[how](source)
    elif how == "a broken file":
        BREAKS["a lost comma"](source / "meta.json")
    else:
        page.parent.mkdir(exist_ok=True)
        page.write_text("Open.\n\n<!-- level: restricted -->\nThe price is 7719.\n<!-- /level -->\n")
    with pytest.raises(AssertionError, match="unprotected"):
        commit_all(memory.root)
    if how != "a broken file":
        memory.sync()
        assert not memory.lint(staged=True).ok
        (memory.root / "topics/open.md").write_text("Something to commit.")
        commit_all(memory.root)
        assert "7719" not in git(memory.root, "log", "-p")


def test_the_hook_stops_a_protected_file_that_was_added_by_force_and_not_one_that_git_ignores(memory):
    memory.remember("The bakery is sold", level="confidential")
    (memory.root / "topics/.gitignore").write_text("sale.md\n")
    (memory.root / "topics/sale.md").write_text("---\nlevel: confidential\n---\nSold.\n")
    commit_all(memory.root)
    assert memory.lint(staged=True).ok and memory.lint().ok
    git(memory.root, "add", "-f", "protected")
    assert {fault.rule for fault in memory.lint(staged=True).problems} == {"unprotected"}


@pytest.mark.parametrize("path", ["topics/deals/2026/sale.md", "topics/shop/sale.md", "topics/shop.md"])
def test_sync_protects_a_page_that_smf_does_not_read_and_overwrites_nothing(memory, path):
    for name, text in {
        "topics/shop/content.md": "Open.",
        "topics/deals/open.md": "Open.",
        path: "Sold.",
    }.items():
        (memory.root / name).parent.mkdir(parents=True, exist_ok=True)
        (memory.root / name).write_text(text)
    prepend(page := memory.root / path, header := "---\nlevel: confidential\n---\n")
    assert [problem.path for problem in memory.check().problems] == [path]
    assert path in memory.sync().notes[0] and in_the_open(memory.root, "Sold") == [] and memory.check().ok
    page.write_text(f"{header}Again.")
    assert "is in the way" in memory.sync().notes[0] and page.exists()
    assert (memory.root / "protected/confidential/unread" / path).read_text() == f"{header}Sold."
    assert (memory.root / "topics/deals/open.md").exists() and memory.show("topics/shop").text == "Open."


def test_a_meta_file_that_was_written_by_hand_needs_no_level_or_scope(memory):
    (home := memory.root / "topics/shop").mkdir()
    (home / "content.md").write_text("Open.")
    (home / "meta.json").write_text(
        '{"title": "Shop", "aliases": ["Store"], "score": "high", "label": "secret"}'
    )
    assert memory.check().ok and memory.show("Store").level == "internal"
