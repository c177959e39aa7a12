"""Reaching the browser windows of this user's JupyterLabs, from any process on the machine.

Each server's worker leaves a card with the address of a private socket. `server/switchboard.py`
is the other end.
"""

import json
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_data_path

from memkernel.model import disk


class Unanswered(Exception):
    """A window refused, or did not reply in time."""


class Card(NamedTuple):
    address: str
    secret: str


class Window(NamedTuple):
    card: Card
    id: str
    # The folder that its server shows, and the store that its sidebar does.
    root: Path
    store: str | None

    def ask(self, method: str, seconds: float, **arguments: Any) -> Any:
        return _ask(self.card, seconds, window=self.id, method=method, arguments=arguments)


def cards_folder() -> Path:
    return user_data_path("memkernel", appauthor=False) / "workspaces"


def windows(seconds: float) -> tuple[list[Window], int]:
    """Those that are open, and how many servers are running and did not say."""
    found, silent = list[Window](), 0
    for file in disk.matching(cards_folder(), "*.json"):
        # A server that was killed, or that is on another machine, leaves a card to nowhere.
        with suppress(OSError, ValueError):
            card = Card(*json.loads(file.read_bytes()))
            try:
                said = _exchange(card, seconds, {})["result"]
            except (TimeoutError, EOFError):
                silent += 1
                continue
            found += (Window(card, id_, Path(said["root"]), own) for id_, own in said["windows"])
    return found, silent


def _ask(card: Card, seconds: float, **request: Any) -> Any:
    try:
        return _exchange(card, seconds, request)["result"]
    except (OSError, EOFError, KeyError):
        raise Unanswered from None


def _exchange(card: Card, seconds: float, request: dict[str, Any]) -> Any:
    with Client(card.address) as line:
        line.send_bytes(json.dumps(request | {"secret": card.secret, "seconds": seconds}).encode())
        if not line.poll(seconds):
            raise TimeoutError
        return json.loads(line.recv_bytes())
