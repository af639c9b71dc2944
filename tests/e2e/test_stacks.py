"""Native stacks equal libunwind's, and Python's frames are read in every supported version."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import CACHE, MIB, SIM, program

SCRIPT = Path(__file__).with_name("python_program.py")


@pytest.mark.parametrize(("case", "count"), [("awkward", 243), ("look_alikes", 3600)])
def test_stacks_equal_a_full_unwind(tracer, tmp_path, case, count):
    shutil.copy(program("stacks"), tmp_path)
    run = tracer.preload([tmp_path / "stacks", case])
    (tmp_path / "stacks").unlink()  # so that frames are shown as offsets
    expected = [
        [int(word, 16) for word in line.split()] for line in run.process.stdout.splitlines()
    ]
    stacks = [event["stack"][1:] for event in run.calls("cudaMalloc")]
    assert len(stacks) == len(expected) == count
    for stack, returns in zip(stacks, expected):
        assert len(stack) == len(returns)
        for frame, address in zip(stack, returns):
            assert not frame.startswith("stacks+") or frame == f"stacks+{address - 1:#x}"


def test_a_library_loaded_where_another_was(tracer, tmp_path):
    copies = [
        shutil.copy(program("libplugin.so"), tmp_path / name) for name in ("one.so", "two.so")
    ]
    run = tracer.case("reloads", *copies, binary="stacks")
    held = run.holders("--by", "library", key="library")
    assert set(held) == {"one.so", "two.so"} and held["one.so"] == held["two.so"]


def interpreter(minor):
    path = CACHE / f"python3.{minor}/bin/python"
    if not path.exists():
        pytest.skip("./dev test installs this interpreter where it can")
    return path


def line_of(text):
    return next(n for n, line in enumerate(SCRIPT.read_text().splitlines(), 1) if text in line)


@pytest.mark.parametrize("minor", range(9, 15))
def test_python_frames_and_module_paths(tracer, minor):
    run = tracer.preload([interpreter(minor), SCRIPT, SIM / "libcudart.so.13"])
    assert run.holders("--unfold") == {
        "layers.0.attn": MIB,
        "layers.0.投影": 2 * MIB,
        "layers.1.attn": MIB,
        "layers.1.投影": 2 * MIB,
        "in_a_thread": 8 * MIB,
    }
    assert run.holders()["layers.*.attn"] == 2 * MIB
    stack = run.calls("cudaMalloc")[0]["stack"]
    frames = [re.match(r"(\S+) \(.*python_program.py:(\d+)", frame) for frame in stack]
    assert [(found[1], int(found[2])) for found in frames if found][:2] == [
        ("Leaf.forward", line_of("self.size)")),
        ("Module.forward" if minor >= 11 else "Block.forward", line_of("child.forward")),
    ]
    assert not frames[0] and not frames[-1], "native frames lie on both sides"
    assert "ValueError: the end" in run.said and run.verdict["kind"] == "unknown"


def test_an_unknown_interpreter_gets_native_stacks_and_a_note(tracer):
    run = tracer.preload([interpreter(8), SCRIPT, SIM / "libcudart.so.13"])
    assert run.device["peak_bytes"] == 14 * MIB
    assert "native only" in run.report["notes"][0]


def test_faulthandler_still_runs_and_the_fault_keeps_its_address(tracer):
    script = f"import ctypes as c; c.CDLL('{SIM}/libcudart.so.13').cudaFree(None); c.string_at(24)"
    run = tracer.preload([sys.executable, "-X", "faulthandler", "-c", script])
    assert run.process.returncode == -11 and "Fatal Python error" in run.process.stderr
    assert re.search("SIGSEGV at address 0x(18|0) ", run.said) and run.verdict["kind"] == "crash"


@pytest.mark.parametrize(
    "library", [[], [CACHE / "nvtx/nvidia/nvtx/lib/libnvToolsExt.so.1"]], ids=["v3", "v2"]
)
def test_nvtx(tracer, tmp_path, library):
    declarations = "int nvtxRangePushA(const char *), nvtxRangePop(void);"
    (tmp_path / "app.c").write_text(
        (declarations if library else "#include <nvtx3/nvToolsExt.h>")
        + """
        int cudaMalloc(void **, unsigned long);
        int main(void) {
            void *memory;
            nvtxRangePushA("decoder");
            cudaMalloc(&memory, 2);
            nvtxRangePop();
            return cudaMalloc(&memory, 1);
        }"""
    )
    includes = f"-I{CACHE}/nvtx/nvidia/nvtx/include"
    subprocess.run(
        ["cc", includes, "app.c", SIM / "libcudart.so.13", *library, "-ldl"],
        cwd=tmp_path,
        check=True,
    )
    assert tracer.preload([tmp_path / "a.out"], after=library).holders() == {
        "decoder": 2,
        "main": 1,
    }


def test_stripped_code_is_named_by_the_python_that_called_it(tracer, tmp_path):
    (tmp_path / "lib.c").write_text(
        """int cudaMalloc(void **, long);
        static int inner(void) { void *m; return cudaMalloc(&m, 1L << 35); }
        static int outer(void) { return inner(); }
        int entry(void) { return outer(); }"""
    )
    (tmp_path / "app.py").write_text(
        "import ctypes\ndef infer(): ctypes.CDLL('./lib.so').entry()\ninfer()"
    )
    subprocess.run(
        ["cc", "-s", "-shared", "-fPIC", "lib.c", SIM / "libcudart.so.13", "-o", "lib.so"],
        cwd=tmp_path,
        check=True,
    )
    run = tracer.preload([sys.executable, "app.py"])
    assert run.verdict["request"]["layer"] == "infer" and run.text().count("lib.so+0x") == 1
