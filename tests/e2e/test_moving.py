"""Bundles, copied runs, and runs that are still being written."""

import os
import pty
import random
import shutil
import socket
import subprocess
import sys

import pytest
from founding import fastdeploy, mindie
from harness import GPUTRACE, MIB, Run, gputrace, program


def pack(run, *options):
    bundle = run.folder.with_suffix(".gtpack")
    gputrace("pack", run.folder, "-o", bundle, *options)
    return Run(bundle)


def test_a_bundle_reads_the_same_without_the_binaries(tracer, tmp_path):
    app = shutil.copy(program("own_pool"), tmp_path)
    wrapped = tracer.case("random_program", 1, 30_000, binary="hazards", GPUTRACE_RING_SIZE="16K")
    runs = [tracer.preload([app]), wrapped, mindie(tracer, 20, 6), fastdeploy(tracer)]
    expected = [(run.report, run.events) for run in runs]
    bundles = list(map(pack, runs))
    os.remove(app)
    assert [(bundle.report, bundle.events) for bundle in bundles] == expected
    assert pack(Run(shutil.copy(bundles[0].folder, tmp_path / "again"))).events == expected[0][1]


def test_a_copied_run_keeps_the_names_that_it_has(tracer, tmp_path):
    app = shutil.copy(program("cases"), tmp_path)
    run = tracer.preload([app, "ranges", "encoder"])
    os.remove(app)
    assert Run(shutil.copytree(run.folder, tmp_path / "copy")).holders()["encoder"] == 2 * MIB


def test_redaction_leaves_no_name_and_keeps_the_answer(tracer, tmp_path):
    home = tmp_path / "home/mallory"
    home.mkdir(parents=True)
    (home / "job.py").write_text(
        "import ctypes\n"
        "ctypes.CDLL('libcudart.so.13').cudaMalloc(b'12345678', ctypes.c_size_t(1 << 35))\n"
        f"raise OSError('mallory@{socket.gethostname()} cannot read /home/mallory/data')"
    )
    folder = tmp_path / "run"
    gputrace("run", "-o", folder, "--", sys.executable, home / "job.py", "--project=zebra",
             expect=1, cwd=home,
             LD_LIBRARY_PATH=f"{program('../../sim')}:/scratch/mallory/lib")  # fmt: skip
    contents = []
    for options in ([], ["--redact"]):
        bundle = pack(Run(folder), *options)
        frames = bundle.folder.read_bytes().split(b"GTFR")[1:]
        expand = ["zstd", "-dc"]
        contents.append(
            b"".join(
                subprocess.run(expand, input=frame[28:], capture_output=True).stdout
                for frame in frames
            )
        )
        assert bundle.verdict["kind"] == "oversized-request" and not bundle.report["partial"]
        assert bundle.report["processes"][0]["exit_code"] == 1
    for word in (
        b"mallory",
        b"zebra",
        b"@" + socket.gethostname().encode(),
        os.environ["HOME"].encode() + b"/",
    ):
        assert word not in contents[1]
    assert b"mallory" in contents[0] and b"zebra" in contents[0] and b"job.py" in contents[1]


def test_a_cut_or_damaged_bundle_is_partial_or_refused(tracer, tmp_path):
    whole = pack(mindie(tracer, 20, 6)).folder.read_bytes()
    chance = random.Random(2)
    partial = 0
    for at in range(8, len(whole) - 50, len(whole) // 20):
        for content in (whole[:at], whole[:at] + chance.randbytes(16) + whole[at + 16 :]):
            (tmp_path / "bad").write_bytes(content)
            result = gputrace("report", tmp_path / "bad", expect=None)
            assert (result.returncode, "PARTIAL" in result.stdout) in [(0, True), (2, False)]
            partial += result.returncode == 0
    assert partial > 30


def test_an_output_never_replaces_its_input(tracer):
    bundle = pack(tracer.case("fill", 1, 1)).folder
    assert "being read" in gputrace("pack", bundle, expect=2, cwd=bundle.parent).stderr
    assert "being read" in gputrace("view", bundle, "-o", bundle, expect=2).stderr
    assert Run(bundle).verdict["kind"] == "ok"


@pytest.fixture
def running(tracer):
    run, process = tracer.start([program("cases"), "waits"])
    process.stdout.readline()
    yield run, process
    process.kill()
    process.communicate()


def test_every_reader_works_on_a_running_program(running, tmp_path):
    run, _ = running
    readers = [
        ["report"],
        ["timeline"],
        ["dump"],
        ["top"],
        ["view"],
        ["pack"],
        ["diff", run.folder],
        *(["export", name] for name in ("perfetto", "pprof", "torch", "folded", "csv")),
    ]
    for words in readers:
        assert gputrace(*words, run.folder, cwd=tmp_path).stdout
    assert Run(tmp_path / "run1.gtpack").report["processes"][0]["end"] == "running"


def test_top_redraws_until_the_program_ends(running):
    run, process = running
    ours, theirs = pty.openpty()
    top = subprocess.Popen([GPUTRACE, "top", run.folder], stdout=theirs)
    screens = b""
    while b"load_weights" not in screens:
        screens += os.read(ours, 65536)
    assert b"1 running" in screens
    process.kill()
    assert top.wait() == 0 and b"ended" in os.read(ours, 65536)
