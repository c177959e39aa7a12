"""Seeded, non-repeating chat turns and queries at any size, modelled on a LoCoMo file."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any, TypedDict

SPEAKERS = (  # noqa: SIM905
    "Ada Amir Anika Bruno Carla Chen Dara Diego Elena Emeka Farah Felix Greta Hana Hugo Ines Ivan "
    "Jonas Kavya Kofi Lena Luca Marta Mateo Nadia Noor Olga Omar Pablo Priya Rosa Sami Tariq Uma "
    "Vera Yuki"
).split()
SCOPES = [f"team-{number}" for number in range(10)]
START = datetime(2022, 1, 1, tzinfo=UTC)
SPAN = timedelta(days=730)

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_NAME = "\0"  # stands for whoever is being addressed
_ON_TOPIC = 0.7  # share of steps that follow the session's own topic
_RARE = 0.04  # share of words that get an invented word after them


class Turn(TypedDict):
    text: str
    speaker: str
    session: str
    at: datetime
    source_id: str
    scope: str


class Corpus:
    """A word-level Markov chain in which each LoCoMo session is a topic."""

    def __init__(self, locomo: Path, seed: int = 0) -> None:
        self._seed = seed
        self._topics: list[dict[str, list[str]]] = []
        self._general: dict[str, list[str]] = defaultdict(list)
        self._lengths: list[int] = []
        self._questions: list[tuple[str, re.Pattern[str]]] = []
        for sample in json.loads(locomo.read_text(encoding="utf-8")):
            chat = sample["conversation"]
            speakers = "|".join(re.escape(chat[key]) for key in ("speaker_a", "speaker_b"))
            names = re.compile(rf"\b(?:{speakers})\b")
            self._questions += [(qa["question"], names) for qa in sample["qa"]]
            for session in chat.values():
                if isinstance(session, list) and session:
                    self._learn(session, names)

    def turns(self, count: int, stream: str = "turn") -> Iterator[Turn]:
        """Yield distinct turns in time order. Another `stream` gives other texts and ids."""
        rng = random.Random(f"{self._seed}/{stream}")
        seen: set[str] = set()
        while len(seen) < count:
            first = len(seen)
            topic, scope, pair = (
                rng.choice(self._topics),
                rng.choice(SCOPES),
                rng.sample(SPEAKERS, 2),
            )
            jargon = [_rare_word(rng) for _ in range(3)]
            opened = START + SPAN * (first / count)
            for position in range(min(rng.randint(10, 40), count - first)):
                speaker, listener = pair[position % 2], pair[1 - position % 2]
                while (text := self._text(rng, topic, jargon).replace(_NAME, listener)) in seen:
                    pass
                seen.add(text)
                yield Turn(
                    text=text,
                    speaker=speaker,
                    session=f"{stream}-session-{first}",
                    at=opened + timedelta(seconds=position),
                    source_id=f"{stream}-{first + position}",
                    scope=scope,
                )

    def queries(self, count: int) -> list[str]:
        """Return distinct questions about this corpus' speakers."""
        rng = random.Random(f"{self._seed}/queries")
        questions = cycle(rng.sample(self._questions, len(self._questions)))
        found: dict[str, None] = {}
        for _ in range(count * 20):
            question, names = next(questions)
            found[names.sub(lambda _: rng.choice(SPEAKERS), question)] = None
            if len(found) == count:
                return list(found)
        raise ValueError(f"The LoCoMo file has too few questions for {count} distinct queries")

    def _learn(self, session: list[dict[str, Any]], names: re.Pattern[str]) -> None:
        topic: dict[str, list[str]] = defaultdict(list)
        for turn in session:
            words = names.sub(_NAME, turn["text"]).split()
            self._lengths.append(len(words))
            state = ""
            for word in words:
                topic[state].append(word)
                self._general[state].append(word)
                state = "" if word[-1] in ".!?" else word
        self._topics.append(topic)

    def _text(self, rng: random.Random, topic: dict[str, list[str]], jargon: list[str]) -> str:
        # Finishing the last sentence adds about four words.
        target = max(1, rng.choice(self._lengths) - 4)
        draw, general = rng.random, self._general
        words: list[str] = []
        state = ""
        while state or len(words) < target:
            local = topic.get(state) if draw() < _ON_TOPIC else None
            options = local or general.get(state) or general[""]
            word = options[int(draw() * len(options))]
            words.append(word)
            state = "" if word[-1] in ".!?" else word
            if state and draw() < _RARE:
                words.append(rng.choice(jargon) if draw() < 0.3 else _rare_word(rng))
        return " ".join(words)


def _rare_word(rng: random.Random) -> str:
    """Draw from an endless Zipfian vocabulary, so that it grows with the corpus (Heaps' law)."""
    rank = int(100 * rng.paretovariate(0.4)) % 10**12
    word, rest = "", rank
    while rest:
        rest, digit = divmod(rest, len(_SYLLABLES))
        word += _SYLLABLES[digit]
    match rank % 23:
        case 0:
            return f"{word}.py"
        case 1:
            return f"{word[:4].upper()}-{rank % 9973}"
        case 2:
            return f"get_{word}"
        case _:
            return word
