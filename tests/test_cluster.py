"""Runs models under mpirun, on this machine alone, and holds them to runs of one process.

Usage: test_cluster.py BSMC [TEST...]
"""

import json
import math
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from support import BSMC

# Open MPI's settings: shared memory and loopback only, and no spinning. MPICH ignores them.
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "ASAN_OPTIONS": "detect_leaks=0:exitcode=99",  # MPI keeps what it allocates
}

MODELS = {
    "logistic": """data y[N]: bool
data X[N, K]
b[k] ~ Normal(0, 0.2) for k in 1..K
y[i] ~ Bernoulli(logit = dot(X[i], b)) for i in 1..N
""",
    "groups": """data school[N]: label of schools
data x[N], y[N]
mu ~ Normal(0, 5)
tau ~ HalfNormal(2)
sigma ~ HalfNormal(2)
slope ~ Normal(0, 1)
a[s] ~ Normal(mu, tau) for s in schools
y[i] ~ Normal(a[school[i]] + slope * x[i], sigma) for i in 1..N
""",
    "counts": """data school[N]: label of schools
data n[N]: int
data x[N]
tau ~ HalfNormal(1)
slope ~ Normal(0, 1)
a[s] ~ Normal(0, tau) for s in schools
n[i] ~ Poisson(exp(a[school[i]] + slope * x[i])) for i in 1..N
""",
    "mixture": """data w[N]
theta ~ Beta(5, 5)
for k in 1..2 {
  mu[k] ~ Normal(0, 2)
  sigma[k] ~ HalfNormal(2)
}
require mu[1] < mu[2]
for i in 1..N {
  z[i] ~ Categorical([theta, 1 - theta])
  w[i] ~ Normal(mu[z[i]], sigma[z[i]])
}
""",
    "ceiling": """data n[N]
top ~ Exponential(1)
n[i] ~ Uniform(-1, top) for i in 1..N
""",
    "rate": """data n[N]: int
rate ~ Gamma(2, 3)
n[i] ~ Poisson(rate) for i in 1..N
""",
}

REFUSED = {
    "over all the rows": "b ~ Normal(0, 1)\ny[i] ~ Normal(b * (x[i] - mean(x)), 1) for i in 1..N",
    "some of the rows": "b ~ Normal(0, 1)\ny[i] ~ Normal(b * y[i - 1], 1) for i in 2..N",
    "row's number": "b ~ Normal(0, 1)\ny[i] ~ Normal(b * i, 1) for i in 1..N",
    "number of rows": "b ~ Normal(0, 1 / N)\ny[i] ~ Normal(b, 1) for i in 1..N",
    "outside the loop": "b ~ Normal(x[1], 1)\ny[i] ~ Normal(b, 1) for i in 1..N",
    "another row": "b ~ Normal(0, 1)\ny[i] ~ Normal(b * x[N + 1 - i], 1) for i in 1..N",
    "cannot be summed out": "for i in 1..N {\nu[i] ~ Normal(0, 1)\ny[i] ~ Cauchy(u[i], 1)\n}",
    "range of an unknown": "b ~ Normal(0, 1)\nfor i in 1..N {\nrequire b > x[i]\n"
                           "y[i] ~ Normal(b, 1)\n}",
    "ties the rows": "k ~ Bernoulli(0.5)\ny[i] ~ Cauchy(k * x[i], 1) for i in 1..N",
}

ROWS = 301


def command(ranks: int, model: str, *words: str) -> list[str]:
    if not Path(model).exists():
        Path(f"{model}.bsm").write_text(MODELS[model])
        subprocess.run([BSMC, f"{model}.bsm", "--mpi"], check=True)
    return ["mpirun", "-n", str(ranks), f"./{model}", "--threads", "1", *words]


def launch(ranks: int, model: str, *words: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["timeout", "100", *command(ranks, model, *words)], env=ENVIRONMENT,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


def files_of(run: str) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path(run).rglob("*.npy")}


def load(path: str) -> Any:
    return json.loads(Path(path).read_text())


def write_data() -> None:
    """The schools come in order, so that no rank meets them all in its own rows."""
    rng = random.Random(1)
    lines = ["school,x,y,n,w"]
    for row in range(ROWS):
        school, x = row // 40, round(rng.gauss(0, 1), 3)
        y = "NA" if row % 50 == 7 else f"{school / 3 + x / 2 + rng.gauss(0, 1):.3f}"
        n = sum(rng.random() < 0.02 * math.exp(school / 8 + x / 3) for _ in range(50))
        lines.append(f"s{9 - school},{x},{y},{n},{rng.gauss(rng.choice([-2, 2, 2]), 0.7):.3f}")
    Path("rows.csv").write_text("\n".join(lines) + "\n")
    for name, rows in ("few", ROWS), ("many", 12001):
        xs = [[1, round(rng.gauss(0, 1), 9), round(rng.gauss(0, 1), 9)] for _ in range(rows)]
        ys = [int(rng.random() < 1 / (1 + math.exp(-x[1]))) for x in xs]
        Path(f"{name}.json").write_text(json.dumps({"N": rows, "X": xs, "y": ys}))


class Clusters(unittest.TestCase):
    def sample(self, ranks: int, model: str, *words: str) -> dict[str, Any]:
        done = launch(ranks, model, "--json", *words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return dict(json.loads(done.stdout)["variables"])

    def check_shares(self, ranks: int, model: str, data: str, *words: str) -> None:
        words = (data, "--seed", "1", "--ess", "2000", *words)
        whole = self.sample(1, model, *words, "-o", f"{model}.whole")
        shared = self.sample(ranks, model, *words, "--shard", "-o", f"{model}.shared")
        self.assertEqual(set(shared), {name for name in whole if name[:2] not in ("y[", "z[")})
        for name, row in shared.items():
            self.assertAlmostEqual(row["mean"], whole[name]["mean"], delta=0.15 * row["sd"] + 1e-9)
            self.assertAlmostEqual(row["sd"], whole[name]["sd"], delta=0.12 * row["sd"] + 1e-9)
        self.assertEqual(load(f"{model}.shared/data.json"), load(f"{model}.whole/data.json"))
        records = [load(f"{model}.{kind}/run.json") for kind in ("whole", "shared")]
        digests = [{key: record[key] for key in record if "digest" in key} for record in records]
        self.assertTrue(digests[0])
        self.assertEqual(digests[0], digests[1])

    def test_draws_equal_those_of_one_process(self) -> None:
        for model in "logistic", "counts", "mixture":
            data = "few.json" if model == "logistic" else "rows.csv"
            words = data, "--seed", "5", "--method", "gibbs" if model == "mixture" else "auto"
            self.assertEqual(self.sample(1, model, *words, "-o", "one"),
                             self.sample(3, model, *words, "-o", "three"))
            self.assertEqual(files_of("one"), files_of("three"))

    def test_ranks_share_a_seed_that_was_not_given(self) -> None:
        self.sample(3, "logistic", "few.json", "--chains", "2")

    def test_shares_count_the_prior_once(self) -> None:
        self.check_shares(3, "logistic", "few.json")

    def test_shares_of_a_long_json_array(self) -> None:
        self.check_shares(2, "logistic", "many.json")

    def test_shares_with_a_value_held(self) -> None:
        self.check_shares(2, "logistic", "few.json", "--fix", "b[1]=0.5")

    def test_shares_merge_sums_of_squares(self) -> None:
        self.check_shares(4, "groups", "rows.csv")

    def test_shares_of_a_hierarchy_without_statistics(self) -> None:
        self.check_shares(2, "counts", "rows.csv", "--method", "nuts")

    def test_shares_sum_out_their_labels(self) -> None:
        self.check_shares(2, "mixture", "rows.csv")

    def test_shares_all_bound_an_unknown(self) -> None:
        self.check_shares(3, "ceiling", "rows.csv")

    def test_shares_give_a_closed_form(self) -> None:
        rate = self.sample(4, "rate", "--set", "n=[3,0,4,1,5]", "--shard")["rate"]
        self.assertAlmostEqual(rate["mean"], (2 + 13) / (3 + 5))

    def test_a_fault_in_one_share_ends_the_job(self) -> None:
        Path("bad.csv").write_text("n\n" + "1\n" * 8 + "-1\n2\n")
        done = launch(2, "rate", "bad.csv", "--shard")
        self.assertEqual(done.returncode, 1)
        self.assertIn("row 9 (line 10)", done.stderr)

    def test_a_fault_on_every_rank_is_told_once(self) -> None:
        done = launch(3, "mixture", "rows.csv", "--shard", "--keep", "z")
        self.assertEqual(done.returncode, 2)
        self.assertEqual(done.stderr.count("a value for each row"), 1)

    def test_refusals_give_their_reasons(self) -> None:
        for reason, text in REFUSED.items():
            with self.subTest(reason):
                Path("refused.bsm").write_text(f"data x[N], y[N]\n{text}\n")
                done = subprocess.run([BSMC, "refused.bsm", "--shard"], capture_output=True,
                                      text=True, check=False)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, f"refused.bsm:[0-9]+: --shard cannot .*{reason}")

    def kill_a_rank_after_a_checkpoint(self, run: str, *words: str) -> None:
        line = command(2, "logistic", *words, "--draws", "1000000", "-o", run)
        line[3:3] = ["sh", "-c", 'echo $$ >>ranks; exec "$@"', "sh"]
        Path("ranks").write_text("")
        with subprocess.Popen(["timeout", "60", *line], env=ENVIRONMENT, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None and not Path(run, "run.json").exists():
                time.sleep(0.02)
            os.kill(int(Path("ranks").read_text().split()[-1]), signal.SIGKILL)
        self.assertNotEqual(job.returncode, 0)

    def test_a_checkpoint_outlives_a_rank(self) -> None:
        for run, *shard in ["apart"], ["shared", "--shard"]:
            words = ["many.json", "--seed", "2", "--thin", "4", *shard]
            self.kill_a_rank_after_a_checkpoint(run, *words)
            draws = str(load(f"{run}/run.json")["draws"] + 1000)
            shutil.copytree(run, f"{run}.copy")
            resumed = self.sample(2, "logistic", *shard, "--resume", run, "--draws", draws)
            self.assertEqual(load(f"{run}/run.json")["draws"], int(draws))
            if shard:
                fresh = self.sample(1, "logistic", "many.json", "--seed", "3")["b[2]"]
                self.assertLess(abs(resumed["b[2]"]["mean"] - fresh["mean"]), fresh["sd"] / 5)
            else:
                self.sample(1, "logistic", "--resume", f"{run}.copy", "--draws", draws)
                self.assertEqual(files_of(run), files_of(f"{run}.copy"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_data()
        unittest.main()
