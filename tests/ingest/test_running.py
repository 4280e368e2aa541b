from dataclasses import replace

import pytest

from smf.ingest import running

TOP = "# Notes 2022\n\n"
DECEMBER = "## Dec 19, 2022\n\n- We decided to sign every parcel with COSE.\n\n"
NOVEMBER = "## Nov 14, 2022\n\n- The old warehouse in Ghent has a leaking roof again.\n\n"
JANUARY = "## Jan 9, 2023\n\n- The kettle is mended.\n\n"


def day_of(memory, word):
    return [hit.time for hit in memory.recall(word) if word in hit.text]


def files_with(memory, word):
    paths = (path for path in memory.root.rglob("*.md") if word in path.read_text())
    return [str(path.relative_to(memory.root)) for path in paths]


@pytest.fixture
def whole(memory, monkeypatch):
    """Import a file as one undated source that is titled by its name."""

    def ingest(path):
        def as_one(workspace, found, level):
            return (replace(each, meetings=(), time=None, title=path.stem) for each in found)

        with monkeypatch.context() as patch:
            patch.setattr(running, "in_meetings", as_one)
            return memory.ingest(path)

    return ingest


def test_a_new_meeting_at_the_top_adds_only_that(memory, write):
    assert memory.ingest(write("notes.md", TOP + DECEMBER + NOVEMBER)).sources == 3
    report = memory.ingest(write("notes.md", TOP + JANUARY + DECEMBER + NOVEMBER))
    assert (report.sources, report.superseded) == (1, 0)
    assert [day_of(memory, word) for word in ("kettle", "Ghent")] == [["2023-01-09"], ["2022-11-14"]]


def test_every_meeting_has_the_level_of_the_header(memory, write):
    memory.ingest(write("notes.md", "---\nlevel: confidential\n---\n" + DECEMBER + NOVEMBER))
    assert {memory.show(source.ref).level for source in memory.list("interactions")} == {"confidential"}


@pytest.mark.parametrize("opening", ["<private>\n", ""])
def test_private_text_that_spans_meetings_is_masked_with_their_dates(memory, write, opening):
    memory.ingest(write("notes.md", f"{TOP}{opening}{DECEMBER}{NOVEMBER}</private>\n\n{JANUARY}"))
    assert not any(files_with(memory, word) for word in ("COSE", "Ghent", "Nov 14", "2022-11-14"))
    assert day_of(memory, "kettle") == ["2023-01-09"]


def test_a_level_marker_added_around_meetings_protects_each(memory, write):
    memory.ingest(write("notes.md", TOP + JANUARY + DECEMBER + NOVEMBER))
    marked = f"<!-- level: restricted -->\n{DECEMBER}{NOVEMBER}<!-- /level -->\n"
    memory.ingest(write("notes.md", TOP + JANUARY + marked))
    levels = {source.time: memory.show(source.ref).level for source in memory.list("interactions")}
    assert [levels[day] for day in ("2023-01-09", "2022-12-19", "2022-11-14")] == [
        "internal",
        "restricted",
        "restricted",
    ]


def test_a_file_that_is_stored_whole_stays_whole_and_its_passages_get_their_own_dates(memory, write, whole):
    whole(path := write("notes.md", TOP + DECEMBER + NOVEMBER))
    assert memory.ingest(path).passages == 0
    assert [each.time for each in memory.decisions()] == ["2022-12-19"]
    assert not memory.ingest(path).sources
    memory.ingest(write("notes.md", TOP + JANUARY + DECEMBER + NOVEMBER))
    assert len(memory.list("interactions")) == 1
    assert [day_of(memory, word) for word in ("kettle", "Ghent")] == [["2023-01-09"], ["2022-11-14"]]


def test_a_file_that_was_forgotten_whole_does_not_return_as_meetings(memory, write, whole):
    (ref,) = whole(path := write("notes.md", TOP + DECEMBER + NOVEMBER)).refs
    memory.forget(ref)
    memory.ingest(path)
    assert not files_with(memory, "Ghent") and not files_with(memory, "COSE")


def test_a_forgotten_meeting_stays_out_and_the_others_stay_apart(memory, write):
    refs = memory.ingest(path := write("notes.md", TOP + DECEMBER + NOVEMBER)).refs
    memory.forget(refs[-1])
    assert memory.ingest(path).passages == 0
    assert not files_with(memory, "Ghent") and len(memory.list("interactions")) == 2


def test_an_undated_source_gains_the_date_and_title_that_are_found_later(memory, write, whole):
    (ref,) = whole(path := write("main.md", "## Plenum 2018-10-17\n\n- We decided to mend the roof.\n")).refs
    assert memory.ingest(path).passages == 0
    (source,) = memory.list("interactions")
    assert (source.ref, source.title, source.time) == (ref, "Plenum 2018-10-17", "2018-10-17")
    assert [each.time for each in memory.decisions()] == ["2018-10-17"]


def test_a_page_whose_only_change_is_a_strike_is_an_edit_that_withdraws_the_decision(memory, write):
    page = "<h1>Minutes</h1><p>{}</p><p>It costs {}25,000 euros.</p>"
    decision = "We decided to lease the warehouse."
    memory.ingest(write("a.html", page.format(decision, "40,000")))
    memory.ingest(write("a.html", page.format(f"<del>{decision}</del>", "<s>40,000</s>")))
    assert len(memory.list("interactions")) == 1 and not memory.decisions()
