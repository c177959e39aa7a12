import json
from itertools import pairwise

import networkx as nx
import pytest

from docs.screenshots import STATEMENTS
from memkernel.graph import communities
from memkernel.model.errors import BadInput, NotFound, Stale
from memkernel.panels.graph import GraphPanel
from memkernel.store import overviews
from memkernel.verbs import VERBS
from tests.support import chatter, is_complete


def entities(graph):
    return {node: data["kind"] for node, data in graph.nodes(data=True) if data["type"] == "entity"}


@pytest.fixture
def team(mem):
    for text in STATEMENTS.strip().splitlines():
        mem.remember(text)
    return mem


def test_entities_come_from_labels_links_and_text(mem):
    mem.remember("We chose it for [[Lanternfish]] in src/app/io.py", key="format", tags="storage")
    mem.remember("Ines works at Norvik Marine. Prefers PostgreSQL on Mondays. Thanks!")
    mem.capture([{"text": "Wow, I'm SO glad", "speaker": "Ana"}, {"text": "ok", "speaker": "user"}])
    mem.commitments.add("Sign it", owner="Odalys")
    assert entities(mem.graph()) == {
        **{"Lanternfish": "link", "src/app/io.py": "path", "format": "key", "storage": "tag"},
        **{"Ines": "name", "Norvik Marine": "name", "PostgreSQL": "name"},
        **{"Ana": "person", "Odalys": "person"},
    }


def test_a_page_stands_for_its_names_and_edges_are_typed(mem):
    page = mem.wiki.write("people/Ines Costa", "QA", aliases="Ines")
    old = mem.remember("Ines works at Norvik")
    new = mem.remember("[[Ines Costa]] works at Altamar", supersedes=old)
    mem.wiki.section(page, "Notes", f"[[{new.id}]]")
    graph = mem.graph(status="all")
    assert isinstance(graph, nx.MultiDiGraph) and "Ines" not in graph
    assert {("a2", "p1", "mentions"), ("a3", "p1", "links_to")} <= set(graph.edges)
    assert {("a3", "a2", "supersedes"), ("p1", "a3", "cites")} <= set(graph.edges)
    assert old.id not in mem.graph()


def test_a_first_name_joins_the_one_person_who_has_it(mem):
    mem.capture([{"text": "hi", "speaker": name} for name in ("Ana Lima", "Ben Ode", "Ben Ray")])
    mem.remember("We asked Ana and Ben")
    assert set(mem.graph().succ["a4"]) == {"Ana Lima", "Ben"}


@pytest.mark.parametrize("spell", [str, str.lower])
def test_plain_sentences_give_neither_dust_nor_a_hairball(mem, spell):
    for text in STATEMENTS.strip().splitlines():
        mem.remember(spell(text))
    graph = mem.graph()
    simple = nx.Graph(graph)
    assert len(max(nx.connected_components(simple), key=len)) > 0.7 * len(graph)
    assert max(dict(simple.degree).values()) < 12 and len(list(nx.isolates(simple))) <= 2
    groups = [{*group.ids, *group.entities} for group in graph.communities()]
    assert nx.community.modularity(simple, groups + [{n} for n in nx.isolates(simple)]) > 0.6


def test_unspaced_scripts_give_topics(mem):
    for text in ("小王住在杭州", "杭州的茶很好", "明天下雨"):
        mem.remember(text)
    assert set(mem.graph().pred["杭州"]) == {"a1", "a2"}


def test_neighbourhoods_paths_and_central_nodes(team):
    graph = team.graph()
    assert all("Kenji" in graph.nodes[id_]["text"] for id_ in graph.around("kenji").ids)
    assert set(team.graph(around="Kenji", hops=2)) == set(graph.around("Kenji", hops=2))
    way = graph.path("Mei", "Ines")
    assert (way[0].id, way[-1].id, way[1].note) == ("Mei", "Ines", "mentions") and len(way) <= 7
    assert {node.type for node in graph.central(3, type="atom")} == {"atom"}
    assert graph.central(1).df.type[0] == "entity" and len(graph.df) == len(graph)
    near = team.graph("barnacles", hops=1)
    assert len(near.ids) == 3 and "Tomas" in near and near.left_out == len(graph.ids) - 3
    with pytest.raises(NotFound):
        graph.around("Nobody")


def test_communities_are_found_where_rounding_errors_look_like_gains(clock):
    graph = nx.MultiDiGraph()
    for node in "abcdef":
        graph.add_node(node, type="atom", kind="fact", label=node, scope="x", at=clock())
    graph.add_edges_from(["da", "ea", "ed", "fb"], weight=0.1)
    graph.add_edges_from(["eb", "fa"], weight=0.8)
    assert [own.ids for own in communities.find(graph)] == [["b", "d", "e"], ["a", "f"]]


def test_a_community_becomes_a_scenario_that_follows_its_atoms(team):
    (power,) = [group for group in team.graph().communities() if "Norvik Marine" in group.entities]
    assert "Norvik Marine" in power.label
    page = power.save("Power")
    assert (page.path, page.kind, list(page.links)) == ("scenarios/power", "scenario", power.ids)
    (discount,) = [atom for atom in team.records(type="atom") if "discount" in atom.text]
    assert "discount" in repr(team.page(page))
    assert is_complete(team.forget(discount).apply()) and "discount" not in repr(team.page(page))


def test_a_scenario_does_not_mix_scopes_unasked(mem):
    for scope in "ab":
        mem.remember(f"Ines likes {scope}", scope=scope)
    with pytest.raises(BadInput, match="several scopes"):
        mem.graph().communities()[0].save()


def test_a_forgotten_records_entities_go_with_it(mem, tmp_path):
    first = mem.remember("[[Ines]] works at [[Norvik]]")
    mem.remember("[[Tomas]] works at [[Norvik]]")
    before = mem.graph()
    mem.forget(first).apply()
    assert set(mem.graph()) == {"a2", "Tomas", "Norvik"}
    with pytest.raises(Stale):
        before.to_html(tmp_path / "graph.html")
    with pytest.raises(Stale):
        before.communities()[0].save()


@pytest.mark.one_store
def test_a_large_graph_is_cut_says_so_and_expands(mem):
    turns = chatter(4_000)
    mem.capture([turn | {"text": f"{turn['text']} at Norvik"} for turn in turns])
    mem.remember("The oldest note is about Zebedee")
    mem.capture(chatter(2_000, seed=1), source="later")
    panel = GraphPanel(mem.graph(limit=300))
    drawn = panel.draw("", [])
    shown = {node["id"] for node in drawn["nodes"]}
    assert len(shown) <= 300 and len(drawn["edges"]) <= 1_500 and len(json.dumps(drawn)) < 500_000
    assert drawn["leftOut"]["records"] > 5_700 and "of 6,001 records" in drawn["summary"]
    around = mem.graph(around="norvik", limit=50)
    assert len(around) == 50 and len(around.pred["Norvik"]) == 49
    panel = GraphPanel(around)
    once, twice = (len(panel.draw("", ["Norvik"] * n)["nodes"]) for n in (1, 2))
    assert 50 < once < twice
    assert len(mem.graph().ids) == 6_001


def test_sentences_without_a_subject_are_about_their_scopes_user(mem):
    said = ("Likes tea", "Is a vegetarian", "Plays Chess", "Studied Physics", "Name is John")
    for text in (*said, "Watches Netflix", "Drinks oat milk", "User owns a Tesla"):
        mem.remember(text, scope="mem0:john")
    mem.remember("Has two kids", scope="global")
    graph = mem.graph()
    assert entities(graph) == {"mem0:john": "subject", "User": "subject"} | dict.fromkeys(
        ("Chess", "Physics", "John", "Netflix", "Tesla"), "name"
    )
    assert len(graph.pred["mem0:john"]) == 8


def test_two_views_of_one_graph_select_and_save_their_own(team):
    graph = team.graph()
    panel = GraphPanel(graph)
    first = [node["id"] for node in panel.draw("barnacles", [])["nodes"] if node["group"] == 0]
    panel.draw("Coastal Trust", [])
    panel.select(first)
    assert [node.id for node in graph.selection] == first
    panel.scenario(first)
    assert set(team.page(team.wiki()[0].id).links) == set(graph.selection.ids)


@pytest.mark.parametrize("filters", [{}, {"source": "b"}, {"speaker": "Ana"}, {"type": "atom"}])
def test_the_newest_are_the_same_however_they_are_read(mem, monkeypatch, filters):
    monkeypatch.setattr(overviews, "_FEW", 2)
    for n in range(6):
        mem.capture([{"text": f"Turn {n}", "speaker": "Ana" * (n % 2) or None}], source="ab"[n % 2])
        mem.remember(f"Atom {n}")
    mem.retire("t11")
    expected = [record.number for record in mem.records(**filters)][::-1]
    with mem._access.store.read() as tx:
        passing = overviews.Passing(tx, mem._access.filter(filters))
        assert (passing.total, passing.newest_of_all(2)) == (len(expected), expected[:2])
        assert passing.among(range(99, 0, -1)) == expected == passing.newest_of_all(99)


def test_a_path_in_a_large_store_is_sought_near_its_ends_first(mem, monkeypatch):
    monkeypatch.setattr("memkernel.verbs.graph._MANY", 0)
    towns = "Norvik Ostend Padua Quito Rouen Split Turin Utrecht".split()  # noqa: SIM905
    for here, there in pairwise(towns):
        mem.remember(f"The road from {here} leads to {there}.")
    lengths = [len(VERBS["graph path"].run(mem, "Norvik", {"to": to})) for to in towns[1::6]]
    assert lengths == [len(mem.graph().path("Norvik", to)) for to in towns[1::6]] and all(lengths)


def test_a_query_in_a_large_store_follows_its_hits_names_to_old_records(mem):
    old = mem.remember("The lease was signed by Zora Quill")
    mem.capture(f"filler {n}" for n in range(600))
    hit = mem.remember("The telescope belongs to Zora Quill")
    graph = mem.graph("telescope", limit=50)
    assert {hit.id, "Zora Quill", old.id} <= set(graph)
