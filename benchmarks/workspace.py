"""The work folder: the peers' environment, cached stores, and the processes that use them."""

import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.corpus import Corpus
from benchmarks.systems import K, Setup

PEERS = {"lancedb": "lancedb", "chroma": "chromadb", "mem0": "mem0ai", "mempalace": "mempalace"}
ROOT = Path(__file__).resolve().parent.parent
_REQUIREMENTS = ROOT / "benchmarks" / "peers.txt"
_NO_TELEMETRY = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "MEM0_TELEMETRY": "False",
}
_FIRST_HITS = """
from benchmarks.systems import Setup, open_store
store = open_store({folder!r}, {setup!r}, {models!r})
print("hits", len(store.search({query!r})), flush=True)
store.close()
"""

Call = Callable[..., Any]  # call("method of worker.Commands", *arguments)


class SystemFailedError(Exception):
    """A measured system's process ended without answering."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Workspace:
    def __init__(self, folder: Path, corpus: Corpus) -> None:
        self.folder = folder.resolve()
        self.corpus = corpus
        self._models = self.folder / "minilm"
        # Named after a sample, so that other data or a changed generator gets stores of its own.
        sample = repr(list(corpus.turns(200))).encode()
        self._cache = self.folder / f"stores-{hashlib.sha256(sample).hexdigest()[:8]}"
        self._cache.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def worker(self, system: str) -> Iterator[Call]:
        with self._process(system, "-m", "benchmarks.worker") as process:

            def call(name: str, *arguments: Any) -> Any:
                assert process.stdin and process.stdout
                pickle.dump((name, arguments), process.stdin)
                process.stdin.flush()
                try:
                    return pickle.load(process.stdout)
                except EOFError:
                    raise self._failure(system) from None

            yield call

    @contextmanager
    def opened(self, setup: Setup, folder: Path) -> Iterator[Call]:
        models = self._model_folder(setup.system)
        with self.worker(setup.system) as call:
            call("open", str(folder), setup, models)
            yield call
            call("close")

    @contextmanager
    def scratch(self, system: str, size: int) -> Iterator[Path]:
        """Lend a copy of the cached store of `size` records, or an empty folder for size 0."""
        source = self.store(system, size) if size else None
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            if source:
                shutil.copytree(source, folder, dirs_exist_ok=True)
                os.sync()  # or a timed commit would wait for the copy to reach the disk
            yield Path(folder)

    def store(self, system: str, size: int) -> Path:
        """Return the cached store of `size` records, building it if need be."""
        target = self._cache / f"{system}-{size}"
        if not target.exists():
            vectors = str(self._vectors(size)) if system in PEERS else None
            note(f"Building {target.name}")
            with self.scratch(system, 0) as scratch:
                (folder := scratch / "store").mkdir()
                setup = Setup(system, "fp32", 1) if system in PEERS else Setup(system, "int8")
                with self.opened(setup, folder) as call:
                    call("build", list(self.corpus.turns(size)), vectors)
                folder.rename(target)
        return target

    def discard(self, system: str) -> None:
        for folder in self._cache.glob(f"{system}-*"):
            shutil.rmtree(folder)

    def time_first_hits(self, setup: Setup, folder: Path, query: str) -> float:
        """Time a new interpreter from its launch until it has hits."""
        models = self._model_folder(setup.system)
        code = _FIRST_HITS.format(folder=str(folder), setup=setup, models=models, query=query)
        start = perf_counter()
        with self._process(setup.system, "-c", code) as process:
            assert process.stdout
            for line in process.stdout:
                if line.strip() == b"hits %d" % K:
                    elapsed = perf_counter() - start
                    process.stdout.read()
                    return elapsed
        raise self._failure(setup.system)

    def _process(self, system: str, *arguments: str) -> subprocess.Popen[bytes]:
        python = sys.executable
        environment = os.environ | _NO_TELEMETRY | {"PYTHONPATH": str(ROOT)}
        # pip has compiled the peers, and a checkout is compiled by its first run.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if system in PEERS:
            python = self._peers_python()
            # Peers write settings into the home folder, and would read the user's own.
            (home := self.folder / "home").mkdir(exist_ok=True)
            environment["HOME"] = str(home)
            environment["LANCEDB_LOG"] = "error"  # or each timed query logs two warnings
        with (self.folder / f"{system}.log").open("ab") as log:
            return subprocess.Popen(
                [python, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env=environment,
            )

    def _failure(self, system: str) -> SystemFailedError:
        log = self.folder / f"{system}.log"
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-20:])
        return SystemFailedError(f"{system} failed. The end of {log}:\n{ending}")

    def _peers_python(self) -> str:
        folder = self.folder / "peers"
        python, installed = str(folder / "bin" / "python"), folder / "peers.txt"
        if not installed.exists() or installed.read_text() != _REQUIREMENTS.read_text():
            note("Installing the peers")
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            pip = [python, "-m", "pip", "install", "--quiet", "--requirement", str(_REQUIREMENTS)]
            subprocess.run(pip, check=True, stdout=sys.stderr)
            shutil.copy(_REQUIREMENTS, installed)
        return python

    def _model_folder(self, system: str) -> str:
        done = self._models / "complete"
        if system != "memkernel" and not done.exists():
            with self.worker(system) as call:
                call("download", str(self._models))
            done.touch()
        return str(self._models)

    def _vectors(self, size: int) -> Path:
        """Embed the records once for all peers."""
        target = self._cache / f"vectors-{size}.npy"
        if not target.exists():
            note(f"Embedding {size:,} records for the peers")
            texts = [turn["text"] for turn in self.corpus.turns(size)]
            partial = target.with_suffix(".partial.npy")
            with self.worker("lancedb") as call:
                call("embed", texts, self._model_folder("lancedb"), str(partial))
            partial.rename(target)
        return target
