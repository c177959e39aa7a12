"""The skills in a folder. Each comes or goes in one step, under the store's lock."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memkernel.curation.publishing import flush
from memkernel.curation.skills import document
from memkernel.store.tombstones import Key

FILE = "SKILL.md"
_MOST_BYTES = 32 * 2**20
# JupyterLab makes this copy of any file that is opened.
_CHECKPOINTS, _CHECKPOINT = ".ipynb_checkpoints", "SKILL-checkpoint.md"


class Mirrored(NamedTuple):
    folder: Path
    id: str
    text: str
    # Nobody has changed its file or added another.
    is_untouched: bool

    @property
    def number(self) -> int:
        return int(self.id[1:])


def _text(file: Path) -> str:
    """Line ends are evened out, since git may change them."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > _MOST_BYTES:
        return ""
    return file.read_text("utf-8-sig", "replace")


class Mirror:
    def __init__(self, root: Path, key: Key) -> None:
        self.root, self._key = root, key
        # One name for each store, so that whoever comes next finds what a crash left.
        self.staging = root / f".memkernel-partial-{document.store_tag(key)}"

    def skills(self) -> Iterator[Mirrored]:
        """Those that this store wrote, whatever their folders are called now."""
        for folder in sorted(self.root.iterdir()):
            with suppress(OSError):
                text = "" if folder.is_symlink() else _text(folder / FILE)
                if mark := document.mark_of(self._key, text):
                    alone = all(map(self._is_ours, folder.rglob("*")))
                    yield Mirrored(folder, mark.id, text, mark.is_untouched and alone)

    def _is_ours(self, path: Path) -> bool:
        if path.name in (FILE, _CHECKPOINT):
            mark = document.mark_of(self._key, _text(path))
            return bool(mark and mark.is_untouched)
        return path.name in (_CHECKPOINTS, ".DS_Store")

    def sweep(self) -> None:
        if self.staging.exists():
            shutil.rmtree(self.staging)

    def _staged(self) -> Path:
        # A level down, where no host looks for a skill.
        self.sweep()
        self.staging.mkdir(mode=0o700)
        return self.staging / "skill"

    def put(self, name: str, text: str) -> None:
        draft, folder = self._staged(), self.root / name
        draft.mkdir(mode=0o700)
        (draft / FILE).touch(mode=0o600)
        (draft / FILE).write_bytes(text.encode())
        flush(draft / FILE)
        if folder.exists():
            (draft / FILE).replace(folder / FILE)
        else:
            draft.rename(folder)
        self.sweep()

    def remove(self, skill: Mirrored) -> None:
        skill.folder.rename(self._staged())
        self.sweep()
