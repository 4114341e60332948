# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false
"""The three kinds of embedder: an ONNX sentence model, a model2vec table, and a LangChain object."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...child import cores
from ...errors import CodekenError, InputError
from . import hub
from .protocols import Embedder, Embeddings, Vectors

MAX_TOKENS = 96
BATCH = 12
"""Small batches stay in the processor's cache, and are the fastest."""


def load_model(folder: Path, name: str) -> Embedder:
    onnx = next((folder / file for file in hub.ONNX_WEIGHTS if (folder / file).is_file()), None)
    try:
        if (folder / hub.TOKENIZER).is_file():
            if hub.is_static(folder):
                return StaticEmbedder(folder)
            if onnx:
                hub.require_onnx_runtime()
                return OnnxEmbedder(folder, onnx)
    except CodekenError:
        raise
    except Exception as error:  # native libraries raise plain `Exception`
        raise CodekenError(
            f"the embedder in {folder} could not be loaded ({_first_line(error)}); replace it"
        ) from error
    raise InputError(
        f"{name} is no embedder: it needs {hub.TOKENIZER}, and model.onnx or model2vec's model.safetensors"
    )


class OnnxEmbedder:
    def __init__(self, folder: Path, weights: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options: Any = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a batch for each core beats all cores on one batch
        options.log_severity_level = 4
        self._session: Any = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._tokenizer = _Tokenizer(folder, special_tokens=True)
        self._pools_first_token = _config(folder / hub.POOLING).get("pooling_mode_cls_token", False)
        self._prompts: dict[str, str] = _config(folder / hub.PROMPTS).get("prompts") or {}
        self._width = self._run(self._tokenizer.ids(["probe"])).shape[1]

    def embed(self, texts: Sequence[str]) -> Vectors:
        prompt = self._prompts.get("document") or self._prompts.get("passage", "")
        rows = self._tokenizer.ids([prompt + text for text in texts])
        by_length = sorted(range(len(rows)), key=lambda row: len(rows[row]))  # so that little is padding
        batches = [by_length[start : start + BATCH] for start in range(0, len(rows), BATCH)]
        vectors = np.empty((len(rows), self._width), np.float32)

        def fill(batch: list[int]) -> None:
            vectors[batch] = self._run([rows[row] for row in batch])

        with ThreadPoolExecutor(min(cores(), 8)) as pool:
            list(pool.map(fill, batches))
        return vectors

    def embed_query(self, text: str) -> Vectors:
        return self._run(self._tokenizer.ids([self._prompts.get("query", "") + text]))[0]

    def _run(self, rows: Sequence[list[int]]) -> Vectors:
        ids = np.zeros((len(rows), max(1, *map(len, rows))), np.int64)
        mask = np.zeros_like(ids)
        for number, row in enumerate(rows):
            ids[number, : len(row)], mask[number, : len(row)] = row, 1
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states: Any = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0]
        if states.ndim == 3:
            states = states[:, 0] if self._pools_first_token else (states * mask[:, :, None].astype(np.float32)).sum(1)
        return _unit(states)


class StaticEmbedder:
    """The mean of a text's token vectors, as model2vec defines it."""

    def __init__(self, folder: Path) -> None:
        from safetensors.numpy import load_file

        tensors: dict[str, Any] = load_file(folder / hub.STATIC_WEIGHTS)
        self._table = tensors["embeddings"]
        # A model with a quantised vocabulary shares rows between tokens and scales each token by itself.
        self._rows = tensors.get("mapping")
        self._scales = tensors.get("weights")
        self._tokenizer = _Tokenizer(folder, special_tokens=False)
        model = _config(folder / hub.TOKENIZER)["model"]
        self._unknown = model["vocab"].get(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")

    def embed(self, texts: Sequence[str]) -> Vectors:
        vectors = np.zeros((len(texts), self._table.shape[1]), np.float32)
        for number, row in enumerate(self._tokenizer.ids(texts)):
            if ids := [token for token in row if token != self._unknown]:
                found = self._table[ids if self._rows is None else self._rows[ids]].astype(np.float32)
                vectors[number] = found.sum(0) if self._scales is None else self._scales[ids] @ found
        return _unit(vectors)

    def embed_query(self, text: str) -> Vectors:
        return self.embed([text])[0]


class LangChainEmbedder:
    def __init__(self, embeddings: Embeddings, name: str) -> None:
        self._embeddings, self._name = embeddings, name

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return np.empty((0, 0), np.float32)
        try:
            return _unit(np.reshape(self._embeddings.embed_documents(list(texts)), (len(texts), -1)))
        except Exception as error:  # someone else's code, often a network client
            raise CodekenError(f"the embedder {self._name} failed: {_first_line(error)}") from error

    def embed_query(self, text: str) -> Vectors:
        try:
            return _unit([self._embeddings.embed_query(text)])[0]
        except Exception as error:
            raise CodekenError(f"the embedder {self._name} failed: {_first_line(error)}") from error


class _Tokenizer:
    def __init__(self, folder: Path, special_tokens: bool) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / hub.TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, Truncation(MAX_TOKENS)
        self._compiled, self._special_tokens = tokenizer.compile(), special_tokens

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        clean = (text[: 20 * MAX_TOKENS].encode("utf-8", "replace").decode() for text in texts)
        return [self._compiled.encode(text, add_special_tokens=self._special_tokens).ids for text in clean]


def _unit(rows: ArrayLike) -> Vectors:
    vectors = np.nan_to_num(np.asarray(rows, np.float32), posinf=0, neginf=0)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))


def _config(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
