"""Giving every chunk its vector: within moments of a small write, in batches after a large one."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np

from memkernel.model.errors import EmbedderError
from memkernel.model.progress import progress_bar
from memkernel.model.spaces import READERS
from memkernel.search.background import Background
from memkernel.search.chunking import Cutter, passage
from memkernel.search.embedders import DEFAULT_MODEL, Embedder, Vectors, quantise
from memkernel.search.onnx import CORES
from memkernel.store import chunks, revisions
from memkernel.store.store import Store, Transaction

_SMALL_WRITE = 16
_BACKGROUND_BATCH = 32
_BATCH = 64
_PROBE = "A quick brown fox files 42 reports on tea, tides, Python and the history of Lisbon."
_UNRELATED = (
    "The invoice is due on Friday.",
    "Penguins huddle to stay warm.",
    "How do I rebase a branch?",
    "She practises the cello at night.",
)
# An int8 model's vectors differ a little between processors.
_SAME_MODEL_DISTANCE = 0.15

log = logging.getLogger("memkernel")


class Indexer:
    """Ties an embedder to the vectors that it made in a store, and to no others."""

    def __init__(self, store: Store, embedder: Embedder | None, *, background: bool) -> None:
        self.embedder = embedder
        self._store = store
        self._background = Background(self._fetch, self._step) if background and embedder else None
        self._model: int | None = None
        self._probe: bytes | None = None
        self._baseline = 0.0 if embedder and embedder.name == DEFAULT_MODEL else None
        self._done_up_to = self._epoch = 0
        self._said: set[str] = set()
        self._working = threading.Lock()
        self._gave_up = False
        self._yielding = threading.Event()

    def model(self, *, adopt: bool = False) -> int | None:
        """The id of this embedder's vectors, or None if it cannot be used on this store yet.

        A store that has no vectors takes any embedder. One that has another's takes a new one
        only with `adopt`, so that a wrong setting never starts embedding it all again.
        """
        if self._model is None and self.embedder and self.embedder.ready():
            self._probe = self._probe or quantise(self.embedder.embed([_PROBE]))[0]
            with self._store.read() as tx:
                own, others = self._own_model(tx), chunks.models(tx)
            if own is None and (adopt or not (others or tx.state.role in READERS)):
                with self._store.write("indexer") as tx:
                    own = self._own_model(tx)
                    if own is None and (adopt or not chunks.models(tx)):
                        own = chunks.add_model(tx, self.embedder.name, self._probe)
            # Another thread may have found it meanwhile.
            self._model = own or self._model
        return self._model

    @property
    def known_model(self) -> int | None:
        """Like `model`, without loading anything to find out."""
        return self._model

    @property
    def is_local(self) -> bool:
        return self.embedder is not None and self.embedder.local

    @property
    def dimensions(self) -> int:
        return len(self._probe or b"")

    def embed_query(self, text: str) -> Vectors:
        assert self.embedder
        (vector,) = self.embedder.embed([text])
        self._check_width(len(vector))
        self.learn_baseline()
        return np.asarray(vector)

    def learn_baseline(self) -> None:
        if self._baseline is None and self.embedder:
            unrelated = self.embedder.embed(_UNRELATED)
            typical = (unrelated @ unrelated.T)[np.triu_indices(len(_UNRELATED), 1)].mean()
            self._baseline = float(np.clip(typical, 0, 0.9))

    @property
    def baseline(self) -> float:
        """The model's cosine between unrelated texts: near 0 for some models, 0.7 for others."""
        return self._baseline or 0.0

    def namesake(self, tx: Transaction) -> chunks.Model | None:
        """The model that is most likely this embedder's, judged without loading it."""
        if not (self.embedder and self.embedder.ready()):
            return None
        return next((own for own in chunks.models(tx) if own.name == self.embedder.name), None)

    def _own_model(self, tx: Transaction) -> int | None:
        assert self.embedder and self._probe
        for model in chunks.models(tx):
            if model.name == self.embedder.name and _alike(model.probe, self._probe):
                return model.id
        return None

    def obstacle(self) -> str | None:
        """Why an embedder that was asked for is not in use."""
        if self.embedder is None or self.model() is not None:
            return None
        if self._probe is None:
            return (
                f"Ranking by keyword alone until the model {self.embedder.name} is downloaded. "
                "mem.index() or `memkernel index` fetches it now."
            )
        with self._store.read() as tx:
            others = ", ".join(f"{m.name} ({len(m.probe)} dimensions)" for m in chunks.models(tx))
        if not others:
            return f"Ranking by keyword alone in {tx.space_name}, until an editor embeds it."
        return (
            f"Ranking by keyword alone: the store's vectors are from {others}, and this embedder, "
            f"{self.embedder.name} ({len(self._probe)} dimensions), gives different ones. "
            "Open the store with its own embedder, or embed it again with mem.index()."
        )

    def say_once(self, notice: str | None) -> None:
        if notice and notice not in self._said:
            self._said.add(notice)
            log.warning("%s", notice)

    def before_write(self, cutter: Cutter) -> None:
        """Embed a small write now, unless the background thread can do so in a moment."""
        if not (self.embedder and self._is_small(cutter)):
            return
        if self._background and not self._gave_up and self._background.can_take(len(cutter)):
            return
        # A write never fails for want of a vector.
        with suppress(EmbedderError):
            if (model := self.model()) is not None and (pieces := cutter.passages()):
                vectors = quantise(self.embedder.embed([text for text, _ in pieces]))
                for (_, chunk), vector in zip(pieces, vectors, strict=True):
                    chunk.vector = vector
                cutter.model = model

    def after_write(self, cutter: Cutter) -> None:
        if self._background and not self._gave_up:
            waiting = (
                sum(chunk.vector is None for _, chunk in cutter.passages())
                if self._is_small(cutter)
                else None
            )
            if waiting != 0:
                self._background.wake(waiting)

    def _is_small(self, cutter: Cutter) -> bool:
        embedder = self.embedder
        return bool(
            embedder and embedder.local and len(cutter) <= _SMALL_WRITE and embedder.ready()
        )

    def index(self, *, progress: bool, adopt: bool) -> int:
        """Embed all that waits, on every core, and return how many chunks that was."""
        if self.embedder is None:
            return 0
        self.embedder.fetch()
        threads = CORES if self.embedder.local else 1
        self._yielding.set()
        try:
            with self._working, ThreadPoolExecutor(threads) as pool:
                if (model := self.model(adopt=adopt)) is None:
                    self.say_once(self.obstacle())
                    return 0
                with self._store.read() as tx:
                    total = chunks.count_waiting(tx, model, self._mark(tx))
                done = 0
                with progress_bar("Embedding", total, " passages", shown=progress) as advance:
                    while count := self._embed_batch(model, _BATCH * threads, pool):
                        done += count
                        advance(count)
        finally:
            self._yielding.clear()
        self._gave_up = False
        return done

    def _embed_batch(self, model: int, size: int, pool: ThreadPoolExecutor | None = None) -> int:
        assert self.embedder
        with self._store.read() as tx:
            if tx.state.role in READERS:
                return 0
            waiting = chunks.waiting(tx, model, self._mark(tx), size)
            histories = revisions.all_revisions(tx, {chunk.record for chunk in waiting})
            newest = chunks.last_id(tx)
        if not waiting:
            self._done_up_to = newest
            return 0
        texts = [passage(histories[w.record][w.revision - 1], w.start, w.end) for w in waiting]
        if pool and self.embedder.local:
            parts = (texts[start : start + 4] for start in range(0, len(texts), 4))
            vectors = np.concatenate(list(pool.map(self.embedder.embed, parts)))
        else:
            vectors = self.embedder.embed(texts)
        self._check_width(vectors.shape[1])
        with self._store.write("indexer") as tx:
            tx.log("embed", [None])
            pairs = zip((chunk.chunk for chunk in waiting), quantise(vectors), strict=True)
            chunks.add_vectors(tx, model, list(pairs))
        self._done_up_to = waiting[-1].chunk
        return len(waiting)

    def _mark(self, tx: Transaction) -> int:
        """The chunk up to which all are done. A restored server gives out earlier ids again."""
        if self._epoch != tx.state.epoch:
            self._epoch, self._done_up_to = tx.state.epoch, 0
        return self._done_up_to

    def _check_width(self, dimensions: int) -> None:
        assert self.embedder and self._probe
        if dimensions != len(self._probe):
            raise EmbedderError(
                f"The embedder {self.embedder.name} changed from {len(self._probe)} to "
                f"{dimensions} dimensions. Open the store again."
            )

    def wake(self) -> None:
        """Let the background thread fetch the model and embed what waits."""
        if self._background and not self._gave_up:
            self._background.wake()

    def resume(self) -> None:
        """As `wake`, also after the embedder has failed."""
        self._gave_up = False
        self.wake()

    def settle(self) -> bool:
        """Wait for the vectors of recent small writes. False if none was waiting."""
        if waiting := bool(self._background and self._background.owes):
            assert self._background
            self._background.settle()
        return waiting

    def stop(self) -> None:
        if self._background:
            self._background.stop()

    def _fetch(self) -> None:
        assert self.embedder
        with self._giving_up():
            self.embedder.fetch()

    def _step(self) -> int:
        if self._yielding.is_set() or self._gave_up:
            return 0
        with self._working, self._giving_up():
            model = self.model()
            return 0 if model is None else self._embed_batch(model, _BACKGROUND_BATCH)

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        """A model that failed is not tried again on every write, only by `index`."""
        try:
            yield
        except EmbedderError as error:
            self._gave_up = True
            if self.embedder and self.embedder.ready():
                self.say_once(f"Embedding stopped. {error}")
            raise


def _alike(first: bytes, second: bytes) -> bool:
    if len(first) != len(second):
        return False
    a, b = (np.frombuffer(probe, np.int8).astype(float) for probe in (first, second))
    a, b = (vector / max(float(np.linalg.norm(vector)), 1e-12) for vector in (a, b))
    return bool(np.linalg.norm(a - b) <= _SAME_MODEL_DISTANCE)
