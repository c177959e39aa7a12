"""A widget that carries calls between a front end and its panel.

Memory text travels in messages and never in traits, so saved widget state holds none.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from IPython.display import display
from traitlets import Unicode

from memkernel.model.stylesheet import STYLESHEET
from memkernel.model.views import Shown
from memkernel.panels import watching
from memkernel.panels.panel import Panel

_STATIC = Path(__file__).parent / "static"
_WIDGET = "application/vnd.jupyter.widget-view+json"
# In a reopened notebook, JupyterLab prints an error where a widget was. The static form is there.
_HIDE_DEAD_WIDGET = (
    "<style>.jp-OutputArea-child:has(+ .jp-OutputArea-child .mk-still):not(:has(.mkw))"
    "{display:none}</style>"
)


class PanelWidget(AnyWidget):
    """Its front end is the bundle that is named after its class."""

    # The class of the static form, which the front end hides once it has painted.
    still = Unicode().tag(sync=True)

    def __init__(self, panel: Panel, snapshot: Callable[[], Shown]) -> None:
        name = type(self).__name__.lower()
        self._esm = (_STATIC / f"{name}.js").read_text("utf-8")
        self._css = STYLESHEET + (_STATIC / f"{name}.css").read_text("utf-8")
        super().__init__(still=f"mk-still-{secrets.token_hex(4)}")
        self._panel, self._snapshot = panel, snapshot
        self.on_msg(self._receive)

    def _receive(self, _: object, call: dict[str, Any], buffers: object) -> None:
        if not self._panel.access.store.closed:
            watching.watch(self._panel.access, self)
        answer = self._panel.answer(call.get("method"), call.get("arguments", {}))
        self.send({"id": call.get("id"), **answer})

    def store_changed(self, *, erased: bool) -> None:
        if erased:
            self._panel.erased()
        self.send({"changed": True, "erased": erased})

    def close(self) -> None:
        # A widget whose options were refused is closed without having had a panel.
        if hasattr(self, "_panel"):
            watching.unwatch(self._panel.access, self)
        super().close()

    def show_above(self, shown: Shown) -> str:
        """Display the widget, and return the HTML that stands in for it wherever it cannot run.

        They are two outputs because JupyterLab never falls back from a widget to HTML.
        """
        view = {"model_id": self.model_id, "version_major": 2, "version_minor": 1}
        display({_WIDGET: view, "text/plain": ""}, raw=True)
        return f'{_HIDE_DEAD_WIDGET}<div class="mk-still {self.still}">{shown._repr_html_()}</div>'

    def _ipython_display_(self) -> None:
        shown = self._snapshot()
        display({"text/html": self.show_above(shown), "text/plain": repr(shown)}, raw=True)
