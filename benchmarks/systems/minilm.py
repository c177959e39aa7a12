"""The peers' embedder: all-MiniLM-L6-v2 on onnxruntime, never padded to a fixed length."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = {"fp32": "onnx/model.onnx", "int8": "onnx/model_quantized.onnx"}
DIMENSIONS = 384
_BATCH = 8
_MAX_TOKENS = 256


def download(folder: str) -> None:
    """Fetch the models once, so that no peer pays for importing the hub's client."""
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_ETAG_TIMEOUT = 600  # A setting of years overflows the hub's HTTP client.
    for name in ("tokenizer.json", *FILES.values()):
        hf_hub_download(REPOSITORY, name, local_dir=folder)


def _tokenizer(path: str) -> Any:
    """Load with either API: the peers need tokenizers 0.x, and memkernel's environment has 1.x."""
    tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    if hasattr(tokenizer, "compile"):
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer


class MiniLM:
    def __init__(self, folder: str, precision: str, threads: int) -> None:
        self._tokenizer = _tokenizer(f"{folder}/tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin on after a run would take a core from the database's search.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            f"{folder}/{FILES[precision]}", options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        # Batches of like length waste almost nothing on padding.
        order = sorted(range(len(tokens)), key=lambda row: len(tokens[row]))
        vectors = np.empty((len(tokens), DIMENSIONS), np.float32)
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            vectors[rows] = self._embed([tokens[row] for row in rows])
        return vectors

    def _embed(self, tokens: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(tokens), len(tokens[-1])), np.int64)
        mask = np.zeros_like(ids)
        for row, sequence in enumerate(tokens):
            ids[row, : len(sequence)] = sequence
            mask[row, : len(sequence)] = 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, inputs)[0]
        summed = (mask.astype(np.float32)[:, None, :] @ states)[:, 0]
        vectors: NDArray[np.float32] = summed / np.linalg.norm(summed, axis=1, keepdims=True)
        return vectors
