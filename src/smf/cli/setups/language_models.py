"""`smf setup llm`."""

from typing import Any

import click

from smf.cli.app import App, json_option
from smf.cli.output import print_json, say, styled
from smf.domain.errors import StorageError
from smf.domain.levels import LEVELS


@click.command("llm")
@click.argument("chain", metavar="[PROVIDER:MODEL]...", nargs=-1)
@click.option("--tier", type=click.Choice(["fast", "strong"]), help="Set only this chain. [default: both]")
@click.option("--base-url", metavar="URL", help="Where the provider is, if not at its usual address.")
@click.option(
    "--max-level", type=click.Choice(LEVELS), help="The most that it may be sent. [default: internal]"
)
@click.option("--off", is_flag=True, help="Use no language model.")
@click.option(
    "--approve", is_flag=True, help="Agree to the addresses in an smf.toml that is shared through git."
)
@click.option("--no-check", is_flag=True, help="Only write the settings, and make no call.")
@json_option
@click.pass_obj
def llm(
    app: App,
    /,
    chain: tuple[str, ...],
    off: bool,
    approve: bool,
    no_check: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Name this memory's language models, in the order to try them, and check that they answer.

    PROVIDER is anthropic, openai, gemini, groq, cerebras, ollama, llama-cpp, vllm, or a name of your own
    with --base-url. Keys come from the environment, such as ANTHROPIC_API_KEY. With no model named, the
    configured ones are checked.

    \b
      smf setup llm ollama:qwen3:8b
      smf setup llm --tier strong anthropic:claude-sonnet-4-6 openai:gpt-5.4
    """
    if off and chain:
        raise click.UsageError("--off takes no model.")
    if not chain and (options["base_url"] or options["max_level"]):
        raise click.UsageError("--base-url and --max-level need a PROVIDER:MODEL.")
    if options["base_url"] and len({entry.partition(":")[0] for entry in chain}) > 1:
        raise click.UsageError("--base-url is for one provider; set the others in smf.toml.")
    memory = app.open(create=bool(chain))
    if chain or off:
        memory.use_models(*chain, **options)
    if approve:
        memory.approve_models()
    checks = [] if no_check or off else memory.check_models()
    has_failed = any(check.problem for check in checks)
    if as_json:
        print_json({"models": checks})
    else:
        if chain or off:
            say(f"Saved in {styled(str(memory.root / 'smf.toml'))}.")
        elif approve and no_check:
            say("Approved the providers in smf.toml.")
        elif not checks:
            say("No language model is in use. Name one: smf setup llm PROVIDER:MODEL")
        for check in checks:
            outcome = styled(check.problem, "red") if check.problem else styled("works", "green")
            place = f"{styled(check.base_url)}, up to {check.max_level}"
            say(f"{styled(check.model, bold=True)}  {place}: {outcome}")
        if has_failed:
            say("`smf setup llm` checks again, and `smf setup llm --off` switches models off.")
        elif chain:
            say("`smf ask`, `ingest` and `sync` now call it. `smf enrich --dry-run` prices what is stored.")
    if has_failed:
        app.context.exit(StorageError.exit_code)


COMMANDS = (llm,)
