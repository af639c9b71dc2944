"""Ordinary uses of transformers: models.py NAME. Each prints what PyTorch itself measured."""

import contextlib
import json
import sys

import torch
import torch.distributed as dist
import transformers
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy
from torch.testing._internal.distributed.fake_pg import FakeStore
from transformers.models.gpt2.modeling_gpt2 import GPT2Block

torch.backends.cudnn.enabled = False  # the simulator has no convolution engines
figures = {}


def gpt2(**changes):
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**changes))
    figures["weights"] = sum(p.numel() * p.element_size() for p in model.parameters())
    figures["block"] = sum(p.numel() * 4 for p in model.transformer.h[0].parameters())
    return model


def train(model, batch=1, length=64):
    optimizer = torch.optim.AdamW(model.parameters())
    ids = torch.zeros(batch, length, dtype=torch.long, device="cuda")
    for _ in range(3):
        model(ids, labels=ids, use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()


def training():
    train(gpt2().cuda(), int(sys.argv[2]), int(sys.argv[3]))


def checkpointing():
    model = gpt2(n_layer=4, vocab_size=512, bos_token_id=0, eos_token_id=0).cuda()
    model.gradient_checkpointing_enable()
    train(model, 16, 1024)


def sharded():
    dist.init_process_group("fake", rank=0, world_size=8, store=FakeStore())
    model = gpt2(n_layer=4, vocab_size=512, bos_token_id=0, eos_token_id=0).cuda()
    if sys.argv[2] == "1":
        model = FullyShardedDataParallel(model, auto_wrap_policy=ModuleWrapPolicy({GPT2Block}))
    else:
        for block in model.transformer.h:
            fully_shard(block)
        fully_shard(model)
    ids = torch.zeros(1, 8, dtype=torch.long, device="cuda")
    # Fails inside a block, while its parameters are gathered.
    model.transformer.h[2].mlp.register_forward_pre_hook(
        lambda *_: torch.empty(3900 << 20, dtype=torch.uint8, device="cuda")
    )
    model(ids, use_cache=False)


def generation():
    config = transformers.LlamaConfig(
        hidden_size=256, intermediate_size=256, num_hidden_layers=48, num_attention_heads=4,
        vocab_size=512, max_position_embeddings=65536,
    )  # fmt: skip
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).half().eval()
    prompt = torch.ones(1, 16384, dtype=torch.long, device="cuda")
    figures["cache"] = 2 * 48 * 16384 * 256 * 2

    def stop(ids, _scores):
        # generate() decides on the device when to stop, and simulated kernels compute nothing.
        if ids.shape[1] > prompt.shape[1] + 2:
            raise StopIteration
        return _scores

    with contextlib.suppress(StopIteration):
        model.generate(prompt, max_new_tokens=8, do_sample=False, logits_processor=[stop])


def vision():
    model = transformers.ViTModel(transformers.ViTConfig()).cuda()
    model(torch.empty(96, 3, 224, 224, device="cuda"))


try:
    globals()[sys.argv[1]]()
finally:
    figures["allocated"] = torch.cuda.max_memory_allocated()
    figures["reserved"] = torch.cuda.max_memory_reserved()
    print(json.dumps(figures))
