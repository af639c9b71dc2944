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


def simulated_libraries(site_packages):
    """Those of the CUDA that this PyTorch was built for."""
    runtime = next(site_packages.glob("nvidia/*/lib/libcudart.so.1*")).name
    major = runtime.split(".")[2]
    folder = SIM if major == "13" else SIM / f"cuda{major}"
    libraries = [runtime, f"libcublas.so.{major}", f"libcublasLt.so.{major}"]
    return [SIM / "libcuda.so.1", *(folder / name for name in libraries)]


def preloads_for_torch(folder, python=PYTHON):
    """PyTorch finds NVIDIA's libraries by RPATH, so the simulated ones have to be loaded first."""
    site_packages = next(python.parent.parent.glob("lib/python3*/site-packages"))
    providers = simulated_libraries(site_packages)
    users = [
        path
        for pattern in ["torch/lib/*.so", "nvidia/*/lib/*.so*", "torchvision/*.so", "vllm/*.so"]
        for path in site_packages.glob(pattern)
    ]
    # Triton compiles its launcher at run time.
    launcher = "".join(map(Path.read_text, site_packages.glob("triton/backends/nvidia/driver.c")))
    names = set(re.findall(r"\bcu[A-Z]\w+", launcher))
    names |= {f"{name}_v2" for name in names}
    return [*providers, no_ops_for(users, providers, folder, names)]
