"""Capturing this kernel's cells, and stopping a command that has a known fix."""

import ast
import os
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from IPython.core.error import InputRejected, UsageError

from memkernel.front import Memory
from memkernel.kernel import cell_reading, fixes
from memkernel.reflection.failures import pitfalls
from memkernel.reflection.failures.cells import Cell
from memkernel.reflection.failures.recording import LONGEST_CELL, Ran, Recorder
from memkernel.text.secrets import mask_values

_OUTPUT_READ = 100_000


class Stopped(InputRejected):
    """Its message holds no memory text, because a forget leaves tracebacks unticked."""

    def _render_traceback_(self) -> list[str]:
        return [f"Stopped: {self}"]


class Capture:
    def __init__(self, shell: Any, memory: Memory, marks: set[str]) -> None:
        self._shell, self.memory = shell, memory
        name = os.environ.get("JPY_SESSION_NAME", "")
        self.recorder = Recorder(memory._access, Path(name).name if name else "kernel")
        # Of the commands that have run in this kernel, or were stopped.
        self.marks = marks
        self._cell: Any = None
        self._erased, self._parsed = 0, False
        self._commands: list[str] = []

    def before(self, info: Any) -> None:
        # A magic such as %%capture runs its body as a cell within the cell.
        if not info.store_history:
            return
        self._cell, self._parsed, self._commands = None, False, []
        source, names = info.raw_cell, self._shell.user_ns
        if len(source) > LONGEST_CELL:
            return
        transformed = getattr(info, "transformed_cell", None) or source
        # The prefilter turns a magic that was typed without its % into a call.
        if cell_reading.is_ours(source if transformed == source else source + transformed, names):
            # A forget's preview must find the cells before it.
            self.recorder.flush()
        else:
            self._cell, self._erased = info, self.recorder.last_forget()

    def check(self, tree: ast.Module) -> None:
        """Before any of the cell has run. Magics such as %time come here again, with a part."""
        if self._cell is None or self._parsed:
            return
        self._parsed = True
        commands, alone = cell_reading.shell_commands(tree)
        if not commands:
            return
        self.recorder.settle()
        script, access = "\n".join(commands), self.memory._access
        if known := pitfalls.stopping(access, self.recorder.scope, script, self.marks.__contains__):
            self.marks.update(pitfall.source_id or "" for pitfall in known)
            fixes.show("This command has failed before in this project.", known)
            raise Stopped("the cell was not run. Run it again to go on as it is.")
        self.marks |= pitfalls.marks_of(script)
        self._commands = commands if alone else []

    def after(self, result: Any) -> None:
        info, names = self._cell, self._shell.user_ns
        if info is None or result is None or result.info is not info:
            return
        self._cell, error = None, result.error_before_exec or result.error_in_exec
        failure = self._failure(result, error) if self._commands else None
        # A UsageError is a mistyped magic, which may be one of ours.
        if isinstance(error, Stopped | UsageError | KeyboardInterrupt):
            return
        cell = Cell(info.raw_cell, info.cell_id)
        if error:
            line = cell_reading.failing_line(error, info.raw_cell, names)
            cell = cell._replace(error=cell_reading.described(error, names), line=line)
        at, teaches = self.memory._access.clock.instant("now", "now"), fixes.is_telling(error)
        self.recorder.note(Ran(cell, at, self._erased, self._commands, failure, teaches))

    def _failure(self, result: Any, error: BaseException | None) -> str | None:
        # A script raises its status, and ! leaves it in a variable.
        if error or result.info.raw_cell.lstrip().startswith("%%"):
            status = error.returncode if isinstance(error, CalledProcessError) else 0
        else:
            status = self._shell.user_ns.get("_exit_code")
        if isinstance(status, int) and (status < 0 or status == 130):
            self._commands = []  # It was interrupted.
        if not (status and self._commands):
            return None
        outputs = self._shell.history_manager.outputs.get(result.execution_count, ())
        printed = "".join(text for output in outputs for text in output.bundle.get("stream", ()))
        return mask_values(printed[-_OUTPUT_READ:], os.environ, self._shell.user_ns)
