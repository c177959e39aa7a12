"""Running a team's server: set-up, many writers, restarts, purging, and backups."""

import secrets
import subprocess
import threading

import psycopg
import pytest
from click.testing import CliRunner

import memkernel
from memkernel.cli import main
from memkernel.model.errors import BadInput, Denied, NotFound, StoreBusy, StoreError, Unreachable
from memkernel.store import revisions
from memkernel.store.postgres import purging
from tests.postgres import Server, Team, program
from tests.support import Kernel, chatter, eventually, python, texts, word_embedder


@pytest.fixture(scope="module")
def own_server():
    """One that may be stopped and purged."""
    with Server() as started:
        yield started


@pytest.fixture
def own_team(own_server):
    with Team(own_server) as made:
        yield made


def command(*arguments, status=0):
    done = CliRunner().invoke(main, arguments)
    assert done.exit_code == status, done.output
    return done.output


def test_setting_up(team_server):
    team_server.create_database(name := f"new_{secrets.token_hex(4)}")
    operator, role = team_server.operator, team_server.role()
    url, own = (user.url.removesuffix("team") + name for user in (operator, role))
    with pytest.raises(NotFound, match="team init"):
        memkernel.open(own)
    assert "Only the operator" in command("team", "init", own, status=1)
    assert "team init" in command("team", "add-user", url, role.name, status=1)
    said = command("team", "init", url) + command("team", "init", url)
    assert "is prepared" in said and "already" in said and operator.password not in said
    with pytest.raises(Denied, match=f"add-user URL {role.name}"):
        memkernel.open(own)
    assert "no role nobody" in command("team", "add-user", url, "nobody", status=1)
    assert command("team", "add-user", url, role.name) == f"Enrolled {role.name}.\n"
    assert "Only the operator" in command("team", "add-user", own, role.name, status=1)
    assert "reach every space" in command("team", "add-user", url, "root")
    command("--embedder", "none", "--store", own, "remember", "It works")
    psycopg.connect(url, autocommit=True).execute("UPDATE memkernel.format SET version = 99")
    with pytest.raises(StoreError, match="newer format"):
        memkernel.open(own)


def test_a_database_in_another_encoding_is_refused(team_server):
    team_server.create_database("latin", "ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    with pytest.raises(StoreError, match="not in UTF-8"):
        memkernel.open(team_server.operator.url.removesuffix("team") + "latin", create=True)


def test_removing_a_user(team):
    team.ana.remember("Her own")
    team.lab.remember("What she shared")
    removing = ("team", "remove-user", team.server.operator.url, team.user("ana"))
    assert "with 1 record" in command(*removing) and team.ana.records()
    assert f"pass to you: {team.name}" in command(*removing, "--confirm", team.user("ana"))
    with pytest.raises(Denied):
        team.ana.records()
    own = team.ana._access.store.space.id
    assert team.server.operator.sql(f"SELECT * FROM revisions WHERE space_id = {own}") == []
    assert texts(team.ben.recall("shared")) == ["What she shared"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://{name}:zqpass@127.0.0.1:{port}/team",
        "postgres://{name}@127.0.0.1:{port}/team?password=zqpass&sslmode=disable",
        "postgresql://{name}:zqpass@127.0.0.1:{port}/team?nonsense=1",
        "postgresql://{name}:zq%zzpass@127.0.0.1:{port}/team",
        "postgresql://{name}:zq@zqpass@127.0.0.1:{port}/team",
        "postgresql://{name}:zq/zqpass@127.0.0.1:{port}/team",
        "postgresql://{name}:zq zqpass@127.0.0.1:{port}/team",
        "postgresql+psycopg://{name}:zqpass@127.0.0.1:{port}/team",
        "postgresql:/{name}:zqpass@127.0.0.1:{port}/team",
        "host=127.0.0.1 port={port} user={name} password=zqpass",
        'postgresql://{name}@127.0.0.1:{port}/team?password=a"zqpass',
        "PostgreSQL://{name}:zqpass@127.0.0.1:{port}/team",
    ],
)
def test_no_error_shows_a_password(team_server, url):
    url = url.format(name=team_server.operator.name, port=team_server.port)
    with pytest.raises(memkernel.MemkernelError) as raised:
        memkernel.open(url)
    error = raised.value
    assert "zq" not in str(error) and "zq" not in repr((error.__cause__, error.__context__))
    paths = [("--embedder", "none", verb, url) for verb in ("export", "import", "restore")]
    for arguments in (("--store", url, "status"), ("team", "init", url), *paths * ("/" in url)):
        assert "zq" not in command(*arguments, status=1)


def test_no_output_history_or_receipt_shows_a_password(team, tmp_path):
    ana = team.users["ana"]
    with Kernel(tmp_path) as kernel:
        replies = [
            kernel.run(cell)
            for cell in (
                "%config MemoryMagics.embedder = 'none'",
                f"%memory opne {ana.url}",
                f"%memory open {ana.url}",
                "%memory capture on",
                f"import memkernel\nmem = memkernel.open('{ana.url}', embedder=None); mem",
                "%remember The valve sticks in frost",
                "%memory open --from mem\nmem.close()\n%memory status",
                "plan = %forget a1\nplan.apply()",
                "%history",
                "%memory list",
            )
        ]
        assert [reply.status for reply in replies].count("error") == 1
        assert ana.password not in repr(replies) and "~/.pgpass" in replies[2].stderr
        assert kernel.value(f"sum({ana.password[2:]!r} in cell for cell in In)") == 1
        history = kernel.value("str(get_ipython().history_manager.hist_file)")
    with open(history, "rb") as file:  # noqa: PTH123
        assert ana.password.encode() not in file.read()
    shown = command("--store", ana.url, "--embedder", "none", "forget", "--phrase", "tide")
    shown += command("doctor", "--store", ana.url, "--embedder", "none")
    shown += command("setup", "cursor", "--store", ana.url, status=1)
    assert ana.password not in shown + repr(team.ana.receipts().data())


def test_the_password_of_the_usual_store_goes_to_no_other(team, monkeypatch):
    monkeypatch.setenv("MEMKERNEL_STORE", team.users["ana"].url)
    with memkernel.open(team.ana.path, embedder=None) as same:
        assert same.path == team.ana.path
    with pytest.raises(StoreError, match="asks for a password"):
        memkernel.open(team.ben.path)


def test_sixteen_processes_write_and_recall_together(own_team):
    """Half share one space, and the rest commit to their own in any order."""
    users = [own_team.server.user() for _ in range(16)]
    for user in users:
        own_team.lab.add_member(user.name, "editor")
    code = """
        import os, sys, memkernel
        from memkernel.store.store import Transaction
        import random, time
        name, *urls = sys.argv[1:]
        memkernel.open(urls[0], embedder=None).recall("load everything before forking")

        def work(n, url):
            commit = Transaction._commit
            def late(tx):
                time.sleep(random.random() * 0.01 * tx._writes)
                commit(tx)
            Transaction._commit = late
            mem = memkernel.open(url, embedder=None, background=False, lock_wait=60)
            lab = mem.space(name)
            for i in range(12):
                (lab if i % 2 else mem).remember(f"tide w{n}x{i}")
                assert mem.recall(f"w{n}x{i}", 1)[0].text == f"tide w{n}x{i}"
                if i == 7:
                    lab.retire(lab.recall(f"w{n}x1", 1))
            while len(lab.records(status="all")) < 16 * 6:
                time.sleep(0.05)
            assert len(mem.recall("tide", 1000)) == 16 * 5 + 6

        for n, url in enumerate(urls):
            if not os.fork():
                work(n, url)
                os._exit(0)
        sys.exit(any(os.wait()[1] for _ in urls))
    """
    with python(code, own_team.name, *(user.url for user in users)) as writers:
        while writers.poll() is None:
            own_team.cy.recall("tide")
    assert writers.returncode == 0
    expected = {f"tide w{n}x{i}" for n in range(16) for i in range(3, 12, 2)}
    assert set(texts(own_team.cy.recall("tide", 1000))) == expected
    log = own_team.users["cy"].sql("SELECT change FROM changes ORDER BY change")
    assert [change for (change,) in log] == list(range(1, 16 * 7 + 1))


def test_a_transaction_that_begins_first_and_commits_last_is_not_missed(team):
    with team.ben._access.write() as slow:
        team.lab.remember("The later tide")
        assert texts(team.open("ben").recall("tide")) == ["The later tide"]
        slow.log("decide", [None])
    quick = team.open("ben", lock_wait=0.05).space(team.name)
    waiting = threading.Thread(target=team.ben.space(team.name).remember, args=["The last tide"])
    with team.lab._access.write():
        waiting.start()
        with pytest.raises(StoreBusy, match="Another writer"):
            quick.remember("The hasty tide")
        assert len(team.cy.recall("tide")) == 1
    waiting.join()
    assert set(texts(team.cy.recall("tide"))) == {"The later tide", "The last tide"}


@pytest.mark.parametrize("moment", ["mid-write", "after the commit"])
def test_a_restart_gives_a_clear_error_and_captured_turns_arrive_once(
    own_team, monkeypatch, moment
):
    from memkernel.store.postgres.driver import Connection

    mem, server = own_team.ana, own_team.server
    mem.remember("Written before")
    assert mem.recall("written")
    write, commit = revisions.write, Connection.commit

    def crash_in_write(*arguments):
        write(*arguments)
        server.stop()

    def lose_the_answer(connection, *, wrote):
        commit(connection, wrote=wrote)
        if wrote:
            server.stop()
            connection.raw.execute("SELECT 1")

    with monkeypatch.context() as patch:
        if moment == "mid-write":
            patch.setattr(revisions, "write", crash_in_write)
        else:
            patch.setattr(Connection, "commit", lose_the_answer)
        with pytest.raises(Unreachable, match=r"was lost.*keeps the 2 turns"):
            mem.capture(["Yes", "Yes"])
    try:
        with pytest.raises(Unreachable, match=r"Cannot reach.*keeps the 1 turn"):
            mem.capture(["Said while it was away"])
        with pytest.raises(Unreachable, match="Cannot reach"):
            mem.remember("Never acknowledged")
    finally:
        server.start()
    assert mem.recall("away")[0].text == "Said while it was away"
    assert texts(mem.records()) == ["Written before", "Yes", "Yes", "Said while it was away"]
    # Its idle connection died unnoticed.
    assert own_team.ben.remember("No error").id == "a1"


def test_cells_that_ran_while_the_server_was_away_are_captured_once(own_team, tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.ok("%config MemoryMagics.embedder = 'none'")
        kernel.ok(f"%memory open {own_team.users['ana'].logged_in()}\n%memory capture on")
        own_team.server.stop()
        try:
            kernel.ok("while_away = 1")
        finally:
            own_team.server.start()
        kernel.ok("afterwards = 2")
        eventually(lambda: len(own_team.ana.records()) == 2)
    assert texts(own_team.ana.records()) == ["while_away = 1", "afterwards = 2"]


def test_the_receipt_is_exact_about_the_servers_files(own_team, monkeypatch):
    mem, server = own_team.open("ana", embedder=word_embedder()), own_team.server
    turns = chatter(1500)
    for turn in turns[::10]:
        turn["text"] += " with Zqines"
        turn["speaker"] = turn["session"] = "Zqines"
    turns[0]["text"] = "Zqines " + secrets.token_hex(9000)
    mem.capture(turns)
    mem.index(progress=False)
    mem.agent("bot").recall("who is Zqines?")
    server.root.sql("ANALYZE")
    server.root.sql("CHECKPOINT")

    def holders():
        return {file.split("/")[1] for file in server.files_holding("Zqines")}

    receipt = mem.forget(phrase="Zqines").apply()
    assert not mem.recall("Zqines", mode="keyword") and mem.verify("Zqines").clean
    assert holders() == {"base", "pg_wal"} and not receipt.store_clean and not receipt.complete
    assert "dead pages" in receipt.remaining[0] and "WAL" in receipt.remaining[0]
    assert "replicas, archived WAL and backups" in " ".join(receipt.unchecked)
    assert "Only the operator" in command("team", "purge", own_team.users["ana"].url, status=1)

    assert "only a superuser" in command("team", "purge", server.operator.url)
    receipt = mem.receipt(receipt.code)
    assert holders() == {"pg_wal"} and not receipt.store_clean
    assert "tables were rewritten, but its write-ahead log" in receipt.remaining[0]

    assert "Overwrote the write-ahead log" in command("team", "purge", server.root.url)
    assert server.files_holding("Zqines") == [] and mem.receipt(receipt.code).complete
    assert len(mem.records()) > 1300 and mem.recall(turns[1]["text"])[0].text == turns[1]["text"]


def test_a_purge_does_not_claim_what_a_reader_or_a_slot_keeps(own_team, monkeypatch):
    monkeypatch.setattr(purging, "_WAIT_SECONDS", 0.3)
    mem, server = own_team.ana, own_team.server
    atom = mem.remember("The zqvalve sticks in frost")
    with psycopg.connect(own_team.users["dee"].url) as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        code = mem.forget(atom).apply().code
        refusal = command("team", "purge", server.operator.url, status=1)
        assert f"a transaction of {own_team.user('dee')}" in refusal
    assert "dead pages" in mem.receipt(code).remaining[0]
    server.root.sql("SELECT pg_create_physical_replication_slot('standby', true)")
    assert "replication slot" in command("team", "purge", server.root.url)
    assert not mem.receipt(code).store_clean
    server.root.sql("SELECT pg_drop_replication_slot('standby')")
    command("team", "purge", server.root.url)
    assert mem.receipt(code).store_clean and server.files_holding("zqvalve") == []


def test_the_backup_and_restore_drill(own_team, tmp_path):
    team, operator = own_team, own_team.server.operator.url
    ana = team.open("ana", embedder=word_embedder())
    team.share(ana.remember("The tide tables are in Parquet"))
    ana.remember("Zqines has asthma")
    ana.index(progress=False)
    ana.export("before.jsonl")
    dump = [program("pg_dump"), "--format=custom", "--schema=memkernel*", "--file=team.dump"]
    subprocess.run([*dump, operator], check=True)

    ana.forget(phrase="Zqines").apply()
    ana.export("forgotten.jsonl")
    ana.remember("Lost with the disk")
    ana.index(progress=False)
    assert ana.recall("disk") and team.cy.recall("tide")
    restore = [
        program("pg_restore"),
        "--clean",
        "--if-exists",
        "--single-transaction",
        "--dbname",
        operator,
    ]
    subprocess.run([*restore, "team.dump"], check=True)

    ana.export("after.jsonl")
    assert (tmp_path / "after.jsonl").read_bytes() == (tmp_path / "before.jsonl").read_bytes()
    # Other writers take the log past where the warm index had read it.
    team.ana.capture([f"Turn {n}" for n in range(20)])
    assert texts(ana.recall("disk", mode="keyword")) == [] and len(ana.recall("turn", 50)) >= 20
    assert ana.index(progress=False) == 20
    assert team.cy.recall("tide")[0].author == team.user("ana")
    assert team.users["dee"].sql("SELECT * FROM revisions") == []
    with pytest.raises(Denied):
        team.cy.space(team.name).remember("No")
    # A dump is older than the forget, so that is repeated from an export's tombstones.
    ana.import_("forgotten.jsonl").plan.apply()
    assert not ana.recall("asthma", mode="keyword")


def test_a_space_moves_to_another_database(team, own_team):
    team.lab.remember("A first thought")
    atom = team.lab.edit(team.lab.remember("We chose CSV"), "We chose Parquet")
    team.lab.forget(phrase="Zqines").apply()
    team.lab.backup("lab.db")
    own_team.lab.restore("lab.db").apply()
    assert own_team.cy.recall("Parquet")[0].id == f"{own_team.name}/{atom.id}"
    assert len(own_team.lab.history(atom.id)) == 2 and own_team.lab.capture(["Zqines"]).blocked


def test_a_local_store_moves_in_whole(team, tmp_path):
    with memkernel.open("local.db", create=True, embedder=word_embedder()) as local:
        local.capture(chatter(300))
        local.vote(local.remember("We chose CSV", key="format"), "up")
        local.remember("We chose Parquet", key="format", correct=True)
        local.wiki.write("storage", "See [[a302]].")
        code = local.forget(phrase="Zqines").apply().code
        batch = local.plan_retire("t1").apply()
        local.create_space(name := f"moved-{team.name}").remember("In another space")
        local.index(progress=False)
        local.export("local.jsonl")
        scores = [(hit.id, hit.score) for hit in local.space("personal").recall("format Parquet")]
    team.ana.remember("Used already")
    with pytest.raises(BadInput, match="export the file"):
        team.ana.move_in("local.db")
    mem = team.open("dee", embedder=word_embedder())
    assert "Moved 304 records" in repr(mem.move_in("local.db"))
    mem.export("moved.jsonl")
    moved = (tmp_path / "moved.jsonl").read_text().replace(f'"author": "{team.user("dee")}", ', "")
    assert moved == (tmp_path / "local.jsonl").read_text()
    assert [(hit.id, hit.score) for hit in mem.space("personal").recall("format Parquet")] == scores
    assert mem.index(progress=False) == 0 and texts(mem.space(name).records()) == [
        "In another space"
    ]
    assert mem.verify("Zqines", receipt=code).clean and mem.undo(batch.code)
    assert mem.capture(["Zqines is back"]).blocked == 1
    assert "local.db" in repr(mem.forget("a302").apply())


@pytest.mark.parametrize("setting", ["sslmode=verify_full", "ssl_mode=require"])
def test_a_mistyped_tls_setting_is_named(team_server, setting):
    with pytest.raises(memkernel.MemkernelError, match="libpq does not know"):
        memkernel.open(f"{team_server.user().url}?{setting}")
