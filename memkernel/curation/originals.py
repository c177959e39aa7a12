"""Finding the files that records were imported from, by the paths that the records hold."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from memkernel.model import disk, limits
from memkernel.text.secrets import mask_secrets

# What a stored path has in place of bytes that are not UTF-8, or of a secret.
_LOST = re.compile(r"\ufffd|\[redacted: ")


def is_server(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def files(sources: Iterable[str]) -> list[Path]:
    """Those that may still exist. A path that lost a part stands for every file that fits."""
    listing = cache(_by_stored_name)

    def fitting(path: Path) -> list[Path]:
        if not _LOST.search(str(path)):
            return [path]
        folders = fitting(path.parent)
        return [f / name for f in folders for name in listing(f).get(path.name, [path.name])]

    def within(path: Path, source: str) -> Iterable[Path]:
        # A secret can be taken to run on to the end of the path.
        swallowed = source.endswith("]") and _LOST.search(source) and disk.is_folder(path)
        return filter(disk.is_file, path.rglob("*")) if swallowed else [_holder(path)]

    local = (source for source in sources if not is_server(source))
    found = (f for own in local for path in fitting(Path(own)) for f in within(path, own))
    return list(filter(disk.may_exist, dict.fromkeys(found)))


def _by_stored_name(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list)
    with suppress(OSError):
        for entry in folder.iterdir():
            names[mask_secrets(limits.storable(entry.name))].append(entry.name)
    return names


def _holder(path: Path) -> Path:
    """The path of a file inside an archive continues the archive's."""
    return next(filter(os.path.isfile, path.parents), path)
