"""Tests the Python package against conjugate posteriors. BSMC names the compiler."""

import importlib.util
import math
import os
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import bsm

pandas = importlib.import_module("pandas")
MODEL = Path(__file__).with_name("towns.bsm")
ODD = 'Å "b", c'
DATA = {"town": [ODD, "NA", ODD], "y": np.array([1, 4, 2]), "level": {ODD: 6, "NA": 0}}


class Package(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="it's \"odd\" ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assert_means(self, fit: bsm.Fit, wanted: list[float]) -> None:
        self.assertEqual(fit.axes["mu"], [bsm.Axis("towns", ["NA", ODD])])
        np.testing.assert_allclose(fit["mu"].mean(axis=(0, 1)), wanted, atol=0.12)
        self.assertAlmostEqual(fit.summary[f"mu[{ODD}]"]["mean"], wanted[1], delta=0.12)

    def test_dict(self) -> None:
        matrix = np.asfortranarray(np.arange(6).reshape(2, 3) / 7)
        fit = bsm.sample(MODEL, {**DATA, "X": matrix, "ceiling": math.inf}, seed=1, chains=3,
                         draws=500)
        self.assert_means(fit, [2, 3])
        self.assertEqual(fit["mu"].shape, (3, 500, 2))
        np.testing.assert_array_equal(fit["echo"][0, 0], matrix)
        self.assertEqual(fit.axes["echo"][1].labels, [0, 1, 2])
        np.testing.assert_array_equal(fit["below"][0, 0], [[11.0, math.nan], [21.0, 22.0]])
        self.assertTrue(fit["endless"].all() and fit.trusted)
        self.assertIn("mu[NA]", repr(fit))

    def test_frames(self) -> None:
        rows = pandas.DataFrame({
            "town": pandas.Categorical([ODD, "NA", ODD, "NA"]),
            "Out, come": pandas.array([1, 4, 2, None], dtype="Int64"),
            "day": pandas.date_range("2000-01-01", periods=4),
        }, index=[7, 3, 5, 1])
        levels = pandas.DataFrame({"town": [ODD, "NA"], "level": [6.0, 0.0]}).set_index("town")
        for source in (levels, {"level": levels["level"]}):
            fit = bsm.sample(MODEL, [rows, source], column={"y": "Out, come"}, seed=1)
            self.assert_means(fit, [2, 3])
            self.assertEqual(fit.axes["y"], [bsm.Axis(None, [4])])
            self.assertAlmostEqual(fit["y"].mean(), 2, delta=0.2)

    def test_options_and_saving(self) -> None:
        run = self.folder / "run"
        fit = bsm.sample(MODEL, DATA, output=run, keep=["mu"], fix={"mu[NA]": 0.25}, seed=1)
        self.assertEqual(list(fit), ["mu"])
        self.assert_means(fit, [0.25, 3])
        np.testing.assert_array_equal(bsm.load(run)["mu"], fit["mu"])
        self.assert_means(bsm.sample(MODEL, DATA, prior_only=True, seed=1), [0, 6])

    def test_faults(self) -> None:
        wrong = self.folder / "wrong.bsm"
        wrong.write_text("x ~ Nromal(0, 1)\n")
        with self.assertRaisesRegex(bsm.Error, "wrong.bsm:1:5"):
            bsm.sample(wrong)
        with self.assertRaisesRegex(bsm.Error, "'level'"):
            bsm.sample(MODEL, {"town": ["a"], "y": [1]})
        with self.assertRaisesRegex(bsm.Error, "--chains") as caught:
            bsm.sample(MODEL, DATA, chians=2)
        self.assertEqual(caught.exception.status, 2)
        with self.assertRaisesRegex(bsm.Error, "not a saved run"):
            bsm.load(self.folder)
        with mock.patch.dict(os.environ, BSMC="absent"), self.assertRaisesRegex(bsm.Error, "BSMC"):
            bsm.sample(MODEL, DATA)

    def test_doubt_is_repeated(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", bsm.UntrustedWarning)
            fit = bsm.sample(MODEL, DATA, method="metropolis", draws=3, output=self.folder, seed=1)
            bsm.load(self.folder)
        self.assertEqual([(w.category, w.filename) for w in caught],
                         [(bsm.UntrustedWarning, __file__)] * 2)
        self.assertIn("too few draws", str(caught[0].message))
        self.assertFalse(fit.trusted)
        self.assertIn("NOT TO BE TRUSTED", repr(fit))

    @unittest.skipUnless(importlib.util.find_spec("arviz"), "ArviZ is not installed")
    def test_arviz(self) -> None:
        fit = bsm.sample(MODEL, DATA, seed=1)
        data: Any = fit.to_arviz()
        np.testing.assert_array_equal(data.posterior["mu"].sel(towns=ODD), fit["mu"][:, :, 1])
        self.assertEqual(data.posterior["below"].shape, fit["below"].shape)
        self.assertFalse(data.sample_stats["diverging"].any())


if __name__ == "__main__":
    unittest.main()
