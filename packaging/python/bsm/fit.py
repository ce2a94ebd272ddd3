"""A saved run, read into NumPy arrays."""

import importlib
import json
import math
import os
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .faults import Error, UntrustedWarning

FORMAT_VERSION = 1
UNTRUSTED = "THESE DRAWS ARE NOT TO BE TRUSTED"
SHOWN_ROWS = 30
FIGURES = {"mean": ".5g", "sd": ".3g", "q2.5": ".5g", "q50": ".5g", "q97.5": ".5g",
           "ess_bulk": ".0f", "rhat": ".3f"}
ARVIZ_STATISTICS = {"lp": "log_density", "acceptance_rate": "acceptance", "n_steps": "evaluations",
                    "tree_depth": "depth", "diverging": "divergent"}


class Axis(NamedTuple):
    """The size or set that an axis runs over, if it has a name; and its indices or labels."""

    name: str | None
    labels: list[int] | list[str]


def _locate(folder: Path, name: str) -> Path:
    """A save that was cut short leaves the newest files in a hidden folder."""
    newer = folder / ".bsm-saved" / name
    return newer if newer.exists() else folder / name


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(_locate(folder, "run.json").read_bytes())
    except (OSError, ValueError) as fault:
        raise Error(f"{folder}: this is not a saved run ({fault})") from None
    if (record.get("format"), record.get("format_version")) != ("bsm run", FORMAT_VERSION):
        raise Error(f"{folder}: this is not a saved run of format version {FORMAT_VERSION}")
    return record


def _axes(array: dict[str, Any]) -> list[Axis]:
    axes = [
        Axis(a["name"], a.get("labels") or list(range(a["first"], a["first"] + a["length"])))
        for a in array["axes"]
    ]
    if "elements" not in array:
        return axes
    places = np.unravel_index(array["elements"], [len(axis.labels) for axis in axes])
    indices = [[axis.labels[k] for k in place] for axis, place in zip(axes, places)]
    if len(axes) == 1:
        return [Axis(None, indices[0])]
    return [Axis(None, [",".join(map(str, index)) for index in zip(*indices)])]


class Fit(Mapping[str, NDArray[np.float64]]):
    """The draws of each kept variable by name, shaped (chain, draw, ...).

    axes      for each variable, an Axis for each dimension after those two
    summary   for each element, such as "mu[0]": mean, sd, q2.5, q50, q97.5, mcse, ess_bulk,
              ess_tail and rhat
    trusted   whether the diagnostics passed; `warnings` says why not
    sampler   a structured array of what the sampler did for each draw
    record    all of run.json
    """

    def __init__(self, folder: Path) -> None:
        self.record = _read_record(folder)
        kept = {name: array for name, array in self.record["arrays"].items() if array["file"]}
        self._draws: dict[str, NDArray[np.float64]] = {
            name: np.load(_locate(folder, array["file"])) for name, array in kept.items()
        }
        self.axes = {name: _axes(array) for name, array in kept.items()}
        self.summary: dict[str, dict[str, float]] = {
            name: {key: math.nan if value is None else value for key, value in figures.items()}
            for name, figures in self.record["variables"].items()
        }
        self.trusted: bool = self.record["diagnostics"]["trusted"]
        self.warnings: list[str] = self.record["diagnostics"]["warnings"]
        self.sampler: NDArray[np.void] = np.load(_locate(folder, "sampler.npy"))

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        if name not in self._draws and name in self.record["arrays"]:
            raise KeyError(f"{name} has only a summary; sample with keep=[{name!r}] for its draws")
        return self._draws[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._draws)

    def __len__(self) -> int:
        return len(self._draws)

    def __repr__(self) -> str:
        names = [n for n in self.summary if n.partition("[")[0] in self._draws][:SHOWN_ROWS]
        width = max(map(len, names), default=0)
        lines = [" " * width + "".join(f" {key:>10}" for key in FIGURES)]
        for name in names:
            cells = (f" {self.summary[name].get(k, math.nan):10{f}}" for k, f in FIGURES.items())
            lines.append(name.ljust(width) + "".join(cells))
        if len(names) < len(self.summary):
            lines.append(f"... {len(self.summary) - len(names)} more in .summary")
        return "\n".join(lines + ([] if self.trusted else [UNTRUSTED]) + self.warnings)

    def _warn(self, reasons: str = "") -> None:
        if not self.trusted:
            reasons = reasons or "\n".join(self.warnings)
            warnings.warn(f"{UNTRUSTED}\n{reasons}", UntrustedWarning, stacklevel=3)

    def _dimensions(self) -> tuple[dict[str, list[str]], dict[str, Any]]:
        """Axes share a dimension where they have one name and the same labels."""
        dims: dict[str, list[str]] = {name: [] for name in self}
        coords: dict[str, Any] = {}
        for name, axes in self.axes.items():
            for k, (dim, labels) in enumerate(axes):
                taken = [None, "chain", "draw", *self, *dims[name]]
                if dim in taken or coords.get(str(dim), labels) != labels:
                    dim = f"{name}_dim_{k}"
                coords[str(dim)] = labels
                dims[name].append(str(dim))
        return dims, coords

    def to_arviz(self) -> Any:
        """The draws, their labels and the sampler's statistics, for ArviZ."""
        self._warn()
        arviz = importlib.import_module("arviz")
        dims, coords = self._dimensions()
        statistics = {name: self.sampler[field] for name, field in ARVIZ_STATISTICS.items()}
        groups = {"posterior": self._draws, "sample_stats": statistics}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups, coords=coords, dims=dims)
        return arviz.from_dict(groups, coords=coords, dims=dims)


def load(folder: str | os.PathLike[str]) -> Fit:
    """Reads a saved run."""
    fit = Fit(Path(folder))
    fit._warn()
    return fit
