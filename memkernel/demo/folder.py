"""The demo's own folder: its store, the playbooks, and the files that they work on."""

import shutil
from datetime import datetime
from itertools import count, product
from pathlib import Path

from platformdirs import user_data_path

from memkernel.demo.playbooks import playbooks
from memkernel.model.clock import user_zone
from memkernel.model.errors import BadInput
from memkernel.model.scopes import git

STORE = "demo.db"

_MARKER = ".memkernel-demo"
_FILES = Path(__file__).parent / "files"
_ORIGIN = "https://example.org/lanternfish"


def default_folder() -> Path:
    return user_data_path("memkernel", appauthor=False) / "demo"


def set_aside(folder: Path) -> Path | None:
    """Give an earlier demo the first free name of NAME.1, NAME.2 and so on, and return that."""
    if not (folder / _MARKER).exists():
        return None
    names = (folder.with_name(f"{folder.name}.{number}") for number in count(1))
    return folder.rename(next(name for name in names if not name.exists()))


def prepare(folder: Path) -> bool:
    """Add what the demo lacks, and replace nothing. True if that included the store."""
    notebooks = [playbook.path for playbook in playbooks()]
    _claim(folder)
    _copy_missing({notebook: folder / notebook.name for notebook in notebooks})
    if (folder / STORE).exists():
        return False
    # These come only with a new store: one of them is there to be deleted.
    files = (file for file in _FILES.rglob("*") if file.is_file())
    _copy_missing({file: folder / file.relative_to(_FILES) for file in files})
    _make_project(folder)
    _build(folder)
    return True


def _claim(folder: Path) -> None:
    if (folder / _MARKER).exists():
        return
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} is in use, and is not a demo. Give a new or an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("`memkernel demo` made this folder.\n")


def _copy_missing(targets: dict[Path, Path]) -> None:
    for source, target in targets.items():
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(source, target)


def _make_project(folder: Path) -> None:
    """An origin gives the project one scope wherever the folder lies, even in a repository."""
    git(folder, "init", "--initial-branch=main", "--template=")
    if (repository := folder / ".git").is_dir():
        git(folder, "config", "--file", str(repository / "config"), "remote.origin.url", _ORIGIN)
        (repository / "info").mkdir(exist_ok=True)
        (repository / "info" / "exclude").write_text("*\n")


def _build(folder: Path) -> None:
    """Under another name, so that a build which is interrupted is never taken for the store."""
    from memkernel.demo.story import build_store  # It loads pandas, which reopening can do without.

    unfinished = folder / ".unfinished.db"
    # SQLite would replay the log of a deleted store into the new one.
    for name, suffix in product((unfinished.name, STORE), ("-wal", "-shm", "-journal")):
        (folder / f"{name}{suffix}").unlink(missing_ok=True)
    unfinished.unlink(missing_ok=True)
    questions = build_store(unfinished, datetime.now(user_zone()).date())
    if not (labels := folder / "questions.csv").exists():
        questions.to_csv(labels, index=False)
    unfinished.rename(folder / STORE)
