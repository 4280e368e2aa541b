"""`Memory`, the one entry point: every operation, as a thin method over the package that does the work."""

from __future__ import annotations

import builtins
import codecs
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from smf.browse import graph
from smf.domain.errors import BadInput, NotFound
from smf.domain.levels import ALL_SCOPES, DEFAULT_LEVEL, rank
from smf.domain.results import (
    CANCELLED,
    DONE,
    Access,
    Audited,
    BackedUp,
    Checked,
    Closed,
    Commitment,
    Decision,
    Edge,
    Forgotten,
    History,
    Hit,
    Issued,
    Linked,
    Listed,
    Listing,
    Remembered,
    Renamed,
    Reviewed,
    ReviewItem,
    Route,
    Scope,
    Shown,
    Status,
    Synced,
    Token,
    Undone,
    Visibility,
    Walk,
)
from smf.domain.schema import Schema
from smf.domain.times import DateOrder, normalise
from smf.index import missing_links
from smf.index.names import resolve
from smf.index.view import View
from smf.ingest.captures import CaptureQueue, Captures, status_notes
from smf.lazy import lazy_imports
from smf.sessions import Session, save_captures
from smf.store import root as roots
from smf.store.files import storage_errors
from smf.store.settings import DEFAULT_SCHEMA
from smf.workspace.draft import Draft
from smf.workspace.workspace import Clock, Workspace, local_clock

if TYPE_CHECKING:
    from smf.answer.results import Answer
    from smf.browse.entities import Directory, Page
    from smf.browse.graph import Neighbourhood
    from smf.ingest.enrich.choosing import ModelCheck
    from smf.ingest.enrich.results import Enriched, Estimate
    from smf.ingest.report import Ingested
    from smf.recall.request import Context, Recalled
    from smf.upkeep.results import Gardened, Report, Strength
    from smf.wiki.results import Compiled, Linted, Written

with lazy_imports(__name__):
    from logging import getLogger

    from smf.answer.asking import ask
    from smf.answer.question import Question
    from smf.browse import access, decisions, entities
    from smf.browse.entities import completed, directory, page
    from smf.browse.graph import neighbourhood
    from smf.browse.history import history
    from smf.cluster.hiring import hired
    from smf.cluster.parsing import read_on
    from smf.edits.forget.run import forget
    from smf.edits.protect import unsettled
    from smf.edits.reclassify import set_access
    from smf.edits.tokens import every, issue, recognise, revoke
    from smf.edits.undo import undo
    from smf.ingest import stages
    from smf.ingest.embed import backlog_notice, embed_in_passing, embed_pending, few_are_waiting
    from smf.ingest.enrich.choosing import approve_all, check_all, choose
    from smf.ingest.enrich.stage import enrich
    from smf.ingest.intake import Intake
    from smf.ingest.run import ingest, refuse_if_fruitless
    from smf.knowledge import links
    from smf.knowledge.correction import correct
    from smf.knowledge.merging import merge, split
    from smf.knowledge.reinstating import reinstate
    from smf.knowledge.remember import close, remember
    from smf.knowledge.retirements import Retirements, in_words, untold, watching
    from smf.knowledge.review import queue, reject_extracted, settle
    from smf.models.installed import find_models
    from smf.recall.packing import discreet, pack_recalled
    from smf.recall.related import placed, similar
    from smf.recall.request import Request
    from smf.recall.working_memory import working_memory
    from smf.sources import ReadOptions, read_messages
    from smf.sources.changes import changes
    from smf.store.backup import write_archive
    from smf.upkeep import feedback
    from smf.upkeep.check import check
    from smf.upkeep.experience import Experience
    from smf.upkeep.garden import claim_if_due, garden
    from smf.upkeep.keeper import finish_indexing, kept_fresh
    from smf.upkeep.reports import inspect
    from smf.upkeep.stages import reset
    from smf.upkeep.sync import sync
    from smf.upkeep.zones import Zones
    from smf.wiki.compiling import compile_memory
    from smf.wiki.compiling import refresh as regenerate
    from smf.wiki.export import export
    from smf.wiki.lint import lint
    from smf.workspace import derived
    from smf.workspace.administration import require_owner, set_person, set_retired, set_unix_group
    from smf.workspace.notes import Note
    from smf.workspace.rename import rename
    from smf.workspace.rights import require_right

_LONGEST_QUESTION = 2_000
StrPath = str | os.PathLike[str]
When = str | date
T = TypeVar("T")
DEFAULT_TOKENS = 1_500
_TOKENS_PER_HIT, _MOST_PACKED = 10, 60
_LATEST_IMPORTS = 10
_MOST_NAMED = 20
_PARTLY_DONE = "What was repaired until then is kept."


class Memory:
    """A memory folder. Get one from `Memory.open`; it is safe to share between threads."""

    # --- Opening and closing ---

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @classmethod
    def open(
        cls,
        root: StrPath | None = None,
        *,
        create: bool = False,
        identity: str | None = None,
        scope: str | None = None,
        schema: StrPath = DEFAULT_SCHEMA,
        clock: Clock = local_clock,
    ) -> Self:
        """Open the memory in a folder: by default SMF_ROOT, else the nearest enclosing one, else `~/.memory`.

        `identity` narrows reading to what that person may see. `scope` fixes the scope of every read and
        write. `schema` is for a memory that `create` makes.
        """
        if codecs.lookup(sys.getfilesystemencoding()).name != "utf-8":
            raise BadInput("smf names its files in UTF-8, and this Python does not.", "Set PYTHONUTF8=1.")
        folder = roots.locate(root)
        with storage_errors(f"open a memory in {folder}"):
            if not roots.exists(folder):
                if not create:
                    raise NotFound(
                        f"There is no memory in {folder}.", "`smf init`, or the first write, makes one."
                    )
                roots.create(folder, os.fspath(schema))
        return cls(Workspace(folder, identity, scope, clock))

    @staticmethod
    def locate(root: StrPath | None = None) -> Path:
        """The folder that `open` would use."""
        return Path(roots.locate(root))

    @staticmethod
    def exists(root: StrPath | None = None) -> bool:
        with storage_errors("look for a memory"):
            return roots.exists(roots.locate(root))

    @property
    def root(self) -> Path:
        return Path(self._workspace.store.root)

    @property
    def schema(self) -> Schema:
        return self._workspace.store.schema

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    # --- Importing ---

    def ingest(
        self,
        paths: StrPath | Iterable[StrPath],
        *more_paths: StrPath,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        format: str | None = None,
        date_order: DateOrder | None = None,
        dry_run: bool = False,
        embed: bool = True,
        jobs: int = 1,
        cluster: str | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        uploaded: bool = False,
    ) -> Ingested:
        """Import files and folders, adding only what is new.

        `on_progress` gets the work done and the total: first in bytes read, then in passages embedded.
        `jobs` spreads the work over so many processes, and `cluster` over the Dask scheduler at that address.
        `uploaded` says that the paths are temporary copies, so that a file is known again by its name.
        """
        given = [*_listed(paths), *more_paths]
        intake = replace(self._intake(level, scope, me, at, dry_run), uploaded=uploaded)
        options = ReadOptions(format, date_order, (str(self.root),))
        names = [os.path.abspath(path) for path in given]
        with hired(jobs, cluster, embed=embed and not dry_run) as workers:
            found = read_on(workers, given, options, on_progress)
            report = ingest(
                self._workspace,
                found,
                intake,
                names,
                embed=embed,
                on_progress=on_progress,
                workers=workers,
                regenerate=regenerate,
            )
        return refuse_if_fruitless(report)

    def watch(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        format: str | None = None,
        date_order: DateOrder | None = None,
        embed: bool = True,
        jobs: int = 1,
        cluster: str | None = None,
        stop: Event | None = None,
    ) -> Iterator[Ingested]:
        """Import now, and again whenever files are added or changed, until `stop` is set."""
        given, exclude = _listed(paths), (str(self.root),)
        intake = self._intake(level, scope, me, at, False)
        with hired(jobs, cluster, embed=embed) as workers:
            for changed in changes(given, exclude, stop):
                options = ReadOptions(format, date_order, exclude, changed)
                found = read_on(workers, filter(os.path.exists, given), options)
                yield ingest(
                    self._workspace, found, intake, (), embed=embed, workers=workers, regenerate=regenerate
                )

    def ingest_messages(
        self,
        messages: Iterable[Mapping[str, Any]],
        name: str = "messages",
        *,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
        me: str | None = None,
        at: When | None = None,
        embed: bool = True,
    ) -> Ingested:
        """Import turns that are in memory, shaped as native lines or as `role` and `content`."""
        found, intake = read_messages(messages, name), self._intake(level, scope, me, at, False)
        return refuse_if_fruitless(
            ingest(self._workspace, found, intake, (), embed=embed, regenerate=regenerate)
        )

    def undo(self, import_id: str, *, dry_run: bool = False) -> Undone:
        """Remove what came from one import alone. What another import or a person added stays."""
        return undo(self._workspace, import_id, regenerate, dry_run=dry_run)

    def _intake(
        self, level: str, scope: str | None, me: str | None, at: When | None, dry_run: bool
    ) -> Intake:
        rank(level)
        me = self._workspace.gate.mask(me.strip()) if me else None
        return Intake(level, self._workspace.scope_for_writing(scope), me, iso(at), dry_run)

    # --- Saving and correcting ---

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        about: str | Iterable[str] | None = None,
        at: When | None = None,
        replaces: str | None = None,
        why: str | None = None,
        owner: str | None = None,
        due: When | None = None,
        closes: str | None = None,
        cancels: str | None = None,
        level: str = DEFAULT_LEVEL,
        scope: str | None = None,
    ) -> Remembered:
        """Save one statement. It is durable, and found by any process, when this returns.

        One that `replaces`, `closes` or `cancels` another is kept at least as closely as that one.
        """
        workspace = self._workspace
        subjects = (about,) if isinstance(about, str) else tuple(about or ())
        deadline = due if isinstance(due, str) else iso(due)
        note = Note(
            text,
            type,
            subjects,
            iso(at),
            replaces,
            closes,
            why,
            owner,
            deadline,
            level,
            workspace.scope_for_writing(scope),
            cancels,
        )
        return self._save(lambda draft: remember(draft, note), scope, links="[[" in text or bool(type))

    def correct(
        self,
        ref: str,
        text: str,
        *,
        why: str | None = None,
        owner: str | None = None,
        due: When | None = None,
        at: When | None = None,
    ) -> Remembered:
        """Put right the words of a statement or passage, for the same readers and in the same scope.

        It keeps its reason, its due date, who said or owes it, and when, unless they are given anew.
        What someone has corrected already is refused, with their wording in the message.
        """
        note = Note(text, at=iso(at), why=why, owner=owner, due=due if isinstance(due, str) else iso(due))
        return self._save(lambda draft: correct(draft, ref, note), links="[[" in text)

    def reinstate(self, ref: str) -> Remembered:
        """Say that a replaced or corrected statement is still in force, or reopen a closed commitment."""
        return self._save(lambda draft: reinstate(draft, ref), compares=False)

    def close_commitment(self, ref: str, *, cancelled: bool = False, at: When | None = None) -> Closed:
        """Mark a commitment done or cancelled, in a note that becomes the receipt. `reinstate` reopens it."""
        workspace = self._workspace

        def write(draft: Draft) -> Closed:
            saved = close(draft, ref, cancelled, iso(at))
            held = decisions.one_commitment(draft.callers_view, saved.ref, draft.now)
            closed = Closed(**{field.name: getattr(held, field.name) for field in fields(held)})
            return replace(
                closed, status=CANCELLED if cancelled else DONE, overdue=False, unchanged=saved.unchanged
            )

        closed = workspace.write(write)
        with workspace.afterwards():
            stored = workspace.read(
                lambda view: decisions.one_commitment(view, closed.ref, workspace.now()), ALL_SCOPES
            )
            return replace(closed, evidence=stored.evidence)
        return closed

    def link(self, source: str, relation: str, target: str) -> Linked:
        """State an edge; its inverse comes with it. One that `updates` a statement supersedes it."""
        workspace, retirements = self._workspace, Retirements(self._workspace)
        linked = workspace.write(lambda draft: links.link(draft, source, relation, target))
        if not linked.unchanged:
            with workspace.afterwards():
                retirements.add_stated(linked)
        return replace(linked, retired=retirements.report())

    def unlink(self, source: str, relation: str, target: str) -> Edge:
        return self._workspace.write(lambda draft: links.unlink(draft, source, relation, target))

    def rename(self, ref: str, name: str) -> Renamed:
        """Give an entity a new title and slug; the old reference still resolves."""
        return self._workspace.write(lambda draft: rename(draft, ref, name))

    def _save(
        self,
        action: Callable[[Draft], Remembered],
        scope: str | None = None,
        *,
        links: bool = False,
        compares: bool = True,
    ) -> Remembered:
        """Write, and then say where the statement stands, what it retired and what is like it."""
        workspace = self._workspace
        with watching(workspace) as retirements:
            saved = workspace.write(action)
        if links:
            derived.link_names(workspace, [saved.ref.partition("#")[0]])
        with workspace.afterwards():
            saved = replace(saved, retired=retirements.report())
            saved = workspace.read(partial(placed, saved=saved), ALL_SCOPES)
            if compares:
                saved = replace(saved, similar=workspace.read(partial(similar, ref=saved.ref), scope))
        return saved

    # --- Searching and asking ---

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        mode: str | None = None,
        person: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
        enable: Iterable[str] = (),
        disable: Iterable[str] = (),
    ) -> builtins.list[Hit]:
        """The passages that best answer a query, best first; none when nothing is relevant.

        `enable` and `disable` name channels, or warmth, shortcuts or the learner.
        What went wrong on the way is logged as a warning.
        """
        recalled = self.explain(
            query, limit, mode=mode, person=person, source=source, since=since, until=until, as_of=as_of,
            scope=scope, enable=enable, disable=disable,
        )  # fmt: skip
        for notice in recalled.notices:
            getLogger("smf").warning(notice)
        return list(recalled.hits)

    def explain(
        self,
        query: str,
        limit: int = 10,
        *,
        mode: str | None = None,
        person: str | None = None,
        source: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
        enable: Iterable[str] = (),
        disable: Iterable[str] = (),
    ) -> Recalled:
        """As `recall`, with notices, how the query was read, and each channel's share of each hit."""
        _warm_up()
        today, dates = self._workspace.clock().date(), (iso(since), iso(until), iso(as_of))
        request = Request(query, today, limit, mode, person, source, *dates, _names(enable), _names(disable))
        return self._recall(request, scope, lambda view, recalled: recalled)

    def context(
        self,
        query: str | None = None,
        tokens: int = DEFAULT_TOKENS,
        *,
        as_of: When | None = None,
        scope: str | None = None,
    ) -> Context:
        """A block of quotations for a prompt, within a budget. Without a query, what is in force now."""
        workspace = self._workspace
        if tokens < 1:
            raise BadInput(f"A block cannot be {tokens} tokens long.", "Ask for 100 or more.")
        if query is None and as_of is not None:
            raise BadInput("Context without a query is always about now.", "Give a query, or no date.")
        if query is None:
            return workspace.read(
                lambda view: working_memory(view, tokens, workspace.clock(), Zones(workspace, view).is_cold),
                scope,
            )
        _warm_up()
        limit = min(tokens // _TOKENS_PER_HIT + 3, _MOST_PACKED)
        request = Request(query, workspace.clock().date(), limit, as_of=iso(as_of))

        def packed(view: View, recalled: Recalled) -> Context:
            hits = tuple(discreet(view, recalled.hits, query))
            block = pack_recalled(view, replace(recalled, hits=hits), tokens)
            return replace(block, undated=recalled.undated)

        return self._recall(request, scope, packed)

    def ask(self, question: str, *, as_of: When | None = None, scope: str | None = None) -> Answer:
        """A short answer whose every claim cites passages. When no model can write one, the best evidence."""
        if len(question) > _LONGEST_QUESTION:
            raise BadInput(f"The question is over {_LONGEST_QUESTION:,} characters long.", "Shorten it.")
        workspace, recalled = self._workspace, self.explain(question, as_of=as_of, scope=scope)
        today = workspace.clock().date()
        answer = ask(Question(question, workspace, find_models(), today, iso(as_of), scope, recalled))
        if answer.claims:
            feedback.notice(workspace, (quote.ref for quote in answer.evidence), feedback.CITED)
        return answer

    def complete(self, query: str, *, scope: str | None = None) -> str:
        """The query with its last word finished, for searching while someone types."""
        return self._workspace.read(lambda view: completed(view, query), scope)

    def _recall(self, request: Request, scope: str | None, finish: Callable[[View, Recalled], T]) -> T:
        workspace, models = self._workspace, find_models()
        experience = Experience(workspace, request)

        def answer(view: View) -> T:
            recalled = experience.search(view, models)
            if backlog := backlog_notice(view, models):
                recalled = replace(recalled, notices=(*recalled.notices, backlog))
            return finish(view, recalled)

        found = workspace.read(lambda view: None if few_are_waiting(view, models) else answer(view), scope)
        if found is None:
            embed_in_passing(workspace, models)
            found = workspace.read(answer, scope)
        experience.keep()
        return found

    # --- Reading by reference ---

    def show(self, ref: str) -> Shown:
        """An entity, or one passage of it with its neighbours."""
        return self._workspace.read(lambda view: entities.show(view, ref, self._workspace.now()), ALL_SCOPES)

    def page(self, ref: str, *, offset: int | None = None, limit: int = 100) -> Page:
        """An entity with a stretch of its passages: by default the first, or those around the one named."""
        _check(offset or 0, limit)
        workspace = self._workspace
        return workspace.read(lambda view: page(view, ref, offset, limit, workspace.now()), ALL_SCOPES)

    def list(self, type: str, *, scope: str | None = None) -> builtins.list[Listed]:
        """The entities of a type or subtype, oldest first."""
        return self._workspace.read(lambda view: entities.list_type(view, type), scope)

    def directory(
        self,
        words: str = "",
        *,
        type: str | None = None,
        offset: int = 0,
        limit: int = 50,
        scope: str | None = None,
    ) -> Directory:
        """The entities whose title or alias holds every one of the words."""
        _check(offset, limit)
        return self._workspace.read(lambda view: directory(view, words, type, offset, limit), scope)

    def walk(
        self, ref: str, depth: int = 1, *, limit: int = graph.MOST_ENTITIES, relation: str | None = None
    ) -> Walk:
        """What lies within `depth` edges, nearest first."""
        return self._workspace.read(lambda view: graph.walk(view, ref, depth, limit, relation), ALL_SCOPES)

    def path(self, source: str, target: str) -> Route:
        """A shortest way from one entity to another."""
        return self._workspace.read(lambda view: graph.path(view, source, target), ALL_SCOPES)

    def neighbourhood(
        self,
        ref: str | None = None,
        *,
        type: str | None = None,
        words: str = "",
        offset: int = 0,
        limit: int = 30,
    ) -> Neighbourhood:
        """A sample of each type of neighbour, and how many there are. Without `ref`, around the busiest."""
        _check(offset, limit)
        folder = None if type is None else self._workspace.store.schema.resolve_type(type)[0].name
        return self._workspace.read(
            lambda view: neighbourhood(view, ref, folder, words, offset, limit), ALL_SCOPES
        )

    # --- Decisions, commitments and their review ---

    def decisions(
        self,
        *,
        all: bool = False,
        person: str | None = None,
        topic: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        scope: str | None = None,
    ) -> Listing[Decision]:
        """Those in force, now or on a date, oldest first; with `all`, every one.

        A date leaves out the undated, here and in `commitments`; the list's `undated` says how many.
        """
        wanted = decisions.Filter(all, person, topic, iso(since), iso(until), iso(as_of))
        return self._workspace.read(lambda view: decisions.decisions(view, wanted), scope)

    def commitments(
        self,
        *,
        all: bool = False,
        person: str | None = None,
        topic: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
        overdue: bool = False,
        scope: str | None = None,
    ) -> Listing[Commitment]:
        """The open ones, the soonest due first; with `all`, every one."""
        wanted, today = (
            decisions.Filter(all, person, topic, iso(since), iso(until), iso(as_of)),
            self._workspace.now(),
        )
        return self._workspace.read(
            lambda view: decisions.commitments(view, wanted, today, overdue=overdue), scope
        )

    def history(self, ref: str) -> History:
        """The chain of a decision, fact or passage, or all that is known of a person or topic."""
        return self._workspace.read(lambda view: history(view, ref), ALL_SCOPES)

    def review(self) -> builtins.list[ReviewItem]:
        """What was too doubtful to act on, the likeliest first."""
        embedder = find_models().embedder
        return self._workspace.read(lambda view: queue(view, embedder), ALL_SCOPES)

    def accept(self, item: str) -> Reviewed:
        """Act on an item of the review, by its id."""
        if (found := self._in_review(item)) is None:
            raise NotFound(f"Nothing in review has the id {item!r}.", "`smf review --list` shows what waits.")
        with watching(self._workspace) as retirements:
            reviewed = self._workspace.write(lambda draft: settle(draft, found, accepted=True))
        return replace(reviewed, retired=retirements.report())

    def reject(self, item: str) -> Reviewed:
        """Dismiss an item of the review, or by its reference something that was wrongly extracted."""
        if found := self._in_review(item):
            return self._workspace.write(lambda draft: settle(draft, found, accepted=False))
        return self._workspace.write(lambda draft: reject_extracted(draft, item))

    def merge(self, ref: str, into: str) -> Reviewed:
        """Make two people or topics one."""

        def merge_own(draft: Draft) -> Reviewed:
            require_right(draft, "merge", resolve(draft.callers_view, ref))
            return merge(draft, ref, into)

        return self._workspace.write(merge_own)

    def split(self, name: str) -> Reviewed:
        """Take back the merge of a name or reference."""
        return self._workspace.write(lambda draft: split(draft, name))

    def _in_review(self, item: str) -> ReviewItem | None:
        return next((each for each in self.review() if item == each.id or (item,) == each.refs), None)

    # --- Language models ---

    def enrich(
        self,
        sources: Iterable[str] | None = None,
        *,
        max_calls: int | None = None,
        again: bool = False,
        dry_run: bool = False,
        on_estimate: Callable[[Estimate], None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> Enriched:
        """Run the model stages on these sources, or on all that is pending. `again` rereads what is done."""
        named = None if sources is None else [sources] if isinstance(sources, str) else list(sources)
        refs = named and self._workspace.read(
            lambda view: [resolve(view, ref).ref for ref in named], ALL_SCOPES
        )
        return enrich(
            self._workspace,
            refs,
            max_calls=max_calls,
            again=again,
            dry_run=dry_run,
            on_estimate=on_estimate,
            on_progress=on_progress,
        )

    def use_models(
        self,
        *chain: str,
        tier: Literal["fast", "strong"] | None = None,
        base_url: str | None = None,
        max_level: str | None = None,
    ) -> None:
        """Write a chain of `provider:model` to smf.toml, for one tier or both. With none, use no model."""
        own = {"base_url": base_url, "max_level": max_level}
        choose(
            self._workspace, chain, tier, {name: value for name, value in own.items() if value is not None}
        )

    def approve_models(self) -> None:
        """Agree, as this Unix user, to the addresses and levels of the providers that smf.toml names."""
        approve_all(self._workspace)

    def check_models(self) -> builtins.list[ModelCheck]:
        """Put a few invented questions to each configured model, and say what went wrong."""
        return check_all(self._workspace)

    # --- Wiki pages and exports ---

    def compile(self, *files: StrPath, check: bool = False) -> Compiled:
        """Regenerate the marked sections of context files, and backlink footers.

        With `files`, only those are compiled. With `check`, nothing is written and the drift is reported.
        """
        with storage_errors("compile"):
            return compile_memory(self._workspace, [os.path.expanduser(file) for file in files], check=check)

    def lint(self, *, staged: bool = False, base: str | None = None, accept: Iterable[str] = ()) -> Linted:
        """Check hand-written pages against the schema.

        `staged` judges what git would commit. `base` is the commit that past decisions are compared with.
        `accept` names decisions outside git whose present text is to stand.
        """
        refs = [accept] if isinstance(accept, str) else [*accept]
        with storage_errors("lint"):
            return lint(self._workspace, staged=staged, base=base, accept=refs)

    def export(
        self, folder: StrPath, format: str = "obsidian", *, level: str | None = None, scope: str | None = None
    ) -> Written:
        """Write what this reader may see, up to `level`, as `obsidian`, `topics`, `graphml` or `jsonl`."""
        with storage_errors(f"export to {folder}"):
            return export(self._workspace, os.fspath(folder), format, level, scope)

    # --- Forgetting, access and scopes ---

    def forget(
        self, ref: str, *, everywhere: bool = False, dry_run: bool = False, plan: str | None = None
    ) -> Forgotten:
        """Destroy a passage, fact, entity or person, with all that was drawn from it, and verify that.

        `everywhere` also takes the sentences that the report would list under `elsewhere`. With the `plan`
        of a dry run, it refuses to take anything but what that run showed.
        """
        return forget(self._workspace, ref, regenerate, everywhere=everywhere, dry_run=dry_run, plan=plan)

    def access(self) -> Access:
        """The listed people, and the mode and group of each audience's folder."""
        return self._workspace.read(access.overview, ALL_SCOPES)

    def visibility(self, ref: str) -> Visibility:
        """Who may read an entity."""
        return self._workspace.read(lambda view: access.visibility(view, resolve(view, ref)), ALL_SCOPES)

    def set_access(
        self,
        ref: str,
        *,
        level: str | None = None,
        readers: str | Iterable[str] = (),
        scope: str | None = None,
    ) -> Visibility:
        """Give an entity, and what was drawn from it, another level, named readers or another scope."""
        named = (readers,) if isinstance(readers, str) else tuple(readers)
        done = set_access(self._workspace, ref, level, named, scope)
        with self._workspace.afterwards():
            regenerate(self._workspace)
        seen = self._workspace.read(lambda view: access.visibility(view, done.entity), ALL_SCOPES)
        return replace(seen, changed=done.changed, notes=done.notes)

    def set_person(
        self,
        name: str,
        *,
        clearance: str | None = None,
        groups: Iterable[str] | None = None,
        steward: bool | None = None,
    ) -> Access:
        """List a person in `smf.toml`, or change their entry there.

        A `steward` may forget, undo, rename and reclassify what others wrote, as far as they can read it.
        """
        set_person(self._workspace, name, clearance, None if groups is None else list(groups), steward)
        return self.access()

    def set_unix_group(self, audience: str, group: str) -> Access:
        """Open an audience's folder to one Unix group, and close it to everyone else."""
        set_unix_group(self._workspace, audience, group)
        return self.access()

    @property
    def clearance(self) -> str:
        """The highest level that this identity reads."""
        with self._workspace.alone():
            return self._workspace.reader(ALL_SCOPES).clearance

    def scopes(self) -> builtins.list[Scope]:
        workspace = self._workspace
        return workspace.read(lambda view: access.scopes(view, workspace.reader()), ALL_SCOPES)

    def retire_scope(self, scope: str) -> str:
        """Keep a scope out of every search that does not name it. Returns its stored name."""
        return set_retired(self._workspace, scope, retired=True)

    def restore_scope(self, scope: str) -> str:
        return set_retired(self._workspace, scope, retired=False)

    def audit(self, ref: str | None = None, *, limit: int = 50) -> builtins.list[Audited]:
        """The latest writes and deletions on this machine, newest first; with `ref`, those to one entity."""
        if limit < 1:
            raise BadInput("The limit must be at least 1.")

        def trail(view: View) -> builtins.list[Audited]:
            return list(islice(access.audit_trail(view, None if ref is None else resolve(view, ref)), limit))

        return self._workspace.read(trail, ALL_SCOPES)

    # --- Tokens for `smf serve` ---

    def create_token(
        self, identity: str, *, label: str | None = None, read_only: bool = False, days: int | None = None
    ) -> Issued:
        """Its secret is in the result and nowhere else."""
        return issue(self._workspace, identity, label, read_only, days)

    def tokens(self) -> builtins.list[Token]:
        """Oldest first, expired ones included."""
        return every(self._workspace)

    def revoke_token(self, which: str) -> builtins.list[Token]:
        """By its id or its secret; or, by their name, all of one person's."""
        return revoke(self._workspace, which)

    def token_for(self, secret: str) -> Token | None:
        """None if it is unknown, revoked or expired."""
        return recognise(self._workspace, secret)

    # --- Upkeep ---

    def status(self) -> Status:
        """Where the memory is, what it holds and what is pending."""
        status = self._workspace.read(self._status, ALL_SCOPES)
        if not (retired := untold(self._workspace, most=0)):
            return status
        heading = f"Not reported yet: {len(retired):,} replaced or closed. `smf sync` lists them, once."
        return replace(status, notes=(*status.notes, heading, *map(in_words, retired[-_MOST_NAMED:])))

    def sync(self, *, rebuild: bool = False, embed: bool = True) -> Synced:
        """Pick up every hand edit, protect what asks for it, repair links and finish pending work."""
        workspace = self._workspace
        with workspace.in_steps(_PARTLY_DONE), watching(workspace) as retirements:
            save_captures(workspace)
            report = sync(workspace, regenerate, rebuild=rebuild)
            stages.follow_up(workspace, None, embed=embed)
            retirements.add_untold()
            retirements.add_stated()
        return replace(report, retired=retirements.report())

    def check(self, *, repair: bool = False) -> Checked:
        """Read every file and link, and report what is wrong."""
        with self._workspace.in_steps(_PARTLY_DONE):
            return check(self._workspace, regenerate, repair=repair)

    def embed(self, on_progress: Callable[[int, int], None] | None = None) -> int:
        """Embed whatever waits for the model, and say how many texts that was. `sync` does this too."""
        return embed_pending(self._workspace, find_models(), on_progress)

    def backup(self, file: StrPath) -> BackedUp:
        """Write a tar archive of the memory as it is at one instant, with what is protected."""
        require_owner(self._workspace, "make a backup, which holds everything")
        return write_archive(self._workspace.store, file)

    def garden(self, *, dry_run: bool = False) -> Gardened:
        """Repair, merge, prune, learn shortcuts, and renew summaries, importance and communities."""
        with self._workspace.in_steps("What it had done until then is kept."):
            return garden(self._workspace, dry_run=dry_run)

    def inspect(
        self, report: str, subject: str | None = None, *, limit: int = 20, zone: str | None = None
    ) -> Report:
        """One of the reports that `smf inspect --help` lists."""
        return inspect(self._workspace, report, subject, limit, zone)

    def feedback(self, ref: str, kind: str = "useful") -> Strength:
        """Say what an entity or passage is to you: useful, unhelpful, read, cited, pin or unpin."""
        return feedback.give(self._workspace, ref, kind)

    def mark_read(self, ref: str) -> None:
        """As `feedback(ref, "read")`, for a program that shows things to someone: it only logs a failure."""
        feedback.notice(self._workspace, [ref], feedback.READ)

    def reset_stages(self) -> None:
        """Make the stage learner start again, for this identity."""
        with self._workspace.alone():
            reset(self._workspace.traces())

    def _status(self, view: View) -> Status:
        workspace = self._workspace
        types, passages = view.counts()
        return Status(
            root=str(self.root),
            format=workspace.store.settings.format,
            schema=view.schema.name,
            identity=workspace.identity,
            entities=sum(types.values()),
            passages=passages,
            types=types,
            imports=tuple(view.imports(_LATEST_IMPORTS)),
            pending=stages.pending(workspace, view),
            notes=tuple(self._notes(view)),
        )

    def _notes(self, view: View) -> builtins.list[str]:
        notes = [f"{each.path} {each.problem}. {each.fix}" for _, each in unsettled(view, _MOST_NAMED)]
        if missing_links.are_lost(view.db):
            notes.append("Links are missing, as after a copy without symlinks. `smf sync` restores them.")
        notes += [*stages.notes(self._workspace, view), *status_notes(self._workspace.index.home)]
        if self._workspace.index.is_stand_in:
            notes.append("The index cannot be written here, so each run builds its own. Set SMF_INDEX_DIR.")
        return notes

    # --- For agents, hooks and servers ---

    def session(self, name: str | None = None) -> Session:
        """A conversation with an agent. The same name continues it, in any process."""
        return Session(self._workspace, name or os.urandom(8).hex())

    def captures(self) -> Captures:
        return CaptureQueue(self._workspace.index.home).summary()

    @property
    def is_indexed(self) -> bool:
        """False while reads answer from part of the memory, which only `limit_waiting` allows."""
        with self._workspace.alone():
            return self._workspace.index.complete

    @property
    def background_lock(self) -> Path | None:
        """The file that a process locks while it runs `catch_up`; None if nothing it did would last."""
        index = self._workspace.index
        return None if index.is_stand_in else Path(index.home, "background.lock")

    def limit_waiting(self, *, indexing: float | None = None, locks: float | None = None) -> None:
        """In seconds: how long a read indexes before it answers partially, and how long a lock is awaited."""
        workspace = self._workspace
        if indexing is not None:
            workspace.indexing_seconds = indexing
        if locks is not None:
            workspace.store.lock.patience = workspace.index.lock.patience = locks

    def catch_up(self) -> None:
        """Save the queued captures, and finish the index."""
        save_captures(self._workspace)
        finish_indexing(self._workspace)

    def kept_fresh(self, *, chores: bool = True) -> AbstractContextManager[None]:
        """For a process that stays open: threads follow hand edits and do the regular chores."""
        return kept_fresh(self._workspace, self._chores() if chores else ())

    def _chores(self) -> builtins.list[Callable[[], object]]:
        """Each is called about once a minute, and returns at once when it has nothing to do."""
        return [self._garden_if_due, self._embed_what_waits]

    def _garden_if_due(self) -> None:
        if claim_if_due(self._workspace):
            garden(self._workspace, dry_run=False)

    def _embed_what_waits(self) -> None:
        embed_pending(self._workspace, find_models())


def iso(when: When | None) -> str | None:
    return None if when is None else normalise(when)


def _check(offset: int, limit: int) -> None:
    if offset < 0 or limit < 1:
        raise BadInput("A page needs an offset of 0 or more, and a limit of 1 or more.")


def _listed(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [os.path.expanduser(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _warm_up() -> None:
    """Called before the heavy imports, so that a cold command loads the model while they run."""
    if embedder := find_models().embedder:
        embedder.warm_up()


def _names(channels: Iterable[str]) -> tuple[str, ...]:
    return (channels,) if isinstance(channels, str) else tuple(channels)
