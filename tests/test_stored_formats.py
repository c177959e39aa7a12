"""A store written in each released format must open whole, and keep blocking what it forgot."""

import shutil

import pytest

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
