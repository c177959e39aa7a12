import json
import os
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import memkernel
from memkernel.model.errors import BadInput, EmbedderError
from memkernel.search import onnx
from memkernel.search.embedders import DEFAULT_MODEL
from memkernel.search.weights import WITH_MODEL
from tests.support import chatter, eventually, output_of, query, store_bytes, texts, word_embedder


def test_without_the_model_recall_uses_keywords_and_says_so_once(path, tmp_path):
    code = """
        import logging, sys, memkernel
        logging.basicConfig(stream=sys.stdout, format="%(message)s")
        memory = memkernel.open(sys.argv[1], create=True)
        memory.remember("We chose Parquet")
        for _ in range(3):
            hits = memory.recall("parquet")
        print(hits[0].text, hits.mode)
        try:
            memory.index()
        except memkernel.MemkernelError as error:
            print(error)
    """
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    notice, result, error = output_of(code, path, env=offline).splitlines()
    assert "by keyword alone" in notice and result == "We chose Parquet keyword"
    assert "Could not download" in error


def test_with_no_network_a_download_is_tried_once(tmp_path):
    code = """
        import sys
        tries = []
        sys.addaudithook(lambda event, _: event == "socket.connect" and tries.append(event))
        import memkernel
        try:
            memkernel.open("new.db", create=True, background=False).index()
        except memkernel.MemkernelError as error:
            print(len(tries), error)
    """
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "no_proxy": "*"}
        said = output_of(code, env=os.environ | hub | {"HF_HUB_CACHE": str(tmp_path / "empty")})
    assert said.startswith("1 Could not download")


def test_a_cached_model_makes_no_request_and_no_telemetry(path):
    code = """
        import os, sys
        requests = ("socket.connect", "socket.getaddrinfo")
        sys.addaudithook(lambda event, _: event in requests and os._exit(1))
        import memkernel
        memory = memkernel.open(sys.argv[1], create=True)
        memory.capture(f"note {n}" for n in range(40))
        memory.index()
        print(memory.recall("note", deep=True).mode, os.environ["ORT_DISABLE_TELEMETRY"])
    """
    unset = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert output_of(code, path, env=unset) == "keyword and meaning 1"


def test_a_large_write_is_found_at_once_and_embedded_in_the_background(open_store, model):
    memory = open_store(embedder=model, background=True)
    memory.capture([*chatter(100), "the zqcanary sings"])
    assert memory.recall("zqcanary")[0].text == "the zqcanary sings"
    eventually(lambda: memory.status().waiting == 0)
    assert memory.recall("zqcanary").mode == "keyword and meaning"


@pytest.mark.parametrize("large", [False, True])
def test_a_small_write_is_found_by_meaning_at_once(open_store, model, monkeypatch, large):
    monkeypatch.setattr("memkernel.search.recall._WAITS_UP_TO_ROWS", 0 if large else 1000)
    memory = open_store(embedder=model, background=True)
    memory.recall("nothing yet")
    for n in range(200):
        memory.remember(f"Invoice {n} is paid")
    memory.remember("The cat sleeps on the sofa")
    assert memory.recall("where does our pet rest?")[0].text == "The cat sleeps on the sofa"
    memory.remember("Written just before closing")
    memory.close()
    assert open_store(embedder=model).status().waiting == 0


def test_vectors_of_different_models_are_never_mixed(open_store, caplog):
    first = open_store(embedder=word_embedder(seed=1, dimensions=8))
    first.capture(chatter(30))
    first.index()
    query = chatter(30)[7]["text"]
    expected = first.recall(query).data()
    for seed, dimensions in ((2, 8), (3, 16)):
        caplog.clear()
        other = open_store(embedder=word_embedder(seed, dimensions), background=True)
        hits = other.recall(query)
        assert (hits.mode, hits[0].text) == ("keyword", query)
        (notice,) = caplog.messages
        assert (
            "(8 dimensions)" in notice and f"({dimensions} dimensions), gives different" in notice
        )
    assert other.index() == 30
    assert other.recall(query).mode == "keyword and meaning"
    assert first.recall(query).data() == expected


def test_embedding_resumes_after_an_interruption(open_store):
    seen, limit = [], 150
    embed = word_embedder()

    def flaky(batch):
        if len(seen) > limit:
            raise KeyboardInterrupt
        seen.extend(batch)
        return embed(batch)

    memory = open_store(embedder=flaky)
    memory.capture(chatter(300))
    with pytest.raises(KeyboardInterrupt):
        memory.index()
    limit = 1000
    again = open_store(embedder=flaky)
    waiting = again.status().waiting
    assert f"{waiting} passages are not embedded yet" in repr(again.recall("anything"))
    assert 0 < waiting < 300 and again.index() == waiting
    assert seen.count(chatter(300)[0]["text"]) == 1


def test_a_record_forgotten_while_it_is_embedded_gets_no_vector(open_store, mem, path):
    mem.remember("Locker code is zqcanary")
    embed = word_embedder()

    def racing(batch):
        if "Locker code is zqcanary" in batch:
            mem.forget(phrase="zqcanary").apply()
        return embed(batch)

    open_store(embedder=racing).index()
    assert query(path, "SELECT count(*) FROM vectors") == [(0,)]


def test_a_model_can_come_from_a_folder(open_store, tmp_path):
    cached, folder = onnx.cached_folder(DEFAULT_MODEL), tmp_path / "mine"
    folder.mkdir()
    shutil.copy(cached / "tokenizer.json", folder)
    shutil.copy(onnx.weights_in(cached), folder / "model.onnx")
    memory = open_store(embedder="mine")
    memory.remember("The cat sleeps on the sofa")
    assert memory.status().embedder == "mine" and memory.recall("pet resting")
    (folder / "model.onnx").write_bytes(b"junk")
    broken = open_store(embedder=folder)
    assert broken.remember("A write needs no model").outcome == "stored"
    with pytest.raises(EmbedderError, match="cannot be loaded"):
        broken.index()
    with pytest.raises(BadInput, match="neither a folder"):
        open_store(embedder="./nowhere")


@pytest.mark.parametrize(
    "embed", [lambda batch: [0.5, 0.5], lambda batch: [[float("nan")]] * len(batch), lambda: None]
)
def test_a_faulty_function_is_named(open_store, embed):
    memory = open_store(embedder=embed)
    memory.remember("still stored")
    with pytest.raises(EmbedderError, match="<lambda>"):
        memory.index()


@pytest.fixture
def server():
    embed = word_embedder()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            started.seen.append((self.path, self.headers["Authorization"], body["model"]))
            usual = 200 if len(body["input"]) <= 32 else 413
            vectors = enumerate(embed(body["input"]))
            data = [{"index": n, "embedding": list(vector)} for n, vector in vectors]
            reply = json.dumps({"data": data[::-1], "echo": body["input"]}).encode()
            self.send_response(started.statuses.pop() if started.statuses else usual)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        def do_HEAD(self):
            """As the hub, for a file with nothing in it."""
            started.seen.append(str(self.headers["Authorization"]))
            self.send_response(200)
            for header in (("X-Repo-Commit", "a" * 40), ("ETag", "a"), ("Content-Length", "0")):
                self.send_header(*header)
            self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as started:
        started.seen, started.statuses = [], []
        started.url = f"http://127.0.0.1:{started.server_port}/v1"
        threading.Thread(target=started.serve_forever, args=[0.01]).start()
        yield started
        started.shutdown()


def test_an_endpoint_embeds_in_order_retries_and_hides_its_key(open_store, server, path):
    memory = open_store(embedder=memkernel.Endpoint(server.url, "tiny", api_key="zqkey"))
    memory.capture(turns := chatter(40))
    server.statuses = [503]
    assert memory.index() == 40
    hit = memory.recall(turns[3]["text"])[0]
    assert hit.text == turns[3]["text"] and hit.parts["meaning"] == pytest.approx(
        WITH_MODEL["meaning"]
    )
    assert set(server.seen) == {("/v1/embeddings", "Bearer zqkey", "tiny")}
    assert b"zqkey" not in store_bytes(path) and b"127.0.0.1" not in store_bytes(path)
    server.statuses = [401]
    with pytest.raises(EmbedderError, match="status 401") as error:
        memory.recall("zqquery")
    assert "zq" not in str(error.value)
    assert open_store(embedder=f"{server.url}#tiny").status().waiting == 0


def test_a_key_from_the_environment_does_not_travel_unencrypted_unasked(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "other.invalid")
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("MEMKERNEL_EMBEDDER_KEY", "zqkey")
    monkeypatch.setenv("MEMKERNEL_EMBEDDER", "http://named.invalid/v1#tiny")
    for url in (server.url, "http://named.invalid/v1"):
        memkernel.Endpoint(url, "tiny").embed(["text"])
    server.statuses = [401]
    with pytest.raises(EmbedderError, match="MEMKERNEL_EMBEDDER_KEY was not sent"):
        memkernel.Endpoint("http://far.invalid/v1", "tiny").embed(["text"])
    assert [key for _, key, _ in server.seen] == ["Bearer zqkey", "Bearer zqkey", None]


def test_a_local_endpoint_is_not_called_through_a_proxy(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "other.invalid")
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    memkernel.Endpoint(f"{server.url}?api-version=1", "tiny").embed(["near"])
    memkernel.Endpoint("http://far.invalid/v1/embeddings?api-version=1", "tiny").embed(["far"])
    assert [path for path, *_ in server.seen] == [
        "/v1/embeddings?api-version=1",
        "http://far.invalid/v1/embeddings?api-version=1",
    ]


@pytest.mark.one_store
@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("https_proxy", "gopher://me:zqword@127.0.0.1", "proxy"), ("SSL_CERT_FILE", "gone", "SSL_")],
)
def test_a_bad_proxy_or_certificate_file_is_named(mem, monkeypatch, variable, value, cause):
    monkeypatch.setenv("no_proxy", "other.invalid")
    monkeypatch.setenv(variable, value)
    with pytest.raises(EmbedderError, match=cause):
        memkernel.Endpoint("https://far.invalid/v1", "tiny").embed(["text"])
    with pytest.raises(memkernel.MemkernelError, match=cause) as error:
        mem.import_("https://far.invalid", format="instantkv")
    assert "zqword" not in str(error.value) and error.value.__context__ is None


@pytest.mark.parametrize(("name", "sent"), [(DEFAULT_MODEL, "None"), ("me/mine", "Bearer zqtoken")])
def test_the_hubs_login_is_not_sent_for_the_default_model(server, tmp_path, name, sent):
    code = """
        import contextlib, sys
        from memkernel.search.embedders import EmbedderError, choose_embedder
        with contextlib.suppress(EmbedderError):
            choose_embedder(sys.argv[1]).fetch()
    """
    hub = {"HF_ENDPOINT": server.url, "HF_TOKEN": "zqtoken", "HF_HUB_CACHE": str(tmp_path)}
    hub["HF_HUB_ETAG_TIMEOUT"] = str(10**10)  # Meant as no limit, and too long for a socket.
    output_of(code, name, env=os.environ | hub | {"no_proxy": "*"})
    assert len(server.seen) > 1 and set(server.seen) == {sent}


def test_an_endpoint_that_is_down_loses_no_write(open_store, monkeypatch):
    monkeypatch.setattr("memkernel.search.routes._ATTEMPTS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        memory = open_store(embedder=f"http://127.0.0.1:{unused.getsockname()[1]}/v1#tiny")
        memory.remember("We chose Parquet")
        with pytest.raises(EmbedderError, match="could not be reached"):
            memory.recall("parquet")
        assert texts(memory.recall("parquet", mode="keyword")) == ["We chose Parquet"]
        assert "could not be reached" in repr(memory)


def test_a_revision_that_a_forget_emptied_is_not_embedded(open_store):
    sent, words = [], word_embedder()
    mem = open_store(embedder=lambda batch: sent.extend(batch) or words(batch))
    for text in ("Zqines has asthma", "The kettle is in the hall"):
        mem.capture([{"text": text, "source_id": "1"}])
    mem.forget(phrase="Zqines").apply()
    mem.index()
    assert mem.history("t1")[0].text == "" and sent and all(sent)
