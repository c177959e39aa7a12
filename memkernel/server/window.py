"""One browser window's conversation: its store, its views, and what is asked of it in turn."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import memkernel
from memkernel.front import Memory
from memkernel.model.addresses import has_password, is_url
from memkernel.model.errors import BadInput
from memkernel.model.stylesheet import STYLESHEET
from memkernel.panels import watching
from memkernel.panels.panel import Json, Panel, answered
from memkernel.server import templates, views

_MOST_VIEWS = 100
_OPTION_ADVICE = re.compile(
    r", or [^.,]* with overwrite=True \(--\w+\)| with create=True \(--\w+\)"
)


def _without_code(reply: Json) -> Json:
    """An error's advice to pass an option means nothing to one who only clicks."""
    return reply | {"error": _OPTION_ADVICE.sub("", reply["error"])} if "error" in reply else reply


class Stores:
    """Windows on one store share it. It stays open while anything works on it."""

    def __init__(self) -> None:
        self._open: WeakValueDictionary[tuple[str, str], Memory] = WeakValueDictionary()
        self._lock = threading.Lock()
        # Held so that reloading the page does not load the index again.
        self._latest: Memory | None = None

    def open(self, path: str, create: bool, embedder: str) -> Memory:
        if has_password(path):
            raise BadInput("JupyterLab would save that password. Put it in ~/.pgpass instead.")
        with self._lock:
            # Opening it anew reports a file that has been deleted or damaged since.
            memory = memkernel.open(path.strip() or None, create=create, embedder=embedder)
            memory._access = replace(memory._access, cleans_histories=True)
            self._latest = self._open.setdefault((_identity(memory), embedder), memory)
            if self._latest is not memory:
                memory.close()
            return self._latest


def _identity(memory: Memory) -> str:
    """Another file may have taken the same path."""
    driver = memory._access.store.driver
    return f"{driver.location} {driver.is_file and driver.path.stat().st_ino}"


class _View:
    """Its calls are answered in order, on a thread of its own, so a slow one holds up no other."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "memkernel-view")
        self.panel: Panel | None = None

    def answer(self, memory: Memory | None, call: Json) -> Json:
        def start() -> None:
            if memory is None:
                raise BadInput("No store is open. Choose one.")
            self.panel = self.panel or views.panel_for(
                memory, call["kind"], call.get("options", {})
            )

        started = answered(start, "Opening a view")
        if self.panel is None:
            return started
        return self.panel.answer(call.get("method"), call.get("arguments", {}))


class Window:
    def __init__(self, stores: Stores, send: Callable[[Json], None]) -> None:
        self._stores, self._send = stores, send
        # The store, and the part of it that the views show.
        self._whole: Memory | None = None
        self._memory: Memory | None = None
        self._views: dict[str, _View] = {}
        self._thread = ThreadPoolExecutor(1, "memkernel-window")
        self._questions = count()
        self._waiting: dict[object, Future[Json]] = {}

    @property
    def store(self) -> str | None:
        return None if self._memory is None else self._memory.path

    def receive(self, message: Json) -> None:
        if "answers" in message:
            if waiting := self._waiting.pop(str(message["answers"]), None):
                waiting.set_result(message)
        elif "view" not in message:
            self._reply(self._thread, message, lambda: self._answer(message))
        elif message.get("close"):
            if view := self._views.pop(str(message["view"]), None):
                view.thread.shutdown(wait=False)
        elif (name := str(message["view"])) in self._views or len(self._views) < _MOST_VIEWS:
            own, memory = self._views.setdefault(name, _View()), self._memory
            self._reply(own.thread, message, lambda: own.answer(memory, message))
        else:
            self._send({"id": message.get("id"), "error": "Too many views. Reload the page."})

    def _reply(self, thread: ThreadPoolExecutor, call: Json, answer: Callable[[], Json]) -> None:
        id_ = call.get("id")
        thread.submit(lambda: self._send({"id": id_, **_without_code(answer())}))

    def _answer(self, call: Json) -> Json:
        methods: dict[str, Callable[..., Any]] = {
            "open": self._open,
            "place": lambda: None if self._memory is None else Panel(self._memory).place(),
            "preload": lambda: views.preload(self._memory),
            "playbooks": templates.listing,
            "playbook": templates.filled,
        }
        return answered(lambda: methods[call["method"]](**call["arguments"]), "A window's call")

    def _open(self, path: str, create: bool, embedder: str, space: str | None = None) -> Json:
        """Without a space it is the user's own, whose searches cover the others too."""
        whole = self._stores.open(path, create, embedder)
        memory = whole.space(space) if space else whole
        # Nothing may fail after the switch, or the window would act on a space it does not show.
        place = Panel(memory).place()
        self._unwatch()
        self._whole, self._memory = whole, memory
        watching.watch(memory._access, self)
        url = urlsplit(memory.path) if is_url(memory.path) else None
        return {
            "path": memory.path,
            "name": (url.path.strip("/") or url.netloc) if url else Path(memory.path).name,
            "place": place,
            "stylesheet": STYLESHEET,
        }

    def _unwatch(self) -> None:
        if self._memory is not None:
            watching.unwatch(self._memory._access, self)

    def store_changed(self, *, erased: bool) -> None:
        if erased:
            for view in list(self._views.values()):
                if view.panel:
                    view.panel.erased()
        self._send({"changed": True, "erased": erased})

    def ask(self, method: str, arguments: Json, seconds: float) -> Json:
        """The window's reply. Raises TimeoutError if there is none."""
        number = str(next(self._questions))
        self._waiting[number] = reply = Future[Json]()
        self._send({"asks": number, "method": method, "arguments": arguments})
        try:
            return reply.result(seconds)
        finally:
            self._waiting.pop(number, None)

    def close(self) -> None:
        self._thread.submit(self._unwatch)
        for thread in (self._thread, *(view.thread for view in self._views.values())):
            thread.shutdown(wait=False)
