"""Agenda items that recur become topics."""

MINUTES = """# Meeting 2026-03-{day}

## Standing matters of the club

### 1. {item} (10 minutes)

#### Notes

- It was damp on day {day}.
"""


def meeting(tmp_path, day, item="Back room water"):
    path = tmp_path / f"{day}.md"
    path.write_text(MINUTES.format(day=day, item=item), encoding="utf-8")
    return path


def topics(root):
    return sorted(path.parent.name for path in root.glob("topics/*/meta.json"))


def test_an_item_of_two_meetings_is_a_topic_and_the_headings_around_it_are_not(memory, root, tmp_path):
    memory.ingest(meeting(tmp_path, "02"))
    assert topics(root) == []
    memory.ingest(meeting(tmp_path, "09"))
    memory.ingest(meeting(tmp_path, "16", "Summer party"))
    assert topics(root) == ["back-room-water"]
    assert len(list(root.glob("topics/back-room-water/related/*/*"))) == 2


def test_a_protected_meeting_makes_no_open_topic(memory, root, tmp_path):
    memory.ingest(meeting(tmp_path, "02"), level="confidential")
    memory.ingest(meeting(tmp_path, "09"))
    assert topics(root) == []


def test_a_topic_goes_with_the_last_meeting_that_has_it(memory, root, tmp_path):
    for report in [memory.ingest(meeting(tmp_path, day)) for day in ("02", "09")]:
        memory.undo(report.import_id)
    assert topics(root) == []


def test_a_topic_goes_when_its_headings_are_forgotten(memory, root, tmp_path, smf):
    for day in ("02", "09"):
        memory.ingest(meeting(tmp_path, day))
    for source in sorted(root.glob("interactions/*/meta.json")):
        smf("forget", f"interactions/{source.parent.name}#p3", "--yes")
    assert "back-room-water" not in topics(root)
