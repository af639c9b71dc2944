"""Where the frameworks are, and what they need beside the simulator."""

import os
import re
import subprocess
from pathlib import Path

from harness import CACHE, SIM

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = Path(os.environ.get("GPUTRACE_TORCH_PYTHON", CACHE / "torch/bin/python"))
SIMULATED = re.compile(r"(cu[A-Z]|cuda[A-Z]|__cuda|cublas)\w*")


def symbols(paths, which):
    listing = subprocess.run(["nm", "-D", which, *paths], capture_output=True, text=True).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines() if " " in line}


def no_ops_for(users, providers, folder, also=frozenset()):
    """A library that succeeds at whatever `users` import and the simulator does not implement."""
    missing = (symbols(users, "--undefined-only") | also) - symbols(providers, "--defined-only")
    source = folder / "no_ops.c"
    source.write_text(
        "".join(
            f"int {name}(void) {{ return 0; }}\n" for name in missing if SIMULATED.fullmatch(name)
        )
    )
    library = folder / "libno_ops.so"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


def preloads_for_torch(folder):
    """PyTorch finds NVIDIA's libraries by RPATH, so the simulated ones have to be loaded first."""
    site_packages = next(PYTHON.parent.parent.glob("lib/python3*/site-packages"))
    names = ["libcuda.so.1", "libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13"]
    providers = [SIM / name for name in names]
    users = [
        path
        for pattern in ["torch/lib/*.so", "nvidia/*/lib/*.so*", "torchvision/*.so", "vllm/*.so"]
        for path in site_packages.glob(pattern)
    ]
    # Triton compiles its launcher at run time.
    launcher = (site_packages / "triton/backends/nvidia/driver.c").read_text()
    names = set(re.findall(r"\bcu[A-Z]\w+", launcher))
    names |= {f"{name}_v2" for name in names}
    return [*providers, no_ops_for(users, providers, folder, names)]
