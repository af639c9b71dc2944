"""Real torch_npu on the simulated ACL. Its allocator runs; its operators would need all of CANN."""

import json
import re
import shutil
import subprocess

import pytest
from harness import CACHE, MIB, ROOT, SHIM, SIM, Run, gputrace
from stand_ins import PROGRAMS

PREFIX = CACHE / "npu"
PACKAGE = CACHE / "torch_npu_package/torch_npu"
LIBRARY = PACKAGE / "lib/libtorch_npu.so"
OF_CANN = re.compile(r"acl|rt[A-Z]|Hccl|_ZNK?2ge|Msprof|Prof|hal|drv|[Dd]log|Check")
LOOKED_UP = re.compile(rb"(?<=\0)acl(?:rt|mdl|Get|Set|op)\w*(?=\0)")
COMPILE_OPTIONS = """
long aclGetCompileoptSize(void) { return 8; }
int aclGetCompileopt(int option, char *value) { __builtin_strcpy(value, "disable"); return 0; }
"""


def symbols(paths, which):
    listing = subprocess.run(["nm", "-D", which, *paths], capture_output=True, text=True).stdout
    return {line.split()[-1].split("@")[0] for line in listing.splitlines() if " " in line}


@pytest.fixture(scope="module")
def cann(tmp_path_factory):
    """The simulated ACL with no-ops for the rest, under every name that torch_npu loads."""
    home = tmp_path_factory.mktemp("cann")
    for folder in ("lib64", "runtime", "compiler", "opp"):
        (home / folder).mkdir()
    binaries = [*PACKAGE.glob("*.so"), *PACKAGE.glob("lib/*.so")]
    names = set(filter(OF_CANN.match, symbols(binaries, "--undefined-only")))
    names |= {name.decode() for name in LOOKED_UP.findall(LIBRARY.read_bytes())}
    names -= symbols(
        [SIM / f"lib{name}.so" for name in ("ascendcl", "runtime", "hccl")], "--defined-only"
    )
    no_ops = "".join(
        f"int {name}(void) {{ return 0; }}\n"
        for name in names
        if f" {name}(" not in COMPILE_OPTIONS
    )
    (home / "rest.c").write_text(COMPILE_OPTIONS + no_ops)
    acl = home / "lib64/libascendcl.so"
    sources = [home / "rest.c", ROOT / "sim/ascend/acl.c"]
    subprocess.run(
        [
            "cc",
            "-w",
            "-shared",
            "-fPIC",
            f"-I{ROOT}",
            *sources,
            f"-L{SIM}",
            "-lruntime",
            "-Wl,-Bsymbolic",
            "-o",
            acl,
        ],
        check=True,
    )
    for name in ("acl_op_compiler", "acl_tdt_channel", "ge_runner", "graph"):
        (home / f"lib64/lib{name}.so").symlink_to(acl)
    shutil.copy(SIM / "libms_tools_ext.so", home / "lib64")
    return home


BOTH_WAYS = pytest.mark.parametrize(
    "options", [[], ["--npu-tensors"]], ids=["by segment", "by tensor"]
)


def record(cann, tmp_path, options, *arguments):
    return gputrace(
        "run",
        *options,
        "-o",
        tmp_path,
        PREFIX / "bin/python",
        PROGRAMS / "npu.py",
        *arguments,
        expect=1,
        cwd=tmp_path,
        ASCEND_HOME_PATH=cann,
        ASCEND_OPP_PATH=cann / "opp",
        GPUSIM_DEVICES="Ascend910B3,16G",
        TORCH_DEVICE_BACKEND_AUTOLOAD=0,
        PYTHONPATH=PACKAGE.parent,
        LD_LIBRARY_PATH=f"{cann}/lib64:{SIM}:{PREFIX}/lib",
    )


@BOTH_WAYS
def test_fragmentation(cann, tmp_path, options):
    result = record(cann, tmp_path, options, "pieces")
    verdict = Run(tmp_path).verdict
    assert verdict["kind"] == "fragmentation", result.stderr
    assert "10.5 GiB idle" in verdict["summary"]
    assert "PYTORCH_NPU_ALLOC_CONF" in verdict["advice"][0]


@BOTH_WAYS
def test_out_of_memory(cann, tmp_path, options):
    result = record(cann, tmp_path, options)
    run = Run(tmp_path)
    assert run.verdict["kind"] == "out-of-memory", result.stderr
    measured = json.loads(next(line for line in result.stdout.splitlines() if line.startswith("{")))
    assert run.verdict["request"]["role"] == "kv-cache"
    assert run.device["peak_bytes"] == measured["reserved"]
    assert run.device.get("tensor_peak_bytes") == (measured["allocated"] if options else None)
    assert run.roles()["weights"] // MIB == (9 if options else 20)
    assert any("by segment" in note for note in run.report["notes"]) == (not options)


def test_the_queue_functions_that_are_hooked_exist():
    queue = {
        name
        for name in symbols([SHIM], "--defined-only")
        if "OpCommand" in name and "Ss" not in name
    }
    assert {name for name in queue if "V3" not in name} <= symbols([LIBRARY], "--defined-only")
