#!/usr/bin/env python3
"""Tests `bsmc report` and `bsmc plot`, reading the figures' numbers back from their SVG."""

import json
import math
import os
import random
import re
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from support import MODELS, InFolder

SVG = "{http://www.w3.org/2000/svg}"
LABELS = ["<script>alert(1)</script>", 'a"b&c', "]]>", "東京", "w" * 300]
Point = tuple[float, float]


def paths(figure: ElementTree.Element, style: str) -> list[list[Point]]:
    found = [p.attrib["d"] for p in figure.iter(SVG + "path") if p.get("class") == style]
    return [[(float(x), float(y)) for x, y in re.findall(r"([\d.]+) ([\d.]+)", d)] for d in found]


def unscale(figure: ElementTree.Element, upright: bool, pixel: float) -> float:
    """The value at a pixel of a figure with one panel, going by its tick labels."""
    ticks = [
        (float(t.attrib["y"]) - 4 if upright else float(t.attrib["x"]), t.text or "")
        for t in figure.iter(SVG + "text")
        if t.get("class") == ("end" if upright else "middle")
    ]
    (p, low), (q, high) = [(at, float(t.replace("−", "-"))) for at, t in (ticks[0], ticks[-1])]
    return low + (pixel - p) / (q - p) * (high - low)


class Runs(InFolder):
    def sample(self, model: str, data: object, *options: str, status: int = 0) -> None:
        (self.folder / "m.bsm").write_text(model)
        (self.folder / "d.json").write_text(json.dumps(data))
        self.bsmc("run", "m.bsm", "d.json", "--seed=1", "--output=run", *options, status=status)

    def sample_labelled(self) -> None:
        model = """# </pre><img src=x>
            data g[n]: label of groups
            data y[n]
            a[j] ~ Normal(0, 3) for j in groups
            y[i] ~ Normal(a[g[i]], 1) for i in 1..n"""
        self.sample(model, {"g": LABELS * 2, "y": list(range(10))})

    def plot(self, kind: str, *options: str) -> ElementTree.Element:
        text = self.bsmc("plot", "run", kind, *options)
        self.assertNotRegex(text, r'="[^"]*\b(nan|inf)\b')
        return ElementTree.fromstring(text)

    def words(self, kind: str, *options: str) -> str:
        return "\n".join(self.plot(kind, *options).itertext())


class Reports(Runs):
    def assert_density(self, figure: ElementTree.Element, style: str, a: int, b: int) -> None:
        """The curve is Beta(a, b), on the scale on which the bars have an area of 1."""
        bars, curve = paths(figure, "light")[0], paths(figure, style)[0]
        base, width = bars[0][1], bars[len(bars) // 8 * 4 + 4][0] - bars[len(bars) // 8 * 4][0]
        width = unscale(figure, False, width) - unscale(figure, False, 0)
        area = width * sum(base - y for _, y in bars[1::4])
        for pixel, y in curve[5:-5]:
            x = unscale(figure, False, pixel)
            density = x ** (a - 1) * (1 - x) ** (b - 1) * a * math.comb(a + b - 1, a)
            self.assertAlmostEqual((base - y) / area, density, delta=0.06)

    def test_prior_and_exact_density(self) -> None:
        self.sample("data k: int\np ~ Beta(2, 3)\nk ~ Binomial(10, p)", {"k": 7})
        figure = self.plot("histogram", "--truth", "p=0.5")
        figure[-1][:] = figure[-1][:-8]  # the key
        self.assert_density(figure, "prior", 2, 3)
        self.assert_density(figure, "exact", 9, 6)
        self.assertAlmostEqual(unscale(figure, False, paths(figure, "truth")[0][0][0]), 0.5, 2)
        self.assertIn("p ~ Beta(9, 6)", self.bsmc("report", "run"))

    def test_a_prior_obeys_require(self) -> None:
        """The lesser of two uniforms is Beta(1, 2)."""
        self.sample("p ~ Uniform(0, 1)\nq ~ Uniform(0, 1)\nrequire p < q", {})
        figure = self.plot("histogram", "--show", "p")
        base = paths(figure, "light")[0][0][1]
        near = {round(unscale(figure, False, x), 1): base - y for x, y in paths(figure, "prior")[0]}
        self.assertAlmostEqual(near[0.6] / near[0.2], 0.36 / 0.76, delta=0.12)

    def test_fitted_curve(self) -> None:
        """With flat priors it is least squares, and mean(x) does not move with the predictor."""
        rng = random.Random(1)
        x = [k / 4 for k in range(41)]
        y = [1 + 2 * at + rng.gauss(0, 1) for at in x]
        model = """data x[n], y[n], other[n]
            a ~ Flat(); b ~ Flat()
            y[i] ~ Normal(a + b * (x[i] - mean(x)), 1) for i in 1..n"""
        self.sample(model, {"x": x, "y": y, "other": y})
        spread = sum((at - 5) ** 2 for at in x)
        slope = sum((at - 5) * value for at, value in zip(x, y)) / spread
        figure = self.plot("fit")
        for style, noise, slack in [("line", None, 0.1), ("deep veil", 0, 0.15), ("pale", 1, 0.2)]:
            for across, up in paths(figure, style)[0]:
                at = unscale(figure, False, across) - 5
                half = 0 if noise is None else 1.96 * math.sqrt(noise + 1 / 41 + at**2 / spread)
                gap = abs(unscale(figure, True, up) - sum(y) / 41 - slope * at)
                self.assertAlmostEqual(gap, half, delta=slack)
        self.assertIn("y against other", self.words("fit", "--predictor", "other"))
        self.assertIn("x, ", self.bsmc("report", "run", "--predictor", "z", status=1))
        self.assertNotIn("seldom", self.words("check"))
        self.assertEqual(self.bsmc("report", "run"), self.bsmc("report", "run"))

    def test_a_check_finds_overdispersion(self) -> None:
        model = "data y[n]: int\nr ~ Gamma(1, 0.1)\ny[i] ~ Poisson(r) in [1, inf] for i in 1..n"
        self.sample(model, {"y": [1, 2, 1, 15, 30] * 8})
        self.assertRegex(self.words("check"), r"never match the data in: sd")

    def test_labels_stay_text(self) -> None:
        self.sample_labelled()
        page = self.bsmc("report", "run")
        self.assertNotRegex(page, r"<script|<img|https?:")
        self.assertIn("&#60;script&#62;alert(1)", page)
        for kind in ["histogram", "intervals", "corner", "trace", "rank"]:
            self.assertIn('a[a"b&c]', self.words(kind))
        self.assertIn("5 groups", self.words("graph"))

    def test_true_values(self) -> None:
        self.sample("m[k] ~ Normal(k, 1) for k in 0..2", {})
        (self.folder / "t.json").write_text('{"seed": 1, "values": {"m[1]": 1.5, "m[2]": 2}}')
        for truth, count in [("t.json", 2), ("m=[0,1,2]", 3), ("m[0]=0", 1)]:
            marks = paths(self.plot("intervals", "--truth", truth), "truth")
            self.assertEqual(len(marks) - 1, count)
        for truth, cause in [("m[3]=0", "m[3]"), ("m=1", "3 elements"), ("none.json", "none.json")]:
            self.assertIn(cause, self.bsmc("report", "run", "--truth", truth, status=1))

    def test_a_run_needs_nothing_outside_its_folder(self) -> None:
        (self.folder / "lib.bsm").write_text("fn twice(x) = 2 * x\n")
        self.sample('include "lib.bsm"\ninclude "./lib.bsm"\nm ~ Normal(twice(1), 1)', {})
        (self.folder / "lib.bsm").write_text("fn twice(x) = 3 * x\n")
        self.assertIn("fn twice(x) = 2 * x", self.bsmc("report", "run"))
        self.assertIn("edited", self.bsmc("run", "m.bsm", "--resume", "run", status=1))
        record = json.loads((self.folder / "run" / "run.json").read_text())
        del record["includes"]
        (self.folder / "run" / "run.json").write_text(json.dumps(record))
        self.assertIn("does not hold", self.bsmc("report", "run", status=1))

    def test_what_was_not_kept(self) -> None:
        model, data = MODELS / "local_level.bsm", MODELS / "local_level.csv"
        self.bsmc("run", str(model), str(data), "--seed=1", "--keep=drift,noise", "--output=run")
        self.assertIn("--keep drift,noise,level", self.bsmc("plot", "run", "fit", status=1))
        self.assertIn("--keep drift,noise,level", self.bsmc("report", "run"))

    def test_a_doubtful_run_says_so(self) -> None:
        self.sample("m ~ LogDensity(-m^4)\nfactor m", {}, "--draws=3", "--method=nuts", status=3)
        self.assertIn("Do not trust", self.bsmc("report", "run"))

    def test_data_that_do_not_fit_the_draws(self) -> None:
        self.sample("data y[n]\nm[i] ~ Normal(y[i], 1) for i in 1..n", {"y": [1, 2]})
        (self.folder / "run" / "data.json").write_text('{"y": [1, 2, 3]}')
        self.assertIn("these data have changed", self.bsmc("report", "run", status=1))

    def test_data_that_were_edited(self) -> None:
        self.sample("data y[n]\nm ~ Normal(0, 1)\ny ~ Normal(m, 1)", {"y": [1, 2]})
        (self.folder / "run" / "data.json").write_text('{"y": [1, 20]}')
        for command in (["compare", "run"], ["query", "run", "m > y[2]"]):
            self.assertIn("these data have changed", self.bsmc(*command, status=1))

    def test_a_large_run_gives_a_small_page(self) -> None:
        model = """data y[n]
            s ~ HalfNormal(1)
            a[j] ~ Normal(0, s) for j in 0..2999
            y[i] ~ Normal(a[mod(i, 3000)], 1) for i in 1..n"""
        rng = random.Random(2)
        self.sample(model, {"y": [rng.gauss(i % 3, 1) for i in range(30000)]}, "--draws=200")
        self.assertLess(len(self.bsmc("report", "run")), 400_000)

    def test_wrong_usage(self) -> None:
        self.assertIn("corner", self.bsmc("plot", "run", "pie", status=2))
        self.assertIn("RUN", self.bsmc("report", status=2))
        self.assertIn("--truth", self.bsmc("report", "run", "--thruth", status=2))
        self.assertIn("absent", self.bsmc("report", "absent", "-o", "x.html", status=1))
        self.assertFalse((self.folder / "x.html").exists())


# Run in the page, this lists what a reader would see as broken.
INSPECTION = """<script>
const faults = [];
if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
if (document.querySelectorAll("script, img").length > 1) faults.push("text became markup");
for (const svg of document.querySelectorAll("figure > svg")) {
  const frame = svg.getBoundingClientRect(), seen = [];
  for (const text of svg.querySelectorAll("text")) {
    const a = text.getBoundingClientRect();
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.bottom > frame.bottom + 1)
      faults.push("cut off: " + text.textContent);
    const meets = b => a.left < b.right && b.left < a.right &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > Math.min(a.height, b.height) / 3;
    if (seen.some(meets)) faults.push("overlapping: " + text.textContent);
    seen.push(a);
  }
}
document.title = JSON.stringify({figures: document.querySelectorAll("figure").length, faults});
</script></body>"""


class Browser(Runs):
    """`./dev browser` runs these."""

    def inspect(self, figures: int) -> None:
        page = re.sub(r"<meta http-equiv[^>]*>", "", self.bsmc("report", "run"))
        (self.folder / "page.html").write_text(page.replace("</body>", INSPECTION))
        command = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += [f"--user-data-dir={self.folder}/profile", "--window-size=1000,800"]
        command += ["--dump-dom", (self.folder / "page.html").as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        found = json.loads(dom.split("<title>")[1].split("</title>")[0])
        self.assertEqual(found["faults"], [])
        self.assertGreaterEqual(found["figures"], figures)

    def test_labels(self) -> None:
        self.sample_labelled()
        self.inspect(6)

    def test_examples(self) -> None:
        for name in ["exoplanet", "hetero", "league", "regimes", "survival", "varying_slopes"]:
            with self.subTest(name):
                shutil.rmtree(self.folder / "run", ignore_errors=True)
                files = [str(MODELS / f"{name}.{suffix}") for suffix in ("bsm", "csv")]
                self.bsmc("run", *files, "--seed=1", "--output=run")
                self.inspect(6)


if __name__ == "__main__":
    unittest.main()
