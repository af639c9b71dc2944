#!/usr/bin/env python3
"""Packs files into one that Python can run or import from.

archive.py OUTPUT SOURCES BUILD FILE...
"""

import sys
import zipfile
from pathlib import Path


def main(output: Path, source_root: Path, build_root: Path, *files: Path) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            name = path.relative_to(build_root if build_root in path.parents else source_root)
            archive.write(path, "__main__.py" if path.name == "demo.py" else name)


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
