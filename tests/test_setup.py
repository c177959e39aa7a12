"""Setting hosts up, and the doctor."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from memkernel.agents.hooks import EVENTS
from memkernel.agents.setup import installing, jsonc
from memkernel.agents.setup.hosts import HOSTS
from memkernel.cli import agents, main
from tests.agent_support import Transcript
from tests.support import output_of

FILES = {
    "claude-code": {
        ".claude.json": '{\n  "n": 3,\n  "mcpServers": {\n    "db": {"command": "db"}\n  }\n}',
        ".claude/settings.json": (
            '{\r\n\t"model": "é",\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n'
            '\t\t\t{"hooks": [{"type": "command", "command": "say done"}]}\r\n\t\t]\r\n\t}\r\n}\r\n'
        ),
    },
    "codex": {
        ".codex/config.toml": '# mine\nmodel = "o9"  # fast\n\n[mcp_servers.db]\ncommand = "db"\n'
    },
    "opencode": {
        ".config/opencode/opencode.jsonc": (
            '\ufeff// mine\n{\n  "mcp": {\n    /* ours */\n    "db": {"type": "local", '
            '"command": ["db", "http://x"]}, // the database\n  },\n}\n'
        )
    },
    "cursor": {".cursor/mcp.json": '{\n  "other": 1 // last\n}\n'},
}


def command(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def put(files):
    for name, text in files.items():
        (Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / name).write_bytes(text.encode())


def read(names):
    return {name: (Path.home() / name).read_bytes().decode() for name in names}


def backups():
    return sorted(Path.home().rglob("*.backup"))


@pytest.mark.parametrize("host", HOSTS)
def test_setup_keeps_the_rest_and_can_be_removed(host):
    put(files := FILES[host])
    assert host in agents._HOSTS and "Not set up" in command("setup", host, "--status", status=1)
    shown = command("setup", host, "--dry-run")
    assert sys.executable in shown and read(files) == files and not backups()
    assert command("setup", host).startswith(shown)
    assert sorted(file.read_bytes().decode() for file in backups()) == sorted(files.values())
    assert {file.stat().st_mode & 0o777 for file in backups()} == {0o600}
    installed = read(files)
    assert "already" in command("setup", host) and read(files) == installed
    assert "MCP server in" in command("setup", host, "--status")
    command("setup", host, "--scope", "it's mine", "--log-days", 7)
    assert all(text.count("log-days") == text.count("-P") for text in read(files).values())
    command("setup", host, "--remove")
    assert read(files) == files and "no memkernel entries" in command("setup", host, "--remove")


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("cursor", ".cursor/mcp.json", '{\n  "mcpServers": {}\n}\n'),
        ("opencode", ".config/opencode/opencode.json", '{"mcp": {"servers": {}}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": []}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {}}'),
        ("codex", ".codex/config.toml", "[mcp_servers]\n"),
    ],
)
def test_what_was_there_and_empty_stays(host, name, text):
    put({name: text})
    command("setup", host), command("setup", host, "--no-capture", "--log-days", 7)
    command("setup", host, "--remove")
    assert read([name]) == {name: text}


@pytest.mark.one_store
def test_each_host_gets_its_own_format(mem, path, monkeypatch, tmp_path):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    put({".config/opencode/opencode.json": '{"mcp": {"servers": {}}}'})
    for host in HOSTS:
        command("setup", host, "--store", path.relative_to(tmp_path))
    names = (
        ".claude.json",
        ".claude/settings.json",
        ".cursor/mcp.json",
        ".config/opencode/opencode.json",
    )
    claude, hooks, cursor, opencode = map(json.loads, read(names).values())
    codex = tomllib.loads((tmp_path / "codex" / "config.toml").read_text())["mcp_servers"][
        "memkernel"
    ]
    own = ["-P", "-m", "memkernel", "mcp", "--agent", "claude-code", "--store", str(path)]
    assert claude == {
        "mcpServers": {"memkernel": {"type": "stdio", "command": sys.executable, "args": own}}
    }
    assert codex["args"][-2:] == ["--capture", "codex"]
    needed = {"CODEX_HOME", "HF_HUB_OFFLINE", "https_proxy", "PGPASSWORD", "XDG_DATA_HOME"}
    assert needed <= set(codex["env_vars"])
    assert cursor["mcpServers"]["memkernel"]["args"][-1] == "${workspaceFolder}"
    assert opencode["mcp"]["servers"]["memkernel"]["command"][-1] == "opencode"
    assert list(hooks["hooks"]) == list(EVENTS)
    mem.remember("Answer in metric units", kind="preference")
    line = hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = Transcript(path, tmp_path).event("SessionStart")
    assert "metric" in subprocess.check_output(line, shell=True, input=event, text=True)
    command("setup", "claude-code", "--store", path, "--no-capture")
    assert "Stop" not in read(names)[names[1]]


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{\n"a": 1\n"b": 2}', "line 3"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop"),
        ("cursor", ".cursor/mcp.json", "[]", "wrong type"),
        ("cursor", ".cursor/mcp.json", '{"a": 1, "a": 2}', "twice"),
        ("cursor", ".cursor/mcp.json", "[" * 5_000, "deeply"),
        ("codex", ".codex/config.toml", "model = ", "line 1"),
        ("codex", ".codex/config.toml", "mcp_servers = 3", "wrong type"),
    ],
)
def test_a_broken_file_is_named_and_nothing_is_written(host, name, text, cause):
    put({name: text})
    assert cause in command("setup", host, status=1)
    assert [p for p in Path.home().rglob("*") if p.is_file()] == [Path.home() / name]


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { db = { command = "db" } }\n',
        'mcp_servers.db.command = "db"\n[tui]\nx = 1',
        '[mcp_servers.db]\r\ncommand = "db"\r\n[tui]\r\nx = 1\r\n',
        '[mcp_servers.memkernel]\ncommand = "old"\n[mcp_servers.memkernel.env]\nA = "1"\n\n'
        '# the database\n[mcp_servers.db]\ncommand = "db"\n',
    ],
)
def test_the_ways_to_write_a_toml_table(text):
    put({(name := ".codex/config.toml"): text})
    before = tomllib.loads(text)
    old = before["mcp_servers"].pop("memkernel", {})
    command("setup", "codex")
    ours = tomllib.loads(read([name])[name])["mcp_servers"]["memkernel"]
    assert (ours["command"], ours.get("env")) == (sys.executable, old.get("env"))
    command("setup", "codex", "--remove")
    after = read([name])[name]
    assert tomllib.loads(after) == before and after.count("#") == text.count("#")


@pytest.mark.parametrize(
    "rest",
    [
        *(f"ana:zq{sign}x@db.invalid/team" for sign in "#?["),
        *(
            f"ana@db.invalid/team?{name}=zqx"
            for name in ("sslpassword", "oauth_client_secret", "scram_client_key")
        ),
    ],
)
def test_no_secret_that_libpq_takes_is_written_to_a_host(rest):
    said = command("setup", "cursor", "--store", f"postgresql://{rest}", "--dry-run", status=1)
    assert "would hold that password" in said and "zq" not in said


def test_an_at_sign_in_a_urls_query_marks_no_password():
    url = "postgresql://db.invalid:5432/team?user=ana@example.org"
    assert url in command("setup", "cursor", "--store", url, "--dry-run")


def test_links_shared_groups_and_a_write_that_fails(tmp_path, monkeypatch):
    group = {"hooks": [{"command": "say hi"}, {"command": "/old/memkernel hook claude-code"}]}
    real = tmp_path / "dotfiles.json"
    real.write_text(json.dumps({"hooks": {"Stop": [group]}}))
    real.chmod(0o640)
    (link := Path.home() / ".claude" / "settings.json").parent.mkdir()
    link.symlink_to(real)
    write = installing.replace_text

    def failing(path, text):
        write(path if path != link else real / "below a file", text)

    with monkeypatch.context() as patch:
        patch.setattr(installing, "replace_text", failing)
        assert "Cannot write" in command("setup", "claude-code", status=1)
    assert not (Path.home() / ".claude.json").exists()
    command("setup", "claude-code")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    theirs, ours = json.loads(real.read_text())["hooks"]["Stop"]
    assert theirs == {"hooks": [{"command": "say hi"}]} and sys.executable in str(ours)


def test_a_forget_reports_a_backup_that_holds_a_prompt(mem, path):
    put({".claude.json": '{"history": ["Ask Zqines about it"]}'})
    command("setup", "claude-code", "--store", path)
    mem.remember("Zqines has asthma")
    assert list(map(Path, mem.forget(phrase="Zqines").apply().files)) == backups()


def test_other_commands_do_not_load_the_agents_code():
    loaded = output_of("import sys, memkernel.cli; print(*sys.modules)").split()
    assert not {"mcp", "tomlkit", "numpy", "memkernel.agents"} & set(loaded)


@pytest.mark.one_store
def test_the_doctor(mem, path, tmp_path):
    def checks(status):
        rows = json.loads(command("doctor", "--json", "--store", path, status=status))
        return "\n".join(" | ".join(row.values()) for row in rows)

    assert "absent" in command("doctor") and "no store" in command(
        "doctor", "--store", "x", status=1
    )
    command("setup", "claude-code", "--store", path)
    found = checks(0)
    for line in (
        "Claude Code | Its server answers",
        "Claude Code | Its hook answers",
        "absent | Codex",
    ):
        assert line in found
    assert not mem.recalls()
    command("setup", "claude-code", "--remove")
    broken = {"command": sys.executable, "args": ["-c", "1/0", "--store", str(path)]}
    put(
        {
            ".cursor/mcp.json": json.dumps({"mcpServers": {"memkernel": broken}}),
            ".codex/config.toml": '[mcp_servers.memkernel]\ncommand = "/gone"\nenabled = false',
            ".config/opencode/opencode.json": "{",
        }
    )
    path.chmod(0o644)
    found = checks(1)
    for line in ("does not answer", "/gone, is missing", "switched off", "line 1", "chmod 600"):
        assert [own for own in found.splitlines() if line in own and own.startswith("wrong")]


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/*"\\,]}é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab/"), inner, max_size=3),
    max_leaves=8,
)
GAPS = st.sampled_from(["", "", " ", "\n  ", "\r\n", " // §, }\n", '/* § "] */'])


def spelled(value, draw):
    """With comments, space and trailing commas wherever they may stand."""
    if isinstance(value, dict):
        ends, items = (
            "{}",
            [f"{json.dumps(k)}{draw(GAPS)}:{spelled(v, draw)}" for k, v in value.items()],
        )
    elif isinstance(value, list):
        ends, items = "[]", [spelled(item, draw) for item in value]
    else:
        return draw(GAPS) + json.dumps(value) + draw(GAPS)
    trailing = "," * (bool(items) and draw(st.booleans()))
    pieces = (ends[0], ",".join(items) + trailing, ends[1], "")
    return "".join(draw(GAPS) + piece for piece in pieces)


@given(st.dictionaries(st.text("ab"), VALUES) | st.lists(VALUES), VALUES, st.data())
def test_an_edit_changes_one_value_and_no_comment(value, new, data):
    text = spelled(value, data.draw)
    assert jsonc.loads(text) == value
    is_list = isinstance(value, list)
    place = [len(value) if is_list else "new"]
    added = jsonc.put(text, place, new)
    assert jsonc.loads(added) == ([*value, new] if is_list else value | {"new": new})
    removed = jsonc.delete(added, place)
    assert jsonc.loads(removed) == value and removed.count("§") == text.count("§")
    for name in range(len(value)) if is_list else value:
        rest = value.copy()
        del rest[name]
        assert jsonc.loads(jsonc.delete(text, [name])) == rest


@given(st.text('{}[]",:/*\\ \n1atrue'))
def test_any_text_is_read_as_json_reads_it_or_refused(text):
    try:
        value = jsonc.loads(text)
    except json.JSONDecodeError:
        with pytest.raises(json.JSONDecodeError):
            json.loads(text)
    else:
        assert "/" in text or "," in text or value == json.loads(text)
