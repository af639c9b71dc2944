"""paddle_train.py cpu|gpu|huge: trains a small transformer, or then asks for far too much."""

import json
import sys

import paddle
from paddle import nn

mode = sys.argv[1]
paddle.set_device("gpu" if mode == "gpu" else "cpu")


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(1000, 256)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, 1024), 3)
        self.head = nn.Linear(256, 1000)

    def forward(self, tokens):
        return self.head(self.encoder(self.embed(tokens)))


class Spread(nn.Layer):
    def forward(self, x):
        return paddle.tile(x, [1 << 24, 1 << 20])


model = Tagger()
optimizer = paddle.optimizer.AdamW(parameters=model.parameters())
for _ in range(2):
    model(paddle.zeros([8, 128], "int64")).mean().backward()
    optimizer.step()
    optimizer.clear_grad()
peak = paddle.base.core.host_memory_stat_peak_value("Allocated", 0)
print(json.dumps({"peak": peak, "weights": sum(4 * int(p.numel()) for p in model.parameters())}))
if mode == "huge":
    nn.Sequential(("spread", Spread()))(paddle.zeros([4, 4]))
