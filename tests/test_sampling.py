#!/usr/bin/env python3
"""Tests a compiled model's `sample` command: its options, its output, saving and resuming."""

import contextlib
import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any, ClassVar

from support import BSMC

FIXTURE = Path(__file__).parent / "fixtures" / "run-version-1"

MODELS = {
    "apart": "u ~ Gamma(2, 1); factor -u; z ~ Gamma(2, 2)",
    "robust": """
        data y[n]
        mu ~ Normal(0, 5)
        y[i] ~ StudentT(4, mu, 1) for i in 1..n
        next ~ Normal(mu, 1)
        twice = 2 * mu
        report residual[i] = mu - i for i in 1..n
    """,
    "closed": """
        data wins[n], games[n]: int
        p[i] ~ Beta(2, 2) for i in 1..n
        wins[i] ~ Binomial(games[i], p[i]) for i in 1..n
        report odd = log(p[1] - 0.7)
    """,
    "known": """
        data y = 1
        y ~ Normal(0, 1)
        report twice = 2 * y
    """,
}
DATA = {
    "few.json": {"y": [2.1, 3.4, None, 9.5, 1.7]},
    "many.json": {"y": [k % 7 for k in range(300)]},
    "large.json": {"y": [k / 5000 for k in range(5000)]},
    "games.json": {"wins": [8] * 20, "games": [10] * 20},
}


class Sampling(unittest.TestCase):
    folder: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        for name, text in MODELS.items():
            (cls.folder / f"{name}.bsm").write_text(text)
            subprocess.run([BSMC, f"{name}.bsm", "-o", name], cwd=cls.folder, check=True)
        for name, data in DATA.items():
            (cls.folder / name).write_text(json.dumps(data))

    def tearDown(self) -> None:
        for run in self.folder.iterdir():
            if run.is_dir():
                shutil.rmtree(run)

    def start(self, line: str, **settings: Any) -> "subprocess.Popen[str]":
        program, *words = line.split()
        command = [BSMC if program == "bsmc" else f"./{program}", *words]
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
        process = subprocess.Popen(command, cwd=self.folder, encoding="utf-8", **settings)
        self.addCleanup(process.kill)
        return process

    def call(self, line: str, status: int = 0, **settings: Any) -> tuple[str, str]:
        process = self.start(line, **settings)
        output, messages = process.communicate()
        self.assertEqual(process.returncode, status, messages)
        return output, messages

    def result(self, line: str, status: int = 0) -> Any:
        return json.loads(self.call(f"{line} --json", status)[0])

    def files(self, run: str) -> dict[str, bytes]:
        folder = self.folder / run
        return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.*")}

    def assert_same_runs(self, first: str, second: str) -> None:
        one, other = self.files(first), self.files(second)
        self.assertEqual(one.keys(), other.keys())
        self.assertEqual([name for name in one if one[name] != other[name]], [])

    def start_endless_run(self, run: str, draws: int = 0) -> "subprocess.Popen[str]":
        """It returns once there is a checkpoint with more than so many draws."""
        process = self.start(f"robust many.json --draws 100000000 --thin 20 --seed 1 -o {run}")
        while True:
            self.assertIsNone(process.poll())
            with contextlib.suppress(FileNotFoundError):
                if json.loads((self.folder / run / "run.json").read_bytes())["draws"] > draws:
                    return process
            time.sleep(0.05)

    def test_wrong_usage(self) -> None:
        for words, advice in [
            ("--chians 2", "did you mean '--chains'"),
            ("-seed 2", "did you mean '--seed'"),
            ("--method gibs", "did you mean 'gibbs'"),
            ("--keep mew,nxt", "mew"),
            ("--keep nxt", "did you mean 'next'"),
            ("--chains 0", "from 1 to"),
            ("--draws 2.5", "whole number"),
            ("--ess nan", "above 0"),
            ("--ess 10 --draws 10", "one of them"),
            ("--output --json", "--output needs a value"),
            ("--json=1", "takes no value"),
            ("--set y", "NAME=VALUE"),
        ]:
            with self.subTest(words):
                self.assertIn(advice, self.call(f"robust few.json {words}", 2)[1])
        self.assertIn("did you mean 'sample'", self.call("robust smaple few.json", 2)[1])

    def test_help_lists_the_inputs(self) -> None:
        self.assertRegex(self.call("closed --help")[0], r"wins\[n\] +int, observed")
        self.assertRegex(self.call("known sample -h")[0], r"y +real, observed; by default 1")

    def test_a_run_meets_its_goal(self) -> None:
        variables = self.result("robust few.json --ess 3000 --seed 1")["variables"]
        residuals = {f"residual[{i}]" for i in range(1, 6)}
        self.assertEqual(set(variables), {"mu", "next", "y[3]", *residuals})
        for figures in variables.values():
            self.assertGreaterEqual(min(figures["ess_bulk"], figures["ess_tail"]), 3000)
            self.assertLessEqual(figures["rhat"], 1.01)

    def test_keep_chooses_what_is_computed(self) -> None:
        variables = self.result("robust few.json --keep twice,mu --seed 1")["variables"]
        self.assertEqual(set(variables), {"mu", "twice"})
        self.assertAlmostEqual(variables["twice"]["q50"], 2 * variables["mu"]["q50"])

    def test_a_large_array_gets_a_running_mean(self) -> None:
        variables = self.result("robust many.json --seed 1 -o fit")["variables"]
        self.assertAlmostEqual(variables["residual[300]"]["mean"], variables["mu"]["mean"] - 300)
        self.assertAlmostEqual(variables["residual[300]"]["sd"], variables["mu"]["sd"])
        self.assertIsNone(variables["residual[300]"]["q50"])
        self.assertNotIn("draws/residual.npy", self.files("fit"))

    def test_a_closed_posterior_is_exact(self) -> None:
        output, messages = self.call("closed games.json --seed 1")
        self.assertIn("p[6] ~ Beta(10, 4)\n... 12 more\np[19] ~ Beta(10, 4)", output)
        self.assertIn("odd (line 5) is not a finite number", messages)
        variables = self.result("closed games.json --draws 3")["variables"]
        self.assertAlmostEqual(variables["p[20]"]["mean"], 10 / 14, 12)
        self.assertAlmostEqual(variables["p[20]"]["sd"], (40 / 14**2 / 15) ** 0.5, 12)
        self.assertNotIn("Beta(10", self.call("closed games.json --prior-only --seed 1")[0])

    def test_a_model_with_no_unknowns_runs(self) -> None:
        self.assertEqual(self.result("known -o fit")["variables"]["twice"]["mean"], 2)

    def test_doubtful_runs_say_so(self) -> None:
        short = "robust few.json --draws 10 --method metropolis --seed 1 -o fit"
        self.assertIn("have not converged for", self.call(short, 3)[1])
        self.assertIn("have not converged for", self.call("bsmc summary fit")[1])

    def test_threads_do_not_change_the_run(self) -> None:
        seed = self.result("robust many.json --keep mu,residual --threads 1 -o one")["seed"]
        self.call(f"robust many.json --keep mu,residual --threads 3 --seed {seed} -o three")
        self.assert_same_runs("one", "three")

    def test_threads_do_not_change_a_lone_chain(self) -> None:
        line = "robust large.json --keep mu --chains 1 --draws 500 --seed 1"
        self.call(f"{line} --threads 1 -o one")
        self.call(f"{line} --threads 4 -o four")
        self.assert_same_runs("one", "four")

    def test_no_two_chains_share_a_stream(self) -> None:
        self.call("apart --draws 50 --seed 1 -o run")
        files = self.files("run")
        numbers = b"".join(files[f"draws/{name}.npy"][-8 * 200:] for name in "uz")
        self.assertEqual(len(set(memoryview(numbers).cast("d"))), 400)

    def test_summary_repeats_the_run(self) -> None:
        for line in ["robust many.json", "closed games.json --json", "closed games.json"]:
            printed = self.call(f"{line} --seed 1 -o fit")
            self.assertEqual(self.call("bsmc summary fit " + " ".join(line.split()[2:])), printed)

    def test_a_run_of_format_version_1_is_read(self) -> None:
        shutil.copytree(FIXTURE, self.folder / "old")
        saved = json.loads((FIXTURE / "run.json").read_text(encoding="utf-8"))["variables"]
        variables = self.result("bsmc summary old")["variables"]
        self.assertEqual(list(variables), list(saved))
        for name, figures in saved.items():
            for key, value in figures.items():
                self.assertAlmostEqual(variables[name][key], value, msg=f"{name} {key}")

    def test_resume_refuses_what_would_change_the_run(self) -> None:
        self.call("robust few.json --seed 1 -o fit")
        before = self.files("fit")
        self.assertIn("many.json", self.call("robust many.json --resume fit", 1)[1])
        self.assertIn("--seed", self.call("robust --resume fit --seed 2", 2)[1])
        self.assertIn("another model", self.call("known --resume fit", 1)[1])
        self.call("robust few.json --seed 1 --resume fit")
        self.assertEqual(self.files("fit"), before)
        self.assertGreater(
            self.result("robust --resume fit --ess 9000")["diagnostics"]["least_ess"], 9000
        )
        (self.folder / "fit" / "resume.bin").write_bytes(before["resume.bin"])
        self.assertIn("damaged", self.call("robust --resume fit", 1)[1])

    def test_resume_refuses_chains_from_another_warm_up(self) -> None:
        self.call("robust few.json --method nuts --warmup 100 --draws 500 --seed 1 -o fit")
        record = self.folder / "fit" / "run.json"
        record.write_bytes(record.read_bytes().replace(b'"warmup": 100', b'"warmup": 101'))
        before = self.files("fit")
        self.assertIn("another way", self.call("robust --resume fit --draws 600", 1)[1])
        self.assertEqual(self.files("fit"), before)

    def test_a_false_start_is_discarded_or_distrusted(self) -> None:
        line = "robust many.json --keep mu --method metropolis --warmup 0 --init mu=30 --seed 1"
        # Quadrature gives this sd. The way in from 30 would make it several times as large.
        self.assertAlmostEqual(
            self.result(f"{line} --draws 2000")["variables"]["mu"]["sd"], 0.1038, delta=0.01
        )
        messages = self.call(f"{line} --draws 20000000 --max-time 1", 3)[1]
        self.assertIn("warm-up ended too soon", messages)

    def test_a_resumed_run_has_no_more_false_starts_than_an_unbroken_one(self) -> None:
        line = "robust many.json --keep mu --method metropolis --warmup 0 --init mu=1000 --seed 1"
        self.assertIn("warm-up ended too soon", self.call(f"{line} --draws 200 -o fit", 3)[1])
        self.call("robust --resume fit -o again", 3)
        self.assertTrue(self.files("fit")["draws/mu.npy"] == self.files("again")["draws/mu.npy"])

    def sample_in_two_attempts(self) -> Any:
        """Both diverge often, and both make false starts."""
        line = "robust many.json --keep mu --method nuts --warmup 0 --init mu=300 --seed 1"
        result = self.result(f"{line} --draws 100 -o fit", 3)
        self.assertEqual(result["sampler"]["attempt"], 1)
        return result

    def test_only_kept_draws_count_as_divergent(self) -> None:
        result = self.sample_in_two_attempts()
        # Each of the 400 steps takes 16 bytes, of which the last is that flag.
        flags = self.files("fit")["sampler.npy"][::-16][:400]
        self.assertGreater(sum(flags), 0)
        self.assertEqual(result["sampler"]["divergences"], sum(flags))

    def test_resume_checks_the_latest_warm_up_too(self) -> None:
        self.sample_in_two_attempts()
        self.call("robust --resume fit -o again", 3)
        record = self.folder / "fit" / "run.json"
        record.write_bytes(record.read_bytes().replace(b'"attempt": 1', b'"attempt": 0'))
        self.assertIn("another way", self.call("robust --resume fit", 1)[1])

    def test_a_killed_run_resumes_to_the_draws_of_an_interrupted_one(self) -> None:
        killed = self.start_endless_run("fit")
        killed.kill()
        killed.communicate()
        saved = self.result("bsmc summary fit")
        self.assertEqual(saved["diagnostics"]["ending"], "running")

        unbroken = self.start_endless_run("whole", saved["draws"])
        unbroken.send_signal(signal.SIGINT)
        output, messages = unbroken.communicate()
        self.assertEqual(unbroken.returncode, 130)
        self.assertIn("interrupted", messages)
        self.assertEqual(self.call("bsmc summary whole")[0], output)

        whole = self.result("bsmc summary whole")
        resumed = self.result(f"robust --resume fit --draws {whole['draws']}")
        self.assertTrue(resumed["variables"] == whole["variables"])
        for name in ["draws/mu.npy", "draws/next.npy", "sampler.npy"]:
            self.assertTrue(self.files("fit")[name] == self.files("whole")[name], name)

    def test_a_terminal_is_shown_progress_until_time_runs_out(self) -> None:
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        line = "robust few.json --ess 1e9 --thin 200 --max-time 2 --seed 1 --json"
        process = self.start(line, stderr=terminal)
        os.close(terminal)
        result = json.loads(process.communicate()[0])
        self.assertEqual(result["diagnostics"]["ending"], "out of time")
        self.assertRegex(os.read(reader, 4000), rb"^\r1 s: ")

    def test_a_full_disk_leaves_the_earlier_run(self) -> None:
        self.call("robust few.json --seed 1 -o fit")
        before = self.files("fit")
        output, messages = self.call(
            "robust few.json --seed 2 -o fit",
            1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        )
        self.assertIn("fit: cannot save the run", messages)
        self.assertIn("mu", output)
        self.assertEqual(self.files("fit"), before)

    def test_a_disk_with_no_room_for_a_wide_run_leaves_the_earlier_one(self) -> None:
        self.call("robust many.json --keep residual --draws 100 --seed 1 -o fit")
        before = self.files("fit")
        messages = self.call(
            "robust --resume fit --draws 5000",
            1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        )[1]
        self.assertIn("fit: cannot hold the draws there", messages)
        self.assertEqual(self.files("fit"), before)


if __name__ == "__main__":
    unittest.main()
