#!/usr/bin/env python3
"""Times whole runs on generated data: `bench.py BSMC FOLDER [NAME...]`. FOLDER keeps the data."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

import generate

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "models"
SWEEPS = 2_000_000


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    data: generate.Generator
    keep: str


CASES = [
    Case("mixture_1m", HERE / "mixture.bsm", partial(generate.mixture, rows=1_000_000),
         "mu,sigma,weight"),
    Case("topics", HERE / "topics.bsm",
         partial(generate.topics, documents=200, length=100, words=500, count=5), "similarity"),
    Case("crossed_100k", HERE / "crossed.bsm",
         partial(generate.crossed, levels=50_000, rows=500_000), "mu,sd_a,sd_b,sigma"),
    Case("volatility_5k", EXAMPLES / "volatility.bsm", partial(generate.volatility, steps=5000),
         "mu,phi,sigma"),
    Case("gp_500", HERE / "smooth.bsm", partial(generate.smooth, points=500),
         "length,height,noise"),
    Case("regression_1000", EXAMPLES / "regression.bsm",
         partial(generate.regression, rows=5000, columns=1000), "intercept,b,sigma"),
    Case("survival_10k", EXAMPLES / "survival.bsm", partial(generate.survival, rows=10_000),
         "shape,baseline,effect"),
    Case("missing_10k", EXAMPLES / "missing_covariate.bsm",
         partial(generate.missing_covariate, rows=10_000), "a,b,sigma"),
    Case("multilevel_logistic", HERE / "multilevel_logistic.bsm",
         partial(generate.grouped, groups=500, rows=20_000, binary=True), "mu,b,spread"),
    *(Case(f"logistic_{rows}", HERE / "logistic.bsm",
           partial(generate.logistic, rows=rows, columns=10), "b")
      for rows in (3000, 30_000, 300_000)),
    *(Case(f"groups_{groups}", HERE / "grouped.bsm",
           partial(generate.grouped, groups=groups, rows=10 * groups), "mu_a,mu_b,sd_a,sd_b,sigma")
      for groups in (1000, 10_000, 100_000)),
]
SWEPT = [Case(f"sweep_{rows}", EXAMPLES / "regression.bsm",
              partial(generate.regression, rows=rows, columns=5), "sigma")
         for rows in (1000, 1_000_000)]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    status: int
    output: str


def timed(*command: object) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    return Timing(time.perf_counter() - start, usage.ru_maxrss / 1024,
                  os.waitstatus_to_exitcode(status), output)


def write_data(case: Case, path: Path) -> None:
    """In a child, since memory that this process has used counts toward its children's peaks."""
    if os.fork() == 0:
        path.write_text(json.dumps(case.data(Random(1))))
        os._exit(0)
    os.wait()


def prepare(bsmc: str, folder: Path, case: Case) -> tuple[list[object], float]:
    """The command that runs a case, and the time that compiling it took."""
    data, executable = folder / f"{case.name}.json", folder / case.name
    if not data.exists():
        write_data(case, data)
    build = timed(bsmc, case.model, "-o", executable)
    if build.status:
        raise SystemExit(f"{case.name} does not compile")
    return [executable, data, "--seed", 1, "--keep", case.keep, "--json"], build.seconds


def run_to_convergence(bsmc: str, folder: Path, case: Case) -> None:
    command, compiling = prepare(bsmc, folder, case)
    run = timed(*command, "--max-time", os.environ.get("BENCH_MAX_TIME", 600))
    variables = json.loads(run.output or "{}").get("variables", {}).values()
    ess = min((row[kind] or 0 for row in variables for kind in ("ess_bulk", "ess_tail")), default=0)
    print(f"{case.name:20}{compiling:10.2f}{run.seconds:10.3f}{ess:8.0f}{ess / run.seconds:10.1f}"
          f"{run.megabytes:8.0f}{run.status:8}", flush=True)


def time_one_sweep(bsmc: str, folder: Path, case: Case) -> None:
    """The difference between a long run and a short one leaves out loading."""
    command, _ = prepare(bsmc, folder, case)
    command += ["--method", "gibbs", "--chains", 1, "--draws", 1000, "--thin"]
    extra = timed(*command, 1 + SWEEPS // 1000).seconds - timed(*command, 1).seconds
    print(f"{case.name:20}{extra / SWEEPS * 1e6:10.2f} us a sweep", flush=True)


def main() -> None:
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    bsmc, folder, names = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:]
    folder.mkdir(parents=True, exist_ok=True)
    print(f"{'case':20}{'compile s':>10}{'run s':>10}{'ESS':>8}{'ESS/s':>10}{'MB':>8}{'status':>8}")
    for cases, measure in ((CASES, run_to_convergence), (SWEPT, time_one_sweep)):
        for case in cases:
            if not names or any(name in case.name for name in names):
                measure(bsmc, folder, case)


if __name__ == "__main__":
    main()
