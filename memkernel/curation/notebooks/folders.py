"""Finding notebook files, and replacing one safely."""

import json
import os
import shutil
import stat
import tempfile
import warnings
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

from memkernel.curation.notebooks.cells import Sought
from memkernel.curation.notebooks.documents import Match, found_in, rewritten, text_of
from memkernel.model import disk

NOTEBOOK_BYTES = 256 * 2**20
ENTRIES_WALKED = 200_000

_CHECKPOINTS = ".ipynb_checkpoints"
_INSTALLED = frozenset(("node_modules", "site-packages", "__pycache__"))
# jupyter-collaboration keeps every edit of a notebook in this.
_EDIT_LOG = ".jupyter_ystore.db"


@dataclass
class Walk:
    notebooks: list[Path] = field(default_factory=list)
    # Files that are searched and never rewritten, and folders that cannot be read.
    others: list[Path] = field(default_factory=list)
    # Folders that were too large to go through.
    unfinished: list[Path] = field(default_factory=list)


def walk(paths: Sequence[Path]) -> Walk:
    """The notebooks under the first path, the working folder, and every file under the rest."""
    found: dict[Path, None] = {}
    result = Walk()
    for root, everything in {path: place > 0 for place, path in enumerate(paths)}.items():
        if disk.is_file(root):
            found[root] = None
        elif not _walk_into(found, root, everything=everything):
            result.unfinished.append(root)
    for path in found:
        (result.notebooks if path.suffix.lower() == ".ipynb" else result.others).append(path)
    return result


def _walk_into(found: dict[Path, None], root: Path, *, everything: bool) -> bool:
    entries = 0

    def unread(error: OSError) -> None:
        if disk.may_exist(path := Path(error.filename)):
            found[path] = None

    for parent, folders, names in os.walk(root, onerror=unread):
        folders[:] = sorted(
            name
            for name in folders
            if name == _CHECKPOINTS or not (name.startswith(".") or name in _INSTALLED)
        )
        for name in sorted(names):
            if everything or name.lower().endswith(".ipynb") or name == _EDIT_LOG:
                path = Path(parent, name)
                try:
                    if stat.S_ISREG(path.lstat().st_mode):
                        found[path] = None
                except OSError as error:
                    unread(error)
        if (entries := entries + len(folders) + len(names)) > ENTRIES_WALKED:
            return False
    return True


@dataclass
class Notebook:
    """A file as it was when it was searched."""

    path: Path
    digest: str
    matches: list[Match]


def checkpoint(path: Path) -> Path:
    return path.parent / _CHECKPOINTS / f"{path.stem}-checkpoint{path.suffix}"


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def search(path: Path, sought: Sought) -> Notebook | None:
    """None if it cannot be read as a notebook."""
    try:
        if path.stat().st_size > NOTEBOOK_BYTES:
            return None
        content = path.read_bytes()
        document = json.loads(content.decode("utf-8-sig"))
        if not isinstance(document["cells"], list):
            return None
        return Notebook(path, _digest(content), found_in(document, sought))
    except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None


def is_older(path: Path, moment: float) -> bool:
    """Whether a file was as it is at that time. Some file systems count in steps of two seconds."""
    with suppress(OSError):
        state = path.stat()
        return max(state.st_mtime, state.st_ctime) < moment - 2
    return False


def _unchanged(notebook: Notebook) -> bytes | None:
    with suppress(OSError):
        if _digest(content := notebook.path.read_bytes()) == notebook.digest:
            return content
    return None


def read_texts(notebook: Notebook) -> None:
    """Give the matches of a saved plan their text again, if the file still has it."""
    if content := _unchanged(notebook):
        document = json.loads(content.decode("utf-8-sig"))
        for match in notebook.matches:
            match.text = text_of(match, document)


def _cleaned(notebook: Notebook) -> bytes | None:
    """The file without its ticked matches, or None if it has changed since they were found."""
    if (content := _unchanged(notebook)) is None:
        return None
    ticked = [match for match in notebook.matches if match.ticked]
    return rewritten(content.decode(), ticked).encode(errors="backslashreplace")


def digest_after(notebook: Notebook) -> str:
    return _digest(_cleaned(notebook) or b"")


def _carry_trust(before: bytes, after: bytes) -> None:
    """Jupyter knows a trusted notebook by its content, and would now hide its HTML."""
    from jupyter_core.paths import jupyter_data_dir

    if not disk.is_file(Path(jupyter_data_dir(), "nbsignatures.db")):
        return
    import nbformat.sign

    # Whatever goes wrong, the notebook is clean, and only has to be trusted again.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        old, new = (nbformat.reads(own.decode("utf-8-sig"), 4) for own in (before, after))
        with closing((notary := nbformat.sign.NotebookNotary()).store):
            if notary.check_signature(old):
                notary.sign(new)


def clean(notebook: Notebook, after: str) -> str | None:
    """Rewrite the file, or say that it has "changed" or is "locked". Doing it twice is harmless."""
    path = notebook.path
    try:
        if (content := _cleaned(notebook)) is None:
            return None if _digest(path.read_bytes()) == after else "changed"
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".memkernel-partial-") as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            shutil.copymode(path, draft)
            # It may have been saved while the draft was being written.
            if (before := _unchanged(notebook)) is None:
                return "changed"
            draft.replace(path)
        _carry_trust(before, content)
    except OSError:
        return "locked"
    return None
