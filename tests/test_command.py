#!/usr/bin/env python3
"""Tests the bsmc command itself: its options, its statuses, and the cache of `bsmc run`."""

import json
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import InFolder

COIN = "data heads: int\np ~ Beta(1, 1)\nheads ~ Binomial(8, p)\n"


class Command(InFolder):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "coin.bsm").write_text(COIN)

    def mean_of_p(self, **environment: str) -> float:
        words = ["run", "coin.bsm", "--set", "heads=2", "--json", "--backend", "c"]
        output = self.bsmc(*words, status=0, **environment)
        return float(json.loads(output)["variables"]["p"]["mean"])

    def test_wrong_usage(self) -> None:
        self.assertIn("no model", self.bsmc(status=2))
        self.assertIn("--explain", self.bsmc("coin.bsm", "--explian", status=2))
        self.assertIn("'run'", self.bsmc("rnu", "coin.bsm", status=2))
        self.assertIn("bsmc run coin.bsm d.csv", self.bsmc("coin.bsm", "d.csv", status=2))
        self.assertIn("only one", self.bsmc("coin.bsm", "--check", "--emit-c", status=2))
        self.assertIn("backend", self.bsmc("run", "coin.bsm", "--backend=gpu", status=2))

    def test_help_and_version(self) -> None:
        self.assertIn("--emit-c", self.bsmc("--help"))
        self.assertRegex(self.bsmc("--version"), r"^bsmc \d+\.\d+")

    def test_faults_name_their_cause(self) -> None:
        self.assertIn("absent.bsm", self.bsmc("absent.bsm", "--check", status=1))
        self.assertIn("no/coin", self.bsmc("coin.bsm", "-o", "no/coin", status=1))
        self.assertIn("no-such-cc", self.bsmc("coin.bsm", status=1, CC="no-such-cc"))
        self.assertIn("'false'", self.bsmc("run", "coin.bsm", "--backend=c", status=1, CC="false"))
        self.assertEqual(list(self.cache.iterdir()), [])

    def test_the_model_is_never_overwritten(self) -> None:
        self.bsmc("coin.bsm", "--emit-c", "-o", "./coin.bsm", status=2)
        self.assertEqual((self.folder / "coin.bsm").read_text(), COIN)

    def test_generated_c_does_not_depend_on_the_path(self) -> None:
        self.bsmc(str(self.folder / "coin.bsm"), "--emit-c", "-o", "coin.c")
        self.assertEqual((self.folder / "coin.c").read_text(), self.bsmc("coin.bsm", "--emit-c"))

    def test_generated_c_says_where_the_density_comes_from(self) -> None:
        model = "data y[n]\nmu ~ Cauchy(0, 1)\ny[i] ~ StudentT(4, mu, 1) for i in 1..n\n"
        (self.folder / "robust.bsm").write_text(model)
        source = self.bsmc("robust.bsm", "--emit-c")
        density = source.partition(" log_density(")[2].partition("\n}\n")[0]
        self.assertIn("/* Line 2: mu ~ Cauchy(0, 1) */", density)
        self.assertRegex(density, r"(?s)Line 3: y\[i\] ~ StudentT.*\bresidual =")
        self.assertLess(source.index(" log_density("), source.index(" prepare("))

    def test_portable_executable(self) -> None:
        self.bsmc("coin.bsm", "--portable", "-o", "my coin")
        output = subprocess.check_output([self.folder / "my coin", "--set", "heads=2", "--json"])
        self.assertAlmostEqual(json.loads(output)["variables"]["p"]["mean"], 3 / 10)

    def test_overlapping_runs_leave_one_entry_that_is_reused(self) -> None:
        with ThreadPoolExecutor() as pool:
            for mean in pool.map(lambda _: self.mean_of_p(), range(2)):
                self.assertAlmostEqual(mean, 3 / 10)
        self.assertEqual(len(list(self.cache.iterdir())), 1)
        self.assertAlmostEqual(self.mean_of_p(PATH=""), 3 / 10)

    def test_a_changed_include_is_compiled_again(self) -> None:
        model = 'include "size.bsm"\n' + COIN.replace("8", "trials(4)")
        (self.folder / "coin.bsm").write_text(model)
        for factor in (2, 3):
            (self.folder / "size.bsm").write_text(f"fn trials(k) = {factor} * k\n")
            self.assertAlmostEqual(self.mean_of_p(), 3 / (4 * factor + 2))

    def test_run_needs_no_cache(self) -> None:
        self.assertAlmostEqual(self.mean_of_p(XDG_CACHE_HOME="coin.bsm/cache"), 3 / 10)


if __name__ == "__main__":
    unittest.main()
