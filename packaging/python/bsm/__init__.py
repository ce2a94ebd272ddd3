"""Samples Bayesian models with the bsmc command.

>>> fit = bsm.sample("model.bsm", data=frame, seed=1)
>>> fit["mu"].mean(axis=(0, 1))
"""

from .command import sample
from .faults import Error, ModelWarning, UntrustedWarning
from .fit import Axis, Fit, load

__all__ = ["Axis", "Error", "Fit", "ModelWarning", "UntrustedWarning", "load", "sample"]
