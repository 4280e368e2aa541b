"""How requests to one provider are worded: as its vendor documents, then as its own errors correct that."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from smf.models.llm.faults import Fault, Kind
from smf.models.llm.providers import Provider

Holding = Literal["schema", "json", "words"]
"""How a model is held to a shape: by the schema, by JSON mode, or only by being told."""

_LOOSER: dict[Holding, Holding] = {"schema": "json", "json": "words"}
_LEAST_CAP = 256


@dataclass(frozen=True, slots=True)
class Dialect:
    cap_names: tuple[str, ...]
    """What the cap on a reply's length may be called. The first is in use."""
    defaults: Mapping[str, Any]
    """The fields that smf adds unasked, and so may leave out."""
    holding: Holding = "schema"
    highest_cap: int = 10**9

    @classmethod
    def of(cls, provider: Provider) -> Self:
        vendor = provider.vendor
        names = dict.fromkeys((vendor.limit_field, "max_tokens", "max_completion_tokens"))
        unset = {name: value for name, value in vendor.options.items() if name not in provider.options}
        return cls(tuple(names), unset)

    def corrected(self, fault: Fault, cap: int) -> Self | None:
        """What to try after a request with this cap has failed; None if no rewording will help."""
        if fault.kind is Kind.FORMAT and self.holding in _LOOSER:
            return replace(self, holding=_LOOSER[self.holding])
        if fault.kind is Kind.CAP_NAME and len(self.cap_names) > 1:
            return replace(self, cap_names=self.cap_names[1:])
        if fault.kind is Kind.CAP_SIZE and cap >= 2 * _LEAST_CAP:
            stated = map(int, re.findall(r"\b[0-9]+\b", fault.detail.partition(": ")[2]))
            return replace(
                self, highest_cap=max((n for n in stated if _LEAST_CAP <= n < cap), default=cap // 2)
            )
        if fault.kind is Kind.SAMPLING and self.defaults:
            return replace(self, defaults={})
        return None
