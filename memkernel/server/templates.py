"""The playbooks, as the launcher offers them."""

import json
import re
from typing import Any

from memkernel.demo.playbooks import playbooks
from memkernel.model import limits

_STORE_PARAMETER = re.compile(r"^store = None\b", re.MULTILINE)


def listing() -> list[dict[str, str]]:
    return [{"name": own.name, "title": own.title, "summary": own.summary} for own in playbooks()]


def filled(name: str, store: str | None, space: str | None = None) -> Any:
    """A playbook's notebook, set to work on this store, and with a space on that alone."""
    known = {own.name: own for own in playbooks()}
    notebook = json.loads(known[limits.checked_choice(name, "playbook", known)].path.read_bytes())
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if store and "parameters" in cell["metadata"].get("tags", ()):
            source = _STORE_PARAMETER.sub(lambda _: f"store = {store!r}", source)
        if space:
            source = source.replace("memkernel.open(store)", f"memkernel.open(store, {space=})")
        cell["source"] = source
    return notebook
