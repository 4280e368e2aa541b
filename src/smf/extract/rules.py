"""The extractors and the judge that need no language model.

Their rules are loaded on first use, because `smf status` needs only their names.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from smf.domain.facts import CANCELS, COMMITMENT, COMPLETES, COMPLETION, RULES, Finding
from smf.domain.results import CANCELLED
from smf.extract.protocols import Judgement, Material, Pair
from smf.lazy import lazy_imports

if TYPE_CHECKING:
    from smf.extract.scene import Scene

with lazy_imports(__name__):
    from smf.extract.judge.closing import closes
    from smf.extract.judge.verdicts import judge
    from smf.extract.records import decision_record
    from smf.extract.scene import citing_subjects, read_scene, topics_in
    from smf.extract.sentences.reading import listed_tasks, read_findings
    from smf.extract.sentences.sincerity import drop_insincere
    from smf.extract.sentences.speech import with_spoken_findings


class Structure:
    """Reads what a layout states outright: decision records, checkboxes, action lists and `Action:` lines."""

    name = "structure"

    def extract(self, material: Material) -> list[Finding]:
        """The same material always gives the same findings. A decision record gives exactly one."""
        if record := decision_record(material):
            return [record]
        scene = read_scene(material)
        drop_insincere(scene)
        return [
            replace(found, confidence=round(found.confidence, 2), topics=topics_in(found.text, scene.people))
            for found in dict.fromkeys(citing_subjects(scene, self.read(scene)))
        ]

    def read(self, scene: Scene) -> list[Finding]:
        """The findings in a source that is not a decision record."""
        return listed_tasks(scene)


class SentenceRules(Structure):
    """Reads the wording of every sentence that the structure leaves, and with a small model long speech.

    Its findings include the structure's, because the two bear on each other: a "done" may close a listed
    task, and a listed task may only repeat a request that was just accepted.
    """

    name = RULES

    def read(self, scene: Scene) -> list[Finding]:
        findings = read_findings(scene)
        return with_spoken_findings(scene, findings) if scene.is_long_speech else findings


class RuleJudge:
    """Compares the words, amounts and dates of two statements."""

    name = RULES

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        return list(map(_judged, pairs))


def _judged(pair: Pair) -> Judgement | None:
    new, old, is_ordered = pair
    if (new.kind, old.kind) != (COMPLETION, COMMITMENT):
        return judge(new, old, is_ordered=is_ordered)
    confidence = closes(new, old)
    return Judgement(CANCELS if new.status == CANCELLED else COMPLETES, confidence) if confidence else None
