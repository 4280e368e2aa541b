"""Printing what check, sync, lint and compile find, each with the file that an editor can jump to."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from smf.cli.output import safe, say, styled
from smf.domain.entities import Problem
from smf.wiki.results import WARNING, Fault


def print_findings(notes: Iterable[str], problems: Iterable[Problem]) -> None:
    for note in notes:
        say(safe(note))
    for problem in problems:
        say(f"{styled(problem.path, bold=True)}: {safe(problem.problem)}\n  {safe(problem.fix)}")


def print_faults(root: Path, faults: Iterable[Fault], write: Callable[[str], None]) -> None:
    for fault in faults:
        is_warning = fault.severity == WARNING
        rule = styled(fault.rule + " (warning)" * is_warning, "yellow" if is_warning else "red")
        place = styled(f"{shown_path(root, fault.file)}:{fault.line}", bold=True)
        write(f"{place}: {rule}: {safe(fault.problem)}\n  {safe(fault.fix)}")


def shown_path(root: Path, file: str) -> str:
    """From the working directory if the file lies under it, else from the memory's root."""
    near = os.path.relpath(root / file)
    return file if near.startswith("../") else near
