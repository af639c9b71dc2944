"""Runs a transformer's encoder in ONNX Runtime on inputs of several lengths."""

import argparse
import json
import math
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

WIDTH, HEADS, BLOCKS = 1024, 16, 12

parser = argparse.ArgumentParser()
parser.add_argument("lengths", type=int, nargs="+")
parser.add_argument("--batch", type=int, default=4)
parser.add_argument("--limit", type=int, help="in bytes")
parser.add_argument("--shrink", action="store_true")
parser.add_argument("--no-pattern", action="store_true")
parser.add_argument("--profile", action="store_true")
options = parser.parse_args()


class Encoder:
    """Its nodes are named as exporters name them, and its weights are a sparse file."""

    def __init__(self):
        self.nodes = []
        self.weights = [
            helper.make_tensor("heads", TensorProto.INT64, [4], [0, 0, HEADS, WIDTH // HEADS]),
            helper.make_tensor("flat", TensorProto.INT64, [3], [0, 0, WIDTH]),
        ]
        self.size = 0

    def weight(self, scope, *shape):
        length = 4 * math.prod(shape)
        tensor = TensorProto(
            name=f"{scope}.weight",
            data_type=TensorProto.FLOAT,
            dims=shape,
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {"location": "weights", "offset": self.size, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.size += length
        self.weights.append(tensor)
        return tensor.name

    def node(self, operator, scope, *inputs, **attributes):
        name = f"{scope}/{operator}"
        self.nodes.append(helper.make_node(operator, inputs, [f"{name}:0"], name, **attributes))
        return f"{name}:0"

    def linear(self, scope, x, *shape):
        return self.node("MatMul", scope, x, self.weight(scope, *shape))

    def heads(self, scope, x, order):
        split = self.node("Reshape", scope, self.linear(scope, x, WIDTH, WIDTH), "heads")
        return self.node("Transpose", scope, split, perm=order)

    def block(self, scope, x):
        attention = f"{scope}/attn"
        normal = self.node("LayerNormalization", scope, x, self.weight(scope, WIDTH))
        query = self.heads(f"{attention}/q", normal, [0, 2, 1, 3])
        key = self.heads(f"{attention}/k", normal, [0, 2, 3, 1])
        value = self.heads(f"{attention}/v", normal, [0, 2, 1, 3])
        scores = self.node("MatMul", f"{attention}/scores", query, key)
        mixed = self.node("MatMul", attention, self.node("Softmax", attention, scores), value)
        joined = self.node("Transpose", attention, mixed, perm=[0, 2, 1, 3])
        x = self.node("Add", attention, x, self.node("Reshape", attention, joined, "flat"))
        wide = self.node("Relu", scope, self.linear(f"{scope}/up", x, WIDTH, 4 * WIDTH))
        return self.node("Add", scope, x, self.linear(f"{scope}/down", wide, 4 * WIDTH, WIDTH))

    def save(self, path):
        x = "x"
        for number in range(BLOCKS):
            x = self.block(f"/encoder/layers.{number}", x)
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", "length", WIDTH])],
            [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)],
            self.weights,
        )
        opsets = [helper.make_opsetid("", 17)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
        with open("weights", "wb") as file:
            file.truncate(self.size)


Encoder().save("encoder.onnx")
onnxruntime.disable_telemetry_events()
onnxruntime.preload_dlls()
session_options = onnxruntime.SessionOptions()
session_options.enable_mem_pattern = not options.no_pattern
session_options.enable_profiling = options.profile
run_options = onnxruntime.RunOptions()
if options.shrink:
    run_options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "gpu:0")
provider = ("CUDAExecutionProvider", {"gpu_mem_limit": options.limit} if options.limit else {})
session = onnxruntime.InferenceSession("encoder.onnx", session_options, providers=[provider])
session.disable_fallback()
for length in options.lengths:
    session.run(None, {"x": np.zeros((options.batch, length, WIDTH), "float32")}, run_options)
if options.profile:
    events = json.loads(Path(session.end_profiling()).read_text())
    print("own peak", max(int(event["args"].get("mem_in_use_peak", 0)) for event in events))
