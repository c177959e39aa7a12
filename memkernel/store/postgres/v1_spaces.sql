-- Making and removing spaces, and setting roles. No user can write those tables directly.
-- An error with the code MK400 is bad input, MK403 a refusal and MK404 something missing.

CREATE FUNCTION new_space(title text, is_shared bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = memkernel, pg_temp AS $$
DECLARE space bigint;
BEGIN
    INSERT INTO spaces (name, shared) VALUES (title, is_shared) RETURNING id INTO space;
    INSERT INTO counters
    SELECT space, counter, (counter = 'key')::int FROM unnest(ARRAY[
        'record', 'chunk', 'model', 'key', 'written', 'batch', 'recall', 'proposal', 'proposed'
    ]) counter;
    INSERT INTO keys VALUES (1, space, uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));
    RETURN space;
END $$;

CREATE FUNCTION drop_space(space bigint) RETURNS void
LANGUAGE plpgsql SET search_path = memkernel, pg_temp AS $$
DECLARE own regclass;
BEGIN
    -- A writer that is under way commits first, so that none of its rows is left behind.
    PERFORM FROM spaces WHERE id = space FOR UPDATE;
    FOR own IN
        SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace = 'memkernel'::regnamespace AND relkind = 'r' AND attname = 'space_id'
    LOOP
        EXECUTE format('DELETE FROM %s WHERE space_id = $1', own) USING space;
    END LOOP;
    DELETE FROM spaces WHERE id = space;
END $$;

REVOKE EXECUTE ON FUNCTION new_space, drop_space FROM PUBLIC;

-- The caller's role, which cannot change until the transaction ends. The members' rows are locked
-- and not the space's, which an editor could hold for ever.
CREATE FUNCTION locked_role(space bigint) RETURNS text
LANGUAGE plpgsql SET search_path = memkernel, pg_temp AS $$
DECLARE own text;
BEGIN
    IF space = ANY (member_of()) THEN
        PERFORM FROM members WHERE space_id = space ORDER BY member FOR UPDATE;
    END IF;
    SELECT role INTO own FROM members WHERE space_id = space AND member = session_user;
    IF own IS NULL OR current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE SQLSTATE 'MK403' USING MESSAGE = 'You are not a member of that space. Ask its owner.';
    END IF;
    IF (SELECT shared = 0 FROM spaces WHERE id = space) THEN
        RAISE SQLSTATE 'MK400' USING MESSAGE =
            'A personal space has one member, and stays. Make a shared space, or grant a page.';
    END IF;
    RETURN own;
END $$;
REVOKE EXECUTE ON FUNCTION locked_role FROM PUBLIC;

CREATE FUNCTION create_space(title text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
DECLARE space bigint;
BEGIN
    IF title !~ '^[a-z0-9][a-z0-9_-]{0,39}$' OR title IN ('personal', 'project', 'host', 'global') THEN
        RAISE SQLSTATE 'MK400' USING MESSAGE = 'That cannot be the name of a space.';
    END IF;
    IF (SELECT count(*) FROM members WHERE member = session_user AND role = 'owner') > 100 THEN
        RAISE SQLSTATE 'MK400' USING MESSAGE = 'You own 100 shared spaces. Delete one first.';
    END IF;
    space := new_space(title, 1);
    INSERT INTO members VALUES (session_user, space, 'owner');
    RETURN space;
EXCEPTION WHEN unique_violation THEN
    RAISE SQLSTATE 'MK400' USING MESSAGE =
        format('There is a space named %s. Choose another name, or ask its owner to add you.', title);
END $$;

-- With no role, the member is removed.
CREATE FUNCTION set_member(space bigint, who name, new_role text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
DECLARE
    own constant text := locked_role(space);
    old_role constant text := (SELECT role FROM members WHERE space_id = space AND member = who);
    leaves constant boolean := who = session_user AND new_role IS NULL;
BEGIN
    IF own IN ('viewer', 'editor') AND leaves IS NOT TRUE THEN
        RAISE SQLSTATE 'MK403' USING MESSAGE =
            'Only an admin or an owner can change members. Ask one of them.';
    ELSIF own = 'admin' AND leaves IS NOT TRUE
        AND ARRAY[old_role, new_role] && ARRAY['admin', 'owner'] THEN
        RAISE SQLSTATE 'MK403' USING MESSAGE =
            'Only an owner can make or unmake admins and owners. Ask one of them.';
    ELSIF NOT EXISTS (SELECT FROM users WHERE name = who) THEN
        RAISE SQLSTATE 'MK404' USING MESSAGE = format(
            '%s is not enrolled. Check the name, or ask the operator to run: memkernel team add-user',
            who
        );
    ELSIF old_role IS NULL AND new_role IS NULL THEN
        RAISE SQLSTATE 'MK404' USING MESSAGE = format('%s is not a member. Check the name.', who);
    END IF;
    DELETE FROM members WHERE space_id = space AND member = who;
    -- A removed member keeps no page either.
    DELETE FROM grants WHERE space_id = space AND grantee = who;
    INSERT INTO members SELECT who, space, new_role WHERE new_role IS NOT NULL;
    IF NOT EXISTS (SELECT FROM members WHERE space_id = space AND role = 'owner') THEN
        RAISE SQLSTATE 'MK400' USING MESSAGE =
            'A space needs an owner. Make another member one first, or delete the space.';
    END IF;
END $$;

CREATE FUNCTION delete_space(space bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = memkernel, pg_temp AS $$
BEGIN
    IF locked_role(space) <> 'owner' THEN
        RAISE SQLSTATE 'MK403' USING MESSAGE = 'Only an owner can delete a space. Ask one of them.';
    END IF;
    PERFORM drop_space(space);
END $$;
