"""Importing from, and deleting on, stand-ins for the two memory servers."""

import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from memkernel.cli import main
from memkernel.formats.live import servers
from memkernel.formats.live.servers import ServerError
from memkernel.model.errors import BadInput, NotFound, Stale
from tests.import_support import TOKEN, V3, InstantKV, saying, serving
from tests.support import store_bytes, texts

WHO = "?team_id=tides&agent_id=build&user_id=dev"


@pytest.fixture
def kv(monkeypatch):
    monkeypatch.setenv("INSTANTKV_APP_TOKEN", TOKEN)
    with serving(InstantKV()) as stand:
        yield stand


@pytest.fixture
def v3(monkeypatch):
    monkeypatch.setenv("TDAI_TOKEN", TOKEN)
    with serving(V3()) as stand:
        yield stand


def test_instantkv_is_paged_past_an_empty_page_and_retried(mem, kv, path):
    kv.mishaps = [503, None, 429, 500]
    report = mem.import_(kv.url, format="instantkv")
    assert (report.imported, report.skipped, len(kv.requests)) == (6, 1, 11)
    assert {record.file for record in mem.records()} == {kv.url}
    assert TOKEN.encode() not in store_bytes(path) + repr(report).encode()
    del kv.items[1]
    again = mem.import_(kv.url, format="instantkv")
    assert (again.imported, again.retired) == (0, 1)


def test_an_item_that_moves_to_a_page_already_read_is_not_missed(mem, kv):
    kv.mishaps = [None, None, lambda: kv.items.insert(0, kv.items.pop(3))]
    assert mem.import_(kv.url, format="instantkv").imported == 6


def test_a_slot_that_the_server_forgot_is_retired_whole(mem, kv):
    mem.import_(kv.url, format="instantkv")
    kv.items[0] = kv.items[4] | {"key": kv.items[0]["key"]}
    assert mem.import_(kv.url, format="instantkv").retired == 2


@pytest.mark.parametrize(
    ("mishaps", "message", "requests"),
    [([None, None, *[503] * 4], "503", 6), ([401], "Check the token", 1), ([302], "302", 1)],
)
def test_a_failing_server_stores_nothing_and_shows_no_token(mem, kv, mishaps, message, requests):
    kv.mishaps = list(mishaps)
    with pytest.raises(ServerError, match=message) as error:
        mem.import_(kv.url, format="instantkv")
    assert TOKEN not in str(error.value) and len(kv.requests) == requests
    assert not mem.records()


def test_a_server_that_is_down_endless_or_of_another_kind(mem, kv, monkeypatch):
    kv.route = lambda *request: (200, {"items": [], "next_cursor": "again"})
    with pytest.raises(ServerError, match="without end"):
        mem.import_(kv.url, format="instantkv")
    with pytest.raises(ServerError, match="not tencentdb's"):
        mem.import_(kv.url, format="tencentdb", token=TOKEN)
    monkeypatch.setattr(servers, "_FIRST_WAIT_SECONDS", 0)
    with serving(InstantKV()) as stopped:
        pass
    with pytest.raises(ServerError, match="cannot be reached"):
        mem.import_(stopped.url, format="instantkv")


def test_a_url_may_hold_no_secret(mem, kv):
    for url in (f"{kv.url}?token={TOKEN}", kv.url.replace("//", f"//ana:{TOKEN}@")):
        with pytest.raises(BadInput, match="Take out any password") as error:
            mem.import_(url, format="instantkv")
        assert TOKEN not in str(error.value)
    with pytest.raises(BadInput, match="what kind of server"):
        mem.import_(kv.url)
    with pytest.raises(BadInput, match="Copy it again"):
        mem.import_(kv.url, format="instantkv", token="a\nb")
    assert not kv.requests


def test_v3(mem, v3):
    with pytest.raises(BadInput, match="team_id=TEAM"):
        mem.import_(v3.url, format="tencentdb")
    mem.import_(v3.url + WHO, format="tencentdb")
    assert [r.type for r in mem.records()] == ["turn"] * 2 + ["atom"] * 4 + ["page"] * 2
    assert mem.records()[0].text == "Poll the gauges every six minutes from now on."
    assert [page.key for page in mem.records(type="page")] == ["scenarios/power", "persona"]


def test_v3_behind_a_gateway_misses_no_row_when_offsets_shift(mem, v3):
    rows = v3.rows["atomic"] = [{"id": f"m{n}", "content": f"Fact {n}"} for n in range(250)]
    v3.mishaps = [None, None, lambda: rows.pop(0)]
    mem.import_(f"{v3.url}/core", format="tencentdb")
    assert {a.source_id for a in mem.records(kind="fact")} == {f"m{n}" for n in range(1, 250)}


def test_deleting_on_instantkv(mem, kv, path):
    mem.import_(kv.url, format="instantkv")
    assert "holds nothing" in repr(mem.delete_upstream(kv.url, format="instantkv"))
    mem.retire(saying(mem, "parquet"), saying(mem, "morning"))
    mem.forget(phrase="six minutes").apply()
    plan = mem.delete_upstream(kv.url, format="instantkv")
    assert [(item.reason, item.text) for item in plan] == [
        ("forgotten", ""),
        ("retired", "csv · parquet"),
    ]
    assert len(kv.items) == 5 and b"interval" not in store_bytes(path)
    with pytest.raises(BadInput, match="delete-upstream --confirm"):
        mem.confirm(plan.code)
    with pytest.raises(BadInput, match="another URL"):
        mem.delete_upstream(f"{kv.url}?namespace=other", confirm=plan.code)
    deleted = plan.apply()
    assert deleted.complete and len(kv.items) == 3
    assert "interval" not in repr([plan.data(), deleted.data()])
    with pytest.raises(Stale, match="already applied"):
        plan.apply()


def test_a_plan_is_stale_once_either_side_changes(mem, kv):
    mem.import_(kv.url, format="instantkv")
    (jetty,) = mem.retire(saying(mem, "jetty"))
    plan = mem.delete_upstream(kv.url, format="instantkv")
    kv.items[3]["revision"] += 1
    with pytest.raises(Stale, match="on the server"):
        plan.apply()
    plan = mem.delete_upstream(kv.url, format="instantkv")
    mem.restore(jetty)
    with pytest.raises(Stale, match="here"):
        plan.apply()
    assert len(kv.items) == 5


def test_deleting_on_v3_takes_the_echo_too(mem, v3):
    url = v3.url + WHO
    mem.import_(url, format="tencentdb")
    with pytest.raises(NotFound, match="is a page"):
        mem.delete_upstream(url, mem.records(type="page"), format="tencentdb")
    deleted = mem.delete_upstream(url, mem.records(kind="constraint"), format="tencentdb").apply()
    assert deleted.complete and len(deleted) == 2
    assert "solar" not in json.dumps(v3.rows)
    assert mem.import_(url, format="tencentdb").retired == 2
    assert len(texts(mem.records())) == 6


def test_the_command_fails_if_reading_back_finds_it_still_there(v3, monkeypatch):
    def run(*words):
        return CliRunner().invoke(
            main, ["--store", "s.db", "--create", "--embedder", "none", *words]
        )

    monkeypatch.setenv("MINE", TOKEN)
    monkeypatch.delenv("TDAI_TOKEN")
    server = ["--token-env", "MINE", v3.url + WHO]
    assert run("import", "--format", "tencentdb", *server).exit_code == 0
    plan = run("delete-upstream", "--format", "tencentdb", "--id", "t1", "--json", *server)
    v3.ignores_deletes = True
    applied = run("delete-upstream", "--confirm", json.loads(plan.output)["code"], *server)
    assert applied.exit_code == 1 and "0 of 1 are gone" in applied.output


@pytest.mark.one_store
def test_a_token_goes_unencrypted_to_another_machine_only_if_it_is_given(mem, monkeypatch, caplog):
    as_if_remote = SimpleNamespace(is_local=lambda host: False, client=servers.web.client)
    monkeypatch.setattr(servers, "web", as_if_remote)
    monkeypatch.setenv("INSTANTKV_APP_TOKEN", TOKEN)
    with serving(InstantKV()) as server:
        with pytest.raises(BadInput, match="would travel unencrypted"):
            mem.import_(server.url, format="instantkv")
        mem.import_(server.url, format="instantkv", token=TOKEN)
    assert "travels unencrypted" in caplog.text
