"""Playing the invented team's months into a store.

Each file in `scenes/` is a list of scenes. A scene has `days_ago` and a `script`, and may have a
`session`, `source`, `scope` and `agent`. A step's first key says what it is: a kind of atom, an
action of `_Player`, or else who speaks.
"""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import count
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd
import yaml

import memkernel
from memkernel.front.workspace import Workspace
from memkernel.model.clock import user_zone
from memkernel.model.records import KINDS, Record

_HERE = Path(__file__).parent
_MORNING = time(9, 30)
_BETWEEN_SCENES = timedelta(minutes=50)
_BETWEEN_STEPS = timedelta(minutes=2)

Scene = dict[str, Any]


def build_store(path: Path, today: date) -> pd.DataFrame:
    """Write the store, with no embeddings, and return the questions that it answers."""
    scenes = [scene for file in sorted(_HERE.glob("scenes/*.yaml")) for scene in _read(file)]
    clock = _StoryClock(today, user_zone())
    with memkernel.open(path, create=True, embedder=None, folder=path.parent, clock=clock) as mem:
        player = _Player(mem, clock)
        for scene in sorted(scenes, key=lambda scene: -scene["days_ago"]):
            player.play(scene)
    rows = [
        (question, " ".join(player.ids[name] for name in names), group)
        for group, questions in _read(_HERE / "questions.yaml").items()
        for question, names in questions.items()
    ]
    return pd.DataFrame(rows, columns=["question", "expect", "group"])


def _read(file: Path) -> Any:
    return yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


class _StoryClock:
    def __init__(self, today: date, zone: tzinfo) -> None:
        self.today, self._zone = today, zone
        self.now = self.morning(365)

    def __call__(self) -> datetime:
        return self.now

    def morning(self, days_ago: int) -> datetime:
        return datetime.combine(self.today - timedelta(days=days_ago), _MORNING, self._zone)


class _Player:
    def __init__(self, memory: memkernel.Memory, clock: _StoryClock) -> None:
        self._memory, self._clock = memory, clock
        # Of the steps that have a `name`, by which later ones refer to them as $name.
        self.ids: dict[str, str] = {}
        self._scene: Scene = {}
        self._turn_numbers = count(1)
        self._last_turn: dict[str, str] = {}
        self._actions: dict[str, Callable[..., object]] = {
            "page": self._page,
            "promise": self._promise,
            "done": memory.commitments.done,
            "cancel": memory.commitments.cancel,
            "import": self._import,
            # By keyword, so that a replay ranks as this store does, which has no vectors yet.
            "ask": lambda query, k=3: self._agent().recall(query, k, mode="keyword"),
            "status": lambda text: self._agent().project.status(text),
            "journal": lambda text: self._agent().project.journal(text),
            "handoff": lambda text, **rest: self._agent().project.handoff(text, **rest),
            "checkpoint": lambda goal, **rest: self._agent().project.checkpoint(goal, **rest),
        }

    def play(self, scene: Scene) -> None:
        clock = self._clock
        clock.now = max(clock.morning(scene["days_ago"]), clock.now + _BETWEEN_SCENES)
        self._scene, self._last_turn = {"scope": "project", "agent": "scribe"} | scene, {}
        for step in scene["script"]:
            clock.now += _BETWEEN_STEPS
            options = {key: self._with_ids(value) for key, value in step.items()}
            verb, name = next(iter(options)), options.pop("name", None)
            subject = options.pop(verb)
            if verb in self._actions:
                made = self._actions[verb](subject, **options)
            elif verb in KINDS:
                made = self._remember(subject, kind=verb, **options)
            else:
                self._say(verb, subject)
                continue
            if name and isinstance(made, Record):
                self.ids[name] = made.id

    def _with_ids(self, value: object) -> Any:
        return Template(value).substitute(self.ids) if isinstance(value, str) else value

    def _agent(self) -> Workspace:
        return self._memory.agent(self._scene["agent"], scopes=[self._scene["scope"], "global"])

    def _say(self, speaker: str, text: str) -> None:
        scene = self._scene
        source_id = f"msg-{next(self._turn_numbers)}"
        turn = {"speaker": speaker, "text": text, "session": scene["session"]}
        said = [turn | {"source_id": source_id}]
        self._memory.capture(said, scope=scene["scope"], source=scene["source"])
        self._last_turn = {"source_id": source_id, "quote": text}

    def _remember(self, text: str, *, true_days_ago: int = 0, **options: Any) -> Record:
        """The agent's note of the turn before it."""
        scene = self._scene
        given = {"scope": scene["scope"], "source": scene["source"], **self._last_turn, **options}
        if true_days_ago:
            given["at"] = self._clock.morning(true_days_ago)
        return self._agent().remember(text, **given)

    def _page(self, name: str, **options: Any) -> Record:
        return self._memory.wiki.write(name, **{"scope": self._scene["scope"]} | options)

    def _promise(self, what: str, *, due: int | None = None, **terms: Any) -> Record:
        day = None if due is None else self._clock.today + timedelta(days=due)
        return self._memory.commitments.add(what, due=day, **{"scope": "project"} | terms)

    def _import(self, texts: list[str]) -> None:
        """Remembering would refuse the copies that an import keeps."""
        rows = pd.DataFrame({"text": texts, "source": self._scene["source"], "at": self._clock.now})
        rows["id"] = [f"m{number}" for number in range(len(rows))]
        self._memory.import_(rows, scope=self._scene["scope"], progress=False)
