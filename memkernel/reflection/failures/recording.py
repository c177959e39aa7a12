"""Storing a notebook's cells as turns, and the pitfalls among them, after the cells have run."""

import atexit
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from memkernel.memory.access import Access
from memkernel.memory.cleaning import Cleaner
from memkernel.memory.guard import Guard
from memkernel.memory.writer import Writer
from memkernel.model.errors import StoreError, Unreachable
from memkernel.model.records import IMPORT, Record
from memkernel.reflection.failures import cells, commands, pitfalls
from memkernel.reflection.failures.cells import Cell
from memkernel.reflection.prose import CELL
from memkernel.reflection.sessions import RAISED
from memkernel.store import revisions
from memkernel.text.secrets import mask_secrets
from memkernel.text.wishes import wish, without_private

SOURCE = "notebook"
LONGEST_CELL = 20_000
# Cells are written in a pause, so that embedding them does not slow the next ones of a Run All.
_DELAY_SECONDS = 0.3
_LONGEST_DELAY_SECONDS = 5.0
_RETRY_SECONDS = 2.0
_MOST_WAITING = 5_000

log = logging.getLogger("memkernel")


class Ran(NamedTuple):
    cell: Cell
    at: datetime
    # The space's last forget before the cell.
    erased: int
    # Of a cell that has nothing but shell commands.
    commands: Sequence[str] = ()
    # What the last of them printed, if it failed.
    failure: str | None = None
    # Whether a fix for the cell's error is worth knowing.
    teaches: bool = True


class _Lesson(NamedTuple):
    turn: Record | None
    pitfalls: list[Record]
    # The turn of the failure that they fix.
    failed: Record | None
    erased: int


class Recorder:
    def __init__(self, access: Access, notebook: str) -> None:
        self._access, self._notebook = replace(access, actor=IMPORT), notebook
        self.scope = access.place.scope("project")
        self._session = f"{notebook} {access.clock.now().astimezone(access.clock.zone):%F %T}"
        self._waiting: list[Ran] = []
        self._unwritten: list[_Lesson] = []
        self._state, self._writing = threading.RLock(), threading.RLock()
        self._noted = 0.0
        self._studying = threading.RLock()
        self._timer: threading.Timer | None = None
        self._last_forget = 0
        self._start_over(self.last_forget())

    def last_forget(self) -> int:
        with suppress(Unreachable), self._access.store.read() as tx:
            self._last_forget = tx.state.erased
        return self._last_forget

    def note(self, ran: Ran) -> None:
        if len(self._waiting) + len(self._unwritten) < _MOST_WAITING:
            self._waiting.append(ran)
        self._noted = time.monotonic()
        self._write_in(_DELAY_SECONDS)

    def settle(self) -> None:
        """Write now if a fix is among what waits, since it may be asked for next."""
        failures = (ran.cell.error or ran.failure is not None for ran in list(self._waiting))
        if self._failed or any(failures):
            self._study_waiting()
        if any(lesson.pitfalls for lesson in list(self._unwritten)):
            self.flush()

    def flush(self) -> bool:
        """Whether all is written. What a locked store refuses goes on waiting."""
        with self._writing:
            lessons: list[_Lesson] = []
            try:
                self._study_waiting()
                if lessons := list(self._unwritten):
                    turns = [lesson.turn for lesson in lessons if lesson.turn]
                    self._access.write_text(turns, lambda writer: self._write(writer, lessons))
                    if any(lesson.pitfalls for lesson in lessons):
                        self._access.indexer.wake()
            except StoreError:
                return False
            except Exception as error:
                # Its message could hold a cell.
                log.error("Capturing cells failed with %s", type(error).__name__)
            del self._unwritten[: len(lessons)]
            return True

    def _study_waiting(self) -> None:
        with self._studying:
            while self._waiting:
                self._unwritten.append(self._study(self._waiting.pop(0)))

    def _write_in(self, seconds: float) -> None:
        with self._state:
            if self._timer is None:
                self._timer = threading.Timer(seconds, self._work)
                self._timer.daemon = True
                atexit.register(self.flush)
                self._timer.start()

    def _work(self) -> None:
        deadline = time.monotonic() + _LONGEST_DELAY_SECONDS
        while (rest := min(self._noted + _DELAY_SECONDS, deadline) - time.monotonic()) > 0:
            time.sleep(rest)
        pause = _DELAY_SECONDS if self.flush() else _RETRY_SECONDS
        with self._state:
            self._timer = None
            atexit.unregister(self.flush)
        if (self._waiting or self._unwritten) and not self._access.store.closed:
            self._write_in(pause)

    def _start_over(self, erased: int) -> None:
        self._erased, self._cells, self._commands = erased, cells.Trail(), commands.Trail()
        self._failed: Record | None = None

    def _study(self, ran: Ran) -> _Lesson:
        source = mask_secrets(ran.cell.source).strip()
        comments = "\n".join(line.partition("#")[2].strip() for line in source.splitlines())
        # An error can repeat any part of its cell, so one that is partly private goes whole.
        unwanted = not source or wish(comments) or without_private(source) != source
        if unwanted or ran.erased != self._erased:
            self._start_over(ran.erased)
        if unwanted:
            return _Lesson(None, [], None, ran.erased)
        cell = ran.cell._replace(source=source, line=mask_secrets(ran.cell.line))
        error = cell.error
        if ran.failure is not None:
            error = pitfalls.error_line(commands.telling_line(ran.failure)) or "a failing status"
        turn, failed = (
            self._turn(f"{source}\n{RAISED}{error}" if error else source, ran),
            self._failed,
        )
        found = [pitfalls.of_fix(fix, self.scope, ran.at) for fix in self._follow_commands(ran)]
        if error and not (ran.teaches and ran.failure is None):
            self._cells = cells.Trail()
        elif repair := self._cells.follow(cell):
            found.append(pitfalls.of_repair(repair, self.scope, ran.at))
        self._failed = turn if error else None if found else failed
        return _Lesson(turn, found, failed, ran.erased)

    def _follow_commands(self, ran: Ran) -> list[commands.Fix]:
        trail = self._commands
        if not ran.commands or (ran.cell.error and ran.failure is None):
            trail.interrupt()
            return []
        if ran.failure is not None:
            trail.fail(ran.commands[-1], ran.failure)
            return []
        # Only the last command's status is known, so the cell is judged as a whole.
        fix = trail.succeed("\n".join(ran.commands))
        return [fix] if fix else []

    def _turn(self, text: str, ran: Ran) -> Record:
        conversation = f"{self.scope}\0{self._notebook}"
        turn = Record(
            type="turn",
            text=text.encode(errors="replace").decode().replace("\0", ""),
            scope=self.scope,
            speaker=CELL,
            session=self._session,
            source=SOURCE,
            at=ran.at,
            known_from=ran.at,
            actor=IMPORT,
        )
        # Running a notebook again stores only what has changed.
        turn.identity = revisions.source_identity(SOURCE, conversation, turn.text)
        Cleaner().clean(turn)
        return turn

    def _write(self, writer: Writer, lessons: Sequence[_Lesson]) -> None:
        tx = writer.tx
        # A forget that overtook a cell may have left no tombstone to check it against.
        lessons = [lesson for lesson in lessons if lesson.erased == tx.state.erased]
        turns = {lesson.turn.identity: lesson.turn for lesson in lessons if lesson.turn}
        known = revisions.by_identity(tx, filter(None, turns))
        new = [replace(t, known_from=tx.now) for key, t in turns.items() if key not in known]
        new = [turn for turn in new if not pitfalls.holds_forgotten(tx, turn.text)]
        writer.add([turn for turn in Guard(tx).screen(new) if isinstance(turn, Record)])
        for lesson in lessons:
            for pitfall in lesson.pitfalls:
                ends = [turn.identity for turn in (lesson.failed, lesson.turn) if turn]
                stored = revisions.by_identity(tx, filter(None, ends)).values()
                pitfalls.keep(writer, replace(pitfall), self._session, stored)
