#!/usr/bin/env python3
"""Holds random models to the direct evaluator, and each sampler to plain slice sampling."""

import argparse
import collections
import json
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from generate import REPORTED, generate

REFERENCE = "slice"
METHODS = ["auto", "gibbs", REFERENCE]
# A million comparisons of honest normal errors would pass this with probability 0.998.
STANDARD_ERRORS = 6.0
WIDTHS = [8, 4, 2]
UNTRUSTED = 3
PATIENCE = 300


def disagreement(found: dict[str, Any], reference: dict[str, Any]) -> tuple[float, str]:
    """The worst difference in a mean or a spread, in standard errors."""
    worst = (0.0, "")
    for name, a in found["variables"].items():
        b = reference["variables"][name]
        if not all(side.get(key) for side in (a, b) for key in ("sd", "ess_bulk")):
            continue
        error = math.hypot(a["mcse"] or 0, b["mcse"] or 0) + 1e-3 * b["sd"]
        worst = max(worst, (abs(a["mean"] - b["mean"]) / error,
                            f"{name} has the mean {a['mean']:.4g}, not {b['mean']:.4g}"))
        # Quantiles bear heavy tails, as an sd does not. But those of a whole number jump, and the
        # width of a reported tanh, which the oracle has checked, is an exponential of its error.
        widths = [side["q97.5"] - side["q2.5"] for side in (a, b)]
        if all(width % 1 for width in widths) and not name.startswith(REPORTED):
            error = 3 * math.sqrt(sum(1 / (side["ess_tail"] or 1) for side in (a, b)))
            worst = max(worst, (abs(math.log(widths[0] / widths[1])) / error,
                                f"{name}'s interval is {widths[0]:.4g} wide, not {widths[1]:.4g}"))
    return worst


Run = tuple[str, list[str]]  # how the oracle builds a model, and the methods that then sample it


def runs_for(seed: int, sample_every: int, jit: bool) -> list[Run]:
    """Optimising costs more than all the checks, so most models that are not sampled go without."""
    turn, sampled = seed // sample_every, seed % sample_every == 0
    if not jit:
        return [("-O2", METHODS) if sampled else ("-O0", [])]
    if not sampled:
        return [(f"-jit{WIDTHS[(seed + turn) % 3]}-O0", [])]
    by_c = [("-O2", METHODS[:1])] if turn % 8 == 0 else []
    return [(f"-jit{WIDTHS[turn % 3]}", METHODS), *by_c]


def compare(outputs: list[tuple[Run, str]], tally: collections.Counter[str]) -> list[str]:
    """The oracle ends each method's output with a form feed, and its status with another."""
    faults, results = [], {}
    for (build, methods), output in outputs:
        parts = output.split("\f")
        for method, text, status in zip(methods, parts[0::2], map(int, parts[1::2])):
            name = method if build == outputs[0][0][0] else f"{method} in C"
            tally[f"runs by {name} with status {status}"] += 1
            if status == 0:
                results[name] = json.loads(text)
            elif status != UNTRUSTED:
                faults.append(f"{name} ends with status {status}")
    reference = results.pop(REFERENCE, None)
    for name, result in results.items():
        if reference:
            tally[f"comparisons of {name} with {REFERENCE}"] += 1
            errors, what = disagreement(result, reference)
            if errors > STANDARD_ERRORS:
                faults.append(f"by {name}, {what}: {errors:.1f} standard errors")
    return faults


def examine(oracle: Path, folder: Path, seed: int, runs: list[Run],
            tally: collections.Counter[str]) -> None:
    """The files stay in the folder only if something is wrong."""
    case = generate(seed)
    model, table = folder / f"{seed}.bsm", folder / f"{seed}.json"
    model.write_text(case.text, encoding="utf-8")
    table.write_text(json.dumps(case.data), encoding="utf-8")
    faults, outputs, messages = [], [], ""
    for build, methods in runs:
        words = [str(oracle), str(model), str(table), *case.options, build]
        done = subprocess.run(["timeout", str(PATIENCE), *words, *(f"--{m}" for m in methods)],
                              capture_output=True, text=True)
        messages += done.stderr[:600]
        outputs.append(((build, methods), done.stdout))
        if done.returncode:
            faults.append(f"status {done.returncode} with {build}")
    faults = faults or compare(outputs, tally)
    tally["models"] += 1
    if faults:
        tally["models with faults"] += 1
        print(model, *case.options, f": {'; '.join(faults)}\n{messages}", flush=True)
    else:
        model.unlink()
        table.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle", type=Path)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=10000)
    parser.add_argument("--sample-every", type=int, default=1, help="sample only one model in N")
    parser.add_argument("--jit", action="store_true",
                        help="build by the JIT, and one sampled model in eight in C too")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="bsmc-soak-"))
    tally: collections.Counter[str] = collections.Counter()
    try:
        for seed in range(options.first, options.first + options.count):
            runs = runs_for(seed, options.sample_every, options.jit)
            examine(options.oracle.resolve(), folder, seed, runs, tally)
    except KeyboardInterrupt:
        pass
    for what, count in sorted(tally.items()):
        print(f"{count:6} {what}")
    if tally["models with faults"]:
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
