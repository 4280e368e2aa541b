import re
from pathlib import Path

import click

from smf.cli.main import cli
from smf.cli.reference import reference

PROJECT = Path(__file__).resolve().parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def test_the_command_reference_is_what_the_commands_say():
    assert (PROJECT / "docs/cli.md").read_text(encoding="utf-8") == reference()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_link_between_pages_leads_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
        targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
        assert [target for target in targets if not (page.parent / target).exists()] == [], page


def test_every_command_and_option_that_a_page_shows_exists():
    wrong = []
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        blocks = "".join(re.findall(r"```.*?```", text, flags=re.S))
        shown = re.findall(r"(?m)^(?:\$ )?smf (.*)", blocks) + re.findall(r"`smf ([^`]*)`", text)
        wrong += [(page.name, line) for line in shown if not _is_understood(line.partition(" #")[0])]
    assert wrong == []


def _is_understood(line):
    command, flags = cli, {"--help", "--version", "--root", "--as"}
    for word in re.sub(r"--(root|as) \S+", "", line).split():
        if not isinstance(command, click.Group) or not re.fullmatch(r"[a-z][a-z-]*", word):
            break
        if not (command := command.get_command(click.Context(command), word)):
            return False
    flags.update(flag for option in command.params for flag in option.opts + option.secondary_opts)
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", line)) <= flags
