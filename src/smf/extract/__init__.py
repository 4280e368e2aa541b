"""Finding decisions, commitments, events and facts in a source, with no language model."""

from dataclasses import replace

from smf.domain.findings import Finding, Material
from smf.extract.reading import read_findings
from smf.extract.records import decision_record
from smf.extract.scene import read_scene, topics_in
from smf.extract.sentences.sincerity import drop_insincere

__all__ = ["extract"]


def extract(material: Material) -> list[Finding]:
    """What a source says, in its own order. The same material always gives the same findings."""
    if record := decision_record(material):
        return [record]
    scene = read_scene(material)
    drop_insincere(scene)
    findings = read_findings(scene)
    if scene.rambling:
        from smf.extract.sentences.speech import with_spoken_findings

        findings = with_spoken_findings(scene, findings)
    return [
        replace(found, confidence=round(found.confidence, 2), topics=topics_in(found.text, scene.people))
        for found in dict.fromkeys(findings)
    ]
