"""Finding, fetching and running a transformer that was exported to ONNX."""

import errno
import logging
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memkernel.model import disk
from memkernel.model.errors import BadInput, EmbedderError

# Both libraries read these when they are imported, and report home unless they are set.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

CORES = min(os.cpu_count() or 1, 8)
_HUB_NAME = re.compile(r"[A-Za-z0-9][\w.-]*/[\w.-]+")
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_LONGEST_INPUT = 512
_DAY_SECONDS = 86_400


def weights_in(folder: Path) -> Path | None:
    """The model file of a folder that holds all that is needed to run it."""
    present = (folder / name for name in _WEIGHTS if disk.is_file(folder / name))
    return next(present, None) if disk.is_file(folder / _TOKENIZER) else None


def locate(choice: str | os.PathLike[str], example: str) -> tuple[str, Path | None]:
    """A model's name, and its folder unless the name is one on the hub."""
    folder = Path(choice).expanduser()
    if weights_in(folder):
        return folder.resolve().name, folder.resolve()
    if isinstance(choice, str) and _HUB_NAME.fullmatch(choice) and not folder.exists():
        return choice, None
    raise BadInput(
        f"{choice} is neither a folder with tokenizer.json and model.onnx, nor a hub name such "
        f"as {example}. Check the path."
    )


def cached_folder(name: str) -> Path | None:
    """Where the hub's cache holds this model. Makes no request."""
    # The hub's own look-up costs more to import than a first recall takes.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    snapshots = sorted(disk.matching(repository, "snapshots/*"), key=os.path.getmtime)
    return next((folder for folder in snapshots if weights_in(folder)), None)


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR


def download(name: str, *files: str, public: bool) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm

    class Silent(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(disable=True)

    # Left to itself, the hub's client sends the user's login with every request.
    token = False if public else None
    needed = (*files, _TOKENIZER)

    def fetch(file: str) -> bool:
        try:
            # With no network this fails at once, where a download would retry for 23 s.
            url = hf_hub_url(name, file)
            get_hf_file_metadata(url, token=token, timeout=constants.HF_HUB_ETAG_TIMEOUT)
            hf_hub_download(name, file, token=token, tqdm_class=Silent)
        except RemoteEntryNotFoundError:
            return False
        return True

    constants.HF_HUB_DISABLE_TELEMETRY = True  # In case it was imported before this module.
    # People set years to mean no limit, and the hub's HTTP client overflows past 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_SECONDS)
    # On a poor connection, it would announce each retry in whichever cell is running.
    retries = logging.getLogger("huggingface_hub.utils._http")
    retries.addFilter(_is_error)
    try:
        complete = all(map(fetch, needed)) and any(map(fetch, _WEIGHTS))
    except Exception as error:  # The hub raises its own, its HTTP client's and the system's errors.
        if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
            problem = disk.cannot("save the model in", constants.HF_HUB_CACHE, error)
            raise EmbedderError(f"{problem} HF_HUB_CACHE chooses another folder.") from error
        raise EmbedderError(
            f"Could not download the model {name} ({type(error).__name__}). Check the name and "
            "the connection, or give the path of a folder that holds the model."
        ) from error
    finally:
        retries.removeFilter(_is_error)
    if not complete:
        lacking = ", no ".join(needed)
        raise EmbedderError(f"{name} has no {lacking} or no ONNX file. Choose an ONNX export.")


class Transformer:
    """Safe to call from several threads; each call uses one core."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # A second thread slows an int8 model down on inputs as short as ours.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            tokenizer = Tokenizer.from_file(folder / _TOKENIZER)
            tokenizer.padding, tokenizer.truncation = None, Truncation(_LONGEST_INPUT)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                weights_in(folder), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no other base.
            raise EmbedderError(
                f"The model in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder and fetch the model again."
            ) from error
        self._inputs = [found.name for found in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]

    def token_count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def run(self, text: str | tuple[str, str]) -> NDArray[np.float32]:
        """The model's first output for one text, or one pair.

        Texts go one at a time because an int8 model scales its activations by the whole batch,
        which would make a text's vector depend on its companions.
        """
        encoding = self._tokenizer.encode(text)
        columns = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([columns[name]], np.int64) for name in self._inputs}
        output: NDArray[np.float32] = self._session.run(self._output, feed)[0][0]
        return output
