"""Writes the stores in this folder with the real packages. The memories are invented.

python make.py mem0        # needs mem0ai 2.2.1
python make.py langgraph   # needs langgraph-checkpoint-sqlite 3.2.0
python make.py mcp PATH    # PATH is dist/index.js of @modelcontextprotocol/server-memory
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zlib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent


def dump(database, name):
    with closing(sqlite3.connect(database)) as connection:
        (HERE / f"{name}.sql").write_text("\n".join(connection.iterdump()) + "\n")


def mem0(folder):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder}
    from mem0 import Memory

    # mem0 insists on building both API clients. Neither is called.
    unused = {"provider": "openai", "config": {"api_key": "unused"}}
    qdrant = {"path": f"{folder}/qdrant", "embedding_model_dims": 4}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": f"{folder}/history.db",
            "llm": unused,
            "embedder": unused,
        }
    )
    memory.embedding_model = SimpleNamespace(
        embed=lambda text, action=None: [*map(float, zlib.crc32(text.encode()).to_bytes(4))]
    )

    def add(text, **options):
        return memory.add(text, infer=False, **options)["results"][0]["id"]

    storage = add("Stores readings as CSV", user_id="ana", metadata={"project": "lanternfish"})
    locker = add("Locker word is marmalade", user_id="ana")
    add("潮高以米为单位", user_id="ana", agent_id="build", run_id="run-1")
    add("The jetty is shut", user_id="ana", expiration_date="2099-01-01")
    add("Likes rooibos", user_id="ben")
    memory.update(storage, "Stores readings as Parquet")
    memory.delete(locker)
    memory.db.save_messages([{"role": "user", "content": "Use Parquet."}], "user_id=ana")
    listed = memory.get_all(filters={"user_id": "ana"}, top_k=100)
    (HERE / "get_all.json").write_text(json.dumps(listed, indent=1) + "\n")
    dump(f"{folder}/history.db", "history.db")


def langgraph(folder):
    from langgraph.store.sqlite import SqliteStore

    with SqliteStore.from_conn_string(f"{folder}/store.db") as store:
        store.setup()
        store.put(("memories", "ana"), "units", {"content": "Wants feet"})
        store.put(("memories", "ana"), "units", {"content": "Wants metres", "sure": True})
        store.put(("memories", "ben"), "units", {"kind": "Memory", "content": {"content": "Ø7"}})
        store.put(("memories", "ana"), "locker", {"text": "marmalade"})
        store.delete(("memories", "ana"), "locker")
        store.put(("memories", "ana"), "jetty", {"text": "The jetty is shut"}, ttl=60)
        store.put(("settings",), "logger", {"interval_s": 360})
    dump(f"{folder}/store.db", "store.db")


def mcp(folder, script):
    def entity(name, *observations):
        return {"name": name, "entityType": "device", "observations": observations}

    def relation(start, end):
        return {"from": start, "to": end, "relationType": "reads from"}

    calls = {
        "create_entities": {
            "entities": [entity("Logger", "Solar", "marmalade"), entity("Gauge Ø7"), entity("Mast")]
        },
        "create_relations": {
            "relations": [relation("Logger", "Gauge Ø7"), relation("Logger", "Mast")]
        },
        "add_observations": {
            "observations": [{"entityName": "Gauge Ø7", "contents": ["Reads high\u2028in storms"]}]
        },
        "delete_observations": {
            "deletions": [{"entityName": "Logger", "observations": ["marmalade"]}]
        },
        "delete_entities": {"entityNames": ["Mast"]},
    }
    file, pipe = Path(folder, "memory.jsonl"), subprocess.PIPE
    variables = os.environ | {"MEMORY_FILE_PATH": str(file)}
    with subprocess.Popen(["node", script], stdin=pipe, stdout=pipe, env=variables) as server:

        def send(method, **message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method} | message).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()
            if "id" in message:
                assert not json.loads(server.stdout.readline())["result"].get("isError")

        client = {"name": "make.py", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        send("initialize", id=0, params=hello)
        send("notifications/initialized")
        for number, (name, arguments) in enumerate(calls.items(), 1):
            send("tools/call", id=number, params={"name": name, "arguments": arguments})
    (HERE / "memory.jsonl").write_bytes(file.read_bytes())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"mem0": mem0, "langgraph": langgraph, "mcp": mcp}[sys.argv[1]](scratch, *sys.argv[2:])
