"""The text in the user's own ipywidgets, which a front end shows and can save."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any

from memkernel.curation.escapes import shows
from memkernel.curation.notebooks.cells import FORGOTTEN
from memkernel.curation.notebooks.documents import NOT_CONTENT
from memkernel.text.phrases import Matcher


def _widgets() -> list[Any]:
    module = sys.modules.get("ipywidgets.widgets.widget")
    return list(module._instances.values()) if module else []


def _choices(widget: Any) -> dict[str, Any]:
    """A Dropdown and its kin keep their options again, outside their traits."""
    return {name: value for name, value in vars(widget).items() if name.startswith("_options")}


def _contents(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return [(n, v) for n, v in value.items() if n != "keys" and not NOT_CONTENT.match(str(n))]
    return list(enumerate(value)) if type(value) in (list, tuple) else []


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for _, item in _contents(value):
        yield from _strings(item)


def _blanked(value: Any, matcher: Matcher) -> Any:
    """The value itself, if it holds no match."""
    if isinstance(value, str):
        return FORGOTTEN if shows(value, matcher) else value
    changed = {n: new for n, old in _contents(value) if (new := _blanked(old, matcher)) is not old}
    if not changed or isinstance(value, dict):
        return {**value, **changed} if changed else value
    return type(value)(changed.get(n, item) for n, item in enumerate(value))


def texts() -> Iterator[str]:
    return (text for own in _widgets() for text in _strings([own._trait_values, _choices(own)]))


def blank(matcher: Matcher) -> None:
    for widget in _widgets():
        state, choices = widget._trait_values, _choices(widget)
        if (cleaned := _blanked(choices, matcher)) is not choices:
            vars(widget).update(cleaned)
            if isinstance(state.get("options"), Mapping):
                state["options"] = cleaned["_options_full"]
        if (new := _blanked(state, matcher)) is not state:
            names = [name for name in widget.keys if new.get(name) is not state.get(name)]
            # Assigning them would run the user's observers, in the middle of a forget.
            state.update(new)
            widget.send_state(names)
