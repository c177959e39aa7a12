"""Taking memory out, and going back to a backup."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import BadInput
from memkernel.model.records import ID
from memkernel.model.views import Shown
from memkernel.verbs.spec import FILTERS, Option, Verb, split_ids

if TYPE_CHECKING:
    from memkernel.front import Memory

_FORMATS = ("jsonl", "markdown", "csv", "graphml", "ids")
OVERWRITE = Option("overwrite", "Replace a file that this store did not write, or that was edited.")


def _export(memory: Memory, path: str, id: Sequence[str] = (), **options: Any) -> Shown:
    return memory.export(path, ids=split_ids(" ".join(id)) if id else None, **options)


def _restore(memory: Memory, text: str, confirm: str | None = None) -> Shown:
    if bool(text.strip()) == bool(confirm):
        raise BadInput("Give the ids of records, the path of a backup, or --confirm and a code.")
    if confirm:
        return memory._restore_backup(confirm)
    ids = split_ids(text)
    return memory.restore(ids if all(ID.fullmatch(id_.lower()) for id_ in ids) else text)


VERBS = (
    Verb(
        "export",
        "Write records to a .jsonl, .csv or .graphml file, or to a Markdown folder.",
        "PATH",
        _export,
        (
            Option("format", "Default: by the path's ending.", "FORMAT", choices=_FORMATS),
            *FILTERS,
            Option("id", "Only this record.", "ID", many=True),
            Option("plan", "Only the records of this forget, before it is confirmed.", "CODE"),
            OVERWRITE,
        ),
    ),
    Verb("exports", "List the files written from this store.", "", lambda m, _: m.exports()),
    Verb(
        "backup",
        "Copy the whole store to a file.",
        "PATH",
        lambda memory, path, **options: memory.backup(path, **options),
        (OVERWRITE,),
    ),
    Verb(
        "restore",
        "Undo a retiring or superseding, or preview going back to a backup.",
        "[IDS or PATH]",
        _restore,
        (Option("confirm", "Go back to the backup of the plan that has this code.", "CODE"),),
    ),
)
