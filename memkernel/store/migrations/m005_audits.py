"""What a curator decided about the findings of an audit."""

from sqlite_utils import Database


def m005_audits(db: Database) -> None:
    db.execute(
        """
        CREATE TABLE verdicts (
            space_id INTEGER NOT NULL,
            rule TEXT NOT NULL,
            record_id INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            verdict TEXT NOT NULL,
            PRIMARY KEY (space_id, rule, record_id)
        )
        """
    )
