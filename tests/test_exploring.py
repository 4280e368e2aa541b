"""Pages, names, neighbourhoods, unfinished words and corrections."""

from tests.traces import in_the_open


def test_a_page_lies_around_the_turn_that_is_named(memory, chat):
    (ref,) = memory.ingest(chat("long.jsonl", *(("Ada", f"Line {number}") for number in range(1, 51)))).refs
    page = memory.page(f"{ref}#t30", limit=5)
    assert [quote.turn for quote in page.passages] == ["t28", "t29", "t30", "t31", "t32"]
    assert (page.offset, page.total, page.focus) == (27, 50, f"{ref}#t30")
    assert len(memory.page(f"{ref}#t50", limit=5).passages) == 5
    assert memory.page(ref, offset=99).passages == ()


def test_the_directory_matches_parts_of_names_as_plain_text(memory):
    for name in ("Ada Okafor", "Adam Bell", "100% Cotton"):
        memory.remember(name, type="person")

    def titles(words, **paging):
        return [each.title for each in memory.directory(words, type="people", **paging).entities]

    assert titles("ADA") == ["Ada Okafor", "Adam Bell"]
    assert (titles("oka ad"), titles("%"), titles("_")) == (["Ada Okafor"], ["100% Cotton"], [])
    assert titles("ada", offset=1) == ["Adam Bell"]
    assert memory.directory("ada", type="people", limit=1).total == 2


def test_every_type_of_neighbour_gets_a_place_and_paging_reaches_them_all(memory, chat):
    memory.ingest(
        [chat(f"c{n}.jsonl", ("Ada", f"Shelf {n} is full.")) for n in range(9)],
        chat("d.jsonl", ("Ada", "We decided to lease two vans.")),
    )
    near = memory.neighbourhood(limit=4)
    assert near.centre.title == "Ada"
    assert {(g.type, g.total, g.shown) for g in near.groups} == {("decisions", 1, 1), ("interactions", 10, 3)}
    pages = (memory.neighbourhood("Ada", offset=offset, limit=4).nodes for offset in (0, 4, 8))
    assert len({node.ref for nodes in pages for node in nodes}) == 11
    assert [edge for edge in memory.neighbourhood("Ada").edges if edge.source != near.centre.ref]


def test_only_an_unfinished_word_is_completed(memory, chat):
    memory.ingest(chat("a.jsonl", ("Ada", "The migration needs an adapter, a van and a vane.")))
    assert [memory.complete(typed) for typed in ("the Mig", "migrati")] == ["the Migration", "migration"]
    unchanged = ["mig ", "mig?", "van", "ada", "zebr", "", "*"]
    assert list(map(memory.complete, unchanged)) == unchanged


def test_a_correction_keeps_its_scope_and_never_widens_named_readers(memory):
    old = memory.remember("The office is in Ghent", scope="acme", level="confidential").ref
    new = memory.show(memory.correct(old, "The office is in Porto").ref)
    assert (new.level, new.scope) == ("confidential", "acme")
    memory.set_person("Alice", clearance="internal")
    kept = memory.remember("The safe is behind the map").ref
    memory.set_access(kept.partition("#")[0], readers="alice")
    corrected = memory.correct(kept, "The safe is in the cellar").ref
    assert memory.visibility(corrected.partition("#")[0]).readers == ("alice",)
    assert in_the_open(memory.root, "cellar") == []
