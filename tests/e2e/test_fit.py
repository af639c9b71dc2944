"""`gputrace fit` and `run --simulate`, on programs that need no framework."""

import configparser
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from harness import GIB, GPUTRACE, MIB, ROOT, Run, clean_environment, program
from rehearsing import caveat, fit, rehearse, script

CONTEXT = 256 * MIB
LAYERS = """
import sys
def load_weights():
    return device_malloc(2 * GIB)
def forward(batch):
    return [device_malloc(batch * 100 * MIB) for _ in range(4)]
weights = load_weights()
forward(int(sys.argv[1]))
print("done")
"""


def test_a_command_that_fits(tmp_path):
    answer = fit(tmp_path, "8G", *script(tmp_path, LAYERS), 5)
    assert (answer["schema"], answer["fits"], answer["is_lower_bound"]) == (1, True, False)
    assert answer["need_bytes"] == 2 * GIB + 2000 * MIB + CONTEXT
    assert answer["capacity_bytes"] == 8 * GIB
    assert "done" in answer["printed"] and "largest" not in answer
    assert caveat(answer, "not yet checked against hardware")
    assert Run(tmp_path / answer["run"]).report["simulated"]


def test_the_need_is_whole_even_at_several_times_the_card(tmp_path):
    answer = fit(tmp_path, "4G", *script(tmp_path, LAYERS), 50)
    assert (answer["fits"], answer["is_lower_bound"]) == (False, False)
    assert answer["need_bytes"] == 2 * GIB + 20000 * MIB + CONTEXT
    assert {holder["role"]: holder["bytes"] for holder in answer["holders"]}["weights"] == 2 * GIB
    assert Run(tmp_path / answer["run"]).verdict["kind"] == answer["verdict"]["kind"]
    assert Run(tmp_path / answer["peak_run"]).device["peak_bytes"] == answer["need_bytes"] - CONTEXT


def test_the_text(tmp_path):
    result = rehearse(tmp_path, "fit", "--gpu", "t4", *script(tmp_path, LAYERS), 40)
    assert result.returncode == 1
    assert "DOES NOT FIT: it needs 17.7 GiB, and Tesla T4 has 14.6 GiB" in result.stdout
    assert "weights" in result.stdout and "\nDo " in result.stdout


def test_the_fit_is_judged_at_the_size_of_the_card(tmp_path):
    takes_what_there_is = "device_malloc(memory_info()[0] * 9 // 10)"
    answer = fit(tmp_path, "8G", *script(tmp_path, takes_what_there_is))
    assert answer["fits"] and 7 * GIB < answer["need_bytes"] < 8 * GIB


def test_an_error_that_is_caught_is_no_fit(tmp_path):
    source = """
    try:
        kept = [device_malloc(GIB) for _ in range(9)]
    except MemoryError:
        print("skipped")
    """
    assert fit(tmp_path, "8G", *script(tmp_path, source))["fits"] is False


def test_processes_on_one_card_add_up(tmp_path):
    source = """
    import subprocess, sys
    kept = device_malloc(3 * GIB)
    if not sys.argv[1:]:
        subprocess.run([sys.executable, "app.py", "child"], check=True)
    """
    assert fit(tmp_path, "8G", *script(tmp_path, source))["need_bytes"] == 2 * (3 * GIB + CONTEXT)
    assert fit(tmp_path, "6G", *script(tmp_path, source))["fits"] is False


@pytest.mark.parametrize(
    "source, reason",
    [
        ("device_malloc(GIB); raise KeyError('labels')", "KeyError: labels"),
        ("device_malloc(GIB); ctypes.string_at(0)", "SIGSEGV"),
        ("print(is_available())", "took no memory"),
    ],
)
def test_it_cannot_tell(tmp_path, source, reason):
    answer = fit(tmp_path, "8G", *script(tmp_path, source))
    assert answer["fits"] is None and reason in answer["reason"]


@pytest.mark.skipif(not shutil.which("nvcc", path="/usr/local/cuda/bin"), reason="needs nvcc")
def test_a_static_runtime_cannot_be_told_and_a_shared_one_can(tmp_path):
    (tmp_path / "app.cu").write_text("int main() { void *block; cudaMalloc(&block, 1 << 30); }")
    for runtime in ("static", "shared"):
        nvcc = ["/usr/local/cuda/bin/nvcc", "-cudart", runtime, "app.cu", "-o", runtime]
        subprocess.run(nvcc, cwd=tmp_path, check=True)
    answer = fit(tmp_path, "8G", "./static")
    assert answer["fits"] is None and "static CUDA runtime, in static" in answer["reason"]
    assert fit(tmp_path, "8G", "./shared")["need_bytes"] == GIB + CONTEXT


def test_it_stops_once_the_peak_repeats(tmp_path):
    source = "while True: block = device_malloc(GIB); launch('step'); device_free(block)"
    answer = fit(tmp_path, "8G", "--patience", 1, *script(tmp_path, source))
    assert answer["fits"] and answer["need_bytes"] == GIB + CONTEXT
    assert caveat(answer, "its peak repeated")


def test_a_server_that_waits_gives_a_lower_bound_and_is_ended(tmp_path):
    source = """
    import os, time
    device_malloc(GIB)
    print("pid", os.getpid(), flush=True)
    time.sleep(999)
    """
    answer = fit(tmp_path, "8G", "--patience", 1, *script(tmp_path, source))
    assert answer["fits"] and answer["is_lower_bound"] and caveat(answer, "only waited")
    assert not os.path.exists(f"/proc/{answer['printed'].split('pid ')[1].split()[0]}")


def test_work_on_the_host_is_not_taken_for_waiting(tmp_path):
    source = """
    import time
    device_malloc(GIB)
    end = time.process_time() + 3
    while time.process_time() < end: pass
    device_malloc(2 * GIB)
    """
    answer = fit(tmp_path, "8G", "--patience", 2, *script(tmp_path, source))
    assert answer["need_bytes"] == 3 * GIB + CONTEXT


def test_what_has_not_settled_at_the_time_limit_cannot_be_told(tmp_path):
    source = "import time\nwhile True: device_malloc(MIB); time.sleep(0.01)"
    answer = fit(tmp_path, "80G", "--time-limit", 6, *script(tmp_path, source))
    assert answer["fits"] is None and "time limit" in answer["reason"]
    assert "at most so far" in answer["printed"]


def test_an_interrupt_ends_the_command_and_leaves_no_scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    process = subprocess.Popen(
        [GPUTRACE, "fit", "--gpu", "8G", "sh", "-c", "echo $$; exec sleep 99"],
        cwd=tmp_path,
        env=clean_environment() | {"TMPDIR": str(tmp_path / "scratch")},
        stdout=subprocess.PIPE,
    )
    command = int(process.stdout.readline())
    time.sleep(0.1)
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
    assert not os.path.exists(f"/proc/{command}") and not os.listdir(tmp_path / "scratch")


ROUND_TRIP = """
numbers, back, size = (ctypes.c_int * 3)(3, 5, 7), (ctypes.c_int * 3)(), ctypes.c_size_t(12)
block = device_malloc(12)
process.cudaMemcpy(block, numbers, size, 1)
{between}
process.cudaMemcpy(back, block, size, 2)
print(list(back))
"""


def test_small_values_survive_a_round_trip(tmp_path):
    answer = fit(tmp_path, "8G", *script(tmp_path, ROUND_TRIP.format(between="pass")))
    assert "[3, 5, 7]" in answer["printed"] and not answer["is_lower_bound"]
    filled = ROUND_TRIP.format(between="process.cudaMemset(block, 0, ctypes.c_size_t(4))")
    assert "[0, 5, 7]" in fit(tmp_path, "8G", *script(tmp_path, filled))["printed"]


def test_a_value_that_a_kernel_may_have_made_gives_a_lower_bound(tmp_path):
    answer = fit(tmp_path, "8G", *script(tmp_path, ROUND_TRIP.format(between="launch('count')")))
    assert answer["fits"] and answer["is_lower_bound"]
    assert "app.py:6" in caveat(answer, "was not computed")


def test_functions_that_did_nothing_are_listed(tmp_path):
    source = "device_malloc(GIB); process.cuCtxSetLimit(0, 0); process.cuGraphAddMemAllocNode()"
    answer = fit(tmp_path, "8G", *script(tmp_path, source))
    assert sorted(answer["stand_ins"]) == ["cuCtxSetLimit", "cuGraphAddMemAllocNode"]
    assert answer["is_lower_bound"] and "cuGraphAddMemAllocNode" in caveat(answer, "not known")


def test_a_real_driver_is_never_loaded(tmp_path):
    real = "#include <stdlib.h>\n__attribute__((constructor)) static void f(void) { abort(); }"
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.580.65"]
    subprocess.run(build, input=real, text=True, check=True)
    (tmp_path / "libcuda.so.1").symlink_to("libcuda.so.580.65")
    source = "ctypes.CDLL('./libcuda.so.580.65').cuInit(0); device_malloc(GIB)"
    settings = {"LD_LIBRARY_PATH": tmp_path, "CUDA_VISIBLE_DEVICES": "5"}
    assert fit(tmp_path, "8G", *script(tmp_path, source), **settings)["fits"]


NEEDS = {
    "linear": "2 * GIB + n * 37 * MIB",
    "square": "GIB + n * n * MIB",
    "flat at first": "max(6 * GIB, n * 90 * MIB)",
    "in stairs": "(n + 15) // 16 * 1500 * MIB",
    "root": "int(n ** 0.5 * 700 * MIB)",
}


@pytest.mark.parametrize("need", NEEDS.values(), ids=NEEDS)
def test_a_search_finds_the_largest_value_in_few_tries(tmp_path, need):
    command = script(tmp_path, f"import sys; n = int(sys.argv[1][2:]); device_malloc({need})")
    answer = fit(tmp_path, "8G", "--search", "1..1000", *command, "n={}")
    names = {"GIB": GIB, "MIB": MIB}
    fitting = [n for n in range(1, 1001) if eval(need, names | {"n": n}) + CONTEXT <= 8 * GIB]
    assert answer["largest"] == fitting[-1]
    assert answer["need_bytes"] == eval(need, names | {"n": fitting[-1]}) + CONTEXT
    assert len(answer["tries"]) <= (6 if need == NEEDS["linear"] else 13)


def test_the_ends_of_a_search(tmp_path):
    command = [*script(tmp_path, LAYERS), "{}"]
    assert fit(tmp_path, "8G", "--search", "2..9", *command)["largest"] == 9
    none = fit(tmp_path, "8G", "--search", "20..90", *command)
    assert none["fits"] is False and "largest" not in none and none["need_bytes"] > 8 * GIB
    broken = script(tmp_path, "import sys; device_malloc(GIB); assert sys.argv[1] == '1'")
    answer = fit(tmp_path, "8G", "--search", "1..9", *broken, "{}")
    assert answer["fits"] is None and "largest" not in answer


def test_run_simulate_exits_as_the_program_does_and_reports(tmp_path):
    result = rehearse(
        tmp_path, "run", "--simulate", "2xl4", "-o", "run", program("cases"), "fill", 20000, 8000
    )
    assert result.returncode == 1 and "OUT OF MEMORY: GPU 0 (NVIDIA L4)" in result.stderr
    assert Run(tmp_path / "run").device["total_bytes"] == 22491 * MIB


def test_an_ascend_card(tmp_path):
    source = """
    acl = ctypes.CDLL("libascendcl.so")
    acl.aclInit(None), acl.aclrtSetDevice(0)
    assert not acl.aclrtMallocAlign32(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(40 << 30), 0)
    """
    command = script(tmp_path, source, first_line="import ctypes")
    assert fit(tmp_path, "910b", *command)["fits"]
    assert fit(tmp_path, "910b4", *command)["need_bytes"] == 40 * GIB + 390 * MIB


@pytest.mark.parametrize(
    "typed, name, count",
    [
        ("H100", "NVIDIA H100 80GB HBM3", 1),
        ("4xa100-80g", "NVIDIA A100-SXM4-80GB", 4),
        ("2 × A100 80GB", "NVIDIA A100-SXM4-80GB", 2),
        ("NVIDIA GeForce RTX 4090", "NVIDIA GeForce RTX 4090", 1),
        ("4090", "NVIDIA GeForce RTX 4090", 1),
        ("2x16GB", "Simulated GPU", 2),
    ],
)
def test_cards_as_people_type_them(tmp_path, typed, name, count):
    answer = fit(tmp_path, typed, "true")
    assert (answer["card"], answer["cards"]) == (name, count)


def test_each_profile_is_chosen_by_its_names(tmp_path):
    profiles = configparser.ConfigParser(inline_comment_prefixes="#")
    profiles.read(ROOT / "decoder/attribute/cards.conf")
    for section in profiles.sections():
        for name in section.split()[1:]:
            answer = fit(tmp_path, name, "--no-sandbox", "true")
            assert answer["capacity_bytes"] == int(profiles[section]["memory"][:-1]) * MIB


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("true", "needs a card and a command"),
        ("--gpu h100", "needs a card and a command"),
        ("--gpu h101 true", 'unknown card "h101"'),
        ("--gpu 24 true", "with its unit"),
        ("--gpu 99xh100 true", "1 to 16"),
        ("--gpu h100 no-such-program", "cannot run no-such-program"),
        ("--gpu h100 --search 1..8 true", "needs {}"),
        ("--gpu h100 --search 8..1 true {}", "lower number first"),
        ("--gpu h100 --search 1-8 true {}", "two whole numbers"),
        ("--gpu h100 --patience soon true", "whole number"),
    ],
)
def test_bad_usage_leaves_nothing_behind(tmp_path, words, complaint):
    result = rehearse(tmp_path, "fit", *words.split())
    assert result.returncode == 2 and complaint in result.stderr
    assert not os.listdir(tmp_path)


def in_a_shell(folder, line):
    """FIT and RUN stand for the two commands, and APP for the program."""
    words = {
        "FIT": f"{GPUTRACE} fit --gpu 8G",
        "RUN": f"{GPUTRACE} run --simulate 8G",
        "APP": f"{sys.executable} app.py",
    }
    for word, meaning in words.items():
        line = line.replace(word, meaning)
    return rehearse(folder, before=["bash", "-c", line])


@pytest.mark.parametrize("command", ["FIT", "RUN"])
def test_a_process_that_it_did_not_start_is_left_alone(tmp_path, command):
    script(tmp_path, "device_malloc(GIB)")
    result = in_a_shell(tmp_path, f"(sleep 3; echo alive) & exec {command} -- APP")
    assert result.returncode == 0 and "alive" in result.stdout


def test_a_kill_behind_a_pipe_is_no_fit(tmp_path):
    script(tmp_path, "import os, sys; device_malloc(GIB); os.kill(os.getpid(), int(sys.argv[1]))")
    killed, stopped = (
        fit(tmp_path, "8G", "--", "sh", "-c", f"{sys.executable} app.py {number.value} | cat")
        for number in (signal.SIGKILL, signal.SIGTERM)
    )
    assert killed["fits"] is None and "was killed" in killed["reason"]
    assert stopped["is_lower_bound"] and caveat(stopped, "told to stop")


def test_each_try_reads_the_same_input(tmp_path):
    script(tmp_path, "import sys\nfor line in sys.stdin: device_malloc(int(sys.argv[1]) * GIB)")
    (tmp_path / "lines").write_text("one\n")
    search = "FIT --json --search 1..64 -- APP {}"
    assert json.loads(in_a_shell(tmp_path, f"{search} <lines").stdout)["largest"] == 7
    piped = in_a_shell(tmp_path, f"cat lines | {search}")
    assert piped.returncode == 2 and "a pipe can be read only once" in piped.stderr


def test_a_job_left_in_the_background_gives_a_lower_bound(tmp_path):
    script(tmp_path, "device_malloc(GIB)")
    line = f"{sys.executable} app.py; sleep 999 &"
    assert fit(tmp_path, "8G", "--patience", 1, "--", "sh", "-c", line)["is_lower_bound"]


def test_the_children_of_a_simulated_run_end_with_it(tmp_path):
    result = rehearse(tmp_path, "run", "--simulate", "8G", "sh", "-c", "sleep 999 & echo $!")
    assert "end with the sandbox" in result.stderr
    assert not os.path.exists(f"/proc/{int(result.stdout)}")
