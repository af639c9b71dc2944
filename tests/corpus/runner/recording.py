"""Builds a case's program and records it on the simulator."""

import hashlib
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from string import Template

from frameworks.stand_ins import stand_ins_in
from harness import GPUTRACE, ROOT, SHIM, SIM, clean_environment

from .cases import COMMON
from .needs import (
    EXTRA_PACKAGES,
    IN_EXTRA_PACKAGES,
    NVTX_HEADERS,
    REAL_RUNTIME,
    RMM_HEADERS,
    TOOLKIT,
    needs_frameworks,
    packages_of,
    python_for,
)

TIME_LIMIT = 1500
# No telemetry, no downloads, and servers on loopback only.
FRAMEWORK_SETTINGS = {
    "GPUSIM_LENIENT": "1",
    "OMP_NUM_THREADS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "JAX_PLATFORMS": "cuda",
    "TPU_SKIP_MDS_QUERY": "1",
    "NO_GCE_CHECK": "true",
    "CUPY_CACHE_DIR": "$WORK/caches/cupy",
    "KERAS_HOME": "$WORK/caches/keras",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_USE_FLASHINFER_SAMPLER": "0",
    "VLLM_HOST_IP": "127.0.0.1",
    "MASTER_ADDR": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "VLLM_CACHE_ROOT": "$WORK/caches/vllm",
    "TRITON_CACHE_DIR": "$WORK/caches/triton",
    "TORCHINDUCTOR_CACHE_DIR": "$WORK/caches/inductor",
}


class Broken(Exception):
    """The program did not do what its case says, so the report cannot be graded."""


def source_folders(case):
    return [*(COMMON / name for name in case.program.uses), case.folder]


def fingerprint(case):
    """Changes with the program, but not with its answer."""
    files = [path for path in COMMON.iterdir() if path.is_file()]
    for folder in source_folders(case):
        files += [path for path in folder.rglob("*") if path.is_file() and path.name != "case.toml"]
    digest = hashlib.sha256(repr(case.program).encode())
    for path in sorted(files):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def places(work):
    """The variables that a case's build lines and environment may use."""
    paths = {
        "WORK": work,
        "ROOT": ROOT,
        "SIM": SIM,
        "NVTX": NVTX_HEADERS,
        "CUDA": TOOLKIT,
        "CUDART": REAL_RUNTIME,
        "RMM": RMM_HEADERS,
        "TENSORFLOW": packages_of("tensorflow"),
    }
    return {name: str(path) for name, path in paths.items()}


def build(case, work):
    for folder in source_folders(case):
        shutil.copytree(folder, work, dirs_exist_ok=True)
    script = "\n".join([f". {shlex.quote(str(COMMON / 'build.sh'))}", *case.program.build])
    result = subprocess.run(
        ["bash", "-euc", script],
        cwd=work,
        env=clean_environment() | places(work),
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise Broken(f"it does not build: {result.stderr[-2000:]}")


def environment(case, work):
    settings = {
        "GPUSIM_DEVICES": "Simulated GPU,8G,86",
        "LD_LIBRARY_PATH": "$WORK:$SIM",
        "PYTHONPATH": "$WORK/site-packages",
        "PYTHONHASHSEED": "0",
    }
    if needs_frameworks(case):
        settings |= FRAMEWORK_SETTINGS
        settings["PYTHONPATH"] += f":{COMMON / 'startup'}"
    if case.program.simulate:
        del settings["GPUSIM_DEVICES"], settings["LD_LIBRARY_PATH"]
    elif "torch" in case.needs:
        settings |= stand_ins_in("$WORK/stand_ins")
    if "cupy" in case.needs:  # this release does not look for NVIDIA's wheels itself
        folders = packages_of("cupy").glob("nvidia/*/lib")
        settings["LD_LIBRARY_PATH"] = ":".join(map(str, folders))
    if IN_EXTRA_PACKAGES.intersection(case.needs):
        settings["PYTHONPATH"] += f":{EXTRA_PACKAGES}"
    settings |= case.program.environment
    return clean_environment() | {
        name: Template(value).substitute(places(work)) for name, value in settings.items()
    }


def ending(status):
    """An exit code, or a signal's name; the launcher passes a signal on as a shell does."""
    number = -status if status < 0 else status - 128
    return signal.Signals(number).name if 0 < number < 32 else status


class Recorder:
    """Keeps each case's run in FOLDER/CASE/run, beside the programs whose symbols it needs."""

    def __init__(self, folder):
        self.folder = Path(folder).resolve()

    def has(self, case):
        stamp = self.folder / case.name / "fingerprint"
        return stamp.exists() and stamp.read_text() == fingerprint(case)

    def run_of(self, case):
        """The path of the case's run or bundle. A run that is already there is used again."""
        if case.bundle:
            return case.bundle
        work = self.folder / case.name
        if not self.has(case):
            shutil.rmtree(work, ignore_errors=True)
            build(case, work)
            self.record(case, work)
            (work / "fingerprint").write_text(fingerprint(case))
        return work / "run"

    def preloads(self, case, work):
        return [SHIM, *(work / name for name in case.program.preload)]

    def command(self, case, work):
        words = shlex.split(case.program.command)
        if words[0] == "python":
            words[0] = python_for(case)
        if case.program.simulate:
            card = ["--simulate", case.program.simulate]
            return [GPUTRACE, "run", *card, "-o", work / "run", "--", *words]
        preload = "LD_PRELOAD=" + ":".join(map(str, self.preloads(case, work)))
        if case.program.launcher:
            return [GPUTRACE, "run", "-o", work / "run", "--", "env", preload, *words]
        return ["env", f"GPUTRACE_DIR={work / 'run'}", preload, *words]

    def record(self, case, work):
        log = work / "output.txt"
        # `timeout` ends the program's children too.
        command = ["timeout", "--kill-after=10", str(TIME_LIMIT), *self.command(case, work)]
        with log.open("w") as output:
            status = subprocess.call(
                command,
                cwd=work,
                env=environment(case, work),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        printed = log.read_text(errors="replace")
        if ending(status) != case.program.ends:
            raise Broken(
                f"it ends with {ending(status)}, not {case.program.ends}: {printed[-2000:]}"
            )
        if not re.search(case.program.prints, printed):
            raise Broken(f"it does not print /{case.program.prints}/: {printed[-2000:]}")
