"""Writes Python's data as the files that a model reads, with every digit kept."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def _is_pandas(value: Any, rank: int) -> bool:
    return hasattr(value, "notna") and getattr(value, "ndim", None) == rank


def _plain(value: Any) -> Any:
    """The value in JSON's types. A series keeps its index, unless that only counts the rows."""
    if _is_pandas(value, 1) or _is_pandas(value, 2):
        items = _plain(value.astype(object).where(value.notna(), None).values)
        index = list(value.index)
        keyed = value.ndim == 1 and value.index.is_unique and index != list(range(len(index)))
        return dict(zip(map(str, index), items)) if keyed else items
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    return value if value is None or isinstance(value, (int, float)) else str(value)


def as_json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    if isinstance(value, (int, float)):
        return repr(value)
    return "NA" if value is None else _cell(str(value))


def _as_csv(frame: Any) -> str:
    if _is_pandas(frame, 2):
        keys = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(keys) if keys else frame
        columns = [_plain(column.reset_index(drop=True)) for _, column in frame.items()]
    else:
        columns = [_plain(list(frame[name])) for name in frame.columns]
    rows = [[str(name) for name in frame.columns], *zip(*columns)]
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def as_file(source: Any, stem: Path) -> Path:
    """A path to the source: its own, or that of a new file named after the stem."""
    if isinstance(source, (str, os.PathLike)):
        return Path(source)
    if isinstance(source, Mapping):
        path, text = stem.with_suffix(".json"), as_json(source)
    elif hasattr(source, "columns"):
        path, text = stem.with_suffix(".csv"), _as_csv(source)
    else:
        raise TypeError(f"data must be a dict, a data frame or a path, not {type(source).__name__}")
    path.write_text(text, encoding="utf-8")
    return path
