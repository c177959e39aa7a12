"""What is installed, what answers, and what is wrong."""

import json
import os
import platform
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import memkernel
from memkernel.agents.hooks import EVENTS, HOST
from memkernel.agents.settings import Settings
from memkernel.agents.setup.hosts import HOSTS
from memkernel.agents.setup.installing import wanted_for
from memkernel.agents.state import WAITING, State
from memkernel.front import Memory
from memkernel.front.locations import is_default, store_location, store_path
from memkernel.model.addresses import is_url
from memkernel.model.errors import MemkernelError
from memkernel.model.views import Cells, Listing, Passage, View, counted

_ANSWER_SECONDS = 30
_RECENT_SECONDS = 7 * 86_400
_SERVER = "MCP server"


class Check(NamedTuple):
    # "ok", "note", "absent" or "wrong".
    result: str
    subject: str
    detail: str


class Diagnosis(Listing[Check]):
    frame_columns = Check._fields

    @property
    def wrong(self) -> list[Check]:
        return [check for check in self if check.result == "wrong"]

    def _row(self, item: Check) -> dict[str, Any]:
        return item._asdict()

    def view(self) -> View:
        rows: Cells = [
            [c.result.upper() if c.result == "wrong" else c.result, c.subject, Passage(c.detail)]
            for c in self
        ]
        fine = "Not set up" if all(c.result == "absent" for c in self) else "Nothing is wrong"
        headline = counted(len(self.wrong), "problem") if self.wrong else fine
        return View(headline, ["", "", ""], rows)


def diagnose(settings: Settings) -> Diagnosis:
    version = f"{memkernel.__version__}, on Python {platform.python_version()}"
    checks = [Check("ok", "memkernel", version), *_store(settings)]
    for host in HOSTS:
        checks += host_checks(host, settings, running=True)
    return Diagnosis(checks)


def _store(settings: Settings) -> Iterator[Check]:
    try:
        path = store_path(settings.store)
        if is_default(settings.store) and not path.exists():
            yield Check("absent", "store", f"{path} is made when it is first used.")
            return
        with replace(settings, create=False).open(background=False) as memory:
            yield from _contents(memory)
    except MemkernelError as error:
        yield Check("wrong", "store", str(error))


def _contents(memory: Memory) -> Iterator[Check]:
    status = memory.status()
    yield Check(
        "ok", "store", f"{status.path}, with {counted(sum(status.types.values()), 'record')}"
    )
    with memory._access.write():
        pass
    driver = memory._access.store.driver
    if driver.is_file and os.name == "posix" and driver.path.stat().st_mode & 0o077:
        yield Check("wrong", "store", "Other users can open its file. Run chmod 600 on it.")
    if status.erasure_pending and not driver.is_file:
        yield Check("note", "store", "Forgotten rows wait for the operator: memkernel team purge")
    elif status.erasure_pending:
        advice = "A forget has not cleaned its files yet. Close the programs that are reading it."
        yield Check("wrong", "store", advice)
    yield Check("ok", "scopes here", ", ".join(memory.agent("doctor")._access.bound))
    if status.obstacle:
        yield Check("note", "search", status.obstacle)
    else:
        yield Check("ok", "search", f"by keyword and {status.embedder}".removesuffix(" and None"))
    waiting = (
        (status.waiting, "passage", "embedded by `memkernel index`, or by a running server"),
        (len(memory.proposals()), "proposal", "decided; see `memkernel proposals`"),
        (
            status.statuses.get("quarantined", 0),
            "quarantined record",
            "read; see `memkernel audit`",
        ),
    )
    for count, noun, how in waiting:
        if count:
            yield Check("note", "waiting", f"{counted(count, noun)} to be {how}.")


def host_checks(host: str, settings: Settings, *, running: bool) -> Iterator[Check]:
    """With `running`, the commands that the host is set to run are tried."""
    title, again = HOSTS[host].title, f"Run: memkernel setup {host}"
    try:
        wanted = wanted_for(host, settings)
        texts = [(part, part.read()) for part in HOSTS[host].parts(wanted)]
        found = [(part, part.commands(text), part.switched_off(text)) for part, text in texts]
    except MemkernelError as error:
        yield Check("wrong", title, str(error).replace(" Nothing was changed.", ""))
        return
    if not any(commands for _, commands, _ in found):
        present = "installed" if HOSTS[host].is_installed else "not on the path"
        yield Check("absent", title, f"It is {present}, and not set up. {again}")
        return
    stores = set()
    for part, commands, off in found:
        if not commands:
            yield Check("wrong", title, f"{part.path} has no entry of memkernel's. {again}")
            continue
        where = f"{', '.join(commands)} in {part.path}{', but switched off there' * off}"
        yield Check("wrong" if off else "ok", title, where)
        needed = {f"{name} hook" for name, event in EVENTS.items() if event.answer}
        if _SERVER not in commands and (lacking := sorted(needed - commands.keys())):
            yield Check("wrong", title, f"It has no {lacking[0]}. {again}")
        for command, purpose in {tuple(own): name for name, own in commands.items()}.items():
            stores.add(store := _store_of(command))
            if fault := _fault(command, store):
                yield Check("wrong", title, f"{fault} {again}")
            elif running:
                yield _tried(title, purpose, command)
    for store in sorted(stores):
        if store != wanted.settings.store:
            yield Check("note", title, f"It uses another store than this command does: {store}")
        yield from _capture_checks(host, State(store_path(store)))


def _store_of(command: Sequence[str]) -> str:
    named = [value for flag, value in pairwise(command) if flag == "--store"]
    return store_location(named[-1] or None if named else None)


def _fault(command: Sequence[str], store: str) -> str | None:
    if not (command and shutil.which(command[0])):
        return f"Its program, {command[0] if command else 'which is not named'}, is missing."
    return None if is_url(store) or Path(store).exists() else f"Its store, {store}, is missing."


def _capture_checks(host: str, state: State) -> Iterator[Check]:
    title = HOSTS[host].title
    if host == HOST and (count := len(state.digests(WAITING))):
        waiting = f"{counted(count, 'transcript')} to be captured by the next hook."
        yield Check("note", title, waiting)
    if (at := state.number("failure", host, "at", 0)) > time.time() - _RECENT_SECONDS:
        cause, when = state.read("failure", host).get("error"), datetime.fromtimestamp(at)
        yield Check("note", title, f"It last failed at {when:%Y-%m-%d %H:%M}, with {cause}.")


def _tried(title: str, purpose: str, command: Sequence[str]) -> Check:
    """Read-only, and with no question asked, so that nothing counts as an agent's use."""
    name = "server" if purpose == _SERVER else "hook"
    started, command = time.monotonic(), [*command, "--read-only"]
    try:
        (_greet if name == "server" else _call)(command)
    except Exception:
        return Check(
            "wrong", title, f"Its {name} does not answer. To see why, run: {shlex.join(command)}"
        )
    return Check("ok", title, f"Its {name} answers in {time.monotonic() - started:.1f} s.")


def _call(command: Sequence[str]) -> None:
    event = json.dumps({"hook_event_name": "doctor"}).encode()
    subprocess.run(command, input=event, capture_output=True, timeout=_ANSWER_SECONDS, check=True)


def _greet(command: Sequence[str]) -> None:
    import anyio
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters, stdio_client

    async def greet() -> None:
        server = StdioServerParameters(
            command=command[0], args=[*command[1:]], env=dict(os.environ)
        )
        with anyio.fail_after(_ANSWER_SECONDS), Path(os.devnull).open("w") as silence:
            async with Client(stdio_client(server, silence)) as client:
                if (await client.call_tool("status")).is_error:
                    raise MemkernelError

    # On a thread of its own, since this one may be running an event loop.
    with start_blocking_portal() as portal:
        portal.call(greet)
