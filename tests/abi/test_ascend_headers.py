"""What the project declares of Ascend's libraries, against Huawei's headers.

Only ACL's and HCCL's come in a package, torch_npu's. The others are looked for in an installed CANN
and driver, or under $GPUTRACE_ASCEND_SOURCES, which may hold checkouts of their sources.
"""

import os
import subprocess
from pathlib import Path

import pytest
from declared import (
    HERE,
    code_checks,
    compile_checks,
    compile_cpp,
    row_checks,
    rows,
    word_call_checks,
)
from harness import CACHE

PLACES = [
    os.environ.get("GPUTRACE_ASCEND_SOURCES"),
    os.environ.get("ASCEND_HOME_PATH"),
    "/usr/local/dcmi",
]


def folder_with(header):
    """The folder under which `header` is found by that name. Skips the test if there is none."""
    for place in filter(None, PLACES):
        for path in sorted(Path(place).rglob(header)):
            if "tests" not in path.relative_to(place).parts:
                return path.parents[header.count("/")]
    pytest.skip(f"needs {header}")


def rows_of(*apis):
    return [row for row in rows("vendors/ascend/calls.def") if row.api in apis]


def check_against_the_wheel(tmp_path):
    checks = [
        *row_checks(rows_of("ACL", "HCCL")),
        *code_checks("vendors/ascend/errors.def"),
        *word_call_checks("vendors/ascend/probe.c", r"GT_PROBE_CALL\(probe, \w+,"),
    ]
    assert len(checks) > 100
    include = CACHE / "torch_npu_package/torch_npu/include"
    return compile_checks(tmp_path, "acl_headers.cpp", [include], checks)


def test_acl_and_hccl(tmp_path):
    newer_than_the_wheel = check_against_the_wheel(tmp_path)
    assert len(newer_than_the_wheel) == 23, "test_the_runtime checks those"


def test_the_runtime(tmp_path):
    runtime = folder_with("runtime/rt.h")
    folders = [
        *(runtime / part for part in ("", "..", "runtime", "runtime/rts")),
        folder_with("acl/acl_rt.h"),
        folder_with("dpa_pkg.h"),
    ]
    checks = [*row_checks(rows_of("ACL", "RT")), *code_checks("vendors/ascend/errors.def")]
    lacking = compile_checks(tmp_path, "cann_headers.cpp", folders, checks)
    not_in_the_wheel = check_against_the_wheel(tmp_path) | {row.name for row in rows_of("RT")}
    assert lacking & not_in_the_wheel <= {"rtLaunchKernelWithArgsArray"}  # no public header has it


def test_dcmi(tmp_path):
    compile_checks(tmp_path, "dcmi_headers.cpp", [folder_with("dcmi_interface_api.h")])


def test_mstx(tmp_path):
    checks = row_checks(row for row in rows_of("FRAMEWORK") if row.name.startswith("mstx"))
    assert len(checks) == 8
    folders = [folder_with("mstx/ms_tools_ext.h")]
    assert not compile_checks(tmp_path, "mstx_headers.cpp", folders, checks)


def test_atb(tmp_path):
    checks = [
        (method, f"SAME_METHOD({row.prototype}, {method});")
        for method, row in zip(("Setup", "Execute"), rows_of("ATB")[:2], strict=True)
    ]
    folders = map(folder_with, ("atb/operation.h", "acl/acl_rt.h", "aclnn/acl_meta.h"))
    assert not compile_checks(tmp_path, "atb_headers.cpp", list(folders), checks)


@pytest.mark.parametrize("is_new_abi", [0, 1])
def test_the_strings_and_functions_of_libstdcxx(tmp_path, is_new_abi):
    flag = f"-D_GLIBCXX_USE_CXX11_ABI={is_new_abi}"
    compile_cpp(HERE / "libstdcxx.cpp", [], flag, "-o", tmp_path / "check")
    assert subprocess.check_output([tmp_path / "check"], text=True) == ""
