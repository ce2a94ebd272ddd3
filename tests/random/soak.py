#!/usr/bin/env python3
"""Holds random models to the direct evaluator, and their answers to each other."""

import argparse
import collections
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from generate import generate
from verdicts import QUESTIONS, SAMPLERS, judge

WIDTHS = [8, 4, 2]
PATIENCE = 300

Run = tuple[str, dict[str, str]]  # how the oracle builds a model, and the commands that it runs


def runs_for(seed: int, options: argparse.Namespace) -> list[Run]:
    """Optimising costs more than all the checks, so most models that are not sampled go without."""
    turn, sampled = seed // options.sample_every, seed % options.sample_every == 0
    commands = SAMPLERS | (QUESTIONS if turn % options.ask_every == 0 else {})
    if not options.jit:
        return [("-O2", commands) if sampled else ("-O0", {})]
    if not sampled:
        return [(f"-jit{WIDTHS[(seed + turn) % 3]}-O0", {})]
    by_c = [("-O2", {"auto in C": SAMPLERS["auto"]})] if turn % 8 == 0 else []
    return [(f"-jit{WIDTHS[turn % 3]}", commands), *by_c]


def examine(oracle: Path, folder: Path, seed: int, runs: list[Run],
            tally: collections.Counter[str]) -> None:
    """The files stay in the folder only if something is wrong."""
    case = generate(seed)
    model, table = folder / f"{seed}.bsm", folder / f"{seed}.json"
    model.write_text(case.text, encoding="utf-8")
    table.write_text(json.dumps(case.data), encoding="utf-8")
    faults, messages = [], ""
    answers: dict[str, tuple[int, str]] = {}
    for build, commands in runs:
        words = [str(oracle), str(model), str(table), *case.options, build]
        done = subprocess.run(["timeout", str(PATIENCE), *words, *commands.values()],
                              capture_output=True, text=True)
        messages += done.stderr[:600]
        # The oracle ends each command's output with a form feed, and its status with another.
        parts = done.stdout.split("\f")
        answers.update(zip(commands, zip(map(int, parts[1::2]), parts[0::2])))
        if done.returncode:
            faults.append(f"status {done.returncode} with {build}")
    faults = faults or judge(answers, tally)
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
    parser.add_argument("--ask-every", type=int, default=1,
                        help="of the sampled models, ask the other questions of only one in N")
    parser.add_argument("--jit", action="store_true",
                        help="build by the JIT, and one sampled model in eight in C too")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="bsmc-soak-"))
    tally: collections.Counter[str] = collections.Counter()
    try:
        for seed in range(options.first, options.first + options.count):
            runs = runs_for(seed, options)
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
