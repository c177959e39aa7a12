"""Picking up new turns from the files of hosts that call no hook of ours."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path

from memkernel.agents.capturing import capture
from memkernel.agents.privacy import wish
from memkernel.agents.settings import Settings
from memkernel.agents.state import State
from memkernel.formats import codex, opencode
from memkernel.formats.importing import reading_for
from memkernel.formats.reading import Item, Reading, Source
from memkernel.front import Agent
from memkernel.memory.access import Access
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

_MARK = "mark"
_EVERY_SECONDS = 3.0
# Looking takes at most a twentieth of the time, however large the host's files are.
_REST_PER_SECOND = 20
# Without setup, capture begins with the first server. A host can write a session's first
# message before it starts that.
_HEAD_START_SECONDS = 60
# File systems round times.
_OVERLAP_SECONDS = 2
# A turn has the time at which it was begun, and may be finished this much later.
_UNFINISHED_SECONDS = 6 * 3_600


def _codex(reading: Reading, project: str, since: float) -> Iterator[Iterable[Item]]:
    for folder in codex.READER.places(Path()):
        for path in sorted(folder.rglob("rollout-*.jsonl")):
            if _changed(path, since):
                items = codex.read(Source(path, path), reading)
                yield takewhile(lambda i: not isinstance(i, Record) or i.scope == project, items)


def _opencode(reading: Reading, project: str, since: float) -> Iterator[Iterable[Item]]:
    for path in opencode.READER.places(Path()):
        if path.is_file() and (_changed(path, since) or _changed(Path(f"{path}-wal"), since)):
            items = opencode.finished_since(Source(path, path), reading, since)
            yield (item for item in items if isinstance(item, Record) and item.scope == project)


def _answered(items: Iterable[Item]) -> Iterator[Item]:
    """A message waits for its reply, or the agent would recall the very question that it has."""
    items = list(items)
    last = {item.session: item for item in items if isinstance(item, Record)}
    asking = [turn for turn in last.values() if turn.speaker == "user" and not wish(turn.text)]
    unanswered = set(map(id, asking))
    return (item for item in items if id(item) not in unanswered)


def _changed(path: Path, since: float) -> bool:
    try:
        return path.stat().st_mtime >= since
    except FileNotFoundError:
        return False


# Each gives the items of a project's sessions that have changed since a time, a file at a time.
FOLLOWED: dict[str, Callable[[Reading, str, float], Iterator[Iterable[Item]]]] = {
    codex.NAME: _codex,
    opencode.NAME: _opencode,
}


def sweep(access: Access, settings: Settings, host: str) -> int:
    """Capture what this project's sessions have gained. What fails is read again the next time."""
    state, project = State(access.store.driver.path), access.place.scope("project")
    name, now = (host, project), time.time()
    began = state.begin(host, now - _HEAD_START_SECONDS)
    since = max(state.number(_MARK, name, "read", 0), began) - _OVERLAP_SECONDS
    reading = reading_for(access, subagents=settings.subagents)
    first = datetime.fromtimestamp(max(began, since - _UNFINISHED_SECONDS), UTC)
    stored, unreadable = 0, None
    for items in FOLLOWED[host](reading, project, since):
        try:
            stored += capture(access, settings, _answered(items), first).imported
        except (BadInput, OSError) as error:
            unreadable = error
    if unreadable:
        raise unreadable
    state.write(_MARK, name, read=now)
    state.drop("failure", host)
    return stored


@contextmanager
def following(agent: Agent, settings: Settings, host: str | None) -> Iterator[None]:
    """While a server runs, capture from a host's files, and embed what hooks have left waiting."""
    access, stop = agent._access, threading.Event()

    def look() -> None:
        try:
            if host:
                sweep(access, settings, host)
        except Exception as error:
            State(access.store.driver.path).note_failure(host or "", error)
            access.indexer.say_once(
                f"Capture failed ({type(error).__name__}), and will be retried."
            )

    def work() -> None:
        pause = 0.0
        while not stop.wait(pause):
            started = time.monotonic()
            look()
            access.indexer.wake()
            pause = max(_EVERY_SECONDS, _REST_PER_SECOND * (time.monotonic() - started))
        look()

    thread = threading.Thread(target=work, name="memkernel capture")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
