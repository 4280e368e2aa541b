"""Working out how a client's settings must change, without touching them yet."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from smf.clients.client import Client
from smf.clients.json_text import Keys
from smf.clients.launch import VARIABLES, Launch
from smf.clients.settings_file import SettingsFile
from smf.domain.errors import BadInput

SERVER = "smf"
_GIVING = {"SessionStart": "session-start", "UserPromptSubmit": "user-prompt-submit"}
_CAPTURING = {"Stop": "stop", "PreCompact": "pre-compact", "SessionEnd": "session-end"}
_HOOK_SECONDS = 10
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";|&])+"""
_PROGRAM = r"""(?:(?:[^\s;|&]*/)?smf|'(?:[^']|'"'"')*/smf')"""
# The whole command, so that a script of the user's that calls smf among other things stays theirs.
_OUR_HOOK = re.compile(rf"(?:{_WORD} )*?{_PROGRAM} (?:--(?:root|as) {_WORD} )*hook(?: {_WORD})+")


@dataclass
class Change:
    """To one file. The lines show smf's own entries only, since others may hold keys."""

    file: SettingsFile
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def connect(client: Client, project: Path | None, launch: Launch, hooks: bool, capture: bool) -> list[Change]:
    events = (_GIVING if hooks else {}) | (_CAPTURING if capture else {})
    wanted = {name: _hook(launch, name, event) for name, event in events.items()}
    changes = _changes(client, project, _server(client, launch), wanted)
    if client.forwards and launch.portable:
        _forward_variables(changes[0], [client.table, SERVER, client.forwards])
    return changes


def disconnect(client: Client, project: Path | None) -> list[Change]:
    return _changes(client, project, None, {})


def _changes(
    client: Client, project: Path | None, server: dict[str, Any] | None, hooks: dict[str, dict[str, Any]]
) -> list[Change]:
    changes = [Change(SettingsFile(client.server_file(project), relaxed=client.relaxed))]
    _set_server(changes[0], [client.table, SERVER], server)
    if path := client.hooks_file(project):
        changes.append(Change(SettingsFile(path)))
        for name in _GIVING | _CAPTURING:
            _set_hook(changes[1], name, hooks.get(name))
    return changes


def _server(client: Client, launch: Launch) -> dict[str, Any]:
    for word in [*launch.server(None), *launch.environment().values()]:
        if client.expands and re.search(client.expands, word):
            raise BadInput(f"{client.title} would read the $ in {word} as a variable.", "Use another name.")
    program, *arguments = launch.server(client.workdir)
    kind = {"type": "stdio"} if client.typed else {}
    return {**kind, "command": program, "args": arguments, "env": launch.environment()}


def _hook(launch: Launch, name: str, event: str) -> dict[str, Any]:
    command = launch.hook(event, "--capture") if name in _CAPTURING else launch.hook(event)
    unawaited = {"async": True} if name == "Stop" else {}
    return {"type": "command", "command": command, "timeout": _HOOK_SECONDS, **unawaited}


def _set_server(change: Change, keys: Keys, wanted: dict[str, Any] | None) -> None:
    """What the user added to the entry, such as a timeout or a variable, stays."""
    file, label = change.file, ".".join(map(str, keys))
    held = file.get(keys, dict)
    if wanted is None:
        if held is not None:
            file.remove(keys)
            change.removed.append(label)
        return
    variables = wanted.pop("env")
    if held is None or "command" not in held:
        if held is not None:
            change.removed.append(label)
        file.put(keys, wanted)
        change.added += [f"{label}.{name} = {_shown(value)}" for name, value in wanted.items()]
    members: list[tuple[Keys, Any]] = [([name], value) for name, value in wanted.items()]
    for path, value in members + [(["env", name], value) for name, value in variables.items()]:
        where, before = ".".join(map(str, [label, *path])), file.get([*keys, *path], object)
        if before != value:
            file.put([*keys, *path], value)
            if before is not None:
                change.removed.append(f"{where} = {_shown(before)}")
            change.added.append(f"{where} = {_shown(value)}")


def _forward_variables(change: Change, keys: Keys) -> None:
    """Settings that a team shares name the variables, so that each person's own values apply."""
    held = list(change.file.get(keys, list) or ())
    if missing := [name for name in VARIABLES if name not in held]:
        change.file.put(keys, [*held, *missing])
        change.added.append(f"{'.'.join(map(str, keys))} += {_shown(missing)}")


def _set_hook(change: Change, name: str, wanted: dict[str, Any] | None) -> None:
    file, ours = change.file, list(_our_hooks(change.file, name))
    if wanted and [hook["command"] for _, hook in ours] == [wanted["command"]]:
        return
    for keys, hook in reversed(ours):
        # A group holds its matcher too, so it is not left empty by the removal of its only hook.
        file.remove(keys[:-2] if len(file.get(keys[:-1], list)) == 1 else keys)
        change.removed.append(f"hooks.{name}: {hook['command']}")
    if wanted:
        file.put(["hooks", name, len(file.get(["hooks", name], list) or ())], {"hooks": [wanted]})
        change.added.append(f"hooks.{name}: {wanted['command']}")


def _our_hooks(file: SettingsFile, name: str) -> Iterator[tuple[Keys, dict[str, Any]]]:
    for group in range(len(file.get(["hooks", name], list) or ())):
        keys: Keys = ["hooks", name, group, "hooks"]
        for position, hook in enumerate(file.get(keys, list) or ()):
            if isinstance(hook, dict) and _OUR_HOOK.fullmatch(str(hook.get("command"))):
                yield [*keys, position], hook


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
