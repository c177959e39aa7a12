"""The HTTP client for a server that the user named."""

from __future__ import annotations

from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from memkernel.model.errors import MemkernelError

if TYPE_CHECKING:
    import httpx2

WORTH_RETRYING = (408, 429, 500, 502, 503, 504)


def is_local(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def client(url: httpx2.URL, failure: type[MemkernelError], **options: Any) -> httpx2.Client:
    """It follows no redirect, and shows no proxy what is meant for this machine."""
    import httpx2

    try:
        # httpx2 exempts no host from the environment's proxies, unless it is given a transport.
        direct = is_local(url.host)
        transport = httpx2.HTTPTransport(trust_env=url.scheme == "https") if direct else None
        return httpx2.Client(transport=transport, follow_redirects=False, **options)
    except OSError:
        problem = "The certificates cannot be read. Check SSL_CERT_FILE and SSL_CERT_DIR."
    except (ImportError, ValueError, httpx2.InvalidURL):
        problem = (
            "The proxy cannot be used. Check HTTPS_PROXY, HTTP_PROXY and ALL_PROXY; "
            "for a SOCKS proxy, install socksio."
        )
    # Raised out here, so that it has no context: httpx2's error can quote a proxy's password.
    raise failure(problem)
