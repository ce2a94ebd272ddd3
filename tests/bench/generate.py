"""Seeded data for the benchmarks, each as the JSON object that its model reads."""

import math
from collections.abc import Callable
from random import Random

Data = dict[str, object]
Generator = Callable[[Random], Data]


def normals(rng: Random, count: int, sd: float = 1) -> list[float]:
    return [round(rng.gauss(0, sd), 4) for _ in range(count)]


def coin(rng: Random, logit: float) -> int:
    return int(rng.random() < 1 / (1 + math.exp(-logit)))


def dirichlet(rng: Random, count: int, alpha: float) -> list[float]:
    """Weights in proportion to a Dirichlet draw."""
    return [rng.gammavariate(alpha, 1) for _ in range(count)]


def design(rng: Random, rows: int, columns: int) -> tuple[list[list[float]], list[float]]:
    """Predictors, and a linear predictor with an sd of about 1."""
    slopes = normals(rng, columns, columns**-0.5)
    table = [normals(rng, columns) for _ in range(rows)]
    return table, [sum(x * b for x, b in zip(row, slopes)) for row in table]


def regression(rng: Random, rows: int, columns: int) -> Data:
    table, means = design(rng, rows, columns)
    return {"X": table, "y": [round(rng.gauss(1 + mean, 0.5), 4) for mean in means]}


def logistic(rng: Random, rows: int, columns: int) -> Data:
    table, logits = design(rng, rows, columns)
    return {"X": table, "y": [coin(rng, logit) for logit in logits]}


def mixture(rng: Random, rows: int) -> Data:
    return {"y": [round(rng.gauss(5 * rng.randrange(10) - 22, 1), 4) for _ in range(rows)]}


def topics(rng: Random, documents: int, length: int, words: int, count: int) -> Data:
    vocabularies = [dirichlet(rng, words, 0.1) for _ in range(count)]
    text: list[int] = []
    for _ in range(documents):
        for vocabulary in rng.choices(vocabularies, dirichlet(rng, count, 0.5), k=length):
            text += rng.choices(range(1, words + 1), vocabulary)
    owners = [1 + place // length for place in range(len(text))]
    return {"K": count, "V": words, "D": documents, "document": owners, "word": text}


def crossed(rng: Random, levels: int, rows: int) -> Data:
    a, b = normals(rng, levels, 0.7), normals(rng, levels, 0.5)
    row, column = ([rng.randrange(levels) for _ in range(rows)] for _ in range(2))
    return {"A": levels, "B": levels, "row": [j + 1 for j in row],
            "column": [k + 1 for k in column],
            "y": [round(rng.gauss(2 + a[j] + b[k], 0.5), 4) for j, k in zip(row, column)]}


def grouped(rng: Random, groups: int, rows: int, binary: bool = False) -> Data:
    a, b = normals(rng, groups, 0.7), normals(rng, groups, 0 if binary else 0.3)
    x = normals(rng, rows)
    group = [rng.randrange(groups) for _ in range(rows)]
    means = [a[j] + (0.5 + b[j]) * value for j, value in zip(group, x)]
    y = [coin(rng, mean) if binary else round(rng.gauss(mean, 0.5), 4) for mean in means]
    return {"J": groups, "group": [j + 1 for j in group], "x": x, "y": y}


def volatility(rng: Random, steps: int) -> Data:
    level, returns = 0.0, []
    for _ in range(steps):
        level = rng.gauss(0.95 * level, 0.25)
        returns.append(round(rng.gauss(0, math.exp(level / 2)), 5))
    return {"returns": returns}


def smooth(rng: Random, points: int) -> Data:
    x = [round(rng.uniform(0, 20), 3) for _ in range(points)]
    return {"x": x, "y": [round(rng.gauss(math.sin(value), 0.3), 4) for value in x]}


def survival(rng: Random, rows: int) -> Data:
    treated = [row % 2 for row in range(rows)]
    months = [(rng.expovariate(1) / math.exp(-4 - 0.6 * arm)) ** (1 / 1.4) for arm in treated]
    return {"months": [round(min(time, 30) + 0.01, 2) for time in months], "treated": treated,
            "alive": [int(time > 30) for time in months]}


def missing_covariate(rng: Random, rows: int) -> Data:
    bmi = [round(rng.gauss(27, 4), 2) for _ in range(rows)]
    return {"bmi": [value if rng.random() > 0.1 else None for value in bmi],
            "pressure": [round(rng.gauss(122 + 1.4 * (value - 26), 9), 1) for value in bmi]}
