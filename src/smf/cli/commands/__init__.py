"""The subcommands of `smf`. Each module here lists its own in `COMMANDS`, and is found by being here."""
