"""Ordinary uses of PyTorch: plain.py NAME. Each prints what PyTorch itself measured."""

import json
import os
import sys

import torch
from torch import nn

figures = {}


def mebibytes(count):
    return torch.empty(count << 20, dtype=torch.uint8, device="cuda")


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        block = lambda: nn.Sequential(nn.Linear(1024, 1024), nn.GELU())  # noqa: E731
        self.blocks = nn.ModuleList(block() for _ in range(12))

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return x


def step(model, rows):
    output = model(torch.empty(rows, 1024, device="cuda"))
    output.sum().backward()


def train():
    step(Net().cuda(), int(sys.argv[2]))


def retry():
    mebibytes(2500)
    mebibytes(3000)


def fragments():
    torch.cuda.synchronize()  # makes the context while there is room for it
    mebibytes(3600)
    pieces = [mebibytes(100) for _ in range(36)]
    del pieces[::2]
    mebibytes(600)


def leak():
    model = Net().cuda()
    outputs = []
    for _ in range(int(sys.argv[2])):
        with torch.no_grad():
            outputs.append(model(torch.empty(4096, 1024, device="cuda")))
        del outputs[: -int(sys.argv[3])]


def caught():
    model = Net().cuda()
    errors = []
    for rows in (1024, 65536, 1024, 65536):
        try:
            step(model, rows)
        except torch.OutOfMemoryError as error:
            errors.extend([error][: int(sys.argv[2])])


def graph():
    model = Net().cuda()
    x = torch.empty(8192, 1024, device="cuda")
    captured = torch.cuda.CUDAGraph()
    with torch.no_grad(), torch.cuda.graph(captured):
        figures["output"] = model(x).numel() * 4
    captured.replay()
    mebibytes(3900)


def compiled():
    model = Net().cuda()
    for block in model.blocks:
        block.compile(backend="aot_eager")
    step(model, 65536)


def ranges():
    with torch.cuda.nvtx.range("image encoder"):
        figures["kept"] = mebibytes(64).numel()


def library_starves():
    pieces = mebibytes(3830).split(1 << 20)
    kept = mebibytes(1)
    del pieces
    torch.mm(kept.view(torch.float16).view(512, -1), kept.view(torch.float16).view(-1, 512))


def assigned_weights():
    with torch.device("meta"):
        model = Net()
    tensors = {
        name: torch.empty_like(value, device="cuda") for name, value in model.state_dict().items()
    }
    model.load_state_dict(tensors, assign=True)
    step(model, 1)


def rank():
    torch.distributed.init_process_group("gloo")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    step(Net().cuda(), 65536 if torch.distributed.get_rank() == 2 else 1024)
    torch.distributed.barrier()


def fork():
    mebibytes(1)
    with torch.multiprocessing.get_context("fork").Pool(1) as pool:
        pool.map(mebibytes, [1])


try:
    globals()[sys.argv[1]]()
except torch.OutOfMemoryError as error:
    figures["message"] = str(error)
    raise
finally:
    figures["allocated"] = torch.cuda.max_memory_allocated()
    figures["reserved"] = torch.cuda.max_memory_reserved()
    print(json.dumps(figures))
