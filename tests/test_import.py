#!/usr/bin/env python3
"""Tests `bsmc import`, and `bsmc run` on BUGS models. None of it needs JAGS."""

import json
import unittest
from pathlib import Path
from random import Random
from typing import Any

from bugs.against_jags import HERE, TABLE_DATA, r_dump, table, table_model
from bugs.examples import EXAMPLES
from support import InFolder


class Import(InFolder):
    def given(self, command: str, model: str, data: str, *words: str, status: int = 0) -> str:
        (self.folder / "m.bug").write_text(model)
        (self.folder / "d.R").write_text(data)
        return self.bsmc(command, "m.bug", "d.R", *words, status=status)

    def posterior(self, model: str, data: str, *words: str) -> Any:
        return json.loads(self.given("run", model, data, "--json", "--seed=1", *words))["variables"]

    def assert_mean(self, found: Any, mean: float) -> None:
        self.assertAlmostEqual(found["mean"], mean, delta=4 * (found["mcse"] or 1e-6))

    def test_densities_and_functions_are_those_of_jags(self) -> None:
        found = self.posterior(table_model(), r_dump(TABLE_DATA), "--report", "value")
        for k, (text, value) in enumerate(table().items(), 1):
            mean = found[f"value[{k}]"]["mean"]
            self.assertAlmostEqual(mean, value, delta=abs(value) / 1e5, msg=text)

    def test_every_example_imports(self) -> None:
        for name, make in EXAMPLES.items():
            model = Path(HERE, f"{name}.bug").read_text()
            self.assertIn(" ~ ", self.given("import", model, r_dump(make(Random(1)).data)))

    def test_names_and_comments_are_kept(self) -> None:
        model = ("# Top\nmodel {\n  for (i in 1:N) { y.obs[i] ~ dnorm(in.mean, 2) } # rows\n\n"
                 "  /* vague */ in.mean ~ dunif(0, factor)\n}\n")
        self.assertEqual(
            self.given("import", model, "y.obs <- c(1, 2)\nfactor <- 9\n"),
            "# Top\ndata factor_\ndata y_obs[N]\n\n"
            "y_obs[i] ~ Normal(in_mean, precision = 2) for i in 1..N  # rows\n\n"
            "# vague\nin_mean ~ Uniform(0, factor_)\n")

    def test_censoring_with_names_that_collide(self) -> None:
        model = """model { for (i in 1:3) { c[i] ~ dinterval(t[i], t.max); t[i] ~ dexp(r) }
                           r ~ dgamma(1, t_max) }"""
        data = "t <- c(1, NA, 2)\nc <- c(0, 1, 0)\nt.max <- 3\nt_max <- 2\n"
        self.assert_mean(self.posterior(model, data)["r"], 3 / 8)

    def test_censoring_as_winbugs_writes_it(self) -> None:
        model = "model { for (i in 1:N) { t[i] ~ dexp(r) I(lost[i], ) } r ~ dgamma(1, 1) }"
        data = "list(t = c(1, NA, 2), lost = c(0, 3, 0))"
        self.assert_mean(self.posterior(model, data)["r"], 3 / 7)

    def test_intervals_of_a_value_that_is_not_data(self) -> None:
        model = """model { for (i in 1:N) { c[i] ~ dinterval(t[i], p); t[i] ~ dunif(0, 1) }
                           for (i in 1:N) { d[i] ~ dinterval(u[i], 1); u[i] ~ dexp(r) }
                           r ~ dexp(1) }"""
        data = "c <- c(0, 1)\nd <- c(1, 1)\np <- 0.5\n"
        self.assert_mean(self.posterior(model, data)["r"], 1 / 3)

    def test_shares_that_the_data_give_in_part(self) -> None:
        model = "model { p[2, 1:2] ~ ddirch(c(1, 1)); k ~ dcat(c(0, 1)); y ~ dcat(p[k, ]) }"
        data = "list(y = 1, p = structure(.Data = c(1, 0, NA, NA), .Dim = c(2, 2)))"
        self.assert_mean(self.posterior(model, data)["p[2,1]"], 2 / 3)

    def test_a_model_with_no_names(self) -> None:
        self.assertNotIn("~", self.given("import", "model { }", "y <- 3\n"))

    def test_refusals_give_the_name_and_the_line(self) -> None:
        for line, name in [
            ("x ~ dsample(y, 1)", "dsample"),
            ("x <- cut(m)", "cut"),
            ("x ~ dnorm(0)", "dnorm"),
            ("x ~ dnorm(absent, 1)", "absent"),
            ("y ~ dsum(m, m)", "dsum"),
            ("for (i in 2:y - 1) { x[i] ~ dexp(1) }", "2:y - 1"),
            ("sqrt(x) <- m", "sqrt"),
            ("y <- m", "'y'"),
        ]:
            model = f"model {{\n\n m ~ dexp(1)\n {line}\n}}"
            message = self.given("import", model, "y <- 3\n", status=1)
            self.assertIn("m.bug:4:", message)
            self.assertIn(name, message.splitlines()[0])


if __name__ == "__main__":
    unittest.main()
