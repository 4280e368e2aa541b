"""Writing the command reference from the commands themselves: `python -m smf.cli.reference > docs/cli.md`."""

import inspect
from collections.abc import Iterator

import click

from smf.cli.main import cli

_INTRODUCTION = """\
# Commands

`smf [--root DIR] [--as NAME] COMMAND`. This page is generated: `python -m smf.cli.reference > docs/cli.md`.

The memory is `--root DIR`, else `SMF_ROOT`, else the nearest enclosing memory or `.memory/` folder, else
`~/.memory`. The first write creates it. A command that takes `--json` then prints one JSON object to stdout;
progress, notices and errors go to stderr.

| exit code | meaning |
|---|---|
| 0 | done; finding nothing is not an error |
| 1 | a check found problems |
| 2 | bad input |
| 3 | not found, or not visible to this reader |
| 4 | refused by policy |
| 5 | the disk, a cluster or a model provider failed |
| 130 | interrupted by Ctrl-C |

| variable | sets |
|---|---|
| `SMF_ROOT` | the memory's folder |
| `SMF_USER` | the name that writes are recorded under (default: the login) |
| `SMF_SCOPE` | the current scope (default: the git repository that you are in) |
| `SMF_INDEX_DIR` | a local folder for the index, when the memory is on a network mount |
| `SMF_EMBEDDER`, `SMF_RERANKER` | the [local models](recall.md#embeddings), over what `smf setup` chose |
| `SMF_CONFIG_DIR`, `SMF_MODELS_DIR` | where that choice and those models are kept |
| `SMF_LLM` | `off` switches [language models](language-models.md) off |
| `SMF_RECALL_WEIGHTS` | another file of [ranking weights](recall.md#how-hits-are-ranked) |
| `SMF_DEBUG` | show the traceback of an unexpected error |
| `NO_COLOR` | no colour on a terminal |
"""


def reference() -> str:
    return "\n".join([_INTRODUCTION, *_sections(cli, click.Context(cli, info_name="smf"))])


def _sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command and not command.hidden:
            context = click.Context(command, parent, name)
            yield _section(command, context)
            if isinstance(command, click.Group):
                yield from _sections(command, context)


def _section(command: click.Command, context: click.Context) -> str:
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)]).replace(" [OPTIONS]", "")
    about = inspect.cleandoc(command.help or "")
    paragraphs = [f"```{p[1:]}\n```" if p.startswith("\b") else p for p in about.split("\n\n")]
    paragraphs += filter(None, [command.epilog])
    options = (each for each in command.params if isinstance(each, click.Option))
    records = filter(None, (option.get_help_record(context) for option in options))
    rows = [
        f"| `{flags.replace('|', '/')}` | {' '.join(text.replace('|', '/').split())} |"
        for flags, text in records
    ]
    table = ["\n".join(["| option | |", "|---|---|", *rows])] if rows else []
    return "\n\n".join([f"{'#' * len(context.command_path.split())} `{usage}`", *paragraphs, *table]) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
