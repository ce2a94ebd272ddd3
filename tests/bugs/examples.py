"""Simulated data for the BUGS models in this folder, and what to compare in each."""

import math
from dataclasses import dataclass, field
from itertools import accumulate, product
from random import Random
from typing import Any, Callable

Values = dict[str, Any]


@dataclass
class Example:
    watched: str
    data: Values
    starts: Values = field(default_factory=dict)  # for JAGS alone


EXAMPLES: dict[str, Callable[[Random], Example]] = {}


def example(make: Callable[[Random], Example]) -> Callable[[Random], Example]:
    EXAMPLES[make.__name__] = make
    return make


def expit(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def binomial(r: Random, n: int, p: float) -> int:
    return sum(r.random() < p for _ in range(n))


def poisson(r: Random, mean: float) -> int:
    count, time = 0, r.expovariate(1)
    while time < mean:
        count, time = count + 1, time + r.expovariate(1)
    return count


def multinomial(r: Random, n: int, weights: list[float]) -> list[int]:
    picks = r.choices(range(len(weights)), weights, k=n)
    return [picks.count(k) for k in range(len(weights))]


def normals(r: Random, n: int, mean: float = 0, sd: float = 1) -> list[float]:
    return [r.gauss(mean, sd) for _ in range(n)]


def graded(r: Random, level: float, cuts: list[float]) -> int:
    noise = math.log(1 / r.random() - 1)
    return 1 + sum(level + noise > cut for cut in cuts)


def diagonal(n: int, value: float) -> list[list[float]]:
    return [[value * (i == j) for j in range(n)] for i in range(n)]


def tallied(rows: list[tuple[int, ...]]) -> tuple[list[list[int]], list[int]]:
    """The distinct rows, and the running total of their counts."""
    distinct = sorted(set(rows))
    return [list(row) for row in distinct], list(accumulate(map(rows.count, distinct)))


@example
def trials(r: Random) -> Example:
    sizes, base = [r.randint(60, 900) for _ in range(22)], normals(r, 22, -2, 0.5)
    return Example("pooled spread next.effect", {
        "studies": 22, "size.control": sizes, "size.treated": sizes,
        "dead.control": [binomial(r, n, expit(b)) for n, b in zip(sizes, base)],
        "dead.treated": [binomial(r, n, expit(b + r.gauss(-0.3, 0.2)))
                         for n, b in zip(sizes, base)]})


@example
def grades(r: Random) -> Example:
    cuts = [sorted(normals(r, 1 + q % 3, 0, 2)) for q in range(24)]
    marks = [[graded(r, skill, c) if r.random() < 0.9 else None for c in cuts]
             for skill in normals(r, 10)]
    return Example("skill", {
        "pupils": 10, "items": 24, "levels": [len(c) + 1 for c in cuts], "slope": [1] * 24,
        "hurdle": [[*c, None, None][:3] for c in cuts], "mark": marks}, {"skill": [0] * 10})


@example
def batches(r: Random) -> Example:
    return Example("overall var.within prec.within", {
        "B": 8, "S": 5, "yield": [normals(r, 5, m, 40) for m in normals(r, 8, 1500, 90)]},
        {"overall": 1500})


@example
def visits(r: Random) -> Example:
    own = normals(r, 50, 1.6, 0.5)
    return Example("a b.age b.drug sd.own sd.day", {
        "P": 50, "V": 4, "age": [r.randint(18, 45) for _ in own], "drug": [0, 1] * 25,
        "count": [[poisson(r, math.exp(x)) for x in normals(r, 4, m, 0.35)] for m in own]})


@example
def crossover(r: Random) -> Example:
    return Example("ratio alike pi sigma", {
        "N": 12, "order": [1, -1] * 6,
        "Y": [normals(r, 2, m, 0.1) for m in normals(r, 12, 1.4, 0.2)]})


@example
def ratings(r: Random) -> Example:
    pattern, upto = tallied([(graded(r, m, [-0.5, 1.5]), graded(r, m + 0.7, [-0.5, 1.5]))
                             for m in normals(r, 120, 0, 1.5)])
    return Example("cut shift spread", {
        "N": 120, "patterns": len(upto), "pattern": pattern, "upto": upto},
        {"loose": [-1, 1], "spread": 1})


@example
def frailty(r: Random) -> Example:
    times = [[r.weibullvariate(math.exp(m), 1.3) for _ in range(2)] for m in normals(r, 40, 2, 0.5)]
    return Example("a shape prec b.kind", {
        "N": 40, "kind": [1 + i % 3 for i in range(40)], "t.limit": [[12, 12]] * 40,
        "t": [[t if t <= 12 else None for t in row] for row in times],
        "censored": [[int(t > 12) for t in row] for row in times]},
        {"t": [[None if t <= 12 else 13 for t in row] for row in times], "shape": 1})


@example
def hazards(r: Random) -> Example:
    arm = [0.5, -0.5] * 20
    times = [math.ceil(r.expovariate(0.1 * math.exp(1.2 * z))) for z in arm]
    grid = sorted({t for t in times if t <= 20}) + [25]
    return Example("beta survival", {
        "N": 40, "T": len(grid) - 1, "eps": 1e-10, "arm": arm, "grid": grid,
        "seen": [min(t, 20) for t in times], "failed": [int(t <= 20) for t in times]},
        {"jump": [1] * (len(grid) - 1)})


@example
def broods(r: Random) -> Example:
    born = [[r.randint(6, 13) for _ in range(16)] for _ in range(2)]
    return Example("share a b", {
        "M": 16, "born": born,
        "alive": [[binomial(r, n, r.betavariate(4, 1.5)) for n in row] for row in born]})


@example
def exam(r: Random) -> Example:
    answers, upto = tallied([tuple(int(r.random() < expit(skill - k / 2 + 1.5)) for k in range(5))
                             for skill in normals(r, 300)])
    return Example("scale relative", {
        "N": 300, "T": 5, "R": len(upto), "answers": answers, "upto": upto}, {"scale": 1})


@example
def robust(r: Random) -> Example:
    x = [normals(r, 3, 50, 8) for _ in range(21)]
    return Example("b beta0 sigma", {
        "N": 21, "p": 3, "x": x, "Y": [r.gauss(0.7 * a + 0.2 * b - 30, 3) for a, b, _ in x]})


@example
def diets(r: Random) -> Example:
    return Example("food G2", {
        "I": 4, "K": 4, "n": [70] * 4,
        "X": [multinomial(r, 70, [4, 2 + i, 2, 2]) for i in range(4)]})


@example
def network(_: Random) -> Example:
    return Example("rain sprinkler either cold", {
        "season": 2, "wet": 2, "p.rain": [[0.9, 0.1], [0.7, 0.3]], "p.sprinkler": [0.6, 0.4],
        "p.wet": [[0.9, 0.1], [0.2, 0.8]], "p.cold": [[0.8, 0.2], [0.3, 0.7]]})


@example
def doses(r: Random) -> Example:
    x = [1.7 + k / 40 for k in range(8)]
    return Example("intercept slope expected", {
        "N": 8, "x": x, "n": [60] * 8,
        "killed": [binomial(r, 60, -math.expm1(-math.exp(18 * (v - 1.8)))) for v in x]})


@example
def stages(r: Random) -> Example:
    error = [[1.0, 0, 0], [0.4, 0.6, 0], [0.1, 0.3, 0.6]]
    return Example("p error", {
        "N": 120, "tests": [3] * 120, "prior": [[1, 0, 0], [1, 1, 0], [1, 1, 1]],
        "found": [multinomial(r, 3, r.choice(error)) for _ in range(120)]}, {"true": [3] * 120})


@example
def growth(r: Random) -> Example:
    x, lines = [8, 15, 22, 29, 36], zip(normals(r, 30, 100, 10), normals(r, 30, 6, 0.5))
    return Example("centre r tau.c", {
        "N": 30, "T": 5, "x": x, "mean": [0, 0], "prec": diagonal(2, 1e-6),
        "R": [[200, 0], [0, 0.2]], "Y": [[r.gauss(a + b * v, 6) for v in x] for a, b in lines]})


@example
def exposure(r: Random) -> Example:
    x = [binomial(r, 1, 0.45) for _ in range(500)]
    return Example("b b0 q phi", {
        "N": 500, "x": x[:100] + [None] * 400, "w": [binomial(r, 1, 0.25 + v / 2) for v in x],
        "d": [binomial(r, 1, expit(0.7 * v - 0.9)) for v in x]})


@example
def lengths(r: Random) -> Example:
    x = [1 + 30 * r.random() ** 2 for _ in range(27)]
    return Example("top gap decay sigma", {
        "N": 27, "x": x, "Y": [r.gauss(2.6 - 0.85 ** v, 0.09) for v in x]})


@example
def peaks(r: Random) -> Example:
    y = sorted(normals(r, 30, 536, 3) + normals(r, 20, 549, 3))
    return Example("P centre sigma", {"N": 50, "y": y, "alpha": [1, 1], "T": [1, *[None] * 48, 2]},
                   {"centre": [535, None], "gap": 10, "tau": 0.1})


@example
def cures(r: Random) -> Example:
    before = [poisson(r, 12) + 1 for _ in range(14)]
    return Example("alpha theta", {
        "N": 14, "before": before, "after": [poisson(r, 0.6 * n) * (n % 2) for n in before]},
        {"cured": [0] * 14})


@example
def cohorts(r: Random) -> Example:
    cells = list(product(range(1, 8), range(1, 10)))
    return Example("sigma trend", {
        "N": 63, "A": 7, "K": 9, "group": [a for a, _ in cells], "born": [k for _, k in cells],
        "years": [1e4] * 63,
        "cases": [poisson(r, 3 * math.exp(a / 4 + math.sin(k / 3))) for a, k in cells]},
        {"age": [-7] * 7})


@example
def bone(r: Random) -> Example:
    age = [8, 8.5, 9, 9.5]
    return Example("b0 b1 misfit", {
        "N": 20, "M": 4, "age": age, "R": diagonal(4, 1),
        "Y": [[r.gauss(m + 1.9 * v, 0.7) for v in age] for m in normals(r, 20, 33, 2.5)]})


@example
def trees(r: Random) -> Example:
    x = [118, 484, 664, 1004, 1231, 1372, 1582]
    return Example("mu sigma.y", {
        "K": 5, "n": 7, "x": x, "guess": [5, 2, -6],
        "Y": [[r.gauss(top / (1 + 8 * math.exp(-v / 360)), 8) for v in x]
              for top in normals(r, 5, 190, 30)]})


@example
def classes(r: Random) -> Example:
    level, score = normals(r, 15, 0, 0.4), normals(r, 450)
    return Example("b theta phi gamma place", {
        "N": 450, "M": 15, "school": [1 + p % 15 for p in range(450)], "girl": [0, 1] * 225,
        "score": score, "zero": [0, 0], "vague": diagonal(2, 1e-4), "R": diagonal(2, 0.1),
        "Y": [r.gauss(level[p % 15] + 0.5 * s, 0.8) for p, s in enumerate(score)]})


@example
def bend(r: Random) -> Example:
    x = [k / 12 - 1.2 for k in range(29)]
    return Example("a slope sigma k", {
        "N": 29, "x": x, "Y": [r.gauss(0.5 - v * (1 if v > 0 else 0.4), 0.08) for v in x]},
        {"k": 15})


@example
def tricks(r: Random) -> Example:
    return Example("place scale width", {
        "N": 40, "y": [1 - 2 * math.log(r.expovariate(1)) for _ in range(40)],
        "w": [r.weibullvariate(3, 2) for _ in range(40)]})
