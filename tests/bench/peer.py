"""Runs one case in NumPyro: `peer.py MODEL DATA.json KEEP SECONDS`. It prints the smallest bulk or
tail ESS, and the processor seconds spent on warm-up and draws.

Everything favours the peer: it warms up just one chain, and briefly, and pays nothing for loading,
compiling or diagnostics. It stops at 1,000 effective draws, or when the seconds are spent."""

import json
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from peer_models import PEERS, Peer, jax, jnp, numpyro

stats = import_module("scipy.stats")
WARM_UP, WANTED, FEWEST_DRAWS, BATCH = 200, 1000, 20, 50


def least_ess(draws: list[Any]) -> float:
    """On the two halves of the chain (Vehtari et al. 2021)."""
    if len(draws) < FEWEST_DRAWS:
        return 0
    table = np.array(draws[len(draws) % 2:])
    shares = (stats.rankdata(table, axis=0) - 0.375) / (len(table) + 0.25)
    kinds = (stats.norm.ppf(shares), 1.0 * (shares < 0.05), 1.0 * (shares < 0.95))
    sizes = np.array([numpyro.diagnostics.effective_sample_size(kind.reshape(2, -1, kind.shape[1]))
                      for kind in kinds])
    # A chain that alternates can have a negative estimate.
    return float(np.nan_to_num(np.where(sizes < 0, len(table), sizes)).min())


def compile_steps(peer: Peer, keep: list[str]) -> tuple[Any, Any]:
    """A first state, and a function that takes up to a batch of steps and gives what is kept."""
    kernel = numpyro.infer.NUTS(peer.model, dense_mass=peer.dense,
                                init_strategy=numpyro.infer.init_to_value(values=peer.start))
    first = kernel.init(jax.random.PRNGKey(1), WARM_UP, None, (), {})

    def watch(state: Any) -> Any:
        values = kernel.postprocess_fn((), {})(state.z)
        return jnp.concatenate([values[name].ravel() for name in keep])

    def step(index: Any, carried: Any) -> Any:
        state = kernel.sample(carried[0], (), {})
        return state, carried[1].at[index].set(watch(state))

    def steps(state: Any, count: Any) -> Any:
        return jax.lax.fori_loop(0, count, step, (state, jnp.zeros((BATCH, len(watch(state))))))

    return first, jax.jit(steps).lower(first, 1).compile()


def run(peer: Peer, keep: list[str], limit: float) -> tuple[float, float]:
    state, steps = compile_steps(peer, keep)
    draws: list[Any] = []
    seconds, count, next_look = 0.0, 1, WARM_UP + WANTED
    while seconds < limit:
        start = time.process_time()
        state, batch = jax.block_until_ready(steps(state, count))
        spent = time.process_time() - start
        seconds += spent
        draws.extend(np.asarray(batch)[:count])
        count = BATCH if spent / count < 0.002 else 1
        if len(draws) >= next_look:
            if least_ess(draws[WARM_UP:]) >= WANTED:
                break
            next_look += next_look // 10
    return least_ess(draws[WARM_UP:]), seconds


def main() -> None:
    if len(sys.argv) != 5:
        raise SystemExit(__doc__)
    numpyro.enable_x64()
    given = json.loads(Path(sys.argv[2]).read_text())
    peer = PEERS[sys.argv[1]]({name: np.array(value, float) for name, value in given.items()})
    print(*run(peer, sys.argv[3].split(","), float(sys.argv[4])))


if __name__ == "__main__":
    main()
