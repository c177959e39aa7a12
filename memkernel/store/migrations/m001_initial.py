"""Records with their revisions, chunks and edges; the change log; tombstones and plans."""

import secrets

from sqlite_utils import Database


def m001_initial(db: Database) -> None:
    db.executescript(
        """
        CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

        -- erased, vacuumed and scrubbed are change numbers: the last forget, and how far the
        -- two steps that clean the files have followed it.
        CREATE TABLE spaces (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            shared INTEGER NOT NULL DEFAULT 0,
            last_change INTEGER NOT NULL DEFAULT 0,
            epoch INTEGER NOT NULL DEFAULT 0,
            erased INTEGER NOT NULL DEFAULT 0,
            vacuumed INTEGER NOT NULL DEFAULT 0,
            scrubbed INTEGER NOT NULL DEFAULT 0
        );

        CREATE TABLE changes (
            space_id INTEGER NOT NULL,
            change INTEGER NOT NULL,
            record_id INTEGER,
            action TEXT NOT NULL,
            actor TEXT NOT NULL,
            at INTEGER NOT NULL,
            PRIMARY KEY (space_id, change)
        ) WITHOUT ROWID;

        -- A record's latest revision is the one with no known_until.
        CREATE TABLE revisions (
            space_id INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            type TEXT NOT NULL,
            status TEXT NOT NULL,
            scope TEXT NOT NULL,
            kind TEXT,
            speaker TEXT,
            session TEXT,
            source TEXT,
            tags TEXT,
            valid_from INTEGER NOT NULL,
            valid_until INTEGER,
            expires INTEGER,
            known_from INTEGER NOT NULL,
            known_until INTEGER,
            backdated INTEGER NOT NULL,
            redacted INTEGER NOT NULL,
            actor TEXT NOT NULL,
            stated_by TEXT,
            source_id TEXT,
            file TEXT,
            line INTEGER,
            identity BLOB,
            statement_hash BLOB,
            key_hash BLOB,
            title TEXT,
            key TEXT,
            why TEXT,
            quote TEXT,
            extra TEXT,
            text TEXT NOT NULL,
            PRIMARY KEY (record_id, revision)
        );
        CREATE UNIQUE INDEX revisions_by_identity ON revisions (space_id, identity)
            WHERE known_until IS NULL AND identity IS NOT NULL;
        CREATE INDEX revisions_by_statement ON revisions (space_id, statement_hash)
            WHERE known_until IS NULL AND statement_hash IS NOT NULL;
        CREATE INDEX revisions_by_key ON revisions (space_id, key_hash)
            WHERE known_until IS NULL AND key_hash IS NOT NULL;
        CREATE INDEX revisions_by_type ON revisions (space_id, type, status, scope)
            WHERE known_until IS NULL;

        CREATE TABLE chunks (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            span_start INTEGER NOT NULL,
            span_end INTEGER NOT NULL,
            words INTEGER NOT NULL,
            traits INTEGER NOT NULL,
            terms BLOB NOT NULL
        );
        CREATE INDEX chunks_by_record ON chunks (record_id, revision);

        -- probe is the model's vector for a fixed sentence. It tells apart models of one name.
        CREATE TABLE models (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            name TEXT NOT NULL,
            probe BLOB NOT NULL
        );

        CREATE TABLE vectors (
            space_id INTEGER NOT NULL,
            chunk_id INTEGER NOT NULL,
            model_id INTEGER NOT NULL,
            change INTEGER NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (chunk_id, model_id)
        );
        CREATE INDEX vectors_by_change ON vectors (space_id, model_id, change);

        CREATE TABLE edges (
            space_id INTEGER NOT NULL,
            from_id INTEGER NOT NULL,
            to_id INTEGER NOT NULL,
            type TEXT NOT NULL,
            weight REAL NOT NULL,
            known_from INTEGER NOT NULL,
            known_until INTEGER
        );
        CREATE INDEX edges_by_from ON edges (from_id);
        CREATE INDEX edges_by_to ON edges (to_id);

        CREATE TABLE standing (
            record_id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            ups INTEGER NOT NULL DEFAULT 0,
            downs INTEGER NOT NULL DEFAULT 0,
            confirmed INTEGER
        );

        CREATE TABLE served (
            space_id INTEGER NOT NULL,
            record_id INTEGER NOT NULL,
            agent TEXT NOT NULL,
            at INTEGER NOT NULL
        );
        CREATE INDEX served_by_record ON served (record_id);

        CREATE TABLE keys (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            secret BLOB NOT NULL
        );

        -- digest and scope are keyed hashes. An empty scope covers every scope.
        CREATE TABLE tombstones (
            space_id INTEGER NOT NULL,
            kind TEXT NOT NULL,
            digest BLOB NOT NULL,
            scope BLOB NOT NULL,
            key_id INTEGER NOT NULL,
            length INTEGER,
            lead INTEGER,
            plan TEXT NOT NULL,
            at INTEGER NOT NULL,
            PRIMARY KEY (space_id, kind, digest, scope, plan)
        ) WITHOUT ROWID;

        CREATE TABLE plans (
            space_id INTEGER NOT NULL,
            code TEXT NOT NULL,
            action TEXT NOT NULL,
            expires INTEGER NOT NULL,
            applied INTEGER,
            body TEXT NOT NULL,
            PRIMARY KEY (space_id, code)
        );

        -- For people who read the file with sqlite-utils.
        CREATE VIEW records AS
            SELECT substr(type, 1, 1) || record_id AS id, type, kind, status, scope, key, text,
                speaker, session, tags, source, source_id, revision,
                strftime('%Y-%m-%dT%H:%M:%SZ', valid_from / 1000000, 'unixepoch') AS at
            FROM revisions WHERE known_until IS NULL;
        """
    )
    counters = {"record": 0, "chunk": 0, "model": 0, "space": 1, "key": 1}
    db.table("counters").insert_all({"name": n, "value": v} for n, v in counters.items())
    db.table("spaces").insert({"id": 1, "name": "personal"})
    db.table("keys").insert({"id": 1, "space_id": 1, "secret": secrets.token_bytes(32)})
