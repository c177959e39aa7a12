"""Finding the files that records were imported from, by the paths that the records hold."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from memkernel.model import disk, limits

# What a stored path has in place of bytes that are not UTF-8.
_LOST = "\ufffd"


def is_server(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def files(sources: Iterable[str]) -> list[Path]:
    """Those that may still exist. A path that lost some bytes stands for every file that fits."""
    listing = cache(_by_stored_name)
    found: list[Path] = []
    for path in (Path(source) for source in sources if not is_server(source)):
        fitting = [path]
        if _LOST in str(path):
            fitting = [Path()]
            for part in path.parts:
                fitting = [
                    folder / name
                    for folder in fitting
                    for name in (listing(folder).get(part, [part]) if _LOST in part else [part])
                ]
        found += map(_holder, fitting)
    return list(filter(disk.may_exist, dict.fromkeys(found)))


def _by_stored_name(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list)
    with suppress(OSError):
        for entry in folder.iterdir():
            names[limits.storable(entry.name)].append(entry.name)
    return names


def _holder(path: Path) -> Path:
    """The path of a file inside an archive continues the archive's."""
    return next(filter(os.path.isfile, path.parents), path)
