"""How many calls and tokens the model stages will take."""

from math import ceil

from smf.ingest.enrich.extraction import MOST_PASSAGES, RECEIPT_TOKENS
from smf.ingest.enrich.jobs import Remit
from smf.ingest.enrich.results import EVOLUTION, EXTRACTION, NAMES, SUMMARIES, Estimate
from smf.ingest.enrich.run import STAGES
from smf.models.llm.providers import Chains

_LETTERS_IN_A_TOKEN = 3.5
_INSTRUCTION_TOKENS = 800


def of_pending(remit: Remit) -> Estimate:
    costs = {stage: [job.cost for job in plan(remit)] for stage, plan in STAGES.items()}
    calls = {stage: sum(each for each, _ in jobs) for stage, jobs in costs.items()}
    tokens = sum(each for jobs in costs.values() for _, each in jobs)
    # What extraction has yet to find will be judged too: about one call for each stretch, which takes two.
    calls[EVOLUTION] += calls[EXTRACTION] // 2
    return _priced(remit.chains, calls, tokens + sum(each for _, each in costs[EXTRACTION]) * 2 // 3)


def of_import(chains: Chains, sources: int, passages: int, characters: int) -> Estimate:
    """From its size alone, before anything is stored."""
    text = int(characters / _LETTERS_IN_A_TOKEN) + passages * RECEIPT_TOKENS
    full = max(passages / MOST_PASSAGES, text / chains.prompt_tokens)
    # A source's last stretch is half full, on average.
    stretches = max(sources, ceil(full + (sources - 1) / 2))
    calls = {EXTRACTION: 2 * stretches, NAMES: 0, EVOLUTION: 2 * stretches, SUMMARIES: sources}
    summarised = min(text, sources * chains.prompt_tokens)
    return _priced(chains, calls, 4 * text + summarised + sum(calls.values()) * _INSTRUCTION_TOKENS)


def _priced(chains: Chains, calls: dict[str, int], tokens: int) -> Estimate:
    first = tuple(dict.fromkeys(chain[0].label for chain in (chains.fast, chains.strong)))
    return Estimate(sum(calls.values()), tokens, calls, chains.max_calls, first)
