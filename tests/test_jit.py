#!/usr/bin/env python3
"""test_jit.py BSMC [CLASS]: tests the JIT against the C back end, and its cache."""

import json
import math
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import MODELS, InFolder

COIN = "data heads: int\np ~ Beta(1, 1)\nheads ~ Binomial(8, p)\n"

# Its density has the logic on masks that LLVM's code generator cannot take as clang writes it.
INSPECTIONS = """
data seen[n], gap[n]
data between[n]: bool
k ~ Gamma(3, 2)
life ~ Gamma(3, 1)
seen[i] ~ Weibull(k, life) censored in [seen[i], seen[i] + gap[i]] when between[i] for i in 1..n
"""


class Fixture(InFolder):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "coin.bsm").write_text(COIN)

    def assert_back_ends_agree(self, *files: str) -> None:
        by_c, by_llvm = (
            json.loads(self.bsmc("run", *files, "--json", "--seed=1", "--backend", name))
            for name in ("c", "llvm"))
        self.assertEqual(list(by_c["variables"]), list(by_llvm["variables"]))
        for name, one in by_c["variables"].items():
            other = by_llvm["variables"][name]
            if one.get("mcse") and other.get("mcse"):
                error = math.hypot(one["mcse"], other["mcse"])
            else:
                error = max(one["sd"], other["sd"], 1e-9) / 30
            self.assertAlmostEqual(one["mean"], other["mean"], delta=6 * error, msg=name)

    def assert_example_agrees(self, name: str) -> None:
        data = [MODELS / f"{name}.{suffix}" for suffix in ("csv", "json")]
        with self.subTest(name):
            self.assert_back_ends_agree(str(MODELS / f"{name}.bsm"),
                                        *(str(file) for file in data if file.exists()))


class Jit(Fixture):
    def mean_of_p(self, *words: str, **environment: str) -> float:
        output = self.bsmc("run", "coin.bsm", "--set", "heads=2", "--json", *words, status=0,
                           PATH="", CC="no-such-cc", **environment)
        return float(json.loads(output)["variables"]["p"]["mean"])

    def files(self) -> dict[str, int]:
        return {file.name: file.stat().st_ino for file in self.cache.iterdir()}

    def test_an_example(self) -> None:
        self.assert_example_agrees("exoplanet")

    def test_nested_masks(self) -> None:
        (self.folder / "m.bsm").write_text(INSPECTIONS)
        (self.folder / "d.csv").write_text("seen,gap,between\n2,0,0\n1,2,1\n4,1,1\n0.5,0,0\n")
        self.assert_back_ends_agree("m.bsm", "d.csv")

    def test_overlapping_runs_share_the_cache(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            for mean in pool.map(lambda _: self.mean_of_p(), range(4)):
                self.assertAlmostEqual(mean, 3 / 10)
        files = self.files()
        self.assertEqual(len({name.split(".")[0] for name in files}), 1)
        self.assertAlmostEqual(self.mean_of_p("--backend=llvm"), 3 / 10)
        self.assertEqual(self.files(), files)

    def test_a_later_run_adds_the_kernels_that_it_needs(self) -> None:
        self.mean_of_p()
        before = self.files()
        self.assertAlmostEqual(self.mean_of_p("--method=nuts", "--seed=1"), 3 / 10, delta=0.03)
        self.assertLess(before.items(), self.files().items())

    def test_damaged_parts_are_made_again(self) -> None:
        self.mean_of_p()
        for keep in (0, 100):
            for file in self.cache.iterdir():
                file.write_bytes(file.read_bytes()[:keep])
            self.assertAlmostEqual(self.mean_of_p(), 3 / 10)

    def test_no_cache(self) -> None:
        self.assertAlmostEqual(self.mean_of_p(XDG_CACHE_HOME="coin.bsm/cache"), 3 / 10)

    def test_a_changed_include_is_compiled_again(self) -> None:
        (self.folder / "coin.bsm").write_text('include "size.bsm"\n' + COIN.replace("8", "f(4)"))
        for factor in (2, 3):
            (self.folder / "size.bsm").write_text(f"fn f(k) = {factor} * k\n")
            self.assertAlmostEqual(self.mean_of_p(), 3 / (4 * factor + 2))

    def test_failed_checks_read_the_same(self) -> None:
        words = ["run", "coin.bsm", "--set", "heads=9", "--backend"]
        message = self.bsmc(*words, "llvm", status=1)
        self.assertEqual(message, self.bsmc(*words, "c", status=1))
        self.assertIn("9", message)

    def test_threads_and_the_cache_change_no_draw(self) -> None:
        words = ["run", str(MODELS / "exoplanet.bsm"), str(MODELS / "exoplanet.csv"),
                 "--seed=1", "--method=gibbs"]
        self.assertEqual(self.bsmc(*words, "--threads=4"), self.bsmc(*words, "--threads=1"))

    def test_only_a_run_loads_llvm(self) -> None:
        (self.folder / "coin.bsm").write_text("p ~")
        for words, loads in [(["coin.bsm", "--check"], False), (["run", "coin.bsm"], True)]:
            self.assertEqual("bsm_jit.so" in self.bsmc(*words, status=1, LD_DEBUG="files"), loads)


class Examples(Fixture):
    def test_every_example(self) -> None:
        for model in sorted(MODELS.glob("*.bsm")):
            self.assert_example_agrees(model.stem)


if __name__ == "__main__":
    unittest.main()
