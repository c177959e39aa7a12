"""What the views are told, and what their calls do, when there are several spaces."""

import json
import re
from queue import SimpleQueue

import pytest

from memkernel.panels.board import BoardPanel
from memkernel.panels.console.memories import MemoriesPanel
from memkernel.panels.console.spaces import SpacesPanel
from memkernel.panels.console.summary import SummaryPanel
from memkernel.panels.forgetting import ForgetPanel
from memkernel.panels.wiki import WikiPanel
from memkernel.server import templates
from memkernel.server.window import Stores, Window
from tests.support import ROOT, eventually, texts


class Tab:
    """A browser window's end of the conversation."""

    def __init__(self):
        self._replies, self._news = SimpleQueue(), SimpleQueue()
        self.window = Window(
            Stores(), lambda said: (self._replies if "id" in said else self._news).put(said)
        )

    def call(self, method, kind=None, **arguments):
        view = {"view": kind, "kind": kind} if kind else {}
        self.window.receive({"id": "1", "method": method, "arguments": arguments, **view})
        return self._replies.get(timeout=20)

    def open(self, path, space=None):
        return self.call("open", path=path, create=False, embedder="none", space=space)

    def hears(self, *, erased):
        while self._news.get(timeout=20)["erased"] != erased:
            pass


@pytest.fixture
def tab():
    yield (own := Tab())
    own.window.close()


def listed(memory, name):
    return next(own for own in SpacesPanel(memory).listing()["spaces"] if own["name"] == name)


def test_each_role_is_offered_what_the_server_allows(team):
    team.lab.add_member(team.user("ben"), "admin")
    team.lab.grant(team.lab.wiki.write("Tides", "High at noon"), to=team.user("dee"))
    offers = {}
    for who in team.users:
        own = listed(getattr(team, who), team.name)
        managed = [member["role"] for member in own["members"] if member["managed"]]
        offers[who] = (
            len(own["gives"]),
            managed,
            *(own[f"may{a}"] for a in ("Grant", "Leave", "Delete")),
        )
    assert offers == {
        "ana": (4, ["admin", "viewer"], True, False, True),
        "ben": (2, ["viewer"], True, True, False),
        "cy": (0, [], False, True, False),
        "dee": (0, [], False, False, False),
    }
    refused = SpacesPanel(team.cy).answer(
        "member", {"space": team.name, "user": team.user("cy"), "role": "owner"}
    )
    assert refused["kind"] == "Denied"


def test_a_space_is_made_filled_emptied_and_deleted(mem):
    spaces, table = SpacesPanel(mem), MemoriesPanel(mem)
    name = f"field-{table.place()['user']}".lower()
    spaces.create(name)
    atom = mem.remember("The gauge is on the jetty")
    to_a_scope = {"action": "promote", "ids": [atom.id], "to": "host", "why": "all need it"}
    assert table.answer("plan", to_a_scope)["kind"] == "NotFound"
    plan = table.plan("promote", [atom.id], name, "all need it")
    assert listed(mem, name)["records"] == 0
    table.confirm(plan["code"])
    (row,) = spaces.promotions(0)["rows"]
    assert (row["original"], row["passage"]["detail"]) == (atom.id, "all need it")
    assert mem.get(row["id"]).space == name

    spaces.confirm(spaces.plan("revoke", [row["id"]])["code"])
    assert listed(mem, name)["records"] == 0
    spaces.confirm(spaces.plan("delete", space=name)["code"])
    assert [own.name for own in mem.spaces()] == ["personal"]


def test_a_guest_reads_a_granted_page_until_it_is_withdrawn(team):
    atom, dee = team.lab.remember("The gauge is on the jetty"), team.user("dee")
    page = team.lab.wiki.write("runbooks/gauge", f"See [[{atom.id}]].")
    spaces = SpacesPanel(team.ana)
    assert spaces.grants(team.name, 0)["names"] == ["runbooks/", "runbooks/gauge"]
    spaces.grant(team.name, "runbooks/gauge", dee, "")
    wiki = WikiPanel(team.dee.space(team.name))
    read = wiki.read(page.id)
    assert read["warnings"] == ["It cites a1 (not granted)."] and "jetty" not in read["html"]
    (row,) = spaces.grants(team.name, 0)["rows"]
    spaces.ungrant(team.name, row["what"], row["user"])
    assert wiki.answer("read", {"id": page.id})["kind"] == "Denied"


def test_a_hit_is_tended_and_forgotten_in_its_own_space(team):
    team.ben.remember("Mine")
    team.lab.remember("The gauge is on the jetty")
    table = MemoriesPanel(team.ben)
    id_ = table.search("gauge", {}, 0)["rows"][0]["id"]
    assert table.vote(id_, "up").startswith(f"{team.name}/a1 ")
    assert (table.record(id_)["votes"], table.record("a1")["votes"]) == (1, 0)
    forget = ForgetPanel.previewing(team.ben, ids=[id_])
    forget.confirm(forget.show({})["code"], "")
    assert "receipt" in forget.show({})
    assert (texts(team.lab.records()), texts(team.ben.records())) == ([], ["Mine"])
    standing = SummaryPanel(team.lab).standing()
    assert standing["size"] is None and "operator's purge" in standing["concerns"][0]


def test_another_spaces_page_opens_in_its_own_wiki(team):
    team.ben.remember("Mine")
    atom = team.lab.remember("The gauge is on the jetty")
    page = team.lab.wiki.write("Tides", f"See [[{atom.id}]].")
    wiki = WikiPanel(team.ben, f"{team.name}/{page.id}")
    assert (wiki.start(), wiki.record("a1")["text"]) == (page.id, atom.text)


def test_a_forget_lists_promoted_copies_and_spares_one(team):
    atoms = [team.ana.remember(text) for text in ("The gauge is broken", "Tea is at four")]
    first, second = (copy.id for copy in team.share(*atoms))
    forget = ForgetPanel.previewing(team.ana, ids=[atom.id for atom in atoms])
    forget.decide(second, "keep")
    shown = forget.show({})
    assert [(own["id"], own["ticked"]) for own in shown["copies"]] == [
        (first, True),
        (second, False),
    ]
    forget.confirm(shown["code"], "")
    assert texts(team.lab.records()) == ["Tea is at four"]


def test_a_proposal_to_share_shows_every_record_and_its_readers(team):
    agent = team.ana.agent("wren")
    agent.promote(
        [agent.remember(f"Gauge {n} is dry").id for n in range(5)], to=team.name, why="All need it"
    )
    (row,) = SummaryPanel(team.ana).proposals()["rows"]
    assert (row["space"], len(row["records"])) == (team.name, 5)
    assert row["readers"] == [team.user(who) for who in ("ana", "ben", "cy")]


def test_a_teammates_commitment_is_not_called_yours(team):
    team.ben.space(team.name).commitments.edit(
        team.lab.commitments.add("Send it").id, due="in 90 days"
    )
    boards = (BoardPanel(who.space(team.name)).board({}) for who in (team.ana, team.ben))
    assert [b["columns"]["later"]["cards"][0]["owner"] for b in boards] == [team.user("ana")] * 2


def test_a_window_follows_the_spaces_that_its_searches_cover(team, tab):
    tab.open(team.users["cy"].logged_in())
    team.lab.remember("The gauge is on the jetty")
    tab.hears(erased=False)
    team.lab.add_member(team.user("cy"), "editor")
    tab.hears(erased=False)
    assert tab.call("place")["result"]["roles"][team.name] == "editor"
    team.ana.delete_space(team.name).apply()
    tab.hears(erased=True)


def test_a_window_on_a_space_hears_of_its_forgets_and_of_losing_it(team, tab):
    gauge = team.lab.remember("The gauge is on the jetty")
    tab.open(team.users["cy"].logged_in(), team.name)
    team.lab.forget(gauge.id).apply()
    tab.hears(erased=True)
    team.lab.remove_member(team.user("cy"))
    tab.hears(erased=True)
    assert tab.call("recent", "summary", count=5)["kind"] == "Denied"


def test_a_window_outlasts_a_restart_and_lets_go_of_its_connections(team, tab, monkeypatch):
    user = team.server.user()
    monkeypatch.setenv("MEMKERNEL_STORE", user.url)
    assert "pgpass" in tab.open(user.url)["error"]
    opened = tab.open(user.url.replace(f":{user.password}", ""))
    assert opened["result"]["name"] == "team" and user.password not in json.dumps(opened)
    team.server.stop()
    try:
        tab.hears(erased=False)
        assert tab.call("place")["kind"] == "Unreachable"
    finally:
        team.server.start()
    tab.hears(erased=True)
    assert tab.call("recent", "summary", count=5)["result"] == []

    def held():
        sql = "SELECT count(*) FROM pg_stat_activity WHERE usename = %s"
        return team.server.root.sql(sql, [user.name])[0][0]

    eventually(lambda: 0 < held() <= 2)
    tab.open(team.users["ana"].logged_in())
    eventually(lambda: held() == 0)


def test_every_playbook_opens_the_windows_space(monkeypatch):
    monkeypatch.setattr("memkernel.demo.playbooks.jupyter_path", lambda *_: [ROOT / "notebooks"])
    for own in templates.listing():
        cells = templates.filled(own["name"], "team.db", "lab")["cells"]
        opened = re.findall(r"memkernel\.open\(store.*", "\n".join(c["source"] for c in cells))
        assert opened == ["memkernel.open(store, space='lab')"]
