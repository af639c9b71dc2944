#!/usr/bin/env python3
"""Joins the viewer into one page: assemble.py OUTPUT PAGE STYLE MODULE...

A page opened from disk cannot import modules, so they become one script and share one scope.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path


def without_module_syntax(source: str) -> str:
    source = re.sub(r"^import [^;]*;\n", "", source, flags=re.M)
    return re.sub(r"^export ", "", source, flags=re.M)


def main(output: str, *inputs: str) -> None:
    page, style, *modules = (Path(path).read_text("utf-8") for path in inputs)
    script = "\n".join(map(without_module_syntax, modules))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    for place, content in {"@HASH@": digest, "@STYLE@": style, "@SCRIPT@": script}.items():
        page = page.replace(place, content)
    Path(output).write_text(page, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
