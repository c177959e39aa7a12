import inspect
import json
import pkgutil
import re
import zipfile
from importlib import import_module

import memkernel
from memkernel.front.workspace import Agent
from memkernel.model.views import Shown
from memkernel.verbs import VERBS
from tests.support import ROOT, TRANSCRIPTS

MANUAL = "\n".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
FRONT_ENDS = {"agents", "cli", "kernel", "panels", "server", "widgets"}
FOR_EVERY_VIEW = {"view", "frame_columns", "live", "from_outside", "witnesses", "blanked"}
FOR_OTHER_MODULES = {
    *("Audit.by_rule", "Audit.curator", "Audit.headline", "Batch.last_change"),
    *("Finding.counterpart", "Finding.curator", "Finding.joint", "Finding.origin"),
    *("Review.curator", "Review.decide", "Review.undecide", "Plan.refresh", "Plan.remarks"),
    *("MemoryGraph.describe", "MemoryGraph.drawn_communities", "MemoryGraph.origin"),
    *("MemoryGraph.selected", "Commitment.today", "Commitment.urgency", "Difference.between"),
    *("Record.at_home", "Record.is_expired", "Report.previewed", "KnownFixes.headline"),
    *("Explanation.bar", "Hits.scales", "Hit.highlighted", "Hit.span"),
    *("Review.sampled", "Communities.alone"),
}


def test_the_wheel_holds_the_package_and_the_kernelspec(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (spec,) = [name for name in names if name.endswith("kernels/memkernel/kernel.json")]
        assert json.loads(archive.read(spec))["argv"][0] == "python"
    assert {"memkernel/search/weights.json", "memkernel/py.typed"} <= set(names)
    assert {name.split("/")[0].split("-")[0] for name in names} == {
        "memkernel",
        "jupyter_memkernel",
    }


def test_the_readme_examples_run(kernel):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert len(blocks) >= 2
    for block in blocks:
        kernel.ok(block.replace("~/.claude/projects", str(TRANSCRIPTS)))


def test_every_verb_and_option_is_documented():
    pages = [page.read_text() for page in (ROOT / "docs").glob("*.md")]
    for verb in VERBS.values():
        own = [page for page in pages if re.search(rf"[%` ]{verb.name}\b", page)]
        assert own, verb.name
        assert not [o.flag for o in verb.options if f"`{o.flag}" not in "".join(own)]


def test_every_attribute_of_a_store_and_an_agent_is_documented():
    assert not [name for name in public(dir(memkernel.Memory)) if f"mem.{name}" not in MANUAL]
    section = MANUAL[MANUAL.index("An agent has `remember`") :].split("\n\n")[0]
    assert not [name for name in public(dir(Agent)) if f"`{name}`" not in section]


def test_every_attribute_of_a_result_is_documented_or_known_to_be_internal():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.DOTALL))))
    undocumented = {
        f"{kind.__name__}.{name}"
        for kind in result_classes()
        for name in public(attributes(kind)) - named - FOR_EVERY_VIEW
    }
    assert undocumented <= FOR_OTHER_MODULES


def public(names):
    return {name for name in names if not name.startswith("_")}


def attributes(kind):
    assigned = re.findall(r"self\.(\w+)(?=[^\n(]* = )", inspect.getsource(kind))
    return {*vars(kind), *inspect.get_annotations(kind), *assigned}


def result_classes():
    for module in pkgutil.walk_packages(memkernel.__path__, "memkernel."):
        if module.name.split(".")[1] not in FRONT_ENDS and not module.name.endswith("__main__"):
            for _, kind in inspect.getmembers(import_module(module.name), inspect.isclass):
                if kind.__module__ == module.name and Shown in kind.__mro__:
                    yield kind
