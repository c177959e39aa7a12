"""Whatever was done to a store, its exports are exact and nothing forgotten returns."""

import json
import os
import random
import subprocess
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest

from memkernel import MemkernelError
from memkernel.model.errors import BadInput
from memkernel.verification.needles import Needles
from tests.support import store_bytes, texts


class Story:
    """Random work on a store. Every marker is a word that one step wrote."""

    def __init__(self, mem, clock, seed):
        self.mem, self.clock, self.rng = mem, clock, random.Random(seed)
        self.markers, self.forgotten, self.copies = [], [], []

    def text(self):
        self.markers.append(f"zqzq{self.rng.random():.6f}x".replace(".", ""))
        return f"Plain words {len(self.markers)} here. Then {self.markers[-1]} [[{self.any_id()}]]."

    def any_id(self):
        return self.rng.choice(self.mem.ids() or ["a1"])

    def forget(self):
        if self.markers:
            marker = self.markers.pop(self.rng.randrange(len(self.markers)))
            self.mem.forget(phrase=marker, block=self.rng.random() < 0.5).apply()
            self.forgotten.append(marker)

    def copy(self):
        name = f"copy{len(self.copies)}{self.rng.choice(['.db', '.db', '.jsonl', '.csv', ''])}"
        (self.mem.backup if name.endswith(".db") else self.mem.export)(name)
        self.copies.append(name)

    def go_back(self):
        if self.copies and (name := self.rng.choice(self.copies)).endswith(".db"):
            self.mem.restore(name).apply()
        elif self.copies:
            self.mem.import_(name)

    def step(self):
        mem, rng = self.mem, self.rng
        self.clock.advance(minutes=1)
        edits = [
            lambda: mem.remember(self.text(), key=rng.choice(["k", None]), scope=rng.choice("ab")),
            lambda: mem.remember(self.text(), supersedes=self.any_id()),
            lambda: mem.edit(self.any_id(), self.text()),
            lambda: mem.capture([{"text": self.text(), "session": "s"}]),
            lambda: mem.wiki.write(rng.choice(["one", "two"]), self.text()),
            lambda: mem.commitments.add(self.text()),
            lambda: mem.plan_retire(self.any_id()).apply(),
            lambda: mem.restore(self.any_id()),
            lambda: mem.vote(self.any_id(), "up"),
            lambda: mem.batches() and mem.batches()[0].undo(),
            lambda: mem.forget(self.any_id()).apply(),
        ]
        if rng.random() < 0.4:
            rng.choice([self.forget, self.copy, self.copy, self.go_back, self.go_back])()
        else:
            with suppress(MemkernelError):
                rng.choice(edits)()


@pytest.mark.parametrize("seed", [0, 3, 22])
def test_a_random_story(mem, open_store, clock, tmp_path, seed):
    story = Story(mem, clock, seed)
    for _ in range(70):
        story.step()
    left = store_bytes(Path(mem.path))
    assert not [marker for marker in story.forgotten if marker.encode() in left]
    other = open_store(tmp_path / "other.db")
    other.import_(mem.export("first.jsonl"))
    assert other.export("second.jsonl").path.read_text() == Path("first.jsonl").read_text()
    assert mem.import_(mem.export("folder")).code is None
    plain = {record.id for record in mem.records() if "Plain words" in record.text}
    assert {hit.id for hit in mem.recall("plain words", 999)} == plain


@pytest.mark.one_store
@pytest.mark.parametrize("marks", ["\u0301\u0316", "\uff9e\u0301"])
def test_a_pile_of_accents_is_never_normalised_whole(mem, monkeypatch, marks):
    """That would take minutes, in an export or in the search that ends a forget."""
    normalize, lengths = unicodedata.normalize, []

    def measured(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    for name in ("unicodedata.normalize", "memkernel.formats.export.outline.normalize"):
        monkeypatch.setattr(name, measured)
    atom = mem.remember(f"Ines sings a{marks * 2_000} tune")
    mem.export("notes")
    assert mem.import_("notes").imported == 0 and mem.get(atom).text == atom.text
    assert Needles(["tune"]).found_in(atom.text)
    assert max(lengths) < 1_000


@pytest.mark.parametrize("never", ["9999-12-31", "9999-12-31T23:59:59-08:00"])
def test_the_last_day_of_the_calendar_can_be_shown_and_exported(open_store, tmp_path, never):
    mem = open_store(zone="Pacific/Kiritimati")
    mem.remember("Ines likes green tea", at="0001-01-01", expires=never)
    Path("tasks.csv").write_text(f"task,due\nSend the sheet,{never}\n")
    Path("tasks.md").write_text("- [ ] Paint the jetty 📅 9999-12-31\n", encoding="utf-8")
    mem.import_("tasks.csv")
    mem.import_("tasks.md", format="obsidian")
    assert str(mem.commitments()).count("December 9999") == 2 and not mem.commitments.due()
    mem.export("first.jsonl")
    other = open_store(tmp_path / "other.db", zone="America/Los_Angeles")
    other.import_("first.jsonl")
    other.export("second.jsonl")
    assert Path("first.jsonl").read_bytes() == Path("second.jsonl").read_bytes()
    assert "green tea" in str(other.recall("tea")) and len(other.records().df) == len(mem.records())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a folder")
def test_names_that_are_not_unicode_can_be_stored(open_store):
    (folder := Path(os.fsdecode(b"caf\xe9"))).mkdir()
    mem = open_store(folder=folder)
    assert mem.remember("Ines likes green tea", scope="project").scope.endswith("caf\ufffd")
    subprocess.run(["git", "init", "-q", folder], check=True)
    assert texts(open_store(folder=folder).agent("scout").recall("tea")) == ["Ines likes green tea"]
    assert mem.wiki.write("Menu \ud83d", "Tea").title == "Menu \ufffd"


def test_an_extra_field_may_be_nested_as_deep_as_the_limit(mem):
    deepest = json.loads("[" * 50 + "1" + "]" * 50)
    mem.capture([{"text": "Hello", "tree": deepest}])
    assert mem.records()[0].extra == {"tree": deepest}
    with pytest.raises(BadInput, match="over 50 levels"):
        mem.capture([{"text": "Goodbye", "tree": [deepest]}])
