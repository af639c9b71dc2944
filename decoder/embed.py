#!/usr/bin/env python3
"""Writes the C file behind util/resources.h: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path


def literal(content: bytes) -> str:
    lines = content.splitlines(keepends=True)
    return "\n".join('"' + "".join(f"\\{byte:03o}" for byte in line) + '"' for line in lines)


def main(output: str, *inputs: str) -> None:
    rows = "".join(
        f'{{"{path.name}", {literal(path.read_bytes())}}},\n' for path in map(Path, inputs)
    )
    Path(output).write_text(
        '#include "decoder/util/resources.h"\n'
        f'const struct resource resources[] = {{\n{rows}{{0, ""}}}};\n'
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
