"""The GPU check's archive, on a machine that has Python and nothing else."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
from harness import MIB
from test_install import built, run

ENTER = """
mount --rbind /dev "$0/dev" && mount --rbind /proc "$0/proc" && mount --bind "$1" "$0$1" &&
    exec env -i $(command -v chroot) "$0" "$2" /check.pyz --simulator -o /results.tar.gz
"""


def copy_into(root, file):
    (root / file.relative_to("/")).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, root / file.relative_to("/"))


def test_it_runs_in_a_bare_root_with_no_network(tmp_path):
    archive = built("gputrace-check-*-x86_64.pyz")
    assert archive.stat().st_size < 30 * MIB
    if subprocess.run(["unshare", "-rmn", "true"]).returncode:
        pytest.skip("no user namespaces")
    python = Path(sys.executable).resolve()
    library = Path(sysconfig.get_path("stdlib"))
    modules = [
        file for name in ("zlib", "_ctypes") for file in library.glob(f"lib-dynload/{name}.*")
    ]
    needed = {Path(file) for file in re.findall(r"(/\S+) \(0x", run("ldd", python, *modules))}
    [libc] = (file for file in needed if file.name == "libc.so.6")
    rest_of_glibc = ("libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1")
    for file in (python, *needed, *map(libc.with_name, rest_of_glibc)):
        copy_into(tmp_path, file)
    for folder in ("dev", "proc", "tmp", library.relative_to("/")):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(archive, tmp_path / "check.pyz")

    output = run("unshare", "-rmn", "sh", "-c", ENTER, tmp_path, library, python)
    assert "7 passed, 0 failed" in output and "nvcc is not on PATH" in output
    with tarfile.open(tmp_path / "results.tar.gz") as results:
        assert sum(name.endswith(".gtpack") for name in results.getnames()) == 7
