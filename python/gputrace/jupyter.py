"""Adds a Jupyter kernel that runs this interpreter traced. `gputrace jupyter` runs this."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

from gputrace._command import command


def main() -> None:
    try:
        kernelspec = importlib.import_module("ipykernel.kernelspec")
    except ImportError:
        print(
            f"gputrace: install ipykernel first: {sys.executable} -m pip install ipykernel",
            file=sys.stderr,
        )
        sys.exit(2)
    library = subprocess.check_output([command(), "lib"], text=True).strip()
    environment = "".join(c if c.isascii() and c.isalnum() else "-" for c in Path(sys.prefix).name)
    shown = f"Python ({Path(sys.prefix).name}, gputrace)"
    preloads = dict.fromkeys([library, *os.environ.get("LD_PRELOAD", "").replace(":", " ").split()])
    folder = kernelspec.install(
        user=True,
        kernel_name=f"gputrace-{environment.strip('-')}".lower(),
        display_name=shown,
        env={"LD_PRELOAD": ":".join(preloads)},
    )
    print(f'Added the kernel "{shown}" in {folder}')


if __name__ == "__main__":
    main()
