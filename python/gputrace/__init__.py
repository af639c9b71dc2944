"""Names ranges in a traced program, and reads gputrace's reports."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from gputrace._command import Error, command
from gputrace._ranges import find_keepers, is_traced, mark, range

__all__ = ["Error", "mark", "range", "report"]


def _own_trace() -> str:
    if not is_traced:
        raise Error("this process is not traced; start it with: gputrace run -- COMMAND")
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if line.endswith(b".gputrace"):
            return os.fsdecode(line.split(maxsplit=5)[5])
    raise Error("this process has no trace: it has made no GPU call, or could not write one")


def report(path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """What `gputrace report --json` says of a run, or with no path of this process so far."""
    if path is None:
        find_keepers()
    words = [command(), "report", "--json", "--", _own_trace() if path is None else os.fspath(path)]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise Error(result.stderr.strip().removeprefix("gputrace: "))
    document: dict[str, Any] = json.loads(result.stdout)
    return document
