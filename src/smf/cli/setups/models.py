"""`smf setup embeddings` and `smf setup reranker`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from smf.cli.app import App, json_option
from smf.cli.output import counted, notice, print_json, progress, safe, say

if TYPE_CHECKING:
    from smf.models.install import Installed
    from smf.models.settings import Role


@click.command("embeddings")
@click.option(
    "--model",
    metavar="M",
    help="english, multilingual, OWNER/NAME on the hub, a folder, or none. [default: english]",
)
@json_option
@click.pass_obj
def embeddings(app: App, model: str | None, as_json: bool) -> None:
    """Fetch the local model that lets recall match by meaning, and embed this memory."""
    from smf.memory import Memory

    installed, embedded = _install("embedder", model), 0
    if installed.folder and Memory.exists(app.root):
        with progress("Embedding") as on_progress:
            embedded = app.open().embed(on_progress)
    if as_json:
        print_json({**_fields(installed), "embedded": embedded})
    elif installed.folder:
        say(safe(f"Every memory of yours now uses the {installed.model} model, in {installed.folder}."))
        _say_how_it_is_run(installed.model, installed.folder)
        say(f"Embedded {counted(embedded, 'text')} here. In any other memory, run `smf sync`.")
    else:
        say("Recall now matches words only.")


@click.command("reranker")
@click.option(
    "--model", metavar="M", help="OWNER/NAME on the hub, a folder, or none. [default: cross-encoder]"
)
@json_option
def reranker(model: str | None, as_json: bool) -> None:
    """Fetch the slower model that `smf recall --enable cross-encoder` uses."""
    installed = _install("reranker", model)
    if as_json:
        print_json(_fields(installed))
    elif installed.folder:
        say(safe(f"The model is in {installed.folder}. Use it with `smf recall --enable cross-encoder`."))
    else:
        say("No reranker is chosen.")


def _install(role: "Role", model: str | None) -> "Installed":
    from smf.models import settings
    from smf.models.install import install

    installed = install(role, model)
    if settings.chosen(role) != installed.model:
        notice(f"{settings.variable(role)} is set, and overrides this choice.")
    return installed


def _say_how_it_is_run(model: str, folder: Path) -> None:
    """Some makers say only on the model's page what it needs, so the user is shown what to compare."""
    from smf.models.card import NOTES, read_card
    from smf.models.install import catalogue

    if model not in catalogue("embedder"):
        card = read_card(folder)
        used = {name: getattr(card, name) for name in ("pooling", "query_prefix", "passage_prefix")}
        say(safe(f"It is run with {json.dumps(used, ensure_ascii=False)}."))
        say(safe(f"If its page asks for something else, put that in {folder / NOTES}."))


def _fields(installed: "Installed") -> dict[str, object]:
    folder = str(installed.folder) if installed.folder else None
    return {"model": installed.model, "folder": folder, "downloaded": installed.downloaded}


COMMANDS = [embeddings, reranker]
