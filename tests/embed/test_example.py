#!/usr/bin/env python3
"""Holds the C example to its model's density, and its library to the published interface."""

import math
import re
import subprocess
import sys
import unittest
from pathlib import Path
from statistics import NormalDist

EXAMPLE = Path(sys.argv.pop(1)).resolve()
LIBRARY = EXAMPLE.with_name("libexoplanet.so")
HEADER = Path(__file__).parents[2] / "runtime" / "bsm_fit.h"
RADII = [1.1, 2.4, 1.8, 12.2, 13.5, 11.7, 12.9, 14.1, 2.9, 13.0, 12.4, 11.9]


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def symbols(kind: str) -> set[str]:
    table = output_of("nm", "-Dj", kind, LIBRARY)
    return {name.partition("@")[0] for name in table.split()}


def log_density(small: float, large: float) -> float:
    mixed = [0.4 * NormalDist(small, 1.5).pdf(r) + 0.6 * NormalDist(large, 1.5).pdf(r)
             for r in RADII]
    return sum(map(math.log, mixed + [NormalDist(5, 10).pdf(mu) for mu in (small, large)]))


class Example(unittest.TestCase):
    def test_figures(self) -> None:
        found = [float(line.split()[-1]) for line in output_of(EXAMPLE).splitlines()]
        step = 1e-5
        wanted = [
            log_density(2, 12),
            (log_density(2 + step, 12) - log_density(2 - step, 12)) / (2 * step),
            (log_density(2, 12 + step) - log_density(2, 12 - step)) / (2 * step),
        ]
        for figure, value in zip(found, wanted):
            self.assertAlmostEqual(figure, value, delta=1e-4)
        # The groups are so far apart that each mean has its conjugate posterior.
        means = [
            NormalDist((sum(group) / 2.25 + 0.05) / precision, precision**-0.5)
            for group in ([r for r in RADII if r > 5], [r for r in RADII if r < 5])
            for precision in [len(group) / 2.25 + 0.01]
        ]
        self.assertAlmostEqual(found[3], 1 - (means[0] - means[1]).cdf(10), delta=0.06)

    def test_only_the_interface_is_exported(self) -> None:
        declared = set(re.findall(r"(bsm_fit_\w+)\(", HEADER.read_text()))
        self.assertEqual(symbols("--defined-only"), declared)

    def test_nothing_can_print_or_exit(self) -> None:
        """SuiteSparse's settings hold the address of printf, so that is looked for as a call."""
        if "__asan_init" in symbols("--undefined-only"):
            self.skipTest("ASan lists every table, so the linker keeps the executable's commands")
        code = output_of("objdump", "-d", LIBRARY)
        self.assertIsNone(re.search(r"\t(call|jmp|bl?)\s.*<printf@", code))
        barred = {"exit", "_exit", "stdout", "puts", "signal", "sigaction", "setlocale"}
        self.assertEqual(symbols("--undefined-only") & barred, set())


if __name__ == "__main__":
    unittest.main()
