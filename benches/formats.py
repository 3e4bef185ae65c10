"""Times writing and reading each file format in hivelite and in DuckDB, on a small and a large table.

    pip install duckdb
    python benches/formats.py target/release/hivelite

A write copies a table that is in memory to a file. A read is a fresh process's first scan of every column of the file
that hivelite wrote. Both engines must give the same checksum for it.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

COLUMNS = {
    "id": "bigint",
    "user_id": "string",
    "region": "string",
    "seen": "timestamp",
    "pv": "int",
    "amount": "decimal(12,2)",
    "score": "double",
    "url": "string",
}
ROWS = """select i as id, 'u' || hash(i, 1) % 200000 as user_id,
  ['江苏省', '湖北省', 'Ontario'][(hash(i, 2) % 3)::int + 1] as region,
  timestamp '2024-01-01' + to_seconds((hash(i, 3) % 15552000)::int) as seen, (hash(i, 4) % 50)::int as pv,
  (hash(i, 5) % 1000000 / 100)::decimal(12, 2) as amount, hash(i, 6) % 400000 / 4 as score,
  'https://example.com/item/' || hash(i, 7) % 10000000 as url from range({rows}) r(i)"""
CHECKSUM = """select count(*), max(id), max(user_id), max(region), max(seen), max(pv), max(amount), count(score), max(url)
  from {table}"""


@dataclass(frozen=True)
class Format:
    name: str
    hive: str
    duckdb_write: str | None = None
    duckdb_read: str | None = None
    has_only_strings: bool = False


TEXT = "row format delimited fields terminated by '\\t'"
FORMATS = [
    Format("text", TEXT, "delimiter '\t', header false", "read_csv('{}', delim='\t', header=false, {columns})"),
    Format(
        "csv",
        "row format serde 'org.apache.hadoop.hive.serde2.OpenCSVSerde'",
        "format csv, header false, force_quote *",
        "read_csv('{}', header=false, {columns})",
        has_only_strings=True,
    ),
    Format("json", "stored as jsonfile", "format json", "read_json('{}', {columns})"),
    Format("parquet", "stored as parquet", "format parquet", "read_parquet('{}')"),
    Format("orc", "stored as orc"),
]


def run_hivelite(binary: Path, statements: list[str]) -> tuple[float, list[str]]:
    """The seconds that the last statement took, and the row that it gave."""
    command = [str(binary), "--outputformat=tsv2", "--hiveconf", "hive.cli.print.header=false", "-e"]
    done = subprocess.run([*command, ";".join(statements)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return float(re.findall(r"Time taken: ([\d.]+)", done.stderr)[-1]), done.stdout.strip().split("\t")


def run_duckdb(statements: list[str]) -> tuple[float, list[str]]:
    with duckdb.connect() as connection:
        for statement in statements[:-1]:
            connection.execute(statement)
        started = time.perf_counter()
        row = connection.execute(statements[-1]).fetchall()[0]
        return time.perf_counter() - started, [str(value) for value in row]


def measure(binary: Path, form: Format, source: Path, rows: int) -> list[float | None]:
    """The seconds that hivelite and DuckDB take to write, and then to read."""
    folder = source.with_name(form.name)
    definition = ", ".join(f"{name} {kind}" for name, kind in COLUMNS.items())
    create = f"create external table target ({definition}) {form.hive} location '{folder}'"
    load = [f"create table source ({definition}) {TEXT}", f"load data local inpath '{source}' into table source"]
    write, _ = run_hivelite(binary, [*load, create, "insert overwrite table target select * from source"])
    read, checksum = run_hivelite(binary, [create, CHECKSUM.format(table="target")])
    peer_write = peer_read = None
    if form.duckdb_write and form.duckdb_read:
        kinds = {name: "string" if form.has_only_strings else kind for name, kind in COLUMNS.items()}
        table = form.duckdb_read.format(folder / "*", columns=f"columns={kinds}")
        peer_read, peer_checksum = run_duckdb([CHECKSUM.format(table=table)])
        if checksum != peer_checksum:
            raise SystemExit(f"{form.name}: hivelite read {checksum}, and DuckDB {peer_checksum}")
        copy = f"copy source to '{folder / 'peer'}' ({form.duckdb_write})"
        peer_write, _ = run_duckdb([f"create table source as {ROWS.format(rows=rows)}", copy])
    shutil.rmtree(folder)
    return [write, peer_write, read, peer_read]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 2_000_000])
    options = parser.parse_args()
    print(f"{'seconds':<8}{'rows':>10}{'write':>9}{'DuckDB':>9}{'read':>9}{'DuckDB':>9}")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            source = Path(scratch, "source.tsv")
            run_duckdb([f"copy ({ROWS.format(rows=rows)}) to '{source}' ({FORMATS[0].duckdb_write})"])
            for form in FORMATS:
                times = measure(options.binary.absolute(), form, source, rows)
                cells = "".join(f"{'-':>9}" if seconds is None else f"{seconds:>9.3f}" for seconds in times)
                print(f"{form.name:<8}{rows:>10}{cells}", flush=True)


if __name__ == "__main__":
    main()
