"""Standard input and output, taken for the protocol alone.

The SDK reads and writes them on threads, and each trip to one takes longer than its work.
"""

import asyncio
import os
import stat
import sys
from pathlib import Path
from typing import Any

import anyio


class Outgoing(anyio.AsyncFile[str]):
    """From now on, whatever is printed goes to standard error."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n"))
        os.dup2(2, 1)

    async def write(self, text: Any) -> int:
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()


class _Incoming(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(0)))
        # So that no child process reads the host's messages.
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), 0)
        self.reader = asyncio.StreamReader(limit=sys.maxsize)

    async def readline(self) -> str:
        return (await self.reader.readline()).decode(errors="replace")


async def incoming_lines(output: Outgoing) -> anyio.AsyncFile[str] | None:
    """None, which leaves it to the SDK, unless the event loop can watch standard input."""
    source = os.fstat(0)
    is_stream = stat.S_ISFIFO(source.st_mode) or stat.S_ISSOCK(source.st_mode)
    # Watching makes it non-blocking, and with it an output that is the same socket.
    shared = os.path.samestat(source, os.fstat(output.wrapped.fileno()))
    if os.name != "posix" or not is_stream or shared:
        return None
    lines = _Incoming()
    protocol = asyncio.StreamReaderProtocol(lines.reader)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, lines.wrapped)
    return lines
