"""The schema, as numbered steps. Append only: a released step never changes.

Times are microseconds since 1970 in UTC. Ids come from `counters` and are never reused.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from memkernel.store.migrations.m001_initial import m001_initial
from memkernel.store.migrations.m002_details import m002_details
from memkernel.store.migrations.m003_imports import m003_imports
from memkernel.store.migrations.m004_exports import m004_exports
from memkernel.store.migrations.m005_audits import m005_audits
from memkernel.store.migrations.m006_batches import m006_batches
from memkernel.store.migrations.m007_receipts import m007_receipts
from memkernel.store.migrations.m008_agents import m008_agents
from memkernel.store.migrations.m009_reflection import m009_reflection
from memkernel.store.migrations.m010_spaces import m010_spaces
from memkernel.store.migrations.m011_settings import m011_settings

migrations = Migrations("memkernel")
for _step in (
    m001_initial,
    m002_details,
    m003_imports,
    m004_exports,
    m005_audits,
    m006_batches,
    m007_receipts,
    m008_agents,
    m009_reflection,
    m010_spaces,
    m011_settings,
):
    migrations()(_step)


class _Schema(Database):
    def executescript(self, sql: str) -> sqlite3.Cursor:
        """In a transaction, sqlite-utils takes quadratic time to find where statements end."""
        cursor = self.conn.cursor()
        for statement in sql.split(";\n"):
            cursor.execute(statement)
        return cursor


def migrate(connection: sqlite3.Connection) -> None:
    migrations.apply(_Schema(connection, execute_plugins=False))
