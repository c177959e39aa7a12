"""The MCP server behind the SDK's own client, and transcripts as Claude Code writes them."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from memkernel.agents.server import Service
from memkernel.agents.settings import Settings


class Connection:
    """A client that a test can call without being asynchronous."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client
        # All that the model could have read.
        self.heard = []

    def reply(self, tool, arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        self.heard.append(result.model_dump_json(by_alias=True, exclude_unset=True))
        assert len(self.heard[-1].encode()) < 8_000
        return result.is_error, result.content[0].text

    def __call__(self, tool, **arguments):
        failed, text = self.reply(tool, arguments)
        assert not failed, text
        return text

    def refused(self, tool, **arguments):
        failed, text = self.reply(tool, arguments)
        assert failed, text
        return text

    def tools(self):
        return self.portal.call(self.client.list_tools).tools

    def brief(self):
        self.heard.append(
            self.portal.call(self.client.read_resource, "memkernel://brief").contents[0].text
        )
        return self.heard[-1]


@contextmanager
def connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Connection(portal, client)


def process(*arguments, program=("-m", "memkernel"), **variables):
    return StdioServerParameters(
        command=sys.executable,
        args=[*program, "mcp", *map(str, arguments)],
        env=os.environ | variables,
    )


def within(memory, **settings):
    """The same server without a process of its own, which takes a second to start."""
    return Service(memory, Settings(**settings), "bot").server()


def entries(text):
    return [json.loads(line) for line in text.split("\n") if line.startswith("{")]


def said(text):
    return [entry["text"] for entry in entries(text)]


class Transcript:
    def __init__(self, store, folder):
        self.store, self.folder, self.session = store, Path(folder), str(uuid4())
        self.path = Path.home() / ".claude" / "projects" / "-work" / f"{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def add(self, *texts, path=None, **fields):
        """A person's message and a reply, in turn."""
        with (path or self.path).open("a") as file:
            for number, text in enumerate(texts):
                role = ("user", "assistant")[number % 2]
                row = {"type": role, "uuid": str(uuid4()), "sessionId": self.session}
                row |= {"cwd": str(self.folder), "timestamp": datetime.now(UTC).isoformat()}
                print(
                    json.dumps(row | {"message": {"role": role, "content": text}} | fields),
                    file=file,
                )

    def interject(self, prompt, **fields):
        """A message sent while the agent works, as Claude Code 2.1.359 logs it."""
        queued = {"type": "queued_command", "prompt": prompt, "commandMode": "prompt"}
        row = {"type": "attachment", "uuid": str(uuid4()), "sessionId": self.session}
        row |= {"timestamp": datetime.now(UTC).isoformat(), "rendered": [{"content": prompt}]}
        with self.path.open("a") as file:
            print(json.dumps(row | {"attachment": queued | fields}), file=file)

    def event(self, name, **fields):
        facts = {"session_id": self.session, "transcript_path": str(self.path)}
        return json.dumps({"hook_event_name": name, "cwd": str(self.folder), **facts, **fields})

    def hook(self, name, *options, **fields):
        """What the hook adds to the model's context."""
        command = [sys.executable, "-m", "memkernel", "hook", "claude-code", "--store", self.store]
        event = self.event(name, **fields)
        done = subprocess.run([*command, *options], input=event, capture_output=True, text=True)
        self.complaint = done.stderr
        assert done.returncode == 0
        if not done.stdout:
            return ""
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == name
        return output["additionalContext"]
