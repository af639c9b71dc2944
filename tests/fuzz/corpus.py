"""Writes a first corpus for each fuzz target: corpus.py SEEDS_PROGRAM FOLDER"""

import pickle
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import founding
import snapshots
from harness import ROOT, Tracer, clean_environment, gputrace

CASES = ["every_kind", "fill 10000 8000", "bad_free", "libraries 16000", "ranges a", "graph 2",
         "retry 1", "probe", "server", "steps 40 40", "streams 1", "forks 1", "device 5", "kernels",
         "raises 6", "wrapped_size 4000000000"]  # fmt: skip


def runs(tracer):
    for case in CASES:
        yield tracer.case(*case.split(), GPUSIM_STREAM_LIMIT=4)
    yield tracer.case("kernels", GPUSIM_FAULT="gather:700")
    yield tracer.case("segfault", binary="hazards")
    yield tracer.case("fragments", binary="tensors")
    yield tracer.case("virtual_memory", 1, binary="driver_cases")
    yield tracer.case("steps", 1500, 9, GPUTRACE_RING_SIZE="1K")
    yield tracer.case("steps", 4000, 600, GPUTRACE_RING_SIZE="1K")
    yield tracer.case("steps", 1500, 9)
    yield founding.mnn(tracer, driver_folder="stubs", GPUSIM_STUB=1)
    yield founding.mindie(tracer, 20, 6)
    yield founding.fastdeploy(tracer)


def fat_binary(kind):
    entry = struct.pack("<HHIQIIHHIIIQQQ", kind, 0x101, 64, 8, 0, 0, 0, 8, 86, 0, 0, 1, 0, 0)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 144) + 2 * (entry + bytes(8))


def write_corpus(seeds, folder):
    for target in ("trace", "bundle", "rules", "fatbin", "snapshot"):
        (folder / target).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for number, run in enumerate(runs(Tracer(Path(scratch)))):
            gputrace("pack", run.folder, "-o", f"{scratch}/packed")
            outputs = [folder / target / f"seed{number}" for target in ("bundle", "trace")]
            subprocess.run(
                [seeds, f"{scratch}/packed", *outputs], check=True, env=clean_environment()
            )
    for rules in (ROOT / "rules").iterdir():
        shutil.copy(rules, folder / "rules")
    histories = [snapshots.training(), snapshots.in_pieces(), snapshots.expanding()]
    for number, history in enumerate(histories):
        for protocol in (2, 5):
            content = pickle.dumps(history.snapshot(skipped=number), protocol)
            (folder / "snapshot" / f"seed{number}-{protocol}").write_bytes(content)
    images = [
        fat_binary(1),
        fat_binary(2),
        b".version 8.4\n.target sm_90a\n",
        b"\x7fELF" + bytes(60),
    ]
    for number, image in enumerate(images):
        (folder / "fatbin" / f"seed{number}").write_bytes(image)


if __name__ == "__main__":
    write_corpus(sys.argv[1], Path(sys.argv[2]))
