"""Runs the bsmc command."""

import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .data import as_file, as_json
from .faults import Error, ModelWarning
from .fit import Fit

DOUBTFUL = 3


def _path_word(path: Path) -> str:
    """A bare name could be taken for an option or a command."""
    return os.path.join(os.curdir, path)


def _option_words(name: str, value: Any) -> Iterator[str]:
    option = "--" + name.replace("_", "-")
    if value is True:
        yield option
    elif name == "column" and isinstance(value, Mapping):
        for key, headers in value.items():
            listed = [headers] if isinstance(headers, str) else headers
            quoted = ",".join('"' + header.replace('"', '""') + '"' for header in listed)
            yield f"{option}={key}={quoted}"
    elif isinstance(value, Mapping):
        yield from (f"{option}={key}={as_json(item)}" for key, item in value.items())
    elif isinstance(value, (list, tuple)):
        yield from (f"{option}={item}" for item in value)
    elif value is not None and value is not False:
        yield f"{option}={value}"


def _run(words: list[str], scratch: str) -> str:
    """What the command said on standard error, having left a saved run."""
    bsmc = os.environ.get("BSMC") or "bsmc"
    try:
        done = subprocess.run([bsmc, *words], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, encoding="utf-8", errors="replace")
    except OSError as fault:
        raise Error(f"cannot run '{bsmc}': {fault.strerror}. Install bsmc, or set BSMC") from None
    said = done.stderr.replace(scratch + os.sep, "").strip()
    if done.returncode not in (0, DOUBTFUL):
        raise Error(said or f"bsmc ended with status {done.returncode}", done.returncode)
    return said


def sample(model: str | os.PathLike[str], data: Any = None, *,
           output: str | os.PathLike[str] | None = None, **options: Any) -> Fit:
    """Compiles the model file unless it is cached, and draws from its posterior.

    `data` is a dict, a data frame or a file's path, or a list of those. `output` names a folder to
    save the run in. The options are the command's: `ess=4000`, `prior_only=True`, `keep=["mu"]`,
    `fix={"sigma": 2}`, `column={"y": "Outcome"}`.
    """
    sources = [] if data is None else data if isinstance(data, (list, tuple)) else [data]
    with tempfile.TemporaryDirectory(prefix="bsm-") as scratch:
        folder = Path(output or options.get("resume") or Path(scratch, "run"))
        files = [as_file(source, Path(scratch, f"data{k}")) for k, source in enumerate(sources, 1)]
        words = ["run", *map(_path_word, [Path(model), *files]), f"--output={folder}"]
        for name, value in options.items():
            words += _option_words(name, value)
        said = _run(words, scratch)
        fit = Fit(folder)
    if not fit.trusted:
        fit._warn(said)
    elif said:
        warnings.warn(said, ModelWarning, stacklevel=2)
    return fit
