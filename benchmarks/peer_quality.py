"""The peers' Recall@10 on LoCoMo: python -m benchmarks.peer_quality LOCOMO_JSON --work DIR"""

import argparse
import statistics
from pathlib import Path

from benchmarks.corpus import Corpus
from benchmarks.locomo_sets import Case, load
from benchmarks.report import table
from benchmarks.systems import Setup
from benchmarks.workspace import PEERS, Workspace


def recalls(work: Workspace, system: str, case: Case, with_speaker: bool) -> list[float]:
    """For each labelled question of a conversation, the share of its evidence among the hits."""
    prefix = "{speaker}: " if with_speaker else ""
    records = [
        turn | {"text": prefix.format(**turn) + turn["text"], "scope": "global"}
        for turn in case.turns
    ]
    with work.scratch(system, 0) as folder, work.opened(Setup(system, "fp32", 1), folder) as call:
        call("build", records)
        answers = call("search", [question for question, _ in case.questions])
    return [
        len(evidence & {hit.source_id for hit in hits}) / len(evidence)
        for (_, evidence), hits in zip(case.questions, answers, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peer_quality", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=PEERS, default=["lancedb", "chroma"])
    arguments = parser.parse_args()
    work = Workspace(arguments.work, Corpus(arguments.locomo))
    cases = load(arguments.locomo)["turns"]
    rows = []
    for system in arguments.systems:
        # Peers rank by text alone, so they are also tried with the speaker written into it.
        for with_speaker in (False, True):
            scores = [x for case in cases for x in recalls(work, system, case, with_speaker)]
            rows.append(
                {
                    "System": system,
                    "Record": "speaker: text" if with_speaker else "text",
                    "Questions": str(len(scores)),
                    "Recall@10": f"{statistics.mean(scores):.3f}",
                }
            )
    print(table(rows))


if __name__ == "__main__":
    main()
