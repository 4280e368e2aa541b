from pathlib import Path

import pytest

from smf import BadInput, Memory
from smf.domain.schema import read_schema

START = 'name = "garden"\n\n[types.plants]\n'


@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [
        ("role = topic\n", 4, "not valid TOML"),
        ('aliases = ["a",\n', 4, "not valid TOML"),
        ('role = "topik"\n', 4, "Did you mean topic?"),
        ('\nrequierd = ["x"]\n', 5, "Did you mean required?"),
        ('required = "x"\n', 4, "must be a list"),
        ('[types."../up"]\n', 4, "cannot name a folder"),
        ("[types.protected]\n", 4, "smf's own"),
        ('[types.beds]\naliases = ["plants"]\n', 5, "already stands for plants"),
        ('role = "decision"\n[types.beds]\nrole = "decision"\n', 6, "only one type"),
        ('[relations]\nshades = "shaded_by"\nhides = "shaded_by"\n', 6, "already shades"),
        ('[relations]\nupdates = "older"\n', 5, "already updated_by"),
        ("[relations]\nshades = 3\n", 5, "text in quotes"),
        ('[edges]\nbed = "grows_in"\n', 5, "not one of the [relations]"),
        ("[typs.beds]\n", 4, "Did you mean types?"),
    ],
)
def test_a_bad_schema_is_refused_with_its_line_and_cause(rest, line, cause):
    with pytest.raises(BadInput) as raised:
        read_schema(START + rest, "garden.toml")
    assert raised.value.message.startswith(f"garden.toml:{line}: ") and cause in raised.value.message


def test_a_bad_policy_is_refused_before_anything_is_made(smf, root, tmp_path):
    (tmp_path / "garden.toml").write_text(START + '[policy]\n\nstrict = "yes"\n')
    assert "garden.toml:6: " in smf("init", "--schema", tmp_path / "garden.toml", code=2).stderr
    assert not root.exists()


def test_the_smallest_schema_can_remember_import_and_link(root, tmp_path, chat):
    text = START + 'aliases = ["plant"]\n[relations]\nshades = "shaded_by"\n[edges]\nunder = "shaded_by"\n'
    (tmp_path / "garden.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    with Memory.open(root, create=True, schema=tmp_path / "garden.toml") as memory:
        oak = memory.remember("The old oak", type="plant").ref
        (root / "plants/fern.md").write_text(f"---\nunder: {oak}\n---\n")
        memory.ingest(chat("talk.jsonl", ("Ada", "We decided to mulch in March.")))
        assert ("shades", "plants/fern") in [(edge.relation, edge.target) for edge in memory.show(oak).edges]
        assert memory.recall("mulch")[0].entity.startswith("sources/")
        assert memory.decisions() == memory.commitments() == [] and memory.lint().ok


def test_the_schema_in_the_manual_works_as_described(root, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/schemas.md").read_text()
    (tmp_path / "garden.toml").write_text(manual.partition("```toml\n")[2].partition("```")[0])
    with Memory.open(root, create=True, schema=tmp_path / "garden.toml") as memory:
        (root / "beds/south-wall.md").write_text("# South wall\n")
        (root / "plants/fig.md").write_text("---\nbed: south-wall\n---\n")
        (root / "plants/yew.md").write_text("# Yew\n")
        assert [edge.relation for edge in memory.show("fig").edges] == ["grows_in"]
        assert [(each.file, each.rule) for each in memory.lint().problems] == [
            ("plants/yew.md", "missing-field")
        ]
