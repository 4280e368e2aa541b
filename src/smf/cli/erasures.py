"""Printing what `forget` and `undo` take. Nothing is left out, since all of it is destroyed."""

from collections.abc import Callable, Iterable

from smf.cli.output import safe, styled
from smf.domain.results import Listed, Quote

Printer = Callable[[str], None]


def print_quotes(quotes: Iterable[Quote], write: Printer) -> None:
    for quote in quotes:
        receipt = filter(None, ((quote.time or "undated")[:10], quote.speaker, quote.ref))
        write(f"{styled('  '.join(receipt), dim=True)}\n  {safe(' '.join(quote.text.split()))}")


def print_named(verb: str, items: Iterable[Listed], write: Printer) -> None:
    for item in items:
        write(f"{verb}  {safe(' '.join(item.title.split()))}  {styled(item.ref, dim=True)}")
