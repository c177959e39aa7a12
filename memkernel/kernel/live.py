"""Showing a result as its widget, above the static form that a saved notebook keeps."""

from importlib import import_module

from memkernel.model.views import Live, Shown


def html_with_widget(shown: Shown) -> str:
    live: Live | None = getattr(shown, "live", None)
    if live is None:
        return shown._repr_html_()
    # Imported late: ipywidgets takes longer to load than a recall.
    widget = getattr(import_module("memkernel.widgets"), live.widget)
    html: str = widget(live.subject, **live.options).show_above(shown)
    return html
