#!/usr/bin/env python3
"""Text stays text wherever it goes, and large models are compiled or refused."""

import csv
import json
import math
import shutil
import unittest
from statistics import fmean
from xml.etree import ElementTree

from support import MODELS, InFolder

LABELS = ["</script><img src=x>", "*/ ??/ %n %s \\", "=1+2", "a,b\"c\nd", "$(touch made)"]
MODEL = """# */ #error "in a comment" ??/ \\
data g[n]: label of groups
data y[n]
int[j] ~ Normal(0, 1) for j in groups  # %n \\
y[i] ~ Normal(int[g[i]], 1) for i in 1..n
report main = int["</script><img src=x>"] + int["$(touch made)"]
"""


class Hostile(InFolder):
    def test_text_stays_text(self) -> None:
        name = "a\"; touch made; * $(touch made) <img src=x>\n.bsm"
        (self.folder / name).write_text(MODEL, encoding="utf-8")
        (self.folder / "d.json").write_text(json.dumps({"g": LABELS, "y": [2] * len(LABELS)}))
        result = json.loads(self.bsmc("run", name, "d.json", "--seed=1", "--json", "-o", "run"))
        for label in LABELS:
            self.assertEqual(result["variables"][f"int[{label}]"]["mean"], 1)
        record = json.loads((self.folder / "run" / "run.json").read_text(encoding="utf-8"))
        self.assertEqual(record["model_text"], MODEL)

        self.assertNotIn("<img", self.bsmc("report", "run"))
        self.bsmc("run", name, "simulate", "d.json", "--output", "made.csv")
        with open(self.folder / "made.csv", encoding="utf-8", newline="") as file:
            cells = [row["g"] for row in csv.DictReader(file)]
        self.assertEqual([cell.lstrip() for cell in cells], LABELS)
        self.assertNotIn("=1+2", cells)
        self.assertFalse((self.folder / "made").exists())

    def test_labels_stay_text_in_a_plot_of_ranks(self) -> None:
        (self.folder / "m.bsm").write_text(MODEL, encoding="utf-8")
        labels = [*LABELS, "no \ufffe character"]
        (self.folder / "d.json").write_text(json.dumps({"g": labels, "y": [2] * len(labels)}))
        words = ["run", "m.bsm", "calibrate", "d.json", "--seed=1", "--refits=20", "--output"]
        self.bsmc(*words, "ranks.svg")
        text = "".join(ElementTree.parse(self.folder / "ranks.svg").getroot().itertext())
        self.assertIn("int[no ? character]", text)
        self.assertIn("</script>", text)
        self.assertIn("writes a .svg file", self.bsmc(*words, "ranks.png", status=2))

    def test_a_path_is_no_option_of_the_c_compiler(self) -> None:
        (self.folder / "m.bsm").write_text("x ~ Normal(0, 1)")
        (self.folder / "more").write_text("made")
        self.bsmc("m.bsm", "--shared", "-o", "@more")
        self.assertTrue((self.folder / "@more").exists())
        self.assertFalse((self.folder / "made").exists())

    def test_a_forged_run_cannot_add_cells_to_an_export(self) -> None:
        run = shutil.copytree(MODELS.parent / "tests/fixtures/run-version-1", self.folder / "run")
        record = json.loads((run / "run.json").read_text(encoding="utf-8"))
        record["arrays"]["a,=1\n"] = record["arrays"].pop("above")
        record["arrays"]["a,=1\n"]["file"] = "draws/variable-3.npy"
        record["arrays"]["θ"]["axes"][0]["labels"][0] = 'a\\" b'
        (run / "draws/above.npy").rename(run / "draws/variable-3.npy")
        (run / "run.json").write_text(json.dumps(record))
        self.bsmc("export", "run", "--format=cmdstan", "-o", "s.csv")
        self.assertIn(",a__1_.1.1,", (self.folder / "s_1.csv").read_text(encoding="utf-8"))
        self.bsmc("export", "run", "-o", "c.coda")
        self.assertIn(r'"θ[a\ \" b]" 101', (self.folder / "cindex.txt").read_text(encoding="utf-8"))

    def test_a_doubling_chain_of_values_stays_small(self) -> None:
        lines = [f"x{k} = if x{k - 1} > {k} then 2 * x{k - 1} else sin(x{k - 1})"
                 for k in range(1, 40)]
        (self.folder / "m.bsm").write_text("\n".join(["x0 ~ Normal(0, 1); factor -x39^2", *lines]))
        self.assertLess(len(self.bsmc("m.bsm", "--emit-c")), 200_000)

    def test_a_matrix_squared_again_and_again_stays_small(self) -> None:
        model = MODELS.parent / "tests" / "models" / "matrix_power.bsm"
        self.assertLess(len(self.bsmc(str(model), "--emit-c")), 500_000)

    def test_a_chain_of_discrete_scalars_is_not_multiplied_out(self) -> None:
        sizes = []
        for count in (30, 90):
            lines = [f"z{k} ~ Bernoulli(0.2 + 0.6 * z{k - 1}); y[{k}] ~ Normal(z{k}, 1)"
                     for k in range(1, count)]
            text = "\n".join(["data y[n]; z0 ~ Bernoulli(0.5)", *lines])
            (self.folder / "m.bsm").write_text(text)
            sizes.append(len(self.bsmc("m.bsm", "--emit-c")))
        self.assertLess(sizes[1] - sizes[0], 60 * 15_000)

    def test_a_matrix_that_no_memory_holds_is_refused(self) -> None:
        (self.folder / "m.bsm").write_text("S ~ LKJ(1000000, 1)")
        self.assertIn("memory", self.bsmc("run", "m.bsm", status=1))

    def crowd(self, count: int, prior: str, likelihood: str) -> None:
        total = " + ".join(f"b{k}" for k in range(count))
        lines = [f"b{k} ~ {prior}" for k in range(count)]
        lines += [f"report total = {total}", "data y = 50", f"y ~ {likelihood}"]
        (self.folder / "m.bsm").write_text("\n".join(lines))

    def test_code_for_many_named_unknowns_grows_as_their_number(self) -> None:
        for prior in ("Normal(0, 1)", "Gamma(2, 2)", "Bernoulli(0.5)"):
            sizes = []
            for count in (110, 220):
                self.crowd(count, prior, "Logistic(total, 1)")
                sizes.append(len(self.bsmc("m.bsm", "--emit-c")))
            self.assertLess(sizes[1], 2.1 * sizes[0], prior)

    def test_many_named_unknowns_have_their_posterior(self) -> None:
        weights = [math.comb(101, k) * math.exp(-((k - 50) / 4) ** 2 / 2) * (2 / 3) ** k
                   for k in range(102)]
        for prior, mean in (("Normal(0, 1)", 50 * 101 / 117),
                            ("Bernoulli(0.4)", fmean(range(102), weights))):
            self.crowd(101, prior, "Normal(total, 4)")
            output = self.bsmc("run", "m.bsm", "--seed=1", "--json", "--keep=total", "--ess=200")
            total = json.loads(output)["variables"]["total"]
            self.assertAlmostEqual(total["mean"], mean, delta=4 * total["mcse"])


if __name__ == "__main__":
    unittest.main()
