"""Writes a llama model with zero weights and no vocabulary: write_gguf.py FILE"""

import struct
import sys

WIDTH, LAYERS, WORDS = 1024, 8, 256
UINT32, FLOAT32, STRING = 4, 6, 8


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def entry(key, value):
    if isinstance(value, str):
        return text(key) + struct.pack("<I", STRING) + text(value)
    if isinstance(value, float):
        return text(key) + struct.pack("<If", FLOAT32, value)
    return text(key) + struct.pack("<II", UINT32, value)


settings = {
    "general.architecture": "llama",
    "tokenizer.ggml.model": "none",
    "llama.vocab_size": WORDS,
    "llama.context_length": 262144,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": WIDTH,
    "llama.block_count": LAYERS,
    "llama.attention.head_count": 8,
    "llama.attention.layer_norm_rms_epsilon": 1e-5,
}
shapes = {"token_embd": (WIDTH, WORDS), "output": (WIDTH, WORDS), "output_norm": (WIDTH,)}
for layer in range(LAYERS):
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        shapes[f"blk.{layer}.{name}"] = (WIDTH, WIDTH)
    shapes[f"blk.{layer}.attn_norm"] = shapes[f"blk.{layer}.ffn_norm"] = (WIDTH,)

header = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(settings))
header += b"".join(entry(*item) for item in settings.items())
offset = 0
for name, shape in shapes.items():
    header += text(f"{name}.weight") + struct.pack(
        f"<I{len(shape)}QIQ", len(shape), *shape, 0, offset
    )
    offset += 4 * shape[0] * (shape[1] if len(shape) > 1 else 1)
with open(sys.argv[1], "wb") as file:
    file.write(header)
    file.truncate(-(-len(header) // 32) * 32 + offset)
