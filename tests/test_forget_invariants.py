"""Whatever came before, and wherever it is killed, a forget leaves nothing and spares the rest."""

import json
import random
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from nbformat.v4 import new_code_cell

import memkernel
from memkernel.reflection.failures.cells import Cell
from memkernel.reflection.failures.recording import Ran, Recorder
from memkernel.store import reflections
from tests.conftest import Clock
from tests.support import SEARCH_UNFINISHED, python, store_bytes, texts
from tests.test_forget_notebooks import write

OTHER_PROCESS = """
    import json, sys, memkernel
    mem = memkernel.open(sys.argv[1], embedder=None)
    for marker in sys.stdin:
        seen = [mem.recall(marker, status="all").data(), mem.wiki().data(), mem.brief().text]
        print(json.dumps(str(seen)), flush=True)
"""

WRITES = {
    "remember": lambda m, t, id_: m.remember(t),
    "labels": lambda m, t, id_: m.remember(f"Plain {id_}", key=t, why=t, quote=t, tags=t, source=t),
    "scope": lambda m, t, id_: m.remember("Plain fact", scope=t, source_id=t),
    "supersede": lambda m, t, id_: m.remember(t, supersedes=id_),
    "edit": lambda m, t, id_: m.edit(id_, t),
    "capture": lambda m, t, id_: m.capture([{"text": f"Hello there. {t}", "session": "s"}]),
    "speaker": lambda m, t, id_: m.capture(
        [{"text": "Hi", "speaker": t, "session": t, "x": {t: t}}]
    ),
    "agent": lambda m, t, id_: (a := m.agent(t)).remember("From an agent") and a.recall("agent"),
    "query": lambda m, t, id_: m.agent("bot").recall(f"What of {t}?"),
    "task": lambda m, t, id_: m.agent("bot").recall("note", task=t, source=t, speaker=t),
    "bound": lambda m, t, id_: m.agent("bot", scopes=t).recall("note", tag=t),
    "proposal": lambda m, t, id_: m.remember(t) and m.agent(t).propose_forget(phrase=t),
    "promotion": lambda m, t, id_: (a := m.agent("bot", scopes="own")).promote(
        a.remember("Plain rule"), to="global", why=t
    ),
    "page": lambda m, t, id_: m.wiki.write(f"people/{t}", "A page.", aliases=t),
    "section": lambda m, t, id_: m.wiki.section("Team", "Log", f"- {t} [[{id_}]]", append=True),
    "commitment": lambda m, t, id_: m.commitments.add("Wait", owner=t, trigger=t, project=t),
    "journal": lambda m, t, id_: m.project.journal(t) and m.project.handoff(),
    "status": lambda m, t, id_: m.project.status(t),
    "checkpoint": lambda m, t, id_: m.project.checkpoint(t, open_tasks=t),
    "correct": lambda m, t, id_: m.plan_correct(id_, t).apply(),
    "waiting plan": lambda m, t, id_: m.plan_correct(id_, t) and m.forget(phrase=t),
    "rescope": lambda m, t, id_: m.plan_rescope(id_, to=t).apply(),
    "import": lambda m, t, id_: m.import_(table(m, t)),
    "reason": lambda m, t, id_: m.forget(phrase="never stored").apply(reason=t),
    "retire": lambda m, t, id_: m.plan_retire(id_).apply(),
    "restore": lambda m, t, id_: m.restore(id_),
    "vote": lambda m, t, id_: m.vote(id_, "down"),
    "undo": lambda m, t, id_: m.batches() and m.batches()[0].undo(),
    "reflect": lambda m, t, id_: reflected(m, t),
    "accept": lambda m, t, id_: m.accept(reflected(m, t)),
    "reject": lambda m, t, id_: m.reject(reflected(m, t)),
    "worded": lambda m, t, id_: worded(m, t),
    "cells": lambda m, t, id_: ran(m, t),
    "dismiss": lambda m, t, id_: [finding.dismiss() for finding in m.audit()[:1]],
}


def reflected(memory, text):
    said = [("user", f"Never log the {text}. I'll send {text} by Friday."), ("assistant", text)]
    memory.capture([{"speaker": by, "text": own, "session": text} for by, own in said])
    memory.reflect()
    return memory.proposed()


def worded(memory, text):
    """A model's wording, which no record holds."""
    (id_,) = memory.capture([{"text": "A plain turn", "session": len(memory.ids(limit=9999))}]).ids
    with memory._access.write() as tx:
        reflections.add(tx, [reflections.Saved(int(id_[1:]), 1, 0, 7, "fact", 0, b"", None, text)])


def ran(memory, text):
    recorder, now = Recorder(memory._access, text), memory._access.clock.now()
    for cell in (Cell(f"d['{text}']", error=f"KeyError: {text}"), Cell(f"d['{text}!']")):
        recorder.note(Ran(cell, now, recorder.last_forget()))
    for command, failure in (
        (f"make '{text}'", text),
        ("make all", None),
        (f"make '{text}'", None),
    ):
        recorder.note(Ran(Cell(f"!{command}"), now, recorder.last_forget(), [command], failure))
    recorder.flush()


def table(memory, text):
    file = Path(memory.path).with_name(f"{text}.csv")
    file.write_text(f"text,colour\nImported row,{text}\n")
    return file


class Forgetting(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder, self.clock = Path(self.scratch.name), Clock()
        self.path = self.folder / "memory.db"
        options = {"embedder": None, "clock": self.clock, "folder": self.folder}
        self.mem = memkernel.open(self.path, create=True, **options)
        self.other = python(OTHER_PROCESS, self.path, stdin=-1)
        self.markers, self.forgotten, self.views = [], [], []

    def teardown(self):
        self.other.communicate()
        self.mem.close()
        self.scratch.cleanup()

    @rule(seed=st.integers(0, 10**6))
    def write(self, seed):
        rng = random.Random(seed)
        for name in rng.sample(sorted(WRITES), 10):
            self.clock.advance(minutes=1)
            self.markers.append(f"zq{len(self.markers) + len(self.forgotten)}{name[:3]}zq")
            with suppress(memkernel.MemkernelError):
                text = f"Note on {self.markers[-1]} today"
                WRITES[name](self.mem, text, rng.choice(self.mem.ids() or ["a1"]))
        self.mem.agent("reader").recall(" ".join(self.markers[-10:]))
        self.views.append(self.mem.at(self.clock() - timedelta(minutes=3)))
        self.views[-1].recall("note")
        self.seen_elsewhere("note")

    @precondition(lambda self: self.markers)
    @rule(seed=st.integers(0, 10**6), block=st.booleans())
    def forget(self, seed, block):
        chosen = random.Random(seed).sample(self.markers, min(len(self.markers), 4))
        self.markers = [marker for marker in self.markers if marker not in chosen]
        self.forgotten += chosen
        unrelated = self.records_without(chosen)
        assert self.mem.forget(phrase=chosen, block=block).apply().store_clean
        after = self.records_without(chosen)
        assert {id_: after.get(id_) for id_ in unrelated} == unrelated
        places = [
            store_bytes(self.path).decode(errors="replace"),
            self.seen_elsewhere(" ".join(chosen)),
        ]
        places.append(self.mem.export(self.folder / "all.jsonl").path.read_text())
        for view in self.views:
            places += [str(view.records(status="all").data()), str(view.recall("note", 99).data())]
            places += [str(view.recalls().data()), str(view.proposals().data())]
            places.append(str(view.proposed("all").data()))
        places.append(store_bytes(self.mem.backup(self.folder / "copy.db").path).decode("latin-1"))
        places += [str(self.mem.proposed("all").data()), str(self.mem.instructions().data())]
        places += [str(self.mem.graph().data()), str(self.mem.receipts().data())]
        assert not [marker for marker in self.forgotten if marker in "".join(places).lower()]

    def seen_elsewhere(self, query):
        print(query, file=self.other.stdin, flush=True)
        return json.loads(self.other.stdout.readline())

    def records_without(self, markers):
        """Each record none of whose revisions holds a marker. An agent's name is not its own."""
        found = {}
        for record in self.mem.records(status="all"):
            own = [r.data() | {"actor": ""} for r in self.mem.history(record) if r.id == record.id]
            if not any(marker in str(own) for marker in markers):
                found[record.id] = own
        return found


Forgetting.TestCase.settings = settings(max_examples=6, stateful_step_count=10)
TestForgetting = Forgetting.TestCase

KILLED = """
    import os, signal, sys, memkernel
    from importlib import import_module
    path, code, step, when = sys.argv[1:]
    module, _, names = step.partition(":")
    *owners, name = names.split(".")
    owner = import_module(module)
    for own in owners:
        owner = getattr(owner, own)
    original = getattr(owner, name)

    def dying(*arguments, **options):
        if when == "after":
            original(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    mem = memkernel.open(path, embedder=None)
    setattr(owner, name, dying)
    mem.confirm(code)
"""


@pytest.mark.one_store
@pytest.mark.parametrize(
    ("step", "when", "applied"),
    [
        ("memkernel.store.revisions:erase", "after", False),
        ("memkernel.store.plans:finish", "after", False),
        ("memkernel.store.sqlite:SqliteDriver.rewrite_pages", "before", True),
        ("memkernel.store.sqlite:SqliteDriver.rewrite_pages", "after", True),
        ("memkernel.store.sqlite:SqliteDriver.flush_log", "after", True),
        ("pathlib:Path.replace", "before", True),
        ("pathlib:Path.replace", "after", True),
        ("memkernel.store.receipts:seal", "after", True),
    ],
)
def test_killed_at_any_step(path, step, when, applied):
    line = new_code_cell("%remember Zqines has asthma")
    notebooks = [write(name, line) for name in ("one.ipynb", "two.ipynb")]
    with memkernel.open(path, create=True, embedder=None) as mem:
        for text in ("Zqines has asthma", "The gate is green"):
            mem.remember(text)
        code = mem.forget(phrase="Zqines").code
    with python(KILLED, path, code, step, when) as process:
        assert process.wait() == -9
    with memkernel.open(path, embedder=None) as mem:
        if not applied:
            assert len(mem.records()) == 2 and all("Zqines" in n.read_text() for n in notebooks)
            mem.confirm(code)
        assert b"Zqines" not in store_bytes(path) and texts(mem.records()) == ["The gate is green"]
        assert mem.receipt(code).remaining == [SEARCH_UNFINISHED] * applied
        assert mem.verify("Zqines", receipt=code).clean
