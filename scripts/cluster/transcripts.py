"""The walkthroughs and the partition cases, each in an empty warehouse on HDFS, on S3 and on the Metastore."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from .harness import CASES, Harness, Place
from .services import Failure

# A statement that names `sys`, with the lines that it prints.
SYSTEM_STATEMENT = re.compile(r"^hive> .*\bsys\..*\n(?:(?!hive> |##).*\n)*", re.MULTILINE)


def chosen(harness: Harness) -> list[Path]:
    partitions = "partitions/external.txt" if harness.short else "partitions/*.txt"
    return [*sorted(CASES.glob("walkthrough/*.txt")), *sorted(CASES.glob(partitions))]


def without_sys(harness: Harness, path: Path) -> Path:
    """Only the embedded metastore has that database."""
    copy = harness.folder() / path.name
    copy.write_text(SYSTEM_STATEMENT.sub("", path.read_text()))
    copy.with_name("files").symlink_to(path.with_name("files"))
    return copy


def play(harness: Harness, paths: list[Path], new_place: Callable[[], AbstractContextManager[Place]]) -> None:
    failures = []
    for path in paths:
        with new_place() as place:
            try:
                harness.transcript(path, place)
            except Failure as failure:
                failures.append(str(failure))
    if failures or not paths:
        raise Failure("\n".join(failures) or f"there is no transcript in {CASES}")


CHECKS: dict[str, Callable[[Harness], None]] = {
    "hdfs": lambda harness: play(harness, chosen(harness), harness.on_hdfs),
    "s3": lambda harness: play(harness, chosen(harness), harness.on_s3),
    "metastore": lambda harness: play(
        harness, [without_sys(harness, path) for path in chosen(harness)], harness.on_metastore
    ),
}
