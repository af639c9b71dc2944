"""Each folder uses only those below it, by its includes and by the symbols of its objects."""

import json
import os
import re
import subprocess
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

import pytest
from harness import BUILD, ROOT

# Lowest first. The folders on one line do not use each other, and `*` is one folder for each name.
SHARED = [
    ["base"],
    ["format"],
    ["ledger", "vendors"],
]
PROGRAMS = {
    "shim": [
        *SHARED,
        ["shim/base"],
        ["shim/file"],
        ["shim/native", "shim/python"],
        ["shim/record"],
        ["shim/vendors/*", "shim/pools/*", "shim/ranges"],
        ["shim/main"],
    ],
    "decoder": [
        *SHARED,
        ["decoder/util"],
        ["decoder/read"],
        ["decoder/names"],
        ["decoder/replay"],
        ["decoder/attribute"],
        ["decoder/project"],
        ["decoder/evidence"],
        ["decoder/detect"],
        ["decoder/explain", "decoder/compare"],
        ["decoder/render"],
        ["decoder/export", "decoder/rehearse"],
        ["decoder/commands"],
        ["decoder"],
    ],
    "sim": [["sim"]],
}
# Their subfolders are not layers.
WHOLE_TREES = {"sim", "vendors"}
# These use the product from outside.
OUTSIDE = {"bench", "examples", "include", "tests"}
# The only ways up: the tables in shim/main/parts.c, and the start of the session.
WAYS_UP = {"gt_parts", "gt_vendors", "gt_hook_variants", "gt_session_start"}
LARGEST_CIRCLE = 3

SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".def"}


def folder_of(path):
    top = Path(path).parts[0]
    return top if top in WHOLE_TREES else str(Path(path).parent)


def height(folder, layers):
    """The number of the folder's line, or None."""
    for number, line in enumerate(layers):
        for pattern in line:
            if fnmatch(folder, pattern) and folder.count("/") == pattern.count("/"):
                return number
    return None


def is_known(folder):
    return any(height(folder, layers) is not None for layers in PROGRAMS.values())


def vendor_of(path):
    found = re.match(r"(?:shim/)?vendors/(\w+)/", path)
    return found and found[1]


def may_use(user, used):
    # A vendor's own files are for its folders, for the lists in vendors/, and for what stands
    # above all vendors.
    if vendor_of(used) and vendor_of(user) != vendor_of(used):
        is_above = user.startswith(("shim/main/", "decoder/"))
        if not is_above and Path(user).parent != Path("vendors"):
            return False
    if folder_of(user) == folder_of(used):
        return True
    for layers in PROGRAMS.values():
        upper, lower = height(folder_of(user), layers), height(folder_of(used), layers)
        if upper is not None and lower is not None:
            return upper > lower
    return False


def sources(root):
    for folder, subfolders, names in os.walk(root):
        if Path(folder) == root:
            subfolders[:] = [
                name
                for name in subfolders
                if name not in OUTSIDE and not name.startswith((".", "build", "dist"))
            ]
        for name in names:
            if Path(name).suffix in SOURCE_SUFFIXES:
                yield os.path.relpath(Path(folder, name), root)


def includes(root, source):
    """The project's files that a source includes."""
    for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (root / source).read_text(), re.M):
        for place in ((root / source).parent, root):
            if (place / name).is_file():
                yield os.path.relpath(place / name, root)
                break


def include_faults(root):
    faults = set()
    for source in sources(root):
        if not is_known(folder_of(source)):
            faults.add(f"{folder_of(source)} is no layer")
        for header in includes(root, source):
            if not may_use(source, header):
                faults.add(f"{source} includes {header}")
    return faults


def symbols(objects):
    """The global symbols that each source defines, and those that it needs."""
    defined, needed = defaultdict(set), defaultdict(set)
    source_of = {str(path): source for source, path in objects.items()}
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *source_of], text=True)
    for line in listing.splitlines():
        path, rest = line.rsplit(": ", 1)
        name, kind = rest.split()[:2]
        (needed if kind in "Uw" else defined)[source_of[path]].add(name)
    return defined, needed


def uses(objects):
    """(user, used, symbol) for each symbol that one source takes from another."""
    defined, needed = symbols(objects)
    # The shim replaces functions of libc, but those are not what its own files mean to call.
    home = {
        name: source
        for source, names in defined.items()
        for name in names
        if name.startswith("gt_") or not source.startswith("shim/")
    }
    return {
        (user, home[name], name)
        for user, names in needed.items()
        for name in names
        if name in home and name not in WAYS_UP
    }


def circles(edges):
    """The sets of sources that all reach each other."""
    reach = defaultdict(set)
    for user, used, _ in edges:
        reach[user].add(used)
    for middle in list(reach):
        for reached in reach.values():
            if middle in reached:
                reached |= reach[middle]
    return {
        frozenset(other for other in reached if source in reach.get(other, ()))
        for source, reached in reach.items()
    }


def symbol_faults(objects):
    edges = uses(objects)
    faults = {
        f"{user} uses {name} of {used}" for user, used, name in edges if not may_use(user, used)
    }
    return faults | {
        f"a circle of {' '.join(sorted(circle))}"
        for circle in circles(edges)
        if len(circle) > LARGEST_CIRCLE
    }


def built_objects(program):
    """The object of each of the program's sources. Generated sources are data, and are left out."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / entry["file"]).resolve()
        target = Path(entry["output"]).parts[0]
        if target in (program, "libcommon.a.p") and BUILD not in source.parents:
            objects[os.path.relpath(source, ROOT)] = BUILD / entry["output"]
    assert any(source.startswith(f"{program}/") for source in objects)
    return objects


@pytest.fixture(scope="module")
def faults():
    return (
        include_faults(ROOT)
        | symbol_faults(built_objects("shim"))
        | symbol_faults(built_objects("decoder"))
    )


def test_each_folder_uses_only_those_below_it(faults):
    assert not faults, "\n".join(sorted(faults))


def test_the_call_engine_names_no_vendor():
    rows = "".join(path.read_text() for path in ROOT.glob("vendors/*/vendor.def"))
    ids = re.findall(r"^VENDOR\((\w+)", rows, re.M)
    apis = re.findall(r"^API\(\w+, (\w+)", rows, re.M)
    assert "CUDA" in ids and "ACL" in apis
    vendor = re.compile(rf"GT_API_(?:{'|'.join(apis)})\b|\b\w*(?:{'|'.join(ids)})\w*", re.I)
    for folder in ("shim/file", "shim/record"):
        for path in (ROOT / folder).iterdir():
            # A framework's own symbols may have a vendor in their names.
            code = re.sub(r"//.*|\b_ZN\w+", "", path.read_text())
            assert vendor.findall(code) == [], path


def test_no_two_vendors_share_a_slot():
    rows = "".join(path.read_text() for path in ROOT.glob("vendors/*/vendor.def"))
    found = re.findall(r"\.slots = \{\.first = (\d+), \.count = (\d+)\}", rows)
    assert len(found) == rows.count("VENDOR(")
    slots = [int(first) + index for first, count in found for index in range(int(count))]
    assert len(set(slots)) == len(slots) and max(slots) < 256


def test_no_part_is_left_out_of_the_table():
    """A reset that nothing calls would fail only in a forked child."""
    defined, needed = symbols(built_objects("shim"))
    entries = {
        name
        for names in defined.values()
        for name in names
        if re.fullmatch(r"gt_\w+_(after_fork|part|vendor)", name)
    }
    assert {"gt_notes_after_fork", "gt_cuda_part"} <= entries
    assert entries - set().union(*needed.values()) == set()


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("user", "used", "is_allowed"),
    [
        ("shim/record", "shim/file", True),
        ("shim/vendors/cuda", "vendors/cuda", True),
        ("shim/main", "shim/vendors/cuda", True),
        ("decoder/render", "format", True),
        ("shim/file", "shim/record", False),
        ("shim/native", "shim/python", False),
        ("shim/pools/torch", "shim/vendors/cuda", False),
        ("shim/pools/torch", "shim/pools/cupy", False),
        ("shim/vendors/ascend", "vendors/cuda", False),
        ("shim/record", "vendors/cuda", False),
        ("ledger", "vendors", False),
        ("decoder/commands", "shim/base", False),
        ("shim/main", "decoder/util", False),
        ("sim/cuda", "base", False),
    ],
)
def test_the_checker_tells_a_wrong_use_from_a_right_one(tmp_path, user, used, is_allowed):
    files = {
        f"{user}/a.c": f'#include "{used}/b.h"\nint gt_a(void) {{ return gt_b(); }}',
        f"{used}/b.h": "int gt_b(void);",
        f"{used}/b.c": "int gt_b(void) { return 0; }",
    }
    write_tree(tmp_path, files)
    wrong = {f"{user}/a.c includes {used}/b.h", f"{user}/a.c uses gt_b of {used}/b.c"}
    found = include_faults(tmp_path) | symbol_faults(compile_tree(tmp_path))
    assert found == (set() if is_allowed else wrong)


def compile_tree(root):
    objects = {name: root / f"{name}.o" for name in sources(root) if name.endswith(".c")}
    for name, path in objects.items():
        subprocess.run(["cc", "-c", f"-I{root}", root / name, "-o", path], check=True)
    return objects


@pytest.mark.parametrize("folder", ["shim/extra", "shim/record/inner", "shim/vendors", "other"])
def test_the_checker_refuses_an_unknown_folder(tmp_path, folder):
    write_tree(tmp_path, {f"{folder}/a.c": ""})
    assert include_faults(tmp_path) == {f"{folder} is no layer"}


@pytest.mark.parametrize(
    ("size", "expected"),
    [(3, set()), (4, {"a circle of base/0.c base/1.c base/2.c base/3.c"})],
)
def test_the_checker_finds_a_large_circle(tmp_path, size, expected):
    def calling(number, callee):
        return f"void gt_{callee}(void); void gt_{number}(void) {{ gt_{callee}(); }}"

    files = {f"base/{i}.c": calling(i, (i + 1) % size) for i in range(size)}
    write_tree(tmp_path, files | {"base/outside.c": calling("outside", 0)})
    assert symbol_faults(compile_tree(tmp_path)) == expected
