"""Holds imported models to JAGS. From tests/: python3 -m bugs.against_jags BSMC [MODEL...].

It checks that densities.tsv holds JAGS's own values, and that each model's posterior agrees. It
also prints, without judging it, the ratio of effective draws for each second of processor time.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
from operator import mul
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean, pstdev
from typing import Any

from bugs.examples import EXAMPLES, Example, Values

HERE = Path(__file__).resolve().parent
WARMUP, DRAWS, ESS = 1000, 10000, 4000
TABLE_DATA = {"S": [[4, 2], [2, 5]], "W": [[3, 1], [1, 2]], "v": [3, 1, 3, 2]}


def r_dump(values: Values) -> str:
    def text(value: Any) -> str:
        if isinstance(value, list) and isinstance(value[0], list):
            cells = [cell for column in zip(*value) for cell in column]
            return f"structure({text(cells)}, .Dim = c({len(value)}, {len(value[0])}))"
        if isinstance(value, list):
            return f"c({', '.join(map(text, value))})"
        return "NA" if value is None else json.dumps(value)

    return "".join(f'"{name}" <- {text(value)}\n' for name, value in values.items())


def timed(folder: Path, *command: str) -> tuple[str, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=100)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}: status {done.returncode}\n{done.stderr}")
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def jags(folder: Path, model: Path, case: Example, draws: int,
         modules: str = "") -> tuple[dict[str, list[float]], float]:
    seed = {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": 1}
    (folder / "data.R").write_text(r_dump(case.data))
    (folder / "starts.R").write_text(r_dump(case.starts | seed))
    (folder / "script").write_text("\n".join([
        *(f"load {module}" for module in modules.split()),
        f'model in "{model}"', 'data in "data.R"', "compile", 'parameters in "starts.R"',
        "initialize", f"update {WARMUP}", *(f"monitor {name}" for name in case.watched.split()),
        f"update {draws}", "coda *", "exit\n"]))
    seconds = timed(folder, "jags", "script")[1]
    values = [float(cell) for cell in (folder / "CODAchain1.txt").read_text().split()[1::2]]
    index = map(str.split, (folder / "CODAindex.txt").read_text().splitlines())
    return {name: values[int(first) - 1:int(last)] for name, first, last in index}, seconds


def effective_size(chain: list[float]) -> float:
    """Geyer's initial positive sequence."""
    mean = fmean(chain)
    x = [value - mean for value in chain]
    variance, time = sum(map(mul, x, x)), -1.0
    for lag in range(0, len(x) // 2, 2):
        pair = (sum(map(mul, x, x[lag:])) + sum(map(mul, x, x[lag + 1:]))) / variance
        if pair <= 0:
            break
        time += 2 * pair
    return len(x) / max(time, 1)


def compare(bsmc: str, name: str, folder: Path) -> float:
    """Raises an error unless the posteriors agree, and returns the ratio of speeds."""
    model, case = HERE / f"{name}.bug", EXAMPLES[name](Random(1))
    chains, jags_seconds = jags(folder, model, case, DRAWS)
    timed(folder, bsmc, "import", str(model), "data.R", "-o", "model.bsm")
    timed(folder, bsmc, "model.bsm", "-o", "model")
    output, seconds = timed(folder, "./model", "data.R", "--json", "--seed=1", f"--ess={ESS}",
                            "--threads=1", "--max-time=5")
    found, sizes = json.loads(output)["variables"], []
    for element, chain in chains.items():
        ours, sd = found[element.replace(".", "_")], pstdev(chain)
        if sd == 0:
            error, size = 1e-6, math.inf
        else:
            size = effective_size(chain)
            error = math.hypot(sd / math.sqrt(size), ours["mcse"] or 0)
            sizes.append((size, ours["ess_bulk"] or math.inf))
        if abs(ours["mean"] - fmean(chain)) > 4.5 * error or abs(ours["sd"] - sd) > 0.3 * sd + 1e-9:
            raise RuntimeError(f"{element} is {ours['mean']:g} with sd {ours['sd']:g}, but in JAGS "
                               f"{fmean(chain):g} with sd {sd:g}")
    theirs, own = (float(min(column)) for column in zip(*sizes))
    ratio = own / seconds / (theirs / jags_seconds)
    print(f"{name:10} JAGS {theirs:5.0f} in {jags_seconds:5.2f} s, "
          f"bsmc {own:5.0f} in {seconds:6.3f} s: {ratio:6.1f} times", flush=True)
    return ratio


def table() -> dict[str, float]:
    rows = (line.split("\t") for line in (HERE / "densities.tsv").read_text().splitlines())
    return {expression: float(value) for expression, value in rows}


def table_model() -> str:
    lines = (f"  value[{k}] <- {expression}\n" for k, expression in enumerate(table(), 1))
    return f"model {{\n{''.join(lines)}  x ~ dnorm(0, 1)\n}}\n"


def check_table(folder: Path) -> None:
    (folder / "table.bug").write_text(table_model())
    chains, _ = jags(folder, folder / "table.bug", Example("value", TABLE_DATA), 1, "glm mix")
    for (expression, value), chain in zip(table().items(), chains.values(), strict=True):
        if chain != [value]:
            raise RuntimeError(f"in JAGS, {expression} is {chain[0]}")


def main() -> int:
    bsmc, names = str(Path(sys.argv[1]).resolve()), sys.argv[2:] or list(EXAMPLES)
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        check_table(Path(folder))
        for name in names:
            try:
                ratios.append(compare(bsmc, name, Path(folder)))
            except RuntimeError as error:
                print(f"{name}: {error}", flush=True)
    print(f"{len(ratios)} of {len(names)} agree; "
          f"the geometric mean of the ratios is {geometric_mean(ratios or [1]):.1f}")
    return len(ratios) != len(names)


if __name__ == "__main__":
    sys.exit(main())
