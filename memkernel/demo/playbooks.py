"""The notebooks that are installed with memkernel."""

import json
from dataclasses import dataclass
from pathlib import Path

from jupyter_core.paths import jupyter_path

from memkernel.model.errors import NotFound


@dataclass(frozen=True)
class Playbook:
    name: str
    title: str
    summary: str
    path: Path


def playbooks() -> list[Playbook]:
    """The tour, then the playbooks, in the order that their metadata gives."""
    for folder in map(Path, jupyter_path("memkernel", "notebooks")):
        if placed := sorted(map(_read, folder.glob("*.ipynb")), key=lambda pair: pair[0]):
            return [playbook for _, playbook in placed]
    raise NotFound("The playbooks are not in Jupyter's data folders. Install memkernel again.")


def _read(path: Path) -> tuple[int, Playbook]:
    """A playbook opens with its title and then its summary, each a paragraph."""
    notebook = json.loads(path.read_bytes())
    heading, summary, *_ = "".join(notebook["cells"][0]["source"]).split("\n\n")
    order = notebook["metadata"].get("memkernel", {}).get("order", 0)
    return order, Playbook(path.stem, heading.removeprefix("# "), summary.strip(), path)
