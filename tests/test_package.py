import json
import re
import zipfile

import memkernel
from memkernel.verbs import VERBS
from tests.support import ROOT, TRANSCRIPTS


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


def test_every_verb_option_and_method_is_documented():
    pages = [page.read_text() for page in (ROOT / "docs").glob("*.md")]
    for verb in VERBS.values():
        own = [page for page in pages if re.search(rf"[%` ]{verb.name}\b", page)]
        assert own, verb.name
        assert not [o.flag for o in verb.options if f"`{o.flag}" not in "".join(own)]
    assert not [
        n for n in dir(memkernel.Memory) if n[0] != "_" and f"mem.{n}" not in "".join(pages)
    ]
