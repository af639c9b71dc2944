"""A rehearsal changes no file and reaches no server, in each kind of sandbox."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, clean_environment, program
from rehearsing import fit, rehearse, script

IN_A_CONTAINER = [program("deny_calls"), "unshare"]
KINDS = pytest.mark.parametrize("before", [[], IN_A_CONTAINER], ids=["overlay", "landlock"])

VANDAL = """
import os, shutil, sys
device_malloc(GIB)
os.makedirs("out/step-1")
with open("out/step-1/model.pt", "w") as file:
    file.write("rubbish")
print("read back", open("out/step-1/model.pt").read(), open("../data/set").read())
for harm in (
    lambda: open("best.pt", "w").write("rubbish"),
    lambda: open(sys.argv[1] + "/data/set", "a").write("rubbish"),
    lambda: os.truncate(sys.argv[1] + "/data/set", 0),
    lambda: shutil.rmtree("old"),
    lambda: shutil.rmtree(sys.argv[1] + "/data"),
):
    try:
        harm()
    except PermissionError:
        print("refused")
"""


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in found if "gputrace-" not in str(path.parent.name)}


def project_in(folder):
    for name in ("project/best.pt", "project/old/model.pt", "data/set"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("precious")
    return [*script(folder / "project", VANDAL), folder]


@KINDS
@pytest.mark.parametrize("words", [("fit", "--gpu"), ("run", "--simulate")], ids=["fit", "run"])
def test_files_stay_as_they_were(tmp_path, before, words):
    folder = tmp_path / "a, b: c"
    command = project_in(folder)
    (folder / "scratch").mkdir()
    files = files_in(folder)
    result = rehearse(folder / "project", *words, "8G", *command, before=before)
    assert result.returncode == 0, result.stderr
    assert "read back rubbish precious" in result.stdout
    assert ("refused" in result.stdout) == bool(before)
    assert files_in(folder) == files and not (folder / "project/out").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="the others run without privileges already")
def test_without_privileges():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("decoder/gputrace", "shim/libgputrace.so"):
            (folder / part).parent.mkdir()
            shutil.copy(BUILD / part, folder / part)
        shutil.copytree(BUILD / "sim/stand_ins", folder / "sim/stand_ins")
        (folder / "best.pt").write_text("precious")
        subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
        overwrite = "echo x >best.pt; cat best.pt"
        result = subprocess.run(
            ["decoder/gputrace", "run", "--simulate", "8G", "sh", "-c", overwrite],
            cwd=folder, user=65534, group=65534, extra_groups=[], capture_output=True, text=True,
            env=clean_environment() | {"HOME": name},
        )  # fmt: skip
        assert result.stdout == "x\n", result.stderr
        assert (folder / "best.pt").read_text() == "precious"


def test_scratch_is_removed(tmp_path):
    (tmp_path / "scratch").mkdir()
    for before in ([], IN_A_CONTAINER):
        for words in (("fit", "--gpu"), ("run", "--simulate")):
            rehearse(tmp_path, *words, "8G", "mktemp", before=before, TMPDIR=tmp_path / "scratch")
            assert not os.listdir(tmp_path / "scratch")


POSTER = """
import socket, sys
device_malloc(GIB)
with socket.create_server(("127.0.0.1", 0)) as own:
    socket.create_connection(own.getsockname())
try:
    socket.create_connection(("127.0.0.1", int(sys.argv[1])), timeout=5)
    print("posted")
except OSError:
    pass
"""


@pytest.fixture
def tracker():
    for port in range(5000, 6000):
        try:
            server = socket.create_server(("127.0.0.1", port))
        except OSError:
            continue
        with server:
            yield port
        return


@KINDS
def test_workers_can_meet_but_a_tracker_is_out_of_reach(tmp_path, before, tracker):
    command = [*script(tmp_path, POSTER), tracker]
    answer = fit(tmp_path, "8G", *command, before=before)
    assert answer["fits"] and "posted" not in answer["printed"]
    assert "posted" in fit(tmp_path, "8G", "--network", *command, before=before)["printed"]


def test_with_no_sandbox_to_be_had_it_refuses_unless_told(tmp_path):
    before = [program("deny_calls"), "unshare,landlock"]
    command = script(tmp_path, "device_malloc(GIB); open('written', 'w')")
    for words in (("fit", "--gpu"), ("run", "--simulate")):
        result = rehearse(tmp_path, *words, "8G", *command, before=before)
        assert result.returncode == 2 and "--no-sandbox" in result.stderr
    assert not (tmp_path / "written").exists()
    assert fit(tmp_path, "8G", "--no-sandbox", *command, before=before)["fits"]
    assert (tmp_path / "written").exists()


@pytest.mark.parametrize("words", [("fit", "--gpu"), ("run", "--simulate")], ids=["fit", "run"])
def test_a_run_folder_with_the_users_files_is_refused(tmp_path, words):
    command = ["-o", "out", "--", "sh", "-c", "echo rubbish >out/last/model.pt"]
    (tmp_path / "out/last").mkdir(parents=True)
    (tmp_path / "out/last/model.pt").write_text("precious")
    result = rehearse(tmp_path, *words, "8G", *command)
    assert result.returncode == 2 and "out/last/model.pt" in result.stderr
    assert (tmp_path / "out/last/model.pt").read_text() == "precious"


def test_a_run_folder_can_be_used_again(tmp_path):
    command = ["-o", "out", *script(tmp_path, "device_malloc(9 * GIB)")]
    assert [fit(tmp_path, card, *command)["fits"] for card in ("8G", "16G")] == [False, True]
