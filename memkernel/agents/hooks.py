"""Claude Code's hooks. To answer another event, add it to EVENTS; setup installs what is there."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from memkernel.agents.settings import Settings
from memkernel.agents.state import WAITING, State
from memkernel.front.locations import store_path
from memkernel.model.errors import BadInput, EmbedderError, MemkernelError, StoreBusy
from memkernel.search.embedders import Embedder, choose_embedder

if TYPE_CHECKING:
    from memkernel.front import Agent, Memory
    from memkernel.search.hits import Hits

HOST = "claude-code"
# The host's own limit is longer, so that it never has to report one of our hooks.
DEADLINE_SECONDS = 6
_LOCK_WAIT_SECONDS = 0.1
_CAPTURE_SECONDS = 0.15
_INPUT_BYTES = 64 * 2**20
_QUERY_CHARACTERS = 2_000
_HITS = 8
_SHELL = "Bash"
_RECALLED_BYTES = 4_000

# The fields of the event's hookSpecificOutput, if there is anything to say.
Answer = Mapping[str, Any] | None


@dataclass
class Call:
    """One event. The store is opened when a handler first needs it."""

    payload: Mapping[str, Any]
    settings: Settings
    state: State
    with_model: bool

    def text(self, name: str) -> str:
        return value if isinstance(value := self.payload.get(name), str) else ""

    @cached_property
    def memory(self) -> Memory:
        # The folder in which the session began, wherever it has changed to since.
        folder = self.settings.folder or os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")
        embedder = choose_embedder(self.settings.embedder or "default") if self.with_model else None
        if embedder and embedder.local:
            threading.Thread(target=_load, args=[embedder], daemon=True).start()
        settings = replace(self.settings, folder=folder)
        return settings.open(background=False, lock_wait=_LOCK_WAIT_SECONDS, embedder=embedder)

    @cached_property
    def agent(self) -> Agent:
        return self.settings.agent(self.memory, HOST, "hook")

    def close(self) -> None:
        if "memory" in vars(self):
            self.memory.close()


def _load(embedder: Embedder) -> None:
    """On another core, while the store is opened. The recall meets and reports any fault."""
    with suppress(Exception):
        if embedder.ready():
            embedder.embed(["load"])


def _context(text: str) -> Answer:
    return {"additionalContext": text} if text else None


def _start(call: Call) -> Answer:
    from memkernel.agents import compaction, framing

    agent = call.agent
    compacted = call.text("source") == "compact"
    resumed = compaction.latest(agent, call.text("session_id")) if compacted else ""
    brief = framing.framed_brief(lambda budget: agent.brief(budget=budget))
    return _context("\n".join(filter(None, [brief, resumed])))


def _retry(call: Call) -> None:
    if call.state.digests(WAITING):
        _catch_up(call, None)


def _prompt(call: Call) -> Answer:
    from memkernel.agents import framing, privacy
    from memkernel.formats.claude_prompts import typed
    from memkernel.model.views import one_line

    # The host sends its own notices this way too, and does not always say so.
    prompt = "" if call.text("source") == "system" else typed(call.text("prompt"))
    session, shown = call.text("session_id"), ""
    query = one_line(privacy.without_private(framing.FRAME.sub("", prompt)), _QUERY_CHARACTERS)
    if not query:
        return None
    agent = call.agent
    if privacy.wish(prompt) or privacy.is_private(agent._access, HOST, session):
        agent._access = replace(agent._access, log_days=0)

    def deliver(hits: Hits) -> dict[str, str]:
        nonlocal shown
        if hits.weak:
            return {hit.id: "weak" for hit in hits}
        withheld = {hit.id: "session" for hit in hits if session and hit.session == session}
        entries = [entry for entry in framing.hit_entries(hits) if entry["id"] not in withheld]
        text, count = framing.framed(entries, _RECALLED_BYTES)
        shown = text if count else ""
        return withheld | {entry["id"]: "size" for entry in entries[count:]}

    try:
        agent._deliver(deliver, query, _HITS)
    except (EmbedderError, StoreBusy) as error:
        # A model's first use on a store is a write. Keywords need neither.
        call.state.note_failure(HOST, error)
        agent._deliver(deliver, query, _HITS, mode="keyword")
    return _context(shown)


def _capture(call: Call) -> None:
    if path := call.text("transcript_path"):
        transcript = Path(path).expanduser()
        # First, so that it is tried again however this process ends.
        call.state.write(WAITING, transcript)
        _catch_up(call, transcript)


def _finish_turn(call: Call) -> None:
    from memkernel.agents import commands

    _capture(call)
    if path := call.text("transcript_path"):
        session, access = call.text("session_id"), call.agent._access
        commands.learn(access, call.settings, call.state, session, Path(path).expanduser())


def _before_command(call: Call) -> Answer:
    given, session = call.payload.get("tool_input"), call.text("session_id")
    command = given.get("command") if isinstance(given, dict) else None
    if not (call.text("tool_name") == _SHELL and isinstance(command, str) and session):
        return None
    from memkernel.agents import commands

    reason = commands.objection(call.agent._access, call.settings, call.state, session, command)
    return {"permissionDecision": "deny", "permissionDecisionReason": reason} if reason else None


def _catch_up(call: Call, own: Path | None) -> None:
    from memkernel.agents.transcripts import Transcripts

    Transcripts(call.agent._access, call.settings, call.state, _CAPTURE_SECONDS).catch_up(own)


def _checkpoint(call: Call) -> None:
    from memkernel.agents import compaction

    _capture(call)
    compaction.save(call.agent, HOST, call.text("session_id"))


class Event(NamedTuple):
    # Gives what the host is told. It also runs for an agent that may only read.
    answer: Callable[[Call], Answer] | None = None
    # Writes to the store, once the answer is safe from whatever goes wrong in that.
    record: Callable[[Call], None] | None = None
    with_model: bool = False
    # For events about tools: the pattern of their names.
    matcher: str = ""


EVENTS = {
    "SessionStart": Event(_start, _retry),
    "UserPromptSubmit": Event(_prompt, with_model=True),
    "PreToolUse": Event(_before_command, matcher=_SHELL),
    "Stop": Event(record=_finish_turn),
    "PreCompact": Event(record=_checkpoint),
    "SessionEnd": Event(record=_finish_turn),
}


def _payload() -> Mapping[str, Any]:
    try:
        payload = json.loads(sys.stdin.buffer.read(_INPUT_BYTES).decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise BadInput("A hook reads its event as a JSON object of up to 64 MB on standard input.")
    return payload


def _dispatch(settings: Settings, state: State) -> None:
    payload, wire = _payload(), sys.stdout
    name = str(payload.get("hook_event_name"))
    if name not in EVENTS or (payload.get("agent_id") and not settings.subagents):
        return
    event = EVENTS[name]
    call = Call(payload, settings, state, event.with_model)
    with redirect_stdout(sys.stderr):
        try:
            if event.answer and (answer := event.answer(call)):
                output = {"hookSpecificOutput": {"hookEventName": name, **answer}}
                print(json.dumps(output), file=wire, flush=True)
            if event.record and not settings.read_only:
                event.record(call)
        finally:
            call.close()


def run(settings: Settings) -> NoReturn:
    """Answer the event on standard input. Whatever happens, the host sees a hook that succeeded."""
    state = None

    def report(error: BaseException) -> None:
        # Any other error's message could quote a memory.
        cause = str(error) if isinstance(error, MemkernelError) else type(error).__name__
        print(f"memkernel: the hook did not finish. {cause}", file=sys.stderr, flush=True)
        if state:
            state.note_failure(HOST, error)

    def give_up() -> None:
        report(TimeoutError())
        os._exit(0)

    watchdog = threading.Timer(DEADLINE_SECONDS, give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        _dispatch(settings, state := State(store_path(settings.store)))
    except Exception as error:
        report(error)
    # The store is closed, and unloading the rest would only keep the host waiting.
    os._exit(0)
