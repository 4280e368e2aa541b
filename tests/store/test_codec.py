import json

import pytest

from smf.domain.entities import Meta
from smf.store import codec

IMPLIED = Meta("0123", "Implied", aliases=("imp",))
FACT = {"id": "t1.fact-1", "kind": "fact", "text": "Żółć", "passages": {"t1": "abc"}}


def test_lines_are_written_back_byte_for_byte():
    record = (
        '{"id": "r1", "at": "2026-03-02T10:00:00Z", "by": "ada", "action": "import", "import": "i1", '
        '"edges": [{"relation": "about", "target": "topics/é", "origin": "stated", "confidence": 1e-07}], '
        '"links": [{"relation": "updates", "target": "ADR 1"}], "passages": {"p1": "abc"}}\n'
    )
    fact = (
        '{"id": "t1.fact-1", "kind": "fact", "text": "Żółć", "passages": {"t1": "abc"}, "confidence": 1.0, '
        '"origin": "inferred", "extractor": "rules", "stance": "asserted", "by": ["Ada"]}\n'
    )
    assert codec.dump_record(codec.load_record(record)) == record
    assert codec.dump_ledger_line(codec.load_ledger_line(fact)) == fact


def test_a_meta_file_keeps_unknown_fields_and_takes_what_it_lacks_from_the_text():
    meta = codec.load_meta('{"title": "", "aliases": [], "formerly": "a/b", "unreadable": [1]}', IMPLIED)
    assert (meta.title, meta.aliases, meta.formerly, meta.unreadable) == ("Implied", ("imp",), ("a/b",), None)
    assert json.loads(codec.dump_meta(meta))["unreadable"] == [1]


def test_a_line_ignores_unknown_fields_and_accepts_what_people_write():
    fact = codec.load_ledger_line(json.dumps(FACT | {"by": "Ada", "due": "2 March 2026", "mood": 3}))
    assert (fact.by, fact.due) == (("Ada",), "2026-03-02")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"level": []}, "`level` has the wrong type"),
        ({"scope": []}, "`scope` has the wrong type"),
        ({"level": "top"}, "not an access level"),
        ({"aliases": [1]}, r"`aliases\[0\]` has the wrong type"),
        ({"time": "soon"}, "`time` is not a date"),
        ({"confidence": 2}, "from 0 to 1"),
    ],
)
def test_a_wrong_value_in_a_meta_file_is_named(data, cause):
    with pytest.raises(ValueError, match=cause):
        codec.load_meta(json.dumps(data), IMPLIED)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": ""}, "it has no `text`"),
        ({"passages": ["t1"]}, "`passages` has the wrong type"),
        ({"links": [{"relation": "updates"}]}, "needs a relation and a target"),
        ({"confidence": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_wrong_value_in_a_fact_is_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        codec.load_ledger_line(json.dumps(FACT | change))
