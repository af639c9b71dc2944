"""Checks gputrace on this machine's first GPU, and its simulator against that GPU.

Nothing is installed and no network is used. PyTorch, JAX, CuPy and nvcc are tried if this Python or
PATH has them. Some cases fill the GPU, so run it while nobody else needs that card.
"""

from __future__ import annotations

import argparse
import getpass
import json
import os
import platform
import re
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import measuring
from cases import CASES
from harness import gputrace
from judging import outcome_of
from sides import PACKAGES, Side, Unavailable

NO_GPU = 77
TOTAL_SECONDS = 450
SIMULATED_CARD = {"name": "Simulated GPU", "total_bytes": 16 << 30, "architecture": 86}
ON_BOTH_SIDES = [measuring.driver_answers, measuring.context_bytes, measuring.launch_ns]
ON_THE_GPU = [measuring.library_bytes, measuring.training_step_ns]


def parse_options():
    parser = argparse.ArgumentParser(prog="gputrace-check", description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="CASE", help="only these, as in 'jax-*'")
    parser.add_argument("--simulator", action="store_true", help="only the simulator's half")
    parser.add_argument("--gentle", action="store_true", help="skip the cases that fill the GPU")
    parser.add_argument(
        "-o", "--output", type=Path, default="gputrace-check.tar.gz", help="the file to send back"
    )
    options = parser.parse_args()
    for pattern in options.patterns:
        if not any(fnmatch(case.name, pattern) for case in CASES):
            parser.error(f"no case is called {pattern}")
    if options.output.is_dir() or not os.access(options.output.absolute().parent, os.W_OK):
        parser.error(f"{options.output} cannot be written; choose another file with -o")
    return options


def user_name():
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def without_names(text):
    """What `pack --redact` does for traces, for the check's own output."""
    for folder, stand_in in ((sys.prefix, "/venv"), (os.path.expanduser("~"), "/home/user")):
        if folder not in ("/", "~", "/usr", "/usr/local"):
            text = text.replace(folder, stand_in)
    for name, stand_in in ((platform.node(), "host"), (user_name(), "user")):
        if name not in ("", "root"):
            text = re.sub(rf"\b{re.escape(name)}\b", stand_in, text)
    return text


class Check:
    def __init__(self, options, folder):
        self.options = options
        self.folder = folder
        self.results = folder / "gputrace-check"
        self.deadline = time.monotonic() + TOTAL_SECONDS
        self.lines = []
        self.outcomes = []
        self.figures = {}
        self.results.mkdir()

    def say(self, line):
        self.lines.append(line)
        print(line, flush=True)

    def note(self, outcome):
        self.outcomes.append(outcome)
        parts = (outcome.get(key) for key in ("side", "case", "result", "reason"))
        self.say(": ".join(filter(None, parts)))

    def cases_for(self, side):
        return [
            case
            for case in CASES
            if any(fnmatch(case.name, pattern) for pattern in self.options.patterns or ["*"])
            and not (side.is_simulated and case.program in PACKAGES)
            and not (self.options.gentle and case.fills)
        ]

    def run_cases(self, side):
        cases = self.cases_for(side)
        bundles = self.results / side.name
        bundles.mkdir()

        def run(case):
            self.note(outcome_of(side, case, bundles))

        pool = ThreadPoolExecutor(min(4, os.cpu_count()))
        try:
            list(pool.map(side.prepare, {case.program for case in cases}))
            list(pool.map(run, [case for case in cases if not case.alone]))
        finally:
            pool.shutdown(cancel_futures=True)
        for case in cases:
            if case.alone:
                run(case)

    def take_figure(self, side, name, measure, *arguments):
        outcome = {"side": side.name, "case": name}
        try:
            figure = self.figures.setdefault(side.name, {})[name] = measure(side, *arguments)
        except Unavailable as reason:
            self.note(outcome | {"result": "skipped", "reason": str(reason)})
        except Exception as reason:  # whatever it is, the rest go on and it is not silent
            self.note(outcome | {"result": "FAILED", "reason": str(reason) or repr(reason)})
        else:
            self.say(f"{side.name}: {name}: {json.dumps(figure)}")

    def measure(self, side):
        self.figures.setdefault(side.name, {})
        for measure in ON_BOTH_SIDES + ([] if side.is_simulated else ON_THE_GPU):
            self.take_figure(side, measure.__name__, measure)

    def rehearse(self, side):
        """These use no GPU, so they run side by side."""
        bundles = {
            case.name: self.results / side.name / f"{case.name}.gtpack"
            for case in self.cases_for(side)
        }
        cases = [c for c in self.cases_for(side) if c.is_rehearsed and bundles[c.name].exists()]
        if not cases:
            return
        side.prepare("driver")
        if "context_bytes" not in self.figures.get(side.name, {}):
            self.take_figure(side, "context_bytes", measuring.context_bytes)
        context = sum(self.figures.get(side.name, {}).get("context_bytes", {}).values())
        with ThreadPoolExecutor(min(4, os.cpu_count())) as pool:
            for case in cases:
                arguments = measuring.error_of_fit, case, bundles[case.name], context
                pool.submit(self.take_figure, side, f"fit of {case.name}", *arguments)

    def run(self, card):
        for name in ["simulator"] if self.options.simulator else ["simulator", "GPU"]:
            side = Side(name, card, self.folder, self.deadline)
            self.run_cases(side)
            if not self.options.patterns:
                self.measure(side)
            self.rehearse(side)
        if not self.options.simulator and not self.options.patterns:
            self.say("\nWhere the simulator differs from this GPU:")
            for line in measuring.differences(self.results, self.figures):
                self.say(line)

    def count(self, result):
        return sum(outcome["result"] == result for outcome in self.outcomes)

    def save(self, machine):
        counts = ", ".join(f"{self.count(r)} {r.lower()}" for r in ("passed", "FAILED", "skipped"))
        self.say(f"\n{counts}, in {time.monotonic() - self.deadline + TOTAL_SECONDS:.0f} s")
        everything = {"machine": machine, "outcomes": self.outcomes, "figures": self.figures}
        texts = {"results.json": json.dumps(everything, indent=1), "log.txt": "\n".join(self.lines)}
        for name, text in texts.items():
            (self.results / name).write_text(without_names(text) + "\n", encoding="utf-8")
        with tarfile.open(self.options.output, "w:gz") as archive:
            archive.add(self.results, self.results.name, filter=without_owner)
        print(f"The results and redacted traces are in {self.options.output}")


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main():
    options = parse_options()
    card = SIMULATED_CARD
    if not options.simulator:
        found = gputrace("doctor", "--json", expect=None, **os.environ)
        doctor = json.loads(found.stdout)
        if not doctor["devices"]:
            print(f"There is no usable NVIDIA GPU here. {doctor['verdict']['summary']}")
            print("--simulator runs the half of this check that needs none.")
            return NO_GPU
        card = doctor["devices"][0]
    machine = {
        "gputrace": gputrace("--version").stdout.strip(),
        "card": {key: card[key] for key in SIMULATED_CARD},
        "python": platform.python_version(),
    }
    with tempfile.TemporaryDirectory(prefix="gputrace-check-") as folder:
        check = Check(options, Path(folder))
        try:
            check.run(card)
        finally:
            check.save(machine)
    return int(check.count("FAILED") > 0)


if __name__ == "__main__":
    sys.exit(main())
