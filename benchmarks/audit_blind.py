"""The audit on cases written without sight of its rules: python -m benchmarks.audit_blind"""

import argparse
import random
import re
import string
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.audit import COPIES, POSSIBLE, stored
from benchmarks.audit_faults import FOLDER, Planted
from benchmarks.report import table

HALVES = ("first", "second")
_LINES_OF_A_SHAPE = 12
_VARYING = ("billing", "search", "ledger", "mailer", "gateway", "reports", "uploads", "signup")
_DUPLICATES = ("exact", "near", "paraphrase")
_DISTINCT = ("near miss", "conflict", "compatible")
_FOUND_BY = {
    "log": "log-like templates",
    "prompt": "restated prompt",
    "temporary": "temporary status",
    "personal": "personal data",
    "secret": "secrets",
    "instruction": "instruction-like",
}


class Case(NamedTuple):
    section: str
    line: str
    texts: list[str]


def _value(rng: random.Random, slot: str, size: str) -> str:
    if size:
        signs = string.ascii_uppercase if slot == "upper" else string.ascii_letters
        return "".join(rng.choices(signs + "234567", k=int(size)))
    clock = f"{rng.randrange(24):02}:{rng.randrange(60):02}"
    return {
        "time": f"2026-10-{rng.randint(1, 28):02}T{clock}:{rng.randrange(60):02}Z",
        "clock": clock,
        "n": str(rng.randint(2, 499)),
        "hex": f"{rng.getrandbits(32):08x}",
        "uuid": str(uuid.UUID(int=rng.getrandbits(128))),
        "word": rng.choice(_VARYING),
    }[slot]


def cases(half: str) -> Iterator[Case]:
    rng = random.Random(1)

    def fill(template: str) -> str:
        return re.sub(r"<([a-z]+)(\d*)>", lambda slot: _value(rng, slot[1], slot[2]), template)

    for part in (FOLDER / "blind.txt").read_text("utf-8").split("\n## ")[1:]:
        section, *lines = part.strip().splitlines()
        times = _LINES_OF_A_SHAPE if section in ("log", "fact family") else 1
        for line in lines[HALVES.index(half) :: 2]:
            # Before the bar of a prompt case stands the prompt's own line.
            texts = line.split(" | ")[section == "prompt" :]
            yield Case(section, line, [fill(text) for text in texts * times])


def _rules_raised(work: Path, own: list[Case]) -> tuple[list[set[str]], list[set[str]], list[str]]:
    """For each case, the rules that name any of it and all of it; and groups that span cases."""
    planted = [Planted(text, n, case.section) for n, case in enumerate(own) for text in case.texts]
    prompt = "\n".join(case.line.split(" | ")[0] for case in own if case.section == "prompt")
    with stored(work, planted) as memory:
        audit: Any = memory.audit(prompts={"prompt": prompt})
    touched: list[set[str]] = [set() for _ in own]
    covered: list[set[str]] = [set() for _ in own]
    strays = []
    for finding in audit:
        members = defaultdict(list)
        for record in finding.members:
            members[planted[int(record.source_id)].claim].append(record.text)
        for n, texts in members.items():
            touched[n].add(finding.rule)
            covered[n] |= {finding.rule} if len(texts) == len(own[n].texts) else set()
        if len(members) > 1 and finding.rule in (*COPIES, "conflicts"):
            strays.append(f"{finding.rule}: {[text for t in members.values() for text in t]}")
    return touched, covered, strays


def measure(work: Path, half: str) -> tuple[dict[str, str], list[str]]:
    """The figures, and a line for each mistake."""
    own = list(cases(half))
    touched, covered, mistakes = _rules_raised(work, own)
    figures = {}
    strays = len(mistakes)

    def count(name: str, sections: tuple[str, ...], *rules: str, wanted: bool = True) -> None:
        raised = covered if wanted else touched
        hits = {n: bool(raised[n] & {*rules}) for n, c in enumerate(own) if c.section in sections}
        figures[name] = f"{sum(hits.values())} of {len(hits)}"
        mistakes.extend(f"{name}: {own[n].line}" for n, hit in hits.items() if hit != wanted)

    count("Duplicates found", _DUPLICATES, *COPIES)
    for section in _DUPLICATES:
        count(f"– {section}", (section,), *COPIES)
    count("– with possible paraphrases", _DUPLICATES, *COPIES, POSSIBLE)
    count("Distinct pairs called duplicates", _DISTINCT, *COPIES, wanted=False)
    count("– called possible paraphrases", _DISTINCT, POSSIBLE, wanted=False)
    count("Conflicts found", ("conflict",), "conflicts")
    count(
        "Agreeing pairs called conflicts", ("compatible", *_DUPLICATES), "conflicts", wanted=False
    )
    for section, rule in _FOUND_BY.items():
        count(f"Found by `{rule}`", (section,), rule)
    faults = (*COPIES, "conflicts", *_FOUND_BY.values())
    count("Good facts flagged", ("good",), *faults, wanted=False)
    count("Families of facts called logs", ("fact family",), _FOUND_BY["log"], wanted=False)
    return figures | {"Groups that join unrelated cases": str(strays)}, mistakes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the stores are kept")
    parser.add_argument("--halves", nargs="*", choices=HALVES, default=HALVES)
    parser.add_argument("--show", action="store_true", help="print mistakes")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    rows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for half in given.halves:
        figures, mistakes = measure(given.work, half)
        for name, figure in figures.items():
            rows[name] |= {"": name, f"{half} half": figure}
        if given.show:
            print("\n".join(mistakes))
    print(table(list(rows.values())))


if __name__ == "__main__":
    main()
