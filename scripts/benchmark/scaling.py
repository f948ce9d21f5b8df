"""The `statements` and `partitions` suites. Each job also runs at a tenth of its size, to show how its cost grows."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .engines import Engines, Failure, Run
from .jobs import Job
from .measure import measure
from .report import Outcome, print_heading, print_row
from .tables import DELIMITED, SALES, declared

SMALL_TABLE = "create table if not exists small (a int); truncate table small; insert into small values (1), (2), (3)"
MUTABLE = (
    f"drop table if exists mutable purge; create table mutable ({declared(SALES)}) "
    "stored as orc tblproperties ('transactional'='true'); insert into mutable select * from sales"
)
COPIED = f"drop table if exists copied purge; create table copied ({declared(SALES)}) {DELIMITED} location '/copied'"
QUANTITY = "select sum(qty) from {}"
# By our format, DuckDB's nearest mode.
FORMATS = {
    "hive": "list",
    **dict.fromkeys(("csv", "csv2", "tsv2", "dsv"), "csv"),
    "json": "jsonlines",
    "markdown": "markdown",
    "table": "table",
    "vertical": "line",
}
PARTS_DEFINITION = "(id bigint) partitioned by (p int)"
PARTS_EMPTY = f"drop table if exists parts purge; create table parts {PARTS_DEFINITION} location '/parts'"
PARTS_SUM = "select count(*), sum(id), sum(p) from {}"


def alone(name: str, sql: str, check: tuple[str, str], setup: str = "", reset: str = "") -> Job:
    """Work that neither peer does on Hive's folders."""
    return Job(name, sql, "", "", setup=setup, reset=reset, check=check)


def printing(style: str, duckdb_mode: str) -> Job:
    """Each engine draws its own borders and quotes, so only the numbers are compared."""
    query = "select id, cust, qty from sales where qty <= 2"
    return Job(f"print-{style}", f"set hivesh.format={style}; {query}", query, clickhouse="", duckdb_mode=duckdb_mode)


def scripts(count: int) -> list[Job]:
    def repeated(statement: str) -> str:
        return "".join(f"{statement.format(index)};\n" for index in range(count))

    queries = repeated("select sum(a) + {} from small")
    twin = f"create table small as from (values (1), (2), (3)) t(a); {queries}"
    from_file = Job("queries-file", queries, twin, clickhouse="", setup=SMALL_TABLE, through="-f")
    return [
        from_file,
        replace(from_file, name="queries-stdin", through="stdin"),
        alone(
            "inserts",
            repeated("insert into small values ({})"),
            ("select count(*), sum(a) from small", f"select 3 + count(*), 6 + sum(i) from range({count}) t(i)"),
            reset=SMALL_TABLE,
        ),
        alone(
            "create-tables",
            repeated("create table scratch.t{} (a int)"),
            ("show tables in scratch", f"select 't' || i from range({count}) t(i)"),
            reset="drop database if exists scratch cascade; create database scratch",
        ),
        alone(
            "add-partitions",
            repeated("alter table parts add partition (p = {})"),
            ("show partitions parts", f"select 'p=' || i from range({count}) t(i)"),
            reset=PARTS_EMPTY,
        ),
    ]


def statements(tenths: int, data: Path) -> list[Job]:
    was_copied = (QUANTITY.format("copied"), QUANTITY.format("sales"))
    return [
        *scripts(100 * tenths),
        alone("load", f"load data local inpath '{data / 'sales'}' into table copied", was_copied, reset=COPIED),
        alone("dfs-put", f"dfs -put {data / 'sales/0.tsv'} /copied", was_copied, reset=COPIED),
        alone(
            "update",
            "update mutable set qty = 0 where shop = 's7'",
            (QUANTITY.format("mutable"), "select sum(qty) from sales where shop <> 's7'"),
            reset=MUTABLE,
        ),
        alone(
            "merge",
            "merge into mutable m using customers c on m.cust = c.cust when matched and city = 'city7' then delete",
            (
                QUANTITY.format("mutable"),
                "select sum(qty) from sales join customers using (cust) where city <> 'city7'",
            ),
            reset=MUTABLE,
        ),
        *(printing(style, duckdb_mode) for style, duckdb_mode in FORMATS.items()),
    ]


def partitions(tenths: int, _: Path) -> list[Job]:
    """These run in order, on the table that the first one writes."""
    count = 10_000 * tenths
    fill = (
        f"set hive.exec.max.dynamic.partitions={count}; set hive.exec.max.dynamic.partitions.pernode={count};"
        f"insert into parts partition (p) select pos, pos from (select posexplode(split(space({count - 1}), ' '))) t"
    )
    totals = f"select count(*), sum(i), sum(i) from range({count}) t(i)"
    found = f"drop table if exists found; create external table found {PARTS_DEFINITION} location '/parts'"
    show, one = "show partitions parts", "select id from parts where p = 777"
    joined = "select sum(id) from parts join holidays on p = kind"
    is_gone = ("select count(*) from sys.tbls where tbl_name = 'parts'", "select 0")
    return [
        alone("write", fill, (PARTS_SUM.format("parts"), totals), reset=PARTS_EMPTY),
        alone("msck", "msck repair table found", (PARTS_SUM.format("found"), totals), reset=found),
        alone("show", show, (show, f"select 'p=' || i from range({count}) t(i)"), "drop table if exists found"),
        alone("scan", PARTS_SUM.format("parts"), (PARTS_SUM.format("parts"), totals)),
        alone("prune", one, (one, "select 777")),
        alone("join", joined, (joined, "select sum(kind) from holidays")),
        alone("drop", "drop table parts", is_gone, reset=f"{PARTS_EMPTY}; {fill}"),
    ]


SUITES: dict[str, Callable[[int, Path], list[Job]]] = {"statements": statements, "partitions": partitions}


def median_seconds(runs: list[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def report(name: str, tenth: list[Run], whole: dict[str, list[Run]]) -> float | None:
    """Prints a row of the table, and returns the ratio if DuckDB ran."""
    before, after = median_seconds(tenth), median_seconds(whole["hive"])
    ratio = median_seconds(whole["duckdb"]) / after if "duckdb" in whole else None
    peaks = (f"{max(run.peak_megabytes for run in runs):.0f}" for runs in (tenth, whole["hive"]))
    print_row(name, f"{before:.3f}", f"{after:.3f}", f"{after / before:.1f}x", *peaks, f"{ratio:.2f}x" if ratio else "")
    return ratio


def run_suite(suite: str, tenth: Engines, whole: Engines, runs: int, is_chosen: Callable[[str], object]) -> Outcome:
    outcome = Outcome()
    print_heading("Job", "A tenth s", "Whole s", "Growth", "A tenth MB", "Whole MB", "Ratio")
    for small, large in zip(SUITES[suite](1, tenth.data), SUITES[suite](10, whole.data), strict=True):
        if not is_chosen(large.name):
            continue
        try:
            if ratio := report(large.name, measure(small, tenth, runs)["hive"], measure(large, whole, runs)):
                outcome.ratios[large.name] = ratio
        except Failure as failure:
            outcome.failures.append(f"{large.name}: {failure}")
    return outcome
