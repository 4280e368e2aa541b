from pathlib import Path

from tests.surface import surface


def test_every_name_that_a_release_had_is_still_there():
    promised = Path(__file__).with_name("surface.txt").read_text(encoding="utf-8").splitlines()
    assert len(promised) > 1000
    assert sorted(set(promised) - set(surface())) == []
