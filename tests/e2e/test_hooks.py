"""Every way to a device is seen, once."""

import collections
import re
import subprocess

import pytest
from harness import EMULATOR, MIB, ROOT, SHIM, program

OBTAINED = 1000 + 2000 + 512 * 10 + 16 * 16 * 4 + 4000


@pytest.mark.parametrize("binary", ["cases", "cases11", "cases12", "cases_static"])
def test_each_kind_of_memory_counts_once(tracer, binary):
    run = tracer.case("every_kind", binary=binary)
    assert run.process.returncode == 0, run.process.stderr
    requests = [event for event in run.events if "memory" in event and "bytes" in event]
    assert [(event["memory"], event["bytes"]) for event in requests] == [
        ("device", 1000), ("managed", 2000), ("device", 1000), ("array", 1024),
        ("pinned", 3000), ("registered", 4096), ("pool", 4000),
    ]  # fmt: skip
    assert requests[0]["call"] == ("cuMemAlloc" if "static" in binary else "cudaMalloc")
    assert requests[2]["obtained_bytes"] == 5120
    assert all(any("every_kind" in frame for frame in event["stack"]) for event in requests)
    assert (run.device["peak_bytes"], run.device["live_bytes"]) == (OBTAINED, 1000)
    launches = [event for event in run.events if event.get("kernel") and "stream" in event]
    assert [(e["kernel"], "stack" in e) for e in launches] == [
        ("scale_kernel", True),
        ("scale_kernel", False),
    ]
    assert launches[0]["stream"] == requests[-1]["stream"] != 0
    assert run.verdict["kind"] == "ok" and run.report["simulated"]
    assert "on the simulator" in run.text()


def test_every_launch_has_a_stack_on_request(tracer):
    run = tracer.case("every_kind", GPUTRACE_LAUNCH_STACKS=1)
    assert ["stack" in event for event in run.calls("cudaLaunchKernel")] == [True, True]


def test_links_lookups_and_proc_addresses(tracer):
    run = tracer.case("paths", binary="driver_cases")
    assert [event["bytes"] for event in run.calls("cuMemAlloc")] == [1, 2, 3, 4, 5, 6]
    assert (run.device["peak_bytes"], run.device["live_bytes"]) == (21, 0)


def test_driver_launch_on_the_per_thread_stream(tracer):
    [launch] = tracer.case("launches", binary="driver_cases").calls("cuLaunchKernel")
    assert (launch["kernel"], launch["stream"]) == ("ns::gemm", 2)


def test_mapped_memory_outlives_its_handle(tracer):
    run = tracer.case("virtual_memory", 1, binary="driver_cases")
    assert (run.device["peak_bytes"], run.device["live_bytes"]) == (6 * MIB, 2 * MIB)


def test_three_runtime_majors_loaded_locally_each_reach_their_own(tracer):
    plugins = [program(f"libplugin{major}.so") for major in ("11", "12", "")]
    run = tracer.case("plugins", *plugins, binary="driver_cases")
    assert run.process.stdout.split() == ["11080", "12090", "13000"]
    assert [event["bytes"] for event in run.calls("cudaMalloc")] == [
        11080,
        11081,
        12090,
        12091,
        13000,
        13001,
    ]


def test_absent_symbols_stay_absent(tracer):
    assert tracer.case("absent_symbols", binary="driver_cases").process.returncode == 0


def test_reset_frees_everything(tracer):
    run = tracer.case("reset")
    assert (run.device["peak_bytes"], run.device["live_bytes"]) == (64 * MIB, MIB)


def test_a_failed_free_frees_nothing_and_its_error_stays_pending(tracer):
    run = tracer.case("bad_free", GPUSIM_FAIL="cuMemFree:1")
    assert run.process.returncode == 0
    assert run.device["live_bytes"] == MIB
    assert [event["code"] for event in run.calls("cudaFree")] == [1]


def test_memory_taken_inside_a_library_call_is_that_librarys(tracer):
    run = tracer.case("libraries", 1)
    assert run.holders() == {
        "NCCL": 64 * MIB,
        "cuDNN": 16 * MIB,
        "cuBLAS": 8 * MIB,
        "load_weights": MIB,
    }
    assert run.calls("cuMemAlloc")[0]["within"] == "cublasCreate"


@pytest.mark.parametrize("launches", [0, 2])
def test_graph_nodes_count_when_the_graph_runs(tracer, launches):
    run = tracer.case("graph", launches)
    assert run.process.returncode == 0, run.process.stderr
    assert run.device["peak_bytes"] == (65 if launches else 1) * MIB
    assert run.device["live_bytes"] == MIB


def test_ranges_name_memory(tracer):
    run = tracer.case("ranges", "encoder")
    assert run.holders() == {"ranges": 4 * MIB, "encoder": 2 * MIB, "opened before the trace": MIB}
    assert run.calls("mark")[0]["name"] == "halfway"
    assert tracer.case("ranges", "encoder", traced=False).process.returncode == 0


def queries_by_the_shim(tracer, *case, **options):
    logs = []
    for traced in (True, False):
        log = tracer.folder / f"calls-{tracer.count}.log"
        tracer.case(*case, traced=traced, GPUSIM_LOG=log, **options)
        logs.append(
            collections.Counter(tuple(line.split()) for line in log.read_text().splitlines())
        )
    assert not logs[1] - logs[0], "a call of the program's own is missing"
    return set(logs[0] - logs[1])


ANY_TIME = {"cuDriverGetVersion", "cuCtxGetCurrent", "cuCtxGetDevice", "cuStreamGetCaptureInfo"}
FIGURES = {
    "cuMemGetInfo_v2", "cuDeviceGetName", "cuDeviceTotalMem_v2", "cuDeviceGetAttribute",
    "cuDeviceGetUuid", "cuDeviceGetMemPool", "cuMemPoolGetAttribute", "rtGetDevice",
    "rtMemGetInfoEx", "rtGetSocVersion",
}  # fmt: skip


@pytest.mark.parametrize(
    ("binary", "case", "fails"),
    [
        ("cases", ["every_kind"], False),
        ("cases_static", ["every_kind"], False),
        ("cases", ["graph", 1], False),
        ("cases", ["forks", 1], False),
        ("cases", ["fill", 10000, 10000], True),
        ("ascend_cases", ["last_error"], True),
        ("ascend_cases", ["graph", 0], True),
    ],
)
def test_the_shim_makes_no_forbidden_query(tracer, binary, case, fails):
    queries = queries_by_the_shim(tracer, *case, binary=binary)
    assert queries
    for name, has_context, is_capturing in queries:
        if name.startswith(("nvml", "dcmi")):
            assert fails, name
        elif name not in ANY_TIME:
            assert (name in FIGURES, has_context, is_capturing) == (True, "1", "0"), name


def test_the_shim_exports_only_hooks_and_needs_only_libc():
    listing = subprocess.check_output(["readelf", "-W", "--dyn-syms", "-d", SHIM], text=True)
    rows = [line.split() for line in listing.splitlines() if re.search(r" (GLOBAL|WEAK) ", line)]
    exported = {row[7] for row in rows if "UND" not in row}
    table = subprocess.check_output(
        [
            "cc",
            "-E",
            "-P",
            f"-I{ROOT}",
            "-xc",
            "-DHOOK(a,s,name,...)=name",
            "-DCUSTOM=HOOK",
            ROOT / "shim/record/table.def",
        ],
        text=True,
    )
    assert exported - set(table.split()) == {
        "dlopen", "dlsym", "dlclose", "sigaction", "signal", "__sysv_signal", "_exit", "_Exit",
        "quick_exit", "execl", "execle", "execlp", "execv", "execve", "execvp", "execvpe",
        "fexecve", "dlerror",
        "gputrace_v1_push", "gputrace_v1_pop", "gputrace_v1_mark", "InitializeInjectionNvtx2",
        "InitInjectionMstx", "gputrace_v1_find_keepers", "gputrace_v1_guess",
        "gputrace_v1_pool_open", "gputrace_v1_pool_segment", "gputrace_v1_pool_take",
        "gputrace_v1_pool_give", "gputrace_v1_pool_clear", "gputrace_v1_pool_refusal",
        "gputrace_v1_pool_limit", "gputrace_v1_pool_close",
    }  # fmt: skip
    assert set(table.split()) <= exported
    assert all(
        re.match(r"lib(c|dl|pthread)\.|ld-", name)
        for name in re.findall(r"NEEDED.*\[(.*)\]", listing)
    )


def test_a_runtime_with_no_driver_behind_it(tracer, tmp_path):
    (tmp_path / "runtime.c").write_text(
        "int cudaSetDevice(int device) { return 0; }"
        "int cudaMalloc(long *address, long bytes) { *address = bytes; return bytes > 99 ? 2 : 0; }"
    )
    (tmp_path / "app.c").write_text(
        "int cudaSetDevice(int), cudaMalloc(long *, long);"
        "int main(void) { long p; cudaSetDevice(1); cudaMalloc(&p, 64);"
        " return cudaMalloc(&p, 128); }"
    )
    if EMULATOR:
        pytest.skip("compiles for this machine")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "runtime.c", "-o", "libown.so"], cwd=tmp_path, check=True
    )
    subprocess.run(["cc", "app.c", tmp_path / "libown.so"], cwd=tmp_path, check=True)
    run = tracer.preload([tmp_path / "a.out"])
    assert (run.verdict["kind"], run.verdict["device"], run.verdict["confidence"]) == (
        "out-of-memory",
        1,
        "medium",
    )
    assert run.holders() == {"main": 64}


STEPS = 6000  # enough for the tail to be drained while calls are open


@pytest.mark.parametrize(
    ("binary", "failing", "failures"),
    [
        ("cases", "", []),
        (
            "cases",
            "cuLaunchKernel:701:30:2,cuMemFree:1:30:2",
            2 * [("cudaLaunchKernel", "cuLaunchKernel"), ("cudaFree", "cuMemFree")],
        ),
        ("ascend_cases", "", []),
        (
            "ascend_cases",
            "rtKernelLaunch:107000:30:2,rtFree:207002:30:2",
            2 * [("rtKernelLaunch", None), ("aclrtFree", "rtFree")],
        ),
    ],
)
def test_the_short_way_through_a_hook_records_what_the_full_way_does(
    tracer, binary, failing, failures
):
    def recorded(capture):
        aside = [program("libcapture_aside.so")]
        settings = {"after": aside, "CAPTURE": capture, "GPUSIM_FAIL": failing}
        run = tracer.case("steps", STEPS, 0, binary=binary, **settings)
        assert run.process.returncode == 0, run.process.stderr
        assert len(run.calls("cuStreamBeginCapture")) == (1 if capture else 0)
        return [
            {key: value for key, value in event.items() if key not in ("time_ns", "pid", "tid")}
            for event in run.events
            if re.search("Malloc|Free|Launch", event["call"])
        ]

    short = recorded(capture=None)
    assert len(short) == 3 * STEPS
    assert short == recorded(capture=1)
    assert [(e["call"], e.get("cause", {}).get("call")) for e in short if e["code"]] == failures


def test_a_watched_call_keeps_its_arguments_and_its_result(tracer):
    run = tracer.case("shaped", binary="tensors")
    assert run.process.returncode == 0, run.process.stderr
    [group] = run.device["tensors"]
    assert (group["dtype"], group["shape"], group["count"]) == ("float16", [3, 512, 1024], 1)
