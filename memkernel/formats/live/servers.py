"""Talking to a memory server. Its token goes into one header, and nowhere else."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from memkernel.formats.reading import Item, Reading
from memkernel.formats.sources import json_value
from memkernel.model import web
from memkernel.model.errors import BadInput, MemkernelError
from memkernel.model.records import Record

ATTEMPTS = 4
TIMEOUT_SECONDS = 30
REPLY_BYTES = 64 * 2**20
PAGES = 100_000
# How often a listing is read again if it changes meanwhile.
PASSES = 3

_FIRST_WAIT_SECONDS = 0.25
_LONGEST_WAIT_SECONDS = 30


class ServerError(MemkernelError):
    """A memory server cannot be reached, or refuses what it was asked."""


class Reply(NamedTuple):
    status: int
    # None if it is not JSON.
    body: Any


class Entry(NamedTuple):
    """Something that a server deletes as one, with the records that it gives."""

    kind: str
    ids: tuple[str, ...]
    revision: str
    records: tuple[Record, ...]


def is_url(given: object) -> bool:
    return isinstance(given, str) and given.strip().lower().startswith(("http://", "https://"))


class Server:
    """`settings` are the names that may follow the ? in the URL."""

    def __init__(self, url: str, token: str | None, settings: tuple[str, ...]) -> None:
        import httpx2

        try:
            parts = urlsplit(url.strip())
            base = httpx2.URL(parts._replace(query="", fragment="").geturl().rstrip("/"))
        except (ValueError, httpx2.InvalidURL):
            raise BadInput("That is not a URL. Write it like http://127.0.0.1:8080.") from None
        self.settings = dict(parse_qsl(parts.query))
        # The URL is stored with each record, so it must not be able to hold a secret.
        if "@" in parts.netloc or not self.settings.keys() <= set(settings) or not base.host:
            raise BadInput(
                f"The URL needs a host, and may set only {', '.join(settings)}. Take out any "
                "password or token, and give it in its own option."
            )
        if token is not None and not (token and token.isascii() and token.isprintable()):
            raise BadInput("The token is empty, or has a character that none has. Copy it again.")
        self.base = str(base).rstrip("/")
        query = urlencode(sorted(self.settings.items()))
        self.address = f"{self.base}?{query}" if query else self.base
        self.is_exposed = bool(token) and base.scheme == "http" and not web.is_local(base.host)
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = web.client(base, ServerError, headers=headers, timeout=TIMEOUT_SECONDS)

    def close(self) -> None:
        self._http.close()

    def request(
        self, method: str, path: str, *, expected: tuple[int, ...] = (200,), **options: Any
    ) -> Reply:
        """Every request that we make is safe to repeat, so passing faults are retried."""
        import httpx2

        for attempt in range(ATTEMPTS):
            wait = _FIRST_WAIT_SECONDS * 2**attempt
            try:
                reply, headers = self._once(method, path, options)
            except httpx2.RequestError as error:
                problem = f"cannot be reached ({type(error).__name__}). Check that it is running"
            else:
                if reply.status in expected:
                    return reply
                # The body is left out, because servers quote requests and memories in it.
                problem = f"answered with status {reply.status}. {_advice(reply.status)}"
                if not _is_passing(reply):
                    break
                asked = headers.get("Retry-After", "")
                wait = min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else wait
            if attempt + 1 < ATTEMPTS:
                time.sleep(wait)
        raise ServerError(f"{self.base} {problem}.")

    def _once(self, method: str, path: str, options: Any) -> tuple[Reply, Mapping[str, str]]:
        with self._http.stream(method, self.base + path, **options) as response:
            body = bytearray()
            for piece in response.iter_bytes():
                body += piece
                if len(body) > REPLY_BYTES:
                    raise self.unexpected(f"a reply of over {REPLY_BYTES >> 20} MB")
            return Reply(response.status_code, json_value(bytes(body))), response.headers

    def restless(self) -> ServerError:
        return ServerError(
            f"{self.base} kept changing while it was read. Try again when it is idle."
        )

    def unexpected(self, what: str) -> ServerError:
        return ServerError(f"{self.base} sent {what}. Check the URL and the format.")


def _is_passing(reply: Reply) -> bool:
    error = reply.body.get("error") if isinstance(reply.body, dict) else None
    said = error.get("retryable") if isinstance(error, dict) else None
    return said if isinstance(said, bool) else reply.status in web.WORTH_RETRYING


def _advice(status: int) -> str:
    if status in (401, 403):
        return "Check the token"
    return "Try again later" if status in web.WORTH_RETRYING else "Check the URL and the format"


Advance = Callable[[int], object]


class Service(NamedTuple):
    """One kind of server."""

    name: str
    # The environment variable that has the token, unless one is given.
    token_variable: str
    settings: tuple[str, ...]
    read: Callable[[Server, Reading, Advance], Iterable[Item]]
    entries: Callable[[Server, Reading], Iterable[Entry]]
    delete: Callable[[Server, Sequence[Entry]], None]
