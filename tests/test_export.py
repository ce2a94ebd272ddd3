#!/usr/bin/env python3
"""Opens each format of `bsmc export` with its real reader: ArviZ, CmdStanPy, and R's posterior,
coda and loo. `./dev readers` installs them and runs this."""

import importlib
import json
import subprocess
import unittest
import warnings
from typing import Any

import numpy as np
from support import InFolder

warnings.simplefilter("ignore")
arviz = importlib.import_module("arviz")
cmdstanpy = importlib.import_module("cmdstanpy")

TOWNS = ["Århus", "=1+1", 'St "Mary", Kent', "007", "O'Neil #2"]
MODEL = """data town[n]: label of towns
data x[n], y[n]
spread ~ HalfNormal(1)
level[t] ~ Normal(0, spread) for t in towns
grid[r, c] ~ Normal(10 * r + c, 1) for r in 0..1, c in 1..3
link[a, b] ~ Normal(0, 1) for a in towns, b in towns
draw ~ Poisson(3)
y[i] ~ StudentT(4, level[town[i]] + x[i], 1) for i in 1..n
"""
FIGURES = {"mean": "mean", "sd": "sd", "mcse_mean": "mcse", "ess_bulk": "ess_bulk"}
FIGURES |= {"ess_tail": "ess_tail", "r_hat": "rhat"}


class Readers(InFolder):
    def setUp(self) -> None:
        super().setUp()
        random = np.random.default_rng(1)
        self.x = random.normal(size=30)
        self.y = self.x + np.arange(30) % 5 / 2 + random.normal(size=30)
        self.y[[3, 7]] = np.nan
        y = [None if np.isnan(value) else value for value in self.y]
        data = {"town": TOWNS * 6, "x": list(self.x), "y": y}
        (self.folder / "d.json").write_text(json.dumps(data))
        (self.folder / "m.bsm").write_text(MODEL)
        self.bsmc("run", "m.bsm", "d.json", "--output", "fit", "--seed", "1", "--draws", "1000")
        self.summary = json.loads(self.bsmc("summary", "fit", "--json"))["variables"]

    def draws(self, name: str) -> Any:
        return np.load(self.folder / "fit" / "draws" / f"{name}.npy")

    def netcdf(self) -> Any:
        self.bsmc("export", "fit", "-o", "fit.nc")
        return arviz.from_netcdf(self.folder / "fit.nc")

    def r_table(self, code: str) -> dict[str, list[float]]:
        """The rows of the matrix that the code makes."""
        show = "cat(paste0(rownames(m), '\\t', apply(m, 1, \\(r) toString(sprintf('%.17g', r)))), "
        script = f"m <- {{{code}}}; {show} sep = '\\n')"
        output = subprocess.check_output(
            ["env", "LC_ALL=C.UTF-8", "Rscript", "-e", script], cwd=self.folder, encoding="utf-8"
        )
        rows = [line.split("\t") for line in output.splitlines()]
        return {name: [float(word) for word in cells.split(",")] for name, cells in rows}

    def assert_summary(self, table: dict[str, list[float]], figures: list[str]) -> None:
        self.assertEqual(set(table), set(self.summary))
        for name, row in table.items():
            expected = [self.summary[name][figure] for figure in figures]
            np.testing.assert_allclose(row, expected, rtol=1e-6, err_msg=name)

    def test_arviz_agrees_with_the_summary(self) -> None:
        fit = self.netcdf()
        table = arviz.summary(fit, round_to="none")[list(FIGURES)]
        # ArviZ puts a space after each comma in a name, and has its own use for the name `draw`.
        names = {name.replace(" ", ""): name for name in self.summary} | {"draw.value": "draw"}
        rows = {names[name.replace(" ", "")]: list(row) for name, row in table.iterrows()}
        self.assert_summary(rows, list(FIGURES.values()))

    def test_netcdf_has_dimensions_labels_statistics_and_data(self) -> None:
        fit = self.netcdf()
        self.assertEqual(fit.posterior["level"].dims, ("chain", "draw", "towns"))
        self.assertEqual(fit.posterior["link"].dims[2:], ("towns", "towns_2"))
        self.assertCountEqual(fit.posterior["towns"].values, TOWNS)
        corner = fit.posterior["grid"].sel(grid_dim_0=0, grid_dim_1=3)
        np.testing.assert_array_equal(corner, self.draws("grid")[:, :, 0, 2])
        self.assertEqual(list(fit.posterior["y_missing"].values), [4, 8])
        steps = np.load(self.folder / "fit" / "sampler.npy")
        self.assertEqual(fit.sample_stats["diverging"].dtype, bool)
        np.testing.assert_array_equal(fit.sample_stats["lp"], steps["log_density"])
        np.testing.assert_array_equal(fit.sample_stats["n_steps"], steps["evaluations"])
        np.testing.assert_array_equal(fit.observed_data["y"], self.y)
        self.assertEqual(list(fit.constant_data["town"].values), TOWNS * 6)

    def test_the_log_likelihood_gives_the_same_score_in_arviz_and_in_loo(self) -> None:
        fit = self.netcdf()
        level = fit.posterior["level"].sel(towns=TOWNS * 6).values
        expected = np.log(3 / 8) - 2.5 * np.log1p((self.y - level - self.x) ** 2 / 4)
        written = fit.log_likelihood["y"].values
        np.testing.assert_allclose(written, expected[:, :, ~np.isnan(self.y)], rtol=1e-12)
        ours = json.loads(self.bsmc("compare", "fit", "--json"))["models"][0]
        self.assertAlmostEqual(arviz.loo(fit, reff=1).elpd_loo, ours["elpd_loo"], 3)
        np.savetxt(self.folder / "ll.txt", written.reshape(-1, 28))
        theirs = self.r_table(
            "l <- loo::loo(as.matrix(read.table('ll.txt')), r_eff = rep(1, 28));"
            "rbind(l$estimates, k = max(l$diagnostics$pareto_k))"
        )
        np.testing.assert_allclose(
            [*theirs["elpd_loo"], theirs["p_loo"][0], theirs["k"][0]],
            [ours[key] for key in ("elpd_loo", "elpd_se", "p_loo", "greatest_pareto_k")],
            rtol=1e-6,
        )

    def test_log_likelihoods_of_any_shape_are_in_their_places(self) -> None:
        (self.folder / "m.bsm").write_text("""data a[n], B[R, C], D[R, C], s
m ~ Normal(0, 1)
a[i] ~ Normal(m, 1) for i in 1..50
a[i] ~ Normal(m, 1) for i in 51..n
B[r, c] ~ Normal(m, 1) for r in 1..R, c in 1..C
D[r, c] ~ Normal(m, 1) for c in 1..C, r in 1..R
s ~ Normal(m, 1)""")
        random = np.random.default_rng(2)
        shapes: dict[str, list[int]] = {"a": [101], "B": [23, 7], "D": [23, 7], "s": []}
        data = {name: random.normal(size=shape) for name, shape in shapes.items()}
        (self.folder / "d.json").write_text(json.dumps({k: v.tolist() for k, v in data.items()}))
        self.bsmc("run", "m.bsm", "d.json", "--output", "fit", "--seed", "1", "--draws", "301")
        written = self.netcdf().log_likelihood
        for name, values in data.items():
            squares = np.subtract.outer(self.draws("m"), values) ** 2
            np.testing.assert_allclose(written[name], -(squares + np.log(2 * np.pi)) / 2, 1e-12)

    def test_arviz_reads_cmdstan_files(self) -> None:
        files = self.bsmc("export", "fit", "-o", "stan.csv", "--format", "cmdstan").split()
        self.assertEqual(files, [f"stan_{chain}.csv" for chain in (1, 2, 3, 4)])
        fit = arviz.from_cmdstan([str(self.folder / name) for name in files])
        for name in ("spread", "level", "grid", "link"):
            np.testing.assert_array_equal(fit.posterior[name], self.draws(name))
        np.testing.assert_array_equal(fit.posterior["y_missing"], self.draws("y"))
        self.assertIn("diverging", fit.sample_stats)

    def test_cmdstanpy_reads_cmdstan_files(self) -> None:
        files = self.bsmc("export", "fit", "-o", "stan.csv", "--format", "cmdstan").split()
        fit = cmdstanpy.from_csv([str(self.folder / name) for name in files])
        expected = self.draws("grid").reshape(-1, 2, 3)
        np.testing.assert_array_equal(fit.stan_variable("grid"), expected)

    def test_posterior_reads_csv(self) -> None:
        self.bsmc("export", "fit", "-o", "fit.csv")
        table = self.r_table(
            "suppressMessages(library(posterior));"
            "d <- as_draws_df(read.csv('fit.csv', check.names = FALSE));"
            "s <- summarise_draws(d, mean, sd, ess_bulk, rhat);"
            "`rownames<-`(sapply(s[-1], as.numeric), s$variable)"
        )
        self.assert_summary(table, ["mean", "sd", "ess_bulk", "rhat"])

    def test_r_reads_the_long_table(self) -> None:
        self.bsmc("export", "fit", "-o", "long.csv", "--format", "long")
        table = self.r_table(
            "d <- subset(read.csv('long.csv', colClasses = c(index1 = 'character')),"
            "variable == 'level'); as.matrix(tapply(d$value, trimws(d$index1), mean))"
        )
        for town in TOWNS:
            self.assertAlmostEqual(table[town][0], self.summary[f"level[{town}]"]["mean"], 9)

    def test_coda_reads_coda(self) -> None:
        self.bsmc("export", "fit", "-o", "CODA.coda")
        table = self.r_table(
            "chains <- coda::read.openbugs(quiet = TRUE); stopifnot(coda::nchain(chains) == 4);"
            "summary(chains)$statistics[, 1:2]"
        )
        self.assert_summary(table, ["mean", "sd"])


if __name__ == "__main__":
    unittest.main()
