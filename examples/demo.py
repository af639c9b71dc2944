#!/usr/bin/env python3
"""Runs the three example failures on the simulator under `gputrace run`: demo.py BUILD [NAME]"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass
class Example:
    story: str
    command: list[str]
    settings: dict[str, str]


def examples(build: Path, scratch: Path) -> dict[str, Example]:
    built = build / "examples"
    # The toolkit's stub, where a careless LD_LIBRARY_PATH finds it first.
    stubs = scratch / "cuda" / "stubs"
    stubs.mkdir(parents=True, exist_ok=True)
    shutil.copy(build / "sim" / "libcuda.so.1", stubs)
    return {
        "mnn-wsl": Example(
            'A small model under WSL logs "out of memory" and segfaults.',
            [str(HERE / "mnn-wsl/chat.py"), str(built / "libmnn_static.so")],
            {
                "GPUSIM_DEVICES": "GeForce RTX 5060,8G,120",
                "GPUSIM_STUB": "1",
                "WSL_DISTRO_NAME": "Ubuntu",
                "LD_LIBRARY_PATH": f"{stubs}:{build / 'sim'}",
            },
        ),
        "mindie-vit": Example(
            "A server on four Ascend cards fails on its first image, with npuMemSize at 20.",
            [str(HERE / "mindie-vit/serve.py"), str(built / "libmindie_model.so"), "20", "6"],
            {"GPUSIM_DEVICES": ";".join(["Atlas 300V Pro,44280M"] * 4), "HCCL_BUFFSIZE": "120"},
        ),
        "fastdeploy-kv": Example(
            'A worker dies with "unspecified launch failure" just after making its KV cache.',
            [
                str(HERE / "fastdeploy-kv/api_server.py"),
                str(built / "libpaddle_like.so"),
                str(built / "site-packages/fastdeploy/fastdeploy_ops.so"),
            ],
            {
                "GPUSIM_DEVICES": "GeForce RTX 2080 Ti,22528M,75",
                "GPUSIM_FAULT": "embedding_kernel:719",
            },
        ),
    }


def main(build: Path, names: list[str]) -> None:
    runs = build / "demo"
    shutil.rmtree(runs, ignore_errors=True)
    runs.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        known = examples(build, Path(scratch))
        for name in names or known:
            if name not in known:
                sys.exit(f"no example named {name}; there are: {', '.join(known)}")
            example = known[name]
            print(f"\n=== {name}: {example.story}\n", flush=True)
            settings = {"LD_LIBRARY_PATH": str(build / "sim"), **example.settings}
            tracer = [str(build / "decoder/gputrace"), "run", "-o", os.path.relpath(runs / name)]
            command = [*tracer, "--", sys.executable, *example.command]
            subprocess.run(command, env=os.environ | settings, check=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
