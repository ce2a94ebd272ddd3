#!/usr/bin/env python3
"""Each engine and command gives on four threads what it gives on one. `./dev threads` runs this
under ThreadSanitizer."""

import json
import os
import pty
import subprocess
import unittest
from random import Random

from bench import generate
from support import MODELS, InFolder

BENCH = MODELS.parent / "tests" / "bench"
SHORT = ("--draws=200", "--warmup=200")


class Threads(InFolder):
    def build(self, model: object, data: generate.Data) -> None:
        self.bsmc(str(model), "-o", "model")
        (self.folder / "d.json").write_text(json.dumps(data))

    def answer(self, *words: str, errors: int = subprocess.PIPE) -> str:
        done = subprocess.run(["./model", *words, "--json"], cwd=self.folder, encoding="utf-8",
                              stdout=subprocess.PIPE, stderr=errors)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        return done.stdout

    def agree(self, *words: str) -> None:
        with self.subTest(words=words):
            one, four = (self.answer(*words, "--seed=1", f"--threads={count}") for count in (1, 4))
            self.assertEqual(one, four)

    def test_each_engine_and_command(self) -> None:
        self.build(BENCH / "logistic.bsm", generate.logistic(Random(1), rows=400, columns=2))
        self.agree("d.json", "--output=run")
        for method in ("gibbs", "metropolis", "slice", "nuts", "ensemble", "rejection"):
            self.agree("d.json", f"--method={method}", *SHORT)
        self.agree("d.json", "--method=quadrature")
        self.agree("map", "d.json")
        self.agree("evidence", "d.json")
        self.agree("calibrate", "d.json", "--refits=40")
        self.agree("predict", "run")
        self.assertIn("variables", self.answer("--resume=run", "--ess=3000", "--threads=4"))
        for command in ("summary", "report", "export", "compare"):
            self.assertTrue(self.bsmc(command, "run"))

    def test_many_groups(self) -> None:
        data = generate.grouped(Random(1), groups=60, rows=1200, binary=True)
        self.build(BENCH / "multilevel_logistic.bsm", data)
        self.agree("d.json", "--output=run")
        self.agree("evidence", "d.json", "--error=0.2")

    def test_gaussian_blocks(self) -> None:
        self.build(BENCH / "crossed.bsm", generate.crossed(Random(1), levels=100, rows=1000))
        self.agree("d.json", "--ess=200")
        self.agree("d.json", "--method=gibbs", *SHORT)

    def test_a_mixture(self) -> None:
        self.build(BENCH / "mixture.bsm", generate.mixture(Random(1), rows=300))
        self.agree("d.json", *SHORT)

    def test_one_chain_on_many_rows(self) -> None:
        self.build(BENCH / "logistic.bsm", generate.logistic(Random(1), rows=60_000, columns=5))
        self.agree("d.json", "--chains=1", "--draws=50")

    def test_the_line_of_progress(self) -> None:
        self.build(BENCH / "logistic.bsm", generate.logistic(Random(1), rows=400, columns=2))
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.answer("d.json", "--method=slice", "--ess=1e7", "--max-time=2", "--threads=4",
                    errors=terminal)
        self.assertIn(b"\r", os.read(reader, 100))


if __name__ == "__main__":
    unittest.main()
