"""The ways to turn text into vectors: an ONNX model, a function, or an HTTP endpoint."""

import json
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray

from memkernel.model.errors import BadInput, EmbedderError
from memkernel.search import onnx
from memkernel.search.routes import Route

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# By default, Hugging Face's embedding server refuses more.
_REQUEST_TEXTS = 32
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")

Vectors = NDArray[np.float32]


class Embedder(ABC):
    name: str
    # A local model is quick enough to call during a write, and safe to call from two threads.
    local = False

    def ready(self) -> bool:
        """True if embedding needs no download."""
        return True

    def fetch(self) -> None:  # noqa: B027
        """Download whatever is missing."""

    def reads(self, text: str) -> bool:
        """False for text in a script that the default model turns into near-identical vectors."""
        if self.name != DEFAULT_MODEL or text.isascii():
            return True
        return len(_LATIN.findall(text)) >= len(_OTHER_LETTER.findall(text))

    @abstractmethod
    def _embed(self, texts: list[str]) -> ArrayLike: ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text."""
        try:
            vectors = np.asarray(self._embed(list(texts)), np.float32)
        except EmbedderError:
            raise
        except Exception as error:  # A user's function may raise anything.
            raise EmbedderError(
                f"The embedder {self.name} failed with {type(error).__name__}. "
                "Fix it, or open the store with embedder=None."
            ) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
            raise EmbedderError(
                f"The embedder {self.name} gave shape {vectors.shape} for {len(texts)} texts. "
                "It must take a list of texts and return one vector for each."
            )
        if not np.isfinite(vectors).all():
            raise EmbedderError(f"The embedder {self.name} returned NaN or infinity. Fix it.")
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        unit: Vectors = vectors / np.maximum(lengths, 1e-12)[:, None]
        return unit


class OnnxEmbedder(Embedder):
    """A sentence model from the hub or a folder. Token vectors are averaged."""

    local = True

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.name = name
        self._folder = folder
        self._transformer: onnx.Transformer | None = None
        self._loading = threading.Lock()

    def ready(self) -> bool:
        self._folder = self._folder or onnx.cached_folder(self.name)
        return self._folder is not None

    def fetch(self) -> None:
        if not self.ready():
            onnx.download(self.name, public=self.name == DEFAULT_MODEL)

    def token_vectors(self, text: str) -> Vectors:
        return np.atleast_2d(self._loaded().run(text))

    def token_count(self, text: str) -> int:
        return self._loaded().token_count(text)

    def _loaded(self) -> onnx.Transformer:
        if self._transformer is None:
            with self._loading:
                if not self.ready() or self._folder is None:
                    raise EmbedderError(f"The model {self.name} is not downloaded. Run index.")
                self._transformer = self._transformer or onnx.Transformer(self._folder)
        return self._transformer

    def _embed(self, texts: list[str]) -> ArrayLike:
        return [self.token_vectors(text).sum(axis=0) for text in texts]


class FunctionEmbedder(Embedder):
    def __init__(self, function: Callable[[list[str]], ArrayLike]) -> None:
        self._function = function
        self._calling = threading.Lock()
        given = getattr(function, "name", None) or getattr(function, "__name__", None)
        self.name = str(given or type(function).__name__)

    def _embed(self, texts: list[str]) -> ArrayLike:
        with self._calling:
            return self._function(texts)


class Endpoint(Embedder):
    """An OpenAI-compatible server, such as Ollama. It is sent every memory and every query."""

    def __init__(
        self, url: str, model: str, *, api_key: str | None = None, timeout: float = 60
    ) -> None:
        self.name = model
        self._route = Route(url, "embeddings", model, "MEMKERNEL_EMBEDDER", timeout, api_key)

    def __repr__(self) -> str:
        return f"Endpoint(model={self.name!r})"

    def _embed(self, texts: list[str]) -> ArrayLike:
        starts = range(0, len(texts), _REQUEST_TEXTS)
        return [own for start in starts for own in self._ask(texts[start : start + _REQUEST_TEXTS])]

    def _ask(self, texts: list[str]) -> list[list[float]]:
        reply = json.loads(self._route.post(input=texts, encoding_format="float"))
        items = sorted(reply["data"], key=lambda item: item.get("index", 0))
        return [item["embedding"] for item in items]


EmbedderChoice = Embedder | Callable[[list[str]], ArrayLike] | str | os.PathLike[str] | None


def choose_embedder(choice: EmbedderChoice) -> Embedder | None:
    if choice == "default":
        choice = os.environ.get("MEMKERNEL_EMBEDDER") or DEFAULT_MODEL
    if choice is None or choice == "none":
        return None
    if isinstance(choice, Embedder):
        return choice
    if callable(choice):
        return FunctionEmbedder(choice)
    if not isinstance(choice, str | os.PathLike):
        raise BadInput(
            "embedder must be a model's name, a folder, a function, an Endpoint or None."
        )
    if isinstance(choice, str) and choice.startswith(("http://", "https://")):
        url, _, model = choice.partition("#")
        if not model:
            raise BadInput("Name the endpoint's model, as in http://localhost:11434/v1#all-minilm.")
        return Endpoint(url, model)
    return OnnxEmbedder(*onnx.locate(choice, DEFAULT_MODEL))


def quantise(vectors: Vectors) -> list[bytes]:
    """One signed byte for each dimension. Only the direction is kept."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)
    return [row.tobytes() for row in np.rint(vectors * (127 / largest)).astype(np.int8)]
