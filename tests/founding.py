"""Runs the three founding failures."""

import shutil
import sys

from harness import BUILD, ROOT, SIM

EXAMPLES = ROOT / "examples"
BUILT = BUILD / "examples"


def mnn(tracer, runtime="static", driver_folder=None, **settings):
    libraries = tracer.folder / "libraries"
    shutil.copytree(
        SIM,
        libraries,
        ignore=shutil.ignore_patterns("libcuda.so*", "*.p", "cuda1*"),
        dirs_exist_ok=True,
    )
    # A copy, since the built file's RUNPATH leads to the simulated driver.
    engine = shutil.copy(BUILT / f"libmnn_{runtime}.so", libraries)
    if driver_folder:
        (tracer.folder / driver_folder).mkdir(parents=True)
        shutil.copy(SIM / "libcuda.so.1", tracer.folder / driver_folder)
    return tracer.preload(
        [sys.executable, EXAMPLES / "mnn-wsl/chat.py", engine],
        LD_LIBRARY_PATH=f"{tracer.folder / (driver_folder or 'none')}:{libraries}",
        **{"WSL_DISTRO_NAME": "Ubuntu", "GPUSIM_DEVICES": "RTX 5060,8G,120", **settings},
    )


def mindie(tracer, cache_gib, image_size):
    return tracer.preload(
        [
            sys.executable,
            EXAMPLES / "mindie-vit/serve.py",
            BUILT / "libmindie_model.so",
            cache_gib,
            image_size,
        ],
        GPUSIM_DEVICES=";".join(["Atlas 300V Pro,44280M"] * 4),
        HCCL_BUFFSIZE=120,
    )


def fastdeploy(tracer):
    libraries = [BUILT / "libpaddle_like.so", BUILT / "site-packages/fastdeploy/fastdeploy_ops.so"]
    return tracer.preload(
        [sys.executable, EXAMPLES / "fastdeploy-kv/api_server.py", *libraries],
        GPUSIM_DEVICES="RTX 2080 Ti,22528M,75",
        GPUSIM_FAULT="embedding_kernel:719",
    )
