"""Calling one route of an OpenAI-compatible server."""

import json
import os
import time
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from memkernel.model import web
from memkernel.model.errors import BadInput, EmbedderError

_ATTEMPTS = 3


class RequestRefused(EmbedderError):
    """The server would not take the request as it was put."""


def _exposes(url: str, variable: str) -> bool:
    """Whether a key that may be meant for another server would cross the network in the clear."""
    named = os.environ.get(variable, "").partition("#")[0]
    if url.startswith("https://") or named.split("/")[:3] == url.split("/")[:3]:
        return False
    with suppress(ValueError):
        return not web.is_local(urlsplit(url).hostname or "")
    return True


class Route:
    def __init__(
        self, url: str, path: str, model: str, variable: str, timeout: float, key: str | None = None
    ) -> None:
        """`variable` is the one in which users name such a server. Its key is in VARIABLE_KEY."""
        if not url.startswith(("http://", "https://")):
            raise BadInput("An endpoint's URL starts with http, as in http://localhost:11434/v1.")
        base, mark, query = url.partition("?")
        self._url = f"{base.rstrip('/').removesuffix(f'/{path}')}/{path}{mark}{query}"
        self._model, self._timeout = model, timeout
        self._headers = {"Content-Type": "application/json"}
        self._advice = "Check its URL, model name and key."
        if not key and (key := os.environ.get(f"{variable}_KEY")) and _exposes(url, variable):
            key = None
            self._advice += (
                f" {variable}_KEY was not sent, as it would travel unencrypted. "
                f"Use https, or name this server in {variable}."
            )
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def post(self, **fields: Any) -> bytes:
        import httpx2

        body = json.dumps({"model": self._model, **fields})
        kind = EmbedderError
        for attempt in range(_ATTEMPTS):
            time.sleep(0.5 * attempt**2)
            try:
                reply = self._client.post(self._url, content=body, headers=self._headers)
            except (httpx2.RequestError, httpx2.InvalidURL, UnicodeError) as error:
                problem = f"could not be reached ({type(error).__name__})"
                continue
            if reply.is_success:
                return bytes(reply.content)
            # The reply's body is left out, because servers quote the input in it.
            problem = f"answered with status {reply.status_code}"
            if reply.status_code not in web.WORTH_RETRYING:
                kind = RequestRefused if reply.status_code == httpx2.codes.BAD_REQUEST else kind
                break
        raise kind(f"The endpoint for {self._model} {problem}. {self._advice}")

    @cached_property
    def _client(self) -> Any:
        import httpx2

        return web.client(httpx2.URL(self._url), EmbedderError, timeout=self._timeout)
