"""Decision records, through the public API."""

import pytest


def record(number, title, status, decision="We will do it, because it is cheap."):
    head = f"# {number}. {title}\n\nDate: 2020-0{number}-01"
    return f"{head}\n\n## Status\n\n{status}\n\n## Decision\n\n{decision}\n"


@pytest.mark.parametrize("step", [1, -1])
def test_records_replace_and_amend_each_other_in_any_order_of_import(memory, tmp_path, step):
    files = {
        "0001-queues.md": record(1, "Use queues", "Superseded by [Streams](0002-wrong-name.md)"),
        "0002-streams.md": record(2, "Use streams", "Accepted"),
        "0003-retention.md": record(3, "Keep a week", "Accepted\n\nAmends ADR-2"),
        "0004-mail.md": record(4, "Use mail", "Rejected"),
        "0005-files.md": record(5, "Use files", "Proposed\n\nSupersedes [2](0002-streams.md)"),
    }
    (tmp_path / "adr").mkdir()
    for name, text in list(files.items())[::step]:
        (tmp_path / "adr" / name).write_text(text)
        memory.ingest(tmp_path / "adr" / name)
    found = memory.decisions(all=True)
    assert [one.status for one in found] == ["superseded", "current", "current", "rejected", "proposed"]
    assert found[0].superseded_by == found[1].ref
    assert [one.ref for one in memory.decisions()] == [found[1].ref, found[2].ref]
    assert found[1].why == "It is cheap"
