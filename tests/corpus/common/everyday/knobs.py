"""The settings that these programs have, so that a test can change them as a user would."""

import argparse
import contextlib

import torch
from torch.utils.checkpoint import checkpoint

parser = argparse.ArgumentParser()
parser.add_argument("model")
parser.add_argument("--batch", type=int, default=1)
parser.add_argument("--length", type=int, default=512)
parser.add_argument("--first-length", type=int, help="of all steps but the last")
parser.add_argument("--dtype", default="float32")
parser.add_argument("--attention", default="sdpa")
parser.add_argument("--optimizer", default="AdamW")
parser.add_argument("--accumulate", type=int, default=1)
parser.add_argument("--eval-batch", type=int)
parser.add_argument("--eval-accumulation", type=int)
parser.add_argument("--logits-to-keep", type=int, default=0)
for switch in "autocast checkpointing chunked-loss fused lora grad no-grad tiling metrics".split():
    parser.add_argument(f"--{switch}", action="store_true")
options = parser.parse_args()
dtype = getattr(torch, options.dtype)


def make_optimizer(model):
    settings = {"lr": 1e-4} | ({"fused": True} if options.fused else {})
    if options.optimizer == "SGD":
        settings["momentum"] = 0.9
    return getattr(torch.optim, options.optimizer)(model.parameters(), **settings)


def train(model, loss_of):
    optimizer = make_optimizer(model)
    for step in range(3):
        length = options.length if step == 2 else options.first_length or options.length
        for _ in range(options.accumulate):
            with torch.autocast("cuda", torch.bfloat16, enabled=options.autocast):
                loss = loss_of(min(length, options.length))
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def evaluating():
    return contextlib.nullcontext() if options.grad and not options.no_grad else torch.no_grad()


def call_block(block, hidden):
    return (
        checkpoint(block, hidden, use_reentrant=False) if options.checkpointing else block(hidden)
    )
