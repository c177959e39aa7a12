"""Sample stores for the import tests, and stand-ins for the two memory servers."""

import json
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from memkernel.model.links import links_of
from tests.support import ROOT, query

SAMPLES = ROOT / "tests" / "data" / "formats"
TOKEN = "zq-canary-7f3a"


def sample(name, to=None):
    """A copy of a folder of samples in the current folder, with its databases rebuilt."""
    folder = Path(shutil.copytree(SAMPLES / name, to or name)).resolve()
    for script in folder.rglob("*.db.sql"):
        with closing(sqlite3.connect(script.with_suffix(""))) as connection:
            connection.executescript(script.read_text(encoding="utf-8"))
    return folder


def write(path, content):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def saying(mem, words, **filters):
    (record,) = [r for r in mem.records(**{"status": "all"} | filters) if words in r.text]
    return record


def edges(mem):
    rows = query(
        mem.path, "SELECT from_id, type, to_id, weight FROM edges WHERE known_until ISNULL"
    )
    return sorted(rows)


def links(records):
    return [(r.title, link.type, link.target) for r in records for link in links_of(r)]


class Stand:
    """What a stand-in server holds, and what it was asked."""

    def __init__(self):
        self.requests = []
        # Each is a status, or a function to call, for one request before it is answered.
        self.mishaps = []
        self.ignores_deletes = False

    def answer(self, method, target, headers, body):
        self.requests.append((method, target))
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if isinstance(mishap, int):
            return mishap, {"error": {"message": f"quoting {headers['Authorization']}"}}
        if mishap:
            mishap()
        if headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"error": {"code": "unauthorized", "retryable": False}}
        return self.route(method, urlsplit(target), headers, body)


class InstantKV(Stand):
    def __init__(self):
        super().__init__()
        pages = sorted((SAMPLES / "instantkv").glob("memories-page-*.json"))
        self.items = [item for page in pages for item in json.loads(page.read_bytes())["items"]]

    def route(self, method, url, headers, body):
        base, _, key = url.path.partition("/memories")
        assert base == "/v1/namespaces/knowledge"
        if method == "DELETE":
            assert key.count("/") == 1
            (item,) = [item for item in self.items if item["key"] == unquote(key[1:])]
            if headers["If-Match"] != f'"{item["revision"]}"':
                return 409, {"error": {"code": "conflict", "retryable": False}}
            if not self.ignores_deletes:
                self.items.remove(item)
            return 200, {}
        # The first page is empty, as a scan that ran out of its budget can be.
        cursor = dict(parse_qsl(url.query)).get("cursor")
        start = json.loads(cursor)["a&b"] if cursor else None
        end = 0 if start is None else start + 2
        following = json.dumps({"a&b": end}) if end < len(self.items) else None
        return 200, {"items": self.items[start or 0 : end], "next_cursor": following, "scanned": 2}


class V3(Stand):
    def __init__(self):
        super().__init__()
        replies = SAMPLES / "tencentdb" / "http"
        self.rows = {
            kind: json.loads((replies / f"{kind}-query.json").read_bytes())["data"][field]
            for kind, field in (("atomic", "items"), ("conversation", "messages"))
        }

    def route(self, method, url, headers, body):
        assert method == "POST" and headers["x-tdai-service-id"]
        if not (url.path.startswith("/core/") or {"team_id", "agent_id", "user_id"} <= body.keys()):
            return 422, json.loads((SAMPLES / "tencentdb/http/error-422.json").read_bytes())
        return 200, {
            "code": 0,
            "request_id": "r",
            "data": self.data(*url.path.split("/")[-2:], body),
        }

    def data(self, kind, action, body):
        if kind == "core":
            return {"content": "Maintains tide loggers."}
        if kind == "scenario":
            entries = [{"path": "power.md"}, {"path": "folder/"}]
            return {"entries": entries} if action == "ls" else {"content": "Solar only."}
        rows = self.rows[kind]
        if action == "query":
            page = rows[body["offset"] :][: min(body["limit"], 100)]
            return {"items" if kind == "atomic" else "messages": page, "total": len(rows)}
        ids = [] if self.ignores_deletes else body["ids" if kind == "atomic" else "message_ids"]
        self.rows[kind] = [row for row in rows if row["id"] not in ids]
        return {"deleted_count": len(rows) - len(self.rows[kind])}


@contextmanager
def serving(stand):
    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            body = json.loads(sent or b"{}")
            status, reply = stand.answer(self.command, self.path, self.headers, body)
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_DELETE = handle_any

        def log_message(self, *message):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stand.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield stand
        finally:
            server.shutdown()
