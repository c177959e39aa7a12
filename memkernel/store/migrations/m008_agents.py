"""What agents recalled, and what they ask a person to approve."""

from sqlite_utils import Database


def m008_agents(db: Database) -> None:
    db.executescript(
        """
        -- settings and hits hold our own words, ids and numbers. labels and query hold the
        -- agent's words, and are NULL once erased. No index may cover those two.
        CREATE TABLE recall_log (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            at INTEGER NOT NULL,
            expires INTEGER NOT NULL,
            agent TEXT NOT NULL,
            via TEXT NOT NULL,
            settings TEXT NOT NULL,
            labels TEXT,
            query TEXT,
            hits TEXT NOT NULL
        );
        CREATE INDEX recall_log_by_expiry ON recall_log (space_id, expires);

        -- body holds ids, revisions and keyed hashes. Only a promotion has a scope and a reason.
        CREATE TABLE proposals (
            id INTEGER PRIMARY KEY,
            space_id INTEGER NOT NULL,
            at INTEGER NOT NULL,
            agent TEXT NOT NULL,
            action TEXT NOT NULL,
            body TEXT NOT NULL,
            scope TEXT,
            reason TEXT
        );

        CREATE INDEX served_by_time ON served (space_id, at);
        """
    )
    db.table("counters").insert_all({"name": name, "value": 0} for name in ("recall", "proposal"))
