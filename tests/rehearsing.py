"""Runs `gputrace fit`."""

import json
import subprocess
import sys
import textwrap

from harness import GPUTRACE, ROOT, clean_environment

EXIT_CODES = {True: 0, False: 1, None: 2}


def rehearse(folder, *words, before=(), **settings):
    environment = clean_environment() | {
        "PYTHONPATH": ROOT / "tests/corpus/common/ctypes/site-packages"
    }
    return subprocess.run(
        list(map(str, [*before, GPUTRACE, *words])),
        cwd=folder,
        env={name: str(value) for name, value in (environment | settings).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


def fit(folder, card, *words, **settings):
    """The JSON, with what the command printed under `printed`."""
    result = rehearse(folder, "fit", "--json", "--gpu", card, *words, **settings)
    assert result.stdout, result.stderr
    answer = json.loads(result.stdout) | {"printed": result.stderr}
    assert result.returncode == EXIT_CODES[answer["fits"]]
    return answer


def script(folder, source, python=sys.executable, first_line="from gpu import *"):
    """The command that runs this as app.py, where its first line is line 2."""
    (folder / "app.py").write_text(f"{first_line}\n{textwrap.dedent(source).strip()}\n")
    return ["--", python, "app.py"]


def caveat(answer, words):
    found = [line for line in answer["caveats"] if words in line]
    assert found, answer["caveats"]
    return found[0]
