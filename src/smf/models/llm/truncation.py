"""Noticing that a server dropped part of a prompt, which Ollama does without an error."""

import re
from collections.abc import Callable
from dataclasses import replace

from smf.models.llm.faults import Fault, Kind
from smf.models.llm.wire import Call, Completion

# No tokenizer in use makes less than one token of any of these.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[^\x00-\x7f]{1,4}|[!-/:-@\[-`{-~]+")
_LEAST_KEPT = 500
"""No server cuts a prompt to less. A lower count leaves out what was cached, or is made up."""
_KEPT_AT_START = 8
_PADDING = " ." * 16


class Truncation:
    """All that gives a cut away is the count of input tokens, which stops growing with the prompt."""

    def __init__(self) -> None:
        self._count_when_cut: int | None = None

    def check(self, call: Call, count: int, complete: Callable[[Call], Completion]) -> None:
        """Raises `Fault` if the prompt was cut. A doubt costs one more call, for a reply of one token."""
        if count != self._count_when_cut:
            if not _is_doubtful(call, count):
                return
            longer = replace(call, system=call.system + _PADDING, longest_reply=1)
            if complete(longer).input_tokens != count:
                return
            self._count_when_cut = count
        raise Fault(
            Kind.TOO_LONG,
            f"it read only {count:,} tokens of the request; give it a larger context "
            "(for Ollama, set OLLAMA_CONTEXT_LENGTH), or lower `prompt_tokens` in smf.toml",
        )


def _is_doubtful(call: Call, count: int) -> bool:
    """It is lower than the text allows, or just where a context, or half of one, usually ends."""
    if count < _LEAST_KEPT:
        return False
    is_round = min(count % 1024, -count % 1024) <= _KEPT_AT_START
    return is_round or count < len(_PIECE.findall(f"{call.system} {call.user}"))
