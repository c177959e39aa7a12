"""Taking forgotten text out of this kernel: its inputs, its outputs and its history database."""

import gc
import linecache
import os
import re
import sqlite3
import sys
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from memkernel.curation.escapes import shows
from memkernel.curation.hosts import Cleaned
from memkernel.curation.notebooks.cells import FORGOTTEN, Sought
from memkernel.curation.notebooks.documents import output_text
from memkernel.curation.notebooks.history import LOCK_WAIT_SECONDS, clean_history, without
from memkernel.kernel.results import scrub_results
from memkernel.memory.redaction import strings_in
from memkernel.model.records import Record

_INPUT_NAME = re.compile(r"_i+|_i\d+")
_OUTPUT_NAME = re.compile(r"_{1,3}|_\d+")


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

    def texts(self) -> Iterator[str]:
        """All that was typed and shown."""
        yield from self._history.input_hist_raw
        for outputs in self._history.outputs.values():
            yield from (text for output in outputs for text in _shown(output))
        yield from map("\n".join, map(strings_in, self._history.exceptions.values()))

    def holds(self, sought: Sought) -> bool:
        return any(shows(text, sought.ours) for text in self.texts())

    def clean(self, sought: Sought, erased: Collection[Record], phrases: list[str]) -> Cleaned:
        """A step that fails is reported, and stops neither the others nor the forget."""
        held, as_code, failed = True, 0, False
        try:
            held = self.holds(sought)
            as_code += self._clean_inputs(sought)
            self._clean_outputs(sought)
        except Exception:
            failed = True
        failed |= not scrub_results(gc.get_objects(), sought.anywhere, erased, phrases)
        try:
            as_code += self._clean_database(sought)
        except sqlite3.Error:
            return Cleaned(held, as_code, False, self._frames(), failed)
        return Cleaned(held, as_code, True, self._frames(), failed)

    def _frames(self) -> int:
        pandas = sys.modules.get("pandas")
        tables = (pandas.DataFrame, pandas.Series) if pandas else ()
        return len({id(v) for v in self._shell.user_ns.values() if isinstance(v, tables)})

    def _clean_inputs(self, sought: Sought) -> int:
        history, names = self._history, self._shell.user_ns
        for inputs in (history.input_hist_raw, history.input_hist_parsed):
            inputs[:] = [without(source, sought) for source in inputs]
        for name in ("_i00", "_i", "_ii", "_iii"):
            setattr(history, name, without(getattr(history, name), sought))
        for space in (names, self._shell.user_ns_hidden):
            for name in filter(_INPUT_NAME.fullmatch, list(space)):
                if isinstance(space[name], str):
                    space[name] = without(space[name], sought)
        # Tracebacks quote cells from here.
        for name in self._shell.compile._filename_map:
            if lines := linecache.getlines(name):
                source = without("".join(lines), sought)
                linecache.cache[name] = (len(source), None, source.splitlines(True), name)
        return sum(map(sought.anywhere.found_in, history.input_hist_raw))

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
