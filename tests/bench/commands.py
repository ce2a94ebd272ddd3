#!/usr/bin/env python3
"""Times each command on a small run and two large ones, in processor seconds:
`commands.py BSMC FOLDER`. FOLDER keeps the data."""

import os
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import generate
from bench import EXAMPLES, HERE, Case, timed, write_data


@dataclass(frozen=True)
class Subject:
    case: Case
    scalar: str  # an element that the run keeps


SUBJECTS = [
    Subject(Case("regression_100", EXAMPLES / "regression.bsm",
                 partial(generate.regression, rows=100, columns=3), ""), "sigma"),
    Subject(Case("logistic_30000", HERE / "logistic.bsm",
                 partial(generate.logistic, rows=30_000, columns=10), ""), "b[1]"),
    Subject(Case("groups_400", HERE / "grouped.bsm",
                 partial(generate.grouped, groups=400, rows=12_000), ""), "sigma"),
]
# In order, since later ones read the run that an earlier one saves.
COMMANDS = {
    "compile": "{bsmc} {source} -o model",
    "sample": "./model {data} {usual}",
    "sample and save": "./model {data} {usual} --output run",
    "map": "./model map {data} {usual}",
    "evidence": "./model evidence {data} {usual}",
    "simulate": "./model simulate {data} {usual} --output out/simulated.json",
    "predict": "./model predict run {usual}",
    "summary": "{bsmc} summary run",
    "query": "{bsmc} query run exp({scalar})>1",
    "estimate": "{bsmc} estimate run {scalar} --loss abs({scalar}-guess)",
    "compare": "{bsmc} compare run",
    "compare, cached": "{bsmc} compare run",
    "report": "{bsmc} report run -o out/report.html",
    **{f"export {form}": f"{{bsmc}} export run --format {form} -o out/draws"
       for form in ("csv", "long", "cmdstan", "coda", "netcdf")},
    "  no likelihood": "{bsmc} export run -o out/draws.nc --no-log-likelihood",
    "resume": "./model --resume run --ess 2000 --threads 1",
    "import": "{bsmc} import {bugs} -o out/model.bsm",
}


def time_commands(bsmc: Path, folder: Path, subject: Subject) -> list[str]:
    data, scratch = folder / f"{subject.case.name}.json", folder / "commands"
    if not data.exists():
        write_data(subject.case, data)
    scratch.mkdir(exist_ok=True)
    os.chdir(scratch)
    os.environ["XDG_CACHE_HOME"] = str(scratch)
    names = {"bsmc": bsmc, "source": subject.case.model, "data": data, "scalar": subject.scalar,
             "bugs": HERE.parent / "bugs" / "growth.bug"}
    cells = []
    for command in COMMANDS.values():
        os.mkdir("out")
        words = command.replace("{usual}", "--seed 1 --threads 1").split()
        timing = timed(*(word.format(**names) for word in words))
        remark = f"(status {timing.status}) " if timing.status else ""
        cells.append(f"{remark}{timing.processor_seconds:.3f}")
        shutil.rmtree("out")
    shutil.rmtree(scratch)
    return cells


def main() -> None:
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    bsmc, folder = (Path(word).resolve() for word in sys.argv[1:])
    folder.mkdir(parents=True, exist_ok=True)
    columns = [[subject.case.name, *time_commands(bsmc, folder, subject)] for subject in SUBJECTS]
    for name, *cells in zip(["CPU s", *COMMANDS], *columns):
        print(f"{name:20}" + "".join(f"{cell:>20}" for cell in cells))


if __name__ == "__main__":
    main()
