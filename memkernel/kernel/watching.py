"""The shell's events around each cell. No fault of ours may reach the cell."""

from __future__ import annotations

import ast
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from IPython.core.error import InputRejected

from memkernel.kernel import fixes
from memkernel.kernel.magics import MemoryMagics
from memkernel.model.addresses import without_password
from memkernel.model.errors import MemkernelError

if TYPE_CHECKING:
    from memkernel.kernel.capturing import Capture

log = logging.getLogger("memkernel")


class CellWatch:
    def __init__(self, shell: Any, magics: MemoryMagics) -> None:
        self._shell, self._magics = shell, magics
        self._capture: Capture | None = None
        self._marks: set[str] = set()
        self._complaints: set[str] = set()
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)
        magics.observe(self._switched, "capture")

    def remove(self) -> None:
        self._stop()
        self._magics.unobserve(self._switched, "capture")
        self._shell.events.unregister("pre_run_cell", self._before)
        self._shell.events.unregister("post_run_cell", self._after)

    def visit(self, tree: ast.AST) -> ast.AST:
        """As one of the shell's AST transformers, which alone may refuse a cell."""
        if self._capture and isinstance(tree, ast.Module):
            with self._harmless("capture this cell"):
                self._capture.check(tree)
        return tree

    def _switched(self, change: dict[str, Any]) -> None:
        with self._harmless("capture cells"):
            self._follow()

    def _follow(self) -> None:
        """Capture goes where the magics do."""
        memory = self._magics.current() if self._magics.capture else None
        if self._capture and self._capture.memory is not memory:
            self._stop()
        if memory is not None and not self._capture:
            from memkernel.kernel.capturing import Capture

            self._capture = Capture(self._shell, memory, self._marks)
            self._shell.ast_transformers.append(self)

    def _stop(self) -> None:
        if capture := self._capture:
            self._capture = None
            self._shell.ast_transformers.remove(self)
            capture.recorder.flush()

    def _before(self, info: Any) -> None:
        if self._magics.capture:
            with self._harmless("capture this cell"):
                self._follow()
                assert self._capture
                self._capture.before(info)

    def _after(self, result: Any) -> None:
        if result and without_password(source := result.info.raw_cell or "") != source:
            with self._harmless("take a password out of the history"):
                from memkernel.kernel.cleaning import Kernel

                Kernel(self._shell).hide_passwords()
        error = result and result.error_in_exec
        if self._magics.fixes and fixes.is_telling(error):
            with self._harmless(None):
                self._show_fix(error)
        if self._capture:
            with self._harmless("capture this cell"):
                self._capture.after(result)

    def _show_fix(self, error: BaseException) -> None:
        if self._capture:
            self._capture.recorder.settle()
        with self._magics.glancing() as memory:
            if memory is not None:
                from memkernel.kernel import cell_reading
                from memkernel.reflection.failures import pitfalls

                access, line = memory._access, cell_reading.described(error, self._shell.user_ns)
                if known := pitfalls.for_error(access, access.place.scope("project"), line):
                    fixes.show("This error has been fixed before in this project.", known)

    @contextmanager
    def _harmless(self, doing: str | None) -> Iterator[None]:
        """Each fault is mentioned once, if it is in something that was asked for."""
        try:
            yield
        except InputRejected:
            raise
        except Exception as error:
            # Any other error's message could quote a memory.
            cause = str(error) if isinstance(error, MemkernelError) else type(error).__name__
            if doing and cause not in self._complaints:
                self._complaints.add(cause)
                log.warning("memkernel could not %s. %s", doing, cause)
