"""What every reader of a foreign format is given, and gives back."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from memkernel.memory.intake import Skip
from memkernel.model import limits
from memkernel.model.clock import Clock
from memkernel.model.errors import BadInput
from memkernel.model.records import IMPORT, Record
from memkernel.store.revisions import source_identity


@dataclass(frozen=True)
class Reading:
    """The settings of one import."""

    clock: Clock
    subagents: bool
    # The scope of the project that a folder belongs to.
    project_of: Callable[[str], str]


class Reader(Protocol):
    """A module of this package."""

    NAME: str
    SUFFIXES: tuple[str, ...]

    def recognises(self, path: Path) -> bool: ...

    def read(self, path: Path, reading: Reading) -> Iterator[Record | Skip]: ...


def imported_turn(
    source: str,
    conversation: str,
    source_id: str,
    *,
    text: str,
    at: datetime,
    file: Path,
    scope: str,
    session: str,
    speaker: object,
    line: int | None = None,
    extra: dict[str, Any],
) -> Record:
    conversation = limits.checked_text(conversation, "A conversation's id", limits.LABEL_CHARACTERS)
    source_id = limits.checked_text(source_id, "An id", limits.LABEL_CHARACTERS)
    return Record(
        type="turn",
        text=limits.checked_text(text, "A turn").strip(),
        scope=limits.checked_text(scope, "A scope"),
        speaker=limits.optional_text(speaker, "A speaker"),
        session=limits.optional_text(session, "A session"),
        at=at,
        known_from=at,
        backdated=True,
        actor=IMPORT,
        source=source,
        source_id=source_id,
        file=limits.checked_text(str(file), "A path"),
        line=line,
        extra=extra,
        identity=source_identity(source, conversation, source_id),
    )


def json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any] | Skip]]:
    """Each line's number, and its object or the reason that it has none."""
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.LINE_BYTES), b""), 1):
            if len(line) == limits.LINE_BYTES and not line.endswith(b"\n"):
                raise BadInput(
                    f"{path}, line {number} is over {limits.LINE_BYTES >> 20} MB long. Remove it."
                )
            if line.isspace():
                continue
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict):
                yield number, row
            else:
                # A last line with no newline is usually still being written.
                reason = "not a JSON object" if line.endswith(b"\n") else "unfinished last line"
                yield number, Skip(reason, str(path), number, problem=True)


def json_document(path: Path) -> Any:
    if path.stat().st_size > limits.JSON_BYTES:
        raise BadInput(f"{path} is over {limits.JSON_BYTES >> 20} MB. Split it into smaller files.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BadInput(
            f"{path} is not valid UTF-8 JSON{where}. Repair it, or get a fresh copy."
        ) from None
