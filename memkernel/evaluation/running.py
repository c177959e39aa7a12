"""Asking labelled questions under each configuration, on a frozen copy of the store."""

import inspect
import os
import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from importlib.metadata import version
from numbers import Real
from typing import Any, Protocol

from memkernel.evaluation import benchmarks, questions
from memkernel.evaluation.benchmarks import Haystack
from memkernel.evaluation.labels import Labels
from memkernel.evaluation.outcomes import Outcome
from memkernel.evaluation.questions import Question
from memkernel.evaluation.results import Evaluation
from memkernel.formats.importing import existing_path, reading_for
from memkernel.formats.reading import json_document
from memkernel.memory.access import Access
from memkernel.model import limits
from memkernel.model.clock import When
from memkernel.model.errors import BadInput
from memkernel.model.progress import progress_bar
from memkernel.model.views import counted
from memkernel.search.embedders import Embedder, choose_embedder
from memkernel.search.explain import Explanation
from memkernel.search.hits import Hits
from memkernel.store.scratch import ScratchDriver
from memkernel.store.store import Store

Config = Mapping[str, Any] | Callable[..., Iterable[Any]]

UNITS = ("record", "session")
# Many hits share a session, so more are asked for to fill k sessions.
_HITS_PER_SESSION = 10


class Recaller(Protocol):
    """The part of `Memory` that an evaluation drives."""

    _access: Access

    @property
    def recall(self) -> Callable[..., Hits]: ...
    @property
    def why_not(self) -> Callable[..., Explanation]: ...
    def at(self, time: When) -> object: ...
    def capture(self, said: Any, /) -> object: ...
    def index(self, *, progress: bool = ...) -> int: ...


Opener = Callable[[Store, Embedder | None], Recaller]


@dataclass
class Run:
    live: Recaller
    open: Opener
    configs: Mapping[str, Config]
    cutoffs: list[int]
    unit: str
    progress: bool
    outcomes: list[Outcome] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    small_store: bool = False

    def __post_init__(self) -> None:
        own = self.live._access.indexer.embedder
        self._embedders = {
            name: choose_embedder(c["embedder"])
            if isinstance(c, Mapping) and "embedder" in c
            else own
            for name, c in self.configs.items()
        }

    def ask(self, haystack: Haystack, advance: Callable[[int], object]) -> None:
        """Ask of the haystack's own turns, or of a copy of the live store if it has none."""
        live = self.live._access.store
        now = haystack.asked_at or live.clock.now()
        driver = ScratchDriver(None if haystack.turns else live)
        with ExitStack() as stack:
            store = stack.enter_context(
                closing(Store(driver, replace(live.clock, now=_fixed(now))))
            )
            stack.callback(driver.discard)
            plain = self.open(store, None)
            if haystack.turns:
                plain.capture(haystack.turns)
            labels = Labels(plain._access, self.unit)
            scored = [q for q in haystack.questions if self._can_score(labels, q)]
            advance((len(haystack.questions) - len(scored)) * len(self.configs))
            for name, config in self.configs.items():
                memory = self.open(store, self._embedders[name])
                if _needs_vectors(config):
                    memory.index(progress=self.progress and not haystack.turns)
                if scored and isinstance(config, Mapping):
                    # The first recall loads the index, which is no question's fault.
                    self._outcome(name, memory, labels, replace(scored[0], scope=None))
                for question in scored:
                    self.outcomes.append(self._outcome(name, memory, labels, question))
                    advance(1)
            self.small_store |= labels.size <= max(self.cutoffs)

    def _can_score(self, labels: Labels, question: Question) -> bool:
        if fault := labels.fault(question):
            self.left_out[fault] += 1
        return not fault

    def _outcome(self, name: str, memory: Recaller, labels: Labels, question: Question) -> Outcome:
        config, k = self.configs[name], max(self.cutoffs)
        start = time.perf_counter()
        found: Iterable[Any]
        if isinstance(config, Mapping):
            depth = k * _HITS_PER_SESSION if self.unit == "session" else k
            found = hits = memory.recall(question.text, depth, **self._options(name, question))
            confident = not hits.weak
        else:
            found = retrieved(name, config, memory, question)
            confident = bool(found)
        milliseconds = 1000 * (time.perf_counter() - start)
        expected, forbidden, returned = (
            labels.units(ids, question) for ids in (question.expect, question.forbid, found)
        )
        results = labels.returned(list(found)[:k], question)
        return Outcome(
            name, question, expected, forbidden, returned[:k], confident, milliseconds, results
        )

    def _options(self, name: str, question: Question) -> dict[str, Any]:
        config = self.configs[name]
        assert isinstance(config, Mapping)
        options = {option: value for option, value in config.items() if option != "embedder"}
        return {**options, **question.filters}

    def explainer(self, on_live_store: bool) -> Callable[[Outcome, str], Explanation]:
        def explain(outcome: Outcome, id_: str) -> Explanation:
            config, question = self.configs[outcome.config], outcome.question
            if (
                not on_live_store
                or callable(config)
                or "embedder" in config
                or self.unit != "record"
            ):
                raise BadInput(
                    "Only a record of your own store, ranked with its own embedder, can be "
                    "explained afterwards. Open a store that way and use why_not."
                )
            options = self._options(outcome.config, question)
            return self.live.why_not(question.text, id_, max(self.cutoffs), **options)

        return explain

    def notes(self) -> Iterator[str]:
        for reason, count in self.left_out.most_common():
            yield f"Not scored: {counted(count, 'question')} {reason}."
        with self.live._access.store.read() as tx:
            has_others = tx.state.others and self.live._access.wide
        if has_others:
            yield "Only this space was searched. A recall also has hits from your other spaces."
        if self.small_store:
            yield f"k={max(self.cutoffs)} covers the whole store, so recall at that k says little."

    def method(self) -> dict[str, Any]:
        def described(name: str, config: Config) -> dict[str, str | None]:
            if callable(config):
                return {"retriever": getattr(config, "__name__", type(config).__name__)}
            embedder = self._embedders[name]
            return {k: str(v) for k, v in config.items()} | {
                "embedder": embedder.name if embedder else None
            }

        with self.live._access.store.read() as tx:
            return {
                "store_change": tx.last_change,
                "k": self.cutoffs,
                "unit": self.unit,
                "configs": {name: described(name, config) for name, config in self.configs.items()},
                "versions": {name: version(name) for name in ("jupyter-memkernel", "onnxruntime")},
            }


def _fixed(moment: datetime) -> Callable[[], datetime]:
    return lambda: moment


def retrieved(
    name: str, retriever: Callable[..., object], memory: Recaller, question: Question
) -> list[Any]:
    """What a user's function finds. If it takes two arguments, the second is the store."""
    takes_store = sum(map(_is_required, inspect.signature(retriever).parameters.values())) > 1
    store = memory.at(question.known_at) if question.known_at else memory
    found = retriever(question.text, store) if takes_store else retriever(question.text)
    if isinstance(found, str) or not isinstance(found, Iterable):
        raise BadInput(f"The retriever {name!r} must return a list of ids or records.")
    return list(found)


def _is_required(parameter: inspect.Parameter) -> bool:
    variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    return parameter.default is parameter.empty and not variadic


def _needs_vectors(config: Config) -> bool:
    return isinstance(config, Mapping) and config.get("mode") != "keyword"


def load(access: Access, source: Any) -> list[Haystack]:
    if not isinstance(source, str | os.PathLike):
        return [Haystack([], questions.from_rows(source))]
    path = existing_path(source)
    try:
        if path.suffix.lower() != ".json":
            return [Haystack([], questions.from_table(path))]
        document = json_document(path)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}. Give a file of questions.") from None
    found = benchmarks.haystacks(path, document, reading_for(access))
    return found or [Haystack([], questions.from_rows(document))]


def evaluate(run: Run, source: Any, limit: int | None, holdout: float, seed: int) -> Evaluation:
    if not (isinstance(holdout, Real) and 0 <= holdout < 1):
        raise BadInput("holdout is a share of the questions, such as 0.3.")
    for name, config in run.configs.items():
        if not (isinstance(config, Mapping) or callable(config)):
            raise BadInput(f"The configuration {name!r} must be recall's options, or a function.")
        if isinstance(config, Mapping) and "k" in config:
            raise BadInput(f"The configuration {name!r} sets k. Give k to evaluate instead.")
    haystacks = load(run.live._access, source)
    room = limits.checked_count(limit, "limit") if limit is not None else None
    for haystack in haystacks:
        haystack.questions = haystack.questions[:room]
        room = room and room - len(haystack.questions)
    total = sum(len(haystack.questions) for haystack in haystacks) * len(run.configs)
    with progress_bar("Asking", total, " questions", shown=run.progress) as advance:
        for haystack in haystacks:
            if haystack.unlabelled and limit is None:
                run.left_out["that are adversarial or have no evidence"] += haystack.unlabelled
            if haystack.questions:
                run.ask(haystack, advance)
    if not any(outcome.expected for outcome in run.outcomes):
        raise BadInput(" ".join(["No question could be scored.", *run.notes(), "Check the ids."]))
    explain = run.explainer(on_live_store=not haystacks[0].turns)
    held = _held_out(run.outcomes, holdout, seed)

    def part(notes: list[str], apart: Evaluation | None = None, *, is_held: bool) -> Evaluation:
        outcomes = (own for own in run.outcomes if (own.question.text in held) == is_held)
        split = {"holdout": holdout, "seed": seed, "held_out": is_held} if held else {}
        method = run.method() | split
        return Evaluation(outcomes, run.cutoffs, notes, method, explain, run.configs, apart)

    if not held:
        return part([*run.notes()], is_held=False)
    note = f"Held out: {counted(len(held), 'other question')}. Confirm your choice on .held_out."
    return part([*run.notes(), note], part([], is_held=True), is_held=False)


def _held_out(outcomes: list[Outcome], share: float, seed: int) -> set[str]:
    """Questions with an answer and those without are drawn apart, so both parts can be compared."""
    answerable = {own.question.text: None for own in outcomes if own.expected}
    others = {own.question.text: None for own in outcomes if own.question.text not in answerable}
    draw = random.Random(seed)
    first, second = (draw.sample([*own], round(share * len(own))) for own in (answerable, others))
    if share and not 0 < len(first) < len(answerable):
        raise BadInput(
            f"Too few to hold {share:.0%} out: {counted(len(answerable), 'question')} with an "
            "answer. Label more, or drop holdout."
        )
    return {*first, *second}
