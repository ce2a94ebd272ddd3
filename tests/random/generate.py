"""Small well-formed models over the whole language, with data. A seed fixes each one.

Every prior is proper, and every observation lies in its support wherever the unknowns are likely
to be. Methods that take `i` write an expression for that row, or for no row if it is empty.
"""

import random
from collections.abc import Callable
from typing import Any

# In a template, R is any real, P a positive number, U a probability, S a shape above 1, N a
# count, C a condition and W a simplex; X is real data, and Y positive data.
LAWS = {
    "R": ["Normal(R, P)"] * 6 + ["Normal(R, precision = P)", "Normal(R, variance = P)"] * 2 + [
        "StudentT(4 + P, R, P)", "Laplace(R, P)", "Logistic(R, P)", "Gumbel(R, 1 + P)",
        "Cauchy(R, P) in [-4, 5]", "Uniform(-3 - P, 3 + P)", "VonMises(R, P)", "Own(R, P)"],
    "P": ["Gamma(S, P)"] * 4 + [
        "Gamma(S, scale = P)", "Exponential(P)", "Exponential(scale = P)", "HalfNormal(P)",
        "LogNormal(R, 0.5)", "LogNormal(0, precision = 2 + P)", "LogNormal(R, variance = U)",
        "HalfCauchy(P) in [0, 6]", "Weibull(S, P)", "Weibull(S, rate = P)", "ChiSquared(1 + S)",
        "InverseGamma(4 + S, 4 * P)", "InverseGamma(6, 5)", "Pareto(4 + P, 0.2)",
        "Uniform(0.1, 3 + P)", "Uniform(0, 4)", "Uniform(0.2, 3)",
        "Normal(R, P) in [0.1, inf]"],
    "U": ["Beta(S, S)"] * 3 + ["Beta(1, 1)", "Uniform(0, 1)", "Normal(R, P) in [0, 1]"],
    "count": ["Poisson(P)"] * 3 + [
        "Poisson(log = R)", "NegativeBinomial(P, S)", "NegativeBinomial(log = R, dispersion = S)",
        "Geometric(U)", "Binomial(5, U)", "Binomial(5, logit = R)", "Binomial(5, probit = R)",
        "BetaBinomial(5, S, S)", "DiscreteUniform(0, 5)", "Binomial(4 + N, U)"],
    "bit": ["Bernoulli(U)", "Bernoulli(U)", "Bernoulli(logit = R)", "Bernoulli(probit = R)"],
    "class": ["Categorical([P, P, 1])", "Categorical(logits = [R, 0, R])", "Categorical(W)",
              "Categorical(W)", "OrderedLogistic(R, [-0.5, P])", "DiscreteUniform(1, 3)"],
}
RANGES = {
    "R": ["[-2.5, 3]", "[-3, inf]", "[-inf, 2.5]", "[-2 - P, inf]", "[-2 - P, 2 + P]"],
    "P": ["[0.25, inf]", "[0, 4]", "[0.25, 3 + P]"], "U": ["[0.05, 0.95]"],
    "count": ["[0, 6]", "[0, 4]"],
}
FORMULAS = {
    "R": ["R + R"] * 4 + ["R + R * X"] * 4 + ["P", "P * X", "U", "R - P", "N / 3"] * 2 + [
        "R - R", "-R", "0.5 * R", "R * X", "R / (1 + P)", "log(P)", "tanh(R)", "sin(R) / 2",
        "atan(R)", "erf(R)", "min(R, 1)", "max(R, -1)", "logit(U) / 2", "log_sum_exp(R, R)",
        "(if C then R else R)", "C * R", "blend(R, R, U)", "U * R", "dot(W, [R, 0, 1])",
        "mean([R, R])", "expm1(-P)", "sum(R / k for k in 1..K)", "atan2(R, P)", "asin(U)"],
    "P": ["P * P", "P + P", "P * Y", "P * Y", "2 * P", "P / Y", "sqrt(P)", "1 / sqrt(P)",
          "exp(R / 2)", "softplus(R)", "0.5 + abs(R)", "0.5 + R^2", "P^0.7", "log1p(P)", "Y^U",
          "(if C then P else P)", "cosh(U)", "max(P, 0.5)", "prod(U + 0.5 for k in 1..K)",
          "U", "3 * U", "1 / P", "P^2", "0.5 + N", "W[2]"],
    "U": ["inv_logit(R)", "Phi(R / 2)", "U * U", "1 - U", "1 / (1 + P)", "exp(-P / 2)",
          "(if C then U else U)", "0.1 + 0.8 * U", "softmax([R, 0, R])[2]"],
    "C": ["(C and C)", "(C or C)", "(not C)", "(X > 0)", "(R > 0)", "(-1 < X <= 1)"],
}
PRELUDE = {
    "blend": "fn blend(a, b, w) = w * a + (1 - w) * b",
    "Own": "distribution Own(m, s) {\n  value x\n  require s > 0\n  z = (x - m) / s\n"
           "  log_density = -z - 2 * softplus(-z) - log(s)\n  log_cdf = -softplus(-z)\n"
           "  draw = m + s * logit(uniform_draw())\n}",
}
TYPES = {"count": ": int", "bit": ": bool", "class": ": int"}
MOST_UNKNOWNS = 5


class Draft:
    """A model being written."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.rows = self.pick([1, 2, 3, 4, 5, 7, 8, 9, 12, 17])
        self.groups = self.pick([1, 2, 3, 3, 4])
        self.lines = ["data n, J, K: int"]
        self.data: dict[str, Any] = {"n": self.rows, "J": self.groups, "K": self.pick([1, 2, 3])}
        self.known: dict[str, list[str]] = {}
        self.names = 0
        self.unknowns = 0
        self.depth = 0
        self.intricacy = self.pick([0.1, 0.25, 0.45])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def say(self, line: str) -> None:
        self.lines.append(line)

    def number(self, kind: str) -> Any:
        whole = {"count": (0, 4), "bit": (0, 1), "class": (1, 3), "group": (1, self.groups)}
        if kind in whole:
            return self.random.randint(*whole[kind])
        if kind == "R" and self.chance(0.1):
            return 0
        low, high = {"R": (-1.5, 1.5), "P": (0.5, 2.5), "U": (0.1, 0.9)}[kind]
        return round(self.random.uniform(low, high), 2)

    def given(self, stem: str, shape: str, values: Any, suffix: str = "") -> str:
        name = self.name(stem)
        self.say(f"data {name}[{shape}]{suffix}")
        self.data[name] = values
        return name

    def column(self, kind: str) -> str:
        suffix = ": int in [1, J]" if kind == "group" else TYPES.get(kind, "")
        return self.given("x", "n", [self.number(kind) for _ in range(self.rows)], suffix)

    def shared(self, key: str, make: Callable[[], str], fresh: float = 0.3) -> str:
        """Something made before, or else a new one. Nothing can use itself, so nothing cycles."""
        if key not in self.known or self.chance(fresh):
            made = make()
            self.known.setdefault(key, []).append(made)
            return made
        return self.pick(self.known[key])

    def fill(self, template: str, i: str) -> str:
        """Replaces each capital that stands alone."""
        self.depth += 1
        padded = f" {template} "
        text = "".join(
            self.term(c, i) if c in "RPUSNCWXY" and not (before + after).strip(" ()[],-^") else c
            for before, c, after in zip(padded, template, padded[2:]))
        self.depth -= 1
        return text

    def term(self, kind: str, i: str) -> str:
        if kind in "XY":
            kind = "R" if kind == "X" else "P"
            if not i:
                return f"({self.number(kind)})"
            return f"{self.shared('column ' + kind, lambda: self.column(kind))}[{i}]"
        if kind == "S":
            return f"(1 + {self.term('P', i)})" if self.chance(0.25) else self.pick(["2", "3.5"])
        if kind == "N":
            return self.unknown("count", i)
        if kind == "W":
            return self.shared("simplex", self.simplex)
        if self.depth < 4 and self.chance(self.intricacy * (2 if self.depth == 1 else 1)):
            return f"({self.fill(self.pick(FORMULAS[kind]), i)})"
        if kind == "C":
            if i and self.chance(0.4):
                return f"({self.shared('column bit', lambda: self.column('bit'))}[{i}] == 1)"
            return f"({self.unknown('bit', i)} == 1)"
        if self.chance(0.15 if self.depth < 3 else 0.75) or self.depth > 5:
            return f"({self.number(kind)})"
        return self.unknown(kind, i)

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
        makers: list[Callable[[str], str]] = [self.scalar]
        if i and self.chance(0.55):
            makers = [self.by_group, self.by_group, self.by_class, self.by_class, self.by_row,
                      self.by_label, self.partly_fixed, self.in_a_cycle]
            if kind == "R":
                makers += [self.walk, self.recurrence, self.regression, self.regression,
                           self.vector_effect, self.ragged_sum]
        key = kind if len(makers) == 1 else f"rows of {kind}"
        if self.unknowns >= MOST_UNKNOWNS and key not in self.known:
            return f"({self.number(kind)})"

        def make() -> str:
            self.unknowns += 1
            return self.pick(makers)(kind)
        return self.shared(key, make, 0.4 * (self.unknowns < MOST_UNKNOWNS)).replace("@", i)

    def array(self, kind: str, span: str) -> str:
        name, law = self.name("a"), self.law(kind, "")
        self.say(self.pick([f"{name}[j] ~ {law} for j in {span}", f"{name}[{span}] ~ {law}"]))
        return name

    def simplex(self) -> str:
        name = self.name("w")
        self.say(self.pick([f"{name}[1..3] ~ Dirichlet(2)", f"{name} ~ Dirichlet([1, 2, 3.5])",
                            f"{name} ~ Dirichlet({self.fill('[S, 2, S]', '')})"]))
        return name

    def scalar(self, kind: str) -> str:
        name = self.name("u")
        if kind == "U" and self.chance(0.15):
            law = self.pick([f"Density(1 + {name}^2)", f"LogDensity(-2 * {name})", "Flat()"])
            self.say(f"{name} ~ {law} in [0, 1]")
        else:
            self.say(f"{name} ~ {self.law(kind, '')}")
        return name

    def by_group(self, kind: str) -> str:
        return f"{self.array(kind, '1..J')}[{self.shared('g', lambda: self.column('group'))}[@]]"

    def by_label(self, kind: str) -> str:
        labels, name = self.name("set"), self.name("a")
        column = self.given("l", "n", [self.pick("pqr") for _ in range(self.rows)],
                            f": label of {labels}")
        self.say(f"{name}[j] ~ {self.law(kind, '')} for j in {labels}")
        return f"{name}[{column}[@]]"

    def by_row(self, kind: str) -> str:
        name = self.name("r")
        self.say(f"{name}[i] ~ {self.law(kind, 'i')} for i in 1..n")
        return f"{name}[@]"

    def by_class(self, kind: str) -> str:
        """A mixture, a hidden Markov chain, or a change point."""
        def classes() -> str:
            if self.chance(0.55):
                return self.pick([self.by_row, self.by_row, self.by_group, self.scalar])("class")
            name = self.name("z")
            if self.chance(0.3):
                self.say(f"{name} ~ DiscreteUniform(1, n)")
                return f"1 + (@ > {name})"
            self.say(self.pick([f"{name}_p[j, 1..3] ~ Dirichlet(2) for j in 1..3",
                                f"{name}_p = [[3, 1, 1], [1, 2, 0], [1, 1, 4]]"]))
            self.say(f"{name}[1] ~ {self.law('class', '')}")
            self.say(f"{name}[i] ~ Categorical({name}_p[{name}[i - 1]]) for i in 2..n")
            return f"{name}[@]"
        return f"{self.array(kind, '1..3')}[{self.shared('z', classes)}]"

    def partly_fixed(self, kind: str) -> str:
        name = self.name("f")
        self.say(f"{name}[0] = {self.number(kind)}")
        self.say(f"{name}[j] ~ {self.law(kind, '')} for j in 1..J")
        return f"{name}[{self.shared('g', lambda: self.column('group'))}[@] - 1]"

    def in_a_cycle(self, kind: str) -> str:
        return f"{self.array(kind, '1..K')}[1 + mod(@, K)]"

    def walk(self, _: str) -> str:
        name = self.name("h")
        first, span, step = self.pick([("1", "2..n", "i - 1"), ("0", "1..n", "i - 1"),
                                       ("n", "1..n - 1", "i + 1"), ("1", "2..n", "div(i, 2)")])
        law = self.pick(["Normal(@, P)", "Normal(U * @ + R, P)", "Normal(@, precision = P)",
                         "Logistic(0.5 * @, P)", "Normal(tanh(@), P)"])
        self.say(f"{name}[{first}] ~ {self.law('R', '')}")
        self.say(f"{name}[i] ~ {self.fill(law, '').replace('@', f'{name}[{step}]')} "
                 f"for i in {span}")
        return f"{name}[@]"

    def recurrence(self, _: str) -> str:
        name = self.name("e")
        self.say(f"{name}[1] = {self.fill('R', '')}")
        step = self.fill(self.pick(["U * @ + R", "sin(@) + X * R", "max(@, R) / 2"]), "i")
        self.say(f"{name}[i] = {step.replace('@', f'{name}[i - 1]')} for i in 2..n")
        return f"{name}[@]"

    def regression(self, _: str) -> str:
        table = [[self.number("R") for _ in range(self.data["K"])] for _ in range(self.rows)]
        x, b = self.given("X", "n, K", table), self.array("R", "1..K")
        return self.pick([f"dot({x}[@], {b})", f"matmul({x}, {b})[@]",
                          f"sum({x}[@, c] * {b}[c] for c in 1..K)",
                          f"dot({x}[@, 2..K], {b}[2..K])", f"dot(transpose({x})[:, @], {b})"])

    def ragged_sum(self, _: str) -> str:
        name = self.name("t")
        self.say(f"{name}[j, c] ~ {self.law('R', '')} for j in 1..J, c in 1..j")
        group = self.shared("g", lambda: self.column("group"))
        return f"mean({name}[{group}[@], c] for c in 1..{group}[@])"

    def matrix(self) -> str:
        name = self.name("M")
        self.say(name + self.fill(self.pick([
            " ~ Wishart(6, [[0.3, 0.1], [0.1, 0.2]])", " ~ Wishart(5, rate = [[4, 1], [1, 3]])",
            " ~ InverseWishart(8, [[4, 1], [1, 5]])", " ~ LKJ(2, S)", " = diag([P, P])",
            " = [[1 + P, 0.5], [0.5, 1 + P]]", " = [[2, -0.5], [-0.5, 1]]"]), ""))
        return name

    def vector_law(self, i: str) -> str:
        form = self.pick(["@", "@", "precision = @", "cholesky = cholesky(@)", "inverse(@)"])
        law = self.pick(["MvNormal([R, R], "] * 3 + ["MvStudentT(4 + P, [R, R], "])
        return self.fill(law, i) + form.replace("@", self.shared("matrix", self.matrix)) + ")"

    def vector_effect(self, _: str) -> str:
        name = self.name("v")
        self.say(f"{name}[j] ~ {self.vector_law('')} for j in 1..J")
        group = self.shared("g", lambda: self.column("group"))
        return f"({name}[{group}[@], 1] + {name}[{group}[@], 2] * {self.term('X', '@')})"

    def observe_column(self) -> None:
        kind = self.pick(["R", "R", "R", "R", "P", "P", "U", "count", "count", "bit", "class"])
        y, law = self.column(kind), self.law(kind, "i")
        style = self.random.random()
        if style < 0.12:
            self.data[y][self.random.randrange(self.rows)] = None
        if 0.1 < style < 0.22 and kind in RANGES and "Mises" not in law:
            span = self.pick([f"[{y}[i], inf]", f"[-inf, {y}[i]]", f"[{y}[i], {y}[i] + 1]"])
            lost = self.column("bit")
            self.data[lost] = [flag * (value is not None)
                               for flag, value in zip(self.data[lost], self.data[y])]
            law += f" censored in {span} when {lost}[i]"
        if 0.22 < style < 0.3:
            self.say(f"for i in 1..n {{\n  if {self.term('X', 'i')} > 0 {{ {y}[i] ~ {law} }} "
                     f"else {{ {y}[i] ~ {self.law(kind, 'i')} }}\n}}")
        elif 0.3 < style < 0.35 and kind == "R":
            self.say(f"{y}_log = log({self.column('P')})\n{y}_log[i] ~ {law} for i in 1..n")
        else:
            self.say(f"{y}[i] ~ {law} for i in {self.pick(['1..n'] * 6 + ['2..n', '3..n'])}"
                     if style > 0.12 else f"{y}[i] ~ {law} for i in 1..n")
        if self.chance(0.4) and kind in "RPU":
            self.known.setdefault(f"rows of {kind}", []).append(f"{y}[@]")

    def observe_vectors(self) -> None:
        rows = range(self.rows)
        if self.chance(0.6):
            table = [[self.number("R"), self.number("R")] for _ in rows]
            if self.chance(0.2):
                table[0][1] = None
            self.say(f"{self.given('Y', 'n, 2', table)}[i] ~ {self.vector_law('i')} for i in 1..n")
            return
        y = self.given("Y", "n, 3", [self.pick([[1, 0, 3], [2, 1, 1], [0, 4, 0]]) for _ in rows],
                       ": int")
        law = self.pick(["Multinomial(4, W)", "Multinomial(4, logits = [R, 0, R])"])
        self.say(f"{y}[i] ~ {self.fill(law, 'i')} for i in 1..n")

    def embellish(self) -> None:
        if self.chance(0.12):
            self.say(f"require {self.fill('R', '')} < 1.6 + {self.fill('P', '')}")
        if self.chance(0.12):
            factor = self.pick(["-R^2 / 4", "log(U)", "-P", "U", "U^2", "R / 20", "C"])
            self.say(f"factor {self.fill(factor, 'i')} for i in 1..min(n, 2)")
        scalars = sorted({name for kind in "RPU" for name in self.known.get(kind, [])})
        if len(scalars) > 1 and self.chance(0.15):
            self.say("require {} < 1 + {}".format(*self.random.sample(scalars, 2)))
        if scalars and self.chance(0.1):
            block = ", ".join(self.random.sample(scalars, min(len(scalars), self.pick([1, 2]))))
            self.say(f"update {block} with {self.pick(['slice', 'metropolis', 'nuts'])}")
        if self.chance(0.3):
            self.say(f"report {self.name('q')} = tanh({self.fill('R + P', 'n')})")
        if self.chance(0.3):
            self.say(f"{self.name('new')} ~ {self.law(self.pick(list(LAWS)), '1')}")


def generate(seed: int) -> tuple[str, dict[str, Any]]:
    """A model's text, and its data."""
    draft = Draft(seed)
    while not draft.unknowns or (len(draft.lines) < 12 and draft.chance(0.3)):
        draft.pick([draft.observe_column] * 6 + [draft.observe_vectors])()
    draft.embellish()
    draft.random.shuffle(draft.lines)
    text = "\n".join(draft.lines) + "\n"
    return text + "".join(f"{part}\n" for name, part in PRELUDE.items() if name in text), draft.data
