#!/usr/bin/env python3
"""Calibrates the examples under each method that applies, and gives one verdict on them all."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "models"
METHODS = ["auto", "gibbs", "metropolis", "slice", "nuts", "ensemble", "quadrature", "rejection"]
FALSE_ALARMS = 0.01
MOST_LOST = 0.1
REFUSED = 1


@dataclass
class Outcome:
    """Of one model under one method. The p-value already allows for that model's tests."""

    name: str
    p_value: float
    refits: int
    lost: int


def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, encoding="utf-8")


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def calibrate(name: str, executable: Path, words: list[str], refits: int) -> Outcome | None:
    """None if the method refuses the example's own data, or a prior is improper."""
    done = run(executable, *words)
    if done.returncode != REFUSED:
        done = run(executable, "calibrate", *words, f"--refits={refits}", "--json")
        if done.stdout:
            result = json.loads(done.stdout)
            outcome = Outcome(name, result["p_value"], result["refits"], result["failed_refits"])
            print(f"{name:30} p = {outcome.p_value:<8.2g} {outcome.refits:5} refits ",
                  first_line(done.stderr), flush=True)
            return outcome
        if "its prior is improper" not in done.stderr:
            print(f"{name:30} status {done.returncode}: {done.stderr.strip()}", flush=True)
            return Outcome(name, 1, 0, refits)
    print(f"{name:30} does not apply: {first_line(done.stderr)}", flush=True)
    return None


def judge(outcomes: list[Outcome], refits: int) -> bool:
    """By Bonferroni's rule."""
    failures = [outcome.name for outcome in outcomes
                if outcome.p_value * len(outcomes) < FALSE_ALARMS
                or outcome.lost > MOST_LOST * refits]
    p_value = min([1.0] + [outcome.p_value * len(outcomes) for outcome in outcomes])
    print(f"Calibration {'FAILED for ' + ', '.join(failures) if failures else 'passed'}: "
          f"p = {p_value:.2g} over {len(outcomes)} pairs of a model and a method; "
          f"{sum(outcome.lost for outcome in outcomes)} data sets could not be fitted.")
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bsmc", type=Path)
    parser.add_argument("models", nargs="*", help="names in models/; all by default")
    parser.add_argument("--method", action="append", choices=METHODS, help="all by default")
    parser.add_argument("--refits", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int)
    options = parser.parse_intermixed_args()
    settings = [f"--seed={options.seed}"]
    settings += [f"--threads={options.threads}"] if options.threads else []
    outcomes: list[Outcome | None] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.models or sorted(path.stem for path in EXAMPLES.glob("*.bsm")):
            executable = Path(folder, name)
            subprocess.run([options.bsmc, EXAMPLES / f"{name}.bsm", "-o", executable], check=True)
            data = [str(path) for path in EXAMPLES.glob(f"{name}.*") if path.suffix != ".bsm"]
            outcomes += [calibrate(f"{name} by {method}", executable,
                                   [*data, *settings, f"--method={method}"], options.refits)
                         for method in options.method or METHODS]
    return 0 if judge([outcome for outcome in outcomes if outcome], options.refits) else 1


if __name__ == "__main__":
    sys.exit(main())
