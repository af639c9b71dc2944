"""The GPU check's framework cases, with the simulator in the place of the GPU."""

import json
import subprocess
import tarfile

import pytest
from harness import CACHE, GPUTRACE, ROOT, clean_environment

# The rest need computed values, a profiler or a real fault.
PYTORCH = ["training", "expandable", "nccl", "out-of-memory", "caught", "fragments*", "leak"]
CASES = {
    "torch": [f"pytorch-{name}" for name in PYTORCH],
    "jax": ["jax-on-demand", "jax-training", "jax-out-of-memory", "jax-small-share"],
}
REHEARSED = {"torch": 3, "jax": 1}


@pytest.mark.parametrize("framework", CASES)
def test_its_cases_pass_and_fit_is_measured(tmp_path, framework):
    python = CACHE / framework / "bin/python"
    check = [python, ROOT / "tests/gpu/check.py", *CASES[framework]]
    result = subprocess.run(
        [GPUTRACE, "run", "--simulate", "16G", "--no-sandbox", "--", *check],
        cwd=tmp_path,
        env=clean_environment() | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    with tarfile.open(tmp_path / "gputrace-check.tar.gz") as archive:
        figures = json.load(archive.extractfile("gputrace-check/results.json"))["figures"]["GPU"]
    errors = [figure["error_percent"] for name, figure in figures.items() if "fit of" in name]
    assert len(errors) == REHEARSED[framework] and max(map(abs, errors)) < 5
