"""Printing what language models were asked, and what came of it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from smf.cli.knowledge import print_retired
from smf.cli.output import counted, say, styled

if TYPE_CHECKING:
    from smf.ingest.enrich import Enriched
    from smf.models.llm.limits import Usage


def print_enriched(report: "Enriched") -> None:
    done = {"finding": report.findings, "verdict": report.verdicts, "name match": report.names}
    parts = [
        counted(n, noun, "name matches" if noun == "name match" else None) for noun, n in done.items() if n
    ]
    if report.summaries:
        parts.append(counted(report.summaries, "summary", "summaries"))
    line = f"Models added {', '.join(parts) or 'nothing'}."
    if report.dropped:
        line += f" Dropped {counted(report.dropped, 'finding')} that the text did not bear out."
    say(line)
    print_retired(report.retired)
    print_usage(report.usage)


def print_usage(usage: "Iterable[Usage]") -> None:
    for each in usage:
        cached = f" and {each.cached:,} from the cache" if each.cached else ""
        tokens = f"{each.input_tokens:,} tokens in, {each.output_tokens:,} out"
        say(styled(f"{each.model}: {counted(each.calls, 'call')}{cached}; {tokens}", dim=True))
