"""Convert a SmolLM2 checkpoint to a GGUF file, which llama.cpp can load.

    python scripts/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct smol.gguf

The packaged llama.cpp has no converter. This one knows SmolLM2's architecture and tokenizer only.
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize

_KINDS = {"float32": "F32", "float16": "F16", "bfloat16": "BF16"}


def convert(folder: Path, target: Path, precision: str = "float32") -> None:
    config = _json(folder / "config.json")
    if config["model_type"] != "llama" or config["vocab_size"] != 49152:
        raise SystemExit(f"{folder} is not a SmolLM2 model. Use llama.cpp's convert_hf_to_gguf.py for it.")
    unfinished = target.with_name(f"{target.name}.part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    kind = _KINDS[precision]
    writer.add_file_type(gguf.LlamaFileType["ALL_F32" if kind == "F32" else f"MOSTLY_{kind}"])
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    _add_weights(writer, folder, config, gguf.GGMLQuantizationType[kind])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.replace(target)


def _add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    controls = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in controls else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(folder / "tokenizer_config.json")["chat_template"])


def _add_weights(
    writer: gguf.GGUFWriter, folder: Path, config: dict, kind: gguf.GGMLQuantizationType
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in sorted(deserialize((folder / "model.safetensors").read_bytes())):
        weights = _float32(stored)
        if heads := rotary.get(name.split(".")[-2]):
            # transformers rotates a head's two halves against each other; llama.cpp, neighbouring rows.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        # llama.cpp wants the norms in float32.
        own = kind if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        new_name = names.get_name(name, try_suffixes=(".weight",))
        writer.add_tensor(new_name, gguf.quantize(weights, own), raw_dtype=own)


def _float32(stored: dict) -> np.ndarray:
    if stored["dtype"] != "BF16":
        raise SystemExit(f"Expected weights in bfloat16, and found {stored['dtype']}.")
    # A bfloat16 is the upper half of a float32.
    widened = np.frombuffer(stored["data"], "<u2").astype("<u4") << 16
    return widened.view("<f4").reshape(stored["shape"])


def _json(path: Path) -> dict:
    return json.loads(path.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a Hugging Face id or a folder")
    parser.add_argument("target", type=Path, help="the file to write")
    parser.add_argument("--precision", choices=_KINDS, default="float32")
    chosen = parser.parse_args()
    folder = Path(chosen.model)
    if not folder.is_dir():
        wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        folder = Path(snapshot_download(chosen.model, allow_patterns=wanted))
    convert(folder, chosen.target, chosen.precision)


if __name__ == "__main__":
    main()
