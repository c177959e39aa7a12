"""Choosing a server's protocol, and connecting to it."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from memkernel.formats.live import instantkv, tencentdb
from memkernel.formats.live.servers import Server, Service, is_url
from memkernel.formats.reading import WRONG_SHAPE
from memkernel.model import limits
from memkernel.model.errors import BadInput, MemkernelError

SERVICES = {service.name: service for service in (instantkv.SERVICE, tencentdb.SERVICE)}

log = logging.getLogger("memkernel")


@contextmanager
def connected(url: str, format: str | None, token: str | None) -> Iterator[tuple[Service, Server]]:
    if not is_url(url):
        raise BadInput("Give the server's URL, such as http://127.0.0.1:8080.")
    # Trying each protocol in turn would show one server's token to another.
    if format is None:
        raise BadInput(f"Say what kind of server that is, with --format {' or '.join(SERVICES)}.")
    service = SERVICES[limits.checked_choice(format, "kind of server", SERVICES)]
    if is_ambient := token is None:
        token = os.environ.get(service.token_variable) or None
    if not isinstance(token, str | None):
        raise BadInput("The token must be text.")
    with closing(Server(url, token and token.strip(), service.settings)) as server:
        if server.is_exposed and is_ambient:
            raise BadInput(
                f"The token in {service.token_variable} would travel unencrypted to {server.base}. "
                f"Use https, or send it anyway with --token-env {service.token_variable} (token=)."
            )
        if server.is_exposed:
            log.warning("The token travels unencrypted to %s. Prefer https.", server.base)
        try:
            yield service, server
        except MemkernelError:
            raise
        except WRONG_SHAPE:
            raise server.unexpected(f"a reply that is not {service.name}'s") from None
