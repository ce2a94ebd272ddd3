"""The large cases for NumPyro, each in the form that suits NUTS best."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

# Imported by name, so that this file can be checked where they are not installed.
jax, jnp, numpyro, dist = map(
    import_module, ("jax", "jax.numpy", "numpyro", "numpyro.distributions"))
sample, factor, deterministic = numpyro.sample, numpyro.factor, numpyro.deterministic
Data = dict[str, Any]


@dataclass(frozen=True)
class Peer:
    model: Callable[[], None]
    start: Data = field(default_factory=dict)
    dense: bool = False


def mixture(data: Data) -> Peer:
    """The labels are summed out, and the components start at the data's quantiles."""
    y, count = data["y"], 10

    def model() -> None:
        weight = sample("weight", dist.Dirichlet(jnp.full(count, 2.0)))
        mu = sample("mu", dist.ImproperUniform(dist.constraints.ordered_vector, (), (count,)))
        sigma = sample("sigma", dist.HalfNormal(2).expand([count]))
        terms = jnp.log(weight / sigma)[:, None] - ((y - mu[:, None]) / sigma[:, None]) ** 2 / 2
        factor("y", dist.Normal(0, 30).log_prob(mu).sum() + jax.nn.logsumexp(terms, 0).sum())

    return Peer(model, {"mu": np.quantile(y, (np.arange(count) + 0.5) / count),
                        "sigma": np.ones(count), "weight": np.full(count, 1 / count)}, dense=True)


def topics(data: Data) -> Peer:
    """Each word's topic is summed out, and a document's repeats of a word are counted."""
    count, words, documents = (int(data[name]) for name in "KVD")
    pairs = np.stack([data["document"], data["word"]]).astype(int) - 1
    (document, word), repeats = np.unique(pairs, axis=1, return_counts=True)

    def model() -> None:
        vocabulary = sample("vocabulary", dist.Dirichlet(jnp.full((count, words), 0.1)))
        share = sample("share", dist.Dirichlet(jnp.full((documents, count), 0.5)))
        factor("word", repeats @ jnp.log((share @ vocabulary)[document, word]))
        deterministic("similarity", (share[:5] * share[1:6]).sum(1))

    return Peer(model)


def crossed(data: Data) -> Peer:
    """Centred effects that sum to zero. The intercept takes their means, and gives them back."""
    levels = {"a": int(data["A"]), "b": int(data["B"])}
    row, column = (data[name].astype(int) - 1 for name in ("row", "column"))

    def model() -> None:
        sds = {name: sample(f"sd_{name}", dist.HalfNormal(1)) for name in levels}
        a, b = (sample(name, dist.ZeroSumNormal(sds[name], (levels[name],))) for name in levels)
        of_means = sum(sds[name] ** 2 / levels[name] for name in levels)
        total = sample("total", dist.Normal(0, jnp.sqrt(100 + of_means)))
        kept = 100 / (100 + of_means)
        deterministic("mu", kept * total + jnp.sqrt(kept * of_means) * sample("z", dist.Normal()))
        sigma = sample("sigma", dist.HalfNormal(1))
        sample("y", dist.Normal(total + a[row] + b[column], sigma), obs=data["y"])

    return Peer(model, {"total": data["y"].mean(), "sd_a": 1.0, "sd_b": 1.0, "sigma": 1.0})


def volatility(data: Data) -> Peer:
    """Non-centred."""
    squares = data["returns"] ** 2

    def model() -> None:
        mu, phi = sample("mu", dist.Normal(0, 2)), sample("phi", dist.Beta(10, 2))
        sigma = sample("sigma", dist.HalfNormal(0.5))
        shocks = sample("shocks", dist.Normal().expand([len(squares)]))
        _, walk = jax.lax.scan(lambda last, shock: (phi * last + shock,) * 2, 0.0,
                               shocks.at[0].divide(jnp.sqrt(1 - phi**2)))
        h = mu + sigma * walk
        factor("returns", -(h + squares * jnp.exp(-h)).sum() / 2)

    return Peer(model, {"mu": 0.0, "phi": 0.8, "sigma": 0.3})


def gp(data: Data) -> Peer:
    """The curve is integrated out."""
    squares = (data["x"][:, None] - data["x"]) ** 2

    def model() -> None:
        length, height = sample("length", dist.Gamma(4, 2)), sample("height", dist.HalfNormal(2))
        noise = sample("noise", dist.HalfNormal(1))
        curve = height**2 * jnp.exp(-squares / (2 * length**2))
        sample("y", dist.MultivariateNormal(0, curve + noise**2 * jnp.eye(len(squares))),
               obs=data["y"])

    return Peer(model, {"length": 2.0, "height": 1.0, "noise": 0.5}, dense=True)


def regression(data: Data) -> Peer:
    """The rows are compressed by QR, and the sampler starts at the least-squares fit."""
    rows, columns = data["X"].shape
    table = np.column_stack([np.ones(rows), data["X"], data["y"]])
    triangle = np.asarray(np.linalg.qr(table, "r"))
    fit = np.linalg.solve(triangle[:-1, :-1], triangle[:-1, -1])

    def model() -> None:
        intercept = sample("intercept", dist.Normal(0, 10))
        b = sample("b", dist.Normal(0, 5).expand([columns]))
        sigma = sample("sigma", dist.HalfNormal(5))
        residuals = triangle @ jnp.concatenate([intercept[None], b, -jnp.ones(1)])
        factor("y", -rows * jnp.log(sigma) - residuals @ residuals / (2 * sigma**2))

    return Peer(model, {"intercept": fit[0], "b": fit[1:], "sigma": 1.0})


def survival(data: Data) -> Peer:
    """The sums that depend on the data alone are taken once."""
    log_months, treated, died = np.log(data["months"]), data["treated"], 1 - data["alive"]

    def model() -> None:
        shape, baseline = sample("shape", dist.Gamma(3, 2)), sample("baseline", dist.Normal(-3, 2))
        effect = sample("effect", dist.Normal(0, 1))
        factor("months", died.sum() * (jnp.log(shape) + baseline) + died @ treated * effect
               + died @ log_months * (shape - 1)
               - jnp.exp(baseline + effect * treated + shape * log_months).sum())

    return Peer(model, {"shape": 1.0, "baseline": -3.0, "effect": 0.0}, dense=True)


def missing(data: Data) -> Peer:
    """The missing values are integrated out, and the rows are compressed by QR."""
    known = ~np.isnan(data["bmi"])
    table = np.column_stack([np.ones(len(known)), data["bmi"] - 26, data["pressure"]])
    whole, partial = (np.linalg.qr(part, "r") for part in (table[known], table[~known][:, ::2]))

    def normal(count: Any, triangle: Any, form: list[Any], sd: Any) -> Any:
        return -count * jnp.log(sd) - ((triangle @ jnp.array(form) / sd) ** 2).sum() / 2

    def model() -> None:
        mean, sd = sample("bmi_mean", dist.Normal(26, 5)) - 26, sample("bmi_sd", dist.HalfNormal(5))
        a, b = sample("a", dist.Normal(120, 20)), sample("b", dist.Normal(0, 3))
        sigma = sample("sigma", dist.HalfNormal(15))
        factor("rows", normal(known.sum(), whole, [-mean, 1, 0], sd)
               + normal(known.sum(), whole, [-a, -b, 1], sigma)
               + normal((~known).sum(), partial, [-a - b * mean, 1], jnp.hypot(sigma, b * sd)))

    return Peer(model, {"bmi_mean": 26.0, "bmi_sd": 4.0, "a": 120.0, "b": 0.0, "sigma": 10.0},
                dense=True)


# By the start of a case's name.
PEERS = {build.__name__: build
         for build in (mixture, topics, crossed, volatility, gp, regression, survival, missing)}
