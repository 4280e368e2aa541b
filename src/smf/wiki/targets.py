"""Reading a file that is compiled, and finding what stands in the way."""

from smf.domain import markdown
from smf.domain.errors import BadInput
from smf.domain.schema import Schema
from smf.store import files
from smf.wiki.backlinks import BACKLINKS
from smf.wiki.config import Config, Target
from smf.wiki.pages import Text
from smf.wiki.results import Fault

BUILT_IN = ("decisions", "rules", "people", "projects", "commitments", "topics")


def read_target(target: Target) -> Text | None:
    try:
        data = files.read_bytes(target.path)
    except OSError as error:
        raise BadInput(f"{target.path} cannot be read: {error.strerror}.", "Nothing was changed.") from None
    return None if data is None else Text.of(data)


def marker_faults(file: str, text: str) -> list[Fault]:
    strays = markdown.find_regions(text)[1]
    return [Fault(file, stray.line + 1, "unbalanced-markers", stray.problem, stray.fix) for stray in strays]


def target_faults(
    schema: Schema, config: Config, target: Target, file: str, source: Text | None
) -> list[Fault]:
    if source is None:
        fix = "Create it with a pair of markers, or correct its path."
        return [Fault(file, 1, "missing-target", "there is no such file", fix)] * target.required
    saved = [name for name, section in config.sections.items() if section.query]
    known = [*BUILT_IN, *saved, BACKLINKS]
    unknown = (
        r for r in markdown.find_regions(source.text)[0] if not (r.name in known or schema.find_type(r.name))
    )
    return marker_faults(file, source.text) + [_unknown(file, region, known[:-1]) for region in unknown]


def _unknown(file: str, region: markdown.Region, known: list[str]) -> Fault:
    from difflib import get_close_matches

    near = "".join(f"Did you mean {name}? " for name in get_close_matches(region.name, known, 1))
    fix = f"{near}Use a type or one of {', '.join(known)}, or give [compile.sections.{region.name}] a query."
    return Fault(file, region.begin + 1, "unknown-section", f"{region.name} is not a section", fix)
