"""Taking forgotten text out of IPython's history database."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from memkernel.curation.escapes import shows
from memkernel.curation.notebooks.cells import Sought, code_edits, edited, may_hold

LOCK_WAIT_SECONDS = 2
_ROWS_TESTED_TOGETHER = 20


def without(source: str, sought: Sought) -> str:
    """Names in code stay, so forgetting "pandas" leaves `import pandas`."""
    return edited(source, [edit for edit in code_edits(source, sought) if edit.place != "code"])


def clean_history(database: sqlite3.Connection, sought: Sought) -> list[int]:
    """Returns the session of each line that keeps it as a name in code."""
    database.execute("PRAGMA secure_delete=ON")
    rows = database.execute("SELECT rowid, session, source, source_raw FROM history")
    left = []
    with database:
        for rowid, session, *sources in list(_suspects(rows, sought)):
            new = [without(source or "", sought) for source in sources]
            if new != sources:
                sql = "UPDATE history SET source = ?, source_raw = ? WHERE rowid = ?"
                database.execute(sql, [*new, rowid])
            if sought.anywhere.found_in(new[1]):
                left.append(session)
        outputs = database.execute("SELECT rowid, output FROM output_history").fetchall()
        holding = [(n,) for n, text in outputs if shows(text or "", sought.ours)]
        database.executemany("DELETE FROM output_history WHERE rowid = ?", holding)
    # Also when nothing changed: lines that were deleted earlier are still in the file.
    database.execute("VACUUM")
    return left


def clean_files(files: Iterable[Path], sought: Sought) -> int:
    """Returns how many were cleaned. The closing search reports one that could not be."""
    done = 0
    for file in files:
        with suppress(sqlite3.Error), closing(sqlite3.connect(file, LOCK_WAIT_SECONDS)) as database:
            clean_history(database, sought)
            done += 1
    return done


def _suspects(rows: sqlite3.Cursor, sought: Sought) -> Iterator[Any]:
    while batch := rows.fetchmany(_ROWS_TESTED_TOGETHER):
        if may_hold("\n".join({source or "" for row in batch for source in row[2:]}), sought):
            yield from batch
