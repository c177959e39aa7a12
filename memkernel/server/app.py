"""The server extension, and its one handler."""

import asyncio
import os
from contextlib import suppress
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import ws_authenticated
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from jupyter_server.extension.application import ExtensionApp
from tornado.web import HTTPError
from tornado.websocket import WebSocketClosedError, WebSocketHandler
from traitlets import Bool

from memkernel.model.addresses import without_password
from memkernel.server.relay import Relay

# A window sends whole notebooks, less their pictures, to be searched.
_MESSAGE_BYTES = 256 * 2**20


class Socket(WebSocketMixin, WebSocketHandler, JupyterHandler):
    """One browser window. Text travels in messages, and so reaches no URL and no log."""

    def initialize(self, relay: Relay) -> None:
        self._relay = relay

    @property
    def max_message_size(self) -> int:
        return _MESSAGE_BYTES

    @ws_authenticated
    async def get(self, *args: Any, **kwargs: Any) -> None:
        # It reads and writes any file that the server's user can, as a kernel does.
        for action in ("read", "write", "execute"):
            verdict = self.authorizer.is_authorized(self, self.current_user, action, "memkernel")
            if not await ensure_async(verdict):
                raise HTTPError(403)
        await super().get(*args, **kwargs)

    def open(self, *args: str, **kwargs: str) -> None:
        super().open(*args, **kwargs)
        self._relay.join(self)

    def on_message(self, message: str | bytes) -> None:
        self._relay.forward(self, message if isinstance(message, bytes) else message.encode())

    def on_close(self) -> None:
        self._relay.leave(self)

    def deliver(self, message: bytes) -> None:
        with suppress(WebSocketClosedError):
            # Taking its error keeps a window that closes meanwhile out of the log.
            self.write_message(message).add_done_callback(asyncio.Future.exception)


class Memkernel(ExtensionApp):
    name = "memkernel"

    show_sidebar = Bool(False, help="Open the Memory sidebar as JupyterLab starts.").tag(
        config=True
    )

    def initialize_handlers(self) -> None:
        assert self.serverapp
        self._relay = Relay(self.serverapp.root_dir)
        self.handlers = [(r"/memkernel/socket", Socket, {"relay": self._relay})]
        self.serverapp.web_app.settings.setdefault("page_config_data", {})["memkernel"] = {
            "store": without_password(os.environ.get("MEMKERNEL_STORE", "")),
            "showSidebar": self.show_sidebar,
        }

    async def stop_extension(self) -> None:
        self._relay.stop()
