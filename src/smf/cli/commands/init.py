"""`smf init`."""

import click

from smf.cli.app import App, json_option
from smf.cli.output import counted, print_json, safe, say
from smf.domain.errors import BadInput


@click.command("init")
@click.argument("folder", required=False)
@click.option(
    "--schema",
    metavar="NAME|FILE",
    help="org, wiki, clinical, legal, research, or a TOML file. [default: org]",
)
@json_option
@click.pass_obj
def command(app: App, folder: str | None, schema: str | None, as_json: bool) -> None:
    """Make a memory, keeping whatever its folder holds.

    FOLDER is the same as --root. `smf init .memory` gives a project a memory of its own. With --schema,
    a working directory that already holds such pages becomes the memory.
    """
    from smf.memory import Memory
    from smf.store.settings import DEFAULT_SCHEMA, shipped_schemas
    from smf.wiki.setup import check_schema_file, folder_to_adopt

    root = folder or app.root
    if root is None and schema:
        root = folder_to_adopt(schema)
    existed = Memory.exists(root)
    if schema and schema not in shipped_schemas():
        check_schema_file(schema)
    with Memory.open(root, create=True, identity=app.identity, schema=schema or DEFAULT_SCHEMA) as memory:
        status = memory.status()
        # The first lint also seals the past decisions of a wiki that is not in git.
        problems = len(memory.lint().problems) if status.entities and not existed else 0
    if existed and schema and (schema != status.schema if schema in shipped_schemas() else True):
        raise BadInput(
            f"{status.root} is already a memory, with the {status.schema} schema.",
            "Name another folder, or change `schema` in its smf.toml. Nothing was changed.",
        )
    if as_json:
        print_json(
            {
                "root": status.root,
                "schema": status.schema,
                "created": not existed,
                "entities": status.entities,
            }
        )
    elif existed:
        say(f"{safe(status.root)} is a memory already.")
    else:
        say(f"Made a memory in {safe(status.root)}, with the {safe(status.schema)} schema.")
        if status.entities:
            held = ", ".join(f"{count:,} in {name}/" for name, count in status.types.items() if count)
            say(f"It holds your pages as they are: {held}.")
        if problems:
            say(f"`smf lint` has {counted(problems, 'thing')} to say about them.")
