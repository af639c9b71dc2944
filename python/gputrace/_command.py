"""Finds the gputrace command that was installed with this package."""

import shutil
from pathlib import Path


class Error(RuntimeError):
    """gputrace could not do what was asked; the message says why."""


def command() -> str:
    # The environment need not be active, so its own bin folder comes before PATH.
    beside = [str(folder / "bin") for folder in list(Path(__file__).parents)[1:5]]
    found = shutil.which("gputrace", path=":".join(beside)) or shutil.which("gputrace")
    if not found:
        raise Error("the gputrace command is neither beside this package nor on PATH")
    return found
