"""Bringing memory in."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.views import Shown
from memkernel.verbs.spec import Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.front import Memory


def _pairs(typed: Sequence[str], flag: str, example: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in typed]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise BadInput(f"{flag} takes a name, = and a value. Write it like {flag} {example}")
    found = {name.strip(): value.strip() for name, _, value in pairs}
    if len(found) < len(pairs):
        raise BadInput(f"{flag} gives one name twice. Keep one.")
    return found


def _token(variable: str | None) -> str | None:
    """A token is never typed, since notebooks and shells keep what is."""
    if variable is not None and not os.environ.get(variable):
        raise BadInput("--token-env names an environment variable that is not set. Set it first.")
    return os.environ[variable] if variable else None


def _import(
    memory: Memory,
    path: str,
    column: Sequence[str] = (),
    token_env: str | None = None,
    **options: Any,
) -> Shown:
    columns = _pairs(column, "--column", "text=body")
    given = None if isinstance(path, str) and not path else path
    return memory.import_(given, columns=columns, token=_token(token_env), **options)


def _delete_upstream(
    memory: Memory, url: str, id: Sequence[str] = (), token_env: str | None = None, **options: Any
) -> Shown:
    ids = split_ids(" ".join(id)) if id else None
    return memory.delete_upstream(url, ids, token=_token(token_env), **options)


_TOKEN = Option("token-env", "For a server: the environment variable that has its token.", "NAME")

VERBS = (
    Verb(
        "import",
        "Import a file, folder, archive or server. With no path, list the stores on this machine.",
        "[PATH]",
        _import,
        (
            Option("format", "Default: recognised.", "FORMAT"),
            Option("scope", "Put everything in this scope.", "SCOPE"),
            Option("column", "For a table: a field and its column.", "FIELD=COLUMN", many=True),
            _TOKEN,
            Option("subagents", "Include sub-agents' turns."),
            Option("dry-run", "Report what would happen, and store nothing."),
        ),
    ),
    Verb(
        "delete-upstream",
        "Preview deleting on a server what was retired or forgotten here.",
        "URL",
        _delete_upstream,
        (
            Option("format", "The kind of server.", "FORMAT", choices=("instantkv", "tencentdb")),
            Option("id", "Delete this record there instead.", "ID", many=True),
            _TOKEN,
            Option("confirm", "Apply the plan that has this code, and read back.", "CODE"),
        ),
        lambda result, options: int(not getattr(result, "complete", True)),
    ),
)
