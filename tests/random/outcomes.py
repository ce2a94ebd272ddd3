"""The ways to observe data. Later statements may read an outcome, which makes unknowns of its gaps.
"""

from draft import Draft
from unknowns import array, transitions, vector_law
from vocabulary import PARTIAL, RANGES

KINDS = ["R", "R", "R", "R", "P", "P", "U", "count", "count", "bit", "bit", "class"]


def outcome(d: Draft, kind: str, first: int = 0) -> str:
    """A column that may have gaps from row `first` + 1 on."""
    y = d.column(kind)
    d.data[y] = d.with_gaps(d.data[y], first)
    return y


def plain(d: Draft, kind: str) -> None:
    first = d.pick([1] * 6 + [2, 3])
    y = outcome(d, kind, first - 1)
    d.say(f"{y}[i] ~ {d.law(kind, 'i')} for i in {first}..n")
    d.offer(kind, f"{y}[@]")


def guarded(d: Draft, kind: str) -> None:
    y, law = outcome(d, kind), d.law(kind, "i")
    test = d.pick([f"{d.term('X', 'i')} > 0", f"not missing({y}[i])", "mod(i, 2) == 0"])
    if d.chance(0.3):
        d.say(f"{y}[i] ~ {law} for i in 1..n if {test}")
        return
    d.say(f"for i in 1..n {{\n  if {test} {{ {y}[i] ~ {law} }} "
          f"else {{ {y}[i] ~ {d.law(kind, 'i')} }}\n}}")
    d.offer(kind, f"{y}[@]")


def censored(d: Draft, kind: str) -> None:
    """By the recorded value; or by another column, and then the value may be missing."""
    kind = kind if kind in RANGES else "P"
    y, lost, law = outcome(d, kind), d.column("bit"), d.law(kind, "i")
    end = d.pick([y, d.column(kind)])
    if end == y:
        d.data[lost] = [flag * (value is not None) for flag, value in zip(d.data[lost], d.data[y])]
    span = d.pick([f"[{end}[i], inf]", f"[-inf, {end}[i]]", f"[{end}[i], {end}[i] + 1]"])
    if d.chance(0.15):
        limit = d.given("x", "n", d.for_rows(lambda: d.pick([6, "Inf"])))
        span = f"[{end}[i], {limit}[i]]"
    when = f"missing({y}[i])" if end != y and d.chance(0.5) else f"{lost}[i]"
    d.say(f"{y}[i] ~ {law} censored in {span} when {when} for i in 1..n")
    d.offer(kind, f"{y}[@]")


def transformed(d: Draft, _: str) -> None:
    name = d.name("y")
    d.say(f"{name} = log({d.column('P')})")
    d.say(f"{name}[i] ~ {d.law('R', 'i')} for i in 1..n")
    d.offer("R", f"{name}[@]")


def partial(d: Draft, _: str) -> None:
    """A gap here would be a prediction, which may have no value."""
    law = d.pick(["Normal(@, P)", "Laplace(R + @, 1)"]).replace("@", d.pick(PARTIAL))
    d.say(f"{d.column('R')}[i] ~ {d.fill(law, 'i')} for i in 1..min(n, 3)")


def whole(d: Draft, _: str) -> None:
    """One statement for a whole column."""
    kind, law = d.pick([("R", "Normal(@, P)"), ("count", "Poisson(log = @)"),
                        ("bit", "Bernoulli(inv_logit(@))"), ("P", "LogNormal(@, P) in [0.2, 9]")])
    effect = f"{d.fill('R + R', '')} * {d.predictor('R')}"
    if d.chance(0.5):
        effect += f" + {array(d, 'R', '1..J')}[{d.predictor('group')}]"
    y = outcome(d, kind)
    d.say(f"{y} ~ {d.fill(law, '').replace('@', effect)}")
    d.offer(kind, f"{y}[@]")


def single(d: Draft, kind: str) -> None:
    y = d.given("y", "", d.with_gaps([d.number(kind)])[0], kind)
    d.say(f"{y} ~ {d.law(kind, '')}")
    d.offer(kind, y)


def series(d: Draft, kind: str) -> None:
    """Each row depends on the one before."""
    kind = kind if kind != "U" else "R"
    if kind == "class":
        law = f"Categorical({transitions(d)}[@])"
    else:
        law = d.fill(d.pick({
            "R": ["Normal(R + U * @, P)", "Normal(0, sqrt(P + U * @^2))", "Laplace(@, P)"],
            "P": ["Gamma(S, P / (0.5 + min(@, 3)))", "LogNormal(U * log(@), P)"],
            "count": ["Poisson(P + U * @)", "Binomial(4 + @, U)"],
            "bit": ["Bernoulli(if @ then U else U)", "Bernoulli(logit = R + R * @)"]}[kind]),
            d.pick(["", "i"]))
    started = d.rows > 0 and d.chance(0.6)
    y = outcome(d, kind, 0 if started else 1)
    if started:
        d.say(f"{y}[1] ~ {d.law(kind, '')}")
    d.say(f"{y}[i] ~ {law.replace('@', f'{y}[i - 1]')} for i in 2..n")
    d.offer(kind, f"{y}[@]")


def filtered(d: Draft, _: str) -> None:
    """A recurrence reads the outcomes, as in a moving average or GARCH."""
    y, e = outcome(d, "R"), d.name("e")
    step, law = d.pick([("U * (# - @)", "Normal(R + @, P)"), ("0.5 * @ + #", "Normal(U * @, P)"),
                        ("P + U * #^2 + 0.3 * @", "Normal(R, sqrt(@))")])
    step = d.fill(step, "").replace("#", f"{y}[i - 1]").replace("@", f"{e}[i - 1]")
    d.say(f"{e}[1] = 1; {e}[i] = {step} for i in 2..n")
    d.say(f"{y}[i] ~ {d.fill(law, 'i').replace('@', f'{e}[i]')} for i in 1..n")


def panel(d: Draft, kind: str) -> None:
    """Repeated measures of each row: all of them, or as many as a column says."""
    y = d.given("Y", "n, 3", [d.with_gaps(row) for row in
                              d.for_rows(lambda: [d.number(kind) for _ in range(3)])], kind)
    last, law = d.pick(["3", "3", f"{d.predictor('class')}[i]"]), d.law(kind, "i")
    if kind == "R" and d.chance(0.4):
        law = d.fill("Normal(R + @, P)", "i").replace("@", f"{array(d, 'R', '1..3')}[c]")
    d.say(f"{y}[i, c] ~ {law} for " + d.pick([f"i in 1..n, c in 1..{last}",
                                              f"c in 1..3, i in 1..n if c <= {last}"]))
    d.offer(kind, f"{y}[@, 1]")


def stretches(d: Draft, kind: str) -> None:
    """The rows of each group lie together, between two offsets."""
    cuts = sorted(d.random.randint(0, d.rows) for _ in range(d.groups - 1))
    ends = d.given("o", "J + 1", [0, *cuts, d.rows], suffix=": int")
    parameter, law = {"R": ("R", "Normal(@ + R, P)"), "count": ("P", "Poisson(@ * P)")}.get(
        kind, ("U", "Bernoulli(@)"))
    y = outcome(d, kind if parameter != "U" else "bit")
    law = d.fill(law, "i").replace("@", f"{array(d, parameter, '1..J')}[j]")
    d.say(f"{y}[i] ~ {law} for j in 1..J, i in {ends}[j] + 1..{ends}[j + 1]")


def vectors(d: Draft, _: str) -> None:
    y = d.given("Y", "n, 2", [d.with_gaps(row) for row in
                              d.for_rows(lambda: [d.number("R"), d.number("R")])])
    d.say(f"{y} ~ {vector_law(d, '')}" if d.chance(0.2) else
          f"{y}[i] ~ {vector_law(d, 'i')} for i in 1..n")
    d.offer("R", f"{y}[@, 2]")


def shares(d: Draft, _: str) -> None:
    if d.chance(0.3):
        table = d.for_rows(lambda: d.pick([[0.25, 0.25, 0.5], [0.1, 0.7, 0.2]]))
        y = d.given("Y", "n, 3", [d.with_gaps(row) for row in table])
        law = d.pick(["Dirichlet([S, P, 2])", "Dirichlet(3 * P * W)"])
    else:
        y = d.given("Y", "n, 3", d.for_rows(lambda: d.pick([[1, 0, 3], [2, 1, 1], [0, 4, 0]])),
                    "count")
        law = d.pick(["Multinomial(4, W)", "Multinomial(4, logits = [R, 0, R])",
                      "Multinomial(4, [P, 1, P])"])
    d.say(f"{y}[i] ~ {d.fill(law, 'i')} for i in 1..n")


def histories(d: Draft, _: str) -> None:
    """A hidden chain for each row, as in capture and recapture."""
    y = d.given("Y", "n, 3", [d.with_gaps(row) for row in
                              d.for_rows(lambda: [d.number("bit") for _ in range(3)])], "bit")
    z, start = d.name("z"), d.pick(["1", "1", f"{d.predictor('class')}[i]"])
    first, step, seen = d.pick([
        ("Bernoulli(1)", "Bernoulli(U * @)", "Bernoulli(U * #)"),
        ("Bernoulli(U)", "Bernoulli(if @ then U else U)", "Bernoulli(logit = R + R * #)"),
        ("Categorical(W)", f"Categorical({transitions(d)}[@])", "Bernoulli([U, U, 0.5][#])"),
        ("Categorical(W)", "Categorical([[P, 1, 0], [0, 1, P], [0, 0, 1]][@])",
         "Bernoulli(U^#)")])
    d.unknowns += 1
    step = d.fill(step, d.pick(["", "i"])).replace("@", f"{z}[i, t - 1]")
    seen = d.fill(seen.replace("#", "(#)"), d.pick(["", "i"])).replace("#", f"{z}[i, t]")
    d.say(f"for i in 1..n {{\n  {z}[i, {start}] ~ {d.fill(first, '')}\n"
          f"  {z}[i, t] ~ {step} for t in {start} + 1..3\n"
          f"  {y}[i, t] ~ {seen} for t in {start}..3\n}}")


def mixture(d: Draft, _: str) -> None:
    """Of more components than a class has values."""
    z, count = d.name("z"), d.pick(["2", "4", "5", "8", "J"])
    d.unknowns += 1
    weights = d.pick([f"{z}_w", f"softmax({array(d, 'R', f'1..{count}')})",
                      f"[k > 1 or {count} == 1 for k in 1..{count}]"])
    d.say(f"{z}_w[1..{count}] ~ Dirichlet(2)")
    d.say(f"{z}[i] ~ Categorical({weights}) for i in 1..n")
    kind, parameter, law = d.pick([("R", "R", "Normal(@ + R, P)"), ("R", "P", "Normal(R, @)"),
                                   ("count", "P", "Poisson(@ * Y)")])
    law = d.fill(law, "i").replace("@", f"{array(d, parameter, f'1..{count}')}[{z}[i]]")
    d.say(f"{outcome(d, kind)}[i] ~ {law} for i in 1..n")


def observe(d: Draft) -> None:
    ways = [plain] * 12 + [guarded, censored, series, vectors] * 2 + [
        transformed, partial, whole, single, filtered, panel, stretches, shares]
    d.pick(ways)(d, d.pick(KINDS))
