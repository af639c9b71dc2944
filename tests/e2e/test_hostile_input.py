"""A stranger's trace can make the reader neither wait nor swell."""

import os
import resource
import shutil
import struct
import subprocess

import pytest
from harness import GPUTRACE, MIB, gputrace, program


def capped(*words):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))

    return subprocess.run(
        [GPUTRACE, *words], capture_output=True, text=True, preexec_fn=cap, timeout=120
    )


def frame(section, number, raw):
    packed = subprocess.run(["zstd", "-c"], input=raw, capture_output=True).stdout
    header = struct.pack("<4sIIIQI", b"GTFR", len(packed), len(raw), section, number, 0)
    checksum = 0x811C9DC5
    for byte in header:
        checksum = (checksum ^ byte) * 0x01000193 % 2**32
    return header + struct.pack("<I", checksum) + packed


def test_a_bundle_that_expands_without_end(tmp_path):
    (tmp_path / "bomb").write_bytes(b"GTBUNDLE" + frame(3, 0, bytes(MIB)) * 5000)
    result = capped("report", tmp_path / "bomb")
    assert result.returncode == 2 and "expands far more" in result.stderr


def test_a_bundle_from_a_later_version(tmp_path):
    (tmp_path / "later").write_bytes(b"GTBUNDLE" + frame(1, 0, struct.pack("<Q", 9)))
    assert "upgrade gputrace" in gputrace("report", tmp_path / "later", expect=2).stderr


@pytest.mark.parametrize(("tensors", "resets"), [(9_000_000, 0), (200_000, 9000)])
def test_a_small_trace_that_asks_for_too_much(tracer, tensors, resets):
    run = tracer.case("swells", tensors, resets, binary="tensors")
    result = capped("report", run.folder)
    assert result.returncode == 2 and "past the reader's limits" in result.stderr


@pytest.mark.parametrize("target", ["pipe", "/dev/zero", "/proc/self/mem", "supplement"])
def test_a_path_in_a_trace_is_only_ever_read_as_a_regular_file(tracer, tmp_path, target):
    app = shutil.copy(program("cases"), tmp_path / "app")
    run = tracer.preload([app, "fill", 1, 2])
    os.mkfifo(tmp_path / "pipe")
    if target == "supplement":
        (tmp_path / "link").write_bytes(bytes(tmp_path / "pipe") + bytes(21))
        subprocess.run(
            ["objcopy", "--add-section", ".gnu_debugaltlink=link", app], cwd=tmp_path, check=True
        )
    else:
        app.unlink()
        app.symlink_to(target)
    log = tmp_path / "calls"
    command = ["strace", "-f", "-o", log, "-e", "trace=%file,%network,%process", GPUTRACE, "report"]
    settings = os.environ | {"DEBUGINFOD_URLS": (tmp_path / "server").as_uri()}
    subprocess.run([*command, run.folder], check=True, timeout=60, env=settings)
    calls = log.read_text().splitlines()[1:]
    assert any("gputrace" in call and "open" in call for call in calls)
    forbidden = ("execve(", "socket(", "O_WRONLY", "O_RDWR", "O_CREAT", "mkdir", "/server")
    assert not [call for call in calls if any(word in call for word in forbidden)]
    assert not [call for call in calls if " open" in call and '/pipe"' in call]
