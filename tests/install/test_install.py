"""Each way to install, tried from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from harness import CACHE, MIB, ROOT, SIM, clean_environment, program

VERDICTS = ["DRIVER IS A STUB", "OUT OF MEMORY", "ARCHITECTURE MISMATCH"]
GLIBC = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"}

USES_THE_MODULE = """
import ctypes, gputrace
with gputrace.range("encoder"):
    ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 20)
gputrace.mark("done")
try:
    print(gputrace.report()["processes"][0]["devices"][0]["holders"][0]["layer"])
except gputrace.Error as error:
    print(error)
"""
USES_THE_KERNEL = """
import sys, jupyter_client.manager
manager, client = jupyter_client.manager.start_new_kernel(kernel_name="gputrace-venv")
client.execute_interactive(sys.argv[1], timeout=120)
manager.shutdown_kernel(now=True)
"""


def run(*words, cwd=None, expect=0, **settings):
    environment = clean_environment() | {name: str(value) for name, value in settings.items()}
    result = subprocess.run(
        list(map(str, words)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert result.returncode == expect, result.stdout + result.stderr
    return result.stdout + result.stderr


def built(pattern):
    found = sorted((ROOT / "dist").glob(pattern), key=os.path.getmtime)
    return found[-1] if found else pytest.skip("./dev dist makes this, where there is micromamba")


def check_rehearsal(command, folder):
    """The simulator, its stand-ins and its helper for Python all come from the installation."""
    source = f"""
import ctypes, sys
runtime = ctypes.CDLL("libcudart.so.13")
assert sys.modules["gputrace_rehearsal"].__file__.startswith("{command.parent.parent}")
size = ctypes.c_size_t(int(sys.argv[1]) << 30)
sys.exit(runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), size) and "CUDA out of memory")
"""
    search = ["fit", "--json", "--gpu", "t4", "--search", "1..64"]
    answer = run(command, *search, "--", sys.executable, "-c", source, "{}", cwd=folder)
    assert '"largest": 14' in answer


def check_installation(prefix, folder):
    command = prefix / "bin/gputrace"
    assert run(command, "lib").startswith(str(prefix))
    demo = run(command, "demo", cwd=folder)
    assert re.findall(r"^([A-Z ]+):.*confidence", demo, re.M) == VERDICTS
    assert "LayerNormExecution" in demo and "Lower npuMemSize from 20 to 3" in demo
    run(command, *re.findall(r"More +gputrace (.*)", demo)[1].split(), cwd=folder)
    assert (folder / "mindie-vit.html").exists()
    report = run(
        command,
        "run",
        program("cases"),
        "fill",
        10000,
        8000,
        cwd=folder,
        expect=1,
        LD_LIBRARY_PATH=SIM,
    )
    assert "build_kv_cache (cases.c:" in report
    check_rehearsal(command, folder)
    assert "--redact" in run("man", "-M", prefix / "share/man", "gputrace").replace("‐", "-")


def new_environment(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "-q"]
    subprocess.run([*pip, *requirements], check=True, cwd=folder)
    return folder / "venv"


def test_the_wheel(tmp_path):
    venv = new_environment(tmp_path, "--no-index", built("*manylinux_2_28_x86_64.whl"))
    check_installation(venv, tmp_path)
    python = [venv / "bin/python", "-c", USES_THE_MODULE]
    assert "is not traced" in run(*python, cwd=tmp_path, LD_LIBRARY_PATH=SIM)
    assert run(venv / "bin/gputrace", "run", *python, cwd=tmp_path, LD_LIBRARY_PATH=SIM).startswith(
        "encoder\n"
    )
    of_a_path = (
        "import gputrace; print(gputrace.report('gputrace-demo/mnn-wsl')['verdict']['kind'])"
    )
    assert run(venv / "bin/python", "-c", of_a_path, cwd=tmp_path) == "driver-stub\n"

    assert "install ipykernel" in run(venv / "bin/gputrace", "jupyter", cwd=tmp_path, expect=2)
    jupyter = {
        "PYTHONPATH": next(CACHE.glob("tools/lib/*/site-packages")),
        "JUPYTER_DATA_DIR": tmp_path,
    }
    assert "Added the kernel" in run(venv / "bin/gputrace", "jupyter", cwd=tmp_path, **jupyter)
    driver = [venv / "bin/python", "-c", USES_THE_KERNEL, USES_THE_MODULE]
    assert "encoder\n" in run(*driver, cwd=tmp_path, LD_LIBRARY_PATH=SIM, **jupyter)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_a_wheel_needs_only_an_old_glibc_and_carries_its_licences(tmp_path, machine):
    zipfile.ZipFile(built(f"*manylinux_2_28_{machine}.whl")).extractall(tmp_path)
    zipfile.ZipFile(next(tmp_path.rglob("demo.pyz"))).extractall(tmp_path / "demo")
    files = [
        path
        for path in tmp_path.rglob("*")
        if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
    ]
    assert len(files) > 10
    for path in files:
        listing = run("readelf", "-dVW", path)
        needed = set(re.findall(r"Shared library: \[(?!ld-linux)(.*)\]", listing))
        assert needed <= GLIBC | {file.name for file in files}
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", listing))
        assert not re.search(r"path: \[(.*:)?/", listing), "a folder of the build machine"
    notices = next(tmp_path.rglob("THIRD-PARTY.txt")).read_text()
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in notices and "libjansson4" in notices


def test_pip_builds_it_from_a_git_url(tmp_path):
    clone = copy_of_sources(tmp_path)
    run(
        "sh",
        "-c",
        "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a",
        cwd=clone,
    )
    check_installation(new_environment(tmp_path, f"git+{clone.as_uri()}"), tmp_path)


def copy_of_sources(folder):
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    return folder / "source"


def unpacked(machine, folder):
    run("tar", "xf", built(f"*-linux-{machine}.tar.gz"), cwd=folder)
    return next(folder.glob("gputrace-*")).rename(folder / "moved")


def test_the_tarball_on_glibc_2_28(tmp_path):
    prefix = unpacked("x86_64", tmp_path)
    check_installation(prefix, tmp_path)
    old = CACHE / "compilers-x86_64/x86_64-conda-linux-gnu/sysroot/lib64"
    loader = [old / "ld-linux-x86-64.so.2", "--library-path", f"{old}:gputrace-demo/programs/sim"]
    app = (
        "int cudaMalloc(void **, long); int main(void) { void *m; return cudaMalloc(&m, 1 << 20); }"
    )
    (tmp_path / "app.c").write_text(app)
    run(
        CACHE / "compilers-x86_64/bin/x86_64-conda-linux-gnu-gcc",
        "app.c",
        "gputrace-demo/programs/sim/libcudart.so.13",
        cwd=tmp_path,
    )
    run(
        *loader,
        "./a.out",
        cwd=tmp_path,
        LD_PRELOAD=run(prefix / "bin/gputrace", "lib").strip(),
        GPUTRACE_DIR="old",
    )
    report = json.loads(
        run(*loader, prefix / "bin/gputrace", "report", "--json", "old", cwd=tmp_path)
    )
    assert report["processes"][0]["devices"][0]["holders"] == [
        {"role": "other", "layer": "main", "bytes": MIB}
    ]


def test_the_aarch64_tarball(tmp_path):
    prefix = unpacked("aarch64", tmp_path)
    cross = ROOT / "build-aarch64"
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    library = run(*qemu, prefix / "bin/gputrace", "lib").strip()
    run(*qemu, "-E", f"LD_PRELOAD={library}", cross / "tests/programs/cases", "fill", 10000, 8000,
        cwd=tmp_path, expect=1, LD_LIBRARY_PATH=cross / "sim")  # fmt: skip
    report = run(*qemu, prefix / "bin/gputrace", "report", cwd=tmp_path, TMPDIR=tmp_path)
    assert report.startswith("OUT OF MEMORY") and "build_kv_cache (cases.c:" in report


def test_meson_install(tmp_path):
    source, prefix = copy_of_sources(tmp_path), tmp_path / "prefix"
    run(
        "meson",
        "setup",
        "build",
        f"--prefix={prefix}",
        "--libdir=lib",
        "-Dtests=false",
        "-Doptimization=0",
        cwd=source,
    )
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    check_installation(prefix, tmp_path)
    flags = run(
        "pkg-config", "--cflags", "--libs", "gputrace", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    (tmp_path / "app.c").write_text(
        """#include <gputrace.h>
        int cudaMalloc(void **, long);
        int main(void) { void *m; gputrace_push("named"); return cudaMalloc(&m, 1); }"""
    )
    run("cc", "app.c", *flags.split(), SIM / "libcudart.so.13", cwd=tmp_path)
    run(
        "./a.out",
        cwd=tmp_path,
        LD_PRELOAD="libgputrace.so",
        LD_LIBRARY_PATH=f"{prefix}/lib:{SIM}",
        GPUTRACE_DIR="bare",
    )
    assert "named" in run(prefix / "bin/gputrace", "report", "bare", cwd=tmp_path)
    assert (prefix / "share/bash-completion/completions/gputrace").exists()
    assert (prefix / "share/zsh/site-functions/_gputrace").exists()
