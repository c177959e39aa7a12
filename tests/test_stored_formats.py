"""A store written in each released format must open whole, and keep blocking what it forgot."""

import json
import shutil

import pytest

from memkernel.model.addresses import is_url
from memkernel.model.errors import Blocked
from tests.support import ROOT


def test_format_1(open_store, tmp_path, model):
    shutil.copy(ROOT / "tests" / "data" / "format-1.sqlite", tmp_path / "old.db")
    memory = open_store(tmp_path / "old.db", create=False, embedder=model)
    assert [(r.id, r.status, r.text) for r in memory.records(status="all")] == [
        ("a1", "superseded", "We chose CSV"),
        ("a2", "current", "We chose Parquet"),
        ("t3", "current", "The gauge is on the north piling."),
    ]
    assert memory.status().waiting == 0
    assert memory.recall("which formats?")[0].parts.keys() >= {"words", "meaning", "votes"}
    assert memory.remember("we chose parquet", key="Storage format").outcome == "confirmed"
    for text in ("the locker code is 4471", "Ask JOSÉ NÚÑEZ", "小王下周来"):
        with pytest.raises(Blocked):
            memory.remember(text)
    assert memory.capture([{"text": "ok", "session": "s1", "source_id": "m2"}]).blocked == 1


@pytest.mark.one_store
def test_format_10(open_store, path, tmp_path, model):
    check_whole(open_store, path, tmp_path, model, 10, {})


def test_format_11(open_store, path, tmp_path, model):
    check_whole(open_store, path, tmp_path, model, 11, {"half_life": "30d"})


def check_whole(open_store, path, tmp_path, model, version, retrieval):
    """Both hold what format-10.jsonl does. A later version may say more of a record, never less."""
    shutil.copy(ROOT / "tests" / "data" / f"format-{version}.sqlite", tmp_path / "old.db")
    memory = open_store(path if is_url(path) else "old.db", create=False, embedder=model)
    if is_url(path):
        memory.move_in("old.db")
    files = (ROOT / "tests" / "data" / "format-10.jsonl", memory.export("now.jsonl").path)
    then, now = (list(map(json.loads, file.read_text().splitlines()[1:])) for file in files)
    assert [
        {name: new.get(name) for name in old} for old, new in zip(then, now, strict=True)
    ] == then
    assert memory.status().retrieval == retrieval
    assert memory.status().waiting == 0 and memory.recall("which formats?")[0].id == "a2"
    assert [copy.copy.text for copy in memory.promotions()] == ["We chose Parquet"]
    assert memory.recalls()[0].query == "which format?" and memory.proposals()[0].ids == ["a2"]
    assert [own.text for own in memory.proposed()] == ["I prefer metric units."]
    (receipt,) = memory.receipts()
    assert receipt.reason == "asked" and memory.verify("José Núñez", receipt=receipt).clean
    with pytest.raises(Blocked):
        memory.remember("Ask JOSÉ NÚÑEZ")
    memory.undo(next(batch for batch in memory.batches() if batch.action == "retire"))
    assert memory.recall("tea")[0].text == "Tea is at four"
