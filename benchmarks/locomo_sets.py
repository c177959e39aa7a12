"""LoCoMo recast as the kinds of store that recall must serve."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memkernel
from memkernel.search.terms import query_terms

_FILLERS = ("lol", "haha", "yeah", "ok", "omg", "hmm", "true", "wait", "for sure", "right?", "idk")
_EVIDENCE = re.compile(r"D\d+:\d+")


@dataclass
class Case:
    """One store's records, and its questions with the source ids that answer them."""

    name: str
    turns: list[dict[str, Any]] = field(default_factory=list)
    atoms: list[dict[str, Any]] = field(default_factory=list)
    questions: list[tuple[str, set[str]]] = field(default_factory=list)

    @property
    def atom_share(self) -> float:
        return len(self.atoms) / (len(self.atoms) + len(self.turns))

    def open(self, work: Path, **options: Any) -> memkernel.Memory:
        """The store, built on first use."""
        path = work / "quality" / f"{self.name}.db"
        memory = memkernel.open(path, create=True, background=False, zone="UTC", **options)
        if not memory.status().types:
            memory.capture(self.turns, scope="global")
            for atom in self.atoms:
                memory.remember(**atom, scope="global")
        memory.index(progress=False)
        return memory


def load(path: Path) -> dict[str, list[Case]]:
    samples = json.loads(path.read_text(encoding="utf-8"))
    builders = (turns, bursts, atoms, mixed)
    sets = {build.__name__: [build(sample) for sample in samples] for build in builders}
    pool = [
        turn | {"session": f"{case.name}/{turn['session']}"}
        for case in sets["turns"]
        for turn in case.turns
    ]
    return sets | {"pooled": [Case("pooled", pool, [], case.questions) for case in sets["turns"]]}


def turns(sample: dict[str, Any]) -> Case:
    """The protocol: a record for each turn, with its image's caption appended."""
    case = Case(f"{sample['sample_id']}-turns")
    for session, at, message in _messages(sample):
        text = f"{message['text']} {message.get('blip_caption', '')}".strip()
        case.turns.append(_turn(text, message, session, at, message["dia_id"]))
    case.questions = [(qa["question"], evidence) for qa, evidence in _labelled(sample)]
    return case


def bursts(sample: dict[str, Any]) -> Case:
    """Each turn as several short, hasty messages. Evidence is picked by overlap of words."""
    rng = random.Random(1)
    case = Case(f"{sample['sample_id']}-bursts")
    pieces: dict[str, list[dict[str, Any]]] = {}
    for session, opened, message in _messages(sample):
        at = case.turns[-1]["at"] if case.turns and case.turns[-1]["session"] == session else opened
        for text in filter(None, [*_split(message["text"], rng), message.get("blip_caption")]):
            for said in [*rng.sample(_FILLERS, rng.random() < 0.15), _hasty(text, rng)]:
                at += timedelta(seconds=rng.randrange(5, 90))
                case.turns.append(_turn(said, message, session, at, f"m{len(case.turns)}"))
            pieces.setdefault(message["dia_id"], []).append(case.turns[-1])
    for qa, evidence in _labelled(sample):
        answer, question = (set(query_terms(str(qa[part]))) for part in ("answer", "question"))
        chosen = {
            _best_piece(pieces[dia_id], *order)
            for dia_id in evidence
            for order in ((answer, question), (question, answer))
        }
        case.questions.append((qa["question"], chosen))
    return case


def atoms(sample: dict[str, Any]) -> Case:
    """LoCoMo's observations alone, as atoms. One is relevant if it cites a question's evidence."""
    case = Case(f"{sample['sample_id']}-atoms")
    times = {session: at for session, at, _ in _messages(sample)}
    cited: dict[str, set[str]] = {}
    for name, by_speaker in sample["observation"].items():
        for text, *sources in (item for items in by_speaker.values() for item in items):
            source_id = f"o{len(case.atoms)}"
            at = times[name.removesuffix("_observation")]
            case.atoms.append({"text": text, "at": at, "source_id": source_id})
            cited[source_id] = set(_EVIDENCE.findall(str(sources)))
    for qa, evidence in _labelled(sample):
        if relevant := {source_id for source_id, ids in cited.items() if ids & evidence}:
            case.questions.append((qa["question"], relevant))
    return case


def mixed(sample: dict[str, Any]) -> Case:
    said, noted = turns(sample), atoms(sample)
    also = dict(noted.questions)
    questions = [(q, evidence | also[q]) for q, evidence in said.questions if q in also]
    return Case(f"{sample['sample_id']}-mixed", said.turns, noted.atoms, questions)


def _messages(sample: dict[str, Any]) -> Iterator[tuple[str, datetime, dict[str, Any]]]:
    chat = sample["conversation"]
    for session, messages in chat.items():
        if isinstance(messages, list):
            at = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            yield from ((session, at.replace(tzinfo=UTC), message) for message in messages)


def _labelled(sample: dict[str, Any]) -> Iterator[tuple[dict[str, Any], set[str]]]:
    known = {message["dia_id"] for _, _, message in _messages(sample)}
    for qa in sample["qa"]:
        evidence = known.intersection(_EVIDENCE.findall(" ".join(qa["evidence"])))
        if qa["category"] <= 4 and evidence:
            yield qa, evidence


def _turn(
    text: str, message: dict[str, Any], session: str, at: datetime, source_id: str
) -> dict[str, Any]:
    speaker = message["speaker"]
    return {"text": text, "speaker": speaker, "session": session, "at": at, "source_id": source_id}


def _split(text: str, rng: random.Random) -> list[str]:
    pieces: list[str] = []
    for piece in re.split(r"(?<=[.!?])\s+|,\s+(?=and |but |so )", text.strip()):
        if pieces and rng.random() < 0.25:
            pieces[-1] += f" {piece}"
        else:
            pieces.append(piece)
    return pieces


def _hasty(text: str, rng: random.Random) -> str:
    def mistype(word: re.Match[str]) -> str:
        at = rng.randrange(1, len(word[0]) - 1)
        return word[0] if rng.random() > 0.03 else word[0][:at] + word[0][at + 1 :]

    text = re.sub(r"[a-z]{5,}", mistype, text)
    text = (text.rstrip(".!?") or text) if rng.random() < 0.35 else text
    return text.lower() if rng.random() < 0.3 else text


def _best_piece(pieces: list[dict[str, Any]], first: set[str], second: set[str]) -> str:
    def overlap(piece: dict[str, Any]) -> tuple[int, int, int]:
        terms = set(query_terms(piece["text"]))
        return len(terms & first), len(terms & second), len(terms)

    return str(max(pieces, key=overlap)["source_id"])
