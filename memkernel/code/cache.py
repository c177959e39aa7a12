"""Where a store keeps its code indexes: beside it, so that every process's forget finds them."""

from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from memkernel.memory.access import Access
from memkernel.model.scopes import git_root
from memkernel.store.code_index import CodeIndex


def project_root(access: Access) -> Path:
    return git_root(access.place.folder) or access.place.folder


def _home(access: Access) -> Path:
    return Path(f"{access.store.driver.path}-code")


def folder(access: Access) -> Path:
    """This project's. That it exists, even empty, means that somebody asked for an index."""
    return _home(access) / access.ring[0].digest("code", ascii(project_root(access))).hex()[:16]


def file(access: Access) -> Path:
    return folder(access) / "index.sqlite"


def is_wanted(access: Access) -> bool:
    return _home(access).is_dir() and folder(access).is_dir()


def prepare(access: Access) -> Path:
    own = folder(access)
    if not own.is_dir():
        own.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        (own.parent / ".gitignore").write_text("*\n")
        own.mkdir(mode=0o700, exist_ok=True)
    return file(access)


def files(access: Access) -> list[Path]:
    """Those of every project's index."""
    return sorted(_home(access).glob("*/index.sqlite*"))


def blank_text() -> str:
    """The bytes of an index of no code, as text."""
    with TemporaryDirectory() as scratch:
        blank = Path(scratch, "index.sqlite")
        with closing(CodeIndex(str(blank), 0)) as index:
            index.begin("")
            index.settle()
        return blank.read_bytes().decode(errors="replace")


def empty(own: Path) -> list[Path]:
    """Delete one project's index, and return the files that would not go."""
    for path in own.glob("index.sqlite*"):
        with suppress(OSError):
            path.unlink()
    return sorted(own.glob("index.sqlite*"))


def empty_all(access: Access) -> list[Path]:
    return [path for own in _home(access).glob("*/") for path in empty(own)]
