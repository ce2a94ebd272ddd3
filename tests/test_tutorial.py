#!/usr/bin/env python3
"""Runs the tutorial's commands in order, and checks the models and the output that it shows."""

import re
import shlex
import shutil
import unittest

from support import MODELS, InFolder

TUTORIAL = (MODELS.parent / "docs" / "tutorial.md").read_text(encoding="utf-8")
ROW = re.compile(r"(\S.*?)((?: +-?[\d.]+)+)(?: |$)")


def blocks(language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.S | re.M)


class Tutorial(InFolder):
    def test_models_are_quoted_as_they_are(self) -> None:
        models = [path.read_text(encoding="utf-8") for path in MODELS.glob("*.bsm")]
        self.assertTrue(blocks("bsm"))
        for quoted in blocks("bsm"):
            self.assertTrue(any(quoted in model for model in models), quoted)

    def assert_shown(self, line: str, output: str) -> None:
        """A row's first figure is within a fifth of the sd beside it: four Monte Carlo errors of
        the difference. A figure with no sd is within 6%."""
        row = ROW.match(line)
        if not row or "~" in line:
            self.assertIn(" ".join(line.split()), " ".join(output.split()))
            return
        shown, *others = (float(word) for word in row[2].split())
        found = re.search(rf"^{re.escape(row[1])} +(-?\d\S*)", output, re.M)
        assert found, f"{row[1]} is not in\n{output}"
        margin = max(others[0] / 5, 0.01) if others else 0.06 * shown
        self.assertAlmostEqual(float(found[1]), shown, delta=margin, msg=line)

    def test_commands(self) -> None:
        shutil.copytree(MODELS, self.folder, dirs_exist_ok=True)
        output = ""
        for line in "".join(blocks("console")).splitlines():
            if line.startswith("$ "):
                output = self.bsmc(*shlex.split(line)[2:])
            else:
                self.assert_shown(line, output)
        self.assertTrue((self.folder / "line.csv").exists())


if __name__ == "__main__":
    unittest.main()
