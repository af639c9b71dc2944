"""The fuzz targets get through their seeds, and through all that fuzzing has found."""

import lzma
import subprocess
from pathlib import Path

from corpus import write_corpus
from harness import GPUTRACE, clean_environment

PROGRAMS = GPUTRACE.parent.parent / "tests/fuzz"


def test_seeds_and_findings(tmp_path):
    write_corpus(PROGRAMS / "seeds", tmp_path)
    for found in Path(__file__).with_name("found").iterdir():
        content = (
            lzma.decompress(found.read_bytes()) if found.suffix == ".xz" else found.read_bytes()
        )
        (tmp_path / found.name.split("-")[0] / found.name).write_bytes(content)
    for corpus in tmp_path.iterdir():
        settings = clean_environment() | {"GPUTRACE_FUZZ": corpus.name}
        subprocess.run([PROGRAMS / "fuzz", *corpus.iterdir()], env=settings, check=True)
