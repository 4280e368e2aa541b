"""`smf ask`."""

from typing import TYPE_CHECKING, Any

import click

from smf.cli.app import App, json_option, read_scope_option
from smf.cli.output import counted, indented, notice, print_json, safe, say, styled

if TYPE_CHECKING:
    from smf.answer.question import Answer

_QUOTE_TOKENS = 120


@click.command("ask")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@click.option("--as-of", metavar="DATE", help="Answer as things stood at the end of that day.")
@read_scope_option
@click.option("--explain", is_flag=True, help="Show each search that was made, and the tokens used.")
@json_option
@click.pass_obj
def command(app: App, /, words: tuple[str, ...], explain: bool, as_json: bool, **options: Any) -> None:
    """Answer a question, citing the passages that prove it.

    With no language model configured, print the best evidence.
    """
    from smf.answer.question import UNAVAILABLE
    from smf.domain.errors import StorageError

    answer = app.open().ask(" ".join(words), **options)
    if as_json:
        print_json(answer)
    elif answer.claims:
        _print_claims(answer)
    else:
        _print_evidence(answer)
    if explain and not as_json:
        _print_work(answer)
    for line in answer.notices:
        notice(safe(line))
    if answer.status == UNAVAILABLE:
        app.context.exit(StorageError.exit_code)


def _print_claims(answer: "Answer") -> None:
    from smf.cli.quotes import receipt
    from smf.index.terms import terms_of
    from smf.recall.packing import excerpt

    numbers = {quote.ref: number for number, quote in enumerate(answer.evidence, 1)}
    for claim in answer.claims:
        marks = styled("".join(f"[{numbers[ref]}]" for ref in claim.citations), "cyan")
        doubt = "" if claim.verified else " " + styled("(unverified)", "yellow")
        say(f"{indented(claim.text, '')} {marks}{doubt}")
    for quote in answer.evidence:
        say(f"\n{styled(f'[{numbers[quote.ref]}]', 'cyan')} {receipt(quote)}")
        say(indented(excerpt(quote.text, _QUOTE_TOKENS, terms_of(answer.answer or "")), "    "))
    if answer.removed:
        notice(f"Left out {counted(answer.removed, 'claim')} that the cited passages did not support.")


def _print_evidence(answer: "Answer") -> None:
    from smf.cli.quotes import print_hit
    from smf.domain.results import Hit

    if answer.answer:
        say(f"That is {answer.answer}.")
    for hit in answer.evidence:
        assert isinstance(hit, Hit)
        print_hit(hit)
        say()


def _print_work(answer: "Answer") -> None:
    from smf.cli.model_use import print_usage

    say()
    for step in answer.steps:
        line = f"round {step.round}  {step.tool}  {step.query}  ({counted(step.found, 'new passage')})"
        say(styled(line, dim=True))
    print_usage(answer.usage)
