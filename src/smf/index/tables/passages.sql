-- The key is `entity << 24 | position`, so neighbouring turns are neighbouring rows.
CREATE TABLE passages (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    speaker TEXT,
    time TEXT,
    turn TEXT,
    thread TEXT,
    "offset" REAL,
    replaces TEXT,
    superseded INTEGER NOT NULL,
    section TEXT NOT NULL,
    line INTEGER,
    url TEXT,
    file TEXT,
    is_title INTEGER NOT NULL
);
CREATE INDEX passages_by_id ON passages (key >> 24, id);

-- What ranking reads for a thousand passages at once: for each block of keys, the records of
-- signals.py end to end, and the hashes of their terms.
CREATE TABLE signals (block INTEGER PRIMARY KEY, circle INTEGER NOT NULL, records BLOB NOT NULL, terms BLOB NOT NULL);

-- Short texts that stand for passages: an entity's names, and its facts. `cites` has a reference a line.
CREATE TABLE captions (key INTEGER PRIMARY KEY, text TEXT NOT NULL, cites TEXT NOT NULL);

-- Titles and aliases as they would be written in a sentence.
CREATE TABLE titles (phrase TEXT NOT NULL, entity INTEGER NOT NULL, PRIMARY KEY (phrase, entity)) WITHOUT ROWID;
CREATE INDEX titles_by_entity ON titles (entity);

-- Who speaks where, and each word of their names.
CREATE TABLE speakers (
    name TEXT NOT NULL,
    circle INTEGER NOT NULL,
    entity INTEGER NOT NULL,
    PRIMARY KEY (name, circle, entity)
) WITHOUT ROWID;
CREATE INDEX speakers_by_entity ON speakers (entity);
CREATE TABLE speaker_words (word TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (word, name)) WITHOUT ROWID;

-- What the word index has not caught up with. No terms means that the passage or caption is gone.
CREATE TABLE unsent (
    key INTEGER PRIMARY KEY,
    circle INTEGER NOT NULL,
    speaker INTEGER NOT NULL,
    day INTEGER NOT NULL,
    terms TEXT
);
