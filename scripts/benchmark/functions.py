"""The `functions` suite: every function, operator and cast on a million rows of Parquet, beside its twin in DuckDB.

A time is the processor's, over all threads, for a query that takes the greatest of the call's values, less start-up. It
includes reading the columns. The answers are checked value by value on a sample.
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass

from .answers import check_answer
from .calls import CALLS, COLUMNS, Call
from .engines import Engines, Failure, Run
from .report import Outcome, print_heading, print_row

TABLES = {"million": 1_000_000, "thousands": 5_000}
# A query that takes longer than this is steady enough after one run.
STEADY_SECONDS = 0.05
RESOLUTION_SECONDS = 0.001


@dataclass(frozen=True)
class Timing:
    call: Call
    ours: float
    theirs: float | None

    def ratio(self) -> float | None:
        return self.theirs and self.theirs / self.ours


class Contestant:
    def __init__(self, run: Callable[[str], Run], runs: int) -> None:
        self.run, self.runs = run, runs
        self.start_up = min(run("select i from thousands").processor_seconds for _ in range(3))

    def once(self, query: str, call: str) -> Run:
        """The output has the greatest of the million values, and then each of the sample's."""
        return self.run(greatest(query, call) + filled(query, call, "thousands"))

    def seconds(self, query: str, call: str, first: Run) -> float:
        seconds = first.processor_seconds - self.start_up
        if seconds < STEADY_SECONDS and self.runs > 1:
            seconds = (self.run(greatest(query, call) * self.runs).processor_seconds - self.start_up) / self.runs
        return max(seconds, RESOLUTION_SECONDS)


def filled(query: str, call: str, table: str) -> str:
    return query.replace("{table}", table).replace("{}", call)


def greatest(query: str, call: str) -> str:
    """The count keeps DuckDB from answering out of the file's statistics."""
    return f"select -count(v), max(v) from ({filled(query, call, 'million')}) a;"


def untimed_functions(engines: Engines) -> list[str]:
    """Those of `SHOW FUNCTIONS` that no call names, under any of their synonyms."""
    named = {word for call in CALLS for word in re.findall(r"\w+|[<=>!]+|\S", re.sub(r"'[^']*'", "", call.hive))}

    def synonyms(name: str) -> set[str]:
        description = engines.hive(f"describe function extended `{name}`").output.read_text()
        return {word for line in re.findall(r"(?m)^Synonyms: (.*)", description) for word in line.split(", ")}

    listed = engines.hive("show functions").output.read_text().split()
    return [name for name in listed if name not in named and not synonyms(name) & named]


def prepare(engines: Engines) -> str:
    """Makes the tables, and returns DuckDB's views of them."""
    values = ", ".join(f"{value} as {name}" for name, _, value in COLUMNS)
    columns = ", ".join(f"{name} {hive_type}" for name, hive_type, _ in COLUMNS)
    for table, rows in TABLES.items():
        folder = engines.work / table
        folder.mkdir()
        numbers = f"select i, r(i, 0, 1::bigint << 62) as r from range({rows}) numbers(i)"
        copy = f"copy (select {values} from ({numbers})) to '{folder}/0.parquet' (compression uncompressed)"
        engines.duckdb(engines.macros + copy)
        engines.hive(f"create external table {table} ({columns}) stored as parquet location 'file://{folder}'")
    return "".join(f"create view {table} as from '{engines.work / table}/0.parquet';" for table in TABLES)


def measure(call: Call, hive: Contestant, duckdb: Contestant) -> Timing:
    our_run = hive.once(call.hive_query, call.hive)
    if not call.duckdb:
        return Timing(call, hive.seconds(call.hive_query, call.hive, our_run), None)
    their_run = duckdb.once(call.duckdb_query, call.duckdb)
    if call.agrees:
        check_answer(our_run.output, their_run.output, tolerance=1e-9)
    ours = hive.seconds(call.hive_query, call.hive, our_run)
    return Timing(call, ours, duckdb.seconds(call.duckdb_query, call.duckdb, their_run))


def report(timings: list[Timing]) -> None:
    print_heading("Call", "hivesh ns/row", "DuckDB ns/row", "Ratio")
    for timing in sorted(timings, key=lambda timing: -timing.ours):
        times = [f"{it * 1e9 / TABLES['million']:.0f}" if it else "" for it in (timing.ours, timing.theirs)]
        ratio = timing.ratio()
        print_row(f"`{timing.call.hive}`".replace("|", r"\|"), *times, f"{ratio:.2f}x" if ratio else "")
    if ratios := [ratio for timing in timings if (ratio := timing.ratio())]:
        print(f"\n{len(timings)} calls, {len(ratios)} with a twin; median ratio {statistics.median(ratios):.2f}x")


def run_suite(engines: Engines, runs: int, is_chosen: Callable[[str], object]) -> Outcome:
    failures = [f"no call of {name}" for name in untimed_functions(engines)]
    views = prepare(engines)
    hive, duckdb = Contestant(engines.hive, runs), Contestant(lambda sql: engines.duckdb(views + sql), runs)
    timings = []
    for call in (call for call in CALLS if is_chosen(call.hive)):
        try:
            timings.append(measure(call, hive, duckdb))
        except Failure as failure:
            failures.append(f"{call.hive}: {failure}")
    report(timings)
    return Outcome({timing.call.hive: ratio for timing in timings if (ratio := timing.ratio())}, failures)
