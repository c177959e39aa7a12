"""Who may reach the server's socket, and what its worker makes of bad messages."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from tests.support import eventually

CONFIG = """
from jupyter_server.auth import Authorizer

class ByHeader(Authorizer):
    def is_authorized(self, handler, user, action, resource):
        return action != handler.request.headers.get("Denied")

c.ServerApp.authorizer_class = ByHeader
c.ServerApp.jpserver_extensions = {"memkernel.server": True}
c.IdentityProvider.token = "sesame"
"""
TOKEN = {"Authorization": "token sesame"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "config.py").write_text(CONFIG)
    places = dict.fromkeys(("HOME", "XDG_DATA_HOME", "JUPYTER_DATA_DIR"), str(folder))
    start = [sys.executable, "-m", "jupyter_server", "--config=config.py", "--allow-root"]
    with (log := folder / "log").open("w") as errors:
        process = subprocess.Popen(
            [*start, "--ip=127.0.0.1", "--port=0"],
            cwd=folder,
            stderr=errors,
            env=os.environ | places,
        )
    with process:
        address = re.compile(r"http(://127.0.0.1:[1-9]\d*)")
        try:
            eventually(lambda: address.search(log.read_text()))
            yield f"ws{address.search(log.read_text())[1]}/memkernel/socket", folder
        finally:
            process.terminate()
    eventually(lambda: not list(folder.glob("memkernel/workspaces/*")))


def replies(url, headers, *messages):
    async def talk():
        socket, said = await websocket_connect(HTTPRequest(url, headers=headers)), []
        for message in messages:
            await socket.write_message(message if isinstance(message, str) else json.dumps(message))
            while isinstance(message, dict) and "id" in message:
                if "id" in (reply := json.loads(await socket.read_message())):
                    said.append(reply)
                    break
        socket.close()
        return said

    # On a thread, since Playwright leaves a loop running on this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, asyncio.wait_for(talk(), 60)).result()


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Authorization": "token wrong"},
        *(TOKEN | {"Denied": action} for action in ("read", "write", "execute")),
    ],
)
def test_a_request_without_the_right_gets_nothing(server, headers):
    with pytest.raises(HTTPClientError) as refusal:
        replies(server[0], headers)
    assert refusal.value.code == 403


def test_bad_messages_are_refused_and_no_text_is_logged(server):
    url, folder = server
    opening = {"path": "work.db", "create": True, "embedder": "none"}

    def call(method, kind="summary", **arguments):
        return {"id": "1", "view": kind, "kind": kind, "method": method, "arguments": arguments}

    said = replies(
        url,
        TOKEN,
        *("zqx {", "[]", "[" * 100_000, '{"answers": []}', '{"view": {}, "close": 1}'),
        call("recent", count=1),
        {"id": "1", "method": "open", "arguments": opening},
        call("remember", text="zqx\nis a word"),
        call("recent", count="zqx"),
        call("erased"),
        call("show", kind="zqx"),
        {"id": "1", "method": "zqx"},
        call("recent", count=1),
    )
    kinds = [reply.get("kind") for reply in said]
    assert kinds == ["BadInput", None, None, "TypeError", "BadInput", "BadInput", "KeyError", None]
    assert said[-1]["result"][0]["passage"]["pieces"] == ["zqx\nis a word"]
    assert "zqx" not in (folder / "log").read_text()
