"""Small well-formed models over the whole language, with data. A seed fixes each one.

Every prior is proper, and every observation lies in its support wherever the unknowns are likely
to be.
"""

from typing import Any, NamedTuple

from draft import Draft
from outcomes import histories, mixture, observe, partial
from unknowns import invent
from vocabulary import LAWS, PRELUDE

REPORTED = "q"  # how the names of reported values start


class Case(NamedTuple):
    text: str
    data: dict[str, Any]
    options: list[str]


def constrain(d: Draft) -> None:
    if d.chance(0.1):
        d.say(f"require {d.fill('R', '')} < 1.6 + {d.fill('P', '')}")
    if d.chance(0.05):
        bound = d.pick(["R < 2.5 + Y", "X * R < 6", "C or R > -2", "not (P > 30 and C)"])
        d.say(f"require {d.fill(bound, 'i')} for i in 1..min(n, 3)")
    if d.chance(0.12):
        factor = d.fill(d.pick(["-R^2 / 4", "log(U)", "-P", "U", "U^2", "R / 20", "C",
                                "log_density(Normal(R, 2), X)"]), "i")
        d.say(d.pick([f"factor {factor} for i in 1..min(n, 2)",
                      f"factor sum({factor} for i in 1..min(n, 2))"]))


def direct(d: Draft) -> list[str]:
    """Orders or overrides some scalars; or holds a value, and returns the option for that."""
    kinds = {name: kind for kind in "RPU" for name in d.known.get(kind, [])}
    scalars = sorted(kinds)
    if len(scalars) > 1 and d.chance(0.12):
        d.say("require {} < 1 + {}".format(*d.random.sample(scalars, 2)))
    elif scalars and d.chance(0.08):
        block = ", ".join(d.random.sample(scalars, min(len(scalars), d.pick([1, 2]))))
        d.say(f"update {block} with {d.pick(['slice', 'metropolis', 'nuts'])}")
    elif (scalars or d.holds) and d.chance(0.1):
        hold = d.pick(d.holds + [f"{name}=0.6" for name in scalars])
        # It must be no prediction, which could not bear on its parents.
        d.say(f"factor sum(tanh([{hold.partition('=')[0]}])) / 9")
        return [f"--fix={hold}"]
    return []


def ask(d: Draft) -> None:
    row = "n" if d.rows else ""
    if d.chance(0.3):
        d.say(f"report {d.name(REPORTED)} = tanh({d.fill('R + P', row)})")
    if d.chance(0.25):
        d.say(f"{d.name('new')} ~ {d.law(d.pick(list(LAWS)), row)}")
    if d.chance(0.08):
        d.say(f"{d.name('new')}[i] ~ {d.law(d.pick(list(LAWS)), 'i')} for i in 1..n")


def generate(seed: int) -> Case:
    d = Draft(seed, invent)
    if seed % 7 == 0:  # these have rewrites of their own
        d.pick([histories, histories, mixture, partial])(d, "")
    while not d.unknowns or (len(d.lines) < 16 and d.chance(0.4)):
        observe(d)
    constrain(d)
    options = direct(d)
    ask(d)
    d.random.shuffle(d.lines)
    text = "\n".join(d.lines) + "\n"
    text += "".join(f"{part}\n" for name, part in PRELUDE.items() if name in text)
    return Case(text, d.data, options)
