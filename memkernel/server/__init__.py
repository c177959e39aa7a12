"""The Jupyter server's side of the JupyterLab extension.

The server only relays messages. A worker process opens the stores, so that no query holds up the
server, and so that the server's reading of a store's file cannot drop SQLite's locks on it.
"""

from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from memkernel.server.app import Memkernel

    return [{"module": __name__, "app": Memkernel}]
