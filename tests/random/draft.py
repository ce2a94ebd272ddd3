"""A model being written, with its data, and the filling of templates.

Methods that take `i` write an expression for that row, or for no row if it is empty.
"""

import random
from collections.abc import Callable
from typing import Any

from vocabulary import FORMULAS, LAWS, RANGES, TYPES

MOST_UNKNOWNS = 5
SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 17] * 6 + [0, 0, 16, 24, 33, 41, 70]


class Draft:
    def __init__(self, seed: int, invent: Callable[["Draft", str, bool], str]) -> None:
        """`invent` declares an unknown of a kind, which may vary by row, and returns its use."""
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.invent = invent
        self.rows = self.pick(SIZES)
        self.groups = self.pick([1, 2, 3, 3, 4, 4, 9])
        self.lines = ["data n, J, K: int"]
        self.data: dict[str, Any] = {"n": self.rows, "J": self.groups,
                                     "K": self.pick([1, 2, 3] * 5 + [0, 5, 9])}
        # Rows of one pattern have the same value in every column.
        patterns = self.pick([2, 3, 5]) if self.chance(0.2) else 0
        self.patterns = [self.random.randrange(patterns) if patterns else row
                         for row in range(self.rows)]
        self.known: dict[str, list[str]] = {}
        self.holds: list[str] = []  # what --fix may be given
        self.recurrences: set[str] = set()
        self.names = 0
        self.unknowns = 0
        self.depth = 0
        self.intricacy = self.pick([0.03, 0.1, 0.25, 0.4])
        self.gappiness = self.pick([0, 0, 0.3, 0.8])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def say(self, line: str) -> None:
        self.lines.append(line)

    def number(self, kind: str) -> Any:
        whole = {"count": (0, 4), "bit": (0, 1), "class": (1, 3), "group": (1, self.groups),
                 "group or 0": (0, self.groups)}
        if kind in whole:
            return self.random.randint(*whole[kind])
        if kind == "R" and self.chance(0.1):
            return 0
        low, high = {"R": (-1.5, 1.5), "P": (0.5, 2.5), "U": (0.1, 0.9)}[kind]
        return round(self.random.uniform(low, high), 2)

    def for_rows(self, make: Callable[[], Any]) -> list[Any]:
        values = {pattern: make() for pattern in sorted(set(self.patterns))}
        return [values[pattern] for pattern in self.patterns]

    def with_gaps(self, values: list[Any], first: int = 0) -> list[Any]:
        """Perhaps loses a few of the values, or most, but none before `first`."""
        share = self.pick([0.15, 0.15, 0.4, 0.9]) if self.chance(self.gappiness) else 0
        return [None if place >= first and self.chance(share) else value
                for place, value in enumerate(values)]

    def given(self, stem: str, shape: str, values: Any, kind: str = "", suffix: str = "") -> str:
        name = self.name(stem)
        self.say(f"data {name}{f'[{shape}]' if shape else ''}"
                 f"{suffix or self.pick(TYPES.get(kind, ['']))}")
        self.data[name] = values
        return name

    def column(self, kind: str) -> str:
        return self.given("x", "n", self.for_rows(lambda: self.number(kind)), kind)

    def shared(self, key: str, make: Callable[[], str], fresh: float = 0.3) -> str:
        """Something made before, or else a new one. Nothing can use itself, so nothing cycles."""
        if key not in self.known or self.chance(fresh):
            made = make()
            self.known.setdefault(key, []).append(made)
            return made
        return self.pick(self.known[key])

    def predictor(self, kind: str) -> str:
        """A column with no gaps."""
        return self.shared(f"column {kind}", lambda: self.column(kind))

    def offer(self, kind: str, use: str) -> None:
        """Lets later statements read `use`, which has @ for the row, in place of an unknown."""
        self.known.setdefault(f"rows of {kind}", []).append(use)

    def fill(self, template: str, i: str) -> str:
        """Replaces each capital that stands alone."""
        self.depth += 1
        padded = f" {template} "
        text = "".join(
            self.term(c, i) if c in "RPUSNCVWXYZ" and not (before + after).strip(" ()[],-^.") else c
            for before, c, after in zip(padded, template, padded[2:]))
        self.depth -= 1
        return text

    def datum(self, kind: str, i: str) -> str:
        if not i:
            return f"({self.number(kind)})"
        if self.chance(0.85):
            return f"{self.predictor(kind)}[{i}]"
        if kind == "R" and self.rows > 0 and self.chance(0.4):
            x = self.predictor(kind)
            return f"({x}[{i}] - mean({x}))"
        x = self.column(kind)
        if self.chance(0.4):
            flag = self.predictor("bit")
            self.data[x] = [v if read else None for v, read in zip(self.data[x], self.data[flag])]
            return f"(if {flag}[{i}] then {x}[{i}] else {self.number(kind)})"
        self.data[x] = self.with_gaps(self.data[x])
        return f"(if missing({x}[{i}]) then {self.number(kind)} else {x}[{i}])"

    def term(self, kind: str, i: str) -> str:
        if kind in "XY":
            return self.datum("R" if kind == "X" else "P", i)
        if kind == "S":
            return f"(1 + {self.term('P', i)})" if self.chance(0.25) else self.pick(["2", "3.5"])
        if kind in "NZ":
            return self.unknown("count" if kind == "N" else "class", i)
        if kind == "V":
            # A recurrence may be constant, and outside the domain of what is made of it.
            use = self.unknown("R", i)
            return f"tanh({use})" if use.partition("[")[0] in self.recurrences else use
        if kind == "W":
            return self.shared("simplex", lambda: self.invent(self, "simplex", False))
        if self.depth < 4 and self.chance(self.intricacy * (2 if self.depth == 1 else 1)):
            return self.perhaps_named(self.pick(FORMULAS[kind]), i)
        if kind == "C":
            bit = f"{self.predictor('bit')}[{i}]" if i and self.chance(0.4) else \
                self.unknown("bit", i)
            return self.pick([f"({bit} == 1)", f"({bit} == 1)", f"({bit} < 1)", bit])
        if self.chance(0.15 if self.depth < 3 else 0.75) or self.depth > 5:
            return f"({self.number(kind)})"
        return self.unknown(kind, i)

    def perhaps_named(self, formula: str, i: str) -> str:
        if self.chance(0.8):
            return f"({self.fill(formula, i)})"
        name = self.name("m")
        self.say(f"{name}[i] = {self.fill(formula, 'i')} for i in 1..n" if i else
                 f"{name} = {self.fill(formula, '')}")
        return f"{name}[{i}]" if i else name

    def law(self, kind: str, i: str) -> str:
        law = self.pick(LAWS[kind])
        if kind in RANGES and " in " not in law and "Mises" not in law and self.chance(0.12):
            law += f" in {self.pick(RANGES[kind])}"
        if self.chance(0.06) and self.depth < 4:
            return f"if {self.fill('C', i)} then ({self.fill(law, i)}) else " \
                   f"({self.fill(self.pick(LAWS[kind]), i)})"
        return self.fill(law, i)

    def unknown(self, kind: str, i: str) -> str:
        """An expression with @ for the row is remembered, and used again for other rows."""
        by_row = bool(i) and self.chance(0.8 if f"rows of {kind}" in self.known else 0.55)
        key = f"rows of {kind}" if by_row else kind
        if self.unknowns >= MOST_UNKNOWNS and key not in self.known:
            return f"({self.number(kind)})"

        def make() -> str:
            self.unknowns += 1
            return self.invent(self, kind, by_row)
        return self.shared(key, make, 0.4 * (self.unknowns < MOST_UNKNOWNS)).replace("@", i)
