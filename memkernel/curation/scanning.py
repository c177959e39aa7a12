"""Running the independent search, in a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkernel.model.errors import StoreError
from memkernel.store.store import Store


class Scan(NamedTuple):
    # What `verification/` found, if the store was searched.
    store: dict[str, Any] | None
    # Whether each file holds a fragment. None if that cannot be told.
    files: dict[Path, bool | None]


def scan(
    store: Store | None, phrases: Sequence[str], files: Iterable[Path], fragments: Sequence[str]
) -> Scan:
    paths = list(dict.fromkeys(files))
    if not (store or paths):
        return Scan(None, {})
    request = {
        "store": store and [store.driver.address(), store.space.id, store.driver.is_file],
        "phrases": phrases,
        "files": list(map(str, paths)),
        "fragments": fragments,
    }
    # Phrases and passwords go by standard input, since others can see a command's arguments.
    search_path = [str(Path(__file__).parents[2]), *filter(None, sys.path)]
    done = subprocess.run(
        [sys.executable, "-P", "-m", "memkernel.verification"],
        input=json.dumps(request).encode(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path)},
    )
    if done.returncode:
        # Only the error's name, since its message could quote what it read.
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(":")[0]
        raise StoreError(f"The search for copies failed ({cause or 'it was stopped'}). Try again.")
    found = json.loads(done.stdout)
    return Scan(found["store"], dict(zip(paths, found["files"], strict=True)))
