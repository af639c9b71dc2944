"""Ordinary training and generation, for what each block is: training.py NAME [ARGUMENT...]"""

import ctypes
import json
import sys

import torch
from torch import nn
from torch.nn import functional

torch.backends.cudnn.enabled = False
MIB = 1 << 20


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, hidden):
        scores = torch.softmax(hidden @ hidden.transpose(1, 2), -1)
        return hidden + self.down(functional.gelu(self.up(self.norm(scores @ hidden))))


class Network(nn.Module):
    def __init__(self, width=256, classes=4096):
        super().__init__()
        self.blocks = nn.ModuleList(Block(width) for _ in range(4))
        self.head = nn.Linear(width, classes)

    def forward(self, hidden):
        for block in self.blocks:
            hidden = block(hidden)
        return self.head(hidden)


def loss_of(model, length=512, batch=2):
    logits = model(torch.randn(batch, length, 256, device="cuda"))
    labels = torch.zeros(batch * length, dtype=torch.long, device="cuda")
    return functional.cross_entropy(logits.flatten(0, 1), labels)


def train(steps=3, micro_batches=1, long_one=0):
    """Micro-batch number `long_one` is far too long."""
    model = Network().cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for number in range(1, steps * micro_batches + 1):
        loss_of(model, 1 << 15 if number == long_one else 512).backward()
        if number % micro_batches == 0:
            optimizer.step()
            optimizer.zero_grad()


def llama(layers=4):
    from transformers import LlamaConfig, LlamaForCausalLM

    config = LlamaConfig(
        vocab_size=8000,
        hidden_size=512,
        intermediate_size=1408,
        num_hidden_layers=layers,
        num_attention_heads=8,
    )
    with torch.device("cuda"):
        return LlamaForCausalLM(config)


def train_llama():
    from torch.distributed._tools.mem_tracker import MemTracker

    model = llama()
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.ones(8, 512, dtype=torch.long, device="cuda")
    tracker = MemTracker()
    tracker.track_external(model, optimizer)
    with tracker:
        for _ in range(2):
            tracker.reset_mod_stats()
            optimizer.zero_grad()
            model(input_ids=tokens, labels=tokens, use_cache=False).loss.backward()
            optimizer.step()
    at_peak = tracker.get_tracker_snapshot("peak")[torch.device("cuda:0")]
    print(json.dumps({getattr(kind, "value", kind): size for kind, size in at_peak.items()}))


def generate(prompts=2):
    model = llama().eval()
    for _ in range(prompts):
        prompt = torch.ones(8, 700, dtype=torch.long, device="cuda")
        with torch.no_grad():
            output = model(input_ids=prompt, past_key_values=None, use_cache=True)
            for _ in range(10):
                cache = output.past_key_values
                output = model(input_ids=prompt[:, :1], past_key_values=cache, use_cache=True)


def teacher_and_student():
    teacher, student = Network().cuda(), Network().cuda()
    batch = torch.randn(2, 64, 256, device="cuda")
    with torch.no_grad():
        target = teacher(batch)
    functional.mse_loss(student(batch), target).backward()


def bare_sequential():
    layers = (nn.Sequential(nn.Linear(1024, 1024), nn.GELU()) for _ in range(8))
    tower = nn.Sequential(*layers).cuda()
    tower(torch.randn(1 << 17, 1024, device="cuda"))


def converts_then_loads():
    first = Network().cuda()
    halves = [parameter.half() for parameter in first.parameters()]
    return halves, nn.Linear(1 << 16, 1 << 16, device="cuda")


def parts_called_alone():
    with torch.device("cuda"):
        model = Network()
    model.head(model.blocks[2](torch.randn(2, 64, 256, device="cuda"))).sum().backward()


def fails_after_an_update(after_a_bad_free=False):
    model = Network().cuda()
    optimizer = torch.optim.Adam(model.parameters())
    loss_of(model).backward()
    optimizer.step()
    if after_a_bad_free:
        assert ctypes.CDLL("libcuda.so.1").cuMemFree_v2(ctypes.c_uint64(1))
    with torch.no_grad():
        torch.empty(1 << 30, 2, device="cuda")


def closures():
    model = Network().cuda()
    optimizer = torch.optim.Adam(model.parameters())

    def closure():
        loss = loss_of(model)
        loss.backward()
        return loss

    for _ in range(3):
        optimizer.step(closure)


def scripted():
    model = torch.jit.script(nn.Linear(256, 256).cuda())
    for _ in range(5):
        model(torch.empty(64, 256, device="cuda"))


def long_sequence():
    cell = nn.LSTMCell(1024, 1024).cuda()
    optimizer = torch.optim.Adam(cell.parameters())
    for length in (5, 5, 5, 500):
        state = None
        for _ in range(length):
            state = cell(torch.randn(1024, 1024, device="cuda"), state)
        state[0].sum().backward()
        optimizer.step()


def without_modules():
    weight = torch.randn(1024, 1024, device="cuda", requires_grad=True)
    for _ in range(5):
        (torch.randn(4096, 1024, device="cuda") @ weight).tanh().sum().backward()


def many_shapes(count):
    for size in range(1, count + 1):
        torch.empty(size // 256 + 1, size % 256 + 1, device="cuda")
    torch.empty(7, 1 << 30, device="cuda")


if __name__ == "__main__":
    globals()[sys.argv[1]](*map(int, sys.argv[2:]))
