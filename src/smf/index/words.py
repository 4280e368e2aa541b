"""The word index, and searching it with BM25.

Most passages are in tantivy. Each commit there is slow, so the latest wait in SQLite, in the table `unsent`.
They are called the tail, and a search reads both.
"""

import math
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any

from smf.domain.entities import Meta
from smf.index.database import Damaged, Database
from smf.index.keys import FACTS, NAMES, PASSAGES, Limits, entity_of, kind_of, span_of
from smf.index.rows import PASSAGE_COLUMNS, caption_signals, passage_from
from smf.index.signals import BLOCK_BITS, Signals, signals_of, speakers_in

LONGEST_TAIL = 256
_GENERATION = "words"
_HEAP_BYTES = 64_000_000
_Row = tuple[int, int, int, int, str | None]
"""A key, circle, speaker and day, and the terms unless the text is gone."""
# Counting a term's visible passages reads its whole list. Past this length the term is plainly common.
_COUNTED_EXACTLY = 20_000
_WORTH_KEEPING = 200
_MOST_WITH_PREFIX = 200


class Words:
    """The word index of one memory, for all readers. Search it through a `Lexicon`."""

    def __init__(self, folder: str, db: Database) -> None:
        self.db = db
        self._folder = f"{folder}/words"
        self._index: Any = None
        self._generation: str | None = None
        self.counted: dict[tuple[frozenset[int] | None, str], int] = {}
        """By circles and term, how many passages tantivy holds. It is emptied whenever tantivy changes."""

    def tail_length(self) -> int:
        return int(self.db.value("SELECT count(*) FROM unsent"))

    def send(self) -> None:
        """Move the tail into tantivy. Doing so twice is harmless. The caller holds the index lock."""
        if self.tail_length():
            self._write(self.db.stream("SELECT * FROM unsent"), fresh=False)

    def rebuild(self) -> None:
        """Build tantivy's index anew, which is the only way to get a deleted word out of its dictionary."""
        self._index = None
        shutil.rmtree(self._folder, ignore_errors=True)
        self._write(self._everything(), fresh=True)

    def count(self) -> int:
        """How many passages tantivy holds."""
        from tantivy import Query

        with self.failures():
            searcher = self.searcher()
            return (
                searcher.search(Query.term_query(self.schema, "kind", PASSAGES), 1).count if searcher else 0
            )

    def searcher(self) -> Any:
        """tantivy's searcher, or None until something has been sent to it."""
        generation = self.db.state(_GENERATION)
        if generation is None:
            return None
        if self._index is None or generation != self._generation:
            import tantivy

            with self.failures():
                self._index = tantivy.Index.open(self._folder)
                self._index.config_reader("manual")
            self._generation, self.counted = generation, {}
        return self._index.searcher()

    @cached_property
    def schema(self) -> Any:
        import tantivy

        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("key", indexed=True, fast=True)
        builder.add_integer_field("day", fast=True)
        builder.add_integer_field("circle", indexed=True, fast=True)
        for number in ("speaker", "entity"):
            builder.add_integer_field(number, indexed=True)
        builder.add_text_field("kind", tokenizer_name="raw", index_option="basic")
        for kind in (PASSAGES, FACTS, NAMES):
            builder.add_text_field(kind, tokenizer_name="whitespace", index_option="freq")
        return builder.build()

    @staticmethod
    @contextmanager
    def failures() -> Iterator[None]:
        """Raise `Damaged` for a bad file, which tantivy reports as a ValueError or as a Rust panic."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
                raise Damaged(str(error)) from error
            raise

    def _write(self, rows: Iterable[_Row], *, fresh: bool) -> None:
        import tantivy

        if not fresh:
            self.searcher()
        os.makedirs(self._folder, exist_ok=True)
        with self.failures(), self.db.transaction():
            index = tantivy.Index(self.schema, self._folder)
            index.config_reader("manual")
            writer = index.writer(_HEAP_BYTES, 1)
            # A deletion is looked up in every segment, and most entities are new.
            was_sent = cache(partial(index.searcher().doc_freq, "entity"))
            for key, circle, speaker, day, terms in rows:
                if was_sent(entity_of(key)):
                    writer.delete_documents_by_term("key", key)
                if terms is not None:
                    document = tantivy.Document()
                    document.add_integer("key", key)
                    document.add_integer("entity", entity_of(key))
                    document.add_integer("circle", circle)
                    document.add_integer("speaker", speaker)
                    document.add_integer("day", day)
                    document.add_text("kind", kind_of(key))
                    document.add_text(kind_of(key), terms)
                    writer.add_document(document)
            writer.commit()
            writer.wait_merging_threads()
            self.db.run("DELETE FROM unsent")
            self.db.set_state(_GENERATION, os.urandom(8).hex())

    def _everything(self) -> Iterator[_Row]:
        """Every passage and caption. The tail has its terms already, so only the rest is cut into words."""
        yield from self.db.stream("SELECT * FROM unsent WHERE terms IS NOT NULL")
        sent = "key BETWEEN ? AND ? AND key NOT IN (SELECT key FROM unsent)"
        for number, circle, title, transcript in self.db.rows(
            "SELECT number, circle, title, transcript FROM entities"
        ):
            meta, span = Meta("", title, transcript=bool(transcript)), span_of(number)
            blocks = self.db.column(
                "SELECT records FROM signals WHERE block BETWEEN ? AND ?",
                *(key >> BLOCK_BITS for key in span),
            )
            speakers = speakers_in(b"".join(blocks))
            for key, *row in self.db.rows(f"SELECT key, {PASSAGE_COLUMNS} FROM passages WHERE {sent}", *span):
                yield _row(
                    circle, signals_of(key, passage_from(row), meta, ())._replace(speaker=speakers[key])
                )
            for key, text in self.db.rows(f"SELECT key, text FROM captions WHERE {sent}", *span):
                yield _row(circle, caption_signals(key, text))


class Lexicon:
    """The word index as one reader sees it, for the length of one read.

    Its counts take in only what the reader sees, so that no score hints at a hidden passage.
    """

    def __init__(self, words: Words, circles: frozenset[int] | None) -> None:
        self.visible = Limits(circles)
        self._words = words
        self._searcher = words.searcher()
        self._counted = words.counted
        self._frequencies: dict[str, int] = {}
        self._keys_in_tail: dict[tuple[str, str], list[int]] = {}

    @cached_property
    def size(self) -> int:
        """How many passages the reader sees."""
        return int(self._words.db.value(f"SELECT total(passages) FROM tallies WHERE {self.visible.sql()}"))

    def frequency(self, term: str) -> int:
        """How many passages hold the term."""
        if term not in self._frequencies:
            spaced = f" {term} "
            unsent = sum(spaced in terms for terms in self._visible_tail)
            self._frequencies[term] = min(unsent + self._sent_frequency(term), self.size)
        return self._frequencies[term]

    def rarity(self, term: str) -> float:
        return self.rarity_of(self.frequency(term))

    def rarity_of(self, frequency: int) -> float:
        """BM25's inverse document frequency."""
        return math.log(1 + (max(self.size - frequency, 0) + 0.5) / (frequency + 0.5))

    def starting(self, prefix: str) -> list[str]:
        """The commonest terms with this prefix. Some may be hidden or deleted, and match no passage."""
        found = {term for term in self._tail_terms if term.startswith(prefix)}
        if self._searcher:
            with self._words.failures():
                sent = self._searcher.terms_with_prefix(PASSAGES, prefix, limit=_MOST_WITH_PREFIX)
            found.update(term for term, _ in sent)
        return sorted(found)

    def search(
        self,
        terms: Mapping[str, float],
        limit: int,
        limits: Limits | None = None,
        *,
        required: Sequence[str] = (),
        kind: str = PASSAGES,
    ) -> dict[int, float]:
        """Keys and BM25 scores, best first, of the texts that hold any of the weighted terms.

        With `required`, only the texts that hold all of those are found.
        """
        limits = limits.within(self.visible.circles) if limits else self.visible
        terms = dict.fromkeys(required, 1.0) | dict(terms)
        if not terms:
            return {}
        found = self._search_tail(terms, limits, required, kind)
        if self._searcher:
            found |= self._best(self._weighted(terms, required, kind), limit, limits)
        return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))[:limit])

    def latest(self, limit: int, limits: Limits, required: Sequence[str] = ()) -> list[int]:
        """The most recent passages within the limits, of those that hold all the `required` terms."""
        from tantivy import Query

        limits = limits.within(self.visible.circles)
        unsent = f"SELECT day, key FROM unsent WHERE terms IS NOT NULL AND {limits.sql()}"
        found = [row for row in self._words.db.rows(unsent) if kind_of(row[1]) == PASSAGES]
        found = [row for row in found if all(f" {term} " in self._tail.get(row[1], "") for term in required)]
        if self._searcher:
            query = Query.term_query(self._words.schema, "kind", PASSAGES, "basic")
            if required:
                query = self._weighted(dict.fromkeys(required, 1.0), required, PASSAGES)
            query = self._within(query, limits)
            with self._words.failures():
                hits = self._searcher.search(query, limit, count=False, order_by_field="day").hits
                keys = self._searcher.fast_field_values("key", [address for _, address in hits])
            found += [(day, key) for (day, _), key in zip(hits, keys, strict=True) if key not in self._tail]
        return [key for _, key in sorted(found, reverse=True)[:limit]]

    @cached_property
    def _tail(self) -> dict[int, str]:
        return dict(self._words.db.rows("SELECT key, ' ' || coalesce(terms, '') || ' ' FROM unsent"))

    @cached_property
    def _visible_tail(self) -> list[str]:
        return [self._tail[key] for key in self._tail_keys(self.visible, PASSAGES)]

    @cached_property
    def _tail_terms(self) -> set[str]:
        return set("".join(self._visible_tail).split())

    def _tail_keys(self, limits: Limits, kind: str) -> list[int]:
        if (asked := (limits.sql(), kind)) not in self._keys_in_tail:
            keys = self._words.db.column(f"SELECT key FROM unsent WHERE {asked[0]}") if self._tail else ()
            self._keys_in_tail[asked] = [key for key in keys if key in self._tail and kind_of(key) == kind]
        return self._keys_in_tail[asked]

    def _search_tail(
        self, terms: Mapping[str, float], limits: Limits, required: Sequence[str], kind: str
    ) -> dict[int, float]:
        keys = self._tail_keys(limits, kind)
        for spaced in (f" {term} " for term in required):
            keys = [key for key in keys if spaced in self._tail[key]]
        found: dict[int, float] = {}
        for term, weight in terms.items():
            spaced = f" {term} "
            if holding := [key for key in keys if spaced in self._tail[key]]:
                score = weight * self.rarity(term)
                for key in holding:
                    found[key] = found.get(key, 0.0) + score
        return found

    def _sent_frequency(self, term: str) -> int:
        if not self._searcher:
            return 0
        from tantivy import Query

        with self._words.failures():
            rough: int = self._searcher.doc_freq(PASSAGES, term)
            if rough > _COUNTED_EXACTLY:
                return rough * self.size // max(int(self._searcher.num_docs), 1)
            if not rough:
                return 0
            if (asked := (self.visible.circles, term)) in self._counted:
                return self._counted[asked]
            query = self._within(Query.term_query(self._words.schema, PASSAGES, term, "basic"), self.visible)
            count = int(self._searcher.search(query, 1, count=True).count)
        if rough >= _WORTH_KEEPING:
            self._counted[asked] = count
        return count

    def _weighted(self, terms: Mapping[str, float], required: Sequence[str], kind: str) -> Any:
        from tantivy import Occur, Query

        clauses = []
        for term, weight in terms.items():
            query = Query.term_query(self._words.schema, kind, term, "freq")
            occur = Occur.Must if term in required else Occur.Should
            clauses.append((occur, query if weight == 1 else Query.boost_query(query, weight)))
        return Query.boolean_query(clauses)

    def _within(self, query: Any, limits: Limits) -> Any:
        from tantivy import Occur, Query

        filters = [Query.const_score_query(part, 0.0) for part in limits.queries(self._words.schema)]
        return Query.boolean_query([(Occur.Must, part) for part in (query, *filters)]) if filters else query

    def _filtered_afterwards(self, query: Any, limit: int, limits: Limits) -> list[Any] | None:
        """Search without a filter and drop the hidden hits afterwards. None if too many were hidden.

        This is quicker for a reader who sees most of the memory, because tantivy skips whole runs of weak
        matches only in a query that has no filter.
        """
        if limits.circles is None or limits != self.visible or 3 * self.size < self._searcher.num_docs:
            return None
        hits = self._searcher.search(query, 2 * limit, count=False).hits
        circles = self._searcher.fast_field_values("circle", [address for _, address in hits])
        seen = [hit for hit, circle in zip(hits, circles, strict=True) if circle in limits.circles]
        return seen[:limit] if len(seen) >= limit or len(hits) < 2 * limit else None

    def _best(self, query: Any, limit: int, limits: Limits) -> dict[int, float]:
        with self._words.failures():
            hits = self._filtered_afterwards(query, limit, limits)
            if hits is None:
                hits = self._searcher.search(self._within(query, limits), limit, count=False).hits
            keys = self._searcher.fast_field_values("key", [address for _, address in hits])
        # What the tail holds of a key is newer.
        return {key: score for key, (score, _) in zip(keys, hits, strict=True) if key not in self._tail}


def _row(circle: int, signals: Signals) -> _Row:
    return signals.key, circle, signals.speaker, signals.day, " ".join(signals.terms)
