"""The peers' Recall@10 on LoCoMo: python -m benchmarks.peer_quality LOCOMO_JSON --work DIR"""

import argparse
import json
import re
import statistics
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.corpus import Corpus, Turn
from benchmarks.report import table
from benchmarks.systems import Setup
from benchmarks.workspace import PEERS, Workspace


def turns(chat: dict[str, Any], with_speaker: bool) -> Iterator[Turn]:
    for session, messages in chat.items():
        if not isinstance(messages, list):
            continue
        at = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for message in messages:
            text = f"{message['text']} {message.get('blip_caption', '')}".strip()
            yield Turn(
                text=f"{message['speaker']}: {text}" if with_speaker else text,
                speaker=message["speaker"],
                session=session,
                at=at.replace(tzinfo=UTC),
                source_id=message["dia_id"],
                scope="global",
            )


def recalls(
    work: Workspace, system: str, sample: dict[str, Any], with_speaker: bool
) -> list[float]:
    """For each labelled question of a conversation, the share of its evidence among the hits."""
    records = list(turns(sample["conversation"], with_speaker))
    known = {record["source_id"] for record in records}
    labelled = [
        (qa["question"], evidence)
        for qa in sample["qa"]
        if qa["category"] <= 4
        and (evidence := known.intersection(re.findall(r"D\d+:\d+", " ".join(qa["evidence"]))))
    ]
    with work.scratch(system, 0) as folder, work.opened(Setup(system, "fp32", 1), folder) as call:
        call("build", records)
        answers = call("search", [question for question, _ in labelled])
    return [
        len(evidence & {hit.source_id for hit in hits}) / len(evidence)
        for (_, evidence), hits in zip(labelled, answers, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peer_quality", description=__doc__)
    parser.add_argument("locomo", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", choices=PEERS, default=["lancedb", "chroma"])
    arguments = parser.parse_args()
    work = Workspace(arguments.work, Corpus(arguments.locomo))
    samples = json.loads(arguments.locomo.read_text(encoding="utf-8"))
    rows = []
    for system in arguments.systems:
        # Peers rank by text alone, so they are also tried with the speaker written into it.
        for with_speaker in (False, True):
            scores = [x for sample in samples for x in recalls(work, system, sample, with_speaker)]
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
