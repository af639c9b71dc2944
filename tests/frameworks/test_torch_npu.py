"""torch_npu needs far more of CANN than is simulated, so only its symbols are checked."""

import re
import zipfile

from harness import CACHE, SHIM
from stand_ins import symbols


def test_what_torch_npu_uses_is_hooked(tmp_path):
    with zipfile.ZipFile(next((CACHE / "torch_npu").glob("*.whl"))) as wheel:
        library = wheel.extract("torch_npu/lib/libtorch_npu.so", tmp_path)
    hooked = symbols([SHIM], "--defined-only")
    memory = re.compile(
        r"(aclrt|rt)(Malloc|Free|(Un)?[Mm]apMem|Re\w+MemAddress|\w+Device$|Synchronize|KernelLaunch)"
    )
    imported = {name for name in symbols([library], "--undefined-only") if memory.match(name)}
    assert len(imported) > 10 and imported - hooked == {"aclrtGetDevice"}
    queue = {name for name in hooked if "OpCommand" in name and "Ss" not in name}
    assert len(queue) == 5 and queue <= symbols([library], "--defined-only")
    with open(library, "rb") as file:
        content = file.read()
    for name in (
        "aclrtMallocAlign32",
        "mstxMemRegionsRegister",
        "mstxMemRegionsUnregister",
        "mstxRangeStartA",
    ):
        assert name in hooked and f"{name}\0".encode() in content
    assert b"libascend_kernel_hook.so\0" in content
