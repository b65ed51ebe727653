"""Converts a Llama-architecture model with SmolLM's tokenizer from safetensors to GGUF.

Usage: to_gguf.py MODEL_FOLDER OUTPUT. Needs the PyPI packages gguf and numpy. conda-forge's
llama.cpp ships no converter, and the upstream one needs PyTorch.
"""

from __future__ import annotations

import json
import struct
import sys
from pathlib import Path
from typing import Any, Iterator

import gguf  # type: ignore[import]
import numpy  # type: ignore[import]


def bfloat16_tensors(path: Path) -> Iterator[tuple[str, Any]]:
    raw = path.read_bytes()
    (header_size,) = struct.unpack_from("<Q", raw)
    header = json.loads(raw[8:8 + header_size])
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise SystemExit(f"{name} is {entry['dtype']}; only BF16 is converted")
        start, end = entry["data_offsets"]
        halves = numpy.frombuffer(raw, "<u2", (end - start) // 2, 8 + header_size + start)
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleave_rotary_halves(weights: Any, heads: int) -> Any:
    """transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    split = weights.reshape(heads, 2, weights.shape[0] // heads // 2, -1)
    return split.swapaxes(1, 2).reshape(weights.shape)


def add_tokenizer(writer: Any, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    writer.add_chat_template(settings["chat_template"])


def main(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in bfloat16_tensors(folder / "model.safetensors"):
        if ".q_proj." in name:
            weights = interleave_rotary_halves(weights, config["num_attention_heads"])
        elif ".k_proj." in name:
            weights = interleave_rotary_halves(weights, config["num_key_value_heads"])
        stored = weights if weights.ndim == 1 else weights.astype("<f2")
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
