"""Compares what two engines printed."""

from __future__ import annotations

import itertools
import math
import os
import re
import subprocess
from pathlib import Path

from .engines import Failure


def same_value(ours: bytes, theirs: bytes, tolerance: float) -> bool:
    try:
        return ours == theirs or math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=tolerance)
    except ValueError:
        return False


def check_answer(ours: Path, theirs: Path, tolerance: float = 0) -> None:
    """Compares rows in any order. `sort` does the sorting, since a child's peak memory includes this process's."""
    for path in (ours, theirs):
        subprocess.run(["sort", "-o", path, path], check=True, env={**os.environ, "LC_ALL": "C"})
    if not ours.stat().st_size:
        raise Failure("no rows")
    with ours.open("rb") as left, theirs.open("rb") as right:
        for our_row, their_row in itertools.zip_longest(left, right, fillvalue=b""):
            fields = itertools.zip_longest(our_row.split(b"\t"), their_row.split(b"\t"), fillvalue=b"")
            if our_row != their_row and not all(same_value(*pair, tolerance) for pair in fields):
                raise Failure(f"we give {our_row!r} where DuckDB gives {their_row!r}")


def sum_of_numbers(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(int(digits) for line in lines for digits in re.findall(rb"\d+", line))
