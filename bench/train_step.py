"""Times training steps of a six-layer transformer: train_step.py STACKS|plain STEPS"""

import json
import statistics
import sys
import time

import torch

WARM_UP = 20

torch.backends.cudnn.enabled = False
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.empty(8, 64, 256, device="cuda")
if sys.argv[1] != "plain":
    torch.cuda.memory._record_memory_history(stacks=sys.argv[1], max_entries=100_000)

times = []
for _ in range(WARM_UP + int(sys.argv[2])):
    start = time.perf_counter_ns()
    model(batch).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    times.append(time.perf_counter_ns() - start)
# Means of ten steps, so that compression, which comes every few steps, is counted.
means = [statistics.mean(times[at : at + 10]) for at in range(WARM_UP, len(times), 10)]
print(json.dumps({"ns": statistics.median(means)}))
