import re
from pathlib import Path

import smf
from smf.extract import words as cues


def test_every_pattern_and_list_that_the_code_names_exists_and_compiles():
    source = "".join(path.read_text("utf-8") for path in Path(smf.__file__).parent.rglob("*.py"))
    uses = set(re.findall(r'\b(cue|shape|listed|grouped)\(\s*"(\w+\.\w+)"', source))
    uses |= {("listed", f"triggers.{name}") for name in re.findall(r'\b(?:may_be|triggers)\("(\w+)"', source)}
    assert len(uses) > 100
    for function, name in uses:
        loaded = getattr(cues, function)(name)
        assert not loaded.search("") if function == "cue" else loaded, name
