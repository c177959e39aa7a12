-- Who may read and write which rows. A user is the role that logged in, whatever SET ROLE says.
-- The functions run as the schema's owner, whom row-level security does not bind.

CREATE FUNCTION member_of() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT space_id FROM members WHERE member = session_user);
END $$;

CREATE FUNCTION reaches() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT space_id FROM members WHERE member = session_user
        UNION SELECT space_id FROM grants WHERE grantee = session_user
    );
END $$;

-- A transaction with one snapshot would go on seeing a membership that has ended.
CREATE FUNCTION edits() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT space_id FROM members WHERE member = session_user AND role <> 'viewer'
            AND current_setting('transaction_isolation') = 'read committed'
    );
END $$;

-- A grant opens the latest revision of a live page, and nothing else.
CREATE FUNCTION granted() RETURNS TABLE (space_id bigint, record_id bigint, revision bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
    SELECT DISTINCT r.space_id, r.record_id, r.revision
    FROM grants g JOIN revisions r USING (space_id)
    WHERE g.grantee = session_user AND r.type = 'page' AND r.known_until IS NULL
        AND r.status IN ('current', 'contested')
        AND (r.record_id = g.record_id OR r.scope = g.scope AND starts_with(r.key, g.folder))
$$;

CREATE FUNCTION granted_chunks() RETURNS TABLE (space_id bigint, id bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
    SELECT space_id, id FROM chunks JOIN granted() USING (space_id, record_id, revision)
$$;

CREATE FUNCTION my_spaces() RETURNS TABLE (id bigint, name text, shared bigint, role text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT s.id, CASE s.name WHEN '~' || session_user THEN 'personal' ELSE s.name::text END
            COLLATE "default",
        s.shared, coalesce(m.role, 'guest')
    FROM spaces s LEFT JOIN members m ON m.space_id = s.id AND m.member = session_user
    WHERE s.id = ANY ((SELECT reaches())::bigint[]);
END $$;

-- Begins our work on a space. A writer holds the space's row until it commits, so change numbers
-- and ids are committed in their order.
CREATE FUNCTION enter(
    space bigint, writes boolean,
    OUT last_change bigint, OUT epoch bigint, OUT erased bigint, OUT vacuumed bigint,
    OUT scrubbed bigint, OUT role text, OUT others integer, OUT version integer
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
DECLARE within_reach bigint[];
BEGIN
    IF writes AND space = ANY (edits()) THEN
        PERFORM FROM spaces WHERE id = space FOR NO KEY UPDATE;
    END IF;
    within_reach := reaches();
    -- A restart may be a failover, and a new table is a restore. Either can take changes back.
    SELECT s.last_change, s.epoch # s.tableoid::bigint
            # (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint,
        s.erased, s.vacuumed, s.scrubbed, coalesce(m.role, 'guest'),
        cardinality(within_reach) - 1, (SELECT f.version FROM format f)
    INTO last_change, epoch, erased, vacuumed, scrubbed, role, others, version
    FROM spaces s LEFT JOIN members m ON m.space_id = s.id AND m.member = session_user
    WHERE s.id = space AND s.id = ANY (within_reach);
    -- A guest cannot read the change log, so any change to what is granted is a new epoch.
    IF role = 'guest' THEN
        SELECT epoch # hashtextextended(coalesce(string_agg(g::text, '' ORDER BY g), ''), 0), 0
        INTO epoch, erased FROM granted() g WHERE g.space_id = space;
    END IF;
END $$;

CREATE FUNCTION sign() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.author := session_user;
    RETURN NEW;
END $$;

DO $$
DECLARE
    own text;
    reads text;
    writes constant text := 'space_id = ANY ((SELECT edits())::bigint[])';
    -- Whoever changes one of these columns becomes the row's author.
    signed constant jsonb := '{"revisions": "actor", "changes": "actor, revision, batch",
        "plans": "action, applied, body", "written": "kind, path, stamp"}';
    guests constant jsonb := '{"models": "true",
        "revisions": "(space_id, record_id, revision) IN (SELECT * FROM granted())",
        "chunks": "(space_id, id) IN (SELECT * FROM granted_chunks())",
        "vectors": "(space_id, chunk_id) IN (SELECT * FROM granted_chunks())"}';
BEGIN
    FOR own IN SELECT tablename FROM pg_tables WHERE schemaname = 'memkernel' LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', own);
        -- Only an enrolled role may use the schema, so PUBLIC here means those.
        EXECUTE format('GRANT SELECT ON %I TO PUBLIC', own);
        CONTINUE WHEN own IN ('format', 'spaces', 'users', 'members', 'grants');

        reads := 'space_id = ANY ((SELECT member_of())::bigint[])';
        IF guests ? own THEN
            reads := format(
                'space_id = ANY ((SELECT reaches())::bigint[]) AND (%s OR %s)', reads, guests ->> own
            );
        END IF;
        EXECUTE format('CREATE POLICY reading ON %I FOR SELECT USING (%s)', own, reads);
        EXECUTE format(
            'CREATE POLICY adding ON %I FOR INSERT WITH CHECK (%s)',
            own, writes || CASE WHEN signed ? own THEN ' AND author = session_user' ELSE '' END
        );
        EXECUTE format('CREATE POLICY changing ON %I FOR UPDATE USING (%s)', own, writes);
        EXECUTE format('CREATE POLICY deleting ON %I FOR DELETE USING (%s)', own, writes);
        EXECUTE format('GRANT INSERT ON %I TO PUBLIC', own);
        IF own NOT IN ('changes', 'receipts') THEN
            EXECUTE format('GRANT DELETE ON %I TO PUBLIC', own);
        END IF;
        IF signed ? own THEN
            EXECUTE format('GRANT UPDATE (%s) ON %I TO PUBLIC', signed ->> own, own);
            EXECUTE format(
                'CREATE TRIGGER signed BEFORE UPDATE OF %s ON %I FOR EACH ROW EXECUTE FUNCTION sign()',
                signed ->> own, own
            );
        ELSIF own <> 'receipts' THEN
            EXECUTE format('GRANT UPDATE ON %I TO PUBLIC', own);
        END IF;

        -- Our queries name these views, and so see one space. The views protect nothing.
        CONTINUE WHEN own = 'keys';
        EXECUTE format(
            'CREATE VIEW memkernel_space.%1$I WITH (security_invoker) AS SELECT * FROM %1$I '
            'WHERE space_id = (SELECT current_setting(''memkernel.space'')::bigint)', own
        );
        EXECUTE format(
            'GRANT SELECT, INSERT, UPDATE, DELETE ON memkernel_space.%I TO PUBLIC', own
        );
    END LOOP;
END $$;

GRANT UPDATE (known_until) ON revisions TO PUBLIC;
GRANT UPDATE (records, outdated) ON written TO PUBLIC;

CREATE POLICY reading ON format FOR SELECT USING (true);
CREATE POLICY reading ON users FOR SELECT USING (true);
CREATE POLICY reading ON members FOR SELECT USING (space_id = ANY ((SELECT member_of())::bigint[]));
CREATE POLICY reading ON spaces FOR SELECT USING (id = ANY ((SELECT member_of())::bigint[]));
CREATE POLICY changing ON spaces FOR UPDATE USING (id = ANY ((SELECT edits())::bigint[]));
GRANT UPDATE (last_change, epoch, erased) ON spaces TO PUBLIC;

CREATE POLICY reading ON grants FOR SELECT
    USING (grantee = session_user OR space_id = ANY ((SELECT member_of())::bigint[]));
CREATE POLICY adding ON grants FOR INSERT WITH CHECK (
    space_id = ANY ((SELECT edits())::bigint[]) AND space_id IN (
        SELECT m.space_id FROM members m WHERE member = session_user AND role IN ('admin', 'owner')
    )
);
-- A forget by any editor must be able to take a name out of this table.
CREATE POLICY deleting ON grants FOR DELETE
    USING (grantee = session_user OR space_id = ANY ((SELECT edits())::bigint[]));
GRANT INSERT, DELETE ON grants TO PUBLIC;

CREATE VIEW my_spaces AS SELECT * FROM my_spaces();
GRANT SELECT ON my_spaces TO PUBLIC;
