#!/usr/bin/env python3
"""Tests query, estimate, compare and export. Figures are checked against closed forms, or against
the same sums made here from the run's own draws."""

import csv
import io
import json
import statistics
import unittest
from collections.abc import Callable, Sequence
from math import comb, exp, lgamma, log, pi, prod, sqrt
from typing import Any

from support import InFolder

Draw = dict[str, float]


def normal(x: float, mean: float, sd: float) -> float:
    return exp(-(((x - mean) / sd) ** 2) / 2) / sd / sqrt(2 * pi)


def poisson(count: int, rate: float) -> float:
    return exp(count * log(rate) - rate - lgamma(count + 1))


class WithRuns(InFolder):
    def fit(self, name: str, model: str, data: dict[str, Any], *options: str) -> None:
        (self.folder / "m.bsm").write_text(model)
        (self.folder / "d.json").write_text(json.dumps(data))
        self.bsmc("run", "m.bsm", "d.json", "--output", name, "--seed", "1", *options)

    def answer(self, *words: str) -> Any:
        return json.loads(self.bsmc(*words, "--json"))

    def draws(self, run: str) -> list[Draw]:
        rows = csv.DictReader(io.StringIO(self.bsmc("export", run)))
        return [{name: float(text) for name, text in row.items()} for row in rows]


class OneRun(WithRuns):
    MODEL = """data shop[n]: label of shops
        data sold[n]: int
        data price[n]
        rate[s] ~ Gamma(2, 1) for s in shops
        sold[i] ~ Poisson(rate[shop[i]]) for i in 1..n
        pick ~ Categorical([0.2, 0.35, 0.45])
        side ~ Bernoulli(if pick == 3 then 0.5 else 0.05)
        stock[0] = 10
        stock[t] = stock[t - 1] / 2 + rate[shop[t]] for t in 1..n
        report total = sum(rate)"""
    DATA = {"shop": ["a", "=b", "a", "c"], "sold": [3, 0, None, 9], "price": [2, 1, 2, 5]}

    def test_everything_about_one_run(self) -> None:
        self.fit("fit", self.MODEL, self.DATA, "--draws", "2251")
        self.all = self.draws("fit")
        for check in (self.queries, self.wrong_queries, self.guesses, self.wrong_losses):
            with self.subTest(check.__name__):
                check()
        self.exports()
        self.fit("few", self.MODEL, self.DATA, "--keep", "total")
        self.assertIn("value", self.bsmc("query", "few", "total > 9"))
        self.assertIn("--keep total,rate", self.bsmc("query", "few", "max(rate)", status=1))

    def queries(self) -> None:
        def rates(d: Draw) -> list[float]:
            return [d["rate[a]"], d["rate[=b]"], d["rate[a]"], d["rate[c]"]]

        cases: dict[str, Callable[[Draw], float]] = {
            'rate["a"] > 2 or not side': lambda d: d["rate[a]"] > 2 or not d["side"],
            "-max(rate) / min(rate)^1.5": lambda d: -max(rates(d)) / sqrt(min(rates(d)) ** 3),
            "rate[shop[pick]] * price[pick]": lambda d: (
                rates(d)[int(d["pick"]) - 1] * [2, 1, 2][int(d["pick"]) - 1]
            ),
            "sum(rate[shop[i]] for i in 1..pick)": lambda d: sum(rates(d)[: int(d["pick"])]),
            "stock[2]": lambda d: (5 + d["rate[a]"]) / 2 + d["rate[=b]"],
            "sum(sold)": lambda d: 12 + d["sold[3]"],
            "mean(price)": lambda d: 2.5,
        }
        for text, function in cases.items():
            value = self.answer("query", "fit", text)["variables"]["value"]
            expected = [float(function(draw)) for draw in self.all]
            self.assertAlmostEqual(value["mean"], statistics.fmean(expected), 9, text)
            self.assertAlmostEqual(value["sd"], statistics.stdev(expected), 9, text)
            self.assertAlmostEqual(value["q50"], statistics.median(expected), 9, text)
        shares = self.answer("query", "fit", "rate / sum(rate)")["variables"]
        self.assertCountEqual(shares, ["value[a]", "value[=b]", "value[c]"])
        expected = [draw["rate[c]"] / draw["total"] for draw in self.all]
        self.assertAlmostEqual(shares["value[c]"]["mean"], statistics.fmean(expected), 9)

    def wrong_queries(self) -> None:
        for text, message in {
            "rat": "'rate'",
            "total >": "query:1:",
            "price[5] > total": "is 5, which is not in 1..4",
            "price[pick + 2] > 0": "is 5, which is not in 1..4",
            'rate["z"]': '"z" is not one of the shops',
            "log(total - 9)": "not a number",
            "sum(price * rate)": "query:1:",
        }.items():
            self.assertIn(message, self.bsmc("query", "fit", text, status=1))
        self.assertIn("quotes", self.bsmc("query", "fit", "total", ">", "1", status=2))

    def guess(self, subjects: str, loss: str) -> Any:
        return self.answer("estimate", "fit", subjects, "--loss", loss)["guess"]

    def guesses(self) -> None:
        totals = sorted(draw["total"] for draw in self.all)
        mean = statistics.fmean(totals)
        for scale in (1, 1e-12, -1e12):
            found = self.guess("total", f"({scale} * total - guess)^2")
            self.assertAlmostEqual(found / scale, mean, 4)
        found = self.guess("total", "max(9 * (total - guess), guess - total)")
        self.assertAlmostEqual(found, totals[len(totals) * 9 // 10], 5)
        window = self.answer("estimate", "fit", "total", "--loss", "abs(total - guess) > 1")
        missed = statistics.fmean(abs(total - window["guess"]) > 1 for total in totals)
        self.assertAlmostEqual(window["expected_loss"], missed)
        for other in range(4, 16):
            self.assertLessEqual(missed, statistics.fmean(abs(t - other) > 1 for t in totals))
        self.assertEqual(self.guess("pick", "pick != guess"), 3)
        self.assertEqual(self.guess("pick,side", "pick != guess[1] or side != guess[2]"), [2, 0])
        each = self.answer("estimate", "fit", "rate", "--loss", "mean((rate - guess)^2)")
        for name, found in zip(each["names"], each["guess"]):
            self.assertAlmostEqual(found, statistics.fmean(draw[name] for draw in self.all), 4)
        ridge = "(total - guess[1])^2 + (pick - guess[2])^2 + 100 * abs(guess[1] - guess[2])"
        middle = (mean + statistics.fmean(draw["pick"] for draw in self.all)) / 2
        for found in self.guess("total,pick", ridge):
            self.assertAlmostEqual(found, middle, 3)

    def wrong_losses(self) -> None:
        for subjects, loss, message in [
            ("total", "total^2", "must depend on `guess`"),
            ("total", "-(total - guess)^2", "falls for ever"),
            ("rate", "(rate - guess)^2", "sum("),
            ("total,pick", "abs(total - guess[3])", "1..2"),
            ("total", "log(-total) + guess", "not a number"),
        ]:
            said = self.bsmc("estimate", "fit", subjects, "--loss", loss, status=1)
            self.assertIn(message, said)

    def exports(self) -> None:
        rows = list(csv.DictReader(io.StringIO(self.bsmc("export", "fit", "--format", "long"))))
        self.assertEqual({row["index1"] for row in rows}, {"a", " =b", "c", "3", ""})
        self.assertEqual(
            [float(row["value"]) for row in rows if row["index1"] == "c"],
            [draw["rate[c]"] for draw in self.all],
        )
        self.bsmc("export", "fit", "-o", "fit.nc")
        self.assertEqual((self.folder / "fit.nc").read_bytes()[1:4], b"HDF")
        for path in ("no/fit.nc", "no/fit.csv", "no/fit.coda"):
            self.assertIn("no/fit", self.bsmc("export", "fit", "-o", path, status=1))
        said = self.bsmc("export", "fit", "-o", "/dev/full", "--format", "csv", status=1)
        self.assertIn("No space", said)
        self.assertIn("--format", self.bsmc("export", "fit", "-o", "fit.xls", status=2))


class Comparing(WithRuns):
    def test_evidence_and_score_match_closed_forms(self) -> None:
        model = "data y[n]: int\nrate ~ Gamma(2, 1)\ny[i] ~ Poisson(rate) for i in 1..n"
        y = [3, 1, 4, 2, 0, 5, 2, 3]

        def log_evidence(counts: list[int]) -> float:
            shape = 2 + sum(counts)
            return lgamma(shape) - shape * log(1 + len(counts)) - sum(lgamma(k + 1) for k in counts)

        self.fit("free", model, {"y": y}, "--draws", "5000")
        self.fit("held", model, {"y": y}, "--fix", "rate=2")
        free, held = self.answer("compare", "free", "held", "--prior", "1,3")["models"]
        scores = [log_evidence(y) - log_evidence(y[:k] + y[k + 1:]) for k in range(8)]
        fixed = [log(poisson(count, 2)) for count in y]
        self.assertAlmostEqual(free["log_evidence"], log_evidence(y), 6)
        self.assertAlmostEqual(held["log_evidence"], sum(fixed), 6)
        odds = exp(log_evidence(y) - sum(fixed)) / 3
        self.assertAlmostEqual(free["probability"], odds / (1 + odds), 6)
        self.assertAlmostEqual(free["elpd_loo"], sum(scores), delta=0.04)
        self.assertAlmostEqual(held["elpd_loo"], sum(fixed), 9)
        self.assertAlmostEqual(held["elpd_se"], sqrt(8) * statistics.stdev(fixed), 9)
        error = sqrt(8) * statistics.stdev(a - b for a, b in zip(scores, fixed))
        self.assertAlmostEqual(free["elpd_diff_se"] + held["elpd_diff_se"], error, delta=0.03)
        self.assertIn("Bayes factor", self.bsmc("compare", "free", "held"))

        self.fit("other", model, {"y": y[:-1] + [40]})
        self.assertGreater(self.answer("compare", "other")["models"][0]["greatest_pareto_k"], 0.7)
        self.assertIn("same values", self.bsmc("compare", "free", "other", status=1))
        self.fit("prior", model, {"y": y}, "--prior-only")
        self.assertIn("--prior-only", self.bsmc("compare", "free", "prior", status=1))
        self.assertIn("2 runs", self.bsmc("compare", "free", "held", "--prior", "1", status=2))

    def assert_score(self, model: str, data: dict[str, Any], densities: Sequence[float]) -> None:
        """With no shared unknowns, every draw gives each exact leave-one-out density. The
        improper prior leaves no evidence to wait for."""
        spare = "\ndata extra\nfree ~ Flat()\nfactor -(free - extra)^2"
        self.fit("fit", model + spare, data | {"extra": 0}, "--ess", "400")
        found = self.answer("compare", "fit")["models"][0]
        self.assertIsNone(found["log_evidence"])
        self.assertEqual(found["points"], len(densities))
        self.assertAlmostEqual(found["elpd_loo"], sum(map(log, densities)), delta=2e-4)

    def test_continuous_unknowns_of_one_row_are_integrated_out(self) -> None:
        model = """data y[n]: int
            data v[n]
            for i in 1..n {
              a[i] ~ Gamma(3, 2)
              y[i] ~ Poisson(a[i])
              b[i] ~ LogNormal(1, 2)
              y2[i] ~ Poisson(b[i])
              c[i] ~ Beta(2, 3)
              y3[i] ~ Binomial(40, c[i])
              d[i] ~ Normal(0, 2)
              v[i] ~ Normal(d[i], 1)
              v2[i] ~ Normal(d[i], 1)
            }
            data y2[n]: int
            data y3[n]: int
            data v2[n]"""
        y, v, v2 = [0, 3, 30], [0.5, -2, 4], [1.0, 0, 3]
        grid = [k / 200 for k in range(-4000, 2400)]
        densities = [comb(k + 2, 2) * (2 / 3) ** 3 / 3**k for k in y]
        densities += [sum(normal(u, 1, 2) * poisson(k, exp(u)) for u in grid) / 200 for k in y]
        densities += [comb(k + 1, 1) * comb(42 - k, 2) / comb(44, 4) for k in y]
        densities += [normal(a, 0.8 * b, sqrt(1.8)) for a, b in zip(v + v2, v2 + v)]
        self.assert_score(model, {"y": y, "y2": y, "y3": y, "v": v, "v2": v2}, densities)

    def test_discrete_unknowns_are_summed_out(self) -> None:
        model = """data y[n], w[T]
            data seen[S, V]: bool
            z[i] ~ Bernoulli(0.3) for i in 1..n
            y[i] ~ Normal(3 * z[i], 1) for i in 1..n
            state[1] ~ Bernoulli(0.5)
            state[t] ~ Bernoulli(0.2 + 0.7 * state[t - 1]) for t in 2..T
            w[t] ~ Normal(2 * state[t], 1) for t in 1..T
            there[s] ~ Bernoulli(0.6) for s in 1..S
            seen[s, v] ~ Bernoulli(0.4 * there[s]) for s in 1..S, v in 1..V"""
        y, w, seen = [k / 50 - 1 for k in range(250)], [0.1, 2.5, 1, -1], [[0, 0, 1], [0, 0, 0]]

        def chain(skipped: int) -> float:
            weights = [0.5, 0.5]
            for t, value in enumerate(w):
                a, b = (weights[s] * (t == skipped or normal(value, 2 * s, 1)) for s in (0, 1))
                weights = [0.8 * a + 0.1 * b, 0.2 * a + 0.9 * b]
            return sum(weights)

        def site(visits: list[int]) -> float:
            return 0.6 * prod(0.4 if v else 0.6 for v in visits) + 0.4 * (not any(visits))

        densities = [0.7 * normal(value, 0, 1) + 0.3 * normal(value, 3, 1) for value in y]
        densities += [chain(-1) / chain(t) for t in range(4)]
        densities += [site(row) / site(row[:v] + row[v + 1:]) for row in seen for v in range(3)]
        self.assert_score(model, {"y": y, "w": w, "seen": seen}, densities)

    def test_vectors_censoring_truncation_and_densities(self) -> None:
        model = """data pair[n, 2], t[m], limit[m], u[2]
            pair[i] ~ MvNormal([0, 0], [[1 + 0 * free^2, 0], [0, 4]]) for i in 1..n
            t[j] ~ Exponential(0.5) censored in [limit[j], inf] when missing(t[j]) for j in 1..m
            u[1] ~ Normal(0, 1) in [0, inf]
            u[2] ~ Density(u[2]^2) in [0, 3]"""
        data = {"pair": [[1, 2], [0, -1]], "t": [1, None], "limit": [3, 3], "u": [0.5, 2]}
        densities = [normal(1, 0, 1) * normal(2, 0, 2), normal(0, 0, 1) * normal(-1, 0, 2)]
        densities += [0.5 * exp(-0.5), exp(-1.5), 2 * normal(0.5, 0, 1), 4 / 9]
        self.assert_score(model, data, densities)


if __name__ == "__main__":
    unittest.main()
