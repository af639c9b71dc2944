"""recorded.py WORK STACKS: does some work under PyTorch's own recorder, and dumps memory.pickle."""

import json
import sys

import torch
from torch import nn

MIB = 1 << 20


def train(batches=(64, 64, 64)):
    blocks = [nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True) for _ in range(3)]
    model = nn.Sequential(*blocks).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for batch in batches:
        model(torch.randn(batch, 200, 512, device="cuda")).mean().backward()
        optimizer.step()
        optimizer.zero_grad()


def vary():
    train((20, 33, 27, 50, 41, 64, 9, 70))


def overflow():
    train((16, 640))


def block(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def scatter(piece):
    count = torch.cuda.mem_get_info()[0] // piece - 2
    block(count * piece)
    pieces = [block(piece) for _ in range(count)]
    del pieces[::2]
    block(500 * MIB)


def large_pieces():
    scatter(100 * MIB)


class Hungry(nn.Linear):
    def forward(self, inputs):
        self.scratch = [block(size * MIB) for size in (1200, 1000, 800)]
        return super().forward(inputs).sum()


def later_step():
    """Steps nearly fill the card. An evaluation between two keeps a little in each segment."""
    model, kept = Hungry(8, 8).cuda(), []
    for step in range(4):
        if step == 1:
            kept.append(block(torch.cuda.mem_get_info()[0] - 300 * MIB))
        if step == 3:
            passing = [block(size * MIB) for size in (1100, 900, 700)]
            kept += [block(60 * MIB) for _ in passing]
            del passing
        model(torch.ones(8, device="cuda")).backward()
        del model.scratch


def small_pieces():
    scatter(10 * MIB)


torch.cuda.memory._record_memory_history(stacks=sys.argv[2], max_entries=100_000)
try:
    globals()[sys.argv[1]]()
finally:
    torch.cuda.memory._dump_snapshot("memory.pickle")
    print(json.dumps({"reserved_peak": torch.cuda.max_memory_reserved()}))
