"""Searches a store for phrases and files for fragments. The request and the reply are JSON."""

import json
import sys
from pathlib import Path

from memkernel.verification.database import search_store
from memkernel.verification.files import search_file
from memkernel.verification.needles import Needles


def _search(needles: Needles, address: str, space: int, is_file: bool) -> dict[str, object]:
    if is_file:
        return search_store(Path(address), space, needles)
    from memkernel.verification.server import search_server

    return search_server(address, space, needles)


if __name__ == "__main__":
    request = json.load(sys.stdin)
    store = request["store"] and _search(Needles(request["phrases"]), *request["store"])
    fragments = Needles(request["fragments"] if request["files"] else ())
    files = [search_file(Path(file), fragments) for file in request["files"]]
    json.dump({"store": store, "files": files}, sys.stdout)
