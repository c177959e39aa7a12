"""Whether the process that applied a forget is still at work on it."""

import os
import platform
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

# By then a process that lives has lost its connection, or its id has gone to another.
_LONGEST_WORK = timedelta(minutes=15)

_in_hand: list[str] = []


@contextmanager
def working_on(code: str) -> Iterator[None]:
    _in_hand.append(code)
    try:
        yield
    finally:
        _in_hand.remove(code)


def mark() -> dict[str, int]:
    return {"process": os.getpid(), "machine": zlib.crc32(platform.node().encode())}


def is_at_work(code: str, saved: Mapping[str, Any], now: datetime) -> bool:
    """`saved` is the unsealed outcome, with its process's `mark`."""
    import psutil

    ours = mark()
    theirs = ours | {name: saved[name] for name in ours if name in saved}
    if theirs == ours:
        return code in _in_hand
    lives = theirs["machine"] != ours["machine"] or psutil.pid_exists(theirs["process"])
    return lives and now - datetime.fromisoformat(saved["at"]) < _LONGEST_WORK
