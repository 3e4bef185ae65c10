"""Times whole runs of the hivelite shell and of DuckDB's: start-up, many small queries, printing, and a partitioned write."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

COLUMNS = {"id": "bigint", "name": "string", "city": "string", "score": "double", "dt": "string"}
ROWS = """select i, 'name-' || hash(i, 1) % 100000, ['北京市', '上海市', 'Ontario'][(hash(i, 2) % 3)::int + 1],
  hash(i, 3) % 40000 / 4, strftime(date '2024-01-01' + (hash(i, 4) % 30)::int, '%Y-%m-%d') from range({}) r(i)"""
SMALL_QUERIES = [
    "select city, count(*), max(score) from t where id > {} group by city",
    "select id, rank() over (partition by city order by score) from t where id < {} order by id limit 5",
    "select a.name, b.city from t a join t b on a.id = b.id + 1 where a.id = {}",
    "select upper(name), substr(dt, 1, 7) from t where id = {}",
]


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    hive: str
    duckdb: str | None = None


CASES = [
    Case("select 1", 0, "select 1"),
    Case("1,000 small queries", 200, ";\n".join(SMALL_QUERIES[n % 4].format(n % 150) for n in range(1000))),
    Case("print a million rows", 1_000_000, "select * from t"),
    Case("print them sorted", 1_000_000, "select * from t order by score, id"),
    Case(
        "overwrite 30 partitions",
        5_000_000,
        """create external table p (id bigint, name string, city string, score double) partitioned by (dt string)
        stored as parquet location 'out'; insert overwrite table p partition (dt) select * from t""",
        "copy t to 'out' (format parquet, partition_by (dt), overwrite)",
    ),
]


def median_seconds(command: list[str | Path], script: str, folder: Path, runs: int) -> tuple[float, int]:
    """The time of a run, and how many lines it printed."""
    seconds = []
    for _ in range(runs):
        shutil.rmtree(folder / "out", ignore_errors=True)
        with (folder / "printed").open("wb") as printed:
            started = time.perf_counter()
            subprocess.run(command, input=script.encode(), stdout=printed, cwd=folder, check=True)
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), (folder / "printed").read_bytes().count(b"\n")


def measure(case: Case, ours: Path, theirs: Path, folder: Path) -> tuple[float, float]:
    hive, peer = f"{case.hive};", f"{case.duckdb or case.hive};"
    if case.rows:
        duckdb.sql(f"copy ({ROWS.format(case.rows)}) to '{folder / 't.csv'}' (header false)")
        definition = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
        hive = f"""create table t ({definition}) row format delimited fields terminated by ',';
            load data local inpath 't.csv' into table t; {hive}"""
        peer = f"create table t as from read_csv('t.csv', header=false, auto_detect=false, columns={COLUMNS}); {peer}"
    runs = 5 if case.rows else 51
    our_time, our_lines = median_seconds([ours, "-S"], hive, folder, runs)
    their_time, their_lines = median_seconds([theirs, "-list", "-noheader", "-separator", "\t"], peer, folder, runs)
    if our_lines != their_lines:
        sys.exit(f"{case.name}: hivelite printed {our_lines} lines, and DuckDB {their_lines}")
    return our_time, their_time


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of hivelite")
    parser.add_argument("duckdb", type=Path, help="DuckDB's own binary, and not a script that starts it")
    options = parser.parse_args()
    print(f"{'seconds':26}{'duckdb':>10}{'hivelite':>10}")
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = measure(case, options.binary.absolute(), options.duckdb.absolute(), Path(folder))
        print(f"{case.name:26}{theirs:10.4f}{ours:10.4f}{theirs / ours:8.2f}x", flush=True)


if __name__ == "__main__":
    main()
