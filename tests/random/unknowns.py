"""The ways to declare an unknown. Each returns its use, with @ for the row."""

from collections.abc import Callable

from draft import Draft


def array(d: Draft, kind: str, span: str) -> str:
    name, law = d.name("a"), d.law(kind, "")
    if kind in "RPU" and span in ("1..J", "1..3"):
        d.holds.append(f"{name}[1]=0.6")
    d.say(d.pick([f"{name}[j] ~ {law} for j in {span}", f"{name}[{span}] ~ {law}",
                  f"for j in {span} {{ {name}[j] ~ {law} }}"]))
    return name


def group(d: Draft) -> str:
    return f"{d.predictor('group')}[@]"


def simplex(d: Draft) -> str:
    name = d.name("w")
    d.holds.append(name + d.pick(["[1]=0.3", "[3]=0.3", "=[0.2,0.3,0.5]"]))
    d.say(name + d.fill(d.pick(["[1..3] ~ Dirichlet(2)", " ~ Dirichlet([1, 2, 3.5])",
                                " ~ Dirichlet([S, 2, S])"]), ""))
    return name


def scalar(d: Draft, kind: str) -> str:
    name = d.name(d.pick("uuuθ"))
    if kind == "U" and d.chance(0.15):
        law = d.pick(["Density(1 + @^2)", "LogDensity(-2 * @)", "Flat()", "LogDensity(-P * @)",
                      "Density(P + @)"])
        d.say(f"{name} ~ {d.fill(law, '').replace('@', name)} in [0, 1]")
    else:
        d.say(f"{name} ~ {d.law(kind, '')}")
    return name


def by_group(d: Draft, kind: str) -> str:
    return f"{array(d, kind, '1..J')}[{group(d)}]"


def by_shifted_group(d: Draft, kind: str) -> str:
    span, place = d.pick([("0..J - 1", "@ - 1"), ("-1..J + 1", "@"), ("1..J", "J + 1 - @"),
                          ("1..2 * J", "2 * @"), ("1..2", "min(@, 2)")])
    return f"{array(d, kind, span)}[{place.replace('@', group(d))}]"


def by_guarded_group(d: Draft, kind: str) -> str:
    """Some rows are in no group, and must not be looked up."""
    a, other = array(d, kind, "1..J"), d.pick([d.number(kind), d.unknown(kind, "")])
    if d.chance(0.3):
        g = d.column("group")
        d.data[g] = d.with_gaps(d.data[g])
        return f"(if missing({g}[@]) then {other} else {a}[{g}[@]])"
    if d.chance(0.4):
        g, flag = d.column("group"), d.predictor("bit")
        d.data[g] = [place if read else None for place, read in zip(d.data[g], d.data[flag])]
        if kind == "R" and d.chance(0.5):
            return f"sum({a}[{g}[@]] / c for c in 1..2 * {flag}[@])"
        return f"(if {flag}[@] then {a}[{g}[@]] else {other})"
    g = f"{d.predictor('group or 0')}[@]"
    return d.pick([f"(if {g} > 0 then {a}[{g}] else {other})",
                   f"(if {g} == 0 then {other} else {a}[{g}])",
                   f"(if {g} < J then {a}[{g} + 1] else {a}[1])"])


def by_nested_group(d: Draft, kind: str) -> str:
    outer = d.given("p", "J", [d.number("class") for _ in range(d.groups)], "class")
    top = array(d, kind, "1..3")
    laws = {"R": "Normal(@, P)", "P": "Gamma(S, @)", "U": "Beta(1 + 3 * @, 2)"}
    if kind not in laws or d.chance(0.4):
        return f"{top}[{outer}[{group(d)}]]"
    name = d.name("b")
    d.say(f"{name}[j] ~ {d.fill(laws[kind], '').replace('@', f'{top}[{outer}[j]]')} for j in 1..J")
    return f"{name}[{group(d)}]"


def by_two_groups(d: Draft, kind: str) -> str:
    name = d.name("c")
    d.say(f"{name}[j, c] ~ {d.law(kind, '')} for j in 1..J, c in 0..1")
    second = d.unknown("bit", "@") if d.chance(0.3) else f"{d.predictor('bit')}[@]"
    return f"{name}[{group(d)}, {second}]"


def by_label(d: Draft, kind: str) -> str:
    labels, name = d.name("set"), d.name("a")
    column = d.given("l", "n", d.for_rows(lambda: d.pick("pqr")), suffix=f": label of {labels}")
    law = d.law(kind, "")
    listed = d.chance(0.4)
    if listed:
        d.say(f'data {labels} = ["r", "s", "p", "q"]')
    if kind == "R" and d.rows > 0 and d.chance(0.4):
        level = d.given("k", labels, {label: d.number("R") for label in "pqrs"})
        law = d.fill("Normal(R * @, P)", "").replace("@", f"{level}[j]")
    d.say(f"{name}[j] ~ {law} for j in {labels}")
    if listed and d.chance(0.5):
        return f'(if {column}[@] == "p" then {name}["s"] else {name}[{column}[@]])'
    return f"{name}[{column}[@]]"


def by_row(d: Draft, kind: str) -> str:
    name = d.name("r")
    if d.chance(0.85):
        d.say(f"{name}[i] ~ {d.law(kind, 'i')} for i in 1..n")
        return f"{name}[@]"
    flag = d.predictor("bit")
    d.say(f"{name}[i] ~ {d.law(kind, 'i')} for i in 1..n if {flag}[i]")
    if d.chance(0.4):
        return f"(if {flag}[@] then {name}[@] else {d.number(kind)})"
    other = d.pick([f"~ {d.law(kind, 'i')}", f"= {d.number(kind)}"])
    d.say(f"{name}[i] {other} for i in 1..n if not {flag}[i]")
    return f"{name}[@]"


def transitions(d: Draft) -> str:
    name = d.name("T")
    d.say(name + d.pick(["[j, 1..3] ~ Dirichlet(2) for j in 1..3",
                         " = [[3, 1, 1], [1, 2, 0.5], [1, 1, 4]]"]))
    return name


def chain(d: Draft) -> str:
    """Of classes: forward, backward or down a tree, and perhaps broken at some rows."""
    name, table = d.name("z"), transitions(d)
    if d.chance(0.2):
        table = "[[3, 1, 1], [1, 2, 0], [1, 1, 4]]"
    first, span, step = d.pick([("1", "2..n", "@[i - 1]")] * 4 + [
        ("n", "1..n - 1", "@[i + 1]"), ("0", "1..n", "@[i - 1]"),
        ("1", "2..n", "@[div(i, 2)]")])
    law = f"Categorical({table}[{step.replace('@', name)}])"
    if d.chance(0.2):
        law = f"if {d.predictor('bit')}[i] then {law} else DiscreteUniform(1, 3)"
    d.say(f"{name}[{first}] ~ {d.law('class', '')}")
    d.say(f"{name}[i] ~ {law} for i in {span}")
    return f"{name}[@]"


def by_class(d: Draft, kind: str) -> str:
    """A mixture, a hidden Markov chain, or a change point."""
    def classes() -> str:
        if d.chance(0.55):
            return d.pick([by_row, by_row, by_group, scalar])(d, "class")
        if d.chance(0.7):
            return chain(d)
        name = d.name("z")
        d.say(f"{name} ~ DiscreteUniform({d.pick(['0, n', '1, n + 1'])})")
        return f"(1 + (@ > {name}))"
    return f"{array(d, kind, '1..3')}[{d.shared('rows of class', classes, 0.2)}]"


def partly_fixed(d: Draft, kind: str) -> str:
    name = d.name("f")
    balance = kind == "R" and d.chance(0.3)
    d.say(f"{name}[0] = {f'-sum({name}[j] for j in 1..J) / J' if balance else d.number(kind)}")
    d.say(f"{name}[j] ~ {d.law(kind, '')} for j in 1..J")
    return f"{name}[{d.predictor('group or 0')}[@]]"


def in_a_cycle(d: Draft, kind: str) -> str:
    return f"{array(d, kind, '0..K')}[mod(@, K + 1)]"


def ordered(d: Draft, kind: str) -> str:
    name = array(d, kind, "1..2")
    d.say(d.pick([f"require {name}[1] < {name}[2]", f"require {name}[2] <= {name}[1]",
                  f"require {name}[j - 1] < {name}[j] for j in 2..2"]))
    return f"{name}[1 + {d.predictor('bit')}[@]]"


def walk(d: Draft, _: str) -> str:
    name = d.name("h")
    first, span, step = d.pick([("1", "2..n", "i - 1"), ("0", "1..n", "i - 1")] * 2 + [
        ("n", "1..n - 1", "i + 1"), ("1", "2..n", "div(i, 2)"), ("0", "1..n", "parent")])
    if step == "parent":
        step = d.given("p", "n", [d.random.randint(0, row) for row in range(d.rows)],
                       suffix=": int") + "[i]"
    law = d.pick(["Normal(@, P)", "Normal(U * @ + R, P)", "Normal(@, precision = P)",
                  "Logistic(0.5 * @, P)", "Normal(tanh(@), P)", "Normal(X * @, P * Y)",
                  "Normal((if C then @ else 0), P)"])
    law = d.fill(law, d.pick(["", "i"])).replace("@", f"{name}[{step}]")
    d.say(f"{name}[{first}] {d.pick(['= 0.5'] + ['~ ' + d.law('R', '')] * 5)}")
    d.say(f"{name}[i] ~ {law} for i in {span}")
    return f"{name}[@]"


def walk_by_group(d: Draft, _: str) -> str:
    """Along the groups, or one for each group with a step for each class."""
    name, start, spread = d.name("h"), d.law("R", ""), d.fill("P", "")
    if d.chance(0.5):
        d.say(f"{name}[j, 1] ~ {start} for j in 1..J")
        d.say(f"{name}[j, t] ~ Normal({name}[j, t - 1], {spread}) for j in 1..J, t in 2..3")
        return f"{name}[{group(d)}, {d.predictor('class')}[@]]"
    step = d.pick([f"{name}[j - 1]", f"{name}[j - 1] - {name}[j - 2] / 2"])
    d.say(f"{name}[j] ~ {start} for j in -1..0")
    d.say(f"{name}[j] ~ Normal({step}, {spread}) for j in 1..J")
    return f"{name}[{group(d)}]"


def recurrence(d: Draft, _: str) -> str:
    name = d.name("e")
    d.recurrences.add(name)
    d.say(f"{name}[0] = {d.fill('R', '')}")
    step = d.fill(d.pick(["U * @ + R", "sin(@) + X * R", "max(@, R) / 2"]), "i")
    d.say(f"{name}[i] = {step.replace('@', f'{name}[i - 1]')} for i in 1..n")
    return f"{name}[@]"


def regression(d: Draft, _: str) -> str:
    table = d.for_rows(lambda: [d.number("R") for _ in range(d.data["K"])])
    x, b = d.given("X", "n, K", table), array(d, "R", "1..K")
    if d.chance(0.15):
        return f"sum({x}[@, c] * {b}[c] * {array(d, 'bit', '1..K')}[c] for c in 1..K)"
    return d.pick([f"dot({x}[@], {b})", f"matmul({x}, {b})[@]",
                   f"sum({x}[@, c] * {b}[c] for c in 1..size({b}))",
                   f"sum({b}[c] for c in 1..K if {x}[@, c] > 0)",
                   f"dot({x}[@, 2..K], {b}[2..K])", f"dot(transpose({x})[:, @], {b})"])


def ragged_sum(d: Draft, _: str) -> str:
    name, g = d.name("t"), group(d)
    d.say(f"{name}[j, c] ~ {d.law('R', '')} for j in 1..J, c in 1..min(j, 3)")
    return f"mean({name}[{g}, c] for c in 1..min({g}, 3))"


def matrix(d: Draft) -> str:
    name = d.name("M")
    d.say(name + d.fill(d.pick([
        " ~ Wishart(6, [[0.3, 0.1], [0.1, 0.2]])", " ~ Wishart(5, rate = [[4, 1], [1, 3]])",
        " ~ InverseWishart(8, [[4, 1], [1, 5]])", " ~ LKJ(2, S)", " = diag([P, P])",
        " ~ InverseWishart(6 + S, diag([4 * P, 5]))", " = P * [[2, -0.5], [-0.5, 1]]",
        " = [[1 + P, 0.5], [0.5, 1 + P]]", " = [[2, -0.5], [-0.5, 1]]"]), ""))
    return name


def vector_law(d: Draft, i: str, mean: str = "[R, R]") -> str:
    form = d.pick(["@", "@", "precision = @", "cholesky = cholesky(@)", "inverse(@)", "P * @"])
    law = d.pick([f"MvNormal({mean}, "] * 3 + [f"MvStudentT(4 + P, {mean}, "])
    return d.fill(law + form, i).replace("@", d.shared("matrix", lambda: matrix(d))) + ")"


def vector_effect(d: Draft, _: str) -> str:
    name, g = d.name("v"), group(d)
    if d.chance(0.25):
        d.say(f"{name}[0] ~ {vector_law(d, '')}")
        d.say(f"{name}[j] ~ {vector_law(d, '', f'0.7 * {name}[j - 1]')} for j in 1..J")
    else:
        d.say(f"{name}[j] ~ {vector_law(d, '')} for j in 1..J")
    return f"({name}[{g}, 1] + {name}[{g}, 2] * {d.term('X', '@')})"


def invent(d: Draft, kind: str, varies: bool) -> str:
    if not varies:
        return simplex(d) if kind == "simplex" else scalar(d, kind)
    common: list[Callable[[Draft, str], str]] = [by_group, by_class, by_row]
    makers = common * 3
    makers += [
        by_shifted_group, by_guarded_group, by_guarded_group, by_nested_group, by_two_groups,
        by_label, partly_fixed, in_a_cycle]
    if kind in "RPU":
        makers += [ordered]
    if kind == "R":
        makers += [walk, walk, walk_by_group, recurrence, regression, regression, regression,
                   vector_effect, ragged_sum]
    return d.pick(makers)(d, kind)
