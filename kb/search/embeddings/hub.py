"""Finds a model's files: in a folder, in the hub's cache, or on the hub."""

import logging
import math
import os
import re
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from ...errors import CodekenError, InputError

log = logging.getLogger(__name__)

TOKENIZER = "tokenizer.json"
# Best first. Quantised weights embed nearly three times as fast and rank as well.
ONNX_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
STATIC_WEIGHTS = "model.safetensors"
POOLING = "1_Pooling/config.json"
PROMPTS = "config_sentence_transformers.json"
CONNECT_SECONDS = 5
RETRY_SECONDS = 60

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_failures: dict[str, tuple[float, str]] = {}


def model_folder(name: str) -> Path:
    if os.path.isabs(name) and os.path.isdir(name):
        return Path(name)
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"the embedder {name} is neither a folder nor a hub name of the form owner/model")
    if folder := _cached(name):
        return folder
    # A batch of queries must not wait for the same dead hub once each.
    failed_at, message = _failures.get(name, (-math.inf, ""))
    if time.monotonic() - failed_at < RETRY_SECONDS:
        raise CodekenError(message)
    try:
        return _download(name)
    except InputError:
        raise
    except CodekenError as error:
        _failures[name] = time.monotonic(), str(error)
        raise


def is_static(folder: Path) -> bool:
    """Whether this is a model2vec table of token vectors. Some come with an ONNX copy, which takes other inputs."""
    try:
        with (folder / STATIC_WEIGHTS).open("rb") as weights:
            return b'"embeddings"' in weights.read(4096)
    except OSError:
        return False


def require_onnx_runtime() -> None:
    if find_spec("onnxruntime") is None:
        raise CodekenError(
            "this embedder needs onnxruntime, which is not installed; "
            "install it, or pass --embedder minishlab/potion-code-16M-v2, which needs none"
        )


def _cached(name: str) -> Path | None:
    """Reads the hub client's documented layout, because importing the client costs a quarter of a second."""
    home = os.environ.get("HF_HOME") or os.path.join(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = Path(os.path.expanduser(os.environ.get("HF_HUB_CACHE") or os.path.join(home, "hub")))
    model = cache / f"models--{name.replace('/', '--')}"
    try:
        folder = model / "snapshots" / (model / "refs" / "main").read_text().strip()
    except (OSError, ValueError):
        return None
    has_weights = is_static(folder) or any((folder / weights).is_file() for weights in ONNX_WEIGHTS)
    return folder if has_weights and (folder / TOKENIZER).is_file() else None


def _download(name: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import snapshot_download  # pyright: ignore[reportUnknownVariableType]

    try:
        weights = _best_weights(name)
        log.warning("Downloading the embedder %s, once.", name)
        snapshot_download(name, allow_patterns=[TOKENIZER, POOLING, PROMPTS])
        return Path(snapshot_download(name, allow_patterns=[weights]))  # last, so that a cached model is complete
    except CodekenError:
        raise
    except Exception as error:  # the client raises from three HTTP libraries, with no common base
        log.debug("download failed", exc_info=True)
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = (
            f"the hub answered {status}; check the name" if status else f"no reply from the hub: {type(error).__name__}"
        )
        raise CodekenError(
            f"could not download the embedder {name} ({cause}); pass --embedder FOLDER, or --no-vectors to go without"
        ) from error


def _best_weights(name: str) -> str:
    """A model is told by its files, since its `config.json` may say nothing of its kind."""
    from huggingface_hub import model_info, parse_safetensors_file_metadata

    # A download retries for minutes; this short request tells sooner that there is no network.
    files = {file.rfilename for file in model_info(name, timeout=CONNECT_SECONDS).siblings or ()}
    if TOKENIZER not in files:
        raise InputError(f"the hub has no {TOKENIZER} for {name}; name an ONNX sentence model or a model2vec model")
    if STATIC_WEIGHTS in files and "embeddings" in parse_safetensors_file_metadata(name, STATIC_WEIGHTS).tensors:
        return STATIC_WEIGHTS
    for weights in ONNX_WEIGHTS:
        if weights in files:
            require_onnx_runtime()
            return weights
    raise InputError(f"{name} has neither ONNX nor model2vec weights; name an ONNX export of it")
