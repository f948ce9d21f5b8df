"""On one Metastore and HDFS, hivesh and the real Hive each read and extend the partitioned tables of the other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from .harness import Harness, expect

REAL_HIVE = Path(__file__).with_name("hive-ref")
FORMATS = ("textfile", "orc", "parquet")
COLUMNS = "id int, name string, price decimal(7,2), day date, tags array<string>"
VALUES = "id, concat('né ', id), id + 0.25, date_add('2024-02-27', id), array('t', cast(id as string))"
DYNAMIC = "set hive.exec.dynamic.partition.mode=nonstrict;"

# The ids of the rows, and their partitions. The second set adds to one partition, and makes one whose name is escaped.
FIRST = {1: "a", 2: "b"}
SECOND = {3: "b", 4: "c:d"}
DAYS = {1: "2024-02-28", 2: "2024-02-29", 3: "2024-03-01", 4: "2024-03-02"}


def tables(maker: str) -> list[str]:
    return [f"shared.{maker}_{format}" for format in FORMATS]


def create(maker: str) -> str:
    return "".join(
        f"create table {table} ({COLUMNS}) partitioned by (part string) stored as {format};"
        for table, format in zip(tables(maker), FORMATS, strict=True)
    )


def insert(maker: str, rows: dict[int, str]) -> str:
    pairs = ", ".join(f"{id}, '{part}'" for id, part in rows.items())
    targets = " ".join(f"insert into {table} partition (part) select {VALUES}, part" for table in tables(maker))
    return f"{DYNAMIC} from (select stack({len(rows)}, {pairs}) as (id, part)) source {targets};"


def read(maker: str) -> str:
    return "".join(f"select '{table}', * from {table};" for table in tables(maker))


def rows_of(maker: str, rows: dict[int, str]) -> list[str]:
    lines = [f'{id}\tné {id}\t{id}.25\t{DAYS[id]}\t["t","{id}"]\t{part}' for id, part in rows.items()]
    return [f"{table}\t{line}" for table in tables(maker) for line in lines]


def expect_rows(what: str, got: Sequence[str], wanted: Sequence[str]) -> None:
    expect(what, sorted(got), sorted(wanted))


def check(harness: Harness) -> None:
    with harness.on_metastore() as place:
        site, home = harness.through_site_files(place), harness.folder()

        def ours(script: str) -> list[str]:
            return harness.hive(script, site, home)

        def theirs(script: str) -> list[str]:
            return harness.run([REAL_HIVE, "-S", "-e", script], place)

        def view(maker: str) -> str:
            return f"create view shared.{maker}_view (n) as select id * 10 from shared.{maker}_orc where part = 'a';"

        ours(f"create database shared; {create('ours')} {insert('ours', FIRST)} {view('ours')}")
        script = f"{read('ours')} select n from shared.ours_view; {insert('ours', SECOND)}"
        printed = theirs(f"{script} {create('hive')} {insert('hive', FIRST)} {view('hive')}")
        expect_rows("Hive reads our tables", printed, [*rows_of("ours", FIRST), "10"])

        printed = ours(f"{read('ours')} {read('hive')} select n from shared.hive_view; {insert('hive', SECOND)}")
        wanted = [*rows_of("ours", FIRST | SECOND), *rows_of("hive", FIRST), "10"]
        expect_rows("we read Hive's tables, and its additions to ours", printed, wanted)

        # Hive takes a count from the statistics that we left, if they claim to be accurate.
        count = "set hive.compute.query.using.stats=true; select count(*) from shared.hive_orc;"
        wanted = [*rows_of("hive", FIRST | SECOND), "4"]
        expect_rows("Hive reads our additions to its tables", theirs(read("hive") + count), wanted)


CHECKS: dict[str, Callable[[Harness], None]] = {"real-hive": check}
