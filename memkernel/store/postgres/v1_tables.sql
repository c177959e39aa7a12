-- The tables of store/migrations/, which says what they hold. Append only: a released step never
-- changes. Each space counts its own ids, so every key and index starts with the space. That also
-- keeps one space's rows out of another's index scans and unique violations.

CREATE SCHEMA memkernel;
CREATE SCHEMA memkernel_space;
SET LOCAL search_path = memkernel;

CREATE TABLE format (version integer NOT NULL);
INSERT INTO format VALUES (0);

-- A personal space is named ~ and its user's name.
CREATE TABLE spaces (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    shared bigint NOT NULL,
    last_change bigint NOT NULL DEFAULT 0,
    epoch bigint NOT NULL DEFAULT 0,
    erased bigint NOT NULL DEFAULT 0,
    vacuumed bigint NOT NULL DEFAULT 0,
    scrubbed bigint NOT NULL DEFAULT 0
);

CREATE TABLE users (name name PRIMARY KEY, personal bigint NOT NULL REFERENCES spaces);

CREATE TABLE members (
    member name NOT NULL REFERENCES users ON DELETE CASCADE,
    space_id bigint NOT NULL,
    role text NOT NULL CHECK (role IN ('viewer', 'editor', 'admin', 'owner')),
    PRIMARY KEY (member, space_id)
);

-- Either one page, or the pages of one scope under a folder.
CREATE TABLE grants (
    space_id bigint NOT NULL,
    grantee name NOT NULL REFERENCES users ON DELETE CASCADE,
    record_id bigint,
    scope text COLLATE "C",
    folder text COLLATE "C" CHECK (folder LIKE '_%/'),
    CHECK ((record_id IS NULL) = (scope IS NOT NULL AND folder IS NOT NULL))
);
CREATE INDEX grants_by_grantee ON grants (grantee);

CREATE TABLE counters (
    space_id bigint NOT NULL,
    name text COLLATE "C" NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (space_id, name)
);

CREATE TABLE changes (
    space_id bigint NOT NULL,
    change bigint NOT NULL,
    record_id bigint,
    action text COLLATE "C" NOT NULL,
    actor text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    revision bigint,
    batch bigint,
    author text COLLATE "C" NOT NULL DEFAULT session_user,
    PRIMARY KEY (space_id, change)
);

CREATE TABLE revisions (
    space_id bigint NOT NULL,
    record_id bigint NOT NULL,
    revision bigint NOT NULL,
    type text COLLATE "C" NOT NULL CHECK (type IN ('turn', 'atom', 'page', 'commitment')),
    status text COLLATE "C" NOT NULL,
    scope text COLLATE "C" NOT NULL,
    kind text COLLATE "C",
    speaker text COLLATE "C",
    session text COLLATE "C",
    source text COLLATE "C",
    tags text COLLATE "C",
    valid_from bigint NOT NULL,
    valid_until bigint,
    expires bigint,
    known_from bigint NOT NULL,
    known_until bigint,
    backdated bigint NOT NULL,
    redacted bigint NOT NULL,
    actor text COLLATE "C" NOT NULL,
    stated_by text COLLATE "C",
    source_id text COLLATE "C",
    file text COLLATE "C",
    line bigint,
    identity bytea,
    statement_hash bytea,
    key_hash bytea,
    title text COLLATE "C",
    key text COLLATE "C",
    why text COLLATE "C",
    quote text COLLATE "C",
    extra text COLLATE "C",
    text text COLLATE "C" NOT NULL,
    details text COLLATE "C",
    author text COLLATE "C" NOT NULL DEFAULT session_user,
    PRIMARY KEY (space_id, record_id, revision)
);
-- Each of these has a condition that only its own queries meet. Otherwise the planner, which cannot
-- know how large a new space is, would take any of them to list the space.
CREATE UNIQUE INDEX revisions_by_identity ON revisions (space_id, identity)
    WHERE known_until IS NULL AND identity IS NOT NULL;
CREATE INDEX revisions_by_statement ON revisions (space_id, statement_hash)
    WHERE known_until IS NULL AND statement_hash IS NOT NULL;
CREATE INDEX revisions_by_key ON revisions (space_id, key_hash) WHERE key_hash IS NOT NULL;
CREATE INDEX revisions_by_type ON revisions (space_id, type, status)
    WHERE known_until IS NULL AND type IS NOT NULL;
CREATE INDEX revisions_by_failure ON revisions (space_id)
    WHERE known_until IS NULL AND kind = 'pitfall';

CREATE TABLE chunks (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    record_id bigint NOT NULL,
    revision bigint NOT NULL,
    span_start bigint NOT NULL,
    span_end bigint NOT NULL,
    words bigint NOT NULL,
    traits bigint NOT NULL,
    terms bytea NOT NULL,
    PRIMARY KEY (space_id, id)
);
CREATE INDEX chunks_by_record ON chunks (space_id, record_id, revision) WHERE record_id IS NOT NULL;

CREATE TABLE models (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    name text COLLATE "C" NOT NULL,
    probe bytea NOT NULL,
    PRIMARY KEY (space_id, id)
);

CREATE TABLE vectors (
    space_id bigint NOT NULL,
    chunk_id bigint NOT NULL,
    model_id bigint NOT NULL,
    change bigint NOT NULL,
    vector bytea NOT NULL,
    PRIMARY KEY (space_id, chunk_id, model_id)
);
CREATE INDEX vectors_by_change ON vectors (space_id, model_id, change) WHERE change IS NOT NULL;

CREATE TABLE edges (
    space_id bigint NOT NULL,
    from_id bigint NOT NULL,
    to_id bigint NOT NULL,
    type text COLLATE "C" NOT NULL,
    weight double precision NOT NULL,
    known_from bigint NOT NULL,
    known_until bigint,
    added_in bigint,
    ended_in bigint
);
CREATE INDEX edges_by_from ON edges (space_id, from_id);
CREATE INDEX edges_by_to ON edges (space_id, to_id) WHERE to_id IS NOT NULL;

CREATE TABLE standing (
    record_id bigint NOT NULL,
    space_id bigint NOT NULL,
    ups bigint NOT NULL DEFAULT 0,
    downs bigint NOT NULL DEFAULT 0,
    confirmed bigint,
    PRIMARY KEY (space_id, record_id)
);

CREATE TABLE served (
    space_id bigint NOT NULL,
    record_id bigint NOT NULL,
    agent text COLLATE "C" NOT NULL,
    at bigint NOT NULL
);
CREATE INDEX served_by_record ON served (space_id, record_id);
CREATE INDEX served_by_time ON served (space_id, at) WHERE at IS NOT NULL;

CREATE TABLE keys (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    secret bytea NOT NULL,
    PRIMARY KEY (space_id, id)
);

CREATE TABLE tombstones (
    space_id bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    digest bytea NOT NULL,
    scope bytea NOT NULL,
    key_id bigint NOT NULL,
    length bigint,
    lead bigint,
    plan text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    PRIMARY KEY (space_id, kind, digest, scope, plan)
);

CREATE TABLE plans (
    space_id bigint NOT NULL,
    code text COLLATE "C" NOT NULL,
    action text COLLATE "C" NOT NULL,
    expires bigint NOT NULL,
    applied bigint,
    body text COLLATE "C" NOT NULL,
    author text COLLATE "C" NOT NULL DEFAULT session_user,
    PRIMARY KEY (space_id, code)
);

CREATE TABLE origins (
    record_id bigint NOT NULL,
    space_id bigint NOT NULL,
    origin bytea NOT NULL,
    PRIMARY KEY (space_id, record_id)
);
CREATE INDEX origins_by_origin ON origins (space_id, origin) WHERE origin IS NOT NULL;

CREATE TABLE origin_roots (
    space_id bigint NOT NULL,
    root bytea NOT NULL,
    origin bytea NOT NULL,
    PRIMARY KEY (space_id, root, origin)
);

CREATE TABLE source_deletions (
    space_id bigint NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (space_id, digest)
);

CREATE TABLE written (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    records text COLLATE "C",
    stamp text COLLATE "C",
    outdated bigint NOT NULL DEFAULT 0,
    author text COLLATE "C" NOT NULL DEFAULT session_user,
    PRIMARY KEY (space_id, id)
);

CREATE TABLE verdicts (
    space_id bigint NOT NULL,
    rule text COLLATE "C" NOT NULL,
    record_id bigint NOT NULL,
    revision bigint NOT NULL,
    verdict text COLLATE "C" NOT NULL,
    PRIMARY KEY (space_id, rule, record_id)
);

CREATE TABLE batches (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    code text COLLATE "C" NOT NULL,
    action text COLLATE "C" NOT NULL,
    actor text COLLATE "C" NOT NULL,
    at bigint NOT NULL,
    first_change bigint NOT NULL,
    last_change bigint NOT NULL,
    undone_by bigint,
    PRIMARY KEY (space_id, id),
    UNIQUE (space_id, code)
);

CREATE TABLE receipts (
    space_id bigint NOT NULL,
    number bigint NOT NULL,
    code text COLLATE "C" NOT NULL,
    body text COLLATE "C" NOT NULL,
    hash text COLLATE "C" NOT NULL,
    PRIMARY KEY (space_id, number),
    UNIQUE (space_id, code)
);

CREATE TABLE plan_notes (
    space_id bigint NOT NULL,
    code text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    record_id bigint,
    text text COLLATE "C" NOT NULL
);
CREATE INDEX plan_notes_by_code ON plan_notes (space_id, code);

CREATE TABLE kept (
    space_id bigint NOT NULL,
    record_id bigint NOT NULL,
    digest bytea NOT NULL,
    PRIMARY KEY (space_id, record_id, digest)
);

CREATE TABLE recall_log (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    at bigint NOT NULL,
    expires bigint NOT NULL,
    agent text COLLATE "C" NOT NULL,
    via text COLLATE "C" NOT NULL,
    settings text COLLATE "C" NOT NULL,
    labels text COLLATE "C",
    query text COLLATE "C",
    hits text COLLATE "C" NOT NULL,
    PRIMARY KEY (space_id, id)
);
CREATE INDEX recall_log_by_expiry ON recall_log (space_id, expires) WHERE expires IS NOT NULL;

CREATE TABLE proposals (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    at bigint NOT NULL,
    agent text COLLATE "C" NOT NULL,
    action text COLLATE "C" NOT NULL,
    body text COLLATE "C" NOT NULL,
    scope text COLLATE "C",
    reason text COLLATE "C",
    PRIMARY KEY (space_id, id)
);

CREATE TABLE proposed (
    id bigint NOT NULL,
    space_id bigint NOT NULL,
    at bigint NOT NULL,
    record_id bigint NOT NULL,
    revision bigint NOT NULL,
    span_start bigint NOT NULL,
    span_end bigint NOT NULL,
    kind text COLLATE "C" NOT NULL,
    corrects bigint NOT NULL,
    digest bytea NOT NULL,
    due text COLLATE "C",
    wording text COLLATE "C",
    PRIMARY KEY (space_id, id),
    UNIQUE (space_id, record_id, digest)
);

CREATE TABLE rulings (
    space_id bigint NOT NULL,
    digest bytea NOT NULL,
    at bigint NOT NULL,
    accepted bigint NOT NULL,
    record_id bigint,
    PRIMARY KEY (space_id, digest)
);

CREATE TABLE reflected (
    record_id bigint NOT NULL,
    reader bigint NOT NULL,
    space_id bigint NOT NULL,
    revision bigint NOT NULL,
    PRIMARY KEY (space_id, record_id, reader)
);

CREATE TABLE reuses (
    record_id bigint NOT NULL,
    session bytea NOT NULL,
    space_id bigint NOT NULL,
    PRIMARY KEY (space_id, record_id, session)
);

CREATE TABLE promotions (
    space_id bigint NOT NULL,
    record_id bigint NOT NULL,
    target text COLLATE "C" NOT NULL,
    identity bytea NOT NULL,
    PRIMARY KEY (space_id, record_id, target)
);

CREATE TABLE settings (
    space_id bigint NOT NULL,
    name text COLLATE "C" NOT NULL,
    value text COLLATE "C" NOT NULL,
    PRIMARY KEY (space_id, name)
);

DO $$
DECLARE own record;
BEGIN
    FOR own IN
        SELECT relname, attname, atttypid IN ('text'::regtype, 'bytea'::regtype) AS is_text
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = 'memkernel'::regnamespace AND relkind = 'r' AND attnum > 0
    LOOP
        -- ANALYZE keeps sample values in pg_statistic, where no forget would reach them.
        EXECUTE format(
            'ALTER TABLE %I ALTER %I SET STATISTICS %s', own.relname, own.attname,
            CASE WHEN own.is_text AND (own.relname, own.attname)
                NOT IN (('revisions', 'type'), ('revisions', 'status')) THEN 0 ELSE 10 END
        );
        -- One plan serves every space, so it is made for the largest and not for the average.
        IF own.attname = 'space_id' THEN
            EXECUTE format('ALTER TABLE %I ALTER space_id SET (n_distinct = 1)', own.relname);
        END IF;
    END LOOP;
END $$;

-- Plans that were made for a nearly empty table are a hundred times slower once it has been filled,
-- and autovacuum may take a minute to notice.
CREATE FUNCTION refresh_statistics() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
DECLARE own regclass;
BEGIN
    FOR own IN
        SELECT oid FROM pg_class WHERE relnamespace = 'memkernel'::regnamespace AND relkind = 'r'
            AND pg_relation_size(oid) / 8192 > 2 * relpages + 4
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', own);
    END LOOP;
END $$;
