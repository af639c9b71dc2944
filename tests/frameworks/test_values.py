"""Kernels compute nothing in a rehearsal. Programs still have to run, and not look cheaper."""

import pytest
from harness import GIB
from rehearsing import caveat, fit, script
from stand_ins import PYTHON

ORDINARY = """
import importlib.util, io, resource
torch.zeros(1, device="cuda")
assert importlib.util.find_spec("yaml")
import yaml
def unknown(*shape):
    return torch.randn(shape, device="cuda")

for device in ("cpu", "cuda"):
    samples = torch.full((4,), 16384, dtype=torch.int16, device=device)
    assert (samples / 32768).tolist() == [0.5] * 4
    assert (samples.int() & 0xFFFFFFFF).dtype == torch.int32
    scaled = torch.tensor(0.001, dtype=torch.half, device=device) * 100000
    assert scaled.dtype == torch.half and 99 < scaled.item() < 101

assert torch.stft(unknown(2, 16000), 400, window=unknown(400), return_complex=True).shape[1] == 201
for name in ("qr", "svd", "eigh", "cholesky", "inv", "pinv"):
    getattr(torch.linalg, name)(unknown(64, 64))

assert len(torch.arange(8, device="cuda")[(unknown(8, 4) > 0).any(1)]) == 8
assert len(torch.repeat_interleave((unknown(4, 8) > 0).sum(1), output_size=16)) == 16

record, file = {"loss": unknown(4).sum().item()}, io.BytesIO()
torch.save(record, file)
file.seek(0)
assert torch.load(file) == yaml.safe_load(yaml.safe_dump(record)) == record

kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
torch.ones(2**27, dtype=torch.bool, device="cuda").sum()
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < kilobytes + 100_000
"""

OBJECTS = """
import os, torch.distributed as ranks
rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(rank)
ranks.init_process_group("nccl")

gathered = [None, None] if rank == 0 else None
ranks.gather_object(f"from {rank}", gathered)
assert rank or gathered == ["from 0", "from 1"]

own = [None]
ranks.scatter_object_list(own, ["to 0", "to 1"] if rank == 0 else None)
assert own == [f"to {rank}"]

ranks.recv_object_list(own, 0) if rank else ranks.send_object_list(own, 1)
assert own == ["to 0"]
"""

SIZES = {
    "a list": "count = torch.randint(1, 9, (4,), device='cuda').tolist()[0]",
    "a long read": "count = int(torch.randint(1, 9, (1000,), device='cuda').cpu().max())",
    "the rest of a count": "count = (8 - (torch.randn(8, device='cuda') > 0).sum()).item()",
    "a replayed graph": """
total, graph = torch.ones(1, dtype=torch.long, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    total += 1
total.fill_(1)
graph.replay()
count = total.item()
""",
}


def fit_source(folder, source):
    return fit(folder, "a100", *script(folder, source, PYTHON, "import torch"), OMP_NUM_THREADS=1)


def test_ordinary_operations_run(tmp_path):
    answer = fit_source(tmp_path, ORDINARY)
    assert answer["fits"] and answer["need_bytes"] < 2 * GIB, answer["printed"]
    assert answer["is_lower_bound"] and caveat(answer, "cufftXtMakePlanMany")


def test_objects_pass_between_ranks(tmp_path):
    script(tmp_path, OBJECTS, PYTHON, "import torch")
    launcher = [PYTHON, "-m", "torch.distributed.run", "--nproc-per-node", 2]
    answer = fit(tmp_path, "2xa100", "--time-limit", 120, "--", *launcher, "app.py")
    assert answer["fits"], answer["printed"]


@pytest.mark.parametrize("source", SIZES.values(), ids=SIZES)
def test_a_size_from_a_value_that_was_not_computed_is_a_lower_bound(tmp_path, source):
    answer = fit_source(tmp_path, f"{source}\ntorch.zeros(count, 2**28, device='cuda')")
    assert answer["is_lower_bound"] and caveat(answer, "app.py:"), answer["printed"]


@pytest.mark.parametrize("selection", ["ids[torch.isin(ids, ids[:9])]", "ids.unique()"])
def test_a_selection_takes_the_most_that_it_could(tmp_path, selection):
    answer = fit_source(tmp_path, f"ids = torch.randint(99, (2**27,), device='cuda')\n{selection}")
    assert answer["need_bytes"] > 3 * GIB, answer["printed"]
