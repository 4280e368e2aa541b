"""Understanding text: extractors find what a source says, and judges say how two statements relate.

Nothing here reads or writes a memory. To add an extractor or a judge, write a class that fits its protocol
in `protocols.py` and add it to a list below. The language model in `llm/` fits both protocols. It is in
neither list, because it costs money and runs only where `smf.toml` names one.
"""

from smf.extract.protocols import Extractor, Judge
from smf.extract.rules import RuleJudge, SentenceRules

EXTRACTORS: list[Extractor] = [
    SentenceRules(),
]
"""Each reads every source once, in this order. A later one adds only what is not known yet."""

JUDGES: list[Judge] = [
    RuleJudge(),
]
"""The first that has a verdict on a pair of statements decides."""
