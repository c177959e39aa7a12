"""Taking forgotten text out of this kernel: its inputs, its outputs and its history database."""

import gc
import linecache
import logging
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from memkernel.curation.escapes import shows
from memkernel.curation.hosts import Cleaned
from memkernel.curation.notebooks.cells import FORGOTTEN, Sought
from memkernel.curation.notebooks.documents import output_text
from memkernel.curation.notebooks.history import LOCK_WAIT_SECONDS, clean_history, without
from memkernel.kernel import other_widgets
from memkernel.kernel.results import scrub_results
from memkernel.memory.redaction import strings_in
from memkernel.model import disk
from memkernel.model.addresses import without_password
from memkernel.model.records import Record

_INPUT_NAME = re.compile(r"_i+|_i\d+")
_OUTPUT_NAME = re.compile(r"_{1,3}|_\d+")

log = logging.getLogger("memkernel")


def current_kernel() -> "Kernel | None":
    shell = get_ipython()
    return Kernel(shell) if shell and shell.history_manager else None


class Kernel:
    def __init__(self, shell: Any) -> None:
        self._shell, self._history = shell, shell.history_manager

    @property
    def notebook(self) -> Path | None:
        """The notebook that a Jupyter server started this kernel for."""
        name = os.environ.get("JPY_SESSION_NAME", "")
        return Path(name) if name.endswith(".ipynb") else None

    @property
    def id(self) -> str | None:
        """What its Jupyter server calls it. Unlike the notebook's name, this never changes."""
        file = self._shell.config.get("IPKernelApp", {}).get("connection_file")
        return Path(file).stem.removeprefix("kernel-") if isinstance(file, str) else None

    @property
    def history_file(self) -> Path | None:
        file = Path(self._history.hist_file)
        return file if self._history.enabled and file.is_file() else None

    @property
    def log_file(self) -> Path | None:
        """The last that %logstart wrote."""
        file = Path(self._shell.logger.logfname).resolve()
        return file if disk.is_file(file) else None

    def texts(self) -> Iterator[str]:
        """All that was typed and shown."""
        yield from self._history.input_hist_raw
        for outputs in self._history.outputs.values():
            yield from (text for output in outputs for text in _shown(output))
        yield from map("\n".join, map(strings_in, self._history.exceptions.values()))
        yield from other_widgets.texts()

    def holds(self, sought: Sought) -> bool:
        return any(shows(text, sought.ours) for text in self.texts())

    def clean(self, sought: Sought, erased: Collection[Record], phrases: list[str]) -> Cleaned:
        """A step that fails is reported, and stops neither the others nor the forget."""
        held, as_code, failed = True, 0, False
        try:
            held = self.holds(sought)
            self._rewrite_inputs(lambda source: without(source, sought))
            as_code += sum(map(sought.anywhere.found_in, self._history.input_hist_raw))
            self._clean_outputs(sought)
            other_widgets.blank(sought.anywhere)
        except Exception:
            failed = True
        failed |= not scrub_results(gc.get_objects(), sought.anywhere, erased, phrases)
        try:
            as_code += self._clean_database(sought)
        except sqlite3.Error:
            return Cleaned(held, as_code, False, self._frames(), failed)
        return Cleaned(held, as_code, True, self._frames(), failed)

    def hide_passwords(self) -> None:
        """Take those of a team's URLs out of IPython's history."""
        if all(without_password(source) == source for source in self._history.input_hist_raw):
            return
        log.warning(
            "A cell holds a password. It was taken out of IPython's history, but a notebook "
            "would save it. Put it in ~/.pgpass, and delete it from the cell."
        )
        self._rewrite_inputs(without_password)
        if file := self.history_file:
            with suppress(sqlite3.Error), closing(sqlite3.connect(file, LOCK_WAIT_SECONDS)) as db:
                db.execute("PRAGMA secure_delete=ON")
                self._history.writeout_cache(db)
                db.create_function("hidden", 1, without_password)
                with db:
                    db.execute(
                        "UPDATE history SET source = hidden(source), source_raw = "
                        "hidden(source_raw) WHERE source_raw LIKE '%postgres%://%'"
                    )

    def _frames(self) -> int:
        pandas = sys.modules.get("pandas")
        tables = (pandas.DataFrame, pandas.Series) if pandas else ()
        return len({id(v) for v in self._shell.user_ns.values() if isinstance(v, tables)})

    def _rewrite_inputs(self, rewritten: Callable[[str], str]) -> None:
        history, names = self._history, self._shell.user_ns
        for inputs in (history.input_hist_raw, history.input_hist_parsed):
            inputs[:] = list(map(rewritten, inputs))
        for name in ("_i00", "_i", "_ii", "_iii"):
            setattr(history, name, rewritten(getattr(history, name)))
        for space in (names, self._shell.user_ns_hidden):
            for name in filter(_INPUT_NAME.fullmatch, list(space)):
                if isinstance(space[name], str):
                    space[name] = rewritten(space[name])
        # Tracebacks quote cells from here.
        for name in self._shell.compile._filename_map:
            if lines := linecache.getlines(name):
                source = rewritten("".join(lines))
                linecache.cache[name] = (len(source), None, source.splitlines(True), name)

    def _clean_outputs(self, sought: Sought) -> None:
        history, shell = self._history, self._shell
        tainted = {n for n, text in history.output_hist_reprs.items() if shows(text, sought.ours)}
        for number, outputs in history.outputs.items():
            for output in outputs:
                if any(shows(text, sought.ours) for text in _shown(output)):
                    kind = "stream" if "stream" in output.bundle else "text/plain"
                    output.bundle = {kind: [FORGOTTEN] if kind == "stream" else FORGOTTEN}
                    tainted |= {number} if output.output_type == "execute_result" else set()
        for number, error in list(history.exceptions.items()):
            if shows("\n".join(strings_in(error)), sought.ours):
                del history.exceptions[number]
                # The last exception keeps its frames, and with them the arguments of the call.
                for name in ("last_exc", "last_value", "last_traceback", "last_type"):
                    vars(sys).pop(name, None)
        for number, value in history.output_hist.items():
            # What was shown of a long value may not be the part that holds the text.
            if any(map(sought.anywhere.found_in, _strings_held(value))):
                tainted.add(number)
        gone = {id(history.output_hist.pop(n)) for n in tainted if n in history.output_hist}
        for number in tainted:
            history.output_hist_reprs.pop(number, None)
        for space in (shell.user_ns, shell.user_ns_hidden, vars(shell.displayhook)):
            for name in filter(_OUTPUT_NAME.fullmatch, list(space)):
                if id(space[name]) in gone:
                    space[name] = FORGOTTEN
        shell.last_execution_result = None

    def _clean_database(self, sought: Sought) -> int:
        """Returns how many lines of earlier sessions keep it as code."""
        if (file := self.history_file) is None:
            return 0
        with closing(sqlite3.connect(file, timeout=LOCK_WAIT_SECONDS)) as database:
            self._history.writeout_cache(database)
            left = clean_history(database, sought)
        return sum(session != self._history.session_number for session in left)


def _strings_held(value: object) -> Iterator[str]:
    """Those in nested containers. No repr is called, since that could run anything."""
    waiting, seen = [value], set()
    while waiting:
        if issubclass(type(item := waiting.pop()), str):
            yield str(item)
        elif issubclass(type(item), list | tuple | set | dict) and id(item) not in seen:
            seen.add(id(item))
            waiting += gc.get_referents(item) + (list(item) if type(item) is dict else [])


def _shown(output: Any) -> list[str]:
    return output_text({"data": output.bundle})
