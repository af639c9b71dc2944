"""Two runs compared."""

import json
import shutil

import pytest
from founding import mindie, mnn
from harness import MIB, SIM, Tracer, gputrace, program


def diff(a, b):
    return json.loads(gputrace("diff", "--json", a.folder, b.folder).stdout)


def agree(a, b):
    result = diff(a, b)
    return (result["first_divergence"], result["environment"], result["memory"]) == (None, [], [])


@pytest.mark.parametrize(
    ("runtime", "settings", "call"),
    [
        ("static", {"GPUSIM_STUB": 1}, "cublasCreate = 1"),
        ("shared", {"GPUSIM_STUB": 1}, "cudaErrorStubLibrary"),
        ("static", {"GPUSIM_FAIL": "cuInit:100"}, "cuInit = 100"),
    ],
)
def test_wsl_against_native_without_the_binaries(tmp_path, runtime, settings, call):
    for name in ("native", "wsl"):
        (tmp_path / name).mkdir()
    healthy = {"WSL_DISTRO_NAME": None, "GPUSIM_DEVICES": "RTX 3060,8G,86"}
    runs = {
        "native": mnn(Tracer(tmp_path / "native"), runtime, "usr/lib", **healthy),
        "wsl": mnn(Tracer(tmp_path / "wsl"), runtime, "cuda/stubs", **settings),
    }
    for name, run in runs.items():
        gputrace("pack", run.folder, "-o", tmp_path / f"{name}.gtpack")
        shutil.rmtree(tmp_path / name)
    lines = gputrace("diff", "native.gtpack", "wsl.gtpack", cwd=tmp_path).stdout.splitlines()
    assert "succeeded; B: " in lines[0] and call in " ".join(lines[:2])
    setup = next(number for number, line in enumerate(lines) if line.startswith("Setup"))
    assert setup <= 3 and "driver.file" in lines[setup] and "usr/lib/libcuda.so.1" in lines[setup]
    assert "cuda/stubs/libcuda.so.1" in lines[setup + 1]
    assert "engine.cpp" in lines[setup - 1], "the symbols came along"


def test_a_missing_driver_diverges_at_dlopen(tracer):
    healthy = mnn(tracer, driver_folder="lib", GPUSIM_DEVICES="A,8G,86")
    result = diff(healthy, mnn(tracer))
    assert [event["call"] for event in result["first_divergence"].values()] == ["dlopen"] * 2
    assert result["environment"][0] == {
        "key": "driver.file",
        "a": str(tracer.folder / "lib/libcuda.so.1"),
        "b": None,
    }


@pytest.mark.parametrize("case", ["every_kind", "server", "retry 1", "forks 1", "raises 6"])
def test_one_program_twice_from_two_places_is_equal(tracer, tmp_path, case):
    moved = shutil.copytree(SIM, tmp_path / "lib", ignore=shutil.ignore_patterns("*.p"))
    copy = shutil.copy(program("cases"), moved)
    assert agree(
        tracer.case(*case.split()), tracer.preload([copy, *case.split()], LD_LIBRARY_PATH=moved)
    )


def test_threads_and_ranks_in_any_order_are_equal(tracer, tmp_path):
    assert agree(*(tracer.case("racing", binary="hazards") for _ in range(2)))
    result = diff(mindie(tracer, 20, 6), mindie(tracer, 20, 6))
    assert (result["first_divergence"], result["memory"]) == (None, [])


def test_extra_calls_make_no_divergence(tracer):
    assert diff(tracer.case("steps", 3, 0), tracer.case("steps", 90, 0))["first_divergence"] is None
    assert diff(tracer.case("fill", 1, 1), tracer.case("polls"))["first_divergence"] is None


def test_less_free_memory_explains_a_failed_allocation(tracer):
    good, bad = (tracer.case("fill", 4000, 8000, GPUSIM_FOREIGN=held) for held in ("0", "6G"))
    for result, sides in ((diff(good, bad), "ab"), (diff(bad, good), "ba")):
        worked, failed = (result["first_divergence"][side] for side in sides)
        assert (worked["code"], failed["code"]) == (0, 2)
        assert worked["bytes"] == failed["bytes"] == 8000 * MIB
        assert [row["key"] for row in result["environment"]] == ["device.0.free_bytes"]
        [row] = result["memory"]
        assert [row["role"], *(row[f"{side}_bytes"] for side in sides)] == [
            "kv-cache",
            8000 * MIB,
            0,
        ]


def test_the_earlier_of_two_failures_comes_first(tracer):
    late = tracer.case("fill", 1, 1, GPUSIM_FAIL="cuMemAlloc:2:1")
    early = tracer.case("fill", 1, 1, GPUSIM_FAIL="cuMemAlloc:2")
    events = diff(late, early)["first_divergence"]
    assert (events["a"]["code"], events["b"]["code"]) == (0, 2)
    assert "load_weights" in events["a"]["stack"][0]


def test_the_failing_rank_meets_its_own_twin(tracer):
    good = mindie(tracer, 3, 6)
    events = diff(good, mindie(tracer, 20, 6))["first_divergence"]
    assert events["a"]["pid"] == good.report["processes"][2]["pid"]
    assert events["a"]["bytes"] == events["b"]["bytes"] == 120 * MIB


def test_a_crash_alone_is_a_divergence(tracer):
    events = diff(tracer.case("exits", 0), tracer.case("raises", 6))["first_divergence"]
    assert (events["a"], events["b"]["signal"]) == (None, "SIGABRT")


def test_diff_needs_two_runs(tracer):
    assert "two runs" in gputrace("diff", tracer.case("fill", 1, 1).folder, expect=2).stderr
