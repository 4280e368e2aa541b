"""Judging what came in through git, since each clone judged only what it had."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from smf.browse.standing import Standings
from smf.domain.facts import ACTIVE, CORRECTS
from smf.domain.statements import Statement
from smf.domain.times import instant
from smf.index import statements
from smf.knowledge.evolve import Evolution
from smf.knowledge.verdicts import may_meet, record_verdict
from smf.store import git
from smf.workspace.draft import Draft
from smf.workspace.workspace import Workspace

_MARKER = "judged-pull"
_BATCH = 50


def judge_pulled(workspace: Workspace) -> None:
    """Git moves `ORIG_HEAD` on a pull, merge or rebase, and not on a commit."""
    workspace.write(_settle_corrections)
    root = str(workspace.store.root)
    before_pull = git.find_git_folder(root) and git.run(root, "rev-parse", "--quiet", "--verify", "ORIG_HEAD")
    if not before_pull:
        return
    marker = Path(workspace.with_index(lambda: workspace.index.home), _MARKER)
    judged_pull, _, judged_head = (
        marker.read_text("ascii", "replace") if marker.is_file() else ""
    ).partition(" ")
    if judged_pull == before_pull:
        return
    since = judged_head if judged_head.isalnum() else before_pull
    changed = git.run(root, "diff", "-z", "--name-only", "--relative", since, "HEAD", "--", "*/facts.jsonl")
    refs = [path.rpartition("/")[0] for path in changed.split("\0") if path]
    for start in range(0, len(refs), _BATCH):
        workspace.write(partial(_judge, refs=refs[start : start + _BATCH]))
    # Without the marker the same pairs are only looked at again.
    with suppress(OSError):
        marker.write_text(f"{before_pull} {git.run(root, 'rev-parse', 'HEAD')}", "ascii")


def _settle_corrections(draft: Draft) -> None:
    """Where two clones corrected one statement, the later correction is taken to correct the earlier."""
    view, standings = draft.view, Standings(draft.view)
    twice = (
        "SELECT old FROM verdicts WHERE verdict = ? GROUP BY old HAVING count(DISTINCT new) > 1 ORDER BY old"
    )
    for wrong in filter(
        None, (statements.find(view, ref, exactly=True) for ref in view.db.column(twice, CORRECTS))
    ):
        latest = [each for each in standings.corrections(wrong) if not standings.corrections(each)]
        if len(latest) < 2:
            continue
        *earlier, last = sorted(latest, key=partial(_when_corrected, draft))
        by = standings.of(last).corrected_by or draft.author
        for other in (other for other in earlier if may_meet(last.entity, other.entity)):
            if line := record_verdict(draft, last, other, CORRECTS, by, stated=True):
                standings.expect(line, last, other)


def _when_corrected(draft: Draft, wording: Statement) -> tuple[float, str]:
    """The same in every clone, so that all of them choose alike."""
    verdicts = (verdict for _, verdict in statements.verdicts_naming(draft.view, [wording.ref]))
    times = (instant(each.at) for each in verdicts if each.verdict == CORRECTS and each.at)
    return max(times, default=0.0), wording.ref


def _judge(draft: Draft, refs: Sequence[str]) -> None:
    evolution = Evolution(draft)
    for source in (source for ref in refs for source in draft.view.named(ref)):
        for fact_id in draft.node(source).ledger.facts:
            statement = statements.find(draft.view, f"{source.ref}#{fact_id}")
            if statement and statement.state == ACTIVE:
                evolution.reconsider(statement)
