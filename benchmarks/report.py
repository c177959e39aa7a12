"""Speed results as Markdown and JSON."""

import os
import platform
import sqlite3
import statistics
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.systems import Setup
from benchmarks.workspace import PEERS, ROOT, Workspace

COMPACTED = "LanceDB is compacted and reindexed between rounds, off the clock."
DEFERRED = "memkernel embeds after its write returns; the peers embed before."
UNSYNCED = "LanceDB does not call fsync on a write; Chroma and mem0 do."
_NAMES = {"lancedb": "LanceDB", "chroma": "Chroma", "mempalace": "MemPalace"}
_MIN_FOR_P95 = 20


@dataclass
class Result:
    title: str
    remark: str = ""
    records: int = 0  # handled per sample, where the figure is a rate
    peak_bytes: int = 0
    samples: dict[Setup, list[float]] = field(default_factory=dict)  # seconds
    labels: dict[Setup, str] = field(default_factory=dict)

    def median(self, setup: Setup) -> float:
        return statistics.median(self.samples[setup])

    def p95(self, setup: Setup) -> float | None:
        samples = self.samples[setup]
        return statistics.quantiles(samples, n=20)[-1] if len(samples) >= _MIN_FOR_P95 else None

    def markdown(self) -> str:
        shown = self._at_best_threads()
        ours = next((setup for setup in shown if setup.system == "memkernel"), None)
        peers = [setup for setup in shown if setup.system in PEERS]
        rows = []
        for setup in shown:
            row = {
                "System": self.labels.get(setup) or _name(setup),
                "Model": setup.model,
                "Threads": str(setup.threads or ""),
                **self._figures(setup),
            }
            if ours and peers:
                row["memkernel's speed"] = self._ratio(setup, ours) if setup in peers else ""
            rows.append(row)
        remarks = [self.remark, *(self._against_best(ours, peers) if ours else [])]
        if self.peak_bytes:
            remarks.append(
                f"A process that only opens and queries it peaks at {self.peak_bytes / 1e9:.2f} GB."
            )
        parts = [f"## {self.title}", table(rows), " ".join(filter(None, remarks))]
        return "\n\n".join(filter(None, parts)) + "\n"

    def as_json(self) -> dict[str, Any]:
        runs = [
            setup._asdict() | {"median": self.median(setup), "p95": self.p95(setup), "all": samples}
            for setup, samples in self.samples.items()
        ]
        facts = {"remark": self.remark, "records": self.records, "peak_bytes": self.peak_bytes}
        return {"title": self.title, "unit": "s", **facts, "runs": runs}

    def _at_best_threads(self) -> list[Setup]:
        groups: dict[tuple[str, str], list[Setup]] = {}
        for setup in self.samples:
            groups.setdefault((setup.system, setup.model), []).append(setup)
        return [min(group, key=self.median) for group in groups.values()]

    def _figures(self, setup: Setup) -> dict[str, str]:
        if self.records:
            return {"Records/s": f"{self.records / self.median(setup):,.0f}"}
        if (p95 := self.p95(setup)) is None:
            return {"Median, s": f"{self.median(setup):.2f}"}
        return {"Median, ms": f"{self.median(setup) * 1e3:.2f}", "p95, ms": f"{p95 * 1e3:.2f}"}

    def _ratio(self, peer: Setup, ours: Setup) -> str:
        return f"{self.median(peer) / self.median(ours):.2f}x"

    def _against_best(self, ours: Setup, peers: list[Setup]) -> list[str]:
        sentences = []
        for model in dict.fromkeys(setup.model for setup in peers):
            best = min((setup for setup in peers if setup.model == model), key=self.median)
            on = "" if model == "none" else f" on {model}"
            sentences.append(
                f"Against the best peer{on}, {_name(best)}: {self._ratio(best, ours)}."
            )
        return sentences


@dataclass
class Machine:
    hardware: str
    versions: dict[str, str]

    @classmethod
    def describe(cls, work: Workspace, systems: list[str]) -> "Machine":
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
        hardware = (
            f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
            f"{platform.system()} {platform.machine()}"
        )
        versions = {"Python": platform.python_version(), "SQLite": sqlite3.sqlite_version}
        if "memkernel" in systems:
            git = ["git", "describe", "--always", "--dirty"]
            commit = subprocess.run(git, cwd=ROOT, capture_output=True, text=True, check=False)
            versions["memkernel"] = commit.stdout.strip() or "(no commit)"
            with work.worker("memkernel") as call:
                versions |= call("versions", ["onnxruntime"])
        if peers := [system for system in systems if system in PEERS]:
            with work.worker(peers[0]) as call:
                versions |= call("versions", [PEERS[peer] for peer in peers])
                versions["the peers' onnxruntime"] = call("versions", ["onnxruntime"])[
                    "onnxruntime"
                ]
        return cls(hardware, versions)

    def markdown(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        return (
            f"# Speed\n\n{self.hardware}. {versions}.\n\n"
            "Model is the precision of all-MiniLM-L6-v2. Each peer is shown at the embedder's "
            "thread count that was faster for it. A ratio above 1 means that memkernel is faster.\n"
        )


def table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _name(setup: Setup) -> str:
    return _NAMES.get(setup.system, setup.system)


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor()
