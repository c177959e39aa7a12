"""Results that a kernel holds lose the text, and go on working."""

import pytest

from memkernel.curation.traces import Traces
from memkernel.kernel.results import scrub_results
from memkernel.memory.wiki import directory
from memkernel.model.errors import MemkernelError
from memkernel.panels.recall import NO_QUERY, RecallPanel
from tests.support import is_complete

NAME = "Zoë O'Zqx"


@pytest.fixture
def results(mem):
    mem.remember(f"[[{NAME}]] lives in Porto", key="home")
    mem.remember(f"[[{NAME}]] lives in Oslo", key="home")
    mem.remember("[[Tomas]] likes tea")
    mem.remember("[[Tomas]] likes tea very much")
    mem.capture([{"text": f"Hello. I am {NAME}. Bye.", "speaker": NAME}])
    mem.wiki.write("Team", f"{NAME} has asthma. Tomas leads QA.")
    mem.wiki.write(NAME, "Likes hiking.")
    mem.wiki.section("Team", "More", f"Ask {NAME} later.")
    mem.commitments.add(f"Call {NAME}", due="tomorrow")
    mem.commitments.add("Call Tomas", due="tomorrow")
    graph = mem.graph()
    return [
        *(mem.audit(), mem.history("a1"), mem.diff("2020-01-01"), mem.timeline(), mem.brief()),
        *(mem.recall(NAME), mem.recall("tea")[0], mem.why_not(NAME, "a3"), mem.records()),
        *(mem.wiki(), mem.wiki.read(NAME), mem.wiki.diff("Team"), mem.wiki.backlinks(NAME)),
        *(graph, graph.subgraph(list(graph)), graph.communities(), mem.status(), mem.at("now")),
        *(mem.commitments(), mem.commitments.due(), mem.plan_correct("a3", f"Likes {NAME}")),
        *(mem.plan_merge(["a3", "a4"]), mem.forget(phrase=NAME), mem.forget("a3")),
        mem.evaluate([{"query": f"where does {NAME} live", "relevant": ["a2"]}]),
    ]


def scrub(mem, plan, results):
    with mem._access.store.read() as tx:
        traces = Traces(tx, plan._found)
    erased = [item.record for item in plan if item.action == "erase"]
    return scrub_results(results, traces.sought.anywhere, erased, traces.phrases)


def forms(result):
    frame = result.df.to_csv() if hasattr(type(result), "df") else ""
    return f"{result!r} {result._repr_html_()} {result.data()} {frame}".lower()


def test_every_kind_of_result_drops_the_text(mem, results):
    plan = mem.forget(phrase=NAME)
    assert sum("zqx" in forms(result) for result in results) > 15
    assert scrub(mem, plan, results) and is_complete(plan.apply())
    assert [type(result) for result in results if "zqx" in forms(result)] == []
    with pytest.raises(MemkernelError):
        results[20].apply()
    assert "Zqx" not in str([cell.cell_contents for cell in results[20]._apply.__closure__])
    assert not any(hit.terms for hit in results[5]) and "+## more" in forms(results[11])


def test_forgetting_our_own_words_breaks_no_result(mem, results):
    words = {word for result in results for word in forms(result).split() if word.isalpha()}
    waiting = results[-2]
    assert scrub(mem, mem.forget(phrase=sorted(words)), results)
    assert all(map(forms, results))
    assert waiting.keep("a4", reason="42").apply().erased == ["a3"]
    assert all(finding.remedy != "[forgotten]" for finding in mem.audit())


def test_a_result_that_cannot_be_scrubbed_stops_no_other(mem):
    first, second = mem.remember(f"{NAME} sings"), mem.remember(f"{NAME} swims")
    del first.text, first.at
    assert not scrub(mem, mem.forget(phrase=NAME), [first, second]) and "Zqx" not in second.text


def test_a_kernel_that_cannot_be_cleaned_does_not_stop_the_forget(kernel):
    kernel.ok("%config MemoryMagics.embedder = 'none'\nmem = %memory open --create work.db")
    kernel.run("atom, who = mem.remember('Zqa sings'), mem.subject()", answers=["Zqa", ""])
    kernel.ok("loop = []; loop.append(loop); del atom.at; loop")
    assert "Restart the kernel" in kernel.value("mem.forget(who).apply().remaining")[0]
    assert kernel.value("[mem.ids(), mem.verify(who).clean, [*who]]") == [[], True, ["Zqa"]]


def test_no_page_name_or_widget_query_is_held_after_a_forget(mem):
    mem.wiki.write("people/Zqines", "A customer")
    panel = RecallPanel(mem, "Zqines")
    assert mem.wiki() and panel.snapshot() and mem._access.store in directory._latest
    mem.forget(phrase="Zqines").apply()
    panel.erased()
    assert mem._access.store not in directory._latest and panel.snapshot() is NO_QUERY


def test_a_name_goes_from_held_results_with_the_only_records_that_had_it(mem):
    named = [mem.remember(f"[[Zqx]] {does} at [[Norvik]]") for does in ("rows", "swims")]
    graph = mem.graph()
    (own,) = [group for group in graph.communities() if "Zqx" in group.entities]
    held = [graph, graph.communities(), own, graph.central()]
    assert all("zqx" in forms(result) for result in held)
    assert scrub(mem, mem.forget(named), held)
    assert [type(result) for result in held if "zqx" in forms(result)] == []
