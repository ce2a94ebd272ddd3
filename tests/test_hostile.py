#!/usr/bin/env python3
"""Text stays text wherever it goes, and large models are compiled or refused."""

import csv
import json
import unittest

from support import InFolder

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

    def test_a_doubling_chain_of_values_stays_small(self) -> None:
        lines = [f"x{k} = if x{k - 1} > {k} then 2 * x{k - 1} else sin(x{k - 1})"
                 for k in range(1, 40)]
        (self.folder / "m.bsm").write_text("\n".join(["x0 ~ Normal(0, 1); factor -x39^2", *lines]))
        self.assertLess(len(self.bsmc("m.bsm", "--emit-c")), 200_000)


if __name__ == "__main__":
    unittest.main()
