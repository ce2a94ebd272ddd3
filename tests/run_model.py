#!/usr/bin/env python3
"""Compiles one model of tests/models, and holds it to the expectations in its comments.

Each comment that starts with `#:` is a step, taken in order in a folder that holds only the
model and any JSON file of the same name:

  #: table d.csv x,y 1,2 3,4    writes a file, with a line for each word
  #: rows d.csv 100 5,6 7,8     adds lines to it, that many times over
  #: sample d.csv --set k=2     runs the executable, seeded; it must succeed
  #: mean mu[1] 0.25            that run's mean, to within its Monte Carlo error
  #: mean mu[1] 0.25 0.003      the same, for a figure with a standard error of its own
  #: sd mu[1] 1.5               its standard deviation, likewise
  #: figure mode/mu 0.2 1e-6    any number in its JSON, and a tolerance
  #: refuse d.csv               runs the executable; it must end with status 1
  #: doubt map d.csv           the same, with status 3
  #: reject                     the compiler must end with status 1
  #: explain                    runs the compiler with --explain
  #: prints is never defined    text in the output of the last of those

If EMULATOR names a command, it runs the compiler and the model, which is built with --portable.
"""

import json
import math
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

STANDARD_ERRORS = 5.0
ROUNDING = 1e-6
EFFECTIVE_DRAWS = "8000"
NOT_FOR_ESS = {"--ess", "--draws", "map", "evidence", "simulate", "predict", "calibrate"}
EMULATOR = shlex.split(os.environ.get("EMULATOR", ""))


class Failure(Exception):
    """An expectation that was not met."""


class Trial:
    """One model in its folder, and the output of the last command. Each step is a method."""

    def __init__(self, bsmc: Path, folder: Path) -> None:
        self.bsmc = str(bsmc)
        self.folder = folder
        self.output = ""
        self.result: dict[str, Any] = {}

    def command(self, words: list[str], status: int) -> str:
        words = EMULATOR + words
        done = subprocess.run(words, cwd=self.folder, capture_output=True, encoding="utf-8")
        self.output = done.stdout + done.stderr
        if done.returncode != status:
            raise Failure(f"status {done.returncode}, not {status}")
        return done.stdout

    def execute(self, arguments: str, status: int) -> str:
        if not (self.folder / "model").exists():
            portable = ["--portable"] if EMULATOR else []
            self.command([self.bsmc, "model.bsm", *portable, "-o", "model"], 0)
        words = ["./model", *shlex.split(arguments), "--json"]
        words += [] if "--seed" in words else ["--seed", "1"]
        if not NOT_FOR_ESS & set(words):
            words += ["--ess", EFFECTIVE_DRAWS]
        return self.command(words, status)

    def summary(self, name: str) -> dict[str, Any]:
        variables: dict[str, dict[str, Any]] = self.result.get("variables", {})
        if name not in variables:
            raise Failure(f"there is no {name} among {', '.join(variables)}")
        return variables[name]

    def step_table(self, text: str) -> None:
        name, *lines = text.split()
        (self.folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")

    def step_rows(self, text: str) -> None:
        name, count, *lines = text.split()
        with (self.folder / name).open("a") as table:
            table.writelines(f"{line}\n" for line in lines * int(count))

    def step_sample(self, text: str) -> None:
        self.result = json.loads(self.execute(text, 0))

    def step_refuse(self, text: str) -> None:
        self.execute(text, 1)

    def step_doubt(self, text: str) -> None:
        self.execute(text, 3)

    def step_reject(self, _: str) -> None:
        self.command([self.bsmc, "model.bsm", "--check"], 1)

    def step_explain(self, _: str) -> None:
        self.command([self.bsmc, "model.bsm", "--explain"], 0)

    def step_prints(self, text: str) -> None:
        if text not in self.output:
            raise Failure("the output lacks that")

    def step_mean(self, text: str) -> None:
        name, wanted, *own_error = text.split()
        summary = self.summary(name)
        error = math.hypot(summary["mcse"] or 0, *map(float, own_error))
        compare(summary["mean"], float(wanted), STANDARD_ERRORS * error)

    def step_sd(self, text: str) -> None:
        """The error of an sd is at most sd sqrt(2 / ESS) for a kurtosis up to an exponential's."""
        name, wanted = text.split()
        summary = self.summary(name)
        error = float(wanted) * math.sqrt(2 / summary["ess_bulk"]) if summary["mcse"] else 0
        compare(summary["sd"], float(wanted), STANDARD_ERRORS * error)

    def step_figure(self, text: str) -> None:
        path, wanted, tolerance = text.split()
        value: Any = self.result
        for key in path.split("/"):
            value = value[int(key) if isinstance(value, list) else key]
        compare(value, float(wanted), float(tolerance))


def compare(found: float, wanted: float, tolerance: float) -> None:
    tolerance += ROUNDING * abs(wanted)
    if not abs(found - wanted) <= tolerance:
        raise Failure(f"found {found}, which is not within {tolerance:.3g}")


def run(bsmc: Path, model: Path) -> int:
    lines = model.read_text(encoding="utf-8").splitlines()
    steps = [(k, line[2:].strip()) for k, line in enumerate(lines, 1) if line.startswith("#:")]
    if not steps:
        sys.exit(f"{model} expects nothing")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(model, Path(folder) / "model.bsm")
        if model.with_suffix(".json").exists():
            shutil.copy(model.with_suffix(".json"), folder)
        trial = Trial(bsmc, Path(folder))
        for number, step in steps:
            verb, _, text = step.partition(" ")
            try:
                getattr(trial, f"step_{verb}")(text)
            except Failure as failure:
                print(f"{trial.output}\n{model}:{number}: {step}: {failure}", file=sys.stderr)
                return 1
    return 0


def main(arguments: list[str]) -> int:
    if arguments == ["--list"]:
        print(*sorted(path.stem for path in Path(__file__).parent.glob("models/*.bsm")))
        return 0
    if len(arguments) < 2:
        sys.exit(f"usage: run_model.py BSMC MODEL...\n\n{__doc__}")
    return max(run(Path(arguments[0]).resolve(), Path(model)) for model in arguments[1:])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
