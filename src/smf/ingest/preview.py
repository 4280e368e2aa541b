"""Keeping a dry run's counts true although its earlier batches were never written."""

from dataclasses import dataclass, field, replace

from smf.domain.entities import Entity
from smf.ingest.batches import Parsed
from smf.ingest.intake import Outcome


@dataclass
class _Unwritten:
    entity: Entity
    checksums: str = ""
    """Joined, since a large export has millions."""


@dataclass
class Preview:
    _by_mark: dict[str, _Unwritten] = field(default_factory=dict)

    def corrected(self, parsed: Parsed, outcome: Outcome) -> Outcome:
        """What an earlier source of this run would have stored is not new a second time."""
        earlier = next(filter(None, map(self._by_mark.get, parsed.marks)), None) or _Unwritten(outcome.entity)
        known = set(earlier.checksums.split())
        new = [passage for passage in outcome.new if passage.checksum not in known]
        repeated = len(outcome.new) - len(new)
        # Two chats that merely open with the same greeting are stored apart.
        if not parsed.source.key and 2 * repeated <= min(len(known), len(outcome.new)):
            earlier, new, repeated = _Unwritten(outcome.entity), list(outcome.new), 0
        earlier.checksums += "".join(f" {passage.checksum}" for passage in new)
        self._by_mark.update(dict.fromkeys(parsed.marks, earlier))
        if not repeated:
            return outcome
        unchanged = outcome.unchanged + repeated
        return replace(outcome, entity=earlier.entity, new=new, unchanged=unchanged, described=False)
