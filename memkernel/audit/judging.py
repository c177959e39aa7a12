"""Asking a model of natural language inference whether two statements follow from each other."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memkernel.model.errors import BadInput
from memkernel.model.progress import progress_bar
from memkernel.search import onnx

Pair = tuple[str, str]

_EXAMPLE = "cross-encoder/nli-deberta-v3-xsmall"
_CONFIGURATION = "config.json"
_BATCH = 32
# A pair that does not follow one way is not asked about the other way.
_LIKELY = 0.5


class Judge:
    def __init__(self, entails: Callable[[list[Pair]], Iterable[float]]) -> None:
        self._entails = entails

    def both_ways(self, pairs: Sequence[Pair]) -> list[float]:
        """For each pair, the lesser of the probabilities that either follows from the other."""
        scores: list[float] = []
        with progress_bar("Judging", len(pairs), " pairs", shown=True) as advance:
            for start in range(0, len(pairs), _BATCH):
                batch = list(pairs[start : start + _BATCH])
                forth = self._asked(batch)
                likely = np.flatnonzero(forth >= _LIKELY)
                back = self._asked([(batch[at][1], batch[at][0]) for at in likely])
                forth[likely] = np.minimum(forth[likely], back)
                scores += forth.tolist()
                advance(len(batch))
        return scores

    def _asked(self, pairs: list[Pair]) -> NDArray[np.float64]:
        try:
            scores = np.array(list(self._entails(pairs)) if pairs else [], np.float64)
        except Exception as error:  # A user's function may raise anything.
            raise BadInput(
                f"The judge failed with {type(error).__name__}. Fix it, or audit without one."
            ) from error
        if scores.shape != (len(pairs),) or not ((scores >= 0) & (scores <= 1)).all():
            raise BadInput("A judge takes a list of pairs. Return a number from 0 to 1 for each.")
        return scores


def choose_judge(choice: object) -> Judge | None:
    if choice is None:
        return None
    if callable(choice):
        return Judge(choice)
    if not isinstance(choice, str | os.PathLike):
        raise BadInput(f"judge must be a function, a folder, or a model's name such as {_EXAMPLE}.")
    name, folder = onnx.locate(choice, _EXAMPLE)
    if not (folder or onnx.cached_folder(name)):
        onnx.download(name, _CONFIGURATION, public=False)
    folder = folder or onnx.cached_folder(name)
    assert folder
    return Judge(_onnx_entailment(name, folder))


def _onnx_entailment(name: str, folder: Path) -> Callable[[list[Pair]], list[float]]:
    try:
        labels = json.loads((folder / _CONFIGURATION).read_bytes())["id2label"]
        (label,) = (int(at) for at, text in labels.items() if text.lower() == "entailment")
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        raise BadInput(
            f"{name} has no {_CONFIGURATION} with the label entailment, so it is no inference "
            f"model. Choose one such as {_EXAMPLE}."
        ) from None
    model = onnx.Transformer(folder)

    def probability(pair: Pair) -> float:
        logits = model.run(pair)
        return float(1 / np.exp(logits - logits[label]).sum())

    def entails(pairs: list[Pair]) -> list[float]:
        with ThreadPoolExecutor(onnx.CORES) as pool:
            return list(pool.map(probability, pairs))

    return entails
