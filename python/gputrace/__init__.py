"""Names ranges in a traced program, and reads gputrace's reports."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gputrace._command import Error, command

__all__ = ["Error", "mark", "range", "report"]

# The library is never loaded from here: it is there only if it was preloaded.
_process = ctypes.PyDLL(None)
_is_traced = hasattr(_process, "gputrace_v1_push")


@contextmanager
def range(name: str) -> Iterator[None]:
    """Names the memory that this thread takes inside. Also a decorator. Does nothing untraced."""
    if _is_traced:
        _process.gputrace_v1_push(name.encode(errors="replace"))
    try:
        yield
    finally:
        if _is_traced:
            _process.gputrace_v1_pop()


def mark(name: str) -> None:
    """Puts a named moment on the timeline. Does nothing untraced."""
    if _is_traced:
        _process.gputrace_v1_mark(name.encode(errors="replace"))


def _own_trace() -> str:
    if not _is_traced:
        raise Error("this process is not traced; start it with: gputrace run -- COMMAND")
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if line.endswith(b".gputrace"):
            return os.fsdecode(line.split(maxsplit=5)[5])
    raise Error("this process has no trace: it has made no GPU call, or could not write one")


def report(path: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """What `gputrace report --json` says of a run, or with no path of this process so far."""
    words = [command(), "report", "--json", "--", _own_trace() if path is None else os.fspath(path)]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise Error(result.stderr.strip().removeprefix("gputrace: "))
    document: dict[str, Any] = json.loads(result.stdout)
    return document
