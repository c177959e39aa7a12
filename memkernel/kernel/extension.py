"""Loading into a shell, and leaving it as it was found."""

from typing import Any
from weakref import WeakKeyDictionary

from IPython.core.interactiveshell import InteractiveShell

from memkernel.kernel.completion import completer
from memkernel.kernel.literal_lines import LiteralCellBody, LiteralMagicLine
from memkernel.kernel.live import html_with_widget
from memkernel.kernel.magics import MemoryMagics
from memkernel.kernel.watching import CellWatch
from memkernel.model.magics import MAGICS
from memkernel.model.views import Shown


class _Installed:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._replaced = {name: shell.find_line_magic(name) for name in ("recall", "rep")}
        self._magics = MemoryMagics(shell)
        self._complete = completer(self._magics)
        self._cell_body = LiteralCellBody()
        shell.input_transformers_cleanup.insert(0, self._cell_body)
        shell.register_magics(self._magics)
        # IPython's %rep is an alias that looks %recall up by name, and would now reach ours.
        shell.magics_manager.magics["line"]["rep"] = self._replaced["recall"]
        shell.input_transformer_manager.token_transformers.append(LiteralMagicLine)
        shell.Completer.custom_matchers.append(self._complete)
        self._html = shell.display_formatter.formatters["text/html"]
        self._html.for_type(Shown, html_with_widget)
        shell.events.register("post_run_cell", self._use_idle_time)
        self._watch = CellWatch(shell, self._magics)

    def _use_idle_time(self, _: object) -> None:
        if (memory := self._magics.opened) is not None and not memory.closed:
            memory._searcher.prepare()

    def remove(self) -> None:
        shell = self._shell
        self._watch.remove()
        manager = shell.magics_manager
        for kind in ("line", "cell"):
            for name in MAGICS:
                manager.magics[kind].pop(name, None)
        manager.magics["line"].update(self._replaced)
        del manager.registry[type(self._magics).__name__]
        shell.input_transformers_cleanup.remove(self._cell_body)
        shell.configurables.remove(self._magics)
        shell.input_transformer_manager.token_transformers.remove(LiteralMagicLine)
        shell.Completer.custom_matchers.remove(self._complete)
        self._html.pop(Shown)
        shell.events.unregister("post_run_cell", self._use_idle_time)


_installed: WeakKeyDictionary[InteractiveShell, _Installed] = WeakKeyDictionary()


def load_ipython_extension(shell: InteractiveShell) -> None:
    if shell not in _installed:
        _installed[shell] = _Installed(shell)
        print("memkernel: %recall now searches memory; %rep still recalls IPython's history.")


def unload_ipython_extension(shell: InteractiveShell) -> None:
    if shell in _installed:
        _installed.pop(shell).remove()
