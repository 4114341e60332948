"""Runs a small real model under llama.cpp, which speaks the Messages API. It tests the protocol, not quality.

python -m codeken.evals.local_model FILE.gguf    # downloads SmolLM2-135M-Instruct and writes it as GGUF
"""

# gguf, safetensors and huggingface_hub are only partly typed.
# pyright: reportUnknownMemberType=false, reportUnknownVariableType=false, reportUnknownArgumentType=false

import argparse
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..kb import CodekenError

if TYPE_CHECKING:
    from gguf import GGUFWriter

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 4_096
START_SECONDS = 120


@contextmanager
def llama_server(cache: Path, context_tokens: int = CONTEXT_TOKENS) -> Generator[str]:
    """The URL of a running server (CODEKEN_TEST_LLAMA_URL), else of one that is started for this block.

    The program is CODEKEN_TEST_LLAMA_SERVER or `llama-server`; the model is CODEKEN_TEST_GGUF or is built in `cache`.
    """
    if url := os.environ.get("CODEKEN_TEST_LLAMA_URL"):
        yield url
        return
    program = shutil.which(os.environ.get("CODEKEN_TEST_LLAMA_SERVER", "llama-server"))
    if program is None:
        raise CodekenError("llama-server was not found; install llama.cpp, or set CODEKEN_TEST_LLAMA_URL")
    model = Path(os.environ.get("CODEKEN_TEST_GGUF") or cache / "smollm2.gguf")
    if not model.exists():
        write_gguf(model)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # One thread, because several spin while they wait for each other, and crawl on a busy machine.
    options = f"--host 127.0.0.1 --port {port} -c {context_tokens} -n 200 -t 1 -np 1 --temp 0 --offline --log-disable"
    with subprocess.Popen([program, "-m", model, *options.split()]) as server:
        try:
            _await_health(server, port)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _await_health(server: "subprocess.Popen[bytes]", port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.2)
    raise CodekenError("llama-server did not start; run it by hand to see why")


def write_gguf(file: Path) -> None:
    import gguf
    from huggingface_hub import snapshot_download

    folder = Path(snapshot_download(REPOSITORY, allow_patterns=["config.json", "tokenizer*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    for key, setting in _HYPERPARAMETERS.items():
        writer.add_uint32(f"llama.{key}", config[setting])
    writer.add_float32("llama.rope.freq_base", config["rope_theta"])
    writer.add_float32("llama.attention.layer_norm_rms_epsilon", config["rms_norm_eps"])
    _add_tokenizer(writer, folder)

    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in _tensors(folder / "model.safetensors"):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = weights[_rotary_order(len(weights), head_size)]
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(file)


_HYPERPARAMETERS = {
    "context_length": "max_position_embeddings",
    "block_count": "num_hidden_layers",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def _add_tokenizer(writer: "GGUFWriter", folder: Path) -> None:
    from gguf import SpecialVocab, TokenType

    tokenizer: dict[str, Any] = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _tensors(file: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """numpy has no bfloat16, which is the upper half of a float32."""
    from safetensors import deserialize

    for name, tensor in deserialize(file.read_bytes()):
        halves = np.zeros((len(tensor["data"]) // 2, 2), "<u2")
        halves[:, 1] = np.frombuffer(tensor["data"], "<u2")
        yield name, halves.view("<f4").reshape(tensor["shape"])


def _rotary_order(rows: int, head_size: int) -> list[int]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp wants each such pair side by side."""
    half = head_size // 2
    return [head + row + second for head in range(0, rows, head_size) for row in range(half) for second in (0, half)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    write_gguf(parser.parse_args().file)


if __name__ == "__main__":
    main()
