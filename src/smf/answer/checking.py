"""Checking each claim against the passages that it cites: first by its words, then by a model."""

from smf.answer.evidence import Evidence
from smf.answer.replies import MOST_CLAIMS, Check, Draft, Drafted
from smf.answer.results import Claim
from smf.domain.names import name_key, one_line
from smf.ingest.enrich.grounding import is_quoted_from, share_found, strangers
from smf.ingest.enrich.together import together
from smf.models.llm.faults import NoReply
from smf.models.llm.prompts import Request, prompt_beside
from smf.models.llm.router import Router

_LONGEST_CLAIM = 500
_LONGEST_REPLY = 200
_ENOUGH_SHARED_WORDS = 0.3


def check(draft: Draft, evidence: Evidence, router: Router) -> tuple[list[Claim], int]:
    """The claims that stand, and how many fell."""
    once = {name_key(claim.text): claim for claim in draft.claims if claim.text}
    drafted = list(once.values())[:MOST_CLAIMS]
    checked = together(lambda claim: _checked(claim, evidence, router), drafted, router.chains.concurrency)
    standing = list(filter(None, checked))
    return standing, len(drafted) - len(standing)


def _checked(drafted: Drafted, evidence: Evidence, router: Router) -> Claim | None:
    numbers = [number for number in dict.fromkeys(drafted.passages) if number in evidence.exhibits]
    if not numbers:
        return None
    text = router.mask(one_line(drafted.text, _LONGEST_CLAIM))
    shown = evidence.shown(evidence.with_what_they_answer(numbers))
    sources = [value for passage in shown for value in passage.values() if isinstance(value, str)]
    # A count or a sum over several passages is a number that none of them has.
    sounds_right = share_found(text, sources) >= _ENOUGH_SHARED_WORDS and not strangers(
        text, sources, numbers=len(numbers) == 1
    )
    citations = tuple(evidence.exhibits[number].quote.ref for number in numbers)
    data = {"passages": shown, "claim": text}
    request = Request("strong", prompt_beside(__file__, "check"), data, Check, evidence.level, _LONGEST_REPLY)
    try:
        verdict = router.send(request).value
    except NoReply:
        return Claim(text, citations) if sounds_right else None
    is_quoted = any(is_quoted_from(verdict.quote, passage["text"]) for passage in shown)
    if verdict.verdict == "unsupported" or not (is_quoted or sounds_right):
        return None
    return Claim(text, citations, verdict.verdict == "supported" and is_quoted and sounds_right)
