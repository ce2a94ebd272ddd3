#!/usr/bin/env python3
"""Times whole runs on generated data: `bench.py BSMC FOLDER [--peer] [NAME...]`.

FOLDER keeps the data, and BENCH_MAX_TIME limits each run's seconds. With --peer, it compares the
effective draws for each processor second with NumPyro's, which PYTHON must have."""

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
PEER_SECONDS, WANTED_ESS = 75, 1000


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    data: generate.Generator
    keep: str


RACED = [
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
]
CASES = [
    *RACED,
    Case("multilevel_logistic", HERE / "multilevel_logistic.bsm",
         partial(generate.grouped, groups=500, rows=20_000, binary=True), "mu,b,spread"),
    *(Case(f"logistic_{rows}", HERE / "logistic.bsm",
           partial(generate.logistic, rows=rows, columns=10), "b")
      for rows in (3000, 30_000, 300_000)),
    *(Case(f"groups_{groups}", HERE / "grouped.bsm",
           partial(generate.grouped, groups=groups, rows=10 * groups), "mu_a,mu_b,sd_a,sd_b,sigma")
      for groups in (1000, 10_000, 100_000)),
]
# What the data were generated from, by the start of a case's name.
TRUTHS = {
    "mixture": {f"mu[{k + 1}]": 5.0 * k - 22 for k in range(10)},
    "crossed": {"mu": 2, "sd_a": 0.7, "sd_b": 0.5, "sigma": 0.5},
    "volatility": {"mu": 0, "phi": 0.95, "sigma": 0.25},
    "gp": {"noise": 0.3},
    "regression": {"intercept": 1, "sigma": 0.5},
    "survival": {"shape": 1.4, "baseline": -4, "effect": -0.6},
    "missing": {"a": 122, "b": 1.4, "sigma": 9},
    "multilevel": {"mu": 0, "b": 0.5, "spread": 0.7},
    "groups": {"mu_a": 0, "mu_b": 0.5, "sd_a": 0.7, "sd_b": 0.3, "sigma": 0.5},
}
SWEPT = [Case(f"sweep_{rows}", EXAMPLES / "regression.bsm",
              partial(generate.regression, rows=rows, columns=5), "sigma")
         for rows in (1000, 1_000_000)]


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    megabytes: float
    status: int
    output: str


def timed(*command: object) -> Timing:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
                  usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status), output)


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


def least_ess(run: Timing) -> float:
    variables = json.loads(run.output or "{}").get("variables", {})
    return min((row[kind] or 0 for row in variables.values() for kind in ("ess_bulk", "ess_tail")),
               default=0)


def run_to_convergence(bsmc: str, folder: Path, case: Case) -> None:
    command, compiling = prepare(bsmc, folder, case)
    run = timed(*command, "--max-time", os.environ.get("BENCH_MAX_TIME", 600))
    variables = json.loads(run.output or "{}").get("variables", {})
    ess = least_ess(run)
    misses = [abs(variables[name]["mean"] - value) / variables[name]["sd"]
              for name, value in TRUTHS.get(case.name.split("_")[0], {}).items() if variables]
    miss = f"{max(misses):.1f}" if misses else "-"
    print(f"{case.name:20}{compiling:10.2f}{run.seconds:10.3f}{run.processor_seconds:10.2f}"
          f"{ess:8.0f}{ess / run.seconds:10.1f}{run.megabytes:8.0f}{miss:>10}{run.status:8}",
          flush=True)


def race(bsmc: str, folder: Path, case: Case) -> None:
    """A peer that does not finish is known only to be slower than one that just does."""
    command, _ = prepare(bsmc, folder, case)
    run = timed(*command, "--threads", 1)
    ours = least_ess(run) / run.processor_seconds if run.status == 0 else 0
    peer = subprocess.run(
        [os.environ.get("PYTHON", sys.executable), HERE / "peer.py", case.name.split("_")[0],
         folder / f"{case.name}.json", case.keep,
         os.environ.get("BENCH_MAX_TIME", str(PEER_SECONDS))],
        stdout=subprocess.PIPE, text=True, check=True)
    ess, seconds = map(float, peer.stdout.split())
    theirs = max(ess, WANTED_ESS) / seconds
    under, over = ("under ", "over ") if ess < WANTED_ESS else ("", "")
    print(f"{case.name:20}{run.processor_seconds:10.2f}{ours:10.0f}{seconds:12.2f}{ess:10.0f}"
          f"{f'{under}{theirs:.0f}':>12}{f'{over}{ours / theirs:.1f}':>12}", flush=True)


def time_one_sweep(bsmc: str, folder: Path, case: Case) -> None:
    """The difference between a long run and a short one leaves out loading."""
    command, _ = prepare(bsmc, folder, case)
    command += ["--method", "gibbs", "--chains", 1, "--draws", 1000, "--thin"]
    extra = timed(*command, 1 + SWEEPS // 1000).seconds - timed(*command, 1).seconds
    print(f"{case.name:20}{extra / SWEEPS * 1e6:10.2f} us a sweep", flush=True)


def main() -> None:
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    bsmc, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    names = [word for word in sys.argv[3:] if word != "--peer"]
    folder.mkdir(parents=True, exist_ok=True)
    if "--peer" in sys.argv:
        print(f"{'case':20}{'CPU s':>10}{'ESS/s':>10}{'peer CPU s':>12}{'ESS':>10}{'ESS/s':>12}"
              f"{'ratio':>12}")
        rounds = [(RACED, race)]
    else:
        print(f"{'case':20}{'compile s':>10}{'run s':>10}{'CPU s':>10}{'ESS':>8}{'ESS/s':>10}"
              f"{'MB':>8}{'sds off':>10}{'status':>8}")
        rounds = [(CASES, run_to_convergence), (SWEPT, time_one_sweep)]
    for cases, measure in rounds:
        for case in cases:
            if not names or any(name in case.name for name in names):
                measure(bsmc, folder, case)


if __name__ == "__main__":
    main()
