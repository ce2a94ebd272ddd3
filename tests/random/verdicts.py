"""The commands that a random model is given, and whether their answers agree."""

import collections
import json
import math
import signal
from collections.abc import Callable
from typing import Any

from generate import REPORTED

# A million comparisons of honest normal errors would pass this with probability 0.998.
STANDARD_ERRORS = 6.0
# As rare, for a few thousand calibrations.
LEAST_P_VALUE = 1e-6
REFUSED, UNTRUSTED, OUT_OF_TIME = 1, 3, -signal.SIGALRM

SAMPLERS = {method: f"sample --max-time=1 --method={method}"
            for method in ("auto", "gibbs", "slice")}
QUESTIONS = {
    "prior": "sample --max-time=1 --prior-only",
    "prior by slice": "sample --max-time=1 --prior-only --method=slice",
    "evidence": "evidence --error=0.02",
    "bridge": "evidence --error=0.03 --method=slice",
    "map": "map --seed=1",
    "calibration": "calibrate --refits=100",
}

Result = dict[str, Any]
Gap = tuple[float, str]  # in standard errors, and in words


def gap_in_means(found: Result, reference: Result) -> Gap:
    worst = (0.0, "")
    for name, a, b in varying(found, reference):
        error = math.hypot(a["mcse"] or 0, b["mcse"] or 0) + 1e-3 * b["sd"]
        worst = max(worst, (abs(a["mean"] - b["mean"]) / error,
                            f"{name} has the mean {a['mean']:.4g}, not {b['mean']:.4g}"))
    return worst


def gap_in_draws(found: Result, reference: Result) -> Gap:
    """The worst difference in a mean or a spread."""
    worst = gap_in_means(found, reference)
    for name, a, b in varying(found, reference):
        # Quantiles bear heavy tails, as an sd does not. But those of a whole number jump, and the
        # width of a reported tanh, which the oracle has checked, is an exponential of its error.
        widths = [side["q97.5"] - side["q2.5"] for side in (a, b)]
        if all(width % 1 for width in widths) and not name.startswith(REPORTED):
            error = 3 * math.sqrt(sum(1 / (side["ess_tail"] or 1) for side in (a, b)))
            worst = max(worst, (abs(math.log(widths[0] / widths[1])) / error,
                                f"{name}'s interval is {widths[0]:.4g} wide, not {widths[1]:.4g}"))
    return worst


def varying(found: Result, reference: Result) -> list[tuple[str, Result, Result]]:
    pairs = [(name, a, reference["variables"][name]) for name, a in found["variables"].items()]
    return [(name, a, b) for name, a, b in pairs
            if all(side.get(key) for side in (a, b) for key in ("sd", "ess_bulk"))]


def gap_in_evidence(found: Result, reference: Result) -> Gap:
    a, b = found["log_evidence"], reference["log_evidence"]
    error = math.hypot(found["error"], reference["error"]) + 1e-3
    return abs(a - b) / error, f"the log evidence is {a:.4g}, not {b:.4g}"


# What each answer is held to. Outcomes under a prior have tails too heavy for widths to serve.
REFERENCES: dict[str, tuple[str, Callable[[Result, Result], Gap]]] = {
    "auto": ("slice", gap_in_draws),
    "auto in C": ("slice", gap_in_draws),
    "gibbs": ("slice", gap_in_draws),
    "prior": ("prior by slice", gap_in_means),
    "evidence": ("bridge", gap_in_evidence),
}


def judge(answers: dict[str, tuple[int, str]], tally: collections.Counter[str]) -> list[str]:
    """From each command's status and output, what is wrong."""
    faults, results = [], {}
    for name, (status, text) in answers.items():
        tally[f"runs by {name} with status {status}"] += 1
        excused = {UNTRUSTED, REFUSED, OUT_OF_TIME} if name in QUESTIONS else {UNTRUSTED}
        if status == 0:
            results[name] = json.loads(text)
        elif status not in excused:
            faults.append(f"{name} ends with status {status}")
        elif name == "calibration" and status == UNTRUSTED:
            if (p_value := json.loads(text)["p_value"]) < LEAST_P_VALUE:
                faults.append(f"calibration fails with p = {p_value:.2g}")
    for name, (reference, measure) in REFERENCES.items():
        if name in results and reference in results:
            tally[f"comparisons of {name} with {reference}"] += 1
            errors, what = measure(results[name], results[reference])
            if errors > STANDARD_ERRORS:
                faults.append(f"by {name}, {what}: {errors:.1f} standard errors")
    return faults
