"""LoCoMo files: long conversations between two people, with questions about them."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any

from memkernel.formats.reading import Reader, Reading, Source, first_item, imported
from memkernel.formats.sources import line_of
from memkernel.memory.intake import Skip
from memkernel.model.errors import BadInput
from memkernel.model.records import Record

NAME = "locomo"

_SESSION = re.compile(r"session_(\d{1,9})")
_OWN_FIELDS = ("speaker", "dia_id", "text", "blip_caption")


def recognises(file: Source) -> bool:
    first = first_item(file.preview)
    talk = first.get("conversation", first)
    return isinstance(talk, dict) and bool(_sessions(talk))


def samples_in(document: Any, path: Path) -> list[dict[str, Any]]:
    """The file's samples, each with a `sample_id` and a `conversation`."""
    found = []
    for number, sample in enumerate(document if isinstance(document, list) else [document], 1):
        talk = sample.get("conversation", sample) if isinstance(sample, dict) else None
        if not isinstance(talk, dict) or not _sessions(talk):
            raise BadInput(
                f"{path}: item {number} has no session_1, so it is not a LoCoMo conversation. "
                "Check the file and the format."
            )
        opening = str(talk[_sessions(talk)[0]][:2]).encode(errors="replace")
        name = sample.get("sample_id") or blake2b(opening, digest_size=4).hexdigest()
        found.append({**sample, "sample_id": str(name), "conversation": talk})
    return found


def _sessions(talk: dict[str, Any]) -> list[str]:
    names = [name for name in talk if _SESSION.fullmatch(name) and isinstance(talk[name], list)]
    return sorted(names, key=lambda name: int(name.removeprefix("session_")))


def read(file: Source, reading: Reading) -> Iterator[Record | Skip]:
    for sample in samples_in(file.located(), file.path):
        yield from read_sample(sample, file.path, reading)


def read_sample(sample: dict[str, Any], path: Path, reading: Reading) -> Iterator[Record | Skip]:
    name, talk = sample["sample_id"], sample["conversation"]
    at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    seen = set()
    for session in _sessions(talk):
        if written := talk.get(f"{session}_date_time"):
            at = reading.clock.instant(written, f"{path}, {name}, {session}_date_time")
        for number, turn in enumerate(talk[session], 1):
            text = _text(turn)
            if not text:
                yield Skip(
                    f"{name}, {session}, turn {number} has no text",
                    str(path),
                    line_of(turn),
                    problem=True,
                )
                continue
            dia_id = str(turn.get("dia_id") or f"{session}:{number}")
            if dia_id in seen:
                raise BadInput(f"{path}: {name} has two turns with the id {dia_id}. Rename one.")
            seen.add(dia_id)
            yield imported(
                NAME,
                name,
                dia_id,
                type="turn",
                text=text,
                at=at,
                file=path,
                line=line_of(turn),
                scope=f"{NAME}:{name}",
                session=f"{name}/{session}",
                speaker=turn.get("speaker"),
                extra={field: v for field, v in turn.items() if field not in _OWN_FIELDS},
            )


def _text(turn: object) -> str:
    """What was said, then the caption of any image that came with it."""
    parts = [turn.get("text"), turn.get("blip_caption")] if isinstance(turn, dict) else []
    return "\n".join(part.strip() for part in parts if isinstance(part, str) and part.strip())


READER = Reader(name=NAME, suffixes=(".json",), recognises=recognises, read=read)
