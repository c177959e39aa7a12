"""LongMemEval files: questions, each with its own haystack of chat sessions."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from memkernel.formats.reading import (
    Item,
    Reader,
    Reading,
    Skip,
    Source,
    each,
    first_item,
    imported,
)
from memkernel.model.records import Record

NAME = "longmemeval"

_WEEKDAY = re.compile(r"\(\w+\)")
_COLUMNS = ("haystack_session_ids", "haystack_dates", "haystack_sessions")


def is_item(item: Any) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint(_COLUMNS)


def when(written: str, reading: Reading) -> datetime:
    return reading.clock.instant(_WEEKDAY.sub("", written), "A LongMemEval date")


def turns(item: dict[str, Any], path: Path, reading: Reading) -> Iterator[Record | Skip]:
    """One question's haystack, in a scope of its own."""
    question = str(item.get("question_id") or item["question"][:100])
    seen = set()
    for session, date, messages in zip(*(item[name] for name in _COLUMNS), strict=True):
        repeated = session in seen
        seen.add(session)
        at = when(date, reading)
        for number, message in enumerate(messages, 1):
            if repeated or not str(message["content"] or "").strip():
                yield Skip("repeated session" if repeated else "no text", str(path))
                continue
            yield imported(
                NAME,
                question,
                f"{session}:{number}",
                type="turn",
                text=str(message["content"]),
                at=at,
                scope=f"{NAME}:{question}",
                file=path,
                session=str(session),
                speaker=message["role"],
                extra={name: v for name, v in message.items() if name not in ("role", "content")},
            )


def read(file: Source, reading: Reading) -> Iterator[Item]:
    items = file.items() if isinstance(file.preview, list) else [file.document()]
    numbered = ((None, item) for item in items)
    return each(numbered, file.path, lambda _, item: turns(item, file.path, reading))


READER = Reader(
    name=NAME,
    suffixes=(".json",),
    recognises=lambda file: is_item(first_item(file.preview)),
    read=read,
)
